"""Defines the settings that say how long a difference may wait before it counts as drift."""

from typing import Self

from pydantic import Field, field_validator, model_validator

from azdrift.settings.values import GlobList, Names, Section, narrows

LONGEST_SECONDS = 7 * 24 * 3600


class ExpectedEntry(Section):
    actor: GlobList
    type: GlobList = ()
    path: GlobList = ()
    seconds: float = Field(gt=0, le=LONGEST_SECONDS)

    @model_validator(mode="after")
    def _is_narrow(self) -> Self:
        if not self.actor:
            raise ValueError('needs an actor; "*" is anyone')
        if not narrows(self.actor, self.type, self.path):
            raise ValueError("would expect every change; name an actor, a type or a path")
        return self


class ApplySettings(Section):
    apply_wait_seconds: float = Field(
        7200, ge=0, description="How long an apply lock holds differences back."
    )
    deployers: Names = Field((), description="Who runs Terraform: names, object IDs or application IDs.")
    deployer_grace_seconds: float = Field(
        900, ge=0, le=LONGEST_SECONDS, description="How long a deployer's change waits where no lock shows."
    )
    expected: tuple[ExpectedEntry, ...] = Field((), description="Changes that are meant to be undone soon.")

    @field_validator("deployers")
    @classmethod
    def _is_not_everyone(cls, names: tuple[str, ...]) -> tuple[str, ...]:
        if names and not narrows(names):
            raise ValueError("would make everyone a deployer; name the identities that run Terraform")
        return names
