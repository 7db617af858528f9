"""Which app settings show, in the form that each reader gives them."""

import json
from dataclasses import replace

import pytest

from azdrift.compare.rules import Rules
from azdrift.compare.schema import Attribute, Block, Shape
from azdrift.compare.secrets import HIDDEN
from azdrift.compare.verdict import compare
from azdrift.model.claims import Claims
from azdrift.model.declared import Declared
from azdrift.model.observation import Observation
from azdrift.readers.azapi.bodies import BodyWalk, shown
from azdrift.readers.azapi.declaration import Options
from tests.compare.texts import SAS
from tests.support import app_service
from tests.support.app_service import APP
from tests.support.estate import state_of
from tests.support.scanning import changes, scan

PLAIN = ("LOG_LEVEL", "feature_*", "DB_*")
BOTH = (HIDDEN, HIDDEN)


def _walk(at, differ):
    return map(shown, BodyWalk(Options.of({}), differ, True).differences(at))


def _pairs(settings):
    pairs = [{"name": name, "value": value} for name, value in settings.items()]
    return {"properties": {"siteConfig": {"appSettings": pairs}}}


BODY = Attribute(shape=Shape.JSON, walk=_walk)
# The ID, the attribute with its schema and form, and where the state marks the first setting.
FORMS = {
    "built-in": (APP, "app_settings", Attribute(shape=Shape.MAP, secret=True), dict, ("LOG_LEVEL",)),
    "provider": (APP, "app_settings", Attribute(shape=Shape.MAP), dict, ("LOG_LEVEL",)),
    "azapi site": (APP, "body", BODY, _pairs, ("properties", "siteConfig", "appSettings", 0, "value")),
    "azapi config": (
        f"{APP}/config/appsettings",
        "body",
        BODY,
        lambda settings: {"properties": settings},
        ("properties", "LOG_LEVEL"),
    ),
}


@pytest.fixture(params=FORMS)
def judge(request):
    resource_id, name, node, form, place = FORMS[request.param]

    def judged(before, after, plain=PLAIN, mark=None):
        declared = Declared("s", "a.b", "a", resource_id, "f_1", {name: form(before)})
        if mark:
            declared = replace(declared, marks=((name, *place) if mark == "value" else (name,),))
        claims = Claims([], state="s", address="a.b", target=resource_id.lower())
        schema, rules = Block(attributes={name: node}), Rules(plain_app_settings=plain)
        verdict = compare(declared, Observation({name: form(after)}), schema, claims, rules)
        return [(change.declared, change.live) for change in verdict.drift.changes]

    return judged


@pytest.mark.parametrize(
    ("name", "before", "after", "expected"),
    [
        ("LOG_LEVEL", "info", "debug", ("info", "debug")),
        ("FEATURE_CART", "on", "off", ("on", "off")),
        ("MODE", "info", "debug", BOTH),
        ("DB_PASSWORD", "plum", "pear", BOTH),
        ("LOG_LEVEL", "info", f"https://logs.example.com/?{SAS}&sig=plum", BOTH),
        ("DB_URL", "postgres://app:plum@db/shop", "pear", BOTH),
        ("LOG_LEVEL", "info", "plum and pear", BOTH),
    ],
)
def test_only_a_named_setting_that_is_no_secret_shows(judge, name, before, after, expected):
    other = {"API_TOKEN": "plum and pear"}
    assert judge({name: before} | other, {name: after} | other) == [expected]


def test_nothing_shows_by_default(judge):
    assert judge({"LOG_LEVEL": "info"}, {"LOG_LEVEL": "debug"}, plain=()) == [BOTH]


@pytest.mark.parametrize("mark", ["value", "whole"])
def test_a_mark_outweighs_the_name(judge, mark):
    assert judge({"LOG_LEVEL": "info"}, {"LOG_LEVEL": "debug"}, mark=mark) == [BOTH]


def test_a_setting_that_only_azure_has_follows_the_same_rule(judge):
    added = {"FEATURE_NEW": "cherry", "OTHER": "plum", "DB_URL": "postgres://app:pear@db/shop"}
    text = json.dumps(judge({"LOG_LEVEL": "info"}, {"LOG_LEVEL": "debug"} | added))
    assert "debug" in text
    assert not any(secret in text for secret in ("plum", "pear", "postgres"))


def test_a_scan_takes_the_names_from_the_settings(sandbox):
    sandbox.load(app_service.site(appsettings={"LOG_LEVEL": "debug", "MODE": "b"}), replace=True)
    app = {"id": APP, "app_settings": {"LOG_LEVEL": "info", "MODE": "a"}}
    report = scan(sandbox, state_of(("azurerm_linux_web_app.it", app)), plain_app_settings=["LOG_LEVEL"])
    assert list(changes(report).values()) == [("info", "debug"), BOTH]
