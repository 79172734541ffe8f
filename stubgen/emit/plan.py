"""The sources of a build and the steps that turn them into libraries. stubgen runs the steps, and so can make."""

from __future__ import annotations

import os
from collections.abc import Iterable, Sequence
from typing import Literal, NamedTuple

from stubgen.files import shipped
from stubgen.model import Language, Unit

Tool = Literal["c", "c++", "ar", "objcopy", "ln"]

RUNTIME_HEADERS = ("runtime/stubgen.h", "runtime/stubgen_values.h", "runtime/failure.h")


class Step(NamedTuple):
    """Paths are relative to the folder of sources."""

    arch: str
    tool: Tool
    arguments: tuple[str, ...]
    inputs: tuple[str, ...]  # sources, and other steps' outputs
    headers: str = ""  # a digest of the SDK's headers, as far as this step reads them
    unit: Unit | None = None

    @property
    def compiles(self) -> bool:
        return "-c" in self.arguments


def language_of(source: str) -> Language:
    return "c" if source.endswith(".c") else "c++"


class Plan:
    def __init__(self) -> None:
        self.sources: dict[str, bytes] = {}
        self.objects: dict[str, bytes] = {}  # compiled outside the plan
        self.steps: dict[str, Step] = {}

    def source(self, name: str, content: bytes, arch: str) -> str:
        """Add a source, and return its name. Architectures share a file where their text is the same."""
        stem, extension = os.path.splitext(name)
        while self.sources.setdefault(name, content) != content:
            stem += f".{arch}"
            name = stem + extension
        return name

    def runtime(self, *names: str) -> None:
        self.sources |= {name: shipped("emit/runtime")[os.path.basename(name)] for name in names}

    def compile(
        self,
        arch: str,
        source: str,
        flags: Sequence[str] = (),
        *,
        includes: Iterable[str] = RUNTIME_HEADERS,
        headers: str = "",
        unit: Unit | None = None,
        folder: str = "",
    ) -> str:
        """`folder` keeps apart the objects of a source that is compiled in two ways."""
        output = os.path.join("obj", arch, folder, f"{source}.o")
        if source.endswith(".s"):
            self.steps[output] = Step(arch, "c", ("-c", source, "-o", output), (source,))
        else:
            arguments = (*flags, "-fPIC", "-isystem", "../include", "-iquote", ".", "-c", source, "-o", output)
            self.steps[output] = Step(arch, language_of(source), arguments, (source, *includes), headers, unit)
        return output

    def stub_runtime(self, arch: str) -> str:
        self.runtime(*RUNTIME_HEADERS, "runtime/stub.c")
        return self.compile(arch, "runtime/stub.c")

    def empty(self, arch: str) -> str:
        output = f"obj/{arch}/empty.so"
        self.steps[output] = Step(arch, "c", ("-shared", "-nostdlib", "-x", "assembler", os.devnull, "-o", output), ())
        return output

    def name_only(self, arch: str, name: str) -> str:
        """An empty library to link against in a dependency's place, so that libraries link in any order."""
        empty, output = self.empty(arch), f"obj/{arch}/names/{name}"
        self.steps[output] = Step(arch, "ln", ("-f", empty, output), (empty,))
        return output

    def link(
        self,
        arch: str,
        output: str,
        objects: Sequence[str],
        *,
        cxx: bool,
        soname: str = "",
        script: str = "",
        needs: Sequence[str] = (),
        runpath: str = "$ORIGIN",
        flags: Sequence[str] = (),
    ) -> str:
        names = [self.name_only(arch, name) for name in needs]
        arguments = ["-shared", "-o", output, *objects]
        arguments += [f"-Wl,-soname,{soname}"] if soname else []
        arguments += [f"-Wl,--version-script={script}"] if script else []
        if needs:
            arguments += [f"-Wl,--enable-new-dtags,-rpath,{runpath}", f"-Lobj/{arch}/names", "-Wl,--no-as-needed"]
            arguments += [f"-l:{name}" for name in needs]
        # Headers may define things in place, and several units include them.
        arguments += ["-Wl,--as-needed,--allow-multiple-definition", *flags]
        inputs = (*objects, *filter(None, [script]), *names)
        self.steps[output] = Step(arch, "c++" if cxx else "c", tuple(arguments), inputs)
        return output

    def needed_for(self, outputs: Iterable[str]) -> list[str]:
        """These steps, and those that they depend on."""
        found = dict.fromkeys(name for name in outputs if name in self.steps)
        queue = list(found)
        for output in queue:
            fresh = [name for name in self.steps[output].inputs if name in self.steps and name not in found]
            found |= dict.fromkeys(fresh)
            queue += fresh
        return queue
