"""stubgen run"""

from __future__ import annotations

from stubgen.cli.modes import MODE_TABLE, add_mode_option, add_place_options, chosen_options, leading_options
from stubgen.loader.launch import launch


def main(argv: list[str]) -> int:
    options, rest = leading_options(argv)
    if rest[:1] == ["--"] and rest[1:]:
        return launch(options, rest[1:])
    if rest and not rest[0].startswith("-"):
        return launch(options, rest)
    return launch(*_parse(argv))


def _parse(argv: list[str]) -> tuple[dict[str, str | None], list[str]]:
    from stubgen.cli.options import make_parser

    parser = make_parser(
        "run",
        f"Run a command on the real libraries, on stubs or on the fake runtime.\n\n{MODE_TABLE}",
        "stubgen run -- ./app",
        "stubgen run --mode stub-driver -- pip install .",
        "stubgen run --mode fake --stubs build -- ctest",
    )
    add_mode_option(parser)
    add_place_options(parser)
    parser.add_argument("command", nargs="+", metavar="CMD", help="the command and its arguments, after --")
    arguments = parser.parse_args(argv)
    return chosen_options(arguments), arguments.command
