"""`stubgen build`"""

from __future__ import annotations

import argparse
import os
import shlex
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from stubgen.cli.options import (
    INPUT_HELP,
    add_reading_options,
    make_parser,
    print_remarks,
    reading_options,
    unwind_on_termination,
)
from stubgen.jobs.build import BuildResult, BuiltLibrary, build


def _parser() -> argparse.ArgumentParser:
    parser = make_parser(
        "build",
        "Write stub libraries, in a folder that builds take for an install of the SDK.",
        "stubgen build headers/",
        "stubgen build /usr/local/Ascend/ascend-toolkit/latest -o stubs --arch aarch64 --arch x86_64",
        "stubgen build /usr/include/zlib.h --library z",
        "stubgen build --for site-packages/torch_npu",
    )
    add = parser.add_argument
    add("inputs", nargs="*", metavar="INPUT", help=f"{INPUT_HELP} (default: the bundled headers)")
    add("-o", "--output", default="build", metavar="DIR", help="the output folder (default: build)")
    add(
        "--for",
        action="append",
        default=[],
        dest="clients",
        metavar="PATH",
        help="also cover what the binaries in this file, folder or wheel import",
    )
    add("--loader", action="store_true", help="add libNAME_loader.a, for programs that start with or without the SDK")
    add("--fake", action="store_true", help="add DIR/fake, a working host imitation for `stubgen run --mode fake`")
    add(
        "--override",
        action="append",
        default=[],
        dest="overrides",
        metavar="FILE",
        help="C or C++ definitions for the fake (implies --fake)",
    )
    add("--sources-only", action="store_true", help="leave the libraries for `make -C DIR/src` to build")
    add("--list-uncovered", action="store_true", help="list the headers that no rule of the profile covers")
    add("--json", action="store_true", help="print the result as JSON")
    add_reading_options(parser, "repeatable; the first is the primary one (default: this machine's)")
    return parser


@contextmanager
def _progress() -> Iterator[Callable[[str], None]]:
    """One line on a terminal, rewritten in place, for a build that takes long."""
    if not sys.stderr.isatty():
        yield lambda text: None
        return
    import threading

    state, done, started = ["starting"], threading.Event(), time.monotonic()

    def show() -> None:
        if not done.wait(0.5):
            while not done.wait(0.1):
                print(
                    f"\r\033[K{time.monotonic() - started:.0f} s: {state[-1][:68]}", end="", file=sys.stderr, flush=True
                )
            print("\r\033[K", end="", file=sys.stderr, flush=True)

    thread = threading.Thread(target=show)
    thread.start()
    try:
        yield state.append
    finally:
        done.set()
        thread.join()


def _count(number: int, one: str, many: str = "") -> str:
    return f"{number:,} {one if number == 1 else many or one + 's'}"


def _label(library: BuiltLibrary) -> str:
    return library.name + ("" if library.cxx_abi is None else f" (cxx_abi_{library.cxx_abi})")


def _summary(result: BuildResult, arguments: argparse.Namespace) -> Iterator[str]:
    architectures = list(dict.fromkeys(library.arch for library in result.libraries))
    libraries = sorted((item for item in result.libraries if item.arch == architectures[0]), key=_label)
    what = f"{_count(len(libraries), 'stub library', 'stub libraries')} for {' and '.join(architectures)}"
    verb = "Up to date:" if not result.changed else "Wrote the sources of" if arguments.sources_only else "Built"
    yield f"{verb} {what} in {result.output}"
    width = max(map(len, map(_label, libraries)))
    for library in libraries:
        untyped = f"  ({library.untyped:,} with no known result, which abort when called)" if library.untyped else ""
        yield f"  {_label(library):{width}}  {library.symbols:6,} symbol{'s' * (library.symbols != 1)}{untyped}"
    if result.uncovered:
        hint = (
            ":" if arguments.list_uncovered else " (--list-uncovered names them; --library or --profile takes them in)."
        )
        yield f"Not stubbed: {_count(len(result.uncovered), 'header')} that no rule of the profile covers{hint}"
        yield from (f"  {path}" for path in result.uncovered if arguments.list_uncovered)
    if result.left_out:
        yield f"Incomplete: {_count(len(result.left_out), 'error')} left something out."
    if arguments.sources_only:
        yield f"Build them:  make -C {shlex.quote(os.path.join(result.output, 'src'))}"
    yield f"Link with:   {shlex.join(result.link)}"
    yield f"Or source:   {shlex.quote(os.path.join(result.output, 'set_env.sh'))}"
    if arguments.fake or arguments.overrides:
        yield f"Run on fake: stubgen run --mode fake --stubs {shlex.quote(result.output)} -- COMMAND"


def main(argv: list[str]) -> int:
    arguments = _parser().parse_intermixed_args(argv)
    own = {name: getattr(arguments, name) for name in ("clients", "loader", "fake", "overrides", "sources_only")}
    unwind_on_termination()
    with _progress() as progress:
        result = build(arguments.inputs, arguments.output, **own, **reading_options(arguments), progress=progress)
    print_remarks(result.notices, result.left_out)
    if arguments.json:
        import json

        print(json.dumps(result.as_dict(), indent=2))
    else:
        print(*_summary(result, arguments), sep="\n")
    return 0 if result.ok else 1
