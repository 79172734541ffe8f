"""Adds to a set of libraries all that some clients need of the SDK: the libraries, and each symbol that they import."""

from __future__ import annotations

import os
from collections.abc import Collection, Iterator, Sequence

from stubgen.model import Kind, Library, Symbol, Version, library_stem
from stubgen.read.binaries import reach
from stubgen.read.linkage import Demand
from stubgen.read.names import some
from stubgen.read.options import ReadOptions, Remarks
from stubgen.toolchain import demangle


class Cover:
    def __init__(
        self, given: Sequence[Library], spare: Sequence[Library], present: Collection[str], options: ReadOptions
    ) -> None:
        """`spare` libraries, from headers, are taken if needed. Those `present` come with the clients."""
        self.options = options
        self.profile = options.profile
        self.present = present
        self.libraries = {library.label: library for library in given}
        self._given = {library.name for library in given}
        self._spare = [library for library in spare if library.name not in {*present, *self._given}]
        self._file_names = {name: item.name for item in given for name in item.aliases}  # whose each file name is
        self._needs = {f"lib{s}.so": [f"lib{n}.so" for n in self.profile.library(s).needs] for s in self.profile.stems}
        self._needs |= {library.name: list(library.needs) for library in given if library.path}
        self._declared: dict[str, list[str]] = {}  # the libraries that have each symbol
        for library in (*given, *spare):
            for symbol in library.symbols:
                self._declared.setdefault(symbol.name, []).append(library.name)
        self._exported = {(item.name, symbol.name) for item in (*given, *self._spare) for symbol in item.symbols}
        self._imports: dict[str, dict[tuple[str, str], Symbol]] = {}
        self.relied_on: list[tuple[list[str], str]] = []  # what a client names, and a library that it must reach

    def add(self, demand: Demand, remarks: Remarks) -> None:
        named = [self._take(name) for name in demand.libraries]
        reached = [name for name in reach(named, self._needs) if name not in self.present or name in self._given]
        homeless: list[str] = []
        homes: dict[str, bool] = {}  # whether the client fails to load without it
        for symbol in demand.imports:
            if home := next(self._homes(symbol, demand, named, reached), None):
                home = self._take(home)
                self._imports.setdefault(home, {}).setdefault((symbol.name, symbol.version), symbol)
                homes[home] = homes.get(home, False) or not symbol.weak
            elif not (symbol.weak or symbol.name in demand.elsewhere):
                homeless.append(symbol.name)
        self.relied_on += [(named, home) for home, strong in homes.items() if strong and named]
        if homeless and demand.absent:
            remarks.notice(f"imports that may come from {some(demand.absent)}, which is not here, are not stubbed")
        elif homeless:
            remarks.notice(f"{demand.shown}: no absent library can hold its imports {some(homeless)}")

    def _homes(self, symbol: Symbol, demand: Demand, named: list[str], reached: list[str]) -> Iterator[str]:
        """The libraries that could hold an import, the best first."""
        if symbol.version:
            yield from (name for name in demand.source_of(symbol) if name in demand.libraries)
        declared = self._declared.get(symbol.name, [])
        suggested = [f"lib{stem}.so" for stem in self.profile.homes(symbol.name)]
        yield from (name for name in reached if name in declared)
        stems = {library_stem(name): name for name in reversed(reached)}
        if self._given.isdisjoint(declared):
            yield from filter(None, (stems.get(library_stem(name)) for name in suggested))
        if symbol.name in demand.elsewhere:
            return
        if suggested and not (declared or symbol.weak):  # a library that is new to the profile, before a further one
            yield from (name for name in named if library_stem(name) not in self.profile.stems)
        if likely := declared or suggested:
            yield from (name for name in likely if name in self._given)
            if likely[0] not in self.present:
                yield likely[0]
        elif not (symbol.weak or demand.absent):  # nothing else is missing, so it is in one of those that are
            yield from sorted(named, key=self._is_described)

    def _is_described(self, name: str) -> tuple[bool, bool]:
        return bool(self.profile.library(library_stem(name)).symbols), name in self._given

    def _take(self, needed: str) -> str:
        """The name of the library that answers to a file name. It is made if there is none."""
        if needed not in self._file_names:
            self._file_names[needed] = needed
            if not any(library.name == needed for library in self.libraries.values()):
                self._make(needed)
        return self._file_names[needed]

    def _make(self, name: str) -> None:
        stem = library_stem(name)
        for library in self.libraries.values():
            if library.stem == stem and not library.path:  # headers do not tell a library's version number
                self._file_names[name] = library.name
                self.libraries[library.label] = library._replace(aliases=(*library.aliases, name))
        if self._file_names[name] == name:
            spare = [library._replace(name=name) for library in self._spare if library.stem == stem]
            made = spare or [Library(name, (), self.options.toolchain.arch)]
            self.libraries |= {library.label: library for library in made}

    def result(self, remarks: Remarks) -> list[Library]:
        return [self._completed(library, remarks) for library in self.libraries.values()]

    def _completed(self, library: Library, remarks: Remarks) -> Library:
        imports = self._imports.get(library.name, {}).values()
        wanted = [symbol for symbol in imports if symbol.version or not self._in_twin(library, symbol.name)]
        added = {symbol.name for symbol in wanted}.difference(symbol.name for symbol in library.symbols)
        if added and library.path:
            remarks.notice(f"{library.label} lacks {some(added)}, which the clients import: only its stub has them")
        new_versions = {symbol.version for symbol in wanted} - {"", *(version.name for version in library.versions)}
        versions = (*library.versions, *map(Version, sorted(new_versions)))
        symbols = _with_imports(library.symbols, wanted)
        return library._replace(symbols=symbols, versions=versions, units=() if versions else library.units)

    def _in_twin(self, library: Library, name: str) -> bool:
        """Whether the symbol belongs to this library's build for the other C++ ABI."""
        return library.abi is not None and (library.name, name) in self._exported


