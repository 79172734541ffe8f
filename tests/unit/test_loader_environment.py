"""A plan can be applied to any environment, and taken back."""

from hypothesis import given
from hypothesis import strategies as st

from stubgen.loader.environment import RECORD, applied, undone
from stubgen.loader.plan import Plan

values = st.text(st.characters(exclude_characters="\0", exclude_categories=["Cs"]), max_size=8)
names = st.sampled_from(["LD_LIBRARY_PATH", "LD_PRELOAD", "ASCEND_HOME_PATH", "STUBGEN_MODE"])


@given(st.dictionaries(names, values), st.dictionaries(names, st.none() | values))
def test_undoing_restores_every_variable(base, changes):
    environment = applied(Plan("stub", "", changes, {}, [], []), {"mode": "stub"}, base, "env")
    assert environment["STUBGEN_MODE"] == "stub"
    assert undone(environment) == base


@given(values)
def test_a_damaged_record_is_dropped(record):
    assert undone({"PATH": "/bin", RECORD: record}) == {"PATH": "/bin"}
