"""What is quick on large input answers as the plain way does."""

import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from azdrift.compare.secrets.known import Index, copies
from azdrift.model.documents import MAX_DEPTH, DocumentError, deeper_than, member, parse_values
from azdrift.model.paths import PathSet
from tests.fuzz.effort import examples
from tests.fuzz.values import JSON

PATHS = st.lists(st.sampled_from(["a", "b", 0]), max_size=3).map(tuple)


def depth(value):
    if not isinstance(value, dict | list):
        return 0
    return 1 + max(map(depth, value.values() if isinstance(value, dict) else value), default=0)


@examples(100)
@given(JSON, st.integers(0, 3))
def test_depth(document, limit):
    assert deeper_than(document, limit) == (depth(document) > limit)


def test_compared_values_may_be_as_deep_as_any():
    deepest = "[" * MAX_DEPTH + "1" + "]" * MAX_DEPTH
    assert parse_values(deepest) == json.loads(deepest)
    with pytest.raises(DocumentError, match="more than 100 levels"):
        parse_values(deepest.replace("1", "[]"))


@examples(100)
@given(st.lists(PATHS, max_size=4), PATHS)
def test_a_set_of_paths(paths, path):
    assert PathSet(paths).covers(path) == any(path[: len(one)] == one for one in paths)
    assert PathSet(paths).touches(path) == any(path[: len(one)] == one[: len(path)] for one in paths)


@examples(100)
@given(st.sets(st.text("ab", min_size=4, max_size=11), max_size=8), st.data())
def test_an_index_of_secrets(secrets, data):
    text = "".join(data.draw(st.lists(st.sampled_from(["a", "b", " ", *sorted(secrets)]), max_size=5)))
    assert sorted(copies(text, Index(secrets))) == sorted(copies(text, secrets))


def test_a_member_of_a_large_object_in_any_letter_case():
    large = {"Name": 1, "NAME": 2} | {f"n{number}": 0 for number in range(100)}
    assert (member(large, "name"), member(large, "NAME"), member(large, "other")) == (1, 2, None)
    large["Other"] = 3
    assert member(large, "other") == 3
