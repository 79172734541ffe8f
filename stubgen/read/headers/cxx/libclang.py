"""libclang: parsing with the target compiler's own headers, and the calls that its Python bindings lack."""

from __future__ import annotations

import contextlib
import ctypes
import os
import re
from collections.abc import Sequence
from typing import Any

from clang import cindex

from stubgen.read.headers.frontend import Frontend, Request, View

Cursor = Any
Type = Any

MAIN_FILE = "stubgen-unit"
_HIDDEN = 1  # CXVisibility_Hidden
# gcc's intrinsics call built-ins that clang lacks, but only inside function bodies.
_INTRINSICS = re.compile(r"/gcc/.*intrin\.h$")
_COMPILER_MACRO = re.compile(r"\b__(clang|clang_major|clang_minor|GNUC|GNUC_MINOR)__\b")
_CONDITION = re.compile(r"^[ \t]*#[ \t]*(?:el)?if(?:.*\\\n)*.*", re.MULTILINE)

# The bindings raise an error on kinds of type that are newer than they are, such as _Float16.
for _number in range(256):
    with contextlib.suppress(ValueError):
        cindex.TypeKind(_number)


class _String(ctypes.Structure):
    _fields_ = (("data", ctypes.c_void_p), ("flags", ctypes.c_uint))


class _Strings(ctypes.Structure):
    _fields_ = (("items", ctypes.POINTER(_String)), ("count", ctypes.c_uint))


def _function(name: str, result: Any, *arguments: Any) -> Any:
    return ctypes.CFUNCTYPE(result, *arguments)((f"clang_{name}", cindex.conf.lib))


_bytes = _function("getCString", ctypes.c_char_p, _String)
_dispose = _function("disposeString", None, _String)
_file_name = _function("getFileName", _String, cindex.File)
_manglings = _function("Cursor_getCXXManglings", ctypes.POINTER(_Strings), cindex.Cursor)
_pretty = _function("getCursorPrettyPrinted", _String, cindex.Cursor, ctypes.c_void_p)
_visibility = _function("getCursorVisibility", ctypes.c_int, cindex.Cursor)
_initializer = _function("Cursor_getVarDeclInitializer", cindex.Cursor, cindex.Cursor)
_is_null = _function("Cursor_isNull", ctypes.c_int, cindex.Cursor)
is_inline = _function("Cursor_isFunctionInlined", ctypes.c_uint, cindex.Cursor)
is_inline_namespace = _function("Cursor_isInlineNamespace", ctypes.c_uint, cindex.Cursor)
is_virtual_base = _function("isVirtualBase", ctypes.c_uint, cindex.Cursor)


def parse(view: View, frontend: Frontend, addition: str = "", extra_flags: Sequence[str] = ()) -> Cursor:
    """After an error libclang carries on with `int` for what it does not know, so any error is fatal."""
    request = view.request
    main = os.path.join(frontend.workspace, MAIN_FILE)
    rewritten, macros = _as_the_compiler_sees(view, frontend)
    files = [(main, request.preamble + addition), *rewritten]
    unsaved = [(os.fsencode(path), text.encode("utf-8", "surrogateescape")) for path, text in files]
    flags = [os.fsencode(flag) for flag in (*_flags(request, frontend), *macros, *extra_flags)]
    unit = cindex.Index.create().parse(os.fsencode(main), flags, unsaved)
    for diagnostic in unit.diagnostics:
        path = file_name(diagnostic.location)
        if diagnostic.severity >= diagnostic.Error and not _INTRINSICS.search(path):
            raise frontend.rejection(
                request, "" if path == main else path, diagnostic.location.line, diagnostic.spelling
            )
    return unit.cursor


def _flags(request: Request, frontend: Frontend) -> list[str]:
    compiler = frontend.toolchain.compiler(request.language)
    own = [word for word in compiler.command if word.startswith(("-std=", "-D", "-U", "--sysroot="))]
    return [
        *("-x", request.language, *compiler.standard, *own, f"--target={compiler.target}", "-fPIC"),
        *("-nostdinc", "-nostdinc++", "-ferror-limit=0", "-Wno-everything", "-Werror=implicit-int"),
        *("-Werror=dynamic-exception-spec", "-Wno-deprecated-dynamic-exception-spec"),  # as gcc: throw() is fine
        f"-I{frontend.workspace}/include",
        *(f"-isystem{folder}" for folder in compiler.include_dirs),
    ]


def _as_the_compiler_sees(view: View, frontend: Frontend) -> tuple[list[tuple[str, str]], list[str]]:
    """New texts, and the flags for them, for headers that ask who compiles them: the answer is not libclang."""
    asking = [header for header in view.entered if any(map(_COMPILER_MACRO.match, header.directives.gates))]
    if not asking:
        return [], []
    values = frontend.predefined(view.request)
    flags = [f"-Dstubgen{name}={value}" for name, value in values.items() if _COMPILER_MACRO.match(name)]

    def rename(condition: re.Match[str]) -> str:
        return _COMPILER_MACRO.sub(r"stubgen\g<0>", condition[0])

    return [(f"{frontend.workspace}/include/{item.name}", _CONDITION.sub(rename, item.text)) for item in asking], flags


def _take(string: _String) -> bytes:
    content: bytes = _bytes(string) or b""
    _dispose(string)
    return content


def file_name(location: Any) -> str:
    return os.fsdecode(_take(_file_name(location.file))) if location.file else ""


def manglings(method: Cursor) -> list[str]:
    """A constructor or destructor has several names, and a virtual function may have thunks."""
    found = _manglings(method).contents
    return [_bytes(found.items[n]).decode() for n in range(found.count)]


def pretty(cursor: Cursor) -> str:
    return _take(_pretty(cursor, None)).decode(errors="replace")


def is_exported(cursor: Cursor) -> bool:
    return bool(cursor.linkage == cindex.LinkageKind.EXTERNAL and _visibility(cursor) != _HIDDEN)


def has_initializer(variable: Cursor) -> bool:
    return not _is_null(_initializer(variable))


def template_of(cursor: Cursor) -> Cursor | None:
    """What it is an instance or a specialisation of."""
    return cindex.conf.lib.clang_getSpecializedCursorTemplate(cursor)
