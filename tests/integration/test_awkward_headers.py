"""Headers that use the languages' odd corners. Their stubs must be exact, compile without a warning, and work."""

import re
from pathlib import Path

import pytest
from support import HOST, OTHER, ROOT, STRICT, compile_to, execute, exports, run, stubgen, symbol_rows, tool, write

C = Path(__file__).parent / "awkward_c"
CXX = Path(__file__).parent / "awkward_cxx"
SHARED = ROOT.parent / "shared/inputs/awkward"
COMPILERS = {"gcc": {"CC": "gcc", "CXX": "g++"}, "clang": {"CC": "clang", "CXX": "clang++"}}


def build_strictly(output, *arguments, compiler="gcc"):
    """Read the headers, and let make compile the sources with every warning an error."""
    variables = {name: tool(program) for name, program in COMPILERS[compiler].items()}
    stubgen("build", *arguments, "--sources-only", "-o", output, env=variables)
    run("make", "-C", output / "src", f"CFLAGS={' '.join(STRICT)}", env=variables)
    return output / "lib64"


@pytest.mark.skipif(not SHARED.is_dir(), reason="the shared inputs are not beside the checkout")
def test_the_shared_set_gives_exactly_its_exports(tmp_path):
    library = build_strictly(tmp_path, SHARED / "include", "--library", "awkward") / "libawkward.so"
    assert exports(library) == set((SHARED / "exports.txt").read_text().split())
    sizes = {name: size for name, kind, _, size, _ in symbol_rows(library) if kind == "OBJECT"}
    assert sizes == {"awk_counter": 4, "awk_table": 16}


@pytest.mark.parametrize("compiler", COMPILERS)
def test_c_headers_give_exactly_their_names(tmp_path, compiler):
    libraries = build_strictly(tmp_path / "out", C, "--library", "odd", compiler=compiler)
    names = {name for path in C.rglob("*.*") for name in re.findall(r"\bc_\w+", path.read_text())}
    assert exports(libraries / "libodd.so") == names | {"c_pasted"}
    client = """#include <assert.h>
        #include <declarators.h>
        #include <extensions.h>
        int main(void) {
            assert(c_state() == STATE_ERROR && !c_big().bytes[99] && !c_nested().inner.y && c_precise() == 0);
            assert(!c_rows() && !c_third[2] && !c_open[0] && ++c_errno == 1 && !c_hook && malloc(1));
        }"""
    execute(compile_to(tmp_path / "client", client, f"-I{C}", f"-L{libraries}", "-lodd"), libraries)


@pytest.mark.parametrize(("compiler", "arch", "abi"), [("gcc", HOST, 0), ("clang", HOST, 1), ("gcc", OTHER, 1)])
def test_a_cxx_client_subclasses_throws_and_makes_virtual_calls(tmp_path, compiler, arch, abi):
    options = ["--library", "kit", "--profile", CXX / "profile.toml", "--arch", arch, "--cxx-abi", abi]
    libraries = build_strictly(tmp_path / "out", CXX, *options, compiler=compiler)
    flags = [f"-I{CXX}", f"-D_GLIBCXX_USE_CXX11_ABI={abi}", f"-L{libraries}", "-lkit"]
    program = compile_to(tmp_path / "client", (CXX / "client.cpp").read_text(), *flags, language="c++", arch=arch)
    assert execute(program, libraries, arch=arch).stdout == "done\n"
    without_symbol = (
        "inlined",
        "constant",
        "deleted",
        "hidden",
        "unnamed",
        "befriended",
        "limit",
        "shared",
        "Defaulted",
    )
    exported = exports(libraries / "libkit.so")
    assert not [name for name in exported for word in without_symbol if f"{len(word)}{word}" in name]
    assert "_ZNK3kit5Shape4areaEv" not in exported


def test_a_hidden_virtual_function_still_fills_its_vtable(tmp_path):
    header = (
        'struct Node { Node(); virtual int size(); private: __attribute__((visibility("hidden"))) virtual int id(); };'
    )
    libraries = build_strictly(tmp_path / "out", write(tmp_path / "in", {"node.h": header}), "--library", "node")
    assert "_ZN4Node2idEv" not in exports(libraries / "libnode.so")
    client = header + "int main() { Node *node = new Node; return node->size(); }"
    execute(compile_to(tmp_path / "client", client, f"-L{libraries}", "-lnode", language="c++"), libraries)


OPERATION = """#pragma once
#include <string>
#include "acl/acl.h"
namespace atb {
using Status = int32_t;
class Operation { public: virtual ~Operation() = default; virtual std::string GetName() const = 0; };
template <typename Param> Status CreateOperation(const Param &param, Operation **operation);
Status Rename(Operation *operation, const std::string &name, aclrtStream stream = nullptr);
}"""
PARAMS = """#pragma once
namespace atb {
namespace infer { struct SliceParam { struct InnerParam {}; }; struct Other {}; }
namespace train { struct GradParam {}; }
}"""
ATB_CLIENT = """#include "atb/operation.h"
#include "atb/params.h"
int main() {
    atb::Operation *operation = nullptr;
    return CreateOperation(atb::infer::SliceParam(), &operation) + CreateOperation(atb::train::GradParam(), &operation)
        + atb::Rename(operation, "name") + (aclInit(nullptr) == 100039);
}"""


def test_atb_is_built_for_both_abis_with_an_instance_for_each_param(tmp_path):
    headers = write(tmp_path / "include", {"atb/operation.h": OPERATION, "atb/params.h": PARAMS})
    output = tmp_path / "out"
    stubgen("build", headers, ROOT / "headers/acl", "-o", output)
    for abi in (0, 1):
        home = output / f"nnal/atb/cxx_abi_{abi}"
        (instance,) = (name for name in exports(home / "lib/libatb.so") if "CreateOperation" in name)
        assert "SliceParam" in instance and "GradParam" in "".join(exports(home / "lib/libatb_train.so"))
        flags = [f"-D_GLIBCXX_USE_CXX11_ABI={abi}", f"-I{home}/include", f"-I{output}/include", f"-L{home}/lib"]
        flags += [f"-L{output}/lib64", "-latb", "-latb_train", "-lascendcl"]
        program = compile_to(tmp_path / "client", ATB_CLIENT, *flags, language="c++")
        execute(program, home / "lib", output / "lib64", status=3 * 4 + 1)
