"""App Service and containers. What exposes an app is high, and releasing another version of it is low."""

import re
from collections.abc import Callable

from azdrift.compare.direction import gains
from azdrift.compare.edits import Edit, text_of
from azdrift.compare.matching import (
    A_BLOCK,
    NOTHING,
    OFF,
    ON,
    SOMETHING,
    Excuse,
    Types,
    globs_hold,
)
from azdrift.compare.severity import high, likely, low
from azdrift.compare.values import first_member, members
from azdrift.model.documents import Json, member
from azdrift.model.paths import Key, name_of
from azdrift.rules.evidence import Certificate, RuleEvidence

_APPS = Types("*function_app *function_app_slot *_web_app *_web_app_slot", "web/sites web/sites/*")
_RESTRICTED = Types(f"{_APPS.terraform} container_app", f"{_APPS.arm} app/containerapps")

# A slot swap exchanges these. Network, TLS, authentication and scale settings stay with their slot.
_SWAPPED = {
    "app_settings connection_string": "appSettings connectionStrings",
    "app_command_line": "appCommandLine",
    "application_insights_connection_string application_insights_key": "appSettings",
    "application_stack linux_fx_version": "*FxVersion",
    "use_32_bit_worker websockets_enabled": "use32BitWorkerProcess webSocketsEnabled",
}

_IMAGES = {
    "docker_image_name docker_image docker_container_name docker.image_name linux_fx_version": "*FxVersion"
}
_PACKAGES = {
    f"app_settings.{name}": f"appSettings.{name}"
    for name in ("WEBSITE_RUN_FROM_PACKAGE", "WEBSITE_RUN_FROM_ZIP")
}
_SYNC, _REGISTRY = "WEBSITE_ENABLE_SYNC_UPDATE_SITE", "DOCKER_REGISTRY_SERVER_URL"
# An image without its tag or digest. A colon that a slash follows is a registry's port.
_REPOSITORY = r"^(?:[^@]*/)?[^:@]+"
ROLLBACK = "This looks like an application release. The next terraform apply would roll it back."

_CONTAINERS = Types(
    "container_app container_app_job container_group",
    "app/containerapps app/jobs containerinstance/containergroups",
)
_CONTAINER_IMAGES = {"container.image init_container.image": "containers.image initContainers.image"}

_HOST_NAMES = Types(
    "app_service*_custom_hostname_binding", "web/sites web/sites/slots web/sites/*hostnamebindings"
)


def _keeps(pattern: str) -> Callable[[Edit], bool]:
    """Returns a test that the part of a value which the pattern finds has stayed the same."""

    def test(edit: Edit) -> bool:
        before, after = (re.search(pattern, text_of(value).lower()) for value in (edit.declared, edit.live))
        return before is not None and after is not None and before[0] == after[0]

    return test


def _is_image(edit: Edit) -> bool:
    """Tells whether the live value is a container image. An FxVersion can also name a language runtime."""
    is_runtime = edit.place.endswith(("fxversion", "fx_version"))
    return globs_hold(("docker|*", "compose|*", "kube|*") if is_runtime else SOMETHING, edit.live)


def is_another_tag(edit: Edit) -> bool:
    if edit.place.endswith("_tag"):
        return bool(edit.declared and edit.live)
    return _is_image(edit) and _keeps(_REPOSITORY)(edit)


def _was_swapped(edit: Edit, other_slot: Json) -> bool:
    """Tells whether the declared value is now found in the other slot."""
    there = other_slot
    for step in edit.path:
        if isinstance(step, Key) and isinstance(there, list):
            there = {text_of(item.get("name")): item for item in members(there)}
        there = member(first_member(there), name_of(step))
    return _is_found(edit.declared, there)


def _is_found(declared: Json, there: Json) -> bool:
    if isinstance(declared, dict):
        return all(_is_found(value, first_member(there).get(name)) for name, value in declared.items())
    return bool(declared == there or not (declared or there))


def _had_settings(edit: Edit) -> bool:
    """Tells whether authentication was on before. Switching it on adds settings that weaken nothing."""
    return any(declared for declared, _ in edit.holders[:2]) and edit.old("auth_enabled enabled") is not False


def _in_use(edit: Edit, certificates: list[Certificate]) -> list[Certificate]:
    thumbprint = text_of(edit.new("thumbprint")).lower()
    return [one for one in certificates if thumbprint and one.thumbprint == thumbprint]


def _was_renewed(edit: Edit, certificates: list[Certificate]) -> bool:
    """Tells whether Azure renewed the certificate in place. If the old one still exists, someone switched."""
    host = edit.member_name or edit.resource.id.rpartition("/")[2]
    return all(one.thumbprint != text_of(edit.declared).lower() for one in certificates) and any(
        one.renews_itself and one.is_bound is not False and one.hosts and globs_hold(tuple(one.hosts), host)
        for one in _in_use(edit, certificates)
    )


