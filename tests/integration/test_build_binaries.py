"""Stubs from real libraries and from manifests."""

import os
import shutil
from pathlib import Path

import pytest
from support import (
    HEADERS,
    HOST,
    OTHER,
    compile_to,
    dynamic,
    execute,
    exports,
    missing,
    run,
    stubgen,
    symbol_rows,
    write,
)  # fmt: skip

from stubgen import StubgenError, build, check

SYSTEM = Path(f"/usr/lib/{HOST}-linux-gnu")
EVERY_KIND = """
int table[7] = {1}; __thread long slot; __attribute__((weak)) void optional(void) {}
int old(void) { return 1; } int current(void) { return 2; } void unversioned(void) {}
__asm__(".symver old, current@V1");
"""


def defined(library):
    return sorted(
        (name, kind.replace("IFUNC", "FUNC"), bind, 0 if "FUNC" in kind else size)
        for name, kind, bind, size, section in symbol_rows(library)
        if section != "UND" and bind != "LOCAL"
    )


def calling(tmp_path, output, source, *libraries, **options):
    flags = f"-L{output}/lib64", *(f"-l{name}" for name in libraries)
    return execute(compile_to(tmp_path / "app", source, *flags), output / "lib64", **options)


@pytest.mark.parametrize(
    ("name", "function"),
    [("libz.so.1", "inflateReset2"), ("libpng16.so.16", "png_sig_cmp"), ("libcrypto.so.3", "EVP_MD_fetch")],
)
def test_debian_libraries_keep_their_exports_and_versions(tmp_path, name, function):
    real = SYSTEM / name if (SYSTEM / name).exists() else missing(name)
    build(real, tmp_path / "out")
    stub = tmp_path / "out" / "lib64" / name
    assert defined(stub) == defined(real)
    assert dynamic(stub, "SONAME") == [name]
    assert set(dynamic(stub, "NEEDED")) <= {"libc.so.6", "ld-linux-aarch64.so.1"}
    source = f"int {function}(); int main(int n, char **v) {{ return n > 1 ? {function}() : 0; }}"
    on_stub, on_real = (compile_to(tmp_path / f"app{n}", source, library) for n, library in enumerate((stub, real)))
    assert sorted(symbol_rows(on_stub)) == sorted(symbol_rows(on_real))
    assert any(row[0].startswith(f"{function}@") for row in symbol_rows(on_stub))
    execute(on_stub, stub.parent, env={"LD_BIND_NOW": 1})
    assert check(tmp_path / "out", real).ok


def test_every_kind_survives_a_stripped_library_and_a_manifest(tmp_path):
    write(tmp_path, {"map": "V1 { global: table; slot; local: old; }; V2 { current; optional; } V1;"})
    real = compile_to(tmp_path / "real" / "libx.so.1", EVERY_KIND, "-s", f"-Wl,--version-script={tmp_path}/map")
    stubgen("dump", real, "-o", tmp_path / "x.manifest")
    assert str(tmp_path) not in (tmp_path / "x.manifest").read_text()
    for number, source in enumerate((real, tmp_path / "x.manifest")):
        build(source, tmp_path / str(number))
        assert defined(tmp_path / str(number) / "lib64" / "libx.so") == defined(real)


def test_links_become_aliases_and_outside_dependencies_are_cut(tmp_path):
    outside = compile_to(tmp_path / "liboutside.so", "void outside(){}")
    base = compile_to(tmp_path / "real" / "libbase.so.2", "void base(){}").rename(tmp_path / "real" / "libbase.so.2.7")
    (tmp_path / "real" / "libbase.so").symlink_to(base.name)
    shutil.copy(base, tmp_path / "real" / "libbase.so.2.7.1")
    compile_to(tmp_path / "real" / "libtop.so", "void top(){}", "-Wl,--no-as-needed", base, outside)
    result = build(tmp_path / "real", tmp_path / "out")
    assert {item.name: item.needs for item in result.libraries} == {"libbase.so.2": (), "libtop.so": ("libbase.so.2",)}
    for name in ("libbase.so", "libbase.so.2", "libbase.so.2.7", "libbase.so.2.7.1"):
        assert exports(tmp_path / "out" / "lib64" / name) == {"base"}


