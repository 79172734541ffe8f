"""Where everything goes in the output folder, and the links that make it look like an install."""

from __future__ import annotations

import os
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from stubgen.model import Library
from stubgen.profile import Profile


class Entry(NamedTuple):
    """A file, a link, or (with neither content nor link) a folder."""

    content: bytes | None = None
    link: str | None = None  # relative
    product: bool = False  # src/Makefile makes it too


def library_folder(library: Library, primary: str) -> str:
    return f"{primary}-linux/devlib/linux/{library.arch}" + (f"/{library.variant}" if library.variant else "")


def library_path(library: Library, primary: str) -> str:
    return f"{library_folder(library, primary)}/{library.name}"


def link_flag(library: Library) -> str:
    return f"-l{library.stem}" if library.name.startswith("lib") else f"-l:{library.name}"


def other_names(library: Library, libraries: Sequence[Library]) -> list[str]:
    """Its aliases, and the name that -l looks for, unless another library is called that."""
    taken = {other.name for other in libraries if (other.arch, other.abi) == (library.arch, library.abi)}
    for_linker = [f"lib{library.stem}.so"] if library.name.startswith("lib") else []
    return [name for name in dict.fromkeys([*library.aliases, *for_linker]) if name not in taken]


def link(path: str, target: str) -> Entry:
    """Both are relative to the output folder."""
    return Entry(link=os.path.relpath(f"/{target}", os.path.dirname(f"/{path}")))


def library_links(libraries: Sequence[Library], products: Iterable[str], primary: str) -> dict[str, str]:
    """The target of each link to a library or archive. `products` are their paths."""
    links = {}
    for library in libraries:
        for name in other_names(library, libraries):
            links[f"{library_folder(library, primary)}/{name}"] = library_path(library, primary)
    root = f"{primary}-linux"
    for path in [*products, *links]:
        folder, name = os.path.split(path)
        if folder == f"{root}/devlib/linux/{primary}":
            links |= {f"{root}/devlib/{name}": path, f"{root}/lib64/{name}": path}
    return links


def folder_links(libraries: Sequence[Library], present: Iterable[str], profile: Profile) -> dict[str, str]:
    """The target of every other link. One that the profile asks for is made if its target is among those present."""
    primary = libraries[0].arch
    root, layout = f"{primary}-linux", profile.data["layout"]
    links = {name: f"{root}/{name}" for name in ("include", "lib64", "devlib")}
    for library in libraries:
        links[f"{root}/devlib/{library.arch}"] = f"{root}/devlib/linux/{library.arch}"
        if library.variant and library.arch == primary:
            home = f"{layout['abi_folder']}/{library.variant}"
            links |= {f"{home}/include": f"{root}/include", f"{home}/lib": library_folder(library, primary)}
    existing = parents(present) | set(present)
    for path, target in layout["links"].items():
        path, target = path.replace("{arch}", primary), target.replace("{arch}", primary)
        if target in existing:
            links[path] = target
            existing |= {path, *parents([path])}
    return links


def parents(paths: Iterable[str]) -> set[str]:
    found: set[str] = set()
    for path in paths:
        while (path := path.rpartition("/")[0]) and path not in found:
            found.add(path)
    return found
