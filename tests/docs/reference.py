"""The tables that the docs take from the code. Run this module to rewrite them."""

import re
from pathlib import Path

from fastapi import FastAPI

from azdrift.cli import build_parser
from azdrift.readers.registry import TYPES
from azdrift.rules import catalogue
from azdrift.rules.children import CHILDREN
from azdrift.settings.rules import noise_rules
from azdrift.settings.schema import Settings
from azdrift.web.api import api_routes

CHECKOUT = Path(__file__).parents[2]
PAGES = sorted(page for glob in ("*.md", "docs/**/*.md", "tests/*/README.md") for page in CHECKOUT.glob(glob))


def _table(header, rows):
    return "".join(f"| {' | '.join(row)} |\n" for row in (header, ["---"] * len(header), *rows))


def _settings():
    def default(value):
        return "" if value in (None, (), {}) else f"`{str(value).lower()}`"

    fields = Settings.model_fields.items()
    return _table(
        ("Setting", "Default", "Meaning"),
        ((f"`{name}`", default(f.default), f.description) for name, f in fields),
    )


def _command_parsers():
    (commands,) = build_parser()._subparsers._group_actions
    return commands.choices


def _commands():
    rows = ((f"`{name}`", parser.description) for name, parser in _command_parsers().items())
    return _table(("Command", "Purpose"), rows)


def _scan():
    def spelled(option):
        value = option.metavar or "|".join(option.choices or ())
        return f"{option.option_strings[0]} {value}".strip().replace("|", "\\|")

    options = (option for option in _command_parsers()["scan"]._actions if option.dest != "help")
    rows = ((f"`{spelled(option)}`", f"{option.help[0].upper()}{option.help[1:]}.") for option in options)
    return _table(("Option", "Meaning"), rows)


def _routes():
    app = FastAPI()
    app.include_router(api_routes())
    rows = (
        (f"`{method.upper()} {path.removeprefix('/api/v1')}`", route["summary"].capitalize())
        for path, methods in app.openapi()["paths"].items()
        for method, route in methods.items()
    )
    return _table(("Route", "Purpose"), rows)


def _module():
    def described(file):
        text = (CHECKOUT / "deploy/terraform" / file).read_text()
        for name, body in re.findall(r'^\w+ "(\w+)" \{\n(.*?)^\}', text, re.MULTILINE | re.DOTALL):
            is_required = file == "variables.tf" and "\n  default" not in body
            yield f"`{name}`", "Required. " * is_required + re.search(r'description += "(.*)"', body)[1]

    inputs, outputs = described("variables.tf"), described("outputs.tf")
    return _table(("Input", "Meaning"), inputs) + "\n" + _table(("Output", "Meaning"), outputs)


def _types():
    names = ", ".join(f"`{name.removeprefix('azurerm_')}`" for name in sorted(TYPES))
    reasons = {}
    for reader in TYPES.values():
        for path, reason in reader.not_compared.items():
            reasons.setdefault(reason, {})[f"`{path}`"] = None
    why = ((", ".join(paths), reason) for reason, paths in reasons.items())
    return f"{names}\n\n" + _table(("Attribute that is not compared", "Reason"), why)


def _children():
    names = {}
    for child in CHILDREN:
        names.setdefault(child.parent.terraform.split()[0], []).append(f"`{child.name}`")
    rows = ((f"`azurerm_{parent}`", ", ".join(kinds)) for parent, kinds in sorted(names.items()))
    return _table(("Parent, or a type like it", "Children, by their path in a finding"), rows)


def _noise():
    return _table(("Rule", "Reason"), ((f"`{name}`", reason) for name, reason in noise_rules().items()))


def _severity():
    last = {(-rule.severity.rank, rule.name): rule for rule in catalogue.SEVERITIES}
    rows = ((f"`{rule.name}`", rule.severity.value, rule.why) for _, rule in sorted(last.items()))
    return _table(("Rule", "Level", "Reason"), rows)


def with_current_tables(text):
    tables = {
        "settings": _settings,
        "commands": _commands,
        "scan": _scan,
        "routes": _routes,
        "module": _module,
        "types": _types,
        "children": _children,
        "noise": _noise,
        "severity": _severity,
    }
    return re.sub(
        r"(<!-- (\w+) -->\n).*?(<!-- end -->)", lambda m: m[1] + tables[m[2]]() + m[3], text, flags=re.DOTALL
    )


if __name__ == "__main__":
    for page in PAGES:
        page.write_text(with_current_tables(page.read_text()))
