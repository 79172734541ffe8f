"""The choice of mode, on a miniature install."""

import shutil
import subprocess
import sys
import time

import pytest
from miniature import ANSWERS, CLIENT, DRIVER, GRAPH_HEADER, PYTHON_CLIENT, RUNTIME, search_path
from miniature import miniature_fixture as miniature_fixture
from support import OTHER, compile_to, exports, write

DAMAGE = {
    "missing": "the driver is missing: libruntime.so needs libascend_hal.so",
    "corrupt": "libascend_hal.so: truncated or corrupt",
    "foreign": f"libascend_hal.so: wrong architecture ({OTHER})",
    "outdated": "undefined symbol: halMemAlloc",
    "exiting": "exits with status 0",
    "crashing": "crashes (Segmentation fault)",
    "hanging": "hangs",
    "copied-stub": "libascend_hal.so is the vendor's stub",
}


def mode_of(done):
    (mode,) = (mode for mode, answer in ANSWERS.items() if done.stdout == f"{answer}\n")
    assert (f"stubgen: {mode} mode: " in done.stderr) == (mode != "real"), done.stderr
    return mode


@pytest.mark.parametrize("mode", ANSWERS)
def test_one_client_gives_each_modes_answer_through_each_front_end(mini, mode):
    quiet = {"STUBGEN_ON_CALL": "quiet"}
    for done in (
        mini.run("--mode", mode, env=quiet),
        mini.shell('eval "$(stubgen env --mode "$1")"; ./app', mode, env=quiet),
        mini.python(f"assert stubgen.activate({mode!r}).mode == {mode!r}\n{PYTHON_CLIENT}", env=quiet),
    ):
        assert mode_of(done) == mode
        assert len(done.stderr.splitlines()) == (mode != "real")


@pytest.mark.parametrize("how", DAMAGE)
def test_auto_stubs_a_bad_driver_but_never_beside_an_npu(mini, how):
    mini.damage_driver(how)
    env = {"STUBGEN_PROBE_SECONDS": 2} if how == "hanging" else {}
    start = time.monotonic()
    done = mini.run(env=env)
    assert mode_of(done) == "stub-driver"
    assert DAMAGE[how] in done.stderr
    mini.add_npu()
    done = mini.run(env=env, status=2)
    assert not done.stdout
    (line,) = done.stderr.splitlines()
    assert DAMAGE[how] in line
    assert "davinci0" in line
    assert time.monotonic() - start < 30


def test_real_mode_fails_with_the_cause(mini):
    mini.damage_driver("missing")
    assert DAMAGE["missing"] in mini.run("--mode", "real", status=2).stderr
    mini.remove_toolkit()
    for mode in ("real", "stub-driver"):
        assert "no CANN toolkit" in mini.run("--mode", mode, status=2).stderr


def test_auto_without_a_toolkit_takes_stubs_and_never_the_fake(mini):
    mini.remove_toolkit()
    assert mode_of(mini.run(env=search_path(mini.stubs / "fake"))) == "stub"
    assert "has no stubs" in mini.run("--stubs", mini.stubs / "fake", status=2).stderr
    mini.add_npu()
    assert "no CANN toolkit" in mini.run(status=2).stderr
    assert mode_of(mini.run("--mode", "stub")) == "stub"


def test_missing_stubs_come_with_the_command_that_makes_them(mini):
    (mini.folder / "build").unlink()
    assert "`stubgen build -o " in mini.run("--mode", "stub", status=2).stderr
    assert "`stubgen build --fake -o " in mini.run("--mode", "fake", status=2).stderr
    assert "has no stubs" in mini.run("--mode", "stub", "--stubs", mini.toolkit / "lib64", status=2).stderr


def test_an_output_folder_in_the_variables_is_no_toolkit(mini):
    script = '. "$1/set_env.sh"; stubgen run -- sh -c \'./app; echo "$ASCEND_HOME_PATH $ASCEND_OPP_PATH" >&2\''
    done = mini.shell(script, mini.stubs, shell="bash")
    assert mode_of(done) == "real"
    assert done.stderr == f"{mini.toolkit} {mini.toolkit}/opp\n"
    mini.remove_toolkit()
    (mini.folder / "build").unlink()
    assert mode_of(mini.shell(script, mini.stubs, shell="bash")) == "stub"


