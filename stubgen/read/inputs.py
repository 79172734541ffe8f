"""Reads any mix of inputs into one set of libraries."""

from __future__ import annotations

import os
from collections.abc import Sequence
from typing import NamedTuple

from stubgen.errors import StubgenError
from stubgen.model import Library
from stubgen.profile import Rule
from stubgen.read.options import ReadOptions, Remarks
from stubgen.read.walk import Found

_PACKAGE = os.path.dirname(os.path.dirname(__file__))


class Inputs(NamedTuple):
    libraries: list[Library]
    include: dict[str, bytes]  # the headers that clients compile against; also written to WORKSPACE/include
    generation: str = ""


def bundled_headers() -> str:
    """A wheel carries them inside the package, and a checkout has them beside it."""
    inside = os.path.join(_PACKAGE, "headers")
    return inside if os.path.isdir(inside) else os.path.join(os.path.dirname(_PACKAGE), "headers")


def read_inputs(paths: Sequence[str], options: ReadOptions, remarks: Remarks, clients: Sequence[str] = ()) -> Inputs:
    """The libraries to stub for the toolchain's architecture. They also cover what the `clients` import."""
    from stubgen.read.headers.libraries import read_libraries
    from stubgen.read.headers.tree import Tree

    found = Found(paths or [bundled_headers()], options.profile)
    remarks.watched.update(paths, found.walk.visited.values())
    tree = Tree(found, options, remarks, Rule(["**"], [options.library]) if options.library else None)
    if not tree.rules:
        raise StubgenError("no rule of the profile covers these headers: name their library with --library NAME")
    libraries = read_libraries(tree, options, remarks)
    stems = [library.stem for library in libraries]
    needs = {stem: tuple(f"lib{name}.so" for name in options.profile.dependencies(stem, stems)) for stem in stems}
    return Inputs([item._replace(needs=needs[item.stem]) for item in libraries], tree.files(), tree.generation)
