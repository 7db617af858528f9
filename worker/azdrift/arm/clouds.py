"""Chooses the Azure cloud to talk to, from the variables that the azurerm provider reads."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from urllib.parse import urlsplit

from azure.core.exceptions import AzureError
from azure.core.pipeline import Pipeline
from azure.core.pipeline.transport import RequestsTransport
from azure.core.rest import HttpRequest

from azdrift.http_client import network_problem
from azdrift.model.documents import JsonObject, json_or_none, member
from azdrift.model.errors import InputError, ReadFailed


@dataclass(frozen=True)
class Cloud:
    resource_manager: str
    audience: str
    login: str
    custom: bool = False
    # These follow `ACCOUNT.blob.` in a storage host's name.
    storage_suffixes: tuple[str, ...] = ()
    # These end the host names of the other services whose objects Terraform knows by a URL.
    service_suffixes: tuple[str, ...] = ()

    def serves(self, url: str) -> bool:
        """Tells whether a URL from a state leads to a data plane of this cloud, and so may get a token."""
        host = re.match(r"https://([a-z0-9.-]+)(:443)?(/|\Z)", url.lower())
        endings = tuple(f".{suffix}" for suffix in (*self.storage_suffixes, *self.service_suffixes))
        return host is not None and host[1].endswith(endings)

    @property
    def scope(self) -> str:
        return f"{self.audience.rstrip('/')}/.default"

    @property
    def name(self) -> str:
        """Returns the cloud's name as the azurerm provider spells it."""
        return _NAMES.get(self, _NAMES[PUBLIC])[0]


PUBLIC = Cloud(
    "https://management.azure.com",
    "https://management.azure.com",
    "https://login.microsoftonline.com",
    storage_suffixes=("core.windows.net", "storage.azure.net"),
    service_suffixes=("vault.azure.net", "managedhsm.azure.net", "azconfig.io"),
)
US_GOVERNMENT = Cloud(
    "https://management.usgovcloudapi.net",
    "https://management.core.usgovcloudapi.net",
    "https://login.microsoftonline.us",
    storage_suffixes=("core.usgovcloudapi.net",),
    service_suffixes=("vault.usgovcloudapi.net", "managedhsm.usgovcloudapi.net", "azconfig.azure.us"),
)
CHINA = Cloud(
    "https://management.chinacloudapi.cn",
    "https://management.chinacloudapi.cn",
    "https://login.chinacloudapi.cn",
    storage_suffixes=("core.chinacloudapi.cn",),
    service_suffixes=("vault.azure.cn", "managedhsm.azure.cn", "azconfig.azure.cn"),
)

_NAMES = {
    PUBLIC: ("public", "global", "azurecloud", "azurepubliccloud"),
    US_GOVERNMENT: (
        "usgovernment",
        "usgovernmentl4",
        "usgovernmentl5",
        "dod",
        "azureusgovernment",
        "azureusgovernmentcloud",
    ),
    CHINA: ("china", "azurechinacloud"),
}


def metadata_host(environment: Mapping[str, str]) -> str:
    """Returns the host that describes a custom cloud, or an empty string for one of Microsoft's."""
    return environment.get("ARM_METADATA_HOSTNAME", "").removeprefix("https://").strip("/ ")


def configured_cloud(environment: Mapping[str, str], transport: RequestsTransport) -> Cloud:
    host = metadata_host(environment)
    return discover_cloud(host, transport) if host else named_cloud(environment)


def named_cloud(environment: Mapping[str, str]) -> Cloud:
    variable = "ARM_ENVIRONMENT" if environment.get("ARM_ENVIRONMENT") else "AZURE_ENVIRONMENT"
    name = environment.get(variable, "").strip()
    if not name:
        # Workload identity announces its cloud by the login host alone.
        login = environment.get("AZURE_AUTHORITY_HOST", "").rstrip("/").removeprefix("https://")
        return next((cloud for cloud in _NAMES if cloud.login == f"https://{login}"), PUBLIC)
    for cloud, names in _NAMES.items():
        if name.lower() in names:
            return cloud
    raise InputError(f"{variable}: {name!r} is not a cloud; use public, usgovernment or china")


def describe_cloud(url: str, transport: RequestsTransport, name: str) -> JsonObject:
    """Asks a metadata host for its cloud's endpoints. `name` stands for the host in a ReadFailed."""
    request = HttpRequest("GET", f"{url}/metadata/endpoints", params={"api-version": "2022-09-01"})
    try:
        response = Pipeline(transport).run(request, stream=False).http_response
    except AzureError as error:
        raise ReadFailed(f"{name}: {network_problem(error)}", transient=True) from None
    metadata = json_or_none(response.content)
    urls = member(metadata, "resourceManager"), member(member(metadata, "authentication"), "loginEndpoint")
    if not all(isinstance(url, str) and urlsplit(url).scheme == "https" for url in urls):
        raise ReadFailed(
            f"{name} answered {response.status_code} without a cloud's endpoints", transient=True
        )
    return dict(metadata)


def discover_cloud(host: str, transport: RequestsTransport) -> Cloud:
    """Returns the custom cloud that a metadata host describes. Raises ReadFailed."""
    metadata = describe_cloud(f"https://{host}", transport, f"ARM_METADATA_HOSTNAME {host}")
    authentication = member(metadata, "authentication")
    manager, login = member(metadata, "resourceManager"), member(authentication, "loginEndpoint")
    audiences = member(authentication, "audiences")
    audience = audiences[0] if isinstance(audiences, list) and audiences else manager

    def suffixes(*names: str) -> tuple[str, ...]:
        found = (member(member(metadata, "suffixes"), name) for name in names)
        return tuple(one.strip(".").lower() for one in found if isinstance(one, str) and one.strip("."))

    return Cloud(
        manager.rstrip("/"),
        str(audience),
        login.rstrip("/"),
        custom=True,
        storage_suffixes=suffixes("storage"),
        service_suffixes=suffixes("keyVaultDns", "mhsmDns"),
    )
