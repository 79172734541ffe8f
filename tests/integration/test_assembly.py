"""Stubs without a compiled definition: from a manifest, and where the compiler refuses one."""

import signal

import pytest
from support import HOST, OTHER, compile_to, dynamic, execute, exports, imports, stubgen, write

HEADER = """
#include <memory>
#include <string>
#include <vector>
namespace ge { using Status = unsigned; }
struct Pair { long a, b; };
struct Point { double x, y; };
struct Triple { double x, y, z; };
struct Big { long a[9]; };
struct Builder {
    Builder();
    Builder &set(int value);
    const std::string &name() const;
    long first, second;
};
ge::Status status();
Pair pair(long a, long b, long c);
Point point(double x, double y);
Triple triple(double x, double y, double z);
Big big();
Big &shared();
std::string text();
std::vector<int> numbers();
std::shared_ptr<Big> pointer();
"""
CLIENT = r"""
#include <x.h>
#include <cstdio>
#include <cstring>
#include <new>
int main() {
    alignas(Builder) char storage[sizeof(Builder)];
    memset(storage, 1, sizeof storage);
    Builder *builder = new (storage) Builder;
    std::string grown = text();
    grown += "long enough to leave the short buffer";
    shared().a[8] = 5;
    printf("%x %ld %g %g ", status(), pair(1, 2, 3).b, point(1, 2).y, triple(1, 2, 3).z);
    printf("%ld %ld %ld %d ", big().a[8], shared().a[8], builder->second, &builder->set(1) == builder);
    printf("'%s' %zu '%s' ", builder->name().c_str(), grown.size(), text().c_str());
    printf("%zu %d\n", numbers().size(), !pointer());
}
"""


@pytest.mark.parametrize("abi", [0, 1])
@pytest.mark.parametrize("arch", [HOST, OTHER])
def test_every_kind_of_result_is_the_same_without_the_header(tmp_path, arch, abi):
    write(tmp_path, {"x.h": HEADER})
    options = ["x.h", "--library", "x", "--cxx-abi", abi, "--arch", arch]
    stubgen("build", *options, "-o", "typed", cwd=tmp_path)
    stubgen("dump", *options, "-o", "x.json", cwd=tmp_path)
    stubgen("build", "x.json", "--arch", arch, "-o", "erased", cwd=tmp_path)
    assert not list(tmp_path.glob("erased/src/*.cpp"))
    flags = [f"-D_GLIBCXX_USE_CXX11_ABI={abi}", f"-I{tmp_path}", f"-L{tmp_path}/typed/lib64", "-lx"]
    program = compile_to(tmp_path / "client", CLIENT, *flags, language="c++", arch=arch)
    for folder in ("typed", "erased"):
        done = execute(program, tmp_path / folder / "lib64", arch=arch)
        assert done.stdout == "ffffffff 0 0 0 0 5 0 1 '' 37 '' 0 1\n"
        assert len(done.stderr.splitlines()) == 12 and "Builder::set(int)" in done.stderr


@pytest.mark.parametrize("arch", [HOST, OTHER])
def test_a_function_of_unknown_type_names_itself_and_aborts(tmp_path, arch):
    real = compile_to(
        tmp_path / "real/libx.so", "int first(void) { return 0; } int second(void) { return 0; }", arch=arch
    )
    stubgen("build", real, "--arch", arch, cwd=tmp_path)
    program = compile_to(tmp_path / "client", "int second(void); int main() { return second(); }", real, arch=arch)
    done = execute(
        program, tmp_path / "build/lib64", arch=arch, env={"STUBGEN_ON_CALL": "quiet"}, status=-signal.SIGABRT
    )
    assert done.stderr.startswith("stubgen: second has no result that is safe to return")


def test_a_stubs_own_calls_are_not_reported_as_the_programs(tmp_path):
    headers = {
        "graph/name.h": "#pragma once\nnamespace ge { struct Name { Name(); ~Name(); int x; }; }\n",
        "parser/onnx_parser.h": '#include "graph/name.h"\nnamespace ge { Name Parse(); extern Name last; }\n',
    }
    stubgen("build", write(tmp_path / "include", headers), cwd=tmp_path)
    source = "#include <parser/onnx_parser.h>\nint main() { return (new auto(ge::Parse()))->x; }"
    flags = [f"-I{tmp_path}/include", f"-L{tmp_path}/build/lib64", "-lfmk_onnx_parser", "-lgraph"]
    program = compile_to(tmp_path / "client", source, "-std=c++17", *flags, language="c++")
    (line,) = execute(program, tmp_path / "build/lib64").stderr.splitlines()
    assert "ge::Parse()" in line


def test_a_library_needs_the_sibling_whose_code_it_uses_and_loads_without_any(tmp_path):
    profile = "".join(f'[[rule]]\nheaders = ["{name}.h"]\nlibraries = ["{name}"]\n' for name in "ab")
    write(
        tmp_path,
        {
            "p.toml": profile,
            "a/a.h": "#pragma once\nstruct A { A(); ~A(); };\n",
            "b/b.h": "#include <a.h>\nA make();\n",
        },
    )
    stubgen("build", "a", "b", "--profile", "p.toml", cwd=tmp_path)
    assert "liba.so" in dynamic(tmp_path / "build/lib64/libb.so", "NEEDED")

    stubgen("build", "b", "-I", "a", "--profile", "p.toml", cwd=tmp_path)
    library = tmp_path / "build/lib64/libb.so"
    assert exports(library) == {"_Z4makev"} and not any(name.startswith("_ZN1A") for name in imports(library))


@pytest.fixture
def picky(tmp_path):
    """A compiler that refuses the generated definition of any function with a parameter named `refused`."""
    script = '#!/bin/sh\n[ ! -f x.cpp ] || sed -i "s/int refused/int 1/" x.cpp\nexec g++ "$@"\n'
    write(tmp_path, {"picky": script}).joinpath("picky").chmod(0o755)
    return {"CXX": tmp_path / "picky"}


def test_a_definition_that_does_not_compile_keeps_its_symbol(tmp_path, picky):
    write(tmp_path, {"x.h": "namespace n {\nint fine();\nint odd(int refused);\n}\n"})
    done = stubgen("build", "x.h", "--library", "x", cwd=tmp_path, env=picky)
    assert "x.h:3: int odd(int refused) is stubbed in assembly" in done.stderr
    assert exports(tmp_path / "build/lib64/libx.so") == {"_ZN1n4fineEv", "_ZN1n3oddEi"}


def test_a_vtable_that_cannot_be_made_is_an_error(tmp_path, picky):
    write(tmp_path, {"x.h": "namespace n { int fine(); }\nstruct S {\n  virtual int key(int refused);\n};\n"})
    command = ["build", "x.h", "--library", "x"]
    assert "x.h:3: error: cannot stub int S::key" in stubgen(*command, cwd=tmp_path, env=picky, status=2).stderr
    stubgen(*command, "--keep-going", cwd=tmp_path, env=picky, status=1)
    assert exports(tmp_path / "build/lib64/libx.so") == {"_ZN1n4fineEv"}