def _with_imports(exports: Sequence[Symbol], imports: Sequence[Symbol]) -> tuple[Symbol, ...]:
    """Exports that answer every import. Of the versions that a name gains, the last is the default if none is yet."""
    symbols = {(symbol.name, symbol.version): symbol for symbol in exports}
    defaults = {symbol.name: symbol for symbol in exports if symbol.default}
    readable = demangle([symbol.name for symbol in imports if symbol.kind == "notype"])
    for symbol in sorted(imports, key=lambda symbol: (symbol.version, symbol.name), reverse=True):
        name, version = symbol.name, symbol.version
        if (name, version) in symbols or (not version and name in defaults):
            continue
        known = defaults.get(name)
        if known is None:
            kind = _kind_of(symbol, readable.get(name, ""))
            known = Symbol(name, kind, None if kind == "function" else symbol.size)
        elif not known.version:  # it takes the version that the client asks for
            del symbols[name, ""], defaults[name]
        symbols[name, version] = known._replace(version=version, default=name not in defaults)
        defaults.setdefault(name, symbols[name, version])
    return tuple(symbols.values())


def _kind_of(symbol: Symbol, readable: str) -> Kind:
    """An import has no kind if the client was linked without the library. Only C++ data shows in its name."""
    if symbol.kind != "notype":
        return symbol.kind
    is_data = symbol.name.startswith(("_ZTV", "_ZTI", "_ZTS", "_ZTT", "_ZGV")) or (readable and "(" not in readable)
    return "object" if is_data else "function"


def connected(libraries: list[Library], relied_on: list[tuple[list[str], str]], remarks: Remarks) -> list[Library]:
    """With the dependencies by which clients reach what they import from libraries that they do not name."""
    needs = {library.name: list(library.needs) for library in libraries}
    extra: dict[str, list[str]] = {}
    for named, home in relied_on:
        if home not in reach(named, needs):
            needs[named[0]].append(home)
            extra.setdefault(named[0], []).append(home)
            remarks.notice(f"the stub of {named[0]} loads {home}, which clients import from and do not name")
    return [library._replace(needs=(*library.needs, *extra.get(library.name, ()))) for library in libraries]


def client_notices(demands: Sequence[Demand], arch: str) -> Iterator[str]:
    """What will keep the clients from using these stubs."""
    asking = [demand for demand in demands if demand.libraries]
    if asking and all(demand.binary.arch != arch for demand in asking):
        other = asking[0].binary.arch
        yield f"the clients are {other} binaries, which load only stubs built with --arch {other}"
    for demand in asking:
        for name in demand.binary.needs:
            if "/" in name and os.path.basename(name) in demand.libraries:
                yield f"{demand.shown} loads {name} by its path, so a stub elsewhere cannot stand in for it"
