"""Decides what a stub returns. Both header readers describe a function's result, and ask here."""

from __future__ import annotations

import re
from collections.abc import Sequence
from typing import NamedTuple

from stubgen.model import Failure
from stubgen.profile import Profile, Rule

_PLAIN_INT = {"int", "int32_t", "__int32_t"}


class Policy(NamedTuple):
    profile: Profile
    rule: Rule

    def status(self, type_names: Sequence[str]) -> int | None:
        """The failure of a status type. `type_names` runs from the name as written, through its typedefs."""
        known = next((name for name in type_names if name in self.profile.status), None)
        if known:
            return self.profile.status[known]
        return self.rule.int_failure if _PLAIN_INT.issuperset(type_names) else None

    def scalar(self, symbol: str, value: int | None, *, is_pointer: bool, parameters: int) -> Failure:
        """What the type calls for, amended by what the profile says of this function's name."""
        named = self.profile.failure_by_name(symbol) or Failure()
        if named.how == "explain":
            return named if is_pointer else Failure(value=value or 0)
        clears = named.clears if named.clears is not None and named.clears < parameters else None
        return Failure(value=(0 if is_pointer else named.value) if value is None else value, clears=clears)


def failing_enumerator(names: Sequence[str]) -> str | None:
    """The enumerator for "undefined"; or, where the first one means success, one that does not."""

    def first(pattern: str) -> str | None:
        return next((name for name in names if re.search(pattern, name, re.IGNORECASE)), None)

    if len(names) > 1 and re.search(r"(^|_|^k)(ok|success|no_?error)$", names[0], re.IGNORECASE):
        names = names[1:]
        return first("not_?support|unsupported") or first("fail|err") or names[-1]
    return first("undefined") or first("unknown")


def record_failure(size: int, floats: set[str]) -> Failure | None:
    """How a plain struct comes back. `floats` holds the types of its scalars, with "" for any but floating point."""
    if "long double" in floats:
        return None
    if size <= 16:
        return Failure()
    if floats == {"double"} and size <= 32:
        return Failure("floats", size)
    return Failure("memory", size)


def scalar_expression(failure: Failure, spelling: str, *, cast: bool) -> str:
    if failure.how == "explain":
        return f"({spelling})stubgen_explain()"
    return f"({spelling}){failure.value}" if cast else str(failure.value)


def normal_signature(spelling: str) -> str:
    """One spelling of a canonical type, whichever reader and language it came from."""
    spelling = re.sub(
        r"\b(struct|union|enum) | ?\b(__)?restrict\b| noexcept\b(\(\w+\))?| throw\(\)| __attribute__\(\(\w+\)\)",
        "",
        spelling,
    )
    spelling = re.sub(r"__va_list_tag \*|(std::)?__va_list\b|__builtin_va_list", "va_list", spelling)
    return spelling.replace("(void)", "()").replace("_Bool", "bool")
