"""`stubgen build --for`: stubs for all that some binaries need."""

import sys

import pytest
from support import HEADERS, OTHER, compile_to, dynamic, execute, exports, run, stubgen, write

from stubgen import StubgenError, build, check

NOW = {"LD_BIND_NOW": 1}


def functions(*names):
    return "".join(f"int {name}() {{ return 0; }}" for name in names)


def calls(*names):
    """A program that imports these, and calls them only if given an argument."""
    declared = "".join(f"int {name}();" for name in names)
    return f"{declared} int main(int n, char **v) {{ return n > 1 && {' + '.join(f'{name}()' for name in names)}; }}"


def client(tmp_path, libraries, source=None, **options):
    """A program linked against libraries that the build does not see."""
    real = [compile_to(tmp_path / "gone" / name, functions(*names), **options) for name, names in libraries.items()]
    source = source or calls(*(name for names in libraries.values() for name in names))
    return compile_to(tmp_path / "app" / "app", source, "-Wl,--no-as-needed", *real, **options)


def names(result):
    return sorted(library.name for library in result.libraries)


def test_only_the_needed_libraries_are_made_with_every_import(tmp_path):
    wanted = {"libascendcl.so": ["aclInit", "aclrtBrandNew"], "libslog.so": ["DlogRecord"], "libgraph.so": []}
    app = client(tmp_path, wanted)
    assert names(build(output=tmp_path / "out", clients=app)) == sorted(wanted)
    for name, imports in wanted.items():
        assert exports(tmp_path / "out" / "lib64" / name) >= set(imports)
    execute(app, tmp_path / "out" / "lib64", env=NOW)
    assert check(tmp_path / "out", clients=app).ok


def test_imports_from_libraries_that_the_client_does_not_name(tmp_path):
    app = client(tmp_path, {"libascendcl.so": ["rtKernelLaunch", "memcpy_s"], "libacl_dvpp_op.so": ["dcmi_init"]})
    result = build(output=tmp_path / "out", clients=app)
    assert "rtKernelLaunch" in exports(tmp_path / "out" / "lib64" / "libruntime.so")
    assert any("libdcmi.so" in notice for notice in result.notices)
    execute(app, tmp_path / "out" / "lib64", env=NOW)


def test_weak_imports_are_provided_only_if_they_are_the_sdks(tmp_path):
    weak = "__attribute__((weak)) int HcclBrandNew(), half_way();"
    app = client(tmp_path, {"libhccl.so": []}, weak + "int main() { return half_way || HcclBrandNew() != 5; }")
    build(output=tmp_path / "out", clients=app)
    execute(app, tmp_path / "out" / "lib64")


def test_versions_and_data_are_as_the_client_expects(tmp_path):
    write(tmp_path, {"map": "CANN_9 { global: *; };"})
    source = "int aclTable[5]; __thread int aclSlot; int aclInit() { return 0; }"
    real = compile_to(tmp_path / "gone" / "libascendcl.so.9", source, f"-Wl,--version-script={tmp_path}/map")
    source = "extern int aclTable[5]; extern __thread int aclSlot; int aclInit();"
    app = compile_to(tmp_path / "app", source + "int main() { return aclTable[4] + aclSlot + !aclInit(0); }", real)
    for number, inputs in enumerate(([], [HEADERS])):
        build(inputs, tmp_path / str(number), clients=app)
        done = execute(app, tmp_path / str(number) / "lib64", env={**NOW, "STUBGEN_ON_CALL": "quiet"})
        assert done.stderr == ""


def test_inputs_are_kept_and_completed(tmp_path):
    app = client(tmp_path, {"libascendcl.so": ["aclInit", "aclrtBrandNew"]})
    older = compile_to(tmp_path / "older" / "libascendcl.so", functions("aclInit", "aclFinalize"))
    result = build(older, tmp_path / "out", clients=app)
    assert exports(tmp_path / "out" / "lib64" / "libascendcl.so") == {"aclInit", "aclFinalize", "aclrtBrandNew"}
    assert any("lacks aclrtBrandNew" in notice for notice in result.notices)


