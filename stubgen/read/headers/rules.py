"""Matches headers against the profile's rules, and tells the SDK's generation from them."""

from __future__ import annotations

import os
from collections.abc import Collection, Iterator

from stubgen.profile import Profile, Rule, matches
from stubgen.read.headers.source import Header


class Rules:
    def __init__(self, profile: Profile) -> None:
        self.patterns = [(rule, pattern, pattern.split("/")) for rule in profile.rules for pattern in rule.headers]

    def matching(self, path: str, *, loose: bool) -> list[tuple[Rule, str]]:
        """The rules that match the end of a path, each with the name that clients include the header by.

        A `loose` header lies in no subfolder. It also matches by file name alone, where that starts with the name of
        the folder that it has lost: acl_rt.h is acl/acl_rt.h.
        """
        stem, extension = os.path.splitext(os.path.abspath(path))
        parts = (stem + extension.lower()).split("/")
        found = list(self._by_ending(parts))
        if not found and loose:
            name = parts[-1]
            found = [
                (rule, text) for rule, text, want in self.patterns if want[-1] == name and name.startswith(want[0])
            ]
        return found

    def _by_ending(self, parts: list[str]) -> Iterator[tuple[Rule, str]]:
        present = set(parts)
        for rule, pattern, want in self.patterns:
            if want[0] in present or "*" in want[0]:
                for length in range(len(want), len(parts) if "**" in pattern else len(want) + 1):
                    ending = "/".join(parts[-length:])
                    if ending == pattern or ("*" in pattern and matches(ending, [pattern])):
                        yield rule, ending
                        break


def with_sdk_facts(catch_all: Rule, matched: Collection[Rule]) -> Rule:
    """Under --library, the SDK's own headers still get the macros that they need, and its libraries their ways."""
    defines = tuple(dict.fromkeys(define for rule in matched for define in rule.defines))
    own = next((rule for rule in matched if catch_all.libraries[0] in rule.libraries), catch_all)
    return catch_all._replace(defines=defines, int_failure=own.int_failure, cxx_abi=own.cxx_abi)


def generation_of(headers: Collection[Header], profile: Profile) -> str:
    names = {os.path.basename(header.name) for header in headers}
    for generation in profile.data["generation"]:
        marks, macros = generation.get("headers", []), generation.get("macros", {})
        values = (
            (header.directives.defines.get(macro, ""), least) for macro, least in macros.items() for header in headers
        )
        if not (marks or macros) or names.intersection(marks) or any(v.isdigit() and int(v) >= n for v, n in values):
            return str(generation["name"])
    return ""
