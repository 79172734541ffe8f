"""Questions about libclang's cursors: what they are, where they belong, and how they are named."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import Any

from clang.cindex import AvailabilityKind, CursorKind, TypeKind

from stubgen.read.headers.cxx import libclang
from stubgen.read.headers.cxx.libclang import Cursor, Type

RECORDS = (CursorKind.CLASS_DECL, CursorKind.STRUCT_DECL, CursorKind.UNION_DECL)
CLASS_TEMPLATES = (CursorKind.CLASS_TEMPLATE, CursorKind.CLASS_TEMPLATE_PARTIAL_SPECIALIZATION)
STRUCTORS = (CursorKind.CONSTRUCTOR, CursorKind.DESTRUCTOR)
METHODS = (*STRUCTORS, CursorKind.CXX_METHOD, CursorKind.CONVERSION_FUNCTION)
LINKAGE_BLOCKS = (CursorKind.LINKAGE_SPEC, CursorKind.UNEXPOSED_DECL)
REFERENCES = (TypeKind.LVALUEREFERENCE, TypeKind.RVALUEREFERENCE)
ARRAYS = (TypeKind.CONSTANTARRAY, TypeKind.INCOMPLETEARRAY)
_DEPENDENT = (TypeKind.UNEXPOSED, TypeKind.DEPENDENT, TypeKind.DEPENDENTSIZEDARRAY)
_DEEPEST = 100
_NO_RETURN = " __attribute__((noreturn))"
_AROUND_NAME = re.compile(r"([\w :*]+(?=\[)|[\w :*]+\([*&]+(?:const)?(?=\)))(.*)")
_TEMPLATE_PARAMETERS = (
    CursorKind.TEMPLATE_TYPE_PARAMETER,
    CursorKind.TEMPLATE_NON_TYPE_PARAMETER,
    CursorKind.TEMPLATE_TEMPLATE_PARAMETER,
)


def kind_of(cursor: Cursor) -> Any:
    try:
        return cursor.kind
    except ValueError:  # the bindings do not know every kind that the library gives
        return None


def children(cursor: Cursor, *kinds: Any) -> list[Cursor]:
    return [child for child in cursor.get_children() if kind_of(child) in kinds]


def bases(record: Cursor) -> list[Cursor]:
    return children(record, CursorKind.CXX_BASE_SPECIFIER)


def record_of(kind: Type) -> Cursor:
    return kind.get_canonical().get_declaration()


def virtual_bases(record: Cursor) -> Iterator[Cursor]:
    """In the order in which they are constructed, with repeats."""
    for base in bases(pattern_of(record)):
        if base.type.get_canonical().kind == TypeKind.RECORD:
            yield from virtual_bases(record_of(base.type))
        if libclang.is_virtual_base(base):
            yield base


def pattern_of(record: Cursor) -> Cursor:
    """Where a class's members can be seen: libclang shows none in an instance of a template."""
    template = libclang.template_of(record)
    if template is not None and not children(record, *METHODS, CursorKind.FIELD_DECL, CursorKind.CXX_BASE_SPECIFIER):
        record = template
    return record.get_definition() or record


def is_deleted(function: Cursor) -> bool:
    return bool(function.availability == AvailabilityKind.NOT_AVAILABLE)


def lacks_body(function: Cursor) -> bool:
    """Whether it is for a library to define. A pure destructor is still called."""
    if is_deleted(function) or libclang.is_inline(function) or function.is_default_method():
        return False
    if function.is_pure_virtual_method() and kind_of(function) != CursorKind.DESTRUCTOR:
        return False
    return function.get_definition() is None


def lacks_value(variable: Cursor) -> bool:
    return variable.get_definition() is None and not libclang.has_initializer(variable)


