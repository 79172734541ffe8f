"""A miniature CANN install under a scratch sysroot, and ways to damage it."""

import functools
import os
import shutil
import sys

import pytest
from support import HEADERS, HOST, OTHER, compile_to, run, stubgen, write

HOST_FOLDER = f"{HOST}-linux"

# What the client prints: the status of aclrtGetDeviceCount, and the count.
ANSWERS = {"real": "0 8", "stub-driver": "1 0", "stub": "100039 0", "fake": "0 1"}

DRIVER = """
int drvGetDevNum(unsigned *count) { *count = 8; return 0; }
int halMemAlloc(void) { return 0; }
int devdrv_unlisted(void) { return 0; }
"""
RUNTIME = """
int drvGetDevNum(unsigned *), halMemAlloc(void), devdrv_unlisted(void);
int rtGetDeviceCount(unsigned *count) { return drvGetDevNum(count); }
int rtMalloc(void) { return halMemAlloc() + devdrv_unlisted(); }
int rtSeed(void) { return 40; }
"""
GRAPH_HEADER = """
#include <stdexcept>
#include <string>
namespace ge {
extern const std::string kName;
struct Node { virtual ~Node(); virtual int Size() const; };
struct Failure : std::runtime_error { Failure(); ~Failure(); };
Node *MakeNode();
void Fail();
}
"""
GRAPH = """
namespace ge {
const std::string kName = "graph";
Node::~Node() {}
int Node::Size() const { return 2; }
Failure::Failure() : std::runtime_error("thrown") {}
Failure::~Failure() {}
Node *MakeNode() { return new Node; }
void Fail() { throw Failure(); }
}
"""
ASCENDCL = """
#include <cstdio>
#include <cstdlib>
extern "C" int rtGetDeviceCount(unsigned *), rtSeed();
static int start() {
    if (const char *path = std::getenv("MINIATURE_LOG")) {
        std::FILE *log = std::fopen(path, "a");
        std::fputs("constructed\\n", log);
        std::fclose(log);
    }
    return rtSeed() + ge::MakeNode()->Size();
}
static int seed = start();
extern "C" int aclInit(const char *) { return 0; }
extern "C" int aclrtGetDeviceCount(unsigned *count) { return seed == 42 ? rtGetDeviceCount(count) : -1; }
"""
VENDOR_ASCENDCL = """
#include <stdio.h>
int aclInit(const char *path) { return 100039; }
int aclrtGetDeviceCount(unsigned *count) { puts("[ERROR]: stub library cannot be used for execution"); return 100039; }
"""
VENDOR_DRIVER = "int drvGetDevNum() { return 0; } int halMemAlloc() { return 0; } int devdrv_unlisted() { return 0; }"
HAL_HEADER = """
typedef enum { DRV_ERROR_NONE, DRV_ERROR_NO_DEVICE } drvError_t;
drvError_t drvGetDevNum(unsigned *count);
drvError_t halMemAlloc(void);
const char *halGetName(void);
"""
CLIENT = """
#include <stdio.h>
int aclInit(const char *), aclrtGetDeviceCount(unsigned *);
int main(void) {
    unsigned count = 99;
    aclInit(0);
    int status = aclrtGetDeviceCount(&count);
    printf("%d %u\\n", status, count);
}
"""
PYTHON_CLIENT = """
import ctypes
acl, count = ctypes.CDLL("libascendcl.so"), ctypes.c_uint(99)
acl.aclInit(None)
print(acl.aclrtGetDeviceCount(ctypes.byref(count)), count.value)
"""
_CONSTRUCTORS = {"exiting": "_exit(0);", "hanging": "for (;;) pause();", "crashing": "*(volatile int *)0 = 0;"}


