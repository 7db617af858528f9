"""Counts, sizes and versions that Azure moves by itself, once a resource is set to let it."""

import re

from azdrift.compare.edits import Edit, Side, listed, setting_in, text_of
from azdrift.compare.matching import (
    ON,
    Excuse,
    Types,
    globs_hold,
)
from azdrift.compare.values import first_member, members
from azdrift.model.documents import Json
from azdrift.rules.evidence import RuleEvidence

# The types that an autoscale setting can target.
_SCALED = Types(
    "*virtual_machine_scale_set *service_plan api_management kusto_cluster servicebus_namespace"
    " eventhub_cluster signalr_service web_pubsub* stream_analytics_job spring_cloud_*_deployment",
    "compute/virtualmachinescalesets web/serverfarms apimanagement/service apimanagement/gateways"
    " kusto/clusters servicebus/namespaces eventhub/clusters signalrservice/* streamanalytics/streamingjobs*"
    " appplatform/spring/apps/deployments machinelearningservices/*/onlineendpoints/deployments",
)
_SELF_SCALING = Types(
    "kusto_cluster application_gateway synapse_spark_pool hdinsight_*_cluster",
    "kusto/clusters network/applicationgateways synapse/workspaces/bigdatapools hdinsight/clusters",
)
_COSMOS = Types("cosmosdb_*", "documentdb/databaseaccounts/*")
_PLANS = Types("service_plan", "web/serverfarms")
_CLUSTERS = Types("kubernetes_cluster*", "containerservice/managedclusters*")
_EVENT_HUBS = Types("eventhub_namespace", "eventhub/namespaces")
_DATABASES = Types("postgresql_* mysql_*", "dbforpostgresql/* dbformysql/*")
_CACHES = Types("redis_cache", "cache/redis")

_VERSION = re.compile(r"(\d{1,9})\.(\d{1,9})(?:\.(\d{1,9}))?")
# The tier that comes with each size of a PostgreSQL disk: the least size in GiB, then the tier.
_DISK_TIERS = (
    *((32, "p4"), (64, "p6"), (128, "p10"), (256, "p15"), (512, "p20"), (1024, "p30")),
    *((2048, "p40"), (4095, "p50"), (8192, "p60"), (16384, "p70"), (32767, "p80")),
)
_FREE_IOPS_PER_GB = 3
_GROWN = "It is set to grow by itself, and has grown within its limit."
_GROWS = {"auto_grow_enabled auto_grow storage_autogrow": ON}


def _number(value: Json) -> float:
    """Returns a whole number, even one that an azapi body quotes, and 0 for anything else."""
    return float(value) if text_of(value).isdecimal() else 0


def _is_between(least: Json, edit: Edit, most: Json) -> bool:
    return _number(least) <= _number(edit.live) <= _number(most)


def _is_count(edit: Edit) -> bool:
    """Tells whether only a count changed. API Management has a tier before it, as in Premium_2."""
    tiers = {text_of(side).lower().rpartition("_")[0] for side in (edit.declared, edit.live)}
    return len(tiers) == 1 and _count(edit).isdecimal()


def _count(edit: Edit) -> str:
    return text_of(edit.live).rpartition("_")[2]


def _is_within_own_bounds(edit: Edit) -> bool:
    block = first_member(edit.new("optimized_auto_scale autoscale_configuration auto_scale autoscale"))
    # HDInsight keeps its bounds in a block of their own.
    block = first_member(block.get("capacity") or block)
    least, most = (
        [value for name, value in block.items() if name.startswith(start)] for start in ("min", "max")
    )
    is_on = block.get("enabled", block.get("isEnabled", True))
    return bool(is_on and least and most and _is_between(least[0], edit, most[0]))


def _is_autoscale_throughput(edit: Edit) -> bool:
    """Tells whether the throughput is where Cosmos DB scales it, from a tenth of the maximum upwards."""
    most = _number(setting_in(members(edit.new("autoscale_settings")), "max_throughput"))
    return 0 < most / 10 <= _number(edit.live) <= most


def _scales_itself(edit: Edit) -> bool:
    sku, most = text_of(edit.new("sku_name name")), edit.new("maximum_elastic_worker_count")
    elastic = globs_hold(("EP?", "WS?"), sku) or edit.new(
        "premium_plan_auto_scale_enabled elastic_scale_enabled"
    )
    return globs_hold(("Y?", "FC?"), sku) or bool(elastic and (not most or _is_between(0, edit, most)))


