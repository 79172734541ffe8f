"""Typed sources: each of a header's prototypes, with a one-line body under it."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from itertools import groupby
from typing import NamedTuple

from stubgen.emit.render import render
from stubgen.model import Definition, Unit


class Section(NamedTuple):
    header: str
    scope: tuple[str, ...]
    texts: list[str]


def is_cxx(definition: Definition) -> bool:
    return not definition.symbols or definition.symbols[0].name.startswith("_Z")


def defined_names(units: Iterable[Unit]) -> set[str]:
    return {symbol.name for unit in units for item in unit.definitions if item.head for symbol in item.symbols}


def stub_statements(definition: Definition) -> list[str]:
    """What a stub does before it returns."""
    name = "__PRETTY_FUNCTION__" if is_cxx(definition) else f'"{definition.symbols[0].name}"'
    if definition.aborts:
        return [f"stubgen_abort({name});"]
    failure = definition.symbols[0].failure if definition.symbols else None
    if failure and failure.clears is not None:
        return [f"STUB({name});", f"stubgen_clear({definition.parameters[failure.clears]});"]
    return [f"STUB({name});"]


def stub_body(definition: Definition) -> list[str]:
    returns = definition.value and not definition.aborts
    return [*stub_statements(definition), *([f"return {definition.value};"] if returns else [])]


def unit_source(
    unit: Unit,
    body: Callable[[Definition], list[str]] = stub_body,
    purpose: str = "Each function says that it is a stub, and fails.",
    includes: Sequence[str] = (),
    declarations: Sequence[str] = (),
) -> bytes:
    def text(item: Definition) -> str:
        return item.head if item.role == "data" else f"{item.head}\n{{ {' '.join(body(item))} }}"

    written = [item for item in unit.definitions if item.head]
    sections = [
        Section(header.replace("*/", "* /"), scope, [text(item) for item in items])
        for (header, scope), items in groupby(written, lambda item: (item.header, item.scope))
    ]
    needs_values = any("stubgen::" in text or "STUB_KEPT" in text for section in sections for text in section.texts)
    return render(
        "unit",
        purpose=purpose,
        preamble=unit.preamble,
        includes=["runtime/stubgen_values.h" if needs_values else "runtime/stubgen.h", *includes],
        undefine=unit.undefine,
        declarations=declarations,
        sections=sections,
    )


def definitions_at(unit: Unit, source: bytes, lines: Iterable[int]) -> dict[int, Definition]:
    """The definitions that these lines of a unit's source belong to."""
    text = source.decode("utf-8", "surrogateescape")
    spans: dict[int, Definition] = {}
    offset, line = 0, 1
    for item in unit.definitions:
        found = text.find(f"\n\n{item.head}\n", offset) if item.head else -1
        if found >= 0:
            line += text.count("\n", offset, found + 2)
            offset = found + 2
            spans |= dict.fromkeys(range(line, line + item.head.count("\n") + 2), item)
    return {line: spans[line] for line in lines if line in spans}
