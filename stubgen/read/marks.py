"""Tells a stub from a real library by what the file itself holds."""

from __future__ import annotations

import os
from contextlib import suppress

from stubgen.errors import StubgenError
from stubgen.profile import Profile
from stubgen.read.elf import read_elf

_LARGEST_VENDOR_STUB = 16 << 20


def has_vendor_text(path: str, profile: Profile) -> bool:
    """The vendor's stubs carry no note, but some of them hold the message that they print."""
    if os.path.getsize(path) > _LARGEST_VENDOR_STUB:
        return False
    with open(path, "rb") as file:
        content = file.read()
    return any(text.encode() in content for text in profile.data["install"]["vendor_stub_texts"])


def is_marked_stub(path: str, profile: Profile) -> bool:
    """Under any file name. A program that only quotes the vendor's message exports nothing of the SDK's."""
    with suppress(StubgenError):
        if read_elf(path, symbols=False).stub:
            return True
        return has_vendor_text(path, profile) and any(profile.homes(s.name) for s in read_elf(path).exports[:8])
    return False
