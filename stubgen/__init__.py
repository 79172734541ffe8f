"""Stub libraries for an SDK: build them, check them, and switch between them and the real ones."""

from __future__ import annotations

TYPE_CHECKING = False
if TYPE_CHECKING:
    from stubgen.errors import StubgenError
    from stubgen.jobs.build import build
    from stubgen.jobs.check import check
    from stubgen.loader.activate import activate

__all__ = ["StubgenError", "activate", "build", "check"]

_HOMES = {"StubgenError": "errors", "activate": "loader.activate", "build": "jobs.build", "check": "jobs.check"}


def __getattr__(name: str) -> object:
    """Each job is imported when it is first used, so that no command pays for the others."""
    if name not in _HOMES:
        raise AttributeError(f"module 'stubgen' has no attribute {name!r}")
    return getattr(__import__(f"stubgen.{_HOMES[name]}", fromlist=[name]), name)
