"""The check job: two inputs against each other, or clients against an input."""

from __future__ import annotations

import os
from collections.abc import Iterable, Sequence
from typing import get_args

from stubgen.compare.cxx import Api, shortened
from stubgen.compare.parity import Parity
from stubgen.compare.report import Difference, Finding, Report
from stubgen.errors import StubgenError
from stubgen.jobs.arguments import OneOrMore, StrPath, strings
from stubgen.jobs.reading import reading
from stubgen.read.binaries import file_names, with_neighbours
from stubgen.read.given import Given, options_for
from stubgen.read.options import ReadOptions, Remarks
from stubgen.toolchain import demangle, normal_arch


def check(
    a: OneOrMore,
    b: OneOrMore | None = None,
    *,
    subset: bool = False,
    clients: OneOrMore = (),
    arch: OneOrMore = (),
    include_dirs: OneOrMore = (),
    defines: OneOrMore = (),
    cxx_abi: int | None = None,
    profile: StrPath | None = None,
    library: str | None = None,
    keep_going: bool = False,
) -> Report:
    """`check(a, b)` is `stubgen check A B`, and `check(b, clients=path)` is `stubgen check --for PATH B`.

    Differences are in the report, whose `ok` is then false. Bad input raises StubgenError.
    """
    first, second, paths = strings(a), strings(b), strings(clients)
    if not first or bool(second) == bool(paths):
        raise StubgenError("check takes two inputs (A B), or clients and one input (--for PATH B)")
    if subset and paths:
        raise StubgenError("--subset compares two inputs, so it cannot go with --for")
    remarks = Remarks(keep_going)
    chosen = [normal_arch(name) for name in strings(arch)]
    with reading(
        None, include_dirs=include_dirs, defines=defines, cxx_abi=cxx_abi, profile=profile, library=library,
        keep_going=keep_going,
    ) as options:  # fmt: skip
        sides = [Given(side, options.profile, remarks) for side in (first, second) if side]
        if paths:
            compared, findings = _check_clients(paths, sides[0], chosen, options)
        else:
            compared, findings = _check_parity(sides[0], sides[1], chosen, options)
    if subset:
        for finding in findings:
            if finding.kind == "moved" and not finding.breaks:
                remarks.notice(f"{finding.library}: some symbols have moved. {finding.detail}")
        findings = [finding for finding in findings if finding.breaks]
    return Report(
        ", ".join(paths or first),
        ", ".join(second or first),
        "clients" if paths else "subset" if subset else "equal",
        compared,
        _in_order(findings),
        tuple(remarks.notices),
        tuple(remarks.left_out),
    )


def _check_parity(a: Given, b: Given, chosen: list[str], options: ReadOptions) -> tuple[int, list[Finding]]:
    if a.files == b.files:
        raise StubgenError(f"the same as {', '.join(b.paths)}, so nothing would be compared", ", ".join(a.paths))
    api = Api(options.profile)
    compared, findings = 0, []
    for arch in chosen or _architectures(a, b, options.toolchain.arch):
        ours, theirs = (
            side.libraries(options_for(options, arch), other.binaries if other.is_one_library else ())
            for side, other in ((a, b), (b, a))
        )
        parity = Parity(ours, theirs, api)
        for one, other in parity.pairs:
            if one and other and one.path and other.path and os.path.samefile(one.path, other.path):
                raise StubgenError(f"the same file as {other.path}, so it would be compared with itself", one.path)
        if not any(api.includes(symbol) for library in ours for symbol in library.symbols):
            raise StubgenError("nothing to compare: it exports only copies of inline code", ", ".join(a.paths))
        compared = max(compared, sum(len(library.symbols) for library in ours))
        findings += parity.findings()
    return compared, findings


def _architectures(a: Given, b: Given, host: str) -> list[str]:
    """All that both sides have. Headers are read once, for this machine if it is among those of the other side."""
    if shared := [arch for arch in a.architectures if arch in b.architectures]:
        return shared
    offered = a.architectures or b.architectures or [host]
    return [host if host in offered else offered[0]]


def _check_clients(
    paths: Sequence[str], given: Given, chosen: list[str], options: ReadOptions
) -> tuple[int, list[Finding]]:
    from stubgen.compare.leaks import leaks, looked_up
    from stubgen.compare.resolution import Resolution
    from stubgen.read.clients import read_clients
    from stubgen.read.linkage import Linkage

    profile, remarks = options.profile, given.remarks
    clients = read_clients(paths, options, remarks)
    binaries = [binary for client in clients for binary in client.binaries]
    architectures = chosen or sorted({binary.arch for binary in binaries}) or [options.toolchain.arch]
    every = (item for arch in architectures for item in given.libraries(options_for(options, arch)))
    libraries = with_neighbours(list({(item.arch, item.label): item for item in every}.values()), profile, remarks)
    resolution = Resolution(libraries, profile, remarks)
    findings = [finding for client in clients for finding in leaks(client, profile)]
    demands = Linkage(clients, profile, file_names(libraries)).demands()
    for demand in demands:
        findings += resolution.findings(demand)
        if lookups := sorted(looked_up(demand.binary, profile).difference(resolution.homes)):
            remarks.notice(f"{demand.shown} may look these up at run time, and they are absent: {', '.join(lookups)}")
    if not (findings or any(demand.libraries for demand in demands)):
        remarks.notice(f"nothing in {', '.join(paths)} links to a library of {', '.join(given.paths)}")
    return len(resolution.resolved), findings


def _in_order(findings: Iterable[Finding]) -> tuple[Finding, ...]:
    """By library and kind, each once, with its name as people write it."""
    unique = set(findings)
    readable = demangle([finding.symbol.partition("@")[0] for finding in unique])
    named = []
    for finding in unique:
        name, at, version = finding.symbol.partition("@")
        named.append(finding._replace(demangled=shortened(readable.get(name, name)) + at + version))
    rank = {kind: number for number, kind in enumerate(get_args(Difference))}
    return tuple(sorted(named, key=lambda item: (item.library, rank[item.kind], item.demangled, item)))
