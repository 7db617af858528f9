"""Which normalisers apply to a value, going by its name in Terraform or in an ARM body.

The provider's schema says only "string". Azure changes the case of a word by itself far more often than a
person does, so a lone word is taken for a name or an enumeration, unless the attribute holds someone's own
text. An azapi resource decides that for itself, with `ignore_casing`.
"""

import re
from dataclasses import replace

from azdrift.compare.noise import LETTER_CASE
from azdrift.compare.schema import Normaliser
from azdrift.rules.normalisers import (
    CONDITION_SPACING,
    DURATION,
    HOST_PREFIX,
    IPV6_FORM,
    JSON_ENCODING,
    KEY_LINE_BREAKS,
    LOCATION_NAME,
    QUERY_ENCODING,
    ROLE_SCOPE,
    TIME_FORMAT,
    WORD_ORDER,
    XML_ENCODING,
)


def _names(words: str) -> re.Pattern[str]:
    return re.compile(rf"(?:^|_)(?:{words})(?:e?s)?$")


_OWN_TEXT = _names(
    "description|note|comment|message|text|title|summary|detail|value|content|body|data|base64|pem|blob"
    "|key|secret|password|token|string|certificate|user|username|login|command|line|arg|argument|script"
    "|query|queries|expression|condition|filter|pattern|regex|match|selector|subject|with|template|format"
    "|path|folder|directory|file|filename|prefix|suffix|fragment|delimiter|branch|image|tag|label|taint"
    "|annotation|header|column|table|parameter|variable|audience|issuer|json|xml"
    "|(?:display|friendly|short|first|last|company|user|file|blob|branch|image|column|table|field|claim)_name"
)
_ADDRESSES = re.compile(r"(?:^|_)(?:ips?|address(?:es)?|cidrs?)(?:_|$)")
_PLACE = _names("location|region|edge_zone")
_TIME = _names("time|date|utc|start|end|until|expiry|on")
_IDENTIFIER = _names("id|sku|tier|size|type|action")
# A sender chooses these, and a filter matches them exactly.
_OWN_IDS = ("correlation_id", "message_id", "session_id", "reply_to_session_id")
_UNORDERED = _names(
    "id|zone|location|region|scope|action|permission|role|address_space|prefix|range|cidr|address|ip|ip_rule"
    "|port|protocol|method|origin|email|recipient|fqdn|type|category|categories|day|taint|group|name|audience|url"
    "|application|identities|header|status|level|contact|code|tenant|user|namespace|event|days_of_week"
    "|stream|destination|domain|countries|record|hour|minute|month|(?:day|week)s_of_month|geo_mapping|tactic"
    "|technique|match_value|(?:service|fqdn)_tag|frontend_endpoint|counter_specifier|patterns_to_match"
    "|content_types_to_compress|excluded_(?:rule|path)|in|network_rule|service_endpoint"
)
# The first member is the primary one, or the first that is asked.
_ORDERED = re.compile(r"dns_(?:server|ip|address)|network_interface_(?:id|name)|priorit|column")
# ARM's names for the lists of a vault's access policy. Terraform has ordered lists of the same names.
PERMISSION_LISTS = ("keys", "secrets", "certificates", "storage")
_WORD_START = re.compile(r"(?<=[a-z\d])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z]{2})")

_ARM_ID = re.compile(r"/(?:subscriptions|providers)/[^\s?]+", re.IGNORECASE)
_WORD = re.compile(r"[\w.:@*-]+(?:/\d+)?|microsoft\.[\w./*-]+", re.IGNORECASE)
_ORIGIN = re.compile(r"[a-z]+://[\w.:-]+(?=[/?#]|$)", re.IGNORECASE)


def _fold_id(text: str) -> str:
    if _ARM_ID.fullmatch(text):
        return text.lower()
    origin = _ORIGIN.match(text)
    return origin[0].lower() + text[origin.end() :] if origin else text


def _fold_word(text: str) -> str:
    return text.lower() if _WORD.fullmatch(text) else _fold_id(text)


