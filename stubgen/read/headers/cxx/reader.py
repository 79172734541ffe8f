"""Walks what libclang has read, and finds the declarations that a library must define."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from functools import cache

from clang.cindex import CursorKind, StorageClass

from stubgen.model import Definition
from stubgen.read.headers.cxx import classes, cursors, libclang
from stubgen.read.headers.cxx.cursors import CLASS_TEMPLATES, METHODS, RECORDS, children, kind_of, lacks_body
from stubgen.read.headers.cxx.definitions import Definer, incomplete_types, passed_types
from stubgen.read.headers.cxx.libclang import Cursor
from stubgen.read.headers.cxx.templates import Templates
from stubgen.read.headers.frontend import Frontend, Rejected, View
from stubgen.read.headers.results import HEAVIEST_TYPE, Policy
from stubgen.read.headers.source import Header, Owner

_TEMPLATES = (*CLASS_TEMPLATES, CursorKind.FUNCTION_TEMPLATE)
_TYPED = (CursorKind.FUNCTION_DECL, CursorKind.VAR_DECL, *METHODS)
# The global new and delete, which a stub would replace for the whole process.
_ALLOCATORS = ("_Znwm", "_Znam", "_ZdlPv", "_ZdaPv", "_ZdlPvm", "_ZdaPvm")


class CxxReader:
    def __init__(
        self, view: View, frontend: Frontend, policy: Policy, owner: Owner, c_functions: Mapping[str, Definition]
    ) -> None:
        """`c_functions` have been read as C already: seen as C++, they would get mangled twins."""
        self._view = view
        self._frontend = frontend
        self._owner = owner
        self._c_functions = c_functions
        self._is_c = view.request.language == "c"
        self._definer = Definer(policy, is_c=self._is_c)
        self._templates = Templates(view, frontend, policy.profile, self._definer, owner)
        self._header_at = cache(frontend.header)
        self._found: dict[str, Definition] = {}
        self._notices: list[str] = []
        self._weights: dict[int, int] = {}
        self._empty_classes: dict[str, Definition] = {}

    @property
    def notices(self) -> list[str]:
        return self._notices + self._templates.notices

    def definitions(self) -> list[Definition]:
        self._walk(libclang.parse(self._view, self._frontend))
        for instance in self._templates.function_instances():
            self._found.setdefault(instance.symbols[0].name, instance)
        empty = list(self._empty_classes.values())
        # Instantiations come first: gcc omits a member that earlier code has used while it was `extern`.
        return [*empty, *self._templates.explicit_instances(empty, self._found), *self._found.values()]

    def _walk(self, parent: Cursor) -> None:
        for cursor in parent.get_children():
            source = self._header_at(libclang.file_name(cursor.location))
            if source is None:
                continue
            kind = kind_of(cursor)
            if kind == CursorKind.NAMESPACE or (kind in cursors.LINKAGE_BLOCKS and not cursor.spelling):
                self._walk(cursor)
                continue
            if kind in RECORDS and cursor.is_definition() and kind_of(parent) not in RECORDS:
                self._templates.structs.append(cursors.qualified_name(cursor))
            if header := self._owner(source):
                self._visit(cursor, header)
            elif kind in _TEMPLATES and self._templates.is_instantiated(cursor):
                self._templates.note(cursor, source)

    def _visit(self, cursor: Cursor, header: Header) -> None:
        kind = kind_of(cursor)
        if kind in _TYPED and cursors.weight(cursor.type, self._weights) > HEAVIEST_TYPE:
            cause = f"the type of {cursor.spelling} has more than the limit of {HEAVIEST_TYPE:,} parts"
            raise Rejected(cause, header, cursor.location.line)
        if kind in RECORDS and cursor.is_definition():
            self._walk(cursor)
            self._add_tables(cursor)
        elif kind in _TEMPLATES:
            self._templates.note(cursor, header)
        elif kind == CursorKind.FRIEND_DECL:
            for function in children(cursor, CursorKind.FUNCTION_DECL):
                if function.canonical == function and libclang.template_of(function) is None:
                    self._add_function(function, header, friend=True)
        elif kind in (CursorKind.FUNCTION_DECL, *METHODS):
            self._add_function(cursor, header)
        elif self._lacks_storage(cursor):
            self._add_variable(cursor, header)

    def _lacks_storage(self, variable: Cursor) -> bool:
        if cursors.declares_special_variable(variable):
            return not self._templates.is_instantiated(variable)
        if kind_of(variable) != CursorKind.VAR_DECL or not cursors.lacks_value(variable):
            return False
        is_tentative = self._is_c and variable.storage_class != StorageClass.EXTERN
        return libclang.is_exported(variable) and not is_tentative and not self._was_read_as_c(variable)

    def _add(self, definition: Definition, hidden: Iterable[Cursor] = ()) -> None:
        self._found.setdefault(definition.symbols[0].name, definition)
        for record in hidden:
            self._empty_classes.setdefault(record.get_usr(), classes.empty_class(record, definition))

    def _add_variable(self, cursor: Cursor, header: Header) -> None:
        definition = self._definer.variable(cursor, header.name)
        self._add(definition, classes.hidden_classes(cursor.type))
        if not definition.head and definition.symbols[0].size is not None:
            special = cursors.declares_special_variable(cursor)
            cause = "it specialises a variable template" if special else "no value of its type can be made"
            self._notices.append(f"{header.path}:{definition.line}: {cause}, so {cursor.spelling} holds zeros")

    def _add_function(self, cursor: Cursor, header: Header, *, friend: bool = False) -> None:
        self._templates.note_specialisation(cursor)
        exported = libclang.is_exported(cursor)
        # A hidden method is not exported, but a vtable or another definition may refer to it.
        needed = (exported or kind_of(cursor) in METHODS) and (lacks_body(cursor) or _is_only_a_hint(cursor))
        if not needed or self._was_read_as_c(cursor):
            return
        definition = self._definer.function(cursor, header.name, friend=friend)
        symbol = definition.symbols[0]
        if symbol.name in _ALLOCATORS:
            return
        hidden = [record for kind in passed_types(cursor) for record in classes.hidden_classes(kind)]
        if cursor.is_virtual_method():  # only the compiler can make its vtable
            hidden += incomplete_types(cursor)
        if kind_of(cursor) in cursors.STRUCTORS:
            hidden += classes.hidden_in_parts(cursor.semantic_parent.get_definition())
        self._add(definition._replace(symbols=definition.symbols + classes.thunks(cursor, symbol)), hidden)
        if not exported:
            self._found[symbol.name] = definition._replace(symbols=(), role="special")
        elif twin := classes.complete_constructor(cursor, definition):
            self._add(twin)

    def _was_read_as_c(self, cursor: Cursor) -> bool:
        """Whether it is the declaration that C sees, and not an overload of it for C++ alone."""
        twin = self._c_functions.get(cursor.spelling)
        if twin is None or any(True for _ in cursors.parents(cursor)):
            return False
        source = self._header_at(libclang.file_name(cursor.location))
        same_place = source and source.name == twin.header and cursor.extent.start.line <= twin.line
        same_type = self._definer.signature(cursor) == twin.symbols[0].signature
        return same_type or bool(same_place and twin.line <= cursor.extent.end.line)

    def _add_tables(self, record: Cursor) -> None:
        key = classes.key_function(record) if libclang.is_exported(record) else None
        name = libclang.manglings(key)[0] if key is not None else ""
        if definition := self._found.get(name):
            self._found[name] = definition._replace(symbols=definition.symbols + classes.tables(record, key))


def _is_only_a_hint(function: Cursor) -> bool:
    """A GNU inline body after a plain prototype: the library has the function too."""
    body = function.get_definition() if kind_of(function) == CursorKind.FUNCTION_DECL else None
    return body is not None and body != function and "gnu_inline" in libclang.pretty(body)
