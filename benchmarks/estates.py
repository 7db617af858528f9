"""Builds estates of many types, most of which the provider reads."""

import json
import shutil
from pathlib import Path

from azdrift.sandbox import Sandbox
from azdrift.sandbox.paths import ArmPath
from benchmarks.stage import Unavailable, program
from tests.readers.provider import applied
from tests.support import programs
from tests.support.fleet import Fleet, subscription_id
from tests.support.provider import Provider
from tests.support.recorded import entries
from tests.support.terraform import Terraform, make_plugin_dir

SUBSCRIPTIONS = 12
# Each copy of the applied configuration gets these too. A network brings two subnets and an association.
_SHOP_KINDS = {
    "security_group": 4,
    "split_group": 1,
    "network": 1,
    "public_ip": 2,
    "route_table": 1,
    "role_assignment": 4,
    "storage": 1,
    "scale_set": 1,
    "plan": 1,
    "identity": 1,
    "automation": 1,
}
# Terraform reads these only in the subscription that its provider block names.
_IN_ONE_SUBSCRIPTION = ("azurerm_iothub", "azurerm_cdn_frontdoor")
_HOME = f"subscriptions/{Sandbox.subscription_id}"


def mixed(folder, copies):
    """Applies a configuration once, and copies it with a part of the shop estate into a group each."""
    resources, bodies = _applied(folder)
    fleet = Fleet()
    for copy in range(copies):
        group, subscription = f"rg-{copy}", copy % SUBSCRIPTIONS
        fleet.include(*_moved([resources, bodies], "rg-data", group, subscription))
        for kind, count in _SHOP_KINDS.items():
            fleet.add(kind, count, group=group, subscription=subscription, first=copy * count)
    return fleet


def recorded(copies):
    """Copies each entry of ../shared/recorded/wide.json, each time into another subscription."""
    found, fleet = entries("wide.json"), Fleet()
    if not found:
        raise Unavailable("needs ../shared/recorded/wide.json", is_optional=True)
    for number, entry in enumerate(found):
        instance = {"attributes": entry.attributes, "schema_version": entry.schema_version}
        group = entry.id.partition("/resourceGroups/")[2].partition("/")[0] or "no-such-group"
        for copy in range(copies):
            subscription = (
                0 if entry.type.startswith(_IN_ONE_SUBSCRIPTION) else (number + copy) % SUBSCRIPTIONS
            )
            original = [[_resource(entry.type, entry.name, instance)], entry.bodies]
            fleet.include(*_moved(original, group, f"{group}-{copy}", subscription))
    return fleet


def zones(sandbox, count, records):
    """Returns DNS zones with so many A records each. `ids` has each zone, followed by its records."""
    zone_id = f"/{_HOME}/resourceGroups/rg-dns/providers/Microsoft.Network/dnsZones/zone-name.test"
    values = {"TTL": 300, "ARecords": [{"ipv4Address": "203.0.113.1"}]}
    originals = {
        "azurerm_dns_zone": {"id": zone_id, "name": "zone-name.test", "location": "global", "properties": {}},
        "azurerm_dns_a_record": {"id": f"{zone_id}/A/host-name", "name": "host-name", "properties": values},
    }
    sandbox.load(originals.values())
    texts, fleet = [], Fleet()
    with Provider(sandbox.environment()) as provider:
        for kind, body in originals.items():
            attributes, version = provider.import_resource(kind, body["id"]), provider.schema(kind)["version"]
            resource = _resource(kind, "it", {"attributes": attributes, "schema_version": version})
            texts.append(json.dumps([[resource], [body | {"type": ArmPath.parse(body["id"]).type}]]))
    sandbox.delete(zone_id)
    for zone in range(count):
        for text in (texts[0], *(texts[1].replace("host-name", f"host{n}") for n in range(records))):
            fleet.include(*json.loads(text.replace("zone-name", f"zone{zone}")))
    return fleet


def _applied(folder):
    """Returns the resources of the state, and the bodies that the apply left in Azure."""
    folder.mkdir()
    for source in (Path(applied.__file__).with_name("main.tf"), Path(__file__).with_name("more_types.tf")):
        shutil.copy(source, folder)
    plugins = make_plugin_dir(folder / "plugins", program(programs.PROVIDER))
    with Sandbox(folder, applied.PREREQUISITES) as sandbox:
        terraform = Terraform(program(programs.TERRAFORM), folder, sandbox.environment())
        try:
            terraform.run("init", f"-plugin-dir={plugins}")
            terraform.run("apply", "-auto-approve", "-parallelism=30")
        finally:
            terraform.close()
        written = dict.fromkeys(request.path for request in sandbox.requests if request.method == "PUT")
        bodies = [*applied.PREREQUISITES, *filter(None, map(sandbox.get, written))]
    return json.loads((folder / "terraform.tfstate").read_text())["resources"], bodies


def _moved(values, old_group, group, subscription):
    text = json.dumps(values).replace(old_group, group)
    return json.loads(text.replace(_HOME, f"subscriptions/{subscription_id(subscription)}"))


def _resource(kind, name, instance):
    provider = 'provider["registry.terraform.io/hashicorp/azurerm"]'
    return {"mode": "managed", "type": kind, "name": name, "provider": provider, "instances": [instance]}
