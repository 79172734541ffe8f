"""Stubs that a client would take with it to the real machine, and names that it looks up only at run time."""

from __future__ import annotations

import mmap
import os
import re
from collections.abc import Iterator

from stubgen.compare.report import Finding
from stubgen.profile import Profile
from stubgen.read.clients import Client
from stubgen.read.elf import Binary
from stubgen.read.ldso import expand
from stubgen.read.marks import is_marked_stub
from stubgen.read.walk import is_library, is_within


def leaks(client: Client, profile: Profile) -> Iterator[Finding]:
    for stub in client.stubs:
        remedy = "leave it out (auditwheel repair --exclude NAME), or it will hide the real library"
        yield Finding("packed_stub", client.shown(stub.path), remedy=remedy)
    for binary in client.binaries:
        for tag, folders in (("RPATH", binary.rpath), ("RUNPATH", binary.runpath)):
            for folder in folders:
                if leads_to_stubs(folder, binary, client, profile):
                    remedy = "link with -rpath-link in place of -rpath (CMake: CMAKE_SKIP_BUILD_RPATH)"
                    yield Finding("stub_path", client.shown(binary.path), "", f"{tag} has {folder}", remedy)
        for name in (name for name in binary.needs if "/" in name):
            if profile.is_stub_folder("/" + os.path.dirname(name)) or is_marked_stub(expand(name, binary), profile):
                remedy = "link with -L and -l, and not with the file's path"
                yield Finding("stub_path", client.shown(binary.path), "", f"it needs {name}", remedy)


def leads_to_stubs(entry: str, binary: Binary, client: Client, profile: Profile) -> bool:
    """Whether an entry of a binary's search path does, by its name or by what it holds on this machine."""
    if profile.is_stub_folder("/" + entry):
        return True
    folder = os.path.abspath(expand(entry, binary))
    if profile.is_stub_folder(os.path.realpath(folder)) and not is_within(folder, os.path.abspath(client.root)):
        return True
    if not os.path.isdir(folder) or (client.stubs and is_within(folder, os.path.abspath(client.root))):
        return False
    names = (name for name in os.listdir(folder) if name in binary.needs or (is_library(name) and profile.owns(name)))
    return any(is_marked_stub(os.path.join(folder, name), profile) for name in names)


def looked_up(binary: Binary, profile: Profile) -> set[str]:
    """The functions whose names a binary holds as text, for dlsym."""
    found: set[str] = set()
    linked = {symbol.name for symbol in (*binary.imports, *binary.exports)}
    with open(binary.path, "rb") as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as content:
        for pattern in profile.data["lookups"]:
            prefix, _, suffix = (re.escape(part.encode()) for part in pattern.partition("*"))
            for match in re.finditer(b"(%s\\w{1,200})%s(?=\0)" % (prefix, suffix), content):
                if match[0].decode() not in linked:
                    found.update((match[0].decode(), match[1].decode()))
    return found - linked
