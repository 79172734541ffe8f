"""How inputs are to be read, and what reading them has to say besides the libraries."""

from __future__ import annotations

from typing import NamedTuple

from stubgen.errors import StubgenError
from stubgen.profile import Profile
from stubgen.toolchain import Toolchain


class ReadOptions(NamedTuple):
    profile: Profile
    toolchain: Toolchain
    workspace: str  # an empty folder; the headers are gathered in its include/
    include_dirs: tuple[str, ...] = ()
    defines: tuple[str, ...] = ()
    cxx_abi: int | None = None
    library: str | None = None
    keep_going: bool = False
    cache: str | None = None  # a folder that keeps readings from one run to the next


class Remarks:
    def __init__(self, keep_going: bool) -> None:
        self.keep_going = keep_going
        self.notices: list[str] = []
        self.left_out: list[str] = []
        self.uncovered: list[str] = []
        self.watched: set[str] = set()  # every file and folder that the result depends on

    def fail(self, error: StubgenError) -> None:
        if not self.keep_going:
            raise error
        if str(error) not in self.left_out:
            self.left_out.append(str(error))

    def notice(self, text: str) -> None:
        if text not in self.notices:
            self.notices.append(text)
