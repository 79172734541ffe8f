"""Checks the options that say how to read inputs, and provides the scratch folder that reading needs."""

from __future__ import annotations

import os
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager

from stubgen.errors import StubgenError
from stubgen.jobs.arguments import OneOrMore, StrPath, strings
from stubgen.model import is_file_name, library_stem
from stubgen.profile import check_define, load_profile
from stubgen.read.options import ReadOptions
from stubgen.toolchain import Toolchain, host_arch, normal_arch


@contextmanager
def reading(
    arch: str | None,
    *,
    include_dirs: OneOrMore = (),
    defines: OneOrMore = (),
    cxx_abi: int | None = None,
    profile: StrPath | None = None,
    library: str | None = None,
    keep_going: bool = False,
    cache: str | None = None,
) -> Iterator[ReadOptions]:
    """Options for one set of inputs. Inside it, a failure of the file system is a StubgenError too."""
    for define in strings(defines):
        check_define(define)
    if cxx_abi not in (None, 0, 1):
        raise StubgenError(f"the C++ ABI is 0 or 1, not {cxx_abi!r}")
    if library is not None:
        library = library_stem(library) if library.endswith(".so") else library
        if not is_file_name(library):
            raise StubgenError(f"{library!r} is not usable as a library's name: use letters, digits and _.+-")
    toolchain = Toolchain(normal_arch(arch) if arch else host_arch())
    loaded = load_profile(None if profile is None else os.fspath(profile))
    try:
        with tempfile.TemporaryDirectory(prefix="stubgen-") as workspace:
            folders, macros = strings(include_dirs), strings(defines)
            yield ReadOptions(loaded, toolchain, workspace, folders, macros, cxx_abi, library, keep_going, cache)
    except OSError as error:
        raise StubgenError.from_os(error) from None
