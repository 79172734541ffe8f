"""Makes values of C++ types: what a stub returns, and what its constructors give to bases and members."""

from __future__ import annotations

import re
from collections.abc import Sequence

from clang.cindex import AccessSpecifier, CursorKind, TypeKind

from stubgen.read.headers.cxx import cursors, libclang
from stubgen.read.headers.cxx.cursors import ARRAYS, RECORDS, REFERENCES, children, is_incomplete, kind_of, record_of
from stubgen.read.headers.cxx.libclang import Cursor, Type

_DEEPEST = 8
_LONGEST = 256  # of an array whose elements are written out
_EMPTY_BY_DEFAULT = ("basic_string", "function", "list", "map", "set", "shared_ptr", "unordered_map", "vector")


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


class Values:
    """Values as one function can make them, with its access rights and its parameters."""

    def __init__(self, user: Cursor, parameters: Sequence[tuple[str, Type]] = ()) -> None:
        self._user = user
        self._own = [item.canonical for item in (user, *cursors.classes_around(user))]
        self._parameters = parameters
        self._may_abort = kind_of(user) != CursorKind.VAR_DECL  # a variable's value is made when the library loads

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
        if self._may_abort and self._is_doubtful(canonical, arguments, depth):
            return f"stubgen::make<{spelling}>()"
        return None if arguments is None else _construct(spelling, arguments)

    def braces(self, kind: Type) -> str | None:
        """The initialiser of an array or a scalar."""
        kind, innermost = kind.get_canonical(), cursors.element_of(kind)
        if innermost.kind != TypeKind.RECORD or self._arguments(record_of(innermost), 0) == "":
            return "{}"
        if kind.kind == TypeKind.RECORD:
            return self.make(kind)
        element = self.braces(kind.element_type) if 0 < kind.get_array_size() <= _LONGEST else None
        return element and f"{{{', '.join([element] * kind.get_array_size())}}}"

    def _is_doubtful(self, kind: Type, arguments: str | None, depth: int) -> bool:
        """Whether only the compiler can tell if an instance has a default constructor, as with std::pair<A, B>."""
        if libclang.template_of(record_of(kind)) is None or arguments:
            return False
        if arguments is None:
            return True
        given = [kind.get_template_argument_type(n) for n in range(kind.get_num_template_arguments())]
        return any(
            item.kind in REFERENCES
            or item.get_pointee().kind == TypeKind.FUNCTIONPROTO
            or (item.kind == TypeKind.RECORD and self._arguments(record_of(item), depth + 1) != "")
            for item in given
            if record_of(kind).spelling not in _EMPTY_BY_DEFAULT
        )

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
            lasting = Values(self._user)  # a kept value must not refer to a parameter
            value = None if target.kind == TypeKind.FUNCTIONPROTO else lasting.make(target, spelling, depth + 1)
            kept = value and f"STUB_KEPT({value})"
        if kept and reference.kind == TypeKind.RVALUEREFERENCE:
            return f"static_cast<stubgen::type<{spelling}> &&>({kept})"
        return kept

    def _generic_argument(self, kind: Type, instance: Cursor, depth: int) -> str | None:
        """For a parameter that depends on its class's, where it is easy to tell what that comes to."""
        canonical = kind.get_canonical()
        plain = re.fullmatch(r"(const )?type-parameter-0-(\d+)( &&?)?", canonical.spelling)
        if not plain:
            return "nullptr" if canonical.kind == TypeKind.POINTER else None
        given = instance.type.get_template_argument_type(int(plain[2]))
        if given.kind == TypeKind.INVALID:
            return None
        if plain[3] == " &" and not plain[1]:
            return (value := Values(self._user).make(given, "", depth + 1)) and f"STUB_KEPT({value})"
        return self._argument(given, depth)

    def _argument(self, kind: Type, depth: int) -> str | None:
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
            values = [
                self._generic_argument(kind, record, depth)
                if cursors.is_dependent(kind)
                else self._argument(kind, depth)
                for kind in (parameter.type for parameter in parameters)
            ]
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
        kinds = [base.type.get_canonical() for base in (*cursors.virtual_bases(record), *direct)]
        known = (kind for kind in kinds if not cursors.is_dependent(kind))
        bases = {kind.spelling: self._arguments(record_of(kind), 0, as_base=True) for kind in known}
        members = {field.spelling: self._member(field) for field in _fields_to_initialize(record)}
        if None in (*bases.values(), *members.values()):
            return None
        return [f"{name}({text})" for name, text in bases.items()] + [f"{name}{text}" for name, text in members.items()]

    def _member(self, field: Cursor) -> str | None:
        """What follows a member's name in the list of initialisers."""
        kind = field.type.get_canonical()
        if cursors.is_dependent(kind):
            is_array = kind.kind in (*ARRAYS, TypeKind.DEPENDENTSIZEDARRAY)
            return "()" if is_array else f"(stubgen::make<decltype({field.spelling})>())"
        if kind.kind in REFERENCES:
            return f"({self._argument(kind, 0)})"
        if kind.kind != TypeKind.RECORD:
            return "()" if (braces := self.braces(kind)) == "{}" else braces
        arguments = self._arguments(record_of(kind), 0)
        doubtful = arguments is None or self._is_doubtful(kind, arguments, 0)
        return f"(stubgen::make<{kind.spelling}>())" if doubtful else f"({arguments})"
