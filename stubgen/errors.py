"""The one exception that stubgen raises for bad input, bad usage and failed tools."""

from __future__ import annotations


class StubgenError(Exception):
    """A cause that the user can act on, with the file (and line) that it concerns, if there is one."""

    def __init__(self, cause: str, location: object = "") -> None:
        super().__init__(cause, str(location))
        self.cause = cause
        self.location = str(location)

    def __str__(self) -> str:
        return f"{self.location or 'stubgen'}: error: {self.cause}"

    @classmethod
    def from_os(cls, error: OSError, path: object = "") -> StubgenError:
        return cls(error.strerror or str(error), path or error.filename or "")
