"""stubgen env"""

from __future__ import annotations

import os
import sys

from stubgen.cli.modes import MODE_TABLE, add_mode_option, add_place_options, chosen_options, leading_options
from stubgen.loader.decision import Decision
from stubgen.loader.environment import undone
from stubgen.loader.plan import Environment


def main(argv: list[str]) -> int:
    options, rest = leading_options(argv)
    undo = False
    if rest:
        options, undo = _parse(argv)
    if undo:
        wanted, names = undone(dict(os.environ)), set()
    else:
        decision = Decision(options, "env")
        decision.plan.announce()
        wanted, names = decision.environment, {*decision.plan.changes, "STUBGEN_MODE"}
    names |= {name for name, _ in wanted.items() ^ os.environ.items()}
    sys.stdout.buffer.write(os.fsencode("".join(_assignment(name, wanted) for name in sorted(names))))
    return 0


def _assignment(name: str, environment: Environment) -> str:
    if name not in environment:
        return f"unset {name};\n"
    quoted = environment[name].replace("'", "'\\''")
    return f"export {name}='{quoted}';\n"


def _parse(argv: list[str]) -> tuple[dict[str, str | None], bool]:
    from stubgen.cli.options import make_parser

    parser = make_parser(
        "env",
        f"Print the choice that `stubgen run` would make, as commands for a POSIX shell.\n\n{MODE_TABLE}",
        'eval "$(stubgen env --mode stub)"',
        'eval "$(stubgen env --undo)"',
    )
    add_mode_option(parser)
    add_place_options(parser)
    parser.add_argument("--undo", action="store_true", help="take the last choice back, and make no new one")
    arguments = parser.parse_args(argv)
    return chosen_options(arguments), arguments.undo
