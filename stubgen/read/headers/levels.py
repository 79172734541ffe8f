"""Works out how many of the folders above an input folder belong to its headers' names.

Clients include leveldb/db.h, even if the user gave the folder leveldb. Each function takes the headers that are to be
read, each with its path under the input folder.
"""

from __future__ import annotations

import os
from collections.abc import Iterator, Mapping

from stubgen.read.headers.search import STANDARD
from stubgen.read.headers.source import Header
from stubgen.read.walk import INCLUDE_FOLDERS


def levels_named(base: str, names: Mapping[Header, str], known: Mapping[Header, str]) -> int:
    """By the names that the profile knows the headers by, and those that they use for each other."""
    by_profile = (
        known[header].count("/") - name.count("/")
        for header, name in names.items()
        if header in known and os.path.abspath(header.path).lower().endswith(f"/{known[header].lower()}")
    )
    hides = os.path.basename(base) not in INCLUDE_FOLDERS and not STANDARD.isdisjoint(names.values())
    return max(int(hides), *by_profile, *_own_prefixes(base, names), 0)


def _own_prefixes(base: str, names: Mapping[Header, str]) -> Iterator[int]:
    folders = base.split("/")
    for included in {included for header in names for included, _ in header.directives.includes}:
        parts = included.split("/")
        for levels in range(1, len(parts)):
            if parts[:levels] == folders[-levels:] and os.path.isfile(os.path.join(base, *parts[levels:])):
                yield levels
                break


def levels_reached(names: Mapping[Header, str]) -> int:
    """By how far the headers reach with "../"."""
    reaches = (
        os.path.normpath(os.path.join(os.path.dirname(name), included)).split("/").count("..")
        for header, name in names.items()
        for included, quoted in header.directives.includes
        if quoted and included.startswith("..") and os.path.isfile(os.path.join(os.path.dirname(header.path), included))
    )
    return max(reaches, default=0)
