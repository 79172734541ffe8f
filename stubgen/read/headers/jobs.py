"""Divides a tree of headers into jobs that can be read side by side: one for each profile rule and C++ ABI."""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

from stubgen.profile import Profile, Rule
from stubgen.read.headers.source import Header
from stubgen.read.headers.tree import Tree
from stubgen.read.options import ReadOptions

_ABI_MACRO = "_GLIBCXX_USE_CXX11_ABI"


class Job(NamedTuple):
    rule: Rule
    headers: list[Header]
    abi: int | None
    defines: tuple[str, ...]  # the profile's, which clients need too

    @property
    def abi_defines(self) -> tuple[str, ...]:
        return () if self.abi is None else (f"{_ABI_MACRO}={self.abi}",)

    @property
    def variant(self) -> int | None:
        return self.abi if self.rule.both_abis else None

    @property
    def reached(self) -> frozenset[Header]:
        return frozenset().union(*(header.closure for header in self.headers))


def plan(tree: Tree, options: ReadOptions) -> Iterator[Job]:
    chosen = next((abi for abi in (0, 1) if f"{_ABI_MACRO}={abi}" in options.defines), options.cxx_abi)
    by_rule: dict[int, Job] = {}
    for header, rule in tree.rules.items():
        if rule.libraries and not header.is_blank:
            by_rule.setdefault(id(rule), Job(rule, [], None, ())).headers.append(header)
    for job in by_rule.values():
        rule = job.rule
        defines = (*rule.defines, *_needed_defines(job.reached, options.profile))
        defines += tuple(_dispensing_defines(job.reached, tree, options.profile))
        abis = [chosen] if chosen is not None else [0, 1] if rule.both_abis else [rule.cxx_abi]
        yield from (job._replace(abi=abi, defines=defines) for abi in abis)


def macro_name(define: str) -> str:
    return define.partition("=")[0].partition("(")[0]


def _needed_defines(headers: frozenset[Header], profile: Profile) -> Iterator[str]:
    """The profile's general macros apply only where the headers use them, and do not define them."""
    for define in profile.data["defines"]:
        name = macro_name(define)
        users = [header for header in headers if name in header.code]
        if users and not any(name in header.directives.defines for header in users):
            yield define


def _dispensing_defines(headers: frozenset[Header], tree: Tree, profile: Profile) -> Iterator[str]:
    """Macros with which the headers do without an include that is not there."""
    for name, define in profile.data["if_missing"].items():
        askers = (header for header in headers if macro_name(define) in header.directives.gates)
        if name not in tree.places and any(name in dict(header.directives.includes) for header in askers):
            yield define
