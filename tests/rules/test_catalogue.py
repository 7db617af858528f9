"""Walks the whole catalogue, so that a rule which only one reader could use does not get in."""

from contextlib import suppress
from functools import cache

import pytest

from azdrift.compare.edits import place_of
from azdrift.compare.matching import Match, Types, path_pattern
from azdrift.compare.patterns import matches
from azdrift.compare.schema import Block, Normaliser
from azdrift.model.findings import Kind
from azdrift.readers.evidence import GATHERERS
from azdrift.readers.registry import TYPES
from azdrift.rules import catalogue, children, normalisers
from azdrift.rules.evidence import RuleEvidence
from azdrift.settings.rules import noise_rules
from tests.support.provider_schema import configurable

MATCHES = [(rule.name, rule.match) for rule in catalogue.NOISE] + [
    (rule.name, match)
    for rule in catalogue.SEVERITIES
    # No schema has the blocks in which children are listed. test_children.py checks those entries.
    if rule not in children.SEVERITIES
    for match in rule.matches
    if isinstance(match, Match) and Kind.CHANGED in rule.kinds
]
# The provider that the tests use no longer has these. States of earlier versions do.
FORMER = {"enable_node_public_ip", "log"}


def built_in_paths(block, above=""):
    for name, node in block.attributes.items():
        yield above + name
        if isinstance(node, Block):
            yield from built_in_paths(node, f"{above}{name}.")


@pytest.fixture(scope="module")
def unknown_paths(oracle):
    """`unknown_paths(match)` gives those of its Terraform paths that none of its types has."""
    names = {name.removeprefix("azurerm_") for name in (*oracle.provider.types(), *TYPES)}

    @cache
    def places(name):
        full = f"azurerm_{name}"
        paths = set(built_in_paths(TYPES[full].schema)) if full in TYPES else set()
        with suppress(KeyError):
            paths |= configurable(oracle.provider.schema(full))
        return {place_of(tuple(path.split("."))) for path in paths}

    def unknown(match):
        known = {
            place for name in names if matches(match.types.terraform.split(), name) for place in places(name)
        }
        # No schema knows the keys of a map or of a JSON document.
        open_ended = ("app_settings.", "settings.", "metadata.")
        wanted = {
            path.partition(".")[0] if path.startswith(open_ended) else path
            for path in " ".join(match.paths).split()
        }
        return {path for path in wanted if not any(map(path_pattern([path]).search, known))}

    return unknown


@pytest.mark.parametrize(("name", "match"), MATCHES, ids=[name for name, _ in MATCHES])
def test_a_rule_has_a_terraform_path_and_an_arm_path(name, match):
    assert all((match.types.terraform, match.types.arm, match.paths))
    for terraform, arm in match.paths.items():
        assert all((terraform.split(), arm.split()))
        assert "properties" not in arm.replace(" ", ".").split("."), "paths leave it out"


def test_the_provider_has_each_terraform_path(unknown_paths):
    assert {path for _, match in MATCHES for path in unknown_paths(match)} == FORMER


def test_a_mistyped_path_or_type_would_be_found(unknown_paths):
    paths = {"sku_name purge_enabled": "x"}

    assert unknown_paths(Types("key_vault", "x").at(paths)) == {"purge_enabled"}
    assert unknown_paths(Types("keyvault", "x").at(paths)) == {"sku_name", "purge_enabled"}


def test_every_normaliser_can_be_disabled():
    names = {one.name for one in vars(normalisers).values() if isinstance(one, Normaliser)}

    assert {"xml-encoding", "ipv6-form"} <= names <= noise_rules().keys()


def test_all_evidence_is_asked_for_and_can_be_fetched():
    assert (
        {rule.evidence for rule in (*catalogue.NOISE, *catalogue.SEVERITIES)} - {None}
        == set(RuleEvidence)
        == GATHERERS.keys()
    )
