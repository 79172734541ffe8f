"""What the tests share: running tools, compiling clients, and reading their symbols with binutils."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parent.parent
HEADERS = ROOT / "headers"
HOST = os.uname().machine
OTHER = "aarch64" if HOST == "x86_64" else "x86_64"
STRICT = ["-Wall", "-Wextra", "-Werror"]


def missing(what):
    """In CI a missing tool fails the run. Elsewhere it skips the test."""
    (pytest.fail if os.environ.get("CI") else pytest.skip)(f"{what} is not installed")


def tool(name):
    return shutil.which(name) or missing(name)


def run(*command, status=0, env=None, **options):
    """Run a command and insist on its exit status (None: any). `env` is laid over the environment."""
    done = subprocess.run(
        [tool(str(command[0])), *map(str, command[1:])],
        env={**os.environ, **{name: str(value) for name, value in (env or {}).items()}},
        capture_output=True,
        text=True,
        errors="replace",
        timeout=300,
        **options,
    )
    assert status is None or done.returncode == status, f"exit {done.returncode}\n{done.stdout}\n{done.stderr}"
    assert "Traceback" not in done.stderr, done.stderr
    return done


def stubgen(*arguments, **options):
    return run(sys.executable, "-m", "stubgen", *arguments, **options)


def write(folder, files):
    """Write {relative path: text or bytes} under a folder, and return the folder."""
    for name, content in files.items():
        path = folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return folder


def compile_to(output, source, *flags, language="c", arch=HOST):
    """Compile source text into a program or, for a name with .so in it, a library of that SONAME."""
    output.parent.mkdir(parents=True, exist_ok=True)
    compiler = ("" if arch == HOST else f"{arch}-linux-gnu-") + ("gcc" if language == "c" else "g++")
    shared = ["-shared", "-fPIC", f"-Wl,-soname,{output.name}"] if ".so" in output.name else []
    run(compiler, *shared, "-x", language, "-", "-x", "none", *flags, "-o", output, input=source)
    return output


def execute(program, *libraries, arch=HOST, env=None, **options):
    """Run a program, under qemu-user if it is foreign, with these folders as its library path."""
    path = ":".join(map(str, libraries))
    if arch == HOST:
        return run(program, env={"LD_LIBRARY_PATH": path, **(env or {})}, **options)
    qemu = [f"qemu-{arch}", "-L", f"/usr/{arch}-linux-gnu", "-E", f"LD_LIBRARY_PATH={path}"]
    return run(*qemu, program, env=env, **options)


def symbol_rows(binary):
    """readelf's dynamic symbols, as (name with version, type, binding, size, section)."""
    rows = (line.split() for line in run("readelf", "-W", "--dyn-syms", binary).stdout.splitlines())
    return [(r[7], r[3], r[4], int(r[2], 0), r[6]) for r in rows if len(r) >= 8 and r[0][:-1].isdigit()]


def exports(binary):
    rows = symbol_rows(binary)
    return {
        name.split("@")[0] for name, _, bind, _, section in rows if bind != "LOCAL" and section not in ("UND", "ABS")
    }


def imports(binary):
    return {name.split("@")[0] for name, *_, section in symbol_rows(binary) if section == "UND"}


def newest_glibc(binary):
    versions = (name.partition("@GLIBC_")[2] for name, *_ in symbol_rows(binary) if "@GLIBC_" in name)
    return max(tuple(map(int, version.split("."))) for version in versions)


def dynamic(binary, tag):
    """The values of a dynamic tag such as NEEDED or RUNPATH."""
    lines = run("readelf", "-d", binary).stdout.splitlines()
    return [line[line.index("[") + 1 : -1] for line in lines if f"({tag})" in line]


def snapshot(folder):
    """Each file's bytes, each link's target and each folder, by relative path."""
    return {
        str(path.relative_to(folder)): os.readlink(path) if path.is_symlink() else path.is_dir() or path.read_bytes()
        for top, folders, files in os.walk(folder)
        for path in (Path(top, name) for name in folders + files)
    }
