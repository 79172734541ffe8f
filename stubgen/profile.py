"""What is particular to an SDK, read from TOML. docs/profiles.md describes every key."""

from __future__ import annotations

import bisect
import os
import re
import sys
from collections.abc import Iterable, Sequence
from functools import cache, cached_property, reduce
from typing import Any, NamedTuple

from stubgen.errors import StubgenError
from stubgen.files import read_text
from stubgen.model import Failure, is_file_name, library_stem
from stubgen.schema import suggestion, validate

if sys.version_info >= (3, 11):
    import tomllib
else:
    import tomli as tomllib

BUILT_IN = os.path.join(os.path.dirname(__file__), "profiles", "cann")

_SHAPE = {
    "name": str,
    "cxx_abi": {0, 1},
    "defines": [str],
    "other_libraries": [str],
    "stub_folders": [str],
    "lookups": [str],
    "stand_ins": [str],
    "if_missing": {str: str},
    "generation": [{"name!": str, "headers": [str], "macros": {str: int}}],
    "rule": [
        {
            "headers!": [str],
            "libraries!": [str],
            "generation": str,
            "defines": [str],
            "int_failure": int,
            "cxx_abi": {0, 1},
            "both_abis": bool,
            "optional": bool,
        }
    ],
    "library": {
        str: {"needs": [str], "symbols": [str], "driver": bool, "umbrella": str, "beside": str},
    },
    "status": {str: int},
    "function": [{"names!": [str], "except": [str], "status": str, "clears": set(range(6)), "explain": bool}],
    "template": [{"functions!": [str], "arguments!": [str], "libraries": [str]}],
    "tree": [{"markers!": [str], "headers": [str], "libraries": [str], "carry": {str: str}}],
    "layout": {
        "folders": [str],
        "links": {str: str},
        "variables": {str: str},
        "abi_folder": str,
        "abi_variable": str,
    },
    "fake": {"default_soc": str, "socs": {str: int}},
    "install": {
        "devices": [str],
        "vendor_stub_texts": [str],
        "variables": [str],
        "part_variables": [str],
        "places": [str],
        "roots": [str],
        "library_folders": [str],
        "vendor_stubs": [str],
        "version_files": [str],
        "core": [str],
        "driver_file": str,
        "driver_key": str,
        "driver_root": str,
        "driver_folders": [str],
        "driver_version_files": [str],
        "driver_headers": [str],
        "abi_name": str,
        "abi_roots": [str],
        "abi_follows": str,
    },
}


class Rule(NamedTuple):
    """Sends the declarations of some headers to some libraries."""

    headers: Sequence[str]
    libraries: Sequence[str]
    generation: str = ""
    defines: Sequence[str] = ()
    int_failure: int | None = None
    cxx_abi: int | None = None
    both_abis: bool = False
    optional: bool = False


class LibraryFacts(NamedTuple):
    needs: Sequence[str] = ()
    symbols: Sequence[str] = ()
    driver: bool = False
    umbrella: str = ""
    beside: str = ""


@cache
def _compile(patterns: tuple[str, ...]) -> re.Pattern[str]:
    return re.compile("|".join(map(glob_expression, patterns)) or "(?!)")


def glob_expression(pattern: str) -> str:
    """`*` stays within one part of a path, and `**` does not. `[a-mo-z_]` is one of those characters."""
    parts = re.split(r"(\*\*?|\[(?:\w-\w|\w)+\])", pattern)
    return "".join(_wildcard(part) if index % 2 else re.escape(part) for index, part in enumerate(parts))


def _wildcard(text: str) -> str:
    if any(low > high for low, high in re.findall(r"(\w)-(\w)", text)):
        raise StubgenError(f"the range in the profile's pattern {text} runs backwards")
    return {"*": "[^/]*", "**": ".*"}.get(text, text)


def matches(name: str, patterns: Iterable[str]) -> bool:
    return _compile(tuple(patterns)).fullmatch(name) is not None


class Profile:
    def __init__(self, data: dict[str, Any]) -> None:
        self.data = data
        self.name: str = data["name"]
        self.rules = [Rule(**rule) for rule in data["rule"]]
        self.status: dict[str, int] = data["status"]
        self._libraries = {name: LibraryFacts(**facts) for name, facts in data["library"].items()}

    def library(self, stem: str) -> LibraryFacts:
        return self._libraries.get(stem, LibraryFacts())

    @cached_property
    def stems(self) -> list[str]:
        """Every library that the profile names."""
        return list(dict.fromkeys([*self._libraries, *(stem for rule in self.rules for stem in rule.libraries)]))

    def owns(self, file_name: str) -> bool:
        """Whether a library of this file name belongs to the SDK."""
        stem = library_stem(file_name)
        return stem in self.stems or matches(stem, self.data["other_libraries"])

    def is_stub_folder(self, folder: str) -> bool:
        """Whether the vendor keeps its own stubs in a folder of this name."""
        return matches(os.path.normpath(folder), (f"**/{name}" for name in self.data["stub_folders"]))

    def homes(self, symbol: str) -> list[str]:
        """The libraries that a symbol's name suggests, the likeliest first."""
        return [stem for stem, facts in self._libraries.items() if facts.symbols and matches(symbol, facts.symbols)]

    def dependencies(self, stem: str, present: Iterable[str]) -> list[str]:
        """The libraries among those present that this one needs, directly or by way of absent ones."""
        wanted = set(present)
        queue, seen = list(self.library(stem).needs), {stem}
        found = []
        for name in queue:
            if name not in seen:
                seen.add(name)
                if name in wanted:
                    found.append(name)
                else:
                    queue += self.library(name).needs
        return found

    @cached_property
    def _named_functions(self) -> re.Pattern[str]:
        return _compile(tuple(name for rule in self.data["function"] for name in rule["names"]))

    def failure_by_name(self, symbol: str) -> Failure | None:
        """How a function fails, where the profile can tell from its name alone."""
        if self._named_functions.fullmatch(symbol):
            for rule in self.data["function"]:
                if matches(symbol, rule["names"]) and not matches(symbol, rule.get("except", ())):
                    value = self.status[rule["status"]] if "status" in rule else 0
                    return Failure("explain" if rule.get("explain") else "value", value, rule.get("clears"))
        return None


