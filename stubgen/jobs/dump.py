"""The dump job: writes the manifest of some inputs."""

from __future__ import annotations

import os
from typing import Any, NamedTuple

from stubgen.errors import StubgenError
from stubgen.jobs.arguments import OneOrMore, StrPath, strings
from stubgen.jobs.reading import reading
from stubgen.model import ARCHITECTURES, Library
from stubgen.read.binaries import file_names
from stubgen.read.given import Given, needing_only, options_for
from stubgen.read.manifest import is_manifest, manifest_text
from stubgen.read.names import stubbable
from stubgen.read.options import ReadOptions, Remarks
from stubgen.read.retarget import retarget
from stubgen.toolchain import normal_arch


class Dump(NamedTuple):
    text: str
    libraries: int
    symbols: int
    notices: tuple[str, ...]
    left_out: tuple[str, ...]


def dump(inputs: OneOrMore, output: StrPath | None = None, *, arch: OneOrMore = (), **how: Any) -> Dump:
    """Binaries keep their own architectures unless `arch` says otherwise. `how` holds the other reading options."""
    with reading(None, **how) as options:
        if output is not None:
            _insist_on_room(os.fspath(output))
        given = Given(strings(inputs), options.profile, remarks := Remarks(options.keep_going))
        chosen = dict.fromkeys(map(normal_arch, strings(arch)))
        if chosen:
            libraries = [retarget(item, name, remarks) for name in chosen for item in _read(given, options, name)]
        else:
            every = given.architectures or [options.toolchain.arch]
            libraries = [item for name in every for item in _read(given, options, name) if item.arch == name]
        text = manifest_text(libraries)
        if output is not None:
            _write(os.fspath(output), text)
    symbols = sum(len(library.symbols) for library in libraries)
    return Dump(text, len(libraries), symbols, tuple(remarks.notices), tuple(remarks.left_out))


def _read(given: Given, options: ReadOptions, arch: str) -> list[Library]:
    """Dependencies on the system's libraries differ from machine to machine, so they are cut."""
    if arch not in ARCHITECTURES:
        raise StubgenError(f"wrong architecture ({arch}): manifests are for {', '.join(ARCHITECTURES)}", given.paths[0])
    libraries = given.libraries(options_for(options, arch))
    names = file_names(libraries)
    cut = (needing_only(library, lambda name: name in names or options.profile.owns(name)) for library in libraries)
    return stubbable(cut, given.remarks)


def _insist_on_room(path: str) -> None:
    if os.path.exists(path) and not (os.path.isfile(path) and (is_manifest(path) or not os.path.getsize(path))):
        raise StubgenError("this exists and is not a manifest, so it is left alone: choose another name", path)


def _write(path: str, text: str) -> None:
    """Whole or not at all."""
    target = os.path.realpath(path)
    partial = f"{target}.{os.getpid()}.partial"
    try:
        os.makedirs(os.path.dirname(target), exist_ok=True)
        with open(partial, "x", encoding="ascii") as file:
            file.write(text)
        os.replace(partial, target)
    except OSError as error:
        raise StubgenError.from_os(error, path) from None
    finally:
        if os.path.exists(partial):
            os.unlink(partial)
