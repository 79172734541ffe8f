"""Finds the folders of stubs, or of the fake runtime, in what --stubs names."""

from __future__ import annotations

import os
import shlex
from typing import NamedTuple

from stubgen.errors import StubgenError
from stubgen.loader.install import Machine
from stubgen.loader.plan import DEFAULT_STUBS
from stubgen.loader.survey import FAKE, REAL, STUB
from stubgen.read.elf import read_elf


class Stubs(NamedTuple):
    root: str  # the output folder; empty where a bare folder of stubs was named
    folders: list[str]
    abi_home: str = ""


def find_stubs(machine: Machine, mode: str) -> Stubs:
    """By default ./build, and after it an output whose set_env.sh is in force."""
    if "stubs" in machine.request:
        places = [machine.request["stubs"]]
    else:
        places = [DEFAULT_STUBS, *filter(None, map(machine.observer.variable, machine.facts["variables"]))]
    places = [machine.absolute(place) for place in places]
    for place in places:
        if stubs := (_fake_at if mode == "fake" else _stubs_at)(machine, place):
            return stubs
    command = f"stubgen build{' --fake' * (mode == 'fake')} -o {shlex.quote(places[0])}"
    what = "fake runtime" if mode == "fake" else "stubs"
    raise StubgenError(f"{places[0]} has no {what} for {machine.arch}: run `{command}`, or give --stubs DIR")


def _stubs_at(machine: Machine, place: str) -> Stubs | None:
    homes = machine.abi_variants(os.path.join(place, machine.profile.data["layout"]["abi_folder"]))[:1]
    extra = [folder for home in homes for folder in machine.glob(home, ["lib"]) if _usable(machine, folder)]
    for folder in machine.glob(place, ["lib64", "devlib/linux/{arch}", "."]):
        if _usable(machine, folder) and FAKE not in _kinds(machine, folder):
            is_output = folder != place and STUB in _kinds(machine, folder)
            if is_output or folder == place:
                return Stubs(place if is_output else "", [folder, *extra], homes[0] if extra else "")
    return Stubs(place, extra, homes[0]) if extra else None


def _fake_at(machine: Machine, place: str) -> Stubs | None:
    for folder in machine.glob(place, ["fake", "."]):
        if FAKE in _kinds(machine, folder) and _usable(machine, folder):
            output = _stubs_at(machine, place) or Stubs("", [])
            return output._replace(folders=[folder, *machine.abi_variants(folder)[:1]])
    return None


def _kinds(machine: Machine, folder: str) -> set[str]:
    return set(map(machine.kind, machine.stubs_in(folder).values()))


def _usable(machine: Machine, folder: str) -> bool:
    """Whether the folder has stubs for this machine. A library of the SDK among them that is no stub is an error."""
    stubs = machine.stubs_in(folder)
    if not stubs or read_elf(next(iter(stubs.values())), symbols=False).arch != machine.arch:
        return False
    for name, path in machine.libraries(folder).items():
        if machine.profile.owns(name) and machine.kind(path) == REAL:
            read_elf(path, symbols=False)
            raise StubgenError("this is not a stub, but it lies among them: move it away", path)
    return True
