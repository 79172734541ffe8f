"""The embedded loader: for each library, a static archive of forwarders that finds the real one at run time."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from stubgen.emit.assembly import machine, record
from stubgen.emit.layout import library_folder
from stubgen.emit.packages import Package
from stubgen.emit.plan import Plan, Step
from stubgen.emit.render import render
from stubgen.errors import StubgenError
from stubgen.model import Library, Symbol
from stubgen.profile import Profile
from stubgen.read.options import Remarks
from stubgen.toolchain import demangle

_HEADERS = ("runtime/loader.h", "runtime/failure.h")


class Loader(NamedTuple):
    arch: str
    output: str
    package: Package
    headers: dict[str, bytes]


def _can_forward(symbol: Symbol) -> bool:
    """Data, vtables and type information must be the real library's own, so C++ and data need the dynamic linker."""
    return symbol.kind == "function" and symbol.default and not symbol.name.startswith("_Z")


def plan_loaders(plan: Plan, libraries: Sequence[Library], profile: Profile, remarks: Remarks) -> Iterator[Loader]:
    if not any(_can_forward(symbol) for library in libraries for symbol in library.symbols):
        raise StubgenError("--loader forwards functions with C linkage, and these inputs have none")
    plan.runtime(*_HEADERS, "runtime/loader.c")
    primary = libraries[0].arch
    for library in libraries:
        left = [symbol.name for symbol in library.symbols if symbol.default and not _can_forward(symbol)]
        if left and library.arch == primary:
            first = demangle(left[:1]).get(left[0], left[0]).partition("(")[0]
            what = first if len(left) == 1 else f"{len(left)} symbols, such as {first}"
            remarks.notice(f"the loader of {library.label} cannot forward C++ or data, so it leaves out {what}")
        if functions := [symbol for symbol in library.symbols if _can_forward(symbol)]:
            yield _plan_loader(plan, library, functions, primary, profile)


def _plan_loader(plan: Plan, library: Library, functions: list[Symbol], primary: str, profile: Profile) -> Loader:
    arch, name = library.arch, f"{library.stem}_loader"
    prefix = "stubgen_" + re.sub(r"\W", "_", library.stem, flags=re.ASCII)
    names = {"library": library.name, "prefix": prefix}
    stub_folders = [f"*/{pattern.replace('**', '*')}" for pattern in profile.data["stub_folders"]]
    forwarders = render("forwarders", machine=machine(arch), records=[*map(record, functions)], **names)
    description = render("loader", stub_folders=stub_folders, count=len(functions), **names)
    sources = plan.source(f"loader/{name}.s", forwarders, arch), plan.source(f"loader/{name}.c", description, arch)
    objects = [plan.compile(arch, source, ["-O2"], includes=_HEADERS) for source in (*sources, "runtime/loader.c")]
    output = f"../{library_folder(library, primary)}/lib{name}.a"
    plan.steps[output] = Step(arch, "ar", ("rcsD", output, *objects), tuple(objects))
    # -u: a weak reference, which is all that some headers make, would not bring the forwarders in.
    package = Package(name, (f"-Wl,-u,{prefix}_mode", f"-l{name}", "-ldl"), library.defines, library.abi)
    return Loader(arch, output, package, {f"stubgen/{name}.h": render("loader_header", **names)})
