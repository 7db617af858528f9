import pytest

from tests.sandbox.estate import (
    AUTOMATION,
    BODIES,
    GROUP,
    MACHINE,
    NSG,
    ROUTES,
    SCALE_SET,
    SITE,
    STORAGE,
    SUBSCRIPTION,
    VNET,
    refusal,
)


def test_loaded_bodies_are_served_as_given_in_any_letter_case(arm):
    for body in BODIES:
        secret = body["name"] in ("appsettings", "azurestorageaccounts")
        response = arm.post(f"{body['id']}/list") if secret else arm.get(body["id"].upper())
        assert response.json() == body


def test_the_endpoint_placeholder_becomes_the_url(sandbox, arm):
    vault = f"{GROUP}/providers/Microsoft.KeyVault/vaults/kv"
    sandbox.load([{"id": vault, "properties": {"vaultUri": "{{endpoint}}/"}}])
    assert arm.get(vault).json()["properties"]["vaultUri"] == f"{sandbox.url}/"


def test_bodies_are_copied_on_the_way_in_and_out(sandbox):
    body = {"id": MACHINE, "tags": {"a": "1"}}
    sandbox.load([body])
    body["tags"].clear()
    sandbox.get(MACHINE)["tags"].clear()
    assert sandbox.get(MACHINE)["tags"] == {"a": "1"}


def test_a_load_with_a_bad_body_changes_nothing(sandbox):
    with pytest.raises(ValueError, match="body 2 has no ARM ID"):
        sandbox.load([{"id": MACHINE}, {"name": "x"}], replace=True)
    assert sandbox.get(MACHINE) is None
    assert sandbox.get(VNET)


def test_replacing_forgets_bodies_faults_and_requests(sandbox, arm):
    sandbox.faults.fail("", 500)
    arm.get(VNET)
    sandbox.load([{"id": MACHINE}], replace=True)
    assert arm.get(VNET, params={"api-version": "1"}).status_code == 404
    assert sandbox.requests == [("GET", VNET, {"api-version": "1"}, 404)]


@pytest.mark.parametrize(
    "child",
    [
        f"{VNET}/subnets/snet-app",
        f"{NSG}/securityRules/https",
        f"{ROUTES}/routes/default",
        f"{SCALE_SET}/extensions/DSC",
    ],
)
def test_an_embedded_child_has_its_own_id_and_list(arm, child):
    collection, _, name = child.rpartition("/")
    assert arm.get(child.lower()).json()["id"] == child
    assert name in arm.names(collection)


def test_an_embedded_child_with_no_id_gets_one_only_when_read_alone(sandbox, arm):
    sandbox.load([{"id": MACHINE, "resources": [{"name": "agent"}]}])
    assert arm.get(MACHINE).json()["resources"] == [{"name": "agent"}]
    assert arm.get(f"{MACHINE}/extensions/agent").json()["id"] == f"{MACHINE}/extensions/agent"


def test_a_child_is_served_without_its_parent_and_joins_it_later(sandbox, arm):
    child = {"id": f"{MACHINE}/extensions/agent", "name": "agent"}
    sandbox.load([child], replace=True)
    assert arm.get(child["id"]).json() == child
    assert arm.names(f"{MACHINE}/extensions") == ["agent"]
    assert arm.get(MACHINE).status_code == 404
    sandbox.load([{"id": MACHINE}])
    assert arm.get(MACHINE).json()["resources"] == [child]


def test_a_loaded_child_replaces_the_copy_in_its_parent(sandbox):
    child = {"id": f"{MACHINE}/extensions/agent", "name": "agent", "properties": {"new": True}}
    sandbox.load([child, {"id": MACHINE, "resources": [{"name": "AGENT"}]}])
    assert sandbox.get(MACHINE)["resources"] == [child]


def test_lists_keep_to_their_scope(sandbox, arm):
    kind = "providers/Microsoft.Insights/autoscalesettings"
    scopes = {"a": GROUP, "b": f"{GROUP}-2", "c": "/subscriptions/other/resourceGroups/rg-shop"}
    sandbox.load({"id": f"{scope}/{kind.lower()}/{name}", "name": name} for name, scope in scopes.items())
    assert arm.names(f"{GROUP}/{kind}") == ["a"]
    assert arm.names(f"{SUBSCRIPTION}/{kind}") == ["a", "b"]
    assert arm.names(f"/subscriptions/other/{kind}") == ["c"]
    assert arm.names(f"/subscriptions/empty/{kind}") == []
    assert arm.names(f"{SUBSCRIPTION}/resourcegroups") == ["rg-shop"]
    assert arm.names("/subscriptions") == [sandbox.subscription_id, "other"]


def test_the_list_of_resources_holds_top_level_summaries(arm):
    listed = {body["name"]: body for body in arm.get(f"{SUBSCRIPTION}/resources").json()["value"]}
    assert {"vnet-shop", "func-orders"} <= listed.keys()
    assert not {"rg-shop", "snet-app", "web", "legacy"} & listed.keys()
    assert "properties" not in listed["vnet-shop"]


@pytest.mark.parametrize(
    ("path", "code"),
    [
        (MACHINE, "ResourceNotFound"),
        (f"{VNET}/subnets/default", "NotFound"),
        (f"{MACHINE}/extensions/agent", "ParentResourceNotFound"),
        (f"{MACHINE}/extensions", "ParentResourceNotFound"),
        (f"{STORAGE}2/blobServices/default", "ParentResourceNotFound"),
        (f"{GROUP}-2", "ResourceGroupNotFound"),
        (f"{GROUP}-2/resources", "ResourceGroupNotFound"),
        (VNET.replace("rg-shop", "gone"), "ResourceGroupNotFound"),
        (f"{GROUP}/providers/Microsoft.Resources/deployments/x", "DeploymentNotFound"),
    ],
)
def test_what_is_missing_has_arms_code(arm, path, code):
    assert refusal(arm.get(path)) == (404, code)


@pytest.mark.parametrize(
    ("path", "properties"),
    [
        (f"{STORAGE}/blobServices/default", {}),
        (f"{AUTOMATION}/agentRegistrationInformation", {}),
        (f"{SITE}/config/authsettingsV2", {}),
        (f"{SITE}/basicPublishingCredentialsPolicies/ftp", {"allow": True}),
        (
            f"{SUBSCRIPTION}/providers/Microsoft.Authorization/roleDefinitions/acdd72a7-3385-48ef-bd42-f606fba81ae7",
            {"roleName": "Reader", "type": "BuiltInRole"},
        ),
    ],
)
def test_singletons_exist_without_being_loaded(arm, path, properties):
    assert arm.get(path).json()["properties"] == properties


def test_secret_site_configuration_is_served_by_post_alone(arm):
    assert arm.get(f"{SITE}/config/appsettings").status_code == 405
    assert arm.names(f"{SITE}/config") == ["web"]
    assert arm.post(f"{SITE}/config/connectionstrings/list").json()["properties"] == {}
    assert arm.post(f"{SITE}/config/backup/list").status_code == 404


def test_a_resource_may_be_named_providers(arm):
    vnet = VNET.replace("vnet-shop", "providers")
    arm.put(vnet, json={"properties": {"subnets": [{"name": "a"}]}})
    assert arm.get(f"{vnet}/subnets/a").json()["type"] == "Microsoft.Network/virtualNetworks/subnets"