@pytest.mark.parametrize("order", ["devlib lib64 hal", "lib64 devlib hal", "lib64 hal devlib", "ours fake lib64 hal"])
def test_stub_folders_leave_the_path_wherever_they_are(mini, order):
    folders = {"devlib": mini.devlib, "lib64": mini.lib64, "hal": mini.hal.parent, "ours": mini.stubs / "lib64"}
    folders["fake"] = mini.stubs / "fake"
    env = search_path("/mine", *(folders[name] for name in order.split()))
    mini.add_npu()
    assert mode_of(mini.run(env=env)) == "real"
    path = mini.run(command=["printenv", "LD_LIBRARY_PATH"], env=env).stdout.strip().split(":")
    assert path == ["/mine", str(mini.lib64), str(mini.hal.parent), f"{mini.driver}/lib64"]


def test_a_stub_driver_that_loads_does_not_make_a_machine_real(mini):
    mini.damage_driver("missing")
    assert mode_of(mini.run(env=search_path(mini.lib64, mini.devlib))) == "stub-driver"
    mini.add_npu()
    mini.run(env=search_path(mini.lib64, mini.devlib), status=2)


def test_a_folder_of_the_users_own_libraries_stays_though_a_stub_lies_in_it(mini):
    own = compile_to(mini.folder / "lib/libown.so", "int own;").parent
    shutil.copy(mini.stubs / "lib64/libascendcl.so", own)
    app = mini.client("both", "-Wl,--no-as-needed", f"-L{own}", "-lown")
    done = mini.run(command=[app], env=search_path(own, mini.lib64))
    assert (mode_of(done), done.stderr) == ("real", "")
    shutil.copy(mini.stubs / "lib64/libopapi.so", own)
    assert "libopapi.so is stubgen's stub" in mini.run(command=[app], env=search_path(own)).stderr


def test_one_broken_library_means_no_real_library_at_all(mini):
    (mini.lib64 / "libhccl.so").write_bytes(b"\x7fELF\2\1 cut short")
    assert "libhccl.so" in mini.run("--mode", "real", status=2).stderr
    done = mini.run(env=search_path(mini.lib64))
    assert mode_of(done) == "stub"
    assert "libhccl.so" in done.stderr
    assert str(mini.toolkit) not in mini.run(command=["env"], env=search_path(mini.lib64)).stdout


def test_the_probe_inherits_no_preload_or_audit(mini):
    """The preloaded library would supply the symbol that the driver lacks."""
    mini.damage_driver("outdated")
    patch = compile_to(mini.folder / "libpatch.so", "int halMemAlloc(void) { return 0; }")
    spy = """
    #include <string.h>
    #include <unistd.h>
    unsigned la_version(unsigned version) { return version; }
    char *la_objsearch(const char *name, void *cookie, unsigned flag) {
        if (strstr(name, "libascendcl")) _exit(9);
        return (char *)name;
    }
    """
    env = {"LD_PRELOAD": patch, "LD_AUDIT": compile_to(mini.folder / "libspy.so", spy)}
    assert DAMAGE["outdated"] in mini.run("--mode", "real", command=["true"], env=env, status=2).stderr


def test_a_preloaded_stub_is_dropped_in_real_mode(mini):
    assert mode_of(mini.run(env={"LD_PRELOAD": mini.devlib / "libascendcl.so"})) == "real"


