"""Resource IDs, paths, storage URLs, globs and matchers."""

import json
from contextlib import suppress
from urllib.parse import quote, urlsplit

from hypothesis import assume, example, given
from hypothesis import strategies as st

from azdrift.compare.patterns import matches, matches_path
from azdrift.model.errors import InputError
from azdrift.model.ids import InvalidId, ResourceId, is_within, without_role_scope
from azdrift.model.paths import Key, parse_path, path_text
from azdrift.model.storage import LOOPBACK, StorageUrl
from azdrift.notify.inputs import matcher_from
from azdrift.settings.matchers import Matcher, Traits
from tests.fuzz.effort import examples
from tests.fuzz.values import JSON, PIECES, TEXT, WHOLE_TEXT
from tests.support.estate import GROUP

SEGMENTS = st.sampled_from(["providers", "Providers", "resourceGroups", "Microsoft.Network", "a"]) | TEXT
IDS = st.builds(
    lambda start, rest: "/".join((start, *rest)),
    st.sampled_from([GROUP, "/subscriptions", "PROVIDERS", ""]),
    st.lists(SEGMENTS, max_size=6),
)


@examples(50)
@given(IDS)
def test_an_id_is_refused_or_has_one_key_however_it_is_spelled(text):
    try:
        parsed = ResourceId.parse(text)
    except InvalidId:
        return
    assert ResourceId.parse(str(parsed)) == parsed
    assert (
        ResourceId.parse(parsed.key).key == ResourceId.parse(text.replace("/", "//") + "/").key == parsed.key
    )
    assert is_within(parsed.key, parsed.root)
    assert ResourceId.parse(parsed.root).root == parsed.root
    assert parsed.arm_type == ResourceId.parse(parsed.key).arm_type
    assert without_role_scope(without_role_scope(text)) == without_role_scope(text)


STEPS = st.integers(0, 10**6) | TEXT.map(Key) | st.sampled_from(["tags", "a-b", "_0"])
PATHS = st.lists(STEPS, min_size=1, max_size=4).map(tuple)


@examples(60)
@given(PATHS, PATHS, TEXT)
def test_a_path_is_read_back_as_it_was_and_covers_what_is_below_it(path, below, junk):
    assert parse_path(path_text(path)) == path
    assert matches_path([path_text(path)], path + below)
    assert parse_path(f"{path_text(path)}.{junk}")[: len(path)] == path or '"' in junk


def fits(glob, text):
    if not glob:
        return not text
    if glob[0] == "*":
        return any(fits(glob[1:], text[start:]) for start in range(len(text) + 1))
    return bool(text) and glob[0].lower() in ("?", text[0].lower()) and fits(glob[1:], text[1:])


@examples(70)
@given(st.text("aB*?[]!-^\\\n", max_size=6), st.data())
def test_only_a_star_and_a_question_mark_are_special_in_a_glob(glob, data):
    near = "".join(data.draw(st.sampled_from([char, char, char.swapcase(), "", "a", "]\n"])) for char in glob)
    assert matches([glob], near) == fits(glob, near)


@examples(60)
@given(st.dictionaries(st.sampled_from(sorted(Matcher.model_fields)) | TEXT, JSON, max_size=2), TEXT)
def test_a_matcher_is_refused_in_one_line_or_is_the_same_once_stored(conditions, text):
    try:
        matcher = matcher_from(conditions)
    except InputError as error:
        refusal = str(error)
    else:
        stored = json.dumps(matcher.model_dump(mode="json", exclude_defaults=True))
        traits = Traits(severity="high", address=text, state_name=text, paths=[text], tags={text: text})
        assert Matcher.model_validate(json.loads(stored)).covers(traits) == matcher.covers(traits)
        return
    assert refusal.isprintable()


@examples(60)
@given(TEXT.filter(bool), PATHS)
def test_a_matcher_made_of_a_findings_own_words_covers_it(text, path):
    names = ("state", "owner", "type", "address", "resource_id")
    traits = Traits(
        severity="low",
        state_name=text,
        **dict.fromkeys(names, text),
        paths=[path_text(path)],
        tags={text: text},
    )
    with suppress(InputError):
        matcher = matcher_from(dict.fromkeys(names, text) | {"path": path_text(path), "tag": {text: text}})
        assert matcher.covers(traits) or text.endswith("/")


ACCOUNTS = st.sampled_from(["https://st.blob.core.windows.net", "http://127.0.0.1:1/st", "http://[::1]:1/st"])
SIGNATURE = "CANARYsignature"


@examples(60)
@given(ACCOUNTS, WHOLE_TEXT)
def test_any_blobs_name_survives_its_url(account, name):
    url = StorageUrl.parse(f"{account}/states/{quote(name)}?sv=1&sig={SIGNATURE}")
    assert (url.account, url.container, url.path) == ("st", "states", name)
    assert StorageUrl.parse(url.canonical) == url


@examples(150)
@given(ACCOUNTS, st.integers(0, 58), st.integers(0, 12), st.lists(st.sampled_from(PIECES), max_size=2))
@example("https://st.blob.core.windows.net", 0, 6, [])
def test_a_mistyped_url_never_shows_its_signature_nor_sends_it_in_the_clear(account, at, dropped, typed):
    start = f"{account}/states/app.tfstate?sv=1&"
    text = f"{start[:at]}{''.join(typed)}{start[at + dropped :]}sig={SIGNATURE}"
    assume(text.partition("sig=")[0][-1:] in ("?", "&"))
    try:
        url = StorageUrl.parse(text)
    except InputError as error:
        shown = str(error)
    else:
        shown = f"{url} {url!r} {url.canonical}"
        assert urlsplit(url.account_url).scheme == "https" or url.host in LOOPBACK
    assert SIGNATURE.lower() not in shown.lower()
