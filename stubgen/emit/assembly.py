"""Symbols in assembly, which needs no types and is forty times quicker to build, and version scripts."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from typing import NamedTuple, get_args

from stubgen.emit.render import environment, render
from stubgen.errors import StubgenError
from stubgen.model import UNKNOWN_SIZE, How, Library, Symbol, is_file_name

SIDE_PRODUCTS = ("_ZTh", "_ZTv", "_ZTc", "_ZTT", "_ZTH")  # thunks and the like, which only a compiler can name

_UNSAFE = re.compile(r"[^\w$.\x80-\U0010ffff]", re.ASCII)
_TYPES = {"function": "function", "object": "object", "tls": "tls_object", "notype": "notype"}


class Record(NamedTuple):
    """A `struct function` of runtime/failure.h."""

    name: str
    value: int
    how: int
    clears: int


class _Node(NamedTuple):
    name: str
    parents: Sequence[str]
    patterns: list[str]


def check_names(library: Library) -> None:
    """Names go into assembly, linker scripts and commands, where they must stay names."""
    for name in (library.name, *library.needs, *library.aliases):
        if not is_file_name(name):
            raise StubgenError(f"{name!r} is not usable as a library's name", library.path)
    names = [symbol.name for symbol in library.symbols]
    versions = [name for version in library.versions for name in (version.name, *version.parents)]
    if _UNSAFE.search("".join(names)) or _UNSAFE.search("".join(versions).replace("-", "")):
        name = next(name for name in (*names, *versions) if _UNSAFE.search(name))
        raise StubgenError(f"the name {name!r} has characters that no stub can carry", library.path)


def record(symbol: Symbol) -> Record:
    if symbol.failure is None:
        return Record(symbol.name, 0, 0, -1)
    how, value, clears = symbol.failure
    return Record(symbol.name, value, get_args(How).index(how) + 1, -1 if clears is None else clears)


def machine(arch: str) -> object:
    """The macros that hold an architecture's instructions."""
    return environment.get_template(f"{arch}.j2").module


def _start(symbol: Symbol, label: str, size: int | None = None) -> str:
    """The directives and the label that open a symbol's definition."""
    text = f'.{"weak" if symbol.weak else "globl"} "{label}"; .type "{label}", %{_TYPES[symbol.kind]}; '
    if size is not None:
        text += f'.size "{label}", {size}; '
    if label != symbol.name:
        text += f'.symver "{label}", "{symbol.versioned_name}"; '
    return f'{text}"{label}":'


def assembly_source(
    library: Library, symbols: Sequence[Symbol], first: int = 0, jumps: Mapping[str, str] | None = None
) -> bytes:
    """`first` is the number of these symbols' first among the library's. `jumps` sends some on to other functions."""
    untyped, failing, passed_on = [], [], []
    data: dict[bool, list[tuple[str, int]]] = {False: [], True: []}
    for number, symbol in enumerate(symbols, first):
        # A name can have several versions, so those that are not the default go by labels of their own.
        label = symbol.name if symbol.default or not symbol.version else f"stubgen_version_{number}"
        if symbol.kind != "function" and (symbol.kind != "notype" or symbol.size):
            size = UNKNOWN_SIZE if symbol.size is None else symbol.size
            data[symbol.kind == "tls"].append((_start(symbol, label, size), size))
        elif jumps and symbol.name in jumps:
            passed_on.append((_start(symbol, label), jumps[symbol.name]))
        elif symbol.failure:
            failing.append((_start(symbol, label), record(symbol)))
        else:
            untyped.append((_start(symbol, label), symbol.name))
    return render(
        "assembly",
        library=library.name,
        machine=machine(library.arch),
        untyped=untyped,
        failing=failing,
        jumps=passed_on,
        data=[(".bss", data[False]), ('.tbss, "awT", %nobits', data[True])],
    )


def has_side_products(library: Library) -> bool:
    """A real library lists its thunks itself."""
    return not library.path and any(unit.language == "c++" for unit in library.units)


def export_script(library: Library, patterns: Sequence[str] = ()) -> bytes:
    """A version script. In a library with versions, what it does not mention is exported with none."""
    nodes = {version.name: _Node(version.name, version.parents, []) for version in library.versions}
    if not nodes:
        side_products = [f"{prefix}*" for prefix in SIDE_PRODUCTS if has_side_products(library)]
        nodes[""] = _Node("", (), [*patterns, *side_products])
    # One version may take all that the others do not name, which spares the linker most of its matching.
    counts = Counter(symbol.version for symbol in library.symbols if symbol.default)
    commonest = None if library.units or "" in counts else max(counts, key=counts.__getitem__, default=None)
    if commonest:
        nodes[commonest].patterns.append("*")
    for symbol in library.symbols:
        if symbol.version != commonest and symbol.default and symbol.version in nodes:
            nodes[symbol.version].patterns.append(f'"{symbol.name}"')
    hidden = "stubgen_*" if library.versions else "*"
    return render("exports", library=library.name, nodes=nodes.values(), hidden=hidden)
