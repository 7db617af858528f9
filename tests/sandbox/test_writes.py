import pytest

from tests.sandbox.estate import (
    AUTOMATION,
    DEPLOYMENT,
    GROUP,
    MACHINE,
    NSG,
    SCALE_SET,
    SITE,
    STORAGE,
    SUBSCRIPTION,
    VNET,
    refusal,
)


def test_a_put_is_completed_as_azure_would(arm):
    arm.put(MACHINE, json={"location": "West Europe", "identity": {"type": "SystemAssigned"}})
    body = arm.get(MACHINE).json()
    assert body.pop("identity").keys() == {"type", "principalId", "tenantId"}
    assert body == {
        "id": MACHINE,
        "name": "vm",
        "type": "Microsoft.Compute/virtualMachines",
        "location": "westeurope",
        "properties": {"provisioningState": "Succeeded"},
    }


def test_a_resource_keeps_the_spelling_that_it_was_created_with(arm):
    assert arm.put(NSG.upper(), json={}).json()["id"] == NSG


def test_a_patch_merges_objects_but_replaces_tags(arm):
    arm.patch(SCALE_SET, json={"tags": {"a": "1"}})
    body = arm.patch(SCALE_SET, json={"sku": {"capacity": 9, "tier": None}, "tags": {"b": "2"}}).json()
    assert body["sku"] == {"capacity": 9, "name": "Standard_D2s_v5"}
    assert body["tags"] == {"b": "2"}
    assert arm.names(f"{SCALE_SET}/extensions") == ["DSC", "Health"]


@pytest.mark.parametrize(
    "collection",
    [f"{VNET}/subnets", f"{VNET}/virtualNetworkPeerings", f"{NSG}/securityRules", f"{SCALE_SET}/extensions"],
)
def test_a_child_written_at_its_own_id_comes_and_goes_in_its_parent(arm, collection):
    parent, before = collection.rpartition("/")[0], arm.names(collection)
    arm.put(f"{collection}/added", json={"properties": {"mark": "first"}})
    arm.put(f"{collection}/ADDED", json={"properties": {"mark": "second"}})
    assert arm.names(collection) == [*before, "added"]
    assert '"mark": "second"' in arm.get(parent).text
    assert arm.delete(f"{collection}/Added").status_code == 200
    assert "mark" not in arm.get(parent).text
    assert arm.names(collection) == before


def test_a_parent_put_replaces_the_children_that_it_lists(arm):
    arm.put(VNET, json={"properties": {"subnets": [{"name": "only"}]}})
    assert arm.names(f"{VNET}/subnets") == ["only"]


def test_unmentioned_subnets_survive_a_put_and_unmentioned_rules_do_not(arm):
    arm.put(VNET, json={})
    arm.put(NSG, json={})
    assert arm.names(f"{VNET}/subnets") == ["snet-app", "snet-sql"]
    assert arm.names(f"{NSG}/securityRules") == []


def test_deleting_a_group_deletes_its_members_and_no_others(sandbox, arm):
    neighbour = sandbox.put({"id": VNET.replace("rg-shop", "rg-shop2")})
    assert arm.delete(GROUP.lower()).status_code == 200
    assert refusal(arm.get(f"{SITE}/config/web")) == (404, "ResourceGroupNotFound")
    assert [body["id"] for body in arm.get(f"{SUBSCRIPTION}/resources").json()["value"]] == [neighbour["id"]]


def test_deleting_nothing_is_204(arm):
    assert arm.delete(MACHINE).status_code == 204


@pytest.mark.parametrize(
    ("method", "path", "content", "expected"),
    [
        ("PUT", VNET.replace("rg-shop", "gone"), "{}", (404, "ResourceGroupNotFound")),
        ("PUT", f"{MACHINE}/extensions/a", "{}", (404, "ParentResourceNotFound")),
        ("PATCH", MACHINE, "{}", (404, "ResourceNotFound")),
        ("POST", f"{MACHINE}/restart", "", (404, "ResourceNotFound")),
        ("PUT", VNET, "{", (400, "InvalidRequestContent")),
        ("PUT", VNET, "[]", (400, "InvalidRequestContent")),
        ("PUT", VNET, '{"properties": {"subnets": [{}]}}', (400, "InvalidRequestFormat")),
        ("PUT", f"{VNET}/subnets", "{}", (405, "MethodNotAllowed")),
        ("DELETE", SUBSCRIPTION, "", (405, "MethodNotAllowed")),
    ],
)
def test_a_bad_write_is_refused_and_changes_nothing(sandbox, arm, method, path, content, expected):
    before = sandbox.get(VNET)
    assert refusal(arm.request(method, path, data=content)) == expected
    assert sandbox.get(VNET) == before


