"""`stubgen check --for`: miniatures of what goes wrong between a client and an install."""

import shutil
import zipfile

import pytest
from support import HEADERS, OTHER, compile_to, execute, run, stubgen, write

from stubgen import StubgenError, check

CALLS_INIT = "int aclInit(const char *); int main(void) { return aclInit(0) != 100039; }"
ATB = "namespace atb { struct Old; struct New; template <class T> int CreateOperation(const T *); }\n"
ATB_HAS = "template <> int atb::CreateOperation(const atb::%s *) { return 0; }\n"


def found(target, client):
    return [(finding.kind, finding.demangled) for finding in check(target, clients=client).findings]


def on_stubs(path, sdk, *flags, source=CALLS_INIT):
    return compile_to(path, source, f"-L{sdk}/lib64", "-lascendcl", *flags)


def wheel(path, files):
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in files.items():
            archive.writestr(name, content if isinstance(content, (str, bytes)) else content.read_bytes())
    return path


def test_a_sound_client_passes_on_every_kind_of_input(sdk, tmp_path):
    app = on_stubs(tmp_path / "app", sdk)
    stubgen("dump", sdk, "-o", tmp_path / "api.json")
    for target in (sdk, sdk / "lib64", HEADERS, tmp_path / "api.json"):
        stubgen("check", "--for", app, target)


@pytest.mark.parametrize("tags", ["--enable-new-dtags", "--disable-new-dtags"])
def test_a_stub_folder_in_the_search_path(sdk, tmp_path, tags):
    for folder in (sdk / "lib64", "/gone/Ascend/latest/devlib/", "$ORIGIN/../runtime/lib64/stub"):
        assert found(sdk, on_stubs(tmp_path / "app", sdk, f"-Wl,{tags},-rpath,{folder}")) == [("stub_path", "")]
    assert found(sdk, on_stubs(tmp_path / "app", sdk, f"-Wl,{tags},-rpath,/gone/Ascend/latest/lib64")) == []


def test_a_stub_needed_by_its_path(sdk, tmp_path):
    vendor = tmp_path / "devlib" / "libascendcl.so"
    compile_to(tmp_path / "devlib" / "nameless", "int aclInit(){return 0;}", "-shared").rename(vendor)
    assert found(sdk, compile_to(tmp_path / "app", CALLS_INIT, vendor)) == [("stub_path", "")]


def test_a_stub_packed_in_a_wheel(sdk, tmp_path):
    source = 'int aclInit(){return __builtin_puts("stub library cannot be used for execution");}'
    files = {"ops/_c.so": on_stubs(tmp_path / "_c.so", sdk)}
    assert found(sdk, wheel(tmp_path / "clean.whl", files)) == []
    for stub in (sdk / "lib64" / "libascendcl.so", compile_to(tmp_path / "libascendcl.so", source)):
        packed = wheel(tmp_path / "ops.whl", {**files, "ops.libs/libascendcl-1a2b.so": stub})
        (finding,) = check(sdk, clients=packed).findings
        assert finding[:2] == ("packed_stub", f"{packed}/ops.libs/libascendcl-1a2b.so")


def test_a_template_instance_that_the_install_lacks(tmp_path):
    new = compile_to(tmp_path / "new" / "libatb.so", ATB + ATB_HAS % "Old" + ATB_HAS % "New", language="c++")
    old = compile_to(tmp_path / "old" / "libatb.so", ATB + ATB_HAS % "Old", language="c++")
    source = ATB + "int f() { return atb::CreateOperation<atb::New>(0); }"
    client = compile_to(tmp_path / "ops.so", source, new, language="c++")
    assert found(new, client) == []
    assert "atb::CreateOperation<atb::New>" in stubgen("check", "--for", client, old.parent, status=1).stdout


def test_names_looked_up_at_run_time_are_a_notice(sdk, tmp_path):
    names = 'const char *names[] = {"aclnnCastGetWorkspaceSize", "aclnnNewOpGetWorkspaceSize"};'
    done = stubgen("check", "--for", on_stubs(tmp_path / "app", sdk, source=names + CALLS_INIT), sdk)
    assert "absent: aclnnNewOp, aclnnNewOpGetWorkspaceSize\n" in done.stderr


def test_a_weak_import_whose_library_was_dropped(sdk, tmp_path):
    source = "__attribute__((weak)) int HcclBarrier(void *, void *); int main(void) { return HcclBarrier(0, 0) != 5; }"
    dropped = compile_to(tmp_path / "dropped", source, f"-L{sdk}/lib64", "-Wl,--as-needed", "-lhccl")
    kept = compile_to(tmp_path / "kept", source, f"-L{sdk}/lib64", "-Wl,--no-as-needed", "-lhccl")
    execute(dropped, sdk / "lib64", status=-11)
    execute(kept, sdk / "lib64")
    (finding,) = check(sdk, clients=dropped).findings
    assert (finding.kind, finding.remedy) == ("weak_import", "link with -Wl,--no-as-needed -lhccl")
    assert found(sdk, kept) == []


