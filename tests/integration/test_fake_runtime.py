"""The fake host runtime, driven by the programs in fake_clients/."""

import functools
import re
from pathlib import Path
from typing import NamedTuple

import pytest
from support import HEADERS, HOST, OTHER, ROOT, STRICT, exports, run, stubgen

RUNTIME = ROOT / "stubgen/fake/runtime"
CLIENTS = Path(__file__).parent / "fake_clients"


class Fake(NamedTuple):
    include: Path
    library: Path


@pytest.fixture(scope="session")
def fake(tmp_path_factory):
    """fake(include, *flags) builds the fake of a folder of headers, once."""

    @functools.cache
    def build(include, *flags, compiler="g++", arch=HOST):
        folder = tmp_path_factory.mktemp("fake")
        inputs = [path for path in (include / "acl", include / "aclnn", include / "securec.h") if path.exists()]
        env = {"CXX": " ".join([compiler, *flags])}
        stubgen("build", *inputs, "--fake", "--arch", arch, "-o", folder, env=env)
        return Fake(folder / "include", folder / "fake/libascendcl.so")

    return build


@pytest.fixture(scope="session")
def client(tmp_path_factory):
    """client(file, runtime, *flags) compiles a client, once."""

    @functools.cache
    def build(name, include, library, *flags, prefix=""):
        program = tmp_path_factory.mktemp("client") / "client"
        compiler = prefix + ("gcc" if name.endswith(".c") else "g++")
        paths = ["-isystem", include, "-I", RUNTIME, *library.parent.glob("*.so")]
        run(compiler, *STRICT, *flags, CLIENTS / name, *paths, "-pthread", "-o", program)
        return program

    return lambda name, runtime, *flags, **options: build(name, runtime.include, runtime.library, *flags, **options)


@pytest.fixture
def play(fake, client):
    """play(file, scenario) runs it on two devices; by default on the bundled headers."""

    def play(name, scenario, *flags, runtime=None, env=None, **options):
        runtime = runtime or fake(HEADERS)
        env = {"LD_LIBRARY_PATH": runtime.library.parent, "STUBGEN_DEVICES": 2, **(env or {})}
        return run(client(name, runtime, *flags), scenario, env=env, **options)

    return play


def scenarios(*names):
    return [(name, found) for name in names for found in re.findall(r"SCENARIO\((\w+)", (CLIENTS / name).read_text())]


def wheel_headers(torch_npu, version):
    return torch_npu(version) / "include/third_party/acl/inc"


CORRECT = scenarios("correct.c", "values.cpp")

