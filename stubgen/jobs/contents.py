"""Puts together all that an output folder holds."""

from __future__ import annotations

from collections.abc import Mapping, Sequence

from stubgen.emit.layout import Entry, folder_links, library_links, link
from stubgen.emit.mend import refusal
from stubgen.emit.packages import library_package, makefile, package_files
from stubgen.emit.runner import Runner
from stubgen.emit.stubs import Stubs, build_stubs
from stubgen.errors import StubgenError
from stubgen.jobs.build import BuildRequest
from stubgen.model import STATE_FOLDER
from stubgen.profile import Profile
from stubgen.read.given import Inputs
from stubgen.read.options import ReadOptions, Remarks


class Contents:
    def __init__(self, stubs: Stubs, headers: Mapping[str, bytes], profile: Profile) -> None:
        self.plan = stubs.plan
        self.profile = profile
        self.targets = list(stubs.targets.values())
        self.libraries = stubs.libraries
        self.manifests = stubs.manifests
        self.primary = self.libraries[0].arch
        self.headers = dict(headers)
        self.products = list(stubs.targets)  # the steps whose outputs src/Makefile makes too
        self.packages = [library_package(library) for library in self.libraries if library.arch == self.primary]
        self.extras: dict[str, Entry] = {}

    def add_loaders(self, remarks: Remarks) -> None:
        from stubgen.emit.embedded import plan_loaders

        for loader in plan_loaders(self.plan, self.libraries, self.profile, remarks):
            self.products.append(loader.output)
            if loader.arch == self.primary:
                self.packages.append(loader.package)
                self.headers |= loader.headers

    def add_fake(self, overrides: Sequence[str], options: ReadOptions, runner: Runner, remarks: Remarks) -> None:
        from stubgen.fake.libraries import Fake

        targets = [target for target in self.targets if target.library.arch == self.primary]
        fake = Fake(self.plan, targets, options, runner, remarks)
        self.extras |= fake.build(overrides, self.headers)
        self.headers |= fake.headers

    def entries(self, runner: Runner | None) -> tuple[dict[str, Entry], dict[str, Entry]]:
        """What to write, and what is left for src/Makefile to make. Without a runner, that is every library."""
        for output, errors in runner.run(self.plan, self.products).items() if runner else ():
            raise refusal(self.plan, output, errors)
        root = f"{self.primary}-linux"
        made = {
            name.removeprefix("../"): Entry(runner.read(name) if runner else None, product=True)
            for name in self.products
        }
        targets = library_links(self.libraries, made, self.primary)
        made |= {path: link(path, target) for path, target in targets.items()}

        files = {f"{root}/include/{name}": content for name, content in self.headers.items()}
        files |= {f"src/{name}": content for name, content in self.plan.sources.items()}
        links = {path: entry.link for path, entry in made.items() if entry.link}
        files["src/Makefile"] = makefile(self.plan, self.products, links)
        files |= package_files(self.packages, self.primary, self.profile)
        for arch, text in self.manifests.items():
            files[f"{STATE_FOLDER}/{arch}.json"] = text.encode("utf-8", "surrogateescape")

        folders = [
            f"{root}/include",
            *(path.rpartition("/")[0] for path in made),
            *self.profile.data["layout"]["folders"],
        ]
        entries = dict.fromkeys(folders, Entry()) | {path: Entry(content) for path, content in files.items()}
        entries |= self.extras | (made if runner else {})
        others = folder_links(self.libraries, list(entries), self.profile)
        entries |= {path: link(path, target) for path, target in others.items() if path not in entries}
        return entries, {} if runner else made


def make_contents(
    request: BuildRequest, readings: Sequence[Inputs], options: ReadOptions, runner: Runner, remarks: Remarks
) -> Contents:
    """`readings` has the inputs of each architecture, the primary one first."""
    if not all(inputs.libraries for inputs in readings):
        raise StubgenError("; ".join(["there is nothing to stub", *remarks.left_out[:1]]))
    libraries = [library for inputs in readings for library in inputs.libraries]
    stubs = build_stubs(libraries, runner, remarks, sources_only=request.sources_only)
    contents = Contents(stubs, readings[0].include, options.profile)
    if request.loader:
        contents.add_loaders(remarks)
    if request.fake:
        contents.add_fake(request.overrides, options, runner, remarks)
    return contents
