"""No pattern takes more than linear time on a long value."""

import re
from contextlib import suppress
from functools import partial

import pytest

from azdrift.advice import hcl
from azdrift.cli.markdown import prose, table_row
from azdrift.compare.patterns import matches
from azdrift.compare.secrets import is_secret_name, scrub
from azdrift.model.documents import DocumentError
from azdrift.model.errors import InputError
from azdrift.model.paths import parse_path
from azdrift.model.storage import StorageUrl
from azdrift.terraform.backends.stores import key_matches
from tests.compare.texts import WITH_A_SECRET
from tests.fuzz import patterns
from tests.fuzz.capped import capped
from tests.fuzz.effort import EFFORT
from tests.fuzz.growth import slow_for_pattern, slow_shape

# Where the way in which a pattern is applied cannot be seen from its name.
WAYS = {
    "compare/secrets/named.py:_TAG_OR_PORT": "match",
    "readers/provider/blocks.py:_KEYS": "fullmatch",
    "explain/walk.py:_KEYS": "fullmatch",
    # These see only the 120 characters before a name.
    "compare/secrets/named.py:_FIELD_BEFORE": "match",
    "compare/secrets/named.py:_TAKES_NO_PASSWORD": "match",
}


def slow_patterns():
    uses = patterns.uses()
    assert len(uses) > 200
    assert WAYS.keys() <= {use.place for use in uses}
    distinct = {(use.pattern, WAYS.get(use.place, use.way)): use.place for use in uses}
    found = {place: slow_for_pattern(*use, variety=min(1 + EFFORT, 12)) for use, place in distinct.items()}
    return {place: shape for place, shape in found.items() if shape}


def test_every_regular_expression_is_linear():
    assert capped(slow_patterns, memory=2**31, cpu_seconds=300 * EFFORT) == {}


@pytest.mark.parametrize("pattern", [r"(?:ab)+c", r"key=(\w+\s?)+$"])
def test_one_that_is_not_would_be_found(pattern):
    assert capped(slow_for_pattern, re.compile(pattern), "scan", 2, 0.2)


def _ends(pieces, starts=("",)):
    return [(start, piece, "\x00") for start in starts for piece in pieces]


_SIGNS = [*"a0 /.*[{(<\"'\\:=;%&$`|-\n", '["', '\\"', ": az ", "${", "/*", "a=", "a.", "Aa"]
# Each text as far as its secret, so that the value which a pattern then looks for never ends.
_LEADS = sorted({template.partition("@@")[0][-40:] for template in WITH_A_SECRET} - {""})
GLOBS = ["*a*a*a*a*a*a*b", "**/**/**/*a?a*b", "*[a]*[a]*/b"]
FUNCTIONS = {
    "scrub": (
        scrub,
        _ends([*_SIGNS, *_LEADS]) + _ends(["a", " ", '\\"', "["], ["password=", "token: ", "-p "]),
    ),
    "is_secret_name": (is_secret_name, _ends([*_SIGNS, "key", "Key_"])),
    "parse_path": (parse_path, _ends(_SIGNS, ["", '["'])),
    "storage_url": (StorageUrl.parse, _ends(_SIGNS, ["https://", "https://a/b/", "https://a/b?"])),
    "quoted": (hcl.quoted, _ends(_SIGNS)),
    "prose": (prose, _ends(_SIGNS)),
    "table_row": (lambda text: table_row([text], brief=False), _ends(_SIGNS)),
    "globs": (partial(matches, GLOBS), _ends("a/")),
    "keys": (lambda name: [key_matches(glob, name) for glob in GLOBS], _ends(["a", "a/", "env:"])),
}


def slow_value(name):
    function, shapes = FUNCTIONS[name]

    def run(text):
        with suppress(DocumentError, InputError):
            function(text)

    return slow_shape(run, shapes)


@pytest.mark.parametrize("name", FUNCTIONS)
def test_what_applies_a_glob_or_many_patterns_is_linear(name):
    assert capped(slow_value, name, memory=2**31, cpu_seconds=300 * EFFORT) is None
