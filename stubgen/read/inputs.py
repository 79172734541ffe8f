"""The libraries that a build stubs: the inputs, made fit for its architecture, and what its clients need besides."""

from __future__ import annotations

import os
import re
from collections.abc import Sequence

from stubgen.errors import StubgenError
from stubgen.files import read_text
from stubgen.model import Library
from stubgen.profile import Profile
from stubgen.read.binaries import file_names, for_arch
from stubgen.read.declared import is_untyped, with_named_failures, with_types
from stubgen.read.given import Given, Inputs, needing_only, with_known_needs
from stubgen.read.names import STANDARD_LIBRARY, stubbable
from stubgen.read.options import ReadOptions, Remarks
from stubgen.read.retarget import retarget
from stubgen.read.walk import Found, bundled_headers


def read_inputs(paths: Sequence[str], options: ReadOptions, remarks: Remarks, clients: Sequence[str] = ()) -> Inputs:
    """The libraries to stub for the toolchain's architecture. They also cover what the `clients` import."""
    given = Given(paths or [bundled_headers()], options.profile, remarks)
    arch = options.toolchain.arch
    real = for_arch(given.binaries, arch, options.cxx_abi)
    inputs = given.headers(options if paths or not clients else options._replace(library=None), real)
    real = [_without_standard_copies(library, options.profile, remarks) for library in real]
    real = [retarget(library, arch, remarks, inputs.libraries) for library in real]
    if options.library and not (given.found.headers or clients):
        remarks.notice("--library names the library of headers, and there are none: these keep their own names")
    libraries = given.combine(real, inputs.libraries, options)
    if clients:
        libraries = _covering(clients, libraries if paths else [], inputs.libraries, options, remarks)
    else:
        given.insist_on_symbols(libraries)
    names = file_names(libraries)
    libraries = [needing_only(library, names.__contains__) for library in libraries]
    if real or clients:
        libraries = _with_fallback_types(stubbable(libraries, remarks), options, remarks)
    return inputs._replace(libraries=libraries, include=given.carried_headers() | inputs.include)


def _without_standard_copies(library: Library, profile: Profile, remarks: Remarks) -> Library:
    """The SDK's stubs run in others' programs, where a stub of std::vector's code would replace the working copies."""
    if not profile.owns(library.name):
        return library
    is_standard = re.compile(STANDARD_LIBRARY).match
    kept = tuple(symbol for symbol in library.symbols if not (symbol.weak and is_standard(symbol.name)))
    if len(kept) < len(library.symbols):
        remarks.notice("copies of the C++ standard library's templates are not stubbed: clients have their own")
    return library._replace(symbols=kept)


def _covering(
    paths: Sequence[str], given: list[Library], spare: list[Library], options: ReadOptions, remarks: Remarks
) -> list[Library]:
    from stubgen.read.clients import read_clients
    from stubgen.read.cover import Cover, client_notices, connected
    from stubgen.read.linkage import Linkage

    names = file_names(given)
    names.update([f"lib{options.library}.so"] if options.library else [])
    linkage = Linkage(read_clients(paths, options, remarks), options.profile, names)
    demands = linkage.demands()
    remarks.watched |= linkage.watched
    cover = Cover(given, spare, linkage.present, options)
    for demand in demands:
        cover.add(demand, remarks)
    for notice in client_notices(demands, options.toolchain.arch):
        remarks.notice(notice)
    if not cover.libraries:
        cause = f"nothing here needs a {options.profile.name} library that is absent; --library NAME names another"
        raise StubgenError(cause, ", ".join(paths[:3]))
    return connected(with_known_needs(cover.result(remarks), options.profile), cover.relied_on, remarks)


def _with_fallback_types(libraries: list[Library], options: ReadOptions, remarks: Remarks) -> list[Library]:
    """For functions that the inputs give no type: the bundled headers', or else what the profile says of the name."""
    found = Found([bundled_headers()], options.profile)
    texts = (read_text(header.path, limit_mb=16) for header in found.headers)
    callable_names = {name for text in texts for name in re.findall(r"(\w+)\(", text)}
    remarks.watched.update(header.path for header in found.headers)
    if any(symbol.name in callable_names and is_untyped(symbol) for item in libraries for symbol in item.symbols):
        plain = ReadOptions(options.profile, options.toolchain, os.path.join(options.workspace, "bundled"))
        bundled = Given([bundled_headers()], options.profile, Remarks(keep_going=False))
        declared = bundled.headers(plain._replace(cache=options.cache), ()).libraries
        libraries = [with_types(library, declared, only_untyped=True) for library in libraries]
    return [with_named_failures(library, options.profile) for library in libraries]
