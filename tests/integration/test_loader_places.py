"""Toolkits and drivers that are not laid out, named or given as the vendor's are."""

import json
import shutil
import sys

import pytest
from miniature import ANSWERS, RUNTIME, search_path
from miniature import miniature_fixture as miniature_fixture
from support import compile_to, write

REAL = f"{ANSWERS['real']}\n"


def is_real(done):
    return (done.stdout, done.stderr) == (REAL, "")


def problems(mini, *arguments, **options):
    return json.loads(mini.stubgen("doctor", "--json", *arguments, status=1, **options).stdout)["problems"]


def test_a_driver_is_found_from_any_folder_on_the_way_to_its_libraries(mini):
    moved = shutil.move(mini.driver, mini.folder / "elsewhere/driver")
    shutil.copytree(moved / "lib64/driver", mini.folder / "prefix/lib")
    for place in ("..", ".", "lib64", "lib64/driver", "lib64/driver/libascend_hal.so", "../../prefix"):
        assert is_real(mini.run("--driver", moved / place)), place


def test_a_toolkit_is_found_by_its_library_or_in_lib(mini):
    shutil.copytree(mini.lib64, mini.folder / "prefix/lib")
    assert is_real(mini.run("--real", mini.lib64 / "libascendcl.so"))
    mini.remove_toolkit()
    assert is_real(mini.run("--real", "prefix"))
    env = {"ASCEND_HOME_PATH": mini.stubs}
    assert mini.run("--real", "prefix", command=["sh", "-c", "echo $ASCEND_HOME_PATH"], env=env).stdout == "\n"


@pytest.mark.parametrize(("place", "cause"), [("typo", "no such folder"), ("build", "no real lib64/libascendcl.so")])
def test_a_place_without_a_toolkit_says_what_it_lacks(mini, place, cause):
    assert cause in mini.run("--mode", "real", "--real", place, status=2).stderr


def test_a_driver_whose_names_the_profile_does_not_know(mini):
    source = mini.folder / "odd/lib64/driver/libnpu.so"
    compile_to(source, "int drvGetDevNum(int *n) { *n = 8; return 0; } int halMemAlloc(), devdrv_unlisted();")
    mini.damage_driver("missing")
    mini.library("runtime", RUNTIME.replace("halMemAlloc() + devdrv_unlisted()", "0"), source)
    assert is_real(mini.run("--driver", "odd"))
    assert "needs libnpu.so" in mini.run("--driver", "odd", "--mode", "stub-driver", status=2).stderr
    write(mini.folder, {"odd.toml": "library.npu.driver = true\n"})
    assert mini.run("--profile", "odd.toml").stdout == f"{ANSWERS['stub-driver']}\n"


def test_another_sdk_is_known_by_its_stubs(mini):
    library = compile_to(mini.folder / "sdk/lib64/libdemo.so", "int demo(void) { return 7; }")
    app = compile_to(mini.folder / "demo", "int demo(void); int main(void) { return demo(); }", library)
    mini.stubgen(
        "build", write(mini.folder, {"demo.h": "int demo(void);"}) / "demo.h", "--library", "demo", "-o", "out"
    )
    assert mini.run("--stubs", "out", "--real", "sdk", command=[app], status=7).stderr == ""
    assert (
        "stub mode" in mini.run("--stubs", "out", "--real", "sdk", "--mode", "stub", command=[app], status=None).stderr
    )


def test_the_library_that_fails_is_the_one_named(mini):
    mini.library("hccl", "void _exit(int); __attribute__((constructor)) static void start(void) { _exit(3); }")
    assert "loading libhccl.so exits with status 3" in mini.run().stderr
    mini.add_npu()
    (problem,) = problems(mini)
    assert str(mini.toolkit) in problem["fix"]
    mini.damage_driver("exiting")
    assert "loading libascend_hal.so exits" in mini.run(status=2).stderr
    mini.hal.unlink()
    mini.hal.symlink_to("gone")
    assert f"{mini.hal} is a dangling link" in mini.run(status=2).stderr


def test_a_driver_that_only_the_search_path_leads_to_is_shadowed_and_not_missing(mini):
    folder = shutil.move(mini.hal.parent, mini.folder / "mounted")
    env = search_path(mini.lib64, mini.devlib, folder)
    shadow = problems(mini, "app", env=env)[0]
    assert f"wins over {folder}/libascend_hal.so" in shadow["problem"]
    assert is_real(mini.shell(f"{shadow['fix']}; ./app", env=env))


def test_the_doctors_fix_keeps_the_places_that_it_was_given(mini):
    moved = shutil.move(mini.toolkit, mini.folder / "my toolkit")
    mini.damage_driver("missing")
    (problem,) = problems(mini, "--real", moved)
    assert mini.shell(problem["fix"].replace("CMD", "./app")).stdout == f"{ANSWERS['stub-driver']}\n"


def test_the_doctor_never_advises_editing_a_stub(mini):
    app = mini.client("leaky", f"-Wl,--disable-new-dtags,-rpath,{mini.stubs}/lib64")
    assert all(str(app) in problem["fix"] for problem in problems(mini, app))


def test_a_toolkit_that_only_the_programs_rpath_leads_to(mini):
    moved = shutil.move(mini.toolkit, mini.folder / "private")
    mini.devlib = moved / mini.devlib.relative_to(mini.toolkit)
    app = mini.client("private-app", f"-Wl,--disable-new-dtags,-rpath,{moved}/lib64:{mini.hal.parent}")
    assert f"--real {moved}/lib64" in mini.stubgen("doctor", app).stdout
    assert f"--real {moved}/lib64" in mini.run(command=[app], status=2).stderr
    assert is_real(mini.run("--real", moved / "lib64", command=[app]))


def test_a_program_whose_stub_was_not_built_is_told_how_to_build_it(mini):
    dvpp = compile_to(mini.folder / "gone/libacl_dvpp.so", "int acldvppFree(void) { return 0; }")
    app = mini.client("media", "-Wl,--no-as-needed", dvpp)
    for _ in ("cold", "warm"):
        said = mini.run("--mode", "stub", command=[app], status=127).stderr
        assert f"no stub of libacl_dvpp.so: add `--for {app}`" in said


def test_a_variable_that_names_nothing_is_part_of_the_reason(mini):
    mini.remove_toolkit()
    assert "ASCEND_HOME_PATH is /gone" in mini.run(env={"ASCEND_HOME_PATH": "/gone"}).stderr


def test_a_copy_of_a_silent_vendor_stub_is_a_stub_and_a_copy_of_a_real_library_is_not(mini):
    stub = compile_to(
        mini.devlib / "libascendcl.so", "int aclInit() { return 0; } int aclrtGetDeviceCount() { return 0; }"
    )
    copies = write(mini.folder / "copies", {stub.name: stub.read_bytes()})
    shutil.copy(mini.lib64 / "libgraph.so", mini.devlib)
    env = search_path(copies, mini.lib64, mini.hal.parent)
    assert "is the vendor's stub, and wins" in problems(mini, "app", env=env)[0]["problem"]
    assert is_real(mini.run(env=env))


def test_the_stub_driver_covers_the_toolkits_plug_ins(mini):
    source = "int halForPlugIns(void); int call(void) { return halForPlugIns(); }"
    plug_in = compile_to(mini.lib64 / "plugin/new/libengine.so", source, "-Wl,--no-as-needed", mini.hal)
    script = f"import ctypes; print(ctypes.CDLL({str(plug_in)!r}).call())"
    assert mini.run("--mode", "stub-driver", command=[sys.executable, "-c", script]).stdout == "1\n"
