"""Variables, modules and instances: their values, sources and sensitivity, and the bounds on the work."""

import json

import pytest

from azdrift.model.errors import InputError
from azdrift.terraform.configuration.references import parse_address
from azdrift.terraform.evaluation.evaluation import Evaluation
from azdrift.terraform.evaluation.inputs import Inputs
from azdrift.terraform.evaluation.instances import EvaluatedInstances
from azdrift.terraform.evaluation.values import OUTSIDE, UNKNOWN, CodePlace, value_of

IT = "terraform_data.it"
STACK = {
    "main.tf": """variable "rules" { type = map(object({ port = number, access = optional(any, "Deny") })) }
variable "token" { sensitive = true }
locals { tags = merge({ team = "net" }, { env = terraform.workspace }) }
module "net" {
  source   = "./net"
  for_each = var.rules
  rule     = each.value
  tags     = local.tags
  token    = var.token
}
""",
    "net/main.tf": """variable "rule" {}
variable "tags" {}
variable "token" {}
resource "azurerm_thing" "it" {
  count    = 2
  name     = "it-${count.index}"
  tags     = var.tags
  settings = jsonencode({ token = var.token, port = var.rule.port, id = data.a.b.id })
  dynamic "rule" {
    for_each = [var.rule]
    iterator = it
    content { access = it.value.access }
  }
}
""",
    "terraform.tfvars": 'token = "CANARY"\nrules = {\n  ssh = { port = 22 }\n  web = { port = 443 }\n}\n',
}
SSH = 'module.net["ssh"].azurerm_thing.it[1]'


def data(expression):
    return f'resource "terraform_data" "it" {{\n  input = {expression}\n}}\n'


def place(value):
    return value.plain(), value.source.file, value.source.line


@pytest.fixture
def evaluate(root, write):
    def evaluate_files(files, **inputs):
        write(files)
        return Evaluation(root, Inputs(**inputs))

    return evaluate_files


def test_a_value_names_the_line_that_set_it(evaluate):
    value = evaluate(STACK, workspace="prod").instance(SSH).value
    assert place(value.at(("settings", "port"))) == (22, "terraform.tfvars", 3)
    assert place(value.at(("rule", 0, "access"))) == ("Deny", "main.tf", 1)
    assert place(value.at(("tags", "team"))) == ("net", "main.tf", 3)
    assert place(value.at(("name",))) == ("it-1", "net/main.tf", 6)
    assert (value.at(("tags", "env")).plain(), value.at(("tags", "env")).source) == ("prod", OUTSIDE)
    assert value.at(("settings", "id")).plain() is UNKNOWN
    assert value.at(("location",)) is None


def test_an_edit_in_memory_moves_one_instance_and_no_file(evaluate, root):
    before = evaluate(STACK)
    source, text = before.instance(SSH).value.at(("settings", "port")).source, STACK["terraform.tfvars"]
    after = Evaluation(
        before.root, before.inputs, {source.file: (text[: source.start] + "23" + text[source.end :]).encode()}
    )
    ports = [after.instance(address).value.at(("settings", "port")).plain() for address in after.addresses()]
    assert ports == [23, 23, 443, 443]
    assert (root / "terraform.tfvars").read_text() == text


def test_it_knows_which_instances_exist(evaluate):
    evaluation = evaluate(STACK)
    others = [SSH.replace("[1]", "[2]"), SSH.replace("ssh", "rdp"), "azurerm_thing.other"]
    assert [evaluation.instance(address).exists for address in (SSH, *others)] == [True, False, False, False]


@pytest.mark.parametrize(
    "expression",
    [
        "var.secret",
        '"a-${var.secret}"',
        "upper(local.copy)",
        "nonsensitive(var.secret)",
        'sensitive("a")',
        'var.secret == "a" ? "yes" : "no"',
        "{ (var.secret) = 1 }",
        "keys({ for it in [var.secret] : it => 1 })[0]",
        "keys(merge({ (var.secret) = 1 }, {}))[0]",
        "[for it in toset([var.secret]) : it][0]",
        'split("N", var.secret)[0]',
        "jsondecode(jsonencode({ a = var.secret })).a",
        "try(local.nothing.a, var.secret)",
        "module.inner.marked",
        "azurerm_thing.named.name",
    ],
)
def test_what_comes_from_a_secret_is_sensitive(evaluate, expression):
    code = """variable "secret" { sensitive = true }
locals {
  copy    = var.secret
  nothing = null
}
module "inner" { source = "./inner" }
resource "azurerm_thing" "named" { name = var.secret }
"""
    inner = 'output "marked" {\nvalue = "a"\nsensitive = true\n}'
    files = {"main.tf": code + data(expression), "inner/main.tf": inner}
    value = evaluate(files, environment={"secret": "CANARY"}).instance(IT).value.at(("input",))
    assert (value.is_wholly_known, value.is_sensitive) == (True, True)


