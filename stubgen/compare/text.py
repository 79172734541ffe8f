"""A report, for people to read."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import groupby
from operator import attrgetter

from stubgen.compare.report import Difference, Finding, Report

_HEADINGS: dict[Difference, str] = {
    "architecture": "wrong architecture",
    "soname": "different SONAME",
    "library_only_in_a": "the library is only in A",
    "library_only_in_b": "the library is only in B",
    "only_in_a": "only in A",
    "only_in_b": "only in B",
    "moved": "in another library",
    "abi": "C++ ABI mismatch",
    "kind": "different kind",
    "size": "different size",
    "version": "different version",
    "signature": "changed signature",
    "missing_library": "missing library",
    "unresolved": "unresolved import",
    "weak_import": "weak import that nothing loaded provides, so a call jumps to null",
    "stub_path": "a stub folder is built into it",
    "packed_stub": "a stub is packed with the client",
}


def report_lines(report: Report, most: int | None) -> Iterator[str]:
    """`most` cuts each list."""
    if report.findings and report.mode != "clients":
        yield from (f"A: {report.a}", f"B: {report.b}", "")
    for library, findings in groupby(report.findings, attrgetter("library")):
        yield printable(library)
        for _, group in groupby(findings, attrgetter("kind")):
            yield from map(printable, _group_lines(list(group), most))
        yield ""
    yield _verdict(report)
    if report.mode == "equal" and report.subset_would_pass:
        yield "All of A is in B, so this check passes with --subset."


def _group_lines(findings: list[Finding], most: int | None) -> Iterator[str]:
    heading = _HEADINGS[findings[0].kind]
    entries = [": ".join(filter(None, (item.demangled or item.symbol, item.detail))) for item in findings]
    if len(findings) == 1 and not findings[0].symbol:
        yield "  " + ": ".join(filter(None, (heading, entries[0])))
    else:
        yield f"  {heading} ({len(entries):,}):"
        yield from (f"    {entry}" for entry in entries[:most])
        if most is not None and len(entries) > most:
            yield f"    ... and {len(entries) - most:,} more (--json lists them all)"
    yield from (f"    Fix: {remedy}" for remedy in dict.fromkeys(item.remedy for item in findings) if remedy)


def _verdict(report: Report) -> str:
    count, compared = len(report.findings), f"{report.compared:,}"
    incomplete = " Incomplete: something could not be read." if report.left_out else ""
    if report.mode == "clients":
        if count:
            return f"{count:,} problem{'s' * (count != 1)} with {report.a} on {report.b}.{incomplete}"
        return f"{report.a} will load and resolve on {report.b} (imports from it: {compared}).{incomplete}"
    if count:
        return f"{count:,} difference{'s' * (count != 1)} (symbols compared: {compared}).{incomplete}"
    outcome = "No differences" if report.mode == "equal" else "All of A is in B"
    return f"{outcome} (symbols compared: {compared}).{incomplete}"


def printable(text: str) -> str:
    """A name in a binary may hold a line break or a terminal's escape sequence."""
    return text if text.isprintable() else "".join(c if c.isprintable() else ascii(c)[1:-1] for c in text)
