"""From a few small headers to the model: which names come out, in which library, and how each fails."""

import pytest
from support import write

from stubgen.jobs.reading import reading
from stubgen.model import Failure
from stubgen.read.inputs import read_inputs
from stubgen.read.options import Remarks

C = '#ifdef __cplusplus\nextern "C" {{\n#endif\n{}\n#ifdef __cplusplus\n}}\n#endif\n'.format


@pytest.fixture
def read(tmp_path):
    def read(files, given=".", library="x", **options):
        remarks = Remarks(keep_going=False)
        with reading(None, library=library, **options) as settings:
            return read_inputs([str(write(tmp_path, files) / given)], settings, remarks), remarks

    return read


def symbols(inputs):
    return {symbol.name: symbol for library in inputs.libraries for symbol in library.symbols}


NAMES = {
    "valid C has C names": ({"a.h": "int f(int);"}, "f"),
    "even where it looks like C++": ({"a.h": "int f(int a[1 << 2]);"}, "f"),
    "the extension can say C++": ({"A.HPP": "int f(int);"}, "_Z1fi"),
    "so can a bare bool beside C++": ({"a.h": "bool f();", "b.h": "int g(int &);"}, "_Z1fv _Z1gRi"),
    "a bare bool alone cannot": ({"a.h": "bool f(void);"}, "f"),
    "a part for C++ alone": ({"a.h": "#ifdef __cplusplus\nint f(long);\n#endif\nint f(int);"}, "f _Z1fl"),
    "a part for C alone": ({"a.h": C("#if __STDC_VERSION__ > 1\nint f(int);\n#endif")}, "f"),
    "an inline overload": ({"a.h": 'extern "C" int f(int);\nstatic inline int f(int, int) { return 0; }'}, "f"),
    "an inline definition": ({"a.h": 'extern "C" { int f(int), g(); inline int f(int) { return 0; } }'}, "g"),
    "a constructor in a struct": ({"a.h": 'extern "C" { struct S { S() : n{1} {} int n; }; int f(S *); }'}, "f"),
    "raw strings": ({"a.h": 'constexpr auto s = R"x(" { )x"; extern "C" int f(); constexpr auto t = "}";'}, "f"),
    "a default in braces": ({"a.h": "template <class T> void f(T = {}) {}\ntemplate <> void f(int);"}, "_Z1fIiEvT_"),
    "a hiding pragma": (
        {"a.h": "#pragma GCC visibility push(hidden)\nint f();\n#pragma GCC visibility pop\nint g();"},
        "g",
    ),
    "throw()": ({"a.hpp": "void f() throw();"}, "_Z1fv"),
    "the real compiler's view": (
        {"a.hpp": "#if __GNUC__ >= 5 && !defined(__clang__)\nint f();\n#endif\nint g();"},
        "_Z1fv _Z1gv",
    ),
    "a name that the system has too": ({"a/a.h": '#include "error.h"\nAPI f();', "b/error.h": "#define API int"}, "f"),
    "a shared guard": ({f"{n}.h": f"#ifndef G\n#define G\nint {n}(void);\n#endif" for n in "fgh"}, "f g h"),
    "a forgotten include": (
        {"a.h": "namespace n { void f(std::map<int, int> *); }"},
        "_ZN1n1fEPSt3mapIiiSt4lessIiESaISt4pairIKiiEEE",
    ),
    "a forgotten enumerator": ({"a.h": "struct S { int a[N]; }; int f(void);", "b.h": "enum { ZERO, N };"}, "f"),
    "a stranger's macro": ({"a.h": "#define f g\nint g(void);", "b.h": "int f(void);"}, "f g"),
    "one with arguments": ({"a.h": "#define f(x) g(x)\nint g(int);", "b.h": "int f(int);"}, "f g"),
    "a header's own macro": ({"a.h": "#define f g", "b.h": '#include "a.h"\nint f(void);'}, "g"),
    "lines from other files": ({"a.h": '#line 9 "a.y"\nint f(void);\n# 1 "b.y" 1 3\nint g(void);'}, "f g"),
    "data of an unknown class": ({"a.h": "extern union U u; enum { A } f(void);"}, "u f"),
    "a variable's specialisation": (
        {"a.h": "template <class T> extern const T k; template <> extern const long k<long>;"},
        "_Z1kIlE",
    ),
    "a part that two clashing headers include": (
        {
            "a.h": 'typedef int T;\n#define NAME f\n#include "part.h"',
            "b.h": 'typedef long T;\n#define NAME g\n#include "part.h"',
            "part.h": "int NAME(T);",
        },
        "f g",
    ),
    "one for a class": ({"a.hpp": "#define S T", "b.hpp": "struct S; int f(S *);"}, "_Z1fP1S _Z1fP1T"),
    "a stranger's macro, one include down": (
        {"a.h": "#define f g\nint g(void);", "b.h": '#include "c.h"', "c.h": "#pragma once\nint f(void);"},
        "f g",
    ),
    "a stranger's switch, one include down": (
        {
            "a.h": "#define LITE",
            "b.h": '#define NAME g\n#include "c.h"',
            "c.h": "#pragma once\nint NAME(void);\n#ifndef LITE\nint f(void);\n#endif",
        },
        "f g",
    ),
    "a stranger's #undef": (
        {
            "a.h": '#include "config.h"\n#undef HAVE',
            "b.h": '#include "config.h"\n#ifdef HAVE\nint f(void);\n#endif',
            "config.h": "#pragma once\n#define HAVE",
        },
        "f",
    ),
    "a header that asks another for more": (
        {
            "a.h": '#include "core.h"',
            "b.h": '#define MORE\n#include "core.h"',
            "core.h": "#pragma once\nint f(void);\n#ifdef MORE\nint g(void);\n#endif",
        },
        "f g",
    ),
    "half precision": ({"a.hpp": "_Float16 f(_Float16 *);"}, "_Z1fPDF16_"),
    "a forgotten enum": ({"a.h": "struct S { enum kind k; }; int f(void);", "b.h": "enum kind { ONE };"}, "f"),
    "an umbrella that must come first": (
        {
            "all.h": '#include <poll.h>\n#include "base.h"',
            "base.h": "#pragma once\ntypedef struct { struct pollfd waits; } base_t;",
            "a_plugin.h": "int f(base_t *);",
        },
        "f",
    ),
    "libc's own, declared again": ({"a.h": "int strcasecmp(const char *, const char *);\nint f(void);"}, "f"),
    "libc's name, for something else": ({"a.h": "int connect(int);"}, "connect"),
    "GBK that ends in a backslash": ({"a.h": b"// \xd5\x5c\r\nint f(void);\r\n"}, "f"),
    "odd file names": ({'中 $x/a"b>.h': "int f(void);", "c\\d.hpp": "int g();"}, "f _Z1gv"),
}


