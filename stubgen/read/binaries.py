"""Libraries from shared objects, from output folders and from manifests."""

from __future__ import annotations

import os
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence

from stubgen.errors import StubgenError
from stubgen.files import file_size
from stubgen.model import STATE_FOLDER, UNKNOWN_SIZE, Library, Symbol
from stubgen.profile import Profile
from stubgen.read.elf import is_elf, read_elf
from stubgen.read.options import Remarks
from stubgen.read.walk import Found, is_library, subfolders


def read_binaries(found: Found, remarks: Remarks) -> list[Library]:
    """Every library that was given, of whatever architecture, with its dependencies as it lists them."""
    remarks.watched.update(found.libraries, found.manifests)
    libraries = list(_from_files(found.libraries, remarks))
    for path in found.manifests:
        libraries += _from_manifest(path)
    for folder in found.outputs:
        libraries += _from_output(folder, found, remarks)
    return _merge_copies(libraries, remarks)


def for_arch(libraries: Iterable[Library], arch: str, abi: int | None) -> list[Library]:
    """One build of each library: for this architecture if there is one, and for this C++ ABI if one is asked for."""
    chosen: dict[str, Library] = {}
    for library in libraries:
        if library.arch == arch or library.label not in chosen:
            chosen[library.label] = library
    fitting = {library.name for library in chosen.values() if abi is not None and library.abi == abi}
    return [library for library in chosen.values() if library.abi == abi or library.name not in fitting]


def file_names(libraries: Iterable[Library]) -> set[str]:
    return {name for library in libraries for name in (library.name, *library.aliases)}


def symbol_homes(libraries: Iterable[Library]) -> dict[str, list[tuple[Library, Symbol]]]:
    """Where each name is defined."""
    homes: dict[str, list[tuple[Library, Symbol]]] = {}
    for library in libraries:
        for symbol in library.symbols:
            homes.setdefault(symbol.name, []).append((library, symbol))
    return homes


def with_neighbours(libraries: list[Library], profile: Profile, remarks: Remarks) -> list[Library]:
    """With the SDK's libraries that they need and that lie beside them, for a file that was named by itself."""
    found, names = list(libraries), file_names(libraries)
    for library in found:
        for name in library.needs if is_library(library.path) else ():
            path = os.path.join(os.path.dirname(library.path), name)
            if name not in names and profile.owns(name) and os.path.isfile(path):
                names.add(name)
                found += _from_files([path], remarks)
    return found


def reach(names: Sequence[str], needs: Mapping[str, Sequence[str]]) -> list[str]:
    """These libraries and all that they load, nearest first."""
    found = list(dict.fromkeys(names))
    for name in found:
        found += [needed for needed in dict.fromkeys(needs.get(name, ())) if needed not in found]
    return found


def _from_manifest(path: str) -> list[Library]:
    from stubgen.read.manifest import read_manifest

    return read_manifest(path)


def _from_files(paths: Iterable[str], remarks: Remarks) -> Iterator[Library]:
    names_of_file: dict[str, list[str]] = {}
    for path in paths:
        names_of_file.setdefault(os.path.realpath(path), []).append(path)
    for names in names_of_file.values():
        path = min(names, key=os.path.islink)
        try:
            yield from _from_manifest(path) if _holds_manifest(path) else [_from_elf(path, names)]
        except StubgenError as error:
            remarks.fail(error)


def _holds_manifest(path: str) -> bool:
    """A manifest need not be named .json."""
    if is_library(path) or is_elf(path) or not file_size(path):
        return False
    from stubgen.read.manifest import is_manifest

    return is_manifest(path)


def _from_elf(path: str, names: list[str]) -> Library:
    binary = read_elf(path)
    if not binary.dynamic or (binary.interpreter and not binary.soname and not is_library(path)):
        raise StubgenError("a program or a file of debug symbols, not a shared library; --for takes programs", path)
    name = binary.soname or os.path.basename(path)
    variant = re.search(r"(?:^|/)cxx_abi_([01])(?:/[^/]+)?/[^/]+$", os.path.abspath(path))
    return Library(
        name,
        binary.exports,
        binary.arch,
        has_soname=bool(binary.soname),
        needs=binary.needs,
        versions=binary.versions,
        abi=int(variant[1]) if variant else None,
        aliases=tuple(sorted({os.path.basename(other) for other in names} - {name})),
        path=path,
    )


def _from_output(folder: str, found: Found, remarks: Remarks) -> list[Library]:
    """The files say what is there, since they may have been changed or removed. The manifests add what ELF lacks."""
    places = subfolders(folder, ["*-linux/devlib/linux"])
    paths = [path for place in places for path in found.walk.files(place) if is_library(path)]
    if not paths:
        raise StubgenError("this output folder holds no libraries: build it without --sources-only", folder)
    manifests = [path for path in subfolders(folder, [f"{STATE_FOLDER}/*.json"]) if _holds_manifest(path)]
    remarks.watched.update(paths, manifests)
    stored = {(library.arch, library.label): library for path in manifests for library in _from_manifest(path)}
    return [_annotated(item, stored.get((item.arch, item.label))) for item in _from_files(paths, remarks)]


def _annotated(library: Library, stored: Library | None) -> Library:
    if stored is None:
        return library
    known = {(symbol.name, symbol.version, symbol.kind): symbol for symbol in stored.symbols}

    def annotate(symbol: Symbol) -> Symbol:
        twin = known.get((symbol.name, symbol.version, symbol.kind))
        if twin is None or twin == symbol:
            return symbol
        size = None if twin.size is None and symbol.size == UNKNOWN_SIZE else symbol.size
        return symbol._replace(size=size, signature=twin.signature, failure=twin.failure)

    return library._replace(symbols=tuple(map(annotate, library.symbols)), defines=stored.defines)


def _merge_copies(libraries: list[Library], remarks: Remarks) -> list[Library]:
    """Archives and wheels turn a library's links into copies."""
    merged: dict[tuple[str, str], Library] = {}
    for library in libraries:
        key = library.arch, library.label
        first = merged.setdefault(key, library)
        if first is library:
            continue
        if set(first.symbols) == set(library.symbols):
            merged[key] = first._replace(aliases=tuple(sorted({*first.aliases, *library.aliases})))
        else:
            cause = f"a different {library.label} comes from {first.path}: give only one of them"
            remarks.fail(StubgenError(cause, library.path))
    return list(merged.values())
