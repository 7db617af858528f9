"""A severe rule says which way a value has to move, so that a hardening cannot match it."""

import pytest

from azdrift.compare.direction import outside
from azdrift.compare.matching import Match
from azdrift.model.findings import Kind, Severity
from azdrift.rules import catalogue
from azdrift.rules.addresses import includes_everyone


def test_only_a_change_of_access_model_is_severe_whatever_the_values():
    undirected = {
        rule.name
        for rule in catalogue.SEVERITIES
        if Kind.CHANGED in rule.kinds and rule.severity.rank >= Severity.HIGH.rank
        for match in rule.matches
        if isinstance(match, Match) and match == Match(match.types, match.paths)
    }
    assert undirected == {"access-model-changed"}


@pytest.mark.parametrize(
    ("narrow", "wide"),
    [
        ("10.1.2.0/24", "10.0.0.0/8"),
        ("10.0.0.4", "10.0.0.1-10.0.0.9"),
        ("2001:db8:1::/48", "2001:db8::/32"),
        ("443", "400-500"),
        ("virtualnetwork", "*"),
        ("www.example.test", "*.example.test"),
        ("microsoft.compute/disks/read", "*/read"),
    ],
)
def test_only_the_wider_of_two_values_is_outside_the_other(narrow, wide):
    assert (outside({narrow}, {wide}), outside({wide}, {narrow})) == (set(), {wide})


@pytest.mark.parametrize(
    ("vast", "lesser"),
    [
        ("16.0.0.0/4", "16.0.0.0/5"),
        ("16.0.0.0-31.255.255.255", "16.0.0.1-31.255.255.255"),
        ("2000::/3", "2001:db8::/32"),
        ("::-ffff::", "::1-::ffff:ffff"),
        ("internet", "virtualnetwork"),
        ("*", "0-65535"),
    ],
)
def test_a_sixteenth_of_all_addresses_counts_as_everyone(vast, lesser):
    assert (includes_everyone([lesser, vast]), includes_everyone([lesser])) == (True, False)


def test_ports_and_the_two_kinds_of_address_do_not_include_each_other():
    assert outside({"80", "::5"}, {"0.0.0.0/1"}) == {"80", "::5"}
