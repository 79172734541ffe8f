"""Sorts the statements of a translation unit by who can read them.

This is no parser. It picks out type definitions and declarations that look like C, and sends a header to libclang if it
has doubts about anything in it. The compiler vouches for the text, so malformed input need only not crash it.
"""

from __future__ import annotations

import re
from enum import Enum, auto
from typing import NamedTuple

from stubgen.read.headers.c.splitter import LINKAGE, NAMESPACE, PARENTHESES, Block, Splitter, Statement
from stubgen.read.headers.frontend import View
from stubgen.read.headers.source import Header, Owner

_NO_SYMBOL = re.compile(r"(?:static_assert|_Static_assert|using|namespace|asm|__asm__|friend\s+(?:class|struct))\b")
_TYPE = re.compile(r"(?:typedef|struct|union|enum|class)\b")
_TYPEDEF = re.compile(r"\btypedef\b")
_ALIAS = re.compile(r"using\s+(\w+)\s*=([\w\s*]+)$")
_FORWARD = re.compile(r"(struct|union|class|enum(\s+class)?)\s+\w+(\s*:[\w\s:]+)?")
_TEMPLATE = re.compile(r"template\b")
_LOCAL = re.compile(r"[^(=]*?\b(?:static|inline|__inline|__inline__|constexpr)\b")
_DEFINED_NAME = re.compile(r"\b(\w+)\s*(?:\)?\s*\(|(?:\[[^\]]*\]\s*)*=)")
_INITIALIZED = re.compile(r"[^(<,]*=[^,]*$")
_CXX_SYNTAX = re.compile(r"::|&|<|->|\b(operator|template|class)\b")
_DEFAULT = re.compile(rf"""=(?:"(?:[^"\\]|\\.)*"|'(?:[^'\\]|\\.)*'|{PARENTHESES}|[^,()])*""")
_ACCESS = re.compile(r"\b(public|protected|private)\s*:")
_NO_MEMBER = re.compile(r"(enum|typedef)\b[^(]*$|typedef\b|.*=\s*(default|delete)$", re.DOTALL)
_NOT_A_CALL = re.compile(rf"\[[^\]]*\]|\(\s*\*[^()]*\)\s*(?:{PARENTHESES})?|=.*", re.DOTALL)
_STATIC_MEMBER = re.compile(r"[^=]*\bstatic\b[^=]*")
_SYMBOL_PRAGMA = re.compile(r"#pragma (GCC visibility push ?\( ?(hidden|internal)|redefine_extname)")


class _Verdict(Enum):
    NO_SYMBOL = auto()
    LOOKS_LIKE_C = auto()
    DOUBTFUL = auto()


class Declaration(NamedTuple):
    text: str
    raw: str  # with its attributes
    header: Header
    line: int
    scope: tuple[str, ...] = ()


class TypeDefinition(NamedTuple):
    text: str
    raw: str
    body: str | None  # between its braces


