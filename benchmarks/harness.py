"""Times commands beside their peers, and prints the rows of a Markdown table."""

import os
import statistics
import subprocess
import sys
import tempfile
import time
from typing import NamedTuple

STUBGEN = os.path.join(os.path.dirname(sys.executable), "stubgen")


class Timing(NamedTuple):
    seconds: float
    megabytes: float  # of the largest process


class Peer(NamedTuple):
    name: str
    command: list


def once(command, env=None):
    with tempfile.TemporaryFile() as output:
        started = time.perf_counter()
        process = subprocess.Popen(command, stdout=output, stderr=output, env={**os.environ, **(env or {})})
        _, status, usage = os.wait4(process.pid, 0)
        seconds = time.perf_counter() - started
        process.returncode = os.waitstatus_to_exitcode(status)
        if process.returncode:
            output.seek(0)
            sys.exit(f"{command} failed:\n{output.read().decode()}")
    return Timing(seconds, usage.ru_maxrss / 1024)


def python_call(expression):
    """A new Python that makes one call, with its imports."""
    return [sys.executable, "-c", f"import stubgen; {expression}"]


def _median(timings):
    return Timing(statistics.median(t.seconds for t in timings), max(t.megabytes for t in timings))


def _time(seconds):
    return f"{seconds * 1000:.0f} ms" if seconds < 1 else f"{seconds:.1f} s"


class Table:
    def __init__(self, runs, only):
        self.runs = runs
        self.only = only
        print("| case | command | Python | peak memory | peer | peer's time | ratio |\n|---|---|---|---|---|---|---|")

    def row(self, case, arguments, python=None, peer=None, before=lambda: None, env=None):
        """The contestants take turns, so that a change in the machine's load falls on all. The first round warms up."""
        if self.only not in case:
            return
        commands = {
            "command": [STUBGEN, *arguments],
            "python": python and python_call(python),
            "peer": peer and peer.command,
        }
        timings = {name: [] for name, command in commands.items() if command}
        for turn in range(self.runs + 1):
            for name in timings:
                before()
                timings[name].append(once(commands[name], env))
            if turn >= 2 and timings["command"][-1].seconds > 3:
                break
        found = {name: _median(items[1:]) for name, items in timings.items()}
        own = found["command"]
        cells = [case, _time(own.seconds), _time(found["python"].seconds) if python else "", f"{own.megabytes:.0f} MB"]
        other = found.get("peer")
        cells += [peer.name, _time(other.seconds), f"{own.seconds / other.seconds:.2f}"] if other else ["", "", ""]
        print("|", " | ".join(cells), "|", flush=True)
