"""Any mix of headers, libraries, manifests and output folders, as one set of libraries."""

from __future__ import annotations

import os
import re
import tempfile
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import NamedTuple

from stubgen.errors import StubgenError
from stubgen.model import Library
from stubgen.profile import Profile, Rule
from stubgen.read.binaries import for_arch, read_binaries
from stubgen.read.declared import with_types, with_units
from stubgen.read.names import some
from stubgen.read.options import ReadOptions, Remarks
from stubgen.read.walk import Found, Walk, subfolders
from stubgen.toolchain import Toolchain

_OLD_STRING = re.compile(r"^_Z\w*[KPRE]Ss", re.MULTILINE)


class Inputs(NamedTuple):
    libraries: list[Library]
    include: dict[str, bytes]  # the headers that clients compile against; also written to WORKSPACE/include
    generation: str = ""


class Given:
    """Some inputs. The binaries are read at once, and the headers for each architecture that is asked for."""

    def __init__(self, paths: Sequence[str], profile: Profile, remarks: Remarks) -> None:
        self.paths = paths
        self.remarks = remarks
        self.found = Found(paths, profile)
        self.binaries = read_binaries(self.found, remarks)
        self.has_binaries = bool(self.found.libraries or self.found.manifests or self.found.outputs)
        remarks.watched.update(paths, self.found.walk.visited.values())

    @property
    def architectures(self) -> list[str]:
        return list(dict.fromkeys(library.arch for library in self.binaries))

    @property
    def is_one_library(self) -> bool:
        return len({library.name for library in self.binaries}) == 1

    @property
    def files(self) -> set[str]:
        found = self.found
        paths = (*(header.path for header in found.headers), *found.libraries, *found.manifests, *found.outputs)
        return set(map(os.path.realpath, paths))

    def libraries(self, options: ReadOptions, otherwise: Sequence[Library] = ()) -> list[Library]:
        """As they are, of whatever architecture. Headers that no rule covers belong to the one library `otherwise`."""
        real = for_arch(self.binaries, options.toolchain.arch, options.cxx_abi)
        known = len(self.remarks.uncovered)
        libraries = self.combine(real, self.headers(options, real or otherwise).libraries, options)
        if uncovered := self.remarks.uncovered[known:]:
            self.remarks.notice(f"not read, as no rule of the profile covers them: {some(uncovered)}")
        self.insist_on_symbols(libraries)
        return libraries

    def headers(self, options: ReadOptions, real: Sequence[Library]) -> Inputs:
        if not self.found.headers:
            return Inputs([], {})
        from stubgen.read.headers.libraries import read_libraries
        from stubgen.read.headers.tree import Tree

        catch_all = Rule(["**"], [options.library]) if options.library else None
        if real and not catch_all:
            catch_all = Rule(["**"], [real[0].stem], cxx_abi=_old_abi(real))
        tree = Tree(self.found, options, self.remarks, catch_all)
        if not tree.rules and not self.remarks.left_out:
            cause = "no rule of the profile covers these headers: name their library with --library NAME"
            raise StubgenError(cause, self.paths[0] if len(self.paths) == 1 else "")
        libraries = read_libraries(tree, options, self.remarks)
        return Inputs(with_known_needs(libraries, options.profile), tree.files(), tree.generation)

    def carried_headers(self) -> dict[str, bytes]:
        """An output folder's manifest has the types of its headers, so these are only copied."""
        files: dict[str, bytes] = {}
        for folder in (path for output in reversed(self.found.outputs) for path in subfolders(output, ["include"])):
            walk = Walk()
            paths = list(walk.files(folder))
            self.remarks.watched.update(paths, walk.visited.values())
            files |= {os.path.relpath(path, folder): Path(path).read_bytes() for path in paths}
        return files

    def combine(self, real: list[Library], declared: list[Library], options: ReadOptions) -> list[Library]:
        """The libraries decide which symbols exist and where. The headers add types."""
        if not (self.has_binaries and declared):
            return real or declared
        exported = {symbol.name for library in real for symbol in library.symbols}
        apart = []  # a library that --library names, and that has nothing to do with the real ones
        if options.library not in {library.stem for library in real}:
            named = (library for library in declared if library.stem == options.library)
            apart = [library for library in named if exported.isdisjoint(s.name for s in library.symbols)]
        if not apart and (unreal := {s.name for library in declared for s in library.symbols} - exported):
            self.remarks.notice(f"left out, as only the headers have them and no library does: {some(unreal)}")
        return [*(with_units(with_types(library, declared), declared) for library in real), *apart]

    def insist_on_symbols(self, libraries: Sequence[Library]) -> None:
        if not any(library.symbols for library in libraries):
            cause = "; ".join(["no symbols are declared or exported here", *self.remarks.left_out[:1]])
            raise StubgenError(cause, ", ".join(self.paths))


def options_for(options: ReadOptions, arch: str) -> ReadOptions:
    """The same options for one more reading, which needs a folder of its own."""
    toolchain = options.toolchain if options.toolchain.arch == arch else Toolchain(arch)
    return options._replace(toolchain=toolchain, workspace=tempfile.mkdtemp(dir=options.workspace))


def needing_only(library: Library, keep: Callable[[str], bool]) -> Library:
    names = dict.fromkeys(map(os.path.basename, library.needs))
    return library._replace(needs=tuple(name for name in names if keep(name) and name != library.name))


def with_known_needs(libraries: list[Library], profile: Profile) -> list[Library]:
    """A library that was not read from a file depends on what the profile says."""
    names = {library.stem: library.name for library in libraries}
    needs = {stem: tuple(names[other] for other in profile.dependencies(stem, names)) for stem in names}
    return [library if library.path else library._replace(needs=needs[library.stem]) for library in libraries]


def _old_abi(libraries: Sequence[Library]) -> int | None:
    """0 where the libraries' names show the old std::string, so that their headers are read to match."""
    names = "\n".join(symbol.name for library in libraries for symbol in library.symbols)
    return 0 if "cxx11" not in names and _OLD_STRING.search(names) else None
