"""The tables for sign-ins and rescans, which people ask for through the page and the API."""

from sqlalchemy import Column, Double, Integer, Table, Text

from azdrift.ledger.tables.columns import AnyText, JsonText, metadata

sign_ins = Table(
    "sign_ins",
    metadata,
    # This is a hash of the cookie, keyed with the token or the client secret. So the ledger alone signs
    # nobody in, and a new token or secret ends the sign-ins of the old one.
    Column("digest", Text, primary_key=True),
    Column("ends_at", Double, nullable=False),
    # This holds the name, groups and app roles that the OpenID provider gave. It is null for a token.
    Column("person", JsonText),
)

rescans = Table(
    "rescans",
    metadata,
    Column("id", Text, primary_key=True),
    Column("author", AnyText, nullable=False),
    Column("requested_at", Double, nullable=False),
    Column("request", JsonText, nullable=False),
    # The rescan covers a lower-cased `scope` and `root`, the keys in `states`, or with none, everything.
    Column("reach", JsonText, nullable=False),
    Column("roots", Integer, nullable=False),
    # The counts are stored here when the rescan ends.
    Column("outcome", JsonText),
)
