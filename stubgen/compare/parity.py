"""The differences between two sets of libraries."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from functools import cached_property

from stubgen.compare.cxx import Api, abi_of_name, abi_remedy, abi_twins, renamed, shortened
from stubgen.compare.report import Finding
from stubgen.model import Library, Symbol
from stubgen.read.binaries import reach, symbol_homes
from stubgen.toolchain import demangle

Pair = tuple[Library | None, Library | None]


def paired(a: Sequence[Library], b: Sequence[Library]) -> list[Pair]:
    """Each library with its counterpart: by name, else by any name that it goes by, else as the only one there."""
    lone = len({library.name for library in a}) == len({library.name for library in b}) == 1
    left, right = ({library.label: library for library in side} for side in (a, b))
    pairs: list[Pair] = [(left.pop(label), right.pop(label)) for label in sorted(left.keys() & right.keys())]
    names = {id(item): {item.stem, item.name, *item.aliases} for item in (*left.values(), *right.values())}
    candidates = [(x, y) for x in left.values() for y in right.values() if lone or names[id(x)] & names[id(y)]]
    if len(candidates) > 1:  # builds for each C++ ABI, or several releases side by side
        candidates.sort(key=lambda pair: (pair[0].abi != pair[1].abi, -len(_names(pair[0]) & _names(pair[1]))))
    for one, other in candidates:
        if one.label in left and other.label in right:
            pairs.append((left.pop(one.label), right.pop(other.label)))
    return [*pairs, *((library, None) for library in left.values()), *((None, library) for library in right.values())]


def _names(library: Library) -> set[str]:
    return {symbol.name for symbol in library.symbols}


def _by_name(symbols: Sequence[Symbol], names: set[str]) -> dict[str, list[Symbol]]:
    """The versions of each of these names, the default first."""
    found: dict[str, list[Symbol]] = {}
    for symbol in sorted((s for s in symbols if s.name in names), key=lambda s: (not s.default, s.version)):
        found.setdefault(symbol.name, []).append(symbol)
    return found


class Parity:
    def __init__(self, a: Sequence[Library], b: Sequence[Library], api: Api) -> None:
        self.b = b
        self.api = api
        self.pairs = paired(a, b)
        self._a = a
        self._arrivals: set[tuple[str, str]] = set()  # B's symbols that a finding about A's has accounted for

    def findings(self) -> list[Finding]:
        found: list[Finding] = []
        gone, come = [], []
        for one, other in self.pairs:
            found += _library_findings(one, other)
            if one and other and one.symbols == other.symbols:
                continue
            changed = {symbol.name for symbol in set(one.symbols if one else ()) ^ set(other.symbols if other else ())}
            before, after = (_by_name(item.symbols if item else (), changed) for item in (one, other))
            if one and other:
                for name in before.keys() & after.keys():
                    found += self._changes(one, before[name], other, after[name])
            if one:
                gone += [(one, other, symbols) for name, symbols in before.items() if name not in after]
            if other:
                come += [(other, symbols[0]) for name, symbols in after.items() if name not in before]
        lost = []
        for one, other, symbols in gone:
            if self.api.includes(symbols[0]):
                moved = list(self._moved(one, other, symbols))
                found += moved
                lost += [] if moved else [(one, symbols[0])]
        fresh = [(library, symbol) for library, symbol in come if (library.label, symbol.name) not in self._arrivals]
        return [*found, *self._lost_and_new(lost, fresh)]

    @cached_property
    def _homes(self) -> dict[str, list[tuple[Library, Symbol]]]:
        return symbol_homes(self.b)

    def _moved(self, one: Library, other: Library | None, symbols: list[Symbol]) -> Iterator[Finding]:
        name = symbols[0].name
        abi = (other or one).abi
        places = [place for place in self._homes.get(name, ()) if abi is None or place[0].abi in (None, abi)]
        if not places:
            return
        reached = reach([other.name], {library.name: library.needs for library in self.b}) if other else []
        home = min((library for library, _ in places), key=lambda library: library.name not in reached)
        is_reached = home.name in reached
        how = f"which {(other or one).name} {'still reaches' if is_reached else 'does not reach'} by its dependencies"
        yield Finding("moved", one.label, name, f"B has it in {home.label}, {how}", breaks=not is_reached)
        self._arrivals.add((home.label, name))
        yield from self._changes(one, symbols, home, _by_name([s for item, s in places if item is home], {name})[name])

    def _changes(self, one: Library, before: list[Symbol], other: Library, after: list[Symbol]) -> Iterator[Finding]:
        name = before[0].name
        is_vtable = name.startswith("_ZTV")  # always weak, and its size counts the virtual functions
        if not (self.api.includes(before[0]) or self.api.includes(after[0]) or is_vtable):
            return
        twins = {symbol.version: symbol for symbol in after}
        versions = [[symbol.versioned_name.removeprefix(name) or "none" for symbol in side] for side in (before, after)]
        if one.path and other.path and versions[0] != versions[1]:  # headers say nothing of versions
            kept = all(symbol.version in twins for symbol in before)
            detail = f"{' '.join(versions[0])} in A, {' '.join(versions[1])} in B"
            yield Finding("version", one.label, name, detail, breaks=not kept)
        for old in before:
            new = twins.get(old.version, after[0] if old is before[0] else old)
            if old.kind != new.kind:
                yield Finding("kind", one.label, name, f"{old.kind} in A, {new.kind} in B")
            elif old.size != new.size and None not in (old.size, new.size):
                yield Finding("size", one.label, name, f"{old.size} bytes in A, {new.size} in B")
            elif old.signature != new.signature and old.signature and new.signature:
                yield Finding("signature", one.label, name, f"{old.signature} in A, {new.signature} in B")

    def _lost_and_new(self, lost: list[tuple[Library, Symbol]], new: list[tuple[Library, Symbol]]) -> Iterator[Finding]:
        """A C++ function that changes its ABI or its parameters changes its name. That is one finding, not two."""
        variants = [library.abi for library in (*self._a, *self.b)]
        twins = abi_twins([symbol.name for _, symbol in lost], (symbol.name for _, symbol in new))
        taken = {*twins, *twins.values()}
        typed = ([*{s.name for _, s in side if s.signature and s.name not in taken}] for side in (lost, new))
        successors = renamed(*typed)
        readable = demangle(list(successors.values()))
        taken.update(successors.values())
        for library, symbol in lost:
            if symbol.name in twins:
                abi = abi_of_name(twins[symbol.name])
                detail = f"ABI {1 - abi} in A, ABI {abi} in B"
                yield Finding("abi", library.label, symbol.name, detail, abi_remedy("A and its clients", abi, variants))
            elif symbol.name in successors:
                detail = f"B has {shortened(readable[successors[symbol.name]])}"
                yield Finding("signature", library.label, symbol.name, detail)
            else:
                yield Finding("only_in_a", library.label, symbol.name)
        labels = {other.label: (one or other).label for one, other in self.pairs if other}
        for library, symbol in new:
            if symbol.name not in taken and self.api.includes(symbol):
                yield Finding("only_in_b", labels[library.label], symbol.name, breaks=False)


def _library_findings(one: Library | None, other: Library | None) -> Iterator[Finding]:
    if one and other:
        if one.arch != other.arch:
            yield Finding("architecture", one.label, detail=f"{one.arch} in A, {other.arch} in B")
        names = [library.name if library.has_soname else "none" for library in (one, other)]
        if names[0] != names[1] and ((one.path and other.path) or one.stem != other.stem):
            yield Finding("soname", one.label, detail=f"{names[0]} in A, {names[1]} in B")
    elif one:
        yield Finding("library_only_in_a", one.label)
    elif other:
        yield Finding("library_only_in_b", other.label, breaks=False)
