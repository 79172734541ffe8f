"""`stubgen check`"""

from __future__ import annotations

import argparse
import sys

from stubgen.cli.options import (
    INPUT_HELP,
    add_reading_options,
    make_parser,
    print_remarks,
    reading_options,
    unwind_on_termination,
)

_MOST_LINES = 12  # of one list, on a terminal
_LONGEST_NOTICE = 400


def _parser() -> argparse.ArgumentParser:
    parser = make_parser(
        "check",
        "Compare the symbols of two inputs, or see whether clients load and resolve on one. A finding exits 1.",
        "stubgen check build /usr/local/Ascend/ascend-toolkit/latest --subset",
        "stubgen check cann-8.1/include cann-8.5/include",
        "stubgen check --for dist/my_ops.whl cann-8.1.json",
    )
    add = parser.add_argument
    add("a", metavar="A", help=INPUT_HELP)
    add("b", metavar="B", nargs="?", help="the same; with --for, only one input is given")
    add("--subset", action="store_true", help="ask only that all of A is in B")
    add(
        "--for",
        action="append",
        default=[],
        dest="clients",
        metavar="PATH",
        help="check the binaries in this file, folder or wheel against the input",
    )
    add("--json", action="store_true", help="print the whole report as JSON")
    add_reading_options(parser, "repeatable (default: that of the libraries or clients, else this machine's)")
    return parser


def main(argv: list[str]) -> int:
    arguments = _parser().parse_intermixed_args(argv)
    unwind_on_termination()
    from stubgen.compare.text import printable, report_lines
    from stubgen.jobs.check import check

    report = check(
        arguments.a, arguments.b, subset=arguments.subset, clients=arguments.clients, **reading_options(arguments)
    )
    print_remarks((_cut(printable(notice)) for notice in report.notices), report.left_out)
    if arguments.json:
        import json

        print(json.dumps(report.as_dict(), indent=2))
    else:
        print("\n".join(report_lines(report, _MOST_LINES if sys.stdout.isatty() else None)))
    return 0 if report.ok else 1


def _cut(notice: str) -> str:
    if len(notice) > _LONGEST_NOTICE and sys.stderr.isatty():
        return f"{notice[:_LONGEST_NOTICE].rpartition(' ')[0]} ... (--json has it all)"
    return notice
