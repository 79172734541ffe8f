"""Tells which headers of a shared translation unit said all that they would say alone."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import takewhile

from stubgen.read.headers.frontend import View
from stubgen.read.headers.source import Header


def seen_whole(view: View) -> list[Header]:
    doubtful = {*_changed_by_strangers(view), *_configured_too_late(view)}
    return [header for header in view.entered if header not in doubtful]


def _changed_by_strangers(view: View) -> Iterator[Header]:
    """Another header's macro may hide its code, as a shared guard does, or rename something in it."""
    tops = set(view.request.tops)
    parts = {chunk.header for chunk in view.chunks} - tops
    context = set(takewhile(lambda header: header not in tops, view.entered))  # what the tops were found to need
    setters: dict[str, Header] = {}
    aliases: set[str] = set()
    for header in view.entered:
        directives = header.directives
        felt = directives.gates | (aliases and aliases & header.words)
        strangers = {setters[macro] for macro in felt if macro in setters} - header.closure
        strangers = {stranger for stranger in strangers if stranger.digest != header.digest}
        if strangers and header in parts:  # it is meant to be seen as its includers set it up, so it is read with them
            includers = [top for top in tops if header in top.closure]
            if includers and strangers.difference(context, *(top.closure for top in includers)):
                yield from (header, *includers)
        elif strangers:
            yield header
        for macro in directives.defines:
            setters.setdefault(macro, header)
        setters |= dict.fromkeys(directives.undefines, header)
        if header not in context:
            aliases.update(directives.aliases)


def _configured_too_late(view: View) -> Iterator[Header]:
    """A header that sets a macro for one that it includes, and that one, if a neighbour had included it already."""
    askers: dict[str, list[Header]] = {}
    defined: set[str] = set()
    for header in view.entered:
        for macro in header.directives.defines.keys() - defined:
            for asker in askers.get(macro, ()):
                if asker in header.closure and header not in asker.closure:
                    yield from (header, asker)
        defined.update(header.directives.defines)
        for macro in header.directives.gates - defined:
            askers.setdefault(macro, []).append(header)
