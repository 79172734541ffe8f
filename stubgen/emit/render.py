"""The jinja2 environment."""

from __future__ import annotations

import os
import re

import jinja2

environment = jinja2.Environment(
    loader=jinja2.FileSystemLoader(os.path.join(os.path.dirname(__file__), "templates")),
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
