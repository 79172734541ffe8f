"""Runs a plan's steps on all cores, but for those whose result is in the cache."""

from __future__ import annotations

import hashlib
import os
import shutil
import zlib
from collections.abc import Callable, Iterable, Mapping
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from functools import cache
from graphlib import TopologicalSorter

from stubgen.cache import store
from stubgen.emit.plan import Plan, Step, Tool
from stubgen.errors import StubgenError
from stubgen.files import write_files
from stubgen.toolchain import Toolchain, cores, run_tool

Progress = Callable[[str], None]


class Runner:
    def __init__(self, workspace: str, toolchains: Mapping[str, Toolchain], cache_folder: str) -> None:
        self.folder = os.path.join(workspace, "src")
        self.toolchains = toolchains
        self.cache_folder = cache_folder
        self.progress: Progress = lambda text: None
        self._made: dict[str, str] = {}  # each file in the folder, with the key of its content
        self._binutil = cache(self._find_binutil)

    def path(self, name: str) -> str:
        return os.path.normpath(os.path.join(self.folder, name))

    def read(self, name: str) -> bytes:
        with open(self.path(name), "rb") as file:
            return file.read()

    def command(self, step: Step) -> list[str]:
        if step.tool == "c" or step.tool == "c++":
            compiler = self.toolchains[step.arch].compiler(step.tool)
            anywhere = f"-ffile-prefix-map={os.path.dirname(self.folder)}=."
            options = (*compiler.standard, "-w", "-pipe", anywhere) if step.compiles else ()
            return [*compiler.command, *options, *step.arguments]
        return [step.tool if step.tool == "ln" else self._binutil(step.arch, step.tool), *step.arguments]

    def _find_binutil(self, arch: str, tool: Tool) -> str:
        name = run_tool([*self.toolchains[arch].c.command, f"-print-prog-name={tool}"]).output.strip()
        if not shutil.which(name):
            raise StubgenError(f"no {tool} for {arch}: install the package binutils")
        return name

    def _keys(self, plan: Plan) -> Callable[[str], str]:
        @cache
        def key(name: str) -> str:
            if name not in plan.steps:
                return hashlib.sha256(plan.sources.get(name) or plan.objects[name]).hexdigest()
            step = plan.steps[name]
            compiler = self.toolchains[step.arch].compiler("c++" if step.tool == "c++" else "c")
            facts = (compiler.command, compiler.description, step.arguments, step.headers, [*map(key, step.inputs)])
            return hashlib.sha256(ascii(facts).encode()).hexdigest()

        return key

    def run(self, plan: Plan, outputs: Iterable[str], spare: Callable[[], object] = tuple) -> dict[str, str]:
        """Make these outputs. Returns the error text of each step that failed; what needs such a step is not run.

        `spare` is called while the last step leaves the other cores idle.
        """
        key = self._keys(plan)
        outputs = list(outputs)
        for name in plan.needed_for(outputs):
            self._touch(key(name))
        missing: dict[str, list[str]] = {}
        for name in outputs:
            self._gather(plan, name, key, missing)
        return self._execute(plan, missing, key, spare)

    def _cached(self, key: str) -> bytes | None:
        try:
            with open(os.path.join(self.cache_folder, key), "rb") as file:
                checksum, content = file.read(4), file.read()
        except OSError:
            return None
        return content if checksum == _checksum(content) else None

    def _touch(self, key: str) -> None:
        """The cache keeps what the last build had a use for."""
        if os.path.exists(entry := os.path.join(self.cache_folder, key)):
            os.utime(entry)

    def _gather(self, plan: Plan, name: str, key: Callable[[str], str], missing: dict[str, list[str]]) -> None:
        """Put a file in the folder, or else note its step as one to run."""
        if name in missing or self._made.get(name) == key(name):
            return
        content = plan.sources.get(name) or plan.objects.get(name)
        if content is None and (content := self._cached(key(name))) is None:
            for needed in plan.steps[name].inputs:
                self._gather(plan, needed, key, missing)
            missing[name] = [needed for needed in plan.steps[name].inputs if needed in missing]
            return
        write_files(self.folder, {name: content})
        self._made[name] = key(name)

    def _execute(
        self, plan: Plan, missing: dict[str, list[str]], key: Callable[[str], str], spare: Callable[[], object]
    ) -> dict[str, str]:
        def weight(name: str) -> int:
            step = plan.steps[name]
            size = sum(len(plan.sources.get(source, b"")) for source in step.inputs)
            return size * (10 if step.unit and step.unit.needs_libstdcxx else 1)

        order = TopologicalSorter(missing)
        order.prepare()
        failures: dict[str, str] = {}
        running: dict[Future[str], str] = {}
        finished = 0
        pool = ThreadPoolExecutor(cores())
        try:
            while True:
                for name in sorted(order.get_ready(), key=weight, reverse=True):
                    running[pool.submit(self._make, name, plan.steps[name], key(name))] = name
                if not running:
                    return failures
                self.progress(f"compiling and linking: {finished} of {len(missing)}")
                if finished + 1 == len(missing):
                    spare()
                for future in wait(running, return_when=FIRST_COMPLETED).done:
                    name = running.pop(future)
                    finished += 1
                    if errors := future.result():
                        failures[name] = errors
                    else:
                        self._made[name] = key(name)
                        order.done(name)
        finally:
            pool.shutdown(cancel_futures=True)

    def _make(self, name: str, step: Step, key: str) -> str:
        path = self.path(name)
        os.makedirs(os.path.dirname(path), exist_ok=True)
        if os.path.exists(path):
            os.unlink(path)
        command = self.command(step)
        outcome = run_tool(command, self.folder)
        if not outcome.ok:
            return outcome.errors.strip() or f"{command[0]} failed without a message"
        content = self.read(name)
        store(os.path.join(self.cache_folder, key), _checksum(content) + content)
        return ""


def _checksum(content: bytes) -> bytes:
    return zlib.crc32(content).to_bytes(4, "little")


def first_error(errors: str) -> str:
    lines = errors.splitlines()
    line = next((line for line in lines if "error" in line.lower() and "collect2" not in line), lines[0])
    return line.partition("error: ")[2] or line
