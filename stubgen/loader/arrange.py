"""Works out the variables that make ld.so load one mode's libraries, and no others."""

from __future__ import annotations

import hashlib
import os
import re
from collections.abc import Sequence
from contextlib import suppress

from stubgen.cache import cache_folder
from stubgen.errors import StubgenError
from stubgen.loader.install import Install, Machine
from stubgen.loader.plan import Changes, Plan, split_preloads
from stubgen.loader.stubs import Stubs
from stubgen.loader.survey import KIND_NAMES, REAL
from stubgen.read.walk import is_output, is_within

_UNLISTABLE = re.compile(r"[:;]|\$\{?(ORIGIN|LIB|PLATFORM)\b")


def on_toolkit(machine: Machine, toolkit: Install, driver_stubs: str = "") -> Plan:
    """Real mode or, given a folder of driver stubs, stub-driver mode."""
    driver = machine.driver.folders if machine.driver else []
    proper = [folder for folder in driver if machine.holds_driver(folder)] or driver
    leading = [driver_stubs] if driver_stubs else list(proper)
    trailing = [folder for folder in driver if folder not in proper]
    trailing += machine.glob(machine.abi_home, ["lib"]) if machine.abi_home else []
    if toolkit.root or "real" in machine.request or toolkit.place in map(os.path.abspath, machine.library_path):
        leading += toolkit.folders
    else:  # it may be a system folder, which must not get ahead of the user's
        trailing = toolkit.folders + trailing
    barred = [folder for other in machine.toolkits if other.root for folder in other.folders]
    barred += proper if driver_stubs and machine.driver and machine.driver.root else []
    plan = _plan(machine, "stub-driver" if driver_stubs else "real", leading, trailing, barred)
    if not toolkit.root:  # there is no root to point them at, but they must not lead a program to stubs
        names = [*machine.facts["variables"], *machine.facts["part_variables"]]
        plan.changes |= {name: None for name in names if _in_output(machine.observer.variable(name))}
    plan.changes |= _root_variables(machine, toolkit.root, machine.abi_home)
    return plan


def on_stubs(machine: Machine, mode: str, stubs: Stubs) -> Plan:
    installs = [install for install in (*machine.toolkits, machine.driver) if install and install.root]
    plan = _plan(machine, mode, stubs.folders, [], [folder for install in installs for folder in install.folders])
    plan.changes |= _root_variables(machine, stubs.root, stubs.abi_home)
    return plan


def _plan(machine: Machine, mode: str, leading: list[str], trailing: list[str], barred: list[str]) -> Plan:
    """The `leading` folders must win over the user's path, and the `trailing` ones need only be on it."""
    chosen = set(map(os.path.realpath, leading + trailing))
    files = machine.libraries(*leading, *trailing)
    plan = Plan(mode, "", {}, files, sorted(set(map(os.path.realpath, barred)) - chosen), [])
    path = machine.library_path
    kept = [entry for entry in path if os.path.realpath(entry) in chosen or _may_stay(machine, plan, entry)]
    for folder in reversed(leading):
        if not _is_effective(machine, folder, kept):
            others = [entry for entry in kept if os.path.realpath(entry) != os.path.realpath(folder)]
            kept = [_listable(machine, folder), *others]
    present = set(map(os.path.realpath, kept))
    kept += [_listable(machine, folder) for folder in trailing if os.path.realpath(folder) not in present]
    plan.changes["LD_LIBRARY_PATH"] = ":".join(kept)
    preloads = split_preloads(machine.observer.variable("LD_PRELOAD"))
    fitting = [path for path in preloads if "/" not in path or not misfit(machine, plan, path)]
    if fitting != preloads:
        plan.changes["LD_PRELOAD"] = ":".join(fitting) or None
    return plan