class Statements:
    def __init__(self, view: View, owner: Owner) -> None:
        self.types: list[TypeDefinition] = []
        self.declarations: list[Declaration] = []  # with C linkage, in headers that do not need libclang
        self.local: dict[str, list[str]] = {}  # by name, the heads of what is static, inline or defined in place
        self.maybe_c: set[Header] = set()
        self.needs_libclang: set[Header] = set()
        self.extern_templates: list[Declaration] = []

        self._owner = owner
        self._is_c = view.request.language == "c"
        self._splitter = Splitter(view.chunks)
        self._read(self._splitter.whole, "C" if self._is_c else "", ())
        # A pragma reaches past its own header.
        pragmas = any(chunk.header and _SYMBOL_PRAGMA.search(chunk.text) for chunk in view.chunks)
        if pragmas or not self._splitter.balanced:
            self.needs_libclang.update(filter(None, map(owner, view.entered)))
        self.declarations = [item for item in self.declarations if item.header not in self.needs_libclang]

    def _read(self, block: Block, outer_linkage: str, scope: tuple[str, ...]) -> None:
        for statement in self._splitter.split(block):
            text, linkage = statement.text, outer_linkage
            source = self._splitter.chunk(statement).header
            if wrapper := LINKAGE.match(text):
                linkage, text = wrapper[1], _as_extern(text[wrapper.end() :])
            if not text and statement.closed:
                self._read(statement.blocks[0], linkage, scope)
            elif statement.closed and NAMESPACE.fullmatch(text):
                if source:
                    self._read(statement.blocks[-1], linkage, (*scope, " ".join(text.split())))
            else:
                self._file(statement._replace(text=text) if wrapper else statement, source, linkage, scope)

    def _file(self, statement: Statement, source: Header | None, linkage: str, scope: tuple[str, ...]) -> None:
        if not scope:
            self._note_names(statement)
        header = self._owner(source)
        if header is None or (verdict := self._judge(statement)) is _Verdict.NO_SYMBOL:
            return
        declaration = Declaration(statement.text, statement.raw, header, self._splitter.line(statement), scope)
        if not (linkage or scope or "::" in statement.text):
            self.maybe_c.add(header)
        if verdict is _Verdict.DOUBTFUL or scope or linkage == "C++":
            self.needs_libclang.add(header)
            if re.match(r"extern\s+template\b", statement.text):
                self.extern_templates.append(declaration)
        elif linkage:
            self.declarations.append(declaration)
        elif header not in self.maybe_c:
            self.needs_libclang.add(header)

    def _note_names(self, statement: Statement) -> None:
        """Types, and what is defined in place, matter whichever header has them."""
        text = statement.text
        if alias := _ALIAS.match(text):
            self.types.append(TypeDefinition(f"typedef {alias[2]} {alias[1]}", statement.raw, None))
        elif _defines_type(statement) or _FORWARD.fullmatch(text):
            body = self._splitter.body(statement.blocks[0]) if statement.blocks else None
            self.types.append(TypeDefinition(text, statement.raw, body))
        # A GNU inline body is only a hint: the library has the function too.
        elif _is_local(statement) and "gnu_inline" not in statement.raw and (name := _DEFINED_NAME.search(text)):
            self.local.setdefault(name[1], []).append(text)

    def _judge(self, statement: Statement) -> _Verdict:
        text = statement.text
        if not self._is_c and _TEMPLATE.match(text):
            return _Verdict.DOUBTFUL if self._template_lacks_body(statement) else _Verdict.NO_SYMBOL
        if _NO_SYMBOL.match(text) or _FORWARD.fullmatch(text) or _is_local(statement):
            return _Verdict.NO_SYMBOL
        if _defines_type(statement):
            is_enum = "enum" in text.partition("{")[0].split()
            if not (self._is_c or is_enum) and self._has_members(statement):
                return _Verdict.DOUBTFUL
            if "typedef" in text or not ("(" in text or "extern" in text):
                return _Verdict.NO_SYMBOL
        if statement.blocks or (not self._is_c and _CXX_SYNTAX.search(without_defaults(text))):
            return _Verdict.DOUBTFUL
        return _Verdict.LOOKS_LIKE_C

    def _template_lacks_body(self, statement: Statement) -> bool:
        if statement.closed or re.search(r">\s*using\b", statement.text):
            return False
        is_class = re.search(r">\s*(class|struct|union)\b[^(]*$", statement.text)
        return not is_class or self._has_members(statement)

    def _has_members(self, statement: Statement) -> bool:
        """Whether a class declares a function or a static variable that it does not define."""
        for block in statement.blocks:
            body = self._splitter.body(block)
            if ("(" in body or "static" in body) and any(map(self._is_member, self._splitter.split(block))):
                return True
        return False

    def _is_member(self, member: Statement) -> bool:
        text = _ACCESS.sub("", member.text).strip()
        if member.closed:
            return False
        if _TYPE.match(text) and self._has_members(member):
            return True
        if _NO_SYMBOL.match(text) or _NO_MEMBER.match(text):
            return False
        return "(" in _NOT_A_CALL.sub("", text) or "operator" in text or _STATIC_MEMBER.fullmatch(text) is not None


def _as_extern(text: str) -> str:
    """What directly follows extern "C" is a declaration, as if it said `extern` itself."""
    is_type = text.startswith("typedef") or _FORWARD.fullmatch(text) or (_TYPE.match(text) and text.endswith("{}"))
    return text if not text or is_type or text.startswith(("extern", "namespace", "template")) else f"extern {text}"


def _defines_type(statement: Statement) -> bool:
    text = statement.text
    if "typedef" in text and _TYPEDEF.search(text):
        return True
    return bool(statement.blocks and not statement.closed and _TYPE.match(text))


def _is_local(statement: Statement) -> bool:
    text = statement.text
    if statement.closed or (("static" in text or "inline" in text or "constexpr" in text) and _LOCAL.match(text)):
        return True
    return "=" in text and "operator" not in text and _INITIALIZED.match(text) is not None


def without_defaults(text: str) -> str:
    """A prototype without its default arguments."""
    return _DEFAULT.sub("", text) if "=" in text else text
