"""`stubgen doctor`, on the faults that users report."""

import json
import sys
import zipfile

import pytest
from miniature import ANSWERS, CLIENT, search_path
from miniature import miniature_fixture as miniature_fixture
from support import OTHER, compile_to


def doctor(mini, *arguments, status, **options):
    report = json.loads(mini.stubgen("doctor", "--json", *arguments, status=status, **options).stdout)
    assert report["ok"] == (status == 0)
    assert all(problem["fix"] for problem in report["problems"])
    return report


def found(report):
    return {item["name"]: (item["kind"], item["rule"]) for item in report["libraries"]}


def test_a_healthy_machine(mini):
    mini.add_npu()
    atb = compile_to(mini.ascend / "nnal/atb/latest/atb/cxx_abi_0/lib/libatb.so", "int atb;").parent.parent
    env = search_path(mini.lib64, mini.hal.parent, mini.devlib)
    report = doctor(mini, status=0, env=env)
    assert report["toolkit"] == {"path": str(mini.toolkit), "version": "8.1.RC1"}
    assert report["driver"] == {"path": str(mini.driver), "version": "25.0.rc1"}
    assert report["atb"] == {"path": str(atb), "cxx_abi": 0}
    assert (report["mode"], len(report["devices"])) == ("real", 2)
    names = ["ascendcl", "runtime", "graph", "hccl", "ascend_hal"]
    assert found(report) == {f"lib{name}.so": ("real", "LD_LIBRARY_PATH") for name in names}
    text = mini.stubgen("doctor", env=env).stdout
    assert all(part in text for part in ("8.1.RC1", "davinci0", "C++ ABI 0", str(mini.hal), "no problems found"))


def test_a_machine_with_nothing_is_no_problem(mini):
    mini.remove_toolkit()
    assert doctor(mini, status=0)["mode"] == "stub"
    report = doctor(mini, "app", status=0, env=search_path(mini.stubs / "lib64"))
    assert found(report)["libascendcl.so"] == ("stub", "LD_LIBRARY_PATH")
    report = doctor(mini, "app", status=1)
    assert found(report) == {"libascendcl.so": ("missing", None)}
    (mini.folder / "build").unlink()
    assert mini.shell(report["problems"][0]["fix"].replace("CMD", "./app")).stdout.endswith(f"{ANSWERS['stub']}\n")


def test_devices_without_a_driver(mini):
    mini.add_npu()
    mini.damage_driver("missing")
    report = doctor(mini, status=1, env=search_path(mini.lib64))
    (problem,) = report["problems"]
    assert report["mode"] is None
    assert "libascend_hal.so" in problem["problem"]
    assert "mount" in problem["fix"]


@pytest.mark.parametrize("how", ["missing", "corrupt", "exiting"])
def test_a_bad_driver_and_no_devices(mini, how):
    mini.damage_driver(how)
    report = doctor(mini, status=1)
    assert report["mode"] == "stub-driver"
    assert report["problems"][0]["fix"].startswith("stubgen run -- CMD")


@pytest.mark.parametrize(
    ("order", "loser"),
    [("devlib lib64 hal", "libascendcl.so"), ("lib64 devlib hal", "libascend_hal.so"), ("lib64", "")],
)
def test_the_fix_for_a_bad_search_path_works(mini, order, loser):
    folders = {"devlib": mini.devlib, "lib64": mini.lib64, "hal": mini.hal.parent}
    env = search_path(*(folders[name] for name in order.split()))
    report = doctor(mini, "app", status=1, env=env)
    if loser:
        assert found(report)[loser] == ("vendor-stub", "LD_LIBRARY_PATH")
        assert f"{mini.devlib / loser} is the vendor's stub, and wins over" in report["problems"][0]["problem"]
    assert any("mixed stack" in item["problem"] for item in report["problems"]) == (loser == "libascend_hal.so")
    done = mini.shell(f"{report['problems'][0]['fix']}; stubgen doctor app >&2; ./app", env=env)
    assert done.stdout == f"{ANSWERS['real']}\n"


@pytest.mark.parametrize("mode", ANSWERS)
def test_a_mode_that_was_asked_for_is_no_problem(mini, mode):
    mini.run("--mode", mode, command=[sys.executable, "-m", "stubgen", "doctor"])


def test_rpath_beats_the_path_and_runpath_does_not_but_both_are_leaks(mini):
    env = search_path(mini.lib64, mini.hal.parent)
    for tags, winner in [("disable", ("stub", "RPATH")), ("enable", ("real", "LD_LIBRARY_PATH"))]:
        mini.client("leaky", f"-Wl,--{tags}-new-dtags,-rpath,/keep:{mini.stubs}/lib64")
        report = doctor(mini, "leaky", status=1, env=env)
        assert found(report)["libascendcl.so"] == winner
        assert report["problems"][0]["fix"].startswith("patchelf --set-rpath /keep leaky")


def test_a_wheel_with_a_builders_stub_folder_or_a_packed_stub(mini):
    library = mini.client("_C.so", "-Wl,-rpath,/builder/Ascend/latest/runtime/lib64/stub")
    with zipfile.ZipFile(mini.folder / "pkg.whl", "w") as wheel:
        wheel.write(library, "pkg/_C.so")
        wheel.write(mini.stubs / "lib64/libhccl.so", "pkg.libs/libhccl.so")
    leak, packed = doctor(mini, "pkg.whl", status=1, env=search_path(mini.lib64, mini.hal.parent))["problems"]
    assert leak["problem"].startswith("pkg.whl/pkg/_C.so has the stub folder /builder/")
    assert packed["problem"].startswith("pkg.whl/pkg.libs/libhccl.so is a stub")


def test_a_foreign_program_is_called_that(mini):
    library = compile_to(mini.folder / "foreign/libascendcl.so", "int aclInit, aclrtGetDeviceCount;", arch=OTHER)
    compile_to(mini.folder / "foreign/app", CLIENT, library, arch=OTHER)
    assert "wrong architecture" in doctor(mini, "foreign/app", status=1)["problems"][0]["problem"]


def test_it_never_runs_what_it_is_given(mini):
    source = '#include <stdio.h>\n__attribute__((constructor)) void start(void) { fopen("ran", "w"); }\n' + CLIENT
    for name in ("program", "library.so"):
        mini.client(name, source=source)
        doctor(mini, name, status=0, env=search_path(mini.lib64, mini.hal.parent))
    assert not (mini.folder / "ran").exists()


def test_bad_input(mini):
    assert "no such file" in mini.stubgen("doctor", "nothing", status=2).stderr
    assert "not an ELF file" in mini.stubgen("doctor", mini.driver / "version.info", status=2).stderr
