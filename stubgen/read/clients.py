"""Finds the programs and libraries at a --for path: a file, a folder or a wheel."""

from __future__ import annotations

import os
import tempfile
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from stubgen.errors import StubgenError
from stubgen.files import file_size
from stubgen.profile import Profile
from stubgen.read.elf import Binary, is_elf, is_loadable, read_elf
from stubgen.read.options import ReadOptions, Remarks
from stubgen.read.packages import Site
from stubgen.read.walk import Walk, is_library, is_output, is_within, known_tree


class Client(NamedTuple):
    """What one --for path holds."""

    path: str
    root: str  # where its files are, which for a wheel is a scratch folder
    binaries: list[Binary]
    stubs: list[Binary]  # packed among them
    site: Site

    def shown(self, file: str) -> str:
        """The name that the user knows one of its files by."""
        return self.path + file[len(self.root) :] if self.root != self.path and is_within(file, self.root) else file


def read_clients(paths: Sequence[str], options: ReadOptions, remarks: Remarks) -> list[Client]:
    remarks.watched.update(paths)
    return [_read_client(path, options, remarks) for path in paths]


def _read_client(path: str, options: ReadOptions, remarks: Remarks) -> Client:
    if os.path.isdir(path):
        client = Client(path, path, [], [], Site.around(path))
    elif file_size(path) and path.lower().endswith((".whl", ".zip")):
        from stubgen.read.wheel import unpack_wheel

        root = tempfile.mkdtemp(dir=options.workspace)
        unpack_wheel(path, root)
        client = Client(path, root, [], [], Site(root))
    else:
        binary = read_elf(path)
        if not binary.dynamic:
            raise StubgenError("statically linked, so it loads no libraries", path)
        return Client(path, path, [binary], [], Site.around(path))
    for file, in_sdk in _candidates(client, options, remarks):
        try:
            binary = read_elf(file)
        except StubgenError as error:
            remarks.fail(StubgenError(error.cause, client.shown(file)))
            continue
        if binary.dynamic and not (in_sdk and binary.stub):
            (client.stubs if _is_stub(binary, client.root, options.profile) else client.binaries).append(binary)
    if not (client.binaries or client.stubs):
        raise StubgenError("no programs or shared libraries in it", path)
    return client


def _is_stub(binary: Binary, root: str, profile: Profile) -> bool:
    """Ours, by its note. The vendor's, by its folder or by the message that it prints."""
    if binary.stub or profile.is_stub_folder(os.path.dirname(binary.path)[len(root.rstrip("/")) :]):
        return True
    if os.path.getsize(binary.path) > 16 << 20 or not any(profile.homes(s.name) for s in binary.exports[:8]):
        return False
    with open(binary.path, "rb") as file:
        content = file.read()
    return any(text.encode() in content for text in profile.data["install"]["vendor_stub_texts"])


def _candidates(client: Client, options: ReadOptions, remarks: Remarks) -> Iterator[tuple[str, bool]]:
    """Each binary, and whether it is in a toolkit or an output folder, whose stubs are there by right."""
    unpacked = client.root != client.path
    walk = Walk()
    queue = [(client.root, False)]
    for folder, in_sdk in queue:
        in_sdk = in_sdk or (not unpacked and bool(is_output(folder) or known_tree(folder, options.profile)))
        files, folders = walk.entries(folder)
        if os.path.isdir(hidden := os.path.join(folder, ".libs")):  # where libtool and older wheels keep libraries
            folders.append(hidden)
        for child in folders:
            if not (in_sdk and options.profile.is_stub_folder(os.path.abspath(child))):
                queue.append((child, in_sdk))
        found = [file for file in files if (is_loadable(file) if is_elf(file) else is_library(file))]
        if not unpacked:
            remarks.watched.update(found, [folder])
        yield from ((file, in_sdk) for file in found)
