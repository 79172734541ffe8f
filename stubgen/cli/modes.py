"""The options that `run`, `env` and `doctor` share."""

from __future__ import annotations

from stubgen.loader.plan import MODES, OPTIONS

TYPE_CHECKING = False
if TYPE_CHECKING:
    from argparse import ArgumentParser, Namespace

MODE_TABLE = """modes:
  real         the installed toolkit and driver, with every stub folder off the search path
  stub-driver  the installed toolkit over a stub driver, which is made and cached on first use
  stub         stubs only: every call fails
  fake         a working imitation on the host, from `stubgen build --fake`
  auto         real if it loads; else an error on a machine with an NPU; else stub-driver; with no toolkit, stub"""


def add_mode_option(parser: ArgumentParser) -> None:
    parser.add_argument("--mode", metavar="MODE", help=f"{', '.join(MODES)} (default: STUBGEN_MODE, else auto)")


def add_place_options(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("--stubs", metavar="DIR", help="an output folder of `stubgen build` (default: ./build)")
    add("--real", metavar="DIR", help="a toolkit's root (default: the usual variables, then the usual places)")
    add("--driver", metavar="DIR", help="a driver's root (default: its install record, then the usual place)")
    add("--profile", metavar="FILE", help="a TOML file to lay over the built-in CANN profile")


def chosen_options(arguments: Namespace) -> dict[str, str | None]:
    return {name: getattr(arguments, name, None) for name in OPTIONS}


def leading_options(argv: list[str]) -> tuple[dict[str, str | None], list[str]]:
    """The well-formed options at the start, and the rest. argparse takes longer to import than Python to start."""
    options: dict[str, str | None] = {}
    while argv and argv[0].startswith("--"):
        name, equals, value = argv[0][2:].partition("=")
        if name not in OPTIONS or not (equals or (argv[1:] and not argv[1].startswith("-"))):
            break
        options[name], argv = (value, argv[1:]) if equals else (argv[1], argv[2:])
    return options, argv
