"""Reads the headers of one profile rule, and decides for each whether it is C or C++.

1. All are preprocessed as C++, and pycparser reads what has C linkage.
2. Those that may be C, or that show C something else, are read again as C. One that is valid C exports C names.
3. libclang reads the rest.
"""

from __future__ import annotations

import re
from collections.abc import Collection, Iterable, Iterator, Sequence
from functools import cache
from typing import NamedTuple

from stubgen.errors import StubgenError
from stubgen.model import Definition, Language, Unit
from stubgen.read.headers.batches import Batches, Failed, Findings, Reader
from stubgen.read.headers.c.reader import CReader
from stubgen.read.headers.c.statements import Statements
from stubgen.read.headers.frontend import Frontend, Rejected, Request, View
from stubgen.read.headers.libc import redeclared
from stubgen.read.headers.results import Policy
from stubgen.read.headers.source import WORD, Header, Owner

_WEAK_PRAGMA = re.compile(r"^#pragma weak (\w+)$", re.MULTILINE)


class Reading(NamedTuple):
    units: list[Unit]
    errors: list[StubgenError]
    notices: list[str]
    headers: dict[str, bytes]  # the digest of each header that was entered
    system_files: set[str]


class Group:
    def __init__(self, defines: tuple[str, ...], frontend: Frontend, policy: Policy, *, keep_going: bool) -> None:
        self._defines = defines
        self._frontend = frontend
        self._policy = policy
        self._keep_going = keep_going
        self._preprocess = cache(frontend.preprocess)
        self._reading = Reading([], [], [], {}, set())
        self._headers: list[Header] = []
        self._defined: set[str] = set()
        self._as_c: dict[Header, Rejected | None] = {}  # those that were tried as C, with what was wrong
        self._c_functions: dict[str, Definition] = {}
        self._forgotten: list[str] = []  # includes that made headers compile, and may do so in C too

    def read(self, headers: Iterable[Header]) -> Reading:
        # Of several copies of a header, the one nearest the top is read.
        originals = {header.digest: header for header in sorted(headers, key=_depth, reverse=True)}
        self._headers = sorted(originals.values(), key=_depth)

        survey = self._read_as_cxx(self._headers, self._with_pycparser)
        units = [found.view.request for found in survey]
        maybe_c = {header for found in survey for header in found.maybe_c}
        for_libclang = {header for found in survey for header in found.for_libclang}
        if for_libclang:
            cxx = {header for header in maybe_c if _has_bare_bool(header)}
            for_libclang, maybe_c = for_libclang | cxx, maybe_c - cxx

        self._read_as_c(maybe_c | {header for header in self._headers if header.directives.differs_in_c}, units)
        for_libclang |= {header for header in maybe_c if not self._is_c(header) or _shows_cxx_more(header)}
        self._read_as_cxx(for_libclang, self._with_libclang, units)
        return self._reading

    def _is_c(self, header: Header) -> bool:
        return header in self._as_c and self._as_c[header] is None

    def _pass(
        self, headers: Collection[Header], language: Language, reader: Reader, first: Sequence[Request]
    ) -> Iterator[Findings | Failed]:
        """A later pass starts from an earlier one's units, because a header may need the one that includes it."""
        ordered = [header for header in self._headers if header in headers]
        blank = Request(language, self._defines, (), ())
        batches = Batches(ordered, blank, reader, self._frontend.tree, self._forgotten)
        for outcome in batches.read(first):
            if isinstance(outcome, Findings):
                self._keep(outcome)
            yield outcome

    def _read_as_cxx(self, headers: Iterable[Header], reader: Reader, first: Sequence[Request] = ()) -> list[Findings]:
        found = []
        for outcome in self._pass(set(headers), "c++", reader, first):
            if isinstance(outcome, Findings):
                found.append(outcome)
                continue
            self._read_as_c(outcome.header.closure)  # it may use a word such as `class` as a name
            if not self._is_c(outcome.header):
                self._leave_out(outcome)
        return found

    def _read_as_c(self, headers: Collection[Header], units: Sequence[Request] = ()) -> None:
        wanted = {header for header in self._headers if header in headers and header.may_be_c} - self._as_c.keys()
        self._as_c |= dict.fromkeys(wanted)
        first = [
            unit._replace(language="c", context=(), tops=tuple(top for top in unit.tops if top.closure & wanted))
            for unit in units
        ]
        found = self._note_c(self._pass(wanted, "c", self._with_pycparser, first))
        hard = {header for item in found for header in item.for_libclang}
        self._note_c(self._pass(hard, "c", self._with_libclang, [item.view.request for item in found]))

    def _note_c(self, outcomes: Iterable[Findings | Failed]) -> list[Findings]:
        found = []
        for outcome in outcomes:
            if isinstance(outcome, Failed):
                self._as_c[outcome.header] = outcome.error
            else:
                found.append(outcome)
                self._c_functions |= {item.symbols[0].name: item for item in outcome.definitions if item.symbols}
        return found

    def _leave_out(self, failed: Failed) -> None:
        header, in_c = failed.header, self._as_c.get(failed.header)
        error = in_c if in_c and in_c.is_past(failed.error) else failed.error
        if failed.conditional:
            self._reading.notices.append(f"{header.path}: left out as meant for another platform: {error.cause}")
        elif self._policy.rule.optional:
            self._reading.notices.append(f"{header.path}: left out, as the profile allows: {error.cause}")
        elif not self._keep_going:
            raise StubgenError(error.cause, error.location)
        else:
            self._reading.errors.append(StubgenError(error.cause, error.location))
            if error.header is not header:
                self._reading.errors.append(StubgenError(f"left out for the error at {error.location}", header.path))

    def _with_pycparser(self, request: Request, owner: Owner) -> Findings:
        view = self._preprocess(request)
        statements = Statements(view, owner)
        maybe_c = frozenset(statements.maybe_c)
        if statements.needs_libclang and not statements.declarations:  # libclang will vouch for all of them
            return Findings(view, [], maybe_c, frozenset(filter(None, map(owner, view.entered))))
        reader = CReader(statements, self._policy, is_c=request.language == "c")
        definitions = reader.definitions(self._frontend.evaluate(request, reader.questions))
        return Findings(view, definitions, maybe_c, frozenset(statements.needs_libclang | reader.unreadable))

    def _with_libclang(self, request: Request, owner: Owner) -> Findings:
        from stubgen.read.headers.cxx.reader import CxxReader

        view = self._preprocess(request)
        reader = CxxReader(view, self._frontend, self._policy, owner, self._c_functions)
        return Findings(view, reader.definitions(), notices=tuple(reader.notices))

    def _keep(self, found: Findings) -> None:
        view, reading = found.view, self._reading
        self._forgotten += (name for name in view.request.context if name.endswith(".h"))
        reading.notices.extend(found.notices)
        reading.headers.update((header.name, header.digest) for header in view.entered)
        reading.system_files.update(view.system_files)
        names = (item.symbols[0].name for item in found.definitions if item.symbols)
        foreign = redeclared(names, view.request, self._frontend)
        reading.notices.extend(f"{name} is declared again by a header, but left to the C library" for name in foreign)
        self._defined.update(foreign)
        fresh = [item for item in found.definitions if not item.symbols or item.symbols[0].name not in self._defined]
        if any(item.symbols for item in fresh):
            self._defined.update(symbol.name for item in fresh for symbol in item.symbols)
            reading.units.append(_unit(view, fresh))


