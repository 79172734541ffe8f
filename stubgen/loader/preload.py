"""Loads libraries into this process from folders that ld.so does not search.

ld.so reads LD_LIBRARY_PATH once, at start. So each library is loaded through an empty ELF file whose RPATH is the
wanted path, and which needs the library and all that it brings in. ld.so then orders constructors and resolves cycles
as it would at start, and knows every file by its bare name from then on.
"""

from __future__ import annotations

import ctypes
import os
import struct
import tempfile
from collections.abc import Sequence

_MACHINES = {"x86_64": 62, "aarch64": 183}
_NEEDED, _HASH, _STRTAB, _SYMTAB, _STRSZ, _SYMENT, _RPATH = 1, 4, 5, 6, 10, 11, 15
_LOAD, _DYNAMIC, _GNU_STACK, _READ_WRITE = 1, 2, 0x6474E551, 6


def mapped_libraries(memory_map: str) -> list[str]:
    """The shared libraries in the text of a /proc/PID/maps."""
    paths = (line[line.find("/") :].removesuffix(" (deleted)") for line in memory_map.split("\n") if "/" in line)
    return sorted({path for path in paths if ".so" in os.path.basename(path)})


def _empty_library(needs: Sequence[str], search_path: Sequence[str]) -> bytes:
    texts = [*((_NEEDED, name) for name in needs), (_RPATH, ":".join(search_path))]
    strings, tags = b"\0", []
    for tag, text in texts:
        tags.append((tag, len(strings)))
        strings += os.fsencode(text) + b"\0"
    start = 64 + 3 * 56
    tables = struct.pack("<4I", 1, 1, 0, 0) + bytes(24)  # a hash table of one empty bucket, and the null symbol
    dynamic_size = 16 * (len(tags) + 6)
    at = start + dynamic_size
    tags += [
        (_HASH, at),
        (_SYMTAB, at + 16),
        (_SYMENT, 24),
        (_STRTAB, at + len(tables)),
        (_STRSZ, len(strings)),
        (0, 0),
    ]
    size = at + len(tables) + len(strings)
    segments = [(_LOAD, 0, size, os.sysconf("SC_PAGESIZE")), (_DYNAMIC, start, dynamic_size, 8), (_GNU_STACK, 0, 0, 16)]
    machine = _MACHINES[os.uname().machine]
    image = struct.pack("<16sHHIQQQI6H", b"\x7fELF\2\1\1", 3, machine, 1, 0, 64, 0, 0, 64, 56, len(segments), 0, 0, 0)
    for kind, offset, length, alignment in segments:
        image += struct.pack("<II6Q", kind, _READ_WRITE, offset, offset, offset, length, length, alignment)
    return image + b"".join(struct.pack("<qQ", *tag) for tag in tags) + tables + strings


def preload(names: Sequence[str], search_path: Sequence[str]) -> str:
    """Load these libraries, lazily and locally. Returns ld.so's complaint, if it has one."""
    libc = ctypes.CDLL(None)
    dlopen, dlerror = libc.dlopen, libc.dlerror  # ctypes.CDLL would insist on RTLD_NOW
    dlopen.restype, dlerror.restype = ctypes.c_void_p, ctypes.c_char_p
    with tempfile.NamedTemporaryFile(prefix="search-path-") as file:
        file.write(_empty_library(names, search_path))
        file.flush()
        return "" if dlopen(os.fsencode(file.name), os.RTLD_LAZY) else os.fsdecode(dlerror())
