"""Keeps a sensitive name out of the ledger and the log when an event's resource ID carries it.

An inline route or rule can be named by a sensitive variable, and an event for it has that name in its ID.
"""

from collections.abc import Sequence

from sqlalchemy import Connection

from azdrift.compare.secrets import HIDDEN
from azdrift.ledger import declarations
from azdrift.model.events import Write
from azdrift.model.fingerprints import Fingerprints
from azdrift.states.sealed_names import sealed


def without_sensitive_names(connection: Connection, writes: Sequence[Write]) -> list[Write]:
    """Hides the names of children in writes below a resource that has sensitive names.

    A child with an address of its own keeps its name.
    """
    roots = sorted({write.root for write in writes if write.target != write.root})
    claimed = declarations.beside_sensitive_names(connection, roots)
    return [
        write._replace(target=_hidden(write, claimed[write.root])) if write.root in claimed else write
        for write in writes
    ]


def with_unclaimed_names_sealed(
    connection: Connection, writes: Sequence[Write], fingerprints: Fingerprints
) -> list[Write]:
    """Replaces the names of children by fingerprints, below resources that no indexed state claims.

    Any of those names may turn out to be sensitive once its state is indexed.
    """
    roots = {write.root for write in writes if write.target != write.root}
    unclaimed = roots - declarations.claimed(connection, sorted(roots))
    return [
        write._replace(target=sealed(write.root, write.target, fingerprints))
        if write.root in unclaimed
        else write
        for write in writes
    ]


def _hidden(write: Write, claimed: set[str]) -> str:
    """Hides each name in the target that follows its last claimed part.

    Below its root, an ID alternates between a collection and a name.
    """
    segments, kept = write.target.split("/"), write.root.count("/") + 1
    for end in range(kept + 2, len(segments) + 1, 2):
        if "/".join(segments[:end]) in claimed:
            kept = end
    for position in range(kept + 1, len(segments), 2):
        segments[position] = HIDDEN
    return "/".join(segments)
