"""Pushes edited files as one commit on a branch, without touching the working tree, the index or HEAD."""

import os
import re
import subprocess
import tempfile
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from azdrift.adopt.files import Files
from azdrift.compare.secrets import scrub
from azdrift.model.errors import InputError

TIMEOUT_SECONDS = 300
# By this committer azdrift knows its own commit, which it may replace.
_NAME, _EMAIL = "azdrift", "azdrift@azdrift.invalid"
_CODE = re.compile(r"\.(tf|tofu|tfvars)(\.json)?$|(^|/)terragrunt\.hcl$")


@dataclass(frozen=True)
class Repository:
    folder: Path
    environment: Mapping[str, str]

    @cached_property
    def top(self) -> Path:
        # `--show-toplevel` resolves links, so its answer would not match the paths of the code.
        return Path(os.path.abspath(self.folder / self._text("rev-parse", "--show-cdup", at=self.folder)))

    @cached_property
    def remote(self) -> str:
        names = self._text("remote").split()
        if not names:
            raise InputError(f"{self.top}: the repository has no remote to push to")
        return "origin" if "origin" in names else names[0]

    @property
    def url(self) -> str:
        return self._text("config", "--get", f"remote.{self.remote}.url")

    def base_branch(self) -> str:
        """Returns the branch that is checked out if the remote has it, or else the remote's default one."""
        current = self._text("branch", "--show-current")
        if current and self._tip(current):
            return current
        default = re.match(r"ref: refs/heads/(\S+)", self._text("ls-remote", "--symref", self.remote, "HEAD"))
        if not default:
            raise InputError(f"{self.remote} has no default branch; name the one to merge into with --base")
        return default[1]

    def fetch(self, branch: str) -> str | None:
        """Returns the commit that the remote's branch is at, or None if there is no such branch."""
        if tip := self._tip(branch):
            self._git("fetch", "--quiet", "--no-tags", self.remote, f"refs/heads/{branch}")
        return tip

    def files_at(self, commit: str, branch: str) -> Files:
        """Returns the code as a commit has it. Var files that git lacks are read, but never edited."""
        tracked = self._tracked(commit)
        differing = self._names("diff-index", "--name-only", "--no-renames", "-z", commit)
        base = {}
        for name in filter(_CODE.search, differing + self._names("ls-files", "-oz", "--exclude-standard")):
            if name in tracked:
                base[self.top / name] = self._git("cat-file", "--filters", f"{commit}:{name}")
            elif ".tfvars" not in name and not re.search(r"\.terraform/|\.terragrunt-cache/", name):
                base[self.top / name] = b"{}" if name.endswith(".json") else b""

        def objection(path: Path) -> str | None:
            name = Path(os.path.relpath(path, self.top)).as_posix()
            if (
                tracked.get(name, "").startswith("100")
                or not (path.exists() or name in tracked)
                or base.get(path) == b""
            ):
                return None
            return f"It is set in {name}, which is no file of the branch {branch}. --write can edit it."

        return Files(base, objection)

    def push(self, branch: str, base: str, contents: Mapping[Path, bytes], message: str) -> None:
        """Makes the branch one commit ahead of `base`. Raises InputError if a person has committed to it."""
        tree, tip = self._tree(base, contents), self.fetch(branch)
        if tip:
            committer, *had = self._text(
                "show", "--no-patch", "--no-show-signature", "--format=%ce %T %P", tip
            ).split()
            if had == [tree, base]:
                return
            if committer != _EMAIL:
                raise InputError(
                    f"the branch {branch} has someone else's commit, which azdrift will not overwrite;"
                    " merge or delete the branch first"
                )
        author = {
            "GIT_AUTHOR_NAME": self._text("config", "--default", _NAME, "--get", "user.name"),
            "GIT_AUTHOR_EMAIL": self._text("config", "--default", _EMAIL, "--get", "user.email"),
        }
        names = {**author, **self.environment, "GIT_COMMITTER_NAME": _NAME, "GIT_COMMITTER_EMAIL": _EMAIL}
        commit = self._text("commit-tree", tree, "-p", base, given=message.encode(), variables=names)
        ref = f"refs/heads/{branch}"
        self._git("push", "--quiet", f"--force-with-lease={ref}:{tip or ''}", self.remote, f"{commit}:{ref}")

    def _tree(self, base: str, contents: Mapping[Path, bytes]) -> str:
        modes = self._tracked(base)
        with tempfile.TemporaryDirectory() as folder:
            index = {"GIT_INDEX_FILE": os.path.join(folder, "index")}
            self._git("read-tree", base, variables=index)
            for path, content in contents.items():
                name = path.relative_to(self.top).as_posix()
                blob = self._text("hash-object", "-w", "--stdin", f"--path={name}", given=content)
                entry = f"{modes.get(name, '100644')},{blob},{name}"
                self._git("update-index", "--add", "--cacheinfo", entry, variables=index)
            return self._text("write-tree", variables=index)

    def _tracked(self, commit: str) -> dict[str, str]:
        """Returns the mode of each file of a commit."""
        return {entry.partition("\t")[2]: entry[:6] for entry in self._names("ls-tree", "-rz", commit)}

    def _tip(self, branch: str) -> str | None:
        ref = f"refs/heads/{branch}"
        lines = [line.split() for line in self._text("ls-remote", self.remote, ref).splitlines()]
        return next((commit for commit, name in lines if name == ref), None)

    def _names(self, *arguments: str) -> list[str]:
        return os.fsdecode(self._git(*arguments)).split("\0")[:-1]

    def _text(
        self, *arguments: str, at: Path | None = None, given: bytes = b"", variables: Mapping[str, str] = {}
    ) -> str:
        return os.fsdecode(self._git(*arguments, at=at, given=given, variables=variables)).strip()

    def _git(
        self, *arguments: str, at: Path | None = None, given: bytes = b"", variables: Mapping[str, str] = {}
    ) -> bytes:
        try:
            done = subprocess.run(
                ["git", *arguments],
                cwd=at or self.top,
                env={**self.environment, **variables},
                input=given,
                capture_output=True,
                timeout=TIMEOUT_SECONDS,
                check=False,
            )
        except FileNotFoundError:
            raise InputError("--pull-request needs git, which is not on the PATH") from None
        except subprocess.TimeoutExpired:
            raise InputError(f"git {arguments[0]} did not end within {TIMEOUT_SECONDS} seconds") from None
        if done.returncode:
            # A remote's URL can hold a token.
            said = re.sub(r"://[^/\s]*@", "://", " ".join(done.stderr.decode(errors="replace").split()))
            raise InputError(f"git {arguments[0]} failed in {self.folder}: {scrub(said)[:500]}")
        return done.stdout
