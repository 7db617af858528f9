"""Finds the backend of each unit of a Terragrunt folder, and the unit that a state belongs to.

A folder that is a unit stands for that unit alone. Any other stands for all the units below it.
"""

import threading
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING

from azdrift.model.errors import InputError
from azdrift.terraform.backends.stores import Backend, StateListing, Store, split_workspace
from azdrift.terraform.terragrunt.layout import holds_units, is_terragrunt, is_unit

if TYPE_CHECKING:
    from azdrift.states.units import Units
    from azdrift.terraform.backends.folder import BackendConfig


class TerragruntFolders:
    def __init__(
        self, environment: Mapping[str, str], backend_for: Callable[["BackendConfig"], Backend]
    ) -> None:
        self._environment, self._backend_for = environment, backend_for
        self._units: Units | None = None
        self._lock = threading.Lock()
        self._backends: dict[Path, Backend] = {}
        self._may_be_repository = cache(lambda it: is_terragrunt(it) and holds_units(it, only_below=True))

    @property
    def units(self) -> "Units":
        # The import brings the evaluator, which a command without Terragrunt may never need.
        from azdrift.states.units import Units

        with self._lock:
            self._units = self._units or Units(self._environment)
            return self._units

    def backends(self, top: Path) -> list[Backend]:
        """Returns each unit's backend. A unit that fails is tried later, or raises InputError if alone."""
        folders, found, pending = self._folders(top), [], []
        for folder in folders:
            try:
                if len(folders) == 1 or self.units.at(folder).has_code:
                    found.append(self._backend(folder))
            except InputError:
                if len(folders) == 1:
                    raise
                pending.append(_Pending(folder, self._backend))
        if not (found or pending):
            raise InputError(f"no state to check: {top} holds no Terragrunt unit")
        return [*found, *pending]

    def folder_of(self, store: Store, place: str) -> str | None:
        """Returns a state's configuration. In a repository, that is the unit with this state, if any."""
        if not self._may_be_repository(place):
            return place
        try:
            folders = self._folders(Path(place))
        except InputError:
            return place  # It cannot be loaded either, and so the state shows as unreadable.
        if folders == [Path(place)]:
            return place
        # The state of a workspace goes with the unit of the default one.
        keys, failed = {store.key, split_workspace(store.key)[0]}, None
        for folder in folders:
            try:
                has_code = folder in self._backends or self.units.at(folder).has_code
                if has_code and any(map(self._backend(folder).covers, keys)):
                    return str(folder)
            except InputError:
                failed = str(folder)
        # Without its `ignore_changes`, the state of a unit that fails would raise false alarms.
        return failed

    def ask_ahead(self, place: str) -> None:
        """Starts asking about those of a folder's units that are new, or whose files have changed."""
        if is_unit(place) or self._may_be_repository(place):
            with suppress(InputError):
                self.units.ask_ahead(self._folders(Path(place)))

    def _folders(self, top: Path) -> list[Path]:
        below = self.units.below(top) if self._may_be_repository(str(top)) else [top]
        return [top] if top in below else below

    def _backend(self, folder: Path) -> Backend:
        if folder not in self._backends:
            self._backends[folder] = self._backend_for(self.units.at(folder).backend())
        return self._backends[folder]


@dataclass(frozen=True)
class _Pending:
    """The backend of a unit that Terragrunt could not tell at first. Each listing tries again."""

    folder: Path
    resolve: Callable[[Path], Backend]
    # It gets a thread of its own, since asking can be slow.
    is_remote = True

    @property
    def name(self) -> str:
        return str(self.folder)

    def covers(self, key: str) -> bool:
        """Any state that no other backend has may be this unit's, and so must keep its findings."""
        return True

    def list_states(self) -> StateListing:
        try:
            return self.resolve(self.folder).list_states()
        except InputError as error:
            return StateListing([], error)
