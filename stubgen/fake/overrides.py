"""The user's own definitions: compiles them, finds what they replace, and holds them against the headers."""

from __future__ import annotations

import hashlib
import os
import re
from collections.abc import Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import NamedTuple

from stubgen.emit.runner import Runner, first_error
from stubgen.emit.verify import unresolved
from stubgen.errors import StubgenError
from stubgen.files import read_source
from stubgen.model import Language, Library, Symbol
from stubgen.read.elf import read_elf
from stubgen.read.options import ReadOptions, Remarks
from stubgen.toolchain import Outcome, Toolchain, cores, demangle, run_tool

SYSTEM_LIBRARIES = ("-pthread", "-ldl")

_LANGUAGES: dict[str, Language] = {".c": "c", ".cc": "c++", ".cpp": "c++", ".cxx": "c++", ".c++": "c++"}
_ERROR = re.compile(r"^(.+?):(\d+):(?:\d+:)? (?:fatal )?error: (.*)", re.MULTILINE)


class Override(NamedTuple):
    """One file, compiled for one group of libraries."""

    path: str
    object: bytes
    exports: tuple[Symbol, ...]
    imports: tuple[Symbol, ...]  # but for those from the system
    replaces: frozenset[str]


class Overrides:
    """A group is the libraries of one C++ ABI variant, or (None) those that are built once."""

    def __init__(self, libraries: Sequence[Library], options: ReadOptions, runner: Runner, remarks: Remarks) -> None:
        self.libraries = libraries
        self.options = options
        self.runner = runner
        self.remarks = remarks
        self.toolchain: Toolchain = runner.toolchains[libraries[0].arch]

    def by_group(self, paths: Sequence[str]) -> dict[int | None, list[Override]]:
        """A file goes into each group in which it replaces something. One that only serves the others goes into all."""
        files = list({os.path.realpath(path): path for path in paths}.values())
        groups = list(dict.fromkeys([None, *(library.abi for library in self.libraries)]))
        jobs = [(path, group) for path in files for group in groups]
        with ThreadPoolExecutor(cores()) as pool:
            compiled = dict(zip(jobs, pool.map(lambda job: self._compile(*job), jobs), strict=True))
        helpers = {path for path in files if not any(compiled[path, group].replaces for group in groups)}
        found = {
            group: [compiled[path, group] for path in files if compiled[path, group].replaces or path in helpers]
            for group in groups
        }
        for overrides in found.values():
            _refuse_twins(overrides)
        self._report_unmatched([item for items in found.values() for item in items], helpers)
        return found

    def _command(self, path: str, group: int | None, language: Language | None = None) -> list[str]:
        extension = os.path.splitext(path)[1]
        language = language or ("c++" if extension == ".C" else _LANGUAGES.get(extension.lower()))
        if language is None:
            raise StubgenError(f"an override must be a C or C++ file ({', '.join(_LANGUAGES)})", path)
        compiler = self.toolchain.compiler(language)
        defines = [define for library in self.libraries if library.abi == group for define in library.defines]
        by_name = {define.partition("=")[0]: define for define in (*defines, *self.options.defines)}
        folders = [self.runner.path("../include"), *map(os.path.abspath, self.options.include_dirs)]
        strict = ["-Werror=implicit-function-declaration"] if language == "c" else []
        flags = [*(f"-D{define}" for define in by_name.values()), *(f"-I{folder}" for folder in folders), *strict]
        flags += [f"-ffile-prefix-map={self.options.workspace}=.", "-O2", "-fno-lto", "-fPIC", "-x", language]
        # A stub speaks up only if its return address shows that a wrapper did not call it.
        flags += ["-fno-optimize-sibling-calls", "-fvisibility=default", "-Werror=return-type"]
        return [*compiler.command, *compiler.standard, *flags]

    def _compile(self, path: str, group: int | None) -> Override:
        read_source(path, limit_mb=64)
        folder, name = os.path.split(os.path.abspath(path))
        scratch = self.runner.path("override-" + hashlib.sha256(ascii((path, group)).encode()).hexdigest())
        command = self._command(path, group)
        self._insist(
            run_tool([*command, "-MD", "-MF", f"{scratch}.d", "-c", f"./{name}", "-o", f"{scratch}.o"], folder), path
        )
        link = [*self.toolchain.cxx.command, "-shared", f"{scratch}.o", *SYSTEM_LIBRARIES, "-o", f"{scratch}.so"]
        self._insist(run_tool(link), path)
        read = [os.path.join(folder, item) for item in _dependencies(self.runner.read(f"{scratch}.d"))]
        self.remarks.watched.update(item for item in read if not item.startswith(self.options.workspace))
        included = set(map(os.path.realpath, read))
        binary = read_elf(f"{scratch}.so")
        declared = {s.name: s for library in self.libraries if library.abi == group for s in library.symbols}
        # A weak C++ symbol is the compiler's copy of inline code, or a vtable that comes with a definition.
        replaces = frozenset(
            symbol.name
            for symbol in binary.exports
            if symbol.name in declared
            and not (symbol.weak and symbol.name.startswith("_Z") and not declared[symbol.name].weak)
        )
        for preamble in self._unseen_headers(replaces, included):
            self._check(path, group, preamble)
        imports = tuple(unresolved(binary, link, folder))
        return Override(path, self.runner.read(f"{scratch}.o"), binary.exports, imports, replaces)

    def _unseen_headers(self, replaces: frozenset[str], included: set[str]) -> set[str]:
        """A C name says nothing of its type, so a file that left out the header is compiled again with it."""
        return {
            unit.preamble
            for library in self.libraries
            for unit in library.units
            for item in unit.definitions
            if any(symbol.name in replaces for symbol in item.symbols)
            if os.path.realpath(self.runner.path(f"../include/{item.header}")) not in included
        }

    def _check(self, path: str, group: int | None, preamble: str) -> None:
        folder, name = os.path.split(os.path.abspath(path))
        text = read_source(path, limit_mb=64).decode("utf-8-sig", "surrogateescape")
        body = f'#line 1 "override"\n{text}\n'
        outcome = run_tool([*self._command(path, group), "-fsyntax-only", "-"], folder, preamble + body)
        if (
            not outcome.ok
            and name.lower().endswith(".c")
            and (error := _ERROR.search(outcome.errors))
            and error[1] != "override"
        ):
            # The header is not valid C.
            command = [*self._command(path, group, "c++"), "-fpermissive", "-fsyntax-only", "-"]
            outcome = run_tool(command, folder, f'{preamble}extern "C" {{\n{body}}}\n')
        self._insist(outcome, path)

    def _insist(self, outcome: Outcome, path: str) -> None:
        if outcome.ok:
            return
        error = _ERROR.search(outcome.errors)
        if error is None:
            raise StubgenError(first_error(outcome.errors or "the compiler failed"), path)
        if error[1] in ("override", f"./{os.path.basename(path)}"):
            raise StubgenError(error[3], f"{path}:{error[2]}")
        raise StubgenError(f"{error[3]} (in {error[1].removeprefix(self.options.workspace + '/')}:{error[2]})", path)

    def _report_unmatched(self, overrides: Sequence[Override], helpers: set[str]) -> None:
        declared = {symbol.name for library in self.libraries for symbol in library.symbols}
        used = {symbol.name for item in overrides for symbol in item.imports}
        for path, item in {item.path: item for item in reversed(overrides)}.items():
            strays = [s.name for s in item.exports if not s.weak and s.name not in declared and s.name not in used]
            texts = list(dict.fromkeys(_strays(sorted(strays), declared)))
            if path in helpers and not used.intersection(symbol.name for symbol in item.exports):
                raise StubgenError("; ".join(["this override replaces nothing", *texts[:5]]), path)
            for text in texts:
                self.remarks.notice(f"{path}: {text}")