@pytest.mark.parametrize("whole", ["sensitive(local.document)", "module.inner.marked"])
def test_a_document_that_holds_a_secret_can_still_be_marked_as_a_whole(evaluate, whole):
    code = """variable "secret" { sensitive = true }
locals { document = jsonencode({ user = var.secret, pin = "CANARY" }) }
module "inner" {
  source = "./inner"
  given  = local.document
}
"""
    inner = 'variable "given" {}\noutput "marked" {\nvalue = var.given\nsensitive = true\n}'
    files = {"main.tf": code + data(f"[local.document, {whole}]"), "inner/main.tf": inner}
    value = evaluate(files, environment={"secret": "me"}).instance(IT).value
    assert [value.at(("input", at, "pin")).is_sensitive for at in (0, 1)] == [False, True]


def test_a_secret_does_not_mark_its_neighbours(evaluate):
    value = evaluate(STACK).instance(SSH).value
    assert [value.at(("settings", name)).is_sensitive for name in ("token", "port")] == [True, False]


def test_variables_take_precedence_as_in_terraform(evaluate, root, terraform):
    names = "abcdefg"
    files = {
        "main.tf": "".join(f'variable "{name}" {{ default = "default" }}\n' for name in names)
        + 'variable "h" { type = list(number) }\n'
        + data("[var.a, var.b, var.c, var.d, var.e, var.f, var.g, var.h]")
    }
    for at, file in enumerate(
        ["terraform.tfvars", "a.auto.tfvars.json", "b.auto.tfvars", "z.tfvars", "y.tfvars"]
    ):
        chosen = dict.fromkeys(names[at + 2 :], file)
        lines = "".join(f'{name} = "{file}"\n' for name in chosen)
        files[file] = json.dumps(chosen, indent=1) if file.endswith(".json") else lines
    environment = dict.fromkeys(names[1:], "environment") | {"h": '[1, "2"]'}
    given = (str(root / "z.tfvars"), str(root / "y.tfvars"))
    value = evaluate(files, environment=environment, var_files=given).instance(IT).value.at(("input",))

    tf = terraform(root, {f"TF_VAR_{name}": text for name, text in environment.items()})
    tf.run("plan", "-out=plan", *(f"-var-file={file}" for file in given))
    [change] = json.loads(tf.run("show", "-json", "plan"))["resource_changes"]
    assert value.plain() == change["change"]["after"]["input"]
    assert place(value.at((3,))) == ("a.auto.tfvars.json", "a.auto.tfvars.json", 2)
    assert [member.assumed for member in value.data] == [True] + [False] * 7


def test_a_variable_that_an_unused_var_file_sets_is_assumed(evaluate):
    code = 'variable "a" {}\nvariable "b" {}\n' + data("[var.a, var.b]")
    evaluation = evaluate({"main.tf": code, "terraform.tfvars": "a = 1\nb = 1", "prod.tfvars": "a = 2"})
    assert [member.assumed for member in evaluation.instance(IT).value.at(("input",)).data] == [True, False]


def test_an_instance_that_only_the_pipeline_gives_keeps_what_its_block_spells_out(evaluate):
    code = 'variable "all" { default = {} }\n' + data("[1, each.key, each.value]\nfor_each = var.all")
    instance = evaluate({"main.tf": code}).instance(f'{IT}["a"]')
    assert (instance.exists, instance.value.plain()) == (None, {"input": [1, "a", UNKNOWN]})


def test_further_values_keep_their_source(evaluate):
    values = {"a": value_of({"b": 1}, CodePlace("terragrunt.hcl", 7))}
    evaluation = evaluate({"main.tf": 'variable "a" { type = any }\n' + data("var.a.b")}, values=values)
    assert place(evaluation.instance(IT).value.at(("input",))) == (1, "terragrunt.hcl", 7)


