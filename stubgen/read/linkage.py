"""Works out what clients ask of the SDK: all that neither they nor the system provide."""

from __future__ import annotations

import os
import re
from collections.abc import Callable, Collection, Iterator, Sequence
from functools import cache
from typing import NamedTuple

from stubgen.model import Symbol, library_stem
from stubgen.profile import Profile
from stubgen.read.clients import Client
from stubgen.read.elf import Binary, read_elf
from stubgen.read.ldso import Linker, expand
from stubgen.read.names import STANDARD_LIBRARY
from stubgen.read.packages import is_interpreter_symbol
from stubgen.toolchain import host_arch

# Every Linux machine has these, though not in this machine's release.
_RUNTIME = re.compile(r"(lib(c|m|dl|rt|pthread|util|resolv|gcc_s|stdc\+\+|gomp|atomic)|ld-linux[\w-]*)\.so\.\d+")
_RUNTIME_SYMBOL = re.compile(rf"{STANDARD_LIBRARY}|_Z(n[wa]|d[la])|__(cxa|gxx|pthread)_|_Unwind_")
_THREAD_LOCAL_INITIALISER = "_ZTH"  # imported weakly, and defined only if the variable needs one


def is_runtime(name: str) -> bool:
    return _RUNTIME.fullmatch(name) is not None


def ambient_linker(watch: Callable[[str], object] = lambda _: None) -> Linker:
    """ld.so as it would search from this environment, less the current folder."""
    return Linker([folder for folder in os.environ.get("LD_LIBRARY_PATH", "").split(":") if folder], watch=watch)


class Demand(NamedTuple):
    """What one binary needs from outside."""

    client: Client
    binary: Binary
    libraries: list[str]  # the SDK's, which it or what is loaded with it names
    absent: dict[str, str]  # others that are nowhere to be found, each with the file that needs it
    imports: list[Symbol]  # that nothing loaded with it defines
    elsewhere: frozenset[str]  # those of them that another of the clients' files defines

    @property
    def shown(self) -> str:
        return self.client.shown(self.binary.path)

    def source_of(self, symbol: Symbol) -> list[str]:
        """The libraries that it expects a symbol's version from."""
        return [os.path.basename(name) for name, version in self.binary.needed_versions if version == symbol.version]


class _Closure(NamedTuple):
    loaded: set[str]  # real paths
    libraries: dict[str, None]
    absent: dict[str, str]


