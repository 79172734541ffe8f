"""What a check found."""

from __future__ import annotations

from typing import Any, Literal, NamedTuple

Difference = Literal[
    "architecture",
    "soname",
    "library_only_in_a",
    "library_only_in_b",
    "only_in_a",
    "only_in_b",
    "moved",
    "abi",
    "kind",
    "size",
    "version",
    "signature",
    "missing_library",
    "unresolved",
    "weak_import",
    "stub_path",
    "packed_stub",
]


class Finding(NamedTuple):
    kind: Difference
    library: str  # the file that it is about: one of A's or B's libraries, or a client
    symbol: str = ""  # as the linker spells it
    detail: str = ""
    remedy: str = ""
    breaks: bool = True  # False: what was linked against A loads on B all the same
    demangled: str = ""


class Report(NamedTuple):
    a: str  # or the clients
    b: str
    mode: Literal["equal", "subset", "clients"]
    compared: int  # how many symbols
    findings: tuple[Finding, ...]
    notices: tuple[str, ...]
    left_out: tuple[str, ...]  # the errors that keep_going passed over

    @property
    def ok(self) -> bool:
        return not (self.findings or self.left_out)

    @property
    def subset_would_pass(self) -> bool:
        return bool(self.findings) and not any(finding.breaks for finding in self.findings)

    def __bool__(self) -> bool:
        """So that `assert check(a, b)` cannot pass by mistake."""
        return self.ok

    def as_dict(self) -> dict[str, Any]:
        return {"ok": self.ok, **self._asdict(), "findings": [finding._asdict() for finding in self.findings]}