def _fold_unquoted(text: str) -> str:
    """An `action` can be an expression, whose quoted literals keep their case."""
    return "'".join(part if place % 2 else part.lower() for place, part in enumerate(text.split("'")))


_CASE_OUTSIDE_QUOTES = replace(LETTER_CASE, canonical=_fold_unquoted)
_CASE_OF_IDS = replace(LETTER_CASE, canonical=_fold_id)
_CASE_OF_WORDS = replace(LETTER_CASE, canonical=_fold_word)
ENCODINGS = (JSON_ENCODING, XML_ENCODING, IPV6_FORM, QUERY_ENCODING)


# Terraform's names, without their underscores, are ARM's names in lower case.
_BY_NAME = {
    ("role_definition_id",): (LETTER_CASE, ROLE_SCOPE),
    ("key_data", "public_key", "ssh_key"): (KEY_LINE_BREAKS,),
    ("bypass",): (LETTER_CASE, WORD_ORDER),
}
_BY_FOLDED_NAME = {name.replace("_", ""): found for names, found in _BY_NAME.items() for name in names}


def _named(name: str) -> tuple[Normaliser, ...]:
    return _BY_FOLDED_NAME.get(name.replace("_", "").lower(), ())


def normalisers_of(name: str) -> tuple[Normaliser, ...]:
    """Returns the normalisers for a Terraform attribute that holds a string, or a list or set of them."""
    if name == "type":
        return LETTER_CASE, WORD_ORDER
    if named := _named(name):
        return named
    if _PLACE.search(name):
        return (LOCATION_NAME,)
    if _IDENTIFIER.search(name) and name not in _OWN_IDS:
        return (_CASE_OUTSIDE_QUOTES,)
    if _ADDRESSES.search(name):
        return _CASE_OF_WORDS, IPV6_FORM, HOST_PREFIX
    if _OWN_TEXT.search(name) or name in _OWN_IDS:
        return *ENCODINGS, _CASE_OF_IDS
    return *((TIME_FORMAT,) if _TIME.search(name) else ()), *ENCODINGS, _CASE_OF_WORDS, DURATION


def is_unordered(name: str) -> bool:
    """Tells whether a list is a set in all but its type, as many are. The name is Terraform's or ARM's."""
    words = _WORD_START.sub("_", name).lower()
    return bool(_UNORDERED.search(words)) and not _ORDERED.search(words)


ARM_REFERENCE = re.compile(r"/(?:subscriptions/[^/\s]+|providers/\w+\.[\w.]+)(?:/[^\n]*)?", re.IGNORECASE)
_GUID = re.compile(r"[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}", re.IGNORECASE)
_ROLE = re.compile(r"^/.*?(?=/providers/microsoft\.authorization/roledefinitions/)|\A", re.IGNORECASE)
_PREFIX = re.compile(r"[\da-fA-F.:]{3,}/\d+")


def _fold_reference(text: str) -> str:
    is_id = ARM_REFERENCE.fullmatch(text) or _GUID.fullmatch(text)
    return _ROLE.sub("", text, count=1).lower().rstrip("/") if is_id else text


_IN_A_BODY = (
    replace(LETTER_CASE, canonical=_fold_reference),
    *ENCODINGS,
    replace(
        HOST_PREFIX, canonical=lambda text: HOST_PREFIX.canonical(text) if _PREFIX.fullmatch(text) else text
    ),
    TIME_FORMAT,
    DURATION,
)
# A `location` can also be a path or a URL.
_PLACE_NAME = replace(
    LOCATION_NAME,
    canonical=lambda text: LOCATION_NAME.canonical(text) if text.replace(" ", "").isalnum() else text,
)


def normalisers_at(name: str) -> tuple[Normaliser, ...]:
    """Returns the normalisers for a property of an ARM body."""
    if name.lower().endswith(("location", "locations", "locationname", "region")):
        return *_IN_A_BODY, _PLACE_NAME
    return *_IN_A_BODY, *((CONDITION_SPACING,) if name == "condition" else _named(name))
