"""What Backup and Machine Learning change in the storage accounts and vaults that they are given."""

from azdrift.compare.edits import Edit, text_of
from azdrift.compare.matching import A_BLOCK, NOTHING, Excuse, Types
from azdrift.rules.evidence import RuleEvidence

_BLOBS = Types("storage_account", "storage/storageaccounts/blobservices")
_SHARES = Types("storage_account", "storage/storageaccounts/fileservices")
_VAULTS = Types("key_vault", "keyvault/vaults")


def _keeps_more(edit: Edit) -> bool:
    if edit.whole:
        return not edit.declared and not edit.new("permanent_delete_enabled allow_permanent_delete")
    if edit.place.endswith(("permanent_delete_enabled", "allowpermanentdelete")):
        return False
    # An azapi body can quote a number, and a quoted one is never excused.
    if not all(isinstance(side or 0, int) for side in (edit.declared, edit.live)):
        return False
    if edit.place.endswith(("in_days", "indays")) and edit.old("change_feed_enabled enabled"):
        # A change feed with no limit is kept for ever.
        return bool(edit.declared) and (edit.live or float("inf")) > edit.declared
    return bool((edit.live or 0) > (edit.declared or 0))


_BACKUP = ("backup-protection", "Azure Backup switches on the data protection that its backups need.")

NOISE = (
    Excuse(
        *_BACKUP,
        _BLOBS.at(
            {
                "versioning_enabled change_feed_*": "isVersioningEnabled changeFeed",
                "delete_retention_policy restore_policy": "deleteRetentionPolicy restorePolicy",
            },
            when=_keeps_more,
        ),
        RuleEvidence.BLOB_BACKUPS,
    ),
    Excuse(
        *_BACKUP,
        _SHARES.at({"share_properties.retention_policy": "shareDeleteRetentionPolicy"}, when=_keeps_more),
        RuleEvidence.SHARE_BACKUPS,
    ),
    Excuse(
        "workspace-access-policy",
        "A Machine Learning workspace gives its own identity access to the vault that it uses.",
        _VAULTS.at({"access_policy": "accessPolicies"}, declared=NOTHING, live=A_BLOCK),
        RuleEvidence.WORKSPACE_IDENTITIES,
        lambda edit, identities: text_of(edit.new("object_id")).lower() in identities,
    ),
)
