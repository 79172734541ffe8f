"""From a tree of headers to libraries: one group of headers for each profile rule, read side by side."""

from __future__ import annotations

import hashlib
import os
import pickle
from collections.abc import Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from typing import NamedTuple

from stubgen import cache
from stubgen.errors import StubgenError
from stubgen.files import write_files
from stubgen.model import Library, Symbol, Unit
from stubgen.profile import Profile, Rule
from stubgen.read.headers.frontend import Frontend
from stubgen.read.headers.group import Group, Reading
from stubgen.read.headers.results import Policy
from stubgen.read.headers.source import Header
from stubgen.read.headers.tree import Tree
from stubgen.read.options import ReadOptions, Remarks
from stubgen.toolchain import cores

ABI_MACRO = "_GLIBCXX_USE_CXX11_ABI"


class _Job(NamedTuple):
    rule: Rule
    headers: list[Header]
    abi: int | None
    defines: tuple[str, ...]  # the profile's, which clients need too


def read_libraries(tree: Tree, options: ReadOptions, remarks: Remarks) -> list[Library]:
    remarks.uncovered += [header.path for header in tree.inputs if header not in tree.rules]
    include = os.path.join(options.workspace, "include")
    if not os.path.isdir(include):
        write_files(include, tree.files())
    jobs = list(_jobs(tree, options))
    reader = _Reader(tree, options)
    pool = ThreadPoolExecutor(cores() + 1)
    try:
        largest_first = sorted(range(len(jobs)), key=lambda n: -sum(len(header.content) for header in jobs[n].headers))
        futures = {n: pool.submit(reader.read, jobs[n]) for n in largest_first}
        readings = []
        for n, job in enumerate(jobs):
            readings.append(futures[n].result())
            _report(readings[-1], job.rule, remarks)
    finally:
        pool.shutdown(cancel_futures=True)
    return _assemble(zip(jobs, readings, strict=True), tree, options)


def _jobs(tree: Tree, options: ReadOptions) -> Iterator[_Job]:
    by_rule: dict[int, list[Header]] = {}
    for header, rule in tree.rules.items():
        by_rule.setdefault(id(rule), []).append(header)
    for headers in by_rule.values():
        rule = tree.rules[headers[0]]
        reached = frozenset().union(*(header.closure for header in headers))
        defines = [*rule.defines]
        for define in options.profile.data["defines"]:  # only where used, and not where the headers define it
            name = define.partition("=")[0].partition("(")[0]
            users = [header for header in reached if name.encode() in header.content]
            if users and not any(name in header.directives.defines for header in users):
                defines.append(define)
        abis = [options.cxx_abi] if options.cxx_abi is not None else [0, 1] if rule.both_abis else [rule.cxx_abi]
        for abi in abis if rule.libraries else ():
            yield _Job(rule, headers, abi, tuple(defines))


class _Reader:
    def __init__(self, tree: Tree, options: ReadOptions) -> None:
        self.tree = tree
        self.options = options
        self.frontend = Frontend(tree, options)
        code = [cache.file_signature(path) for path in cache.own_files()]
        self.setting = repr(
            (code, options.profile.data, options.toolchain.cxx.description, options.toolchain.c.description)
        )

    def read(self, job: _Job) -> Reading:
        abi = [] if job.abi is None else [f"{ABI_MACRO}={job.abi}"]
        by_name = {define.partition("=")[0]: define for define in (*abi, *job.defines, *self.options.defines)}
        defines = tuple(by_name.values())
        reached = sorted({(inner.name, inner.path, inner.digest) for header in job.headers for inner in header.closure})
        key = hashlib.sha256(ascii((self.setting, job.rule, defines, [h.name for h in job.headers], reached)).encode())
        entry = self.options.cache and os.path.join(self.options.cache, f"reading-{key.hexdigest()}")
        if entry and isinstance(kept := cache.recall(entry, None), bytes):
            reading: Reading = pickle.loads(kept)
            places = self.tree.places
            if all(name in places and places[name].digest == digest for name, digest in reading.headers.items()):
                os.utime(entry)
                return reading
        try:
            reading = Group(job.headers, defines, self.frontend, Policy(self.options.profile, job.rule)).read()
        except RecursionError:
            raise StubgenError("nested too deeply: the limit is about 200 levels", job.headers[0].path) from None
        if entry and not reading.errors:
            signatures = {path: cache.file_signature(path) for path in reading.system_files}
            cache.remember(entry, None, signatures, pickle.dumps(reading))
        return reading


def _report(reading: Reading, rule: Rule, remarks: Remarks) -> None:
    remarks.watched |= reading.system_files
    for notice in reading.notices:
        remarks.notice(notice)
    for error in reading.errors:
        if rule.optional:
            remarks.notice(f"{error.location}: left out, as the profile allows: {error.cause}")
        else:
            remarks.fail(error)


def _assemble(results: Iterable[tuple[_Job, Reading]], tree: Tree, options: ReadOptions) -> list[Library]:
    profile = options.profile
    parts: dict[tuple[str, int | None], list[tuple[Unit, list[Symbol], list[str]]]] = {}
    taken: set[str] = set()
    for job, reading in results:
        variant = job.abi if job.rule.both_abis else None
        members = {stem: _members(stem, job, profile) for stem in job.rule.libraries}
        for unit in reading.units:
            unit = unit._replace(name=_unit_name(job.rule.libraries[0], variant, taken))
            sent: dict[str, list[Symbol]] = {}
            for definition in unit.definitions:
                for stem in definition.libraries or job.rule.libraries:
                    headers = members.get(stem)
                    if headers is None or tree.places[definition.header].digest in headers:
                        sent.setdefault(stem, []).extend(definition.symbols)
            for stem, symbols in sent.items():
                mangled = job.abi is not None and any(symbol.name.startswith("_Z") for symbol in symbols)
                defines = [*job.defines, *([f"{ABI_MACRO}={job.abi}"] if mangled else [])]
                parts.setdefault((stem, variant), []).append((unit, symbols, defines))
    libraries = [
        Library(
            f"lib{stem}.so",
            tuple(sorted({symbol.name: symbol for _, symbols, _ in reversed(found) for symbol in symbols}.values())),
            options.toolchain.arch,
            abi=variant,
            defines=tuple(dict.fromkeys(define for *_, defines in found for define in defines)),
            units=tuple(unit for unit, *_ in found),
        )
        for (stem, variant), found in parts.items()
    ]
    present = {library.stem for library in libraries}
    companions = [stem for stem in profile.stems if stem not in present and profile.library(stem).beside in present]
    return [*libraries, *(Library(f"lib{stem}.so", (), options.toolchain.arch) for stem in companions)]


def _members(stem: str, job: _Job, profile: Profile) -> set[bytes] | None:
    """The headers of a library that takes only what its umbrella header includes."""
    umbrella = profile.library(stem).umbrella
    if not umbrella:
        return None
    return {inner.digest for top in job.headers if os.path.basename(top.name) == umbrella for inner in top.closure}


def _unit_name(stem: str, variant: int | None, taken: set[str]) -> str:
    name = base = stem if variant is None else f"{stem}.cxx_abi_{variant}"
    number = 1
    while name in taken:
        number += 1
        name = f"{base}.{number}"
    taken.add(name)
    return name
