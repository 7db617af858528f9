"""Edits to an ARM body, as they are typed on the command line: `PATH=TEXT` or `PATH:=JSON`."""

import json
from dataclasses import dataclass
from typing import Any

from azdrift.sandbox.embedding import name_of
from azdrift.sandbox.messages import JsonBody
from azdrift.sandbox.trees import objects


@dataclass(frozen=True)
class BodyEdit:
    path: str
    text: str
    is_json: bool

    @classmethod
    def parse(cls, word: str) -> "BodyEdit":
        path, equals, text = word.partition("=")
        if not (equals and all(path.removesuffix(":").split("."))):
            raise ValueError(f"expected PATH=VALUE, such as tags.env=test, not {word!r}")
        return cls(path.removesuffix(":"), text, path.endswith(":"))

    def apply(self, body: JsonBody) -> tuple[Any, Any]:
        """Changes the body in place, and returns the old and the new value. A null removes the value."""
        # A tag's name may itself contain dots.
        *above, last = self.path.split(".", 1 if self.path.lower().startswith("tags.") else -1)
        holder: Any = body
        for step in above:
            key = self._key(holder, step)
            if isinstance(holder, dict) and holder.get(key) is None:
                holder[key] = {}
            holder = holder[key]
        key = self._key(holder, last)
        old = holder.get(key) if isinstance(holder, dict) else holder[key]
        holder[key] = new = self._value(old)
        if new is None:
            del holder[key]
        return old, new

    def _key(self, holder: Any, step: str) -> Any:
        """Finds an object's key in any letter case, or a list's item by its name or its index."""
        if isinstance(holder, dict):
            return next((key for key in holder if key.lower() == step.lower()), step)
        if not isinstance(holder, list):
            raise ValueError(f"{self.path}: what comes before {step!r} is a single value")
        for item in objects(holder):
            if name_of(item).lower() == step.lower():
                return holder.index(item)
        if step.isdecimal() and int(step) < len(holder):
            return int(step)
        names = ", ".join(filter(None, map(name_of, objects(holder)))) or f"{len(holder)} items"
        raise ValueError(f"{self.path}: the list has no item {step!r}; it has {names}")

    def _value(self, old: Any) -> Any:
        """Keeps the old value's type, so that a port stays text and a switch stays a boolean."""
        if not self.is_json and (old is None or isinstance(old, str)):
            return self.text
        try:
            new = json.loads(self.text)
        except (ValueError, RecursionError):
            new = self.text
            if self.is_json:
                raise ValueError(f"{self.path}: {self.text!r} is not JSON") from None
        if not self.is_json and type(new) is not type(old):
            raise ValueError(f"{self.path}: expected a value like the present one, {json.dumps(old)}")
        return new
