"""Defines the settings that say which notices go where, and when."""

import difflib
from typing import Annotated, Literal, Self

from pydantic import BeforeValidator, Field, model_validator

from azdrift.settings.matchers import Matcher
from azdrift.settings.receivers import ReceiverSettings
from azdrift.settings.values import listed

Topic = Literal["findings", "troubles"]
YEAR = 366 * 24 * 3600


class Route(Matcher):
    receivers: Annotated[tuple[str, ...], BeforeValidator(listed)] = ()
    # A fallback route applies only to what no other route matches.
    fallback: bool = False
    # Left out, these two depend on the receiver: that of the `webhook` setting gets findings only, undamped.
    notices: Annotated[tuple[Topic, ...], BeforeValidator(listed), Field(min_length=1)] | None = None
    damp: bool | None = None
    remind_seconds: float | None = Field(None, ge=1, le=YEAR)


class RouteSettings(ReceiverSettings):
    routes: tuple[Route, ...] = Field(
        (), description="Which receivers get which notices. With no routes, all get everything."
    )
    observe_only: bool = Field(False, description="Record the notices that would be sent, and send none.")
    storm_limit: int = Field(
        10,
        ge=1,
        le=1000,
        description="How many notices a receiver gets in five minutes before they are grouped.",
    )
    flap_seconds: float = Field(
        1800,
        ge=0,
        le=YEAR,
        description="How long a flapping finding must stay unchanged. 0 turns damping off.",
    )
    trouble_seconds: float = Field(
        900, ge=0, le=YEAR, description="How long a fault of the watcher lasts before it is reported."
    )
    history_days: int = Field(
        0,
        ge=0,
        le=36600,
        description="How long history and resolved findings are kept. 0 keeps them forever.",
    )

    @model_validator(mode="after")
    def _names_known_receivers(self) -> Self:
        known = sorted(self.receiver_names())
        choice = f"known receivers: {', '.join(known)}" if known else "no receiver is set up"
        for position, route in enumerate(self.routes):
            place = f"routes[{position}].receivers"
            if not route.receivers:
                raise ValueError(f"{place}: must name at least one receiver; {choice}")
            for name in route.receivers:
                if name not in known:
                    close = difflib.get_close_matches(name, known, n=1)
                    remedy = f"did you mean {close[0]}?" if close else choice
                    raise ValueError(f"{place}: {name!r} is not a receiver; {remedy}")
        return self
