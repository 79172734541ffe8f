"""Headers that others wrote: the torch-npu wheels', held against clang, and Debian's, against their libraries."""

import json
import re
from pathlib import Path

import pytest
from support import HOST, compile_to, execute, exports, imports, missing, run, stubgen

VERSIONS = ["2.5.1", "2.13.0"]
SYSTEM = Path("/usr/include")


def declared_by_clang(headers, *flags):
    """The functions and extern variables that these files declare and do not define, from clang's own syntax tree."""
    current = [None]

    def place(node):  # the dump names a file only where it changes
        if "offset" in node:
            node["file"] = current[0] = node.get("file", current[0])
        return node

    source = "".join(f'#include "{header}"\n' for header in headers)
    dump = run("clang", *flags, "-w", "-fsyntax-only", "-Xclang", "-ast-dump=json", "-", input=source).stdout
    wanted, declared, defined = {header.resolve() for header in headers}, set(), set()
    nodes = json.loads(dump, object_hook=place)["inner"]
    for node in nodes:
        nodes += node.get("inner", []) if node["kind"] == "LinkageSpecDecl" else []
        if "mangledName" in node and not node.get("isImplicit"):
            has_body = any(part["kind"] == "CompoundStmt" for part in node.get("inner", []))
            is_symbol = node["kind"] == "FunctionDecl" or node.get("storageClass") == "extern"
            if is_symbol and Path(node["loc"].get("expansionLoc", node["loc"])["file"]).resolve() in wanted:
                (defined if has_body else declared).add(node["mangledName"])
    return declared - defined


def all_exports(output):
    return {name for library in (output / "lib64").glob("*.so") for name in exports(library)}


@pytest.fixture(scope="module", params=VERSIONS)
def wheel(request, torch_npu, tmp_path_factory):
    package, output = torch_npu(request.param), tmp_path_factory.mktemp("wheel")
    done = stubgen("build", package / "include", "-o", output, "--json")
    assert "assembly" not in done.stderr
    return package, output, json.loads(done.stdout)


def test_the_c_names_of_a_wheel_are_those_that_clang_finds(wheel):
    package, output, _ = wheel
    roots = [package / "include/third_party" / name / "inc" for name in ("acl", "hccl")]
    headers = sorted([*roots[0].glob("acl/**/*.h"), *roots[0].glob("profiling/*.h"), *roots[1].glob("hccl/*.h")])
    flags = ["-xc++", "-std=c++17", "-DENABLE_DVPP_INTERFACE", *(f"-I{root}" for root in (*roots, package / "include"))]
    expected = declared_by_clang([roots[0] / "acl/acl.h", *headers], *flags)
    cxx_libraries = [output / f"lib64/lib{name}.so" for name in ("graph", "graph_base", "ge_runner", "ge_compiler")]
    assert len(expected) > 600
    assert all_exports(output).difference(*map(exports, cxx_libraries)) == expected


def test_each_generation_has_its_own_libraries(wheel):
    _, output, result = wheel
    assert {"aclInit", "aclrtCreateStream", "aclmdlExecute"} <= exports(output / "lib64/libascendcl.so")
    is_split = (output / "include/acl/acl_base_rt.h").exists()
    assert result["generation"] == ("8.5" if is_split else "8.0")
    assert (output / "lib64/libacl_rt.so").exists() == is_split
    if is_split:
        assert "aclmdlExecute" in exports(output / "lib64/libacl_mdl.so") - exports(output / "lib64/libacl_rt.so")


def test_the_ge_symbols_that_a_wheel_imports_and_declares_are_defined(wheel):
    package, output, _ = wheel
    root = package / "include/third_party/acl/inc"
    headers = ["ge/ge_api.h", "ge/ge_ir_build.h", *(f"graph/{path.name}" for path in sorted(root.glob("graph/*.h")))]
    flags = ["-D_GLIBCXX_USE_CXX11_ABI=0", f"-I{root}", f"-I{package}/include", "-std=c++17", "-fsyntax-only", "-w"]
    dumping = ["-Xclang", "-ast-dump=json", "-Xclang", "-ast-dump-filter=ge::"]
    dump = run("clang", "-xc++", *flags, *dumping, "-", input="".join(f"#include <{name}>\n" for name in headers))
    declared = set(re.findall(r'"mangledName": "(\w+)"', dump.stdout))
    wanted = declared & {name for binary in package.rglob("*.so") for name in imports(binary) if "2ge" in name}
    assert len(wanted) > 10
    assert wanted <= all_exports(output)


ZLIB = """#include <string.h>
#include <zlib.h>
int main(void) { return crc32(0, (const Bytef *)"123456789", 9) == 0xcbf43926 ? 42 : 1; }"""
SQLITE = """#include <sqlite3.h>
int main(void) {
    sqlite3 *db = 0; sqlite3_stmt *query = 0;
    sqlite3_open(":memory:", &db); sqlite3_prepare_v2(db, "select 6 * 7", -1, &query, 0); sqlite3_step(query);
    return sqlite3_version[0] == '3' ? sqlite3_column_int(query, 0) : 1;
}"""
PNG = """#include <png.h>
int main(void) { png_byte bytes[4] = {0, 0, 0, 42}; return png_sig_cmp(bytes, 0, 4) ? (png_get_uint_32)(bytes) : 1; }"""
LEVELDB = """#include <leveldb/db.h>
int main() {
    leveldb::Options options; options.create_if_missing = true;
    leveldb::DB *db = nullptr; std::string value;
    if (!leveldb::DB::Open(options, "db", &db).ok() || !db) return 1;
    db->Put({}, "answer", "42"); db->Get({}, "answer", &value); delete db;
    return std::stoi(value);
}"""
SNAPPY = """#include <snappy.h>
int main() {
    std::string text(42, 'x'), packed, back;
    snappy::Compress(text.data(), text.size(), &packed);
    return snappy::Uncompress(packed.data(), packed.size(), &back) ? back.size() : 1;
}"""


def installed(pattern):
    return sorted(SYSTEM.glob(pattern)) or missing(pattern)


@pytest.mark.parametrize(
    ("name", "headers", "language", "client"),
    [
        ("z", "zlib.h", "c", ZLIB),
        ("sqlite3", "sqlite3.h", "c", SQLITE),
        ("png16", "libpng16", "c", PNG),
        ("leveldb", "leveldb", "c++", LEVELDB),
        ("snappy", "snappy*.h", "c++", SNAPPY),
    ],
    ids=["zlib", "sqlite3", "libpng", "leveldb", "snappy"],
)
def test_a_client_linked_on_a_stub_computes_on_the_real_library(tmp_path, name, headers, language, client):
    output, real = tmp_path / "out", Path(f"/usr/lib/{HOST}-linux-gnu/lib{name}.so")
    assert stubgen("build", *installed(headers), "--library", name, "-o", output).stderr == ""
    if language == "c":
        declared = declared_by_clang(installed(headers.replace("libpng16", "libpng16/png.h")), "-xc", "-D_GNU_SOURCE")
        assert len(declared) > 50
        assert declared & exports(real) <= exports(output / f"lib64/lib{name}.so") <= declared
    flags = [f"-I{output}/include", f"-L{output}/lib64", f"-l{name}"]
    program = compile_to(tmp_path / "client", client, *flags, language=language)
    assert "stub" in execute(program, output / "lib64", status=1, cwd=tmp_path).stderr
    assert execute(program, real.parent, status=42, cwd=tmp_path).stderr == ""
