"""Follows the advice with real Terraform and the real provider, until the finding is gone."""

import re
import shlex

import pytest

from azdrift.sandbox import Sandbox
from tests.support import programs
from tests.support.estate import GROUP, INLINE_GROUP, with_value
from tests.support.requirements import require
from tests.support.scanning import scan
from tests.support.terraform import Terraform

NETWORK = f"{GROUP}/providers/Microsoft.Network"
NSG, TABLE = f"{NETWORK}/networkSecurityGroups/nsg-web", f"{NETWORK}/routeTables/rt-egress"
HOSTILE = '${file("/etc/hostname")} %{ if true }x%{ endif } "\\'
RULE = {
    "priority": 105,
    "direction": "Inbound",
    "access": "Allow",
    "protocol": "Tcp",
    "description": HOSTILE,
    "sourcePortRange": "*",
    "sourceAddressPrefix": "*",
    "destinationPortRanges": ["22", "3389"],
    "destinationAddressPrefix": "*",
}
MAIN = """
terraform {
  required_providers {
    azurerm = { source = "hashicorp/azurerm" }
  }
}

provider "azurerm" {
  features {}
  resource_provider_registrations = "none"
}

resource "azurerm_network_security_group" "web" {
  name                = "nsg-web"
  resource_group_name = "rg-shop"
  location            = "westeurope"
}

resource "azurerm_network_security_group" "inline" {
  name                = "nsg-inline"
  resource_group_name = "rg-shop"
  location            = "westeurope"
  security_rule {
    name                       = "closed"
    priority                   = 4000
    direction                  = "Inbound"
    access                     = "Deny"
    protocol                   = "*"
    source_port_range          = "*"
    source_address_prefix      = "*"
    destination_port_range     = "*"
    destination_address_prefix = "*"
  }
}

module "egress" {
  source   = "./egress"
  for_each = toset(["it's $${x}"])
}
"""
MODULE = """
resource "azurerm_route_table" "this" {
  name                = "rt-egress"
  resource_group_name = "rg-shop"
  location            = "westeurope"
}
"""


class Estate:
    def __init__(self, sandbox, terraform):
        self.sandbox, self.terraform, self.folder = sandbox, terraform, terraform.directory

    def findings(self, **settings):
        report = scan(self.sandbox, self.folder / "terraform.tfstate", config_dir=self.folder, **settings)
        assert report["unchecked"] == []
        # The group was there before Terraform.
        return [finding for finding in report["findings"] if finding["resource_id"] != GROUP]

    def merge(self, name, code):
        header, *lines = code.splitlines(keepends=True)
        file = self.folder / name
        file.write_text(file.read_text().replace(header, header + "".join(lines[:-1])))

    def run(self, line):
        """The Terraform command that a line of advice ends with."""
        arguments = shlex.split(re.search(r"terraform (.*)", line)[1])
        return self.terraform.run(*arguments, *(["-auto-approve"] if "apply" in arguments else []))


@pytest.fixture(scope="module")
def applied(tmp_path_factory, plugin_dir):
    folder = tmp_path_factory.mktemp("code")
    (folder / "egress").mkdir()
    (folder / "main.tf").write_text(MAIN)
    (folder / "egress/main.tf").write_text(MODULE)
    with Sandbox(tmp_path_factory.mktemp("azure")) as sandbox:
        sandbox.load([{"id": GROUP, "location": "westeurope"}])
        terraform = Terraform(require(programs.TERRAFORM), folder, sandbox.environment())
        try:
            terraform.run("init", f"-plugin-dir={plugin_dir}")
            terraform.run("apply", "-auto-approve")
            yield Estate(sandbox, terraform)
        finally:
            terraform.close()


def test_a_changed_attribute_is_reverted(applied):
    def change():
        applied.sandbox.put(with_value(applied.sandbox.get(TABLE), "/tags", {"note": HOSTILE}))
        [finding] = applied.findings()
        return finding["advice"]

    assert "1 changed" in applied.run(change()["revert"]["command"])
    assert not applied.sandbox.get(TABLE).get("tags")
    assert applied.findings() == []


def test_a_hand_added_rule_is_adopted(applied):
    applied.sandbox.put({"id": f"{NSG}/securityRules/Temp-1", "properties": RULE})
    [finding] = applied.findings()
    adopt = finding["advice"]["adopt"]
    (applied.folder / "rule.tf").write_text(adopt["hcl"])
    assert "1 imported, 0 added, 0 changed, 0 destroyed" in applied.run(adopt["steps"][-1])
    assert applied.findings() == []


def test_a_rule_added_beside_inline_ones_is_reverted_and_then_adopted(applied):
    def add():
        applied.sandbox.put({"id": f"{INLINE_GROUP}/securityRules/temp", "properties": RULE})
        [finding] = applied.findings()
        return finding["advice"]

    applied.run(add()["revert"]["command"])
    assert applied.findings() == []

    adopt = add()["adopt"]
    applied.merge("main.tf", adopt["hcl"])
    assert "0 added, 0 changed, 0 destroyed" in applied.run(adopt["steps"][-1])
    assert applied.findings() == []


def test_an_unmanaged_resource_is_imported(applied):
    applied.sandbox.put(
        {"id": f"{NETWORK}/routeTables/1-by.hand", "location": "westeurope", "properties": {}}
    )
    [finding] = applied.findings(unmanaged=True)
    adopt = finding["advice"]["adopt"]
    (applied.folder / "import.tf").write_text(adopt["hcl"])
    outputs = [applied.run(item["command"]) for item in adopt["commands"]]
    assert "1 to import, 0 to add, 0 to change, 0 to destroy" in outputs[-1]
    applied.run("terraform apply")
    assert applied.findings(unmanaged=True) == []
