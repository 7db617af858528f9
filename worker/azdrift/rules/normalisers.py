"""Normalisers: the ways in which Azure and Terraform write one value differently."""

import re
from datetime import UTC
from ipaddress import IPv6Address
from urllib.parse import quote, unquote_to_bytes

from azdrift.compare.noise import ORDER
from azdrift.compare.schema import Normaliser
from azdrift.model.documents import embedded_json, stable_text, with_each
from azdrift.model.times import parse_time

# A URL or a token ends with its word, or where a list or a connection string goes on to the next.
_WORD = re.compile(r"(?:(?![,;](?:\w{1,40}=)?\w{2,8}://|;SharedAccessSignature=)[^\s\"'<>])+")
_SIGNATURE = re.compile(r"(?:^|[?&=])sig=")


def _plain_queries(text: str) -> str:
    return _WORD.sub(lambda word: _plain_query(word[0]), text) if "=" in text else text


def _plain_query(word: str) -> str:
    start, mark, query = word.partition("?")
    if not (mark and (start == "" or "://" in start)):
        # A SAS token is often kept without its URL.
        if "://" in word or not _SIGNATURE.search(word):
            return word
        start, query = (start, query) if mark else ("", word)
    query, hash_mark, fragment = query.partition("#")
    # Split first: an encoded & or = within a value is not a separator.
    fields = (
        "=".join(quote(unquote_to_bytes(side.encode(errors="surrogatepass"))) for side in pair.split("=", 1))
        for pair in query.split("&")
    )
    return start + mark + "&".join(fields) + hash_mark + fragment


def _compact_json(text: str) -> str:
    document = embedded_json(text)
    return text if isinstance(document, str) else stable_text(with_each(document, str, _compact_json))


def _bare_host(text: str) -> str:
    return text.removesuffix("/128") if ":" in text else text.removesuffix("/32")


def _short_ipv6(text: str) -> str:
    address, slash, length = text.partition("/")
    try:
        return f"{IPv6Address(address)}{slash}{length}" if ":" in address else text
    except ValueError:
        return text


def _canonical_xml(text: str) -> str:
    # A document type could define entities, and these are not expanded.
    if not text.lstrip().startswith("<") or "<!DOCTYPE" in text:
        return text
    # Few resources hold XML, and every scan would pay for the import.
    from xml.etree.ElementTree import ParseError, canonicalize

    try:
        return canonicalize(text.strip(), strip_text=True, with_comments=True)
    except (ParseError, ValueError):
        return text


LOCATION_NAME = Normaliser(
    "location-name",
    "A location's display name and short name are one place.",
    lambda text: text.replace(" ", "").lower(),
)
QUERY_ENCODING = Normaliser(
    "query-encoding", "Percent-encoding within a URL's query does not change it.", _plain_queries
)
JSON_ENCODING = Normaliser(
    "json-encoding", "Spacing, key order and escapes do not change JSON.", _compact_json
)
XML_ENCODING = Normaliser(
    "xml-encoding", "Indentation, attribute order and escapes do not change XML.", _canonical_xml
)
IPV6_FORM = Normaliser("ipv6-form", "Zeros and letter case do not change an IPv6 address.", _short_ipv6)
HOST_PREFIX = Normaliser("host-prefix", "An address and its /32 or /128 are one host.", _bare_host)

# The same rule, for a set that is written as words with commas between them.
WORD_ORDER = Normaliser(
    ORDER.name, ORDER.reason, lambda text: ",".join(sorted(map(str.strip, text.split(","))))
)


_DURATION = re.compile(r"P(?:(\d{1,9})D)?(?:T(?:(\d{1,9})H)?(?:(\d{1,9})M)?(?:(\d{1,9})S)?)?", re.IGNORECASE)
_SECONDS = (86400, 3600, 60, 1)


def _in_seconds(duration: str) -> str:
    parts = _DURATION.fullmatch(duration)
    if parts is None:
        return duration
    return f"PT{sum(int(count) * unit for count, unit in zip(parts.groups('0'), _SECONDS, strict=True))}S"


DURATION = Normaliser("duration", "PT90M and PT1H30M are one length of time.", _in_seconds)
KEY_LINE_BREAKS = Normaliser(
    "ssh-key-line-breaks", "Line breaks do not change an SSH key.", lambda key: "".join(key.split())
)
ROLE_SCOPE = Normaliser(
    "role-definition-scope",
    "A role definition is the same one under every scope.",
    lambda role: role.rstrip("/").rpartition("/")[2],
)
CONDITION_SPACING = Normaliser(
    "condition-spacing",
    "Line breaks and indentation outside quotes do not change a condition.",
    lambda condition: re.sub(r"('[^']*')|\s+", lambda found: found[1] or " ", condition).strip(),
)

_MOMENT = re.compile(r"\d{4}-\d\d-\d\d(?:[T ]\d\d:\d\d[\d:.]*(?:Z|[+-]\d\d:?\d\d)?)?")


def _to_the_second(text: str) -> str:
    moment = parse_time(text) if _MOMENT.fullmatch(text) else None
    try:
        return moment.astimezone(UTC).isoformat(timespec="seconds") if moment else text
    except OverflowError:
        return text


TIME_FORMAT = Normaliser(
    "time-format", "A time's zone and fractions of a second do not change it.", _to_the_second
)
