"""From a tree of headers to libraries: reads the jobs side by side, and sends each definition to its libraries."""

from __future__ import annotations

import os
from collections.abc import Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import NamedTuple

from stubgen.files import write_files
from stubgen.model import Library, Symbol, Unit
from stubgen.profile import Profile
from stubgen.read.headers.frontend import Frontend
from stubgen.read.headers.group import Group, Reading
from stubgen.read.headers.jobs import Job, macro_name, plan
from stubgen.read.headers.kept import KeptReadings
from stubgen.read.headers.results import Policy
from stubgen.read.headers.tree import Tree
from stubgen.read.options import ReadOptions, Remarks
from stubgen.toolchain import cores


class _Part(NamedTuple):
    """What one unit gives to one library."""

    unit: Unit
    symbols: list[Symbol]
    job: Job

    @property
    def defines(self) -> tuple[str, ...]:
        mangled = any(symbol.name.startswith("_Z") for symbol in self.symbols)
        return self.job.defines + self.job.abi_defines * mangled


def read_libraries(tree: Tree, options: ReadOptions, remarks: Remarks) -> list[Library]:
    remarks.uncovered += [header.path for header in tree.inputs if header not in tree.rules]
    include = os.path.join(options.workspace, "include")
    if not os.path.isdir(include):
        write_files(include, tree.files())
    jobs = list(plan(tree, options))
    readings = _read_all(jobs, tree, options)
    for reading in readings:
        remarks.watched |= reading.system_files
        for notice in reading.notices:
            remarks.notice(notice)
        for error in reading.errors:
            remarks.fail(error)
    parts = _distribute(zip(jobs, readings, strict=True), tree, options.profile)
    libraries = [_library(stem, variant, found, options.toolchain.arch) for (stem, variant), found in parts.items()]
    return libraries + _companions(libraries, options)


def _read_all(jobs: Sequence[Job], tree: Tree, options: ReadOptions) -> list[Reading]:
    frontend = Frontend(tree, options)
    kept = KeptReadings(tree, options)

    def read(job: Job) -> Reading:
        by_name = {macro_name(define): define for define in (*job.abi_defines, *job.defines, *options.defines)}
        defines = tuple(by_name.values())
        group = Group(defines, frontend, Policy(options.profile, job.rule), keep_going=options.keep_going)
        return kept.get(job, defines, lambda: group.read(job.headers))

    # Most of a job is spent waiting for the compiler or libclang, so threads suffice.
    pool = ThreadPoolExecutor(cores() + 1)
    try:
        largest_first = sorted(range(len(jobs)), key=lambda n: -sum(len(header.content) for header in jobs[n].headers))
        futures = {n: pool.submit(read, jobs[n]) for n in largest_first}
        return [futures[n].result() for n in range(len(jobs))]
    finally:
        frontend.cancelled = True
        pool.shutdown(cancel_futures=True)


def _distribute(
    results: Iterable[tuple[Job, Reading]], tree: Tree, profile: Profile
) -> dict[tuple[str, int | None], list[_Part]]:
    parts: dict[tuple[str, int | None], list[_Part]] = {}
    names: set[str] = set()
    for job, reading in results:
        members = {stem: _members(stem, job, profile) for stem in job.rule.libraries}
        for unit in reading.units:
            named = unit._replace(name=_unit_name(job, names))
            sent: dict[str, list[Symbol]] = {}
            for definition in unit.definitions:
                for stem in definition.libraries or job.rule.libraries:
                    headers = members.get(stem)
                    if headers is None or tree.places[definition.header].digest in headers:
                        sent.setdefault(stem, []).extend(definition.symbols)
            for stem, symbols in sent.items():
                parts.setdefault((stem, job.variant), []).append(_Part(named, symbols, job))
    return parts


def _members(stem: str, job: Job, profile: Profile) -> set[bytes] | None:
    """The headers of a library that takes only what its umbrella header includes."""
    umbrella = profile.library(stem).umbrella
    if not umbrella:
        return None
    return {inner.digest for top in job.headers if os.path.basename(top.name) == umbrella for inner in top.closure}


def _unit_name(job: Job, taken: set[str]) -> str:
    name = base = job.rule.libraries[0] + ("" if job.variant is None else f".cxx_abi_{job.variant}")
    number = 1
    while name in taken:
        number += 1
        name = f"{base}.{number}"
    taken.add(name)
    return name


def _library(stem: str, variant: int | None, parts: Sequence[_Part], arch: str) -> Library:
    symbols = {symbol.name: symbol for part in reversed(parts) for symbol in part.symbols}
    defines = tuple(dict.fromkeys(define for part in parts for define in part.defines))
    units = tuple(part.unit for part in parts)
    return Library(f"lib{stem}.so", tuple(sorted(symbols.values())), arch, abi=variant, defines=defines, units=units)


def _companions(libraries: Sequence[Library], options: ReadOptions) -> list[Library]:
    """Empty libraries that builds link beside another one."""
    profile, present = options.profile, {library.stem for library in libraries}
    stems = [stem for stem in profile.stems if stem not in present and profile.library(stem).beside in present]
    return [Library(f"lib{stem}.so", (), options.toolchain.arch) for stem in stems]
