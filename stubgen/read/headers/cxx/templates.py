"""Instances of templates that a library holds: those that a profile rule lists, and those declared `extern`."""

from __future__ import annotations

import re
from collections.abc import Container, Iterator, Sequence
from itertools import product
from typing import NamedTuple

from clang.cindex import AccessSpecifier, CursorKind

from stubgen.errors import StubgenError
from stubgen.model import Definition
from stubgen.profile import Profile, matches
from stubgen.read.headers.c.statements import Declaration, Statements
from stubgen.read.headers.cxx import cursors, explicit, libclang
from stubgen.read.headers.cxx.cursors import METHODS, children, kind_of, lacks_body
from stubgen.read.headers.cxx.definitions import Definer
from stubgen.read.headers.cxx.libclang import Cursor
from stubgen.read.headers.frontend import Frontend, Rejected, View
from stubgen.read.headers.source import WORD, Header, Owner

_ARGUMENTS = re.compile(r"[\w:<>, *&+\-\[\]()]{1,1000}", re.ASCII)
_WILDCARD = re.compile(r"[\w:*]*\*[\w:*]*")


class _Open(NamedTuple):
    """A template that is declared, in whole or in part, without a body."""

    name: str
    cursor: Cursor
    header: Header

    @property
    def location(self) -> str:
        return f"{self.header.path}:{self.cursor.location.line}"

    @property
    def is_function(self) -> bool:
        return bool(kind_of(self.cursor) == CursorKind.FUNCTION_TEMPLATE)


class _Wanted(NamedTuple):
    template: _Open
    arguments: str
    libraries: tuple[str, ...]


class Templates:
    def __init__(self, view: View, frontend: Frontend, profile: Profile, definer: Definer, owner: Owner) -> None:
        self.structs: list[str] = []  # the classes at namespace level, which a rule's patterns choose from
        self._view = view
        self._frontend = frontend
        self._rules = profile.data["template"]
        self._definer = definer
        self._open: dict[str, _Open] = {}
        self._specialised: set[str] = set()
        has_externs = any(chunk.header and re.search(r"extern\s+template", chunk.text) for chunk in view.chunks)
        self._externs = Statements(view, owner).extern_templates if has_externs else []
        self._extern_words = {word for item in self._externs for word in WORD.findall(item.text)}

    def note(self, template: Cursor, header: Header) -> None:
        if any(True for _ in _missing_parts(template)):
            self._open.setdefault(template.get_usr(), _Open(cursors.qualified_name(template), template, header))

    def is_instantiated(self, template: Cursor) -> bool:
        """Whether an `extern template` declaration may name it."""
        return template.spelling in self._extern_words

    def note_specialisation(self, function: Cursor) -> None:
        if (template := libclang.template_of(function)) is not None:
            self._specialised |= {cursors.qualified_name(template), cursors.qualified_name(template.semantic_parent)}

    @property
    def notices(self) -> list[str]:
        served = self._specialised | {wanted.template.name for wanted in self._wanted()}
        return [
            f"{item.location}: the template {item.name} is only declared, so no instance of it is stubbed; "
            "a [[template]] rule in a profile can list them"
            for item in {item.name: item for item in self._open.values()}.values()
            if item.name not in served and not self.is_instantiated(item.cursor)
            if any(part.access_specifier != AccessSpecifier.PRIVATE for part in _missing_parts(item.cursor))
        ]

    def _wanted(self) -> list[_Wanted]:
        """What the profile asks for. The first rule that names an instance says where it goes."""
        found: dict[tuple[str, str], _Wanted] = {}
        for rule, (key, template) in product(self._rules, self._open.items()):
            if matches(template.name, rule["functions"]):
                for arguments in self._expand(rule["arguments"], template):
                    found.setdefault((key, arguments), _Wanted(template, arguments, tuple(rule.get("libraries", ()))))
        return list(found.values())

    def _expand(self, listed: Sequence[str], template: _Open) -> Iterator[str]:
        for text in listed:
            if not are_arguments(text):
                cause = f"the profile gives {template.name} the arguments {text!r}, which are not types or constants"
                raise StubgenError(cause, template.location)
            yield from (name for name in self.structs if matches(name, [text])) if _WILDCARD.fullmatch(text) else [text]

    def function_instances(self) -> list[Definition]:
        """libclang is made to instantiate each, by taking its address."""
        wanted = [item for item in self._wanted() if item.template.is_function]
        if not wanted:
            return []
        lines = [self._address_of(item, f"stubgen_instance_{n}") for n, item in enumerate(wanted)]
        try:
            unit = libclang.parse(self._view, self._frontend, "".join(lines), ["-fno-access-control"])
        except Rejected as error:
            names = ", ".join(dict.fromkeys(item.template.name for item in wanted))
            cause = f"cannot instantiate {names} as the profile's [[template]] rule asks: {error.cause}"
            raise StubgenError(cause, wanted[0].template.location) from None
        found = []
        for variable, item in zip(_added_variables(unit), wanted, strict=True):
            use = next(part for part in variable.walk_preorder() if _names_function(part))
            if lacks_body(use.referenced):
                definition = self._definer.function(use.referenced, item.template.header.name)
                found.append(definition._replace(libraries=item.libraries))
        return found

    def _address_of(self, wanted: _Wanted, variable: str) -> str:
        name, cursor, _ = wanted.template
        address = f"&::{name}<{wanted.arguments}>"
        scope = cursors.namespaces(cursor)
        if sum(other.name == name for other in self._open.values()) == 1:
            line = f"auto {variable} = {address};"
        else:  # its type picks one of the overloads
            is_method = cursors.classes_around(cursor) and not re.search(r"\bstatic\b", libclang.pretty(cursor))
            pointer = f"{cursors.class_prefix(cursor) if is_method else ''}*"
            line = f"{cursors.template_head(cursor)}using {variable}_t = {cursor.type.spelling}; "
            line += f"{variable}_t<{wanted.arguments}> {pointer}{variable} = {address};"
        return explicit.in_scope(line, scope)

    def explicit_instances(self, empty_classes: Sequence[Definition], known: Container[str]) -> list[Definition]:
        """Generic definitions of what the templates lack, and then the instantiations."""
        classes = [item for item in self._wanted() if not item.template.is_function]
        declarations = [*self._externs, *map(_as_extern, classes)]
        if not declarations:
            return []
        words = {word for item in declarations for word in WORD.findall(item.text)}
        generic = [
            self._generic(part, template.header)
            for template in self._open.values()
            if template.cursor.spelling in words
            for part in _missing_parts(template.cursor)
        ]
        instances = explicit.instantiate(declarations, [*empty_classes, *generic], self._view.request, self._frontend)
        fresh = (item._replace(symbols=tuple(s for s in item.symbols if s.name not in known)) for item in instances)
        return [*generic, *fresh]

    def _generic(self, part: Cursor, header: Header) -> Definition:
        if kind_of(part) == CursorKind.VAR_DECL:
            return self._definer.variable(part, header.name, generic=True)
        return self._definer.function(part, header.name, generic=True)


