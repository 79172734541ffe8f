"""The ways in which other builds find the stubs."""

import shlex
import shutil

import pytest
from support import (
    HEADERS,
    HOST,
    OTHER,
    ROOT,
    STRICT,
    compile_to,
    dynamic,
    execute,
    exports,
    run,
    snapshot,
    stubgen,
    write,
)

MAIN = '#include <acl/acl.h>\n#include <stdio.h>\nint main() { printf("%d\\n", aclInit(0)); return 0; }\n'
ATB_MAIN = "#include <atb/atb_infer.h>\n#include <cstdio>\n"
ATB_MAIN += 'int main() { printf("%zu\\n", atb::Utils::GetAtbVersion().size()); }\n'
TOOLS = [(compiler, linker) for compiler in ("gcc", "clang") for linker in ("bfd", "lld")]


@pytest.fixture(scope="module")
def wide(tmp_path_factory):
    """An SDK with C++ families, in a folder with a space in its name."""
    folder = tmp_path_factory.mktemp("wide")
    graph = "#include <string>\nnamespace ge { std::string Name(); }\n"
    headers = {
        "graph/graph.h": graph,
        "ge/ge_ir_build.h": "namespace ge { int Build(); }\n",
        "parser/onnx_parser.h": "namespace ge { int Parse(); }\n",
    }
    stubgen("build", HEADERS, ROOT / "tests/fixtures/atb", write(folder / "include", headers), "-o", folder / "the sdk")
    return folder / "the sdk"


@pytest.mark.parametrize(
    ("includes", "folders", "libraries"),
    [
        ("include include/aclnn acllib/include", "lib64", "ascendcl nnopbase opapi acl_op_compiler"),
        ("include", "lib64", "ascendcl acl_op_compiler fmk_onnx_parser"),
        ("include opp", "acllib/lib64 compiler/lib64", "ascendcl graph ge_compiler graph_base opsproto"),
        ("acllib/include runtime/include", "runtime/lib64/stub", "ascendcl"),
        ("nnal/atb/cxx_abi_0/include include", "lib64 nnal/atb/cxx_abi_0/lib", "atb ascendcl"),
        (f"{HOST}-linux/include", f"{HOST}-linux/devlib compiler/lib64/stub devlib/{HOST}", "ascendcl"),
    ],
    ids=["llama.cpp", "onnxruntime", "OpenCV", "samples", "ATB", "devlib"],
)
def test_builds_that_look_for_an_install(tmp_path, wide, includes, folders, libraries):
    assert all((wide / name).is_dir() for name in f"{includes} {folders}".split())
    flags = [f"-I{wide / name}" for name in includes.split()] + [f"-L{wide / name}" for name in folders.split()]
    program = compile_to(
        tmp_path / "client", MAIN, *flags, "-Wl,--no-as-needed", *(f"-l{n}" for n in libraries.split())
    )
    assert execute(program, *(wide / name for name in folders.split())).stdout == "100039\n"


def environment(shell, script, **options):
    return dict(
        line.split("=", 1)
        for line in run(shell, "-euc", f"{script}\nenv", **options).stdout.splitlines()
        if "=" in line
    )


@pytest.mark.parametrize("shell", ["bash", "dash"])
def test_set_env(tmp_path, wide, shell):
    (tmp_path / "link").symlink_to(wide)
    found = environment(shell, ". link/set_env.sh; . ./link/set_env.sh", cwd=tmp_path, env={"PKG_CONFIG_PATH": "/x"})
    assert found["ASCEND_HOME_PATH"] == found["ASCEND_TOOLKIT_HOME"] == found["CMAKE_PREFIX_PATH"] == str(wide)
    assert found["ASCEND_OPP_PATH"] == f"{wide}/opp"
    assert found["ATB_HOME_PATH"] == f"{wide}/nnal/atb/cxx_abi_1"
    assert found["PKG_CONFIG_PATH"] == f"{wide}/lib64/pkgconfig:/x"
    assert "LD_LIBRARY_PATH" not in found


def test_set_env_picks_an_abi(tmp_path, wide):
    assert environment("bash", ". ./set_env.sh --cxx_abi=0", cwd=wide)["ATB_HOME_PATH"].endswith("cxx_abi_0")
    write(tmp_path, {"torch.py": "def compiled_with_cxx11_abi(): return False\n"})
    assert environment("bash", ". ./set_env.sh", cwd=wide, env={"PYTHONPATH": tmp_path})["ATB_HOME_PATH"].endswith("_0")
    assert "not 2" in run("bash", "-c", ". ./set_env.sh --cxx_abi=2", cwd=wide, status=2).stderr


