"""Builds DIR/fake: a wrapper for each library, and behind them one library that holds the runtime and the overrides.

One library holds all the state, because a function such as a device's allocator is exported by several.
"""

from __future__ import annotations

import hashlib
import re
from collections.abc import Collection, Mapping, Sequence

from stubgen.emit.assembly import export_script
from stubgen.emit.layout import Entry, link, other_names
from stubgen.emit.libraries import Flavour, Target, unit_file
from stubgen.emit.mend import refusal
from stubgen.emit.plan import RUNTIME_HEADERS, Plan, Step, language_of
from stubgen.emit.render import render
from stubgen.emit.runner import Runner
from stubgen.emit.sources import defined_names
from stubgen.emit.verify import providers, verify_exports
from stubgen.errors import StubgenError
from stubgen.fake.overrides import SYSTEM_LIBRARIES, Override, Overrides
from stubgen.fake.wrappers import PREFIX, call_names, failable, is_replaced, wrapper_source
from stubgen.files import shipped, write_files
from stubgen.model import Library, Symbol, Unit
from stubgen.read.elf import read_elf
from stubgen.read.options import ReadOptions, Remarks
from stubgen.toolchain import STANDARDS, demangle

CORE = "libstubgen_fake.so"
_VARIANT_CORE = "libstubgen_fake_cxx.so"  # the overrides of libraries that are built for each C++ ABI
_PUBLIC_HEADER = "stubgen_fake.h"
_WRAPPER_HEADERS = (*RUNTIME_HEADERS, "fake/stubgen_watch.h")


class _Wrappers(Flavour):
    folder = "fake/"

    def __init__(self, plan: Plan, arch: str, implemented: Collection[str], names: Mapping[str, str]) -> None:
        super().__init__(plan, arch)
        self.names = names
        self.jumps = {name: PREFIX + name for name in implemented}

    def runtime_object(self) -> str:
        flags = ["-DSTUBGEN_FAKE", "-O2"]
        return self.plan.compile(self.arch, "runtime/stub.c", flags, includes=_WRAPPER_HEADERS, folder="fake")

    def compile_unit(self, unit: Unit) -> str:
        kept = tuple(item for item in unit.definitions if not is_replaced(item, self.jumps))
        source = self.source(unit_file(unit), wrapper_source(unit._replace(definitions=kept), self.jumps, self.names))
        return self.plan.compile(self.arch, source, includes=_WRAPPER_HEADERS, headers=unit.digest, unit=unit)

    def typed(self, library: Library) -> set[str]:
        replaced = (item for unit in library.units for item in unit.definitions if is_replaced(item, self.jumps))
        return defined_names(library.units) - {symbol.name for item in replaced for symbol in item.symbols}


