"""Checks a parsed TOML or JSON document against a shape, and says where it differs.

A shape is a type, a set of allowed values, `[shape]` for a list, `{key: shape}` for a table (a key that ends in "!" is
required), or `{str: shape}` for a table with free keys.
"""

from __future__ import annotations

from typing import Any

from stubgen.errors import StubgenError

_NAMES = {str: "text", int: "a whole number", bool: "true or false", list: "a list", dict: "a table"}


def suggestion(word: str, choices: list[str]) -> str:
    import difflib

    close = difflib.get_close_matches(word, choices, 1)
    return f"; did you mean '{close[0]}'?" if close else f"; the choices are {', '.join(choices)}"


def validate(value: Any, shape: Any, file: str, where: str = "") -> None:
    if isinstance(shape, set):
        if type(value) not in (str, int) or value not in shape:
            raise StubgenError(f"{where} must be one of {', '.join(sorted(map(str, shape)))}", file)
        return
    expected = shape if isinstance(shape, type) else type(shape)
    if type(value) is not expected:
        raise StubgenError(f"{where or 'the document'} must be {_NAMES[expected]}", file)
    checked: Any = value
    if isinstance(shape, list):
        for index, item in enumerate(checked):
            validate(item, shape[0], file, f"{where}[{index}]")
    elif isinstance(shape, dict):
        for key, item in checked.items():
            inner = shape.get(key) or shape.get(f"{key}!") or shape.get(str)
            place = f"{where}.{key}" if where else key
            if inner is None:
                raise StubgenError(f"unknown key {place!r}{suggestion(key, [k.rstrip('!') for k in shape])}", file)
            validate(item, inner, file, place)
        for key in shape:
            if key is not str and key[-1] == "!" and key[:-1] not in checked:
                raise StubgenError(f"{where or 'the document'} lacks the key '{key[:-1]}'", file)
