"""Splits preprocessed text into statements, and sorts them by who can read them.

This is no parser. It picks out type definitions and declarations that look like C, and sends whatever it has doubts
about to libclang. The compiler vouches for the text, so malformed input need only not crash it.
"""

from __future__ import annotations

import re
from bisect import bisect_right
from collections.abc import Callable, Iterator
from itertools import accumulate
from typing import NamedTuple

from stubgen.read.headers.frontend import View
from stubgen.read.headers.source import Header

_MARK = re.compile(r"""[;{}]|"(?:[^"\\\n]|\\.)*"|'(?:\\.[^'\n]{0,8}|[^'\\\n])'""")
_PARENTHESES = r"\((?:[^()]|\((?:[^()]|\((?:[^()]|\([^()]*\))*\))*\))*\)"
ATTRIBUTE = re.compile(
    rf"__attribute(?:__)?\s*{_PARENTHESES}|\[\[.*?\]\]|__extension__|(?:alignas|_Alignas)\s*{_PARENTHESES}", re.S
)
_LINKAGE = re.compile(r'extern\s*"(C(?:\+\+)?)"\s*')
_NAMESPACE = re.compile(r"(?:inline\s+)?namespace\b[\w\s:]*")
_NO_SYMBOL = re.compile(r"(?:static_assert|_Static_assert|using|namespace|asm|__asm__|friend\s+(?:class|struct))\b")
_TYPE = re.compile(r"(?:typedef|struct|union|enum|class)\b")
_LOCAL = re.compile(r"[^(=]*?\b(?:static|inline|__inline|__inline__|constexpr)\b")
_FUNCTION_NAME = re.compile(r"(\w+)\s*\)?\s*\(")
_NOT_A_CALL = re.compile(rf"\[[^\]]*\]|\(\s*\*[^()]*\)\s*(?:{_PARENTHESES})?|(?<!operator)=.*|\s:\s.*", re.S)


class Statement(NamedTuple):
    text: str  # without attributes, and with {} for each block
    raw: str
    blocks: tuple[tuple[int, int], ...]  # the marks that open and close each block
    offset: int
    closed: bool  # it ended with a block, as a function's definition does


class Declaration(NamedTuple):
    text: str
    raw: str
    header: Header
    line: int
    linkage: str  # "C", "C++", or empty outside any extern "..."
    scope: tuple[str, ...] = ()


