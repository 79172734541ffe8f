"""Replaces this process with a command, as a shell's `exec` would."""

from __future__ import annotations

import _signal  # type: ignore[import-not-found]  # `signal` itself imports enum, which costs half a start-up
import errno
import os

from stubgen.loader.decision import Decision
from stubgen.loader.memo import Observer, cached
from stubgen.loader.plan import Environment, startup_variable, tell

NOT_EXECUTABLE, NOT_FOUND = 126, 127


def launch(options: dict[str, str | None], command: list[str]) -> int:
    """Returns only if the command cannot be started."""
    program = _find(command[0])
    if not program:
        tell(f"{command[0]}: {'no such file' if '/' in command[0] else 'command not found'}")
        return NOT_FOUND
    decision, path = Decision(options, "run"), os.path.abspath(program)

    def check(observer: Observer) -> list[str]:
        from stubgen.loader.conflicts import check_program
        from stubgen.loader.install import Machine

        return check_program(Machine(decision.request, observer), decision.plan, path)

    decision.plan.warnings += cached(("program", path, vars(decision.plan)), decision.environment, check)
    decision.plan.announce()
    try:
        _execute(program, command, decision.environment)
    except OSError as error:
        lacks_interpreter = error.errno == errno.ENOENT
        tell(f"{program}: {'its interpreter is missing' if lacks_interpreter else error.strerror}")
        return NOT_FOUND if lacks_interpreter else NOT_EXECUTABLE
    return 0


def _find(name: str) -> str:
    if "/" in name:
        return name if os.path.exists(name) else ""
    folders = os.environ.get("PATH", os.defpath).split(":")
    files = [path for folder in folders if os.path.isfile(path := os.path.join(folder or ".", name))]
    return next((path for path in files if os.access(path, os.X_OK)), files[0] if files else "")


def _execute(program: str, command: list[str], environment: Environment) -> None:
    """Take back what Python did at start: it ignores two signals, and in the C locale it sets LC_CTYPE."""
    environment = {name: value for name, value in environment.items() if name}
    if (locale := startup_variable("LC_CTYPE")) is None:
        environment.pop("LC_CTYPE", None)
    else:
        environment["LC_CTYPE"] = locale
    _signal.signal(_signal.SIGPIPE, _signal.SIG_DFL)
    _signal.signal(_signal.SIGXFSZ, _signal.SIG_DFL)
    try:
        os.execve(program, command, environment)
    except OSError as error:
        if error.errno != errno.ENOEXEC or _is_binary(program):
            raise
    os.execve("/bin/sh", ["sh", "--", program, *command[1:]], environment)  # a script with no #! line


def _is_binary(path: str) -> bool:
    with open(path, "rb") as file:
        return b"\0" in file.readline(128)