class Miniature:
    def __init__(self, folder, stubs=None):
        self.folder = folder
        self.stubs = stubs
        self.sysroot = folder / "sysroot"
        self.ascend = self.sysroot / "usr/local/Ascend"
        self.toolkit = self.ascend / "ascend-toolkit/8.1.RC1"
        self.lib64 = self.toolkit / "lib64"
        self.devlib = self.toolkit / HOST_FOLDER / "devlib"
        self.driver = self.ascend / "driver"
        self.hal = self.driver / "lib64/driver/libascend_hal.so"
        self.app = folder / "app"
        self.env = {"STUBGEN_SYSROOT": self.sysroot, "HOME": folder / "home", "XDG_CACHE_HOME": folder / "cache"}

    def compile(self):
        write(self.sysroot, {"etc/ascend_install.info": "Driver_Install_Path_Param=/usr/local/Ascend\n", "dev/tty": ""})
        write(self.driver, {"version.info": "Version=25.0.rc1\n"})
        files = {
            "ascend_toolkit_install.info": "package_name=Ascend-cann-toolkit\nversion=8.1.RC1\n",
            "include/experiment/ascend_hal/driver/ascend_hal.h": HAL_HEADER,
            "lib64/README": "",
        }
        write(self.toolkit / HOST_FOLDER, files)
        (self.toolkit / "opp").mkdir()
        (self.toolkit.parent / "latest").symlink_to(self.toolkit.name)
        for name in ("lib64", "include"):
            (self.toolkit / name).symlink_to(f"{HOST_FOLDER}/{name}")
        compile_to(self.hal, DRIVER)
        self.library("runtime", RUNTIME, self.hal)
        self.library("graph", GRAPH_HEADER + GRAPH, language="c++")
        self.library("ascendcl", GRAPH_HEADER + ASCENDCL, "-lruntime", "-lgraph", language="c++")
        self.library("hccl", "int rtSeed(void); int HcclGetRankSize(void) { return rtSeed(); }", "-lruntime")
        compile_to(self.devlib / "libascendcl.so", VENDOR_ASCENDCL)
        compile_to(self.devlib / "libascend_hal.so", VENDOR_DRIVER)
        self.client("app")

    def library(self, stem, source, *flags, **options):
        return compile_to(self.lib64 / f"lib{stem}.so", source, f"-L{self.lib64}", *flags, **options)

    def client(self, name, *flags, source=CLIENT):
        return compile_to(self.folder / name, source, f"-L{self.devlib}", "-lascendcl", *flags)

    def add_npu(self):
        write(self.sysroot, {"dev/davinci0": "", "dev/davinci_manager": ""})

    def remove_toolkit(self):
        shutil.rmtree(self.toolkit.parent)

    def damage_driver(self, how):
        if how == "missing":
            shutil.rmtree(self.driver)
        elif how == "corrupt":
            self.hal.write_bytes(self.hal.read_bytes()[:2000])
        elif how == "foreign":
            compile_to(self.hal, DRIVER, arch=OTHER)
        elif how == "outdated":
            compile_to(self.hal, DRIVER.replace("halMemAlloc", "halOlder"))
        elif how == "copied-stub":
            shutil.copy(self.devlib / self.hal.name, self.hal)
        else:
            constructor = f"__attribute__((constructor)) static void start(void) {{ {_CONSTRUCTORS[how]} }}"
            compile_to(self.hal, f"#include <unistd.h>\n{DRIVER}{constructor}")

    def command(self, *command, env=None, **options):
        return run(*command, env={**self.env, **(env or {})}, **{"cwd": self.folder, **options})

    def stubgen(self, *arguments, **options):
        return self.command(sys.executable, "-m", "stubgen", *arguments, **options)

    def run(self, *options, command=None, **more):
        return self.stubgen("run", *options, "--", *(command or [self.app]), **more)

    def shell(self, script, *arguments, shell="sh", **options):
        prelude = 'stubgen() { "$PYTHON" -m stubgen "$@"; }; set -e\n'
        env = {"PYTHON": sys.executable, **options.pop("env", {})}
        return self.command(shell, "-c", prelude + script, shell, *arguments, env=env, **options)

    def python(self, script, **options):
        return self.command(sys.executable, "-c", f"import stubgen\n{script}", **options)


def search_path(*folders):
    return {"LD_LIBRARY_PATH": os.pathsep.join(map(str, folders))}


@functools.cache
def _original(temporary):
    original = Miniature(temporary / "miniature", temporary / "miniature-stubs")
    original.compile()
    stubgen("build", HEADERS, "--fake", "-o", original.stubs)
    return original


@pytest.fixture(name="mini")
def miniature_fixture(tmp_path_factory, tmp_path):
    """A healthy install with no device nodes. ./build leads to stubs, which tests must not change."""
    original = _original(tmp_path_factory.getbasetemp())
    shutil.copytree(original.folder, tmp_path / "machine", symlinks=True)
    (tmp_path / "machine/build").symlink_to(original.stubs)
    return Miniature(tmp_path / "machine", original.stubs)
