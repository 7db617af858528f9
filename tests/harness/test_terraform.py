import pytest

from tests.support.programs import PROVIDER_VERSION
from tests.support.terraform import TerraformFailed

GREETING = """
variable "name" {}
output "greeting" { value = "hello ${var.name}" }
"""
GROUP_READER = """
provider "azurerm" {
  features {}
}
data "azurerm_resource_group" "shop" { name = "rg-shop" }
output "location" { value = data.azurerm_resource_group.shop.location }
"""


def test_init_finds_the_provider_offline(terraform, tmp_path):
    (tmp_path / "main.tf").write_text(GROUP_READER)
    assert f"azurerm v{PROVIDER_VERSION}" in terraform(tmp_path, {}).run("version")


def test_run_returns_stdout_and_uses_the_environment_given(terraform, tmp_path):
    (tmp_path / "main.tf").write_text(GREETING)
    tf = terraform(tmp_path, {"TF_VAR_name": "shop"})
    tf.run("apply", "-auto-approve")
    assert tf.run("output", "-raw", "greeting") == "hello shop"


def test_a_failure_carries_the_output(terraform, tmp_path, monkeypatch):
    monkeypatch.setenv("TF_VAR_name", "the developer's own, which must not be used")
    (tmp_path / "main.tf").write_text(GREETING)
    with pytest.raises(TerraformFailed, match="No value for required variable"):
        terraform(tmp_path, {}).run("plan")


def test_start_gives_the_running_process(terraform, tmp_path):
    (tmp_path / "main.tf").write_text(GREETING)
    process = terraform(tmp_path, {"TF_VAR_name": "shop"}).start("plan", "-detailed-exitcode")
    stdout, _ = process.communicate()
    assert process.returncode == 2
    assert "hello shop" in stdout


def test_an_apply_reaches_the_sandbox(terraform, sandbox, tmp_path):
    (tmp_path / "main.tf").write_text(GROUP_READER)
    group = f"/subscriptions/{sandbox.subscription_id}/resourceGroups/rg-shop"
    sandbox.load([{"id": group, "name": "rg-shop", "location": "westeurope"}])
    tf = terraform(tmp_path, sandbox.environment())
    tf.run("apply", "-auto-approve")
    assert tf.run("output", "-raw", "location") == "westeurope"
