"""Pushes the branch of `azdrift adopt`, and opens or updates its pull request."""

import hashlib
import os
import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass

from azdrift.adopt.adoption import Item
from azdrift.adopt.authors import authors_of
from azdrift.adopt.files import Files
from azdrift.adopt.git import Repository
from azdrift.adopt.hosts import Host, host_of
from azdrift.adopt.stacks import Stack
from azdrift.arm.client import Arm
from azdrift.cli.diffs import value_text
from azdrift.cli.markdown import MAX_BYTES, fenced, size_of, table, table_row
from azdrift.model.documents import JsonObject, stable_text
from azdrift.model.errors import InputError
from azdrift.model.storage import is_url
from azdrift.model.wording import counted
from azdrift.receivers import SendFailed

_INTRODUCTION = (
    "These values were changed in Azure, outside Terraform. Merging this keeps them, so first check that each"
    " was meant, and that a full plan changes nothing in Azure."
)


@dataclass(frozen=True)
class PullRequest:
    repository: Repository
    host: Host
    branch: str
    base: str
    commit: str
    # This is the code as the base branch has it.
    files: Files

    @classmethod
    def prepare(
        cls, stacks: Mapping[str, Stack], addresses: Sequence[str], base: str | None
    ) -> "PullRequest":
        repository, *others = (Repository(root, os.environ) for root in {it.root for it in stacks.values()})
        if any(other.top != repository.top for other in others):
            raise InputError("the states' folders are in several repositories; run adopt once for each")
        host, base = host_of(repository.url, os.environ), base or repository.base_branch()
        if (commit := repository.fetch(base)) is None:
            raise InputError(f"--base: {repository.remote} has no branch {base}")
        # The same request gets the same branch from any checkout, and so updates its pull request.
        states = sorted(key if is_url(key) else os.path.relpath(key, repository.top) for key in stacks)
        digest = hashlib.sha256(stable_text([base, states, sorted(set(addresses))]).encode()).hexdigest()
        return cls(
            repository, host, f"azdrift/adopt-{digest[:8]}", base, commit, repository.files_at(commit, base)
        )

    def publish(self, items: Sequence[Item], files: Files, connect: Callable[[], Arm]) -> str:
        """Pushes the edited files, opens or updates the pull request, and returns the URL of its page."""
        adopted = [item for item in items if item.file]
        addresses = list(dict.fromkeys(item.subject.address for item in adopted))
        where = addresses[0][:150] if len(addresses) == 1 else counted(len(addresses), "resource")
        title = f"Adopt {counted(len(adopted), 'change')} made in Azure to {where}"
        text = description(items, authors_of(adopted, connect(), time.time()), room=self.host.room)
        try:
            # This comes first, so that a wrong token leaves no branch behind.
            number = self.host.find(self.branch, self.base)
            contents = {path: files.content(path) for path in files.edited}
            message = "\n".join([title, "", *(item.name for item in adopted)])
            self.repository.push(self.branch, self.commit, contents, message)
            return self.host.publish(number, self.branch, self.base, title, text)
        except SendFailed as failure:
            raise InputError(str(failure)) from None


def description(
    items: Sequence[Item], authors: Mapping[Item, JsonObject | None], *, room: int = MAX_BYTES, diff: str = ""
) -> str:
    """Returns Markdown that says who changed what, most severe first, and what was not adopted."""

    def cells(item: Item) -> tuple[str, ...]:
        change, actor = item.change, authors.get(item)
        whole = ("absent", "exists") if item.is_separate else ("exists", "deleted")
        values = (value_text(change.declared), value_text(change.live)) if change else whole
        who = f"{actor['name']} at {actor['time']}" if actor else "not known"
        return item.drift.severity.value, item.name, *values, who

    lines = [_INTRODUCTION, ""]
    if rows := [table_row(cells(item), brief=True) for item in items if item.file]:
        header = ("Severity of the finding", "Change", "Was", "Is", "Last written by")
        lines += table(header, rows, room * 3 // 4 - size_of(lines))
    if rows := [table_row((item.name, item.refusal), brief=False) for item in items if item.refusal]:
        lines += table(("Not adopted", "Why"), rows, room - size_of(lines) - 200)
    return "\n".join([*lines, *fenced(diff, "diff")])
