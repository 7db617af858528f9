"""Lists the calls other than plain GETs that the provider makes while it reads, and what becomes of each.

A POST that is not listed here counts as a write.
"""

from fnmatch import fnmatchcase
from typing import NamedTuple

# This stands for all of a resource's attributes.
EVERYTHING = "*"


class Action(NamedTuple):
    # Globs for the last segments of the path, in lower case and separated by spaces.
    endings: str
    # The configurable attributes that come from its answer, as dotted paths.
    attributes: tuple[str, ...] = ()
    # False for a call that returns access keys, which the gateway answers itself.
    is_forwarded: bool = True
    method: str = "POST"
    # Whether the answer, apart from its keys, repeats the properties of the object that it is called on.
    is_in_body: bool = False


# The provider derives all of these from a site's app settings.
_APP_SETTINGS = (
    *("app_settings", "builtin_logging_enabled", "bundle_version", "content_share_force_disabled"),
    *("functions_extension_version", "storage_access_key", "storage_account_access_key"),
    *("storage_account_name", "storage_account_share_name", "storage_connection_string"),
    *("storage_key_vault_secret_id", "storage_uses_managed_identity", "use_extension_bundle", "version"),
    "enable_builtin_logging",
    "site_config.app_service_logs",
    "site_config.application_insights_connection_string",
    "site_config.application_insights_key",
    "site_config.application_stack",
    "site_config.health_check_eviction_time_in_min",
)
_KEYS = (
    "list*keys list*credential list*credentials listconnectionstrings listsecrets"
    " getkeys readonlykeys sharedkeys publishingcredentials/list"
)
# The first action that matches a call decides.
_ACTIONS = (
    Action("containerapps/*/listsecrets jobs/*/listsecrets daprcomponents/*/listsecrets", ("secret",)),
    Action("portalsettings/delegation/listsecrets", ("delegation.validation_key",)),
    Action("tenant/access/listsecrets", ("tenant_access",), is_forwarded=False, is_in_body=True),
    Action("getfullurl", ("webhook_endpoint.url",)),
    Action("getdeliveryattributes", ("delivery_property",)),
    Action("getcallbackconfig", ("service_uri", "custom_headers")),
    Action("pnscredentials", ("apns_credential", "browser_credential", "gcm_credential")),
    Action("config/appsettings/list", _APP_SETTINGS),
    Action("config/authsettings/list", ("auth_settings",)),
    Action("config/azurestorageaccounts/list", ("storage_account",)),
    Action("config/backup/list", ("backup",)),
    Action("config/connectionstrings/list", ("connection_string",)),
    Action("config/metadata/list", ("site_config.application_stack",)),
    Action("listappsettings", ("app_settings",)),
    Action("listgloballyenabledapms", ("globally_enabled",)),
    Action(
        "facebookchannel/listchannelwithkeys linechannel/listchannelwithkeys smschannel/listchannelwithkeys",
        (EVERYTHING,),
    ),
    Action("exporttemplate getstatus listdeploymentstatus queryindicators", (EVERYTHING,)),
    Action("connections/*/sharedkey", ("shared_key",), method="GET"),
    # Azure gives the settings of these only together with their keys.
    Action("iothubkeys/*/listkeys keys/*/listkeys", (EVERYTHING,), is_forwarded=False),
    Action("listchannelwithkeys retrieveregistrationtoken", (EVERYTHING,), is_forwarded=False),
    Action(_KEYS, is_forwarded=False),
    Action("automationaccounts/*/agentregistrationinformation", is_forwarded=False, method="GET"),
)


def action_of(method: str, key: str) -> Action | None:
    """Looks up a call by its method and its lower-cased path."""
    segments = key.split("/")
    for action in _ACTIONS:
        for ending in action.endings.split() if action.method == method else ():
            if fnmatchcase("/".join(segments[-1 - ending.count("/") :]), ending):
                return action
    return None
