"""The jinja2 environment, and the C files that go into the sources as they are."""

from __future__ import annotations

import os
import re
from functools import cache

import jinja2

_HERE = os.path.dirname(__file__)

environment = jinja2.Environment(
    loader=jinja2.FileSystemLoader(os.path.join(_HERE, "templates")),
    undefined=jinja2.StrictUndefined,
    trim_blocks=True,
    keep_trailing_newline=True,
    auto_reload=False,
)
environment.filters["cmake"] = lambda text: '"' + re.sub(r'([\\"$;])', r"\\\1", text) + '"'
environment.filters["c_string"] = lambda text: (
    '"' + re.sub(r'[\\"?\0-\x1f]', lambda match: f"\\{ord(match[0]):03o}", text) + '"'
)
environment.filters["pkgconfig"] = lambda text: re.sub(r"([^\w=.,/+-])", r"\\\1", text)


def render(template: str, **values: object) -> bytes:
    return environment.get_template(f"{template}.j2").render(values).encode("utf-8", "surrogateescape")


@cache
def shipped(folder: str) -> dict[str, bytes]:
    """The files in one of the package's folders, such as "emit/runtime"."""
    files = {}
    for entry in sorted(os.scandir(os.path.join(_HERE, "..", folder)), key=lambda entry: entry.name):
        with open(entry.path, "rb") as file:
            files[entry.name] = file.read()
    return files
