"""Takes the binaries and the metadata out of a wheel."""

from __future__ import annotations

import lzma
import os
import shutil
import zipfile
import zlib

from stubgen.errors import StubgenError
from stubgen.read.elf import MAGIC
from stubgen.read.names import quoted
from stubgen.read.walk import is_library

_LIMIT_GB = 8
_MOST_MEMBERS = 500_000
_MOST_COMPRESSION = 200  # machine code shrinks about 5 times
_DAMAGE = (zipfile.BadZipFile, zlib.error, lzma.LZMAError, EOFError, ValueError, NotImplementedError, RuntimeError)


def unpack_wheel(path: str, folder: str) -> None:
    try:
        with zipfile.ZipFile(path) as wheel:
            for member in _wanted(wheel, path):
                target = os.path.join(folder, member.filename)
                os.makedirs(os.path.dirname(target), exist_ok=True)
                with wheel.open(member) as packed, open(target, "wb") as file:
                    shutil.copyfileobj(packed, file)
    except _DAMAGE as error:
        raise StubgenError(f"not a readable wheel: {error}", path) from None
    except OSError as error:
        raise StubgenError(f"cannot unpack this wheel: {error.strerror or error}", path) from None


def _wanted(wheel: zipfile.ZipFile, path: str) -> list[zipfile.ZipInfo]:
    members = wheel.infolist()
    if len(members) > _MOST_MEMBERS:
        raise StubgenError(f"more than the limit of {_MOST_MEMBERS} files", path)
    for member in members:
        parts = member.filename.replace("\\", "/").split("/")
        if not parts[0] or ".." in parts:
            raise StubgenError(f"the path {quoted(member.filename)} leaves the wheel", path)
    wanted = [member for member in members if not member.is_dir() and _matters(wheel, member)]
    size = sum(member.file_size for member in wanted)
    if size > min(_LIMIT_GB << 30, (64 << 20) + _MOST_COMPRESSION * os.path.getsize(path)):
        limit = f"{_LIMIT_GB} GB, or {_MOST_COMPRESSION} times the wheel's size"
        raise StubgenError(f"its binaries unpack to {size >> 20} MB; the limit is {limit}", path)
    return wanted


def _matters(wheel: zipfile.ZipFile, member: zipfile.ZipInfo) -> bool:
    if is_library(member.filename) or member.filename.endswith(".dist-info/METADATA"):
        return True
    with wheel.open(member) as packed:
        return packed.read(len(MAGIC)) == MAGIC
