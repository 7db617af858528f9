"""Finds the secrets that are known by their own look, or by the place that a command gives them."""

import base64
import re
from collections.abc import Iterator

from azdrift.compare.secrets.names import ARM_ID, SSH_PUBLIC_KEY
from azdrift.compare.secrets.syntax import ARGUMENT, GAP, LATER, QUOTED, SecretSpan

_VALUE = rf"(?P<value>{ARGUMENT})"
_WORD = r"\S{1,256}+"
_USER = r"(?<!\S)(?:-[uU]|--(?:proxy-)?user)[ =]*+"

_IN_URLS = (
    # user:password@host, but not host:port/path@ or image:tag@digest.
    r"://[^\s/:\"']{0,256}+:(?!\d{1,5}[/?#\"',;])(?P<value>(?:(?!://)\S)+)@(?!sha256:)",
    r"https?://(?=[\w%+=~.]{0,60}\d)(?P<value>[\w%+=~.-]{20,256}+)@",
    r":(?P<value>[^\s:]{1,256})@tcp\(",
    r"(?i)[?&]code=(?P<value>[^\s&\"'<>]++)",
    r"(?i)://(?:hooks\.slack\.com/\w{1,20}|[\w.-]{1,256}+(?:/api)?/webhook(?:s|b2)?)/(?P<value>[^\s\"'<>]++)",
)
_TOKENS = (
    # The look-ahead spares prose, such as "Basic networking".
    r"\b(?i:bearer|basic) ++(?![A-Z]?[a-z-]++(?![\w+/=~]|\.\w))(?P<value>[\w+/=.~-]{8,}+)",
    r"(?s)(?P<value>-----BEGIN [A-Z ]{0,30}PRIVATE KEY.*?(?:-----END [A-Z ]{0,40}-----|\Z))",
    r"(?<![\w-])(?P<value>eyJ[\w-]{8,}+\.[\w-]++\.[\w-]*+)",
    r"(?<![\w-])(?P<value>(?:gh[pousr]_|github_pat_|glpat-|xox[a-z]-|whsec_|sk_live_|AKIA)[\w+/=-]{12,}+)",
    # An Entra client secret, an Azure DevOps token and a crypt hash.
    r"(?<![\w~.-])(?P<value>[\w~.-]{3}\dQ~[\w~.-]{30,}+)",
    r"\b(?=[a-z]{0,51}+[2-7])(?P<value>[a-z2-7]{52})\b",
    r"(?P<value>\$(?:[156y]|2[aby])\$[\w./$=]{20,}+)",
)
_IN_SHELL = (
    rf"{_USER}(?P<quote>[\"'])[^\s:%\"']{{1,256}}+[:%](?P<value>.*?)(?:(?P=quote)|$)",
    rf"{_USER}(?!\d++:\d|\w++://)[^\s:%\"']{{1,256}}+[:%]{_VALUE}",
    rf"\b(?:mysql\w{{0,8}}|mariadb|sshpass|7za?|unzip|unrar)\b{LATER} -p{_VALUE}",
    rf"\bredis-cli\b{LATER} -a{GAP}{_VALUE}",
    rf"\bhtpasswd{GAP}-[a-zA-Z]{{0,4}}b[a-zA-Z]{{0,4}}(?:{GAP}{_WORD}){{1,2}}{GAP}(?![|;&>]){_VALUE}",
    rf"\b(?:add_user|change_password){GAP}{_WORD}{GAP}{_VALUE}",
    rf"\bsecret set\b{LATER} --value[ =]++{_VALUE}",
    r"\b(?:echo|printf) (?P<value>[^|\n]{1,256}+)\|[^|\n]{0,120}?(?:passwd|-stdin|sudo -S|kinit|realm join)",
    rf"(?:passwd|-stdin|sudo -S|kinit|realm join|adcli|login)\b{LATER}<<< *+{_VALUE}",
    r"(?s)\bchpasswd *+<<-? *+[\"']?(?P<end>\w{1,20}+)[\"']?\s(?P<value>.*?)(?:\n\s{0,20}(?P=end)|\Z)",
)
_IN_POWERSHELL_AND_CMD = (
    rf"(?i)ConvertTo-SecureString(?:{GAP}-\w{{1,20}}+){{0,3}}+{GAP}(?![|;)]){_VALUE}",
    r"(?i)(?P<value>'[^'\n]{1,256}+'|\"[^\"\n]{1,256}+\")\s{0,20}+\|\s{0,20}+ConvertTo-SecureString",
    rf"(?i)Credential(?:\]::new)? ?\([^,()\n]{{1,200}}+, *+(?P<value>{QUOTED})",
    rf"(?i)\s-(?:e|ec|enc|encodedcommand){GAP}[\"']?(?P<value>[a-z0-9+/]{{20,}}+=*+)",
    rf"(?i)\bnet1?(?:\.exe)?{GAP}user(?:{GAP}/\w{{1,20}}+)?{GAP}(?:\"[^\"]{{1,80}}+\"|{_WORD}){GAP}"
    rf"(?!/(?:add|del|active|domain|expires)|[&|]){_VALUE}",
    rf"(?i)\bnet(?:\.exe)?{GAP}use{GAP}(?:[\w*]:?{GAP})?+{_WORD}(?:{GAP}/[a-z]{{1,12}}(?::{_WORD}|(?!\S))){{0,3}}+"
    rf"{GAP}(?![&|]){_VALUE}",
    rf"(?i)/u(?:ser)?:{_WORD}{GAP}(?![/&|]){_VALUE}",
)
_IN_PROSE_AND_SQL = (
    rf"(?i)(?:\bidentified by|passw(?:or)?d(?: is)?)(?: ++N?|\( *+)(?P<value>(?:{QUOTED})++)",
    rf"(?i)\b(?:requirepass|login {_WORD} password){GAP}{_VALUE}",
)
_SHAPES = list(map(re.compile, _IN_URLS + _TOKENS + _IN_SHELL + _IN_POWERSHELL_AND_CMD + _IN_PROSE_AND_SQL))

