"""Finds the file that an #include means, when nobody has said where the include roots are."""

from __future__ import annotations

import os
from collections.abc import Iterable, Iterator, Sequence
from functools import cache, cached_property

from stubgen.errors import StubgenError
from stubgen.read.options import ReadOptions
from stubgen.read.walk import INCLUDE_FOLDERS, bundled_headers, is_header, known_tree, subfolders

Index = dict[str, list[str]]


# At the top of the include folder, a header of one of these names would hide the system's from the system itself.
STANDARD = frozenset(
    f"{name}.h"
    for name in (
        *("assert", "ctype", "endian", "errno", "features", "float", "limits", "locale", "math", "pthread", "sched"),
        *("signal", "stdarg", "stddef", "stdint", "stdio", "stdlib", "string", "strings", "time", "unistd", "wchar"),
    )
)


class Search:
    def __init__(self, inputs: Sequence[str], options: ReadOptions) -> None:
        self.options = options
        self.inputs = _index(inputs)
        self.watched: set[str] = set(options.include_dirs)
        self._listing = cache(self._list)
        self._roots = cache(self._roots_above)
        self._in_system = cache(self._is_in_system)
        for folder in options.include_dirs:
            if not os.path.isdir(folder):
                raise StubgenError("given to -I, but not a folder", folder)

    @cached_property
    def _system(self) -> tuple[str, ...]:
        return self.options.toolchain.cxx.include_dirs

    @cached_property
    def _given(self) -> list[str]:
        return [folder for folder in self.options.include_dirs if os.path.abspath(folder) not in self._system]

    def _is_in_system(self, name: str) -> bool:
        return any(os.path.isfile(os.path.join(folder, name)) for folder in self._system)

    def _file(self, folders: Iterable[str], name: str) -> str | None:
        for folder in folders:
            path = os.path.join(folder, name)
            self.watched.add(path)
            if os.path.isfile(path):
                return path
        return None

    def beside(self, includer: str, name: str) -> str | None:
        folders = [os.path.dirname(includer)]
        if name in STANDARD and os.path.abspath(folders[0]) in self._system:
            return None
        if os.path.islink(includer):
            folders.append(os.path.dirname(os.path.realpath(includer)))
        return self._file(folders, name)

    def find(self, includer: str, name: str, *, quoted: bool) -> str | None:
        """None means a system header, or one that the compiler will report if it is really included."""
        if path := self._file(self._given, name):
            return path
        includer = os.path.abspath(includer)
        folder = os.path.dirname(includer)
        own = name.partition("/")[0] == os.path.basename(folder) and self._file([os.path.dirname(folder)], name)
        if own:
            return own
        if self._in_system(name):  # "error.h" in quotes is likelier to be the SDK's own
            return _nearest(self.inputs, includer, name) if quoted and name not in STANDARD else None
        above = _upwards(folder) if "/" in name else ()
        return (
            _nearest(self.inputs, includer, name)
            or self._file(above, name)
            or next(filter(None, (_nearest(self._listing(root), includer, name) for root in self._roots(folder))), None)
        )

    def stand_in(self, name: str) -> str | None:
        """A bundled header, for an include that the SDK's sources take from elsewhere."""
        wanted = name in self.options.profile.data["stand_ins"] and not self._in_system(name)
        return self._file([bundled_headers()], name) if wanted else None

    def _roots_above(self, folder: str) -> list[str]:
        """Where else to look, at any depth: the -I folders, and the include folder or toolkit that this is part of."""
        roots = list(self._given)
        for parent in _upwards(folder):
            if parent in self._system:
                break
            if os.path.basename(parent) in INCLUDE_FOLDERS:
                roots.append(parent)
            elif tree := known_tree(parent, self.options.profile):
                return roots + subfolders(parent, tree.get("headers", ()))
        return roots

    def _list(self, root: str) -> Index:
        return _index(self._headers_under(root))

    def _headers_under(self, root: str) -> Iterator[str]:
        for folder, _, names in os.walk(root):
            self.watched.add(folder)
            yield from (os.path.join(folder, name) for name in names if is_header(name))


def _upwards(folder: str) -> Iterator[str]:
    yield folder
    while folder != (folder := os.path.dirname(folder)):
        yield folder


def _index(paths: Iterable[str]) -> Index:
    index: Index = {}
    for path in paths:
        index.setdefault(os.path.basename(path), []).append(path)
    return index


def _nearest(index: Index, includer: str, name: str) -> str | None:
    ending = "/" + os.path.normpath(name)
    choices = {os.path.abspath(path): path for path in index.get(os.path.basename(name), ())}
    fitting = [path for path in choices if path.endswith(ending) and path != includer]
    best = min(fitting, key=lambda path: (-len(os.path.commonpath([path, includer])), len(path), path), default=None)
    return choices[best] if best else None
