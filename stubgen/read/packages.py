"""What the Python environment of a client provides: its sibling packages' libraries, and the interpreter's API."""

from __future__ import annotations

import os
import re
from functools import cached_property

from stubgen.files import read_text
from stubgen.read.walk import is_library, subfolders

_SITES = ("site-packages", "dist-packages")
_INTERPRETER_SYMBOL = re.compile(r"_?Py[A-Z_]")
_LOADED_BY_PYTHON = re.compile(r"lib(python3|torch|c10)([._].*)?\.so.*")


def is_interpreter_symbol(name: str) -> bool:
    return _INTERPRETER_SYMBOL.match(name) is not None


class Site:
    """The folder that a package is installed in, such as site-packages; "" for a client that is in no package."""

    def __init__(self, folder: str, package: str = "") -> None:
        self.folder = folder
        self.package = package

    @classmethod
    def around(cls, path: str) -> Site:
        folder, package = os.path.abspath(path), ""
        found = cls(folder if subfolders(folder, ["*.dist-info"]) else "")
        for _ in range(folder.count("/")):
            if os.path.basename(folder) in _SITES:
                return cls(folder, package)
            if os.path.isfile(os.path.join(folder, "__init__.py")):
                found = cls(*os.path.split(folder))
            folder, package = os.path.split(folder)
        return found

    @cached_property
    def libraries(self) -> dict[str, str]:
        """A package imports its siblings before its own binaries, so those are loaded by then."""
        marks = ["*/"] if os.path.basename(self.folder) in _SITES else ["*/__init__.py", "*.libs/"]
        packages = map(os.path.dirname, subfolders(self.folder, marks) if self.folder else [])
        paths = [path for package in packages for path in subfolders(package, [f"{'*/' * n}*.so*" for n in range(4)])]
        return {os.path.basename(path): path for path in reversed(paths) if is_library(path)}

    @cached_property
    def lacks_requirements(self) -> bool:
        """Whether the client requires a package that is not here to be read."""
        if not self.folder:
            return False
        installed = {_plain(name.partition("-")[0]) for name in os.listdir(self.folder)}
        files = subfolders(self.folder, [f"{self.package}*.dist-info/METADATA"])
        lines = (line for path in files for line in read_text(path, limit_mb=16).splitlines() if "extra ==" not in line)
        required = (re.match(r"Requires-Dist: *([\w.-]+)", line) for line in lines)
        return any(match and _plain(match[1]) not in installed for match in required)

    def may_provide(self, library: str) -> bool:
        """Whether a library that is nowhere to be found can be expected to come with another package."""
        return bool(self.folder) and (_LOADED_BY_PYTHON.fullmatch(library) is not None or self.lacks_requirements)


def _plain(name: str) -> str:
    return re.sub(r"[-.]", "_", name).lower()
