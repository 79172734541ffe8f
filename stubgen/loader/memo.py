"""Keeps a result for as long as every file and variable that went into it stays the same."""

from __future__ import annotations

import binascii
import os

from stubgen.cache import Signature, cache_folder, file_signature, own_files, recall, remember
from stubgen.loader.plan import Environment

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import TypeVar

    T = TypeVar("T")

_SLOTS = 2048  # keys share this many files, so that the cache does not grow with every program ever run


class Observer:
    """All that the loader learns of a machine goes through one of these."""

    def __init__(self, environment: Environment) -> None:
        self.environment = environment
        self.variables: dict[str, str | None] = {}
        self.signatures: dict[str, Signature] = {}
        self.lasting = True  # False once the result rests on something that no file shows

    def variable(self, name: str) -> str:
        self.variables[name] = self.environment.get(name)
        return self.environment.get(name, "")

    def watch(self, path: str) -> bool:
        """Whether the path exists. Call this before reading it."""
        if path not in self.signatures:
            self.signatures[path] = file_signature(path)
        return bool(self.signatures[path])


def entry_for(key: object) -> str:
    return cache_folder("loader", str(binascii.crc32(ascii(key).encode()) % _SLOTS))


def cached(key: object, environment: Environment, compute: Callable[[Observer], T]) -> T:
    """The key and the result are of plain built-in types."""
    key = key, __file__
    kept = recall(entry_for(key), key)
    if isinstance(kept, tuple) and all(environment.get(name) == value for name, value in kept[0].items()):
        return kept[1]  # type: ignore[no-any-return]
    observer = Observer(environment)
    for path in own_files():
        if os.path.splitext(path)[1] in (".py", ".toml"):
            observer.watch(path)
    result = compute(observer)
    if observer.lasting:
        remember(entry_for(key), key, observer.signatures, (observer.variables, result))
    return result
