"""The manifest: a set of libraries as JSON, sorted, with one symbol a line. docs/binaries.md describes the format."""

from __future__ import annotations

import json
from collections.abc import Iterable
from json.encoder import encode_basestring_ascii
from typing import Any, get_args

from stubgen.errors import StubgenError
from stubgen.files import read_text
from stubgen.model import ARCHITECTURES, Failure, How, Kind, Library, Symbol, Version
from stubgen.profile import check_define
from stubgen.read.names import LARGEST_DATA, library_faults, quoted, symbol_faults
from stubgen.schema import validate

FORMAT = "stubgen-manifest"
VERSION = 1

_LIMIT_MB = 128
_DOCUMENT = {"format!": str, "version!": int, "libraries!": list}
_LIBRARY = {
    "name!": str,
    "arch!": set(ARCHITECTURES),
    "has_soname": bool,
    "abi": {0, 1},
    "aliases": [str],
    "needs": [str],
    "defines": [str],
    "versions": [{"name!": str, "parents": [str]}],
    "symbols!": list,
}
_SYMBOL = {
    "name!": str,
    "kind": set(get_args(Kind)),
    "size": int,
    "weak": bool,
    "version": str,
    "default": bool,
    "signature": str,
    "failure": {"how!": set(get_args(How)), "value": int, "clears": set(range(6))},
}
_LEAST_AND_MOST: dict[str, tuple[int, int]] = {
    "value": (-(2**63), 2**64 - 1),
    "floats": (0, 32),
    "string": (0, 1),
    "string_reference": (0, 1),
}


def manifest_text(libraries: Iterable[Library]) -> str:
    ordered = sorted(libraries, key=lambda library: (library.arch, library.label))
    body = ",\n".join(map(_library_text, ordered))
    return f'{{\n  "format": "{FORMAT}",\n  "version": {VERSION},\n  "libraries": [\n{body}\n  ]\n}}\n'


def _stated(record: Any) -> dict[str, Any]:
    """The fields of a named tuple that differ from their defaults."""
    defaults = record._field_defaults
    return {key: value for key, value in record._asdict().items() if key not in defaults or value != defaults[key]}


def _library_text(library: Library) -> str:
    fields = {key: value for key, value in _stated(library).items() if key in _LIBRARY or key in ("name", "arch")}
    fields.pop("versions", None)
    if library.aliases:
        fields["aliases"] = sorted(library.aliases)
    lines = [f'"{key}": {json.dumps(value)}' for key, value in fields.items()]
    if library.versions:
        lines.append(_list_text("versions", [json.dumps(_stated(version)) for version in library.versions]))
    lines.append(_list_text("symbols", _symbol_lines(library.symbols)))
    return "    {\n      " + ",\n      ".join(lines) + "\n    }"


def _list_text(key: str, lines: list[str]) -> str:
    return f'"{key}": [\n        ' + ",\n        ".join(lines) + "\n      ]" if lines else f'"{key}": []'


def _symbol_lines(symbols: Iterable[Symbol]) -> list[str]:
    endings: dict[tuple[Any, ...], str] = {}  # most symbols differ only in name
    lines = []
    for symbol in symbols:
        ending = endings.get(symbol[1:])
        if ending is None:
            fields = _stated(symbol._replace(name=""))
            if symbol.failure:
                fields["failure"] = {"how": symbol.failure.how, **_stated(symbol.failure)}
            ending = endings[symbol[1:]] = json.dumps(fields).removeprefix('{"name": ""')
        lines.append(f'{{"name": {encode_basestring_ascii(symbol.name)}{ending}')
    return sorted(lines)


def is_manifest(path: str) -> bool:
    """Whether a file says that it is one, of whatever version and however broken."""
    with open(path, "rb") as file:
        return f'"{FORMAT}"'.encode() in file.read(4096)


def read_manifest(path: str) -> list[Library]:
    return parse_manifest(read_text(path, _LIMIT_MB), path)


def parse_manifest(text: str, path: str) -> list[Library]:
    try:
        document = json.loads(text, object_pairs_hook=_table) if FORMAT in text else None
    except json.JSONDecodeError as error:
        raise StubgenError(f"not valid JSON: {error.msg.removesuffix(' at')}", f"{path}:{error.lineno}") from None
    except (ValueError, RecursionError) as error:
        raise StubgenError(f"not a valid manifest: {error}", path) from None
    if not isinstance(document, dict) or document.get("format") != FORMAT:
        raise StubgenError("not a stubgen manifest: `stubgen dump` writes those", path)
    if type(version := document.get("version")) is int and version != VERSION:
        remedy = ": upgrade stubgen" if version > VERSION else ""
        raise StubgenError(f"a manifest of format version {version}, and this stubgen reads {VERSION}{remedy}", path)
    validate(document, _DOCUMENT, path)
    libraries: dict[tuple[str, str], Library] = {}
    for index, entry in enumerate(document["libraries"]):
        library = _library(entry, path, f"libraries[{index}]")
        if libraries.setdefault((library.arch, library.label), library) is not library:
            raise StubgenError(f"{library.label} is listed twice", path)
    return list(libraries.values())


def _table(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    table = dict(pairs)
    if len(table) < len(pairs):
        raise ValueError("a table has the same key twice")
    return table


def _library(entry: Any, path: str, where: str) -> Library:
    validate(entry, _LIBRARY, path, where)
    fields: dict[str, Any] = {key: tuple(value) if type(value) is list else value for key, value in entry.items()}
    fields["versions"] = tuple(Version(v["name"], tuple(v.get("parents", ()))) for v in entry.get("versions", ()))
    fields["symbols"] = _symbols(entry["symbols"], path, where)
    library = Library(**fields, path=path)
    for define in library.defines:
        check_define(define, path)
    for fault in (*library_faults(library), *(fault for _, fault in symbol_faults(library))):
        raise StubgenError(f"{where}: {fault}", path)
    return library


def _symbols(entries: list[Any], path: str, where: str) -> tuple[Symbol, ...]:
    checked: dict[str, tuple[Any, ...]] = {}  # all but the name, which is checked once for all that share it
    symbols = []
    for index, entry in enumerate(entries):
        if type(entry) is not dict or type(entry.get("name")) is not str:
            validate(entry, _SYMBOL, path, f"{where}.symbols[{index}]")
        name = entry.pop("name")
        key = repr(entry)
        if key not in checked:
            checked[key] = _symbol({"name": name, **entry}, path, f"{where}.symbols[{index}]")[1:]
        symbols.append(tuple.__new__(Symbol, (name, *checked[key])))
    return tuple(symbols)


def _symbol(entry: dict[str, Any], path: str, where: str) -> Symbol:
    validate(entry, _SYMBOL, path, where)
    symbol = Symbol(**{**entry, "failure": Failure(**entry["failure"]) if "failure" in entry else None})
    failure = symbol.failure or Failure()
    least, most = _LEAST_AND_MOST.get(failure.how, (0, LARGEST_DATA))
    faults = {
        "a failure value out of range": not least <= failure.value <= most,
        "a failure, but is not a function": symbol.failure is not None and symbol.kind != "function",
        "a size, but is a function": symbol.size is not None and symbol.kind == "function",
        "no version, so it must be the default": not (symbol.version or symbol.default),
        "a signature that is not one line of text": not symbol.signature.isprintable(),
    }
    for fault, found in faults.items():
        if found:
            raise StubgenError(f"{where}: {quoted(symbol.name)} has {fault}", path)
    return symbol
