"""The faults that `stubgen doctor` knows, each with the line that fixes it."""

from __future__ import annotations

import os
import shlex
from collections.abc import Iterator
from typing import NamedTuple

from stubgen.compare.leaks import leads_to_stubs
from stubgen.loader.arrange import on_toolkit
from stubgen.loader.choose import Verdict
from stubgen.loader.environment import MODE
from stubgen.loader.install import Machine
from stubgen.loader.probe import describe_missing
from stubgen.loader.survey import KIND_NAMES, REAL, STUB, VENDOR_STUB
from stubgen.read.clients import Client
from stubgen.read.ldso import Load


class Problem(NamedTuple):
    problem: str
    fix: str


def leaks(machine: Machine, client: Client) -> Iterator[Problem]:
    """Stubs that would follow a client to the machine that it is shipped to."""
    for binary in client.binaries:
        entries = binary.runpath or binary.rpath
        if leaked := [entry for entry in entries if leads_to_stubs(entry, binary, client, machine.profile)]:
            shown, rest = client.shown(binary.path), ":".join(entry for entry in entries if entry not in leaked)
            edit = f"--set-rpath {shlex.quote(rest)}" if rest else "--remove-rpath"
            yield Problem(
                f"{shown} has the stub folder {leaked[0]} in its {'RUNPATH' if binary.runpath else 'RPATH'}, "
                "so it loads stubs on any machine that has that folder",
                f"patchelf {edit} {shlex.quote(shown)}  # or link with -rpath-link in place of -rpath",
            )
    if client.root != client.path:
        for stub in client.stubs:
            fix = f"leave it out of the wheel: auditwheel repair --exclude {shlex.quote(os.path.basename(stub.path))}"
            yield Problem(f"{client.shown(stub.path)} is a stub, packed into the wheel", fix)


def command_for(machine: Machine, name: str) -> str:
    """A subcommand, with the places that the doctor itself was given."""
    places = ((f"--{option}", value) for option, value in machine.request.items() if option != "mode")
    return shlex.join(["stubgen", name, *(word for place in places for word in place)])