class Linkage:
    def __init__(self, clients: Sequence[Client], profile: Profile, given: Collection[str]) -> None:
        """`given` names the libraries that stand for the SDK, besides those that the profile knows."""
        self.profile = profile
        self._given = set(map(library_stem, given))
        self.members = {os.path.realpath(b.path): (client, b) for client in clients for b in client.binaries}
        self._own: dict[tuple[str, str], Binary] = {}
        for binary in (binary for client in clients for binary in client.binaries):
            for name in (os.path.basename(binary.path), binary.soname):
                self._own.setdefault((binary.arch, name), binary)
        self.watched: set[str] = set()
        self._linker = ambient_linker(self.watched.add)
        self._exports: dict[str, frozenset[str]] = {}
        self._real_path = cache(os.path.realpath)

    @property
    def present(self) -> set[str]:
        """The file names of the libraries that the clients bring."""
        return {name for _, name in self._own}

    def demands(self) -> list[Demand]:
        """A library that a client brings in is judged as that client loads it, and never by itself."""
        closures = {path: self._closure(*member) for path, member in list(self.members.items())}
        return [self._demand(path, closures) for path in self.members]

    def _demand(self, path: str, closures: dict[str, _Closure]) -> Demand:
        client, binary = self.members[path]
        together = [closure for closure in closures.values() if path in closure.loaded]
        together.sort(key=lambda closure: closure is not closures.get(path))
        libraries = list({name: None for closure in together for name in closure.libraries})
        absent = {name: asker for closure in together for name, asker in closure.absent.items()}
        sdk_versions = {version for name, version in binary.needed_versions if os.path.basename(name) in libraries}
        wanted = [symbol for symbol in binary.imports if _may_be_the_sdks(symbol, sdk_versions)]
        names = {symbol.name for symbol in wanted}
        for file in set().union(*(closure.loaded for closure in together)):
            if names:
                names -= names & self._exported(file)
        elsewhere = frozenset().union(*(names & self._exported(file) for file in self.members if names))
        return Demand(client, binary, libraries, absent, [s for s in wanted if s.name in names], elsewhere)

    def _exported(self, path: str) -> frozenset[str]:
        if path not in self._exports:
            binary = self.members[path][1] if path in self.members else read_elf(path)
            self._exports[path] = frozenset(symbol.name for symbol in binary.exports)
        return self._exports[path]

    def _closure(self, client: Client, root: Binary) -> _Closure:
        closure = _Closure({self._real_path(root.path)}, {}, {})
        seen = {root.soname}
        queue: list[tuple[Binary, ...]] = [(root._replace(needs=(*root.needs, *_loaded_before(client, root))),)]
        for loaders in queue:
            for needed in (name for name in loaders[-1].needs if name not in seen):
                seen.add(needed)
                name = os.path.basename(needed)
                is_sdk = self._is_sdk(name)
                found = self._find_brought(name, loaders) if is_sdk else self._find(client, needed, loaders)
                if found:
                    closure.loaded.add(path := self._real_path(found.path))
                    if path not in self.members and (is_sdk or self._belongs(found, client, loaders[-1])):
                        self.members[path] = client, read_elf(found.path)
                    queue.append((*loaders, found))
                elif is_sdk:
                    closure.libraries[name] = None
                elif not is_runtime(name):
                    closure.absent[name] = loaders[-1].path
        return closure

    def _belongs(self, library: Binary, client: Client, asker: Binary) -> bool:
        """Whether a library's imports count as the client's: it links the SDK, or is the client's private one."""
        private = [expand(folder, asker) for folder in asker.runpath or asker.rpath if not client.site.folder]
        is_private = any(library.path == os.path.join(folder, os.path.basename(library.path)) for folder in private)
        return any(map(self._is_sdk, library.needs)) or (is_private and not is_runtime(library.soname))

    def _is_sdk(self, needed: str) -> bool:
        name = os.path.basename(needed)
        return library_stem(name) in self._given or self.profile.owns(name)

    def _find_brought(self, name: str, loaders: tuple[Binary, ...]) -> Binary | None:
        """An SDK library counts only if it travels with the client."""
        if library_stem(name) in self._given:
            return None
        arch = loaders[-1].arch
        if (arch, name) not in self._own:
            for path in self._travelling(name, loaders):
                binary = read_elf(path, symbols=False)
                if binary.arch == arch and not binary.stub:
                    self._own[arch, name] = binary
                    break
        return self._own.get((arch, name))

    def _travelling(self, name: str, loaders: tuple[Binary, ...]) -> Iterator[str]:
        """The files of this name beside one of the SDK's own libraries, or on a path that starts from $ORIGIN."""
        asker = loaders[-1]
        beside = ("$ORIGIN",) if self.profile.owns(os.path.basename(asker.path)) else ()
        folders = (*beside, *(folder for folder in asker.runpath or asker.rpath if folder.startswith("$")))
        for rule, path in self._linker.candidates(name, [asker._replace(runpath=folders, rpath=())]):
            self.watched.add(path)
            among_stubs = self.profile.is_stub_folder(os.path.dirname(self._real_path(path)))
            if rule == "RUNPATH" and os.path.isfile(path) and not among_stubs:
                yield path

    def _find(self, client: Client, name: str, loaders: tuple[Binary, ...]) -> Binary | None:
        asker = loaders[-1]
        found = self._linker.find(name, loaders).binary or self._own.get((asker.arch, name))
        if found is None and is_runtime(name):  # this machine's has the same names
            found = self._linker.find(name, [Binary(asker.path, host_arch())]).binary
        elif found is None and (sibling := client.site.libraries.get(name)):
            found = self._linker.find(sibling, loaders).binary
        return found


def _loaded_before(client: Client, binary: Binary) -> tuple[str, ...]:
    """What a library can count on without naming it."""
    in_python = client.site.folder or any(is_interpreter_symbol(s.name) for s in (*binary.imports, *binary.exports))
    return ("libc.so.6", "libm.so.6") if in_python else ("libc.so.6",)


def _may_be_the_sdks(symbol: Symbol, sdk_versions: set[str]) -> bool:
    """A versioned import names its library. The interpreter and the language's runtime are not ours to judge."""
    if symbol.version:
        return symbol.version in sdk_versions
    name = symbol.name
    return not (
        is_interpreter_symbol(name) or _RUNTIME_SYMBOL.match(name) or name.startswith(_THREAD_LOCAL_INITIALISER)
    )
