"""Explicit instantiations. libclang does not show an instance's members, so the compiler is asked what it makes."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence

from stubgen.model import Definition, Symbol
from stubgen.read.headers.c.statements import Declaration
from stubgen.read.headers.frontend import Frontend, Request
from stubgen.toolchain import demangle

# The demangler's words for what belongs to a class without being its member.
_BELONGS = re.compile(r"^(vtable|typeinfo|typeinfo name|VTT) for |^[\w -]*thunk to ")


# Declarations are enough for the probe, which is never linked.
_VALUES = """namespace stubgen {
template <class T> using type = T;
template <class T> T make();
template <class T> T &blank();
}
template <class T> T &STUB_KEPT(T &&);
"""


def in_scope(text: str, scope: Sequence[str]) -> str:
    return "".join(f"{opening} {{ " for opening in scope) + text + " }" * len(scope) + "\n"


def instantiate(
    declarations: Sequence[Declaration], before: Sequence[Definition], request: Request, frontend: Frontend
) -> Iterator[Definition]:
    """A definition for each `extern template` declaration. `before` is what they need.

    The symbols of all instances of one template are listed with the first.
    """
    instances = [
        Definition((), item.header.name, item.line, f"{_flat(item.text)};", "data", scope=item.scope)
        for item in declarations
    ]
    made = _weak_symbols(frontend.assemble(request, _VALUES + "".join(map(_probe, (*before, *instances)))))
    readable = demangle(list(made))
    for instance in instances:
        own = [name for name in made if _belongs_to(readable.get(name, ""), instance.head)]
        yield instance._replace(symbols=tuple(made.pop(name) for name in own))


def _probe(definition: Definition) -> str:
    """Its text with no body to speak of, marked so that an error is laid on its declaration."""
    text = definition.head if definition.role == "data" else f"{definition.head} {{ __builtin_trap(); }}"
    return f'#line {definition.line} "include/{definition.header}"\n{in_scope(text, definition.scope)}'


def _flat(declaration: str) -> str:
    return " ".join(declaration.removeprefix("extern").split())


def _weak_symbols(assembly: str) -> dict[str, Symbol]:
    sizes = dict(re.findall(r"\.size\s+(\w+), (\d+)", assembly))
    defined = set(re.findall(r"^(?:\s*\.set\s+)?(\w+)(?::|,| =)", assembly, re.MULTILINE))
    hidden = set(re.findall(r"\.hidden\s+(\w+)", assembly))
    return {
        name: Symbol(name, "object", int(sizes[name]), True, signature="instance")
        if name in sizes
        else Symbol(name, weak=True, signature="instance")
        for name in re.findall(r"\.weak\s+(_Z\w+)", assembly)
        if name in defined and name not in hidden
    }


def _outline(text: str) -> str:
    """Up to the parameters, with each template's arguments as a mark: "a::Box@::get" for a::Box<int>::get()."""
    text = re.sub(r"operator\s*(\(\)|[^\w\s(]+)(?=\s*[<(])|\[abi:\w+\]", lambda m: "operator" if m[1] else "", text)
    while (shorter := re.sub(r"\s*<[^<>]*>", "@", text)) != text:
        text = shorter
    return text.partition("(")[0].rstrip("; ")


def _belongs_to(symbol: str, instantiation: str) -> bool:
    """An instantiation also makes whatever its code uses, such as parts of std::vector, which it does not export."""
    words = re.findall(r"\w+@?", _outline(instantiation).split()[-1])
    template = next((word[:-1] for word in words if word.endswith("@")), words[-1])
    name = re.sub(r"\boperator .*", "operator", _outline(_BELONGS.sub("", symbol))).rpartition(" ")[2]
    return re.search(rf"(^|::){template}@", name) is not None and "@" not in name.partition(f"{template}@")[0]
