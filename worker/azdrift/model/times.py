"""Reads the times that Azure, Terraform and users write, and writes those that azdrift shows."""

from datetime import UTC, datetime


def parse_time(value: object) -> datetime | None:
    """Returns None for anything but an ISO 8601 time. One with no zone is in UTC, as Azure's often are."""
    try:
        parsed = datetime.fromisoformat(str(value))
    except ValueError:
        return None
    return parsed if parsed.tzinfo else parsed.replace(tzinfo=UTC)


def timestamp(seconds: float) -> str:
    return datetime.fromtimestamp(seconds, UTC).isoformat(timespec="milliseconds").replace("+00:00", "Z")


def timestamp_or_none(seconds: float | None) -> str | None:
    return None if seconds is None else timestamp(seconds)