MISUSES = {
    "write_past_end": (107000, "aclrtMemcpy: the destination runs past .*: 64 bytes at offset 1, in a block of 64"),
    "read_past_end": (107000, "aclrtMemcpyAsync: the source runs past the end"),
    "pinned_past_end": (107000, "the destination runs past the end"),
    "fill_past_end": (107000, "aclrtMemset: the destination runs past the end"),
    "rows_past_end": (107000, "72 bytes at offset 0"),
    "rows_overflow": (107000, "runs past the end"),
    "row_wider_than_pitch": (100000, "width 8 is more than a pitch"),
    "count_over_room": (107000, "count 9 is more than destMax 8"),
    "wrong_direction": (107000, "the kind says host to device, but this copy is device to host"),
    "host_taken_for_device": (107000, "the kind says device to device, but this copy is host to device"),
    "queued_host_copy": (207000, "cannot copy from host to host"),
    "no_peer_access": (107000, "from device 0 to device 1 needs aclrtDeviceEnablePeerAccess"),
    "fill_pageable": (107000, "did not come from aclrtMalloc or aclrtMallocHost"),
    "null_source": (100000, "the source is null"),
    "double_free": (107000, "aclrtFree: .* was already freed"),
    "free_inside": (107000, "is not the start of block"),
    "free_foreign": (107000, "did not come from aclrtMalloc"),
    "free_host_as_device": (107000, "use aclrtFreeHost"),
    "free_device_as_host": (107000, "use aclrtFree "),
    "use_after_free": (107000, "the source .* was freed"),
    "use_after_reset": (107000, "was lost when its device was reset"),
    "free_before_synchronize": (507013, "aclrtSynchronizeStream: .* was freed before a queued aclrtMemcpyAsync"),
    "empty_block": (100000, "the size is 0"),
    "out_of_memory": (207001, "bytes are wanted"),
    "destroyed_stream": (107017, "stream .* was destroyed"),
    "destroyed_event": (107017, "event .* was destroyed"),
    "swapped_handles": (107017, "event .* is a handle of another kind: stream"),
    "invented_handle": (107017, "was never created"),
    "stream_of_another_context": (107003, "on device 0, which is not the current one"),
    "destroyed_context": (107002, "context .* was destroyed"),
    "default_context_destroyed": (107002, "released by aclrtResetDevice"),
    "call_after_reset": (107002, "no context: device 0 was reset"),
    "reset_twice": (507007, "already reset"),
    "no_such_device": (107001, "there is no device 2: STUBGEN_DEVICES is 2"),
    "time_before_synchronize": (107006, "has not happened yet"),
    "wait_without_sync_flag": (207000, "lacks ACL_EVENT_SYNC"),
    "callback_without_thread": (107015, "call aclrtSubscribeReport"),
    "callback_never_served": (507046, "timed out"),
    "wait_inside_callback": (107000, "would deadlock"),
    "destroyed_buffer": (100000, "data buffer .* was destroyed"),
    "tensor_destroyed_with_its_list": (161002, "tensor .* was destroyed"),
    "tensor_past_end": (107000, "68 bytes at offset 0, in a block of 64"),
    "host_given_to_an_override": (107000, "is not device memory"),
    "override_refuses": (161002, "aclnnCast: type 7 is odd"),
    "no_context": (107002, "aclrtMalloc: this thread has no context: call aclrtSetDevice"),
    "finalize_twice": (100037, "already finalized"),
    "absent_configuration": (100003, "cannot read absent.json"),
}


def assert_quiet(done):
    assert (done.stdout, done.stderr) == ("done\n", "")


def assert_refused(done, code, pattern):
    """The call gave this code and one line, which is also what aclGetRecentErrMsg gave."""
    returned, message, _ = done.stdout.splitlines()
    assert int(returned) == code
    assert done.stderr == f"stubgen: fake: {message}\n"
    assert re.search(pattern, message)


@pytest.mark.parametrize(("name", "scenario"), CORRECT)
def test_correct_programs_work_in_silence(play, name, scenario):
    assert_quiet(play(name, scenario))


@pytest.mark.parametrize(("name", "scenario"), scenarios("newer.c"))
def test_calls_of_newer_headers(play, fake, torch_npu, name, scenario):
    assert_quiet(play(name, scenario, runtime=fake(wheel_headers(torch_npu, "2.13.0"))))


@pytest.mark.parametrize("scenario", MISUSES)
def test_misuse_gets_a_code_and_one_line(play, scenario):
    assert_refused(play("misuse.c", scenario), *MISUSES[scenario])


def test_work_that_never_runs_is_reported_and_released(play):
    done = play("misuse.c", "dropped_work")
    assert done.stdout == "release dropped\nrelease refused\ndone\n"
    assert done.stderr.startswith("stubgen: fake: aclrtDestroyStreamForce: dropping 1 task(s)")


def test_leaks_are_listed_at_finalize(play):
    lines = re.sub(r"0x\w+", "X", play("misuse.c", "leaks").stderr).splitlines()
    assert [line.removeprefix("stubgen: fake: leak: ") for line in lines] == [
        "5 bytes of host memory at X (allocation 1) were never freed",
        *(f"7 bytes of device memory at X (allocation {number}) were never freed" for number in range(3, 12)),
        "and 2 more blocks, of 14 bytes in all",
        "tensor X was never destroyed",
        "event X was never destroyed",
        "1 stream(s) were not destroyed before their context",
        "1 task(s) on stream X never ran, because nothing waited for them",
    ]


