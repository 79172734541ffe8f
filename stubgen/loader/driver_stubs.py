"""Makes, and keeps in the cache, the driver stubs that a toolkit's libraries call for."""

from __future__ import annotations

import fcntl
import hashlib
import os
from contextlib import suppress

from stubgen.cache import cache_folder, file_signature, own_files, recall, remember
from stubgen.errors import StubgenError
from stubgen.loader.install import Install, Machine
from stubgen.loader.survey import REAL
from stubgen.read.elf import read_elf
from stubgen.read.walk import bundled_headers


def driver_stubs(machine: Machine, toolkit: Install) -> tuple[str, list[str]]:
    """A folder that holds the driver's stubs and nothing else, and what had to be left out of them.

    Each state of the toolkit has its own folder, so that a running program's files are never replaced.
    """
    matches = (machine.glob(toolkit.root, [pattern]) for pattern in machine.facts["driver_headers"] if toolkit.root)
    headers = next(filter(None, matches), [])[:1]
    included = [path for header in headers for path in machine.glob(os.path.dirname(header), ["*.h"])]
    libraries = [path for path in _libraries_of(machine, toolkit) if _is_client(machine, toolkit, path)]
    sources = [*libraries, *included, *own_files(), machine.request.get("profile", "")]
    state = ascii([(path, file_signature(path)) for path in sources])
    machine.observer.variable("XDG_CACHE_HOME")
    home = os.path.abspath(cache_folder("drivers", hashlib.sha256(state.encode()).hexdigest()[:16]))
    try:
        os.makedirs(cache_folder(), mode=0o700, exist_ok=True)
        os.makedirs(os.path.join(home, "lib"), exist_ok=True)
        with open(os.path.join(home, "lock"), "w") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX)
            left_out = recall(os.path.join(home, "stamp"), home)
            if not isinstance(left_out, list):
                left_out = _build(machine, home, headers, libraries)
    except OSError as error:
        cause = f"cannot keep the driver stubs here: {error.strerror}; set XDG_CACHE_HOME to a writable folder"
        raise StubgenError(cause, home) from None
    return os.path.join(home, "lib"), left_out


def _libraries_of(machine: Machine, toolkit: Install) -> list[str]:
    """Those on its search path, and the plug-ins below them, which it opens by their paths."""
    folders = list(toolkit.folders)
    for folder in folders if toolkit.root else ():
        below = (os.path.join(folder, name) for name in machine.listing(folder))
        inner = (path for path in below if os.path.isdir(path) and not os.path.islink(path))
        folders += [path for path in inner if path not in folders and not machine.profile.is_stub_folder(path)]
    return [path for folder in folders for path in machine.libraries(folder).values()]


def _is_client(machine: Machine, toolkit: Install, path: str) -> bool:
    name = os.path.basename(path)
    belongs = toolkit.root or machine.profile.owns(name) or name in machine.core
    if belongs and machine.kind(path) == REAL and not machine.is_driver(name):
        with suppress(StubgenError):  # the probe reports a broken library that matters
            return read_elf(path, symbols=False).arch == machine.arch
    return False


def _build(machine: Machine, home: str, headers: list[str], libraries: list[str]) -> list[str]:
    from stubgen.jobs.build import build

    headers = headers or machine.glob(bundled_headers(), map(os.path.basename, machine.facts["driver_headers"]))
    output, profile = os.path.join(home, "output"), machine.request.get("profile")
    try:
        result = build(headers, output, clients=libraries, profile=profile, keep_going=True)
    except StubgenError as error:
        raise StubgenError(f"cannot make the driver stubs: {error.cause}", error.location) from None
    made = {}
    for library in result.libraries:
        if machine.is_driver(library.name):
            link = os.path.join(home, "lib", library.name)
            with suppress(FileExistsError):
                os.symlink(os.path.join("..", "output", library.path), link)
            made[link] = file_signature(link)
    left_out = [f"left out of the driver stubs: {line}" for line in result.left_out[:1]]
    remember(os.path.join(home, "stamp"), home, made, left_out)
    return left_out
