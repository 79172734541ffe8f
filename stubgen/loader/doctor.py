"""Says what is installed, which files would load, and what is wrong. The client that it is given is only read."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

from stubgen.errors import StubgenError
from stubgen.jobs.reading import reading
from stubgen.loader.choose import Verdict, automatic
from stubgen.loader.environment import MODE, request_for, undone
from stubgen.loader.install import Install, Machine
from stubgen.loader.memo import Observer
from stubgen.loader.plan import split_path, split_preloads
from stubgen.loader.problems import Examination, Problem, command_for, leaks
from stubgen.loader.stubs import find_stubs
from stubgen.loader.survey import REAL
from stubgen.model import library_stem
from stubgen.read.clients import Client, read_clients
from stubgen.read.ldso import Linker, Load
from stubgen.read.options import Remarks


class Part(NamedTuple):
    path: str
    version: str


class Resolved(NamedTuple):
    name: str
    path: str | None
    rule: str | None
    kind: str  # real, stub, fake, vendor-stub, missing or broken
    needed_by: str | None


class Diagnosis(NamedTuple):
    toolkit: Part | None
    driver: Part | None
    devices: list[str]
    abi_name: str
    abi_home: str
    mode: str | None  # what auto would pick
    reason: str
    libraries: list[Resolved]
    problems: list[Problem]
    notes: list[str]

    @property
    def cxx_abi(self) -> int | None:
        return {"cxx_abi_0": 0, "cxx_abi_1": 1}.get(os.path.basename(self.abi_home))

    def as_dict(self) -> dict[str, Any]:
        return {
            "ok": not self.problems,
            "toolkit": self.toolkit and self.toolkit._asdict(),
            "driver": self.driver and self.driver._asdict(),
            "devices": self.devices,
            self.abi_name.lower(): {"path": self.abi_home, "cxx_abi": self.cxx_abi} if self.abi_home else None,
            "mode": self.mode,
            "reason": self.reason,
            "libraries": [library._asdict() for library in self.libraries],
            "problems": [problem._asdict() for problem in self.problems],
            "notes": self.notes,
        }


def diagnose(path: str | None, options: dict[str, str | None]) -> Diagnosis:
    request = request_for(options, dict(os.environ), "doctor")
    machine = Machine(request, Observer(undone(dict(os.environ))))
    linker = machine.linker(split_path(os.environ.get("LD_LIBRARY_PATH")))
    if path is None:
        needed = _preloaded(machine, machine.resolve(linker, _installed(machine, linker, machine.core)))
        others = _installed(machine, linker, [f"lib{stem}.so" for stem in machine.profile.stems])
        names = {load.name for load in needed}
        spare = [linker.find(name, [machine.plain_program]) for name in others if name not in names]
        return _conclude(machine, Examination(machine, needed, spare), [])
    with reading(None, profile=request.get("profile")) as reading_options:
        (client,) = read_clients([path], reading_options, Remarks(keep_going=False))
        needed = _preloaded(machine, list(_client_loads(machine, linker, client)))
        return _conclude(machine, Examination(machine, needed, [], client), list(leaks(machine, client)))


def _installed(machine: Machine, linker: Linker, names: list[str]) -> list[str]:
    installs = [install for install in (machine.toolkit, machine.driver) if install]
    present = machine.libraries(*linker.library_path, *(folder for install in installs for folder in install.folders))
    return [name for name in names if name in present or name in linker.cached]


def _client_loads(machine: Machine, linker: Linker, client: Client) -> Iterator[Load]:
    """In a package, one binary may count on another to have loaded a library first."""
    brought = {os.path.basename(binary.path) for binary in client.binaries}
    for binary in client.binaries:
        yield from (load for load in linker.closure(binary) if load.binary or load.name not in brought)


def _preloaded(machine: Machine, loads: list[Load]) -> list[Load]:
    """The loads that concern the SDK, each once, with what LD_PRELOAD puts in their place."""
    paths = {os.path.basename(path): path for path in split_preloads(os.environ.get("LD_PRELOAD"))}
    found: dict[tuple[str, str], Load] = {}
    for load in loads:
        if "/" in paths.get(load.name, ""):
            preloaded = machine.linker(()).find(paths[load.name], [load.needed_by])
            load = preloaded._replace(name=load.name, rule="LD_PRELOAD")
        if load.name in machine.core:
            ours = True
        elif load.binary:
            ours = machine.profile.owns(os.path.basename(load.name)) or machine.kind(load.binary.path) != REAL
        else:
            ours = any(machine.profile.owns(os.path.basename(name)) for name in (load.name, load.needed_by.path))
        if ours:
            found.setdefault((load.name, os.path.realpath(load.binary.path) if load.binary else ""), load)
    return list(found.values())


def _conclude(machine: Machine, examination: Examination, problems: list[Problem]) -> Diagnosis:
    try:
        verdict = automatic(machine)
    except StubgenError as error:
        verdict = Verdict("", error.cause, error.cause)
    problems += examination.problems(verdict)
    loads = sorted([*examination.needed, *examination.spare], key=lambda load: library_stem(load.name))
    return Diagnosis(
        _part(machine, machine.toolkit, "version_files"),
        _part(machine, machine.driver or _loose(machine, loads, machine.is_driver), "driver_version_files"),
        machine.devices,
        machine.facts["abi_name"],
        machine.abi_home,
        verdict.mode or None,
        verdict.reason,
        [_resolved(machine, examination, load) for load in loads],
        problems,
        list(_notes(machine, examination, verdict)),
    )


def _loose(machine: Machine, loads: list[Load], belongs: Callable[[str], bool]) -> Install | None:
    """A driver or a toolkit that is in no known place, but that ld.so finds."""
    paths = (load.binary.path for load in loads if load.binary and belongs(load.name))
    return next((Install("", [os.path.dirname(path)]) for path in paths if machine.kind(path) == REAL), None)


def _part(machine: Machine, install: Install | None, files: str) -> Part | None:
    if not install:
        return None
    version = machine.setting(machine.glob(install.place, machine.facts[files]), "version")
    return Part(install.place, version or "unknown")


def _resolved(machine: Machine, examination: Examination, load: Load) -> Resolved:
    asker = examination.shown(load.needed_by.path) or None
    if not load.binary:
        return Resolved(load.name, None, load.rule or None, "broken" if load.problem else "missing", asker)
    return Resolved(load.name, examination.shown(load.binary.path), load.rule, machine.kind(load.binary.path), asker)


def _notes(machine: Machine, examination: Examination, verdict: Verdict) -> Iterator[str]:
    if any(not (load.binary or load.problem or load.needed_by.path) for load in examination.needed):
        run, env = command_for(machine, "run"), command_for(machine, "env")
        yield f'the toolkit is not on the search path: use `{run} -- CMD`, or eval "$({env})"'
    if not machine.toolkit and (loose := _loose(machine, examination.needed, machine.core.__contains__)):
        yield f"it brings its own path to a toolkit, which `stubgen run` takes only with --real {loose.place}"
    if verdict.mode == "real" and os.environ.get(MODE) in ("stub-driver", "stub", "fake"):
        yield f'{MODE} asks for {os.environ[MODE]} mode; eval "$(stubgen env --mode real)" leaves it'
    if verdict.mode == "real" and not machine.devices:
        yield "the real libraries load, but there is no device node, so calls that need an NPU will fail"
    if verdict.mode == "stub":
        try:
            find_stubs(machine, "stub")
        except StubgenError as error:
            yield error.cause