_WRAPPED = r"(?:[A-Za-z0-9+/]{60,}+\r?\n)++[A-Za-z0-9+/]*+"
# A run of base64 in either alphabet, unless it is part of something public.
_RUN = re.compile(rf"{SSH_PUBLIC_KEY}|{ARM_ID}|(?P<value>(?:{_WRAPPED}|[\w+/-]{{12,}}+)=*+)", re.ASCII)
_SEPARATOR = re.compile(r"[/_-]")
# Common letters, capitals that start a word, and numbers: most of a name, and a quarter of a key.
_READABLE = re.compile(r"[acdeilmnoprstu]|[A-Z](?=[a-z]{3})|\d{3,}")
_PRINTABLE = re.compile(rb"[\t\r\n -~]++|(?:[\t\r\n -~]\x00)++")


def shaped_spans(text: str) -> Iterator[SecretSpan]:
    for shape in _SHAPES:
        for match in shape.finditer(text):
            yield match.span("value")
    for match in _RUN.finditer(text):
        if match["value"] and _is_key_or_script(match["value"]):
            yield match.span()


def _is_key_or_script(run: str) -> bool:
    if run.endswith("==") and len(run) >= 24 and len(run) % 4 == 0:
        return True
    # A lone = can also be an assignment, so it counts only at the length of a 256-bit key.
    if run.endswith("=") and len(run) == 44 and _has_both_cases(run):
        return True
    return _is_encoded_text(run.rstrip("=")) or _is_random(run)


def _is_encoded_text(run: str) -> bool:
    if len(run) % 4 == 1:
        return False
    try:
        return _PRINTABLE.fullmatch(base64.urlsafe_b64decode(run + "==")) is not None
    except ValueError:
        return False


def _is_random(run: str) -> bool:
    """Tells a key from a name or a path, which reads like words, and from a hash, which keeps to one case."""
    mixed = list(filter(_has_both_cases, _SEPARATOR.split(run)))
    unreadable = sum(len(_READABLE.sub("", part)) for part in mixed)
    return len(run) >= 30 and unreadable >= 14 and unreadable >= sum(map(len, mixed)) / 2


def _has_both_cases(text: str) -> bool:
    return text not in (text.lower(), text.upper())
