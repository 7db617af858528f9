from tests.readers.example import GROUP, Example
from tests.readers.examples import app_service_pieces as pieces
from tests.readers.examples.app_service_pieces import CONFIG, RESTRICTIONS, SCALING, SITE, SUBNET, WEB

APP = f"{WEB}/sites/shop"
SLOT = f"{APP}/slots/staging"
PLAN = f"{WEB}/serverFarms/plan"

REPLACEMENTS = {
    "*/identity/type": "UserAssigned",
    "*/startTime": "2026-03-04T05:06:07",
    "*/clientCertMode": "Optional",
}
FIXED = {
    "*/configVersion": "It chooses which of two bodies counts.",
    "*/ipSecurityRestrictions/2/*": "Azure writes this rule.",
}
POLICIES = {f"basicPublishingCredentialsPolicies/{name}": {"allow": False} for name in ("ftp", "scm")}


class WithAuthV2(Example):
    """The provider reads version 2 at `.../list`, so the last body mirrors the original there."""

    def changes(self):
        for place, bodies in super().changes():
            mirror = bodies[-1]
            original = next(body for body in bodies if f"{body['id']}/list" == mirror["id"])
            if not place.startswith(f"/{len(bodies) - 1}/"):
                yield place, [*bodies[:-1], original | {"id": mirror["id"]}]


def site(site_id, kind, properties, config, *, paths=None, **named):
    """The site's body, then that of `config/web`, then the rest in the order given."""
    body = {
        "id": site_id,
        "kind": kind,
        "location": "West Europe",
        "tags": {"env": "prod"},
        "identity": {"type": "SystemAssigned, UserAssigned", "userAssignedIdentities": {pieces.IDENTITY: {}}},
        "properties": {"serverFarmId": f"{WEB}/serverfarms/plan", **properties},
    }
    children = {f"config/{name}": content for name, content in {"web": config, **named}.items()} | (
        paths or {}
    )
    return [body, *({"id": f"{site_id}/{path}", "properties": content} for path, content in children.items())]


def app(type_name, bodies, replacements=None, fixed=None, **options):
    if type_name.endswith("_slot"):
        bodies = [*bodies, {"id": APP, "location": "West Europe", "properties": {"serverFarmId": PLAN}}]
    mirrors = [
        body | {"id": f"{body['id']}/list"} for body in bodies if body["id"].endswith("/authsettingsV2")
    ]
    return (WithAuthV2 if mirrors else Example)(
        type=type_name,
        id=bodies[0]["id"],
        bodies=[*bodies, *mirrors],
        replacements=REPLACEMENTS | (replacements or {}),
        fixed=FIXED | (fixed or {}),
        **options,
    )


def swift_connection(type_name, site_id):
    connection = {"id": f"{site_id}/networkConfig/virtualNetwork", "properties": {"subnetResourceId": SUBNET}}
    return Example(
        type=type_name,
        id=f"{site_id}/config/virtualNetwork",
        bodies=[connection, {"id": site_id, "location": "West Europe", "properties": {"httpsOnly": True}}],
    )


def plan(name, sku, properties, **options):
    body = {
        "id": PLAN,
        "location": "West Europe",
        "tags": {"env": "prod"},
        "sku": sku,
        "properties": properties,
    }
    return Example(type="azurerm_service_plan", name=name, id=PLAN, bodies=[body], **options)


