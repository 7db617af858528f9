"""Combines the built-in rules with the user's own."""

from dataclasses import replace

from azdrift.compare.diff import EMPTY, STALE_COPY
from azdrift.compare.matching import Excuse
from azdrift.compare.noise import ORDER
from azdrift.compare.rules import Ignore, Rules
from azdrift.compare.schema import Attribute, NoiseRule, Normaliser
from azdrift.compare.severity import AsReported, SeverityRule
from azdrift.compare.verdict import NEVER_RECORDED
from azdrift.model.errors import InputError
from azdrift.model.findings import Kind
from azdrift.readers.azapi import noise as azapi_noise
from azdrift.readers.azapi.namesakes import SET_BY_AZAPI
from azdrift.readers.provider import noise
from azdrift.readers.registry import TYPES
from azdrift.rules import catalogue
from azdrift.rules.attributes import ENCODINGS
from azdrift.settings.schema import Settings, SeverityEntry
from azdrift.settings.values import suggest


def noise_rules() -> dict[str, str]:
    """Returns the reason of each built-in noise rule, by its name."""
    rules: list[NoiseRule | Normaliser | Excuse] = [
        # Of rules that share a name, the last gives the reason that the manual lists.
        *reversed(catalogue.NOISE),
        azapi_noise.QUOTED_VALUE,
        SET_BY_AZAPI,
        noise.VERSION_GAP,
        *ENCODINGS,
        ORDER,
        EMPTY,
        STALE_COPY,
        NEVER_RECORDED,
    ]
    for resource_type in TYPES.values():
        for node in resource_type.schema.walk():
            rules += (*node.noise, *(node.normalisers if isinstance(node, Attribute) else ()))
    return {rule.name: rule.reason for rule in sorted(rules, key=lambda rule: rule.name)}


def rules_from(settings: Settings) -> Rules:
    for name in settings.disabled_rules:
        if name not in noise_rules():
            raise InputError(f"disabled_rules: {name!r} is not a noise rule; {suggest(name, noise_rules())}")
    ignores = [
        Ignore(
            name=f"ignore[{position}]",
            reason=entry.reason,
            states=entry.state,
            addresses=entry.address,
            types=entry.type,
            paths=entry.path,
        )
        for position, entry in enumerate(settings.ignore)
    ]
    if settings.ignore_tags:
        ignores.append(
            Ignore(name="ignore_tags", reason="The settings list this tag.", tags=settings.ignore_tags)
        )
    return Rules(
        disabled=frozenset(settings.disabled_rules),
        noise=catalogue.NOISE,
        ignores=tuple(ignores),
        severities=_severities(settings.severity),
        strict_marks=settings.strict_marks,
        plain_app_settings=settings.plain_app_settings,
    )


def _severities(entries: tuple[SeverityEntry, ...]) -> tuple[SeverityRule, ...]:
    own: list[SeverityRule] = []
    built_in = list(catalogue.SEVERITIES)
    names = {rule.name for rule in built_in}
    for position, entry in enumerate(entries):
        if entry.rule is None:
            own.append(
                SeverityRule(
                    name=f"severity[{position}]",
                    severity=entry.level,
                    why=entry.why or "A severity rule in the settings covers it.",
                    kinds=entry.kind or tuple(Kind),
                    matches=(
                        AsReported(
                            types=entry.type, paths=entry.path, declared=entry.declared, live=entry.live
                        ),
                    ),
                )
            )
        elif entry.rule in names:
            built_in = [
                replace(rule, severity=entry.level, why=entry.why or rule.why)
                if rule.name == entry.rule
                else rule
                for rule in built_in
            ]
        else:
            remedy = suggest(entry.rule, names)
            raise InputError(f"severity[{position}].rule: {entry.rule!r} is not a severity rule; {remedy}")
    return (*own, *built_in)
