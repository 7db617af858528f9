"""Finds the secrets in a text, under whatever escapes."""

import html
import re
from bisect import bisect_right
from collections.abc import Callable, Iterable, Iterator
from urllib.parse import unquote

from azdrift.compare.secrets.known import Known, copies
from azdrift.compare.secrets.syntax import SecretSpan

HIDDEN = "(secret)"
# Copies of a shorter secret are not looked for: it is too likely to be an ordinary word as well.
SHORTEST = 8

# A URL inside a URL inside JSON is as deep as we look.
_LAYERS = 3
_ESCAPE = re.compile(
    r"%[cC][2-9a-fA-F]%[89abAB][0-9a-fA-F]|%[0-7][0-9a-fA-F]|\\u[0-9a-fA-F]{4}|\\x[0-9a-fA-F]{2}|\\[\\/\"'nrt]"
    r"|&(?:amp|quot|apos|lt|gt|#\d{1,3}|#x[0-9a-fA-F]{1,2});|[\\^`]&"
)
_CONTROLS = {"n": "\n", "r": "\r", "t": "\t"}


def scrub(text: str, *known: Known) -> str:
    """Returns the text with each secret in it replaced."""
    pieces: list[str] = []
    position = 0
    for start, end in secret_spans(text, *known):
        pieces += [text[position:start], HIDDEN]
        position = end
    return "".join(pieces) + text[position:]


def secrets_in(text: str) -> list[str]:
    return [text[start:end].strip("\\\"'") for start, end in secret_spans(text)]


def holds_copy(text: str, *known: Known) -> bool:
    return any(_in_each_layer(text, lambda layer: _copies(layer, known), _LAYERS))


def secret_spans(text: str, *known: Known) -> list[SecretSpan]:
    """Returns where the secrets of a text start and end, in order. Spans that touch are merged."""
    # Their patterns are slow to compile, and a scan that finds nothing may have no text to redact.
    from azdrift.compare.secrets.named import named_spans
    from azdrift.compare.secrets.shapes import shaped_spans

    def find(layer: str) -> Iterable[SecretSpan]:
        return (*shaped_spans(layer), *named_spans(layer), *_copies(layer, known))

    merged: list[SecretSpan] = []
    for start, end in sorted(_in_each_layer(text, find, _LAYERS)):
        if merged and start <= merged[-1][1]:
            merged[-1] = (merged[-1][0], max(merged[-1][1], end))
        elif start < end:
            merged.append((start, end))
    return merged


def _copies(text: str, known: Iterable[Known]) -> Iterator[SecretSpan]:
    return (span for secrets in known for span in copies(text, secrets))


def _in_each_layer(
    text: str, find: Callable[[str], Iterable[SecretSpan]], layers: int
) -> Iterator[SecretSpan]:
    """Runs `find` on the text and on what it decodes to, and yields positions in the original text."""
    yield from find(text)
    # Each escape becomes one character: where that ends, and how much has been dropped by then.
    ends, dropped = [0], [0]

    def decode(escape: re.Match[str]) -> str:
        dropped.append(dropped[-1] + len(escape[0]) - 1)
        ends.append(escape.end() - dropped[-1])
        return _character(escape[0])

    decoded = _ESCAPE.sub(decode, text) if layers else text
    if decoded != text:
        for start, end in _in_each_layer(decoded, find, layers - 1):
            yield start + dropped[bisect_right(ends, start) - 1], end + dropped[bisect_right(ends, end) - 1]


def _character(escape: str) -> str:
    if escape[0] == "%":
        return unquote(escape)
    if escape[0] == "&":
        return html.unescape(escape)[:1] or " "
    return chr(int(escape[2:], 16)) if len(escape) > 2 else _CONTROLS.get(escape[1], escape[1])
