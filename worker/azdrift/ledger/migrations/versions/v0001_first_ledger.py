"""The first ledger. It has no `upgrade`, since a new ledger is made from `ledger/tables` instead."""

revision = "0001"
down_revision = None
