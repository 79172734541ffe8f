"""Runs the target's compiler over gathered headers: to preprocess them, and to vouch for them."""

from __future__ import annotations

import hashlib
import itertools
import os
import re
from collections.abc import Sequence
from functools import cached_property
from typing import NamedTuple

from stubgen.errors import StubgenError
from stubgen.model import Language
from stubgen.read.headers.source import Header
from stubgen.read.headers.tree import Tree
from stubgen.read.options import ReadOptions
from stubgen.toolchain import run_tool

_SECONDS = {"-E": 10, "-fsyntax-only": 60, "-S": 60}
_LIMITS = ["sh", "-c", 'ulimit -c 0; ulimit -f 262144; ulimit -v 3145728; exec "$@"', "sh"]  # 128 MB out, 3 GB
_FLAGS: dict[Language, list[str]] = {
    "c": ["-Werror=implicit-int", "-Werror=implicit-function-declaration"],
    "c++": ["-w"],
}
_PRELUDE = ("stdarg.h", "stdbool.h", "stddef.h", "stdint.h")
_MARKER = re.compile(r'\n# (\d+) "([^"\\\n]*(?:\\.[^"\\\n]*)*)"[^\n]*')
_ERROR = re.compile(r"^(.+?):(\d+):(?:\d+:)? (?:fatal )?error: (.*)", re.MULTILINE)
_NOT_FOUND = re.compile(r"(.*): No such file or directory|'(.*)' file not found.*")


class Request(NamedTuple):
    """One translation unit."""

    language: Language
    defines: tuple[str, ...]
    context: tuple[str, ...]  # what the headers need but do not include
    tops: tuple[Header, ...]

    @property
    def preamble(self) -> str:
        pairs = (define.partition("=") for define in self.defines)
        lines = [f"#define {name} {value if equals else 1}".rstrip() for name, equals, value in pairs]
        names = dict.fromkeys((*_PRELUDE, *self.context, *(header.name for header in self.tops)))
        return "\n".join([*lines, *(f"#include <{name}>" for name in names)]) + "\n"


class Rejected(StubgenError):
    """A compiler's error in a header."""

    def __init__(self, cause: str, header: Header, line: int = 0) -> None:
        super().__init__(cause, f"{header.path}:{line}" if line else header.path)
        self.header = header
        self.line = line

    def is_past(self, other: Rejected) -> bool:
        return self.header is other.header and self.line > other.line


class Chunk(NamedTuple):
    header: Header | None  # None for the system's headers
    line: int  # of the text's first character, which is the newline that ends a line marker
    text: str


class View:
    """Headers as the preprocessor gives them."""

    def __init__(self, request: Request, output: str, frontend: Frontend) -> None:
        self.request = request
        parts = _MARKER.split("\n" + output)
        paths = {name: _unescape(name) for name in dict.fromkeys(parts[2::3])}
        headers = {name: frontend.header(path) for name, path in paths.items()}
        self.chunks = [
            Chunk(headers[name], int(line) - 1, text)
            for line, name, text in zip(parts[1::3], parts[2::3], parts[3::3], strict=True)
            if text and not text.isspace()
        ]
        self.entered = [header for header in headers.values() if header]
        self.system_files = [path for path in paths.values() if os.path.isabs(path) and not path.endswith("//")]

    @cached_property
    def digest(self) -> str:
        return hashlib.sha256("".join(chunk.text for chunk in self.chunks).encode("latin-1")).hexdigest()

    @cached_property
    def system_text(self) -> str:
        return "".join(chunk.text for chunk in self.chunks if chunk.header is None)

    @property
    def needs_libstdcxx(self) -> bool:
        """The C library's wrappers, such as <cstdint>, bring no code. The rest of libstdc++ has classes."""
        return "class " in self.system_text


def _unescape(name: str) -> str:
    if "\\" in name:
        name = name.encode("latin-1").decode("unicode_escape")
    return os.fsdecode(name.encode("latin-1"))


