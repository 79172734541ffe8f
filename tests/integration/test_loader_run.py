"""`stubgen run` hands a command everything that a shell would, and `stubgen env` leaves nothing behind."""

import os
import signal
import subprocess
import sys

import pytest
from miniature import ANSWERS, search_path
from miniature import miniature_fixture as miniature_fixture
from support import write


def test_arguments_streams_status_and_process_id_are_the_commands_own(mini):
    script = 'cat; printf "[%s]" "$@"; echo $PPID >&2; exit 7'
    done = mini.run(command=["sh", "-c", script, "sh", "--mode", "", "a b", "--", "-h"], input="in", status=7)
    assert (done.stdout, done.stderr) == ("in[--mode][][a b][--][-h]", f"{os.getpid()}\n")
    assert mini.stubgen("run", "--mode=real", "echo", "--mode", "x").stdout == "--mode x\n"
    mini.run(command=["sh", "-c", "kill -TERM $$"], status=-signal.SIGTERM)


def test_signals_and_descriptors_are_as_without_it(mini):
    script = (
        """trap '' HUP; exec 5</dev/null; "$@" sh -c 'grep -E "Sig(Ign|Blk)" /proc/self/status; ls /proc/self/fd'"""
    )
    assert mini.shell(script, "stubgen", "run", "--").stdout == mini.shell(script, "env").stdout


def test_closed_streams_stay_closed(mini):
    assert mini.shell("stubgen run --mode stub -- ./app <&- 2>&-").stdout == f"{ANSWERS['stub']}\n"
    assert mini.shell("stubgen run -- ./app <&- 2>&-").stdout == f"{ANSWERS['real']}\n"
    mini.shell("stubgen run -- test ! -e /proc/self/fd/1 >&-")


@pytest.mark.parametrize("locale", [{}, {b"LC_CTYPE": b"C"}])
def test_the_environment_gains_only_what_the_mode_needs(mini, locale):
    given = {os.fsencode(name): os.fsencode(value) for name, value in mini.env.items()}
    given |= {b"PATH": b"/usr/bin:/bin", b"ODD.NAME": b"\xff\n", **locale}
    output = subprocess.check_output([sys.executable, "-m", "stubgen", "run", "--", "env", "-0"], env=given)
    seen = dict(entry.split(b"=", 1) for entry in output.split(b"\0")[:-1])
    assert given.items() <= seen.items()
    assert all(name.startswith((b"STUBGEN_", b"ASCEND_", b"LD_LIBRARY_PATH")) for name in seen.keys() - given.keys())


def test_a_command_that_cannot_start_gives_a_shells_status(mini):
    files = {"data": "", "plain": "echo $1", "orphan": "#!/nowhere\n", "garbage": b"\x7fELF\0\0"}
    write(mini.folder, files)
    for name in ("plain", "orphan", "garbage"):
        (mini.folder / name).chmod(0o755)
    for command, status in [("no-such", 127), ("./no-such", 127), ("./orphan", 127)]:
        assert command in mini.run(command=[command], status=status).stderr
    for command in ("./data", "./garbage", "./sysroot"):
        assert command in mini.run(command=[command], status=126).stderr
    assert mini.run(command=["./plain", "word"]).stdout == "word\n"


@pytest.mark.parametrize(
    ("arguments", "env", "message"),
    [
        (["run"], {}, "CMD"),
        (["run", "--"], {}, "CMD"),
        (["run", "--mode", "stubs", "--", "true"], {}, "did you mean 'stub'"),
        (["run", "--stub", "x", "--", "true"], {}, "--stub"),
        (["run", "--real=", "--", "true"], {}, "--real is empty"),
        (["run", "--", "true"], {"STUBGEN_MODE": "rael"}, "in STUBGEN_MODE"),
        (["run", "--", "true"], {"STUBGEN_PROBE_SECONDS": "nan"}, "STUBGEN_PROBE_SECONDS"),
        (["env", "extra"], {}, "extra"),
    ],
)
def test_bad_usage(mini, arguments, env, message):
    done = mini.stubgen(*arguments, env=env, status=2)
    assert message in done.stderr
    assert not done.stdout


