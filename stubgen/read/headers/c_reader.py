"""Turns C-linkage declarations into definitions, with pycparser."""

from __future__ import annotations

import re
from collections.abc import Sequence
from typing import NamedTuple

from pycparser import c_ast

from stubgen.model import Definition, Failure, Symbol
from stubgen.read.headers.c_types import FLOATS, INTEGERS, CType, Types, Unreadable, from_node
from stubgen.read.headers.results import (
    Policy,
    failing_enumerator,
    normal_signature,
    record_failure,
    scalar_expression,
)
from stubgen.read.headers.source import Header
from stubgen.read.headers.statements import ATTRIBUTE, Declaration, Statements, without_defaults

_LABEL = re.compile(r'\b(?:__asm__|__asm|asm)\s*\(((?:\s*"[^"]*")+)\s*\)')
_NO_THROW = re.compile(r"\)\s*(noexcept(?:\s*\(\s*\w+\s*\))?|throw\s*\(\s*\))\s*$")
_SPECIFIERS = re.compile(r"\b(__thread|thread_local|_Thread_local|_Noreturn)\b")


class Declared(NamedTuple):
    """One name in a declaration, with what C has no syntax for."""

    name: str
    type: CType
    source: Declaration
    label: str
    attributes: frozenset[str]
    no_throw: str


