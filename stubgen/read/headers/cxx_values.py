"""Makes values of C++ types: what a stub returns, and what its constructors give to bases and members."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence

from clang.cindex import AccessSpecifier, AvailabilityKind, CursorKind, TypeKind

from stubgen.read.headers import libclang
from stubgen.read.headers.libclang import Cursor, Type, children

REFERENCES = (TypeKind.LVALUEREFERENCE, TypeKind.RVALUEREFERENCE)
ARRAYS = (TypeKind.CONSTANTARRAY, TypeKind.INCOMPLETEARRAY)
_DEEPEST = 6


def is_incomplete(kind: Type) -> bool:
    """A class that is only forward-declared. A template's instance is completed when it is needed."""
    kind = kind.get_canonical()
    record = kind.get_declaration()
    return bool(kind.kind == TypeKind.RECORD and record.get_definition() is None and not libclang.template_of(record))


def bases(record: Cursor) -> list[Cursor]:
    return children(record, CursorKind.CXX_BASE_SPECIFIER)


def field_initializer(field: Cursor) -> str | None:
    """The text of a default member initialiser."""
    found = re.search(
        rf"\b{re.escape(field.spelling)}\b(?:\[[^\]]*\])*(?: : \d+)?\s*(?:= (.*)|(\{{.*))", libclang.pretty(field), re.S
    )
    return found[1] or found[2] if found else None


def _required(constructor: Cursor) -> list[Cursor]:
    parameters = children(constructor, CursorKind.PARM_DECL)
    return [parameter for parameter in parameters if not libclang.has_initializer(parameter)]


def _pattern(record: Cursor) -> Cursor:
    """Where a class's members can be seen: libclang shows none in an instance of a template."""
    template = libclang.template_of(record)
    if template is not None and not children(record, CursorKind.CONSTRUCTOR, CursorKind.FIELD_DECL):
        record = template
    return record.get_definition() or record


def _construct(spelling: str, arguments: str) -> str:
    simple = re.fullmatch(r"[\w:]+(<.*>)?", spelling)
    return f"{spelling if simple else f'stubgen::type<{spelling}>'}({arguments})"


