"""Walks what libclang has read, and finds the declarations that a library must define."""

from __future__ import annotations

import re
from collections.abc import Callable, Collection

from clang.cindex import AvailabilityKind, CursorKind

from stubgen.model import Definition, Symbol
from stubgen.profile import matches
from stubgen.read.headers import cxx_templates, libclang
from stubgen.read.headers.cxx_definitions import Definer
from stubgen.read.headers.cxx_values import hidden_classes
from stubgen.read.headers.frontend import Frontend, View
from stubgen.read.headers.libclang import RECORDS, Cursor, Type, children
from stubgen.read.headers.results import Policy
from stubgen.read.headers.source import Header
from stubgen.read.headers.statements import Statements

_METHODS = (CursorKind.CXX_METHOD, CursorKind.CONSTRUCTOR, CursorKind.DESTRUCTOR, CursorKind.CONVERSION_FUNCTION)
_CONTAINERS = (CursorKind.NAMESPACE, CursorKind.LINKAGE_SPEC, CursorKind.UNEXPOSED_DECL)
_CLASS_TEMPLATES = (CursorKind.CLASS_TEMPLATE, CursorKind.CLASS_TEMPLATE_PARTIAL_SPECIALIZATION)


def _lacks_body(function: Cursor) -> bool:
    if function.availability == AvailabilityKind.NOT_AVAILABLE or libclang.is_inline(function):
        return False
    needs_none = function.is_pure_virtual_method() and libclang.kind(function) != CursorKind.DESTRUCTOR
    return not needs_none and not function.is_default_method() and function.get_definition() is None


