"""What C++ names tell: which symbols are API, and which are one function under libstdc++'s two ABIs."""

from __future__ import annotations

import re
from collections.abc import Iterable, Sequence

from stubgen.model import Symbol
from stubgen.profile import Profile
from stubgen.toolchain import demangle

# Thunks, construction tables, guards and thread-local wrappers: a compiler makes them for what is declared.
_BY_PRODUCTS = ("_ZTh", "_ZTv", "_ZTc", "_ZTT", "_ZTC", "_ZTH", "_ZTW", "_ZGV", "_ZGR")
_STRING = "std::basic_string<char,std::char_traits<char>,std::allocator<char>>"


class Api:
    """Weak C++ symbols are copies of inline or template code, which each client has its own of."""

    def __init__(self, profile: Profile) -> None:
        functions = (name.split("::") for rule in profile.data["template"] for name in rule["functions"])
        self._templates = tuple(
            f"_Z{'N' * (len(parts) > 1)}{''.join(f'{len(part)}{part}' for part in parts)}I" for parts in functions
        )

    def includes(self, symbol: Symbol) -> bool:
        if symbol.signature or not symbol.name.startswith("_Z"):
            return True
        return symbol.name.startswith(self._templates) if symbol.weak else not symbol.name.startswith(_BY_PRODUCTS)


def abi_of_name(name: str) -> int:
    return int("cxx11" in name)


def abi_twins(wanted: Sequence[str], offered: Iterable[str]) -> dict[str, str]:
    """For each wanted name, the offered one that differs from it only in the ABI."""
    readable = demangle(wanted)
    others = demangle(list(offered)) if readable else {}
    twins = {(_neutral(text), _structor(name), abi_of_name(name)): name for name, text in others.items()}
    keys = {name: (_neutral(text), _structor(name), 1 - abi_of_name(name)) for name, text in readable.items()}
    return {name: twins[key] for name, key in keys.items() if key in twins}


def _neutral(readable: str) -> str:
    return re.sub(r"\[abi:cxx11\]|__cxx11::| ", "", readable).replace(_STRING, "std::string")


def _structor(name: str) -> str:
    """A constructor has several symbols, which read alike."""
    match = re.search(r"[CD][0-3](?=[EIB])", name)
    return match[0] if match else ""


def renamed(old: Sequence[str], new: Sequence[str]) -> dict[str, str]:
    """The C++ functions whose parameters changed: one overload went, and one came."""
    before, after = _overloads(old), _overloads(new)
    return {names[0]: after[key][0] for key, names in before.items() if len(names) == len(after.get(key, ())) == 1}


def _overloads(names: Sequence[str]) -> dict[tuple[str, str], list[str]]:
    found: dict[tuple[str, str], list[str]] = {}
    for name, text in demangle(names).items():
        if "(" in text:
            found.setdefault((_neutral(text).partition("(")[0], _structor(name)), []).append(name)
    return found


def abi_remedy(who: str, abi: int, variants: Iterable[int | None]) -> str:
    """How `who` can come to use this ABI, or the other side to leave it."""
    folder = f", or use the libraries in cxx_abi_{1 - abi}" if any(variant is not None for variant in variants) else ""
    return f"compile {who} with -D_GLIBCXX_USE_CXX11_ABI={abi} (for stubs: --cxx-abi {abi}){folder}"


def shortened(readable: str) -> str:
    """The demangler's space after the type stays, unless it is there only to keep two closing brackets apart."""
    return re.sub(r"basic_string<char, std::char_traits<char>, std::allocator<char> >( (?=>))?", "string", readable)
