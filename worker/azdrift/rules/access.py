"""Who may do what: roles, administrators, credentials, keys, key vaults, policies and locks."""

from azdrift.compare.direction import falls
from azdrift.compare.edits import Edit, text_of
from azdrift.compare.matching import (
    ANY_TYPE,
    NOTHING,
    OFF,
    ON,
    SOMETHING,
    Match,
    Types,
)
from azdrift.compare.severity import high, low
from azdrift.model.findings import Kind

_VAULTS = Types("key_vault key_vault_access_policy", "keyvault/vaults")
_ASSIGNMENTS = Types("*role_assignment", "*roleassignments")
_ROLES = Types("*role_definition", "*roledefinitions")
_DELEGATIONS = Types("lighthouse_definition", "managedservices/registrationdefinitions")
_CACHE_USERS = Types("*redis*_access_policy_assignment", "cache/*/accesspolicyassignments")
_KEYS = Types("*_authorization_rule *shared_access_policy", "*/authorizationrules devices/*")
_STORED_POLICIES = Types("storage_share storage_table", "storage/storageaccounts/*")
_API_KEYS = Types("api_management_subscription", "apimanagement/service/subscriptions")
_CREDENTIALS = Types("federated_identity_credential", "*/federatedidentitycredentials")
_VPNS = Types(
    "virtual_network_gateway vpn_server_configuration", "network/virtualnetworkgateways network/vpns*"
)
_ADMINISTRATORS = Types("*_administrator *_aad_admin", "*administrators")
_POLICIES = Types("*_policy_assignment", "authorization/policyassignments")
_LOCKS = Types("management_lock", "authorization/locks")
_AUTOMATION = Types("automation_account", "automation/automationaccounts")

# Terraform has a switch for each right that ARM lists by name.
_RIGHTS = ("true", "Listen", "Send", "Manage", "*Read", "*Write", "*Connect", "ServiceConfig")
# Built-in roles of which each includes the next: Azure's Owner, Contributor and Reader, Cosmos DB's data
# contributor and reader, and those of Redis. What any other role allows cannot be told from its name.
_LADDERS = (
    (
        "*8e3af657-a8ff-443c-a75c-2fe8c4bcb635",
        "*b24988ac-6180-42a0-ab88-20f7382dd24c",
        "*acdd72a7-3385-48ef-bd42-f606fba81ae7",
    ),
    ("*/00000000-0000-0000-0000-000000000002", "*/00000000-0000-0000-0000-000000000001"),
    ("Data?Owner", "Data?Contributor", "Data?Reader"),
)


def _is_demoted(edit: Edit) -> bool:
    return any(falls(*reversed(ladder))(edit) for ladder in _LADDERS)


def _is_beyond_scope(edit: Edit) -> bool:
    before, after = (text_of(scope).lower() for scope in (edit.declared, edit.live))
    return bool(before) and not after.startswith(f"{before}/")


