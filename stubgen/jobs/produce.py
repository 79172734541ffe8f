"""A build that has work to do: read the inputs, make the libraries, and update the output folder."""

from __future__ import annotations

import os
import time
from collections.abc import Sequence

from stubgen import cache
from stubgen.emit.layout import library_path
from stubgen.emit.output import RECORD, update_output
from stubgen.emit.packages import link_flag
from stubgen.emit.runner import Progress, Runner
from stubgen.emit.stubs import build_stubs
from stubgen.errors import StubgenError
from stubgen.jobs.build import BuildRequest, BuildResult, BuiltLibrary
from stubgen.jobs.contents import Contents
from stubgen.jobs.reading import reading
from stubgen.model import Library
from stubgen.profile import Profile
from stubgen.read.inputs import read_inputs
from stubgen.read.options import Remarks
from stubgen.toolchain import Toolchain, host_arch, normal_arch

_CLOCK_TICK = 10_000_000  # nanoseconds: files are dated by a coarser clock than time.time_ns()


def produce(request: BuildRequest, folder: str, progress: Progress) -> tuple[BuildResult, dict[str, cache.Signature]]:
    """Also returns the state of every file that the result rests on, unless one changed meanwhile."""
    started = time.time_ns() - _CLOCK_TICK
    if not request.output:
        raise StubgenError("the output folder's name is empty")
    if request.fake and request.sources_only:
        raise StubgenError("--sources-only cannot go with --fake or --override: only stubgen can build the fake")
    if not os.path.exists(os.path.join(request.output, RECORD)):
        cache.prune(folder, time.time_ns())  # whoever removes the output means to start afresh
    toolchains = {arch: Toolchain(arch) for arch in map(normal_arch, request.architectures or [host_arch()])}
    remarks = Remarks(request.reading["keep_going"])
    with reading(None, **request.reading, cache=folder) as options:
        readings = []
        for arch, toolchain in toolchains.items():
            progress(f"reading the inputs for {arch}")
            readings.append(
                read_inputs(request.inputs, options._replace(toolchain=toolchain), remarks, request.clients)
            )
        if not all(inputs.libraries for inputs in readings):
            raise StubgenError("; ".join(["there is nothing to stub", *remarks.left_out[:1]]))
        runner = Runner(options.workspace, toolchains, folder, progress)
        libraries = [library for inputs in readings for library in inputs.libraries]
        stubs = build_stubs(libraries, runner, remarks, sources_only=request.sources_only)
        contents = Contents(stubs, readings[0].include, options.profile)
        if request.loader:
            contents.add_loaders(remarks)
        if request.fake:
            contents.add_fake(request.overrides, options, runner, remarks)
        entries, left_to_make = contents.entries(None if request.sources_only else runner)

    watched = {*remarks.watched, *cache.own_files(), *filter(None, [request.reading["profile"]])}
    watched.update(program for toolchain in toolchains.values() for program in toolchain.programs)
    signatures = {path: cache.file_signature(path) for path in watched}
    steady = all(signature[0] < started for signature in signatures.values() if signature)
    progress(f"writing {request.output}")
    changed, written = update_output(request.output, entries, left_to_make)
    cache.prune(folder, started)

    primary = libraries[0].arch
    result = BuildResult(
        request.output,
        tuple(_summary(library, primary) for library in contents.libraries),
        _link_line(
            request.output, [library for library in contents.libraries if library.arch == primary], options.profile
        ),
        readings[0].generation,
        tuple(dict.fromkeys(remarks.uncovered)),
        tuple(remarks.notices),
        tuple(remarks.left_out),
        changed,
    )
    return result, signatures | written if steady else {}


def _summary(library: Library, primary: str) -> BuiltLibrary:
    bodies = (item for unit in library.units for item in unit.definitions if item.head and not item.aborts)
    typed = {symbol.name for item in bodies for symbol in item.symbols}
    untyped = sum(s.failure is None and s.kind == "function" and s.name not in typed for s in library.symbols)
    path = library_path(library, primary)
    return BuiltLibrary(library.name, library.arch, library.abi, path, len(library.symbols), untyped, library.needs)


def _link_line(output: str, libraries: Sequence[Library], profile: Profile) -> tuple[str, ...]:
    """For the library of the profile's first rule, or else for the largest."""
    layout = profile.data["layout"]
    first = profile.rules[0].libraries[:1]
    main = max(libraries, key=lambda item: (item.stem in first, len(item.symbols), item.abi or 0))
    folder = f"{layout['abi_folder']}/{main.variant}/lib" if main.variant else "lib64"
    paths = f"-I{os.path.join(output, 'include')}", f"-L{os.path.join(output, folder)}"
    return (*(f"-D{define}" for define in main.defines), *paths, link_flag(main))