class Statements:
    def __init__(self, view: View, owner: Callable[[Header | None], Header | None]) -> None:
        """`owner` gives the header that answers for a piece of text, or None where only its types matter."""
        self.types: list[tuple[str, list[str]]] = []  # each definition, with the text of its blocks
        self.declarations: list[Declaration] = []
        self.local_names: set[str] = set()  # functions that are static, inline or defined in place
        self.needs_cxx: set[Header] = set()
        self.extern_templates: list[Declaration] = []

        self._is_c = view.request.language == "c"
        self._chunks = view.chunks
        self._owners = [owner(chunk.header) for chunk in view.chunks]
        texts = [
            self._without_pragmas(chunk.text, header) for chunk, header in zip(view.chunks, self._owners, strict=True)
        ]
        self._text = "".join(texts)
        self._starts = [0, *accumulate(map(len, texts))]
        self._counted = (0, 0)
        self._marks = [match.start() for match in _MARK.finditer(self._text) if match.end() - match.start() == 1]
        self._closers: dict[int, int] = {}
        opened = []
        for index, offset in enumerate(self._marks):
            if self._text[offset] == "{":
                opened.append(index)
            elif self._text[offset] == "}" and opened:
                self._closers[opened.pop()] = index
        self._read(-1, len(self._marks), "C" if self._is_c else "", ())

    def _without_pragmas(self, text: str, header: Header | None) -> str:
        if "#" not in text:
            return text
        if header and re.search(r"#pragma (GCC visibility push ?\( ?hidden|redefine_extname)", text):
            self.needs_cxx.add(header)
        return re.sub(r"\n[ \t]*#[^\n]*", "\n", text)

    def _split(self, opener: int, closer: int) -> Iterator[Statement]:
        """The statements between two marks."""
        start = begin = self._marks[opener] + 1 if opener >= 0 else 0
        raw, index = "", opener + 1
        blocks: list[tuple[int, int]] = []
        while index < closer:
            offset = self._marks[index]
            raw += self._text[start:offset]
            text = (ATTRIBUTE.sub(" ", raw) if "_" in raw or "[[" in raw or "align" in raw else raw).strip()
            ends, closed = self._text[offset] != "{", False
            if not ends:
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

    def _line(self, chunk: int, offset: int) -> int:
        start, line = self._counted
        if start <= self._starts[chunk]:
            start, line = self._starts[chunk], self._chunks[chunk].line
        self._counted = offset, line + self._text.count("\n", start, offset)
        return self._counted[1]

    def _read(self, opener: int, closer: int, linkage: str, scope: tuple[str, ...]) -> None:
        for statement in self._split(opener, closer):
            text, inner = statement.text, linkage
            chunk = bisect_right(self._starts, statement.offset) - 1
            header = self._owners[chunk]
            if wrapper := _LINKAGE.match(text):
                inner, text = wrapper[1], text[wrapper.end() :]
                if not text and statement.closed:
                    self._read(*statement.blocks[0], inner, scope)
                    continue
                if not (_TYPE.match(text) and "{}" in text) and not text.startswith(("typedef", "extern")):
                    text = "extern " + text
            if statement.closed and _NAMESPACE.fullmatch(text):
                if self._chunks[chunk].header:
                    self._read(*statement.blocks[-1], inner, (*scope, " ".join(text.split())))
                continue
            verdict = self._sort(text, statement, header, bool(scope))
            if header is None or not verdict:
                continue
            declaration = Declaration(text, statement.raw, header, self._line(chunk, statement.offset), inner, scope)
            if verdict == "c" and not scope and inner != "C++":
                self.declarations.append(declaration)
            else:
                self.needs_cxx.add(header)
                if re.match(r"extern\s+template\b", text):
                    self.extern_templates.append(declaration)

    def _sort(self, text: str, statement: Statement, header: Header | None, nested: bool) -> str:
        """ "c" for a declaration that looks like C, "c++" for one that may name a symbol, and "" for neither."""
        if not self._is_c and re.match(r"template\b", text):
            plain_class = re.search(r">\s*(class|struct|union|using)\b[^(]*$|>\s*using\b", text)
            if statement.blocks and plain_class and re.match(r"template\s*<\s*>", text):
                return "c++" if header and self._has_members(statement) else ""
            return "" if statement.closed or plain_class or statement.blocks else "c++"
        if alias := re.match(r"using\s+(\w+)\s*=([\w\s*]+)$", text):
            text = f"typedef {alias[2]} {alias[1]}"
        if _NO_SYMBOL.match(text):
            return ""
        if statement.closed or _LOCAL.match(text):
            if not nested and (name := _FUNCTION_NAME.search(text)):
                self.local_names.add(name[1])
            return ""
        is_typedef = re.search(r"\btypedef\b", text) if "typedef" in text else None
        if is_typedef or (_TYPE.match(text) and statement.blocks):
            if not nested:
                bodies = [self._text[self._marks[first] + 1 : self._marks[last]] for first, last in statement.blocks]
                self.types.append((text, bodies))
            if (
                header
                and not self._is_c
                and "enum" not in text.partition("{")[0].split()
                and self._has_members(statement)
            ):
                return "c++"
            if is_typedef or "(" not in text:
                return ""
        if re.fullmatch(r"(struct|union|class|enum(\s+class)?)\s+\w+(\s*:[\w\s:]+)?", text):
            if not nested:
                self.types.append((text, []))
            return ""
        if re.match(r"[^(]*(?<![=!<>+*/%&|^-])=", text) and "operator" not in text:
            return ""  # a variable that is defined in place
        return "c++" if not self._is_c and _looks_like_cxx(text) else "c"

    def _has_members(self, statement: Statement) -> bool:
        """Whether a class declares a function or a static variable that it does not define."""
        for first, last in statement.blocks:
            body = self._text[self._marks[first] : self._marks[last]]
            if "(" not in body and "static" not in body:
                continue
            for member in self._split(first, last):
                text = re.sub(r"\b(public|protected|private)\s*:", "", member.text).strip()
                if (
                    member.closed
                    or _NO_SYMBOL.match(text)
                    or text.startswith("enum")
                    or re.search(r"=\s*(default|delete)$", text)
                ):
                    continue
                if _TYPE.match(text) and member.blocks:
                    if self._has_members(member):
                        return True
                elif (
                    "(" in _NOT_A_CALL.sub("", text)
                    or "operator" in text
                    or re.fullmatch(r"[^=]*\bstatic\b[^=]*", text)
                ):
                    return True
        return False


def _ends_with_block(head: str) -> bool:
    """Whether the block after this text ends the statement: a namespace, a linkage block or a function's body."""
    if _LINKAGE.fullmatch(head) or _NAMESPACE.fullmatch(head):
        return True
    if "(" not in head or head.count("(") != head.count(")"):
        return False
    is_class = re.match(r"(template\s*<.*>\s*)?(typedef\b|(struct|class|union|enum)\b[^(]*[:<])", head, re.S)
    return not is_class and not ("operator" not in head and re.match(r"[^(<]*=|.*=\s*$", head, re.S))


def without_defaults(text: str) -> str:
    """A prototype without its default arguments."""
    return (
        re.sub(rf"""=(?:"(?:[^"\\]|\\.)*"|'(?:[^'\\]|\\.)*'|{_PARENTHESES}|[^,()])*""", "", text)
        if "=" in text
        else text
    )


def _looks_like_cxx(text: str) -> bool:
    return re.search(r"::|&|<|->|\b(operator|template|class)\b", without_defaults(text)) is not None
