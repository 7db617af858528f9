"""The pieces of a site. Each read of an app is slow, so the examples share these out among them."""

from tests.readers.example import GROUP

WEB = f"{GROUP}/providers/Microsoft.Web"
SUBNET = f"{GROUP}/providers/Microsoft.Network/virtualNetworks/net/subnets/apps"
IDENTITY = f"{GROUP}/providers/Microsoft.ManagedIdentity/userAssignedIdentities/app"
GUID = "22222222-2222-2222-2222-222222222220"
STORAGE = "DefaultEndpointsProtocol=https;AccountName=data;AccountKey=CANARY-key"
SIGNED = "https://data.blob.example.test/logs?sv=2024-01-01&sig=CANARY-sig"

SITE = {
    "enabled": True,
    "httpsOnly": True,
    "clientAffinityEnabled": False,
    "clientCertEnabled": True,
    "clientCertMode": "Required",
    "clientCertExclusionPaths": "/health",
    "dailyMemoryTimeQuota": 100,
    "keyVaultReferenceIdentity": IDENTITY,
    "publicNetworkAccess": "Enabled",
    "virtualNetworkSubnetId": SUBNET,
    "vnetBackupRestoreEnabled": True,
    "vnetImagePullEnabled": True,
    "outboundIpAddresses": "203.0.113.1",
}
CONFIG = {
    "acrUseManagedIdentityCreds": True,
    "acrUserManagedIdentityID": GUID,
    "alwaysOn": True,
    "apiDefinition": {"url": "https://shop.example.test/openapi"},
    "apiManagementConfig": {"id": f"{GROUP}/providers/Microsoft.ApiManagement/service/gate/apis/shop"},
    "appCommandLine": "serve",
    "autoSwapSlotName": "next",
    "cors": {"allowedOrigins": ["https://shop.example.test"], "supportCredentials": True},
    "defaultDocuments": ["index.html"],
    "ftpsState": "FtpsOnly",
    "healthCheckPath": "/health",
    "http20Enabled": True,
    "loadBalancing": "LeastRequests",
    "localMySqlEnabled": False,
    "managedPipelineMode": "Integrated",
    "minTlsCipherSuite": "TLS_AES_128_GCM_SHA256",
    "minTlsVersion": "1.2",
    "numberOfWorkers": 2,
    "remoteDebuggingEnabled": True,
    "remoteDebuggingVersion": "VS2022",
    "scmMinTlsVersion": "1.2",
    "use32BitWorkerProcess": False,
    "vnetRouteAllEnabled": True,
    "webSocketsEnabled": True,
}
SCALING = {
    "functionAppScaleLimit": 20,
    "functionsRuntimeScaleMonitoringEnabled": True,
    "minimumElasticInstanceCount": 1,
    "preWarmedInstanceCount": 1,
}
RESTRICTIONS = {
    "ipSecurityRestrictions": [
        {
            "name": "office",
            "ipAddress": "198.51.100.0/24",
            "action": "Allow",
            "priority": 100,
            "description": "HQ",
        },
        {
            "name": "edge",
            "ipAddress": "AzureFrontDoor.Backend",
            "tag": "ServiceTag",
            "action": "Allow",
            "priority": 200,
            "headers": {
                "x-azure-fdid": [GUID],
                "x-fd-healthprobe": ["1"],
                "x-forwarded-for": ["192.0.2.0/24"],
                "x-forwarded-host": ["shop.example.test"],
            },
        },
        {"name": "Deny all", "ipAddress": "Any", "action": "Deny", "priority": 2147483647},
    ],
    "ipSecurityRestrictionsDefaultAction": "Deny",
    "scmIpSecurityRestrictions": [{"vnetSubnetResourceId": SUBNET, "action": "Allow", "priority": 100}],
    "scmIpSecurityRestrictionsDefaultAction": "Deny",
    "scmIpSecurityRestrictionsUseMain": False,
}
_RATE = {"count": 10, "timeInterval": "00:01:00"}
AUTO_HEAL = {
    "triggers": {
        "privateBytesInKB": 204800,
        "requests": _RATE,
        "slowRequests": {**_RATE, "timeTaken": "00:00:10"},
        "slowRequestsWithPath": [{**_RATE, "timeTaken": "00:00:10", "path": "/search"}],
        "statusCodes": [{**_RATE, "status": 500, "subStatus": 30, "win32Status": 5, "path": "/pay"}],
        "statusCodesRange": [{**_RATE, "statusCodes": "502-504", "path": "/"}],
    },
    "actions": {
        "actionType": "CustomAction",
        "minProcessExecutionTime": "00:05:00",
        "customAction": {"exe": "dump.exe", "parameters": "--full"},
    },
}
MAPPINGS = {
    "handlerMappings": [{"extension": "*.py", "scriptProcessor": "python.exe", "arguments": "-u"}],
    "virtualApplications": [
        {
            "virtualPath": "/",
            "physicalPath": "site\\shop",
            "preloadEnabled": True,
            "virtualDirectories": [{"virtualPath": "/files", "physicalPath": "site\\files"}],
        }
    ],
}

