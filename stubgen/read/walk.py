"""Sorts the paths that a user gives into headers, libraries, manifests and output folders."""

from __future__ import annotations

import errno
import glob
import os
import re
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from stubgen.errors import StubgenError
from stubgen.files import file_size
from stubgen.model import STATE_FOLDER
from stubgen.profile import Profile

INCLUDE_FOLDERS = ("include", "inc")
_HEADER = re.compile(r".*\.(h|hh|hpp|hxx|h\+\+)", re.IGNORECASE | re.DOTALL)
_LIBRARY = re.compile(r".*\.so(\.\d[\w.-]*)?", re.DOTALL)


class HeaderFile(NamedTuple):
    path: str
    base: str  # the include root that its name starts from, as far as the walk can tell
    named: bool = False  # given by itself, not found in a folder


def bundled_headers() -> str:
    """A wheel carries them inside the package, and a checkout has them beside it."""
    package = os.path.dirname(os.path.dirname(__file__))
    inside = os.path.join(package, "headers")
    return inside if os.path.isdir(inside) else os.path.join(os.path.dirname(package), "headers")


def is_header(name: str) -> bool:
    return _HEADER.fullmatch(name) is not None


def is_library(name: str) -> bool:
    return _LIBRARY.fullmatch(name) is not None


def is_output(folder: str) -> bool:
    return os.path.isfile(os.path.join(folder, STATE_FOLDER, "files.json"))


def known_tree(folder: str, profile: Profile) -> dict[str, Any] | None:
    """The profile's description of this folder, if it is the root of a toolkit or the like."""
    return next((tree for tree in profile.data["tree"] if subfolders(folder, tree["markers"])), None)


def subfolders(folder: str, patterns: Sequence[str]) -> list[str]:
    """What the patterns match, with real names ahead of links to them."""
    found = [path for pattern in patterns for path in sorted(glob.glob(os.path.join(glob.escape(folder), pattern)))]
    return sorted(found, key=lambda path: os.path.islink(os.path.dirname(path)))


class Walk:
    """Lists folders once each, following links. `visited` holds the folders whose listing mattered."""

    def __init__(self, *, skip_loops: bool = False) -> None:
        self.visited: dict[str, str] = {}
        self._skip_loops = skip_loops

    def entries(self, folder: str) -> tuple[list[str], list[str]]:
        """The files and the folders in a folder; nothing if it has been listed before."""
        real = os.path.realpath(folder)
        if real in self.visited:
            return [], []
        self.visited[real] = folder
        files, folders = [], []
        try:
            with os.scandir(folder) as listing:
                for entry in sorted(listing, key=lambda entry: (entry.is_symlink(), entry.name)):
                    if entry.name.startswith("."):
                        continue
                    if not entry.is_dir():
                        files.append(entry.path)
                    elif not (entry.is_symlink() and is_within(real, os.path.realpath(entry.path))):
                        folders.append(entry.path)
                    elif not self._skip_loops:
                        raise OSError(errno.ELOOP, "", entry.path)
        except OSError as error:
            if error.errno == errno.ELOOP:
                raise StubgenError("a link loop: this link leads back to itself", error.filename) from None
            raise StubgenError.from_os(error) from None
        return files, folders

    def files(self, folder: str) -> Iterator[str]:
        queue = [folder]
        for current in queue:
            files, folders = self.entries(current)
            yield from files
            queue += folders


def is_within(path: str, folder: str) -> bool:
    return path == folder or path.startswith(folder.rstrip("/") + "/")


class Found:
    def __init__(self, inputs: Sequence[str], profile: Profile) -> None:
        self.profile = profile
        self.headers: list[HeaderFile] = []
        self.carried: dict[str, str] = {}  # headers that are only copied: name in the output, and path
        self.libraries: list[str] = []
        self.manifests: list[str] = []
        self.outputs: list[str] = []
        self.walk = Walk()
        for path in inputs:
            if not os.path.isdir(path):
                self._add_file(path)
            elif is_output(path):
                self.outputs.append(path)
            elif os.path.realpath(path) not in self.walk.visited:
                before = len(self.headers), len(self.libraries), len(self.walk.visited)
                self._add_folder(path, path, settled=False)
                overlaps = any(is_within(real, os.path.realpath(path)) for real in [*self.walk.visited][: before[2]])
                if before[:2] == (len(self.headers), len(self.libraries)) and not overlaps:
                    raise StubgenError("no headers or shared libraries in this folder", path)

    def _add_file(self, path: str) -> None:
        file_size(path)
        if is_header(path):
            self.headers.append(HeaderFile(path, os.path.dirname(path), named=True))
        elif path.lower().endswith(".json"):
            self.manifests.append(path)
        elif path.endswith(".whl"):
            raise StubgenError("a wheel is a client, not an input: give it to --for", path)
        else:
            self.libraries.append(path)

    def _add_folder(self, folder: str, base: str, *, settled: bool) -> None:
        if not settled and (tree := known_tree(folder, self.profile)):
            self._add_tree(folder, tree)
            return
        if not settled and os.path.basename(os.path.abspath(folder)) in INCLUDE_FOLDERS:
            base, settled = folder, True
        files, folders = self.walk.entries(folder)
        self.headers += [HeaderFile(path, base) for path in files if is_header(path)]
        self.libraries += filter(is_library, files)
        for path in folders:
            if not is_output(path) and not self._hides_stubs(folder, path):
                self._add_folder(path, base, settled=settled)

    def _hides_stubs(self, folder: str, child: str) -> bool:
        """The vendor's stubs are read only where the user names their folder."""
        stubs = self.profile.is_stub_folder
        return stubs(os.path.abspath(child)) and not stubs(os.path.abspath(folder))

    def _add_tree(self, root: str, tree: dict[str, Any]) -> None:
        self.walk.entries(root)
        for folder in subfolders(root, tree.get("headers", ())):
            self.headers += [HeaderFile(path, folder) for path in self.walk.files(folder) if is_header(path)]
        for folder in subfolders(root, tree.get("libraries", ())):
            self.libraries += filter(is_library, self.walk.entries(folder)[0])
        for name, pattern in tree.get("carry", {}).items():
            for folder in subfolders(root, [pattern]):
                paths = filter(is_header, self.walk.files(folder))
                self.carried |= {f"{name}/{os.path.relpath(path, folder)}": path for path in paths}
