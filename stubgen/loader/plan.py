"""What is asked of the loader, and what it answers. Every launch imports this, so these are plain classes."""

from __future__ import annotations

import os

MODES = ("auto", "real", "stub-driver", "stub", "fake")
OPTIONS = ("mode", "stubs", "real", "driver", "profile")
DEFAULT_STUBS = "build"

Request = dict[str, str]  # the OPTIONS that were given; paths are absolute
Environment = dict[str, str]
Changes = dict[str, str | None]  # None unsets a variable


class Plan:
    """A mode, and how to put a process in it."""

    def __init__(
        self,
        mode: str,
        reason: str,
        changes: Changes,
        files: dict[str, str],
        barred: list[str],
        warnings: list[str],
    ) -> None:
        self.mode = mode
        self.reason = reason
        self.changes = changes
        self.files = files  # the libraries that the mode supplies, by name
        self.barred = barred  # real folders whose libraries do not belong in this mode
        self.warnings = warnings

    @property
    def library_path(self) -> list[str]:
        return split_path(self.changes["LD_LIBRARY_PATH"])

    @property
    def on_toolkit(self) -> bool:
        return self.mode in ("real", "stub-driver")

    def announce(self) -> None:
        """Only real mode is silent."""
        if self.mode != "real":
            tell(f"{self.mode} mode: {self.reason}")
        for warning in self.warnings:
            tell(f"warning: {warning}")


def split_path(value: str | None) -> list[str]:
    """The folders of a library path, as ld.so splits it. An empty one is the current folder."""
    return value.replace(";", ":").split(":") if value else []


def split_preloads(value: str | None) -> list[str]:
    return (value or "").replace(":", " ").split()


def startup_variable(name: str) -> str | None:
    """A variable as this process was started with it, before Python or the program changed it."""
    try:
        with open("/proc/self/environ", "rb") as file:
            entries = os.fsdecode(file.read()).split("\0")
    except OSError:
        return os.environ.get(name)
    return next((entry.partition("=")[2] for entry in entries if entry.startswith(f"{name}=")), None)


def tell(text: str) -> None:
    """One line on stderr, which a command may have been started without."""
    try:  # noqa: SIM105 - contextlib is slow to import
        os.write(2, os.fsencode(f"stubgen: {' '.join(text.splitlines())}\n"))
    except OSError:
        pass
