"""The `stubgen_fake` fixture, which pytest finds wherever stubgen is installed."""

from __future__ import annotations

import json
import os
import subprocess
import sys
import tempfile
from collections.abc import Mapping
from pathlib import Path
from typing import Any, NamedTuple

import pytest


class FakeRun(NamedTuple):
    returncode: int
    stdout: str
    stderr: str
    trace: list[dict[str, Any]]  # one entry for each call, in the order in which they returned

    @property
    def functions(self) -> list[str]:
        return [call["function"] for call in self.trace]


class FakeRunner(NamedTuple):
    stubs: Path
    folder: Path

    def __call__(
        self,
        *command: object,
        stubs: str | os.PathLike[str] | None = None,
        fail: str | None = None,
        devices: int | None = None,
        soc: str | None = None,
        env: Mapping[str, str] | None = None,
        cwd: str | os.PathLike[str] | None = None,
        check: bool = True,
        timeout: float | None = 300,
    ) -> FakeRun:
        """Run a command in fake mode. With `check`, an exit status other than 0 fails the test."""
        folder = Path(stubs or self.stubs).absolute()
        if not (folder / "fake").is_dir():
            pytest.fail(f"{folder} has no fake: run stubgen build --fake, or set stubgen_stubs", pytrace=False)
        launcher = [sys.executable, "-m", "stubgen", "run", "--mode", "fake", f"--stubs={folder}", "--"]
        words = [str(word) for item in command for word in (item if isinstance(item, (list, tuple)) else [item])]
        with tempfile.NamedTemporaryFile("r", encoding="utf-8", dir=self.folder) as trace:
            settings = {"FAIL": fail, "DEVICES": devices, "SOC": soc, "TRACE": trace.name}
            variables = {f"STUBGEN_{name}": str(value) for name, value in settings.items() if value is not None}
            done = subprocess.run(
                [*launcher, *words],
                cwd=cwd,
                env={**os.environ, **(env or {}), **variables},
                capture_output=True,
                errors="replace",
                timeout=timeout,
            )
            calls = [json.loads(line) for line in trace]
        if check and done.returncode:
            pytest.fail(f"exit status {done.returncode} in fake mode\n{done.stdout}{done.stderr}", pytrace=False)
        return FakeRun(done.returncode, done.stdout, done.stderr, calls)


def pytest_addoption(parser: pytest.Parser) -> None:
    parser.addini("stubgen_stubs", "the output of stubgen build --fake, from the root folder", default="build")


@pytest.fixture
def stubgen_fake(pytestconfig: pytest.Config, tmp_path_factory: pytest.TempPathFactory) -> FakeRunner:
    """stubgen_fake(PROGRAM, ARGUMENT...) runs it on the fake runtime, and gives back its output and its trace."""
    return FakeRunner(pytestconfig.rootpath / pytestconfig.getini("stubgen_stubs"), tmp_path_factory.getbasetemp())