def test_libraries_decide_what_exists_and_headers_add_types(tmp_path):
    header = "typedef int aclError; aclError typed(void); aclError unreal(void); char *name(void);"
    write(tmp_path, {"x.h": header})
    real = compile_to(tmp_path / "libx.so", "void typed(){} void name(){} void secret(){}")
    result = build([real, tmp_path / "x.h"], tmp_path / "out")
    assert exports(tmp_path / "out" / "lib64" / "libx.so") == {"typed", "name", "secret"}
    assert any("unreal" in notice for notice in result.notices)
    calling(tmp_path, tmp_path / "out", header + "int main() { return typed() != 100039 || name(); }", "x")
    done = calling(tmp_path, tmp_path / "out", "int secret(); int main() { return secret(); }", "x", status=-6)
    assert "secret" in done.stderr


def test_cxx_headers_are_read_for_the_abi_of_their_library(tmp_path):
    header = "#include <string>\n#include <vector>\nstd::vector<std::string> split(const std::string &);\n"
    write(tmp_path, {"x.hpp": header})
    old = "-D_GLIBCXX_USE_CXX11_ABI=0"
    source = header + "std::vector<std::string> split(const std::string &s) { return {s}; }"
    build([compile_to(tmp_path / "libx.so", source, old, language="c++"), tmp_path / "x.hpp"], tmp_path / "out")
    flags = old, f"-L{tmp_path}/out/lib64", "-lx"
    app = compile_to(tmp_path / "app", header + 'int main() { return split("a").size(); }', *flags, language="c++")
    execute(app, tmp_path / "out" / "lib64")


def test_bundled_headers_and_name_patterns_are_the_fallback(tmp_path):
    names = ("aclInit", "drvBrandNew", "halve", "drvHdcMallocEx", "aclrtBrandNew")
    real = compile_to(tmp_path / "libx.so", "".join(f"void {name}(){{}}" for name in names))
    (library,) = build(real, tmp_path / "out").libraries
    assert library.untyped == 3
    source = "int aclInit(), drvBrandNew(); int main() { return aclInit(0) != 100039 || drvBrandNew() != 1; }"
    calling(tmp_path, tmp_path / "out", source, "x")


def test_stubs_from_a_manifest_fail_as_those_from_headers(sdk, tmp_path):
    stubgen("dump", HEADERS, "-o", tmp_path / "api.json")
    build(tmp_path / "api.json", tmp_path / "out")
    source = """#include <stdio.h>
    #include <acl/acl.h>
    #include <hccl/hccl.h>
    int main(void) {
        uint32_t count = 9;
        int status = aclrtGetDeviceCount(&count);
        printf("%d %u %d %p %d", status, count, HcclBarrier(0, 0), (void *)aclmdlCreateDesc(), !aclGetRecentErrMsg());
    }"""
    app = compile_to(tmp_path / "app", source, f"-I{HEADERS}", f"-L{sdk}/lib64", "-lascendcl", "-lhccl")
    assert execute(app, tmp_path / "out" / "lib64").stdout == execute(app, sdk / "lib64").stdout == "100039 0 5 (nil) 0"


def test_another_architecture_is_made_where_that_is_sound(tmp_path):
    source = "#include <cstdarg>\nstruct S; int table[4]; void say(const char *, va_list) {}"
    result = build(compile_to(tmp_path / "libx.so", source, language="c++"), tmp_path / "out", arch=OTHER)
    assert any("table" in notice for notice in result.notices)
    assert check(tmp_path / "out", compile_to(tmp_path / "real" / "libx.so", source, language="c++", arch=OTHER)).ok
    unsound = compile_to(tmp_path / "libx.so", source + "void both(va_list, S *, S *) {}", language="c++")
    with pytest.raises(StubgenError, match="va_list"):
        build(unsound, tmp_path / "out", arch=OTHER)


def test_headers_settle_the_size_of_data_on_another_architecture(tmp_path):
    write(tmp_path, {"x.h": "#include <pthread.h>\nextern pthread_mutex_t lock;"})
    source = "#include <pthread.h>\npthread_mutex_t lock;"
    build([compile_to(tmp_path / "libx.so", source), tmp_path / "x.h"], tmp_path / "out", arch=OTHER)
    assert check(tmp_path / "out", compile_to(tmp_path / "real" / "libx.so", source, arch=OTHER)).ok


