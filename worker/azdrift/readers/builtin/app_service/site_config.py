"""Declares the attributes of `site_config`, except the application stack and the restrictions."""

from collections.abc import Mapping

from azdrift.compare.schema import Difference, NoiseRule
from azdrift.model.documents import Json, JsonObject, objects
from azdrift.readers.bodies import dig, text
from azdrift.readers.builtin.app_service.pieces import site_default
from azdrift.readers.builtin.app_service.restrictions import RESTRICTIONS
from azdrift.readers.builtin.app_service.settings import APPLICATION_INSIGHTS, EVICTION_TIME
from azdrift.readers.builtin.common import caseless, caseless_set
from azdrift.readers.fields import Field, Nested

_DEFAULT_DOCUMENTS = [
    "Default.htm",
    "Default.html",
    "Default.asp",
    "index.htm",
    "index.html",
    "iisstart.htm",
    "default.aspx",
    "index.php",
]


def _is_default_application(difference: Difference, _facts: Mapping[str, Json]) -> bool:
    application, declared = difference.live, difference.declared_block
    if declared.get("virtual_application") or application is None:
        return False
    # Preloading follows `always_on`. azurerm 3, known by `auto_heal_enabled`, expected it to be on.
    preload = (bool(difference.live_block.get("always_on")), "auto_heal_enabled" in declared or None)
    return (
        (application["virtual_path"], text(application["physical_path"])) == ("/", "site\\wwwroot")
        and not application["virtual_directory"]
        and bool(application["preload"]) in preload
    )


DEFAULT_APPLICATION = NoiseRule(
    "default-virtual-application",
    "Every Windows site has this application at its root.",
    _is_default_application,
)

# The older function app has these too, under the same names.
SHARED = (
    *RESTRICTIONS,
    Field("always_on", "@web.alwaysOn"),
    caseless("auto_swap_slot_name", "@web.autoSwapSlotName"),
    caseless("ftps_state", "@web.ftpsState"),
    Field("health_check_path", "@web.healthCheckPath"),
    Field("http2_enabled", "@web.http20Enabled"),
    Field("vnet_route_all_enabled", "@web.vnetRouteAllEnabled"),
    Field("websockets_enabled", "@web.webSocketsEnabled"),
    Nested(
        "cors",
        "@web.cors",
        (
            caseless_set("allowed_origins", "allowedOrigins"),
            Field("support_credentials", "supportCredentials"),
        ),
    ),
)
SCALING = (
    Field("app_scale_limit", "@web.functionAppScaleLimit", noise=(site_default(200),)),
    Field("elastic_instance_minimum", "@web.minimumElasticInstanceCount"),
    Field("pre_warmed_instance_count", "@web.preWarmedInstanceCount"),
    Field("runtime_scale_monitoring_enabled", "@web.functionsRuntimeScaleMonitoringEnabled"),
)
_ANY_APP = (
    *SHARED,
    EVICTION_TIME,
    Field("api_definition_url", "@web.apiDefinition.url"),
    caseless("api_management_api_id", "@web.apiManagementConfig.id"),
    Field("app_command_line", "@web.appCommandLine"),
    caseless("container_registry_managed_identity_client_id", "@web.acrUserManagedIdentityID"),
    Field("container_registry_use_managed_identity", "@web.acrUseManagedIdentityCreds"),
    Field(
        "default_documents",
        "@web.defaultDocuments",
        noise=(site_default(_DEFAULT_DOCUMENTS), site_default([*_DEFAULT_DOCUMENTS, "hostingstart.html"])),
    ),
    caseless("load_balancing_mode", "@web.loadBalancing", default="LeastRequests"),
    caseless("managed_pipeline_mode", "@web.managedPipelineMode", default="Integrated"),
    caseless("minimum_tls_cipher_suite", "@web.minTlsCipherSuite"),
    Field("minimum_tls_version", "@web.minTlsVersion", noise=(site_default("1.2"),)),
    Field("scm_minimum_tls_version", "@web.scmMinTlsVersion", noise=(site_default("1.2"),)),
    Field("remote_debugging_enabled", "@web.remoteDebuggingEnabled"),
    caseless("remote_debugging_version", "@web.remoteDebuggingVersion"),
    Field("use_32_bit_worker", "@web.use32BitWorkerProcess"),
    Field("worker_count", "@web.numberOfWorkers", noise=(site_default(1),)),
)

FUNCTION_APP_CONFIG = (
    *_ANY_APP,
    *SCALING,
    *APPLICATION_INSIGHTS,
    Nested(
        "app_service_logs",
        "@logs.httpLogs.fileSystem",
        (Field("disk_quota_mb", "retentionInMb"), Field("retention_period_days", "retentionInDays")),
        when=lambda logs: dig(logs, "enabled"),
    ),
)


def _status_codes(triggers: Json) -> list[JsonObject]:
    """Joins the single codes and the ranges, which ARM lists apart."""
    single = objects(dig(triggers, "statusCodes"))
    return [
        *(code | {"statusCodes": text(dig(code, "status"))} for code in single),
        *objects(dig(triggers, "statusCodesRange")),
    ]


_RATE = (Field("count", "count"), Field("interval", "timeInterval"))
_SLOW_REQUEST = (*_RATE, Field("time_taken", "timeTaken"), Field("path", "path"))
_TRIGGER = (
    Field("private_memory_kb", "privateBytesInKB"),
    Nested("requests", "requests", _RATE),
    Nested("slow_request", "slowRequests", _SLOW_REQUEST),
    Nested("slow_request_with_path", "slowRequestsWithPath", _SLOW_REQUEST, key="path"),
    Nested(
        "status_code",
        "",
        (
            *_RATE,
            Field("status_code_range", "statusCodes"),
            Field("path", "path"),
            Field("sub_status", "subStatus"),
            Field("win32_status_code", "win32Status"),
        ),
        convert=_status_codes,
        key="status_code_range",
    ),
)
_ACTION = (
    caseless("action_type", "actionType"),
    Field("minimum_process_execution_time", "minProcessExecutionTime"),
    Nested("custom_action", "customAction", (Field("executable", "exe"), Field("parameters", "parameters"))),
)
_PATHS = (Field("virtual_path", "virtualPath"), caseless("physical_path", "physicalPath"))

WEB_APP_CONFIG = (
    *_ANY_APP,
    Field("local_mysql_enabled", "@web.localMySqlEnabled"),
    Field("auto_heal_enabled", "@web.autoHealEnabled"),
    Nested(
        "auto_heal_setting",
        "@web.autoHealRules",
        (Nested("trigger", "triggers", _TRIGGER), Nested("action", "actions", _ACTION)),
    ),
    Nested(
        "handler_mapping",
        "@web.handlerMappings",
        (
            caseless("extension", "extension"),
            Field("script_processor_path", "scriptProcessor"),
            Field("arguments", "arguments"),
        ),
        key="extension",
    ),
    Nested(
        "virtual_application",
        "@web.virtualApplications",
        (
            *_PATHS,
            Field("preload", "preloadEnabled"),
            Nested("virtual_directory", "virtualDirectories", _PATHS, key="virtual_path"),
        ),
        key="virtual_path",
        noise=(DEFAULT_APPLICATION,),
    ),
)
