"""Works out the advice for a resource that a state declares."""

import shlex
from collections.abc import Mapping, Sequence

from azdrift.advice.case import Case
from azdrift.advice.changes import add_apply, advise_changes
from azdrift.advice.commands import adopting, applying, az, terraform
from azdrift.advice.draft import Command, Draft
from azdrift.compare.schema import Difference
from azdrift.model.advice import REPLACES
from azdrift.model.documents import JsonObject
from azdrift.model.findings import Kind, Severity

# Making one of these again loses nothing, and is how it is run again.
_RUN_ONCE = ("_extension", "azurerm_automation_module", "_run_command")
_PRUNES = "Do not use -replace: by default the provider deletes all that a group's deployment made."


def advise(
    case: Case, kind: Kind, differences: Sequence[Difference], absorbed: Mapping[str, Severity] | None = None
) -> JsonObject:
    """Returns the advice for a changed, deleted or failed resource, in the form that a finding stores.

    `absorbed` has the paths of further changes, whose old values the state no longer holds.
    """
    draft = Draft(case.declared.invocation)
    if kind is Kind.DELETED or differences or absorbed:
        draft.adopt_command = adopting(draft.invocation, case.address.text)
    if kind is Kind.DELETED:
        _deleted(case, draft)
        return draft.to_json()
    if case.declared.tainted:
        draft.warnings.append(f"{REPLACES}: Terraform has marked it as tainted.")
    if differences:
        advise_changes(case, draft, differences)
    if absorbed:
        _absorbed(case, draft, absorbed)
    if kind is Kind.FAILED:
        _failed(case, draft)
    if draft.dependencies is not None:
        draft.revert_steps.insert(
            0, "Read the plan before you approve it: it includes what the target depends on."
        )
    return draft.to_json()


def _absorbed(case: Case, draft: Draft, severities: Mapping[str, Severity]) -> None:
    apply = applying(draft.invocation, *case.address.flags("target"))
    purpose = "Plan to restore" if draft.invocation.unknown_variables else "Restore"
    draft.commands += [
        Command(apply, f"{purpose} what the code sets", severity, (path,))
        for path, severity in severities.items()
    ]
    draft.dependencies = case.declared.dependencies
    draft.warnings.append("An apply undoes an absorbed change only if the code has the old value.")


def _deleted(case: Case, draft: Draft) -> None:
    address = case.address
    add_apply(case, draft, Kind.DELETED)
    if _is_deployment(case):
        draft.warnings.append("An apply deploys the template again, over whatever it made.")
    elif not case.declared.type.endswith("_association"):
        draft.warnings.append("An apply makes it anew, and does not bring back any data that it held.")
        draft.revert_steps.append("If Azure or a backup can restore it, do that first.")
    if address.text.endswith('"]'):
        draft.adopt_steps.append("Take its key out of for_each.")
    elif address.text.endswith("]"):
        draft.adopt_steps.append(
            "Take it out of count. Later instances are renumbered, and need moved blocks to be kept."
        )
    elif case.sharers:
        draft.adopt_steps.append(f"Switch it off by an input, since its block serves {case.sharers}.")
    else:
        draft.adopt_steps.append("Remove its resource block, and what refers to it.")
    draft.then_run(
        "Have the state forget it", terraform(draft.invocation, "state rm", shlex.quote(address.text))
    )


def _failed(case: Case, draft: Draft) -> None:
    declared = case.declared
    draft.revert_steps.insert(0, "First put right what Azure's error names.")
    if not (draft.blocks or draft.adopt_steps):
        draft.adopt_steps.append("A failure cannot be adopted.")
    if declared.tainted:
        add_apply(case, draft, Kind.FAILED)
        if _is_deployment(case):
            draft.warnings.append(
                "Replacing a group's deployment can delete all that it made: untaint it first."
            )
        return
    draft.warnings.append("An apply that plans no change will not help: Terraform does not see the failure.")
    if _is_deployment(case):
        add_apply(case, draft, Kind.FAILED)
        draft.revert_steps.append(
            "Correct the template or its parameters and apply, or else redeploy it in the portal."
        )
        draft.warnings.append(_PRUNES)
    elif declared.type.endswith(_RUN_ONCE):
        add_apply(case, draft, Kind.FAILED, replace=True)
        draft.warnings.append("This command deletes the resource and makes it again.")
    elif declared.id.startswith("/") and "|" not in declared.id:
        resource_id = declared.id.partition("?")[0]
        command = az("resource update", ids=resource_id)
        draft.commands.append(
            Command(command, "Have Azure provision it again", case.severity((), Kind.FAILED))
        )


def _is_deployment(case: Case) -> bool:
    return case.declared.type.endswith("_template_deployment")
