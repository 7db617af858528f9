"""Asks Azure's change history who made each change, since a scan has seen no events."""

from collections.abc import Sequence

from azdrift.adopt.adoption import Item
from azdrift.arm.client import Arm
from azdrift.lifecycle.writers import actors_of, likeliest
from azdrift.logs import log
from azdrift.model.documents import JsonObject
from azdrift.model.errors import ReadFailed
from azdrift.model.ids import ResourceId, is_within
from azdrift.server.change_history import BATCH, KEPT_SECONDS, read_history, writers_of


def authors_of(items: Sequence[Item], arm: Arm, now: float) -> dict[Item, JsonObject | None]:
    """Returns the latest writer that can have made each change, shaped as a finding's `actor`."""
    root_of = {item: ResourceId.parse(_target(item)).root for item in items}
    roots, rows = sorted(set(root_of.values())), []
    try:
        for start in range(0, len(roots), BATCH):
            rows += read_history(arm, roots[start : start + BATCH], now - KEPT_SECONDS)
    except ReadFailed as failure:
        log.warning("the change history is not available, so no authors are named", reason=str(failure))

    def author(item: Item) -> JsonObject | None:
        path, target = item.change.path if item.change else "", _target(item)
        writers = writers_of(root_of[item], item.drift.kind, path, rows)
        near = (it for it in writers if is_within(it.target, target) or is_within(target, it.target))
        return likeliest(actors_of(near), path)

    return {item: author(item) for item in items}


def _target(item: Item) -> str:
    """Returns the lower-cased ID of what was written. An unmanaged resource has no claims to tell it."""
    return item.case.claims.target if item.drift.case else item.subject.resource_id.lower()
