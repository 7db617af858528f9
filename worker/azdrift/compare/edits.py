"""Turns a difference into the one form that rules read, be it in Terraform's values or in an ARM body."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from itertools import islice, pairwise

from azdrift.compare.schema import Attribute, Block, Difference, Shape
from azdrift.compare.values import fingerprint, with_default
from azdrift.model.declared import Declared
from azdrift.model.documents import Json, is_empty, member, stable_text
from azdrift.model.paths import Key, Path

# These fields say what a member of a list stands for, and the first one that is set counts. A rule's path
# leaves them out.
_VALUE_FIELDS = (
    *("value", "ip_address", "ip_address_or_range", "ip_mask", "ip_range", "ip_range_or_cidr", "key_data"),
    *("resource_id", "id", "subnet_id", "category", "category_group"),
)
_FOLDED_VALUE_FIELDS = frozenset(name.replace("_", "") for name in _VALUE_FIELDS)
# These limits keep the work linear in the size of a body. Real names and lists stay far below them.
_LONGEST_NAME, _MOST_NAMESAKES = 100, 50

# `Edit.old` or `Edit.new`, which looks up a setting on one side of an edit.
Side = Callable[[str], Json]


@dataclass(frozen=True, kw_only=True)
class Edit:
    """One changed value, with the settings around it that a rule may want to look at."""

    resource: Declared
    path: Path
    # The path as rules spell it. See `place_of`.
    place: str
    in_body: bool
    declared: Json
    live: Json
    # Whether the values are whole members of a list, or whole blocks, of which one may be absent.
    whole: bool
    # The declared and the live objects that hold the value, nearest first.
    holders: Sequence[tuple[Json, Json]]

    @property
    def member_name(self) -> str:
        """The name of the outermost named member or map entry that the value is, or lies within."""
        return next((step.name for step in self.path if isinstance(step, Key)), "")

    @property
    def subscription(self) -> str:
        """The lower-cased ID of the resource's subscription, such as `/subscriptions/1234`."""
        return "/".join(self.resource.id.lower().split("/")[:3])

    def old(self, names: str) -> Json:
        """Returns the declared value of a setting beside this one, or within it if it is a whole member.

        `names` holds alternatives with spaces between them. `next_hop_type` also finds ARM's `nextHopType`.
        """
        return setting_in([self.declared] if self.whole else [pair[0] for pair in self.holders], names)

    def new(self, names: str) -> Json:
        """Returns the live value of a setting, which is found as for `old`."""
        return setting_in([self.live] if self.whole else [pair[1] for pair in self.holders], names)


def edits_of(resource: Declared, difference: Difference) -> list[Edit]:
    """Returns one edit, or for an ARM list of nameless objects one for each that was added or removed."""
    node, declared, live = difference.node, difference.declared, difference.live
    if isinstance(node, Attribute) and node.shape in (Shape.VALUE, Shape.SET):
        declared, live = with_default(node, declared, live), with_default(node, live, declared)
    in_body = resource.type.startswith("azapi_") and difference.path[0] == "body"
    edit = Edit(
        resource=resource,
        path=difference.path,
        place=place_of(difference.path[in_body:]),
        in_body=in_body,
        declared=declared,
        live=live,
        whole=isinstance(node, Block) or (in_body and dict in (type(declared), type(live))),
        holders=((difference.declared_block, difference.live_block), *difference.outer_blocks),
    )
    before, after = (side if isinstance(side, list) else [] for side in (declared, live))
    if not in_body or not any(isinstance(item, dict) for item in (*before, *after)):
        return [edit]
    removed, added = _unpaired(before, after)
    members = [(item, None) for item in removed] + [(None, item) for item in added]
    split = [replace(edit, declared=old, live=new, whole=True) for old, new in members]
    return split if split and after else [*split, edit]


def place_of(path: Path) -> str:
    """Returns the path in lower case, without positions, the names of list members and ARM's `properties`."""
    # An app setting's name is the only member's name that rules ask for.
    steps = (
        step.name if isinstance(step, Key) and above in ("app_settings", "appSettings") else step
        for above, step in pairwise(("", *path))
    )
    names = [step[:_LONGEST_NAME].lower() for step in steps if isinstance(step, str) and step != "properties"]
    is_value = len(names) > 1 and names[-1].replace("_", "") in _FOLDED_VALUE_FIELDS
    return ".".join(names[:-1] if is_value else names)


def text_of(value: Json) -> str:
    """Returns the text that a glob is matched against. An absent value is empty, and a block is `{…}`."""
    if is_empty(value):
        return ""
    if isinstance(value, dict):
        return "{…}"
    return value if isinstance(value, str) else stable_text(value)


def listed(value: Json) -> set[str]:
    """Returns what a value lists, in lower case: addresses, IDs or words, however they are wrapped."""
    items = value if isinstance(value, list) else [value]
    return {
        word.strip().lower().removesuffix("/32")
        for item in items
        for word in ([_identity(item)] if isinstance(item, dict) else text_of(item).split(","))
        if word
    }


def all_listed(side: Side, names: str) -> set[str]:
    """Returns what several settings list together, such as a rule's one prefix and its list of prefixes."""
    return {value for name in names.split() for value in listed(side(name))}


def _identity(item: Json) -> str:
    value = setting_in([item], " ".join(_VALUE_FIELDS)) or member(member(item, "subnet"), "id")
    return (value if isinstance(value, str) else fingerprint(item)).lower()


def _unpaired(declared: list[Json], live: list[Json]) -> tuple[list[Json], list[Json]]:
    rest: dict[str, dict[int, Json]] = {}
    for position, item in enumerate(live):
        rest.setdefault(_identity(item), {})[position] = item
    removed = []
    for item in declared:
        others = rest.get(_identity(item), {})
        twin = next((at for at in islice(others, _MOST_NAMESAKES) if _is_within(item, others[at])), None)
        if twin is None:
            removed.append(item)
        else:
            del others[twin]
    return removed, [item for others in rest.values() for item in others.values()]


def _is_within(declared: Json, live: Json) -> bool:
    """Tells whether the live value has all that is declared. Azure adds properties of its own."""
    if isinstance(declared, dict):
        return all(_is_within(value, member(live, name)) for name, value in declared.items())
    return fingerprint(declared).lower() == fingerprint(live).lower()


def setting_in(holders: Sequence[Json], names: str) -> Json:
    """Returns the first of these settings that any of the objects has, by Terraform's or ARM's name."""
    found = (
        member(block, spelled)
        for holder in holders
        for block in (member(holder, "properties"), holder)
        if block
        for name in names.split()
        for spelled in (name, name.replace("_", ""))
    )
    return next((value for value in found if not is_empty(value)), None)