@pytest.mark.parametrize(
    ("devices", "soc", "expected"),
    [
        ("", "", "1 Ascend910B4 2201 ascend910b ascend910_93"),
        ("8", "Ascend310P3", "8 Ascend310P3 2002 ascend310p"),
        ("0", "Ascend910A", "0 Ascend910A 1001 ascend910"),
        ("64", "Ascend910_9391", "64 Ascend910_9391 2201 ascend910b ascend910_93"),
    ],
)
def test_variables_describe_the_machine(play, devices, soc, expected):
    done = play("misuse.c", "machine", env={"STUBGEN_DEVICES": devices, "STUBGEN_SOC": soc})
    assert (done.stdout, done.stderr) == (f"{expected}\ndone\n", "")


@pytest.mark.parametrize(
    ("variable", "value", "pattern"),
    [
        *(
            ("STUBGEN_DEVICES", value, "not a number from 0 to 64")
            for value in ("two", "-1", "65", "4294967297", "0,1")
        ),
        *(("STUBGEN_SOC", value, "the families are ascend910, ascend310p") for value in ("H100", "Ascend910" * 99)),
    ],
)
def test_bad_variables_are_refused(play, variable, value, pattern):
    assert_refused(play("misuse.c", "machine", env={variable: value}), 100000, f"aclInit: {variable}=.*{pattern}")


@pytest.mark.parametrize("instrumented", ["client", "both"])
@pytest.mark.parametrize("sanitizer", ["address,undefined", "thread"])
def test_clean_under_sanitizers(play, fake, sanitizer, instrumented):
    flag = f"-fsanitize={sanitizer}"
    runtime = fake(HEADERS, flag, "-O1") if instrumented == "both" else fake(HEADERS)
    for name, scenario in CORRECT:
        assert_quiet(play(name, scenario, flag, runtime=runtime))
    for scenario, expected in MISUSES.items():
        assert_refused(play("misuse.c", scenario, flag, runtime=runtime), *expected)


def test_asan_sees_the_end_of_a_block(play):
    done = play("misuse.c", "own_write_past_end", "-fsanitize=address,undefined", status=1)
    assert "AddressSanitizer: use-after-poison" in done.stderr


@pytest.mark.parametrize(("version", "compiler"), [("2.5.1", "g++"), ("2.5.1", "clang++"), ("2.13.0", "clang++")])
def test_works_when_built_on_real_headers(play, fake, torch_npu, version, compiler):
    runtime = fake(wheel_headers(torch_npu, version), compiler=compiler)
    runtime = runtime._replace(include=HEADERS)  # for the client, since the wheel's are not all valid C
    for name, scenario in scenarios("correct.c"):
        assert_quiet(play(name, scenario, runtime=runtime))


def test_works_on_the_other_architecture(fake, client):
    prefix = f"{OTHER}-linux-gnu-"
    runtime = fake(HEADERS, arch=OTHER)
    qemu = [f"qemu-{OTHER}", "-L", f"/usr/{OTHER}-linux-gnu", "-E", f"LD_LIBRARY_PATH={runtime.library.parent}"]
    for name, scenario in CORRECT:
        assert_quiet(run(*qemu, client(name, runtime, prefix=prefix), scenario, env={"STUBGEN_DEVICES": 2}))


@pytest.mark.parametrize("compiler", ["g++", "clang++"])
def test_the_runtime_compiles_without_warnings(fake, compiler):
    root = fake(HEADERS).include.parent
    run(
        compiler,
        "-std=gnu++17",
        *STRICT,
        "-fsyntax-only",
        "-isystem",
        root / "include",
        *root.glob("src/fake/runtime/*.cpp"),
    )


def test_only_models_and_operators_are_left_as_stubs(fake):
    folder = fake(HEADERS).library.parent
    implemented = {name.removeprefix("stubgen_impl_") for name in exports(folder / "libstubgen_fake.so")}
    declared = {name for library in ("ascendcl", "nnopbase", "c_sec") for name in exports(folder / f"lib{library}.so")}
    left_as_stubs = declared - implemented
    assert {"aclmdlExecute", "aclopExecuteV2"} <= left_as_stubs
    assert [name for name in left_as_stubs if not name.startswith(("aclmdl", "aclop"))] == []
