"""Builds the link stubs of every architecture: plans them, runs the plan, and checks what came out."""

from __future__ import annotations

from collections.abc import Sequence
from functools import cached_property, partial

from stubgen.emit.assembly import check_names
from stubgen.emit.layout import library_path
from stubgen.emit.libraries import Flavour, Target
from stubgen.emit.mend import without_refused
from stubgen.emit.plan import Plan
from stubgen.emit.runner import Runner
from stubgen.emit.verify import completed, may_be_unresolved, unresolved, verify_exports
from stubgen.model import Library
from stubgen.read.elf import read_elf
from stubgen.read.manifest import manifest_text
from stubgen.read.options import Remarks


class Stubs:
    def __init__(self, targets: Sequence[Target]) -> None:
        self.plan = Plan()
        self.libraries = [target.library for target in targets]
        flavours = {library.arch: Flavour(self.plan, library.arch) for library in self.libraries}
        self.targets: dict[str, Target] = {}  # by the step that links each
        for target in targets:
            output = "../" + library_path(target.library, self.libraries[0].arch)
            self.targets[flavours[target.library.arch].add(target, output)] = target

    @cached_property
    def manifests(self) -> dict[str, str]:
        """For each architecture."""
        architectures = dict.fromkeys(library.arch for library in self.libraries)
        return {arch: manifest_text([item for item in self.libraries if item.arch == arch]) for arch in architectures}


def build_stubs(libraries: Sequence[Library], runner: Runner, remarks: Remarks, *, sources_only: bool) -> Stubs:
    """Only a compiler can tell what C++ definitions need, so each round plans with what the last one found out."""
    for library in libraries:
        check_names(library)
    targets = [Target(library) for library in libraries]
    while True:
        stubs = Stubs(targets)
        wanted = {name: item for name, item in stubs.targets.items() if item.links_as_cxx or not sources_only}
        if failures := runner.run(stubs.plan, wanted, spare=partial(getattr, stubs, "manifests")):
            for output, errors in sorted(failures.items()):
                targets = without_refused(targets, stubs.plan, output, errors, remarks)
            continue
        following = [
            _examine(item, name, stubs, runner) if name in wanted else item for name, item in stubs.targets.items()
        ]
        if all(new is old for new, old in zip(following, targets, strict=True)):
            return stubs
        targets = following


def _examine(target: Target, output: str, stubs: Stubs, runner: Runner) -> Target:
    """The target itself if its file is right, and otherwise a better one."""
    binary = read_elf(runner.path(output))
    verify_exports(target.library, binary)
    if not may_be_unresolved(binary):
        return target
    step = stubs.plan.steps[output]
    runner.run(stubs.plan, step.inputs)  # the library may have come from the cache without them
    siblings = [library for library in stubs.libraries if library.arch == target.library.arch]
    better = completed(target, unresolved(binary, runner.command(step), runner.folder), siblings)
    return target if better == target else better
