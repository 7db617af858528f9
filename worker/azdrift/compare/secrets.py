"""Recognises secrets by name and by shape. It errs towards hiding.

Every pattern starts at a literal or a word boundary and repeats possessively or within a bound,
so that a long value costs linear time.
"""

import re
from collections.abc import Iterable

from azdrift.model.documents import Json

HIDDEN = "(secret)"

_SECRET_NAME = re.compile(
    r"passw(?:or)?d|passphrase|passcode|secret|token|credential|signature|authorization"
    r"|conn(?:ection)?.?str|keys?$|key(?:data|value|string|base64|\d)"
    r"|(?:^|[^a-z])(?:pwd|pass|pw|sig|sas|pat|psk|auth)(?:$|[^a-z])"
)
_WORD_BREAK = re.compile(r"(?<=[a-z0-9])(?=[A-Z])")
# `key` alone names the other half of a key/value pair more often than it is one.
_NAME_FIELDS = frozenset({"name", "key", "parametername", "id"})
_SHORT_FLAGS = frozenset({"-p", "-P", "-k", "-w", "/p", "/P", "/rp", "/RP"})

_QUOTED = r"""\\+"[^"]*+"?|"(?:[^"\\]|\\.)*+"?|'[^']*+'?"""
_ARGUMENT = rf"(?P<value>(?:{_QUOTED}|[^\s\"'])++)"
_NAME = r"(?<![\w.-])(?P<name>[\w.-]{1,80}+)"

# A name and its value; the value is hidden if the name is a secret's.
_ASSIGNMENT = re.compile(rf"{_NAME}(?:\\*+[\"'])?[ \t]*+(?P<sign>=>?|:=?(?!//)|%3[dD])[ \t]*+")
_OPTION = re.compile(r"(?<![^\s\"'])(?P<name>(?:--?|/)[A-Za-z][\w-]{0,80}+)[ \t]++")
_ELEMENT = re.compile(r"<(?P<name>[\w:.-]{1,80}+)[^<>]{0,200}+>(?:\s*+<[Vv]alue>)?")
_XML_PAIR = re.compile(r"\b(?:key|name)=[\"'](?P<name>[^\"']{1,80}+)[\"']\s++value=")

_COMMAND_VALUE = re.compile(_ARGUMENT)
_QUERY_VALUE = re.compile(r"(?P<value>[^\s&\"'<>]++)")
_FIELD_VALUE = re.compile(rf"(?P<value>{_QUOTED}|\{{[^}}]*+\}}?|[^;\r\n]++)")
_LINE_VALUE = re.compile(rf"(?P<value>{_QUOTED}|[^\r\n\"']++)")
_ELEMENT_VALUE = re.compile(r"(?P<value><!\[CDATA\[.*?(?:\]\]>|\Z)|[^<]++)", re.DOTALL)

# Secrets that are known by their own look, or by a command that takes them by position.
_SHAPES = tuple(
    re.compile(pattern)
    for pattern in (
        r"://[^\s/:@]{0,256}+:(?P<value>(?!\d++[/?#])[^\s]{1,256})@",
        r"://(?P<value>[\w%+=~.-]{16,256}+)@",
        r"(?i)(?:[?&]|%26|%3f|\\u0026|&amp;)(?:sig|code)(?:=|%3d)(?P<value>[^\s&\"'<>]++)",
        r"(?i)\b(?:bearer|basic) ++(?P<value>[\w+/=.~-]{8,}+)",
        r"(?s)(?P<value>-----BEGIN [A-Z ]{0,30}PRIVATE KEY.*?(?:-----END [A-Z ]{0,40}-----|\Z))",
        r"(?<![\w-])(?P<value>eyJ[\w-]{8,}+\.[\w-]++\.[\w-]*+)",
        r"(?<![\w-])(?P<value>(?:gh[pousr]_|github_pat_|glpat-|xox[a-z]-|whsec_|sk_live_|AKIA)[\w+/=-]{12,}+)",
        r"(?<![\w~.-])(?P<value>[\w~.-]{3}\dQ~[\w~.-]{30,}+)",
        r"(?i)(?:hooks\.slack\.com/\w{1,20}|/webhook(?:s|b2)?)/(?P<value>[^\s\"'<>]++)",
        # Account keys and encoded scripts: padded base64, or a long run of it with no slash.
        r"(?<![A-Za-z0-9+/])(?P<value>[A-Za-z0-9+/]{14,}+(?:==|%3[dD]%3[dD])|[A-Za-z0-9+/]{31,}+=(?![\w\"']))",
        r"(?<![A-Za-z0-9+/])(?<!sha256:)(?P<value>(?=[A-Za-z+/]{0,60}+\d)[A-Za-z0-9+]{40}[A-Za-z0-9+/]*+=*+)",
        rf"(?i)ConvertTo-SecureString(?: ++-\w++){{0,3}} ++{_ARGUMENT}",
        rf"(?i)\bnet(?:\.exe)? ++user ++\S{{1,80}}+ ++{_ARGUMENT}",
        rf"(?i)\bnet(?:\.exe)? ++use ++(?:\w: ++)?\S{{1,256}}+(?: ++/\S{{1,256}}+){{0,3}} ++(?!/){_ARGUMENT}",
        rf"(?i)/u(?:ser)?:\S{{1,256}}+ ++(?![/&|]){_ARGUMENT}",
        rf"(?<!\S)(?:-u|--user)[ =]*+[\"']?[^\s:]{{1,256}}+:{_ARGUMENT}",
        rf"\b(?:mysql\w{{0,8}}|mariadb|sshpass|7za?|unzip)\b[^|;&\n]{{0,200}}? -[pP]{_ARGUMENT}",
        rf"\bredis-cli\b[^|;&\n]{{0,200}}? -a ++{_ARGUMENT}",
        r"\b(?:echo|printf) (?P<value>[^|\n]{1,256}+)\|[^|\n]{0,120}?(?:passwd|-stdin|sudo -S)",
        rf"\bchpasswd ++<<< *+{_ARGUMENT}",
        r"(?i)\b(?:identified by|with password) ++=? *+(?P<value>'[^']*+'?)",
    )
)


