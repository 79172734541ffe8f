"""The `stubgen` command: picks a subcommand, and turns errors into one line and an exit status."""

from __future__ import annotations

import gc
import io
import os
import sys

from stubgen.errors import StubgenError

COMMANDS = {
    "build": "write stub libraries from headers, libraries or manifests",
    "check": "compare the symbols of two inputs, or of a client and an input",
    "dump": "write a manifest, which stands in for the inputs anywhere",
    "run": "run a command on the real libraries, on stubs or on the fake runtime",
    "env": "print the same choice as shell exports",
    "doctor": "say what is installed, which libraries would load, and what is wrong",
}


def _dispatch(arguments: list[str]) -> int:
    name = arguments[0] if arguments else ""
    if name in COMMANDS:
        return int(__import__(f"stubgen.cli.{name}", fromlist=["main"]).main(arguments[1:]))
    if name == "--version":
        from importlib.metadata import version

        print("stubgen", version("stubgen"))
        return 0
    if name not in ("", "-h", "--help"):
        from stubgen.schema import suggestion

        raise StubgenError(f"unknown command {name!r}{suggestion(name, list(COMMANDS))}")
    listing = "".join(f"  {command:8}{text}\n" for command, text in COMMANDS.items())
    usage = f"usage: stubgen COMMAND [--help] ...\n\ncommands:\n{listing}\nexample:\n  stubgen build headers/ -o build"
    print(usage, file=sys.stdout if name else sys.stderr)
    return 0 if name else 2


def main() -> int:
    gc.set_threshold(200_000)  # symbols and syntax trees are many, and live to the end
    if isinstance(sys.stdout, io.TextIOWrapper):  # it is None where the caller has closed it
        sys.stdout.reconfigure(errors="surrogateescape")
    try:
        status = _dispatch(sys.argv[1:])
        print(end="", flush=True)
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 141
    except (StubgenError, OSError) as error:
        print(StubgenError.from_os(error) if isinstance(error, OSError) else error, file=sys.stderr)
        return 2
    except KeyboardInterrupt:
        print("stubgen: interrupted", file=sys.stderr)
        return 130
    return status


def command() -> None:
    """Everything is written and closed by now, and taking a large model apart would cost a tenth of the run."""
    os._exit(main())