def _unit(view: View, definitions: Sequence[Definition]) -> Unit:
    # The definitions are made of preprocessed text, which a macro must not rewrite a second time.
    words = set(WORD.findall(" ".join(item.head for item in definitions)))
    undefine = tuple(sorted({macro for header in view.entered for macro in header.directives.defines} & words))
    if weak := {name for chunk in view.chunks if "#pragma" in chunk.text for name in _WEAK_PRAGMA.findall(chunk.text)}:
        definitions = [_weakened(item, weak) for item in definitions]
    request = view.request
    return Unit("", request.language, request.preamble, tuple(definitions), view.digest, view.needs_libstdcxx, undefine)


def _weakened(definition: Definition, names: set[str]) -> Definition:
    symbols = (symbol._replace(weak=True) if symbol.name in names else symbol for symbol in definition.symbols)
    return definition._replace(symbols=tuple(symbols))


def _shows_cxx_more(header: Header) -> bool:
    return "__cplusplus" in header.directives.gates


def _has_bare_bool(header: Header) -> bool:
    """Beside C++ headers, `bool` without <stdbool.h> marks C++ rather than a forgotten include."""
    declared = any(re.search(r"stdbool|\b(typedef|define)\b.*\bbool\b", inner.code) for inner in header.closure)
    return not declared and re.search(r"\bbool\b", header.code) is not None


def _depth(header: Header) -> tuple[int, str]:
    return header.name.count("/"), header.name
