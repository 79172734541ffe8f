"""Whether a client loads on a set of libraries, and finds there all that it imports."""

from __future__ import annotations

import os
from collections.abc import Iterator, Sequence

from stubgen.compare.cxx import abi_of_name, abi_remedy, abi_twins
from stubgen.compare.report import Finding
from stubgen.model import Library, Symbol, library_stem
from stubgen.profile import Profile
from stubgen.read.binaries import for_arch, reach, symbol_homes
from stubgen.read.elf import Binary, is_elf, read_elf
from stubgen.read.linkage import Demand, ambient_linker, is_runtime
from stubgen.read.names import some
from stubgen.read.options import Remarks
from stubgen.toolchain import host_arch


class Resolution:
    def __init__(self, libraries: Sequence[Library], profile: Profile, remarks: Remarks) -> None:
        self.libraries = libraries
        self.profile = profile
        self.remarks = remarks
        self.resolved: set[str] = set()
        self.homes = symbol_homes(libraries)
        self._linker = ambient_linker()

    def findings(self, demand: Demand) -> Iterator[Finding]:
        files = self._files(demand)
        names = reach(demand.libraries, {name: [*map(os.path.basename, item.needs)] for name, item in files.items()})
        loaded = [files[name] for name in names if name in files]
        for library in loaded:
            if library.arch != demand.binary.arch:
                detail = f"it is {demand.binary.arch}, and {library.label} is {library.arch}"
                yield Finding("architecture", demand.shown, detail=detail, remedy=f"use {demand.binary.arch} libraries")
                break
        yield from self._missing(demand, [name for name in names if name not in files], loaded)
        yield from self._imports(demand, loaded)

    def _files(self, demand: Demand) -> dict[str, Library]:
        """What answers to each file name. Of a library's builds for each C++ ABI, the client gets the better."""
        variants = [for_arch(self.libraries, demand.binary.arch, abi) for abi in (0, 1)]
        own_abi = max(map(abi_of_name, (s.name for s in (*demand.binary.imports, *demand.binary.exports))), default=0)
        homes = [library for symbol in demand.imports for library, _ in self.homes.get(symbol.name, ())]
        best = max((0, 1), key=lambda abi: (sum(library.abi == abi for library in homes), abi == own_abi))
        files = {name: library for library in variants[best] for name in _file_names(library)}
        declared = {library.stem: library for library in variants[best] if not library.path}
        return {name: declared[stem] for name in demand.libraries if (stem := library_stem(name)) in declared} | files

    def _missing(self, demand: Demand, names: list[str], loaded: list[Library]) -> Iterator[Finding]:
        own = set(map(os.path.basename, demand.binary.needs)).intersection(demand.libraries)
        for name in names:
            askers = [library for library in loaded if name in library.needs]
            if name in own:
                yield Finding("missing_library", demand.shown, name, self._near_miss(name))
            elif askers and self.profile.library(library_stem(name)).driver:
                self.remarks.notice(f"{askers[0].label} needs {name}, which comes with the driver and was not checked")
            elif askers and (self.profile.owns(name) or not self._is_at_hand(name, askers[0])):
                yield Finding("missing_library", demand.shown, name, f"{askers[0].label} needs it")
        for name, asker in demand.absent.items():
            if demand.client.site.may_provide(name):
                self.remarks.notice(f"{name} should come with another Python package, and was not checked")
            else:
                yield Finding("missing_library", demand.client.shown(asker), name, self._near_miss(name))

    def _is_at_hand(self, name: str, asker: Library) -> bool:
        """Whether a library that is not the SDK's is where the asker looks, or is one of this machine's."""
        if is_runtime(name) or not is_elf(asker.path):
            return True
        binary = read_elf(asker.path, symbols=False)
        nearby = binary._replace(rpath=(), runpath=("$ORIGIN", *binary.runpath, *binary.rpath))
        return any(self._linker.find(name, [one]).binary for one in (nearby, Binary("", host_arch())))

    def _near_miss(self, name: str) -> str:
        for library in self.libraries:
            if library.name == name:
                return f"{library.path} has this SONAME, but no file has this name"
            if library.stem == library_stem(name):
                return f"there is only {library.label}"
        return ""

    def _imports(self, demand: Demand, loaded: list[Library]) -> Iterator[Finding]:
        keys = set(map(id, loaded))
        failed = []
        for symbol in demand.imports:
            offered = [item for library, item in self.homes.get(symbol.name, ()) if id(library) in keys]
            if offered:
                self.resolved.add(symbol.name)
                yield from self._mismatch(demand, symbol, offered, loaded)
            elif self._must_resolve(demand, symbol):
                failed.append(symbol)
        names = (symbol.name for library in loaded for symbol in library.symbols)
        twins = abi_twins([symbol.name for symbol in failed], names)
        for symbol in failed:
            home = next((library for library, _ in self.homes.get(symbol.name, ())), None)
            detail = f"it is in {home.label}, which is not loaded" if home else ""
            if symbol.name in twins:
                abi = abi_of_name(twins[symbol.name])
                remedy = abi_remedy("the client", abi, (library.abi for library in loaded))
                yield Finding("abi", demand.shown, symbol.name, f"the library has it for ABI {abi}", remedy)
            elif symbol.weak:
                remedy = f"link with -Wl,--no-as-needed -l{home.stem}" if home else ""
                yield Finding("weak_import", demand.shown, symbol.name, detail, remedy)
            else:
                yield Finding("unresolved", demand.shown, symbol.versioned_name.replace("@@", "@"), detail)

    def _must_resolve(self, demand: Demand, symbol: Symbol) -> bool:
        """What is not the SDK's may come from a library that is not here, or from whatever loads a plug-in."""
        if symbol.name in demand.elsewhere:
            return False
        if symbol.version or symbol.name in self.homes or self.profile.homes(symbol.name):
            return True
        return not (symbol.weak or demand.absent)

    def _mismatch(
        self, demand: Demand, wanted: Symbol, offered: list[Symbol], loaded: list[Library]
    ) -> Iterator[Finding]:
        """The name is there. Its version, its kind and the size of a program's copy of it must fit too."""
        sources = [library for library in loaded if library.name in demand.source_of(wanted) and library.path]
        fitting = [symbol for symbol in offered if symbol.version == wanted.version]
        if not fitting and wanted.version and sources:
            has = some({symbol.version for symbol in offered if symbol.version}) or "no version"
            yield Finding("version", demand.shown, wanted.name, f"it needs {wanted.version}, and there is {has}")
        found = (fitting or offered)[0]
        if wanted.kind != found.kind and "notype" not in (wanted.kind, found.kind):
            yield Finding("kind", demand.shown, wanted.name, f"{wanted.kind} here, {found.kind} in the library")
        elif wanted.size and found.size and wanted.size < found.size:
            yield Finding("size", demand.shown, wanted.name, f"{wanted.size} bytes here, {found.size} in the library")


def _file_names(library: Library) -> list[str]:
    """ld.so looks for a file, so a SONAME counts only if one has that name."""
    names = [library.name, *library.aliases]
    if os.path.basename(library.path) in names:
        return [name for name in names if os.path.exists(os.path.join(os.path.dirname(library.path), name))]
    return names