def test_real_mode_maps_only_real_libraries_and_cxx_works_across_them(mini):
    source = """
    #include <fstream>
    #include <iostream>
    int main() {
        try { ge::Fail(); } catch (const ge::Failure &failure) { std::cout << failure.what(); }
        std::cout << ' ' << ge::kName << ' ' << ge::MakeNode()->Size() << '\\n';
        std::cout << std::ifstream("/proc/self/maps").rdbuf();
    }
    """
    flags = [f"-L{mini.lib64}", "-Wl,--no-as-needed,--allow-shlib-undefined", "-lascendcl", "-lgraph"]
    app = compile_to(mini.folder / "cxx", GRAPH_HEADER + source, *flags, language="c++")
    output = mini.run(command=[app], env=search_path(mini.stubs / "lib64", mini.devlib)).stdout
    assert output.startswith("thrown graph 2\n")
    assert str(mini.hal) in output
    assert not any(str(place) in output for place in (mini.stubs, mini.devlib, mini.folder / "cache"))


def test_stub_driver_shows_only_the_driver_typed_from_the_toolkits_header(mini):
    env = search_path(mini.stubs / "lib64", mini.hal.parent)
    done = mini.run("--mode", "stub-driver", command=["printenv", "LD_LIBRARY_PATH"], env=env)
    folder, *rest = (mini.folder / path for path in done.stdout.strip().split(":"))
    assert rest == [mini.lib64, mini.driver / "lib64"]
    assert [path.name for path in folder.iterdir()] == ["libascend_hal.so"]
    assert exports(folder / "libascend_hal.so") >= exports(mini.hal)
    script = "import ctypes; print(ctypes.CDLL('libascend_hal.so').halGetName())"
    assert mini.run("--mode", "stub-driver", command=[sys.executable, "-c", script]).stdout == "0\n"


def test_stub_driver_covers_every_driver_library_and_no_other(mini):
    dsmi = compile_to(mini.folder / "gone/libdrvdsmi_host.so", "int dsmi_get_device_count(int *n) { return 0; }")
    other = compile_to(mini.folder / "gone/libge_runner.so", "int aclAbsent;")
    source = "int dsmi_get_device_count(int *); int count(void) { int n; return dsmi_get_device_count(&n); }"
    mini.library("hccl", source, dsmi)
    mini.library("optional", "extern int aclAbsent; int *absent = &aclAbsent;", other)
    shutil.rmtree(dsmi.parent)
    script = "import ctypes, os\nstubgen.activate('stub-driver')\nprint(ctypes.CDLL('libhccl.so').count())\n"
    done = mini.python(script + "print(*sorted(os.listdir(os.environ['LD_LIBRARY_PATH'].split(':')[0])))")
    assert done.stdout == f"{0xFFFE}\nlibascend_hal.so libdrvdsmi_host.so\n"


@pytest.mark.parametrize("header", [None, "this is not C ("])
def test_stub_driver_does_without_a_usable_header(mini, header):
    (path,) = mini.toolkit.glob("*-linux/include/**/ascend_hal.h")
    path.write_text(header) if header else path.unlink()
    assert mode_of(mini.run("--mode", "stub-driver")) == "stub-driver"


def test_a_link_against_the_toolkit_finds_the_driver_under_run(mini):
    mini.damage_driver("missing")
    write(mini.folder, {"main.c": CLIENT})
    link = ["gcc", "main.c", f"-L{mini.lib64}", f"-Wl,-rpath-link,{mini.lib64}", "-lascendcl", "-o", "linked"]
    assert "drvGetDevNum" in mini.command(*link, status=1).stderr
    mini.run(command=link)
    assert mode_of(mini.run(command=["./linked"])) == "stub-driver"


def test_commands_that_start_together_share_one_stub_driver(mini):
    mini.damage_driver("missing")
    command = [sys.executable, "-m", "stubgen", "run", "--", mini.app]
    env = {"PATH": "/usr/bin:/bin", **mini.env}
    children = [subprocess.Popen(command, env=env, stdout=subprocess.PIPE, text=True) for _ in range(3)]
    assert [child.communicate()[0] for child in children] == ["1 0\n"] * 3


