"""The arguments that every job takes from Python. A path or a name may come alone or in a list."""

from __future__ import annotations

import os
from collections.abc import Iterable

StrPath = str | os.PathLike[str]
OneOrMore = StrPath | Iterable[StrPath]


def strings(value: OneOrMore | None) -> tuple[str, ...]:
    items = () if value is None else [value] if isinstance(value, (str, os.PathLike)) else value
    return tuple(os.fspath(item) for item in items)
