"""`stubgen dump`"""

from __future__ import annotations

import sys

from stubgen.cli.options import (
    INPUT_HELP,
    add_reading_options,
    make_parser,
    print_remarks,
    reading_options,
    unwind_on_termination,
)


def main(argv: list[str]) -> int:
    parser = make_parser(
        "dump",
        "Write a manifest: a sorted list of libraries and symbols, which `build` and `check` take as an input.",
        "stubgen dump /usr/local/Ascend/ascend-toolkit/latest -o cann-8.1.json",
        "stubgen dump libfoo.so include/foo.h -o foo.json",
    )
    parser.add_argument("inputs", nargs="+", metavar="INPUT", help=INPUT_HELP)
    parser.add_argument("-o", "--output", default="-", metavar="FILE.json", help="(default: standard output)")
    add_reading_options(parser, "repeatable (default: the libraries' own; for headers, this machine's)")
    arguments = parser.parse_intermixed_args(argv)
    unwind_on_termination()
    from stubgen.jobs.dump import dump

    output = None if arguments.output in ("-", "/dev/stdout") else arguments.output
    result = dump(arguments.inputs, output, **reading_options(arguments))
    print_remarks(result.notices, result.left_out)
    if output is None:
        sys.stdout.write(result.text)
    else:
        print(f"Wrote {output} (libraries: {result.libraries:,}, symbols: {result.symbols:,})")
    return 1 if result.left_out else 0
