"""Parses one C declaration into names and types.

pycparser does that. But nearly all of a real SDK's prototypes hold only words and stars, and use the same few types
over and over, so those take a shortcut that is twenty times quicker.
"""

from __future__ import annotations

import re
from collections.abc import Container
from functools import cache, cached_property
from typing import Any

from stubgen.read.headers.c.ctype import QUALIFIERS, SIZES_AND_SIGNS, CType, Unreadable, function_type
from stubgen.read.headers.source import WORD

_ARITHMETIC = SIZES_AND_SIGNS | {"void", "float", "double", "_Bool"}
_TAG_KEYWORDS = ("struct", "union", "enum")
_NOT_NAMES = {*_ARITHMETIC, *QUALIFIERS, *_TAG_KEYWORDS, "_Complex", "__complex__", "__int128"}
_GNU_WORDS = re.compile(r"\b(?:__restrict(?:__)?|restrict|register)\b|\b__(const|volatile|signed)(?:__)?\b")
_PLAIN = re.compile(r"(?:extern |typedef )?([\w *]+)(?:\(([\w *,]*)\))?", re.ASCII)
_TAG_OR_CALL = re.compile(r"\b(?:struct|union|enum)\s+\w+|\b\w+\s*\((?!\s*\*)")

Named = tuple[str, CType]


class Parser:
    def __init__(self, typedefs: Container[str], bare_tags: Container[str]) -> None:
        """`bare_tags` name types too, as in C++, unless they follow their keyword or name a function."""
        self._typedefs = typedefs
        self._bare_tags = bare_tags
        self._plain_named = cache(self._split_name)

    def parse(self, text: str) -> list[Named]:
        if "__" in text or "restrict" in text or "register" in text:
            text = _GNU_WORDS.sub(r"\1", text)
        text = " ".join(text.split())
        found = self.by_shortcut(text)
        return [found] if found else self.by_pycparser(text)

    def by_shortcut(self, text: str) -> Named | None:
        plain = _PLAIN.fullmatch(text)
        head = self._plain_named(plain[1]) if plain else None
        if not (plain and head and head[0]):
            return None
        if plain[2] is None:
            return head
        listed = [self._plain_named(part) for part in plain[2].split(",")] if plain[2].strip() else []
        parameters = [parameter for parameter in listed if parameter]
        return (head[0], function_type(head[1], parameters)) if len(parameters) == len(listed) else None

    def _split_name(self, text: str) -> Named | None:
        """Words and stars, as a type with or without a name after it."""
        words = text.replace("*", " * ").split()
        if kind := self._plain_type(words):
            return "", kind
        kind = self._plain_type(words[:-1])
        return (words[-1], kind) if kind and words[-1].isidentifier() and words[-1] not in _NOT_NAMES else None

    def _plain_type(self, words: list[str]) -> CType | None:
        base, *pointers = (part.split() for part in " ".join(words).split("*"))
        names = [word for word in base if word not in QUALIFIERS]
        if not self._is_type(names) or any(word not in QUALIFIERS for part in pointers for word in part):
            return None
        kind = CType("name", " ".join(names), _qualifiers(base))
        for part in pointers:
            kind = CType("pointer", "", _qualifiers(part), kind)
        return kind

    def _is_type(self, words: list[str]) -> bool:
        if len(words) == 1 and (words[0] in self._typedefs or words[0] in self._bare_tags):
            return True
        return (len(words) == 2 and words[0] in _TAG_KEYWORDS) or (bool(words) and _ARITHMETIC.issuperset(words))

    @cached_property
    def _pycparser(self) -> Any:
        from pycparser.c_parser import CParser

        return CParser()

    def by_pycparser(self, text: str) -> list[Named]:
        from pycparser.c_parser import ParseError

        known = {word for word in WORD.findall(text) if word in self._typedefs}
        known |= {word for word in WORD.findall(_TAG_OR_CALL.sub("", text)) if word in self._bare_tags}
        try:
            tree = self._pycparser.parse(f"typedef int {', '.join(known)};" * bool(known) + text + ";")
            return [(node.name, _from_node(node.type)) for node in tree.ext[len(known) :] if node.name]
        except (ParseError, RecursionError, AssertionError, AttributeError):
            raise Unreadable from None


def _qualifiers(words: Container[str]) -> tuple[str, ...]:
    return tuple(word for word in QUALIFIERS if word in words)


def _from_node(node: Any) -> CType:
    from pycparser import c_ast, c_generator

    match node:
        case c_ast.TypeDecl(type=c_ast.IdentifierType(names=names)):
            return CType("name", " ".join(names), _qualifiers(node.quals or ()))
        case c_ast.TypeDecl(type=c_ast.Struct() | c_ast.Union() | c_ast.Enum() as tag) if tag.name:
            return CType("name", f"{type(tag).__name__.lower()} {tag.name}", _qualifiers(node.quals or ()))
        case c_ast.PtrDecl():
            return CType("pointer", "", _qualifiers(node.quals or ()), _from_node(node.type))
        case c_ast.ArrayDecl():
            bound = c_generator.CGenerator().visit(node.dim) if node.dim else ""
            return CType("array", "" if bound == "*" else bound, (), _from_node(node.type))
        case c_ast.FuncDecl():
            listed = node.args.params if node.args else []
            typed = [item for item in listed if not isinstance(item, c_ast.EllipsisParam)]
            if not any(isinstance(item, c_ast.ID) for item in typed):
                parameters = [(item.name or "", _from_node(item.type)) for item in typed]
                return function_type(_from_node(node.type), parameters, variadic=len(typed) < len(listed))
    raise Unreadable
