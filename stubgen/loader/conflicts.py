"""Finds what would defeat a mode: a program's own search path, or libraries that a process has already loaded."""

from __future__ import annotations

import os
import shlex
import stat

from stubgen.errors import StubgenError
from stubgen.loader.arrange import misfit
from stubgen.loader.install import Machine
from stubgen.loader.plan import Plan
from stubgen.loader.survey import KIND_NAMES, REAL
from stubgen.model import library_stem
from stubgen.read.elf import read_elf
from stubgen.read.ldso import Load
from stubgen.read.names import some


def check_program(machine: Machine, plan: Plan, path: str) -> list[str]:
    """Refuse a program that would get other libraries, and warn of one whose stubs are not all there.

    LD_PRELOAD could force our libraries on it, but its children would inherit that.
    """
    machine.observer.watch(path)
    try:
        program = read_elf(path, symbols=False)
    except StubgenError:
        return []  # a script, or something that exec will judge
    secure = _changes_identity(path)
    loads = machine.linker(() if secure else plan.library_path).closure(program)
    for load in loads:
        if secure and load.name in plan.files and not load.binary:
            raise StubgenError(f"{plan.mode} mode cannot apply: a set-ID program ignores LD_LIBRARY_PATH", path)
        if load.binary and misfit(machine, plan, load.binary.path, load.name):
            found, kind = load.binary.path, machine.kind(load.binary.path)
            cause = f"{plan.mode} mode cannot apply: {load.name} would be {found}, {KIND_NAMES[kind]}, {_remedy(load)}"
            if kind == REAL and not machine.toolkit:
                cause += f"; to run on that library, give --real {shlex.quote(os.path.dirname(found))}"
            raise StubgenError(cause, path)
    absent = [load.name for load in loads if not load.binary and machine.profile.owns(load.name)]
    if plan.on_toolkit or not absent or program.arch != machine.arch:
        return []
    return [f"there is no stub of {some(absent)}: add `--for {shlex.quote(path)}` to `stubgen build`"]


def _changes_identity(path: str) -> bool:
    status = os.stat(path)
    user = status.st_mode & stat.S_ISUID and status.st_uid != os.getuid()
    return bool(user or (status.st_mode & stat.S_ISGID and status.st_gid != os.getgid()))


def _remedy(load: Load) -> str:
    if load.rule == "path":
        return f"which {os.path.basename(load.needed_by.path)} needs by its path: link it with -L and -l instead"
    if not load.owner:
        return f"found by {load.rule}; `stubgen doctor` tells more"
    beats = ", which beats LD_LIBRARY_PATH" if load.rule == "RPATH" else ""
    fix = f"link it without that folder, or run `patchelf --remove-rpath {shlex.quote(load.owner)}`"
    return f"found by the {load.rule} of {os.path.basename(load.owner)}{beats}: {fix}"


def check_loaded(machine: Machine, plan: Plan, loaded: list[str]) -> None:
    for path in loaded:
        name = next((n for n in _names_of(path) if n in plan.files), "")
        if misfit(machine, plan, path, name):
            raise StubgenError(
                f"cannot activate {plan.mode} mode: {path}, {KIND_NAMES[machine.kind(path)]}, is already loaded; "
                "call stubgen.activate() before whatever loads it, or start a new process"
            )


def _names_of(path: str) -> list[str]:
    """libz.so.1.2.13 may be known as libz.so.1.2, libz.so.1 or libz.so."""
    parts = os.path.basename(path).split(".")
    return [".".join(parts[:count]) for count in range(len(parts), 1, -1)]


def preloads(machine: Machine, plan: Plan, startup_path: list[str]) -> list[tuple[list[str], bool]]:
    """For each library to load ahead of its use: its name and those it brings in, and whether it has to load.

    All stubs are loaded. Of a real toolkit, which is large, only the core is, and what ld.so would get wrong.
    """
    planned, native = machine.linker(plan.library_path), machine.linker(startup_path)
    groups = []
    for name in dict.fromkeys([*(name for name in machine.core if name in plan.files), *plan.files]):
        required = name in machine.core or machine.kind(plan.files[name]) != REAL
        if not required and not (plan.on_toolkit and machine.profile.owns(name)):
            continue
        loads, unaided = machine.resolve(planned, [name]), machine.resolve(native, [name])
        required |= any(load.binary and misfit(machine, plan, load.binary.path, load.name) for load in unaided[:1])
        if required or (library_stem(name) in machine.profile.stems and _files(loads) != _files(unaided)):
            groups.append(([name, *(load.name for load in loads[1:] if load.rule == "LD_LIBRARY_PATH")], required))
    return groups


def _files(loads: list[Load]) -> list[str]:
    return [os.path.realpath(load.binary.path) if load.binary else "" for load in loads]


def strays(machine: Machine, plan: Plan, startup_path: list[str]) -> list[str]:
    """A warning, if this process can still find libraries of another mode that the plan has no match for."""
    reachable = machine.libraries(*startup_path)
    found = [path for name, path in reachable.items() if name not in plan.files and misfit(machine, plan, path)]
    return [
        f"{plan.mode} mode has no {os.path.basename(path)}, and this process would find {path}, "
        f"{KIND_NAMES[machine.kind(path)]}, by the LD_LIBRARY_PATH that it started with"
        for path in found[:1]
    ]
