"""Carries a library's symbols to another architecture. Both are 64-bit Linux, so few things differ."""

from __future__ import annotations

import re
from collections.abc import Sequence

from stubgen.errors import StubgenError
from stubgen.model import ARCHITECTURES, Library, Symbol
from stubgen.read.names import some
from stubgen.read.options import Remarks

_VA_LIST = {"x86_64": "P13__va_list_tag", "aarch64": "St9__va_list"}
_BACK_REFERENCE = re.compile(r"S[0-9A-Z]*_")
_OWN_VECTOR = re.compile(r"Dv\d+_|\d__(Int|Uint|Float|Poly|Bfloat|SV)\w+_t")
_OWN_VERSION = re.compile(r"(GLIBC|GLIBCXX|CXXABI|GCC|XCRYPT)_")


def retarget(library: Library, arch: str, remarks: Remarks, declared: Sequence[Library] = ()) -> Library:
    """`declared` is what headers say for `arch`. They settle the size of data."""
    if library.arch == arch:
        return library
    if library.arch not in ARCHITECTURES:
        raise StubgenError(
            f"wrong architecture ({library.arch}): stubs are for {', '.join(ARCHITECTURES)}", library.path
        )
    sizes = {symbol.name: symbol.size for source in declared for symbol in source.symbols if symbol.size}
    resized = (s._replace(size=sizes[s.name]) if s.size and s.name in sizes else s for s in library.symbols)
    symbols = [_carried(symbol, library, arch, remarks) for symbol in resized]
    remarks.notice(f"{arch} stubs are made from {library.arch} libraries: check them against the real {arch} ones")
    sized = [s.name for s in library.symbols if s.size and s.name not in sizes and not s.name.startswith("_ZT")]
    if sized:
        remarks.notice(
            f"{library.label}: data ({some(sized)}) keeps its {library.arch} size, which is wrong on {arch} if it "
            "holds a pthread type, a va_list or the like"
        )
    if versions := [version.name for version in library.versions if _OWN_VERSION.match(version.name)]:
        remarks.notice(f"{library.label}: its versions ({some(versions)}) are {library.arch}'s, and differ on {arch}")
    return library._replace(arch=arch, symbols=tuple(filter(None, symbols)))


def _carried(symbol: Symbol, library: Library, arch: str, remarks: Remarks) -> Symbol | None:
    if not symbol.name.startswith("_Z"):
        return symbol
    before, va_list, after = symbol.name.partition(_VA_LIST[library.arch])
    if va_list and not _BACK_REFERENCE.search(after):  # the two spellings number what follows them differently
        remarks.notice(f"{library.label}: C++ names that take a va_list are spelt as on {arch}")
        return symbol._replace(name=before + _VA_LIST[arch] + after)
    if "__va_list" not in symbol.name and not _OWN_VECTOR.search(symbol.name):
        return symbol
    if not symbol.weak or symbol.signature:  # a copy of inline code is no loss
        cause = (
            f"{symbol.name} names a va_list or a vector type, which {arch} spells differently: "
            f"build from the headers alone, or from the {arch} library"
        )
        remarks.fail(StubgenError(cause, library.path))
    return None
