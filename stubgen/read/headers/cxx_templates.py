"""Instances of templates that a library holds: those that a profile rule lists, and those declared `extern`."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence

from clang.cindex import CursorKind

from stubgen.model import Definition, Symbol
from stubgen.profile import matches
from stubgen.read.headers import libclang
from stubgen.read.headers.cxx_definitions import Definer
from stubgen.read.headers.frontend import Frontend, Request
from stubgen.read.headers.libclang import Cursor
from stubgen.read.headers.statements import Declaration


def by_profile(
    templates: dict[str, str], structs: Sequence[str], request: Request, frontend: Frontend, definer: Definer
) -> list[Definition]:
    """`templates` gives the header of each function template that is only declared."""
    wanted: dict[str, tuple[str, tuple[str, ...]]] = {}
    for rule in definer.policy.profile.data["template"]:
        arguments = [text for text in rule["arguments"] if "*" not in text]
        arguments += [name for name in structs if matches(name, rule["arguments"])]
        for function in (name for name in templates if matches(name, rule["functions"])):
            for argument in arguments:
                wanted.setdefault(f"{function}<{argument}>", (templates[function], tuple(rule.get("libraries", ()))))
    if not wanted:
        return []
    addition = "".join(f"auto stubgen_instance_{n} = &::{instance};\n" for n, instance in enumerate(wanted))
    variables = libclang.children(libclang.parse(request, frontend, addition), CursorKind.VAR_DECL)[-len(wanted) :]
    found = []
    for variable, (header, libraries) in zip(variables, wanted.values(), strict=True):
        use: Cursor = next(item for item in variable.walk_preorder() if libclang.kind(item) == CursorKind.DECL_REF_EXPR)
        found.append(definer.function(use.referenced, header)._replace(libraries=libraries))
    return found


def template_name(declaration: Declaration) -> str:
    """The template that an `extern template` statement instantiates."""
    text = declaration.text
    while (shorter := re.sub(r"<[^<>]*>", "", text)) != text:
        text = shorter
    return re.findall(r"\w+", text.partition("(")[0] if "(" in text else text)[-1]


def leading_names(mangled: str) -> tuple[list[str], str]:
    """The plain names that a mangled name starts with, and what follows them."""
    rest = re.sub(r"^_Z(T[VIST])?N?[rVKRO]*(St)?", "", mangled)
    names = []
    while length := re.match(r"(B?)(\d+)", rest):
        end = length.end() + int(length[2])
        names += [] if length[1] else [rest[length.end() : end]]
        rest = rest[end:]
    return names, rest


def explicit(
    declarations: Sequence[Declaration], helpers: Sequence[Definition], request: Request, frontend: Frontend
) -> Iterator[Definition]:
    """libclang does not show an instance's members, so the compiler is asked which symbols it makes."""
    instances = [
        Definition(
            (), item.header.name, item.line, item.text.removeprefix("extern").strip() + ";", "data", scope=item.scope
        )
        for item in declarations
    ]
    source = "".join(
        "".join(f"{scope} {{" for scope in item.scope)
        + (re.sub(r" = .*", " = {};", item.head) if item.role == "data" else item.head + "{ __builtin_trap(); }")
        + "}" * len(item.scope)
        + "\n"
        for item in (*helpers, *instances)
    )
    assembly = frontend.run(request, "-S", source)
    sizes = dict(re.findall(r"\.size\s+(\w+), (\d+)", assembly))
    made = dict.fromkeys(re.findall(r"\.weak\s+(_Z\w+)", assembly))
    for declaration, instance in zip(declarations, instances, strict=True):
        words = {template_name(declaration), *re.findall(r"(\w+)\s*<[^()]*>\s*::", declaration.text)}
        own = [
            name for name in made if (parts := leading_names(name))[1][:1] == "I" and words.intersection(parts[0][-1:])
        ]
        own = [
            name for name in own if name in sizes or re.search(rf"^{name}:|\.set\s+{name}\b|^{name} =", assembly, re.M)
        ]
        for name in own:
            del made[name]
        symbols = tuple(
            Symbol(
                name,
                "object" if name in sizes else "function",
                int(sizes[name]) if name in sizes else None,
                True,
                signature="instance",
            )
            for name in own
        )
        yield instance._replace(symbols=symbols)
