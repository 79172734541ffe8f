"""Decides what a stub returns. Both header readers describe a function's result, and ask here."""

from __future__ import annotations

import re
from collections.abc import Callable, Sequence
from typing import NamedTuple

from stubgen.model import Failure
from stubgen.profile import Profile, Rule

_PLAIN_INT = {"int", "int32_t", "__int32_t", "std::int32_t", "signed int"}
HEAVIEST_TYPE = 100_000  # in the types that it is made of
_UNNAMED = re.compile(r"\((?:unnamed|anonymous|lambda)[\w ]* at .*?:\d+:\d+\)")
_DIALECT = re.compile(
    r"\b(struct|union|enum) |\b(__)?restrict\b| (noexcept\b(\(\w+\))?|throw\(\)|__attribute__\(\(\w+\)\))"
)
_VA_LIST = re.compile(r"__va_list_tag \*|(std::)?__va_list\b|__builtin_va_list")


class Policy(NamedTuple):
    profile: Profile
    rule: Rule

    def pointer(self, symbol: str, parameters: int) -> Failure:
        named = self._named(symbol, parameters)
        return named if named.how == "explain" else Failure(clears=named.clears)

    def integer(
        self, symbol: str, parameters: int, type_names: Sequence[str], enumerator: Callable[[], int | None]
    ) -> Failure:
        """`type_names` runs from the name as written through its typedefs. `enumerator` gives an enum's failure."""
        named = self._named(symbol, parameters)
        value = next((self.profile.status[name] for name in type_names if name in self.profile.status), None)
        if value is None and _PLAIN_INT.issuperset(type_names):
            value = self.rule.int_failure or named.value
        elif value is None and (value := enumerator()) is None:
            value = named.value if type_names[-1] == "int" else 0
        return Failure(value=value, clears=named.clears)

    def _named(self, symbol: str, parameters: int) -> Failure:
        """What the profile says of a function by its name."""
        named = self.profile.failure_by_name(symbol) or Failure()
        return named if named.clears is None or named.clears < parameters else named._replace(clears=None)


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
    return f"({spelling.removeprefix('const ')}){failure.value}" if cast else str(failure.value)


def normal_signature(spelling: str) -> str:
    """One spelling of a canonical type, whichever reader and language it came from."""
    spelling = _VA_LIST.sub("va_list", _DIALECT.sub("", _UNNAMED.sub("(unnamed)", spelling)))
    return spelling.replace("(void)", "()").replace("_Bool", "bool")