class Examination(NamedTuple):
    machine: Machine
    needed: list[Load]  # by the client, or else by the core of the toolkit
    spare: list[Load]  # the rest of what is installed
    client: Client | None = None

    def shown(self, path: str) -> str:
        return self.client.shown(path) if self.client else path

    def problems(self, verdict: Verdict) -> list[Problem]:
        found = [*self._absences(), *self._shadows(), *self._mixture()]
        by_choice = verdict.mode and os.environ.get(MODE) in ("stub-driver", "stub", "fake")
        if verdict.obstacle and not by_choice and not any(verdict.obstacle in item.problem for item in found):
            found.append(Problem(verdict.obstacle, self._cure(verdict)))
        return list(dict.fromkeys(found))

    def _cure(self, verdict: Verdict) -> str:
        """Beside an NPU no stub driver is tried, so nothing shows which of the two is at fault."""
        toolkit, driver = self.machine.toolkit, self.machine.driver
        if toolkit and driver and not verdict.mode:
            return f"reinstall the toolkit in {toolkit.place} and the driver in {driver.place}, from matching releases"
        return self._repair_driver() if toolkit and verdict.mode != "stub" else self._repair_toolkit()

    @property
    def _run(self) -> str:
        return f"{command_for(self.machine, 'run')} -- CMD"

    def _real_file(self, name: str) -> str:
        """The installed library of this name, wherever it is on the search path."""
        machine = self.machine
        folders = [folder for install in (machine.driver, machine.toolkit) if install for folder in install.folders]
        path = machine.libraries(*folders, *([f"{machine.abi_home}/lib"] if machine.abi_home else [])).get(name, "")
        return path if path and machine.kind(path) == REAL else ""

    def _export(self) -> str:
        machine = self.machine
        path = on_toolkit(machine, machine.toolkit).library_path if machine.toolkit else []
        export = f"export LD_LIBRARY_PATH={shlex.quote(':'.join(path))}"
        return export if path else f'eval "$({command_for(machine, "env")})"'

    def _repair_toolkit(self) -> str:
        machine = self.machine
        if machine.toolkit:
            return f"reinstall the toolkit in {machine.toolkit.place} for {machine.arch}, or add what it lacks"
        install = f"install the {machine.profile.name} toolkit, or set {machine.facts['variables'][0]} to its root"
        build = ["stubgen", "build", *(["--for", self.client.path] if self.client else [])]
        build += ["-o", machine.request["stubs"]] if "stubs" in machine.request else []
        return install if machine.devices else f"{shlex.join(build)} && {self._run}  # or {install}"

    def _repair_driver(self) -> str:
        machine = self.machine
        place = os.path.join(machine.driver_places[0], machine.facts["driver_root"])
        place = machine.driver.place if machine.driver else machine.request.get("driver", place)
        verb = "reinstall" if machine.driver else "install"
        install = f"{verb} the driver; in a container, mount the host's at {place}"
        return install if machine.devices else f"{self._run}  # stubs the driver; or {install}"

    def _absences(self) -> Iterator[Problem]:
        for load in (*self.needed, *self.spare):
            if load.binary or not (load.problem or load.needed_by.path):
                continue
            asker, its, ours = self.shown(load.needed_by.path), load.needed_by.arch, self.machine.arch
            if its != ours:
                text = f"wrong architecture: {asker} is for {its}, and this machine is {ours}"
                yield Problem(text, f"run it on {its}, or build it for {ours}")
            elif (real := self._real_file(load.name)) and real not in load.problem:
                text = f"{asker} needs {load.name}, and {os.path.dirname(real)} is not on the search path"
                yield Problem(load.problem or text, self._export())
            else:
                fix = self._repair_driver() if self.machine.is_driver(load.name) else self._repair_toolkit()
                yield Problem(describe_missing(self.machine, load), fix)

    def _is_intended(self, load: Load, kind: str) -> bool:
        mode = os.environ.get(MODE)
        if kind == VENDOR_STUB:
            return False
        if mode == "stub-driver":
            return kind == STUB and self.machine.is_driver(load.name)
        return mode in ("stub", "fake") or not (self.machine.toolkit or self.machine.devices or mode == "real")

    def _shadows(self) -> Iterator[Problem]:
        """One problem for each folder that supplies stubs where nobody asked for them."""
        groups: dict[tuple[str, str, str], list[Load]] = {}
        for load in (*self.needed, *(load for load in self.spare if self._real_file(load.name))):
            kind = self.machine.kind(load.binary.path) if load.binary else REAL
            follows_a_stub = load.owner and self.machine.kind(load.owner) != REAL  # and goes when that one does
            if load.binary and kind != REAL and not (follows_a_stub or self._is_intended(load, kind)):
                groups.setdefault((os.path.dirname(load.binary.path), load.rule, kind), []).append(load)
        for (folder, rule, kind), loads in groups.items():
            paths = [os.path.join(folder, os.path.basename(load.name)) for load in loads]
            real = self._real_file(loads[0].name)
            outcome = f"wins over {real}" if real else "is found"
            text = f"{self.shown(paths[0])} is {KIND_NAMES[kind]}, and {outcome} by {rule}"
            text += f"; the same goes for {', '.join(load.name for load in loads[1:])}" if loads[1:] else ""
            yield Problem(text, self._unshadow(loads[0], paths, real))

    def _unshadow(self, load: Load, paths: list[str], real: str) -> str:
        if load.owner:
            return f"patchelf --remove-rpath {shlex.quote(self.shown(load.owner))}"
        if load.rule == "LD_PRELOAD":
            return "unset LD_PRELOAD"
        if load.rule == "path":
            arguments = [load.name, os.path.basename(load.name), self.shown(load.needed_by.path)]
            return f"patchelf --replace-needed {shlex.join(arguments)}"
        if not real and self.machine.is_driver(load.name):
            return self._repair_driver()
        if real or load.rule == "LD_LIBRARY_PATH":
            return self._export()
        return f"move {shlex.join(paths)} off the system's search path, and run ldconfig"

    def _mixture(self) -> Iterator[Problem]:
        machine = self.machine
        kinds = [(load, machine.kind(load.binary.path)) for load in self.needed if load.binary]
        real = [load.name for load, kind in kinds if kind == REAL and self._real_file(load.name)]
        over_stub_driver = os.environ.get(MODE) == "stub-driver"
        stubs = [
            load.name
            for load, kind in kinds
            if kind != REAL and not (over_stub_driver and self._is_intended(load, kind))
        ]
        if real and stubs:
            text = f"a mixed stack: {', '.join(real)} would be real, and {', '.join(stubs)} would not"
            yield Problem(text, f"{self._run}  # loads the libraries of one mode only")
