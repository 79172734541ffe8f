"""Gathers headers into one include folder, in which every #include resolves.

Each header has one place in it. Where another header includes it by another name, a one-line forwarding header takes
that name. The compiler reads this folder and the output carries it, so what was read is what clients compile against,
with a single -I.
"""

from __future__ import annotations

import os
import re
from collections.abc import Iterable

from stubgen.errors import StubgenError
from stubgen.profile import Rule
from stubgen.read.headers.levels import levels_named, levels_reached
from stubgen.read.headers.rules import Rules, generation_of, with_sdk_facts
from stubgen.read.headers.search import Search
from stubgen.read.headers.source import Header
from stubgen.read.options import ReadOptions, Remarks
from stubgen.read.walk import Found, HeaderFile, is_header, is_within


class Tree:
    def __init__(self, found: Found, options: ReadOptions, remarks: Remarks, catch_all: Rule | None) -> None:
        """`catch_all` takes every header under --library, or else when no rule covers any."""
        self.remarks = remarks
        self.places: dict[str, Header] = {}  # a header whose name is not this one is forwarded to
        self.inputs: dict[Header, HeaderFile] = {}
        self.brought: dict[Header, Header] = {}  # inputs that were not given, each with the header that includes it
        self._opened: dict[str, Header | None] = {}
        self._rules = Rules(options.profile)
        self._matches: dict[Header, list[tuple[Rule, str]]] = {}

        for file in found.headers:
            if (header := self._open(file.path)) and header not in self.inputs:
                self.inputs[header] = file
                loose = os.path.dirname(file.path) == file.base.rstrip("/")
                self._matches[header] = self._rules.matching(header.path, loose=loose)
        if matched := [rule for rules in self._matches.values() for rule, _ in rules]:
            catch_all = with_sdk_facts(catch_all, matched) if catch_all and options.library else None
        wanted = [header for header in self.inputs if catch_all or self._matches[header]]

        self._search = Search([header.path for header in self.inputs], options)
        self._place_inputs(set(wanted))
        self.generation = generation_of(self._trace(wanted), options.profile)
        for name, path in found.carried.items():
            if header := self._open(path):
                self._place(header, name)
        remarks.watched.update(self._search.watched)

        self.rules: dict[Header, Rule] = {}  # of the inputs that are covered
        for header in self.inputs:
            if rule := catch_all or self._rule_of(header):
                self.rules[header] = rule

    def _rule_of(self, header: Header) -> Rule | None:
        if not is_header(header.path):  # a part, such as an .inc file
            return self.rules.get(self.brought[header])
        return next((rule for rule, _ in self._matches[header] if rule.generation in ("", self.generation)), None)

    def _open(self, path: str) -> Header | None:
        real = os.path.realpath(path)
        self.remarks.watched.add(path)
        if real not in self._opened:
            self._opened[real] = None
            try:
                self._opened[real] = Header(path)
            except StubgenError as error:
                self.remarks.fail(error)
        return self._opened[real]

    def _place(self, header: Header, name: str) -> None:
        """Make a header answer to a name, unless that is taken. Its first name is its place."""
        name = re.sub(r'[">\\\n\r]', "_", name)
        usable = not name.startswith(("/", "../"))
        if usable and self.places.setdefault(name, header).digest == header.digest and not header.name:
            header.name = name
        elif not header.name:
            self._place(header, f"_{len(self.places)}/{os.path.basename(name)}")

    def _place_inputs(self, wanted: set[Header]) -> None:
        """Inputs keep their layout under their base, with as many folders above it as their includes need."""
        by_base: dict[str, dict[Header, str]] = {}
        for header, file in self.inputs.items():
            base = os.path.abspath(file.base)
            by_base.setdefault(base, {})[header] = os.path.abspath(header.path)[len(base) :].lstrip("/")
        known = {header: found[0][1] for header, found in self._matches.items() if found}
        aliases: list[tuple[Header, str]] = []
        for number, (base, names) in enumerate(by_base.items(), 1):
            read = {header: name for header, name in names.items() if header in wanted}
            named, reached = levels_named(base, read, known), levels_reached(read)
            folders = base.split("/")[1:]
            above = folders[max(len(folders) - max(named, reached), 0) :]
            placed = {header: "/".join([*above, name]) for header, name in names.items()}
            clash = any(self.places.get(name, header).digest != header.digest for header, name in placed.items())
            for header, name in placed.items():
                self._place(header, f"_{number}/{name}" if clash else name)
                if clash or reached > named:
                    aliases.append((header, "/".join([*above[len(above) - named :], names[header]])))
        for header, name in (*aliases, *known.items()):
            self._place(header, name)

    def _trace(self, start: Iterable[Header]) -> list[Header]:
        """Resolve the includes of these headers, and of all that they include."""
        queue = list(start)
        queued = set(queue)
        for header in queue:
            header.includes = self._resolve_all(header, header.directives.includes)
            for included in header.includes:
                self._bring(header, included)
            for other in (*header.includes, *self._resolve_all(header, header.directives.spelled_names)):
                if other not in queued:
                    queued.add(other)
                    queue.append(other)
        return queue

    def _resolve_all(self, header: Header, names: Iterable[tuple[str, bool]]) -> list[Header]:
        return [found for name, quoted in names if (found := self._resolve(header, name, quoted))]

    def _resolve(self, header: Header, name: str, quoted: bool) -> Header | None:
        if os.path.isabs(name):
            return None
        beside = self._search.beside(header.path, name) if quoted else None
        place = os.path.normpath(os.path.join(os.path.dirname(header.name), name) if beside else name)
        if place in self.places and not beside:
            return self.places[place]
        path = beside or self._search.find(header.path, name, quoted=quoted)
        if path is None and (path := self._search.stand_in(name)):
            self.remarks.notice(f"{name} is not among the inputs, so stubgen's own subset of it stands in")
        included = self._open(path) if path else None
        if included:
            self._place(included, place)
        return included

    def _bring(self, header: Header, included: Header) -> None:
        """A header brings those that it includes from its own folder: it may be an umbrella, or have .inc parts."""
        file = self.inputs.get(header)
        if file is None or included in self.inputs or (is_header(included.path) and not file.named):
            return
        if is_within(os.path.abspath(included.path), os.path.abspath(file.base)):
            self.inputs[included] = file
            self.brought[included] = header
            self._matches[included] = self._rules.matching(included.path, loose=True)

    def files(self) -> dict[str, bytes]:
        """The include folder."""
        return {
            name: header.content if name == header.name else _forwarder(name, header.name)
            for name, header in self.places.items()
        }


def _forwarder(name: str, target: str) -> bytes:
    relative = os.path.relpath("/" + target, os.path.dirname("/" + name))
    return os.fsencode(
        f'/* Written by stubgen: another header includes {target!a} by this name. */\n#include "{relative}"\n'
    )
