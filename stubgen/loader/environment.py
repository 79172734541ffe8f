"""Applies a plan to an environment, with a record from which the next choice takes it back."""

from __future__ import annotations

import binascii
import os

from stubgen.errors import StubgenError
from stubgen.loader.plan import MODES, OPTIONS, Environment, Plan, Request, split_path

MODE = "STUBGEN_MODE"
RECORD = "STUBGEN_UNDO"


def _encode(record: dict[str, str]) -> str:
    text = "\0".join(field for pair in record.items() for field in pair)
    return binascii.b2a_base64(os.fsencode(text), newline=False).decode()


def _decode(environment: Environment) -> dict[str, str]:
    """The OPTIONS of the last choice, who made it ("by"), and each variable before ("-NAME") and after ("+NAME")."""
    try:
        fields = os.fsdecode(binascii.a2b_base64(environment.get(RECORD, ""))).split("\0")
    except ValueError:
        return {}
    return dict(zip(fields[::2], fields[1::2], strict=False))


def applied(plan: Plan, request: Request, base: Environment, by: str) -> Environment:
    environment, record = dict(base), {**request, "by": by}
    for name, value in {**plan.changes, MODE: plan.mode}.items():
        record[f"+{name}"] = value or ""
        if name in base:
            record[f"-{name}"] = environment.pop(name)
        if value is not None:
            environment[name] = value
    return environment | {RECORD: _encode(record)}


def undone(environment: Environment) -> Environment:
    """The environment without the last choice. What the user has changed since then stays."""
    record = _decode(environment)
    base = {name: value for name, value in environment.items() if name != RECORD}
    for name in (key[1:] for key in record if key[:1] == "+" and key.isascii() and key[1:].isidentifier()):
        before, after, now = record.get(f"-{name}"), record[f"+{name}"], base.get(name, "")
        if now != after:
            if name != "LD_LIBRARY_PATH" or not now:
                continue
            before = _undo_path(split_path(before), split_path(after), split_path(now))
        base.pop(name, None)
        if before is not None:
            base[name] = before
    return base


def _undo_path(before: list[str], after: list[str], now: list[str]) -> str | None:
    kept = [folder for folder in now if folder in before or folder not in after]
    return ":".join(kept + [folder for folder in before if folder not in after and folder not in now]) or None


def request_for(options: dict[str, str | None], environment: Environment, by: str) -> Request:
    """Given no mode, a command carries on the choice that it runs under. Only `env` after `env` starts afresh."""
    request = {name: value for name, value in options.items() if value is not None}
    for name, value in request.items():
        if not value:
            raise StubgenError(f"--{name} is empty")
        if name != "mode":
            request[name] = os.path.abspath(value)
    record = _decode(environment)
    in_force = MODE in environment and environment[MODE] == record.get(f"+{MODE}")
    if "mode" not in request and in_force and not by == record.get("by") == "env":
        request = {name: record[name] for name in OPTIONS if name in record} | request
    mode = request.get("mode") or undone(environment).get(MODE) or "auto"
    if mode not in MODES:
        from stubgen.schema import suggestion

        source = "" if "mode" in request else f" in {MODE}"
        raise StubgenError(f"unknown mode {mode!r}{source}{suggestion(mode, list(MODES))}")
    return dict(sorted((request | {"mode": mode}).items()))
