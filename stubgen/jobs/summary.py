"""What a build reports of its libraries."""

from __future__ import annotations

import os
from collections.abc import Sequence

from stubgen.emit.layout import library_path, link_flag
from stubgen.jobs.build import BuiltLibrary
from stubgen.model import Library
from stubgen.profile import Profile


def summary(library: Library, primary: str) -> BuiltLibrary:
    bodies = (item for unit in library.units for item in unit.definitions if item.head and not item.aborts)
    typed = {symbol.name for item in bodies for symbol in item.symbols}
    untyped = sum(s.failure is None and s.kind == "function" and s.name not in typed for s in library.symbols)
    path = library_path(library, primary)
    return BuiltLibrary(library.name, library.arch, library.abi, path, len(library.symbols), untyped, library.needs)


def link_line(output: str, libraries: Sequence[Library], profile: Profile) -> tuple[str, ...]:
    """For the library of the profile's first rule, or else for the largest."""
    layout = profile.data["layout"]
    first = profile.rules[0].libraries[:1]
    primary = [library for library in libraries if library.arch == libraries[0].arch]
    main = max(primary, key=lambda item: (item.stem in first, len(item.symbols), item.abi or 0))
    folder = f"{layout['abi_folder']}/{main.variant}/lib" if main.variant else "lib64"
    paths = f"-I{os.path.join(output, 'include')}", f"-L{os.path.join(output, folder)}"
    return (*(f"-D{define}" for define in main.defines), *paths, link_flag(main))