def test_a_broken_var_file_never_leaves_the_default_in_force(evaluate, root):
    files = {"main.tf": 'variable "a" { default = 1 }\n' + data("var.a"), "terraform.tfvars": 'a = "CANARY'}
    evaluation = evaluate(files)
    assert not evaluation.instance(IT).value.at(("input",)).is_known
    assert evaluation.warnings[0].startswith("terraform.tfvars cannot be parsed")
    with pytest.raises(InputError, match=r"missing\.tfvars"):
        evaluate(files, var_files=(str(root / "missing.tfvars"),))


def test_an_unknown_value_tells_which_literals_reach_it(evaluate):
    code = 'locals { a = "x" }\n' + data('[for it in data.a.b.all : "${it}-${local.a}"]')
    value = evaluate({"main.tf": code}).instance(IT).value.at(("input",))
    assert (value.is_known, [source.line for source in value.candidates]) == (False, [1])


def test_json_files_and_overrides(evaluate):
    override = {"locals": {"a": "${1 + 1}"}, "resource": {"terraform_data": {"it": {"b": "x${local.a}"}}}}
    files = {"main.tf": "locals { a = 1 }\n" + data("local.a"), "override.tf.json": json.dumps(override)}
    assert evaluate(files).instance(IT).value.plain() == {"input": 2, "b": "x2"}


@pytest.mark.parametrize(
    "step",
    [
        "[local.PREVIOUS, local.PREVIOUS]",
        '"${local.PREVIOUS}${local.PREVIOUS}"',
        "jsonencode([local.PREVIOUS, local.PREVIOUS, data.a.b])",
        "local.v50",
    ],
)
def test_growth_and_cycles_end_as_unknown(evaluate, step):
    lines = "".join(f"v{at + 1} = {step.replace('PREVIOUS', f'v{at}')}\n" for at in range(50))
    evaluation = evaluate({"main.tf": f'locals {{\nv0 = "ab"\n{lines}}}\n' + data("local.v50")})
    assert not evaluation.instance(IT).value.at(("input",)).is_wholly_known
    assert len(repr(EvaluatedInstances(evaluation).evaluated(parse_address(IT)).values)) < 2**20


def test_a_long_chain_of_references_is_unknown_and_no_crash(evaluate):
    lines = "".join(f"v{at + 1} = local.v{at}\n" for at in range(500))
    evaluation = evaluate({"main.tf": f"locals {{\nv0 = 1\n{lines}}}\n" + data("local.v500")})
    assert not evaluation.instance(IT).value.at(("input",)).is_known


def test_one_costly_instance_leaves_the_others_known(evaluate):
    loops = "[for a in range(999) : length([for b in range(999) : 1 if length(range(999)) < 0])]"
    evaluation = evaluate({"main.tf": data(loops) + 'resource "terraform_data" "b" { input = 1 }'})
    assert not evaluation.instance(IT).value.is_known
    assert evaluation.instance("terraform_data.b").value.plain() == {"input": 1}


@pytest.mark.parametrize(
    ("reference", "more", "expected"),
    [
        ("azurerm_resource_group.it.location", "", "westeurope"),
        ("azurerm_resource_group.it.tags", "", {"n": "1"}),
        ("[for it in [azurerm_resource_group.it] : it.tags.n]", "", ["1"]),
        ("azurerm_resource_group.it.tags", 'lifecycle { ignore_changes = [tags["n"]] }', UNKNOWN),
        ("azurerm_resource_group.it.managed_by", 'managed_by = "a"', UNKNOWN),
    ],
)
def test_another_resource_gives_only_what_its_provider_is_known_to_record(
    evaluate, reference, more, expected
):
    body = f'location = "West Europe"\ntags = {{ n = 1 }}\n{more}'
    group = f'resource "azurerm_resource_group" "it" {{\n{body}\n}}\n'
    assert evaluate({"main.tf": group + data(reference)}).instance(IT).value.plain() == {"input": expected}


def test_a_file_that_a_module_reads_is_watched_with_the_code(evaluate):
    files = {
        "main.tf": 'module "m" { source = "./m" }',
        "m/main.tf": data('file("${path.module}/a.txt")'),
        "m/a.txt": "one",
    }
    first, second = evaluate(files), evaluate(files | {"m/a.txt": "two"})
    assert [it.instance(f"module.m.{IT}").value.plain()["input"] for it in (first, second)] == ["one", "two"]
    assert first.disk.fingerprint != second.disk.fingerprint
