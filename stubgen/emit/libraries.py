"""Plans the steps of one library."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from stubgen.emit.assembly import assembly_source, export_script
from stubgen.emit.plan import Plan
from stubgen.emit.sources import defined_names, is_cxx, unit_source
from stubgen.model import Library, Symbol, Unit

_CHUNK = 14_000  # symbols in one assembly file, so that a huge library uses several cores


class Target(NamedTuple):
    """A library, and what linking it has shown that it needs besides."""

    library: Library
    cxx: bool = False  # libstdc++
    placeholders: tuple[Symbol, ...] = ()  # what its headers' own code refers to, and no library in the set has

    @property
    def links_as_cxx(self) -> bool:
        units = [unit for unit in self.library.units if unit.language == "c++"]
        return self.cxx or any(unit.needs_libstdcxx or any(map(is_cxx, unit.definitions)) for unit in units)


class Flavour:
    """How the link stubs are made. The fake's libraries differ in these points."""

    folder = ""  # of the sources
    jumps: Mapping[str, str] = {}

    def __init__(self, plan: Plan, arch: str) -> None:
        self.plan = plan
        self.arch = arch
        self._objects: dict[int, str] = {}

    def runtime_object(self) -> str:
        return self.plan.stub_runtime(self.arch)

    def compile_unit(self, unit: Unit) -> str:
        source = self.source(unit_file(unit), unit_source(unit))
        return self.plan.compile(self.arch, source, headers=unit.digest, unit=unit)

    def typed(self, library: Library) -> set[str]:
        """The names that need no assembly."""
        return defined_names(library.units)

    def source(self, name: str, content: bytes) -> str:
        return self.plan.source(self.folder + name, content, self.arch)

    def add(self, target: Target, output: str) -> str:
        library = target.library
        name = library.label.replace("/", ".")
        for unit in library.units:
            if id(unit) not in self._objects:  # libraries share units
                self._objects[id(unit)] = self.compile_unit(unit)
        objects = [self._objects[id(unit)] for unit in library.units]
        typed = self.typed(library)
        rest = [*(symbol for symbol in library.symbols if symbol.name not in typed), *target.placeholders]
        objects += self._assemble(library, name, rest)
        needs_script = library.units or library.versions
        return self.plan.link(
            self.arch,
            output,
            [*objects, self.runtime_object()],
            cxx=target.links_as_cxx,
            soname=library.name if library.has_soname else "",
            script=self.source(f"{name}.map", export_script(library)) if needs_script else "",
            needs=library.needs,
            flags=["-Wl,--wrap=__cxa_atexit"] if library.units else ["-s"],
            runpath="$ORIGIN:$ORIGIN/.." if library.variant else "$ORIGIN",
        )

    def _assemble(self, library: Library, name: str, symbols: Sequence[Symbol]) -> list[str]:
        objects = []
        for start in range(0, len(symbols), _CHUNK):
            content = assembly_source(library, symbols[start : start + _CHUNK], start, self.jumps)
            part = f".{start // _CHUNK + 1}" if start else ""
            objects.append(self.plan.compile(self.arch, self.source(f"{name}{part}.s", content)))
        return objects


def unit_file(unit: Unit) -> str:
    return unit.name + (".c" if unit.language == "c" else ".cpp")
