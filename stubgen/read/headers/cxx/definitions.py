"""Writes the definition of one function or variable that libclang has read."""

from __future__ import annotations

import re
from collections.abc import Sequence
from typing import NamedTuple

from clang.cindex import CursorKind, TLSKind, TypeKind

from stubgen.model import Definition, Failure, Role, Symbol
from stubgen.read.headers.cxx import cursors, heads, layout, libclang
from stubgen.read.headers.cxx.cursors import REFERENCES, STRUCTORS, children, is_incomplete, kind_of
from stubgen.read.headers.cxx.libclang import Cursor, Type
from stubgen.read.headers.cxx.values import Values
from stubgen.read.headers.results import Policy, failing_enumerator, normal_signature, scalar_expression

_OTHER_SCALARS = (TypeKind.LONGDOUBLE, TypeKind.MEMBERPOINTER, TypeKind.COMPLEX, TypeKind.VECTOR, TypeKind.FLOAT128)
_WEAK = re.compile(r"__attribute__\(\(weak\)\)|\[\[gnu::weak\]\]")
_NO_RETURN = re.compile(r"\[\[(gnu::)?noreturn\]\]|\b_Noreturn\b")
_STORAGE = {TLSKind.STATIC: "__thread ", TLSKind.DYNAMIC: "thread_local "}

Parameters = Sequence[tuple[str, Type]]


class _Result(NamedTuple):
    failure: Failure | None  # None: assembly could not give it
    value: str | None  # None: there is no way to make one


class Definer:
    def __init__(self, policy: Policy, *, is_c: bool) -> None:
        self._policy = policy
        self._is_c = is_c
        self._heads = heads.Heads(is_c=is_c)

    def signature(self, cursor: Cursor) -> str:
        return normal_signature(cursor.type.get_canonical().spelling)

    def _blank(self, cursor: Cursor, names: Sequence[str], header: str) -> Definition:
        weak = _WEAK.search(libclang.pretty(cursor)) is not None
        symbols = tuple(Symbol(name, weak=weak, signature=self.signature(cursor)) for name in names)
        c_linkage = not self._is_c and kind_of(cursor) == CursorKind.FUNCTION_DECL and cursor.spelling in names
        scope = (*cursors.namespaces(cursor), *(['extern "C"'] if c_linkage else []))
        return Definition(symbols, header, cursor.location.line, "", scope=scope)

    def variable(self, cursor: Cursor, header: str, *, generic: bool = False) -> Definition:
        """`generic`: it is a member of a template."""
        blank = self._blank(cursor, [] if generic else [cursor.mangled_name], header)
        kind = cursor.type.get_canonical()
        storage = _STORAGE.get(cursor.tls_kind, "")
        size = 8 if kind.kind in REFERENCES else None if generic or kind.get_size() < 0 else kind.get_size()
        symbols = tuple(symbol._replace(kind="tls" if storage else "object", size=size) for symbol in blank.symbols)
        made = kind.kind in (TypeKind.RECORD, *REFERENCES)
        value = "{}" if generic or self._is_c else Values(cursor).make(kind) if made else Values(cursor).braces(kind)
        unsized = kind.kind in (TypeKind.INCOMPLETEARRAY, TypeKind.VOID) or is_incomplete(cursors.element_of(kind))
        if not value or unsized or cursors.declares_special_variable(cursor):
            return blank._replace(symbols=symbols, role="data")
        spelling = kind.spelling if cursors.classes_around(cursor) and not generic else cursor.type.spelling
        if "(unnamed" in spelling or "(anonymous" in spelling:
            spelling = f"__typeof__({heads.name(cursor)})"
        head = heads.template_heads(cursor) + storage + cursors.declarator(spelling, heads.name(cursor))
        return blank._replace(symbols=symbols, head=head + (";" if self._is_c else f" = {value};"), role="data")

    def function(self, cursor: Cursor, header: str, *, generic: bool = False, friend: bool = False) -> Definition:
        """`generic`: it is a template or a member of one. `friend`: its types were written in a class's scope."""
        names = [] if generic else _names(cursor)
        blank = self._blank(cursor, names, header)
        result = cursor.result_type.get_canonical() if friend else cursor.result_type
        parameters = _parameters(cursor, canonical=friend)
        never_returns = _never_returns(cursor)
        failure, value = _Result(None, None) if never_returns else self._result(cursor, result, parameters, names)
        head = self._heads.function(cursor, result, parameters)
        if kind_of(cursor) == CursorKind.CONSTRUCTOR:
            record = cursor.semantic_parent.get_definition()
            initializers = Values(cursor, parameters).initializers(record)
            failure = None if generic else layout.constructor_failure(record.type)
            head = "" if initializers is None else " : ".join(filter(None, (head, ", ".join(initializers))))
        if incomplete_types(cursor) and not cursor.is_virtual_method():
            head = ""  # C++ cannot define it, but assembly can
        return blank._replace(
            symbols=tuple(symbol._replace(failure=failure) for symbol in blank.symbols),
            head=head,
            role="special" if generic or never_returns else _role(cursor),
            result="void" if kind_of(cursor) in STRUCTORS else result.spelling,
            value=value or "",
            parameters=tuple(name for name, _ in parameters),
            aborts=value is None,
        )

    def _result(self, cursor: Cursor, result: Type, parameters: Parameters, names: Sequence[str]) -> _Result:
        kind, spelling = result.get_canonical(), result.spelling
        if kind.kind == TypeKind.VOID:
            return _Result(Failure(), "")
        if cursors.is_dependent(kind):
            return _Result(None, f"stubgen::make<{spelling}>()")
        if self._is_c and kind.kind in (TypeKind.RECORD, *_OTHER_SCALARS):
            return _Result(layout.result_failure(kind), f"({spelling}){{0}}")
        if kind.kind in _OTHER_SCALARS:
            return _Result(None, "{}")
        if kind.kind in (TypeKind.RECORD, *REFERENCES):
            return _object(cursor, result, Values(cursor, parameters))
        if kind.kind in (TypeKind.FLOAT, TypeKind.DOUBLE):
            return _Result(Failure(), "0")
        if cursor.spelling.startswith("operator new"):  # null would be taken for an object
            return _Result(None, f"__builtin_malloc({parameters[0][0]})")
        symbol = "".join(names[:1])
        if kind.kind in (TypeKind.POINTER, TypeKind.NULLPTR):
            failure = self._policy.pointer(symbol, len(parameters))
            if cursor.spelling == "what" and kind.spelling == "const char *":  # an exception's text is never null
                failure = Failure("explain")
            null = "NULL" if self._is_c else "nullptr"
            return _Result(failure, null if failure.how == "value" else scalar_expression(failure, spelling, cast=True))
        failure = self._policy.integer(symbol, len(parameters), _type_names(result), lambda: _enum_failure(kind))
        if kind.kind == TypeKind.BOOL:
            return _Result(failure, "true" if failure.value else "false")
        fits = 0 <= failure.value < 128 or (kind.kind == TypeKind.INT and failure.value < 2**31)
        return _Result(failure, scalar_expression(failure, spelling, cast=kind.kind == TypeKind.ENUM or not fits))