SEVERITIES = (
    high(
        "wider-rights",
        "The assignment grants another role, to another principal, or on other conditions.",
        _ASSIGNMENTS.at({"role_definition_id": "roleDefinitionId"}, when=lambda edit: not _is_demoted(edit)),
        _ASSIGNMENTS.at({"condition": "condition"}, declared=SOMETHING),
        _ASSIGNMENTS.at({"^scope": "^scope"}, when=_is_beyond_scope),
        _ASSIGNMENTS.at(
            {
                "principal_id": "principalId",
                "delegated_managed_identity_resource_id": "delegatedManagedIdentityResourceId",
            },
            live=SOMETHING,
        ),
        _CACHE_USERS.at({"object_id": "objectId"}, live=SOMETHING),
        _CACHE_USERS.at({"access_policy_name": "accessPolicyName"}, when=lambda edit: not _is_demoted(edit)),
        _DELEGATIONS.at(
            {
                "*authorization principal_id": "*authorizations principalId",
                "*role_definition_id* managing_tenant_id": "*roleDefinitionId* managedByTenantId",
            },
            gained=SOMETHING,
        ),
    ),
    high(
        "wider-rights",
        "The role now allows more, to everyone who holds it.",
        _ROLES.at(
            {
                "permission* privilege actions data_actions": "permissions privileges actions dataActions",
                "inherited_role_names": "roles",
            },
            gained=SOMETHING,
        ),
        _ROLES.at({"not_actions not_data_actions": "notActions notDataActions"}, lost=SOMETHING),
    ),
    high(
        "wider-rights",
        "Whoever holds the key or a signature made with it may now do more.",
        _KEYS.at({"listen send manage *_read *_write *_connect service_config": "rights"}, gained=_RIGHTS),
        _STORED_POLICIES.at({"acl": "signedIdentifiers"}, gained=SOMETHING),
        _STORED_POLICIES.at(
            {"access_policy.permissions": "accessPolicy.permission"},
            when=lambda edit: set(text_of(edit.live)) - set(text_of(edit.declared)),
        ),
        _API_KEYS.at({"api_id product_id": "scope"}, when=_is_beyond_scope),
    ),
    high(
        "trust-changed",
        "Tokens from another issuer, or for another subject or audience, can now sign in.",
        _CREDENTIALS.at(
            {"issuer subject audience": "issuer subject audiences claimsMatching*"}, live=SOMETHING
        ),
        ANY_TYPE.at({"trusted_external_tenants": "trustedExternalTenants"}, gained=SOMETHING),
        _VPNS.at(
            {
                "aad_tenant aad_issuer aad_audience": "aadTenant aadIssuer aadAudience",
                "*root_certificate public_cert_data": "vpnClientRootCertificates publicCertData",
            },
            gained=SOMETHING,
            when=lambda edit: "revoked" not in edit.place,
        ),
    ),
    high(
        "administrator-changed",
        "Another principal is now an administrator.",
        _ADMINISTRATORS.at({"object_id login* principal_name": "sid login principalName"}, live=SOMETHING),
        ANY_TYPE.at(
            {
                "*_administrator.object_id": "administrators.sid",
                "*_administrator.login_username": "administrators.login",
                "admin_group_object_ids admin_object_ids": "adminGroupObjectIDs initialAdminObjectIds",
                "administrators administration_members": "administrators administration.members",
                "admin_users": "asAdministrators asAdministrators.members",
            },
            gained=SOMETHING,
        ),
    ),
    high(
        "policy-weakened",
        "The policy is no longer enforced, or no longer everywhere.",
        _POLICIES.at({"enforce": "enforcementMode"}, live=("false", "DoNotEnforce")),
        _POLICIES.at({"not_scopes": "notScopes"}, gained=SOMETHING),
    ),
    high(
        "wider-rights",
        "A principal was given access to the vault, or more than it had.",
        _VAULTS.at({"*_permissions": "permissions.*"}, gained=SOMETHING),
        _VAULTS.at({"access_policy": "accessPolicies"}, declared=NOTHING),
    ),
    high(
        "wider-rights",
        "Azure's deployment services may now read the vault.",
        _VAULTS.at({"enabled_for_*": "enabledFor*"}, live=ON),
    ),
    high(
        "wider-rights",
        "The account now accepts its keys in place of an identity.",
        _AUTOMATION.at({"local_authentication_enabled": "!disableLocalAuth"}, live=ON),
    ),
    high(
        "access-model-changed",
        "Other rules now decide who may use the vault.",
        _VAULTS.at({"*rbac_authorization* tenant_id": "enableRbacAuthorization tenantId"}),
    ),
    high(
        "data-protection-removed",
        "What is deleted from the vault can now be purged.",
        _VAULTS.at({"purge_protection_enabled": "enablePurgeProtection"}, live=OFF),
    ),
    high("lock-removed", "The lock was removed.", Match(_LOCKS), kind=Kind.DELETED),
    high(
        "lock-weakened",
        "The lock no longer forbids changes.",
        _LOCKS.at({"lock_level": "level"}, declared=("ReadOnly",)),
    ),
    low(
        "description",
        "Only a description changed.",
        _ASSIGNMENTS.at({"description": "description"}),
        _LOCKS.at({"notes": "notes"}),
    ),
    high(
        "unmanaged-role-assignment",
        "Someone holds a role that no state declares.",
        Match(Types("role_assignment", "authorization/roleassignments")),
        kind=Kind.UNMANAGED,
    ),
)
