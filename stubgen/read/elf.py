"""Reads what the dynamic linker would read of an ELF file, without loading it.

The symbol table can have 50,000 rows, so it is unpacked in bulk and not by pyelftools.
"""

from __future__ import annotations

import mmap
import os
import struct
from itertools import repeat
from typing import NamedTuple

from elftools.construct import ConstructError

from stubgen.errors import StubgenError
from stubgen.files import file_size
from stubgen.model import Kind, Symbol, Version
from stubgen.read.elf_tables import Tables

MAGIC = b"\x7fELF"
NOTE_OWNER = b"stubgen\0"

# What a linker or the C start-up files put into any library.
LINKER_MADE = frozenset(
    "_init _fini _edata _end _etext __bss_start __bss_start__ __bss_end__ _bss_end__ __end__ __data_start "  # noqa: SIM905
    "_DYNAMIC _GLOBAL_OFFSET_TABLE_ __gmon_start__ _ITM_registerTMCloneTable _ITM_deregisterTMCloneTable "
    "_Jv_RegisterClasses".split()
)

_GLOBAL, _WEAK, _UNIQUE = 0x10, 0x20, 0xA0
_TYPES: dict[int, Kind] = {0: "notype", 1: "object", 2: "function", 5: "object", 6: "tls", 10: "function"}
_KINDS = {binding | number: kind for binding in (_GLOBAL, _WEAK, _UNIQUE) for number, kind in _TYPES.items()}
_COPY_RELOCATIONS = {"x86_64": 5, "aarch64": 1024}
_MACHINES = (b"\x3e\0", b"\xb7\0")
_ABSOLUTE = 0xFFF1


class Binary(NamedTuple):
    path: str
    arch: str
    soname: str = ""
    needs: tuple[str, ...] = ()
    rpath: tuple[str, ...] = ()
    runpath: tuple[str, ...] = ()
    interpreter: str = ""
    stub: str = ""  # what stubgen's note says: "stub" or "fake"; empty for anyone else's file
    dynamic: bool = False
    exports: tuple[Symbol, ...] = ()
    imports: tuple[Symbol, ...] = ()
    versions: tuple[Version, ...] = ()
    needed_versions: tuple[tuple[str, str], ...] = ()  # (library, version)


def _start(path: str, size: int = 20) -> bytes:
    if not os.path.isfile(path):
        return b""
    try:
        with open(path, "rb") as file:
            return file.read(size)
    except OSError as error:
        raise StubgenError.from_os(error, path) from None


def is_elf(path: str) -> bool:
    return _start(path).startswith(MAGIC)


def is_linker_script(path: str) -> bool:
    return _is_script(_start(path, 4096))


def _is_script(start: bytes) -> bool:
    return b"\0" not in start and any(word in start for word in (b"GROUP", b"INPUT", b"OUTPUT_FORMAT"))


def is_loadable(path: str) -> bool:
    """Whether an ELF file may be a program or library of the host, and not an object file or a device's code."""
    start = _start(path)
    return len(start) < 20 or (start[4:6] == b"\2\1" and start[16] in (2, 3) and start[18:] in _MACHINES)


def read_elf(path: str, *, symbols: bool = True) -> Binary:
    if not file_size(path):
        raise StubgenError("an empty file, not an ELF file", path)
    try:
        with open(path, "rb") as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as content:
            return parse_elf(content, path, symbols=symbols)
    except OSError as error:
        raise StubgenError.from_os(error, path) from None


def parse_elf(content: bytes | mmap.mmap, path: str, *, symbols: bool = True) -> Binary:
    start = content[:4096]
    if not start.startswith(MAGIC):
        raise StubgenError(_describe_other(start), path)
    if len(start) > 6 and start[4:6] != b"\2\1":
        raise StubgenError("wrong architecture: not a 64-bit little-endian ELF file", path)
    try:
        return _Reader(content).binary(path, symbols)
    except (ValueError, ConstructError, struct.error) as error:
        raise StubgenError(f"truncated or corrupt ELF file: {error}", path) from None


def _describe_other(start: bytes) -> str:
    if start.startswith((b"!<arch>", b"!<thin>")):
        return "a static archive, not a shared library"
    if _is_script(start):
        return "a linker script, not a shared library: give the file that it names"
    if start.startswith(b"version https://git-lfs"):
        return "a Git LFS pointer, not the file itself: run git lfs pull"
    return "not an ELF file"


