"""Chooses a mode. docs/loader.md has the table that this follows."""

from __future__ import annotations

import os
from typing import NamedTuple

from stubgen.errors import StubgenError
from stubgen.loader.arrange import on_stubs, on_toolkit
from stubgen.loader.driver_stubs import driver_stubs
from stubgen.loader.install import Install, Machine
from stubgen.loader.plan import Plan
from stubgen.loader.probe import obstacle
from stubgen.loader.stubs import find_stubs

_ASKED = "as asked"


class Verdict(NamedTuple):
    """What `auto` makes of a machine."""

    mode: str  # empty where it refuses to fall back
    reason: str
    obstacle: str = ""  # why the real libraries do not load
    plan: Plan | None = None  # stubs are looked for only when they are needed


def choose(machine: Machine) -> Plan:
    mode = machine.request["mode"]
    if mode == "auto":
        return _follow(machine, automatic(machine))
    if mode in ("stub", "fake"):
        return _imitation(machine, mode, _ASKED)
    if not machine.toolkit:
        raise StubgenError(f"cannot use {mode} mode: {_no_toolkit(machine)}")
    plan = _real(machine, machine.toolkit) if mode == "real" else _stub_driver(machine, machine.toolkit, _ASKED)
    if cause := obstacle(machine, plan):
        raise StubgenError(f"cannot use {mode} mode: {cause}")
    return plan


def automatic(machine: Machine) -> Verdict:
    cause = _no_toolkit(machine)
    if machine.toolkit:
        plan = _real(machine, machine.toolkit)
        if not (cause := obstacle(machine, plan)):
            return Verdict(plan.mode, plan.reason, "", plan)
    if machine.devices:
        reason = f"{cause}; this machine has an NPU ({machine.devices[0]}), so only --mode can ask for stubs"
        return Verdict("", reason, cause)
    if not machine.toolkit:
        return Verdict("stub", cause)
    plan = _stub_driver(machine, machine.toolkit, cause)
    if cause_over_stubs := obstacle(machine, plan):
        return Verdict(
            "stub", f"the toolkit does not load, even over a stub driver: {cause_over_stubs}", cause_over_stubs
        )
    return Verdict(plan.mode, plan.reason, cause, plan)


def _follow(machine: Machine, verdict: Verdict) -> Plan:
    if not verdict.mode:
        raise StubgenError(verdict.reason)
    try:
        return verdict.plan or _imitation(machine, verdict.mode, verdict.reason)
    except StubgenError as error:
        raise StubgenError(f"{verdict.reason}, and {error.cause}", error.location) from None


def _no_toolkit(machine: Machine) -> str:
    name, asked = machine.profile.name, machine.request.get("real")
    if not asked:
        values = {variable: machine.observer.variable(variable) for variable in machine.facts["variables"]}
        stale = [f"{key} is {value}" for key, value in values.items() if value and not os.path.isdir(value)]
        return f"no {name} toolkit is installed" + (f"; {stale[0]}, which is no folder" if stale else "")
    mark = os.path.join(machine.facts["library_folders"][0], machine.core[0])
    lack = f"it has no real {mark}" if os.path.isdir(asked) else "no such folder"
    return f"there is no {name} toolkit in {asked}: {lack}"


def _real(machine: Machine, toolkit: Install) -> Plan:
    plan = on_toolkit(machine, toolkit)
    plan.reason = f"the toolkit in {toolkit.place} loads"
    return plan


def _stub_driver(machine: Machine, toolkit: Install, why: str) -> Plan:
    folder, left_out = driver_stubs(machine, toolkit)
    plan = on_toolkit(machine, toolkit, folder)
    plan.warnings += left_out
    plan.reason = f"using the toolkit in {toolkit.place} over a stub driver ({why})"
    return plan


def _imitation(machine: Machine, mode: str, why: str) -> Plan:
    stubs = find_stubs(machine, mode)
    plan = on_stubs(machine, mode, stubs)
    what = "fake runtime" if mode == "fake" else "stubs"
    plan.reason = f"using the {what} in {stubs.root or stubs.folders[0]} ({why})"
    return plan
