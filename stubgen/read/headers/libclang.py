"""libclang: parsing with the target compiler's own headers, and the calls that its Python bindings lack."""

from __future__ import annotations

import ctypes
import os
import re
from collections.abc import Iterator
from typing import Any

from clang import cindex
from clang.cindex import CursorKind

from stubgen.read.headers.frontend import Frontend, Request

Cursor = Any
Type = Any

RECORDS = (CursorKind.CLASS_DECL, CursorKind.STRUCT_DECL, CursorKind.UNION_DECL)
MAIN_FILE = "stubgen-unit"


class _String(ctypes.Structure):
    _fields_ = (("data", ctypes.c_void_p), ("flags", ctypes.c_uint))


class _Strings(ctypes.Structure):
    _fields_ = (("items", ctypes.POINTER(_String)), ("count", ctypes.c_uint))


def _function(name: str, result: Any, *arguments: Any) -> Any:
    return ctypes.CFUNCTYPE(result, *arguments)((f"clang_{name}", cindex.conf.lib))


_text = _function("getCString", ctypes.c_char_p, _String)
_manglings = _function("Cursor_getCXXManglings", ctypes.POINTER(_Strings), cindex.Cursor)
_pretty = _function("getCursorPrettyPrinted", _String, cindex.Cursor, ctypes.c_void_p)
_visibility = _function("getCursorVisibility", ctypes.c_int, cindex.Cursor)
_initializer = _function("Cursor_getVarDeclInitializer", cindex.Cursor, cindex.Cursor)
_is_null = _function("Cursor_isNull", ctypes.c_int, cindex.Cursor)
is_inline = _function("Cursor_isFunctionInlined", ctypes.c_uint, cindex.Cursor)
_is_inline_namespace = _function("Cursor_isInlineNamespace", ctypes.c_uint, cindex.Cursor)
is_virtual_base = _function("isVirtualBase", ctypes.c_uint, cindex.Cursor)


def parse(request: Request, frontend: Frontend, addition: str = "") -> Cursor:
    """After an error libclang carries on with `int` for what it does not know, so any error is fatal."""
    compiler = frontend.toolchain.compiler(request.language)
    own_flags = [word for word in compiler.command if word.startswith(("-std=", "-D", "-U", "--sysroot="))]
    flags = ["-x", request.language, *compiler.standard, *own_flags, f"--target={compiler.target}", "-fPIC"]
    flags += ["-nostdinc", "-nostdinc++", "-ferror-limit=0", "-Wno-everything", "-Werror=implicit-int"]
    flags += [f"-I{frontend.workspace}/include", *(f"-isystem{folder}" for folder in compiler.include_dirs)]
    main = os.path.join(frontend.workspace, MAIN_FILE)
    source = (request.preamble + addition).encode("utf-8", "surrogateescape")
    unit = cindex.Index.create().parse(main, flags, [(main, source)])
    for diagnostic in unit.diagnostics:
        location = diagnostic.location
        path = location.file.name if location.file else ""
        # gcc's x86 intrinsics call built-ins that clang lacks, but only inside function bodies.
        if diagnostic.severity >= diagnostic.Error and not re.search(r"/gcc/.*intrin\.h$", path):
            raise frontend.rejection(request, "" if path == main else path, location.line, diagnostic.spelling)
    return unit.cursor


def kind(cursor: Cursor) -> Any:
    try:
        return cursor.kind
    except ValueError:  # the bindings do not know every kind that the library gives
        return None


def children(cursor: Cursor, *kinds: Any) -> list[Cursor]:
    return [child for child in cursor.get_children() if kind(child) in kinds]


def manglings(cursor: Cursor) -> list[str]:
    """A constructor or destructor has several names."""
    found = _manglings(cursor).contents
    return [_text(found.items[n]).decode() for n in range(found.count)]


def pretty(cursor: Cursor) -> str:
    return str(_text(_pretty(cursor, None)).decode(errors="replace"))


def is_exported(cursor: Cursor) -> bool:
    return bool(cursor.linkage == cindex.LinkageKind.EXTERNAL and _visibility(cursor) != 1)


def has_initializer(variable: Cursor) -> bool:
    return not _is_null(_initializer(variable))


def template_of(cursor: Cursor) -> Cursor | None:
    return cindex.conf.lib.clang_getSpecializedCursorTemplate(cursor)


def parents(cursor: Cursor) -> Iterator[Cursor]:
    """The classes and namespaces that it belongs to, from the inside out."""
    while (cursor := cursor.semantic_parent) is not None and kind(cursor) != CursorKind.TRANSLATION_UNIT:
        if kind(cursor) not in (CursorKind.LINKAGE_SPEC, CursorKind.UNEXPOSED_DECL):
            yield cursor


def namespaces(cursor: Cursor) -> tuple[str, ...]:
    """The namespaces to open for its definition."""
    return tuple(
        f"{'inline ' if _is_inline_namespace(parent) else ''}namespace {parent.spelling}"
        for parent in reversed(list(parents(cursor)))
        if kind(parent) == CursorKind.NAMESPACE
    )


def class_prefix(cursor: Cursor) -> str:
    """Such as "Outer::Inner::", or nothing outside a class."""
    classes = [parent for parent in parents(cursor) if kind(parent) != CursorKind.NAMESPACE]
    return "".join(f"{parent.displayname}::" for parent in reversed(classes))


def qualified_name(cursor: Cursor) -> str:
    outer = [parent.spelling for parent in parents(cursor) if not _is_inline_namespace(parent)]
    return "::".join([*reversed(outer), cursor.spelling])


def declarator(spelling: str, name: str) -> str:
    if re.search(r"[(\[]", re.sub(r"<.*>", "", spelling)):
        return f"__typeof__({spelling}) {name}"
    return f"{spelling}{name}" if spelling.endswith(("*", "&")) else f"{spelling} {name}"
