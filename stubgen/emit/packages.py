"""The files by which other builds find the stubs: set_env.sh, a CMake package, pkg-config files and a Makefile."""

from __future__ import annotations

import shlex
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from stubgen.emit.layout import link_flag
from stubgen.emit.plan import Plan, Step
from stubgen.emit.render import render
from stubgen.model import Library
from stubgen.profile import Profile
from stubgen.toolchain import STANDARDS, VARIABLES


class Package(NamedTuple):
    """One thing to link with."""

    name: str
    link: tuple[str, ...]
    defines: tuple[str, ...]
    abi: int | None

    @property
    def folder(self) -> str:
        return "" if self.abi is None else f"/cxx_abi_{self.abi}"


class _Rule(NamedTuple):
    output: str
    inputs: str
    command: str


def library_package(library: Library) -> Package:
    flag = link_flag(library)
    if any(symbol.weak and not symbol.name.startswith("_Z") for symbol in library.symbols):
        # --as-needed drops a library that a program refers to only weakly, and the call then jumps to null.
        flag = f"-Wl,--push-state,--no-as-needed,{flag},--pop-state"
    return Package(library.stem, (flag,), library.defines, library.abi)


def package_files(packages: Sequence[Package], primary: str, profile: Profile) -> dict[str, bytes]:
    layout = profile.data["layout"]
    abis = sorted({package.abi for package in packages if package.abi is not None})
    common = {"abis": abis, "abi_variable": layout["abi_variable"]}
    config = f"cmake/{profile.name}/{profile.name}Config.cmake"
    files = {
        "set_env.sh": render(
            "set_env",
            variables=[(name, "" if place == "." else f"/{place}") for name, place in layout["variables"].items()],
            search_paths=[("CMAKE_PREFIX_PATH", ""), ("PKG_CONFIG_PATH", "/lib64/pkgconfig")],
            abi_folder=layout["abi_folder"],
            **common,
        ),
        f"{primary}-linux/lib64/{config}": render(
            "cmake", package=profile.name, primary=primary, targets=packages, **common
        ),
        # Debian's CMake does not look in lib64.
        f"share/{config}": f'include("${{CMAKE_CURRENT_LIST_DIR}}/../../../lib64/{config}")\n'.encode(),
    }
    for package in sorted(packages, key=lambda package: package.abi or 0):
        content = render("pkgconfig", arch=primary, target=package)
        for name in (package.name, package.name + package.folder.replace("/", "-")):
            files[f"{primary}-linux/lib64/pkgconfig/{name}.pc"] = content
    return files


def _recipe(step: Step) -> str:
    words = shlex.join(step.arguments).replace("$", "$$")
    if step.tool != "c" and step.tool != "c++":
        return f"{'$(AR)' if step.tool == 'ar' else step.tool} {words}"
    compiler = f"$({VARIABLES[step.tool]}_{step.arch})"
    if not step.compiles:
        return f"{compiler} $(LDFLAGS) {words}"
    if step.inputs[0].endswith(".s"):
        return f"{compiler} {words}"
    return f"{compiler} {STANDARDS[step.tool]} $({'CFLAGS' if step.tool == 'c' else 'CXXFLAGS'}) {words}"


def makefile(plan: Plan, products: Sequence[str], links: Mapping[str, str]) -> bytes:
    """`links` are those to the products, each with its relative target."""
    steps = {name: plan.steps[name] for name in plan.needed_for(products)}
    return render(
        "Makefile",
        architectures=dict.fromkeys(step.arch for step in steps.values()),
        products=products,
        links=links.items(),
        rules=[_Rule(name, " ".join(step.inputs), _recipe(step)) for name, step in steps.items()],
    )
