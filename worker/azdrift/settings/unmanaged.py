"""Defines where to look for resources that no state declares, and which to leave out."""

from typing import Self

from pydantic import Field, field_validator, model_validator

from azdrift.model.ids import ResourceId
from azdrift.settings.values import GlobList, Names, Section, narrows


class ExcludeEntry(Section):
    scope: GlobList = ()
    type: GlobList = ()
    tag: GlobList = ()
    creator: GlobList = ()
    reason: str = "An exclusion in the settings covers it."

    @field_validator("scope")
    @classmethod
    def _are_ids(cls, globs: tuple[str, ...]) -> tuple[str, ...]:
        for glob in globs:
            if not glob.lower().startswith(("/subscriptions/", "*")):
                raise ValueError(f"{glob!r} matches no ID; write it as */resourceGroups/NAME or a whole ID")
        return tuple(glob.rstrip("/") for glob in globs)

    @model_validator(mode="after")
    def _is_narrow(self) -> Self:
        if not narrows(self.scope, self.type, self.tag, self.creator):
            raise ValueError("would exclude everything; give it a scope, type, tag or creator")
        return self


class UnmanagedSettings(Section):
    unmanaged: bool = Field(False, description="Also report what exists in no state.")
    unmanaged_scopes: Names = Field(
        (), description="The subscriptions and resource groups to look in; it implies `unmanaged`."
    )
    unmanaged_min_age_seconds: float = Field(
        0, ge=0, allow_inf_nan=False, description="How old a resource must be to be reported as unmanaged."
    )
    unmanaged_exclude: tuple[ExcludeEntry, ...] = Field(
        (), description="Resources that are never reported as unmanaged."
    )

    @field_validator("unmanaged_scopes")
    @classmethod
    def _are_scopes(cls, scopes: tuple[str, ...]) -> tuple[str, ...]:
        return tuple(map(_scope, scopes))

    @property
    def looks_for_unmanaged(self) -> bool:
        return self.unmanaged or bool(self.unmanaged_scopes)


def _scope(text: str) -> str:
    scope = ResourceId.try_parse(text.strip()) or ResourceId(())
    kinds = [kind.lower() for kind, _ in scope.pairs]
    is_whole = str(scope).strip("/") == text.strip().strip("/") and "*" not in text
    if not is_whole or kinds not in (["subscriptions"], ["subscriptions", "resourcegroups"]):
        raise ValueError(f"{text!r} is neither /subscriptions/ID nor /subscriptions/ID/resourceGroups/NAME")
    return scope.key