def test_the_option_beats_the_variable_and_nested_runs_agree(mini):
    show = ["printenv", "STUBGEN_MODE"]
    assert mini.run(command=show).stdout == "real\n"
    assert mini.run(command=show, env={"STUBGEN_MODE": "stub"}).stdout == "stub\n"
    assert mini.run("--mode", "auto", command=show, env={"STUBGEN_MODE": "stub"}).stdout == "real\n"
    nested = ["env", "-C", "/", sys.executable, "-m", "stubgen", "run"]
    done = mini.run("--mode", "fake", "--stubs", "build", command=[*nested, "--", mini.app])
    assert done.stdout == f"{ANSWERS['fake']}\n"
    assert mini.run("--mode", "stub", command=[*nested, "--mode", "real", mini.app]).stdout == f"{ANSWERS['real']}\n"


def test_an_rpath_that_would_defeat_the_mode_is_refused_and_a_runpath_is_overcome(mini):
    for mode, folder in [("real", mini.stubs / "lib64"), ("stub-driver", mini.devlib), ("stub", mini.lib64)]:
        app = mini.client("pinned", f"-Wl,--enable-new-dtags,-rpath,{folder}")
        assert mini.run("--mode", mode, command=[app]).stdout == f"{ANSWERS[mode]}\n"
        app = mini.client("pinned", f"-Wl,--disable-new-dtags,-rpath,{folder}")
        done = mini.run("--mode", mode, command=[app], status=2)
        assert not done.stdout
        assert f"{folder}/libascendcl.so" in done.stderr
        assert "RPATH of pinned" in done.stderr
    assert mini.run("--mode", "stub-driver", command=[app]).stdout == f"{ANSWERS['stub-driver']}\n"


def test_a_program_built_with_asan_runs(mini):
    app = mini.client("sanitized", "-fsanitize=address")
    done = mini.run("--mode", "stub", command=[app], env={"ASAN_OPTIONS": "detect_leaks=0"})
    assert done.stdout == f"{ANSWERS['stub']}\n"


def test_calls_bind_straight_to_the_real_library(mini):
    done = mini.run(command=["env", "LD_DEBUG=bindings", mini.app])
    (binding,) = (line for line in done.stderr.splitlines() if "`aclrtGetDeviceCount'" in line)
    assert f"{mini.app} [0] to {mini.lib64}/libascendcl.so" in binding


SWITCH = 'for options; do eval "$(stubgen env $options)"; done; env | sort'


@pytest.mark.parametrize("shell", ["sh", "bash"])
def test_switching_in_one_shell_leaves_nothing_behind(mini, shell):
    env = {**search_path("/mine", mini.devlib, ""), "ASCEND_HOME_PATH": mini.toolkit.parent / "latest"}

    def after(*steps):
        return mini.shell(SWITCH, *steps, shell=shell, env=env).stdout

    detour = ["--mode stub", "--mode fake", "--mode real", "--mode stub", "--mode stub"]
    assert after(*detour, "--undo") == after()
    assert after(*detour, "--mode real") == after("--mode real")
    assert after(*detour, "") == after(*detour, "--mode auto") == after("")


def test_what_the_user_changes_between_switches_stays(mini):
    script = """
    eval "$(stubgen env --mode stub)"
    export LD_LIBRARY_PATH=/added:$LD_LIBRARY_PATH ASCEND_OPP_PATH=/my/opp
    eval "$(stubgen env --undo)"
    echo "$LD_LIBRARY_PATH $ASCEND_OPP_PATH ${ASCEND_HOME_PATH-unset}"
    """
    assert mini.shell(script, env=search_path(mini.lib64)).stdout == f"/added:{mini.lib64} /my/opp unset\n"
