"""The types that a translation unit defines.

A typedef is parsed only when a prototype uses it, which is a small part of what the headers define.
"""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator
from functools import cache
from typing import NamedTuple

from stubgen.read.headers.c.ctype import FLOATS, SIZES_AND_SIGNS, CType, Unreadable
from stubgen.read.headers.c.parser import Parser
from stubgen.read.headers.c.splitter import ATTRIBUTE
from stubgen.read.headers.c.statements import TypeDefinition

_BUILT_IN = ("__builtin_va_list",)
_BUILT_IN_CXX = ("bool", "wchar_t", "char16_t", "char32_t")
_INTEGERS = {*SIZES_AND_SIGNS, "_Bool", *_BUILT_IN_CXX}
_TAG = re.compile(
    r"\b(struct|union|class|enum)\b(?:\s+(?:class|struct)\b)?\s*(\w*)(?:\s*final\b)?\s*(:[^{]*)?(?:\{\}|$)"
)
_MENTIONED_TAG = re.compile(r"\b(struct|union)\s+(\w+)")
_FUNCTION_TYPEDEF = re.compile(r"[^(]*\(\s*\*[\s*]*(?:const\s+)?(\w+)|[^(]*\(\s*(\w+)\s*\)\s*\(|[^(]*?\b(\w+)\s*\(")
_CHANGES_THE_TYPE = re.compile(r"__attribute.*\b_*(vector_size|mode)_*\s*\(", re.DOTALL)
_NO_THROW = re.compile(r"\bnoexcept\b|\bthrow\s*\(\s*\)")
_DEEPEST = 200


class Tag(NamedTuple):
    keyword: str = ""  # struct, union or enum; empty for any other type
    body: str | None = None  # None where it is not defined
    derived: bool = False


class Types:
    def __init__(self, definitions: Iterable[TypeDefinition], *, is_c: bool) -> None:
        # What each typedef says: nothing for a built-in type, and None for one that only libclang can read.
        self._typedefs: dict[str, str | None] = dict.fromkeys(_BUILT_IN + _BUILT_IN_CXX * (not is_c), "")
        self._tags: dict[str, Tag] = {}
        self.parser = Parser(self._typedefs, () if is_c else self._tags)
        self.chain = cache(self._chain)
        self.canonical = cache(self._canonical)
        self.weight = cache(self._weight)
        for definition in definitions:
            self._add(definition)

    def _add(self, definition: TypeDefinition) -> None:
        text, raw, body = definition
        names = _declared_names(text) if "typedef" in text else []
        if (body is not None or not names) and (tag := _TAG.search(text)):
            keyword, name = tag[1].replace("class", "struct"), tag[2] or "".join(names[:1])
            if body is not None or name not in self._tags:
                self._tags[name] = Tag(keyword, body, bool(tag[3]))
            text = f"{text[: tag.start()]}{keyword} {name} {text[tag.end() :]}"
        elif mentioned := _MENTIONED_TAG.search(text):
            self._tags.setdefault(mentioned[2], Tag(mentioned[1]))
        for name in names:
            self._typedefs.setdefault(name, None if _CHANGES_THE_TYPE.search(raw) else text)

    def _meaning(self, name: str) -> CType | None:
        """What a typedef stands for."""
        text = self._typedefs.get(name, "")
        if text == "":
            return None
        meaning = dict(self.parser.parse(_NO_THROW.sub("", text))).get(name) if text else None
        if meaning is None:
            raise Unreadable
        return meaning

    def _chain(self, kind: CType) -> tuple[CType, ...]:
        """A type, then what each of its typedefs stands for."""
        if kind.kind == "name" and kind.qualifiers:
            return tuple(link.qualified(kind.qualifiers) for link in self.chain(kind._replace(qualifiers=())))
        meaning = self._meaning(kind.text) if kind.kind == "name" else None
        return (kind,) if meaning in (None, kind) else (kind, *self.chain(meaning))

    def resolve(self, kind: CType) -> CType:
        return self.chain(kind)[-1]

    def _canonical(self, kind: CType) -> CType:
        found = self.resolve(kind)
        if found.kind == "name":
            return found._replace(text=_canonical_words(found.text))
        parameters = tuple(("", self.canonical(parameter).decayed()) for _, parameter in found.parameters)
        return CType(found.kind, found.text, found.qualifiers, self.canonical(found.target), parameters, found.variadic)

    def _weight(self, kind: CType) -> int:
        """How many types it is made of. A few typedefs can multiply that beyond what can be spelled."""
        found = self.resolve(kind)
        parts = (found.target, *(parameter for _, parameter in found.parameters)) if found.inner else ()
        return 1 + sum(map(self.weight, parts))

    def tag(self, resolved: CType) -> Tag:
        if resolved.kind != "name":
            return Tag()
        keyword, _, name = resolved.text.rpartition(" ")
        if keyword in ("struct", "union", "enum"):
            return self._tags.get(name, Tag(keyword))
        return self._tags.get(resolved.text, Tag())

    def is_complete(self, resolved: CType) -> bool:
        tag = self.tag(resolved)
        open_array = resolved.kind == "array" and not resolved.text
        return not open_array and (tag.body is not None or tag.keyword in ("", "enum"))

    def scalars(self, tag: Tag, depth: int = 0) -> Iterator[str]:
        """The floating-point types in a plain struct, with "" for every other scalar."""
        if tag.body is None or tag.derived or depth > _DEEPEST or "{" in tag.body or "=" in tag.body:
            raise Unreadable
        for member in filter(str.strip, re.sub(r":[^;,]*", "", ATTRIBUTE.sub(" ", tag.body)).split(";")):
            if "~" in member or "&" in member or re.search(r"\b(virtual|public|protected|private)\b", tag.body):
                raise Unreadable
            for _, kind in self.parser.parse(member):
                resolved = self.resolve(kind)
                while resolved.kind == "array":
                    resolved = self.resolve(resolved.target)
                inner = self.tag(resolved)
                if inner.keyword in ("struct", "union"):
                    yield from self.scalars(inner, depth + 1)
                else:
                    yield resolved.text if resolved.text in FLOATS else ""


def is_integer(resolved: CType) -> bool:
    return resolved.kind == "name" and _INTEGERS.issuperset(resolved.text.split())


def enumerators(body: str) -> list[str]:
    flat = ATTRIBUTE.sub(" ", body)
    while "(" in flat and (shorter := re.sub(r"\([^()]*\)", "", flat)) != flat:
        flat = shorter
    return re.findall(r"(?:^|,)\s*([A-Za-z_]\w*)", flat)


def _canonical_words(text: str) -> str:
    words = text.split()
    if not SIZES_AND_SIGNS.issuperset(words):
        return text
    sign = "unsigned " if "unsigned" in words else "signed " if {"signed", "char"} <= set(words) else ""
    return sign + (" ".join(word for word in words if word in ("char", "short", "long")) or "int")


def _declared_names(text: str) -> list[str]:
    """The names that a typedef defines. A wrong guess only sends the header to libclang."""
    if "[" in text:
        text = re.sub(r"\[[^\]]*\]", "", text)
    if "(" in text:
        found = _FUNCTION_TYPEDEF.match(text)
        return [found[1] or found[2] or found[3]] if found else []
    return [words[-1] for part in text.replace("*", " ").split(",") if (words := part.split())]
