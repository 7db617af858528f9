"""Declares the fields, and the kinds of field, that many services share."""

import operator
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any
from urllib.parse import urlsplit

from azdrift.compare.noise import LETTER_CASE, WITHHELD
from azdrift.compare.schema import FAILURE, Shape
from azdrift.model.documents import Json, objects
from azdrift.readers.bodies import dig, failure_of, text
from azdrift.readers.fields import Field, Nested, read_fields
from azdrift.readers.sources import BodySource
from azdrift.readers.types import ResourceType
from azdrift.rules.normalisers import JSON_ENCODING, LOCATION_NAME, QUERY_ENCODING, WORD_ORDER


def caseless(name: str, at: str, **options: Any) -> Field:
    """Declares an ID, a name or an enumeration, or an ordered list of them, whose letter case is ignored."""
    return Field(name, at, normalisers=(LETTER_CASE,), **options)


def caseless_set(name: str, at: str, **options: Any) -> Field:
    return caseless(name, at, shape=Shape.SET, **options)


def document(name: str, at: str, **options: Any) -> Field:
    """Declares a JSON document, which is compared value by value."""
    return Field(name, at, shape=Shape.JSON, normalisers=(JSON_ENCODING, QUERY_ENCODING), **options)


def withheld(name: str) -> Field:
    """Declares a secret that Azure never returns."""
    return Field(name, None, secret=True, noise=(WITHHELD,))


def negated(name: str, at: str, **options: Any) -> Field:
    """Declares a switch that is on unless the ARM property, which has the opposite meaning, is set."""
    return Field(name, at, convert=operator.not_, default=True, **options)


def with_alias(field: Field, alias: str) -> tuple[Field, Field]:
    """Adds another of azurerm's names for a field. It is compared only in a state that lacks the first."""
    return field, replace(field, name=alias, superseded_by=field.name)


def equals(*words: str) -> Callable[[Json], bool]:
    """Converts an enumeration to the boolean that the provider makes of it."""
    folded = {word.lower() for word in words}
    return lambda value: text(value) in folded


def key_url(properties: Json) -> str:
    """Builds a key's ID from the three parts in which other services refer to it."""
    vault = urlsplit(str(dig(properties, "keyVaultUri") or ""))
    name, version = dig(properties, "keyName"), dig(properties, "keyVersion")
    return f"{vault.scheme}://{vault.hostname}/keys/{name}/{version or ''}".rstrip("/") if name else ""


def has_own_key(encryption: Json) -> bool:
    return text(dig(encryption, "keySource")) == "microsoft.keyvault"


def association(name: str, source: BodySource, reference: Field) -> ResourceType:
    """Declares a resource that is nothing but one object's reference to another."""
    at = str(reference.at)
    return ResourceType(
        names=(name,),
        source=source,
        owns=(at.removesuffix(".id"),),
        exists=lambda body: dig(body, at),
        fields=(reference,),
    )


@dataclass(frozen=True, kw_only=True)
class Children(Nested):
    """Declares a list of children, each of which can fail while its parent succeeds.

    The parent says when a write is under way. A child's state such as `Creating` is left over, and may stay.
    """

    key: str = "name"
    child: bool = True

    def read(self, body: Json) -> Json:
        return [
            read_fields(self.fields, child) | ({FAILURE: error} if (error := failure_of(child)) else {})
            for child in objects(dig(body, str(self.at)))
        ]


LOCATION = Field("location", "location", normalisers=(LOCATION_NAME,))
EDGE_ZONE = Field("edge_zone", "extendedLocation.name", normalisers=(LOCATION_NAME,))
TAGS = Field("tags", "tags", shape=Shape.MAP, keys_ignore_case=True)
ZONES = Field("zones", "zones", shape=Shape.SET)
IDENTITY = Nested(
    "identity",
    "identity",
    (
        Field("type", "type", normalisers=(LETTER_CASE, WORD_ORDER)),
        caseless_set("identity_ids", "userAssignedIdentities", convert=list),
    ),
    when=lambda identity: text(dig(identity, "type")) not in ("", "none"),
)
PUBLIC_ACCESS = Field(
    "public_network_access_enabled",
    "properties.publicNetworkAccess",
    convert=lambda access: text(access) != "disabled",
    default=True,
)
OWN_KEY = Nested(
    "encryption",
    "properties.encryption",
    (
        caseless("key_vault_key_id", "keyVaultProperties", convert=key_url),
        caseless("user_assigned_identity_id", "identity.userAssignedIdentity"),
    ),
    when=has_own_key,
)