def test_a_client_of_the_other_cxx_abi(tmp_path):
    api = "#include <string>\nnamespace atb { int Load(const std::string &); }\n"
    for abi in (0, 1):
        path = tmp_path / "atb" / f"cxx_abi_{abi}" / "lib" / "libatb.so"
        source = api + "int atb::Load(const std::string &) { return 0; }"
        compile_to(path, source, f"-D_GLIBCXX_USE_CXX11_ABI={abi}", language="c++")
    app = compile_to(tmp_path / "app", api + 'int main() { return atb::Load(""); }', path, language="c++")
    assert found(tmp_path / "atb", app) == []
    (finding,) = check(tmp_path / "atb" / "cxx_abi_0", clients=app).findings
    assert finding.kind == "abi"
    assert "-D_GLIBCXX_USE_CXX11_ABI=0" in finding.remedy
    assert "cxx_abi_1" in finding.remedy


def test_libraries_of_the_wrong_architecture(sdk, tmp_path):
    library = compile_to(tmp_path / "lib" / "libascendcl.so", "int aclInit(){return 0;}", arch=OTHER)
    app = compile_to(tmp_path / "app", CALLS_INIT, library, arch=OTHER)
    assert "wrong architecture" in stubgen("check", "--for", app, sdk, status=1).stdout
    assert found(library, app) == found(HEADERS, app) == []


def test_no_file_carries_the_soname(tmp_path):
    library = compile_to(tmp_path / "lib" / "libx.so.1", "int aclInit(){return 0;}")
    app = compile_to(tmp_path / "app", CALLS_INIT, library)
    library.rename(library.with_name("libx.so"))
    execute(app, library.parent, status=127)
    assert "no file has this name" in check(library.parent, clients=app).findings[0].detail


def test_a_version_or_a_size_that_the_library_lacks(tmp_path):
    def library(version, length):
        write(tmp_path, {"map": f"{version} {{ global: *; }};"})
        source = f"int table[{length}]; int f(){{return 0;}}"
        return compile_to(tmp_path / f"{version}-{length}" / "libx.so", source, f"-Wl,--version-script={tmp_path}/map")

    source = "extern int table[2]; int f(); int main() { return f() + table[0]; }"
    app = compile_to(tmp_path / "app", source, "-fno-pie", "-no-pie", library("V2", 2))
    assert found(library("V1", 2), app) == [("version", "f"), ("version", "table")]
    assert found(library("V2", 4), app) == [("size", "table")]


def test_headers_stand_for_a_library_of_any_version_number(tmp_path):
    write(tmp_path, {"z.h": "int inflateEnd(void *);"})
    app = compile_to(tmp_path / "app", "int deflateEnd(); int main() { return deflateEnd(); }", "-l:libz.so.1")
    assert [item.symbol for item in check(tmp_path / "z.h", clients=app, library="z").findings] == ["deflateEnd"]


def test_a_build_folder_that_holds_both_the_program_and_the_stubs(sdk, tmp_path):
    folder = shutil.copytree(sdk, tmp_path / "project" / "build", symlinks=True)
    on_stubs(folder / "app", sdk)
    report = check(HEADERS, clients=tmp_path / "project")
    assert (report.findings, report.compared) == ((), 1)


def test_missing_libraries(sdk, tmp_path):
    absent = [compile_to(tmp_path / "gone" / name, "") for name in ("libgraph.so", "libhelper.so")]
    app = on_stubs(tmp_path / "app", sdk, "-Wl,--no-as-needed", *absent)
    assert found(sdk, app) == [("missing_library", "libgraph.so"), ("missing_library", "libhelper.so")]


def test_a_private_library_is_checked_with_its_program(sdk, tmp_path):
    helper = compile_to(tmp_path / "libhelper.so", "int aclrtNew(); int help(){return aclrtNew();}")
    flags = helper, "-Wl,-rpath,$ORIGIN,--allow-shlib-undefined"
    app = compile_to(tmp_path / "app", "int help(); int main(){return help();}", *flags)
    assert found(sdk, app) == [("unresolved", "aclrtNew")]


def test_python_and_sibling_packages_provide_their_part(sdk, tmp_path):
    site = write(tmp_path / "site", {"ops/__init__.py": "", "frame/__init__.py": ""})
    frame = compile_to(site / "frame" / "lib" / "libframe.so", "void frame_f(){}")
    source = "void PyErr_Clear(), frame_f(), aclInit(), %s(); void f() { PyErr_Clear(); frame_f(); aclInit(); %s(); }"
    on_stubs(site / "ops" / "_c.so", sdk, frame, source=source % ("sync", "sync"))
    assert found(sdk, site / "ops") == []
    module = on_stubs(site / "ops" / "_c.so", sdk, frame, source=source % ("frame_g", "frame_g"))
    assert found(sdk, site / "ops") == [("unresolved", "frame_g")]
    alone = wheel(tmp_path / "ops.whl", {"ops/_c.so": module, "ops-1.dist-info/METADATA": "Requires-Dist: frame>=1\n"})
    report = check(sdk, clients=alone)
    assert report.ok
    assert "libframe.so" in report.notices[0]


