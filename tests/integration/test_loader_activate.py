"""stubgen.activate() inside a running Python."""

import itertools

import pytest
from miniature import ANSWERS, PYTHON_CLIENT, search_path
from miniature import miniature_fixture as miniature_fixture
from support import compile_to, run

ATTEMPT = "try:\n    stubgen.activate({!r})\nexcept stubgen.StubgenError as error:\n    print(error)\n"


def test_setting_the_path_inside_python_does_nothing_but_activate_does(mini):
    script = f"import os\nos.environ['LD_LIBRARY_PATH'] = '{mini.lib64}:{mini.hal.parent}'\n"
    caught = "import ctypes\ntry:\n    ctypes.CDLL('libascendcl.so')\nexcept OSError:\n    print('absent')\n"
    assert mini.python(f"{script}{caught}stubgen.activate()\n{PYTHON_CLIENT}").stdout == "absent\n0 8\n"


def test_it_returns_the_mode_and_the_reason_and_children_follow(mini):
    mini.damage_driver("missing")
    script = "import os\nfirst = stubgen.activate()\nassert stubgen.activate() == first\n"
    done = mini.python(f"{script}print(first.mode, first.reason, flush=True)\nos.system('./app')")
    assert done.stdout.startswith("stub-driver using the toolkit")
    assert "libascend_hal.so" in done.stdout
    assert done.stdout.endswith(f"{ANSWERS['stub-driver']}\n")


@pytest.mark.parametrize("first", ANSWERS)
def test_it_raises_if_another_modes_libraries_are_loaded(mini, first):
    others = [mode for mode in ANSWERS if mode != first]
    attempts = "".join(map(ATTEMPT.format, others))
    *errors, answer = mini.python(f"stubgen.activate({first!r})\n{attempts}{PYTHON_CLIENT}").stdout.splitlines()
    assert answer == ANSWERS[first]
    for mode, error in itertools.zip_longest(others, errors):
        assert f"cannot activate {mode} mode" in error
        assert "already loaded" in error


def test_it_notices_a_vendor_stub_that_was_loaded_before_it(mini):
    script = f"import ctypes\nctypes.CDLL('libascend_hal.so')\n{ATTEMPT.format('real')}"
    assert "the vendor's stub, is already loaded" in mini.python(script, env=search_path(mini.devlib)).stdout


def test_it_beats_stubs_on_the_startup_path_and_an_extensions_rpath(mini):
    source = (
        "int aclrtGetDeviceCount(unsigned *); int count(void) { unsigned n = 0; aclrtGetDeviceCount(&n); return n; }"
    )
    extension = mini.client("extension.so", f"-Wl,--disable-new-dtags,-rpath,{mini.stubs}/lib64", source=source)
    script = f"""
import ctypes
stubgen.activate()
print(ctypes.CDLL('{extension}').count(), ctypes.CDLL('libhccl.so').HcclGetRankSize(), open('/proc/self/maps').read())
"""
    done = mini.python(script, env=search_path(mini.devlib, mini.stubs / "lib64"))
    assert done.stdout.startswith("8 40 ")
    assert not any(str(place) in done.stdout for place in (mini.stubs, mini.devlib))
    assert "warning: real mode has no " in done.stderr


def test_it_loads_libraries_that_need_each_other_or_have_no_soname(mini):
    base = mini.library("graph_base", "int base = 1;")
    mini.library("opapi", "extern int base; int op = 2; int sum(void) { return base + op; }", "-lgraph_base")
    source = "extern int op; int base = 1; int *link = &op;"
    run("gcc", "-shared", "-fPIC", "-xc", "-", f"-L{mini.lib64}", "-lopapi", "-o", base, input=source)
    script = "import ctypes\nstubgen.activate('real')\nctypes.CDLL('libgraph_base.so')\n"
    assert mini.python(f"{script}print(ctypes.CDLL('libopapi.so').sum())").stdout == "3\n"


def test_stubs_stay_out_of_the_global_scope(mini):
    script = "import ctypes\nstubgen.activate('stub')\nprint(hasattr(ctypes.CDLL(None), 'memcpy_s'))"
    assert mini.python(script).stdout == "False\n"


def test_a_refusal_changes_nothing(mini):
    mini.damage_driver("missing")
    mini.add_npu()
    script = f"import os\nbefore = dict(os.environ)\n{ATTEMPT.format(None)}assert before == os.environ"
    assert "has an NPU" in mini.python(script).stdout


def test_atb_follows_its_variable_and_then_torch(mini):
    atb = mini.ascend / "nnal/atb/latest/atb"
    for abi in (0, 1):
        compile_to(atb / f"cxx_abi_{abi}/lib/libatb.so", f"int abi(void) {{ return {abi}; }}")
    script = "import ctypes\nstubgen.activate()\nprint(ctypes.CDLL('libatb.so').abi())"
    site = {"PYTHONPATH": mini.folder / "site"}
    assert mini.python(script, env=site).stdout == "1\n"
    compile_to(mini.folder / "site/torch/lib/libc10.so", "int _ZN3c104nameESs;")
    assert mini.python(script, env=site).stdout == "0\n"
    assert mini.python(script, env={**site, "ATB_HOME_PATH": atb / "cxx_abi_1"}).stdout == "1\n"
