"""Defines the settings that say where the states are, and who owns them."""

import re
from typing import Annotated, Literal

from pydantic import BeforeValidator, Field, field_validator

from azdrift.settings.values import GlobList, LocalPath, Location, Locations, Section, anchored


def _pairs_or_files(value: object) -> object:
    items = value.splitlines() if type(value) is str else [value] if isinstance(value, str) else value
    if not isinstance(items, list | tuple):
        return items
    return [item if isinstance(item, str) and "=" in item else anchored(item) for item in items if item != ""]


class StatesEntry(Section):
    """Describes the states whose key matches. Where entries disagree, the first one counts."""

    key: GlobList = Field(min_length=1)
    owner: str | None = None
    labels: dict[str, str] = Field(default_factory=dict)
    config_dir: Location | None = Field(None, repr=False)
    var_files: Locations | None = None
    tool: Literal["terraform", "tofu", "terragrunt"] | None = None
    # This is a template for the commands in advice.
    command: str | None = None

    @field_validator("command")
    @classmethod
    def _has_its_placeholders(cls, template: str | None) -> str | None:
        if template is not None and not ("{verb}" in template and "{arguments}" in template):
            raise ValueError("it must hold {verb} and {arguments}, as in `./tf.sh prod {verb} {arguments}`")
        return template


class StateSettings(Section):
    # A URL's SAS and a backend's key are credentials.
    state: Locations = Field(
        (), repr=False, description="The states: files, globs, blob URLs and HCP Terraform workspace URLs."
    )
    config_dir: LocalPath | None = Field(
        None, repr=False, description="The Terraform folder of the states, or its manifest."
    )
    var_files: Locations = Field(
        (), description="Var files to evaluate `config_dir` with, as for Terraform's `-var-file`."
    )
    backend_config: Annotated[tuple[str, ...], BeforeValidator(_pairs_or_files)] = Field(
        (), repr=False, description="Completes the backend of `config_dir`: `KEY=VALUE` pairs, or files."
    )
    states: tuple[StatesEntry, ...] = Field(
        (), description="The owner, labels, code and var files of particular states."
    )
    state_poll_seconds: float = Field(10, gt=0, description="How often remote states are polled.")
    missing_state_hours: float = Field(
        72, gt=0, description="How long the findings of a missing state are kept open."
    )

    @field_validator("state")
    @classmethod
    def _keeps_each_sas_in_its_url(cls, locations: tuple[str, ...]) -> tuple[str, ...]:
        """Rejoins a SAS that was split at a comma.

        A loose piece would be shown in errors as a file's name.
        """
        whole: list[str] = []
        for location in locations:
            # A variable is split at commas, and the portal writes `spr=https,http`.
            if whole and whole[-1].endswith("spr=https") and re.match(r"http(&|$)", location):
                whole[-1] += f",{location}"
            elif "://" not in location and re.search(r"[?&]sig=", location):
                raise ValueError("a URL with a SAS must start with https://")
            else:
                whole.append(location)
        return tuple(whole)
