"""Spells the head of a definition outside its class: template heads, name, parameters and qualifiers."""

from __future__ import annotations

import re
from collections.abc import Sequence

from clang.cindex import CursorKind, ExceptionSpecificationKind, RefQualifierKind, TypeKind

from stubgen.read.headers.cxx import cursors, libclang
from stubgen.read.headers.cxx.cursors import CLASS_TEMPLATES, STRUCTORS, declarator, kind_of
from stubgen.read.headers.cxx.libclang import Cursor, Type

_TEMPLATES = (*CLASS_TEMPLATES, CursorKind.FUNCTION_TEMPLATE)
_REFERENCE_QUALIFIERS = {RefQualifierKind.LVALUE: "&", RefQualifierKind.RVALUE: "&&"}


def template_heads(cursor: Cursor) -> str:
    """The parameters for a template or a member of one, and an empty list for a specialisation."""
    owners = [owner for owner in (cursor, *cursors.parents(cursor)) if kind_of(owner) in _TEMPLATES]
    heads = "".join(map(cursors.template_head, reversed(owners)))
    return heads or ("template <> " if libclang.template_of(cursor) is not None else "")


def name(cursor: Cursor) -> str:
    """With its classes, but not its namespaces."""
    spelling = str(cursor.spelling)
    template = libclang.template_of(cursor)
    if kind_of(cursor) in STRUCTORS or _is_constructor_template(cursor):
        spelling = spelling.partition("<")[0]
    elif kind_of(cursor) == CursorKind.CONVERSION_FUNCTION:
        spelling = f"operator {cursor.result_type.spelling}"
    elif template is not None and kind_of(template) == CursorKind.FUNCTION_TEMPLATE:
        spelling += " " * (not spelling.isidentifier()) + _template_arguments(cursor)
    return cursors.class_prefix(cursor) + spelling


def _template_arguments(function: Cursor) -> str:
    text = libclang.pretty(function).partition(f"{function.spelling}<")[2]
    depth = 1
    for bracket in re.finditer(r"<|(?<!-)>", text):
        depth += 1 if bracket[0] == "<" else -1
        if not depth:
            return f"<{text[: bracket.end()]}"
    return ""


def _is_constructor_template(cursor: Cursor) -> bool:
    is_template = kind_of(cursor) == CursorKind.FUNCTION_TEMPLATE
    return bool(is_template and cursor.spelling.partition("<")[0] == cursor.semantic_parent.spelling)


def is_variadic(function: Cursor) -> bool:
    kind = function.type.get_canonical()
    return bool(kind.kind == TypeKind.FUNCTIONPROTO and kind.is_function_variadic())


def _qualifiers(function: Cursor) -> str:
    kind = function.type.get_canonical()
    words = ["const" if function.is_const_method() else ""]
    if re.search(r"\)( const)? volatile[^()]*$", kind.spelling):
        words.append("volatile")
    if kind.kind == TypeKind.FUNCTIONPROTO:
        words.append(_REFERENCE_QUALIFIERS.get(kind.get_ref_qualifier(), ""))
    return "".join(f" {word}" for word in (*words, _exceptions(function)) if word)


def _exceptions(function: Cursor) -> str:
    try:
        specification = function.exception_specification_kind
    except ValueError:  # __attribute__((nothrow)), which a definition need not repeat
        return ""
    if specification == ExceptionSpecificationKind.COMPUTED_NOEXCEPT:
        return f"noexcept{function.type.spelling.rpartition(' noexcept')[2].partition(' -> ')[0]}"
    never = (ExceptionSpecificationKind.BASIC_NOEXCEPT, ExceptionSpecificationKind.DYNAMIC_NONE)
    return "noexcept" if specification in never else ""


class Heads:
    def __init__(self, *, is_c: bool) -> None:
        self._is_c = is_c
        self._scopes: dict[str, set[str] | None] = {}

    def function(self, cursor: Cursor, result: Type, parameters: Sequence[tuple[str, Type]]) -> str:
        listed = [declarator(kind.spelling, label) for label, kind in parameters] + ["..."] * is_variadic(cursor)
        call = f"{name(cursor)}({', '.join(listed) or ('void' if self._is_c else '')}){_qualifiers(cursor)}"
        if kind_of(cursor) in (*STRUCTORS, CursorKind.CONVERSION_FUNCTION) or _is_constructor_template(cursor):
            head = call
        elif not self._is_c and ("(" in result.spelling or self._needs_class_scope(result.spelling, cursor)):
            head = f"auto {call} -> {result.spelling}"
        else:
            head = declarator(result.spelling, call)
        return template_heads(cursor) + head

    def _needs_class_scope(self, spelling: str, member: Cursor) -> bool:
        """Whether a type may be spelled with a name that only the member's class knows."""
        words = set(re.findall(r"(?<![:\w])\w+", spelling)) - {"const", "void", "bool", "int", "char", "std", "size_t"}
        scopes = map(self._names_in, cursors.classes_around(member) if words else ())
        return any(names is None or not names.isdisjoint(words) for names in scopes)

    def _names_in(self, record: Cursor) -> set[str] | None:
        """None where they cannot all be seen, as in a template."""
        key = record.get_usr()
        if key not in self._scopes:
            self._scopes[key] = None
            if kind_of(record) in cursors.RECORDS and libclang.template_of(record) is None:
                inherited = [self._names_in(cursors.record_of(base.type)) for base in cursors.bases(record)]
                if None not in inherited:
                    self._scopes[key] = _own_names(record).union(*filter(None, inherited))
        return self._scopes[key]


def _own_names(record: Cursor) -> set[str]:
    names = set()
    for member in record.get_children():
        if kind_of(member) == CursorKind.CXX_BASE_SPECIFIER:
            names.add(cursors.record_of(member.type).spelling)
        elif kind_of(member) == CursorKind.ENUM_DECL:
            names |= {member.spelling, *(constant.spelling for constant in member.get_children())}
        elif kind_of(member) not in cursors.METHODS:
            names.add(member.spelling)
    return names | ({record.spelling} if cursors.classes_around(record) else set())
