"""`stubgen build --loader`: one binary that starts with or without the real library."""

import re

import pytest
from support import HOST, OTHER, compile_to, dynamic, execute, exports, run, stubgen, write

HEADER = """
struct big { long a[4]; };
int demo_add(int a, int b);
int demo_newer(void);
double demo_sum(int count, ...);
struct big demo_many(int a, int b, int c, int d, int e, int f, int g, int h, int i, double x);
extern int demo_data;
"""
REAL = """
#include <stdarg.h>
struct big { long a[4]; };
void on_load(void) __attribute__((weak));
__attribute__((constructor)) static void start(void) { if (on_load) on_load(); }
int demo_add(int a, int b) { return a + b; }
double demo_sum(int count, ...) {
    va_list list; double sum = 0;
    for (va_start(list, count); count--;) sum += va_arg(list, double);
    return sum;
}
struct big demo_many(int a, int b, int c, int d, int e, int f, int g, int h, int i, double x) {
    return (struct big){{a + b + c + d + e + f, g + h, i, x}};
}
"""
PROFILE = '[[rule]]\nheaders = ["demo.h"]\nlibraries = ["demo"]\nint_failure = -7\n'
PRELUDE = "#include <demo.h>\n#include <stdio.h>\n#include <stubgen/demo_loader.h>\n"
CALLS = r"""
static void calls(void) {
    struct big big = demo_many(1, 2, 3, 4, 5, 6, 7, 8, 9, 10.0);
    printf("%ld %ld %ld %ld ", big.a[0], big.a[1], big.a[2], big.a[3]);
    printf("%d %g %s\n", demo_add(2, 3), demo_sum(2, 1.5, 2.0), stubgen_demo_mode());
}
"""
MAIN = CALLS + "int main(void) { calls(); }"
RIGHT, FAILED = "21 15 9 10 5 3.5 real\n", "0 0 0 0 -7 0 stub\n"


@pytest.fixture(scope="module")
def demo(tmp_path_factory):
    folder = write(tmp_path_factory.mktemp("demo"), {"demo.h": HEADER, "p.toml": PROFILE})
    done = stubgen("build", "demo.h", "--profile", "p.toml", "--loader", "--arch", HOST, "--arch", OTHER, cwd=folder)
    assert "the loader of libdemo.so cannot forward C++ or data, so it leaves out demo_data" in done.stderr
    for arch in (HOST, OTHER):
        compile_to(folder / arch / "libdemo.so", REAL, arch=arch)
    return folder


@pytest.fixture
def link(demo, tmp_path):
    def link(source, *flags, arch=HOST, name="client"):
        paths = [f"-I{demo}/build/include", f"-L{demo}/build/devlib/{arch}"]
        return compile_to(tmp_path / name, PRELUDE + source, *paths, *flags, "-ldemo_loader", "-ldl", arch=arch)

    return link


@pytest.mark.parametrize("arch", [HOST, OTHER])
def test_with_and_without_the_real_library(demo, link, arch):
    program = link(MAIN, arch=arch)
    assert "libdemo.so" not in dynamic(program, "NEEDED")
    done = execute(program, demo / arch, arch=arch)
    assert (done.stdout, done.stderr) == (RIGHT, "")
    done = execute(program, arch=arch)
    assert done.stdout == FAILED
    assert re.fullmatch("stubgen: demo_many fails as a stub does, .*cannot open shared object file.*\n", done.stderr)


@pytest.mark.parametrize("arch", [HOST, OTHER])
def test_a_call_before_the_loaders_own_constructor(demo, link, arch):
    program = link(
        CALLS + "__attribute__((constructor(101))) static void early(void) { calls(); } int main() {}", arch=arch
    )
    assert execute(program, demo / arch, arch=arch).stdout == RIGHT


def test_stubs_are_not_taken_for_the_real_library(demo, link, tmp_path):
    program = link(MAIN)
    vendors = compile_to(tmp_path / "toolkit/devlib/libdemo.so", REAL).parent
    for folder in (demo / "build/lib64", vendors):
        done = execute(program, folder)
        assert done.stdout == FAILED
        assert f"{folder}/libdemo.so is a stub" in done.stderr


