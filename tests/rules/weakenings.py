"""Changes that a pager must act on, beside their harmless look-alikes. They have the form of `situations`.

Each high or critical change in `WEAKENINGS` is also made backwards, and must then be less than high.
`REPLACEMENTS` are as severe in either direction, since nothing shows which of two principals is the safer.
"""

from dataclasses import replace

from tests.readers.example import GROUP
from tests.rules.situations import HERE, TENANT, example, named, resource

P = "/properties"
OFFICE, OTHER = "198.51.100.0/24", "203.0.113.0/24"
SOMEONE = "50e00000-0000-4000-8000-00000000000b"
NETWORK = f"{GROUP}/providers/Microsoft.Network"
WAF = f"{NETWORK}/applicationGatewayWebApplicationFirewallPolicies/waf"
COSMOS = f"{GROUP}/providers/Microsoft.DocumentDB/databaseAccounts/docs"
# The built-in reader ends in 1, and the contributor in 2.
COSMOS_ROLE = f"{COSMOS}/sqlRoleDefinitions/00000000-0000-0000-0000-00000000000"
COLLECTIONS = f"{P}/ruleCollections"
CUSTOM = f"{P}/customRules"
RULE_SET = f"{P}/managedRules/managedRuleSets/0"
RESTRICTIONS = f"{P}/configuration/ingress/ipSecurityRestrictions"


def child(name, path, properties, *changes, **more):
    """The sandbox, like Azure, serves a child only while its parents exist."""
    found = resource(name, path, properties, *changes, **more)
    steps = found.bodies[0]["id"].split("/")
    parents = [{"id": "/".join(steps[:end]), "properties": {}} for end in range(9, len(steps), 2)]
    return replace(found, bodies=[*found.bodies, *parents])


def custom_rule(name, action):
    condition = {"matchVariables": [{"variableName": "RemoteAddr"}], "operator": "IPMatch"}
    conditions = [condition | {"negationConditon": False, "matchValues": [OFFICE]}]
    rule = {"name": name, "priority": len(name), "ruleType": "MatchRule", "state": "Enabled"}
    return rule | {"action": action, "matchConditions": conditions}


def override(state):
    return {
        "ruleGroupName": "REQUEST-942-APPLICATION-ATTACK-SQLI",
        "rules": [{"ruleId": "942100", "state": state}],
    }


def network_rule(name, source, destination):
    ends = {
        "sourceAddresses": [source],
        "destinationAddresses": [destination],
        "destinationPorts": ["440-450"],
    }
    return {"ruleType": "NetworkRule", "name": name, "ipProtocols": ["TCP"], **ends}


def collection(name, action, *rules):
    kind = f"FirewallPolicy{'Nat' if action == 'Dnat' else 'Filter'}RuleCollection"
    return {
        "ruleCollectionType": kind,
        "name": name,
        "priority": 200,
        "action": {"type": action},
        "rules": [*rules],
    }


def forward(source):
    target = {"ruleType": "NatRule", "translatedAddress": "10.0.0.4", "translatedPort": "3389"}
    return collection("rdp", "Dnat", network_rule("rdp", source, "192.0.2.1") | target)


def restriction(name, addresses, action="Allow"):
    return {"name": name, "ipAddressRange": addresses, "action": action}


def container_app(rules, *changes):
    ingress = {"external": True, "targetPort": 80, "transport": "Auto", "ipSecurityRestrictions": rules}
    properties = {
        "managedEnvironmentId": f"{GROUP}/providers/Microsoft.App/managedEnvironments/env",
        "configuration": {"activeRevisionsMode": "Single", "ingress": ingress},
        "template": {"containers": [{"name": "web", "image": "web:1"}]},
    }
    return resource("container_app", "App/containerApps/shop", properties, *changes, **HERE)


def parameter(name, value, *changes):
    path = f"DBforPostgreSQL/flexibleServers/db/configurations/{name}"
    return child("postgresql_flexible_server_configuration", path, {"value": value}, *changes)