@pytest.mark.parametrize(("files", "names"), NAMES.values(), ids=NAMES)
def test_names(read, files, names):
    assert set(symbols(read(files)[0])) == set(names.split())


@pytest.mark.parametrize(
    ("header", "cause"),
    [
        ("struct S { template <class T> static const T k; }; template <> const long S::k<long>;", "it specialises"),
        ("struct A { virtual void f() = 0; }; extern A &k;", "no value of its type can be made"),
    ],
)
def test_data_that_holds_zeros_is_named_with_its_cause(read, header, cause):
    (notice,) = read({"a.hpp": header})[1].notices
    assert f"a.hpp:1: {cause}" in notice and notice.endswith("so k holds zeros")


def test_a_pragma_makes_a_symbol_weak(read):
    found = symbols(read({"a.h": "int f(void), g(void);\n#pragma weak f"})[0])
    assert found["f"].weak and not found["g"].weak


@pytest.mark.parametrize("wrapper", ["{}", "namespace n {{ void force_libclang(); }}\n{}"])
def test_both_readers_give_the_same_failures(read, wrapper):
    header = """typedef int aclError; typedef aclError mine_t; typedef unsigned long count_t;
        typedef enum { T_FLOAT, T_UNDEFINED = -1 } type_t; typedef enum { R_OK, R_FAIL = 3, R_LAST } result_t;
        typedef struct { double x, y, z; } point_t; typedef struct { char text[99]; } big_t;
        mine_t status(void); count_t drvGetSize(void); int drvOpen(void); type_t type(void); result_t result(void);
        point_t point(void); big_t big(void); const char *aclGetRecentErrMsg(void);
        aclError aclrtGetDeviceCount(unsigned *count); void halt(void) __attribute__((noreturn));"""
    found = symbols(read({"a.h": wrapper.format(C(header))})[0])
    assert {name: symbol.failure for name, symbol in found.items() if name[0] != "_"} == {
        "status": Failure(value=100039),
        "drvGetSize": Failure(),
        "drvOpen": Failure(value=1),
        "type": Failure(value=-1),
        "result": Failure(value=3),
        "point": Failure("floats", 24),
        "big": Failure("memory", 99),
        "aclGetRecentErrMsg": Failure("explain"),
        "aclrtGetDeviceCount": Failure(value=100039, clears=0),
        "halt": None,
    }
    assert found["aclrtGetDeviceCount"].signature == "int (unsigned int *)"


