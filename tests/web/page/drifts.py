"""The two findings that most tests of the page start from."""

from tests.support.estate import INLINE_GROUP, SPLIT_GROUP

SOURCE = "/properties/securityRules/0/properties/sourceAddressPrefix"
MILD, SEVERE = "azurerm_network_security_group.inline", 'azurerm_network_security_rule.split["ssh"]'


def drift(bench):
    bench.change(SPLIT_GROUP, SOURCE, "*", by="zoë@example.com")
    bench.change(INLINE_GROUP, "/tags/cost", "ours")
    return {finding["address"]: finding["id"] for finding in bench.findings()}
