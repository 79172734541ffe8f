"""Reads the headers of one profile rule, in as few translation units as they allow.

1. All are preprocessed as C++, and pycparser reads what has C linkage.
2. Those that may be C, or that show C something else, are read again as C. One that is valid C exports C names.
3. libclang reads the rest.
"""

from __future__ import annotations

import os
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

from stubgen.errors import StubgenError
from stubgen.model import Definition, Language, Unit
from stubgen.read.headers.c_reader import CReader
from stubgen.read.headers.frontend import Frontend, Rejected, Request, View
from stubgen.read.headers.remedies import remedies
from stubgen.read.headers.results import Policy
from stubgen.read.headers.source import WORD, Header
from stubgen.read.headers.statements import Statements

_MOST_TOPS = 400  # of one unit, so that a huge family still compiles on all cores
_MOST_REMEDIES = 12

Owner = Callable[[Header | None], Header | None]


class Findings(NamedTuple):
    """What one translation unit gave."""

    view: View
    definitions: list[Definition]
    maybe_c: frozenset[Header] = frozenset()
    for_libclang: frozenset[Header] = frozenset()
    notices: tuple[str, ...] = ()


Reader = Callable[[Request, Owner], Findings]


class Reading(NamedTuple):
    units: list[Unit]
    errors: list[StubgenError]
    notices: list[str]
    headers: dict[str, bytes]  # the digest of each header that was entered
    system_files: set[str]


