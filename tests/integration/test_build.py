"""`stubgen build`, and what a client that links against the result sees."""

import json
import os
import pty
import shutil
import signal
import subprocess
import sys

import pytest
from support import HEADERS, HOST, OTHER, compile_to, dynamic, execute, exports, newest_glibc, run, stubgen, tool, write

import stubgen as api

CLIENT = r"""
#include <acl/acl.h>
#include <stdio.h>
int main(void) { printf("%d %d\n", aclInit(NULL), aclInit(NULL)); return 0; }
"""


def client(folder, sdk, source=CLIENT, *flags, arch=HOST, **options):
    paths = ["-I", sdk / "include", "-L", sdk / "devlib" / arch]
    return compile_to(folder / "client", source, *paths, *flags, "-lascendcl", arch=arch, **options)


@pytest.mark.parametrize("arch", [HOST, OTHER])
def test_a_client_gets_the_failure_and_one_line(tmp_path, two_architectures, arch):
    program = client(tmp_path, two_architectures, arch=arch)
    done = execute(program, two_architectures / "devlib" / arch, arch=arch)
    assert done.stdout == "100039 100039\n"
    (line,) = done.stderr.splitlines()
    assert line.startswith(f"stubgen: aclInit did nothing: {two_architectures}/devlib/{arch}/libascendcl.so is a stub")
    assert dynamic(program, "RPATH") == dynamic(program, "RUNPATH") == []

    compile_to(tmp_path / "real/libascendcl.so", "int aclInit(const char *path) { return 0; }", arch=arch)
    done = execute(program, tmp_path / "real", arch=arch)
    assert (done.stdout, done.stderr) == ("0 0\n", "")


@pytest.mark.parametrize(
    ("choice", "status", "lines"), [("quiet", 0, 0), ("warn", 0, 1), ("abort", -signal.SIGABRT, 1), ("typo", 0, 1)]
)
def test_on_call(tmp_path, sdk, choice, status, lines):
    done = execute(client(tmp_path, sdk), sdk / "lib64", env={"STUBGEN_ON_CALL": choice}, status=status)
    assert len(done.stderr.splitlines()) == lines


def test_each_family_fails_in_its_own_way(tmp_path, sdk):
    source = r"""
    #include <acl/acl.h>
    #include <aclnnop/aclnn_cast.h>
    #include <ascend_hal.h>
    #include <errno.h>
    #include <hccl/hccl.h>
    #include <stdio.h>
    int main(void) {
        uint32_t devices = 7, more = 7;
        errno = 42;
        int status = aclrtGetDeviceCount(&devices), driver = drvGetDevNum(&more);
        printf("%d %d %d %u %u %d\n", errno, status, driver, devices, more, aclrtGetDeviceCount(NULL));
        printf("%d %d %p\n", aclnnCast(0, 0, 0, 0), HcclCommDestroy(0), (void *)aclCreateDataBuffer(0, 0));
        puts(aclGetRecentErrMsg());
    }"""
    flags = ["-Wl,--no-as-needed", "-lopapi", "-lhccl", "-lascend_hal"]
    first, second, message = execute(client(tmp_path, sdk, source, *flags), sdk / "lib64").stdout.splitlines()
    assert (first, second) == ("42 100039 1 0 0 100039", "361001 5 (nil)")
    assert "libascendcl.so is a stub library" in message


def test_threads_print_one_line_between_them(tmp_path, sdk):
    source = """
    #include <acl/acl.h>
    #include <pthread.h>
    static void *call(void *unused) { aclInit(0); return unused; }
    int main(void) {
        pthread_t threads[16];
        for (int n = 0; n < 16; n++) pthread_create(&threads[n], 0, call, 0);
        for (int n = 0; n < 16; n++) pthread_join(threads[n], 0);
    }"""
    assert len(execute(client(tmp_path, sdk, source, "-pthread"), sdk / "lib64").stderr.splitlines()) == 1


def test_libraries_need_only_an_old_libc_and_their_siblings(two_architectures):
    libraries = list(two_architectures.glob("devlib/linux/*/*.so"))
    assert len(libraries) == 14
    for library in libraries:
        assert dynamic(library, "SONAME") == [library.name]
        outside = [name for name in dynamic(library, "NEEDED") if not (library.parent / name).exists()]
        assert outside == ["libc.so.6"]
        assert newest_glibc(library) <= (2, 17)
        assert "RWE" not in run("readelf", "-lW", library).stdout


def test_a_dependency_brings_its_symbols_along(sdk):
    code = "import ctypes, sys; print(ctypes.CDLL(sys.argv[1]).aclInit(None))"
    assert run(sys.executable, "-c", code, sdk / "lib64/libacl_op_compiler.so").stdout == "100039\n"


def test_summary_json_and_python_agree(tmp_path):
    text = stubgen("build", cwd=tmp_path).stdout
    document = json.loads(stubgen("build", "--json", cwd=tmp_path).stdout)
    result = api.build(HEADERS, tmp_path / "other")
    counts = {item.name: len(exports(tmp_path / "build" / item.path)) for item in result.libraries}
    assert {item["name"]: item["symbols"] for item in document["libraries"]} == counts
    assert {item.name: item.symbols for item in result.libraries} == counts
    assert all(any(line.split()[:2] == [name, str(n)] for line in text.splitlines()) for name, n in counts.items())
    assert document["link"] == ["-Ibuild/include", "-Lbuild/lib64", "-lascendcl"]
    assert " ".join(document["link"]) in text


