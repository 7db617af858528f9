"""Tells which reader each type in some states gets, and what that reader leaves out. It never asks Azure."""

from collections import Counter
from collections.abc import Iterable

from azdrift.model.declared import Declared
from azdrift.model.documents import JsonObject
from azdrift.model.wording import counted
from azdrift.readers.choice import Readers

NO_READER = "none"


def coverage(resources: Iterable[Declared], readers: Readers) -> JsonObject:
    """Returns a row for each type and reader, since a type's reader can depend on a resource's ID."""
    counts: Counter[tuple[str, str]] = Counter()
    by_reader: Counter[str] = Counter()
    gaps: dict[tuple[str, str], set[tuple[str, str]]] = {}
    notes: Counter[str] = Counter()
    for declared in resources:
        reader = readers.choose(declared)
        if isinstance(reader, str):
            name, left_out = NO_READER, {"everything": reader}
        else:
            name, left_out = reader.name, dict(reader.not_compared(declared))
        counts[declared.type, name] += 1
        by_reader[name] += 1
        gaps.setdefault((declared.type, name), set()).update(left_out.items())
        if note := _note(readers, declared):
            notes[note] += 1
    return {
        "types": [
            {
                "type": resource_type,
                "reader": name,
                "count": count,
                "not_compared": [
                    {"what": what, "reason": reason} for what, reason in sorted(gaps[resource_type, name])
                ],
            }
            for (resource_type, name), count in sorted(counts.items())
        ],
        "notes": [f"{counted(count, 'resource')} {note}" for note, count in sorted(notes.items())],
        "summary": {"resources": counts.total(), "readers": dict(by_reader.most_common())},
    }


def _note(readers: Readers, declared: Declared) -> str | None:
    if reason := readers.missing_provider(declared):
        return f"will be unchecked, which fails a scan without --allow-partial: {reason}"
    provider = readers.wanted_provider(declared)
    reason = provider.declines(declared) if provider else None
    if reason and reason != readers.plain.declines(declared):
        return f"will not be read through the provider: {reason}"
    return None
