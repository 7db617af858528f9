"""A made-up type with every shape of attribute, judged from the bytes of a state."""

import json
from dataclasses import asdict

from hypothesis import HealthCheck, settings

from azdrift.compare.rules import Rules
from azdrift.compare.schema import Block, Shape
from azdrift.compare.verdict import compare
from azdrift.model.claims import Claims
from azdrift.model.observation import Observation
from azdrift.readers.builtin.common import LOCATION, TAGS, caseless, caseless_set, document, withheld
from azdrift.readers.fields import Field, Nested, schema_of
from azdrift.rules.normalisers import HOST_PREFIX
from azdrift.states.configurations import joined
from azdrift.terraform.state import parse_state
from tests.support.estate import GROUP

ID = f"{GROUP}/providers/Example.Test/widgets/widget-one"
ADDRESS = "azurerm_widget.it"

SCHEMA = Block(
    attributes=schema_of(
        (
            LOCATION,
            TAGS,
            Field("command", "command"),
            Field("dns_servers", "dnsServers"),
            Field("prefixes", "prefixes", shape=Shape.SET, normalisers=(HOST_PREFIX,)),
            caseless("size", "size"),
            caseless_set("subnet_ids", "subnetIds"),
            document("settings", "settings"),
            Field("licence", "licence", secret=True),
            Field("app_settings", "appSettings", shape=Shape.MAP, secret=True),
            Nested(
                "extension",
                "extensions",
                (
                    caseless("name", "name"),
                    Field("version", "version"),
                    document("settings", "settings"),
                    withheld("protected_settings"),
                ),
                key="name",
            ),
            Nested("variable", "variables", (Field("name", "name"), Field("value", "value")), key="name"),
        )
    )
)

seeded = settings(
    derandomize=True, database=None, deadline=None, max_examples=100, suppress_health_check=list(HealthCheck)
)


def stored(resources, outputs):
    """The layout of a state file. A resource is (address, attributes, marks)."""

    def step(name, position):
        if position and (isinstance(name, int) or name.isupper()):
            return {"type": "index", "value": {"value": name, "type": "number" if name == 0 else "string"}}
        return {"type": "get_attr", "value": name}

    def resource(address, attributes, marks):
        paths = [[step(name, position) for position, name in enumerate(mark)] for mark in marks]
        instance = {"attributes": attributes, "sensitive_attributes": paths}
        return dict(zip(("type", "name"), address.split("."), strict=True), instances=[instance])

    return {"version": 4, "outputs": outputs, "resources": [resource(*parts) for parts in resources]}


def shown(resources, outputs):
    """The layout of `terraform show -json`. It takes one mark for each attribute."""

    def mirror(mark):
        if not mark:
            return True
        inner = mirror(mark[1:])
        return [{}] * mark[0] + [inner] if isinstance(mark[0], int) else {mark[0]: inner}

    listed = [
        {
            "address": address,
            "type": address.split(".")[0],
            "values": attributes,
            "sensitive_values": {mark[0]: mirror(mark[1:]) for mark in marks},
        }
        for address, attributes, marks in resources
    ]
    return {"format_version": "1.0", "values": {"outputs": outputs, "root_module": {"resources": listed}}}


def judge(
    declared, live, *, marks=(), others=(), outputs=None, layout=stored, failure=None, code=None, **rules
):
    content = json.dumps(layout([(ADDRESS, {"id": ID, **declared}, marks), *others], outputs or {}))
    state = joined(parse_state(content.encode(), key="state", name="state"), code)
    claims = Claims((), state="state", address=ADDRESS, target=ID.lower())
    return compare(state.resources[ADDRESS], Observation(live, failure), SCHEMA, claims, Rules(**rules))


def changes(verdict):
    """{path: (declared, live)}"""
    found = verdict.drift.changes if verdict.drift else ()
    return {change.path: (change.declared, change.live) for change in found}


def everything(verdict):
    """All of a verdict that can leave the process, as text."""
    return json.dumps([verdict.drift and verdict.drift.to_json(), list(map(asdict, verdict.set_aside))])
