"""C types: pycparser's trees as small values that can be resolved and spelled.

Typedefs are parsed only when a prototype uses them, which is a small part of what the headers define.
"""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator, Sequence
from typing import Any, Literal, NamedTuple

from pycparser import c_ast, c_generator, c_parser

from stubgen.read.headers.source import WORD
from stubgen.read.headers.statements import ATTRIBUTE

INTEGERS = {"char", "short", "int", "long", "signed", "unsigned", "_Bool", "bool", "wchar_t", "char16_t", "char32_t"}
FLOATS = ("float", "double", "long double")
_BUILT_IN = {"__builtin_va_list"}
_BUILT_IN_CXX = {"bool", "wchar_t", "char16_t", "char32_t"}
_TAG = re.compile(
    r"\b(struct|union|class|enum)(?:\s+class\b|\s+struct\b)?\s*(\w*)\s*(?:final\b)?\s*(?::[^{]*)?(\{\}|$)"
)


class Unreadable(Exception):
    """pycparser cannot read this, so libclang must."""


class CType(NamedTuple):
    kind: Literal["name", "pointer", "array", "function"]
    text: str = ""  # the name, or an array's bound
    qualifiers: tuple[str, ...] = ()
    inner: CType | None = None
    parameters: tuple[tuple[str, CType], ...] = ()
    variadic: bool = False

    @property
    def target(self) -> CType:
        assert self.inner is not None
        return self.inner

    def spell(self, name: str = "") -> str:
        if self.kind == "name":
            return " ".join((*self.qualifiers, self.text)) + (" " if name[:1] not in "[" else "") + name
        if self.kind == "pointer":
            name = "*" + " ".join((*self.qualifiers, name)).rstrip()
            return self.target.spell(f"({name})" if self.target.kind in ("array", "function") else name)
        if self.kind == "array":
            return self.target.spell(f"{name}[{self.text}]")
        parameters = [kind.spell(label) for label, kind in self.parameters] + ["..."] * self.variadic
        return self.target.spell(f"{name}({', '.join(parameters) or 'void'})")


def from_node(node: Any) -> CType:
    if isinstance(node, c_ast.TypeDecl):
        inner = node.type
        if isinstance(inner, c_ast.IdentifierType):
            return CType("name", " ".join(inner.names), _qualifiers(node))
        if isinstance(inner, (c_ast.Struct, c_ast.Union, c_ast.Enum)) and inner.name:
            return CType("name", f"{type(inner).__name__.lower()} {inner.name}", _qualifiers(node))
    elif isinstance(node, c_ast.PtrDecl):
        return CType("pointer", "", _qualifiers(node), from_node(node.type))
    elif isinstance(node, c_ast.ArrayDecl):
        return CType("array", c_generator.CGenerator().visit(node.dim) if node.dim else "", (), from_node(node.type))
    elif isinstance(node, c_ast.FuncDecl):
        listed = node.args.params if node.args else []
        if any(isinstance(item, c_ast.ID) for item in listed):
            raise Unreadable
        parameters = [(p.name or "", from_node(p.type)) for p in listed if not isinstance(p, c_ast.EllipsisParam)]
        variadic = len(parameters) < len(listed)
        if parameters == [("", CType("name", "void"))]:
            parameters = []
        return CType("function", "", (), from_node(node.type), tuple(parameters), variadic)
    raise Unreadable


def _qualifiers(node: Any) -> tuple[str, ...]:
    return tuple(word for word in ("const", "volatile", "_Atomic") if word in node.quals) if node.quals else ()


def _canonical_words(text: str) -> str:
    words = text.split()
    if not set(words) <= {"char", "short", "int", "long", "signed", "unsigned"}:
        return text
    sign = "unsigned " if "unsigned" in words else "signed " if {"signed", "char"} <= set(words) else ""
    return sign + (" ".join(word for word in words if word in ("char", "short", "long")) or "int")


def _declared_names(text: str) -> list[str]:
    """The names that a typedef defines. A wrong guess only makes pycparser fail."""
    text = re.sub(r"\[[^\]]*\]", "", text)
    if "(" in text:
        found = re.match(r"[^(]*\(\s*\*[\s*]*(?:const\s+)?(\w+)|[^(]*\(\s*(\w+)\s*\)\s*\(|[^(]*?(\w+)\s*\(", text)
        return [found[1] or found[2] or found[3]] if found else []
    return re.findall(r"(\w+)\s*(?:,|$)", text)


