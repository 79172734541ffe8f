"""Brings an output folder up to date, touching only what stubgen wrote there.

.stubgen/files.json lists, for each path, the fingerprints that stubgen's own entry there may have. New files are
written in full beside it, then named in it, and only then renamed into place. So a build that is killed, or runs out
of space, leaves each file whole and each accounted for.
"""

from __future__ import annotations

import fcntl
import hashlib
import json
import os
import shutil
import signal
import stat
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress

from stubgen.cache import Signature, file_signature
from stubgen.emit.layout import Entry, parents
from stubgen.errors import StubgenError
from stubgen.files import read_text
from stubgen.model import STATE_FOLDER
from stubgen.schema import validate

FORMAT = 1
RECORD = f"{STATE_FOLDER}/files.json"

Record = dict[str, list[str]]

_FOLDER = "folder"
_PRODUCT = "product"  # whatever src/Makefile has built
_PRODUCT_MARKS = (b"stubgen\0stub\0", b"\0stubgen_forward\0")


def _digest(content: bytes) -> str:
    return "sha256:" + hashlib.sha256(content).hexdigest()


def _fingerprints(entry: Entry) -> list[str]:
    if entry.link is not None:
        return [f"link:{entry.link}"]
    if entry.content is None:
        return [_PRODUCT if entry.product else _FOLDER]
    return [_digest(entry.content), *([_PRODUCT] if entry.product else [])]


def _examine(path: str) -> list[str]:
    """The fingerprints of what is at a path; none if nothing is."""
    try:
        mode = os.lstat(path).st_mode
    except (FileNotFoundError, NotADirectoryError):
        return []
    if stat.S_ISLNK(mode):
        return [f"link:{os.readlink(path)}"]
    if not stat.S_ISREG(mode):
        return [_FOLDER if stat.S_ISDIR(mode) else "other"]
    with open(path, "rb") as file:
        content = file.read()
    is_product = content.startswith((b"\x7fELF", b"!<arch>")) and any(mark in content for mark in _PRODUCT_MARKS)
    return [_digest(content), *([_PRODUCT] if is_product else [])]


def _read_record(folder: str) -> Record:
    path = os.path.join(folder, RECORD)
    if not os.path.lexists(path):
        return {}
    try:
        document = json.loads(read_text(path, limit_mb=64))
    except (ValueError, RecursionError):
        raise StubgenError("this record of what stubgen wrote is damaged: build into a new folder", path) from None
    if isinstance(document, dict) and document.get("format", FORMAT) != FORMAT:
        raise StubgenError("a newer stubgen wrote this folder: upgrade, or build into a new folder", path)
    validate(document, {"format!": int, "files!": {str: [str]}}, path)
    record: Record = document["files"]
    for name in record:
        if "\0" in name or {"", ".", ".."}.intersection(name.split("/")):
            raise StubgenError(f"{name!r} is not a path inside the output folder", path)
    return record


@contextmanager
def _locked(folder: str) -> Iterator[None]:
    if os.path.lexists(folder) and not os.path.isdir(folder):
        raise StubgenError("the output must be a folder, and this is not one", folder)
    os.makedirs(folder, exist_ok=True)
    handle = os.open(folder, os.O_RDONLY)
    try:
        fcntl.flock(handle, fcntl.LOCK_EX)
        yield
    finally:
        os.close(handle)


@contextmanager
def _uninterrupted() -> Iterator[None]:
    before = signal.pthread_sigmask(signal.SIG_BLOCK, {signal.SIGINT, signal.SIGTERM, signal.SIGHUP})
    try:
        yield
    finally:
        signal.pthread_sigmask(signal.SIG_SETMASK, before)


