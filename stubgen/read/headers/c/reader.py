"""Turns C-linkage declarations into definitions."""

from __future__ import annotations

import re
from typing import NamedTuple

from stubgen.model import Definition, Failure, Symbol
from stubgen.read.headers.c.ctype import FLOATS, CType, Unreadable
from stubgen.read.headers.c.splitter import ATTRIBUTE
from stubgen.read.headers.c.statements import Declaration, Statements, without_defaults
from stubgen.read.headers.c.types import Types, enumerators, is_integer
from stubgen.read.headers.results import (
    HEAVIEST_TYPE,
    Policy,
    failing_enumerator,
    normal_signature,
    record_failure,
    scalar_expression,
)
from stubgen.read.headers.source import Header

_LABEL = re.compile(r'\b(?:__asm__|__asm|asm)\s*\(((?:\s*"[^"]*")+)\s*\)')
_NO_THROW = re.compile(r"(?<=\))\s*(noexcept(?:\s*\(\s*\w+\s*\))?|throw\s*\(\s*\))\s*$")
_SPECIFIER = re.compile(r"\b(?:__thread|thread_local|_Thread_local|_Noreturn)\b")
_LOCAL_WORDS = re.compile(r"\b(?:static|inline|__inline|__inline__|constexpr)\b")
_TRAITS = {
    "weak": re.compile(r"(?:[(\[,:]\s*)_*weak_*\s*[)\],]"),
    "noreturn": re.compile(r"(?:[(\[,:]\s*)_*noreturn_*\s*[)\],]|\b_Noreturn\b"),
    "hidden": re.compile(r'visibility_*\s*\(\s*"(?:hidden|internal)"'),
    "__thread": re.compile(r"\b(?:__thread|_Thread_local)\b"),
    "thread_local": re.compile(r"\bthread_local\b"),
}
_MAY_HAVE_TRAITS = re.compile(r"weak|oreturn|hidden|internal|hread")


class _Declared(NamedTuple):
    """One name in a declaration, with what standard C has no syntax for."""

    name: str
    type: CType
    source: Declaration
    label: str
    traits: frozenset[str]
    no_throw: str


