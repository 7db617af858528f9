"""Compares two evaluations of a stack, to tell all that an edit moves."""

import json
from collections.abc import Collection, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass

from azdrift.adopt.files import Files
from azdrift.adopt.stacks import Stack
from azdrift.adopt.targets import NotAdoptable
from azdrift.model.documents import Json, is_empty
from azdrift.model.paths import StatePath
from azdrift.terraform.evaluation.interpreter import Exhausted
from azdrift.terraform.evaluation.values import CodePlace, Unsure, Value


@dataclass(frozen=True)
class StackVersion:
    """Holds a stack as it is before or after an edit."""

    stack: Stack
    files: Files
    # These places, by address, are meant to move.
    excused: Mapping[str, Collection[StatePath]]

    def values(self) -> dict[str, Value]:
        evaluation = self.stack.evaluation(self.files)
        addresses = evaluation.addresses()
        found = {it: evaluation.instance(it).value for it in addresses if not it.endswith("[*]")}
        values = {address: value for address, value in found.items() if value and value.is_known}
        with suppress(Exhausted, Unsure):
            if "[*]" not in addresses and len(values) == len(found):
                return values | evaluation.other_blocks()
        raise NotAdoptable(
            f"The code of {self.stack.name} is too large to evaluate, so no edit can be proved."
        )

    def picture(self, value: Value, excused: Collection[StatePath], path: StatePath = ()) -> Json:
        """Returns a value as JSON. What is unknown shows as the literals that it depends on."""
        value = value.document or value
        if isinstance(value.data, tuple):
            places = [(*path, position) for position in range(len(value.data))]
            pairs = zip(places, value.data, strict=True)
            return [self.picture(member, excused, at) for at, member in pairs if at not in excused]
        if isinstance(value.data, dict):
            named = {name: it for name, it in value.data.items() if (*path, name) not in excused}
            pictures = {name: self.picture(it, excused, (*path, name)) for name, it in named.items()}
            # To take away the last member of a map or a list is to leave it as if it were not set.
            return {name: it for name, it in pictures.items() if it == "" or not is_empty(it)}
        if value.is_known:
            return value.plain()
        return json.dumps(["unknown", *sorted(map(self._literal, value.candidates))])

    def _literal(self, source: CodePlace) -> str:
        if not source.file or source.downloaded:
            return repr(source)
        return repr(self.files.text(self.stack.path(source.file))[source.start : source.end])


def moved(before: StackVersion, after: StackVersion) -> Iterator[str]:
    """Names each instance that comes or goes, and each attribute that moves or may move, unless excused."""
    old, new = before.values(), after.values()
    for address in old | new:
        was_excused, is_excused = before.excused.get(address, ()), after.excused.get(address, ())
        if () in was_excused or () in is_excused:
            continue
        if address not in old or address not in new:
            yield address
            continue
        was, now = before.picture(old[address], was_excused), after.picture(new[address], is_excused)
        if isinstance(was, dict) and isinstance(now, dict):
            yield from (
                f"{address}.{it}" for it in was | now if json.dumps(was.get(it)) != json.dumps(now.get(it))
            )
        elif json.dumps(was) != json.dumps(now):
            yield address
