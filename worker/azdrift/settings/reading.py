"""Defines the settings that say how much is read from Azure, and how often."""

from pydantic import Field

from azdrift.settings.values import Section


class ReadSettings(Section):
    sweep_seconds: float = Field(3600, ge=1, description="The time between two checks of everything.")
    concurrency: int = Field(
        8,
        ge=1,
        le=64,
        description="How many checks a process runs at once. `scan` runs 32 unless this is set.",
    )
    quota_share: float = Field(
        0.5,
        gt=0,
        le=1,
        description="The part of Azure's read quotas that azdrift may use; deployments get the rest.",
    )
    reads_per_second: float | None = Field(
        None,
        gt=0,
        description="The read rate for each subscription. The default is `quota_share` of 25.",
    )

    @property
    def scan_concurrency(self) -> int:
        """Returns more than the watcher's default, since a scan has no events to leave room for."""
        return self.concurrency if "concurrency" in self.model_fields_set else 32
