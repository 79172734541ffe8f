"""Each example works as its README says."""

import os
import re
import shutil
import sys
from pathlib import Path

import pytest
from support import HEADERS, ROOT, run, tool

FIXTURES = ROOT / "tests/fixtures"
SLICED = "9 10 11 12 15 16 17 18"


@pytest.fixture(scope="module")
def shell(tmp_path_factory):
    """shell(example, script) runs it in a copy of the examples."""
    folder = tmp_path_factory.mktemp("examples") / "copy"
    shutil.copytree(ROOT / "examples", folder, ignore=shutil.ignore_patterns("build", "client"))
    env = {"PATH": f"{Path(sys.executable).parent}:{os.environ['PATH']}", "PYTEST_ADDOPTS": "-p no:cacheprovider"}
    for name in ("make", "cmake", "pkg-config"):
        tool(name)
    return lambda example, script, **options: run("bash", "-ec", script, cwd=folder / example, env=env, **options)


@pytest.mark.parametrize(
    ("example", "expected"),
    [
        ("make_client", "aclInit returned 100039"),
        ("cmake_client", "aclInit returned 100039"),
        ("loader", "using the CPU: .*\nusing .*/fake/libascendcl.so: aclInit returned 0"),
        ("slice", SLICED),
        ("aot_tiling", "(?s)add_fixed<1024u, 256u>.*add_general.*2 passed"),
    ],
)
def test_readme(shell, example, expected):
    (script,) = re.findall(r"```sh\n(.*?)```", (ROOT / "examples" / example / "README.md").read_text(), re.DOTALL)
    done = shell(example, script)
    assert re.search(expected, done.stdout)
    assert "leak" not in done.stderr


def test_atb_slice(shell):
    def sliced(arguments, abi=1, **options):
        script = f"make -s atb HEADERS='{FIXTURES / 'atb'} {HEADERS}' ABI={abi} SLICE='{arguments}'"
        return shell("slice", script, **options).stdout.splitlines()[-1]

    assert sliced("1,2 2,4 2,4", abi=0) == sliced("-2,-4 -1,-1 2,4") == SLICED
    for arguments, error in [("1 2 2,4", 1), ("1,2 3,4 3,4", 1), ("-4,0 1,1 1,1", 1), ("1,2 2,4 4,2", 8)]:
        assert sliced(arguments, status=2) == f"slice->Setup(pack, workspace, context) returned {error}"


def test_arch_config(shell):
    done = shell("arch_config", f"make -s HEADERS={FIXTURES / 'opbase'}")
    assert re.findall(r"registered (\w+)", done.stdout) == ["ascend910b", "ascend910_93", "ascend950"]
