"""Reads a linked library back, and holds it against the model."""

from __future__ import annotations

import re
from collections.abc import Sequence
from operator import itemgetter

from stubgen.emit.assembly import SIDE_PRODUCTS, has_side_products
from stubgen.emit.libraries import Target
from stubgen.errors import StubgenError
from stubgen.model import Library, Symbol
from stubgen.read.elf import Binary
from stubgen.toolchain import run_tool

_facts = itemgetter(slice(6))  # all that an ELF file says of a symbol


def verify_exports(library: Library, binary: Binary) -> None:
    planned, made = set(library.symbols), set(binary.exports)
    wanted, found = set(map(_facts, planned - made)), set(map(_facts, made - planned))
    lacking = {(symbol := Symbol(*facts)).versioned_name: symbol for facts in wanted - found}
    extra = {(symbol := Symbol(*facts)).versioned_name: symbol for facts in found - wanted}
    problems = [f"{name} is missing" for name in lacking if name not in extra]
    for name, symbol in extra.items():
        if name in lacking:
            if not _agrees(lacking[name], symbol):
                problems.append(f"{name} should be {_describe(lacking[name])}, and is {_describe(symbol)}")
        elif not (has_side_products(library) and name.startswith(SIDE_PRODUCTS)):
            problems.append(f"{name} should not be there")
    if binary.arch != library.arch or not binary.stub:
        problems.append(f"it is not a stub for {library.arch}")
    if problems:
        more = f"; and {len(problems) - 3} more" if len(problems) > 3 else ""
        raise StubgenError(f"{library.label} did not link as planned: {'; '.join(sorted(problems)[:3])}{more}")


def _agrees(wanted: Symbol, found: Symbol) -> bool:
    """A header may leave a size open, and it is for the compiler to say which C++ symbols are weak."""
    same_binding = wanted.weak == found.weak or wanted.name.startswith("_Z")
    return wanted.kind == found.kind and wanted.size in (None, found.size) and same_binding


def _describe(symbol: Symbol) -> str:
    return f"{'weak ' if symbol.weak else ''}{symbol.kind}" + (f" of {symbol.size} bytes" if symbol.size else "")


def may_be_unresolved(binary: Binary) -> list[Symbol]:
    """An import with a version has been found. A sanitizer's come from the program."""
    instrumented = ("__asan", "__tsan", "__ubsan", "__sanitizer")
    return [item for item in binary.imports if not (item.version or item.weak or item.name.startswith(instrumented))]


def unresolved(binary: Binary, link: Sequence[str], folder: str) -> list[Symbol]:
    """The imports that the system's libraries do not answer. `link` is the command that made the binary."""
    strict = ["-Wl,-z,defs,--no-demangle,--warn-unresolved-symbols", "-o", f"{binary.path}.probe"]
    named = set(
        re.findall(r"undefined (?:reference to .|symbol: )([^'\s]+)", run_tool([*link, *strict], folder).errors)
    )
    return [item for item in may_be_unresolved(binary) if item.name in named]


def providers(imports: Sequence[Symbol], asker: Library, libraries: Sequence[Library]) -> dict[str, list[str]]:
    """For each import, the libraries within the asker's reach that export it."""
    found: dict[str, list[str]] = {symbol.name: [] for symbol in imports}
    for library in libraries:
        if found and library.abi in (None, asker.abi):
            for name in found.keys() & map(itemgetter(0), library.symbols):
                found[name].append(library.name)
    return found


def completed(target: Target, imports: Sequence[Symbol], libraries: Sequence[Library]) -> Target:
    """A target that also has what its code refers to, so that it loads."""
    library = target.library
    needs, orphans = list(library.needs), []
    owners = providers(imports, library, libraries)
    for symbol in sorted(imports):
        found = owners[symbol.name]
        if not found:
            orphans.append(symbol)
        elif not set(found).intersection(needs):
            needs.append(found[0])
    target = target._replace(library=library._replace(needs=tuple(needs)))
    if orphans and not target.links_as_cxx and any(unit.language == "c++" for unit in library.units):
        return target._replace(cxx=True)
    # An import does not say what it is. Code is the likelier, and can be read as data too.
    kinds = [Symbol(item.name, "tls" if item.kind == "tls" else "function") for item in orphans]
    return target._replace(placeholders=(*target.placeholders, *kinds))
