"""Reads an azapi resource at another API version when Azure has retired its own."""

from collections.abc import Sequence

from azdrift.model.documents import JsonObject
from azdrift.model.errors import ReadFailed
from azdrift.readers.sources import Reading

# Azure's list is for the whole cloud, and a region may not serve all of it.
_MOST_TRIED = 3


def get_at_nearest_version(reading: Reading, path: str, wanted: str) -> tuple[JsonObject | None, str]:
    """Returns the body, or None if it is absent, and the API version at which Azure answered."""
    try:
        return reading.get_at(path, wanted), wanted
    except ReadFailed as refusal:
        # If the wanted version is listed, the refusal has another cause, such as the resource's region.
        offered = () if wanted.lower() in refusal.api_versions else refusal.api_versions
        for version in _nearest_first(offered, wanted.lower())[:_MOST_TRIED]:
            try:
                return reading.get_at(path, version), version
            except ReadFailed as failure:
                if not failure.api_versions:
                    raise
        raise


def _nearest_first(offered: Sequence[str], wanted: str) -> list[str]:
    """Orders the versions to try.

    Later ones come first, since they keep most properties. Among those, a preview prefers previews, and a
    stable version prefers stable ones.
    """

    def is_preview(version: str) -> bool:
        return len(version) > len("2020-01-01")

    # A preview comes before the stable version of its date.
    later = sorted(version for version in offered if version[:10] >= wanted[:10])
    earlier = sorted(set(offered) - set(later), reverse=True)
    return sorted(later, key=lambda version: is_preview(version) != is_preview(wanted)) + earlier
