"""A derived access lets in nobody whom its models keep out. The oracle is the file system's own rule."""

import itertools

from hypothesis import given, settings
from hypothesis import strategies as st

from recovery.model.access import Access, behind, strictest

GROUPS = ("sales", "board")
MEMBERSHIPS = [set(some) for count in range(3) for some in itertools.combinations(GROUPS, count)]
# A group has at least what everyone has, as in any sane mode.
accesses = st.builds(Access, st.sampled_from([0o700, 0o750, 0o755, 0o770]), st.just("etl"), st.sampled_from(GROUPS))


def enters(path, groups):
    return all(it.mode & (0o010 if it.group in groups else 0o001) for it in path)


@settings(derandomize=True)
@given(st.lists(accesses, min_size=1, max_size=3))
def test_the_strictest_access_admits_only_those_whom_all_do(models):
    assert all(enters(models, groups) for groups in MEMBERSHIPS if enters([strictest(models)], groups))


@settings(derandomize=True, max_examples=300)
@given(accesses, st.lists(accesses, max_size=2), st.lists(accesses, max_size=2))
def test_a_copy_is_reached_only_by_those_who_reach_its_model(model, above_model, above_copy):
    copy = behind(model, above_model, above_copy)
    assert all(enters([*above_model, model], it) for it in MEMBERSHIPS if enters([*above_copy, copy], it))
    assert behind(model, above_model, above_model) == model