@pytest.mark.parametrize("given", ["root", "one library"])
def test_a_toolkit_gets_just_its_driver(tmp_path, given):
    root = write(
        tmp_path / "toolkit", {"x86_64-linux/include/acl/acl.h": "", "opp/kernel.o": b"\x7fELF\1\1" + bytes(60)}
    )
    lib64 = root / "x86_64-linux" / "lib64"
    imports = ("drvGetDevNum", "halBrandNew", "log_get_device_id")
    driver = compile_to(root / "x86_64-linux" / "devlib" / "libascend_hal.so", functions(*imports))
    runtime = compile_to(lib64 / "libruntime.so", calls(*imports).replace("main", "rtStart"), driver)
    source = "int rtStart(); int aclInit() { return rtStart(0, 0); }"
    acl = compile_to(lib64 / "libascendcl.so", source, runtime)
    result = build(output=tmp_path / "out", clients=root if given == "root" else acl)
    assert names(result) == ["libascend_hal.so"]
    flags = acl, f"-Wl,-rpath-link,{lib64}:{tmp_path}/out/lib64"
    app = compile_to(tmp_path / "app", "int aclInit(); int main() { return aclInit(); }", *flags)
    execute(app, lib64, tmp_path / "out" / "lib64", env=NOW)
    assert check(tmp_path / "out", clients=root).ok


def test_what_may_come_from_another_absent_library_is_left_alone(tmp_path):
    app = client(tmp_path, {"libascendcl.so": ["aclInit"], "libframe.so": ["frame_start"]})
    result = build(output=tmp_path / "out", clients=app)
    assert "frame_start" not in exports(tmp_path / "out" / "lib64" / "libascendcl.so")
    assert any("libframe.so" in notice for notice in result.notices)


def test_a_library_outside_the_sdk_is_named_with_library(tmp_path):
    app = client(tmp_path, {"libframe.so": ["frame_start"]})
    with pytest.raises(StubgenError, match="--library"):
        build(output=tmp_path / "out", clients=app)
    assert names(build(output=tmp_path / "out", clients=app, library="frame")) == ["libframe.so"]
    assert exports(tmp_path / "out" / "lib64" / "libframe.so") == {"frame_start"}


def test_a_foreign_client(tmp_path):
    app = client(tmp_path, {"libascendcl.so": ["aclInit", "unheard_of"]}, arch=OTHER)
    assert f"--arch {OTHER}" in stubgen("build", "--for", app, "-o", tmp_path / "out").stderr
    build(output=tmp_path / "out", clients=app, arch=OTHER)
    execute(app, tmp_path / "out" / "lib64", arch=OTHER, env=NOW)


@pytest.mark.parametrize("version", ["2.13.0", "2.5.1"])
def test_the_torch_npu_wheel_loads_on_its_stubs(tmp_path, torch_npu, version):
    package = torch_npu(version)
    build(package / "include" / "third_party", tmp_path / "out", clients=package)
    assert check(tmp_path / "out", clients=package).findings == ()
    library = package / "lib" / "libtensorpipe.so"
    assert "libacl_tdt_channel.so" in dynamic(library, "NEEDED")
    # This one calls back into the module that loads it.
    compat = package / "dynamo" / "torchair" / "core" / "_abi_compat_ge_apis.so"
    rows = run("nm", "-D", "--undefined-only", "--format=just-symbols", compat).stdout.split()
    host = compile_to(tmp_path / "libhost.so", functions(*(name for name in rows if name.startswith("_ZN3tng"))))
    load = "import ctypes, os, sys; [ctypes.CDLL(path, os.RTLD_NOW | os.RTLD_GLOBAL) for path in sys.argv[1:]]"
    run(sys.executable, "-c", load, library, host, compat, env={"LD_LIBRARY_PATH": tmp_path / "out" / "lib64"})


def test_a_library_that_is_new_to_the_profile_keeps_its_imports(tmp_path):
    app = client(tmp_path, {"libacl_future.so": ["aclFutureCall"]})
    assert names(build(output=tmp_path / "out", clients=app)) == ["libacl_future.so"]
    execute(app, tmp_path / "out" / "lib64", env=NOW)