def test_the_cache_notices_each_change_to_the_machine(mini):
    assert mode_of(mini.run()) == "real"
    mini.damage_driver("exiting")
    assert mode_of(mini.run()) == "stub-driver"
    mini.damage_driver("missing")
    assert mode_of(mini.run()) == "stub-driver"
    mini.library(
        "runtime",
        f"{RUNTIME} int halNewer(void); void *newer = halNewer;",
        "-Wl,--no-as-needed",
        mini.devlib / mini.hal.name,
    )
    assert mode_of(mini.run()) == "stub-driver"
    shutil.rmtree(mini.folder / "cache/stubgen/drivers")
    assert mode_of(mini.run()) == "stub-driver"
    mini.add_npu()
    mini.run(status=2)
    compile_to(mini.hal, DRIVER + "int halNewer(void) { return 0; }")
    assert mode_of(mini.run()) == "real"


def test_the_cache_notices_the_latest_link_the_variables_and_the_current_folder(mini):
    def home(*options, **more):
        return mini.run(*options, command=["printenv", "ASCEND_HOME_PATH"], **more).stdout.strip()

    assert home() == str(mini.toolkit)
    newer = shutil.copytree(mini.toolkit, mini.toolkit.parent / "9.0", symlinks=True)
    (mini.toolkit.parent / "latest").unlink()
    (mini.toolkit.parent / "latest").symlink_to("9.0")
    assert home() == str(newer)
    assert home(env={"ASCEND_TOOLKIT_HOME": mini.toolkit}) == str(mini.toolkit)
    assert home("--mode", "stub") == str(mini.folder / "build")
    home("--mode", "stub", cwd=mini.sysroot, status=2)


def test_a_warm_launch_imports_little_and_does_not_probe(mini):
    env = {"MINIATURE_LOG": mini.folder / "log", "PYTHONPROFILEIMPORTTIME": 1}
    mini.run(env=env)
    (mini.folder / "log").unlink()
    imported = {line.rpartition("|")[2].strip() for line in mini.run(env=env).stderr.splitlines()}
    assert (mini.folder / "log").read_text() == "constructed\n"
    assert "stubgen.loader.launch" in imported
    assert not imported & {"argparse", "typing", "subprocess", "elftools", "stubgen.profile"}


def test_places_come_from_options_the_install_record_or_a_profile(mini):
    elsewhere = mini.sysroot / "opt/vendor"
    elsewhere.parent.mkdir()
    mini.ascend.rename(elsewhere)
    assert mode_of(mini.run()) == "stub"
    toolkit = elsewhere / "ascend-toolkit/latest"
    for real, driver in [(toolkit, elsewhere), (elsewhere, elsewhere / "driver")]:
        assert mode_of(mini.run("--real", real, "--driver", driver)) == "real"
    assert mode_of(mini.run(env=search_path(toolkit / "lib64", elsewhere / "driver/lib64/driver"))) == "real"
    write(mini.sysroot, {"etc/ascend_install.info": "\ufeffDriver_Install_Path_Param=/opt/vendor\r\n"})
    assert mode_of(mini.run(env={"ASCEND_HOME_PATH": toolkit})) == "real"
    write(mini.folder, {"site.toml": "[install]\nplaces = ['/opt/vendor']\n"})
    assert mode_of(mini.run("--profile", "site.toml")) == "real"


@pytest.mark.parametrize("name", ['it\'s "a" $HOME 昇腾', "a:b;$LIB"])
def test_odd_folder_names_work_through_each_front_end(mini, name):
    stubs = shutil.copytree(mini.stubs, mini.folder / name, symlinks=True)
    env = {"LC_ALL": "C"}
    assert mode_of(mini.run("--mode", "stub", "--stubs", stubs, env=env)) == "stub"
    assert mode_of(mini.shell('eval "$(stubgen env --mode stub --stubs "$1")"; ./app', stubs, env=env)) == "stub"
    assert mode_of(mini.python(f"stubgen.activate('stub', stubs={str(stubs)!a})\n{PYTHON_CLIENT}")) == "stub"


def test_a_cache_that_cannot_be_written_costs_only_stub_driver_mode(mini):
    env = {"XDG_CACHE_HOME": mini.app / "not-a-folder"}
    assert mode_of(mini.run(env=env)) == "real"
    assert "XDG_CACHE_HOME" in mini.run("--mode", "stub-driver", env=env, status=2).stderr
