"""Secrets that the state marks or the type declares, and their copies."""

import html
import json
from urllib.parse import quote

import pytest
from hypothesis import given
from hypothesis import strategies as st

from azdrift.compare.secrets import HIDDEN
from tests.compare.texts import BLOB, PUBLIC_KEY, SAS
from tests.compare.widget import ID, changes, everything, judge, seeded, shown, stored
from tests.support.estate import SUBSCRIPTION

SECRET = "plum and pear"
BOTH = (HIDDEN, HIDDEN)

each_layout = pytest.mark.parametrize("layout", [stored, shown])


def extensions(version="1", **settings):
    return {"extension": [{"name": "DSC", "version": version, "settings": json.dumps(settings)}]}


@each_layout
@pytest.mark.parametrize(
    ("mark", "declared", "live", "expected"),
    [
        (("command",), "a", "b", {"command": BOTH}),
        (("command",), "a", None, {"command": (HIDDEN, None)}),
        (("dns_servers", 1), ["a", "b"], ["a", "c"], {"dns_servers": BOTH}),
        (("settings",), '{"a": 1}', {"a": 2}, {"settings.a": BOTH}),
        (
            ("tags",),
            {"A": "a"},
            {"A": "b", "B": "c"},
            {'tags["(secret) #1"]': BOTH, 'tags["(secret) #2"]': (None, HIDDEN)},
        ),
        (("tags", "A"), {"A": "a"}, {"A": "b", "B": "c"}, {'tags["A"]': BOTH, 'tags["B"]': (None, "c")}),
        (
            ("variable", 0, "value"),
            [{"name": "a", "value": "b"}],
            [],
            {'variable["a"]': ({"name": "a", "value": HIDDEN}, None)},
        ),
        (
            ("variable",),
            [{"name": "a", "value": "b"}],
            [{"name": "a", "value": "c"}],
            {'variable["(secret) #1"].value': BOTH},
        ),
    ],
)
def test_a_mark_hides_what_it_covers_and_no_more(layout, mark, declared, live, expected):
    assert changes(judge({mark[0]: declared}, {mark[0]: live}, marks=[mark], layout=layout)) == expected


@each_layout
@pytest.mark.parametrize("mark", [("extension",), ("extension", 0)])
def test_a_mark_on_a_block_with_a_known_secret_shows_paths_and_names_but_no_free_text(layout, mark):
    declared, live = extensions(script="a.ps1", password="a"), extensions(script="b.ps1", password="b")
    declared["extension"][0]["protected_settings"] = json.dumps({"run": SECRET})
    script, password = 'extension["DSC"].settings.script', 'extension["DSC"].settings.password'

    narrowed = judge(declared, live, marks=[mark], layout=layout)
    strict = judge(declared, live, marks=[mark], layout=layout, strict_marks=True)
    removed = judge(declared, {}, marks=[mark], layout=layout)

    assert changes(narrowed) == changes(strict) == {script: BOTH, password: BOTH}
    assert changes(removed)['extension["DSC"]'][0]["version"] == "1"
    assert changes(removed)['extension["DSC"]'][0]["protected_settings"] == HIDDEN
    assert SECRET not in everything(narrowed) + everything(strict) + everything(removed)


@each_layout
def test_a_mark_within_such_a_block_is_not_narrowed(layout):
    marks = [("extension", 0, "settings")]
    verdict = judge(extensions("1", script="a"), extensions("2", script="b"), marks=marks, layout=layout)
    assert changes(verdict) == {
        'extension["DSC"].settings.script': BOTH,
        'extension["DSC"].version': ("1", "2"),
    }


def test_what_the_type_declares_secret_needs_no_mark():
    verdict = judge(
        {"licence": "a", "app_settings": {"A": "a"}}, {"licence": "b", "app_settings": {"B": "b"}}
    )
    assert changes(verdict) == {
        "licence": BOTH,
        'app_settings["A"]': (HIDDEN, None),
        'app_settings["B"]': (None, HIDDEN),
    }


