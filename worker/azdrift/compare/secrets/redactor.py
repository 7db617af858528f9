"""Turns differences, paths and Azure's messages into text that is safe to store and to send."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cached_property

from azdrift.compare.patterns import matches
from azdrift.compare.rules import Rules
from azdrift.compare.schema import Attribute, Block, Difference, Shape
from azdrift.compare.secrets.app_settings import neighbours, rewritten, steps_within
from azdrift.compare.secrets.known import Known, KnownSecrets
from azdrift.compare.secrets.marks import Cover, Marks
from azdrift.compare.secrets.names import is_secret_name, may_be_secret
from azdrift.compare.secrets.places import is_labelled
from azdrift.compare.secrets.text import HIDDEN, SHORTEST, holds_copy, scrub
from azdrift.compare.secrets.values import hide, is_hidden_tag, safe_text, safe_value
from azdrift.compare.values import meaningful, members, with_default
from azdrift.model.declared import Declared
from azdrift.model.documents import Json, JsonObject, embedded_json, is_empty, strings_in
from azdrift.model.findings import Change
from azdrift.model.paths import Key, Path, StatePath, Step, name_of, names_in, path_text

_HIDDEN_BY_MARKS = "Some values are hidden because the state marks what holds them as sensitive."
_GIVE_THE_CODE = (
    "With --config-dir (the Terraform folder or its manifest), those that are not sensitive show."
)
# A shorter name would match within ordinary words.
_SHORTEST_NAME = 3


class Redactor:
    """Hides what the state marks, what the type declares, and what looks like a secret."""

    def __init__(
        self,
        declared: Declared,
        schema: Block | None,
        rules: Rules,
        *,
        also_secret: Known = (),
        other_sides: Sequence[JsonObject] = (),
    ) -> None:
        self._declared, self._schema, self._rules = declared, schema, rules
        self._known, self._other_sides = (declared.known_secrets, also_secret), other_sides
        self._proof = declared.configured.proof if declared.configured else None
        self._lacked_proof = False
        # Many paths begin with the same steps.
        self._steps: dict[Step, Step] = {}

    @cached_property
    def _marks(self) -> Marks:
        sides = [self._declared.attributes, *self._other_sides]
        return Marks(self._declared.marks, self._schema, sides, self._proof, strict=self._rules.strict_marks)

    @cached_property
    def _own(self) -> KnownSecrets:
        """The texts of this resource that are hidden, so that a copy of one is hidden too."""
        own = self._own_secrets(self._schema, self._declared.attributes, ()) if self._schema else ()
        return KnownSecrets(secret for secret in own if len(secret) >= SHORTEST)

    def change(self, difference: Difference) -> Change:
        node, declared, live = difference.node, difference.declared, difference.live
        at = difference.state_path
        if isinstance(node, Block):
            declared, live = self._member(node, declared, at), self._member(node, live, at, is_live=True)
        elif (steps := steps_within(difference.path, self._declared.id)) is not None:
            if self._marks.cover(at) or difference.named_secret:
                declared, live = hide(declared), hide(live)
            else:
                pairs = (difference.declared_block, difference.live_block), *difference.outer_blocks[:1]
                blocks = [block for pair in pairs for block in pair]
                declared, live = self._app_settings(steps, blocks, declared, live)
        else:
            if node.shape in (Shape.VALUE, Shape.SET):
                declared, live = with_default(node, declared, live), with_default(node, live, declared)
            if _is_secret(difference, node):
                declared, live = hide(declared), hide(live)
            else:
                # What replaced a secret is presumably the next one, whether or not it looks like one.
                replaced = self._leaves_no_clue(declared)
                cover, place = self._marks.cover(at), _place(difference)
                declared = self._shown(cover, place, declared, difference.declared)
                live = hide(live) if replaced else self._shown(cover, place, live, difference.declared)
        return Change(self.path(difference.path), declared, live)

    def planned(self, path: Path, at: StatePath, before: Json, after: Json) -> tuple[Json, Json]:
        """Redacts both sides of one place in a plan. Either side can give the other away as a secret."""
        if path and _has_secret_key(path) and may_be_secret([before, after]):
            return hide(before), hide(after)
        cover, recorded = self._marks.cover(at, in_any_member=True), self._marks.recorded_at(at)
        return (
            hide(before) if self._leaves_no_clue(after) else self._shown(cover, at, before, recorded),
            hide(after) if self._leaves_no_clue(before) else self._shown(cover, at, after, after),
        )

    def planned_app_settings(
        self, steps: Path, at: StatePath, blocks: Sequence[Json], before: Json, after: Json
    ) -> tuple[Json, Json]:
        """Redacts both sides of a place in a plan that lies at `steps` below an app's settings."""
        if self._marks.cover(at, in_any_member=True):
            return hide(before), hide(after)
        return self._app_settings(steps, blocks, before, after)

    def notes(self) -> list[str]:
        """Says what would show the values that were hidden so far for lack of a proof."""
        hint = self._proof.hint if self._proof else _GIVE_THE_CODE
        return [f"{_HIDDEN_BY_MARKS} {hint}"] if hint and self._lacked_proof else []

    def aside(self, difference: Difference) -> Change:
        """Redacts a difference that is noise. The documents of a member that only Azure has are hidden."""
        node = difference.node
        if isinstance(node, Block) and difference.declared is None:
            documents = {
                name: HIDDEN
                for name, inner, _ in meaningful(node, difference.live)
                if isinstance(inner, Attribute) and inner.shape is Shape.JSON
            }
            if documents:
                difference = replace(difference, live=difference.live | documents)
        lacked_proof, change = self._lacked_proof, self.change(difference)
        self._lacked_proof = lacked_proof
        return change

    def path(self, path: Path) -> str:
        return path_text(self.steps(path))

    def steps(self, path: Path) -> Path:
        return tuple(map(self._step, self._marks.steps(path)))

    def text(self, text: str) -> str:
        """Redacts a message from Azure, which can quote any secret that the resource was given."""
        names = [name for name in self._marks.hidden_names() if len(name) >= _SHORTEST_NAME]
        return safe_text(text, *self._known, self._own, names)

    def _app_settings(self, steps: Path, blocks: Sequence[Json], old: Json, new: Json) -> tuple[Json, Json]:
        """Shows only the settings that the user named as plain, and that nothing suggests are secret."""

        def is_plain(name: str) -> bool:
            if not matches(self._rules.plain_app_settings, name) or is_secret_name(name):
                return False
            settings = neighbours(blocks)
            texts = (text for other, value in settings if is_secret_name(other) for text in strings_in(value))
            secrets = [text for text in texts if len(text) >= SHORTEST]
            # If either side looks like a secret, the other is presumably one too.
            sides = [value for other, value in settings if other == name]
            return all(safe_value(value, *self._known, secrets) == value for value in sides)

        def shown(side: Json) -> Json:
            plain = rewritten(side, steps, lambda name, value: value if is_plain(name) else hide(value))
            return safe_value(plain, *self._known)

        return shown(old), shown(new)

    def _step(self, step: Step) -> Step:
        if isinstance(step, int):
            return step
        if step not in self._steps:
            safe = safe_text(name_of(step), *self._known)
            self._steps[step] = Key(safe) if isinstance(step, Key) else safe
        return self._steps[step]

    def _own_secrets(self, block: Block, values: JsonObject, path: StatePath) -> Iterator[str]:
        for name, node, value in meaningful(block, values):
            if isinstance(node, Block):
                for index, item in enumerate(members(value)):
                    yield from self._own_secrets(node, item, (*path, name, index))
            else:
                at, value = (*path, name), embedded_json(value)
                shown = None if node.secret else self._marks.shown(self._marks.cover(at), at, value, value)
                yield from filter(may_be_secret, set(strings_in(value)).difference(strings_in(shown)))

    def _member(self, block: Block, values: Json, path: StatePath, *, is_live: bool = False) -> Json:
        if values is None:
            return None
        shown: dict[str, Json] = {}
        for name, node, value in meaningful(block, values):
            at = (*path, name)
            if isinstance(node, Block):
                shown[name] = [
                    self._member(node, item, (*at, index), is_live=is_live)
                    for index, item in enumerate(members(value))
                ]
            elif node.secret or is_labelled(name, values):
                shown[name] = HIDDEN
            else:
                value = embedded_json(value) if node.shape is Shape.JSON else value
                cover = self._marks.cover(at, in_any_member=is_live)
                recorded = self._marks.recorded_at(at) if is_live and cover else value
                shown[name] = self._shown(cover, at, value, recorded)
        if block.zeros_matter and not shown:
            return {name: False for name in block.attributes if values.get(name) is False}
        return shown

    def _shown(self, cover: Cover | None, path: StatePath, value: Json, recorded: Json) -> Json:
        if cover is None:
            return safe_value(value, *self._known)
        if is_empty(value):
            return None
        shown = self._marks.shown(cover, path, value, recorded)
        self._lacked_proof |= shown != value and cover is not Cover.EXACT and not self._rules.strict_marks
        return safe_value(shown, *self._known, self._own)

    def _leaves_no_clue(self, value: Json) -> bool:
        """Tells whether a value holds a secret with nothing beside it to give its successor away."""
        return any(rest == HIDDEN or holds_copy(rest, *self._known) for rest in map(scrub, strings_in(value)))


def _is_secret(difference: Difference, node: Attribute) -> bool:
    """Tells whether the type, or a name at or beside the value, says that it is a secret."""
    named = (
        difference.named_secret
        or _has_secret_key(difference.path)
        or is_labelled(difference.path[-1], difference.declared_block, difference.live_block)
    )
    return node.secret or (named and may_be_secret([difference.declared, difference.live]))


def _has_secret_key(path: Path) -> bool:
    step = path[-1]
    return isinstance(step, Key) and (is_secret_name(step.name) or is_hidden_tag(step.name))


def _place(difference: Difference) -> StatePath:
    """Returns a value's path in the state, continued into the JSON document that holds it."""
    at, names = difference.state_path, names_in(difference.path)
    return (*at, *names[len(names_in(at)) :])
