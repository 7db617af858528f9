"""Small network estates: ARM bodies and state attributes, built by hand."""

from tests.support.estate import GROUP, state_of
from tests.support.scanning import connect, scan

NETWORKING = f"{GROUP}/providers/Microsoft.Network"


def body(id, **properties):
    return {"id": id, "name": id.rpartition("/")[2], "location": "westeurope", "properties": properties}


def child(name, **properties):
    return {"name": name, "properties": properties}


def checker(sandbox):
    """`check(bodies, state...)` scans; each state is given as {address: attributes}."""
    arm = connect(sandbox)

    def check(bodies, *states, **settings):
        sandbox.load(bodies, replace=True)
        report = scan(sandbox, *(state_of(*state.items()) for state in states), arm=arm, **settings)
        assert report["unchecked"] == []
        return report

    sandbox.faults.reader_only = True
    return check


def verdicts(report):
    """{address: (kind, severity)}"""
    return {finding["address"]: (finding["kind"], finding["severity"]) for finding in report["findings"]}


def paths(report):
    return [change["path"] for finding in report["findings"] for change in finding["changes"]]


def severity(report):
    (finding,) = report["findings"]
    return finding["severity"]
