"""Declares `azurerm_function_app`, which azurerm 3 deprecated and 5 removed."""

from functools import partial

from azdrift.compare.schema import NoiseRule
from azdrift.model.documents import Json, JsonObject
from azdrift.readers.bodies import dig, text
from azdrift.readers.builtin.app_service import apps, site_config
from azdrift.readers.builtin.app_service.pieces import SITE, read_pieces, site_default, site_facts
from azdrift.readers.builtin.app_service.settings import (
    CONTENT_SHARE,
    DASHBOARD,
    RUNTIME_VERSION,
    STORAGE,
    STORAGE_KEY,
    app_settings,
    connection_part,
    from_setting,
)
from azdrift.readers.builtin.app_service.siblings import SOURCE_CONTROL
from azdrift.readers.builtin.app_service.stacks import DEFAULT_FRAMEWORK
from azdrift.readers.builtin.common import LOCATION, caseless
from azdrift.readers.fields import Field, Nested
from azdrift.readers.types import ResourceType

DEPLOYMENT_SOURCE = NoiseRule(
    "deployment-source",
    "The state names no source control type, and Azure sets one when a pipeline or repository deploys.",
    lambda difference, _: text(difference.declared) in ("", "none"),
)


def _certificate_mode(properties: Json) -> Json:
    return dig(properties, "clientCertMode") if dig(properties, "clientCertEnabled") else None


_CONFIG = (
    *site_config.SHARED,
    *site_config.SCALING,
    caseless("dotnet_framework_version", "@web.netFrameworkVersion", noise=(DEFAULT_FRAMEWORK,)),
    Field("java_version", "@web.javaVersion"),
    caseless("linux_fx_version", "@web.linuxFxVersion"),
    Field("min_tls_version", "@web.minTlsVersion", noise=(site_default("1.2"),)),
    caseless("scm_type", "@web.scmType", noise=(DEPLOYMENT_SOURCE,)),
    Field("use_32_bit_worker_process", "@web.use32BitWorkerProcess"),
)
_SOURCE_CONTROL = (
    Field("repo_url", "repoUrl"),
    Field("branch", "branch", default="main"),
    Field("manual_integration", "isManualIntegration"),
    Field("rollback_enabled", "deploymentRollbackEnabled"),
    Field("use_mercurial", "isMercurial"),
)


def _prepare(attributes: JsonObject) -> JsonObject:
    """Drops the source control block, with a made-up branch, that is recorded even with no repository."""
    sources = [source for source in attributes.get("source_control") or () if dig(source, "repo_url")]
    prepared = {"source_control": sources, "site_config": attributes.get("site_config") or [{}]}
    return attributes | {name: value for name, value in prepared.items() if name in attributes}


TYPES = (
    ResourceType(
        names=("azurerm_function_app",),
        source=SITE,
        parts=partial(read_pieces, ("web", "source", "settings", "strings", "auth")),
        facts=site_facts,
        fields=(
            *apps.SHARED,
            apps.AFFINITY,
            apps.MEMORY_QUOTA,
            LOCATION,
            caseless("app_service_plan_id", apps.PLAN),
            caseless("client_cert_mode", "properties", convert=_certificate_mode),
            caseless("os_type", "kind", convert=lambda kind: "linux" if "linux" in text(kind) else None),
            app_settings(hidden=(*CONTENT_SHARE, DASHBOARD), elsewhere=(RUNTIME_VERSION, STORAGE)),
            from_setting("version", RUNTIME_VERSION),
            from_setting("enable_builtin_logging", DASHBOARD, bool),
            from_setting("storage_account_name", STORAGE, connection_part("AccountName")),
            from_setting(
                "storage_connection_string", STORAGE, secret=True, superseded_by="storage_account_name"
            ),
            STORAGE_KEY,
            Nested("site_config", "", _CONFIG),
            Nested(
                "source_control",
                "@source",
                _SOURCE_CONTROL,
                when=lambda source: dig(source, "repoUrl"),
                claimed_as=SOURCE_CONTROL,
            ),
        ),
        prepare=_prepare,
    ),
)
