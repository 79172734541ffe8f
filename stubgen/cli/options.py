"""What the subcommands share: the form of their help, and the options that say how to read inputs."""

from __future__ import annotations

import argparse
import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable
    from typing import Any

INPUT_HELP = "a header, a shared library, a folder of either, a toolkit's root, an output folder or a manifest"
_READING = ("arch", "include_dirs", "defines", "cxx_abi", "profile", "library", "keep_going")


def make_parser(command: str, description: str, *examples: str) -> argparse.ArgumentParser:
    return argparse.ArgumentParser(
        f"stubgen {command}",
        description=description,
        epilog="examples:\n" + "\n".join(f"  {example}" for example in examples),
        formatter_class=lambda prog: argparse.RawDescriptionHelpFormatter(prog, width=110, max_help_position=30),
        allow_abbrev=False,
    )


def add_reading_options(parser: argparse.ArgumentParser, arch_help: str) -> None:
    add = parser.add_argument_group("how inputs are read").add_argument
    add("--arch", action="append", default=[], metavar="x86_64|aarch64", help=arch_help)
    add("-I", action="append", default=[], dest="include_dirs", metavar="DIR", help="also look for includes here")
    add("-D", action="append", default=[], dest="defines", metavar="NAME[=VALUE]", help="define a macro")
    add("--cxx-abi", type=int, choices=(0, 1), help="the libstdc++ ABI (default: the profile's, else the compiler's)")
    add("--profile", metavar="FILE", help="a TOML file to lay over the built-in CANN profile")
    add("--library", metavar="NAME", help="put everything that the headers declare into libNAME.so")
    add("--keep-going", action="store_true", help="leave out what cannot be read, list it, and exit 1")


def reading_options(arguments: argparse.Namespace) -> dict[str, Any]:
    """The keyword arguments that the Python functions take for these options."""
    return {name: getattr(arguments, name) for name in _READING}


def unwind_on_termination() -> None:
    """Let SIGTERM and SIGHUP remove scratch folders, as Ctrl-C does."""
    import signal

    for number in (signal.SIGTERM, signal.SIGHUP):
        if signal.getsignal(number) == signal.SIG_DFL:
            signal.signal(number, lambda received, _: sys.exit(128 + received))


def print_remarks(notices: Iterable[str], left_out: Iterable[str]) -> None:
    for line in (*(f"stubgen: note: {notice}" for notice in notices), *left_out):
        print(line, file=sys.stderr)