FUNCTION_SETTINGS = {
    "QUEUE": "orders",
    "APPINSIGHTS_INSTRUMENTATIONKEY": GUID,
    "APPLICATIONINSIGHTS_CONNECTION_STRING": f"InstrumentationKey={GUID}",
    "AzureWebJobsDashboard": STORAGE,
    "FUNCTIONS_EXTENSION_VERSION": "~4",
    "WEBSITE_CONTENTAZUREFILECONNECTIONSTRING": STORAGE,
    "WEBSITE_CONTENTSHARE": "shop-1a2b",
    "WEBSITE_HEALTHCHECK_MAXPINGFAILURES": "5",
    "WEBSITE_HTTPLOGGING_RETENTION_DAYS": "3",
    "WEBSITE_VNET_ROUTE_ALL": "1",
}
WEB_SETTINGS = {
    "QUEUE": "orders",
    "DIAGNOSTICS_AZUREBLOBCONTAINERSASURL": SIGNED,
    "DIAGNOSTICS_AZUREBLOBRETENTIONINDAYS": "3",
    "WEBSITE_HEALTHCHECK_MAXPINGFAILURES": "5",
    "WEBSITE_HTTPLOGGING_CONTAINER_URL": SIGNED,
    "WEBSITE_NODE_DEFAULT_VERSION": "~20",
    "spring.datasource.url": "jdbc:postgresql://db.example.test/shop",
}
REGISTRY = {
    "DOCKER_REGISTRY_SERVER_URL": "https://images.example.test",
    "DOCKER_REGISTRY_SERVER_USERNAME": "puller",
    "DOCKER_REGISTRY_SERVER_PASSWORD": "CANARY-registry",
}

STRINGS = {"orders": {"type": "SQLAzure", "value": "Server=db;Password=CANARY-db"}}
STICKY = {"appSettingNames": ["QUEUE"], "connectionStringNames": ["orders"]}
MOUNTS = {
    "files": {
        "type": "AzureFiles",
        "accountName": "data",
        "shareName": "files",
        "accessKey": "CANARY-mount",
        "mountPath": "/mounts/files",
        "state": "Ok",
    }
}
BACKUP = {
    "backupName": "nightly",
    "enabled": True,
    "storageAccountUrl": SIGNED,
    "backupSchedule": {
        "frequencyInterval": 1,
        "frequencyUnit": "Day",
        "keepAtLeastOneBackup": True,
        "retentionPeriodInDays": 30,
        "startTime": "2026-01-02T03:04:05.1234",
        "lastExecutionTime": "2026-02-02T03:04:05",
    },
}
FILE_LOGS = {"httpLogs": {"fileSystem": {"enabled": True, "retentionInMb": 35, "retentionInDays": 3}}}
LOGS = {
    "applicationLogs": {
        "fileSystem": {"level": "Warning"},
        "azureBlobStorage": {"level": "Error", "sasUrl": SIGNED, "retentionInDays": 3},
    },
    "httpLogs": {
        **FILE_LOGS["httpLogs"],
        "azureBlobStorage": {"enabled": True, "sasUrl": SIGNED, "retentionInDays": 3},
    },
    "detailedErrorMessages": {"enabled": True},
    "failedRequestsTracing": {"enabled": False},
}


def _v1_provider(identifier, secret, scopes=None):
    listed = {scopes: ["profile"]} if scopes else {}
    return {identifier: "shop", secret: "CANARY-client", f"{secret}SettingName": "SIGN_IN", **listed}


