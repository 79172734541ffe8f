"""One header, and what can be told from its text before any preprocessor has seen it."""

from __future__ import annotations

import codecs
import hashlib
import re
from collections.abc import Callable
from functools import cached_property
from typing import NamedTuple

from stubgen.files import read_source

_COMMENT_OR_STRING = re.compile(r'/\*(?s:.*?)(?:\*/|\Z)|//[^\n]*|"[^"\\\n]*(?:\\.[^"\\\n]*)*"?|\'\\?"\'')
_DIRECTIVE = re.compile(r"\n[ \t]*#[ \t]*(\w*)([^\n]*)")
_INCLUDED = re.compile(r'\s*(?:"([^"]+)"|<([^>]+)>)')
_NO_CODE = re.compile(r'(extern\s*"C"\s*\{?|\};?)?')
_LANGUAGE_MACROS = frozenset({"__cplusplus", "__STDC_VERSION__"})
_ONLY_CXX = re.compile(r"(ifdef|if\s+defined)[\s(]+__cplusplus[\s)]*")
_ALIAS = re.compile(r"[A-Za-z]\w*|\([^()]*\)\s*[A-Za-z]\w*\s*\(.*\)")
WORD = re.compile(r"[A-Za-z_$][\w$]*")

# The second byte of some GBK characters is a backslash. At the end of a // comment it would hide the next line.
_GBK_ENDS_IN_BACKSLASH = re.compile(rb"//(?:[\0-\t\v\f\x0e-\x7f]|[\x81-\xfe][\x40-\xfe])*[\x81-\xfe]\\(?=[ \t]*\r?\n)")

# Generated headers say which file a line came from. The compiler would then not say which header declares what.
_OTHER_FILE = re.compile(rb'\n[ \t]*#[ \t]*(?:line[ \t]+\w+|\d+)[ \t]+"[^"\n]*"[ \t\d]*')


class Directives(NamedTuple):
    includes: tuple[tuple[str, bool], ...]  # each name, and whether it is in quotes
    defines: dict[str, str]
    undefines: set[str]  # of others' macros
    gates: frozenset[str]  # the macros that decide whether some of its code is seen
    differs_in_c: bool  # C may see code that C++ does not

    @property
    def aliases(self) -> list[str]:
        """Its macros that could give something another name."""
        return [name for name, value in self.defines.items() if _ALIAS.fullmatch(value)]

    @property
    def spelled_names(self) -> list[tuple[str, bool]]:
        """The headers that its macros stand for, as in `#define PLUGIN_H <sdk/plugin.h>`."""
        found = (_INCLUDED.fullmatch(value) for value in self.defines.values() if ".h" in value)
        return [(name[1] or name[2], name[1] is not None) for name in found if name]


class Header:
    def __init__(self, path: str) -> None:
        self.path = path
        self.content = read_source(path, limit_mb=64)
        if not self.content.isascii() and re.search(rb"\\[ \t]*\r?\n", self.content):
            self.content = _GBK_ENDS_IN_BACKSLASH.sub(rb"\g<0>.", self.content)
        without, found = _OTHER_FILE.subn(b"\n", b"\n" + self.content.removeprefix(codecs.BOM_UTF8))
        if found:
            self.content = without[1:]
        self.digest = hashlib.sha256(self.content).digest()
        self.name = ""  # its path under the gathered include folder
        self.includes: list[Header] = []

    @cached_property
    def text(self) -> str:
        return self.content.decode("utf-8-sig", "surrogateescape").replace("\r\n", "\n").replace("\r", "\n")

    @cached_property
    def code(self) -> str:
        return _COMMENT_OR_STRING.sub(
            lambda match: " " if match[0][0] == "/" else match[0], self.text.replace("\\\n", "")
        )

    @cached_property
    def directives(self) -> Directives:
        return _scan(self.code)

    @cached_property
    def words(self) -> frozenset[str]:
        """But for its own macros."""
        return frozenset(WORD.findall(self.code)).difference(self.directives.defines)

    @property
    def is_blank(self) -> bool:
        """It holds nothing but whole comments, as a placeholder does."""
        return not self.code.strip() and self.content.rfind(b"/*") <= self.content.rfind(b"*/")

    @property
    def is_guarded(self) -> bool:
        return not self.directives.gates.isdisjoint(self.directives.defines) or "pragma once" in self.code

    @property
    def may_be_c(self) -> bool:
        return not self.path.lower().endswith((".hh", ".hpp", ".hxx", ".h++"))

    @cached_property
    def closure(self) -> frozenset[Header]:
        """Itself, and every header that it may include."""
        reached, queue = {self}, [self]
        for header in queue:
            fresh = [included for included in header.includes if included not in reached]
            reached.update(fresh)
            queue += fresh
        return frozenset(reached)


# Gives the header that answers for the text of a file, or None where that text is not to be stubbed.
Owner = Callable[[Header | None], Header | None]


def _scan(code: str) -> Directives:
    includes, defines = [], {}
    gates: set[str] = set()
    undefines: set[str] = set()
    differs_in_c = False
    conditions: list[str] = []  # for each open #if, all its tests so far
    parts = _DIRECTIVE.split("\n" + code)
    for word, rest, following in zip(parts[1::3], parts[2::3], parts[3::3], strict=True):
        has_code = not _NO_CODE.fullmatch(following.strip())
        if word.startswith("if"):
            conditions.append(f"{word} {rest}")
        elif word.startswith("el") and conditions:
            conditions[-1] += f" else {rest}"
        elif word == "endif" and conditions:
            conditions.pop()
        elif word == "define" and (macro := WORD.search(rest)):
            defines[macro[0]] = rest[macro.end() :].strip()
        elif word == "undef":
            undefines.add(rest.strip())
        elif word == "include" and (included := _INCLUDED.match(rest)):
            includes.append((included[1] or included[2], included[1] is not None))
            has_code |= included[1] is not None
        if has_code and conditions:
            tested = WORD.findall(" ".join(conditions))
            gates.update(tested)
            differs_in_c |= not _LANGUAGE_MACROS.isdisjoint(tested) and not any(map(_ONLY_CXX.fullmatch, conditions))
    return Directives(tuple(includes), defines, undefines - defines.keys(), frozenset(gates), differs_in_c)
