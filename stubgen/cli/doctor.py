"""stubgen doctor"""

from __future__ import annotations

import json
from collections.abc import Iterator
from itertools import groupby
from operator import attrgetter

from stubgen.cli.modes import add_place_options, chosen_options
from stubgen.cli.options import make_parser
from stubgen.loader.doctor import Diagnosis, Part, diagnose
from stubgen.loader.survey import KIND_NAMES

_KINDS = {**KIND_NAMES, "missing": "not on the search path", "broken": "broken"}


def main(argv: list[str]) -> int:
    parser = make_parser(
        "doctor",
        "Say what is installed, which file each library would load from, and what is wrong. Exits 1 on a problem.",
        "stubgen doctor",
        "stubgen doctor ./app",
        "stubgen doctor dist/mypackage.whl --json",
    )
    parser.add_argument("path", nargs="?", metavar="PATH", help="a program, library, folder or wheel; it is never run")
    add_place_options(parser)
    parser.add_argument("--json", action="store_true", help="print the result as JSON")
    arguments = parser.parse_args(argv)
    diagnosis = diagnose(arguments.path, chosen_options(arguments))
    print(json.dumps(diagnosis.as_dict(), indent=2) if arguments.json else "\n".join(_lines(diagnosis)))
    return 1 if diagnosis.problems else 0


def _described(part: Part | None) -> str:
    return f"{part.path} (version {part.version})" if part else "none"


def _lines(diagnosis: Diagnosis) -> Iterator[str]:
    abi = "" if diagnosis.cxx_abi is None else f" (C++ ABI {diagnosis.cxx_abi})"
    facts = {
        "toolkit": _described(diagnosis.toolkit),
        "driver": _described(diagnosis.driver),
        "devices": " ".join(diagnosis.devices) or "none",
        diagnosis.abi_name: diagnosis.abi_home + abi or "none",
        "auto": f"{diagnosis.mode or 'fails'}: {diagnosis.reason}",
    }
    yield from (f"{name:9}{text}" for name, text in facts.items())
    rows = [
        (library.name, _KINDS[library.kind], library.rule or "", library.path or "") for library in diagnosis.libraries
    ]
    if rows:
        rows.insert(0, ("library", "is", "found by", "file"))
        widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
        yield ""
        yield from ("  ".join(map(str.ljust, row, widths)).rstrip() for row in rows)
    yield ""
    yield from (f"note: {note}" for note in diagnosis.notes)
    for fix, problems in groupby(diagnosis.problems, attrgetter("fix")):
        yield from (f"problem: {item.problem}" for item in problems)
        yield f"    fix: {fix}"
    if not diagnosis.problems:
        yield "no problems found"
