"""Finds the C library's own functions among those that headers declare.

Old headers often declare one again. A stub of it would take its place for the whole process.
"""

from __future__ import annotations

import re
from collections.abc import Iterable

from stubgen.read.headers.frontend import Frontend, Rejected, Request
from stubgen.read.headers.remedies import C_LIBRARY

_DECLARED = re.compile(r"\bextern [^;(]*?\b(\w+) ?[(;]")


def redeclared(names: Iterable[str], request: Request, frontend: Frontend) -> list[str]:
    """The names that libc defines, and that its headers declare in the same way."""
    suspects = _in_libc([name for name in names if name.islower() and name.isascii()])
    if not suspects:
        return []
    both = request._replace(context=(*C_LIBRARY, *request.context))
    try:
        frontend.evaluate(both, [])
    except Rejected:  # the SDK means something else by the name
        return []
    return sorted(suspects.intersection(_DECLARED.findall(frontend.preprocess(both).system_text)))


def _in_libc(names: list[str]) -> set[str]:
    if not names:
        return set()
    import ctypes

    libc = ctypes.CDLL("libc.so.6")
    return {name for name in names if hasattr(libc, name)}
