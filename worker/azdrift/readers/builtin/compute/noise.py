"""Names the differences that come from the way in which azurerm records compute resources."""

from azdrift.compare.schema import NoiseRule
from azdrift.model.documents import Json, is_empty
from azdrift.readers.bodies import text


def _is_unset(value: Json) -> bool:
    """Tells whether a value is empty, or the 0 that the provider writes for a number Azure left out."""
    return is_empty(value) or (value == 0 and value is not False)


def azure_default(value: Json) -> NoiseRule:
    """Returns the rule for a default of Azure's whose absence the provider records as 0 or false."""
    return NoiseRule(
        "azure-default",
        "One side spells out the default that the other leaves to Azure.",
        lambda difference, _: all(
            _is_unset(side) or side == value for side in (difference.declared, difference.live)
        ),
    )


AZURE_CHOSEN = NoiseRule(
    "azure-chosen",
    "Terraform recorded no value and leaves this one to Azure.",
    lambda difference, _: _is_unset(difference.declared),
)
SWITCHED_OFF = NoiseRule(
    "switched-off",
    "Azure drops the settings of a feature that is switched off.",
    lambda difference, _: (
        difference.live is None
        and not difference.declared_block.get("enabled")
        and not difference.live_block.get("enabled")
    ),
)
AUTOMATIC_UPGRADE_MODE = NoiseRule(
    "automatic-upgrade-mode",
    "Azure misreports Windows Update on a scale set whose upgrade mode is Automatic.",
    lambda difference, _: text(difference.live_block.get("upgrade_mode")) == "automatic",
)
UNREPORTED_ASSESSMENT = NoiseRule(
    "unreported-patch-settings",
    "Azure returned no patch settings, for which the provider records a mode of its own.",
    lambda difference, _: difference.live is None and difference.live_block.get("patch_mode") is None,
)
