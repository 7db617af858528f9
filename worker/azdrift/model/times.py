"""Reads the times that Azure, Terraform and users write."""

from datetime import UTC, datetime


def parse_time(value: object) -> datetime | None:
    """Returns None for anything but an ISO 8601 time. One with no zone is in UTC, as Azure's often are."""
    try:
        parsed = datetime.fromisoformat(str(value))
    except ValueError:
        return None
    return parsed if parsed.tzinfo else parsed.replace(tzinfo=UTC)
