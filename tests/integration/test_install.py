"""stubgen outside its checkout, and the README's commands in a copy of it."""

import re
import shutil
import sys

import pytest
from support import ROOT, run


@pytest.fixture
def checkout(tmp_path):
    """What a clone of the working tree would hold."""
    names = run("git", "ls-files", "-coz", "--exclude-standard", cwd=ROOT).stdout.split("\0")
    for name in (name for name in names if (ROOT / name).is_file()):
        (tmp_path / "checkout" / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(ROOT / name, tmp_path / "checkout" / name)
    return tmp_path / "checkout"


def commands(name):
    blocks = re.findall(r"```(?:sh)?\n(.*?)```", (ROOT / name).read_text(encoding="utf-8"), re.DOTALL)
    return [line.partition("#")[0].strip() for block in blocks for line in block.splitlines()]


def test_the_readmes_commands(checkout):
    assert commands("README.md") == commands("README.zh.md")
    script = "\n".join(line for line in commands("README.md") if line != "make test")
    done = run("bash", "-ec", script, cwd=checkout, env={"PYTHON": sys.executable})
    assert re.findall(r"aclInit returned (\d+)", done.stdout) == ["100039", "0"]


def test_links_in_the_docs_lead_somewhere():
    for page in [*ROOT.glob("*.md"), *ROOT.glob("docs/*.md"), *ROOT.glob("examples/**/README.md")]:
        for target in re.findall(r"\]\(([^)#:]+)[)#]", page.read_text(encoding="utf-8")):
            assert (page.parent / target).exists(), f"{page}: {target}"


@pytest.mark.parametrize("source", ["wheel", "git"])
def test_installed_elsewhere(checkout, tmp_path, source):
    run(sys.executable, "-m", "venv", tmp_path / "venv")
    programs = tmp_path / "venv/bin"
    if source == "wheel":
        run(programs / "pip", "wheel", "--no-deps", "-w", tmp_path, checkout)
        run(programs / "pip", "install", *tmp_path.glob("*.whl"))
    else:
        script = "git init -q && git add -A && git -c user.name=test -c user.email=test@localhost commit -qm test"
        run("sh", "-c", script, cwd=checkout)
        run(programs / "pip", "install", f"git+file://{checkout}")
    shutil.rmtree(checkout)
    assert list(tmp_path.glob("venv/lib/*/site-packages/stubgen/py.typed"))
    run(programs / "stubgen", "build", cwd=tmp_path)
    run(programs / "python", "-m", "stubgen", "build", "--fake", "--loader", cwd=tmp_path)
    assert (tmp_path / "build/lib64/libascendcl_loader.a").exists()
    code = "import ctypes, stubgen; stubgen.activate('fake'); print(ctypes.CDLL('libascendcl.so').aclInit(None))"
    assert run(programs / "python", "-c", code, cwd=tmp_path).stdout == "0\n"
