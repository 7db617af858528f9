"""Finds the secrets within a text that are known by the name beside them."""

import re
from collections.abc import Callable, Iterator

from azdrift.compare.secrets.names import is_secret_name, may_be_secret
from azdrift.compare.secrets.syntax import ARGUMENT, GAP, QUOTED, SecretSpan

_NAME = r"(?P<name>[\w.:-]{1,200}+)"
_QUOTE = r"(?:\\{0,8}+[\"'])?"
_QUOTED_NAME = _QUOTE + _NAME + _QUOTE
_IS = rf"{_QUOTE}\s{{0,20}}+[:=]\s{{0,20}}+"

# Each of these ends where the value starts.
_ASSIGNMENT = re.compile(
    rf"(?<![\w.-])(?P<name>[\w.-]++){_QUOTE}[\]}}]?[ \t]*+(?P<sign>=>?|:(?![/:]/)=?)[ \t]*+"
)
_OPTION = re.compile(rf"(?<![^\s\"'])(?P<name>(?:--?|/)[A-Za-z][\w-]{{0,80}}+)(?:{GAP}|:)")
_ELEMENT = re.compile(r"<(?P<name>[\w:.-]{1,80}+)[^<>]{0,200}+(?<!/)>")
_PAIRS = tuple(
    re.compile(pattern, re.IGNORECASE)
    for pattern in (
        # In JSON, YAML, XML attributes or a hashtable.
        rf"\b(?:name|key){_IS}{_QUOTED_NAME}[\s,;]{{1,80}}+{_QUOTE}value{_IS}",
        # As two options, or two words of a command.
        rf"\s--?(?:name|key){GAP}{_QUOTED_NAME}{GAP}--?value{GAP}",
        rf"\s/v{GAP}{_QUOTED_NAME}(?:{GAP}/t{GAP}\w++)?{GAP}/d{GAP}",
        rf"\b(?:setx(?:\.exe)?(?:{GAP}/m)?|config(?:ure)? set|(?-i:ENV)){GAP}{_QUOTED_NAME}{GAP}",
        # As the arguments of a call.
        rf"\({_QUOTE}{_NAME}\\{{0,8}}+[\"'], *+(?=\\{{0,8}}+[\"'])",
    )
)
# These patterns match the value too, since it is short or comes before the name.
_WHOLE_PAIRS = tuple(
    re.compile(pattern, re.IGNORECASE)
    for pattern in (
        rf"\bvalue{_IS}[\"'](?P<value>[^\n]{{1,256}}?)[\"'][\s,;]{{1,80}}+{_QUOTE}(?:name|key){_IS}{_QUOTE}{_NAME}",
        rf"\bvalue '(?P<value>[^\n]{{1,256}}?)' (?:for|of) (?:\w{{1,20}} ){{1,3}}'{_NAME}",
        rf"<(?:name|key)>{_NAME}</\w++>\s*+<(?:value|string)>(?P<value>[^<]++)",
        rf"\bname=[\"']{_NAME}[\"'][^<>]{{0,200}}+>(?:\s*+<value>)?(?P<value>[^<]++)",
    )
)

_ARGUMENT = re.compile(ARGUMENT)
_QUOTED = re.compile(rf"(?:{QUOTED})++")
_QUERY_VALUE = re.compile(r"[^\s&\"'<>]++")
_FIELD_VALUE = re.compile(r"[^;\r\n]++")
# To the end of the line, or to the quote that closes a header.
_LINE_VALUE = re.compile(r"(?:[^\r\n\"']|[\"'](?=[^\s,}\]]))++")
_INDENTED_LINES = re.compile(r"(?:[|>][+-]?)?(?:\r?\n(?:[ \t][^\r\n]*+)?)++")
_BRACKET_OR_STRING = re.compile(r'[\[\]{}]|"(?:\\.|[^"])*+"')

_FIELD_BEFORE = re.compile(r"=[^;\n]*+; ?[\w ]*+\Z")
_FIELD_AFTER = re.compile(r"[^;\n]{0,256}+; ?[\w ]{1,40}+=")
_LABEL = re.compile(rf"(?i){_QUOTE}[\w.:-]{{1,200}}+{_QUOTE}[\s,;]{{1,80}}+{_QUOTE}value{_IS}")
_TAG_OR_PORT = re.compile(r"(?:v?\d++(?:\.\d++)++[\w.-]*+|v\d++|\d{1,5}|latest|stable)(?![^\s\"'@/,])")
_NEXT_OPTION = re.compile(r"(?:--?[A-Za-z][a-z-]{0,30}+|&&|\|\|?)(?!\S)")