EXAMPLES = [
    app(
        "azurerm_linux_function_app",
        site(
            APP,
            "functionapp,linux",
            SITE,
            CONFIG
            | SCALING
            | RESTRICTIONS
            | {"linuxFxVersion": "DOCKER|images.example.test/shop/orders:1.4"},
            appsettings=pieces.FUNCTION_SETTINGS | pieces.REGISTRY | {"AzureWebJobsStorage": pieces.STORAGE},
            connectionstrings=pieces.STRINGS,
            slotConfigNames=pieces.STICKY,
            logs=pieces.FILE_LOGS,
            paths=POLICIES,
        ),
    ),
    app(
        "azurerm_linux_function_app_slot",
        site(
            SLOT,
            "functionapp,linux",
            {},
            {"linuxFxVersion": "DOTNET-ISOLATED|8.0", "autoSwapSlotName": "next"},
            appsettings={
                "AzureWebJobsStorage__accountName": "data",
                "FUNCTIONS_WORKER_RUNTIME": "dotnet-isolated",
            },
            authsettings={"configVersion": "v2"},
            authsettingsV2=pieces.AUTH_V2,
        ),
        replacements={"*/linuxFxVersion": "Python|3.12"},
    ),
    app(
        "azurerm_windows_function_app",
        site(
            APP,
            "functionapp",
            SITE,
            {"netFrameworkVersion": "v8.0", "javaVersion": "17", "powerShellVersion": "~7"},
            appsettings={
                "AzureWebJobsStorage": "@Microsoft.KeyVault(SecretUri=https://vault.example.test/secrets/jobs)",
                "FUNCTIONS_WORKER_RUNTIME": "dotnet-isolated",
                "WEBSITE_NODE_DEFAULT_VERSION": "~20",
            },
            backup=pieces.BACKUP,
            azurestorageaccounts=pieces.MOUNTS,
        ),
        replacements={"*/FUNCTIONS_WORKER_RUNTIME": "custom"},
    ),
    app(
        "azurerm_windows_function_app_slot",
        site(
            SLOT,
            "functionapp",
            {"serverFarmId": f"{WEB}/serverfarms/own"},
            SCALING | {"netFrameworkVersion": "v4.0"},
            appsettings={"AzureWebJobsStorage": pieces.STORAGE, "WEBSITE_CONTENTSHARE": "listed"},
            authsettings=pieces.AUTH_V1,
        ),
        replacements={"*/AzureWebJobsStorage": "AccountName=other;AccountKey=CANARY-key"},
        configured={"app_settings": {"WEBSITE_CONTENTSHARE": "listed"}},
    ),
    app(
        "azurerm_linux_web_app",
        site(
            APP,
            "app,linux",
            SITE,
            CONFIG | {"linuxFxVersion": "TOMCAT|10.1-java17"},
            appsettings=pieces.WEB_SETTINGS | pieces.REGISTRY,
            logs=pieces.LOGS,
        ),
        replacements={"*/linuxFxVersion": "JAVA|21-java21"},
    ),
    app(
        "azurerm_linux_web_app_slot",
        site(
            SLOT,
            "app,linux,container",
            {},
            {"linuxFxVersion": "DOCKER|images.example.test/shop/web:1.4", "autoHealRules": pieces.AUTO_HEAL},
            appsettings=pieces.REGISTRY,
        ),
    ),
    app(
        "azurerm_windows_web_app",
        site(
            APP,
            "app",
            SITE,
            pieces.MAPPINGS
            | {
                "autoHealRules": pieces.AUTO_HEAL,
                "javaContainer": "TOMCAT",
                "javaContainerVersion": "10.1",
                "javaVersion": "17",
                "netFrameworkVersion": "v8.0",
                "phpVersion": "7.4",
            },
            appsettings=pieces.WEB_SETTINGS,
            metadata={"CURRENT_STACK": "dotnetcore"},
        ),
        replacements={"*/javaContainer": "JAVA", "*/CURRENT_STACK": "python"},
    ),
    app(
        "azurerm_windows_web_app_slot",
        site(
            SLOT,
            "app,container,windows",
            {},
            {
                "alwaysOn": True,
                "javaVersion": "17",
                "netFrameworkVersion": "v4.0",
                "virtualApplications": [
                    {"virtualPath": "/", "physicalPath": "site\\wwwroot", "preloadEnabled": True}
                ],
                "windowsFxVersion": "DOCKER|images.example.test/shop/web:1.4",
            },
            appsettings=pieces.REGISTRY | {"WEBSITE_NODE_DEFAULT_VERSION": "6.9.1"},
        ),
    ),
    app(
        "azurerm_function_app",
        [
            *site(
                APP,
                "functionapp,linux",
                SITE,
                CONFIG | SCALING | RESTRICTIONS | {"linuxFxVersion": "PYTHON|3.9", "scmType": "GitHub"},
                appsettings=pieces.FUNCTION_SETTINGS | {"AzureWebJobsStorage": pieces.STORAGE},
                authsettings={"enabled": True, "additionalLoginParams": ["prompt=login"], "clientId": "shop"},
                paths={
                    "sourcecontrols/web": {
                        "repoUrl": "https://code.example.test/shop",
                        "branch": "main",
                        "isManualIntegration": True,
                        "isMercurial": False,
                        "deploymentRollbackEnabled": False,
                    }
                },
            ),
            {"id": PLAN, "sku": {"tier": "Dynamic"}},
            {"id": f"{PLAN}x", "sku": {"tier": "Dynamic"}},
        ],
        replacements={"/0/kind": "functionapp"},
        fixed={"*/sku/tier": "The plan is another resource."},
    ),
    swift_connection("azurerm_app_service_virtual_network_swift_connection", APP),
    swift_connection("azurerm_app_service_slot_virtual_network_swift_connection", SLOT),
    plan(
        "a dedicated plan",
        {"name": "P1v3", "tier": "PremiumV3", "capacity": 2},
        {
            "elasticScaleEnabled": False,
            "hostingEnvironmentProfile": {"id": f"{GROUP}/providers/Microsoft.Web/hostingEnvironments/own"},
            "hyperV": False,
            "maximumElasticWorkerCount": 1,
            "numberOfSites": 3,
            "perSiteScaling": False,
            "reserved": False,
            "zoneRedundant": True,
        },
    ),
    plan(
        "an elastic plan",
        {"name": "EP1", "capacity": 1},
        {"elasticScaleEnabled": True, "maximumElasticWorkerCount": 20, "reserved": True},
        departures={"/0/sku/capacity": "An elastic plan scales by itself."},
    ),
]