def test_a_corrupt_library(link, tmp_path):
    done = execute(link(MAIN), write(tmp_path / "bad", {"libdemo.so": "junk" * 99}))
    assert done.stdout == FAILED and "invalid ELF header" in done.stderr


def test_a_function_that_the_release_lacks(demo, link):
    source = r'int main() { demo_newer(); printf("%d %d\n", demo_newer(), demo_add(1, 1)); }'
    done = execute(link(source), demo / HOST)
    assert done.stdout == "-7 2\n"
    assert re.fullmatch("stubgen: demo_newer fails as a stub does, because libdemo.so lacks it.*\n", done.stderr)


def test_stubgen_mode(demo, link):
    program = link(MAIN)
    assert execute(program, demo / HOST, env={"STUBGEN_MODE": "stub"}).stdout == FAILED
    for mode in ("real", "auto", "stub-driver", ""):
        assert execute(program, demo / HOST, env={"STUBGEN_MODE": mode}).stdout == RIGHT
    assert "STUBGEN_MODE is real, but" in execute(program, env={"STUBGEN_MODE": "real"}, status=127).stderr
    assert "not the fake" in execute(program, demo / HOST, env={"STUBGEN_MODE": "fake"}, status=127).stderr
    assert "it must be auto" in execute(program, env={"STUBGEN_MODE": "stubb"}, status=127).stderr


def test_the_real_librarys_constructor_calls_back(demo, link):
    program = link(CALLS + "void on_load(void) { calls(); } int main() { calls(); }", "-rdynamic")
    assert execute(program, demo / HOST).stdout == RIGHT * 2


def test_threads_and_forks_during_the_first_call(demo, link):
    source = r"""
    #include <pthread.h>
    #include <stdlib.h>
    #include <sys/wait.h>
    #include <unistd.h>
    static volatile int loading;
    void on_load(void) { loading = 1; usleep(200000); }
    static void *call(void *unused) { if (demo_add(1, 2) != 3) exit(1); return unused; }
    __attribute__((constructor(101))) static void early(void) {
        pthread_t threads[8];
        int status;
        alarm(20);
        pthread_create(&threads[0], 0, call, 0);
        while (!loading) usleep(100);
        if (!fork()) { alarm(20); _exit(demo_add(1, 2)); }
        for (int n = 1; n < 8; n++) pthread_create(&threads[n], 0, call, 0);
        for (int n = 0; n < 8; n++) pthread_join(threads[n], 0);
        wait(&status);
        printf("%d\n", WEXITSTATUS(status));
    }
    int main() {}"""
    assert execute(link(source, "-rdynamic", "-pthread"), demo / HOST).stdout == "3\n"


def test_forwarders_are_hidden_and_one_jump_long(link):
    library = link("int use(void) { return demo_add(1, 2); }", name="libuser.so")
    assert exports(library) == {"use"}
    listing = run("objdump", "--disassemble=demo_add", library).stdout.partition("<demo_add>:\n")[2].splitlines()
    jump = next(n for n, line in enumerate(listing) if re.search(r"\b(jmp +\*|br\t)", line))
    assert jump == (0 if HOST == "x86_64" else 2)


def test_a_real_library_over_a_stub_driver_is_not_called_real(link, tmp_path):
    driver = compile_to(tmp_path / "devlib/libdriver.so", "int driver(void) { return 0; }")
    real = compile_to(tmp_path / "lib64/libdemo.so", REAL, "-Wl,--no-as-needed", driver)
    program = link(MAIN)
    done = execute(program, real.parent, driver.parent)
    assert done.stdout == RIGHT.replace("real", "stub-driver")
    assert done.stderr == f"stubgen: {driver} is a stub, under a real library\n"
    execute(program, real.parent, driver.parent, env={"STUBGEN_MODE": "real"}, status=127)
