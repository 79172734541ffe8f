import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from support import HOST, OTHER, compile_to, write

from stubgen import StubgenError
from stubgen.model import Symbol, Version
from stubgen.read.elf import parse_elf, read_elf

SOURCE = """
int table[3]; __thread char slot; __attribute__((weak)) void soft(void) {} static void own(void) {}
int puts(const char *); __attribute__((weak)) void maybe(void);
void old(void) { own(); } void f(void) { puts("x"); maybe(); } __asm__(".symver old, f@V1");
"""


def make(folder, *flags, arch=HOST):
    write(folder, {"map": "V1 { global: table; slot; local: old; }; V2 { f; soft; } V1;"})
    options = f"-Wl,--version-script={folder}/map,--enable-new-dtags,-rpath,$ORIGIN:/opt,-z,noseparate-code"
    return compile_to(folder / "libx.so.1", SOURCE, "-s", options, *flags, arch=arch)


@pytest.fixture(scope="module")
def content(tmp_path_factory):
    return make(tmp_path_factory.mktemp("elf")).read_bytes()


@pytest.mark.parametrize(("arch", "style"), [(HOST, "gnu"), (HOST, "sysv"), (OTHER, "gnu")])
def test_a_file_with_no_sections_gives_everything(tmp_path, arch, style):
    content = bytearray(make(tmp_path, f"-Wl,--hash-style={style}", arch=arch).read_bytes())
    content[40:48], content[60:64] = bytes(8), bytes(4)
    binary = parse_elf(bytes(content), "x")
    assert (binary.arch, binary.soname, binary.runpath) == (arch, "libx.so.1", ("$ORIGIN", "/opt"))
    assert "libc.so.6" in binary.needs
    assert binary.versions == (Version("V1"), Version("V2", ("V1",)))
    assert set(binary.exports) == {
        Symbol("table", "object", 12, version="V1"),
        Symbol("slot", "tls", 1, version="V1"),
        Symbol("soft", weak=True, version="V2"),
        Symbol("f", version="V2"),
        Symbol("f", version="V1", default=False),
    }
    imports = {symbol.name: symbol for symbol in binary.imports}
    assert imports["maybe"].weak
    assert ("libc.so.6", imports["puts"].version) in binary.needed_versions


def test_a_program_imports_the_data_that_it_holds_a_copy_of(tmp_path):
    source = "extern int table[3]; int main() { return table[0]; }"
    flags = "-fno-pie", "-no-pie", "-Wl,--allow-shlib-undefined", make(tmp_path)
    binary = read_elf(str(compile_to(tmp_path / "app", source, *flags)))
    assert Symbol("table", "object", 12, version="V1") in binary.imports


def test_every_truncation_is_refused(content):
    for length in range(0, len(content), 41):
        with pytest.raises(StubgenError):
            parse_elf(content[:length], "x")


@settings(max_examples=1000)
@given(st.data())
def test_damage_gives_a_result_or_one_line(content, data):
    dynamic = content.index((1).to_bytes(8, "little"), 0x800)
    places = st.integers(0, 0x700) | st.integers(dynamic, dynamic + 512)
    values = st.binary(min_size=1, max_size=4) | st.sampled_from([b"\xff" * 8, bytes(8), b"\xff\xff\xff\x7f"])
    damaged = bytearray(content)
    for place, value in data.draw(st.lists(st.tuples(places, values), min_size=1, max_size=6)):
        damaged[place : place + len(value)] = value
    try:
        assert parse_elf(bytes(damaged), "x").path == "x"
    except StubgenError as error:
        assert "\n" not in str(error)
