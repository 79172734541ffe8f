"""A header or a template rule that cannot be used gives its place, the cause and exit 2."""

import pytest
from support import compile_to, exports, stubgen, write

DOUBLING = "typedef int t0;\n" + "".join(f"typedef void (*t{n + 1})(t{n}, t{n});\n" for n in range(40))

CASES = {
    "syntax": ("int f(void);\nint g(;\n", "bad.h:2", "expected"),
    "no semicolon at the end": ("int f(void);\nint g(void)\n", "bad.h:2", "expected"),
    "unknown type": ("\nint f(thing_t);\n", "bad.h:2", "thing_t"),
    "unknown type in C++": ("namespace n {\nint f(Thing);\n}\n", "bad.h:2", "Thing"),
    "late error in C": ("int f(int class);\n\nint g(;\n", "bad.h:3", "expected"),
    "after a line directive": ('#line 70 "bad.y"\nint g(;\n', "bad.h:2", "expected"),
    "missing include": ('\n#include "gone.h"\n', "bad.h:2", "gone.h: no such file (give its folder with -I"),
    "open brace": ('extern "C" {\nint f(void);\n', "bad.h:2", "expected '}'"),
    "open comment": ("/* int f(void);\n", "bad.h:1", "unterminated comment"),
    "includes itself": ('#include "bad.h"\n', "bad.h:1", "nested"),
    "runaway type": (DOUBLING + "t40 f(void);\n", "bad.h:42", "limit"),
    "deep nesting": ("namespace n {" * 3000 + "int f();" + "}" * 3000, "bad.h", "nested too deeply"),
    "older standard": ("namespace n { void f() throw(int); }\n", "bad.h:1", "-std=gnu++14"),
    "UTF-16": ("int f(void);\n".encode("utf-16"), "bad.h", "UTF-16"),
}


@pytest.mark.parametrize(("text", "place", "cause"), CASES.values(), ids=CASES)
def test_a_bad_header_is_named(tmp_path, text, place, cause):
    headers = write(tmp_path / "in", {"a.h": "int first(void);\n", "bad.h": text, "z.h": "int last(void);\n"})
    (line,) = stubgen("build", headers, "--library", "x", "-o", tmp_path / "out", status=2).stderr.splitlines()
    assert line.startswith(f"{headers}/{place}: error: ") and cause in line
    assert not (tmp_path / "out/lib64").exists()


def test_keep_going_lists_every_header_that_it_left_out(tmp_path):
    files = {
        "bad.h": "namespace n { int f(Thing); }\n",
        "user.h": '#include "bad.h"\nnamespace n { int g(); }\n',
        "good.h": "namespace n { int h(); }\n",
    }
    headers = write(tmp_path / "in", files)
    done = stubgen("build", headers, "--library", "x", "--keep-going", "-o", tmp_path / "out", status=1)
    assert f"{headers}/bad.h:1: error: " in done.stderr and f"{headers}/user.h: error: left out" in done.stderr
    assert exports(tmp_path / "out/lib64/libx.so") == {"_ZN1n1hEv"}


def test_a_link_loop_among_clients_is_passed_over(tmp_path, sdk):
    compile_to(
        tmp_path / "bin/client",
        "int aclFinalize(void); int main(void) { return aclFinalize(); }",
        f"-L{sdk}/lib64",
        "-lascendcl",
    )
    (tmp_path / "bin/again").symlink_to(".")
    stubgen("check", "--for", tmp_path / "bin", sdk)


def test_an_empty_folder_and_a_link_loop(tmp_path):
    (folder := tmp_path / "in").mkdir()
    assert "no headers" in stubgen("build", folder, "-o", tmp_path / "out", status=2).stderr
    (folder / "again").symlink_to(".")
    assert f"{folder}/again: error: a link loop" in stubgen("build", folder, "-o", tmp_path / "out", status=2).stderr


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [("1>; int injected = <2", "not types or constants"), ("1 // 2", "not types"), ("Missing", "cannot instantiate")],
)
def test_a_bad_template_rule_is_refused(tmp_path, arguments, cause):
    rule = f'[[template]]\nfunctions = ["kernel"]\narguments = ["{arguments}"]\n'
    write(tmp_path, {"k.h": "int f();\ntemplate <int N> void kernel(int);\n", "p.toml": rule})
    done = stubgen("build", "k.h", "--library", "k", "--profile", "p.toml", status=2, cwd=tmp_path)
    assert done.stderr.startswith("k.h:2: error: ") and cause in done.stderr
