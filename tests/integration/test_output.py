"""The output folder may be the user's own, and a build may fail, be killed, or meet another."""

import json
import shutil
import signal
import subprocess
import sys
import tarfile
from concurrent.futures import ThreadPoolExecutor

import pytest
from support import HEADERS, HOST, ROOT, exports, run, snapshot, stubgen, write

LIBRARY = f"{HOST}-linux/devlib/linux/{HOST}/libx.so"


@pytest.fixture
def build(tmp_path):
    write(tmp_path, {"a.h": "int a(void);\n", "b.h": "int b(void);\n"})
    return lambda header, *options, **more: stubgen("build", header, "--library", "x", *options, cwd=tmp_path, **more)


def test_other_files_are_left_alone(build, tmp_path):
    theirs = {"CMakeCache.txt": b"1", "src/main.c": b"2", f"{HOST}-linux/lib64/pkgconfig/mine.pc": b"3"}
    write(tmp_path / "build", theirs)
    build("a.h", "--loader")
    write(tmp_path / "build", {"src/loader/notes.txt": b"4"})
    build("b.h", "--arch", "aarch64" if HOST == "x86_64" else "x86_64")
    assert snapshot(tmp_path / "build").items() >= {**theirs, "src/loader/notes.txt": b"4"}.items()


@pytest.mark.parametrize("name", [LIBRARY, "set_env.sh", "lib64/libreal.so", "src", "src/Makefile", "opp"])
def test_a_file_in_the_way_stops_the_build_before_anything_changes(build, tmp_path, name):
    before = snapshot(write(tmp_path / "build", {name: "mine"}))
    assert "in the way, and stubgen did not write it" in build("a.h", status=2).stderr
    assert snapshot(tmp_path / "build") == before


def test_nothing_is_written_through_a_link(build, tmp_path):
    (tmp_path / "build").mkdir()
    (tmp_path / "elsewhere").mkdir()
    (tmp_path / "build/src").symlink_to("../elsewhere")
    assert "build/src: error: this is in the way" in build("a.h", status=2).stderr
    assert snapshot(tmp_path / "elsewhere") == {}


def test_an_edited_file_is_neither_replaced_nor_removed(build, tmp_path):
    build("a.h")
    write(tmp_path / "build", {LIBRARY: "the real one"})
    assert "changed since stubgen wrote it" in build("a.h", status=2).stderr
    stubgen("build", "a.h", "--library", "y", cwd=tmp_path)
    assert (tmp_path / "build" / LIBRARY).read_text() == "the real one"


@pytest.mark.parametrize(
    ("record", "message"),
    [
        ("{", "damaged"),
        ('{"format": 2}', "a newer stubgen"),
        ('{"format": 1, "files": []}', "must be a table"),
        ('{"format": 1, "files": {"../a.h": ["product"]}}', "not a path inside"),
    ],
)
def test_a_bad_record_is_refused(build, tmp_path, record, message):
    write(tmp_path / "build", {".stubgen/files.json": record})
    assert message in build("a.h", status=2).stderr


def test_an_unwritable_output(build, tmp_path):
    assert "b.h: error: the output must be a folder" in build("a.h", "-o", "b.h", status=2).stderr
    assert "cannot write the output: Not a directory" in build("a.h", "-o", "a.h/out", status=2).stderr


def test_a_failed_build_changes_nothing(build, tmp_path):
    build("a.h")
    before = snapshot(tmp_path / "build")
    write(tmp_path, {"a.h": "int a(\n"})
    build("a.h", status=2)
    assert snapshot(tmp_path / "build") == before


FAULT = """
import errno, itertools, os, signal, sys
from stubgen.cli.main import main
name, count, fault = sys.argv[1:4]
real, calls = getattr(os, name), itertools.count(1)
def faulty(*arguments):
    if any(str(item).startswith("build/") for item in arguments) and next(calls) == int(count):
        if fault == "full":
            raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))
        os.kill(os.getpid(), getattr(signal, fault))
    return real(*arguments)
setattr(os, name, faulty)
del sys.argv[1:4]
sys.exit(main())
"""


@pytest.mark.parametrize(
    ("call", "count", "fault", "status"),
    [
        *(("replace", count, "SIGKILL", -signal.SIGKILL) for count in (1, 2, 4, 6)),
        ("replace", 3, "SIGINT", 130),
        ("open", 2, "SIGINT", 130),
        ("open", 2, "full", 2),
    ],
)
def test_an_interrupted_build_leaves_a_usable_folder(build, tmp_path, call, count, fault, status):
    build("a.h")
    before = snapshot(tmp_path / "build")
    run(sys.executable, "-c", FAULT, call, count, fault, "build", "b.h", "--library", "x", cwd=tmp_path, status=status)
    assert exports(tmp_path / "build/lib64/libx.so") in ({"a"}, {"b"})
    assert call != "open" or snapshot(tmp_path / "build") == before
    build("a.h")
    assert snapshot(tmp_path / "build") == before


def test_two_builds_at_once(build, tmp_path):
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(build, ["a.h", "b.h"] * 2))
    (winner,) = exports(tmp_path / "build/lib64/libx.so")
    build(f"{winner}.h", "-o", "fresh")
    assert snapshot(tmp_path / "build") == snapshot(tmp_path / "fresh")


def test_a_moved_folder_works_and_is_still_known(tmp_path, sdk):
    with tarfile.open(tmp_path / "sdk.tar", "w") as archive:
        archive.add(sdk, "moved")
    subprocess.run(["tar", "xf", "sdk.tar"], cwd=tmp_path, check=True)
    assert all(path.exists() for path in (tmp_path / "moved").rglob("*"))
    assert json.loads(stubgen("build", HEADERS, "-o", tmp_path / "moved", "--json").stdout)["changed"] == 0


def test_a_record_of_format_1_is_understood(build, tmp_path):
    write(tmp_path / "build", {"old/gone.txt": "written by stubgen\n", "old/edited.txt": "edited\n"})
    (tmp_path / "build/old/link").symlink_to("gone.txt")
    (tmp_path / "build/.stubgen").mkdir()
    shutil.copy(ROOT / "tests/fixtures/files-1.json", tmp_path / "build/.stubgen/files.json")
    build("a.h")
    assert snapshot(tmp_path / "build/old") == {"edited.txt": b"edited\n"}


def test_sources_only_minds_what_make_would_overwrite(build, tmp_path):
    write(tmp_path / "build", {LIBRARY: "mine"})
    assert "in the way" in build("a.h", "--sources-only", status=2).stderr


def test_the_output_cannot_be_an_input(build):
    assert "the output folder is also an input" in build(".", "-o", ".", status=2).stderr
