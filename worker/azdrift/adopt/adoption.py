"""Searches for an edit for each change, and keeps those that are proved."""

import os
import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from itertools import islice

from azdrift.adopt import unmanaged
from azdrift.adopt.candidates import Candidates
from azdrift.adopt.files import Files
from azdrift.adopt.proof import StackVersion, moved
from azdrift.adopt.splices import TextEdit
from azdrift.adopt.stacks import Stack, neighbours
from azdrift.adopt.targets import NotAdoptable, Target, target_of
from azdrift.advice import children, hcl
from azdrift.advice.case import Case
from azdrift.advice.draft import Draft
from azdrift.compare.schema import Attribute, Difference, Shape
from azdrift.model.documents import DocumentError, JsonObject
from azdrift.model.errors import InputError
from azdrift.model.findings import Change, Drift, Kind, Subject
from azdrift.model.paths import StatePath
from azdrift.model.wording import first_few
from azdrift.terraform.evaluation.values import OUTSIDE, Value

# At most this many edits are tried for one change.
MAX_TRIALS = 60
MAX_NAMED = 8
NEW_FILE = "adopted.tf"

_BY_HAND = "azdrift cannot write its resource block. `azdrift scan` gives the import block and the steps."
_NO_EDIT = "No edit of your own files gives it Azure's value."


@dataclass(eq=False)
class Item:
    """Holds one change of a finding, or a whole finding that has none, and what became of it."""

    subject: Subject
    drift: Drift
    change: Change | None
    # This file was edited for it. It is None if the code has Azure's value already.
    file: str | None = None
    refusal: str | None = None

    @property
    def name(self) -> str:
        resource = self.subject.address or self.subject.resource_id
        return f"{resource} {self.change.path}" if self.change else resource

    @property
    def case(self) -> Case:
        case: Case = self.drift.case
        return case

    @property
    def difference(self) -> Difference | None:
        return self.change.difference if self.change else None

    @property
    def is_separate(self) -> bool:
        """Tells whether it needs a new resource block."""
        if self.difference is None:
            return self.drift.kind is Kind.UNMANAGED
        return children.is_separate(self.case, self.difference)

    @property
    def group(self) -> object:
        """Returns a key that the items share which must be adopted together or not at all.

        Those are the arguments of one resource, since they can depend on each other.
        """
        node = self.difference.node if self.difference else None
        is_entry = isinstance(node, Attribute) and node.shape is Shape.MAP
        return self if is_entry or self.is_separate else self.subject.finding_id

    def to_json(self) -> JsonObject:
        return {
            "state": self.subject.state_name,
            "address": self.subject.address,
            "path": self.change.path if self.change else None,
            "adopted": not self.refusal,
            "file": self.file,
            "reason": self.refusal,
        }


def adopt(
    findings: Iterable[tuple[Subject, Drift]], stacks: Mapping[str, Stack], files: Files
) -> tuple[list[Item], Files]:
    """Returns what became of each change, and the edited files. `stacks` has each state's code by its key."""
    items = [
        Item(subject, drift, change) for subject, drift in findings for change in drift.changes or [None]
    ]
    for item in items:
        if item.drift.kind is Kind.FAILED:
            item.refusal = "A failure cannot be adopted."
        elif not item.subject.state and item.subject.type in unmanaged.TYPES:
            if len(stacks) == 1:
                item.subject = replace(item.subject, state=next(iter(stacks)))
            else:
                item.refusal = "Several states could own it; name one with --state."
        elif item.drift.case is None:
            item.refusal = _BY_HAND
        elif item.subject.state not in stacks:
            item.refusal = (
                "azdrift was not given the Terraform folder of its state; name it with --config-dir."
            )
    known = list(stacks.values())
    drifted = dict.fromkeys(stacks[item.subject.state] for item in items if not item.refusal)
    guessed = {(it.root, it.name): it for stack in drifted for it in neighbours(stack, known, files)}
    while True:
        wanted = [item for item in items if not item.refusal]
        search = _EditSearch(wanted, stacks, [*known, *guessed.values()], files)
        # An edit can serve several changes. If one of those is refused, the search starts again without it.
        if search.run():
            return items, search.files