AUTH_V1 = {
    "configVersion": "v1",
    "enabled": True,
    "additionalLoginParams": ["prompt=login"],
    "allowedExternalRedirectUrls": ["https://shop.example.test"],
    "defaultProvider": "AzureActiveDirectory",
    "issuer": "https://login.example.test/shop",
    "runtimeVersion": "~1",
    "tokenRefreshExtensionHours": 72,
    "tokenStoreEnabled": True,
    "unauthenticatedClientAction": "RedirectToLoginPage",
    **_v1_provider("clientId", "clientSecret", "allowedAudiences"),
    **_v1_provider("facebookAppId", "facebookAppSecret", "facebookOAuthScopes"),
    **_v1_provider("gitHubClientId", "gitHubClientSecret", "gitHubOAuthScopes"),
    **_v1_provider("googleClientId", "googleClientSecret", "googleOAuthScopes"),
    **_v1_provider("microsoftAccountClientId", "microsoftAccountClientSecret", "microsoftAccountOAuthScopes"),
    **_v1_provider("twitterConsumerKey", "twitterConsumerSecret"),
}

_CLIENT = {"clientId": "shop", "clientSecretSettingName": "SIGN_IN"}
_SOCIAL = {"enabled": True, "registration": _CLIENT, "login": {"scopes": ["profile"]}}
AUTH_V2 = {
    "platform": {"enabled": True, "runtimeVersion": "~1", "configFilePath": "auth.json"},
    "globalValidation": {
        "requireAuthentication": True,
        "unauthenticatedClientAction": "Return401",
        "redirectToProvider": "azureactivedirectory",
        "excludedPaths": ["/health"],
    },
    "httpSettings": {
        "requireHttps": True,
        "routes": {"apiPrefix": "/.auth"},
        "forwardProxy": {
            "convention": "Custom",
            "customHostHeaderName": "X-Host",
            "customProtoHeaderName": "X-Proto",
        },
    },
    "login": {
        "allowedExternalRedirectUrls": ["https://shop.example.test"],
        "cookieExpiration": {"convention": "FixedTime", "timeToExpiration": "08:00:00"},
        "nonce": {"validateNonce": True, "nonceExpirationInterval": "00:05:00"},
        "preserveUrlFragmentsForLogins": False,
        "routes": {"logoutEndpoint": "/bye"},
        "tokenStore": {
            "enabled": True,
            "tokenRefreshExtensionHours": 72,
            "fileSystem": {"directory": "/tokens"},
            "azureBlobStorage": {"sasUrlSettingName": "TOKEN_STORE"},
        },
    },
    "identityProviders": {
        "azureActiveDirectory": {
            "enabled": True,
            "registration": {
                **_CLIENT,
                "openIdIssuer": "https://login.example.test/shop",
                "clientSecretCertificateThumbprint": "AB12",
            },
            "login": {"disableWWWAuthenticate": False, "loginParameters": ["prompt=login"]},
            "validation": {
                "allowedAudiences": ["api://shop"],
                "jwtClaimChecks": {"allowedGroups": [GUID], "allowedClientApplications": [GUID]},
                "defaultAuthorizationPolicy": {
                    "allowedApplications": [GUID],
                    "allowedPrincipals": {"groups": [GUID], "identities": [GUID]},
                },
            },
        },
        "apple": _SOCIAL,
        "azureStaticWebApps": {"enabled": True, "registration": {"clientId": "shop"}},
        "facebook": {
            **_SOCIAL,
            "registration": {"appId": "shop", "appSecretSettingName": "SIGN_IN"},
            "graphApiVersion": "v20.0",
        },
        "gitHub": _SOCIAL,
        "google": {**_SOCIAL, "validation": {"allowedAudiences": ["shop"]}},
        "legacyMicrosoftAccount": _SOCIAL,
        "twitter": {
            "enabled": True,
            "registration": {"consumerKey": "shop", "consumerSecretSettingName": "SIGN_IN"},
        },
        "customOpenIdConnectProviders": {
            "partner": {
                "enabled": True,
                "registration": {
                    "clientId": "shop",
                    "openIdConnectConfiguration": {
                        "wellKnownOpenIdConfiguration": "https://id.example.test/.well-known"
                    },
                },
                "login": {"nameClaimType": "name", "scopes": ["openid"]},
            }
        },
    },
}