class CxxReader:
    def __init__(
        self,
        view: View,
        frontend: Frontend,
        policy: Policy,
        owner: Callable[[Header | None], Header | None],
        c_names: Collection[str],
    ) -> None:
        """`c_names` have been read as C already: seen as C++, they would get mangled twins."""
        self.notices: list[str] = []
        self._request = view.request
        self._frontend = frontend
        self._owner = owner
        self._c_names = c_names
        self._definer = Definer(policy, is_c=view.request.language == "c")
        self._headers: dict[str, Header | None] = {}
        self._found: dict[str, Definition] = {}
        self._helpers: dict[str, Definition] = {}  # they export nothing, but the definitions need them
        self._structs: list[str] = []
        self._open_templates: dict[str, tuple[Header, int]] = {}
        self._specialised: set[str] = set()
        self._first_seen: dict[str, str] = {}
        externs = any(chunk.header and re.search(r"extern\s+template", chunk.text) for chunk in view.chunks)
        self._externs = Statements(view, owner).extern_templates if externs else []
        self._extern_words = {word for item in self._externs for word in re.findall(r"\w+", item.text)}

    def definitions(self) -> list[Definition]:
        self._walk(libclang.parse(self._request, self._frontend))
        templates = {name: header.name for name, (header, _) in self._open_templates.items()}
        made = cxx_templates.by_profile(templates, self._structs, self._request, self._frontend, self._definer)
        found = [*self._found.values(), *(item for item in made if item.symbols[0].name not in self._found)]
        helpers = list(self._helpers.values())
        if self._externs:
            found += cxx_templates.explicit(self._externs, helpers, self._request, self._frontend)
        covered = [name for rule in self._definer.policy.profile.data["template"] for name in rule["functions"]]
        for name, (header, line) in self._open_templates.items():
            if name not in self._specialised and not matches(name, covered):
                self.notices.append(
                    f"{header.path}:{line}: the template {name} is only declared, so no instance of it is stubbed; "
                    "a [[template]] rule in a profile can list them"
                )
        return helpers + found

    def _header(self, cursor: Cursor) -> Header | None:
        file = cursor.location.file
        path = file.name if file else ""
        if path not in self._headers:
            self._headers[path] = self._frontend.header(path)
        return self._headers[path]

    def _walk(self, parent: Cursor, *, generic: bool = False) -> None:
        for cursor in parent.get_children():
            source = self._header(cursor)
            kind = libclang.kind(cursor) if source else None
            if kind in _CONTAINERS:
                self._walk(cursor)
            elif kind in RECORDS and cursor.is_definition() and libclang.kind(parent) not in RECORDS:
                self._structs.append(libclang.qualified_name(cursor))
            if kind and (header := self._owner(source)):
                self._visit(cursor, kind, header, generic=generic)

    def _visit(self, cursor: Cursor, kind: object, header: Header, *, generic: bool) -> None:
        if kind in RECORDS and cursor.is_definition():
            self._walk(cursor, generic=generic)
            if not generic:
                self._finish_class(cursor)
        elif kind in _CLASS_TEMPLATES and cursor.is_definition():
            if cursor.spelling in self._extern_words:
                self._walk(cursor, generic=True)
            elif any(map(_lacks_body, children(cursor, *_METHODS))):
                self._open_templates.setdefault(libclang.qualified_name(cursor), (header, cursor.location.line))
        elif kind == CursorKind.FUNCTION_TEMPLATE and _lacks_body(cursor):
            if cursor.spelling in self._extern_words:
                self._helpers.setdefault(cursor.get_usr(), self._definer.function(cursor, header.name, generic=True))
            else:
                self._open_templates.setdefault(libclang.qualified_name(cursor), (header, cursor.location.line))
        elif kind == CursorKind.FRIEND_DECL and not generic:
            for function in children(cursor, CursorKind.FUNCTION_DECL):
                if function.canonical == function:
                    self._add_function(function, header, friend=True)
        elif generic and kind in _METHODS and _lacks_body(cursor):
            self._helpers.setdefault(cursor.get_usr(), self._definer.function(cursor, header.name, generic=True))
        elif kind in (CursorKind.FUNCTION_DECL, *_METHODS) and not generic:
            self._add_function(cursor, header)
        elif kind == CursorKind.VAR_DECL and cursor.get_definition() is None and not libclang.has_initializer(cursor):
            if generic:
                self._helpers.setdefault(cursor.get_usr(), self._definer.variable(cursor, header.name, generic=True))
            elif libclang.is_exported(cursor) and not (self._definer.is_c and "extern" not in libclang.pretty(cursor)):
                self._add(self._definer.variable(cursor, header.name), [cursor.type])

    def _add(self, definition: Definition, types: list[Type]) -> None:
        self._found.setdefault(definition.symbols[0].name, definition)
        for record in (record for kind in types for record in hidden_classes(kind)):
            keyword = {CursorKind.CLASS_DECL: "class", CursorKind.UNION_DECL: "union"}.get(
                libclang.kind(record), "struct"
            )
            head = f"{keyword} {libclang.class_prefix(record)}{record.spelling} {{}};"
            empty = Definition((), definition.header, definition.line, head, "data", scope=libclang.namespaces(record))
            self._helpers.setdefault(record.get_usr(), empty)

    def _add_function(self, cursor: Cursor, header: Header, *, friend: bool = False) -> None:
        if not (_lacks_body(cursor) and libclang.is_exported(cursor)):
            return
        if cursor.spelling in self._c_names and not list(libclang.parents(cursor)) and self._is_only(cursor):
            return
        if (template := libclang.template_of(cursor)) is not None:
            self._specialised |= {libclang.qualified_name(template), libclang.qualified_name(template.semantic_parent)}
        types = [cursor.result_type, *(argument.type for argument in cursor.get_arguments())]
        if libclang.kind(cursor) in (CursorKind.CONSTRUCTOR, CursorKind.DESTRUCTOR):
            types += [field.type for field in cursor.semantic_parent.type.get_fields()]
        definition = self._definer.function(cursor, header.name, friend=friend)
        self._add(definition, types)
        if libclang.kind(cursor) == CursorKind.CONSTRUCTOR and len(definition.symbols) == 1:
            # gcc gives an abstract class a complete-object constructor too, which nothing can call. clang does not.
            before, _, after = re.split(r"(C2)(?=[EIB])", definition.symbols[0].name, maxsplit=1)
            twin = definition.symbols[0]._replace(name=f"{before}C1{after}", failure=None)
            self._add(Definition((twin,), header.name, definition.line, ""), [])

    def _is_only(self, function: Cursor) -> bool:
        """Whether it is the function that C sees, and not an overload of it for C++ alone: C's comes first."""
        return self._first_seen.setdefault(function.spelling, function.mangled_name) == function.mangled_name

    def _finish_class(self, record: Cursor) -> None:
        """A class's vtable and type information live with its first virtual function that is not inline."""
        virtuals = (member for member in children(record, *_METHODS) if member.is_virtual_method())
        key = next(
            (m for m in virtuals if not (m.is_pure_virtual_method() or libclang.is_inline(m) or m.is_deleted_method())),
            None,
        )
        if key is None or not _lacks_body(key) or not libclang.is_exported(key):
            return
        name = libclang.manglings(key)[0]
        if definition := self._found.get(name):
            mangled = _class_mangling(record, key, name)
            tables = tuple(Symbol(f"_ZT{letter}{mangled}", "object", weak=True, signature="class") for letter in "VIS")
            self._found[name] = definition._replace(symbols=definition.symbols + tables)


def _class_mangling(record: Cursor, member: Cursor, mangled: str) -> str:
    """The class's part of one of its members' mangled names."""
    body = re.sub(r"^_ZN[rVKRO]*", "", mangled)
    owners = [record, *libclang.parents(record)]
    if all(libclang.template_of(owner) is None for owner in owners):
        pattern = "".join(
            rf"{len(owner.spelling.encode())}{re.escape(owner.spelling)}(B\d+\w+?)*?" for owner in reversed(owners)
        )
    else:
        pattern = r".*?E"
    is_destructor = libclang.kind(member) == CursorKind.DESTRUCTOR
    own = (
        r"D\dE"
        if is_destructor
        else r"[a-z][a-zA-Z]"
        if member.spelling.startswith("operator")
        else f"{len(member.spelling)}{member.spelling}"
    )
    found = re.match(rf"({pattern})(?={own})", body)
    prefix = found[1] if found else body
    return f"N{prefix}E" if len(owners) > 1 else prefix
