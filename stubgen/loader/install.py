"""What is installed on this machine: toolkits, the driver, device nodes, and libraries that ship for each C++ ABI."""

from __future__ import annotations

import importlib.machinery
import os
import re
import sys
from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import cached_property
from typing import NamedTuple

from stubgen.errors import StubgenError
from stubgen.files import read_text
from stubgen.loader.memo import Observer
from stubgen.loader.plan import DEFAULT_STUBS, Request, split_path
from stubgen.loader.survey import REAL, Survey
from stubgen.read.walk import is_library


class Install(NamedTuple):
    root: str  # empty for libraries that lie loose among others
    folders: list[str]

    @property
    def place(self) -> str:
        return self.root or self.folders[0]


class Machine(Survey):
    def __init__(self, request: Request, observer: Observer) -> None:
        super().__init__(request.get("profile"), observer)
        self.request = request
        self.library_path = split_path(observer.variable("LD_LIBRARY_PATH"))
        self.places = [self.system_path(place) for place in self.facts["places"]]
        asked = self._asked_toolkit() if "real" in request else None
        found = [toolkit for toolkit in (asked, *self._usual_toolkits()) if toolkit]
        for root, folders in dict(found).items():
            if root:
                self.learn_stubs(root, folders)
        self.toolkits = [toolkit for toolkit in found if any(map(self._has_toolkit, toolkit.folders))]
        self.toolkit = next((toolkit for toolkit in self.toolkits if toolkit == asked or "real" not in request), None)

    def system_path(self, path: str) -> str:
        if path.startswith("~"):
            self.observer.variable("HOME")
            return os.path.expanduser(path)
        sysroot = self.observer.variable("STUBGEN_SYSROOT")
        return os.path.join(self.absolute(sysroot), path.lstrip("/")) if sysroot else path

    def absolute(self, path: str) -> str:
        """Watching both forms notices a change of the current folder, and a folder that has moved."""
        self.observer.watch(path or ".")
        self.observer.watch(os.path.abspath(path))
        return os.path.abspath(path)

    @cached_property
    def devices(self) -> list[str]:
        paths = map(self.system_path, self.facts["devices"])
        return sorted(self.glob("/", paths))

    def _folder(self, option: str) -> str:
        """What an option names or, if that is a library, its folder."""
        path = self.absolute(self.request[option])
        return os.path.dirname(path) if is_library(path) and os.path.isfile(path) else path

    def _asked_toolkit(self) -> Install | None:
        """Without any of the core libraries, it may be another SDK, which is known by the names of its stubs."""
        if toolkit := self._toolkit_at(self._folder("real")):
            return toolkit
        folders = self.glob(self.absolute(self.request.get("stubs", DEFAULT_STUBS)), ["lib64", "."])
        core = self.core
        self.core = core + [name for folder in folders for name in self.stubs_in(folder) if not self.is_driver(name)]
        toolkit = self._toolkit_at(self._folder("real"))
        self.core = self.core if toolkit else core
        return toolkit

    def _usual_toolkits(self) -> Iterator[Install | None]:
        for root in filter(None, map(self.observer.variable, self.facts["variables"])):
            yield self._toolkit_at(root)
        for folder in self.library_path:
            yield self._toolkit_around(folder)
        for place in self.places:
            yield from map(self._toolkit_at, self.glob(place, self.facts["roots"]))
        if binary := self.linker(()).find(self.core[0], [self.plain_program]).binary:
            yield self._toolkit_around(os.path.dirname(binary.path))

    def _has_toolkit(self, folder: str) -> bool:
        """Stubs make no toolkit, whichever variable names them. A broken library does."""
        paths = (os.path.join(folder, name) for name in self.core)
        return any(self.kind(path) == REAL and os.path.lexists(path) for path in paths)

    def _toolkit_at(self, given: str) -> Install | None:
        """`latest` is resolved, so that a running program stays with one version."""
        given = self.absolute(given)
        for root in map(os.path.realpath, (given, *self.glob(given, self.facts["roots"]))):
            folders = self.glob(root, self.facts["library_folders"])
            if any(map(self._has_toolkit, folders)):
                return Install(root, folders)
        return self._toolkit_around(given) or self._toolkit_around(os.path.join(given, "lib"))

    def _toolkit_around(self, folder: str) -> Install | None:
        if not self._has_toolkit(folder):
            return None
        folder = self.absolute(folder)
        parent = os.path.dirname(folder)
        for root in map(os.path.realpath, (parent, os.path.dirname(parent))):
            folders = self.glob(root, self.facts["library_folders"])
            marks = self.glob(root, [*self.facts["version_files"], *self.facts["vendor_stubs"]])
            if marks and any(os.path.samefile(folder, other) for other in folders):
                return Install(root, folders)
        return Install("", [folder])

    @cached_property
    def driver_places(self) -> list[str]:
        if "driver" in self.request:
            return [self._folder("driver")]
        named = self.setting([self.system_path(self.facts["driver_file"])], self.facts["driver_key"])
        return list(dict.fromkeys([self.system_path(named), self.places[0]] if named else self.places[:1]))

    @cached_property
    def driver(self) -> Install | None:
        """One that --driver names may have libraries that the profile does not know."""
        candidates = list(self.driver_candidates())
        on_path = (Install("", [self.absolute(folder)]) for folder in self.library_path)
        known = [found for found in (*candidates, *on_path) if any(map(self.holds_driver, found.folders))]
        unknown = (found for found in candidates if "driver" in self.request and self._is_unknown_driver(found))
        return known[0] if known else next(unknown, None)

    def _is_unknown_driver(self, found: Install) -> bool:
        files = self.libraries(*found.folders)
        if any(self.is_driver(name) or name in self.core for name in files):
            return False
        return not all(map(self.profile.owns, files))

    def driver_candidates(self) -> Iterator[Install]:
        """A place may be the driver's root, the folder above it, or any folder on the way to its libraries."""
        for place in self.driver_places:
            for root in self.glob(place, [self.facts["driver_root"], "."]):
                yield Install(root, self.glob(root, self.facts["driver_folders"]))
            below = [folder.partition("/")[2] for folder in self.facts["driver_folders"]]
            yield Install("", self.glob(place, [*below, ".", "lib"]))

    def holds_driver(self, folder: str) -> bool:
        return any(self.is_driver(name) and self.kind(path) == REAL for name, path in self.libraries(folder).items())

    def setting(self, files: Sequence[str], key: str) -> str:
        """The value of the first KEY=VALUE line in these files."""
        for path in filter(self.observer.watch, files):
            with suppress(StubgenError):
                if found := re.search(rf"(?im)^\s*{re.escape(key)}[ \t]*=(.*)", read_text(path, limit_mb=1)):
                    return found[1].strip().strip("\"'")
        return ""

    @cached_property
    def abi_home(self) -> str:
        """The real folder that has the libraries of one C++ ABI, if there is one."""
        named = self.observer.variable(self.profile.data["layout"]["abi_variable"])
        homes = [self.absolute(named)] if named else []
        for place in self.places:
            homes += [home for root in self.glob(place, self.facts["abi_roots"]) for home in self.abi_variants(root)]
        for home in homes:
            if (files := self.libraries(f"{home}/lib")) and all(self.kind(path) == REAL for path in files.values()):
                return home
        return ""

    def abi_variants(self, root: str) -> list[str]:
        """The cxx_abi_N folders of `root`, with the one to use first."""
        variants = self.glob(root, ["cxx_abi_*"])
        return sorted(variants, key=lambda path: not path.endswith(self._abi)) if len(variants) > 1 else variants

    @cached_property
    def _abi(self) -> str:
        named = self.observer.variable(self.profile.data["layout"]["abi_variable"]).rstrip("/")
        if named.endswith(("cxx_abi_0", "cxx_abi_1")):
            return named[-1]
        self.observer.variable("PYTHONPATH")
        package, _, library = self.facts["abi_follows"].partition("/")
        spec = importlib.machinery.PathFinder.find_spec(package)
        for folder in (spec and spec.submodule_search_locations) or ():
            for path in self.glob(folder, [library]):
                with open(path, "rb") as file:
                    return "1" if b"__cxx11" in file.read() else "0"
        for folder in filter(os.path.isabs, sys.path):
            self.observer.watch(os.path.join(folder, package))
        return "1"