WEAKENINGS = (
    resource(
        "monitor_activity_log_alert",
        "Insights/activityLogAlerts/roles",
        {"enabled": True, "scopes": [GROUP], "condition": {"allOf": []}, "actions": {"actionGroups": []}},
        (f"{P}/enabled", False, "high"),
        location="global",
    ),
    resource(
        "analysis_services_server",
        "AnalysisServices/servers/cubes",
        {"asAdministrators": {"members": ["one@example.test"]}},
        (f"{P}/asAdministrators/members/-", "two@example.test", "high"),
        sku={"name": "S0"},
        **HERE,
    ),
    resource(
        "monitor_autoscale_setting",
        "Insights/autoScaleSettings/load",
        {"profiles": [], "notifications": [{"email": {"sendToSubscriptionCoAdministrators": True}}]},
        (f"{P}/notifications/0/email/sendToSubscriptionCoAdministrators", False, "medium"),
        **HERE,
    ),
    resource(
        "web_application_firewall_policy",
        "Network/applicationGatewayWebApplicationFirewallPolicies/waf",
        {
            "policySettings": {"state": "Enabled", "mode": "Prevention", "requestBodyCheck": True},
            "customRules": [custom_rule("bad", "Block"), custom_rule("watched", "Log")],
            "managedRules": {
                "managedRuleSets": [
                    {"ruleSetType": "OWASP", "ruleSetVersion": "3.1", "ruleGroupOverrides": []}
                ],
                "exclusions": [],
            },
        },
        (f"{P}/policySettings/state", "Disabled", "high"),
        (f"{P}/policySettings/mode", "Detection", "high"),
        (f"{CUSTOM}/0/action", "Log", "high"),
        (f"{CUSTOM}/0/state", "Disabled", "high"),
        (f"{CUSTOM}/0/matchConditions/0/matchValues", ["198.51.100.0/28"], "high"),
        (f"{CUSTOM}/1/matchConditions/0/matchValues", [OTHER], "medium"),
        (CUSTOM, [custom_rule("watched", "Log")], "high"),
        (f"{CUSTOM}/-", custom_rule("friends", "Allow"), "high"),
        (f"{RULE_SET}/ruleGroupOverrides/-", override("Disabled"), "high"),
        (f"{RULE_SET}/ruleGroupOverrides/-", override("Enabled"), "medium"),
        (f"{RULE_SET}/ruleSetVersion", "3.2", "medium"),
        (
            f"{P}/managedRules/exclusions/-",
            {"matchVariable": "RequestArgNames", "selectorMatchOperator": "Equals", "selector": "q"},
            "high",
        ),
        **HERE,
    ),
    resource(
        "application_gateway",
        "Network/applicationGateways/edge",
        {
            "sku": {"name": "WAF_v2", "tier": "WAF_v2", "capacity": 1},
            "firewallPolicy": {"id": WAF},
            "sslPolicy": {"policyType": "Predefined", "policyName": "AppGwSslPolicy20220101"},
            "httpListeners": [named("web", protocol="Https")],
            "probes": [named("up", protocol="Https", path="/")],
        },
        (f"{P}/firewallPolicy", None, "high"),
        (f"{P}/sslPolicy/policyName", "AppGwSslPolicy20150501", "high"),
        (f"{P}/httpListeners/0/properties/protocol", "Http", "high"),
        (f"{P}/probes/0/properties/protocol", "Http", "medium"),
        **HERE,
    ),
    resource(
        "firewall_policy",
        "Network/firewallPolicies/hub",
        {"threatIntelMode": "Deny", "intrusionDetection": {"mode": "Alert"}, "sku": {"tier": "Premium"}},
        (f"{P}/threatIntelMode", "Alert", "high"),
        (f"{P}/intrusionDetection/mode", "Off", "high"),
        **HERE,
    ),
    child(
        "firewall_policy_rule_collection_group",
        "Network/firewallPolicies/hub/ruleCollectionGroups/main",
        {
            "priority": 100,
            "ruleCollections": [
                collection("allowed", "Allow", network_rule("web", "10.0.0.0/16", OFFICE)),
                collection("denied", "Deny", network_rule("bad", "*", OTHER)),
            ],
        },
        (f"{COLLECTIONS}/0/rules/-", network_rule("any", "*", "*"), "critical"),
        (f"{COLLECTIONS}/0/rules/-", network_rule("any", "0.0.0.0-255.255.255.255", "0.0.0.0/1"), "critical"),
        (f"{COLLECTIONS}/0/rules/-", network_rule("more", "10.1.0.0/16", OFFICE), "high"),
        (f"{COLLECTIONS}/0/rules/0/destinationPorts", ["1-999"], "high"),
        (f"{COLLECTIONS}/0/rules/0/sourceAddresses", ["10.0.0.0/8"], "high"),
        (f"{COLLECTIONS}/1/action/type", "Allow", "high"),
        (f"{COLLECTIONS}/1/rules/0/sourceAddresses", ["10.0.0.0/8"], "high"),
        (f"{COLLECTIONS}/1/rules/-", network_rule("any", "*", "*"), "medium"),
        (f"{COLLECTIONS}/-", forward("*"), "critical"),
        (f"{COLLECTIONS}/-", forward(OFFICE), "high"),
    ),
    child(
        "network_watcher_flow_log",
        "Network/networkWatchers/watcher/flowLogs/flows",
        {
            "targetResourceId": f"{NETWORK}/virtualNetworks/net",
            "enabled": True,
            "retentionPolicy": {"days": 7, "enabled": True},
        },
        (f"{P}/enabled", False, "high"),
        (f"{P}/retentionPolicy/enabled", False, "medium"),
        **HERE,
    ),
    child(
        "mssql_server_security_alert_policy",
        "Sql/servers/db/securityAlertPolicies/Default",
        {"state": "Enabled", "disabledAlerts": []},
        (f"{P}/state", "Disabled", "high"),
        (f"{P}/disabledAlerts/-", "Sql_Injection", "high"),
    ),
    parameter("pgaudit.log", "READ,WRITE", (f"{P}/value", "READ", "high"), (f"{P}/value", "none", "high")),
    parameter("require_secure_transport", "on", (f"{P}/value", "off", "high")),
    parameter("enable_seqscan", "on", (f"{P}/value", "off", "medium")),
    child(
        "eventhub_authorization_rule",
        "EventHub/namespaces/events/eventhubs/orders/authorizationRules/reader",
        {"rights": ["Listen"]},
        (f"{P}/rights/-", "Send", "high"),
    ),
    child(
        "cosmosdb_sql_role_definition",
        f"DocumentDB/databaseAccounts/docs/sqlRoleDefinitions/{SOMEONE}",
        {
            "roleName": "reader",
            "type": "CustomRole",
            "permissions": [{"dataActions": ["Microsoft.DocumentDB/a/read"]}],
        },
        (f"{P}/permissions/0/dataActions", ["Microsoft.DocumentDB/*"], "high"),
    ),
    child(
        "cdn_frontdoor_route",
        "Cdn/profiles/door/afdEndpoints/shop/routes/all",
        {
            "originGroup": {"id": f"{GROUP}/providers/Microsoft.Cdn/profiles/door/originGroups/shop"},
            "supportedProtocols": ["Https"],
            "forwardingProtocol": "HttpsOnly",
            "httpsRedirect": "Enabled",
        },
        (f"{P}/supportedProtocols/-", "Http", "high"),
        (f"{P}/forwardingProtocol", "MatchRequest", "high"),
        (f"{P}/httpsRedirect", "Disabled", "high"),
    ),
    container_app(
        [restriction("office", OFFICE)],
        (RESTRICTIONS, [], "critical"),
        (f"{RESTRICTIONS}/-", restriction("home", OTHER), "high"),
        (f"{RESTRICTIONS}/0/ipAddressRange", "198.51.0.0/16", "high"),
        (f"{RESTRICTIONS}/0/ipAddressRange", "0.0.0.0/0", "critical"),
    ),
    container_app([restriction("bad", OTHER, "Deny")], (RESTRICTIONS, [], "high")),
    resource(
        "eventgrid_topic",
        "EventGrid/topics/orders",
        {"inboundIpRules": [{"ipMask": OFFICE, "action": "Allow"}], "publicNetworkAccess": "Enabled"},
        (f"{P}/inboundIpRules", [], "critical"),
        (f"{P}/inboundIpRules/0/ipMask", "198.51.0.0/16", "high"),
        (f"{P}/inboundIpRules/-", {"ipMask": OTHER, "action": "Allow"}, "high"),
        **HERE,
    ),
    resource(
        "bastion_host",
        "Network/bastionHosts/door",
        {"enableShareableLink": False, "enableSessionRecording": True, "enableKerberos": False},
        (f"{P}/enableShareableLink", True, "high"),
        (f"{P}/enableSessionRecording", False, "high"),
        (f"{P}/enableKerberos", True, "medium"),
        **HERE,
    ),
    child(
        "cosmosdb_sql_role_assignment",
        f"DocumentDB/databaseAccounts/docs/sqlRoleAssignments/{SOMEONE}",
        {"principalId": SOMEONE, "roleDefinitionId": f"{COSMOS_ROLE}1", "scope": f"{COSMOS}/dbs/shop"},
        (f"{P}/roleDefinitionId", f"{COSMOS_ROLE}2", "high"),
        (f"{P}/scope", COSMOS, "high"),
    ),
    example(
        "azurerm_key_vault",
        (f"{P}/networkAcls", {"defaultAction": "Allow", "bypass": "None", "ipRules": []}, "high"),
    ),
    child(
        "dns_txt_record",
        "Network/dnsZones/example.test/TXT/@",
        {"TTL": 60, "TXTRecords": [{"value": ["v=spf1 mx -all"]}]},
        (f"{P}/TXTRecords/0/value", ["v=spf1 mx include:other.test -all"], "high"),
        (f"{P}/TXTRecords/-", {"value": ["site-verification=1"]}, "medium"),
    ),
)

