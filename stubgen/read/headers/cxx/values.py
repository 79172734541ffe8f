"""Makes values of C++ types: what a stub returns, and what its constructors give to bases and members."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence

from clang.cindex import AccessSpecifier, CursorKind, TypeKind

from stubgen.read.headers.cxx import cursors, libclang
from stubgen.read.headers.cxx.cursors import ARRAYS, RECORDS, REFERENCES, children, is_incomplete, kind_of, record_of
from stubgen.read.headers.cxx.libclang import Cursor, Type

_DEEPEST = 8


def field_initializer(field: Cursor) -> str | None:
    """The text of a default member initialiser."""
    name = re.escape(field.spelling)
    found = re.search(rf"\b{name}\b[^={{<>]*(?:= (.*)|(\{{.*))", libclang.pretty(field).rpartition("\n}")[2], re.DOTALL)
    return found[1] or found[2] if found else None


def _fields_to_initialize(record: Cursor) -> list[Cursor]:
    return [
        field
        for field in children(record, CursorKind.FIELD_DECL)
        if field.spelling.isidentifier() and field.type.kind != TypeKind.INCOMPLETEARRAY
        if not field_initializer(field)
    ]


def _required(constructor: Cursor) -> list[Cursor]:
    parameters = children(constructor, CursorKind.PARM_DECL)
    return [item for item in parameters if not libclang.has_initializer(item) and "..." not in item.type.spelling]


def _constructors(pattern: Cursor) -> list[Cursor]:
    """Constructor templates count only where they need no argument, as std::pair's does."""
    templates = children(pattern, CursorKind.FUNCTION_TEMPLATE)
    own = [item for item in templates if item.spelling.partition("<")[0] == pattern.spelling and not _required(item)]
    return children(pattern, CursorKind.CONSTRUCTOR) + own


def _construct(spelling: str, arguments: str) -> str:
    simple = re.fullmatch(r"[\w:]+(<.*>)?", spelling)
    return f"{spelling if simple else f'stubgen::type<{spelling}>'}({arguments})"


def _instance_type(parameter: Type, instance: Cursor) -> Type | None:
    """A parameter's type in an instance of its class template, where that is easy to tell."""
    spelling = parameter.get_canonical().spelling
    if plain := re.fullmatch(r"(?:const )?type-parameter-0-(\d+)(?: &&?)?", spelling):
        return instance.type.get_template_argument_type(int(plain[1]))
    return None if "type-parameter" in spelling else parameter