def test_a_stub_does_not_replace_the_templates_of_other_libraries(tmp_path):
    source = "#include <string>\nint %s(int n) { return std::stoi(std::to_string(n)); }"
    real = compile_to(tmp_path / "real" / "libgraph.so", source % "theirs", language="c++")
    build(real, tmp_path / "out")
    later = compile_to(tmp_path / "libown.so", source % "own", language="c++")
    flags = "-Wl,--no-as-needed", real, later
    app = compile_to(tmp_path / "app", "int own(int); int main() { return own(42); }", *flags, language="c++")
    execute(app, tmp_path / "out" / "lib64", tmp_path, status=42)
    assert check(tmp_path / "out", real).ok


def test_files_that_are_no_libraries(tmp_path):
    whole = compile_to(tmp_path / "lib" / "libgood.so", "void f(){}").read_bytes()
    bad = {"libcut.so": whole[:2000], "libscript.so": "GROUP ( libc.so.6 )", "libar.so": "!<arch>\n", "libnil.so": ""}
    write(tmp_path / "lib", bad)
    (tmp_path / "lib" / "libgone.so").symlink_to("nowhere")
    causes = {"cut": "truncated", "script": "linker script", "ar": "archive", "nil": "empty", "gone": "dangling"}
    for name, cause in causes.items():
        done = stubgen("build", tmp_path / "lib" / f"lib{name}.so", "-o", tmp_path / "out", status=2)
        assert cause in done.stderr
        assert done.stderr.count("\n") == 1
    stubgen("build", tmp_path / "lib", "-o", tmp_path / "out", status=2)
    assert not (tmp_path / "out").exists()
    result = build(tmp_path / "lib", tmp_path / "out", keep_going=True)
    assert (len(result.left_out), [library.name for library in result.libraries]) == (5, ["libgood.so"])


def test_two_different_libraries_of_one_name(tmp_path):
    for side in "ab":
        compile_to(tmp_path / "lib" / side / "libx.so", f"void {side}(){{}}")
    with pytest.raises(StubgenError, match=r"a different libx\.so"):
        build(tmp_path / "lib", tmp_path / "out")


@pytest.mark.parametrize(
    ("old", "new"),
    [(b"placeholder", b'x"\n.err\n#  '), (b"placeholder", b"a;b-c,d e*f"), (b"libname.so", b"../../x.so"),
     (b"libname.so", b"-Wl,-v,.so"), (b"VERSION_1", b"V{*;};/*1")],
)  # fmt: skip
def test_names_stay_data(tmp_path, old, new):
    write(tmp_path, {"map": "VERSION_1 { global: *; };"})
    real = compile_to(tmp_path / "libname.so", "void placeholder(){}", f"-Wl,--version-script={tmp_path}/map")
    real.write_bytes(real.read_bytes().replace(old, new))
    for command in (["build", "-o", tmp_path / "out"], ["dump", "-o", tmp_path / "out"]):
        done = stubgen(*command, real, status=2)
        assert "not usable" in done.stderr
        assert done.stderr.count("\n") == 1
    assert not (tmp_path / "out").exists()


def test_dump_replaces_only_a_manifest(tmp_path):
    real = compile_to(tmp_path / "libx.so", "void f(){}")
    write(tmp_path, {"package.json": "{}"})
    for precious in (real, tmp_path / "package.json", tmp_path):
        assert "left alone" in stubgen("dump", real, "-o", precious, status=2).stderr
    stubgen("dump", real, "-o", tmp_path / "api.json")
    first = (tmp_path / "api.json").read_text()
    stubgen("dump", tmp_path / "absent.so", "-o", tmp_path / "api.json", status=2)
    stubgen("dump", tmp_path / "api.json", "-o", tmp_path / "api.json")
    assert (tmp_path / "api.json").read_text() == first == stubgen("dump", real).stdout
    assert sorted(os.listdir(tmp_path)) == ["api.json", "libx.so", "package.json"]


def test_a_changed_library_is_built_again(tmp_path):
    for name in ("before", "after"):
        real = compile_to(tmp_path / "lib" / "libx.so", f"void {name}(){{}}")
        run("sleep", "0.05")
        build(real.parent, tmp_path / "out")
        assert exports(tmp_path / "out" / "lib64" / "libx.so") == {name}


def test_an_output_folder_brings_its_headers(sdk, tmp_path):
    build(sdk, tmp_path / "out")
    source = "#include <acl/acl.h>\nint main(void) { return aclInit(0) != ACL_ERROR_COMPILING_STUB_MODE; }"
    app = compile_to(tmp_path / "app", source, f"-I{tmp_path}/out/include", f"-L{tmp_path}/out/lib64", "-lascendcl")
    execute(app, tmp_path / "out" / "lib64")
