"""Finds out whether a plan's real libraries load: first on paper, then in a child that may crash, exit or hang."""

from __future__ import annotations

import math
import os
import signal
import subprocess
import sys
import tempfile
from contextlib import suppress

from stubgen.cache import file_signature, recall, remember
from stubgen.errors import StubgenError
from stubgen.loader.arrange import misfit
from stubgen.loader.install import Machine
from stubgen.loader.memo import entry_for
from stubgen.loader.plan import Plan
from stubgen.loader.preload import mapped_libraries
from stubgen.loader.survey import KIND_NAMES
from stubgen.model import library_stem
from stubgen.read.ldso import Load

_LIMIT = "STUBGEN_PROBE_SECONDS"

# Only the report shows success: a constructor can exit with any status. Each name goes ahead of it, to show how far the
# child got. The alarm ends a child that is orphaned.
_CHILD = """
import ctypes, os, signal, sys
signal.alarm(int(sys.argv[1]))
channel = os.dup(1)
os.dup2(2, 1)
try:
    for name in sys.argv[2:]:
        os.write(channel, os.fsencode(name) + b"\\0")
        ctypes.CDLL(name, os.RTLD_GLOBAL)
    report = b"+" + open("/proc/self/maps", "rb").read()
except OSError as error:
    report = b"-" + os.fsencode(str(error))
with open(channel, "wb") as file:
    file.write(report)
os._exit(0)
"""


def obstacle(machine: Machine, plan: Plan) -> str:
    """Why the plan's libraries do not load, or nothing if they do. One broken library fails them all."""
    linker = machine.linker(plan.library_path)
    names = [name for name in dict.fromkeys([*machine.core_driver, *machine.core]) if name in plan.files]
    for name in (name for name in plan.files if library_stem(name) in machine.profile.stems or name in names):
        load = linker.find(name, [machine.plain_program])
        if not load.binary and (load.problem or name in names):
            return load.problem or f"{plan.files[name]} is a dangling link"
    loads = machine.resolve(linker, names)
    for load in loads:
        if not load.binary:
            return describe_missing(machine, load)
        if misfit(machine, plan, load.binary.path, load.name):
            return f"{load.binary.path} is {KIND_NAMES[machine.kind(load.binary.path)]} (found by {load.rule})"
    return _try_once(machine, plan, names, [load.binary.path for load in loads if load.binary])


def describe_missing(machine: Machine, load: Load) -> str:
    if load.problem:
        return load.problem
    asker = os.path.basename(load.needed_by.path)
    if machine.is_driver(load.name) and not machine.driver:
        for found in machine.driver_candidates():
            if path := machine.libraries(*found.folders).get(load.name):
                return f"the driver is missing: {path} is {KIND_NAMES[machine.kind(path)]}"
        return f"the driver is missing: {asker} needs {load.name}, which is not in {' or '.join(machine.driver_places)}"
    return f"{asker} needs {load.name}, which is missing"


def _try_once(machine: Machine, plan: Plan, names: list[str], files: list[str]) -> str:
    """Loading a toolkit takes seconds, so success is remembered. A failure may pass, and is tried again."""
    key = "probe", plan.mode, plan.library_path, [(path, file_signature(path)) for path in (*files, *machine.devices)]
    mapped = recall(entry_for(key), key)
    if not isinstance(mapped, list):
        report = _load_in_child(machine, plan, names)
        if not report.startswith("+"):
            machine.observer.lasting = False
            return report[1:]
        mapped = mapped_libraries(report[1:])
        remember(entry_for(key), key, {path: file_signature(path) for path in mapped}, mapped)
    for path in mapped:
        if misfit(machine, plan, path):
            return f"it loads {path}, which is {KIND_NAMES[machine.kind(path)]}"
    return ""


def _seconds(machine: Machine) -> float:
    text = machine.observer.environment.get(_LIMIT) or "10"
    with suppress(ValueError):
        if 0 < float(text) <= 3600:
            return float(text)
    raise StubgenError(f"{_LIMIT} must be a number of seconds, above 0 and at most 3600, not {text!r}")


def _load_in_child(machine: Machine, plan: Plan, names: list[str]) -> str:
    """Gives "+" and its memory map, or "-" and the cause. Files, unlike pipes, do not wait for what it forks."""
    seconds = _seconds(machine)
    changed = {**machine.observer.environment, **plan.changes, "LD_PRELOAD": None, "LD_AUDIT": None}
    with tempfile.TemporaryFile() as report, tempfile.TemporaryFile() as output:
        child = subprocess.Popen(
            [sys.executable, "-I", "-S", "-c", _CHILD, str(math.ceil(seconds) + 5), *names],
            env={name: value for name, value in changed.items() if value is not None},
            stdin=subprocess.DEVNULL,
            stdout=report,
            stderr=output,
            start_new_session=True,
        )
        end = _end_of(child, seconds)
        report.seek(0)
        *tried, result = os.fsdecode(report.read()).split("\0")
        output.seek(max(output.seek(0, os.SEEK_END) - 300, 0))
        said = "".join(f": {line}" for line in os.fsdecode(output.read()).strip().splitlines()[-1:])
        return result or f"-loading {tried[-1] if tried else 'Python with these libraries'} {end}{said}"


def _end_of(child: subprocess.Popen[bytes], seconds: float) -> str:
    try:
        status = child.wait(seconds)
    except subprocess.TimeoutExpired:
        return f"hangs: it had not finished after {seconds:g} s ({_LIMIT})"
    finally:
        if child.returncode is None:
            os.killpg(child.pid, signal.SIGKILL)
            with suppress(subprocess.TimeoutExpired):  # a process stuck in a driver cannot be killed
                child.wait(1)
    return f"exits with status {status}" if status >= 0 else f"crashes ({signal.strsignal(-status)})"
