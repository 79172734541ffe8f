"""Describes a C++ result in terms of bytes and registers, so that a manifest can stand in for the header.

That is possible where all zeros make a valid object, and for std::string.
"""

from __future__ import annotations

import re
from typing import NamedTuple

from clang.cindex import CursorKind, TypeKind

from stubgen.model import Failure
from stubgen.read.headers.cxx import libclang
from stubgen.read.headers.cxx.cursors import REFERENCES, bases, children, kind_of, parents, qualified_name
from stubgen.read.headers.cxx.libclang import Type
from stubgen.read.headers.cxx.values import field_initializer
from stubgen.read.headers.results import record_failure

_ZERO_IS_EMPTY = {
    "std::shared_ptr": 16,
    "std::weak_ptr": 16,
    "std::unique_ptr": 8,
    "std::vector": 24,
    "std::function": 32,
}
_FLOATS = {TypeKind.FLOAT: "float", TypeKind.DOUBLE: "double", TypeKind.LONGDOUBLE: "long double"}
_ZERO = re.compile(r"\{?\s*(0[uUlL]*|0\.0*[fF]?|nullptr|__null|false)?\s*\}?")


class _Zeroed(NamedTuple):
    scalars: set[str]
    in_memory: bool  # it has a destructor or a copy constructor, so it is never passed in registers


def _zeroed(kind: Type) -> _Zeroed | None:
    """None unless all zeros are the object that the typed stub would make."""
    kind = kind.get_canonical()
    while kind.kind == TypeKind.CONSTANTARRAY:
        kind = kind.element_type
    if kind.kind in (*REFERENCES, TypeKind.MEMBERPOINTER, TypeKind.COMPLEX, TypeKind.VECTOR):
        return None
    if kind.kind != TypeKind.RECORD:
        return _Zeroed({_FLOATS.get(kind.kind, "")}, False)
    record = kind.get_declaration()
    if libclang.template_of(record) is not None:
        return _Zeroed({""}, True) if qualified_name(record) in _ZERO_IS_EMPTY else None
    record = record.get_definition()
    if record is None or any(map(libclang.is_virtual_base, bases(record))):
        return None
    in_memory = False
    for member in children(record, CursorKind.CONSTRUCTOR, CursorKind.DESTRUCTOR, CursorKind.CXX_METHOD):
        written = not member.is_default_method() and not member.is_deleted_method()
        if member.is_virtual_method() or (written and member.is_default_constructor() and libclang.is_inline(member)):
            return None
        copies = member.is_copy_constructor() or member.is_move_constructor()
        in_memory |= (written and kind_of(member) == CursorKind.DESTRUCTOR) or (
            copies and not member.is_default_method()
        )
    fields = list(kind.get_fields())
    if not all(_ZERO.fullmatch(field_initializer(field) or "") for field in fields if field.spelling.isidentifier()):
        return None
    parts = [_zeroed(part.type) for part in (*bases(record), *fields)]
    known = [part for part in parts if part is not None]
    if len(known) < len(parts):
        return None
    return _Zeroed(
        {name for part in known for name in part.scalars}, in_memory or any(part.in_memory for part in known)
    )


def _size(kind: Type) -> int:
    """An instance of a template has no size until something needs it."""
    kind = kind.get_canonical()
    if (size := int(kind.get_size())) >= 0:
        return size
    name = qualified_name(kind.get_declaration())
    if name == "std::unique_ptr" and "std::default_delete" not in kind.get_template_argument_type(1).spelling:
        return -1
    is_bits = name == "std::vector" and kind.get_template_argument_type(0).kind == TypeKind.BOOL
    return 40 if is_bits else _ZERO_IS_EMPTY.get(name, -1)


def result_failure(kind: Type) -> Failure | None:
    """For a result that is a class or a reference."""
    kind = kind.get_canonical()
    target = kind.get_pointee() if kind.kind in REFERENCES else kind
    if target.kind == TypeKind.RECORD and re.fullmatch(
        r"(const )?std::(__cxx11::)?basic_string<char>", target.spelling
    ):
        abi = int(any(parent.spelling == "__cxx11" for parent in parents(target.get_declaration())))
        return Failure("string_reference" if kind.kind in REFERENCES else "string", abi)
    zeroed = _zeroed(target)
    if zeroed is None or (size := _size(target)) < 0:
        return None
    if kind.kind in REFERENCES:
        return Failure("reference", size)
    return Failure("memory", size) if zeroed.in_memory else record_failure(size, zeroed.scalars)


def constructor_failure(kind: Type) -> Failure | None:
    zeroed = _zeroed(kind)
    return zeroed and Failure("object", kind.get_size() if zeroed.scalars else 0)