NOISE = (
    Excuse(
        "idle-debugger-version",
        "Remote debugging is off, and Azure moves its version on as Visual Studio releases retire.",
        _APPS.at(
            {"remote_debugging_version": "remoteDebuggingVersion"},
            where={"remote_debugging_enabled": ("", "false")},
            when=lambda edit: text_of(edit.live).lower() > text_of(edit.declared).lower(),
        ),
    ),
    Excuse(
        "certificate-renewed",
        "App Service renewed the host name's managed or Key Vault certificate.",
        _HOST_NAMES.at({"thumbprint": "thumbprint"}, declared=SOMETHING, live=SOMETHING),
        RuleEvidence.CERTIFICATES,
        _was_renewed,
    ),
    Excuse(
        "certificate-binding",
        "A separate resource binds this certificate, and the host name's copy lags behind.",
        _HOST_NAMES.at({"thumbprint ssl_state": "thumbprint sslState"}),
        RuleEvidence.CERTIFICATES,
        lambda edit, certificates: any(one.is_bound for one in _in_use(edit, certificates)),
    ),
)

RELEASE = ("application-release", "Another version of the application was released.")
OTHER_CODE = ("code-source-changed", "The app now runs code from another image, registry or host.")

SEVERITIES = (
    low(
        *RELEASE,
        _APPS.at(_IMAGES | {"docker_*_tag image_tag": "*FxVersion"}, when=is_another_tag),
        _APPS.at(_PACKAGES, when=_keeps(r"^https?://[^/?]+")),
        _APPS.at(_PACKAGES, live=SOMETHING, when=lambda edit: not _keeps("^http")(edit)),
        # Deployment tasks add this one beside the package.
        _APPS.at({f"app_settings.{_SYNC}": f"appSettings.{_SYNC}"}, declared=NOTHING),
        note=ROLLBACK,
    ),
    high(
        *OTHER_CODE,
        _APPS.at(_PACKAGES, live=("http*",)),
        _APPS.at(_IMAGES, when=_is_image),
        _APPS.at(
            {
                f"*registry_url app_settings.{_REGISTRY}": f"appSettings.{_REGISTRY}",
                "source_control.repo_url": "repoUrl",
            },
            live=SOMETHING,
        ),
    ),
    likely(
        "slot-swap",
        "A slot swap exchanged these values.",
        _APPS.at(_SWAPPED),
        RuleEvidence.OTHER_SLOT,
        _was_swapped,
        note=ROLLBACK,
    ),
    high(
        "plain-text-allowed",
        "The app now takes connections without TLS.",
        _APPS.at({"https_only require_https": "httpsOnly requireHttps"}, live=OFF),
        _APPS.at({"ftps_state": "ftpsState"}, live=("AllAllowed",)),
    ),
    low(
        "description",
        "Only a rule's description changed.",
        _RESTRICTED.at({"*restriction.description": "*Restrictions.description"}),
    ),
    high(
        "authentication-weakened",
        "The app's authentication was switched off or admits others.",
        _APPS.at(
            {
                "auth_settings.enabled auth_enabled": "siteAuthEnabled platform.enabled",
                "require_authentication": "requireAuthentication",
                "client_certificate_enabled": "clientCertEnabled",
            },
            live=OFF,
        ),
        _APPS.at(
            {"unauthenticated_*": "unauthenticatedClientAction"}, live=("AllowAnonymous",), when=_had_settings
        ),
        _APPS.at({"auth_settings*": "identityProviders"}, declared=A_BLOCK, live=NOTHING),
        _APPS.at(
            {
                "excluded_paths *_exclusion_paths": "excludedPaths clientCertExclusionPaths",
                "allowed_audiences": "allowedAudiences",
                "allowed_external_redirect_urls": "allowedExternalRedirectUrls",
                "client_id issuer tenant_auth_endpoint": "clientId issuer openIdIssuer",
                "custom_oidc_v2": "customOpenIdConnectProviders",
            },
            live=SOMETHING,
            when=lambda edit: _had_settings(edit) and gains(edit),
        ),
        # Each of these lists admits everyone while it is empty.
        _APPS.at(
            {
                "allowed_applications": "allowedApplications",
                "*allowed_groups allowed_identities": "allowedGroups allowedPrincipals",
                "jwt_allowed_client_applications": "allowedClientApplications",
            },
            declared=SOMETHING,
            when=lambda edit: not edit.live or gains(edit),
        ),
        _APPS.at(
            {"client_certificate_mode client_cert_mode": "clientCertMode"},
            declared=("Required",),
            was={"client_certificate_enabled client_cert_enabled": ("true", "")},
        ),
    ),
    high(
        "basic-authentication-enabled",
        "A password is now enough to deploy to the app.",
        _APPS.at({"*_publish_basic_authentication_enabled": "allow"}, live=ON),
    ),
    high(
        "remote-debugging",
        "A debugger can now attach to the app.",
        _APPS.at({"remote_debugging_enabled": "remoteDebuggingEnabled"}, live=ON),
    ),
    low(
        *RELEASE,
        _CONTAINERS.at(_CONTAINER_IMAGES, when=is_another_tag),
        # Each release of a container app is a revision, which a pipeline may name.
        _CONTAINERS.at({"template.revision_suffix": "template.revisionSuffix"}),
        note=ROLLBACK,
    ),
    high(*OTHER_CODE, _CONTAINERS.at(_CONTAINER_IMAGES, live=SOMETHING)),
)