def _strays(names: Sequence[str], declared: set[str]) -> Iterator[str]:
    import difflib

    readable: Mapping[str, str] = demangle([*names, *declared]) if names else {}
    choices = sorted(readable.get(name, name) for name in declared)
    for name in names:
        text = readable.get(name, name)
        if text != name and text.partition("(")[0] in declared:
            hint = "its parameters differ from the header's, or it lacks that header's extern \"C\""
        else:
            close = difflib.get_close_matches(text, choices, 1, 0.8)
            hint = f"did you mean {close[0]}?" if close else "make it static if it is a helper"
        yield f"{text} matches no declared symbol, so nothing calls it: {hint}"


def _refuse_twins(overrides: Sequence[Override]) -> None:
    definers: dict[str, str] = {}
    for item in overrides:
        for name in (s.name for s in item.exports if not s.weak or (s.name in item.replaces and s.kind == "function")):
            if definers.setdefault(name, item.path) != item.path:
                raise StubgenError(f"{demangle([name]).get(name, name)} is also defined in {definers[name]}", item.path)


def _dependencies(rule: bytes) -> list[str]:
    """The files that a compiler's make rule names."""
    words = re.findall(r"(?:\\[ #]|\S)+", os.fsdecode(rule).replace("\\\n", " ").partition(": ")[2])
    return [re.sub(r"\\([ #])", r"\1", word).replace("$$", "$") for word in words]
