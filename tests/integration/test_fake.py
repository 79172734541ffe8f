"""`stubgen build --fake`: overrides, the trace and injected failures."""

import json
import re

import pytest
from support import HEADERS, compile_to, execute, exports, newest_glibc, stubgen, write

CLIENT = r"""
#include <acl/acl.h>
#include <stdio.h>
int main(void) {
    aclInit(NULL);
    aclrtSetDevice(0);
    for (int n = 0; n < 4; n++) {
        void *memory;
        int status = aclrtMalloc(&memory, 64, ACL_MEM_MALLOC_HUGE_FIRST);
        printf("%d ", status);
        if (!status) aclrtFree(memory);
    }
    aclFloatToFloat16(1.5f);
    printf("%d ", aclmdlExecute(7, NULL, NULL));
    const char *message = aclGetRecentErrMsg();
    puts(message ? message : "");
}
"""


@pytest.fixture(scope="module")
def fake_sdk(tmp_path_factory):
    folder = tmp_path_factory.mktemp("fake_sdk")
    stubgen("build", "--fake", "-o", folder)
    compile_to(folder / "client", CLIENT, f"-I{folder}/include", f"-L{folder}/lib64", "-lascendcl")
    return folder


def play(sdk, **options):
    return execute(sdk / "client", sdk / "fake", **options)


def test_the_link_stubs_keep_failing_and_export_the_same(fake_sdk):
    assert execute(fake_sdk / "client", fake_sdk / "lib64").stdout.startswith("100039 " * 5)
    for library in (fake_sdk / "lib64").glob("*.so"):
        assert exports(fake_sdk / "fake" / library.name) == exports(library)


def test_an_old_glibc_is_enough(fake_sdk):
    assert max(map(newest_glibc, fake_sdk.glob("fake/*.so"))) <= (2, 17)


def test_what_is_not_implemented_fails_as_a_stub(fake_sdk):
    done = play(fake_sdk)
    assert done.stdout.startswith("0 0 0 0 100039 aclmdlExecute did nothing")
    assert re.fullmatch("stubgen: aclmdlExecute did nothing: .* --override.\n", done.stderr)


@pytest.mark.parametrize(
    ("rules", "expected"),
    [
        ("aclrtMalloc:3=207001", "0 0 207001 0 100039"),
        ("aclrtMalloc=-5", "-5 -5 -5 -5 100039"),
        ("aclrtMalloc:1=1, aclrtMalloc:4=0x10,aclmdlExecute=9", "1 0 0 16 9"),
    ],
)
def test_injected_failures(fake_sdk, rules, expected):
    assert play(fake_sdk, env={"STUBGEN_FAIL": rules}).stdout.startswith(expected + " ")


@pytest.mark.parametrize(
    ("variable", "value", "message"),
    [
        ("STUBGEN_FAIL", "aclrtMaloc=1", "aclrtMaloc: the fake has no function of this name"),
        ("STUBGEN_FAIL", "aclDestroyTensorDesc=1", "it cannot be failed"),
        *(("STUBGEN_FAIL", text, "write NAME=CODE") for text in ("aclInit", "aclInit=", "aclInit=1x", "aclInit:0=1")),
        ("STUBGEN_FAIL", "aclrtMalloc=0", "would mean success"),
        ("STUBGEN_TRACE", "/nonexistent/trace", "No such file"),
    ],
)
def test_bad_variables_stop_the_program(fake_sdk, variable, value, message):
    done = play(fake_sdk, env={variable: value}, status=2)
    assert message in done.stderr and done.stdout == ""


def test_the_trace_is_appended(fake_sdk, tmp_path):
    for _ in range(2):
        play(fake_sdk, env={"STUBGEN_TRACE": tmp_path / "trace", "STUBGEN_FAIL": "aclrtMalloc:1=207001"})
    calls = [json.loads(line) for line in (tmp_path / "trace").read_text().splitlines()]
    assert len(calls) == 24 and len({call.pop("thread") for call in calls}) == 2
    assert calls[0] == {"function": "aclInit", "arguments": {"configPath": None}, "result": 0}
    assert (calls[2]["arguments"]["size"], calls[2]["result"], calls[2]["injected"]) == (64, 207001, True)
    assert calls[9] == {"function": "aclFloatToFloat16", "arguments": {"value": 1.5}, "result": 0x3E00}
    assert (calls[10]["function"], calls[10]["result"]) == ("aclmdlExecute", 100039)