def test_python_raises_one_exception(tmp_path):
    with pytest.raises(api.StubgenError, match="no such file"):
        api.build([tmp_path / "absent.h"], tmp_path / "out")
    assert not (tmp_path / "out").exists()


def test_uncovered_headers_are_counted_and_listed_on_request(tmp_path):
    extra = write(tmp_path / "extra", {"mine.h": "int mine(void);\n"})
    command = ["build", HEADERS, extra, "-o", tmp_path / "out"]
    text = stubgen(*command).stdout
    assert "1 header that no rule" in text and "mine.h" not in text
    assert str(extra / "mine.h") in stubgen(*command, "--list-uncovered").stdout


def test_keep_going_builds_the_rest_and_exits_1_every_time(tmp_path):
    headers = write(tmp_path / "in", {"good.h": "int good(void);\n", "bad.h": "\nint bad(;\n"})
    command = ["build", headers, "--library", "x", "-o", tmp_path / "out"]
    assert f"{headers}/bad.h:2: error:" in stubgen(*command, status=2).stderr
    for _ in range(2):
        assert "bad.h:2" in stubgen(*command, "--keep-going", status=1).stderr
    assert exports(tmp_path / "out/lib64/libx.so") == {"good"}


@pytest.mark.parametrize(
    ("arguments", "env", "message"),
    [
        (["--arch", "riscv"], {}, "choose from x86_64, aarch64"),
        (["--library", "a b"], {}, "not usable as a library's name"),
        (["-D", "A=1\n#include <x>"], {}, "on one line"),
        (["--fake", "--sources-only"], {}, "cannot go with"),
        (["-o", ""], {}, "name is empty"),
        ([], {"CXX": "no-such-compiler"}, "CXX names no-such-compiler, which is not installed"),
        ([], {"CXX": "false"}, "does not work as a C++ compiler"),
        ([], {"PATH": "/nonexistent"}, "install the package g++"),
        (["--arch", OTHER], {"PATH": "/nonexistent"}, f"install the package g++-{OTHER.replace('_', '-')}-linux-gnu"),
    ],
)
def test_bad_usage(tmp_path, arguments, env, message):
    done = stubgen("build", *arguments, env=env, cwd=tmp_path, status=2)
    assert message in done.stderr and len(done.stderr.splitlines()) == 1
    assert list(tmp_path.iterdir()) == []


def test_cc_and_cxx_are_honoured(tmp_path):
    stubgen("build", env={"CC": tool("clang"), "CXX": tool("clang++")}, cwd=tmp_path)
    assert b"clang version" in (tmp_path / "build/lib64/libascendcl.so").read_bytes()
    assert execute(client(tmp_path, tmp_path / "build"), tmp_path / "build/lib64").stdout == "100039 100039\n"


def test_a_library_that_lacks_a_symbol_is_refused(tmp_path):
    write(tmp_path, {"x.h": "int f(void);\nint g(void);\n", "cc": '#!/bin/sh\nexec gcc "$@" $EXTRA\n'})
    (tmp_path / "cc").chmod(0o755)
    env = {"CC": tmp_path / "cc", "EXTRA": "-fvisibility=hidden"}
    done = stubgen("build", "x.h", "--library", "x", env=env, cwd=tmp_path, status=2)
    assert "libx.so did not link as planned: f is missing; g is missing" in done.stderr


def test_progress_shows_on_a_terminal(tmp_path):
    slow = write(tmp_path, {"cc": '#!/bin/sh\nsleep 0.1\nexec gcc "$@"\n'}) / "cc"
    slow.chmod(0o755)
    reader, terminal = pty.openpty()
    command = [sys.executable, "-m", "stubgen", "build"]
    subprocess.run(command, cwd=tmp_path, env={**os.environ, "CC": slow}, stderr=terminal, check=True)
    assert b"compiling and linking" in os.read(reader, 1 << 16)


def test_awkward_paths(tmp_path):
    folder = tmp_path / 'it\'s "$HOME" 中文, (a);b#'
    shutil.copytree(HEADERS, folder / "in")
    stubgen("build", folder / "in", "-o", folder / "out", env={"LC_ALL": "C", "TMPDIR": folder})
    script = '. "$1/out/set_env.sh" && printf %s "$ASCEND_HOME_PATH" && make -sB -C "$1/out/src"'
    assert run("bash", "-c", script, "bash", folder).stdout == str(folder / "out")
    assert client(tmp_path, folder / "out").exists()


@pytest.mark.parametrize("command", ["build", "check", "dump", "run", "env", "doctor"])
def test_help_has_an_example(command):
    assert f"stubgen {command}" in stubgen(command, "--help").stdout.partition("example")[2]


def test_a_mistyped_command_gets_a_suggestion():
    assert "did you mean 'build'" in stubgen("biuld", status=2).stderr
