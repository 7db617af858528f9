"""Secrets that nothing marks, and ordinary values that resemble them."""

import json
from string import ascii_letters, digits
from urllib.parse import quote

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from azdrift.compare.secrets import HIDDEN
from azdrift.compare.secrets.values import MAX_TEXT
from tests.compare.texts import BARE_SECRETS, BLOB, ORDINARY, PUBLIC_KEY, SAS, WITH_A_SECRET, key
from tests.compare.widget import changes, everything, judge, seeded
from tests.support.estate import GROUP

# Short, and made of words, so that only what stands around it can give it away.
CANARY = "hunter2x"


def extension(text):
    return {"extension": [{"name": "script", "settings": json.dumps({"run": text})}]}


# Each puts a text where a finding will show it, and gives the arguments of `judge`.
PLACES = {
    "live": lambda text: ({"command": "a"}, {"command": text}),
    "declared": lambda text: ({"command": text}, {"command": "a"}),
    "list": lambda text: ({"dns_servers": []}, {"dns_servers": ["a", text]}),
    "tag value": lambda text: ({"tags": {}}, {"tags": {"note": text}}),
    "tag name": lambda text: ({"tags": {}}, {"tags": {text: "a"}}),
    "JSON value": lambda text: (extension("a"), extension(text)),
    "JSON key": lambda text: ({"settings": "{}"}, {"settings": {"a": {text: 1}, text: 1}}),
    "nested JSON": lambda text: (extension("a"), extension(json.dumps([json.dumps({"b": text})]))),
    "added block": lambda text: ({"extension": []}, extension(text)),
    "removed block": lambda text: (extension(text), {"extension": []}),
    "set aside": lambda text: ({"prefixes": [text, "a"]}, {"prefixes": ["a", text]}),
}


def shown(value):
    """What a finding shows of a value that was added to a JSON document."""
    return changes(judge({"settings": "{}"}, {"settings": {"it": value}}))["settings.it"][1]


def label(text):
    return text[-50:]


@pytest.mark.parametrize("template", WITH_A_SECRET, ids=label)
def test_a_secret_is_hidden_wherever_its_text_stands(template):
    text = template.replace("@@", CANARY, 1)
    for name, place in PLACES.items():
        output = everything(judge(*place(text)))
        assert HIDDEN in output, name
        assert CANARY not in output, name
    assert CANARY not in everything(judge({}, {}, failure=f"The command failed:\n{text}"))


@pytest.mark.parametrize("secret", BARE_SECRETS, ids=label)
def test_keys_tokens_and_encoded_scripts_need_no_name(secret):
    assert shown(secret) == HIDDEN
    assert shown(f"run {secret} now") == f"run {HIDDEN} now"


@pytest.mark.parametrize("text", ORDINARY, ids=label)
def test_an_ordinary_value_is_shown_whole(text):
    assert shown(text) == text
    assert changes(judge({"tags": {"note": text}}, {"tags": {"note": "a"}})) == {'tags["note"]': (text, "a")}


@pytest.mark.parametrize(
    "template",
    [
        f"{BLOB}?sig=@@&{SAS}",
        "Server=db;Password=@@;Encrypt=true",
        "TOKEN=@@ ./run.sh --port 80",
        "powershell -File setup.ps1 -AdminPassword @@ -Role web",
        "postgres://app:@@@db.example.test/shop",
    ],
)
def test_the_rest_of_a_text_stays_readable(template):
    assert shown(template.replace("@@", CANARY, 1)) == template.replace("@@", HIDDEN, 1)


