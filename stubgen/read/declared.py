"""Gives the symbols of binaries the types that headers declare. The binaries decide what exists, and where."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from operator import attrgetter

from stubgen.model import Library, Symbol, Unit
from stubgen.profile import Profile


def with_types(library: Library, declared: Sequence[Library], *, only_untyped: bool = False) -> Library:
    """The headers' signatures and failures, and their sizes where the library has none."""
    types = {symbol.name: symbol for source in reversed(_sources(library, declared)) for symbol in source.symbols}
    current = {symbol.name for symbol in library.symbols if symbol.default} if library.versions else set()

    def typed(symbol: Symbol) -> Symbol:
        twin = types.get(symbol.name)
        if twin is None or twin.kind != symbol.kind or (only_untyped and not is_untyped(symbol)):
            return symbol
        if not symbol.default and symbol.name in current:  # an old version may have another type
            return symbol
        size = twin.size if symbol.size is None else symbol.size
        return symbol._replace(size=size, signature=twin.signature, failure=twin.failure)

    return library._replace(symbols=tuple(map(typed, library.symbols)))


def with_units(library: Library, declared: Sequence[Library]) -> Library:
    """The headers' own definitions, which are readable and can return C++ objects, where they export the same."""
    if library.versions:
        return library
    own = {symbol.name: symbol for symbol in library.symbols}
    units: list[Unit] = []
    defined: set[str] = set()
    defines = list(library.defines)
    for source in _sources(library, declared):
        for unit in source.units:
            pairs = [(symbol, own[symbol.name]) for symbol in _symbols_of(unit) if symbol.name in own]
            names = {symbol.name for symbol in _symbols_of(unit)}
            if pairs and defined.isdisjoint(names) and all(_alike(*pair) for pair in pairs):
                units.append(unit)
                defined |= names
                defines += source.defines
    return library._replace(units=tuple(units), defines=tuple(dict.fromkeys(defines)))


def with_named_failures(library: Library, profile: Profile) -> Library:
    """The failures that the profile gives by name, for functions of unknown type."""
    names = map(attrgetter("name"), library.symbols)
    failures = {name: failure for name in names if (failure := profile.failure_by_name(name))}
    if not failures:
        return library
    return library._replace(
        symbols=tuple(
            symbol._replace(failure=failures.get(symbol.name)) if is_untyped(symbol) else symbol
            for symbol in library.symbols
        )
    )


def is_untyped(symbol: Symbol) -> bool:
    return symbol.kind == "function" and not (symbol.signature or symbol.failure)


def _sources(library: Library, declared: Sequence[Library]) -> list[Library]:
    """The declared libraries that share symbols with this one, the closest first, and all of one C++ ABI."""
    if not declared:
        return []
    own = {symbol.name for symbol in library.symbols}
    shared = {source.label: sum(symbol.name in own for symbol in source.symbols) for source in declared}
    sources = sorted(
        (source for source in declared if shared[source.label]),
        key=lambda source: (source.stem != library.stem, -shared[source.label], source.abi != library.abi),
    )
    abi = next((source.abi for source in sources if source.abi is not None), None)
    return [source for source in sources if source.abi in (None, abi)]


def _symbols_of(unit: Unit) -> Iterator[Symbol]:
    return (symbol for definition in unit.definitions for symbol in definition.symbols)


def _alike(declared: Symbol, real: Symbol) -> bool:
    return (declared.kind, declared.weak) == (real.kind, real.weak) and declared.size in (None, real.size)
