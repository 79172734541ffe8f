"""Finds the programs and libraries at a --for path: a file, a folder or a wheel."""

from __future__ import annotations

import os
import tempfile
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from stubgen.errors import StubgenError
from stubgen.files import file_size
from stubgen.read.elf import Binary, is_elf, is_linker_script, is_loadable, read_elf
from stubgen.read.marks import is_marked_stub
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
            folder = os.path.dirname(file)[len(client.root.rstrip("/")) :]
            is_stub = options.profile.is_stub_folder(folder) or is_marked_stub(file, options.profile)
            (client.stubs if is_stub else client.binaries).append(binary)
    if not (client.binaries or client.stubs):
        raise StubgenError("no programs or shared libraries in it", path)
    return client


def _is_binary(path: str) -> bool:
    """Or ought to be one: a damaged library is not passed over, though a linker's script beside the binaries is."""
    return is_loadable(path) if is_elf(path) else is_library(path) and not is_linker_script(path)


def _candidates(client: Client, options: ReadOptions, remarks: Remarks) -> Iterator[tuple[str, bool]]:
    """Each binary, and whether it is in a toolkit or an output folder, whose stubs are there by right."""
    unpacked = client.root != client.path
    walk = Walk(skip_loops=True)
    queue = [(client.root, False)]
    for folder, in_sdk in queue:
        in_sdk = in_sdk or (not unpacked and bool(is_output(folder) or known_tree(folder, options.profile)))
        files, folders = walk.entries(folder)
        if os.path.isdir(hidden := os.path.join(folder, ".libs")):  # where libtool and older wheels keep libraries
            folders.append(hidden)
        for child in folders:
            if not (in_sdk and options.profile.is_stub_folder(os.path.abspath(child))):
                queue.append((child, in_sdk))
        found = list(filter(_is_binary, files))
        if not unpacked:
            remarks.watched.update(found, [folder])
        yield from ((file, in_sdk) for file in found)
