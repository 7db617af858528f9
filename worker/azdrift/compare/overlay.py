"""Works out what a refresh would record if it saw the real differences, and none of the noise."""

from collections.abc import Iterable
from copy import deepcopy

from azdrift.compare.schema import Block, Difference, Shape
from azdrift.compare.values import with_default
from azdrift.model.declared import Declared
from azdrift.model.documents import Json, JsonObject, stable_text
from azdrift.model.paths import StatePath


def overlaid(declared: Declared, differences: Iterable[Difference]) -> JsonObject:
    """Returns the top-level attributes that differ, with their live values. They are not redacted."""
    values: JsonObject = {}
    removed: list[tuple[int, list[Json]]] = []
    written: set[StatePath] = set()
    for found in differences:
        path, node = found.state_path, found.node
        if not isinstance(node, Block) and node.walk:
            # This is an azapi body, and only the azurerm provider is asked to plan.
            continue
        if found.unowned and not (declared.configured and path[0] in declared.configured.arguments):
            # An apply leaves such a child alone, unless the code lists the parent's children.
            continue
        if (name := str(path[0])) not in values:
            values[name] = deepcopy(declared.attributes.get(name))
        if isinstance(node, Block):
            listed = _reach(values, path[:-1] if isinstance(path[-1], int) else path, list)
            if found.live is not None:
                listed.append(deepcopy(found.live))
            else:
                removed.append((int(path[-1]), listed))
        elif node.shape is Shape.MAP:
            entries = _reach(values, path[:-1], dict)
            entries[path[-1]] = found.live
            if found.live is None:
                del entries[path[-1]]
        elif path not in written:
            # Each difference within a document stands for all of it.
            written.add(path)
            live = with_default(node, found.live_block.get(str(path[-1])), found.declared)
            is_document = node.shape is Shape.JSON and isinstance(live, dict | list)
            _reach(values, path[:-1], dict)[path[-1]] = stable_text(live) if is_document else live
    # Members are removed last and from the back, so that the positions in the other paths stay right.
    for position, listed in sorted(removed, key=lambda pair: -pair[0]):
        del listed[position : position + 1]
    return values


def _reach(holder: Json, path: StatePath, kind: type) -> Json:
    """Returns the list or object at a path, and creates it if the state has none."""
    for position, step in enumerate(path):
        last = position == len(path) - 1
        wanted = kind if last else list if isinstance(path[position + 1], int) else dict
        if isinstance(step, int):
            holder.extend([None] * (step + 1 - len(holder)))
        else:
            holder.setdefault(step, None)
        if not isinstance(holder[step], wanted):
            holder[step] = wanted()
        holder = holder[step]
    return holder