class Values:
    """Values as one function can make them, with its access rights and its parameters."""

    def __init__(self, function: Cursor, parameters: Sequence[tuple[str, Type]] = ()) -> None:
        self._function = function
        self._own = [item.canonical for item in (function, *cursors.classes_around(function))]
        self._parameters = parameters

    def make(self, kind: Type, spelling: str = "", depth: int = 0) -> str | None:
        """An expression of this type, or None if there can be none."""
        canonical = kind.get_canonical()
        spelling = spelling or canonical.spelling
        if canonical.kind in REFERENCES:
            written = kind.get_pointee().spelling if kind.kind in REFERENCES and not depth else ""
            return self._reference(canonical, written, depth)
        if canonical.kind != TypeKind.RECORD:
            return _construct(spelling, "")
        record = record_of(canonical)
        if depth > _DEEPEST or is_incomplete(canonical) or record.is_abstract_record():
            return None
        arguments = self._arguments(record, depth)
        if libclang.template_of(record) is not None and arguments is None:
            return f"stubgen::make<{spelling}>()"  # the compiler knows better what an instance allows
        return None if arguments is None else _construct(spelling, arguments)

    def given(self, kind: Type) -> str | None:
        """The function's own parameter of this reference or pointer type."""
        canonical = kind.get_canonical()
        if canonical.kind not in (TypeKind.LVALUEREFERENCE, TypeKind.POINTER):
            return None
        return next((name for name, other in self._parameters if other.get_canonical() == canonical), None)

    def _reference(self, reference: Type, spelling: str, depth: int) -> str | None:
        target = reference.get_pointee()
        spelling = spelling or target.spelling
        if is_incomplete(target) or target.kind in ARRAYS:
            kept: str | None = f"stubgen::blank<{spelling}>()"
        else:
            lasting = Values(self._function)  # a kept value must not refer to a parameter
            value = None if target.kind == TypeKind.FUNCTIONPROTO else lasting.make(target, spelling, depth + 1)
            kept = value and f"STUB_KEPT({value})"
        if kept and reference.kind == TypeKind.RVALUEREFERENCE:
            return f"static_cast<stubgen::type<{spelling}> &&>({kept})"
        return kept

    def _argument(self, kind: Type | None, depth: int) -> str | None:
        if kind is None or kind.kind == TypeKind.INVALID:
            return None
        canonical = kind.get_canonical()
        if canonical.spelling == "const char *":
            return '""'
        if canonical.kind in REFERENCES:
            target = canonical.get_pointee()
            return self.given(kind) or self.make(canonical, "", depth + 1) or f"stubgen::blank<{target.spelling}>()"
        return self.make(canonical, "", depth + 1)

    def _arguments(self, record: Cursor, depth: int, *, as_base: bool = False) -> str | None:
        """The arguments of the class's simplest usable constructor."""
        pattern = cursors.pattern_of(record)
        constructors = _constructors(pattern)
        if depth > _DEEPEST:
            return None
        if not constructors:
            return self._implicit_arguments(pattern, depth)
        allowed = [AccessSpecifier.PUBLIC, *([AccessSpecifier.PROTECTED] if as_base else [])]
        usable = [
            _required(constructor)
            for constructor in constructors
            if constructor.access_specifier in allowed or self._is_trusted(pattern)
            if not (cursors.is_deleted(constructor) or constructor.is_copy_constructor())
            if not constructor.is_move_constructor()
        ]
        for parameters in sorted(usable, key=len):
            values = [self._argument(_instance_type(item.type, record), depth) for item in parameters]
            if all(values):
                return ", ".join(filter(None, values))
        return None

    def _implicit_arguments(self, pattern: Cursor, depth: int) -> str | None:
        """For a class that declares no constructor: none if all its parts need none, or an inherited one's."""
        if kind_of(pattern) not in RECORDS or kind_of(pattern) == CursorKind.UNION_DECL:
            return ""
        for base in cursors.bases(pattern):
            arguments = self._arguments(record_of(base.type), depth + 1, as_base=True)
            if arguments != "":
                usings = children(pattern, CursorKind.USING_DECLARATION)
                return arguments if any(item.spelling == pattern.spelling for item in usings) else None
        for field in children(pattern, CursorKind.FIELD_DECL):
            kind = cursors.element_of(field.type)
            needs_value = kind.kind in REFERENCES or (
                kind.kind == TypeKind.RECORD and self._arguments(record_of(kind), depth + 1) != ""
            )
            if needs_value and not field_initializer(field):
                return None
        return ""

    def _is_trusted(self, record: Cursor) -> bool:
        friends = (
            item.referenced for found in children(record, CursorKind.FRIEND_DECL) for item in found.get_children()
        )
        return any(item is not None and item.canonical == own for item in (record, *friends) for own in self._own)

    def initializers(self, record: Cursor) -> list[str] | None:
        """A constructor's initialisers, in the order in which they run; None if one cannot be written."""
        if kind_of(record) == CursorKind.UNION_DECL:
            return []
        direct = (base for base in cursors.bases(record) if not libclang.is_virtual_base(base))
        kinds = {item.type.get_canonical().spelling: item.type for item in (*cursors.virtual_bases(record), *direct)}
        found = {name: self._arguments(record_of(kind), 0, as_base=True) for name, kind in kinds.items()}
        found |= {field.spelling: self._member(field.type) for field in _fields_to_initialize(record)}
        return None if None in found.values() else [f"{name}({arguments})" for name, arguments in found.items()]

    def _member(self, kind: Type) -> str | None:
        canonical = kind.get_canonical()
        if canonical.kind in REFERENCES:
            return self._argument(canonical, 0)
        if canonical.kind != TypeKind.RECORD:
            return ""
        arguments = self._arguments(record_of(canonical), 0)
        return f"stubgen::make<{canonical.spelling}>()" if arguments is None else arguments


def hidden_classes(kind: Type, depth: int = 0) -> Iterator[Cursor]:
    """The forward-declared classes that a holder such as unique_ptr<Impl> must see in order to be destroyed."""
    kind = cursors.element_of(kind)
    if kind.kind != TypeKind.RECORD or depth > _DEEPEST:
        return
    record = record_of(kind)
    if is_incomplete(kind):
        if depth and libclang.template_of(record) is None:
            yield record
    elif libclang.template_of(record) is None:
        if not any(map(cursors.lacks_body, children(record, CursorKind.DESTRUCTOR))):
            yield from hidden_in_parts(record, depth + 1)
    elif record.spelling not in ("shared_ptr", "weak_ptr"):
        for index in range(kind.get_num_template_arguments()):
            yield from hidden_classes(kind.get_template_argument_type(index), depth + 1)


def hidden_in_parts(record: Cursor, depth: int = 0) -> Iterator[Cursor]:
    for part in children(record, CursorKind.CXX_BASE_SPECIFIER, CursorKind.FIELD_DECL):
        yield from hidden_classes(part.type, depth)
