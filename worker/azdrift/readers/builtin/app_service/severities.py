"""What exposes an app is high. What only releases another version of it is low."""

from typing import Any

from azdrift.compare.severity import SeverityRule
from azdrift.model.findings import Severity
from azdrift.readers.builtin.app_service.swaps import MARK, SWAPPED_AT_TOP, SWAPPED_IN_CONFIG

_APPS = ("azurerm_*function_app", "azurerm_*function_app_slot", "azurerm_*_web_app", "azurerm_*_web_app_slot")
_STACK = "site_config.application_stack"
_IMAGES = tuple(
    f"{_STACK}.{name}"
    for name in ("docker_image_name", "docker_image", "docker_container_name", "docker.image_name")
)
_RUNTIME = ("site_config.linux_fx_version",)
_PACKAGES = tuple(f"app_settings.{name}" for name in ("WEBSITE_RUN_FROM_PACKAGE", "WEBSITE_RUN_FROM_ZIP"))
_RULES = ("site_config.ip_restriction", "site_config.scm_ip_restriction")
_AUTHENTICATION = ("auth_settings", "auth_settings_v2")
# An image less its tag or digest. A colon that a slash follows is a registry's port.
_REPOSITORY = r"^(?:[^@]*/)?[^:@]+"
_ROLLBACK = "This looks like an application release. The next terraform apply would roll it back."


def _release(**conditions: Any) -> SeverityRule:
    why = "Another version of the application was released."
    return SeverityRule(
        name="application-release", severity=Severity.LOW, why=why, types=_APPS, note=_ROLLBACK, **conditions
    )


def _swap(name: str, path: str) -> SeverityRule:
    return SeverityRule(
        name="slot-swap",
        severity=Severity.LOW,
        why="A slot swap exchanged these values.",
        types=_APPS,
        paths=(path,),
        where={MARK: (name,)},
        note=_ROLLBACK,
    )


def _high(name: str, why: str, *paths: str, **conditions: Any) -> SeverityRule:
    return SeverityRule(name=name, severity=Severity.HIGH, why=why, types=_APPS, paths=paths, **conditions)


_OTHER_CODE = ("code-source-changed", "The app now runs code from another image, registry or host.")
_OPENED = ("firewall-opened", "The app's access restrictions may admit more than they did.")
_WEAKER_SIGN_IN = ("authentication-weakened", "The app's authentication was switched off or admits others.")
_CLEAR_TEXT = ("plain-text-allowed", "The app now takes connections without TLS.")

SEVERITIES = (
    _release(paths=(f"{_STACK}.*_tag",), declared=("?*",), live=("?*",)),
    _release(paths=_IMAGES, unchanged_part=_REPOSITORY),
    _release(paths=_RUNTIME, declared=("docker|*",), unchanged_part=_REPOSITORY),
    _release(paths=_PACKAGES, unchanged_part=r"^https?://[^/?]+"),
    _high(*_OTHER_CODE, *_PACKAGES, declared=("http*",), live=("http*",)),
    _release(paths=_PACKAGES, live=("?*",)),
    # Deployment tasks add this one beside the package.
    _release(paths=("app_settings.WEBSITE_ENABLE_SYNC_UPDATE_SITE",), declared=("",)),
    _high(*_OTHER_CODE, *_IMAGES, f"{_STACK}.*registry_url", "source_control.repo_url", live=("?*",)),
    _high(*_OTHER_CODE, "app_settings.DOCKER_REGISTRY_SERVER_URL", live=("?*",)),
    _high(*_OTHER_CODE, *_RUNTIME, live=("docker|*", "compose|*", "kube|*")),
    *(_swap(name, name) for name in SWAPPED_AT_TOP),
    *(_swap(name, f"site_config.{name}") for name in SWAPPED_IN_CONFIG),
    _high(
        "tls-lowered", "The app accepts an older version of TLS.", "site_config.*tls_version", lowered=True
    ),
    _high(*_CLEAR_TEXT, "https_only", "auth_settings_v2.require_https", live=("false",)),
    _high(*_CLEAR_TEXT, "site_config.ftps_state", live=("AllAllowed",)),
    _high(
        "public-access",
        "The app can be reached from public networks.",
        "public_network_access_enabled",
        live=("true",),
    ),
    SeverityRule(
        name="description",
        severity=Severity.LOW,
        why="Only a rule's description changed.",
        types=_APPS,
        paths=tuple(f"{rules}.*.description" for rules in _RULES),
    ),
    SeverityRule(
        name="open-to-internet",
        severity=Severity.CRITICAL,
        why="A rule now lets traffic in from the Internet.",
        types=_APPS,
        paths=_RULES,
        where={"action": ("Allow",), "ip_address": ("Any", "*/0", "*/0,*", "*/1", "*/1,*")},
    ),
    _high(*_OPENED, "site_config.*default_action", live=("Allow",)),
    _high(*_OPENED, "site_config.*default_action", declared=("Deny",)),
    _high(*_OPENED, "site_config.scm_use_main_ip_restriction", live=("false",)),
    _high(*_OPENED, *_RULES, where={"action": ("Allow",)}),
    # Removing a rule that allows is opening too: with the last one gone, a site admits everyone.
    _high(*_OPENED, *_RULES, was={"action": ("?*",)}),
    _high(*_OPENED, *(f"{rules}.*.headers" for rules in _RULES)),
    # A lone ? stands for *, the one origin of a single character.
    _high(
        "any-origin",
        "Pages from any origin may now call the app.",
        "site_config.cors.allowed_origins",
        live=("?",),
    ),
    _high(*_WEAKER_SIGN_IN, "auth_settings.enabled", "auth_settings_v2.auth_enabled", live=("false",)),
    _high(
        *_WEAKER_SIGN_IN,
        "auth_settings_v2.require_authentication",
        "client_certificate_enabled",
        live=("false",),
    ),
    _high(*_WEAKER_SIGN_IN, "auth_settings*.unauthenticated_*", live=("AllowAnonymous",)),
    _high(*_WEAKER_SIGN_IN, *_AUTHENTICATION, declared=("{…}",), live=("",)),
    _high(
        *_WEAKER_SIGN_IN,
        "auth_settings_v2.excluded_paths",
        "client_certificate_exclusion_paths",
        live=("?*",),
    ),
    _high(
        *_WEAKER_SIGN_IN,
        *(f"auth_settings*.{name}" for name in ("*allowed_*", "client_id", "issuer", "tenant_auth_endpoint")),
        "auth_settings_v2.custom_oidc_v2",
    ),
    _high(
        *_WEAKER_SIGN_IN,
        "client_certificate_mode",
        declared=("Required",),
        was={"client_certificate_enabled": ("true",)},
    ),
    _high(*_WEAKER_SIGN_IN, "client_cert_mode", declared=("Required",)),
    _high(
        "basic-authentication-enabled",
        "A password is now enough to deploy to the app.",
        "*_publish_basic_authentication_enabled",
        live=("true",),
    ),
    _high(
        "remote-debugging",
        "A debugger can now attach to the app.",
        "site_config.remote_debugging_enabled",
        live=("true",),
    ),
)