def _version(value: Json) -> list[int]:
    found = _VERSION.fullmatch(text_of(value))
    return [int(number) for number in found.groups("0")] if found else []


def _is_within_channel(edit: Edit, channel: Json) -> bool:
    same_minor = _version(edit.live)[:2] == _version(edit.declared)[:2]
    return channel in ("stable", "rapid") or (channel == "patch" and same_minor)


def _gigabytes(setting: Side) -> float:
    return _number(setting("size_gb storage_size_gb")) or _number(setting("storage_mb")) / 1024


def _follows_growth(edit: Edit) -> bool:
    size = _gigabytes(edit.new)
    growth = size - _gigabytes(edit.old)
    if edit.place.endswith("iops"):
        return 0 < _number(edit.live) - _number(edit.declared) <= _FREE_IOPS_PER_GB * growth
    return growth > 0 and [tier for least, tier in _DISK_TIERS if size >= least][-1:] == [*listed(edit.live)]


NOISE = (
    Excuse(
        "elastic-workers",
        "The plan adds and removes workers by itself, up to its maximum.",
        _PLANS.at({"worker_count": "sku.capacity"}, when=_scales_itself),
    ),
    Excuse(
        "autoscaled",
        "The count is within the bounds of an enabled autoscale setting, or of the resource's own.",
        _SELF_SCALING.at(
            {"sku.capacity node_count target_instance_count": "sku.capacity nodeCount targetInstanceCount"},
            when=_is_within_own_bounds,
        ),
    ),
    Excuse(
        "autoscaled",
        "The throughput is within the range of its autoscale maximum.",
        _COSMOS.at({"throughput": "throughput"}, when=_is_autoscale_throughput),
    ),
    Excuse(
        "autoscaled",
        "The count is within the autoscaler's bounds.",
        _CLUSTERS.at(
            {"node_count": "count"},
            where={"auto_scaling_enabled enable_auto_scaling": ON},
            when=lambda edit: _is_between(edit.new("min_count"), edit, edit.new("max_count")),
        ),
    ),
    Excuse(
        "upgrade-channel",
        "The cluster's upgrade channel moves to such a version by itself.",
        _CLUSTERS.at(
            {"kubernetes_version orchestrator_version": "kubernetesVersion orchestratorVersion"},
            when=lambda edit: [] < _version(edit.declared) <= _version(edit.live),
        ),
        RuleEvidence.UPGRADE_CHANNEL,
        _is_within_channel,
    ),
    Excuse(
        "upgrade-channel",
        "Azure moves it within its major version.",
        _CACHES.at(
            {"redis_version": "redisVersion"},
            when=lambda edit: (
                len({text_of(side).partition(".")[0] for side in (edit.declared, edit.live)}) == 1
            ),
        ),
    ),
    Excuse(
        "auto-grown",
        _GROWN,
        _EVENT_HUBS.at(
            {"capacity": "sku.capacity"},
            where={"auto_inflate_enabled is_auto_inflate_enabled": ON},
            when=lambda edit: _is_between(edit.declared, edit, edit.new("maximum_throughput_units")),
        ),
    ),
    Excuse(
        "auto-grown",
        _GROWN,
        _DATABASES.at(
            {"storage_mb size_gb": "storageSizeGB storageMB"},
            where=_GROWS,
            when=lambda edit: _number(edit.live) > _number(edit.declared),
        ),
    ),
    Excuse(
        "auto-grown",
        "It follows the size of storage that has grown by itself.",
        _DATABASES.at({"storage_tier iops": "storage.tier storage.iops"}, where=_GROWS, when=_follows_growth),
    ),
    # This one comes last, since it alone of the rules for a count needs a read.
    Excuse(
        "autoscaled",
        "The count is within the bounds of an enabled autoscale setting.",
        _SCALED.at(
            {
                "instances worker_count instance_count": "sku.capacity",
                "^capacity sku.capacity ^sku_name": "sku.capacity",
                "streaming_units": "streamingUnits",
            },
            when=lambda edit: _is_count(edit) and not edit.place.startswith("additional"),
        ),
        RuleEvidence.AUTOSCALE_BOUNDS,
        lambda edit, bounds: any(
            _number(least) <= int(_count(edit)) <= _number(most) for least, most in bounds
        ),
    ),
)
