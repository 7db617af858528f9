import json

import pytest

from azdrift.model.declared import Configured
from azdrift.terraform.configuration import syntax_tree
from azdrift.terraform.configuration.expressions import Form
from azdrift.terraform.configuration.native_syntax import native_blocks
from azdrift.terraform.configuration.syntax_tree import MAX_BLOCK_BYTES
from tests.terraform.configuration.samples import ADDRESS, TAGS, resource


@pytest.mark.parametrize(
    ("written", "paths"),
    [
        ("all", [()]),
        ('["*"]', [()]),
        ("[]", []),
        ("[tags, name]", [("name",), ("tags",)]),
        ("[site_config[0].cors[1].origins]", [("site_config", 0, "cors", 1, "origins")]),
        ("[site_config.0.always_on]", [("site_config", 0, "always_on")]),
        ('["site_config.0.always_on", "tags"]', [("site_config", 0, "always_on"), ("tags",)]),
        ('[tags["e\u0301"]]', [("tags", "\u00e9")]),
        ("[tags.cost-centre]", [("tags", "cost-centre")]),
        ('[tags["hidden-link: /a.b#c, //d"]]', [("tags", "hidden-link: /a.b#c, //d")]),
        (r'[tags["a\"b\\\u00e9$${c}"]]', [("tags", 'a"b\\é${c}')]),
        (r'["tags[\"Owner\"]"]', [("tags", "Owner")]),
        ('[tags["größe"], tags.année]', [("tags", "année"), ("tags", "größe")]),
        ("[ # why\n tags, // name,\n /* sku,\n */ zones,\n]", [("tags",), ("zones",)]),
    ],
)
def test_every_spelling_of_ignore_changes_is_read(load, written, paths):
    configuration = load({"main.tf": resource(written)})
    assert configuration.of(ADDRESS).ignore_changes == tuple(paths)
    assert configuration.warnings == ()


@pytest.mark.parametrize(
    ("written", "paths"),
    [("[rule[*].name, tags]", [("tags",)]), ("[zones[var.n]]", []), ("var.ignored", []), ('[""]', [])],
)
def test_an_entry_that_terraform_would_refuse_is_named_and_ignores_nothing(load, written, paths):
    configuration = load({"main.tf": resource(written)})
    assert configuration.of(ADDRESS).ignore_changes == tuple(paths)
    assert configuration.warnings == (
        f"main.tf has an ignore_changes entry in {ADDRESS} that is not an attribute path; it is left out",
    )


def test_arguments_are_the_top_level_ones_that_reach_the_provider(load):
    text = """
    resource azurerm_subnet a {
      for_each   = var.all
      provider   = azurerm.hub
      depends_on = [module.b]
      source     = "x"
      rule       = []
      delegation { name = "inner" }
      dynamic "route" {
        for_each = []
        content { hop = 1 }
      }
      provisioner "local-exec" { command = "true" }
      timeouts {}
    }
    data "azurerm_subnet" "a" { other = 1 }
    """
    expected = frozenset({"source", "rule", "delegation", "route", "timeouts"})
    assert load({"main.tf": text}).of(ADDRESS) == Configured(arguments=expected)


@pytest.mark.parametrize(
    "value",
    [
        'provider::azapi::parse_resource_id("a", b).name',
        "(1\n - 2)",
        "(a\n.b\n[0])",
        "!!a",
        "[1e3, -2E-3, 1.5e3, a-1e3]",
        "{\n  a = b\n  (c) = 1\n}",
        '<<EOT\nresource "a" "b" {\n}\nlocals {\nEOT',
        '1\n/*\nresource "a" "b" {\n}\n*/',
        "a == b ? c >= 1 : d != 2",
        "/* why */ 1",
        '"${~ a ~}%{ if b ~}}%{ endif }"',
        '"${\n f("}", { a = "${b}" }) # "\n}"',
        '"$${ %%{ \\" \\\\"',
        '"https://example.test/#/*"',
        "{ for k,\n v in x : k\n => v... if k != null }",
        "[for s in x[*].y : { in = s, (s) : 1 }]",
        '<<-_END\n  }\n  lifecycle { ignore_changes = all } "\n  not _END\n  _END',
        "trimspace(<<EOT \n) /*\nEOT \n)",
        '"a" # }\n# lifecycle { ignore_changes = all }\n/*\nrule {}\n*/',
    ],
)
def test_no_expression_or_comment_disturbs_the_reading(load, value):
    configuration = load({"main.tf": f"locals {{\nx = {value}\n}}\n" + resource(body=f"name = {value}")})
    assert (configuration.of(ADDRESS), configuration.warnings) == (TAGS, ())


def test_only_the_resources_own_lifecycle_counts(load):
    text = resource("[]", "rule {\nlifecycle {\nignore_changes = all\n}\n}\nignore_changes = [tags]")
    assert load({"main.tf": text}).of(ADDRESS).ignore_changes == ()


