"""Public DNS. Whoever a name points at receives its traffic and its mail, and can get its certificates."""

from azdrift.compare.direction import around, outside
from azdrift.compare.edits import Edit, text_of
from azdrift.compare.matching import SOMETHING, Types
from azdrift.compare.severity import TAGS, high, low
from azdrift.model.documents import Json, member, objects

_POINTERS = Types(
    "dns_a_record dns_aaaa_record dns_cname_record dns_mx_record dns_ns_record dns_srv_record",
    "network/dnszones/*",
)
_RECORDS = Types("*dns_*_record", "network/*dnszones/*")
_TEXTS = Types("dns_txt_record", "network/dnszones/txt")
_AUTHORITIES = Types("dns_caa_record", "network/dnszones/caa")
_ENDPOINTS = Types("traffic_manager_*_endpoint", "network/trafficmanagerprofiles*")


def _senders(records: Json) -> set[str]:
    """Returns the terms of an SPF record that let someone send. Without a record, anyone may."""
    values = (member(record, "value") for record in objects(records))
    texts = ("".join(map(text_of, value)) if isinstance(value, list) else text_of(value) for value in values)
    terms = {term for text in texts if text.lower().startswith("v=spf1") for term in text.lower().split()}
    if not terms or terms & {"all", "+all", "?all"}:
        return {"*"}
    return {term for term in terms if not term.startswith(("-", "~"))}


def _allows_more_senders(edit: Edit) -> bool:
    declared, live = map(_senders, around(edit, "record txt_records"))
    return bool(outside(live, declared))


SEVERITIES = (
    # A record set has no tags in ARM, so azurerm keeps them in its metadata.
    low(TAGS.name, TAGS.why, _RECORDS.at({"^tags": "^metadata"})),
    high(
        "dns-repointed",
        "A public name now points somewhere else.",
        _POINTERS.at(
            {
                "records": "ARecords AAAARecords NSRecords ipv4Address ipv6Address nsdname",
                "record": "CNAMERecord cname MXRecords SRVRecords",
                "record.exchange record.target": "exchange target",
                "target_resource_id": "targetResource",
            },
            gained=SOMETHING,
        ),
        _ENDPOINTS.at({"target target_resource_id": "target targetResourceId"}, gained=SOMETHING),
    ),
    high(
        "dns-repointed",
        "Others may now send the domain's mail or issue its certificates.",
        _TEXTS.at({"record": "TXTRecords"}, when=_allows_more_senders),
        _AUTHORITIES.at({"record": "caaRecords"}, gained=SOMETHING),
    ),
)