@dataclass
class _EditSearch:
    """Makes one pass over the items, and gathers the proved edits in `files`."""

    items: Sequence[Item]
    stacks: Mapping[str, Stack]
    environments: Sequence[Stack]
    files: Files
    _edited_for: dict[Item, str] = field(default_factory=dict)

    def run(self) -> bool:
        """Returns False if the edits so far adopt part of something that was then refused."""
        for item in self.items:
            try:
                if not item.refusal:
                    self._adopt(item)
            except NotAdoptable as refusal:
                for other in self.items:
                    if other.group == item.group:
                        other.refusal = f"It goes together with {item.name}, which cannot be adopted."
                item.refusal = str(refusal)
        for item in self.items:
            item.file = None if item.refusal else self._edited_for.get(item)
        return not any(item.refusal for item in self._edited_for)

    def _adopt(self, item: Item) -> None:
        stack = self.stacks[item.subject.state]
        if item.is_separate:
            self._import(item, stack)
            return
        target = self._target(item, self.files)
        if target.is_met:
            return
        resource = self._resource(item, self.files)
        candidates = Candidates(stack, self.files, item.case, resource)
        edits = candidates.of(target) if item.change else candidates.of_deletion(self._deleted_key(item))
        try:
            self._first_proved(item, edits, lambda files: self._is_met(item, files))
        except NotAdoptable as refusal:
            if str(refusal) == _NO_EDIT and target.current and target.current.source == OUTSIDE:
                raise NotAdoptable("Its value comes from the environment, and not from a file.") from None
            raise

    def _first_proved(
        self, item: Item, edits: Iterable[TextEdit], works: Callable[[Files], bool], new: Sequence[str] = ()
    ) -> None:
        """Keeps the first edit that works and moves nothing else, or raises NotAdoptable."""
        stack, reasons = self.stacks[item.subject.state], []
        warnings = stack.evaluation(self.files).warnings
        for file, text in islice(_distinct(edits), MAX_TRIALS):
            files = self.files.with_text(stack.path(file), text)
            with suppress(InputError):
                if stack.evaluation(files).warnings != warnings or not works(files):
                    continue
                served = [it for it in self.items if self._serves(it, files)]
                if reason := self._objection(stack, file) or self._reach(stack, file, files, served, new):
                    reasons.append(reason)
                    continue
                self._edited_for |= dict.fromkeys([item, *served], os.path.relpath(stack.path(file)))
                self.files = files
                return
        raise NotAdoptable(reasons[0] if reasons else _NO_EDIT)

    def _objection(self, stack: Stack, file: str) -> str | None:
        path, modules = stack.path(file), stack.evaluation(self.files).configuration.modules.values()
        if any(module.downloaded and stack.path(module.folder) == path.parent for module in modules):
            return f"It is set in {file}, which belongs to a downloaded module."
        if file not in stack.var_files() and not path.resolve().is_relative_to(stack.root.resolve()):
            return f"It is set in {file}, outside the root module, so other root modules may use it too."
        return self.files.objection(path)

    def _reach(
        self, own: Stack, file: str, files: Files, served: list[Item], new: Sequence[str]
    ) -> str | None:
        """Says what else an edit moves, or returns None if that is nothing."""
        reached: list[str] = []
        for stack in (it for it in self.environments if it.reads(own.path(file), self.files)):
            # A new resource is excused only in the state that it is imported into.
            added = dict.fromkeys(new if stack is own else (), ((),))
            before = StackVersion(stack, self.files, self._excused(stack, served, self.files))
            after = StackVersion(stack, files, {**self._excused(stack, served, files), **added})
            reached += (name if stack is own else f"{name} in {stack.name}" for name in moved(before, after))
        return f"An edit of {file} would also reach {first_few(reached, MAX_NAMED)}." if reached else None

    def _excused(self, stack: Stack, served: list[Item], files: Files) -> dict[str, list[StatePath]]:
        """Returns the places, by address, that an edit is meant to move for the items that it serves."""
        places: dict[str, list[StatePath]] = {}
        evaluation = stack.evaluation(files)
        located = evaluation.configuration.located
        addresses = {located(address): address for address in evaluation.addresses()} if served else {}
        for item in served:
            address = addresses.get(located(item.subject.address))
            if address and self.stacks[item.subject.state] is stack:
                target = self._target(item, files)
                places.setdefault(address, []).extend([target.path] if target.current else [])
        return places

    def _import(self, item: Item, stack: Stack) -> None:
        if item.difference:
            draft = Draft()
            children.adopt_separately(item.case, draft, item.difference)
        else:
            draft = unmanaged.draft_of(item.subject, item.drift.live)
        if not any(block[0].startswith("resource ") for block in draft.blocks):
            raise NotAdoptable(_BY_HAND)
        if draft.variables:
            raise NotAdoptable("It holds a secret, and azdrift writes none.")
        if any(stack.evaluation(self.files).instance(address).value for address in draft.imported):
            if draft.blocks[-1][-2].partition("=")[2].encode() in self.files.text(stack.path(NEW_FILE)):
                return
            raise NotAdoptable(f"The code has a resource named {draft.imported[0]} already.")
        text = self.files.text(stack.path(NEW_FILE))
        edit = TextEdit(NEW_FILE, (text.rstrip() + b"\n\n" + hcl.document(draft.blocks).encode()).lstrip())
        self._first_proved(
            item,
            [edit],
            lambda files: all(stack.evaluation(files).instance(it).exists for it in draft.imported),
            draft.imported,
        )

    def _deleted_key(self, item: Item) -> str | int | None:
        """Returns the key of a deleted instance. Raises NotAdoptable if other code may refer to it."""
        stack = self.stacks[item.subject.state]
        configuration = stack.evaluation(self.files).configuration
        *calls, (kind, name, key) = configuration.located(item.subject.address) or ()
        folder = stack.path(configuration.modules[tuple(call.name for call in calls)].folder)
        reference = re.compile(rf"\b{re.escape(kind)}\.{re.escape(name)}(?![\w-])".encode())
        for path in sorted(it for it in folder.iterdir() if re.search(r"\.(tf|tofu)(\.json)?$", it.name)):
            if reference.search(self.files.text(path)):
                raise NotAdoptable(f"{path.name} refers to {kind}.{name}, so it cannot simply be removed.")
        return key

    def _serves(self, item: Item, files: Files) -> bool:
        if item.refusal or item.is_separate:
            return False
        return self._is_met(item, files) and not self._is_met(item, self.files)

    def _is_met(self, item: Item, files: Files) -> bool:
        try:
            return self._target(item, files).is_met
        except NotAdoptable:
            return False

    def _target(self, item: Item, files: Files) -> Target:
        if item.difference:
            return target_of(item.case, item.difference, self._resource(item, files))
        if self.stacks[item.subject.state].evaluation(files).instance(item.subject.address).exists is False:
            return Target((), None, None, is_met=True)
        return Target((), self._resource(item, files), None, is_met=False)

    def _resource(self, item: Item, files: Files) -> Value:
        value = self.stacks[item.subject.state].evaluation(files).instance(item.subject.address).value
        if value is None:
            configured = item.case.declared.configured
            why = (configured and configured.unknown) or "it has no such instance with these variables"
            raise NotAdoptable(f"azdrift cannot find it in the code: {why}.")
        return value


def _distinct(edits: Iterable[TextEdit]) -> Iterator[TextEdit]:
    seen: set[TextEdit] = set()
    # A file that cannot be parsed ends the suggestions.
    with suppress(DocumentError):
        for edit in edits:
            if edit not in seen:
                seen.add(edit)
                yield edit
