"""A rebuild redoes what changed and no more, and gives what a fresh build would."""

import shutil
import time

import pytest
from support import HEADERS, HOST, OTHER, exports, snapshot, stubgen, write


@pytest.fixture
def project(tmp_path):
    """project(*options) builds a copy of the bundled headers, and returns the compilers' command lines."""
    shutil.copytree(HEADERS, tmp_path / "in")
    log = tmp_path / "log"
    for name in ("gcc", "g++"):
        write(tmp_path, {name: f'#!/bin/sh\necho "$*" >> "{log}"\nexec /usr/bin/{name} "$@"\n'})
        (tmp_path / name).chmod(0o755)

    def build(*options):
        log.write_text("")
        time.sleep(0.02)  # a file that changed in the very tick in which a build starts is looked at again
        stubgen("build", "in", *options, cwd=tmp_path, env={"CC": tmp_path / "gcc", "CXX": tmp_path / "g++"})
        return log.read_text().splitlines()

    build()
    return build


def made(commands):
    return {
        command.partition(" -o ")[2].split()[0].rpartition("/")[2]
        for command in commands
        if " -c " in command or "-shared" in command
    }


def edit(path, old, new):
    assert old in path.read_text()
    path.write_text(path.read_text().replace(old, new, 1))


def test_nothing_changed_runs_nothing_and_touches_nothing(project, tmp_path):
    times = {path: path.lstat().st_mtime_ns for path in (tmp_path / "build").rglob("*")}
    assert project() == []
    (tmp_path / "in/securec.h").touch()
    assert made(project()) == set()
    assert times == {path: path.lstat().st_mtime_ns for path in times}


def test_a_changed_header_redoes_its_library_alone(project, tmp_path):
    edit(tmp_path / "in/hccl/hccl.h", "#ifdef __cplusplus\n}", "HcclResult HcclNew(void);\n#ifdef __cplusplus\n}")
    assert made(project()) == {"hccl.cpp.o", "libhccl.so"}
    assert "HcclNew" in exports(tmp_path / "build/lib64/libhccl.so")


def test_an_included_header_an_option_and_the_profile_count(tmp_path):
    header = "#include <config.h>\n#if ON\nint on(void);\n#endif\n#ifdef MORE\nint more(void);\n#endif\nint f(void);\n"
    rule = '[[rule]]\nheaders = ["x.h"]\nlibraries = ["{}"]\n'
    write(tmp_path, {"in/x.h": header, "far/config.h": "#define ON 0\n", "p.toml": rule.format("x")})

    def build(*options):
        stubgen("build", "in", "-I", "near", "-I", "far", "--profile", "p.toml", *options, cwd=tmp_path)
        return {path.name: exports(path) for path in (tmp_path / "build/lib64").glob("*.so")}

    (tmp_path / "near").mkdir()
    assert build() == build() == {"libx.so": {"f"}}
    write(tmp_path, {"far/config.h": "#define ON 1\n"})
    assert build() == {"libx.so": {"f", "on"}}
    write(tmp_path, {"near/config.h": "#define ON 0\n"})
    assert build() == {"libx.so": {"f"}}
    assert build("-DMORE") == {"libx.so": {"f", "more"}}
    write(tmp_path, {"p.toml": rule.format("y")})
    assert build("-DMORE") == {"liby.so": {"f", "more"}}


def test_a_changed_compiler_redoes_everything(project, tmp_path):
    edit(tmp_path / "g++", "exec /usr/bin/g++", "exec clang++")
    assert "ascendcl.cpp.o" in made(project())
    assert b"clang version" in (tmp_path / "build/lib64/libascendcl.so").read_bytes()


def test_a_removed_file_comes_back(project, tmp_path):
    before = snapshot(tmp_path / "build")
    for name in (f"devlib/linux/{HOST}/libhccl.so", "acllib", "set_env.sh"):
        (tmp_path / "build" / name).unlink()
        assert made(project()) == set()
        assert snapshot(tmp_path / "build") == before


def test_what_is_no_longer_wanted_goes(project, tmp_path):
    project("--arch", OTHER, "--arch", HOST, "--loader")
    project("--sources-only")
    shutil.rmtree(tmp_path / "in/hccl")
    project()
    project("-o", "fresh")
    assert snapshot(tmp_path / "build") == snapshot(tmp_path / "fresh")
    assert not any("hccl" in name for name in snapshot(tmp_path / "build"))


def test_output_is_the_same_from_and_in_any_folder(tmp_path):
    override = "#include <acl/acl.h>\n#include <assert.h>\naclError aclInit(const char *p) { assert(p); return 0; }\n"
    for name in ("one", "another/deeper"):
        shutil.copytree(HEADERS, tmp_path / name / "in")
        folder = write(tmp_path / name, {"o.c": override})
        options = ["--loader", "--override", folder / "o.c", "-o", folder / "out"]
        stubgen("build", folder / "in", *options, env={"XDG_CACHE_HOME": folder / "cache"})
    first = snapshot(tmp_path / "one/out")
    assert first == snapshot(tmp_path / "another/deeper/out")
    assert not any(target.startswith("/") for target in first.values() if isinstance(target, str))


def test_a_cache_that_cannot_be_written_costs_only_time(tmp_path, sdk):
    stubgen("build", HEADERS, cwd=tmp_path, env={"XDG_CACHE_HOME": write(tmp_path, {"file": ""}) / "file"})
    assert snapshot(tmp_path / "build") == snapshot(sdk)


def test_a_damaged_cache_costs_only_time(tmp_path, sdk):
    env = {"XDG_CACHE_HOME": tmp_path / "cache"}
    stubgen("build", HEADERS, cwd=tmp_path, env=env)
    for entry in tmp_path.glob("cache/stubgen/builds/*/*"):
        entry.write_bytes(entry.read_bytes()[:20])
    stubgen("build", HEADERS, cwd=tmp_path, env=env)
    assert snapshot(tmp_path / "build") == snapshot(sdk)