def test_the_pytest_fixture(fake_sdk, pytester):
    pytester.makeini(f"[pytest]\nstubgen_stubs = {fake_sdk}")
    pytester.makepyfile(f"""
        def test_trace(stubgen_fake):
            done = stubgen_fake({str(fake_sdk / "client")!r}, fail="aclrtMalloc=3")
            assert done.stdout.startswith("3 3") and done.functions.count("aclrtMalloc") == 4
        def test_a_failing_program_fails_the_test(stubgen_fake):
            stubgen_fake("false")
    """)
    pytester.runpytest_subprocess().assert_outcomes(passed=1, failed=1)


def test_overrides_replace_stubs_and_the_runtime_and_are_rebuilt(fake_sdk, tmp_path):
    model = '#include <acl/acl.h>\n#include "answer.h"\nint helper(void);\n'
    model += "aclError aclmdlExecute(uint32_t id, const aclmdlDataset *in, aclmdlDataset *out)"
    model += "{ return id + ANSWER + helper(); }"
    allocate = "#include <acl/acl.h>\naclError aclrtMalloc(void **, size_t size, aclrtMemMallocPolicy) { return size; }"
    allocate += "\naclError aclrtMaloc() { return 1; }"
    files = {
        "my model.c": model,
        "answer.h": "#define ANSWER 30",
        "a.cpp": allocate,
        "h.c": "int helper(void) { return 5; }",
    }
    write(tmp_path, files)
    command = ["build", *(f"--override={name}" for name in ("my model.c", "a.cpp", "h.c"))]
    (notice,) = stubgen(*command, cwd=tmp_path).stderr.splitlines()
    assert "a.cpp: aclrtMaloc() matches no declared symbol" in notice and "did you mean aclrtMalloc?" in notice
    assert execute(fake_sdk / "client", tmp_path / "build/fake").stdout.startswith("64 64 64 64 42 ")
    write(tmp_path, {"answer.h": "#define ANSWER 31"})
    stubgen(*command, cwd=tmp_path)
    assert execute(fake_sdk / "client", tmp_path / "build/fake").stdout.startswith("64 64 64 64 43 ")


@pytest.mark.parametrize(
    ("files", "message"),
    [
        ({"o.c": "#include <acl/acl.h>\nint aclInit(int x) { return 0; }"}, "o.c:2: error: conflicting types"),
        ({"o.c": "\n\nint aclInit(int x) { return 0; }"}, "o.c:3: error: conflicting types"),
        ({"o.cpp": 'extern "C" int aclInit(int) { return 0; }'}, "o.cpp:1: error: conflicting declaration"),
        ({"o.cpp": "#include <acl/acl.h>\nint aclInit(int) { return 0; }"}, "its parameters differ from the header's"),
        ({"o.c": "int aclInnit(void) { return 0; }"}, "replaces nothing; aclInnit matches no declared symbol"),
        ({"o.c": "int gone(void); int aclFinalize(void) { return gone(); }"}, "uses gone, which no override"),
        (dict.fromkeys(["a.c", "b.c"], "int aclFinalize(void) { return 0; }"), "aclFinalize is also defined in a.c"),
        ({"o.cpp": 'extern "C" int aclFinalize() {}'}, "o.cpp:1: error: no return statement"),
        ({"o.c": "int stubgen_fake_no(void); int aclFinalize(void) { return stubgen_fake_no(); }"}, "uses stubgen_"),
        ({"o.py": "pass"}, "must be a C or C++ file"),
        ({"o.c": "int aclFinalize(void) { return 0; }".encode("utf-16")}, "UTF-16"),
    ],
)
def test_bad_overrides(tmp_path, files, message):
    write(tmp_path, files)
    done = stubgen("build", HEADERS / "acl", *(f"--override={name}" for name in files), cwd=tmp_path, status=2)
    assert message in done.stderr
    assert not (tmp_path / "build").exists()


SHAPES = """
#include <string>
namespace geo {
enum class Unit : unsigned char { metre, foot };
struct Shape {
    explicit Shape(int sides);
    virtual ~Shape();
    virtual double area(Unit unit, bool exact) const;
    std::string name(std::string prefix) const;
    Shape &grow(const int &by);
    static int count;
    int sides;
};
int sum(int count, ...);
}
"""
SHAPES_OVERRIDE = """
#include <shapes.h>
#include <cstdarg>
#include <stdexcept>
namespace geo {
int Shape::count = 10;
Shape::Shape(int sides) : sides(sides) { count++; }
Shape::~Shape() { count--; }
double Shape::area(Unit, bool exact) const { return exact ? sides * 1.5 : throw std::runtime_error("rough"); }
std::string Shape::name(std::string prefix) const { return prefix + std::to_string(sides); }
int sum(int count, ...) { va_list list; va_start(list, count); return count + va_arg(list, int); }
}
"""
SHAPES_CLIENT = r"""
#include <shapes.h>
#include <iostream>
#include <stdexcept>
int main() {
    geo::Shape *shape = new geo::Shape(4);
    std::cout << shape->grow(1).geo::Shape::area(geo::Unit::foot, true);
    std::cout << ' ' << shape->name("a long name, on the heap: ");
    try { shape->area(geo::Unit::metre, false); } catch (const std::exception &error) { std::cout << error.what(); }
    std::cout << ' ' << geo::Shape::count;
    delete shape;
    std::cout << ' ' << geo::Shape::count << ' ' << geo::sum(1, 2);
}
"""