class Fake:
    def __init__(self, plan: Plan, targets: Sequence[Target], options: ReadOptions, runner: Runner, remarks: Remarks):
        self.plan = plan
        self.targets = targets
        self.libraries = [target.library for target in targets]
        self.arch = self.libraries[0].arch
        self.options = options
        self.runner = runner
        self.remarks = remarks
        self.names = call_names(s.name for library in self.libraries for s in library.symbols if s.kind == "function")
        self.headers = {_PUBLIC_HEADER: shipped("fake/runtime")[_PUBLIC_HEADER]}  # what joins the include folder
        self.outputs: dict[str, Library | None] = {}  # each step, and what to verify its file against

    def build(self, paths: Sequence[str], sdk_headers: Mapping[str, bytes]) -> dict[str, Entry]:
        write_files(self.runner.path("../include"), self.headers)
        groups = Overrides(self.libraries, self.options, self.runner, self.remarks).by_group(paths)
        built_in = self._built_in()
        if not built_in and not paths and not any(library.units for library in self.libraries):
            raise StubgenError("--fake needs the SDK's headers to compile against: add them to the inputs")
        common = built_in.union(*(item.replaces for item in groups[None]))
        implemented = {group: common.union(*(item.replaces for item in items)) for group, items in groups.items()}
        runtime = self._plan_runtime(built_in, sdk_headers, implemented)
        for group, overrides in groups.items():
            self._plan_group(group, overrides, implemented[group], runtime if group is None else [])
        for output, errors in sorted(self.runner.run(self.plan, self.outputs).items()):
            raise refusal(self.plan, output, errors)
        binaries = {output: read_elf(self.runner.path(output)) for output in self.outputs}
        for output, library in self.outputs.items():
            if library:
                verify_exports(library, binaries[output])
        exported = {symbol.name for binary in binaries.values() for symbol in binary.exports}
        for name in sorted(name for names in implemented.values() for name in names.intersection(self.names)):
            if PREFIX + name not in exported:
                raise StubgenError(f"an override defines {name} with hidden visibility: make it default")
        entries = {output.removeprefix("../"): Entry(self.runner.read(output)) for output in self.outputs}
        for library in self.libraries:
            for name in other_names(library, self.libraries):
                path = f"fake/{library._replace(name=name).label}"
                entries[path] = link(path, f"fake/{library.label}")
        return entries

    def _built_in(self) -> frozenset[str]:
        """The runtime's functions that the headers declare."""
        source = b"".join(shipped("fake/runtime").values()).decode()
        declared = defined_names(unit for library in self.libraries if library.abi is None for unit in library.units)
        return frozenset(declared.intersection(re.findall(r"STUBGEN_HAS_(\w+)", source), self.names))

    def _plan_runtime(
        self,
        built_in: Collection[str],
        sdk_headers: Mapping[str, bytes],
        implemented: Mapping[int | None, frozenset[str]],
    ) -> list[str]:
        facts = self.options.profile.data["fake"]
        files = {f"fake/{name}": content for name, content in shipped("fake/watch").items()}
        files |= {f"fake/runtime/{name}": content for name, content in shipped("fake/runtime").items()}
        files["fake/runtime/stubgen_declared.h"] = render(
            "fake_declared", names=sorted(built_in), socs=facts["socs"].items(), default_soc=facts["default_soc"]
        )
        files["fake/known.c"] = render("fake_known", functions=failable(self.libraries, implemented, self.names))
        self.plan.sources |= files
        includes = [*RUNTIME_HEADERS, *(name for name in files if name.endswith(".h"))]
        digest = hashlib.sha256(b"".join(sdk_headers.values())).hexdigest()
        flags = [
            "-O2",
            "-fno-lto",
            "-pthread",
            "-iquote",
            "fake/runtime",
            *(f"-D{define}" for define in self.options.defines),
        ]
        sources = [name for name in files if not name.endswith(".h")]
        return [
            self.plan.compile(
                self.arch, name, [*flags, STANDARDS[language_of(name)]], includes=includes, headers=digest
            )
            for name in sources
        ]

    def _plan_group(
        self, group: int | None, overrides: Sequence[Override], implemented: frozenset[str], runtime: Sequence[str]
    ) -> None:
        targets = [target for target in self.targets if target.library.abi == group]
        functions = implemented.intersection(self.names)
        wrappers = _Wrappers(self.plan, self.arch, implemented, self.names)
        defined = {symbol.name for item in overrides for symbol in item.exports}
        cores = [CORE, *([_VARIANT_CORE] if group is not None and overrides else [])]
        data: set[Symbol] = set()  # it cannot be wrapped, so the core exports it
        for target in targets:
            library, typed = target.library, wrappers.typed(target.library)
            moved = {s for s in library.symbols if s.kind != "function" and s.name in defined and s.name not in typed}
            data |= moved
            library = library._replace(
                symbols=tuple(symbol for symbol in library.symbols if symbol not in moved),
                needs=(*library.needs, *cores),
            )
            has_cxx = any(unit.language == "c++" for unit in library.units)
            output = wrappers.add(target._replace(library=library, cxx=has_cxx), f"../fake/{library.label}")
            self.outputs[output] = library
        if group is None or overrides:
            core = Library(cores[-1], tuple(sorted(data)), self.arch, abi=group)
            self._plan_core(core, overrides, functions, runtime, cores[:-1])

    def _plan_core(
        self,
        core: Library,
        overrides: Sequence[Override],
        functions: Collection[str],
        runtime: Sequence[str],
        needs: list[str],
    ) -> None:
        name = "fake/" + core.label.replace("/", ".")
        renames = "".join(f"{symbol} {PREFIX}{symbol}\n" for symbol in sorted(functions)) or "# none\n"
        table = self.plan.source(f"{name}.names", renames.encode(), self.arch)
        given = {f"obj/{name}.override{number}.o": item.object for number, item in enumerate(overrides)}
        self.plan.objects |= given
        objects = []
        for source in (*given, *runtime):  # of two definitions the linker takes the first
            objects.append(output := f"{source}.renamed.o")
            self.plan.steps[output] = Step(
                self.arch, "objcopy", (f"--redefine-syms={table}", source, output), (table, source)
            )
        script = export_script(core, [f"{PREFIX}*", "stubgen_fake_*", "stubgen_watch*"])
        output = self.plan.link(
            self.arch,
            f"../fake/{core.label}",
            objects,
            cxx=True,
            soname=core.name,
            script=self.plan.source(f"{name}.map", script, self.arch),
            needs=[*needs, *self._needs(core, overrides, functions)],
            runpath="$ORIGIN:$ORIGIN/.." if core.variant else "$ORIGIN",
            flags=[*SYSTEM_LIBRARIES, "-Wl,-z,nodelete"],
        )
        self.outputs[output] = None

    def _needs(self, core: Library, overrides: Sequence[Override], functions: Collection[str]) -> list[str]:
        """The wrappers whose stubs the overrides call."""
        offered = re.findall(r"(stubgen_fake_\w+)\(", self.headers[_PUBLIC_HEADER].decode())
        own = {symbol.name for item in overrides for symbol in item.exports}.union(functions, offered)
        needs = []
        for item in overrides:
            imports = [s for s in item.imports if s.name not in own]
            for name, libraries in sorted(providers(imports, core, self.libraries).items()):
                if not libraries:
                    readable = demangle([name]).get(name, name)
                    raise StubgenError(f"this uses {readable}, which no override and no stub defines", item.path)
                needs.append(libraries[0])
        return list(dict.fromkeys(needs))