class Types:
    def __init__(self, definitions: Iterable[tuple[str, list[str]]], *, is_c: bool) -> None:
        self.is_c = is_c
        self.typedefs: dict[str, str] = {}
        self.tags: dict[str, tuple[str, str | None]] = {}  # the keyword, and the body if the type is complete
        self._parsed: dict[str, CType] = {}
        self._canonical: dict[CType, CType] = {}
        self._parser = c_parser.CParser()
        for text, bodies in definitions:
            tag = _TAG.search(text)
            names = _declared_names(text) if "typedef" in text else []
            if tag and (bodies or not names):
                keyword, name = tag[1].replace("class", "struct"), tag[2] or "".join(names[:1])
                if bodies or name not in self.tags:
                    self.tags[name] = keyword, bodies[0] if bodies else None
                text = f"{text[: tag.start()]}{keyword} {name} {text[tag.end() :]}"
            elif forward := re.search(r"\b(struct|union)\s+(\w+)", text):
                self.tags.setdefault(forward[2], (forward[1], None))
            for name in names:
                self.typedefs.setdefault(name, text)

    def parse(self, statements: Sequence[str]) -> list[tuple[int, Any]]:
        """pycparser's declarations, each with the index of its statement."""
        source = ";\n".join(" ".join(statement.split()) for statement in statements)
        source = re.sub(r"\b(__restrict(__)?|restrict|register)\b|\b__(const|volatile|signed)(__)?\b", r"\3", source)
        words = set(WORD.findall(source))
        known = {word for word in words if word in self.typedefs or word in _BUILT_IN}
        if not self.is_c:
            bare = set(WORD.findall(re.sub(r"\b(struct|union|enum)\s+\w+|\w+\s*\((?!\s*\*)", "", source)))
            known |= {word for word in bare if word in self.tags or word in _BUILT_IN_CXX}
        names = ", ".join(known | {"stubgen_type"})
        try:
            tree = self._parser.parse(f"typedef int {names};\n{source};")
        except (c_parser.ParseError, RecursionError, AssertionError):
            raise Unreadable from None
        return [(node.coord.line - 2, node) for node in tree.ext if node.coord.line > 1]

    def definition(self, name: str) -> CType | None:
        """What a typedef stands for."""
        if name in self.typedefs and name not in self._parsed:
            text = re.sub(r"\bnoexcept\b|\bthrow\s*\(\s*\)", "", self.typedefs[name])
            for _, node in self.parse([text]):
                if isinstance(node, c_ast.Typedef):
                    self._parsed.setdefault(node.name, from_node(node.type))
            if name not in self._parsed:
                raise Unreadable
        return self._parsed.get(name)

    def chain(self, kind: CType) -> Iterator[CType]:
        """A type, then what each of its typedefs stands for."""
        for _ in range(200):
            yield kind
            following = self.definition(kind.text) if kind.kind == "name" else None
            if following is None or following == kind:
                return
            kind = _qualified(following, kind.qualifiers)
        raise Unreadable

    def resolve(self, kind: CType) -> CType:
        *_, last = self.chain(kind)
        return last

    def canonical(self, kind: CType) -> CType:
        if kind not in self._canonical:
            found = self.resolve(kind)
            if found.kind == "name":
                found = found._replace(text=_canonical_words(found.text))
            else:
                parameters = tuple(("", _decayed(self.canonical(parameter))) for _, parameter in found.parameters)
                found = found._replace(inner=self.canonical(found.target), parameters=parameters)
            self._canonical[kind] = found
        return self._canonical[kind]

    def tag(self, kind: CType) -> tuple[str, str | None]:
        """The keyword and body of a resolved struct, union or enum. Any other type has no keyword."""
        keyword, _, name = kind.text.rpartition(" ")
        if keyword in ("struct", "union", "enum"):
            return self.tags.get(name, (keyword, None))
        return self.tags.get(kind.text, ("", None)) if kind.kind == "name" else ("", None)

    def enumerators(self, body: str) -> list[str]:
        flat = ATTRIBUTE.sub(" ", body)
        while "(" in flat and (shorter := re.sub(r"\([^()]*\)", "", flat)) != flat:
            flat = shorter
        return re.findall(r"(?:^|,)\s*([A-Za-z_]\w*)", flat)

    def scalars(self, body: str, depth: int = 0) -> set[str]:
        """The floating-point types in a struct, with "" for every other scalar."""
        found = set()
        for _, member in self.parse([text for text in ATTRIBUTE.sub(" ", body).split(";") if text.strip()]):
            kind = self.resolve(from_node(member.type))
            while kind.kind == "array":
                kind = self.resolve(kind.target)
            keyword, inner = self.tag(kind)
            if keyword in ("struct", "union") and inner and depth < 50:
                found |= self.scalars(inner, depth + 1)
            else:
                found.add(kind.text if kind.text in FLOATS else "")
        return found


def _qualified(kind: CType, qualifiers: tuple[str, ...]) -> CType:
    if not qualifiers:
        return kind
    if kind.kind == "array":
        return kind._replace(inner=_qualified(kind.target, qualifiers))
    return kind._replace(qualifiers=tuple(sorted({*kind.qualifiers, *qualifiers})))


def _decayed(kind: CType) -> CType:
    if kind.kind in ("array", "function"):
        return CType("pointer", inner=kind.target if kind.kind == "array" else kind)
    return kind._replace(qualifiers=()) if kind.qualifiers else kind
