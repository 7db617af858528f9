"""Declares Linux and Windows function apps and web apps, and their slots."""

from collections.abc import Iterator
from functools import partial

from azdrift.model.documents import Json, JsonObject
from azdrift.readers.bodies import dig, text
from azdrift.readers.builtin.app_service import authentication, features, settings, site_config, stacks
from azdrift.readers.builtin.app_service.pieces import SITE, block_of, read_pieces, site_facts
from azdrift.readers.builtin.common import IDENTITY, LOCATION, PUBLIC_ACCESS, TAGS, caseless
from azdrift.readers.fields import Field, Fields, Nested
from azdrift.readers.types import ResourceType

_PIECES = (
    "web",
    "logs",
    "sticky",
    "ftp",
    "scm",
    "settings",
    "strings",
    "mounts",
    "backup",
    "auth",
    "auth_v2",
)

PLAN = "properties.serverFarmId"
AFFINITY = Field("client_affinity_enabled", "properties.clientAffinityEnabled")
MEMORY_QUOTA = Field("daily_memory_time_quota", "properties.dailyMemoryTimeQuota")
# The older function app has these too, under the same names.
SHARED = (
    TAGS,
    IDENTITY,
    Field("enabled", "properties.enabled"),
    Field("https_only", "properties.httpsOnly"),
    caseless(
        "key_vault_reference_identity_id", "properties.keyVaultReferenceIdentity", default="SystemAssigned"
    ),
    authentication.AUTH_V1,
    features.CONNECTION_STRINGS,
)
_ANY_APP = (
    *SHARED,
    Field("client_certificate_enabled", "properties.clientCertEnabled"),
    caseless("client_certificate_mode", "properties.clientCertMode"),
    Field("client_certificate_exclusion_paths", "properties.clientCertExclusionPaths"),
    PUBLIC_ACCESS,
    caseless("virtual_network_subnet_id", "properties.virtualNetworkSubnetId"),
    Field("virtual_network_backup_restore_enabled", "properties.vnetBackupRestoreEnabled"),
    # Windows web apps have the second name, and all others the first.
    Field("vnet_image_pull_enabled", "properties.vnetImagePullEnabled"),
    Field("virtual_network_image_pull_enabled", "properties.vnetImagePullEnabled"),
    Field("ftp_publish_basic_authentication_enabled", "@ftp.allow", default=True),
    Field("webdeploy_publish_basic_authentication_enabled", "@scm.allow", default=True),
    authentication.AUTH_V2,
    features.BACKUP,
    features.MOUNTS,
)
_FUNCTION_APP = (*_ANY_APP, *settings.FUNCTION_APP_SETTINGS, MEMORY_QUOTA)
_WEB_APP = (*_ANY_APP, AFFINITY, features.LOGS)

_NOT_COMPARED = {
    **authentication.NOT_COMPARED,
    "zip_deploy_file": "It names a file on the machine that ran Terraform.",
    "content_share_force_disabled": "It tells the provider what to write, and Azure has no such value.",
}


def _slot_plan(body: JsonObject) -> Json:
    """Returns a slot's plan, unless it is the app's and the state does not name it."""
    plan = dig(body, PLAN)
    inherited = text(plan) == text(dig(body, f"@app.{PLAN}"))
    return None if inherited and not body["@declared"].get("service_plan_id") else plan


def _app_and_slot(
    name: str, fields: Fields, config: Fields, stack: stacks.RuntimeStack, *more_pieces: str
) -> Iterator[ResourceType]:
    def prepare(attributes: JsonObject) -> JsonObject:
        declared = block_of(attributes, "site_config")
        return attributes | {"site_config": [stack.prepare(declared)]}

    def site_type(type_name: str, own: Fields) -> ResourceType:
        return ResourceType(
            names=(type_name,),
            source=SITE,
            parts=partial(read_pieces, (*_PIECES, *more_pieces)),
            facts=site_facts,
            fields=(*fields, *own, Nested("site_config", "", (*config, *stack.fields))),
            prepare=prepare,
            not_compared=_NOT_COMPARED,
        )

    yield site_type(name, (LOCATION, caseless("service_plan_id", PLAN), features.STICKY_SETTINGS))
    yield site_type(f"{name}_slot", (caseless("service_plan_id", "", convert=_slot_plan),))


TYPES = (
    *_app_and_slot(
        "azurerm_linux_function_app",
        _FUNCTION_APP,
        site_config.FUNCTION_APP_CONFIG,
        stacks.LINUX_FUNCTION_STACK,
    ),
    *_app_and_slot(
        "azurerm_windows_function_app",
        _FUNCTION_APP,
        site_config.FUNCTION_APP_CONFIG,
        stacks.WINDOWS_FUNCTION_STACK,
    ),
    *_app_and_slot(
        "azurerm_linux_web_app",
        (*_WEB_APP, settings.LINUX_WEB_APP_SETTINGS),
        site_config.WEB_APP_CONFIG,
        stacks.LINUX_WEB_STACK,
    ),
    *_app_and_slot(
        "azurerm_windows_web_app",
        (*_WEB_APP, settings.WINDOWS_WEB_APP_SETTINGS),
        site_config.WEB_APP_CONFIG,
        stacks.WINDOWS_WEB_STACK,
        "metadata",
    ),
)