def check_define(define: str, location: str = "") -> None:
    """A definition becomes one line of source, so it must not reach past that line."""
    outside_strings = re.sub(r'"(?:[^"\\\n]|\\.)*"', '""', define)
    if not re.fullmatch(r"[A-Za-z_]\w*(\([\w ,.]*\))?(=[^\n\r\0]*)?", define) or re.search(
        r"/\*|\\\s*$", outside_strings
    ):
        raise StubgenError(f"cannot define {define!r}: write NAME or NAME=VALUE, on one line with no comment", location)


def _line_of(cause: str, text: str) -> int:
    """tomllib keeps no positions, so this looks for the shortest start of the file that has the same fault."""
    lines = text.split("\n")

    def fault(count: int) -> tuple[int, str]:
        """That of the first `count` lines, less a statement that they cut short; and how many lines are left."""
        for whole in range(count, max(count - 100, 0), -1):
            try:
                validate(tomllib.loads("\n".join(lines[:whole]) + "\n"), _SHAPE, "")
            except ValueError:
                continue
            except StubgenError as error:
                return whole, error.cause
            return whole, ""
        return 0, ""

    end = bisect.bisect_left(range(len(lines)), True, key=lambda count: fault(count)[1] == cause)
    return fault(end - 1)[0] + 1


def _parse(path: str) -> dict[str, Any]:
    text = read_text(path, limit_mb=4)
    try:
        data = tomllib.loads(text)
    except (ValueError, RecursionError) as error:
        line = re.search(r"at line (\d+)", str(error))
        raise StubgenError(f"not valid TOML: {error}", f"{path}:{line[1]}" if line else path) from None
    try:
        validate(data, _SHAPE, path)
    except StubgenError as error:
        place = f"{path}:{_line_of(error.cause, text)}" if len(text) < 50_000 else path
        raise StubgenError(error.cause, place) from None
    if "cxx_abi" in data:  # it is the default of this file's rules, not of another file's
        data["rule"] = [{"cxx_abi": data["cxx_abi"], **rule} for rule in data.get("rule", ())]
    return data


def _overlay(top: Any, bottom: Any) -> Any:
    if isinstance(top, dict) and isinstance(bottom, dict):
        merged = {key: _overlay(value, bottom.get(key)) for key, value in top.items()}
        return merged | {key: value for key, value in bottom.items() if key not in top}
    return top + bottom if isinstance(top, list) and isinstance(bottom, list) else top


def _check_names(profile: Profile, path: str) -> None:
    """Names from a profile end up in paths, scripts and makefiles."""
    data, layout, install = profile.data, profile.data["layout"], profile.data["install"]
    for name in (profile.name, *profile.stems, *(s for rule in data["template"] for s in rule.get("libraries", ()))):
        if not is_file_name(name):
            raise StubgenError(f"{name!r} is not usable as a name: use letters, digits and _.+-", path)
    of_rules = (define for rule in profile.rules for define in rule.defines)
    for define in (*data["defines"], *data["if_missing"].values(), *of_rules):
        check_define(define, path)
    for variable in (*layout["variables"], layout["abi_variable"], *install["variables"], *install["part_variables"]):
        if not re.fullmatch(r"[A-Za-z_]\w*", variable, re.ASCII):
            raise StubgenError(f"{variable!r} is not usable as the name of a variable", path)
    places = [*layout["folders"], *layout["links"], *layout["links"].values(), *layout["variables"].values()]
    for place in (*places, layout["abi_folder"], *(name for tree in data["tree"] for name in tree.get("carry", ()))):
        if place != "." and not all(map(is_file_name, place.replace("{arch}", "arch").split("/"))):
            raise StubgenError(f"{place!r} is not a plain path inside the output folder", path)
    generations = [generation["name"] for generation in data["generation"]]
    references = [(rule.generation, generations) for rule in profile.rules if rule.generation]
    references += [(rule["status"], list(profile.status)) for rule in data["function"] if "status" in rule]
    for name, choices in references:
        if name not in choices:
            raise StubgenError(f"{name!r} is not defined{suggestion(name, choices)}", path)
    for value in (*profile.status.values(), *(rule.int_failure or 0 for rule in profile.rules)):
        if not -(2**63) < value < 2**63:
            raise StubgenError(f"the failure value {value} does not fit in 64 bits", path)


def load_profile(path: str | None = None) -> Profile:
    """The built-in profile, with a user's file laid over it: tables merge, and the user's list entries come first."""
    data = reduce(_overlay, (_parse(os.path.join(BUILT_IN, name)) for name in sorted(os.listdir(BUILT_IN))))
    if path is None:
        return Profile(data)
    profile = Profile(_overlay(_parse(path), data))
    _check_names(profile, path)
    return profile