class _Update:
    def __init__(self, folder: str, entries: Mapping[str, Entry], left_to_make: Mapping[str, Entry]) -> None:
        self.folder = folder
        self.staging = self.path(f"{STATE_FOLDER}/partial")
        self.entries = dict(sorted(({name: Entry() for name in parents(entries)} | dict(entries)).items()))
        self.old = _read_record(folder)
        self.new = {name: _fingerprints(entry) for name, entry in self.entries.items()}
        self.reserved = {name: _fingerprints(entry) for name, entry in left_to_make.items()}
        self.found: Record = {}
        for name in sorted({*self.old, *self.new, *self.reserved, *parents(self.old)}):
            parent = name.rpartition("/")[0]  # nothing is looked for, or removed, by way of a link
            self.found[name] = _examine(self.path(name)) if not parent or self.found[parent] == [_FOLDER] else []

    def path(self, name: str) -> str:
        return os.path.join(self.folder, name)

    def is_ours(self, name: str) -> bool:
        return not set(self.found[name]).isdisjoint(self.old.get(name, ()))

    def check_way(self, name: str) -> None:
        if not self.found[name] or self.found[name] == self.new.get(name) == [_FOLDER]:
            return
        if not self.is_ours(name):
            why = "it has been changed since stubgen wrote it" if name in self.old else "stubgen did not write it"
            raise StubgenError(f"this is in the way, and {why}: move it, or choose another -o", self.path(name))
        if self.found[name] == [_FOLDER]:
            for child in (f"{name}/{child}" for child in os.listdir(self.path(name))):
                self.found.setdefault(child, ["other"])
                self.check_way(child)

    def apply(self) -> int:
        for name in (*self.entries, *self.reserved):
            self.check_way(name)
        changed = [name for name in self.entries if self.found[name][:1] != self.new[name][:1]]
        stale = [name for name in self.old if name not in self.new and self.is_ours(name)]
        theirs = {name for name in self.entries if self.found[name] and not self.is_ours(name)}
        record = {name: prints for name, prints in (self.new | self.reserved).items() if name not in theirs}
        shutil.rmtree(self.staging, ignore_errors=True)  # a killed build's
        if changed or stale or record != self.old:
            os.makedirs(self.staging)
            try:
                self.replace(changed, stale, record)
            finally:
                shutil.rmtree(self.staging, ignore_errors=True)
        return len(changed) + len(stale)

    def replace(self, changed: list[str], stale: list[str], record: Record) -> None:
        files = [name for name in changed if self.new[name] != [_FOLDER]]
        staged = {name: self.stage(str(number), self.entries[name]) for number, name in enumerate(files)}
        either = {name: [*self.old.get(name, ()), *record.get(name, ())] for name in self.old | record}
        during, after = self.stage("during", _record_entry(either)), self.stage("after", _record_entry(record))
        with _uninterrupted():
            os.replace(during, self.path(RECORD))
            retyped = [name for name in changed if self.found[name] and _FOLDER in self.found[name] + self.new[name]]
            under = [name for name in stale if parents([name]).intersection(retyped)]
            self.remove([*retyped, *under])
            for name in changed:
                if name in staged:
                    os.replace(staged[name], self.path(name))
                else:
                    os.makedirs(self.path(name), exist_ok=True)
            self.remove([name for name in stale if name not in under])
            os.replace(after, self.path(RECORD))

    def stage(self, name: str, entry: Entry) -> str:
        path = os.path.join(self.staging, name)
        if entry.link is not None:
            os.symlink(entry.link, path)
        else:
            with open(os.open(path, os.O_WRONLY | os.O_CREAT, 0o777 if entry.product else 0o666), "wb") as file:
                file.write(entry.content or b"")
        return path

    def remove(self, names: list[str]) -> None:
        for name in sorted(names, reverse=True):
            if self.found[name] != [_FOLDER]:
                os.unlink(self.path(name))
            else:
                with suppress(OSError):  # the user keeps something in it
                    os.rmdir(self.path(name))


def _record_entry(record: Record) -> Entry:
    rows = ",\n".join(f"{json.dumps(name)}: {json.dumps(prints)}" for name, prints in sorted(record.items()))
    return Entry(f'{{"format": {FORMAT}, "files": {{\n{rows}\n}}}}\n'.encode())


def update_output(
    folder: str, entries: Mapping[str, Entry], left_to_make: Mapping[str, Entry]
) -> tuple[int, dict[str, Signature]]:
    """Returns how many entries changed, and the state of all. What src/Makefile will make counts as stubgen's too."""
    try:
        with _locked(folder):
            changed = _Update(folder, entries, left_to_make).apply()
            paths = [os.path.join(folder, name) for name in (*entries, RECORD, STATE_FOLDER)]
            return changed, {path: file_signature(path) for path in paths}
    except OSError as error:
        raise StubgenError(f"cannot write the output: {error.strerror}", folder) from None
