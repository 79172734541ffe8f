"""Names from binaries and manifests end up in assembly, version scripts, makefiles and paths: only plain ones pass."""

from __future__ import annotations

import re
from collections.abc import Collection, Iterable, Iterator

from stubgen.errors import StubgenError
from stubgen.model import Library, Symbol, is_file_name
from stubgen.read.options import Remarks
from stubgen.toolchain import demangle

LARGEST_DATA = 1 << 30
STANDARD_LIBRARY = r"_Z(T[VIST]|GV)?Z?N?K?R?(S[tsabiod]|9__gnu_cxx)"  # how the mangled names of std:: start

_SYMBOL = re.compile(r"(?![\d.])([\w$.]|[^\0-\x7f])+", re.ASCII)
_VERSION = re.compile(r"[A-Za-z_][\w.-]*", re.ASCII)
_PLAIN_BYTES = b"abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_$."


def quoted(name: str) -> str:
    """A stranger's name, short and harmless enough for a message."""
    return ascii(name[:120]) + ("..." if len(name) > 120 else "")


def some(names: Collection[str]) -> str:
    """The first few of some names, for a message."""
    more = f" and {len(names) - 3} more" if len(names) > 3 else ""
    first = sorted(names)[:3]
    readable = demangle(first)
    return ", ".join(readable.get(name, name) if name.isprintable() else quoted(name) for name in first) + more


def stubbable(libraries: Iterable[Library], remarks: Remarks) -> list[Library]:
    """What can be stubbed of some libraries. The rest is an error."""
    return [passed for library in libraries if (passed := _stubbable(library, remarks))]


def _stubbable(library: Library, remarks: Remarks) -> Library | None:
    for fault in library_faults(library):
        remarks.fail(StubgenError(fault, library.path))
        return None
    refused = set()
    for symbol, fault in symbol_faults(library):
        remarks.fail(StubgenError(fault, library.path))
        refused.add(symbol)
    return library._replace(symbols=tuple(s for s in library.symbols if s not in refused)) if refused else library


def library_faults(library: Library) -> Iterator[str]:
    """What is wrong with a library as a whole."""
    for name in (library.name, *library.aliases, *library.needs):
        if not is_file_name(name):
            yield f"{quoted(name)} is not usable as the name of a library"
    defined: set[str] = set()
    for version in library.versions:
        if not _VERSION.fullmatch(version.name):
            yield f"{quoted(version.name)} is not usable as the name of a version"
        elif version.name in defined:
            yield f"the version {version.name} is defined twice"
        elif not defined.issuperset(version.parents):
            yield f"the version {version.name} follows one that is not defined before it"
        defined.add(version.name)


def symbol_faults(library: Library) -> Iterator[tuple[Symbol, str]]:
    """Each symbol that no stub can have, and why."""
    names = [symbol.name for symbol in library.symbols]
    if not _all_plain(names):
        for symbol in library.symbols:
            if not (_SYMBOL.fullmatch(symbol.name) and symbol.name.isprintable()):
                yield symbol, f"{quoted(symbol.name)} is not usable as the name of a symbol"
    versions = {"", *(version.name for version in library.versions)}
    for symbol in library.symbols:
        if symbol.version not in versions:
            yield symbol, f"{quoted(symbol.name)} has the version {quoted(symbol.version)}, which is not defined"
        elif symbol.size and not 0 < symbol.size <= LARGEST_DATA:
            yield symbol, f"{quoted(symbol.name)} has a size outside the limit of {LARGEST_DATA >> 30} GB"
    if len(set(names)) < len(names):
        yield from _repeated(library.symbols)


def _all_plain(names: list[str]) -> bool:
    """The usual case, settled in bulk."""
    others = "".join(names).encode(errors="replace").translate(None, _PLAIN_BYTES)
    return not others and min(names, default="A") >= "A"  # no name is empty, or starts with a digit or a dot


def _repeated(symbols: tuple[Symbol, ...]) -> Iterator[tuple[Symbol, str]]:
    """A name may have several versions, of which one is the default."""
    seen: set[tuple[str, str]] = set()
    for symbol in symbols:
        keys = {(symbol.name, symbol.version), (symbol.name, "" if symbol.default else symbol.version)}
        if not seen.isdisjoint(keys):
            yield symbol, f"{quoted(symbol.name)} is defined twice"
        seen |= keys
