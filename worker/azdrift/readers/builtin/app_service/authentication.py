"""Declares App Service authentication in its two versions. A site uses one, and Azure may show both."""

from collections.abc import Mapping

from azdrift.compare.schema import Difference, NoiseRule, Shape
from azdrift.model.documents import Json, JsonObject
from azdrift.readers.bodies import dig
from azdrift.readers.builtin.app_service.pieces import if_enabled, named
from azdrift.readers.builtin.common import caseless, caseless_set
from azdrift.readers.fields import Field, Nested


def _is_off(difference: Difference, _facts: Mapping[str, Json]) -> bool:
    settings = difference.declared or difference.live or {}
    return not (settings.get("enabled") or settings.get("auth_enabled"))


def _is_other_version(difference: Difference, facts: Mapping[str, Json]) -> bool:
    if difference.declared is not None:
        return False
    if difference.path == ("auth_settings",):
        return bool(facts["auth_version"] == "v2")
    return bool(facts["auth_version"] != "v2" and facts["declares_auth_v1"])


_NOISE = (
    NoiseRule("authentication-off", "Authentication is off, so its settings have no effect.", _is_off),
    NoiseRule(
        "other-authentication-version",
        "Azure also shows a site's authentication in the version that the site does not use.",
        _is_other_version,
    ),
)


def _parameters(name: str, at: str) -> Field:
    """Declares a map that ARM lists as `name=value`. The provider skips any other form."""

    def as_map(listed: Json) -> JsonObject:
        pairs = (str(item).split("=") for item in listed)
        return {pair[0]: pair[1] for pair in pairs if len(pair) == 2}

    return Field(name, at, convert=as_map, shape=Shape.MAP)


def _set(name: str, at: str) -> Field:
    return Field(name, at, shape=Shape.SET)


def _provider(name: str, identifier: tuple[str, str], secret: tuple[str, str], *more: Field) -> Nested:
    """Declares an identity provider of version 1. Each pair is an attribute and its ARM property."""
    fields = (
        caseless(*identifier),
        Field(*secret, secret=True),
        Field(f"{secret[0]}_setting_name", f"{secret[1]}SettingName"),
        *more,
    )
    return Nested(name, "", fields, convert=lambda auth: None if dig(auth, identifier[1]) is None else auth)


def _client(name: str, prefix: str, *more: Field) -> Nested:
    return _provider(
        name, ("client_id", f"{prefix}ClientId"), ("client_secret", f"{prefix}ClientSecret"), *more
    )


AUTH_V1 = Nested(
    "auth_settings",
    "@auth",
    (
        Field("enabled", "enabled"),
        _parameters("additional_login_parameters", "additionalLoginParams"),
        _parameters("additional_login_params", "additionalLoginParams"),
        _set("allowed_external_redirect_urls", "allowedExternalRedirectUrls"),
        caseless("default_provider", "defaultProvider"),
        Field("issuer", "issuer"),
        Field("runtime_version", "runtimeVersion"),
        Field("token_refresh_extension_hours", "tokenRefreshExtensionHours"),
        Field("token_store_enabled", "tokenStoreEnabled"),
        caseless("unauthenticated_client_action", "unauthenticatedClientAction"),
        _client("active_directory", "", _set("allowed_audiences", "allowedAudiences")),
        _client("github", "gitHub"),
        _client("google", "google", _set("oauth_scopes", "googleOAuthScopes")),
        _client("microsoft", "microsoftAccount", _set("oauth_scopes", "microsoftAccountOAuthScopes")),
        _provider(
            "facebook",
            ("app_id", "facebookAppId"),
            ("app_secret", "facebookAppSecret"),
            _set("oauth_scopes", "facebookOAuthScopes"),
        ),
        _provider(
            "twitter", ("consumer_key", "twitterConsumerKey"), ("consumer_secret", "twitterConsumerSecret")
        ),
    ),
    when=bool,
    noise=_NOISE,
)


def _provider_v2(name: str, at: str, *fields: Field) -> Nested:
    return Nested(f"{name}_v2", f"identityProviders.{at}", fields, convert=if_enabled)


def _audiences_or_scopes(provider: Json) -> Json:
    """Prefers the audiences, which the provider records as the scopes of Google and Microsoft."""
    audiences = dig(provider, "validation.allowedAudiences")
    return dig(provider, "login.scopes") if audiences is None else audiences


_CLIENT_ID = caseless("client_id", "registration.clientId")
_CLIENT = (_CLIENT_ID, Field("client_secret_setting_name", "registration.clientSecretSettingName"))
_SCOPES = _set("login_scopes", "login.scopes")
_AUDIENCES_AS_SCOPES = Field("login_scopes", "", convert=_audiences_or_scopes, shape=Shape.SET)
_POLICY = "validation.defaultAuthorizationPolicy"

