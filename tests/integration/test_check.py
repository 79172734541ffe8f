"""`stubgen check A B`: each kind of difference is planted and reported, and like pairs report nothing."""

import json
import os
import pty
import shutil
import subprocess
import sys

import pytest
from support import HEADERS, HOST, OTHER, compile_to, stubgen, write

from stubgen import StubgenError, build, check

STRING_API = "#include <string>\nnamespace ge { struct Graph { Graph(const std::string &); std::string Name(); };\n"
STRING_SOURCE = STRING_API + "Graph::Graph(const std::string &) {} std::string Graph::Name() { return {}; } }"
SHAPES = """
#include <string>
#include <vector>
namespace geo {
struct Named { virtual ~Named(); virtual std::string name() const; };
struct Sized { virtual ~Sized(); virtual double area() const; };
struct Square : Named, virtual Sized { Square(); ~Square() override; double area() const override; static int made; };
std::vector<std::string> names(const Square &);
extern thread_local int depth;
}
"""


def pair(tmp_path, old, new, *flags, **options):
    return [
        compile_to(tmp_path / side / "libx.so", source, *flags, **options) for side, source in (("a", old), ("b", new))
    ]


def found(report):
    return [(finding.kind, finding.demangled) for finding in report.findings]


def versioned(tmp_path, side, source, script):
    write(tmp_path, {f"{side}.map": script})
    return compile_to(tmp_path / side / "libx.so", source, f"-Wl,--version-script={tmp_path / side}.map")


@pytest.mark.parametrize(
    ("old", "new", "expected"),
    [
        ("void f(){} void g(){}", "void f(){}", ("only_in_a", "g")),
        ("void f(){}", "void f(){} void g(){}", ("only_in_b", "g")),
        ("void f(){} __attribute__((weak)) void g(){}", "void f(){}", ("only_in_a", "g")),
        ("void f(){}", "int f;", ("kind", "f")),
        ("__thread int f;", "int f;", ("kind", "f")),
        ("int table[2];", "int table[3];", ("size", "table")),
    ],
)
def test_a_planted_difference_is_the_only_finding(tmp_path, old, new, expected):
    report = check(*pair(tmp_path, old, new))
    assert (report.ok, found(report)) == (False, [expected])


def test_bodies_and_copies_of_inline_code_are_not_api(tmp_path):
    busy = "#include <vector>\nint f() { std::vector<int> v(3); return v[0]; }"
    assert check(*pair(tmp_path, "int f() { return 1; }", busy, language="c++")).ok


def test_an_instance_of_a_profile_template_is_api(tmp_path):
    source = "namespace atb { template <class T> int CreateOperation(const T &) { return 0; } void f() {} %s }"
    a, b = pair(tmp_path, source % "template int CreateOperation(const int &);", source % "", language="c++")
    assert found(check(a, b)) == [("only_in_a", "int atb::CreateOperation<int>(int const&)")]


def test_a_new_virtual_function_changes_the_vtable(tmp_path):
    source = "struct S { virtual void f(); %s }; void S::f() {}"
    a, b = pair(tmp_path, source % "", source % "virtual void g() {}", language="c++")
    assert found(check(a, b)) == [("size", "vtable for S")]


def test_versions(tmp_path):
    one = versioned(tmp_path, "one", "void f(){}", "V1 { f; };")
    two = versioned(tmp_path, "two", "void f(){}", "V2 { f; };")
    source = 'void old(){} void f(){} asm(".symver old, f@V1");'
    both = versioned(tmp_path, "both", source, "V1 { local: old; }; V2 { f; } V1;")
    assert [(item.kind, item.detail) for item in check(one, two).findings] == [("version", "@@V1 in A, @@V2 in B")]
    assert found(check(compile_to(tmp_path / "libx.so", "void f(){}"), one, subset=True)) == [("version", "f")]
    assert check(one, both).subset_would_pass
    assert not check(both, two, subset=True).ok


def test_soname_and_architecture(tmp_path):
    one = compile_to(tmp_path / "libx.so.1", "void f(){}")
    assert found(check(one, compile_to(tmp_path / "libx.so.2", "void f(){}"))) == [("soname", "")]
    foreign = compile_to(tmp_path / "foreign" / "libx.so.1", "void f(){}", arch=OTHER)
    assert f"wrong architecture: {HOST} in A, {OTHER} in B" in stubgen("check", one, foreign, status=1).stdout


@pytest.mark.parametrize("reached", [True, False])
def test_a_moved_symbol_is_one_finding(tmp_path, reached):
    compile_to(tmp_path / "a" / "libtop.so", "void f(){} void g(){}")
    compile_to(tmp_path / "a" / "libbase.so", "void h(){}")
    base = compile_to(tmp_path / "b" / "libbase.so", "void h(){} void g(){}")
    compile_to(tmp_path / "b" / "libtop.so", "void f(){}", *["-Wl,--no-as-needed", base] * reached)
    (finding,) = check(tmp_path / "a", tmp_path / "b").findings
    assert finding[:3] == ("moved", "libtop.so", "g")
    assert ("still reaches" if reached else "does not reach") in finding.detail
    assert check(tmp_path / "a", tmp_path / "b", subset=True).ok == reached