@pytest.mark.parametrize("name", ["../escape.so", "/tmp/escape.so", "a/../../escape.so", "a\\..\\..\\escape.so"])
def test_a_wheel_whose_paths_leave_it(sdk, tmp_path, name):
    with pytest.raises(StubgenError, match="leaves the wheel"):
        check(sdk, clients=wheel(tmp_path / "bad.whl", {name: b"\x7fELF"}))


def test_clients_that_cannot_be_read(sdk, tmp_path):
    module = on_stubs(tmp_path / "_c.so", sdk).read_bytes()
    whole = wheel(tmp_path / "whole.whl", {"ops/_c.so": module}).read_bytes()
    write(tmp_path, {"cut.whl": whole[:-30], "script": "#!/bin/sh\n", "empty/__init__.py": ""})
    run("gcc", "-static", "-x", "c", "-", "-o", tmp_path / "static", input="int main(){}")
    for client, cause in [
        (tmp_path / "cut.whl", "not a readable wheel"),
        (wheel(tmp_path / "inner.whl", {"ops/_c.so": module[:999]}), "inner.whl/ops/_c.so: error: truncated"),
        (wheel(tmp_path / "bomb.whl", {"ops/_c.so": bytes(100 << 20)}), "the limit is"),
        (tmp_path / "script", "not an ELF file"),
        (tmp_path / "static", "statically linked"),
        (tmp_path / "empty", "no programs or shared libraries"),
        (tmp_path / "absent", "no such file"),
    ]:
        with pytest.raises(StubgenError, match=cause):
            check(sdk, clients=client)


def test_a_copy_of_the_vendors_stub_on_the_search_path(sdk, tmp_path):
    source = 'int aclInit(){return __builtin_puts("stub library cannot be used for execution");}'
    folder = compile_to(tmp_path / "third_party" / "libascendcl.so", source).parent
    assert found(sdk, on_stubs(tmp_path / "app", sdk, f"-Wl,-rpath,{folder}")) == [("stub_path", "")]


def test_an_extension_need_not_name_what_python_has_loaded(sdk, tmp_path):
    source = "double cos(double); int puts(const char *), aclInit(); int %s(double x) { return puts(0) + cos(x); }"
    flags = ["-nostdlib", "-fno-builtin", "-Wl,--no-as-needed"]
    assert found(sdk, on_stubs(tmp_path / "ext.so", sdk, *flags, source=source % "PyInit_ext")) == []
    assert found(sdk, on_stubs(tmp_path / "plain.so", sdk, *flags, source=source % "plain")) == [("unresolved", "cos")]


def test_a_private_library_may_count_on_what_its_program_has_loaded(sdk, tmp_path):
    shared = compile_to(tmp_path / "private" / "libshared.so", "int shared(void) { return 0; }")
    core = compile_to(shared.with_name("libcore.so"), "int shared(void); int core(void) { return shared(); }", shared)
    app = on_stubs(tmp_path / "app", sdk, "-Wl,--no-as-needed", core, shared, f"-Wl,-rpath,{shared.parent}")
    execute(app, sdk / "lib64")
    assert found(sdk, app) == []


def test_a_linker_script_among_a_clients_files_is_no_binary(sdk, tmp_path):
    files = {"ops/_c.so": on_stubs(tmp_path / "_c.so", sdk), "ops/libdev.so": "INPUT(libdev.so.1)"}
    assert found(sdk, wheel(tmp_path / "ops.whl", files)) == []


@pytest.mark.parametrize("name", ["libruntime.so", "libunheard_of.so"])
def test_what_the_sdks_own_library_needs_is_looked_for_beside_it(tmp_path, name):
    needed = compile_to(tmp_path / "lib64" / name, "int seed;")
    library = compile_to(
        needed.with_name("libascendcl.so"), "int aclInit() { return 0; }", "-Wl,--no-as-needed", needed
    )
    app = on_stubs(tmp_path / "app", tmp_path, f"-Wl,-rpath-link,{needed.parent}")
    assert found(library, app) == []
    needed.unlink()
    assert found(library, app) == found(library.parent, app) == [("missing_library", name)]


def test_a_string_parameter_is_named_as_people_write_it(sdk, tmp_path):
    source = """#include <optional>
    #include <string>
    namespace ge { int F(const std::string &, std::optional<std::string>); }
    int f() { return ge::F("", {}); }"""
    ((_, name),) = found(sdk, compile_to(tmp_path / "ops.so", source, language="c++"))
    assert name == "ge::F(std::__cxx11::string const&, std::optional<std::__cxx11::string>)"
