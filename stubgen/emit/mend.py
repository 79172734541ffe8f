"""What to do when the compiler refuses a generated definition."""

from __future__ import annotations

import re

from stubgen.emit.libraries import Target
from stubgen.emit.plan import Plan
from stubgen.emit.runner import first_error
from stubgen.emit.sources import definitions_at
from stubgen.errors import StubgenError
from stubgen.model import Definition
from stubgen.read.options import Remarks


def refusal(plan: Plan, output: str, errors: str) -> StubgenError:
    step = plan.steps[output]
    what = f"compile {step.inputs[0]}" if step.compiles else f"make {output.rpartition('/')[2]}"
    header = re.search(r"^\.\./include/(.+?:\d+):\S* (fatal )?error: ", errors, re.MULTILINE)
    return StubgenError(f"cannot {what} for {step.arch}: {first_error(errors)}", header[1] if header else "")


def without_refused(targets: list[Target], plan: Plan, output: str, errors: str, remarks: Remarks) -> list[Target]:
    """The same targets, with the refused definitions moved to assembly, which can say less but always builds."""
    step = plan.steps[output]
    source, unit = step.inputs[0] if step.inputs else "", step.unit
    causes = _causes(source, errors)
    refused = definitions_at(unit, plan.sources[source], causes) if unit else {}
    if unit is None or not refused:
        raise refusal(plan, output, errors)
    lost: set[str] = set()
    for item, cause in {item: causes[line] for line, item in reversed(refused.items())}.items():
        where, what = f"{item.header}:{item.line}", item.head.partition(" : ")[0]
        if _needs_compiler(item):
            remarks.fail(StubgenError(f"cannot stub {what}: {cause}", where))
            lost.update(symbol.name for symbol in item.symbols)
        elif item.symbols:
            remarks.notice(f"{where}: {what} is stubbed in assembly, as its definition does not compile: {cause}")
    blank = set(refused.values())
    mended = unit._replace(definitions=tuple(d._replace(head="") if d in blank else d for d in unit.definitions))

    def amend(target: Target) -> Target:
        library = target.library
        units = tuple(mended if other is unit else other for other in library.units)
        symbols = tuple(symbol for symbol in library.symbols if symbol.name not in lost)
        return target._replace(library=library._replace(units=units, symbols=symbols))

    return [amend(target) if any(other is unit for other in target.library.units) else target for target in targets]


def _needs_compiler(definition: Definition) -> bool:
    """Zeros would pass for a vtable or for an object, and crash their user."""
    return any(symbol.kind != "function" and symbol.name.startswith("_Z") for symbol in definition.symbols)


def _causes(source: str, errors: str) -> dict[int, str]:
    """Each line of the source that an error is in, or that an error in a template leads back to."""
    found: dict[int, str] = {}
    mention = rf"^{re.escape(source)}:(\d+):\S*( note: (in expansion|in instantiation)?)?"
    for match in re.finditer(mention, errors, re.MULTILINE):
        if match[3]:  # such a note follows its error; "required from here" comes before it
            found.setdefault(int(match[1]), first_error(errors[errors.rfind("error: ", 0, match.start()) :]))
        elif not match[2]:
            found.setdefault(int(match[1]), first_error(errors[match.start() :]))
    return found
