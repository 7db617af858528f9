"""Evidence of a slot swap: the values that the other slot has now."""

from datetime import timedelta

from azdrift.model.documents import Json
from azdrift.model.ids import ResourceId
from azdrift.model.times import parse_time
from azdrift.readers.bodies import dig, text
from azdrift.readers.builtin.app_service.pieces import SITE, WEB_API, is_slot, read_pieces
from azdrift.readers.evidence.inquiry import Inquiry
from azdrift.readers.fields import read_fields
from azdrift.readers.registry import TYPES
from azdrift.readers.sources import Reading

_SWAP_TAKES = timedelta(minutes=2)


def other_slot(inquiry: Inquiry) -> Json:
    reading, resource, declared = inquiry.reading, inquiry.resource, inquiry.declared
    is_config = resource.pairs[-1][0].lower() == "config"
    partner = _swap_partner(reading, resource.parent if is_config else resource)
    if partner is None:
        return None
    if declared.type in TYPES:
        if not (other := SITE.fetch(reading, partner)):
            return None
        pieces = read_pieces(("web", "settings", "strings"), reading, partner, declared.attributes)
        return read_fields(TYPES[declared.type].fields, other | pieces)
    config = reading.get(f"{partner}/config/web", WEB_API)
    return config and {
        "body": config if is_config else {"properties": {"siteConfig": dig(config, "properties")}}
    }


def _swap_partner(reading: Reading, site: ResourceId) -> ResourceId | None:
    """Returns the other slot of a swap, if that was the last change. Azure remembers a swap for ever."""
    body = SITE.fetch(reading, site)
    status = dig(body, "properties.slotSwapStatus")
    swapped, modified = (
        parse_time(dig(status, "timestampUtc")),
        parse_time(dig(body, "properties.lastModifiedTimeUtc")),
    )
    if swapped is None or (modified is not None and modified - swapped > _SWAP_TAKES):
        return None
    app, own = (site.parent, site.name.lower()) if is_slot(site) else (site, "production")
    others = {text(dig(status, side)) for side in ("sourceSlotName", "destinationSlotName")} - {own, ""}
    if len(others) != 1:
        return None
    other = others.pop()
    return app if other == "production" else ResourceId.parse(f"{app}/slots/{other}")
