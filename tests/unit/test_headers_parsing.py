"""Properties of the parts that read C text themselves."""

from hypothesis import given
from hypothesis import strategies as st

from stubgen.read.headers.c.ctype import CType, Unreadable, function_type
from stubgen.read.headers.c.parser import Parser
from stubgen.read.headers.c.splitter import Splitter
from stubgen.read.headers.cxx.templates import are_arguments
from stubgen.read.headers.frontend import Chunk

PARSER = Parser({"size_t", "handle"}, {"shape"})
QUALIFIERS = st.sampled_from([(), ("const",), ("const", "volatile")])
BASES = ["int", "unsigned", "unsigned long long", "double", "size_t", "handle", "struct node", "enum kind", "shape"]
NAMED = st.builds(lambda text, qualifiers: CType("name", text, qualifiers), st.sampled_from(BASES), QUALIFIERS)


def pointers(targets):
    return st.builds(lambda qualifiers, target: CType("pointer", "", qualifiers, target), QUALIFIERS, targets)


def functions(types):
    parameters = st.lists(st.tuples(st.sampled_from(["", "value"]), types), max_size=3)
    return st.builds(function_type, types, parameters)


def arrays(types):
    return types.map(lambda element: CType("array", "3", (), element))


PLAIN = NAMED | pointers(NAMED | pointers(NAMED))
ANY = PLAIN | pointers(arrays(PLAIN) | functions(PLAIN | pointers(functions(NAMED))))


@given(ANY | functions(ANY))
def test_a_type_survives_being_spelled_and_parsed(kind):
    assert PARSER.parse(kind.spell("name")) == [("name", kind)]


@given(PLAIN | functions(PLAIN))
def test_the_shortcut_agrees_with_pycparser(kind):
    assert [PARSER.by_shortcut(kind.spell("name"))] == PARSER.by_pycparser(kind.spell("name"))


@given(st.lists(st.sampled_from([*BASES, "const", "*", "(", ")", ",", "[", "]", "name", "void", "..."]), max_size=9))
def test_other_text_is_unreadable_and_never_a_crash(words):
    try:
        found = PARSER.parse(" ".join(words))
    except Unreadable:
        found = []
    assert all(name in " ".join(words).split() for name, _ in found)


NOISE = [
    'static const char *text = "; } {";',
    "static const char mark = '}';",
    'constexpr auto raw = R"x(" ; })x";',
    "constexpr int large = 1'000'000;",
    "inline int body() { if (1) { return ';'; } }",
    "struct S : B<(1)> { int n; S() : n{1} {} };",
    "static int table[] = {1, 2};",
    '#pragma message ("{")',
    "",
]


@given(st.lists(st.sampled_from(NOISE) | st.just("int f(void);")))
def test_each_prototype_is_found_on_its_line_whatever_surrounds_it(lines):
    splitter = Splitter([Chunk(None, 0, "\n" + "\n".join(lines))])
    found = [splitter.line(item) for item in splitter.split(splitter.whole) if item.text == "int f(void)"]
    assert splitter.balanced and found == [n for n, line in enumerate(lines, 1) if line == "int f(void);"]


@given(st.text('a<>()[], ;{}/*"\n#', max_size=12))
def test_template_arguments_cannot_leave_their_brackets(text):
    if are_arguments(text):
        assert not set(text) & set(';{}/"\n#')
        assert all(text[:end].count("<") >= text[:end].count(">") for end in range(len(text) + 1))
        assert text.count("<") == text.count(">")


def test_usual_template_arguments_are_accepted():
    assert all(map(are_arguments, ["true", "256, true", "-1", "std::map<int, const char *>", "(Mode)2", "int[3]"]))
