"""Where stubgen keeps what it can work out again, and how it notices that a file has changed.

The commands that must start fast import this module, so it imports next to nothing.
"""

from __future__ import annotations

import marshal
import os

Signature = tuple[int, ...]


def cache_folder(*parts: str) -> str:
    return os.path.join(os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache"), "stubgen", *parts)


def file_signature(path: str) -> Signature:
    """Differs whenever the file, or what a link leads to, is edited, replaced, made or removed."""
    try:
        status = os.stat(path)
    except OSError:
        return ()
    return status.st_ctime_ns, status.st_mtime_ns, status.st_size, status.st_ino


def unchanged(signatures: dict[str, Signature]) -> bool:
    return all(file_signature(path) == signature for path, signature in signatures.items())


def own_files() -> list[str]:
    """stubgen's code, templates and profiles: nothing cached outlives a change to them."""
    found = []
    for folder, folders, files in os.walk(os.path.dirname(__file__)):
        folders[:] = [name for name in folders if name != "__pycache__"]
        found += [os.path.join(folder, name) for name in files]
    return sorted(found)


def store(path: str, content: bytes) -> None:
    """Write a cache entry whole or not at all. A cache that cannot be written costs only time."""
    partial = f"{path}.{os.urandom(6).hex()}"
    try:
        os.makedirs(os.path.dirname(path), mode=0o700, exist_ok=True)
        with open(partial, "wb") as file:
            file.write(content)
        os.replace(partial, path)
    except OSError:
        if os.path.exists(partial):
            os.unlink(partial)


def remember(path: str, key: object, signatures: dict[str, Signature], value: object) -> None:
    """Keep a value of plain built-in types for as long as the key and the files stay the same."""
    store(path, marshal.dumps((key, signatures, value)))  # type: ignore[arg-type]


def recall(path: str, key: object) -> object:
    """What `remember` kept, or None."""
    try:
        with open(path, "rb") as file:
            kept_key, signatures, value = marshal.loads(file.read())
    except (OSError, EOFError, ValueError, TypeError):
        return None
    return value if kept_key == key and unchanged(signatures) else None


def prune(folder: str, since: int, siblings: int = 32) -> None:
    """Drop a folder's entries that have not been used since a time, and all but the newest folders beside it."""
    import shutil

    try:
        for entry in os.scandir(folder):
            if entry.stat().st_mtime_ns < since:
                os.unlink(entry.path)
        for entry in sorted(os.scandir(os.path.dirname(folder)), key=lambda entry: entry.stat().st_mtime)[:-siblings]:
            shutil.rmtree(entry.path)
    except OSError:
        pass  # there is no such folder yet, or another build is pruning too
