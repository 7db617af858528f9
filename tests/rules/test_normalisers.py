"""The same value written another way is never a finding, and another value always is."""

import copy
import json
from string import ascii_letters, ascii_lowercase, digits

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.compare.texts import BLOB
from tests.compare.widget import changes, judge, seeded
from tests.support.estate import GROUP


def compared(declared, live, **rules):
    return judge({"settings": json.dumps({"it": declared})}, {"settings": {"it": live}}, **rules)


@pytest.mark.parametrize(
    ("declared", "live", "rule"),
    [
        (f"{BLOB}?se=10:00&sig=a+b/c=", f"{BLOB}?se=10%3a00&sig=a%2Bb%2Fc%3D", "query-encoding"),
        (f"curl '{BLOB}?se=10:00' | sh", f"curl '{BLOB}?se=10%3A00' | sh", "query-encoding"),
        ("?se=10:00&sig=a", "?se=10%3A00&sig=a", "query-encoding"),
        ("se=10:00&sig=a", "se=10%3A00&sig=a", "query-encoding"),
        ("run -Sas:?se=10:00&sig=a", "run -Sas:?se=10%3A00&sig=a", "query-encoding"),
        (
            "BlobEndpoint=https://example.test/;SharedAccessSignature=se=10:00&sig=a",
            "BlobEndpoint=https://example.test/;SharedAccessSignature=se=10%3A00&sig=a",
            "query-encoding",
        ),
        ('{"b": 1.0, "a": "x\\u0026y"}', '{"a":"x&y","b":1}', "json-encoding"),
        (json.dumps(['{"b": 1, "a": 2}']), json.dumps(['{"a":2,"b":1}']), "json-encoding"),
        ({"a": None, "b": []}, {"b": {}, "c": ""}, "empty"),
    ],
)
def test_a_spelling_is_set_aside_by_a_rule_that_can_be_switched_off(declared, live, rule):
    verdict = compared(declared, live)
    assert (verdict.drift, {aside.rule for aside in verdict.set_aside}) == (None, {rule})
    assert compared(declared, live, disabled=frozenset({rule})).drift


@pytest.mark.parametrize(
    ("declared", "live"),
    [
        (f"{BLOB}?sig=a", f"{BLOB}?sig=A"),
        (f"{BLOB}?a=1&b=2", f"{BLOB}?a=1%26b=2"),
        (f"{BLOB}?a=%3A", f"{BLOB}?a=%253A"),
        ("https://example.test/a/b?c=1", "https://example.test/a%2Fb?c=1"),
        (f"{BLOB}?c=1,https://example.test/a/b", f"{BLOB}?c=1,https://example.test/a%2Fb"),
        ("https://example.test/a", "https://example.test/A"),
        ("echo a=%41", "echo a=A"),
        ({"name": 1}, {"Name": 1}),
        (["a", "b"], ["b", "a"]),
        (1, True),
        (1, "1"),
        (0, None),
        (False, None),
    ],
)
def test_its_look_alike_is_drift(declared, live):
    assert compared(declared, live).drift


WORDS = st.text(ascii_lowercase, min_size=1, max_size=6)
HOSTS = st.ip_addresses(v=4).map(str)
QUERIES = st.dictionaries(
    WORDS, st.text(ascii_letters + digits + ":/+", min_size=1, max_size=8), min_size=1, max_size=3
)
URLS = QUERIES.map(lambda query: BLOB + "?" + "&".join(map("=".join, query.items())))
LEAVES = (
    st.booleans() | st.integers(-999, 999) | URLS | st.text(ascii_letters + "&<é ", min_size=1, max_size=8)
)


def objects(values):
    return st.dictionaries(WORDS, values, min_size=1, max_size=3)


def distinct(items, **options):
    return st.lists(items, min_size=1, max_size=3, **(options or {"unique": True}))


DOCUMENTS = objects(
    st.recursive(LEAVES, lambda inner: objects(inner) | st.lists(inner, min_size=1, max_size=3), max_leaves=4)
)
WIDGETS = st.fixed_dictionaries(
    {
        "location": st.sampled_from(["West Europe", "East US 2"]),
        "size": WORDS,
        "tags": objects(WORDS),
        "dns_servers": distinct(HOSTS),
        "prefixes": distinct(HOSTS),
        "subnet_ids": distinct(WORDS.map(lambda name: f"{GROUP}/subnets/{name}")),
        "extension": distinct(
            st.fixed_dictionaries({"name": WORDS, "version": WORDS, "settings": DOCUMENTS}),
            unique_by=lambda extension: extension["name"],
        ),
    }
)


def respelled(widget, random):
    def shuffled(items):
        return random.sample(list(items), len(items))

    def recased(text):
        return random.choice([str.upper, str.lower, str.title, str.swapcase])(text)

    def escaped(character):
        plain = character in "&=" or random.random() < 0.7
        return character if plain else random.choice(["%%%02x", "%%%02X"]) % ord(character)

    def reencoded(value):
        if isinstance(value, dict):
            return {key: reencoded(value[key]) for key in shuffled(value)}
        if isinstance(value, list):
            return list(map(reencoded, value))
        if isinstance(value, str) and value.startswith(BLOB):
            return BLOB + "?" + "".join(map(escaped, value.partition("?")[2]))
        return value

    def written(document):
        text = json.dumps(
            reencoded(document), indent=random.choice([None, 2]), ensure_ascii=random.random() < 0.5
        )
        return random.choice([text, text.replace("&", "\\u0026"), json.loads(text)])

    return widget | {
        "location": recased(widget["location"].replace(" ", random.choice(["", " "]))),
        "size": recased(widget["size"]),
        "tags": {recased(name): widget["tags"][name] for name in shuffled(widget["tags"])},
        "prefixes": [host + random.choice(["", "/32"]) for host in shuffled(widget["prefixes"])],
        "subnet_ids": list(map(recased, shuffled(widget["subnet_ids"]))),
        "extension": [
            extension | {"name": recased(extension["name"]), "settings": written(extension["settings"])}
            for extension in shuffled(widget["extension"])
        ],
    }


def with_one_value_changed(widget, random):
    """The attribute that holds the change, and the changed widget."""
    holder = changed = copy.deepcopy(widget)
    step = attribute = random.choice(list(widget))
    while isinstance(inner := holder[step], dict | list):
        holder, step = inner, random.choice(list(inner) if isinstance(inner, dict) else range(len(inner)))
    holder[step] = not inner if isinstance(inner, bool) else inner + (1 if isinstance(inner, int) else "_")
    return attribute, changed


RANDOM = st.randoms(use_true_random=True)  # seeded by Hypothesis, so derandomized too


@seeded
@given(WIDGETS, RANDOM)
def test_reordering_recasing_and_reencoding_never_make_a_finding(widget, random):
    assert judge(respelled(widget, random), respelled(widget, random)).drift is None


@seeded
@given(WIDGETS, RANDOM)
def test_a_changed_value_always_does_however_the_rest_is_spelled(widget, random):
    attribute, changed = with_one_value_changed(widget, random)
    found = changes(judge(respelled(widget, random), respelled(changed, random)))
    assert found
    assert all(path.startswith(attribute) for path in found)


@seeded
@given(WIDGETS, RANDOM)
def test_respelling_a_drift_is_no_news(widget, random):
    _, changed = with_one_value_changed(widget, random)
    first, second = (judge(widget, respelled(changed, random)).drift for _ in range(2))
    assert first.evidence == second.evidence
