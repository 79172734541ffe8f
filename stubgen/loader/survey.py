"""Looks at folders and library files without loading them, and tells real libraries from stubs."""

from __future__ import annotations

import filecmp
import fnmatch
import os
from collections.abc import Iterable, Sequence
from contextlib import suppress

from stubgen.errors import StubgenError
from stubgen.loader.memo import Observer
from stubgen.model import library_stem
from stubgen.profile import load_profile
from stubgen.read.elf import NOTE_OWNER, Binary, read_elf
from stubgen.read.ldso import Linker, Load
from stubgen.read.marks import has_vendor_text
from stubgen.read.walk import is_library
from stubgen.toolchain import host_arch

REAL, STUB, FAKE, VENDOR_STUB = "real", "stub", "fake", "vendor-stub"
KIND_NAMES = {REAL: "a real library", STUB: "stubgen's stub", FAKE: "stubgen's fake", VENDOR_STUB: "the vendor's stub"}


class Survey:
    def __init__(self, profile: str | None, observer: Observer) -> None:
        self.observer = observer
        if profile:
            observer.watch(profile)
        self.profile = load_profile(profile)
        self.facts = self.profile.data["install"]
        self.arch = host_arch()
        self.plain_program = Binary("", self.arch)
        self.core = [f"lib{stem}.so" for stem in dict.fromkeys(self.facts["core"])]
        drivers = [stem for stem in self.profile.stems if self.profile.library(stem).driver]
        needed = {name for stem in self.facts["core"] for name in self.profile.dependencies(stem, drivers)}
        self.core_driver = [f"lib{stem}.so" for stem in sorted(needed)]
        self._vendor_folders: list[str] = []
        self._real_folders: list[str] = []
        self._kinds: dict[str, str] = {}

    def listing(self, folder: str) -> list[str]:
        self.observer.watch(folder)
        try:
            return sorted(os.listdir(folder))
        except OSError:
            return []

    def glob(self, root: str, patterns: Iterable[str]) -> list[str]:
        """What exists below `root`, each thing once, with the highest version first where a pattern has several."""
        found: dict[str, str] = {}
        for pattern in patterns:
            paths = [root]
            for part in pattern.replace("{arch}", self.arch).strip("/").split("/"):
                paths = [os.path.join(path, name) for path in paths for name in self._matching(path, part)]
            for path in filter(self.observer.watch, paths):
                found.setdefault(os.path.realpath(path), os.path.normpath(path))
        return list(found.values())

    def _matching(self, folder: str, part: str) -> list[str]:
        if "*" not in part:
            return [part]
        return sorted(fnmatch.filter(self.listing(folder), part), key=_version_order, reverse=True)

    def libraries(self, *folders: str) -> dict[str, str]:
        """The library files of these folders by name. The first folder wins."""
        found: dict[str, str] = {}
        for folder in folders:
            for name in filter(is_library, self.listing(folder or ".")):
                found.setdefault(name, os.path.join(folder, name))
        return found

    def is_driver(self, name: str) -> bool:
        return self.profile.library(library_stem(name)).driver

    def kind(self, path: str) -> str:
        """A file that cannot be read counts as real: it is no stub, and loading it tells what is wrong."""
        if path not in self._kinds:
            self._kinds[path] = REAL
            if self.observer.watch(path) and os.path.isfile(path):
                with suppress(StubgenError, OSError):
                    self._kinds[path] = self._examine(path)
        return self._kinds[path]

    def learn_stubs(self, root: str, folders: list[str]) -> None:
        """From here on, a copy of one of this toolkit's stubs is a stub anywhere."""
        self._vendor_folders += self.glob(root, self.facts["vendor_stubs"])
        self._real_folders += folders
        self._kinds.clear()

    def _examine(self, path: str) -> str:
        owned = self.profile.owns(os.path.basename(path))
        with open(path, "rb") as file:
            # Linkers put notes first. That saves parsing every file of a system folder.
            noted = owned or NOTE_OWNER in file.read(4096)
        if noted and (note := read_elf(path, symbols=False).stub):
            return FAKE if note == FAKE else STUB
        return VENDOR_STUB if owned and self._is_vendor_stub(path) else REAL

    def _is_vendor_stub(self, path: str) -> bool:
        real = os.path.realpath(path)
        folders = [os.path.dirname(real), *([] if os.path.islink(path) else [os.path.dirname(os.path.abspath(path))])]
        if any(map(self.profile.is_stub_folder, folders)) or has_vendor_text(path, self.profile):
            return True
        # A toolkit may keep a true copy of a helper library beside its stubs, but it never has the driver.
        name = os.path.basename(path)
        installed = self._namesakes(name, self._real_folders)
        if not self.is_driver(name) and (not installed or any(_is_same(file, real) for file in installed)):
            return False
        return any(twin != real and _is_same(twin, real) for twin in self._namesakes(name, self._vendor_folders))

    def _namesakes(self, name: str, folders: list[str]) -> list[str]:
        """Watching a folder, and not each name that it lacks, keeps a launch quick."""
        paths = (os.path.join(folder, name) for folder in filter(self.observer.watch, folders))
        return [os.path.realpath(path) for path in paths if os.path.exists(path) and self.observer.watch(path)]

    def stubs_in(self, folder: str) -> dict[str, str]:
        return {name: path for name, path in self.libraries(folder).items() if self.kind(path) != REAL}

    def linker(self, library_path: Sequence[str]) -> Linker:
        return Linker(library_path, watch=self.observer.watch)

    def resolve(self, linker: Linker, names: Iterable[str]) -> list[Load]:
        """What a program with no search path of its own would load, if it asked for these libraries."""
        return linker.closure(self.plain_program._replace(needs=tuple(names)))


def _is_same(one: str, other: str) -> bool:
    return one == other or filecmp.cmp(one, other, shallow=False)


def _version_order(name: str) -> list[str]:
    return [part.zfill(8) for part in name.replace("-", ".").split(".")]
