"""Finds the C and C++ compilers of an architecture, and runs them."""

from __future__ import annotations

import os
import re
import shlex
import shutil
import signal
import subprocess
from collections.abc import Sequence
from functools import cached_property
from typing import NamedTuple

from stubgen.cache import file_signature
from stubgen.errors import StubgenError
from stubgen.model import ARCHITECTURES, Language

VARIABLES: dict[Language, str] = {"c": "CC", "c++": "CXX"}
_DRIVERS: dict[Language, tuple[str, str, str]] = {"c": ("gcc", "cc", "clang"), "c++": ("g++", "c++", "clang++")}
STANDARDS: dict[Language, str] = {"c": "-std=gnu11", "c++": "-std=gnu++17"}


def host_arch() -> str:
    return normal_arch(os.uname().machine)


def normal_arch(name: str) -> str:
    arch = {"arm64": "aarch64", "amd64": "x86_64"}.get(name, name)
    if arch not in ARCHITECTURES:
        raise StubgenError(f"unknown architecture {name!r}: choose from {', '.join(ARCHITECTURES)}")
    return arch


def cores() -> int:
    return len(os.sched_getaffinity(0))


class Outcome(NamedTuple):
    ok: bool
    output: str  # one character for each byte
    errors: str


def run_tool(command: Sequence[str], folder: str = "/", source: str = "", seconds: float | None = None) -> Outcome:
    """Run a build tool in the C locale, in a process group of its own so that a time limit stops all of it."""
    try:
        process = subprocess.Popen(
            command,
            cwd=folder,
            env={**os.environ, "LC_ALL": "C"},
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            start_new_session=seconds is not None,
        )
    except OSError as error:
        raise StubgenError(f"cannot run {command[0]}: {error.strerror}") from None
    with process:
        try:
            output, errors = process.communicate(source.encode("utf-8", "surrogateescape"), seconds)
        except subprocess.TimeoutExpired:
            os.killpg(process.pid, signal.SIGKILL)
            raise TimeoutError from None
    return Outcome(process.returncode == 0, output.decode("latin-1"), os.fsdecode(errors))


class Compiler(NamedTuple):
    command: tuple[str, ...]  # as the user or a makefile would type it
    standard: tuple[str, ...]
    include_dirs: tuple[str, ...]
    target: str
    description: str  # differs whenever the compiler does

    @property
    def programs(self) -> list[str]:
        return [path for path in map(shutil.which, self.command) if path]


def _examine(words: Sequence[str], language: Language) -> Compiler:
    command = tuple(os.path.abspath(word) if "/" in word and os.path.isfile(word) else word for word in words)
    probe = run_tool([*command, "-x", language, "-E", "-v", "-"])
    target = re.search(r"^Target: (\S+)", probe.errors, re.MULTILINE)
    search = re.search(r"#include <...> search starts here:\n(.*?)End of search list", probe.errors, re.DOTALL)
    if not (probe.ok and target and search):
        cause = probe.errors.strip().rpartition("\n")[2] or "it does not answer as gcc and clang do"
        raise StubgenError(f"{shlex.join(command)} does not work as a {language.upper()} compiler: {cause}")
    folders = tuple(os.path.normpath(line.strip()) for line in search[1].splitlines())
    standard = () if any(word.startswith("-std=") for word in command) else (STANDARDS[language],)
    compiler = Compiler(command, standard, folders, target[1], "")
    return compiler._replace(description=f"{probe.errors}{[file_signature(path) for path in compiler.programs]}")


def _sibling(words: list[str], language: Language) -> list[str]:
    """The compiler for this language that goes with the other language's: clang++ for clang."""
    other = _DRIVERS["c" if language == "c++" else "c++"]
    names = dict(zip(other, _DRIVERS[language], strict=True))
    pattern = rf"(?<![\w+])({'|'.join(map(re.escape, other))})(?=(-[\d.]+)?$)"
    changed = [re.sub(pattern, lambda match: names[match[1]], word) for word in words if not word.startswith("-std=")]
    return changed if changed != words and shutil.which(changed[0]) else []


def _from_environment(variable: str) -> list[str]:
    value = os.environ.get(variable, "")
    try:
        words = [value] if os.path.isfile(value) else shlex.split(value)
    except ValueError as error:
        raise StubgenError(f"cannot read {variable}={value}: {error}") from None
    if words and not shutil.which(words[0]):
        raise StubgenError(f"{variable} names {words[0]}, which is not installed: install it, or unset {variable}")
    return words


class Toolchain:
    """CC and CXX serve the architecture that they produce. Any other gets its GNU compilers."""

    def __init__(self, arch: str) -> None:
        self.arch = arch

    @cached_property
    def c(self) -> Compiler:
        return self._find("c")

    @cached_property
    def cxx(self) -> Compiler:
        return self._find("c++")

    def compiler(self, language: Language) -> Compiler:
        return self.c if language == "c" else self.cxx

    @property
    def programs(self) -> list[str]:
        """The files of the compilers that have been used."""
        return [path for found in vars(self).values() if isinstance(found, Compiler) for path in found.programs]

    def _find(self, language: Language) -> Compiler:
        gnu, generic, clang = _DRIVERS[language]
        triple = f"{self.arch}-linux-gnu"
        chosen = _from_environment(VARIABLES[language]) or _sibling(
            _from_environment("CC" if language == "c++" else "CXX"), language
        )
        candidates = [chosen] if chosen else []
        if any("clang" in os.path.basename(word) for word in chosen):
            candidates.append([*chosen, f"--target={triple}"])
        native = self.arch == host_arch()
        candidates += [[gnu], [generic], [clang]] if native else [[f"{triple}-{gnu}"]]
        for command in candidates:
            if shutil.which(command[0]):
                compiler = _examine(command, language)
                if compiler.target.startswith(self.arch):
                    return compiler
        package = gnu if native else f"{gnu}-{triple.replace('_', '-')}"
        raise StubgenError(
            f"no {language.upper()} compiler for {self.arch} ({candidates[-1][0] if not native else gnu}): "
            f"install the package {package} (apt-get install {package}), or set {VARIABLES[language]}"
        )


def demangle(names: Sequence[str]) -> dict[str, str]:
    """Readable forms of the C++ names among these, from the libstdc++ that every C++ program has."""
    mangled = [name for name in names if name.startswith("_Z") and name.isascii()]
    if not mangled:
        return {}
    import ctypes

    try:
        convert = ctypes.CDLL("libstdc++.so.6")["__cxa_demangle"]
    except OSError:
        return {}
    convert.restype = ctypes.c_void_p
    free = ctypes.CDLL(None).free
    readable = {}
    for name in mangled:
        if text := convert(name.encode(), None, None, None):
            readable[name] = ctypes.string_at(text).decode()
            free(ctypes.c_void_p(text))
    return readable
