"""Reads a set of headers in as few translation units as they allow.

One unit for all is many times faster than one for each. But headers may forget an include, clash with each other or
share an include guard, so a unit that fails is mended or split, and a header that was not seen whole is read again.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import NamedTuple

from stubgen.model import Definition
from stubgen.read.headers.frontend import Rejected, Request, View
from stubgen.read.headers.neighbours import seen_whole
from stubgen.read.headers.remedies import remedies, umbrella
from stubgen.read.headers.source import Header, Owner
from stubgen.read.headers.tree import Tree

_MOST_TOPS = 400  # of one unit, so that a huge family still compiles on all cores
_MOST_REMEDIES = 12
_MOST_CULPRITS = 4  # with more than these in one unit, halving it is quicker than taking them out one by one


class Findings(NamedTuple):
    """What one translation unit gave."""

    view: View
    definitions: list[Definition]
    maybe_c: frozenset[Header] = frozenset()  # they declare something outside any extern "..."
    for_libclang: frozenset[Header] = frozenset()
    notices: tuple[str, ...] = ()


class Failed(NamedTuple):
    header: Header
    error: Rejected
    conditional: bool  # another header includes it, but under a condition that does not hold


Reader = Callable[[Request, Owner], Findings]


class Batches:
    def __init__(
        self, headers: Iterable[Header], blank: Request, reader: Reader, tree: Tree, mended_by: Iterable[str] = ()
    ) -> None:
        """`blank` has the language and the macros of each unit. `mended_by` is what an earlier pass had to include."""
        self._mended_by = tuple(mended_by)
        self._pending = {header.digest: header for header in headers}
        self._unguarded = {digest: header for digest, header in self._pending.items() if not header.is_guarded}
        self._blank = blank
        self._reader = reader
        self._tree = tree
        self._conditional: set[Header] = set()
        self._hopeless: set[str] = set()  # errors that no remedy has mended

    def read(self, first: Iterable[Request] = ()) -> Iterator[Findings | Failed]:
        """Go on until each header has been seen whole, or has failed. `first` are the units to start with."""
        for request in first:
            yield from self._settle(request)
        while self._pending:
            tops = _outermost(list(self._pending.values()))
            for start in range(0, len(tops), _MOST_TOPS):
                yield from self._settle(self._blank._replace(tops=tuple(tops[start : start + _MOST_TOPS])))

    def _owner(self, header: Header | None) -> Header | None:
        """A copy of a header is read as the original. One with no guard may say something new to each includer."""
        return (self._pending.get(header.digest) or self._unguarded.get(header.digest)) if header else None

    def _settle(self, request: Request, culprits: int = 0) -> Iterator[Findings | Failed]:
        tops = request.tops
        if not any(self._owner(header) for top in tops for header in top.closure):
            return
        outcome = self._mend(request)
        if isinstance(outcome, Findings):
            self._tick_off(outcome.view)
            yield outcome
        elif len(tops) > 1:
            for part in _split(tops, outcome.header if culprits < _MOST_CULPRITS else None):
                yield from self._settle(request._replace(tops=part), culprits + 1)
        elif header := self._pending.pop(tops[0].digest, None):
            self._hopeless.add(str(outcome))
            yield Failed(header, outcome, header in self._conditional)

    def _mend(self, request: Request) -> Findings | Rejected:
        """Read the headers; failing that, with what they forgot to include. The error is the furthest of their own."""
        outcome = self._attempt(request)
        if isinstance(outcome, Findings) or str(outcome) in self._hopeless:
            return outcome
        mended = self._add_includes(request, outcome)
        if isinstance(mended, Rejected) and len(request.tops) == 1:
            for context in filter(None, (self._mended_by, umbrella(outcome, request, self._tree))):
                if isinstance(afresh := self._attempt(request._replace(context=context)), Findings):
                    return afresh
        return mended

    def _add_includes(self, request: Request, error: Rejected) -> Findings | Rejected:
        furthest = error
        own = frozenset().union(*(top.closure for top in request.tops))
        tried: set[tuple[str, ...]] = set()
        while len(tried) < _MOST_REMEDIES:
            remedy = next((item for item in remedies(error, request, self._tree) if item not in tried), None)
            if remedy is None:
                break
            tried.add(remedy)
            # An error outside the headers lies in an earlier remedy, which this one must precede.
            context = request.context + remedy if error.header in own else remedy + request.context
            outcome = self._attempt(request._replace(context=context))
            if isinstance(outcome, Findings):
                return outcome
            if str(outcome) != str(error):
                request, error = request._replace(context=context), outcome
                if error.header in own and not furthest.is_past(error):
                    furthest = error
        return furthest

    def _attempt(self, request: Request) -> Findings | Rejected:
        try:
            return self._reader(request, self._owner)
        except Rejected as error:
            return error
        except RecursionError:
            return Rejected("nested too deeply: the limit is about 250 levels", request.tops[-1])

    def _tick_off(self, view: View) -> None:
        entered = {header.digest for header in view.entered}
        reached = (self._owner(header) for top in view.request.tops for header in top.closure)
        skipped = {header for header in reached if header and header.digest not in entered}
        self._conditional |= skipped
        unwanted = (header for header in skipped if header in self._tree.brought)
        for header in (view.request.tops[0], *seen_whole(view), *unwanted):
            self._pending.pop(header.digest, None)


def _split(tops: tuple[Header, ...], blamed: Header | None) -> tuple[tuple[Header, ...], ...]:
    """The others and the one that leads to the error; or two halves, where the blame says nothing."""
    # An error at the end of the text, such as a missing brace, is always laid on the last header.
    culprit = next((top for top in tops[:-1] if blamed in top.closure), None)
    if culprit is None:
        return tops[: len(tops) // 2], tops[len(tops) // 2 :]
    return tuple(top for top in tops if top is not culprit), (culprit,)


def _outermost(headers: Sequence[Header]) -> list[Header]:
    """Those that bring the others with them. A header may lack a guard, or forbid being included directly."""
    included = {inner for header in headers for inner in header.closure if inner is not header}
    tops: list[Header] = []
    reached: set[bytes] = set()
    for header in sorted(headers, key=included.__contains__):
        if header.digest not in reached:
            tops.append(header)
            reached.update(inner.digest for inner in header.closure)
    return tops
