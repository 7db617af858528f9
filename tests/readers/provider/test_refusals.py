"""A read that is refused is neither clean nor deleted."""

from dataclasses import replace

import pytest

from azdrift.readers.choice import Readers
from tests.support.estate import SUBSCRIPTION, state_of
from tests.support.scanning import changes

GROUP_ID = "/providers/Microsoft.Management/managementGroups/platform"


@pytest.mark.parametrize("as_reader", [True, False])
def test_every_type_is_compared_in_full_and_no_key_is_listed(applied, as_reader):
    applied.sandbox.faults.reader_only = as_reader
    applied.change("kubernetes_cluster", {"/properties/disableLocalAccounts": True})
    applied.sandbox.clear_requests()

    report = applied.scan()

    assert report["unchecked"] == report["partial"] == []
    assert [path for _, path in changes(report)] == ["local_account_disabled"]
    assert {seen.method for seen in applied.sandbox.requests} == {"GET"}


def test_a_resource_that_is_refused_outright_is_unchecked_and_the_others_finish(applied):
    applied.sandbox.faults.fail("/privateEndpoints/", 403)

    report = applied.scan()

    assert report["findings"] == report["partial"] == []
    assert [(entry["address"], entry["reason"]) for entry in report["unchecked"]] == [
        ("azurerm_private_endpoint.it", "Azure answered 403 AuthorizationFailed; this identity lacks a role")
    ]


def test_a_subscription_that_is_out_of_sight_deletes_nothing(applied):
    applied.sandbox.faults.fail(SUBSCRIPTION, 404, "SubscriptionNotFound")

    report = applied.scan()

    assert report["findings"] == []
    assert len(report["unchecked"]) == report["summary"]["resources"]


@pytest.mark.parametrize("times", [None, 1])
def test_a_type_that_takes_a_refusal_for_absence_is_not_believed(provided, times):
    provided.sandbox.load([{"id": GROUP_ID, "properties": {}}], replace=True)
    provided.sandbox.faults.fail("/managementGroups/", 403, times=times)

    report = provided.scan(state_of(("azurerm_management_group.it", {"id": GROUP_ID, "name": "platform"})))

    assert report["findings"] == []
    assert "lack" in report["unchecked"][0]["reason"]


def test_a_data_plane_is_left_alone_unless_the_setting_allows_it(provided):
    vault = f"{SUBSCRIPTION}/resourceGroups/rg/providers/Microsoft.KeyVault/vaults/kv"
    secret = {
        "id": "https://kv.vault.example.test/secrets/db/1",
        "name": "db",
        "key_vault_id": vault,
        "value": "CANARY",
    }
    state = state_of(("azurerm_key_vault_secret.it", secret))
    provided.sandbox.load([], replace=True)

    report = provided.scan(state)

    assert "data plane" in report["partial"][0]["reason"]
    assert provided.sandbox.requests == []

    readers = Readers(lambda: replace(provided.readers.provider, read_data_plane=True))
    report = provided.scan(state, readers=readers)

    assert [finding["kind"] for finding in report["findings"]] == ["deleted"]

    key = {"id": "https://kv.vault.other.test/keys/db/1", "name": "db", "key_vault_id": vault}
    report = provided.scan(state_of(("azurerm_key_vault_key.it", key)), readers=readers)

    assert "gets no token" in report["unchecked"][0]["reason"]