@pytest.mark.parametrize(
    ("files", "given", "name"),
    [
        ({"p/q/a.h": '#include "p/q/b.h"\nint f();', "p/q/b.h": ""}, "p/q", "p/q/a.h"),
        ({"sdk/time.h": "int f();"}, "sdk", "sdk/time.h"),
        ({"sdk/include/a/a.h": '#include "b.h"\nt f();', "sdk/include/b/b.h": "typedef int t;"}, "sdk", "b.h"),
        ({"sdk/a/a.h": '#include "../b.h"\nt f();', "sdk/b.h": "typedef int t;"}, "sdk/a", "a.h"),
    ],
)
def test_clients_find_a_header_by_its_usual_name(read, files, given, name):
    inputs, _ = read(files, given)
    assert name in inputs.include and "time.h" not in inputs.include and set(symbols(inputs)) == {"f"}


@pytest.mark.parametrize(("minor", "libraries"), [(13, {"ascendcl"}), (17, {"ascendcl", "acl_rt"})])
def test_the_headers_tell_the_generation(read, minor, libraries):
    files = {"acl/acl_rt.h": f"#define ACL_MINOR_VERSION {minor}\n{C('int aclrtX(void);')}", "other/a.h": "int f();"}
    inputs, remarks = read(files, library=None)
    assert {library.stem for library in inputs.libraries} == libraries
    assert [path[-9:] for path in remarks.uncovered] == ["other/a.h"]


def test_a_header_of_the_sdk_keeps_its_macros_under_library(read):
    inputs, _ = read({"acl/ops/acl_dvpp.h": "#ifdef ENABLE_DVPP_INTERFACE\nint f(void);\n#endif"})
    assert set(symbols(inputs)) == {"f"} and inputs.libraries[0].defines == ("ENABLE_DVPP_INTERFACE",)


def test_source_trees_are_read_without_what_only_a_toolkit_has(read):
    header = """#include "securec.h"
        #ifndef NO_OPERATOR_IMPL
        #include "graph/operator_reg.h"
        #endif
        namespace ops { errno_t f(); }"""
    inputs, remarks = read({"register/op_def.h": header}, library=None)
    assert set(symbols(inputs)) == {"_ZN3ops1fEv"} and "NO_OPERATOR_IMPL" in inputs.libraries[0].defines
    assert "securec.h is not among the inputs" in remarks.notices[0]


def test_a_template_without_instances_gets_a_notice(read):
    _, remarks = read({"a.h": "int f();\ntemplate <class T> T make();"})
    assert "a.h:2: the template make is only declared" in remarks.notices[0]


def test_an_include_folder_answers_computed_includes_and_lends_its_templates(read, tmp_path):
    files = {
        "in/a.h": "#define BOX_H <deep/box.h>\n#include BOX_H\nextern template struct Box<int>;",
        "other/deep/box.h": "template <class T> struct Box { T get(); };\nint not_stubbed();",
    }
    inputs, _ = read(files, "in", include_dirs=[tmp_path / "other"])
    assert set(symbols(inputs)) == {"_ZN3BoxIiE3getEv"} and "deep/box.h" in inputs.include


@pytest.mark.parametrize(
    ("options", "abi"), [({}, 0), ({"cxx_abi": 1}, 1), ({"defines": "_GLIBCXX_USE_CXX11_ABI=1"}, 1)]
)
def test_the_toolkit_has_the_old_abi_unless_told_otherwise(read, options, abi):
    inputs, _ = read({"graph/a.h": "#include <string>\nvoid f(std::string);"}, library=None, **options)
    (name,) = symbols(inputs)
    assert ("cxx11" in name) == abi and inputs.libraries[0].defines == (f"_GLIBCXX_USE_CXX11_ABI={abi}",)
