"""The frozen model in the middle: readers make it, and everything else consumes it.

These are named tuples because a library can have 50,000 symbols, which are built and compared in bulk.
"""

from __future__ import annotations

import re
from typing import Literal, NamedTuple

ARCHITECTURES = ("x86_64", "aarch64")
UNKNOWN_SIZE = 4096  # for data that is declared without one: too much does no harm, and too little would
STATE_FOLDER = ".stubgen"  # in an output folder: files.json says what stubgen wrote, and ARCH.json is the manifest

Kind = Literal["function", "object", "tls", "notype"]
Language = Literal["c", "c++"]
How = Literal["value", "memory", "floats", "object", "reference", "self", "string", "string_reference", "explain"]
Role = Literal["function", "method", "special", "data"]


class Failure(NamedTuple):
    """What a call gives back, in terms that need no header.

    value:     `value` in the result registers; also serves void, null, 0.0 and small zeroed structs
    memory:    `value` zero bytes in the caller's result slot
    floats:    a struct of three or four doubles: in memory on x86_64, and in registers on aarch64
    object:    a constructor that leaves `value` zero bytes
    reference: the address of `value` zero bytes
    self:      the object that the method was called on
    string:    an empty std::string of C++ ABI `value`; string_reference gives the address of one
    explain:   a C string that says that this is a stub
    """

    how: How = "value"
    value: int = 0
    clears: int | None = None  # the argument that points to a 32-bit count, which is set to 0


class Symbol(NamedTuple):
    name: str
    kind: Kind = "function"
    size: int | None = None  # of data; None for functions, and where a header leaves it open
    weak: bool = False
    version: str = ""
    default: bool = True  # False for name@VERSION, True for name@@VERSION
    signature: str = ""  # canonical type, where a header gave one
    failure: Failure | None = None  # None: nothing is safe to return, so a call aborts

    @property
    def versioned_name(self) -> str:
        return f"{self.name}{'@@' if self.default else '@'}{self.version}" if self.version else self.name


class Version(NamedTuple):
    name: str
    parents: tuple[str, ...] = ()


class Definition(NamedTuple):
    """The source text that defines some symbols, against the header that declares them."""

    symbols: tuple[Symbol, ...]
    header: str
    line: int
    head: str  # a prototype, with any constructor initialisers; for data, the whole definition
    role: Role = "function"  # "special": a constructor, destructor or variadic, whose call cannot be passed on
    result: str = "void"
    value: str = ""  # the expression to return
    parameters: tuple[str, ...] = ()
    scope: tuple[str, ...] = ()  # what encloses it, such as ("namespace ge",) or ('extern "C"',)
    aborts: bool = False  # it must not return, or no value of its result type can be made
    libraries: tuple[str, ...] = ()  # where a profile sends it, if not to its header's libraries


class Unit(NamedTuple):
    """Headers that compile together, and the definitions of what they declare."""

    name: str
    language: Language
    preamble: str  # the #define and #include lines
    definitions: tuple[Definition, ...]
    digest: str  # of the preprocessed headers
    needs_libstdcxx: bool = False
    undefine: tuple[str, ...] = ()  # macros that would rewrite the definitions


class Library(NamedTuple):
    name: str  # the file name, which is the SONAME where there is one
    symbols: tuple[Symbol, ...]
    arch: str
    has_soname: bool = True
    needs: tuple[str, ...] = ()
    versions: tuple[Version, ...] = ()
    abi: int | None = None  # set where a library ships once for each libstdc++ ABI
    defines: tuple[str, ...] = ()  # what its clients must define
    aliases: tuple[str, ...] = ()  # other file names that it goes by
    units: tuple[Unit, ...] = ()  # symbols that no unit defines are written in assembly
    path: str = ""  # the file that it was read from

    @property
    def stem(self) -> str:
        return library_stem(self.name)

    @property
    def variant(self) -> str:
        return "" if self.abi is None else f"cxx_abi_{self.abi}"

    @property
    def label(self) -> str:
        """Its name within a set of libraries."""
        return f"{self.variant}/{self.name}" if self.variant else self.name


def library_stem(file_name: str) -> str:
    """What follows -l: "z" for libz.so.1."""
    return re.sub(r"^lib(?=.)|\.so(\..*)?$", "", file_name)


def is_file_name(name: str) -> bool:
    """Whether a library name is safe as a file name, a linker argument and a make target."""
    return re.fullmatch(r"\w[\w.+-]{0,200}", name) is not None
