"""Differences in the provider's output that are no drift, and the attributes that each rule is for."""

import re
from collections.abc import Mapping

from azdrift.compare.diff import EMPTY
from azdrift.compare.noise import HIDDEN_TAGS, WITHHELD
from azdrift.compare.schema import Block, Difference, NoiseRule, Shape
from azdrift.compare.values import meaningful
from azdrift.model.documents import Json, JsonObject, is_empty
from azdrift.readers.azapi.noise import UPGRADE_CHANNEL
from azdrift.readers.bodies import text
from azdrift.readers.builtin.compute.autoscale import AUTOSCALED
from azdrift.readers.builtin.compute.noise import SWITCHED_OFF, azure_default
from azdrift.readers.builtin.network_interfaces import DYNAMIC_ADDRESS

# The tier that comes with each size of a PostgreSQL disk: the least size in GiB, then the tier.
_DISK_TIERS = (
    *((32, "p4"), (64, "p6"), (128, "p10"), (256, "p15"), (512, "p20"), (1024, "p30")),
    *((2048, "p40"), (4095, "p50"), (8192, "p60"), (16384, "p70"), (32767, "p80")),
)
_FREE_IOPS_PER_GB = 3
_STAMPS = ("createdby", "createdon", "updatedby", "updatedon", "assignedby", "parameterscopes")


def _is_autoscaled(difference: Difference, _facts: Mapping[str, Json]) -> bool:
    pool = difference.live_block
    return bool(pool.get("auto_scaling_enabled") or pool.get("enable_auto_scaling")) and (
        (pool.get("min_count") or 0) <= (difference.live or 0) <= (pool.get("max_count") or 0)
    )


def _is_patched(difference: Difference, _facts: Mapping[str, Json]) -> bool:
    return text(difference.declared).partition(".")[0] == text(difference.live).partition(".")[0]


def _growth(difference: Difference, size: str) -> int:
    """By how much the storage beside this attribute has grown by itself."""
    before, after = (
        int(block.get(size) or 0) for block in (difference.declared_block, difference.live_block)
    )
    return max(0, after - before) if difference.live_block.get("auto_grow_enabled") else 0


def _is_tier_of_growth(difference: Difference, _facts: Mapping[str, Json]) -> bool:
    size = (difference.live_block.get("storage_mb") or 0) // 1024
    tiers = [tier for least, tier in _DISK_TIERS if size >= least]
    return _growth(difference, "storage_mb") > 0 and tiers[-1:] == [text(difference.live)]


def _is_iops_of_growth(difference: Difference, _facts: Mapping[str, Json]) -> bool:
    gained: int = (difference.live or 0) - (difference.declared or 0)
    return 0 < gained <= _FREE_IOPS_PER_GB * _growth(difference, "size_gb")


def _has_grown(difference: Difference, switch: str, limit: str | None = None) -> bool:
    block, live = difference.live_block, difference.live or 0
    within = limit is None or live <= (block.get(limit) or 0)
    return bool(block.get(switch)) and live > (difference.declared or 0) and within


def _is_version_gap(difference: Difference, facts: Mapping[str, Json]) -> bool:
    node = difference.node
    if not facts.get("version_gap"):
        return False
    if isinstance(node, Block):
        return not any(any(meaningful(node, side or {})) for side in (difference.declared, difference.live))
    # The provider records what it reads as absent as a zero, so a null is what it never read.
    if node.shape is not Shape.VALUE or difference.declared is not None or isinstance(difference.live, list):
        return False
    # So may a whole block be, unless it holds more than Azure's defaults could.
    return bool(difference.declared_block) or not (
        difference.path[0] == "identity" or any(map(_was_chosen, difference.live_block.values()))
    )


def _was_chosen(value: Json) -> bool:
    return bool(value) if isinstance(value, list | dict) else "/" in text(value)


