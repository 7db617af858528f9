import pytest

from tests.readers.azapi.resources import APP, GROUP, GUARD, IDENTITY, IT, paths, resource
from tests.support.estate import state_of

A, B, C = ({"name": name, "size": 1} for name in "abc")
LOGS = [{"category": "Audit", "enabled": True}, {"categoryGroup": "all", "enabled": False}]
NAMESAKES = [{"name": "allow", "port": port} for port in range(1, 120)]
BY_CATEGORY = {"list_unique_id_property": {"properties.logs": "category, categoryGroup"}}
PARTIAL = {"ignore_other_items_in_list": ["properties.items"]}
STRICT = {"ignore_missing_property": False}
ROLE = "/providers/Microsoft.Authorization/roleDefinitions/acdd72a7-3385-48ef-bd42-f606fba81ae7"
KEY = "https://safe.vault.azure.net/keys/disk"


@pytest.fixture
def compare(azure, scan):
    def run(declared, live, options):
        azure.load([{"id": APP, "properties": live}], replace=True)
        return scan(state_of((IT, resource({"properties": declared}, **options))))

    return run


NOISE = {
    "added by Azure": ({"a": {"b": 1}}, {"a": {"b": 1, "c": 2}, "d": "x"}, {}),
    "added within an item": ({"items": [A]}, {"items": [A | {"id": "x", "state": "On"}]}, {}),
    "case of a key": ({"ipRules": "a"}, {"IPRules": "a"}, STRICT),
    "case of an ID": ({"peer": {"id": GUARD}}, {"peer": {"id": GUARD.upper()}}, {}),
    "case of an item's name": ({"items": [A]}, {"items": [A | {"name": "A"}]}, {}),
    "ignore_casing": ({"mode": "single"}, {"mode": "Single"}, {"ignore_casing": True}),
    "location": ({"locationName": "westeurope"}, {"locationName": "West Europe"}, {}),
    "not returned": ({"a": {"b": "x"}, "c": ["y"]}, {}, {}),
    "off and left out": ({"enablePurgeProtection": False}, {}, {}),
    "a switch that Azure may never return": ({"skipValidation": True, "a": {"enabled": True}}, {}, {}),
    "a switch in a place where Azure drops it": ({"a": {"httpsOnly": True}}, {"a": {}}, {}),
    "masked": ({"a": "x", "b": "y", "password": "z"}, {"a": "****", "b": "<redacted>", "password": "*"}, {}),
    "zero values": ({"a": False, "b": [], "c": {}, "d": None, "e": 0}, {"d": ""}, STRICT),
    "ignore_null_property": ({"a": None}, {"a": {"b": 1}}, {"ignore_null_property": True}),
    "named items reordered": ({"items": [A, B]}, {"items": [B, A]}, {}),
    "keyed items reordered": ({"logs": LOGS}, {"logs": LOGS[::-1]}, BY_CATEGORY),
    "a set reordered": ({"addressPrefixes": ["a", "b"]}, {"addressPrefixes": ["b", "a"]}, {}),
    "permissions reordered": (
        {"permissions": {"keys": ["a", "b"]}},
        {"permissions": {"keys": ["b", "a"]}},
        {},
    ),
    "other items": ({"items": [A]}, {"items": [B, A]}, PARTIAL),
    "other unnamed items": ({"items": ["a"]}, {"items": ["b", "a"]}, PARTIAL),
    "many namesakes reordered": ({"items": NAMESAKES}, {"items": NAMESAKES[::-1]}, {}),
    "an item that looks like another's twin": (
        {"items": [{"a": 1}, {"b": 1}, {"b": 1, "c": 1}]},
        {"items": [{"d": 1, "a": 1, "b": 2}, {"a": 2, "b": 1}, {"b": 1, "c": 1}, {"b": 3}]},
        PARTIAL | STRICT,
    ),
    "quoted": ({"port": "80", "on": "true", "cpu": 1}, {"port": 80, "on": True, "cpu": 1.0}, {}),
    "JSON text": ({"doc": '{"a": 1, "b": 2}'}, {"doc": '{"b":2,"a":1}'}, {}),
    "time": ({"at": "2026-01-01T01:00:00+01:00"}, {"at": "2026-01-01T00:00:00.0000000Z"}, {}),
    "role under a scope": ({"role": ROLE}, {"role": GROUP.partition("/resourceGroups")[0] + ROLE}, {}),
    "source of a copy": ({"sourceDatabaseId": GUARD}, {}, {}),
    "ID in a withheld setting": ({"appSettings": [{"name": "a", "value": GUARD}]}, {}, {}),
    "absorbed etag": ({"etag": "1"}, {"etag": "2"}, {}),
    "ignore_body_changes": ({"a": {"b": 1}}, {"a": {"b": 2}}, {"ignore_body_changes": ["properties.a"]}),
    "plural": ({"aPrefix": "x", "aPrefixes": []}, {"aPrefixes": ["x"]}, STRICT),
    "duration": ({"every": "PT60M"}, {"every": "PT1H"}, {}),
    "a last state of its own": ({}, {"provisioningState": "Ready"}, {}),
}


@pytest.mark.parametrize("name", NOISE)
def test_noise_is_no_drift(name, compare):
    report = compare(*NOISE[name])

    assert (report["findings"], report["unchecked"], report["partial"]) == ([], [], [])


