"""Evaluates Terraform code: what it asks for at each attribute of each instance, and which line says so.

A value is right or unknown. Nothing is downloaded or run, and the work is bounded by a budget.

    evaluation = Evaluation(folder, Inputs(var_files=("prod.tfvars",), workspace="prod"))
    instance = evaluation.instance('module.net.azurerm_network_security_group.it["web"]')
    value = instance.value.at(("security_rule", 0, "access"))

Nested blocks are in the code's order, which need not be the state's. `at` gives None where the code sets
nothing. A value has:

- `plain()`, its JSON with `UNKNOWN` for what is unknown, and `is_known` and `is_wholly_known`. It is not yet
  converted to the provider's type, so `"22"` can stand for 22.
- `is_sensitive`, which is true if any part comes from a sensitive variable or output.
- `assumed`, if it rests on a root variable's default, or on a variable that a var file sets which was not
  asked for. A pipeline may well pass another value.
- `source`, the file, line and bytes of the expression that set it, or `OUTSIDE` if no file did.
- `candidates`, the sources of all the literals that it depends on. Unknown values have them too, so an edit
  may move an unknown value whose candidates include the edited literal.

`Evaluation(folder, inputs, {"prod.tfvars": text})` evaluates with files replaced in memory, and
`addresses()` lists the instances to compare. `Inputs.values` takes further variables, each made with
`values.value_of(json, CodePlace(file, line))`.

tfparse, the one library that evaluates Terraform from Python, is not used. It invents values where they are
unknown, and tells neither an attribute's line nor its sensitivity.
"""
