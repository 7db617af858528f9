"""The real provider is the oracle: a reader must report what the provider reads differently, and no more."""

import json
import re
from concurrent.futures import ThreadPoolExecutor

import pytest

from azdrift.compare.schema import Block
from azdrift.model.resource_types import pairs_named
from azdrift.readers.registry import TYPES
from tests.readers.example import first_match, numbered
from tests.readers.examples import all_examples
from tests.support.estate import state_of
from tests.support.provider import ProviderCrashed, ProviderError
from tests.support.provider_schema import configurable
from tests.support.scanning import scan

EXAMPLES = all_examples()
# Gone from azurerm 4, so the provider cannot speak for them.
RETIRED = {"azurerm_template_deployment"}
CURRENT = sorted(TYPES.keys() - RETIRED)
# These are in the ID, beside the name, the group and the parents that the table of types gives.
IN_THE_ID = {
    r"app_service_.*_swift_connection": ("app_service_id", "slot_name"),
    r".*_app_slot": ("app_service_id", "function_app_id"),
    r"network_interface_.*_association": ("network_interface_id",),
    r"storage_account_.*": ("storage_account_id",),
    r"storage_(container|share|queue)": ("storage_account_id", "storage_account_name"),
    r"subnet_.*_association": ("subnet_id",),
    r"virtual_network": ("subnet.id",),
    r"virtual_network_dns_servers": ("virtual_network_id",),
}
# Some reads spend ten seconds waiting.
READS_AT_ONCE = 128


def overlap(one, other):
    return f"{one}.".startswith(f"{other}.") or f"{other}.".startswith(f"{one}.")


def values_at(value, steps):
    if steps and isinstance(value, list):
        return sorted(found for item in value for found in values_at(item, steps))
    if steps:
        return values_at(value.get(steps[0]), steps[1:]) if isinstance(value, dict) else []
    return [json.dumps(value, sort_keys=True)] if value else []


def schema_paths(block, prefix=""):
    for name, node in block.attributes.items():
        yield from schema_paths(node, f"{prefix}{name}.") if isinstance(node, Block) else [prefix + name]


@pytest.mark.parametrize("example", EXAMPLES, ids=str)
def test_each_changed_value_is_reported_as_the_provider_reads_it(example, oracle):
    places, changed = zip(("nothing", example.bodies), *example.changes(), strict=True)
    oracle.sandbox.load(
        [body for n, bodies in enumerate(changed) for body in numbered(bodies, n)], replace=True
    )
    declared = oracle.provider.read(example.type, {"id": example.id, **example.configured})
    paths = configurable(oracle.provider.schema(example.type))

    def provider_sees(number):
        before = numbered(declared, number)
        try:
            after = oracle.provider.read(example.type, before) or {}
        except (ProviderError, ProviderCrashed) as error:
            return error
        return {
            path for path in paths if values_at(before, path.split(".")) != values_at(after, path.split("."))
        }

    with ThreadPoolExecutor(READS_AT_ONCE) as pool:
        seen = list(pool.map(provider_sees, range(len(places))))
    resources = [(f"{example.type}.it", declared), *example.siblings]
    copies = [
        (f"{address}_{n}", numbered(values, n)) for n in range(len(places)) for address, values in resources
    ]
    report = scan(oracle.sandbox, state_of(*copies))

    assert report["unchecked"] == []
    findings = {finding["address"]: finding for finding in report["findings"]}
    disagreements, departed = {}, set()
    for number, (place, expected) in enumerate(zip(places, seen, strict=True)):
        finding = findings.get(f"{example.type}.it_{number}", {"changes": []})
        reported = {
            re.sub(r'\["(?:[^"\\]|\\.)*"\]|\[\d+\]', "", change["path"]) for change in finding["changes"]
        }
        agrees = (
            isinstance(expected, set)
            and all(any(overlap(path, other) for other in reported) for path in expected)
            and all(any(overlap(path, other) for other in expected) for path in reported)
        )
        if not agrees and (departure := first_match(example.departures, place)):
            departed.add(departure)
        elif not agrees:
            disagreements[place] = f"provider: {str(expected)[:300]}; azdrift: {reported}"
    assert not disagreements, json.dumps(disagreements, indent=1)
    assert departed == set(example.departures), "a listed departure no longer departs"
    assert any(seen) or departed, "no change reached the provider"


@pytest.mark.parametrize("name", CURRENT)
def test_each_configurable_attribute_is_read_or_listed_with_a_reason(name, oracle):
    reader = TYPES[name]
    covered = {
        *schema_paths(reader.schema),
        *(path for path, reason in reader.not_compared.items() if reason),
        *("name", "resource_group_name"),
        *(parent for pair in pairs_named(name) for parent in pair.parents),
        *(
            path
            for types, paths in IN_THE_ID.items()
            if re.fullmatch(f"azurerm_{types}", name)
            for path in paths
        ),
    }
    wanted = configurable(oracle.provider.schema(name))
    assert [path for path in sorted(wanted) if not any(f"{path}.".startswith(f"{c}.") for c in covered)] == []


def test_each_type_has_an_example():
    assert sorted(set(CURRENT) - {example.type for example in EXAMPLES}) == []