REAL = {
    "value": ({"a": {"b": 1}}, {"a": {"b": 2, "c": 3}}, {}, {"a.b": (1, 2)}),
    "case": ({"mode": "single"}, {"mode": "Single"}, {}, {"mode": ("single", "Single")}),
    "switch and number": ({"a": 1}, {"a": True}, {}, {"a": (1, True)}),
    "switched off": ({"a": True}, {"a": False}, {}, {"a": (True, False)}),
    "wildcard": ({"from": "10.0.0.0/8"}, {"from": "*"}, {}, {"from": ("10.0.0.0/8", "*")}),
    "missing": ({"a": "x"}, {}, STRICT, {"a": ("x", None)}),
    "purge protection left out": (
        {"enablePurgeProtection": True},
        {},
        {},
        {"enablePurgeProtection": (True, None)},
    ),
    "private cluster left out": (
        {"api": {"enablePrivateCluster": True}},
        {},
        {},
        {"api.enablePrivateCluster": (True, None)},
    ),
    "now plural": ({"aRange": "22"}, {"aRanges": ["22", "80"]}, {}, {"aRange": ("22", ["22", "80"])}),
    "on when absent": ({"allowSharedKeyAccess": False}, {}, STRICT, {"allowSharedKeyAccess": (False, None)}),
    "secret header": (
        {"set": [{"headerName": "X-Api-Key", "headerValue": "a"}]},
        {"set": [{"headerName": "X-Api-Key", "headerValue": "b"}]},
        {},
        {"set[0].headerValue": ("(secret)", "(secret)")},
    ),
    "secret header added": (
        {"set": []},
        {"set": [{"headerName": "X-Api-Key", "headerValue": "b"}]},
        {},
        {"set": (None, "(secret)")},
    ),
    "null": ({"a": None}, {"a": "x"}, {}, {"a": (None, "x")}),
    "reference gone": ({"nsg": {"id": GUARD, "x": 1}}, {}, {}, {"nsg.id": (GUARD, None)}),
    "reference blanked": ({"subnetId": GUARD}, {"subnetId": ""}, {}, {"subnetId": (GUARD, "")}),
    "references gone": ({"all": [{"id": GUARD}]}, {}, {}, {"all": ([{"id": GUARD}], None)}),
    "vault key gone": ({"cmk": {"uri": KEY}}, {"cmk": {}}, {}, {"cmk.uri": (KEY, None)}),
    "ID as a key": ({"who": {IDENTITY: {}}}, {"who": {}}, {}, {f'who["{IDENTITY}"]': ({}, None)}),
    "item changed": ({"items": [A, B]}, {"items": [B | {"size": 2}, A]}, {}, {'items["b"].size': (1, 2)}),
    "item added": ({"items": []}, {"items": [C]}, {}, {'items["c"]': (None, C)}),
    "item removed": ({"items": [A, B]}, {"items": [A, C]}, PARTIAL, {'items["b"]': (B, None)}),
    "keyed item": (
        {"logs": LOGS},
        {"logs": [LOGS[1], LOGS[0] | {"enabled": False}]},
        BY_CATEGORY,
        {'logs["Audit"].enabled': (True, False)},
    ),
    "by position": ({"l": [{"x": 1}, {"x": 2}]}, {"l": [{"x": 1}, {"x": 3}]}, {}, {"l[1].x": (2, 3)}),
    "order": ({"dns": ["a", "b"]}, {"dns": ["b", "a"]}, {}, {"dns": (["a", "b"], ["b", "a"])}),
    "order of an index's keys": (
        {"key": {"keys": ["a", "b"]}},
        {"key": {"keys": ["b", "a"]}},
        {},
        {"key.keys": ("(secret)", "(secret)")},
    ),
    "another shape": ({"a": {"b": 1}}, {"a": [1]}, {}, {"a": ({"b": 1}, [1])}),
}


@pytest.mark.parametrize("name", REAL)
def test_its_look_alike_is_drift(name, compare):
    *case, expected = REAL[name]

    assert paths(compare(*case)) == expected


def test_explain_names_the_option_that_applied(compare):
    [entry] = compare(*NOISE["other items"])["set_aside"]

    assert (entry["path"], entry["rule"]) == ('body.properties.items["b"]', "ignore_other_items_in_list")


@pytest.mark.parametrize(
    ("declared", "live", "severity"),
    [
        ({"publicNetworkAccess": "Disabled"}, {"publicNetworkAccess": "Enabled"}, "high"),
        ({"publicNetworkAccess": "Enabled"}, {"publicNetworkAccess": "Disabled"}, "medium"),
        ({"minimumTlsVersion": "TLS1_2"}, {"minimumTlsVersion": "TLS1_0"}, "high"),
        ({"networkSecurityGroup": {"id": GUARD}}, {}, "high"),
        ({"disableLocalAccounts": True}, {}, "high"),
        ({"disableLocalAuth": True}, {}, "high"),
        ({"disableAccessKeyAuthentication": True}, {}, "high"),
        ({"httpsOnly": True}, {}, "high"),
        ({"agentPoolProfiles": [A | {"enableEncryptionAtHost": True}]}, {"agentPoolProfiles": [A]}, "high"),
        ({"peerAuthentication": {"mtls": {"enabled": True}}}, {}, "high"),
    ],
)
def test_exposure_is_rated(declared, live, severity, compare):
    assert [finding["severity"] for finding in compare(declared, live, {})["findings"]] == [severity]


@pytest.mark.parametrize(("channel", "drifts"), [("patch", False), ("none", True)])
def test_a_node_pool_follows_its_clusters_channel(azure, scan, channel, drifts):
    cluster = f"{GROUP}/providers/Microsoft.ContainerService/managedClusters/aks"
    pool = f"{cluster}/agentPools/user"
    azure.load(
        [
            {"id": cluster, "properties": {"autoUpgradeProfile": {"upgradeChannel": channel}}},
            {"id": pool, "properties": {"orchestratorVersion": "1.30.9"}},
        ]
    )

    report = scan(state_of((IT, resource({"properties": {"orchestratorVersion": "1.30.2"}}, id=pool))))

    assert bool(paths(report)) == drifts