class Group:
    def __init__(self, headers: Sequence[Header], defines: tuple[str, ...], frontend: Frontend, policy: Policy) -> None:
        self.defines = defines
        self.frontend = frontend
        self.policy = policy
        self.reading = Reading([], [], [], {}, set())
        self._defined: set[str] = set()
        self._c_names: set[str] = set()
        # A copy of a header is read as the original.
        self._originals = {header.digest: header for header in sorted(headers, key=_depth, reverse=True)}

    def read(self) -> Reading:
        headers = sorted(self._originals.values(), key=_depth)
        first, failed = self._pass(headers, "c++", self._with_pycparser)
        maybe_c = {header for found in first for header in found.maybe_c}
        for_libclang = {header for found in first for header in found.for_libclang}
        two_faced = {header for header in headers if "__cplusplus" in header.directives.gates}

        as_c = [
            h
            for h in headers
            if h.path.lower().endswith((".h", ".inc", ".def")) and (h in maybe_c or h in two_faced or h in failed)
        ]
        second, not_c = self._pass(as_c, "c", self._with_pycparser)
        hard_c = {header for found in second for header in found.for_libclang}
        third, errors = self._pass([h for h in headers if h in hard_c], "c", self._with_libclang)
        valid_c = set(as_c).difference(not_c)
        self._c_names = {s.name for found in second + third for item in found.definitions for s in item.symbols}

        as_cxx = [header for header in headers if header in for_libclang or header in maybe_c - valid_c]
        _, not_cxx = self._pass(as_cxx, "c++", self._with_libclang)
        errors |= {header: error for header, error in (not_cxx | failed).items() if header not in valid_c}
        self.reading.errors.extend(errors[header] for header in headers if header in errors)
        return self.reading

    def _pass(
        self, headers: Sequence[Header], language: Language, reader: Reader
    ) -> tuple[list[Findings], dict[Header, StubgenError]]:
        """Read until each header has been seen whole, or has failed."""
        results: list[Findings] = []
        errors: dict[Header, StubgenError] = {}
        pending = dict.fromkeys(headers)
        conditional: set[Header] = set()  # included only under a condition that does not hold

        def owner(header: Header | None) -> Header | None:
            original = self._originals.get(header.digest) if header else None
            return original if original in pending else None

        while pending:
            tops = _outermost(list(pending))
            for start in range(0, len(tops), _MOST_TOPS):
                request = Request(language, self.defines, (), tuple(tops[start : start + _MOST_TOPS]))
                for tried, outcome in self._settle(request, reader, owner):
                    if isinstance(outcome, Findings):
                        results.append(outcome)
                        self._keep(outcome)
                        entered = {owner(header) for header in outcome.view.entered}
                        reached = {owner(header) for top in tried for header in top.closure}
                        conditional |= {header for header in reached - entered if header}
                        done = [tried[0], *map(owner, _seen_whole(outcome.view))]
                        done += [header for header in conditional if header in self.frontend.tree.brought]
                    elif tried[0] in conditional and language == "c++":
                        done = [tried[0]]
                        self.reading.notices.append(
                            f"{tried[0].path}: left out as meant for another platform: {outcome.cause}"
                        )
                    else:
                        done, errors[tried[0]] = [tried[0]], outcome
                    for header in done:
                        pending.pop(header, None)  # type: ignore[arg-type]
        return results, errors

    def _settle(
        self, request: Request, reader: Reader, owner: Owner
    ) -> Iterator[tuple[tuple[Header, ...], Findings | Rejected]]:
        """Read headers together; failing that, with what they forgot to include; failing that, in two halves."""
        outcome = self._mend(request, reader, owner)
        tops = request.tops
        if isinstance(outcome, Findings) or len(tops) == 1:
            yield tops, outcome
        else:
            for half in (tops[: len(tops) // 2], tops[len(tops) // 2 :]):
                yield from self._settle(request._replace(tops=half), reader, owner)

    def _mend(self, request: Request, reader: Reader, owner: Owner) -> Findings | Rejected:
        try:
            return reader(request, owner)
        except Rejected as rejected:
            error = rejected
        tried: set[tuple[str, ...]] = set()
        own = frozenset().union(*(top.closure for top in request.tops))
        reported = error
        while len(tried) < _MOST_REMEDIES:
            remedy = next((item for item in remedies(error, request, self.frontend.tree) if item not in tried), None)
            if remedy is None:
                break
            tried.add(remedy)
            attempt = request._replace(
                context=remedy + request.context if error.header not in own else request.context + remedy
            )
            try:
                return reader(attempt, owner)
            except Rejected as rejected:
                if str(rejected) != str(error):
                    request, error = attempt, rejected
                    reported = (
                        error
                        if error.header in own and (error.header is not reported.header or error.line > reported.line)
                        else reported
                    )
        return reported

    def _with_pycparser(self, request: Request, owner: Owner) -> Findings:
        view = self.frontend.preprocess(request)
        statements = Statements(view, owner)
        maybe_c = frozenset(declaration.header for declaration in statements.declarations if not declaration.linkage)
        plain = [item for item in statements.declarations if item.linkage and item.header not in statements.needs_cxx]
        if statements.needs_cxx and not plain:  # libclang will vouch for all of them
            return Findings(view, [], maybe_c, frozenset(filter(None, map(owner, view.entered))))
        reader = CReader(statements, plain, self.policy, is_c=request.language == "c")
        definitions = reader.definitions(self.frontend.evaluate(request, list(reader.questions)))
        return Findings(view, definitions, maybe_c, frozenset(statements.needs_cxx | reader.unreadable))

    def _with_libclang(self, request: Request, owner: Owner) -> Findings:
        from stubgen.read.headers.cxx_reader import CxxReader

        view = self.frontend.preprocess(request)
        reader = CxxReader(view, self.frontend, self.policy, owner, self._c_names)
        return Findings(view, reader.definitions(), notices=tuple(reader.notices))

    def _keep(self, found: Findings) -> None:
        view, reading = found.view, self.reading
        reading.notices.extend(found.notices)
        reading.headers.update((header.name, header.digest) for header in view.entered)
        reading.system_files.update(view.system_files)
        fresh = tuple(
            item for item in found.definitions if not item.symbols or item.symbols[0].name not in self._defined
        )
        if not any(item.symbols for item in fresh):
            return
        self._defined.update(symbol.name for item in fresh for symbol in item.symbols)
        words = WORD.findall(" ".join(item.head for item in fresh))
        macros = frozenset().union(*(header.directives.defines for header in view.entered))
        request = view.request
        undefine = tuple(sorted(macros.intersection(words)))
        reading.units.append(
            Unit("", request.language, request.preamble, fresh, view.digest, view.needs_libstdcxx, undefine)
        )


def _depth(header: Header) -> tuple[int, str]:
    return header.name.count(os.sep), header.name


def _outermost(headers: list[Header]) -> list[Header]:
    """Those that bring the others with them. A header may lack a guard, or forbid being included directly."""
    included = {inner for header in headers for inner in header.closure if inner is not header}
    tops: list[Header] = []
    reached: set[bytes] = set()
    for header in sorted(headers, key=included.__contains__):
        if header.digest not in reached:
            tops.append(header)
            reached.update(inner.digest for inner in header.closure)
    return tops


def _seen_whole(view: View) -> Iterator[Header]:
    """The headers entered, but for those of which a stranger's macro, such as a shared guard, may have hidden a part."""
    spoke = {chunk.header for chunk in view.chunks}
    tops = set(view.request.tops)
    definers: dict[str, Header] = {}
    for header in view.entered:
        strangers = {definers[macro] for macro in header.directives.gates if macro in definers} - header.closure
        hidden = any(stranger.digest != header.digest for stranger in strangers)
        if not hidden or (header in spoke and header not in tops):
            yield header
        for macro in header.directives.defines:
            definers.setdefault(macro, header)
