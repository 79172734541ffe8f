"""Works out which file glibc's dynamic linker would load for each dependency, without running anything."""

from __future__ import annotations

import os
import re
import struct
from collections.abc import Callable, Iterator, Sequence
from functools import cached_property
from typing import NamedTuple

from stubgen.errors import StubgenError
from stubgen.read.elf import Binary, read_elf

_CACHE_MAGIC = b"glibc-ld.so.cache1.1"


class Load(NamedTuple):
    """One dependency, and what became of it."""

    name: str
    needed_by: Binary
    binary: Binary | None = None
    rule: str = ""  # path, RPATH, LD_LIBRARY_PATH, RUNPATH, cache or default
    problem: str = ""  # why there is no binary, where a file of that name was seen
    owner: str = ""  # the file whose RPATH or RUNPATH led to it


def expand(folder: str, binary: Binary) -> str:
    """A search path entry, with $ORIGIN filled in."""
    origin = os.path.dirname(os.path.realpath(binary.path) if binary.interpreter else os.path.abspath(binary.path))
    return re.sub(r"\$(ORIGIN\b|\{ORIGIN\})", lambda _: origin, folder) or "."


def _owner(rule: str, path: str, loaders: Sequence[Binary]) -> str:
    if rule == "RPATH":
        for loader in reversed(loaders):
            if any(path == os.path.join(expand(folder, loader), os.path.basename(path)) for folder in loader.rpath):
                return loader.path
    return loaders[-1].path if rule == "RUNPATH" else ""


class Linker:
    def __init__(
        self,
        library_path: Sequence[str] = (),
        cache_file: str = "/etc/ld.so.cache",
        watch: Callable[[str], object] = lambda _: None,
    ) -> None:
        """`watch` is told of each path before it is looked at."""
        self.watch = watch
        self.library_path = library_path
        self.cache_file = cache_file
        self._opened: dict[str, Binary] = {}

    @cached_property
    def cached(self) -> dict[str, list[str]]:
        """ldconfig's table of library names and their files."""
        table: dict[str, list[str]] = {}
        self.watch(self.cache_file)
        try:
            with open(self.cache_file, "rb") as file:
                content = file.read()
            content = content[content.index(_CACHE_MAGIC) :]
            (count,) = struct.unpack_from("<I", content, len(_CACHE_MAGIC))
            for entry in struct.iter_unpack("<4xII12x", content[48 : 48 + 24 * count]):
                name, path = (os.fsdecode(content[start : content.index(0, start)]) for start in entry)
                table.setdefault(name, []).append(path)
        except (OSError, ValueError, struct.error):
            pass  # ld.so does without a cache too
        return table

    def candidates(self, name: str, loaders: Sequence[Binary]) -> Iterator[tuple[str, str]]:
        """Each (rule, path) in the order tried. `loaders` runs from the program to the file that needs the name."""
        asker = loaders[-1]
        if "/" in name:
            yield "path", expand(name, asker)
            return
        for loader in () if asker.runpath else reversed(loaders):
            if not loader.runpath:
                yield from (("RPATH", os.path.join(expand(folder, loader), name)) for folder in loader.rpath)
        yield from (("LD_LIBRARY_PATH", os.path.join(folder or ".", name)) for folder in self.library_path)
        yield from (("RUNPATH", os.path.join(expand(folder, asker), name)) for folder in asker.runpath)
        yield from (("cache", path) for path in self.cached.get(name, ()))
        triple = f"{asker.arch}-linux-gnu"
        for folder in (f"/lib/{triple}", f"/usr/lib/{triple}", "/lib64", "/usr/lib64", "/lib", "/usr/lib"):
            yield "default", os.path.join(folder, name)

    def find(self, name: str, loaders: Sequence[Binary]) -> Load:
        """A file of another architecture is passed over, and a broken one ends the search, as in ld.so."""
        missing = Load(name, loaders[-1])
        for rule, path in self.candidates(name, loaders):
            self.watch(path)
            if not os.path.isfile(path):
                continue
            try:
                binary = self._opened.get(path) or self._opened.setdefault(path, read_elf(path, symbols=False))
            except StubgenError as error:
                missing = missing._replace(rule=rule, problem=f"{path}: {error.cause}")
                if error.cause.startswith("wrong architecture"):
                    continue
                return missing
            if binary.arch == loaders[-1].arch:
                return Load(name, loaders[-1], binary, rule, owner=_owner(rule, path, loaders))
            missing = missing._replace(rule=rule, problem=f"{path}: wrong architecture ({binary.arch})")
        return missing

    def closure(self, root: Binary) -> list[Load]:
        """Everything that loading `root` brings in, breadth first. The binaries come without their symbols."""
        loads: dict[str, Load] = {}
        queue: list[tuple[Binary, ...]] = [(root,)]
        known = {root.soname}
        for loaders in queue:
            for name in loaders[-1].needs:
                if name not in loads and name not in known:
                    loads[name] = load = self.find(name, loaders)
                    if load.binary:
                        known.add(load.binary.soname)
                        queue.append((*loaders, load.binary))
        return list(loads.values())