REPLACEMENTS = (
    child(
        "federated_identity_credential",
        "ManagedIdentity/userAssignedIdentities/ci/federatedIdentityCredentials/main",
        {"issuer": "https://issuer.example.test", "subject": "repo:us/app", "audiences": ["api://exchange"]},
        (f"{P}/subject", "repo:them/app", "high"),
        (f"{P}/issuer", "https://other.example.test", "high"),
    ),
    child(
        "mysql_flexible_server_active_directory_administrator",
        "DBforMySQL/flexibleServers/db/administrators/ActiveDirectory",
        {
            "administratorType": "ActiveDirectory",
            "identityResourceId": f"{GROUP}/providers/Microsoft.ManagedIdentity/userAssignedIdentities/db",
            "login": "admins",
            "sid": TENANT,
            "tenantId": TENANT,
        },
        (f"{P}/sid", SOMEONE, "high"),
    ),
    child(
        "dns_a_record",
        "Network/dnsZones/example.test/A/www",
        {"TTL": 60, "ARecords": [{"ipv4Address": "192.0.2.1"}], "metadata": {"team": "web"}},
        (f"{P}/metadata/team", "other", "low"),
        (f"{P}/ARecords/0/ipv4Address", "203.0.113.9", "high"),
        (f"{P}/ARecords/-", {"ipv4Address": "203.0.113.9"}, "high"),
        (f"{P}/TTL", 300, "medium"),
    ),
    child(
        "dns_mx_record",
        "Network/dnsZones/example.test/MX/@",
        {"TTL": 60, "MXRecords": [{"exchange": "mail.example.test", "preference": 10}]},
        (f"{P}/MXRecords/0/exchange", "mail.other.test", "high"),
        (f"{P}/MXRecords/0/preference", 20, "medium"),
    ),
    child(
        "private_dns_a_record",
        "Network/privateDnsZones/example.test/A/www",
        {"ttl": 60, "aRecords": [{"ipv4Address": "10.0.0.1"}]},
        (f"{P}/aRecords/0/ipv4Address", "10.0.0.2", "medium"),
    ),
)