def _is_masked(difference: Difference, _facts: Mapping[str, Json]) -> bool:
    return is_empty(difference.live) or bool(re.search(r"\*{4}|^<hidden>$", text(difference.live)))


def _is_idle(member: JsonObject | None) -> bool:
    return member is None or not member.get("enabled", True)


VERSION_GAP = NoiseRule(
    "version-gap",
    "Another version of the provider wrote the state, and recorded no value here.",
    _is_version_gap,
)
SPELLED_NONE = NoiseRule(
    EMPTY.name,
    'An absent value and "None" are one value.',
    lambda difference, _: {text(difference.declared), text(difference.live)} == {"", "none"},
)
MASKED = NoiseRule(WITHHELD.name, WITHHELD.reason, _is_masked)
NODE_COUNT = NoiseRule(AUTOSCALED.name, "The count is within the autoscaler's bounds.", _is_autoscaled)
PATCHED = NoiseRule(UPGRADE_CHANNEL.name, "Azure moves it within its major version.", _is_patched)
_GROWN = "auto-grown", "It is set to grow by itself, and has grown within its limit."
AUTO_INFLATED = NoiseRule(
    *_GROWN, lambda difference, _: _has_grown(difference, "auto_inflate_enabled", "maximum_throughput_units")
)
AUTO_GROWN = NoiseRule(*_GROWN, lambda difference, _: _has_grown(difference, "auto_grow_enabled"))
_FOLLOWS = AUTO_GROWN.name, "It follows the size of storage that has grown by itself."
AUDIT_STAMP = NoiseRule(
    "audit-stamp",
    "Azure notes in a policy's metadata who wrote it, and when.",
    lambda difference, _: len(difference.path) > 1 and text(difference.path[1]) in _STAMPS,
)
IDLE_CATEGORY = NoiseRule(
    SWITCHED_OFF.name,
    "Azure lists the categories that are switched off, too.",
    lambda difference, _: _is_idle(difference.declared) and _is_idle(difference.live),
)

# By the start of the type's name, less `azurerm_`, and the attribute's or block's own name.
_RULES: tuple[tuple[str, str, NoiseRule], ...] = (
    ("", "tags", HIDDEN_TAGS),
    ("kubernetes_cluster", "node_count", NODE_COUNT),
    ("kubernetes_cluster", "kubernetes_version", UPGRADE_CHANNEL),
    ("kubernetes_cluster", "orchestrator_version", UPGRADE_CHANNEL),
    ("eventhub_namespace", "capacity", AUTO_INFLATED),
    ("postgresql_", "storage_mb", AUTO_GROWN),
    ("postgresql_", "storage_tier", NoiseRule(*_FOLLOWS, _is_tier_of_growth)),
    ("mysql_", "size_gb", AUTO_GROWN),
    ("mysql_", "iops", NoiseRule(*_FOLLOWS, _is_iops_of_growth)),
    ("redis_cache", "redis_version", PATCHED),
    ("monitor_diagnostic_setting", "metric", IDLE_CATEGORY),
    ("monitor_diagnostic_setting", "log", IDLE_CATEGORY),
    ("monitor_diagnostic_setting", "log_analytics_destination_type", azure_default("AzureDiagnostics")),
)
# Of rules that share a name, the last gives the reason that the manual lists.
RULES = (VERSION_GAP, MASKED, AUDIT_STAMP, *(rule for *_, rule in _RULES), UPGRADE_CHANNEL, AUTO_GROWN)


def noise_of(resource_type: str, name: str, beside: Mapping[str, object]) -> tuple[NoiseRule, ...]:
    """`beside` has the other attributes of its block."""
    short = resource_type.removeprefix("azurerm_")
    rules = [rule for start, attribute, rule in _RULES if name == attribute and short.startswith(start)]
    if name == "private_ip_address" and "private_ip_address_allocation" in beside:
        rules.append(DYNAMIC_ADDRESS)
    if name == "metadata" and "policy" in short:
        rules.append(AUDIT_STAMP)
    return tuple(rules)