OS_PROFILE = {"osProfile": {"adminPassword": "CANARY", "customData": "CANARY", "adminUsername": "shown"}}
EXTENSION = {"protectedSettings": {"key": "CANARY"}, "settings": {"adminPassword": "shown"}}
INLINE = {"extensionProfile": {"extensions": [{"name": "a", "properties": EXTENSION}]}}
TEMPLATE = {"parameters": {"Secret": {"type": "secureString"}, "plain": {"type": "string"}}}


@pytest.mark.parametrize(
    ("path", "properties"),
    [
        (MACHINE, OS_PROFILE),
        (SCALE_SET, {"virtualMachineProfile": OS_PROFILE | INLINE}),
        (f"{SCALE_SET}/extensions/a", EXTENSION),
        (f"{AUTOMATION}/modules/shown", {"contentLink": {"uri": "https://example.test/a.zip?sig=CANARY"}}),
        (
            DEPLOYMENT,
            {
                "template": TEMPLATE,
                "parameters": {"secret": {"value": "CANARY"}, "plain": {"value": "shown"}},
            },
        ),
        (SITE, {"shown": True, "siteConfig": {"appSettings": [{"name": "a", "value": "CANARY"}]}}),
    ],
)
def test_secrets_are_not_given_back(arm, path, properties):
    for response in (arm.put(path, json={"properties": properties}), arm.get(path)):
        assert "CANARY" not in response.text
        assert "shown" in response.text


def test_a_deployment_exports_its_template_whether_loaded_or_written(arm):
    assert "size" in arm.post(f"{DEPLOYMENT}/exportTemplate").json()["template"]["parameters"]
    assert (
        "template"
        not in arm.put(DEPLOYMENT, json={"properties": {"template": TEMPLATE}}).json()["properties"]
    )
    assert arm.post(f"{DEPLOYMENT}/exportTemplate").json() == {"template": TEMPLATE}


def test_questions_about_a_resource_can_precede_it(arm):
    assert arm.post(f"{DEPLOYMENT}-new/validate", json={}).status_code == 200
    assert arm.post(f"{SUBSCRIPTION}/providers/Microsoft.Web/checkNameAvailability").json()["nameAvailable"]


def test_a_sites_configuration_is_given_back_in_pieces(arm):
    config = {"alwaysOn": True, "appSettings": [{"name": "QUEUE", "value": "other"}]}
    arm.patch(SITE, json={"properties": {"siteConfig": config}})
    web = arm.get(f"{SITE}/config/web").json()["properties"]
    assert (web["alwaysOn"], web["minTlsVersion"], web.get("appSettings")) == (True, "1.2", None)
    assert arm.post(f"{SITE}/config/appsettings/list").json()["properties"] == {"QUEUE": "other"}
    arm.put(f"{SITE}/config/appsettings", json={"properties": {"A": "1"}})
    assert arm.post(f"{SITE}/config/appsettings/list").json()["properties"] == {"A": "1"}


def test_an_extension_update_may_send_only_what_changed(arm):
    sent = {"properties": {"settings": {"port": 1}}}
    properties = arm.put(f"{SCALE_SET}/extensions/Health", json=sent).json()["properties"]
    assert (properties["type"], properties["settings"]) == ("ApplicationHealthWindows", {"port": 1})


def test_what_azurerm_needs_from_azure_is_filled_in_or_left_out(arm):
    capabilities = {"properties": {"additionalCapabilities": {}}}
    assert "additionalCapabilities" not in arm.put(SCALE_SET, json=capabilities).text
    assert arm.put(STORAGE, json={"sku": {"name": "Premium_LRS"}}).json()["sku"]["tier"] == "Premium"
    assert arm.put(f"{GROUP}/providers/Microsoft.Web/serverfarms/new", json={}).json()["kind"] == "app"
    assert arm.put(DEPLOYMENT, json={}).json()["properties"]["outputResources"] == []


def test_storage_keys_are_listed(arm):
    assert [key["keyName"] for key in arm.post(f"{STORAGE}/listkeys").json()["keys"]] == ["key1", "key2"]


@pytest.mark.parametrize(
    ("method", "operation", "tags", "expected"),
    [
        ("PUT", None, {"a": "1"}, {"a": "1"}),
        ("PATCH", "Replace", {"a": "1"}, {"a": "1"}),
        ("PATCH", "Merge", {"a": "1"}, {"env": "prod", "a": "1"}),
        ("PATCH", "Merge", {"ENV": "test"}, {"ENV": "test"}),
        ("PATCH", "Delete", {"env": "prod"}, {}),
        ("PATCH", "Delete", {"env": "other"}, {"env": "prod"}),
        ("DELETE", None, {}, {}),
    ],
)
def test_the_tags_api_changes_tags_and_nothing_else(sandbox, arm, method, operation, tags, expected):
    before, path = sandbox.get(NSG), f"{NSG}/providers/Microsoft.Resources/tags/default"
    arm.request(method, path, json={"operation": operation, "properties": {"tags": tags}})
    assert sandbox.get(NSG) == {**before, "tags": expected}
    assert arm.get(path).json()["properties"]["tags"] == expected