class Values:
    """Values as one function can make them, with its access rights and its parameters."""

    def __init__(self, function: Cursor, parameters: Sequence[tuple[str, Type]] = ()) -> None:
        self.own = [parent.canonical for parent in libclang.parents(function)]
        self.parameters = parameters

    def make(self, kind: Type, spelling: str = "", depth: int = 0) -> str | None:
        """An expression of this type, or None if there can be none."""
        canonical = kind.get_canonical()
        spelling = spelling or canonical.spelling
        if canonical.kind in REFERENCES:
            written = kind.get_pointee().spelling if kind.kind in REFERENCES and not depth else ""
            return self._reference(canonical, written, depth)
        if canonical.kind != TypeKind.RECORD:
            return _construct(spelling, "")
        record = canonical.get_declaration()
        if depth > _DEEPEST or is_incomplete(canonical) or _pattern(record).is_abstract_record():
            return None
        if libclang.template_of(record) is not None and self._arguments(record, depth) != "":
            return f"stubgen::make<{spelling}>()"
        arguments = self._arguments(record, depth)
        return None if arguments is None else _construct(spelling, arguments)

    def _reference(self, reference: Type, spelling: str, depth: int) -> str | None:
        target = reference.get_pointee()
        spelling = spelling or target.spelling
        if is_incomplete(target) or target.kind in ARRAYS:
            return f"stubgen::blank<{spelling}>()"
        value = None if target.kind == TypeKind.FUNCTIONPROTO else self.make(target, spelling, depth + 1)
        if value and reference.kind == TypeKind.RVALUEREFERENCE:
            return f"static_cast<{spelling} &&>(STUB_KEPT({value}))"
        return value and f"STUB_KEPT({value})"

    def _argument(self, kind: Type, depth: int) -> str | None:
        canonical = kind.get_canonical()
        for name, given in self.parameters:
            if given.get_canonical() == canonical and canonical.kind in (TypeKind.LVALUEREFERENCE, TypeKind.POINTER):
                return name
        return '""' if canonical.spelling == "const char *" else self.make(canonical, "", depth + 1)

    def _arguments(self, record: Cursor, depth: int, *, as_base: bool = False) -> str | None:
        """The arguments of the class's simplest usable constructor."""
        pattern = _pattern(record)
        is_template = libclang.kind(pattern) not in libclang.RECORDS
        constructors = children(pattern, CursorKind.CONSTRUCTOR)
        if not constructors or (
            is_template
            and re.match(r"std::(pair|tuple|unique_ptr|basic_string|chrono)", libclang.qualified_name(record))
        ):
            return ""
        allowed = [AccessSpecifier.PUBLIC, *([AccessSpecifier.PROTECTED] if as_base else [])]
        usable = [
            _required(constructor)
            for constructor in constructors
            if constructor.availability != AvailabilityKind.NOT_AVAILABLE
            if constructor.access_specifier in allowed or self._is_trusted(pattern)
            if not (constructor.is_copy_constructor() or constructor.is_move_constructor())
        ]
        for parameters in sorted(usable, key=len):
            values = ["{}" if is_template else self._argument(parameter.type, depth) for parameter in parameters]
            if all(values):
                return ", ".join(filter(None, values))
        return None

    def _is_trusted(self, record: Cursor) -> bool:
        friends = [
            friend for declaration in children(record, CursorKind.FRIEND_DECL) for friend in declaration.get_children()
        ]
        return any(
            item is not None and item.canonical == own
            for item in (record, *(f.referenced for f in friends))
            for own in self.own
        )

    def initializers(self, record: Cursor) -> list[str] | None:
        """A constructor's initialisers, in the order in which they run; None if one cannot be written."""
        if libclang.kind(record) == CursorKind.UNION_DECL:
            return []
        found = []
        virtual = {base.type.get_canonical().spelling: base for base in _virtual_bases(record)}
        for base in [*virtual.values(), *(base for base in bases(record) if not libclang.is_virtual_base(base))]:
            kind = base.type.get_canonical()
            arguments = self._arguments(kind.get_declaration(), 0, as_base=True)
            if arguments is None:
                return None
            found.append(f"{kind.spelling}({arguments})")
        for field in children(record, CursorKind.FIELD_DECL):
            kind = field.type.get_canonical()
            if not field.spelling.isidentifier() or kind.kind == TypeKind.INCOMPLETEARRAY or field_initializer(field):
                continue
            if kind.kind in REFERENCES:
                arguments = self._argument(kind, 0) or f"stubgen::blank<{kind.get_pointee().spelling}>()"
            elif kind.kind == TypeKind.RECORD:
                arguments = self._arguments(kind.get_declaration(), 0)
            else:
                arguments = ""
            if arguments is None:
                return None
            found.append(f"{field.spelling}({arguments})")
        return found


def _virtual_bases(record: Cursor) -> Iterator[Cursor]:
    for base in bases(record):
        yield from _virtual_bases(base.type.get_canonical().get_declaration())
        if libclang.is_virtual_base(base):
            yield base


def hidden_classes(kind: Type, depth: int = 0) -> Iterator[Cursor]:
    """The forward-declared classes that a holder such as unique_ptr<Impl> must see in order to be destroyed."""
    kind = kind.get_canonical()
    while kind.kind in ARRAYS:
        kind = kind.element_type
    if kind.kind != TypeKind.RECORD or depth > _DEEPEST:
        return
    if depth and is_incomplete(kind):
        yield kind.get_declaration()
    elif kind.get_declaration().spelling not in ("shared_ptr", "weak_ptr"):
        for index in range(kind.get_num_template_arguments()):
            yield from hidden_classes(kind.get_template_argument_type(index), depth + 1)
