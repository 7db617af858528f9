"""Small sites and states for App Service. A state has only the attributes that its test is about."""

import json

from tests.support import estate
from tests.support.estate import GROUP, state_of
from tests.support.scanning import connect, scan

WEB = f"{GROUP}/providers/Microsoft.Web"
APP, PLAN = f"{WEB}/sites/shop", f"{WEB}/serverFarms/plan"
SLOT = f"{APP}/slots/staging"
REGISTRY = "https://images.example.test"


def site(site_id=APP, properties=None, **config):
    children = [{"id": f"{site_id}/config/{name}", "properties": content} for name, content in config.items()]
    return [{"id": site_id, "properties": {"serverFarmId": PLAN, **(properties or {})}}, *children]


def config(**values):
    return {"site_config": [values]}


def stack(runtime=None, **values):
    return config(
        application_stack=[values] if values else [], **({"linux_fx_version": runtime} if runtime else {})
    )


def paths(report):
    return [change["path"] for finding in report["findings"] for change in finding["changes"]]


def severities(report):
    return [finding["severity"] for finding in report["findings"]]


def warns_of_rollback(report):
    return any("roll it back" in note for finding in report["findings"] for note in finding.get("notes", ()))


def checker(sandbox):
    """A function that scans one app against the given bodies, and fails if a secret shows."""
    arm = connect(sandbox)

    def scanned(kind, attributes, bodies, *siblings):
        reader_only = sandbox.faults.reader_only
        sandbox.load(bodies, replace=True)
        sandbox.faults.reader_only = reader_only
        state = state_of((f"azurerm_{kind}.it", {"id": bodies[0]["id"], **attributes}), *siblings)
        report = scan(sandbox, state, arm=arm)
        assert report["unchecked"] == []
        estate.assert_no_secret(json.dumps(report))
        return report

    return scanned
