"""Keeps each job's reading from one run to the next, so that a rebuild reads only what has changed."""

from __future__ import annotations

import hashlib
import os
import pickle
from collections.abc import Callable

from stubgen import cache
from stubgen.read.headers.group import Reading
from stubgen.read.headers.jobs import Job
from stubgen.read.headers.tree import Tree
from stubgen.read.options import ReadOptions


class KeptReadings:
    def __init__(self, tree: Tree, options: ReadOptions) -> None:
        self._places = tree.places
        self._folder = options.cache
        self._setting = _setting(options) if options.cache else ""

    def get(self, job: Job, defines: tuple[str, ...], read: Callable[[], Reading]) -> Reading:
        if not self._folder:
            return read()
        reached = sorted((header.name, header.path, header.digest) for header in job.reached)
        key = ascii((self._setting, job.rule, defines, [header.name for header in job.headers], reached))
        entry = os.path.join(self._folder, f"reading-{hashlib.sha256(key.encode()).hexdigest()}")
        if isinstance(kept := cache.recall(entry, None), bytes):
            reading: Reading = pickle.loads(kept)
            if self._is_current(reading):
                os.utime(entry)
                return reading
        reading = read()
        if not reading.errors:
            signatures = {path: cache.file_signature(path) for path in reading.system_files}
            cache.remember(entry, None, signatures, pickle.dumps(reading))
        return reading

    def _is_current(self, reading: Reading) -> bool:
        """A reading may have used headers that the job's own do not include."""
        places = self._places
        return all(name in places and places[name].digest == digest for name, digest in reading.headers.items())


def _setting(options: ReadOptions) -> str:
    code = [cache.file_signature(path) for path in cache.own_files()]
    return repr((code, options.profile.data, options.toolchain.cxx.description, options.toolchain.c.description))