def test_a_whole_library_missing(tmp_path):
    pair(tmp_path, "void f(){}", "void f(){}")
    compile_to(tmp_path / "a" / "liby.so", "void g(){}")
    assert found(check(tmp_path / "a", tmp_path / "b", subset=True)) == [("library_only_in_a", ""), ("only_in_a", "g")]
    assert check(tmp_path / "b", tmp_path / "a", subset=True).ok


def test_abi_twins_are_one_finding_with_a_remedy(tmp_path):
    a, b = (
        compile_to(tmp_path / str(abi) / "libx.so", STRING_SOURCE, f"-D_GLIBCXX_USE_CXX11_ABI={abi}", language="c++")
        for abi in (1, 0)
    )
    assert {finding.kind for finding in check(a, b).findings} == {"abi"}
    text = stubgen("check", a, b, status=1).stdout
    assert "ge::Graph::Name" in text
    assert text.count("-D_GLIBCXX_USE_CXX11_ABI=0") == 1


def test_two_header_trees_give_the_api_change(tmp_path):
    tree = "typedef int aclError;\naclError aclrtKept(void);\naclError aclrtMalloc(%s size);\naclError %s(void);\n"
    graph = "namespace ge { void Load(%s); }"
    write(tmp_path, {"old/acl/acl_rt.h": tree % ("int", "aclrtGone"), "old/graph/graph.h": graph % "int"})
    write(tmp_path, {"new/acl/acl_rt.h": tree % ("long", "aclrtNew"), "new/graph/graph.h": graph % "char"})
    assert [(f.kind, f.demangled, f.detail) for f in check(tmp_path / "old", tmp_path / "new").findings] == [
        ("only_in_a", "aclrtGone", ""),
        ("only_in_b", "aclrtNew", ""),
        ("signature", "aclrtMalloc", "int (int) in A, int (long) in B"),
        ("signature", "ge::Load(int)", "B has ge::Load(char)"),
    ]


def test_a_header_is_read_for_the_library_that_it_is_held_against(tmp_path):
    write(tmp_path, {"x.h": "int f(void); extern long n;"})
    library = compile_to(tmp_path / "libx.so.3", "int f(){return 0;} long n;", arch=OTHER)
    assert check(tmp_path / "x.h", library).ok


def test_subset_is_suggested_only_where_it_would_pass(tmp_path):
    a, b = pair(tmp_path, "void f(){}", "void f(){} void g(){}")
    assert "--subset" in stubgen("check", a, b, status=1).stdout
    assert "--subset" not in stubgen("check", b, a, status=1).stdout
    stubgen("check", a, b, "--subset")


def test_long_lists_are_cut_on_a_terminal_only(tmp_path):
    a, b = pair(tmp_path, "".join(f"void f{n}(){{}}" for n in range(100)), "void f0(){}")
    report = json.loads(stubgen("check", a, b, "--json", status=1).stdout)
    assert (report["ok"], len(report["findings"])) == (False, 99)
    assert "f99" in stubgen("check", a, b, status=1).stdout
    ours, theirs = pty.openpty()
    subprocess.run([sys.executable, "-m", "stubgen", "check", a, b], stdout=theirs, timeout=60)
    shown = os.read(ours, 1 << 16).decode()
    os.close(ours), os.close(theirs)
    assert "87 more" in shown
    assert "f99" not in shown


def test_nothing_to_compare_is_an_error(tmp_path):
    empty, full = pair(tmp_path, "", "void f(){}")
    (tmp_path / "linked").mkdir()
    (tmp_path / "linked" / "libx.so").symlink_to(full)
    compile_to(tmp_path / "linked" / "liby.so", "void g(){}")
    for a, b, cause in [
        (empty, full, "no symbols"),
        (full, empty, "no symbols"),
        (full, tmp_path / "linked" / "libx.so", "nothing would be compared"),
        (full.parent, tmp_path / "linked", "compared with itself"),
        (HEADERS, HEADERS, "nothing would be compared"),
    ]:
        with pytest.raises(StubgenError, match=cause):
            check(a, b)
    stubgen("check", full, status=2)


def test_headers_output_and_manifest_agree(sdk, tmp_path):
    stubgen("dump", HEADERS, "-o", tmp_path / "api.json")
    stubgen("check", HEADERS, sdk)
    stubgen("check", sdk, tmp_path / "api.json")
    stubgen("check", sdk / "lib64", tmp_path / "api.json")


def test_a_cxx_output_of_two_architectures_agrees_with_its_headers(tmp_path):
    write(tmp_path, {"include/atb/shapes.h": SHAPES})
    build(tmp_path / "include", tmp_path / "out", arch=[OTHER, HOST])
    for arch in ([], [OTHER]):
        assert found(check(tmp_path / "include", tmp_path / "out", arch=arch)) == []
    stubgen("dump", tmp_path / "out", "-o", tmp_path / "api.json")
    build(tmp_path / "api.json", tmp_path / "again", arch=[HOST, OTHER])
    assert found(check(tmp_path / "again", tmp_path / "out")) == []
    assert found(check(tmp_path / "out", tmp_path / "api.json")) == []


def test_an_output_is_judged_by_its_files(sdk, tmp_path):
    copy = shutil.copytree(sdk, tmp_path / "copy", symlinks=True)
    compile_to((copy / "lib64" / "libhccl.so").resolve(), "void HcclBarrier(){}")
    assert ("only_in_a", "HcclAllReduce") in found(check(HEADERS, copy))
