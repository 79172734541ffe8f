"""The fake's functions as a program sees them: each records its call, then runs an implementation or fails."""

from __future__ import annotations

import re
from collections.abc import Collection, Iterable, Mapping

from stubgen.emit.render import environment
from stubgen.emit.sources import defined_names, stub_body, stub_statements, unit_source
from stubgen.model import Definition, Library, Unit
from stubgen.toolchain import demangle

PREFIX = "stubgen_impl_"  # implementations are renamed, so that the wrappers can have the real names


def call_names(symbols: Iterable[str]) -> dict[str, str]:
    """What the trace and STUBGEN_FAIL call each function: its qualified name, with any template arguments."""
    names = list(symbols)
    readable = demangle(names)
    return {name: _bare_name(readable[name]) if name in readable else name for name in names}


def _bare_name(signature: str) -> str:
    text = re.sub(r"\[abi:\w+\]", "", signature)
    text = text[: _opening(text, text.rfind(")"), "()")]
    if text.endswith(">") and "operator" not in text:  # a template's instance starts with its result type
        masked = text
        while (shorter := re.sub(r"<[^<>]*>", lambda match: "_" * len(match[0]), masked)) != masked:
            masked = shorter
        return text[masked.rfind(" ") + 1 :]
    return text


def _opening(text: str, closing: int, brackets: str) -> int:
    depth = 0
    for index in range(closing, -1, -1):
        depth += (text[index] == brackets[1]) - (text[index] == brackets[0])
        if not depth:
            return index
    return len(text)


def returns_scalar(definition: Definition) -> bool:
    """Only such a result can be traced, or replaced by a failure."""
    failure = definition.symbols[0].failure if definition.symbols else None
    if failure is None or not definition.value:
        return False
    return failure.how == "explain" or (failure.how == "value" and not definition.value.endswith(("}", ")")))


def is_replaced(definition: Definition, implemented: Collection[str]) -> bool:
    """Whether it is implemented, but no typed body could pass the call on."""
    names = (symbol.name for symbol in definition.symbols)
    return definition.role in ("special", "data") and any(name in implemented for name in names)


def wrapper_source(unit: Unit, implemented: Collection[str], names: Mapping[str, str]) -> bytes:
    def body(item: Definition) -> list[str]:
        if not item.symbols or item.symbols[0].name not in names:  # a hidden function
            return stub_body(item)
        symbol = item.symbols[0].name
        name = environment.filters["c_string"](names[symbol])
        opening = f"FAKE_CALL({name}, {' '.join(f'FAKE_ARG({parameter})' for parameter in item.parameters)});"
        if symbol not in implemented:
            if returns_scalar(item):
                return [opening, *stub_statements(item), f"FAKE_RETURN(({item.result})({item.value}));"]
            return [opening, *stub_body(item)]
        this = ["this"] if item.role == "method" else []
        types = ", ".join(f"FAKE_TYPE({name})" for name in (*this, *item.parameters)) or "void"
        arguments = ", ".join((*this, *(f"FAKE_PASS({name})" for name in item.parameters)))
        call = f"((__typeof__({item.result}) (*)({types})){PREFIX}{symbol})({arguments})"
        return [opening, f"FAKE_RETURN({call});" if returns_scalar(item) else f"return {call};"]

    linkage = "" if unit.language == "c" else 'extern "C" '
    called = [item.symbols[0].name for item in unit.definitions if item.symbols and item.head]
    return unit_source(
        unit,
        body,
        purpose="Each function records its call, and then runs its implementation or fails as a stub does.",
        includes=["fake/stubgen_watch.h"],
        declarations=[f"{linkage}void {PREFIX}{name}(void);" for name in called if name in implemented],
    )


def failable(
    libraries: Iterable[Library], implemented: Mapping[int | None, Collection[str]], names: Mapping[str, str]
) -> list[tuple[str, str]]:
    """Each function's name, and what STUBGEN_FAIL can do to it. `implemented` is by C++ ABI variant."""
    found = dict.fromkeys(names.values(), "CANNOT_FAIL")
    for library in libraries:
        done, typed = implemented[library.abi], defined_names(library.units)
        bodies = [item for unit in library.units for item in unit.definitions if item.head and returns_scalar(item)]
        scalars = [(names.get(item.symbols[0].name), item.symbols[0]) for item in bodies if not is_replaced(item, done)]
        # Assembly knows a function by its symbol alone.
        scalars += [(item.name, item) for item in library.symbols if item.name not in typed and item.name not in done]
        for name, symbol in scalars:
            if name and symbol.failure and symbol.failure.how in ("value", "explain"):
                found[name] = "ZERO_IS_SUCCESS" if symbol.failure.value else "CAN_FAIL"
    return sorted(found.items())