def declares_special_variable(cursor: Cursor) -> bool:
    """A variable template's full specialisation, left for a library to define. libclang has no kind for it."""
    if kind_of(cursor) != CursorKind.UNEXPOSED_DECL or cursor.type.kind == TypeKind.INVALID:
        return False
    return "@VP>" not in cursor.get_usr() and lacks_value(cursor) and libclang.is_exported(cursor)


def is_incomplete(kind: Type) -> bool:
    """A class that is only forward-declared. A template's instance is completed when it is needed."""
    if kind.get_canonical().kind != TypeKind.RECORD:
        return False
    record = record_of(kind)
    return record.get_definition() is None and libclang.template_of(record) is None


def is_dependent(kind: Type) -> bool:
    """Whether it depends on a template's parameter."""
    kind = kind.get_canonical()
    return "type-parameter" in kind.spelling or kind.kind in _DEPENDENT


def element_of(kind: Type) -> Type:
    """The canonical type, or that of an array's elements."""
    kind = kind.get_canonical()
    return element_of(kind.element_type) if kind.kind in ARRAYS else kind


def weight(kind: Type, known: dict[int, int], depth: int = 0) -> int:
    """How many types it is made of. A few aliases can multiply that beyond what can be spelled."""
    kind = kind.get_canonical()
    if (identity := kind.data[0]) not in known:
        parts = [kind.get_template_argument_type(n) for n in range(kind.get_num_template_arguments())]
        parts += [kind.get_pointee(), kind.get_array_element_type(), kind.get_result()]
        parts += kind.argument_types() if kind.kind == TypeKind.FUNCTIONPROTO else ()
        real = (part for part in parts if part.data[0] and depth < _DEEPEST)
        known[identity] = 1 + sum(weight(part, known, depth + 1) for part in real)
    return known[identity]


def parents(cursor: Cursor) -> Iterator[Cursor]:
    """The classes and namespaces that it belongs to, from the inside out."""
    while (cursor := cursor.semantic_parent) is not None and kind_of(cursor) != CursorKind.TRANSLATION_UNIT:
        if kind_of(cursor) not in LINKAGE_BLOCKS:
            yield cursor


def classes_around(cursor: Cursor) -> list[Cursor]:
    return [parent for parent in parents(cursor) if kind_of(parent) != CursorKind.NAMESPACE]


def namespaces(cursor: Cursor) -> tuple[str, ...]:
    """The namespaces to open for its definition."""
    return tuple(
        f"{'inline ' if libclang.is_inline_namespace(parent) else ''}namespace {parent.spelling}"
        for parent in reversed(list(parents(cursor)))
        if kind_of(parent) == CursorKind.NAMESPACE
    )


def class_prefix(cursor: Cursor) -> str:
    """Such as "Outer::Inner::", or nothing outside a class."""
    return "".join(f"{parent.displayname}::" for parent in reversed(classes_around(cursor)))


def qualified_name(cursor: Cursor) -> str:
    outer = [parent.spelling for parent in parents(cursor) if not libclang.is_inline_namespace(parent)]
    return "::".join([*reversed(outer), cursor.spelling])


def template_head(template: Cursor) -> str:
    """Such as "template <class T> ", without default arguments."""
    texts = (libclang.pretty(item).partition(" = ")[0] for item in children(template, *_TEMPLATE_PARAMETERS))
    return f"template <{', '.join(texts)}> "


def declarator(spelling: str, name: str) -> str:
    """Declare a name with a type. Where it is not plain where the name goes, __typeof__ helps."""
    if spelling.endswith(_NO_RETURN):  # clang prints it where gcc does not take it
        return declarator(spelling.removesuffix(_NO_RETURN), name) + _NO_RETURN
    around = _AROUND_NAME.fullmatch(spelling)
    if not around and re.search(r"[(\[]", re.sub(r"<.*>", "", spelling)):
        return f"__typeof__({spelling}) {name}"
    before, after = around.groups() if around else (spelling, "")
    return f"{before}{'' if before.endswith(('*', '&')) else ' '}{name}{after}"