class CReader:
    """Reading takes two steps, because sizes and enumerators' values come from the compiler, in between."""

    def __init__(
        self, statements: Statements, declarations: Sequence[Declaration], policy: Policy, *, is_c: bool
    ) -> None:
        self.types = Types(statements.types, is_c=is_c)
        self.policy = policy
        self.is_c = is_c
        self.unreadable: set[Header] = set()
        self.questions: dict[str, None] = {}
        self._answers: dict[str, int] = {}
        self._declared: dict[str, Declared] = {}
        for found in self._parse_all(declarations):
            if earlier := self._declared.get(found.name):
                found = earlier._replace(
                    label=earlier.label or found.label, attributes=earlier.attributes | found.attributes
                )
            if found.name not in statements.local_names:
                self._declared[found.name] = found
        self._drafts = [draft for found in self._declared.values() if (draft := self._draft(found))]

    def definitions(self, answers: dict[str, int]) -> list[Definition]:
        self._answers = answers
        return [
            self._define(found) or definition if asked else definition
            for found, definition, asked in self._drafts
            if found.source.header not in self.unreadable
        ]

    def _draft(self, found: Declared) -> tuple[Declared, Definition, bool] | None:
        self._asked = False
        try:
            definition = self._define(found)
        except (Unreadable, RecursionError):
            self.unreadable.add(found.source.header)
            return None
        return (found, definition, self._asked) if definition else None

    def _ask(self, expression: str) -> int:
        self._asked = True
        self.questions[expression] = None
        return self._answers.get(expression, 0)

    def _parse_all(self, declarations: Sequence[Declaration]) -> list[Declared]:
        try:
            return self._parse(declarations)
        except Unreadable:
            headers = list(dict.fromkeys(declaration.header for declaration in declarations))
            if len(headers) == 1:
                self.unreadable.update(headers)
                return []
            half = set(headers[: len(headers) // 2])
            first = self._parse_all([item for item in declarations if item.header in half])
            return first + self._parse_all([item for item in declarations if item.header not in half])

    def _parse(self, declarations: Sequence[Declaration]) -> list[Declared]:
        texts, extras = [], []
        for declaration in declarations:
            text = declaration.text
            label = (
                "".join(re.findall(r'"([^"]*)"', match[1])) if "asm" in text and (match := _LABEL.search(text)) else ""
            )
            text = without_defaults(_LABEL.sub("", text) if label else text)
            no_throw = _NO_THROW.search(text) if "noexcept" in text or "throw" in text else None
            text = text[: no_throw.start() + 1] if no_throw else text
            words = _SPECIFIERS.findall(text) + re.findall(r"\w+", " ".join(ATTRIBUTE.findall(declaration.raw)))
            texts.append(_SPECIFIERS.sub("", text))
            extras.append(
                (label, frozenset(word.strip("_").lower() for word in words), no_throw[1] if no_throw else "")
            )
        found = []
        previous = -1
        for index, node in self.types.parse(texts) if texts else ():
            label, attributes, no_throw_text = extras[index]
            shared = index == previous and (label or no_throw_text or attributes & {"weak", "hidden", "noreturn"})
            if shared or not isinstance(node, c_ast.Decl):
                raise Unreadable  # it is not clear which of several names these belong to
            previous = index
            if node.name:
                attributes |= {"extern"} if "extern" in node.storage else set()
                found.append(
                    Declared(node.name, from_node(node.type), declarations[index], label, attributes, no_throw_text)
                )
        return found

    def _define(self, found: Declared) -> Definition | None:
        if found.attributes & {"hidden", "internal"} and "visibility" in found.attributes:
            return None
        resolved = self.types.resolve(found.type)
        signature = normal_signature(self.types.canonical(found.type).spell())
        symbol = Symbol(found.label or found.name, weak="weak" in found.attributes, signature=signature)
        scope = () if self.is_c else ('extern "C"',)
        blank = Definition((symbol,), found.source.header.name, found.source.line, "", scope=scope)
        if resolved.kind == "function":
            return self._function(found, resolved, blank)
        return self._data(found, resolved, blank) if "extern" in found.attributes else None

    def _is_complete(self, resolved: CType) -> bool:
        keyword, body = self.types.tag(resolved)
        open_array = resolved.kind == "array" and not resolved.text
        return not open_array and resolved.text != "void" and (body is not None or keyword in ("", "enum"))

    def _data(self, found: Declared, resolved: CType, blank: Definition) -> Definition:
        thread = next((word for word in ("thread", "thread_local") if word in found.attributes), "")
        symbol = blank.symbols[0]._replace(kind="tls" if thread else "object")
        if not self._is_complete(resolved):
            return blank._replace(symbols=(symbol,), role="data")
        storage = {"": "", "thread": "__thread ", "thread_local": "__thread " if self.is_c else "thread_local "}[thread]
        head = storage + found.type.spell(found.name) + (";" if self.is_c else " = {};")
        return blank._replace(
            symbols=(symbol._replace(size=self._ask(f"sizeof({found.name})")),), head=head, role="data"
        )

    def _function(self, found: Declared, function: CType, blank: Definition) -> Definition:
        parameters = tuple((name or f"arg{n}", kind) for n, (name, kind) in enumerate(function.parameters, 1))
        symbol = blank.symbols[0]
        by_value = [self.types.resolve(kind) for kind in (function.target, *(kind for _, kind in parameters))]
        if not all(kind.kind != "name" or kind.text == "void" or self._is_complete(kind) for kind in by_value):
            return blank
        noreturn = "noreturn" in found.attributes
        failure, value = (None, "") if noreturn else self._result(symbol.name, function.target, len(parameters))
        return blank._replace(
            symbols=(symbol._replace(failure=failure),),
            head=f"{function._replace(parameters=parameters).spell(found.name)} {found.no_throw}".rstrip(),
            role="special" if function.variadic or noreturn else "function",
            result=function.target.spell(),
            value=value,
            parameters=tuple(name for name, _ in parameters),
            aborts=noreturn,
        )

    def _result(self, symbol: str, result: CType, parameters: int) -> tuple[Failure | None, str]:
        chain = list(self.types.chain(result))
        resolved, spelling = chain[-1], result._replace(qualifiers=()).spell()
        keyword, body = self.types.tag(resolved)
        if resolved.text == "void":
            return Failure(), ""
        if keyword in ("struct", "union"):
            failure = record_failure(self._ask(f"sizeof({spelling})"), self.types.scalars(body or ""))
            return failure, f"({spelling}){{0}}" if self.is_c else "{}"
        if resolved.text in FLOATS:
            return None if resolved.text == "long double" else Failure(), "0"
        is_pointer = resolved.kind == "pointer"
        if not (is_pointer or keyword or INTEGERS.issuperset(resolved.text.split())):
            raise Unreadable
        names = [
            kind.text if kind.text.startswith(("unsigned", "long")) else kind.text.split()[-1]
            for kind in chain
            if kind.text
        ]
        value = None if is_pointer else self.policy.status(names)
        if value is None and body and (enumerator := failing_enumerator(self.types.enumerators(body))):
            value = self._ask(enumerator if self.is_c else f"{result.text.split()[-1]}::{enumerator}")
        failure = self.policy.scalar(symbol, value, is_pointer=is_pointer, parameters=parameters)
        if is_pointer and failure.how == "value":
            return failure, "NULL" if self.is_c else "nullptr"
        return failure, scalar_expression(
            failure,
            spelling,
            cast=bool(keyword) or not 0 <= failure.value < 128 and self.types.canonical(resolved).text != "int",
        )
