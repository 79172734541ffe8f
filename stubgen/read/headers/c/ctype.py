"""A C type as a small value that can be compared and spelled."""

from __future__ import annotations

from typing import Literal, NamedTuple

QUALIFIERS = ("const", "volatile", "_Atomic")
SIZES_AND_SIGNS = frozenset({"char", "short", "int", "long", "signed", "unsigned"})
FLOATS = ("float", "double", "long double")


class Unreadable(Exception):
    """pycparser cannot read this, so libclang must."""


class CType(NamedTuple):
    kind: Literal["name", "pointer", "array", "function"]
    text: str = ""  # the name, or an array's bound
    qualifiers: tuple[str, ...] = ()
    inner: CType | None = None
    parameters: tuple[tuple[str, CType], ...] = ()
    variadic: bool = False

    @property
    def target(self) -> CType:
        """What it points to, holds or returns."""
        assert self.inner is not None
        return self.inner

    def spell(self, name: str = "") -> str:
        if self.kind == "name":
            return " ".join((*self.qualifiers, self.text)) + (" " if name[:1] not in "[" else "") + name
        if self.kind == "pointer":
            name = "*" + " ".join((*self.qualifiers, name)).rstrip()
            return self.target.spell(f"({name})" if self.target.kind in ("array", "function") else name)
        if self.kind == "array":
            return self.target.spell(f"{name}[{self.text}]")
        parameters = [kind.spell(label) for label, kind in self.parameters] + ["..."] * self.variadic
        return self.target.spell(f"{name}({', '.join(parameters) or 'void'})")

    def qualified(self, qualifiers: tuple[str, ...]) -> CType:
        if not qualifiers:
            return self
        if self.kind == "array":
            return self._replace(inner=self.target.qualified(qualifiers))
        return self._replace(qualifiers=tuple(word for word in QUALIFIERS if word in self.qualifiers + qualifiers))

    def decayed(self) -> CType:
        """The type that a parameter so declared has."""
        if self.kind in ("array", "function"):
            return CType("pointer", inner=self.target if self.kind == "array" else self)
        return self._replace(qualifiers=()) if self.qualifiers else self


VOID = CType("name", "void")


def function_type(result: CType, parameters: list[tuple[str, CType]], *, variadic: bool = False) -> CType:
    return CType("function", "", (), result, () if parameters == [("", VOID)] else tuple(parameters), variadic)