@pytest.mark.parametrize(
    "value",
    [
        *(
            {name: CANARY}
            for name in ("adminPassword", "storageAccountKey", "DB_PASS", "dbpwd", "sasToken", "key", "Key2")
        ),
        {"pin": 20481},
        {"credentials": {"user": "a", "other": [CANARY]}},
        {"protectedSettings": {"run": CANARY}},
        [{"name": "DB_PASSWORD", "value": CANARY}],
        [{"Key": "ApiKey", "Value": CANARY}],
        {"type": "SecureString", "defaultValue": CANARY},
        {"name": "a", "value": CANARY, "isSecret": True},
        ["setup", "--password", CANARY],
        ["setup", "--password", f"two {CANARY}"],
        ["setup", "--pin", 20481],
        ["setup", f"--token={CANARY}"],
        ["mysql", "-h", "db", f"-p{CANARY}"],
        ["curl", "-u", f"admin:{CANARY}"],
        ["net", "user", "admin", CANARY, "/add"],
        json.dumps({"inner": json.dumps([{"name": "token", "value": CANARY}])}),
    ],
    ids=str,
)
def test_a_name_or_a_neighbour_in_json_gives_a_secret_away(value):
    before = json.loads(json.dumps(value).replace(CANARY, "former7y").replace("20481", "31592"))
    for declared in ({}, {"it": before}):
        output = everything(judge({"settings": json.dumps(declared)}, {"settings": {"it": value}}))
        assert HIDDEN in output
        assert not [secret for secret in (CANARY, "former7y", "20481", "31592") if secret in output]


@pytest.mark.parametrize(
    "value",
    [
        {"secretName": "db", "tokenEndpoint": "https://example.test/token", "partitionKey": "tenant"},
        {"disablePasswordAuthentication": True, "resetPassword": False},
        {"secretsManagementSettings": {"pollingIntervalInS": "3600"}},
        {"secretId": "https://kv.vault.azure.net/secrets/db", "authorizationKey": f"{GROUP}/keys/a"},
        {"ssh_key": PUBLIC_KEY, "keyData": PUBLIC_KEY},
        {"keyVaultName": "kv", "bypass": "AzureServices", "author": "ana", "monkey": "chaos"},
        [{"key": "region", "value": "west"}],
        ["mkdir", "-p", "data"],
        ["docker", "run", "-p", "8080:80", "nginx:1.25"],
    ],
    ids=lambda value: label(str(value)),
)
def test_what_only_speaks_of_a_secret_is_shown(value):
    assert shown(value) == value


def test_a_tag_or_a_block_can_name_its_value_a_secret():
    declared = {"tags": {}, "variable": [{"name": "API_TOKEN", "value": "former"}]}
    live = {
        "tags": {"db-password": CANARY, "cost-key": "4711", "hidden-link: /app-insights": CANARY},
        "variable": [{"name": "API_TOKEN", "value": CANARY}, {"name": "DB_PASSWORD", "value": CANARY}],
    }
    verdict = judge(declared, live)
    assert CANARY not in everything(verdict)
    assert changes(verdict) == {
        'tags["cost-key"]': (None, "4711"),
        'tags["db-password"]': (None, HIDDEN),
        'tags["hidden-link: /app-insights"]': (None, HIDDEN),
        'variable["API_TOKEN"].value': (HIDDEN, HIDDEN),
        'variable["DB_PASSWORD"]': (None, {"name": "DB_PASSWORD", "value": HIDDEN}),
    }


@pytest.mark.parametrize("text", [f"https://app:{CANARY}@host", key(64)])
def test_a_cut_cannot_spoil_the_shape_of_a_secret(text):
    for kept in range(0, len(text), 3):
        output = shown(" " * (MAX_TEXT - kept) + text + " " * 100)
        assert output.endswith(" characters)")
        assert CANARY[:3] not in output
        assert key(64)[:3] not in output


ENCODINGS = st.sampled_from([str, lambda text: quote(text, safe=""), json.dumps])


@settings(seeded, max_examples=400)
@given(
    template=st.sampled_from(WITH_A_SECRET),
    rest=st.text(ascii_letters + digits + "_.-~+=", max_size=30),
    before=st.sampled_from(["", "cd app && ", "Step 2\n", "x " * MAX_TEXT + "\n"]),
    after=st.sampled_from(["", " && ./run.sh", "\nDone."]),
    encode=ENCODINGS,
    place=st.sampled_from(list(PLACES)),
)
def test_no_part_of_a_secret_survives(template, rest, before, after, encode, place):
    text = encode(before + template.replace("@@", f"Zq7{rest}7qZ", 1) + after)
    output = everything(judge(*PLACES[place](text)))
    assert "Zq7" not in output
    assert "7qZ" not in output


@seeded
@given(seed=st.text(max_size=8), size=st.sampled_from([16, 32, 40, 64]), encode=ENCODINGS)
def test_no_account_key_survives(seed, size, encode):
    secret = key(size, seed.encode(errors="replace").hex())
    assert shown(encode(secret)).strip('"') == HIDDEN
