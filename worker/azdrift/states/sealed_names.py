"""Stands in for the child names in an event that comes before any state claims its resource.

Until a state is indexed nobody knows whether such a name is sensitive, so the ledger gets a keyed fingerprint
of it. A child that turns out to have an address of its own gets its name back, and so keeps its writers.
"""

from collections.abc import Iterable

from sqlalchemy import Connection

from azdrift.compare.secrets import HIDDEN
from azdrift.ledger import events
from azdrift.model.claims import Claim
from azdrift.model.fingerprints import Fingerprints

_SEAL = f"{HIDDEN}#"


def sealed(root: str, target: str, fingerprints: Fingerprints) -> str:
    """Returns a child's ID with a fingerprint in place of each name below the root."""
    segments = target.split("/")
    # Below its root, an ID alternates between a collection and a name.
    for position in range(root.count("/") + 2, len(segments), 2):
        name = segments[position].encode(errors="backslashreplace")
        segments[position] = _SEAL + fingerprints.of(name)[-16:]
    return "/".join(segments)


def unseal_writers(connection: Connection, claims: Iterable[Claim], fingerprints: Fingerprints) -> None:
    """Gives the stored writers their child names back, where these claims have those names."""
    waiting = events.writers_containing(connection, _SEAL)
    roots = {writer.root for writer in waiting}
    names = {sealed(it.root, it.target, fingerprints): it.target for it in claims if it.root in roots}
    for writer in waiting:
        above = writer.target
        while _SEAL in above and above not in names:
            above = above.rpartition("/")[0]
        if _SEAL in above:
            events.retarget(connection, writer, names[above] + writer.target.removeprefix(above))