def is_secret_name(name: str) -> bool:
    return _SECRET_NAME.search(_WORD_BREAK.sub("_", name[-200:]).lower()) is not None


def secret_places(container: Json) -> set[str | int]:
    """The keys or positions in a JSON object or array whose values are secret, going by their context."""
    if isinstance(container, list):
        return {
            index + 1
            for index, item in enumerate(container)
            if isinstance(item, str)
            and item[:1] in ("-", "/")
            and "=" not in item
            and _is_secret_option(item)
        }
    values = [key for key in container if key.lower() in ("value", "defaultvalue")]
    labels = [key for key in container if values and key.lower() in _NAME_FIELDS]
    places: set[str | int] = {key for key in container if key not in labels and is_secret_name(key)}
    described = (container[key] for key in container if key in labels or key.lower() == "type")
    if any(
        isinstance(text, str) and (is_secret_name(text) or text.lower().startswith("secure"))
        for text in described
    ):
        places.update(values)
    return places


def scrub(text: str, known_secrets: Iterable[str] = ()) -> str:
    """The text with each secret in it replaced."""
    spans = [match.span("value") for shape in _SHAPES for match in shape.finditer(text)]
    spans += _named_values(text)
    for secret in known_secrets:
        if secret in text:
            spans += [match.span() for match in re.finditer(re.escape(secret), text)]
    pieces: list[str] = []
    position = 0
    for start, end in sorted(spans):
        if start > position or not pieces:
            pieces += [text[position:start], HIDDEN]
        position = max(position, end)
    return "".join(pieces) + text[position:]


def _is_secret_option(option: str) -> bool:
    return option in _SHORT_FLAGS or is_secret_name(option)


def _named_values(text: str) -> list[tuple[int, int]]:
    spans = []
    for pattern in (_ASSIGNMENT, _OPTION, _ELEMENT, _XML_PAIR):
        position = 0
        while name := pattern.search(text, position):
            position = name.end()
            if _is_secret_option(name["name"]) and (value := _value_after(name).match(text, position)):
                if not text.endswith("mkdir -p ", 0, position):
                    spans.append(value.span("value"))
                position = value.end()
    return spans


def _value_after(name: re.Match[str]) -> re.Pattern[str]:
    """Where a value ends depends on what it stands in."""
    if name.re is _ELEMENT:
        return _ELEMENT_VALUE
    if name.re is not _ASSIGNMENT:
        return _COMMAND_VALUE
    before = name.string[max(0, name.start() - 2) : name.start()]
    if (
        before.endswith(("?", "&"))
        and not before.endswith("&&")
        and name.string[name.end() : name.end() + 1] not in "\"'"
    ):
        return _QUERY_VALUE
    if name["sign"] == ":" and not before.endswith("/") and not name["name"].startswith("-"):
        return _LINE_VALUE
    return _FIELD_VALUE if not before or before.rstrip().endswith(";") else _COMMAND_VALUE