class _Reader(Tables):
    def stub_note(self) -> str:
        for segment in self.segments_of("PT_NOTE")[:16]:
            notes = self.take(segment.p_offset, min(segment.p_filesz, 4096))
            if (at := notes.find(NOTE_OWNER)) >= 12:
                return notes[at + len(NOTE_OWNER) :].partition(b"\0")[0].decode("latin-1")
        return ""

    def binary(self, path: str, with_symbols: bool) -> Binary:
        if self.header.e_type not in ("ET_DYN", "ET_EXEC"):
            raise StubgenError("an object or core file, not a shared library or program", path)
        interpreter = b"".join(self.take(s.p_offset, min(s.p_filesz, 4096)) for s in self.segments_of("PT_INTERP")[:1])
        binary = Binary(
            path,
            self.arch,
            soname="".join(self.texts("DT_SONAME")[:1]),
            needs=self.texts("DT_NEEDED"),
            rpath=tuple(part for text in self.texts("DT_RPATH") for part in text.split(":")),
            runpath=tuple(part for text in self.texts("DT_RUNPATH") for part in text.split(":")),
            interpreter=os.fsdecode(interpreter.rstrip(b"\0")),
            stub=self.stub_note(),
            dynamic=bool(self.entries),
        )
        return self.add_symbols(binary) if with_symbols and self.entries else binary

    def symbols(self, table: bytes, versions: dict[int, str]) -> list[Symbol]:
        """Every row, built column by column. A row that is not for other files to see has no kind."""
        count, infos = len(table) // 24, table[4::24]
        numbers = self.take(self.table("DT_VERSYM"), 2 * count) if "DT_VERSYM" in self.tags else bytes(2 * count)
        indexes = memoryview(numbers).cast("H").tolist()
        labels = {index: versions.get(index & 0x7FFF) for index in set(indexes)}
        if None in labels.values():
            raise ValueError("a symbol has a version that it does not define")
        kinds, sizes = [*map(_KINDS.get, infos)], memoryview(table).cast("Q")[2::3]
        rows = zip(
            self.names(memoryview(table).cast("I")[::6].tolist()),
            kinds,
            [None if kind == "function" else size for kind, size in zip(kinds, sizes, strict=True)],
            [info >= _WEAK for info in infos],
            map(labels.get, indexes),
            [index < 0x8000 for index in indexes],
            repeat(""),
            repeat(None),
        )
        return [*map(tuple.__new__, repeat(Symbol), rows)]  # Symbol() itself would double the time

    def copied(self, symbols: list[Symbol]) -> set[str]:
        """A program holds its own copy of the data that it imports."""
        copy = _COPY_RELOCATIONS.get(self.arch)
        relocations = self.relocations("DT_RELA", "DT_RELASZ")
        return {symbols[index].name for kind, index in relocations if kind == copy and index < len(symbols)}

    def add_symbols(self, binary: Binary) -> Binary:
        table = self.take(self.table("DT_SYMTAB"), 24 * max(self.symbol_count(), 1))
        defined, needed = self.defined_versions(), self.needed_versions()
        labels = {0: "", 1: ""} | {i: v.name for i, v in defined.items()} | {i: v[1] for i, v in needed.items()}
        symbols = self.symbols(table, labels)
        copied = self.copied(symbols) if binary.interpreter else set()
        unusual = {"", *LINKER_MADE, *copied, *labels.values()}
        exports, imports = [], []
        for symbol, visibility, section in zip(symbols, table[5::24], memoryview(table).cast("H")[3::12], strict=True):
            if not symbol[1] or visibility & 3 in (1, 2):
                continue
            if section and symbol[0] not in unusual:
                exports.append(symbol)
            elif symbol.name in LINKER_MADE or not symbol.name:
                continue
            elif not section or symbol.name in copied:
                imports.append(symbol._replace(size=symbol.size if section else None, default=True))
            elif section != _ABSOLUTE or symbol.name != symbol.version:  # each version has a symbol of its name
                exports.append(symbol)
        return binary._replace(
            exports=tuple(exports),
            imports=tuple(imports),
            versions=tuple(defined.values()),
            needed_versions=tuple(needed.values()),
        )