def misfit(machine: Machine, plan: Plan, path: str, name: str = "") -> bool:
    """Whether a process in the plan's mode must not have this file loaded."""
    kind, planned = machine.kind(path), plan.files.get(name or os.path.basename(path))
    if plan.on_toolkit and kind != REAL:
        return plan.mode == "real" or not planned or not os.path.samefile(path, planned)
    if planned:
        return kind != machine.kind(planned)
    return not plan.on_toolkit and kind == REAL and os.path.dirname(os.path.realpath(path)) in plan.barred


def _may_stay(machine: Machine, plan: Plan, entry: str) -> bool:
    """A stub folder goes. One that also holds the user's own libraries stays, behind the chosen folders."""
    folder = machine.absolute(entry)
    stubs, libraries = machine.stubs_in(folder), machine.libraries(folder)
    if os.path.realpath(folder) in plan.barred:
        return False
    if stubs and (len(stubs) == len(libraries) or machine.profile.is_stub_folder(folder)):
        return False
    for name, path in stubs.items():
        if name not in plan.files and misfit(machine, plan, path):
            kind = KIND_NAMES[machine.kind(path)]
            plan.warnings.append(f"{path} is {kind}, and stays on LD_LIBRARY_PATH for the libraries beside it")
            break
    return True


def _is_effective(machine: Machine, folder: str, path: Sequence[str]) -> bool:
    """Whether the folder can keep its place on the path: a user may have put a patched library ahead of it."""
    own = machine.libraries(folder)
    for entry in path:
        if os.path.realpath(entry) == os.path.realpath(folder):
            return True
        for name, rival in machine.libraries(entry).items():
            decisive = name == machine.core[0] or machine.is_driver(name)
            if name in own and (decisive or machine.kind(rival) != REAL or machine.kind(own[name]) != REAL):
                return False
    return False


def _listable(machine: Machine, folder: str) -> str:
    """ld.so has no quoting, so a folder with a separator or a token in its name is reached through a link."""
    if not _UNLISTABLE.search(folder):
        return folder
    machine.observer.variable("XDG_CACHE_HOME")
    link = cache_folder("links", hashlib.sha256(os.fsencode(folder)).hexdigest()[:16])
    if _UNLISTABLE.search(link):
        raise StubgenError("LD_LIBRARY_PATH cannot name a folder with ':', ';' or '$' in its path: rename it", folder)
    os.makedirs(os.path.dirname(link), mode=0o700, exist_ok=True)
    with suppress(FileExistsError):
        os.symlink(folder, link)
    machine.observer.watch(link)
    return link


def _root_variables(machine: Machine, root: str, abi_home: str) -> Changes:
    """Point the SDK's variables at the chosen root, for the programs and builds that find libraries by them."""
    layout, facts = machine.profile.data["layout"], machine.facts
    changes: Changes = {}
    parts = {**layout["variables"], **dict.fromkeys(facts["variables"], ".")}
    for name, part in parts.items() if root else ():
        value, target = machine.observer.variable(name), os.path.normpath(os.path.join(root, part))
        if not value:
            wanted = name in facts["variables"] or name in facts["part_variables"]
        else:
            elsewhere = os.path.realpath(machine.absolute(value)) != os.path.realpath(target)
            wanted = elsewhere and (name in facts["variables"] or _in_another_root(machine, value, root))
        if wanted and machine.observer.watch(target):
            changes[name] = target
        elif wanted and value:
            changes[name] = None
    value = machine.observer.variable(layout["abi_variable"])
    if abi_home or (value and machine.stubs_in(os.path.join(value, "lib"))):
        changes[layout["abi_variable"]] = abi_home or None
    return changes


def _in_another_root(machine: Machine, value: str, root: str) -> bool:
    path = os.path.realpath(value)
    if is_within(path, os.path.realpath(root)):
        return False
    return _in_output(path) or any(is_within(path, toolkit.root) for toolkit in machine.toolkits if toolkit.root)


def _in_output(value: str) -> bool:
    path = os.path.realpath(value or "/")
    while path != "/" and not is_output(path):
        path = os.path.dirname(path)
    return path != "/"
