"""stubgen.activate(): the choice of mode, inside a running Python."""

from __future__ import annotations

import os
from typing import NamedTuple

from stubgen.errors import StubgenError
from stubgen.jobs.arguments import StrPath
from stubgen.loader.decision import Decision
from stubgen.loader.memo import Observer, cached
from stubgen.loader.plan import Environment, split_path, startup_variable
from stubgen.loader.preload import mapped_libraries, preload

Groups = list[tuple[list[str], bool]]


class Activation(NamedTuple):
    mode: str  # "real", "stub-driver", "stub" or "fake"
    reason: str


def activate(
    mode: str | None = None,
    *,
    stubs: StrPath | None = None,
    real: StrPath | None = None,
    driver: StrPath | None = None,
    profile: StrPath | None = None,
) -> Activation:
    """Load one mode's libraries, so that later imports and ctypes.CDLL get them. Child processes get the mode too.

    The arguments are the options of `stubgen run`. Raises StubgenError if the mode cannot be had, or if libraries of
    another mode are already loaded.
    """
    paths = {"stubs": stubs, "real": real, "driver": driver, "profile": profile}
    options = {name: os.fspath(path) for name, path in paths.items() if path is not None}
    try:
        decision = Decision({"mode": mode, **options}, "activate")
        groups, warnings = _what_to_load(decision)
        _load(decision, groups)
    except OSError as error:
        raise StubgenError.from_os(error) from None
    decision.plan.warnings += warnings
    decision.plan.announce()
    return Activation(decision.plan.mode, decision.plan.reason)


def _what_to_load(decision: Decision) -> tuple[Groups, list[str]]:
    plan = decision.plan
    with open("/proc/self/maps", "rb") as file:
        loaded = mapped_libraries(os.fsdecode(file.read()))
    startup_path = split_path(startup_variable("LD_LIBRARY_PATH"))

    def examine(observer: Observer) -> tuple[Groups, list[str]]:
        from stubgen.loader.conflicts import check_loaded, preloads, strays
        from stubgen.loader.install import Machine

        machine = Machine(decision.request, observer)
        check_loaded(machine, plan, loaded)
        return preloads(machine, plan, startup_path), strays(machine, plan, startup_path)

    return cached(("activate", vars(plan), loaded, startup_path), decision.environment, examine)


def _load(decision: Decision, groups: Groups) -> None:
    previous = dict(os.environ)
    _set_environment(decision.environment)  # constructors read it
    for names, required in groups:
        if (complaint := preload(names, decision.plan.library_path)) and required:
            _set_environment(previous)
            raise StubgenError(f"cannot activate {decision.plan.mode} mode: {complaint}")


def _set_environment(environment: Environment) -> None:
    for name in os.environ.keys() - environment.keys():
        del os.environ[name]
    os.environ.update(environment.items() - os.environ.items())
