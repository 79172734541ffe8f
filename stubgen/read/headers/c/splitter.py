"""Splits preprocessed text into statements, by its semicolons and braces alone."""

from __future__ import annotations

import re
from bisect import bisect_right
from collections.abc import Iterator, Sequence
from itertools import accumulate
from typing import NamedTuple

from stubgen.read.headers.frontend import Chunk

_STRING = r'"(?:(?<=R")(?P<end>[^\s()\\]{0,16})\((?s:.*?)\)(?P=end)"|[^"\\\n]*(?:\\.[^"\\\n]*)*")'
_CHARACTER = r"'(?<![0-9A-Fa-f]')(?:\\.|[^'\\\n]){1,8}'"  # but not a digit separator
_MARK = re.compile(rf"[;{{}}]|{_STRING}|{_CHARACTER}")
_PRAGMA = re.compile(r"\n[ \t]*#[^\n]*")
PARENTHESES = r"\((?:[^()]|\((?:[^()]|\((?:[^()]|\([^()]*\))*\))*\))*\)"
ATTRIBUTE = re.compile(rf"(?:__attribute(?:__)?|alignas|_Alignas)\s*{PARENTHESES}|\[\[.*?\]\]|__extension__", re.DOTALL)
LINKAGE = re.compile(r'extern\s*"(C(?:\+\+)?)"\s*')
NAMESPACE = re.compile(r"(?:inline\s+)?namespace\b[\w\s:]*")
_CLASS_HEAD = re.compile(r"(template\s*<.*>\s*)?(typedef\b|(struct|class|union|enum)\b[^(]*:(?<!::)(?!:))", re.DOTALL)
_INITIALIZER = re.compile(r"[^(<]*=|.*=\s*$", re.DOTALL)

Block = tuple[int, int]  # the numbers of the marks that open and close it


class Statement(NamedTuple):
    text: str  # without attributes, and with {} for each block
    raw: str
    blocks: tuple[Block, ...]
    offset: int
    closed: bool  # it ended with a block, as a function's definition does


class Splitter:
    def __init__(self, chunks: Sequence[Chunk]) -> None:
        texts = [_PRAGMA.sub("\n", chunk.text) if "#" in chunk.text else chunk.text for chunk in chunks]
        self._chunks = chunks
        self._text = text = "".join(texts)
        self._starts = [0, *accumulate(map(len, texts))]
        self._counted = (0, 0)  # the last offset whose line is known, and that line
        self._marks = [match.start() for match in _MARK.finditer(text) if len(match[0]) == 1]
        self._closers: dict[int, int] = {}
        self.whole: Block = (-1, len(self._marks))
        self.balanced = self._pair_braces()

    def _pair_braces(self) -> bool:
        opened, balanced = [], True
        for index, offset in enumerate(self._marks):
            if self._text[offset] == "{":
                opened.append(index)
            elif self._text[offset] == "}" and opened:
                self._closers[opened.pop()] = index
            elif self._text[offset] == "}":
                balanced = False
        return balanced and not opened

    def body(self, block: Block) -> str:
        return self._text[self._marks[block[0]] + 1 : self._marks[block[1]]]

    def chunk(self, statement: Statement) -> Chunk:
        return self._chunks[bisect_right(self._starts, statement.offset) - 1]

    def line(self, statement: Statement) -> int:
        number = bisect_right(self._starts, statement.offset) - 1
        start, line = self._counted
        if not self._starts[number] < start <= statement.offset:
            start, line = self._starts[number], self._chunks[number].line
        self._counted = statement.offset, line + self._text.count("\n", start, statement.offset)
        return self._counted[1]

    def split(self, block: Block) -> Iterator[Statement]:
        opener, closer = block
        start = begin = self._marks[opener] + 1 if opener >= 0 else 0
        raw, index = "", opener + 1
        blocks: list[Block] = []
        while index < closer:
            offset = self._marks[index]
            raw += self._text[start:offset]
            text = (ATTRIBUTE.sub(" ", raw) if "__" in raw or "[[" in raw or "lignas" in raw else raw).strip()
            ends, closed = True, False
            if self._text[offset] == "{":
                blocks.append((index, self._closers.get(index, closer - 1)))
                index = blocks[-1][1]
                ends = closed = _ends_with_block(text)
                raw += "" if closed else " {} "
            start = self._marks[index] + 1
            index += 1
            if ends:
                if text:
                    yield Statement(text, raw, tuple(blocks), begin + len(raw) - len(raw.lstrip()), closed)
                raw, blocks, begin = "", [], start


def _ends_with_block(head: str) -> bool:
    """Whether the block after this text ends the statement: a namespace, a linkage block or a function's body."""
    if LINKAGE.fullmatch(head) or NAMESPACE.fullmatch(head):
        return True
    if "(" not in head or head.count("(") != head.count(")") or _CLASS_HEAD.match(head):
        return False
    return "operator" in head or not _INITIALIZER.match(head)