_PROVIDERS_V2 = (
    _provider_v2(
        "active_directory",
        "azureActiveDirectory",
        *_CLIENT,
        Field("tenant_auth_endpoint", "registration.openIdIssuer"),
        caseless("client_secret_certificate_thumbprint", "registration.clientSecretCertificateThumbprint"),
        Field("www_authentication_disabled", "login.disableWWWAuthenticate"),
        _parameters("login_parameters", "login.loginParameters"),
        _set("allowed_audiences", "validation.allowedAudiences"),
        caseless_set("jwt_allowed_groups", "validation.jwtClaimChecks.allowedGroups"),
        caseless_set(
            "jwt_allowed_client_applications", "validation.jwtClaimChecks.allowedClientApplications"
        ),
        caseless_set("allowed_applications", f"{_POLICY}.allowedApplications"),
        caseless_set("allowed_groups", f"{_POLICY}.allowedPrincipals.groups"),
        caseless_set("allowed_identities", f"{_POLICY}.allowedPrincipals.identities"),
    ),
    _provider_v2("apple", "apple", *_CLIENT),
    _provider_v2("azure_static_web_app", "azureStaticWebApps", _CLIENT_ID),
    _provider_v2(
        "facebook",
        "facebook",
        Field("app_id", "registration.appId"),
        Field("app_secret_setting_name", "registration.appSecretSettingName"),
        Field("graph_api_version", "graphApiVersion"),
        _SCOPES,
    ),
    _provider_v2("github", "gitHub", *_CLIENT, _SCOPES),
    _provider_v2("google", "google", *_CLIENT, _AUDIENCES_AS_SCOPES),
    _provider_v2("microsoft", "legacyMicrosoftAccount", *_CLIENT, _AUDIENCES_AS_SCOPES),
    _provider_v2(
        "twitter",
        "twitter",
        Field("consumer_key", "registration.consumerKey"),
        Field("consumer_secret_setting_name", "registration.consumerSecretSettingName"),
    ),
    Nested(
        "custom_oidc_v2",
        "identityProviders.customOpenIdConnectProviders",
        (
            Field("name", "name"),
            _CLIENT_ID,
            Field("name_claim_type", "login.nameClaimType"),
            _set("scopes", "login.scopes"),
            Field(
                "openid_configuration_endpoint",
                "registration.openIdConnectConfiguration.wellKnownOpenIdConfiguration",
            ),
        ),
        convert=named,
        when=if_enabled,
        key="name",
    ),
)
_LOGIN = (
    _set("allowed_external_redirect_urls", "allowedExternalRedirectUrls"),
    caseless("cookie_expiration_convention", "cookieExpiration.convention"),
    Field("cookie_expiration_time", "cookieExpiration.timeToExpiration"),
    Field("logout_endpoint", "routes.logoutEndpoint"),
    Field("nonce_expiration_time", "nonce.nonceExpirationInterval"),
    Field("validate_nonce", "nonce.validateNonce"),
    Field("preserve_url_fragments_for_logins", "preserveUrlFragmentsForLogins"),
    Field("token_refresh_extension_time", "tokenStore.tokenRefreshExtensionHours"),
    Field("token_store_enabled", "tokenStore.enabled"),
    Field("token_store_path", "tokenStore.fileSystem.directory"),
    Field("token_store_sas_setting_name", "tokenStore.azureBlobStorage.sasUrlSettingName"),
)

AUTH_V2 = Nested(
    "auth_settings_v2",
    "@auth_v2",
    (
        Field("auth_enabled", "platform.enabled"),
        Field("runtime_version", "platform.runtimeVersion"),
        Field("config_file_path", "platform.configFilePath"),
        Field("require_authentication", "globalValidation.requireAuthentication"),
        caseless("unauthenticated_action", "globalValidation.unauthenticatedClientAction"),
        caseless("default_provider", "globalValidation.redirectToProvider"),
        _set("excluded_paths", "globalValidation.excludedPaths"),
        Field("require_https", "httpSettings.requireHttps"),
        Field("http_route_api_prefix", "httpSettings.routes.apiPrefix"),
        caseless("forward_proxy_convention", "httpSettings.forwardProxy.convention"),
        caseless("forward_proxy_custom_host_header_name", "httpSettings.forwardProxy.customHostHeaderName"),
        caseless(
            "forward_proxy_custom_scheme_header_name", "httpSettings.forwardProxy.customProtoHeaderName"
        ),
        Nested("login", "login", _LOGIN),
        *_PROVIDERS_V2,
    ),
    when=bool,
    noise=_NOISE,
)

NOT_COMPARED = {
    "auth_settings.github.oauth_scopes": "The provider never reads it back, so the state does not hold it.",
    **dict.fromkeys(
        ("auth_settings_v2.google_v2.allowed_audiences", "auth_settings_v2.microsoft_v2.allowed_audiences"),
        "The provider records it as `login_scopes`, where it is compared.",
    ),
}
