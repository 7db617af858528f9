"""Failovers and model upgrades, which Azure carries out on a resource that is set up for them."""

import re

from azdrift.compare.edits import Edit, Side, setting_in, text_of
from azdrift.compare.matching import Excuse, Types, globs_hold
from azdrift.compare.severity import low
from azdrift.compare.values import members
from azdrift.model.documents import Json
from azdrift.rules.evidence import RuleEvidence

_SERVERS = Types("*sql_flexible_server", "dbfor*sql/flexibleservers")
_MODELS = Types("cognitive_deployment", "cognitiveservices/accounts/deployments")
# Older versions are a month and a day, such as 0613, which cannot be put in order.
_ORDERED_VERSION = re.compile(r"\d{4}-\d\d-\d\d|(?<!\d)\d{1,3}$")


def _zones(setting: Side) -> tuple[Json, Json]:
    standby = setting_in(members(setting("high_availability")), "standby_availability_zone")
    return setting("zone availability_zone"), standby


def _swapped_zones(edit: Edit) -> bool:
    (zone, standby), (zone_now, standby_now) = _zones(edit.old), _zones(edit.new)
    # An azapi body may leave one of the zones to Azure.
    return bool(zone_now and standby_now) and zone in (None, standby_now) and standby in (None, zone_now)


def _rank(version: Json) -> str:
    found = _ORDERED_VERSION.search(text_of(version))
    return found[0].zfill(10) if found else ""


def _follows(edit: Edit) -> bool:
    option = edit.old("version_upgrade_option") or edit.new("version_upgrade_option")
    return (
        not globs_hold(("NoAutoUpgrade",), option)
        and edit.old("name") == edit.new("name")
        and bool(edit.live)
        and _rank(edit.live) >= _rank(edit.declared)
    )


_UPGRADED = _MODELS.at({"model.version": "model.version"}, when=_follows)

NOISE = (
    Excuse(
        "failover",
        "A failover exchanged the zones of the server and its standby.",
        _SERVERS.at(
            {"zone standby_availability_zone": "availabilityZone standbyAvailabilityZone"},
            when=_swapped_zones,
        ),
    ),
    Excuse(
        "model-upgrade",
        "The deployment is set to follow its model's default version, which this is.",
        _UPGRADED,
        RuleEvidence.DEFAULT_MODELS,
        lambda edit, models: (text_of(edit.new("name")).lower(), text_of(edit.live).lower()) in models,
    ),
)

SEVERITIES = (
    low("likely-model-upgrade", "Azure probably upgraded the model, as the deployment allows.", _UPGRADED),
)
