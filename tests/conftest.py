import fcntl
import os
import sys
import zipfile
from pathlib import Path

import pytest
from hypothesis import settings
from support import HEADERS, HOST, OTHER, run, stubgen

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=100)
settings.load_profile("seeded")

DOWNLOADS = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "stubgen-tests"


@pytest.fixture(scope="session", autouse=True)
def clean_environment(tmp_path_factory):
    """Keep the user's cache, compilers and CANN install out of the tests."""
    with pytest.MonkeyPatch.context() as patch:
        for name in list(os.environ):
            if name.startswith(("STUBGEN_", "ASCEND_", "ATB_")) or name in (
                "CC",
                "CXX",
                "LD_LIBRARY_PATH",
                "MAKEFLAGS",
            ):
                patch.delenv(name)
        patch.setenv("XDG_CACHE_HOME", str(tmp_path_factory.mktemp("cache")))
        yield


@pytest.fixture(scope="session")
def sdk(tmp_path_factory):
    """The output of `stubgen build headers/`. Tests must not change it."""
    output = tmp_path_factory.mktemp("sdk") / "out"
    stubgen("build", HEADERS, "-o", output)
    return output


@pytest.fixture(scope="session")
def torch_npu():
    """torch_npu(version) gives the package folder of that wheel, which is downloaded once and never installed."""

    def unpack(version):
        folder = DOWNLOADS / f"torch-npu-{version}"
        folder.mkdir(parents=True, exist_ok=True)
        with (folder / "lock").open("w") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX)
            if not (folder / "unpacked").exists():
                wanted = ["--no-deps", "--only-binary=:all:", "--python-version=3.11", f"torch-npu=={version}"]
                run(sys.executable, "-m", "pip", "download", "-d", folder, *wanted)
                with zipfile.ZipFile(next(folder.glob("*.whl"))) as wheel:
                    wheel.extractall(folder / "partial")
                (folder / "partial").rename(folder / "unpacked")
        return folder / "unpacked" / "torch_npu"

    return unpack


@pytest.fixture(scope="session")
def two_architectures(tmp_path_factory):
    """The bundled headers' stubs and loaders, for this machine and the other architecture."""
    output = tmp_path_factory.mktemp("two") / "out"
    stubgen("build", "--arch", HOST, "--arch", OTHER, "--loader", "-o", output)
    return output