@pytest.mark.parametrize(
    "save",
    [
        lambda text: text.encode("utf-8-sig"),
        lambda text: text.encode("utf-16"),
        lambda text: text.encode("utf-16-be"),
        lambda text: text.encode("cp1252"),
        lambda text: text.replace("\n", "\r\n").encode(),
        lambda text: text.rstrip().encode(),
        lambda text: (text + "# the end").encode(),
    ],
    ids=["bom", "utf-16", "utf-16-be", "cp1252", "crlf", "no-final-newline", "final-comment"],
)
def test_it_does_not_matter_how_an_editor_saved_the_file(load, save):
    assert load({"main.tf": save(resource(body="name = <<EOT\ncafé\nEOT"))}).of(ADDRESS) == TAGS


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ('resource "a" "b" {\n  key = "hunter2\n}', "the syntax is not valid at line 2"),
        ('\nresource "a" "b" {\n  key = "hunter2"\n', "the syntax is not valid at line 2"),
        ("locals {\n  key = f(hunter2\n}", "the syntax is not valid at line 2"),
        ("locals {\n  key = [hunter2", "the syntax is not valid at line 1"),
        ("locals {\n  key = <<EOT\nhunter2\n}", "the syntax is not valid at line 2"),
        ("\n/* hunter2", "the syntax is not valid at line 2"),
        ('resource "a" "b" {\n  a = 1 hunter2 = 2\n}', "the syntax is not valid at line 2"),
        ('/*\n*/\nresource "a" "b" {\n  a = [\n]\n  hunter2: 1\n}', "the syntax is not valid at line 6"),
        ('resource "a" "b" {\n  hunter2 =\n}', "the syntax is not valid at line 2"),
        ('<<<<<<< hunter2\nresource "a" "b" {}', "the syntax is not valid at line 1"),
        ("a { " * 200 + "}" * 200, "it is nested more than 100 levels deep at line 1"),
    ],
    ids=range(11),
)
def test_a_broken_file_is_named_with_its_line_and_costs_only_its_own_resources(load, text, cause):
    configuration = load({"main.tf": resource(), "broken.tf": text})
    assert configuration.warnings == (f"broken.tf cannot be parsed: {cause}",)
    assert configuration.of(ADDRESS) == TAGS
    assert configuration.of("a.b").unknown == "it may be declared in broken.tf, which could not be parsed"


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_json_files_read_like_native_ones(load, encoding):
    body = {
        "//": "a comment",
        "count": 2,
        "name": "${var.name}",
        "dynamic": [{"route": {"for_each": []}}],
        "lifecycle": [{"ignore_changes": ['tags["a"]', "rule[0].name"]}],
    }
    document = {
        "resource": [{"azurerm_subnet": {"a": [body], "b": {"lifecycle": {"ignore_changes": "all"}}}}],
        "module": {"m": {"source": "./m"}},
        "moved": [{"from": "azurerm_subnet.old", "to": "azurerm_subnet.b"}],
    }
    configuration = load({"main.tf.json": json.dumps(document).encode(encoding), "m/main.tf": resource()})
    assert configuration.of(ADDRESS) == Configured(
        (("rule", 0, "name"), ("tags", "a")), frozenset({"name", "route"})
    )
    assert configuration.of("azurerm_subnet.old").ignore_changes == ((),)
    assert configuration.of(f"module.m.{ADDRESS}") == TAGS


def test_a_repeated_json_member_adds_a_block(load):
    text = '{"resource": {"x": {"a": {"dynamic": {"p": {}}, "dynamic": {"q": {}}}}}, "resource": {}}'
    assert load({"main.tf.json": text}).of("x.a").arguments == {"p", "q"}


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ('{\n"resource": {"hunter2', "is truncated: its JSON stops short at line 2"),
        ('{"resource": "hunter2"}', "cannot be parsed: resource is not made of JSON objects"),
    ],
)
def test_a_broken_json_file_is_named(load, text, cause):
    assert load({"main.tf.json": text}).warnings == (f"main.tf.json {cause}",)


def test_an_expression_knows_its_line_and_its_bytes():
    content = "# é\nlocals {\n}\nlocals {\n  a = f(1e3) # why\n}\n".encode()
    [value] = [value for block in native_blocks(content, "main.tf") for value in block.arguments.values()]
    assert (value.form, value.span.line) == (Form.CALL, 5)
    assert content[value.span.start : value.span.end] == b"f(1e3)"


def test_a_file_may_be_larger_than_the_limit_on_one_block(load):
    filler = f"locals {{\n# {'x' * (MAX_BLOCK_BYTES // 4)}\n}}\n"
    configuration = load({"main.tf": filler * 5 + resource()})
    assert (configuration.of(ADDRESS), configuration.warnings) == (TAGS, ())


def test_parsing_stops_when_its_time_is_spent(load, monkeypatch):
    monkeypatch.setattr(syntax_tree, "FREE_SECONDS", 0.01)
    monkeypatch.setattr(syntax_tree, "SECONDS_PER_BYTE", 0)
    [warning] = load({"main.tf": "/*a" * 300_000}).warnings
    assert warning == "main.tf cannot be parsed: a block takes too long to parse at line 1"