class CReader:
    """Reading takes two steps, because sizes and enumerators' values come from the compiler in between."""

    def __init__(self, statements: Statements, policy: Policy, *, is_c: bool) -> None:
        self.unreadable: set[Header] = set()
        self._types = Types(statements.types, is_c=is_c)
        self._policy = policy
        self._is_c = is_c
        self._asked: list[str] = []
        self._answers: dict[str, int] = {}
        self._drafts: list[tuple[_Declared, Definition, bool]] = []  # each, and whether it waits for an answer
        for declared in self._parse_all(statements):
            if "hidden" not in declared.traits:
                self._draft(declared, statements.local.get(declared.name, []))

    @property
    def questions(self) -> list[str]:
        """The constant expressions whose values `definitions` needs."""
        return list(dict.fromkeys(self._asked))

    def definitions(self, answers: dict[str, int]) -> list[Definition]:
        self._answers = answers
        return [
            self._define(declared) if waits else draft
            for declared, draft, waits in self._drafts
            if declared.source.header not in self.unreadable
        ]

    def _ask(self, expression: str) -> int:
        self._asked.append(expression)
        return self._answers.get(expression, 0)

    def _parse_all(self, statements: Statements) -> list[_Declared]:
        by_name: dict[str, _Declared] = {}
        for declaration in statements.declarations:
            try:
                found = [] if declaration.header in self.unreadable else self._parse(declaration)
            except Unreadable:
                self.unreadable.add(declaration.header)
                continue
            for declared in found:
                first = by_name.setdefault(declared.name, declared)
                if first is not declared:  # a later declaration may add a label, an attribute or an array's bound
                    kind = declared.type if first.type.kind == "array" and not first.type.text else first.type
                    label, traits = first.label or declared.label, first.traits | declared.traits
                    by_name[declared.name] = first._replace(type=kind, label=label, traits=traits)
        return list(by_name.values())

    def _parse(self, declaration: Declaration) -> list[_Declared]:
        text, label, no_throw, traits = declaration.text, "", "", _traits(declaration.raw)
        if "asm" in text and (match := _LABEL.search(text)):
            text, label = _LABEL.sub("", text), "".join(match[1].split('"')[1::2])
        text = without_defaults(_SPECIFIER.sub("", text) if traits else text)
        if ("noexcept" in text or "throw" in text) and (match := _NO_THROW.search(text)):
            text, no_throw = text[: match.start()], match[1]
        found = self._types.parser.parse(text)
        if len(found) > 1 and (label or no_throw or traits or "=" in declaration.text):
            raise Unreadable  # it is not clear which of the names these belong to
        if "noreturn" in traits and "(*" in text.replace(" ", ""):
            raise Unreadable  # it may be a callback that does not return
        return [_Declared(name, kind, declaration, label, traits, no_throw) for name, kind in found]

    def _draft(self, declared: _Declared, namesakes: list[str]) -> None:
        asked = len(self._asked)
        try:
            if any(self._is_same(declared, text) for text in namesakes):
                return
            if self._types.resolve(declared.type).kind == "function" or "extern" in declared.source.text.split():
                self._drafts.append((declared, self._define(declared), len(self._asked) > asked))
        except (Unreadable, RecursionError):
            self.unreadable.add(declared.source.header)

    def _is_same(self, declared: _Declared, local: str) -> bool:
        """Whether something defined in place is this very function or variable, and not a C++ overload of it."""
        if self._is_c or self._types.resolve(declared.type).kind != "function":
            return True
        try:
            found = self._types.parser.parse(without_defaults(_LOCAL_WORDS.sub("", _NO_THROW.sub("", local))))
            return any(self._signature(kind) == self._signature(declared.type) for _, kind in found)
        except Unreadable:
            return False

    def _signature(self, kind: CType) -> str:
        if self._types.weight(kind) > HEAVIEST_TYPE:
            raise Unreadable
        return normal_signature(self._types.canonical(kind).spell())

    def _define(self, declared: _Declared) -> Definition:
        signature = self._signature(declared.type)
        symbol = Symbol(declared.label or declared.name, weak="weak" in declared.traits, signature=signature)
        scope = () if self._is_c else ('extern "C"',)
        blank = Definition((symbol,), declared.source.header.name, declared.source.line, "", scope=scope)
        resolved = self._types.resolve(declared.type)
        define = self._function if resolved.kind == "function" else self._data
        return define(declared, resolved, blank)

    def _data(self, declared: _Declared, resolved: CType, blank: Definition) -> Definition:
        storage = next((word for word in ("__thread", "thread_local") if word in declared.traits), "")
        symbol = blank.symbols[0]._replace(kind="tls" if storage else "object")
        if resolved.text == "void" or not self._types.is_complete(resolved):
            return blank._replace(symbols=(symbol,), role="data")
        if not self._is_c and (tag := self._types.tag(resolved)).keyword in ("struct", "union"):
            set(self._types.scalars(tag))  # only a plain struct is sure to take {}
        head = f"{storage} {declared.type.spell(declared.name)}{'' if self._is_c else ' = {}'};".lstrip()
        size = self._ask(f"sizeof({declared.name})")
        return blank._replace(symbols=(symbol._replace(size=size),), head=head, role="data")

    def _function(self, declared: _Declared, function: CType, blank: Definition) -> Definition:
        parameters = tuple((name or f"arg{n}", kind) for n, (name, kind) in enumerate(function.parameters, 1))
        by_value = map(self._types.resolve, (function.target, *(kind for _, kind in parameters)))
        if not all(kind.kind != "name" or self._types.is_complete(kind) for kind in by_value):
            raise Unreadable
        symbol, aborts = blank.symbols[0], "noreturn" in declared.traits
        failure, value = (None, "") if aborts else self._result(symbol.name, function.target, len(parameters))
        return blank._replace(
            symbols=(symbol._replace(failure=failure),),
            head=f"{function._replace(parameters=parameters).spell(declared.name)} {declared.no_throw}".rstrip(),
            role="special" if function.variadic or aborts else "function",
            result=function.target.spell(),
            value=value,
            parameters=tuple(name for name, _ in parameters),
            aborts=aborts,
        )

    def _result(self, symbol: str, result: CType, parameters: int) -> tuple[Failure | None, str]:
        resolved, spelling = self._types.resolve(result), result._replace(qualifiers=()).spell()
        tag = self._types.tag(resolved)
        if resolved.kind == "pointer":
            failure = self._policy.pointer(symbol, parameters)
            null = "NULL" if self._is_c else "nullptr"
            return failure, null if failure.how == "value" else scalar_expression(failure, spelling, cast=True)
        if resolved.text == "void":
            return Failure(), ""
        if resolved.text in FLOATS:
            return None if resolved.text == "long double" else Failure(), "0"
        if tag.keyword in ("struct", "union"):
            scalars = set(self._types.scalars(tag))
            value = f"({spelling}){{0}}" if self._is_c else "{}"
            return record_failure(self._ask(f"sizeof({spelling})"), scalars), value
        if not (tag.keyword or is_integer(resolved)):
            raise Unreadable
        names = [_bare_name(kind) for kind in self._types.chain(result)]
        failure = self._policy.integer(symbol, parameters, names, lambda: self._enum_failure(names[0], tag.body))
        fits = 0 <= failure.value < 128 or (self._types.canonical(resolved).text == "int" and failure.value < 2**31)
        return failure, scalar_expression(failure, spelling, cast=bool(tag.keyword) or not fits)

    def _enum_failure(self, name: str, body: str | None) -> int | None:
        enumerator = failing_enumerator(enumerators(body or ""))
        return self._ask(enumerator if self._is_c else f"{name}::{enumerator}") if enumerator else None


def _traits(raw: str) -> frozenset[str]:
    if not _MAY_HAVE_TRAITS.search(raw):
        return frozenset()
    marks = " ".join(ATTRIBUTE.findall(raw) + _SPECIFIER.findall(raw))
    return frozenset(trait for trait, pattern in _TRAITS.items() if pattern.search(marks))


def _bare_name(kind: CType) -> str:
    return kind.text.removeprefix("enum ")
