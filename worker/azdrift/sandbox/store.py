"""Stores resource bodies, and finds them by ID in any letter case."""

from collections.abc import Iterator
from copy import deepcopy

from azdrift.sandbox.embedding import embedding_at, embeddings_of, name_of
from azdrift.sandbox.messages import JsonBody
from azdrift.sandbox.paths import ArmPath
from azdrift.sandbox.trees import plant


class BodyStore:
    def __init__(self, endpoint: str) -> None:
        self.endpoint = endpoint  # The sandbox's URL, for the bodies that must point back at it.
        # This never holds an empty collection.
        self._collections: dict[str, dict[str, JsonBody]] = {}

    def clear(self) -> None:
        self._collections.clear()

    def get(self, path: ArmPath) -> JsonBody | None:
        return self._members(path.collection).get(path.name.lower())

    def members(self, collection: ArmPath) -> list[JsonBody]:
        return list(self._members(collection).values())

    def below(self, scope: ArmPath) -> Iterator[tuple[ArmPath, list[JsonBody]]]:
        """Returns each collection under a scope with its members, without repeating embedded children."""
        prefix = scope.key.rstrip("/") + "/"
        for key, members in self._collections.items():
            if f"{key}/".startswith(prefix):
                yield ArmPath.parse(key), list(members.values())

    def set(self, path: ArmPath, body: JsonBody) -> None:
        if self._set_in_parent(path, body):
            return
        self._collections.setdefault(path.collection.key, {})[path.name.lower()] = body
        for embedding in embeddings_of(path):
            children = path / embedding.segment
            for name, orphan in self._collections.pop(children.key, {}).items():
                if self.get(children / name) is None:
                    self._set_in_parent(children / name, orphan)

    def remove(self, path: ArmPath) -> None:
        """Forgets a body and everything under it."""
        for collection, _ in list(self.below(path)):
            del self._collections[collection.key]
        if not self._set_in_parent(path, None):
            siblings = self._collections.get(path.collection.key, {})
            siblings.pop(path.name.lower(), None)
            if not siblings:
                self._collections.pop(path.collection.key, None)

    def _members(self, collection: ArmPath) -> dict[str, JsonBody]:
        embedding = embedding_at(collection)
        parent = self.get(collection.parent) if embedding else None
        if embedding is None or parent is None:
            return self._collections.get(collection.key, {})
        # Compute leaves the ID off an embedded extension, but gives one when asked for it alone.
        return {
            name_of(child).lower(): child
            if "id" in child
            else {**child, "id": f"{parent['id']}/{embedding.segment}/{name_of(child)}"}
            for child in embedding.members(parent)
        }

    def _set_in_parent(self, path: ArmPath, child: JsonBody | None) -> bool:
        """Replaces, adds or (given None) removes an embedded child. Returns False if no parent holds it."""
        embedding = embedding_at(path.collection)
        parent = deepcopy(self.get(path.parent)) if embedding else None
        if embedding is None or parent is None:
            return False
        children = embedding.members(parent)
        names = [name_of(sibling).lower() for sibling in children]
        index = names.index(path.name.lower()) if path.name.lower() in names else len(children)
        children[index : index + 1] = [] if child is None else [child]
        plant(parent, embedding.at, children)
        self.set(path.parent, parent)
        return True
