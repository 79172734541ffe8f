"""The build job. A build in which nothing has changed ends here, so this module imports little."""

from __future__ import annotations

import os
import zlib
from collections.abc import Callable
from typing import Any, NamedTuple

from stubgen import cache
from stubgen.jobs.arguments import OneOrMore, StrPath, strings

# What the compilers take from the environment.
_VARIABLES = ("CC", "CXX", "PATH", "CPATH", "C_INCLUDE_PATH", "CPLUS_INCLUDE_PATH", "LIBRARY_PATH", "COMPILER_PATH")


class BuildRequest(NamedTuple):
    inputs: tuple[str, ...]
    output: str
    architectures: tuple[str, ...]
    reading: dict[str, Any]
    clients: tuple[str, ...]
    loader: bool
    fake: bool
    overrides: tuple[str, ...]
    sources_only: bool


class BuiltLibrary(NamedTuple):
    name: str
    arch: str
    cxx_abi: int | None  # set where the library is built once for each ABI
    path: str  # inside the output folder
    symbols: int
    untyped: int  # functions that abort, because nothing is safe to return
    needs: tuple[str, ...]


class BuildResult(NamedTuple):
    output: str
    libraries: tuple[BuiltLibrary, ...]
    link: tuple[str, ...]  # the flags to compile and link a client with
    generation: str  # of the SDK, where the headers tell
    uncovered: tuple[str, ...]  # headers that no rule of the profile covers
    notices: tuple[str, ...]
    left_out: tuple[str, ...]  # the errors that keep_going passed over
    changed: int  # how many files, links and folders were written or removed

    @property
    def ok(self) -> bool:
        return not self.left_out

    def as_dict(self) -> dict[str, Any]:
        return {"ok": self.ok, **self._asdict(), "libraries": [library._asdict() for library in self.libraries]}


def build(
    inputs: OneOrMore = (),
    output: StrPath = "build",
    *,
    arch: OneOrMore = (),
    include_dirs: OneOrMore = (),
    defines: OneOrMore = (),
    cxx_abi: int | None = None,
    profile: StrPath | None = None,
    library: str | None = None,
    clients: OneOrMore = (),
    loader: bool = False,
    fake: bool = False,
    overrides: OneOrMore = (),
    sources_only: bool = False,
    keep_going: bool = False,
    progress: Callable[[str], None] = lambda text: None,
) -> BuildResult:
    """Write stub libraries into `output`, as `stubgen build` does. `clients` is its --for. Raises StubgenError."""
    reading = {
        "include_dirs": strings(include_dirs),
        "defines": strings(defines),
        "cxx_abi": cxx_abi,
        "profile": None if profile is None else os.fspath(profile),
        "library": library,
        "keep_going": keep_going,
    }
    files = strings(overrides)
    request = BuildRequest(
        strings(inputs),
        os.fspath(output),
        strings(arch),
        reading,
        strings(clients),
        loader,
        fake or bool(files),
        files,
        sources_only,
    )
    folder = cache.cache_folder("builds", f"{zlib.crc32(os.fsencode(os.path.abspath(output))):08x}")
    stamp = os.path.join(folder, "stamp")
    key = (tuple(request), os.getcwd(), __file__, [os.environ.get(name) for name in _VARIABLES])
    if isinstance(kept := cache.recall(stamp, key), tuple):
        result = BuildResult(*kept)
        return result._replace(libraries=tuple(map(BuiltLibrary._make, result.libraries)), changed=0)

    from stubgen.jobs.produce import produce

    result, signatures = produce(request, folder, progress)
    if signatures and result.ok:
        cache.remember(stamp, key, signatures, (result.output, [*map(tuple, result.libraries)], *result[2:]))
    return result
