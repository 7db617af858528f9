"""The Azure SDK, with nothing changed but its endpoints."""

import pytest
from azure.core.exceptions import ClientAuthenticationError, ResourceNotFoundError
from azure.identity import ClientSecretCredential
from azure.mgmt.compute import ComputeManagementClient


@pytest.fixture
def compute(sandbox, monkeypatch):
    for name, value in sandbox.environment().items():
        monkeypatch.setenv(name, value)
    secret = (sandbox.tenant_id, sandbox.client_id, sandbox.client_secret)
    with (
        ClientSecretCredential(*secret, authority=sandbox.url, disable_instance_discovery=True) as credential,
        ComputeManagementClient(
            credential,
            sandbox.subscription_id,
            base_url=sandbox.url,
            credential_scopes=[f"{sandbox.url}/.default"],
        ) as client,
    ):
        yield client


def test_it_signs_in_and_reads(sandbox, compute):
    assert compute.virtual_machine_scale_sets.get("rg-shop", "vmss-fab").sku.capacity == 3
    [form] = sandbox.token_requests
    assert (form["client_id"], form["client_secret"]) == (sandbox.client_id, sandbox.client_secret)


def test_it_follows_pages(sandbox, compute):
    sandbox.faults.page_size = 1
    assert [found.name for found in compute.virtual_machine_scale_sets.list_all()] == ["vmss-fab", "vmss-web"]
    assert len(sandbox.requests) == 2


def test_its_long_running_operations_finish_and_name_the_application(sandbox, compute, inbox):
    sandbox.subscribe(inbox.url)
    extensions, place = compute.virtual_machine_scale_set_extensions, ("rg-shop", "vmss-fab", "new")
    written = extensions.begin_create_or_update(*place, {"properties": {"settings": {"a": 1}}}).result()
    assert written.properties.settings == {"a": 1}
    compute.virtual_machine_scale_sets.begin_restart("rg-shop", "vmss-fab").result()
    extensions.begin_delete(*place).result()
    with pytest.raises(ResourceNotFoundError):
        extensions.get(*place)
    sandbox.flush_events()
    assert [sent.payload[0]["data"]["claims"]["appid"] for sent in inbox.deliveries] == [
        sandbox.client_id
    ] * 3


def test_it_retries_an_injected_failure(sandbox, compute):
    sandbox.faults.fail("vmss-fab", 503, times=1)
    assert compute.virtual_machine_scale_sets.get("rg-shop", "vmss-fab").name == "vmss-fab"
    assert [request.status for request in sandbox.requests] == [503, 200]


def test_it_reports_a_refused_credential(sandbox, compute):
    sandbox.faults.refuse_tokens = True
    with pytest.raises(ClientAuthenticationError, match="AADSTS7000215"):
        compute.virtual_machine_scale_sets.get("rg-shop", "vmss-fab")