# These take a password in some programs, and anything at all in others.
_SHORT_FLAGS = frozenset({"-p", "-k", "-w", "/p", "/rp", "-passin", "-passout"})
_PORT_OR_PLACE = re.compile(
    r"[\"']?(?:(?:[\d.]{7,15}:)?\d{1,5}(?::\d{1,5})?(?:/[a-z]{3})?(?![^\s\"';])"
    r"|https?://|[A-Za-z]:\\|[.~]{1,2}/|/[a-z]{2,8}(?:/|(?!\S)))"
)
_TAKES_NO_PASSWORD = re.compile(
    r"(?:\A|[;&|\n\"'(])\s*+(?:sudo )?(?:docker run|mkdir|"
    r"cp|scp|ssh|tar|install|grep|ps|read|curl|wget|sysctl|iptables|netstat|set) [^;&|\n]*+\Z"
)
_LOOK_BACK = 120


def named_spans(text: str) -> Iterator[SecretSpan]:
    yield from _values_after(_ASSIGNMENT, _end_of_assigned, text)
    yield from _values_after(_OPTION, _end_of_option, text)
    yield from _values_after(_ELEMENT, _end_of_element, text)
    for pair in _PAIRS:
        yield from _values_after(pair, _end_of_paired, text)
    for pair in _WHOLE_PAIRS:
        for match in pair.finditer(text):
            if is_secret_name(match["name"]) and match["value"].strip():
                yield match.span("value")


def _values_after(
    lead: re.Pattern[str], end_of_value: Callable[[re.Match[str]], int | None], text: str
) -> Iterator[SecretSpan]:
    position = 0
    while match := lead.search(text, position):
        position = end_of_value(match) or match.end()
        if may_be_secret(text[match.end() : position].strip("\"'")):
            yield match.end(), position


def _end(pattern: re.Pattern[str], lead: re.Match[str]) -> int | None:
    value = pattern.match(lead.string, lead.end())
    return value.end() if value else None


def _before(lead: re.Match[str]) -> str:
    return lead.string[max(0, lead.start() - _LOOK_BACK) : lead.start()]


def _end_of_assigned(lead: re.Match[str]) -> int | None:
    """Returns where an assigned secret ends, which depends on whether it is in a URL, a script or a file."""
    name = lead["name"]
    if not is_secret_name(name) or (name.lower() == "key" and _end(_LABEL, lead)):
        return None
    before, first = _before(lead), lead.string[lead.end() : lead.end() + 1]
    if first in ("{", "["):
        return _end_of_brackets(lead)
    if lead["sign"] == ":":
        return _end_after_colon(lead, before)
    if before.endswith(("?", "&", "&amp;")) and not before.endswith("&&"):
        return _end(_QUERY_VALUE, lead) or _end(_ARGUMENT, lead)
    # In a connection string or a settings file, a value can hold spaces.
    if _FIELD_BEFORE.search(before) or _end(_FIELD_AFTER, lead) or lead[0].endswith(" = "):
        return _end(_QUOTED, lead) or _end(_FIELD_VALUE, lead)
    # cmd's `set "NAME=value"`.
    return _end(_LINE_VALUE, lead) if before.lower().endswith('set "') else _end(_ARGUMENT, lead)


def _end_after_colon(lead: re.Match[str], before: str) -> int | None:
    name = lead["name"]
    if name.startswith("-") or before[-2:].lstrip(" \"'") == "/":
        return _end(_ARGUMENT, lead)
    if (
        lead[0] == f"{name}:"
        and "passw" not in name.lower()
        and (before.endswith("/") or _end(_TAG_OR_PORT, lead))
    ):
        # This is an image and its tag, or a host and its port.
        return None
    return _end(_QUOTED, lead) or _end(_INDENTED_LINES, lead) or _end(_LINE_VALUE, lead)


def _end_of_brackets(lead: re.Match[str]) -> int:
    depth = 0
    for token in _BRACKET_OR_STRING.finditer(lead.string, lead.end()):
        depth += (token[0] in ("[", "{")) - (token[0] in ("]", "}"))
        if not depth:
            # A password can merely start with a bracket.
            rest = _QUERY_VALUE.match(lead.string, token.end())
            return rest.end() if rest and rest[0][0] not in ",;]}" else token.end()
    return len(lead.string)


def _end_of_option(lead: re.Match[str]) -> int | None:
    name = lead["name"]
    if name.lower() in _SHORT_FLAGS:
        if _end(_PORT_OR_PLACE, lead) or _TAKES_NO_PASSWORD.search(_before(lead)):
            return None
    elif not is_secret_name(name):
        return None
    return None if _end(_NEXT_OPTION, lead) else _end(_ARGUMENT, lead)


def _end_of_element(lead: re.Match[str]) -> int | None:
    if not is_secret_name(lead["name"]):
        return None
    closing = lead.string.find(f"</{lead['name']}", lead.end())
    return len(lead.string) if closing < 0 else closing


def _end_of_paired(lead: re.Match[str]) -> int | None:
    if not is_secret_name(lead["name"]):
        return None
    return _end(_QUOTED, lead) or _end(_LINE_VALUE if ":" in lead[0][-3:] else _ARGUMENT, lead)
