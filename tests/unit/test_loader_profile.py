"""A profile's patterns, and where its faults are reported."""

import pytest

from stubgen.errors import StubgenError
from stubgen.profile import load_profile, matches


@pytest.mark.parametrize("newline", ["\n", "\r\n"])
@pytest.mark.parametrize(
    ("text", "line"),
    [
        ("nmae = 'x'", 1),
        ("# mine\n[install]\nroots = [\n 'a',\n]\n\npalces = [\n 'b',\n]\ncore = []\n", 7),
        ("[[rule]]\nheaders = []\nlibraries = []\n\n[[rule]]\nheaders = 1\nlibraries = []", 6),
        ("name = 'x'\n[[rule]]\nlibraries = []\n", 2),
    ],
)
def test_a_fault_comes_with_its_line(tmp_path, text, line, newline):
    path = tmp_path / "site.toml"
    path.write_bytes(text.replace("\n", newline).encode())
    with pytest.raises(StubgenError) as caught:
        load_profile(str(path))
    assert caught.value.location == f"{path}:{line}"


def test_character_classes():
    assert [name for name in ("halInit", "half", "hal[") if matches(name, ["hal[A-Z]*"])] == ["halInit"]
    with pytest.raises(StubgenError, match="backwards"):
        matches("x", ["[z-a]"])


def test_an_install_below_some_other_devlib_is_no_stub_folder():
    profile = load_profile()
    assert profile.is_stub_folder("/opt/cann/x86_64-linux/devlib/linux/x86_64")
    assert not profile.is_stub_folder("/home/me/devlib/Ascend/cann/lib64")
    assert not profile.is_stub_folder("/home/me/devlib/lib")