def cmake(folder, sdk, source, target, *options, status=0):
    lists = f"""cmake_minimum_required(VERSION 3.13)
    project(client {"CXX" if source.endswith("pp") else "C"})
    find_package(CANN REQUIRED)
    add_library(inner STATIC {source})
    target_link_libraries(inner PRIVATE {target})
    file(WRITE empty.{source} "")
    add_executable(client empty.{source})
    target_link_libraries(client PRIVATE inner)"""
    write(folder, {"CMakeLists.txt": lists, "main.c": MAIN, "main.cpp": ATB_MAIN})
    done = run("cmake", "-B", "out", f"-DCMAKE_PREFIX_PATH={sdk}", *options, cwd=folder, status=status)
    if status:
        return done.stderr
    run("cmake", "--build", folder / "out")
    assert dynamic(folder / "out/client", "RUNPATH") == dynamic(folder / "out/client", "RPATH") == []
    return folder / "out/client"


@pytest.mark.parametrize(("compiler", "linker"), TOOLS)
def test_cmake(tmp_path, wide, compiler, linker):
    options = f"-DCMAKE_C_COMPILER={compiler}", f"-DCMAKE_EXE_LINKER_FLAGS=-fuse-ld={linker}"
    program = cmake(tmp_path, wide, "main.c", "CANN::ascendcl CANN::hccl", *options)
    assert execute(program, wide / "lib64").stdout == "100039\n"


@pytest.mark.parametrize("abi", [0, 1])
def test_cmake_targets_carry_the_abi(tmp_path, wide, abi):
    program = cmake(tmp_path, wide, "main.cpp", "CANN::atb", f"-DCANN_CXX_ABI={abi}")
    assert execute(program, wide / f"nnal/atb/cxx_abi_{abi}/lib").stdout == "0\n"


def test_cmake_cross_build(tmp_path, sdk, two_architectures):
    cross = [
        "-DCMAKE_SYSTEM_NAME=Linux",
        f"-DCMAKE_SYSTEM_PROCESSOR={OTHER}",
        f"-DCMAKE_C_COMPILER={OTHER}-linux-gnu-gcc",
    ]
    program = cmake(tmp_path / "a", two_architectures, "main.c", "CANN::ascendcl_loader", *cross)
    assert execute(program, arch=OTHER).stdout == "100039\n"
    assert "Wrong architecture" in cmake(tmp_path / "b", sdk, "main.c", "CANN::ascendcl", *cross, status=1)


@pytest.mark.parametrize(("compiler", "linker"), TOOLS)
def test_pkg_config(tmp_path, wide, compiler, linker):
    env = {"PKG_CONFIG_PATH": wide / "lib64/pkgconfig"}
    flags = shlex.split(run("pkg-config", "--cflags", "--libs", "ascendcl", "graph", env=env).stdout)
    assert "-D_GLIBCXX_USE_CXX11_ABI=0" in flags
    run(compiler, f"-fuse-ld={linker}", write(tmp_path, {"main.c": MAIN}) / "main.c", *flags, "-o", tmp_path / "client")
    assert execute(tmp_path / "client", wide / "lib64").stdout == "100039\n"


def test_a_library_of_weak_functions_is_not_dropped(tmp_path):
    write(tmp_path, {"w.h": "int maybe(void) __attribute__((weak));\n"})
    stubgen("build", "w.h", "--library", "w", cwd=tmp_path)
    flags = run("pkg-config", "--cflags", "--libs", tmp_path / "build/lib64/pkgconfig/w.pc").stdout.split()
    program = compile_to(
        tmp_path / "client", "#include <w.h>\nint main() { return maybe(); }", "-Wl,--as-needed", *flags
    )
    assert "libw.so" in dynamic(program, "NEEDED")


@pytest.mark.parametrize(("cc", "cxx"), [("gcc", "g++"), ("clang", "clang++")])
def test_the_makefile_builds_the_same_libraries_without_warnings(tmp_path, wide, cc, cxx):
    shutil.copytree(wide, tmp_path / "out", symlinks=True)
    run("make", "-j2", "-B", "-C", tmp_path / "out/src", f"CC={cc}", f"CXX={cxx}", f"CFLAGS={' '.join(STRICT)}")
    for library in wide.glob(f"{HOST}-linux/devlib/linux/**/*.so"):
        rebuilt = tmp_path / "out" / library.relative_to(wide)
        assert (exports(rebuilt), dynamic(rebuilt, "SONAME")) == (exports(library), [library.name])


def test_sources_only_then_make_then_stubgen_again(tmp_path, two_architectures):
    options = ["--arch", HOST, "--arch", OTHER, "--loader"]
    stubgen("build", *options, "--sources-only", cwd=tmp_path)
    assert not any(name.endswith((".so", ".a")) for name in snapshot(tmp_path / "build"))
    run("make", "-j2", "-C", tmp_path / "build/src", f"CFLAGS={' '.join(STRICT)}")
    run("make", "-C", tmp_path / "build/src", "clean")
    assert snapshot(tmp_path / "build").keys() == snapshot(two_architectures).keys()
    program = compile_to(
        tmp_path / "client", MAIN, f"-I{tmp_path}/build/include", f"-L{tmp_path}/build/lib64", "-lascendcl"
    )
    assert execute(program, tmp_path / "build/lib64").stdout == "100039\n"
    stubgen("build", *options, cwd=tmp_path)
    assert snapshot(tmp_path / "build") == snapshot(two_architectures)
