import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from support import ROOT

from stubgen import StubgenError
from stubgen.model import Failure, Library, Symbol, Version
from stubgen.read.manifest import manifest_text, parse_manifest, read_manifest

FIXTURE = ROOT / "tests" / "fixtures" / "manifest-1.json"  # as users have committed it: never regenerate it
LIBRARIES = [
    Library(
        "libatb.so",
        (Symbol("_ZN3atb4NameEv", signature="std::basic_string<char> ()", failure=Failure("string", 0)),),
        "aarch64",
        has_soname=False,
        abi=0,
        defines=("_GLIBCXX_USE_CXX11_ABI=0",),
    ),
    Library(
        "libx.so.1",
        (
            Symbol("count", version="V1", default=False),
            Symbol("count", version="V2", signature="int (unsigned int *)", failure=Failure("value", 100039, 0)),
            Symbol("open_ended", "object"),
            Symbol("slot", "tls", 8, weak=True),
            Symbol("表", "object", 12),
        ),
        "x86_64",
        needs=("libruntime.so",),
        versions=(Version("V1"), Version("V2", ("V1",))),
        aliases=("libx.so",),
    ),
]


def contents(libraries):
    return [library._replace(path="", symbols=frozenset(library.symbols)) for library in libraries]


def test_version_1_is_read_and_written_as_ever():
    assert contents(read_manifest(str(FIXTURE))) == contents(LIBRARIES)
    shuffled = [library._replace(symbols=library.symbols[::-1], path="/home/me") for library in reversed(LIBRARIES)]
    assert manifest_text(shuffled) == FIXTURE.read_text()


def test_files_as_editors_save_them(tmp_path):
    text = json.dumps(json.loads(FIXTURE.read_text()), indent="\t", sort_keys=True, ensure_ascii=False)
    (tmp_path / "m.json").write_bytes(text.replace("\n", "\r\n").encode("utf-8-sig"))
    assert contents(read_manifest(str(tmp_path / "m.json"))) == contents(LIBRARIES)
    (tmp_path / "m.json").write_text(text, "utf-16")
    with pytest.raises(StubgenError, match="UTF-16"):
        read_manifest(str(tmp_path / "m.json"))


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ('"version": 1', '"version": 2, "novelty": 0', "upgrade stubgen"),
        ("stubgen-manifest", "other", "not a stubgen manifest"),
        ('"libraries": [', '"libraries": ' + "[" * 100_000, "not a valid manifest"),
        ('"libraries": [', '"libraries": [,', "m.json:4: error: not valid JSON"),
        ('"weak"', '"waek"', "did you mean 'weak'"),
        ('"weak": true', '"weak": true, "weak": false', "same key twice"),
        ('"size": 8', '"size": -8', "size outside"),
        ('"size": 8', '"size": "8; .err"', "whole number"),
        ("100039", "1" + "0" * 30, "out of range"),
        ('"slot"', '"slot\\n.err"', "not usable"),
        ('"slot"', '"\\ud800"', "not usable"),
        ('"slot"', '"count"', "defined twice"),
        ('"libx.so.1"', '"../libx.so.1"', "not usable"),
        ('"libruntime.so"', '"-Wl,-v"', "not usable"),
        ('"version": "V2"', '"version": "V3"', "not defined"),
        ("ABI=0", "ABI=0\\n#include <x>", "cannot define"),
    ],
)
def test_a_fault_is_named(old, new, cause):
    with pytest.raises(StubgenError, match=cause):
        parse_manifest(FIXTURE.read_text().replace(old, new), "m.json")


def places(value):
    for key in value if isinstance(value, dict) else range(len(value)) if isinstance(value, list) else ():
        yield value, key
        yield from places(value[key])


ATOMS = st.none() | st.booleans() | st.integers() | st.floats() | st.text(max_size=6)
VALUES = st.recursive(ATOMS, lambda inner: st.lists(inner) | st.dictionaries(st.just("name"), inner), max_leaves=3)


@settings(max_examples=500)
@given(st.data())
def test_any_edit_is_refused_in_one_line_or_read_faithfully(data):
    document = json.loads(FIXTURE.read_text())
    holder, key = data.draw(st.sampled_from(list(places(document))))
    if data.draw(st.booleans()):
        holder[key] = data.draw(VALUES)
    else:
        del holder[key]
    try:
        libraries = parse_manifest(json.dumps(document), "m.json")
    except StubgenError as error:
        assert "\n" not in str(error)
    else:
        assert set(contents(parse_manifest(manifest_text(libraries), "m.json"))) == set(contents(libraries))
