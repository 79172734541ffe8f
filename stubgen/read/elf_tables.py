"""Finds the tables of an ELF file by its program headers, so that stripped files work.

Every offset and count comes from the file, and is checked against its size. Damage raises ValueError.
"""

from __future__ import annotations

import mmap
import os
import struct
from collections.abc import Iterator
from functools import cache
from typing import Any

from elftools.elf.structs import ELFStructs

from stubgen.model import Version

_LONGEST_NAME = 1 << 16
_MOST_RECORDS = 20_000


@cache
def _records() -> Any:
    records = ELFStructs(little_endian=True, elfclass=64)
    records.create_basic_structs()
    records.create_advanced_structs()
    return records


class Tables:
    def __init__(self, content: bytes | mmap.mmap) -> None:
        self.content = content
        self.records = _records()
        self.budget = _MOST_RECORDS
        self.header = header = self.record(self.records.Elf_Ehdr, 0)
        self.arch = str(header.e_machine).removeprefix("EM_").lower()
        if header.e_shoff + header.e_shnum * header.e_shentsize > len(content):
            raise ValueError("it ends before its section table does")
        self.segments = [self.record(self.records.Elf_Phdr, header.e_phoff + 56 * n) for n in range(header.e_phnum)]
        if any(segment.p_filesz and segment.p_offset + segment.p_filesz > len(content) for segment in self.segments):
            raise ValueError("it ends before its segments do")
        self.entries = list(self.dynamic_entries())
        self.tags = dict(self.entries)
        self.strings = ""
        if self.entries:
            self.strings = self.take(self.table("DT_STRTAB"), self.tags.get("DT_STRSZ", 0)).decode("latin-1")

    def take(self, offset: int, size: int) -> bytes:
        if offset + size > len(self.content):
            raise ValueError("a table reaches past its end")
        return self.content[offset : offset + size]

    def record(self, layout: Any, offset: int) -> Any:
        self.budget -= 1
        if self.budget < 0:
            raise ValueError("its tables do not end")
        return layout.parse(self.take(offset, layout.sizeof()))

    def segments_of(self, kind: str) -> list[Any]:
        return [segment for segment in self.segments if segment.p_type == kind]

    def dynamic_entries(self) -> Iterator[tuple[str, int]]:
        for segment in self.segments_of("PT_DYNAMIC")[:1]:
            for offset in range(segment.p_offset, segment.p_offset + segment.p_filesz, 16):
                entry = self.record(self.records.Elf_Dyn, offset)
                if entry.d_tag == "DT_NULL":
                    return
                yield entry.d_tag, entry.d_val

    def table(self, tag: str) -> int:
        """The file offset of the table that a dynamic tag points to."""
        address = self.tags.get(tag, -1)
        for segment in self.segments_of("PT_LOAD"):
            if 0 <= address - segment.p_vaddr <= segment.p_filesz:
                return int(address - segment.p_vaddr + segment.p_offset)
        raise ValueError(f"{tag} points outside the file")

    def string(self, offset: int) -> str:
        end = self.strings.find("\0", offset, offset + _LONGEST_NAME)
        if end < 0:
            raise ValueError("a name is outside the string table")
        self.budget -= (end - offset) >> 8
        return os.fsdecode(self.strings[offset:end].encode("latin-1"))

    def texts(self, tag: str) -> tuple[str, ...]:
        return tuple(self.string(value) for name, value in self.entries if name == tag and self.budget > 0)

    def chain(self, layout: Any, offset: int, count: int, link: str) -> Iterator[tuple[int, Any]]:
        """A version table is a list of records, each giving the distance to the next."""
        for _ in range(count):
            record = self.record(layout, offset)
            yield offset, record
            if not record[link]:
                return
            offset += record[link]

    def defined_versions(self) -> dict[int, Version]:
        found = {}
        if "DT_VERDEF" in self.tags:
            count = self.tags.get("DT_VERDEFNUM", 0)
            for offset, entry in self.chain(self.records.Elf_Verdef, self.table("DT_VERDEF"), count, "vd_next"):
                parts = self.chain(self.records.Elf_Verdaux, offset + entry.vd_aux, entry.vd_cnt or 1, "vda_next")
                name, *parents = (self.string(part.vda_name) for _, part in parts)
                if not entry.vd_flags & 1:  # the base version is the file itself
                    found[entry.vd_ndx] = Version(name, tuple(parents))
        return found

    def needed_versions(self) -> dict[int, tuple[str, str]]:
        found = {}
        if "DT_VERNEED" in self.tags:
            count = self.tags.get("DT_VERNEEDNUM", 0)
            for offset, entry in self.chain(self.records.Elf_Verneed, self.table("DT_VERNEED"), count, "vn_next"):
                for _, part in self.chain(self.records.Elf_Vernaux, offset + entry.vn_aux, entry.vn_cnt, "vna_next"):
                    found[part.vna_other & 0x7FFF] = self.string(entry.vn_file), self.string(part.vna_name)
        return found

    def relocations(self, table: str, size: str) -> Iterator[tuple[int, int]]:
        """The type and symbol index of each relocation."""
        rows = self.take(self.table(table), self.tags[size]) if self.tags.get(size) else b""
        return struct.iter_unpack("<8xII8x", rows)

    def symbol_count(self) -> int:
        if "DT_HASH" in self.tags:
            return int.from_bytes(self.take(self.table("DT_HASH") + 4, 4), "little")
        offset = self.table("DT_GNU_HASH")
        buckets, first, bloom = struct.unpack("<III", self.take(offset, 12))
        offset += 16 + 8 * bloom
        last = max(memoryview(self.take(offset, 4 * buckets)).cast("I"), default=0)
        if last < max(first, 1):  # nothing is exported, so only the relocations show how many imports there are
            used = [*self.relocations("DT_RELA", "DT_RELASZ"), *self.relocations("DT_JMPREL", "DT_PLTRELSZ")]
            return max(int(first), 1 + max((index for _, index in used), default=0))
        for index in range(last, last + _MOST_RECORDS):
            if self.take(offset + 4 * (buckets + index - first), 1)[0] & 1:
                return index + 1
        raise ValueError("its hash table does not end")

    def names(self, offsets: list[int]) -> list[str]:
        strings, find = self.strings, self.strings.find
        ends = [find("\0", offset, offset + _LONGEST_NAME) for offset in offsets]
        if -1 in ends or sum(ends) - sum(offsets) > 8 * len(strings) + _LONGEST_NAME:
            raise ValueError("its symbol names do not fit the string table")
        names = [strings[start:end] for start, end in zip(offsets, ends, strict=True)]
        return names if strings.isascii() else [os.fsdecode(name.encode("latin-1")) for name in names]
