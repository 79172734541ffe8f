"""Reading users' files (headers, profiles, manifests) and the package's own, and filling scratch folders."""

from __future__ import annotations

import codecs
import os
import stat
from collections.abc import Mapping
from functools import cache

from stubgen.errors import StubgenError


def file_size(path: str) -> int:
    """The size of a regular file. Anything else, such as a pipe that would block, is an error."""
    try:
        status = os.stat(path)
    except FileNotFoundError:
        dangling = os.path.islink(path)
        raise StubgenError(
            f"a dangling link to {os.readlink(path)}" if dangling else "no such file or folder", path
        ) from None
    except OSError as error:
        raise StubgenError.from_os(error, path) from None
    if not stat.S_ISREG(status.st_mode):
        raise StubgenError("not a regular file", path)
    return status.st_size


def read_source(path: str, limit_mb: int) -> bytes:
    if file_size(path) > limit_mb << 20:
        raise StubgenError(f"larger than the limit of {limit_mb} MB for this kind of file", path)
    try:
        with open(path, "rb") as file:
            content = file.read()
    except OSError as error:
        raise StubgenError.from_os(error, path) from None
    if content.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)) or b"\0" in content[:256]:
        raise StubgenError("this file is UTF-16 or binary; save it as UTF-8", path)
    return content


def read_text(path: str, limit_mb: int) -> str:
    return read_source(path, limit_mb).decode("utf-8-sig", "replace")


def write_files(folder: str, files: Mapping[str, bytes]) -> None:
    """Fill a scratch folder."""
    for parent in {os.path.dirname(name) for name in files} | {""}:
        os.makedirs(os.path.join(folder, parent), exist_ok=True)
    for name, content in files.items():
        with open(os.path.join(folder, name), "wb") as file:
            file.write(content)


@cache
def shipped(folder: str) -> dict[str, bytes]:
    """The files in one of the package's own folders, such as "emit/runtime"."""
    files = {}
    for entry in sorted(os.scandir(os.path.join(os.path.dirname(__file__), folder)), key=lambda entry: entry.name):
        with open(entry.path, "rb") as file:
            files[entry.name] = file.read()
    return files
