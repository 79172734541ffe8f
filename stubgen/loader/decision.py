"""The one choice behind `run`, `env` and `activate`. While the cache is warm, nothing heavier is imported."""

from __future__ import annotations

import os
import sys

from stubgen.loader.environment import applied, request_for, undone
from stubgen.loader.memo import Observer, cached
from stubgen.loader.plan import Plan

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any


class Decision:
    def __init__(self, options: dict[str, str | None], by: str) -> None:
        current = dict(os.environ)
        self.request = request_for(options, current, by)
        base = undone(current)
        key = "plan", self.request, base.get("LD_LIBRARY_PATH"), sys.executable
        self.plan = Plan(**cached(key, base, self._choose))
        self.environment = applied(self.plan, self.request, base, by)

    def _choose(self, observer: Observer) -> dict[str, Any]:
        from stubgen.loader.choose import choose
        from stubgen.loader.install import Machine

        return vars(choose(Machine(self.request, observer)))
