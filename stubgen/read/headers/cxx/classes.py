"""The symbols that a compiler makes for a class besides its members: the vtable, type information and thunks.

Also the classes that a library must complete, because its headers only name them.
"""

from __future__ import annotations

import re
from collections.abc import Iterator

from clang.cindex import CursorKind, TypeKind

from stubgen.model import Definition, Symbol
from stubgen.read.headers.cxx import cursors, libclang
from stubgen.read.headers.cxx.cursors import kind_of
from stubgen.read.headers.cxx.libclang import Cursor, Type
from stubgen.toolchain import demangle

_DEEPEST = 8


def key_function(record: Cursor) -> Cursor | None:
    """A class's tables live with its first virtual function that is neither pure nor inline."""
    for member in cursors.children(record, *cursors.METHODS):
        is_elsewhere = not (member.is_pure_virtual_method() or cursors.is_deleted(member) or _is_inline(member))
        if member.is_virtual_method() and is_elsewhere:
            return member
    return None


def _is_inline(method: Cursor) -> bool:
    return bool(libclang.is_inline(method.get_definition() or method))


def tables(record: Cursor, key: Cursor) -> tuple[Symbol, ...]:
    name = _class_mangling(key)
    letters = "VIST" if any(True for _ in cursors.virtual_bases(record)) else "VIS"
    return tuple(Symbol(f"_ZT{letter}{name}", "object", weak=True, signature="class") for letter in letters if name)


def _class_mangling(member: Cursor) -> str:
    """libclang mangles no class, so this cuts a member's name at the place that the demangler agrees with."""
    mangled = libclang.manglings(member)[0]
    body = re.sub(r"^_ZN[rVKRO]*", "", mangled)
    nested = len(list(cursors.parents(member))) > 1
    cuts = [f"N{body[:end]}E" if nested else body[:end] for end in range(len(body), 1, -1)]
    readable = demangle([mangled, *(f"_ZTV{cut}" for cut in cuts)])
    own = "operator" if re.match(r"operator\b", member.spelling) else member.spelling.partition("<")[0]
    for cut in cuts:
        name = readable.get(f"_ZTV{cut}", "").removeprefix("vtable for ")
        if name and readable.get(mangled, "").startswith(f"{name}::{own}"):
            return cut
    return ""


def thunks(method: Cursor, symbol: Symbol) -> tuple[Symbol, ...]:
    """A subclass's vtable refers to those of the functions that it does not override."""
    if kind_of(method) in cursors.STRUCTORS or not method.is_virtual_method():
        return ()
    return tuple(symbol._replace(name=name) for name in libclang.manglings(method) if name.startswith("_ZT"))


def complete_constructor(constructor: Cursor, definition: Definition) -> Definition | None:
    """gcc gives an abstract class a complete-object constructor too, which nothing can call. clang does not."""
    if kind_of(constructor) != CursorKind.CONSTRUCTOR or len(definition.symbols) != 1:
        return None
    base = definition.symbols[0]
    twins = [f"{base.name[: found.start()]}C1{base.name[found.end() :]}" for found in re.finditer("C2", base.name)]
    readable = demangle([base.name, *twins])
    twin = next((name for name in twins if readable.get(name) == readable.get(base.name)), None)
    symbols = (base._replace(name=twin, failure=None),) if twin else ()
    return Definition(symbols, definition.header, definition.line, "") if symbols else None


def empty_class(record: Cursor, user: Definition) -> Definition:
    """Completes a class that the headers only name, such as the Impl of a pimpl."""
    keywords = {CursorKind.CLASS_DECL: "class", CursorKind.UNION_DECL: "union"}
    head = f"{keywords.get(kind_of(record), 'struct')} {cursors.class_prefix(record)}{record.spelling} {{}};"
    return Definition((), user.header, user.line, head, "data", scope=cursors.namespaces(record))


def hidden_classes(kind: Type, depth: int = 0) -> Iterator[Cursor]:
    """The forward-declared classes that a holder such as unique_ptr<Impl> must see in order to be destroyed."""
    kind = cursors.element_of(kind)
    if kind.kind != TypeKind.RECORD or depth > _DEEPEST:
        return
    record = cursors.record_of(kind)
    if cursors.is_incomplete(kind):
        if depth:
            yield record
    elif libclang.template_of(record) is None:
        if not any(map(cursors.lacks_body, cursors.children(record, CursorKind.DESTRUCTOR))):
            yield from hidden_in_parts(record, depth + 1)
    elif record.spelling not in ("shared_ptr", "weak_ptr"):
        for index in range(kind.get_num_template_arguments()):
            yield from hidden_classes(kind.get_template_argument_type(index), depth + 1)


def hidden_in_parts(record: Cursor, depth: int = 0) -> Iterator[Cursor]:
    for part in cursors.children(record, CursorKind.CXX_BASE_SPECIFIER, CursorKind.FIELD_DECL):
        yield from hidden_classes(part.type, depth)
