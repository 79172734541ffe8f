"""Finds what a header needs but does not include, from the compiler's complaint."""

from __future__ import annotations

import os
import re
from collections.abc import Iterator

from stubgen.read.headers.frontend import Rejected, Request
from stubgen.read.headers.source import WORD, Header
from stubgen.read.headers.tree import Tree

_UNKNOWN_NAME = re.compile(
    r"not name a|not (been )?declared|unknown type|undeclared|no (type|template|member) named|not a member|"
    r"incomplete|undefined template|expected|declared void|implicit|defaults to|without previous declaration"
)
C_LIBRARY = (
    *("limits.h", "pthread.h", "setjmp.h", "signal.h", "stdio.h", "stdlib.h", "string.h", "sys/socket.h"),
    *("sys/time.h", "sys/types.h", "time.h", "unistd.h", "wchar.h"),
)
_CXX_LIBRARY = (
    *("algorithm", "array", "atomic", "chrono", "cstdint", "deque", "functional", "limits", "list", "map", "memory"),
    *("mutex", "optional", "set", "sstream", "stdexcept", "string", "unordered_map", "unordered_set", "vector"),
)
_KEYWORDS = re.compile(r"int|char|void|long|short|const|struct|class|enum|extern|unsigned|bool|float|double|typedef")


def remedies(error: Rejected, request: Request, tree: Tree) -> Iterator[tuple[str, ...]]:
    """Headers that might mend the error if they came first, the likeliest first."""
    if _UNKNOWN_NAME.search(error.cause):
        yield from _providers(error, request, tree)
    elif "#error" not in _line(error).replace(" ", ""):
        return
    # It may be a part of another header, and work only from there.
    if len(request.tops) == 1 and error.header in request.tops:
        yield from ((header.name,) for header in tree.inputs if error.header in header.includes)


def umbrella(error: Rejected, request: Request, tree: Tree) -> tuple[str, ...]:
    """The widest header that brings an unknown name. An SDK may expect its clients to include that one first."""
    if not _UNKNOWN_NAME.search(error.cause):
        return ()
    providers = {_provider(name, list(tree.inputs), types=True) for name in _quoted(error)}
    bringing = (header for header in tree.inputs if header not in request.tops and providers & header.closure)
    widest = max(bringing, key=lambda header: len(header.closure), default=None)
    return (widest.name,) if widest else ()


def _quoted(error: Rejected) -> list[str]:
    return [name for text in re.findall(r"'([^']*)'", error.cause) for name in WORD.findall(text)]


def _line(error: Rejected) -> str:
    return "".join(error.header.text.split("\n")[max(error.line - 1, 0) : error.line])


def _providers(error: Rejected, request: Request, tree: Tree) -> Iterator[tuple[str, ...]]:
    line = _line(error)[:1000]
    quoted = _quoted(error)
    if request.language == "c++" and ("std" in quoted or "std::" in line):
        yield _CXX_LIBRARY
    strangers = [header for header in tree.inputs if header not in error.header.closure]
    strangers.sort(key=lambda header: -len(os.path.commonpath([header.name, error.header.name])))
    for name in dict.fromkeys([*quoted, *WORD.findall(line)]):
        if not _KEYWORDS.fullmatch(name) and (provider := _provider(name, strangers, types=name in quoted)):
            yield (provider.name,)
    yield C_LIBRARY


def _provider(name: str, headers: list[Header], *, types: bool) -> Header | None:
    word = re.escape(name)
    defines = re.compile(
        rf"\btypedef\b[^;{{}}]*\b{word}\s*[;)\[(,]|\}}[^;{{}}()]*\b{word}\s*[;,]|\b{word}\s*=[^=]|"
        rf"\bnamespace\s+{word}\b|\b(struct|class|union|enum)\s+(\w+\s+)?{word}\s*[{{:]|\benum\b[^;}}]*[{{,]\s*{word}\s*[,}}]"
    )
    mentioning = [header for header in headers if name.encode() in header.content]
    return next((h for h in mentioning if name in h.directives.defines or (types and defines.search(h.code))), None)