def are_arguments(text: str) -> bool:
    """Whether text from a profile stays between the angle brackets that it is put in."""
    flat = text if _ARGUMENTS.fullmatch(text) and text.strip() else ";"
    while (shorter := re.sub(r"<[^<>()\[\]]*>|\([^<>()\[\]]*\)|\[[^<>()\[\]]*\]", "", flat)) != flat:
        flat = shorter
    return not re.search(r"[;<>()\[\]]", flat)


def _as_extern(wanted: _Wanted) -> Declaration:
    _, cursor, header = wanted.template
    keyword = "struct" if re.search(r">\s*struct\b", libclang.pretty(cursor).partition("{")[0]) else "class"
    text = f"extern template {keyword} {cursors.class_prefix(cursor)}{cursor.spelling}<{wanted.arguments}>"
    return Declaration(text, text, header, cursor.location.line, cursors.namespaces(cursor))


def _missing_parts(template: Cursor) -> Iterator[Cursor]:
    """A function template that has no body, or the members of a class template that have none."""
    if kind_of(template) == CursorKind.FUNCTION_TEMPLATE:
        if lacks_body(template) and not template.spelling.startswith("<deduction"):
            yield template
    elif template.is_definition():
        for member in children(template, *METHODS, CursorKind.VAR_DECL, *cursors.RECORDS):
            if kind_of(member) in cursors.RECORDS:
                yield from _missing_parts(member)
            elif cursors.lacks_value(member) if kind_of(member) == CursorKind.VAR_DECL else lacks_body(member):
                yield member


def _added_variables(parent: Cursor) -> Iterator[Cursor]:
    for cursor in children(parent, CursorKind.NAMESPACE, CursorKind.VAR_DECL):
        if libclang.file_name(cursor.location).endswith(libclang.MAIN_FILE):
            yield from [cursor] if kind_of(cursor) == CursorKind.VAR_DECL else _added_variables(cursor)


def _names_function(cursor: Cursor) -> bool:
    functions = (CursorKind.FUNCTION_DECL, *METHODS)
    return kind_of(cursor) == CursorKind.DECL_REF_EXPR and kind_of(cursor.referenced) in functions