def _object(function: Cursor, result: Type, values: Values) -> _Result:
    """A class, or a reference. An operator such as = or << gives back what it was called on."""
    kind = result.get_canonical()
    if kind.kind == TypeKind.LVALUEREFERENCE:
        target = kind.get_pointee()
        same_class = cursors.record_of(target).canonical == function.semantic_parent.canonical
        if _is_method(function) and same_class and (target.is_const_qualified() or not function.is_const_method()):
            return _Result(Failure("self"), "*this")
        if function.spelling in ("operator<<", "operator>>") and (stream := values.given(kind)):
            return _Result(None, stream)
    return _Result(layout.result_failure(kind), values.make(result, result.spelling))


def _enum_failure(kind: Type) -> int | None:
    if kind.kind != TypeKind.ENUM:
        return None
    declaration = kind.get_declaration()
    constants = children(declaration.get_definition() or declaration, CursorKind.ENUM_CONSTANT_DECL)
    values: dict[str | None, int] = {constant.spelling: constant.enum_value for constant in constants}
    return values.get(failing_enumerator([constant.spelling for constant in constants]))


def passed_types(function: Cursor) -> list[Type]:
    return [function.result_type, *(argument.type for argument in function.get_arguments())]


def incomplete_types(function: Cursor) -> list[Cursor]:
    """The classes that it takes or returns by value, and that the headers only name."""
    return [cursors.record_of(kind) for kind in passed_types(function) if is_incomplete(kind)]


def _names(function: Cursor) -> list[str]:
    if kind_of(function) in STRUCTORS:
        return [name for name in libclang.manglings(function) if not name.startswith("_ZT")]
    return [function.mangled_name.removeprefix("\x01")]


def _parameters(function: Cursor, *, canonical: bool) -> Parameters:
    is_template = kind_of(function) == CursorKind.FUNCTION_TEMPLATE
    arguments = children(function, CursorKind.PARM_DECL) if is_template else function.get_arguments()
    found: dict[str, Type] = {}
    for number, argument in enumerate(arguments, 1):
        # The members of an expanded pack share one name.
        name = argument.spelling if argument.spelling and argument.spelling not in found else f"arg{number}"
        found[name] = argument.type.get_canonical() if canonical else argument.type
    return list(found.items())


def _never_returns(function: Cursor) -> bool:
    in_type = re.search(r"__attribute__\(\(noreturn\)\)[^()]*$", function.type.get_canonical().spelling)
    return bool(in_type or _NO_RETURN.search(libclang.pretty(function)))


def _is_method(function: Cursor) -> bool:
    return kind_of(function) in cursors.METHODS and not function.is_static_method()


def _role(function: Cursor) -> Role:
    if kind_of(function) in STRUCTORS or heads.is_variadic(function):
        return "special"
    return "method" if _is_method(function) else "function"


def _type_names(kind: Type) -> list[str]:
    """A type's name as written, then those of its typedefs."""
    names = []
    while kind_of(declaration := kind.get_declaration()) != CursorKind.NO_DECL_FOUND:
        names.append(cursors.qualified_name(declaration))
        if kind_of(declaration) not in (CursorKind.TYPEDEF_DECL, CursorKind.TYPE_ALIAS_DECL):
            return names
        kind = declaration.underlying_typedef_type
    return [*names, kind.get_canonical().spelling.removeprefix("const ")]