@pytest.mark.parametrize("compiler", ["gcc", "clang"])
def test_overrides_of_a_class(tmp_path, compiler):
    write(tmp_path, {"shapes.h": SHAPES, "o.cpp": SHAPES_OVERRIDE})
    stubgen("build", "shapes.h", "--library", "geo", "--override", "o.cpp", cwd=tmp_path, env={"CC": compiler})
    flags = [f"-I{tmp_path}", f"-L{tmp_path}/build/lib64", "-lgeo"]
    program = compile_to(tmp_path / "client", SHAPES_CLIENT, *flags, language="c++")
    done = execute(program, tmp_path / "build/fake", env={"STUBGEN_TRACE": tmp_path / "trace"})
    assert done.stdout == "6 a long name, on the heap: 4rough 11 10 3"
    calls = [json.loads(line) for line in (tmp_path / "trace").read_text().splitlines()]
    assert [call["function"] for call in calls[:2]] == ["geo::Shape::grow", "geo::Shape::area"]
    assert (calls[1]["arguments"], calls[1]["result"]) == ({"unit": 1, "exact": True}, 6)


def test_a_c_header_outside_the_sdk(tmp_path):
    header = "typedef struct { int a[9]; } big;\nenum e { A, B };\n"
    header += "big make(signed char c, enum e x, big b, int v[3]);\nlong (*pick(float f))(void);\n"
    override = "#include <x.h>\nbig make(signed char c, enum e x, big b, int v[3]) { b.a[8] = c; return b; }"
    write(tmp_path, {"x.h": header, "o.c": override})
    stubgen("build", "x.h", "--library", "x", "--override", "o.c", cwd=tmp_path)
    source = "#include <x.h>\nint main() { big b = {0}; return pick(0.0 / 0.0) ? 0 : -make(-3, B, b, 0).a[8]; }"
    program = compile_to(tmp_path / "client", source, f"-I{tmp_path}", f"-L{tmp_path}/build/lib64", "-lx")
    execute(program, tmp_path / "build/fake", env={"STUBGEN_TRACE": tmp_path / "trace"}, status=3)
    calls = [json.loads(line) for line in (tmp_path / "trace").read_text().splitlines()]
    assert calls[0]["arguments"]["f"].endswith("nan")
    assert calls[1]["arguments"] == {"c": -3, "x": 1, "v": None}


def test_arguments_arrive_uncopied_and_a_stub_that_an_override_calls_speaks_up(tmp_path):
    header = """#include <memory>
    struct Name { Name(char first) : first(first) {} Name(const Name &); char first; };
    struct Plain { char first; };
    int take(Name name, const Plain plain, std::unique_ptr<int> number);
    int inner();
    int CALL();"""
    override = """#include <x.h>
    int take(Name name, const Plain plain, std::unique_ptr<int> number) { return name.first + plain.first + *number; }
    int CALL() { return inner(); }"""
    write(tmp_path, {"x.h": header, "o.cpp": override})
    stubgen("build", "x.h", "--library", "x", "--override", "o.cpp", cwd=tmp_path, env={"CXX": "g++ -std=c++14 -flto"})
    source = "#include <x.h>\nint main() { return CALL() + take(1, {2}, std::make_unique<int>(4)); }"
    flags = ["-std=c++17", f"-I{tmp_path}", f"-L{tmp_path}/build/lib64", "-lx"]
    program = compile_to(tmp_path / "client", source, *flags, language="c++")
    (line,) = execute(program, tmp_path / "build/fake", status=7).stderr.splitlines()
    assert "inner() did nothing" in line


def test_the_trace_survives_a_program_that_closes_descriptors_and_moves(fake_sdk, tmp_path):
    source = """#include <acl/acl.h>
    #include <fcntl.h>
    #include <unistd.h>
    int main() { close(3); creat("mine", 0600); return chdir("/") + aclInit(0); }"""
    program = compile_to(tmp_path / "client", source, f"-I{fake_sdk}/include", f"-L{fake_sdk}/lib64", "-lascendcl")
    execute(program, fake_sdk / "fake", env={"STUBGEN_TRACE": "trace"}, cwd=tmp_path)
    assert (tmp_path / "mine").read_text() == ""
    assert json.loads((tmp_path / "trace").read_text())["function"] == "aclInit"