class Frontend:
    def __init__(self, tree: Tree, options: ReadOptions) -> None:
        self.tree = tree
        self.toolchain = options.toolchain
        self.workspace = options.workspace
        self.cancelled = False  # set from another thread, once the result is no longer wanted
        self._runs = itertools.count()

    def header(self, path: str) -> Header | None:
        """The header at a path that a compiler names. A forwarding header is none."""
        name = os.path.normpath(path).removeprefix(self.workspace + "/").removeprefix("include/")
        header = self.tree.places.get(name)
        return header if header and header.name == name else None

    def rejection(self, request: Request, path: str, line: int, cause: str) -> Rejected:
        """A compiler's error, moved from the gathered copy to the user's file."""
        if missing := _NOT_FOUND.fullmatch(cause):
            cause = f"{missing[1] or missing[2]}: no such file (give its folder with -I, or as another input)"
        elif "dynamic exception spec" in cause:
            cause += ' (set CXX="g++ -std=gnu++14")'
        if header := self.header(path):
            return Rejected(cause, header, line)
        last = request.tops[-1]
        if os.path.isabs(path):
            return Rejected(f"{cause} (in {path}:{line})", last)
        return Rejected(cause, last, max(len(last.text.splitlines()), 1))

    def preprocess(self, request: Request) -> View:
        return View(request, self._run(request, "-E"), self)

    def predefined(self, request: Request) -> dict[str, str]:
        """The compiler's macros that are numbers."""
        return dict(re.findall(r"#define (\w+) (\d+)\n", self._run(request, "-E", flags=["-dM"])))

    def assemble(self, request: Request, addition: str) -> str:
        return self._run(request, "-S", addition)

    def evaluate(self, request: Request, expressions: Sequence[str]) -> dict[str, int]:
        """Compile the headers, which must have no error, and get the values of some constants in them."""
        if not expressions:
            self._run(request, "-fsyntax-only")
            return {}
        lines = [f'__asm__("\\n# probe {n} %0" : : "n"((long long)({text})));' for n, text in enumerate(expressions)]
        assembly = self.assemble(request, "void stubgen_probe(void) {\n" + "\n".join(lines) + "\n}\n")
        return {expressions[int(n)]: int(value) for n, value in re.findall(r"probe (\d+) [$#]?(-?\d+)", assembly)}

    def _run(self, request: Request, mode: str, addition: str = "", flags: Sequence[str] = ()) -> str:
        where = request.tops[0].path if len(request.tops) == 1 else os.path.dirname(request.tops[0].path)
        if self.cancelled:
            raise StubgenError("cancelled", where)
        compiler = self.toolchain.compiler(request.language)
        output = os.path.join(self.workspace, f"compiler-output-{next(self._runs)}")  # a file, so that ulimit binds it
        usual = [*compiler.standard, *_FLAGS[request.language], "-Wfatal-errors", "-fPIC", "-Iinclude"]
        command = [*_LIMITS, *compiler.command, *usual, mode, *flags, "-o", output, "-x", request.language, "-"]
        try:
            outcome = run_tool(command, self.workspace, request.preamble + addition, _SECONDS[mode])
        except TimeoutError:
            raise StubgenError(
                f"the compiler did not get through this in the limit of {_SECONDS[mode]} s", where
            ) from None
        if outcome.ok:
            return "" if mode == "-fsyntax-only" else _take(output)
        if error := _ERROR.search(outcome.errors):
            raise self.rejection(request, error[1], int(error[2]), error[3])
        cause = outcome.errors.strip().partition("\n")[0]
        raise StubgenError(f"the compiler gave up (limits: 128 MB of output, 3 GB of memory): {cause}", where)


def _take(path: str) -> str:
    with open(path, encoding="latin-1") as file:
        text = file.read()
    os.unlink(path)
    return text