@pytest.mark.parametrize(
    "declared",
    [
        {"app_settings": {"FRUIT": SECRET}},
        {"extension": [{"name": "a", "protected_settings": json.dumps({"run": SECRET})}]},
    ],
)
def test_an_error_cannot_quote_a_secret_of_its_resource(declared):
    verdict = judge(declared, declared, failure=f"Could not run {SECRET}: exit status 1")
    assert verdict.drift.error == f"Could not run {HIDDEN}: exit status 1"


def held_by(address, marks=(), **attributes):
    return {"others": [(address, attributes, marks)]}


@each_layout
@pytest.mark.parametrize(
    "source",
    [
        held_by("other.it", [("text",)], text=SECRET),
        held_by("other.it", [("text",)], text=json.dumps({"adminPassword": {"value": SECRET}})),
        held_by("other.it", block=[{"admin_password": SECRET}]),
        held_by("other.it", connection_string=f"Server=db;Password={SECRET};"),
        held_by("other.it", protected_settings=json.dumps({"run": f"setup --password '{SECRET}'"})),
        held_by("random_password.it", result=SECRET),
        held_by("azuread_application_password.it", value=SECRET),
        held_by("azurerm_key_vault_secret.it", value=SECRET),
        {"outputs": {"it": {"sensitive": True, "value": SECRET}}},
    ],
)
def test_an_unmarked_copy_of_a_secret_is_hidden(layout, source):
    verdict = judge({"command": "join"}, {"command": f"join {SECRET} now"}, layout=layout, **source)
    assert changes(verdict) == {"command": ("join", f"join {HIDDEN} now")}


@pytest.mark.parametrize(
    ("value", "source"),
    [
        (PUBLIC_KEY, held_by("azurerm_key_vault_secret.it", value=PUBLIC_KEY)),
        (ID, held_by("other.it", [("text",)], text=ID)),
        (ID, held_by("other.it", [("text",)], text=SUBSCRIPTION.rpartition("/")[2])),
        (
            "install.ps1",
            held_by("other.it", [("block",)], block=[{"script": "install.ps1", "password": "a"}]),
        ),
        ("storefront", held_by("other.it", tags={"project_key": "storefront"})),
        ("admin", held_by("other.it", [("text",)], text="admin")),
    ],
    ids=["public key", "ID", "part of an ID", "in a marked block", "a tag", "short"],
)
def test_an_ordinary_value_does_not_become_a_known_secret(value, source):
    assert changes(judge({"command": value}, {"command": "a"}, **source)) == {"command": (value, "a")}


def test_what_replaces_a_secret_that_has_no_shape_is_hidden_too():
    source = held_by("random_password.it", result=SECRET)
    verdict = judge({"command": f"join {SECRET}"}, {"command": "join fig and lime"}, **source)
    assert changes(verdict) == {"command": (f"join {HIDDEN}", HIDDEN)}


def test_a_known_token_does_not_hide_the_script_that_replaced_its_own():
    token = f"?{SAS}&sig=abcdefgh"
    live = BLOB.replace("install", "other") + token
    verdict = judge({"command": BLOB + token}, {"command": live}, **held_by("other.it", sas_token=token))
    assert changes(verdict) == {"command": (BLOB + HIDDEN, live.replace(token, HIDDEN))}


@seeded
@given(
    middle=st.text(st.characters(min_codepoint=32, max_codepoint=255, exclude_categories=["Cc"]), min_size=2),
    encode=st.sampled_from([str, quote, html.escape, json.dumps]),
    layout=st.sampled_from([stored, shown]),
)
def test_no_copy_of_a_marked_secret_survives(middle, encode, layout):
    secret = f"Zq7{middle}7qZ"
    copy = f"join {encode(secret)} now"
    live = {"command": copy, "tags": {copy: copy}, "extension": [{"name": copy, "settings": {"a": [copy]}}]}
    declared = {"command": secret, "tags": {}, "extension": []}
    output = everything(judge(declared, live, marks=[("command",)], layout=layout, failure=copy))
    assert "Zq7" not in output
    assert "7qZ" not in output
