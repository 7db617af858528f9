"""Excuses the values that Azure fills in on a site where the configuration chose none."""

from azdrift.compare.schema import NoiseRule
from azdrift.model.documents import Json


def site_default(value: Json) -> NoiseRule:
    return NoiseRule(
        "site-default",
        "The state holds no value, and Azure shows the one that every new site has.",
        lambda difference, _: not difference.declared and difference.live == value,
    )
