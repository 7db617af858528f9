"""Gives an evaluation's instances the form that the rest of azdrift reads."""

import hashlib
from functools import cached_property

from azdrift.model.declared import Proof
from azdrift.model.documents import Json
from azdrift.model.evaluated import OTHER_KEYS, Evaluated, Setting, place_key
from azdrift.model.paths import StatePath
from azdrift.terraform.configuration.proof import NO_TOKENS, ValueProof, tokens_of
from azdrift.terraform.configuration.references import Traversal
from azdrift.terraform.evaluation.evaluation import Evaluation
from azdrift.terraform.evaluation.values import OUTSIDE, CodePlace, Value

_GIVE_VARIABLES = "If they come from variables that are not sensitive, --var-file or TF_VAR_ shows them."


class EvaluatedInstances:
    def __init__(self, evaluation: Evaluation) -> None:
        self.evaluation = evaluation
        self._evaluated: dict[Traversal, Evaluated] = {}

    @cached_property
    def fingerprint(self) -> str:
        # The environment is left out: a worker need not have the server's, and must get the same result.
        inputs = self.evaluation.inputs
        unit = inputs.assembly.fingerprint if inputs.assembly else ""
        text = f"{self.evaluation.disk.fingerprint} {inputs.workspace}{unit}"
        return hashlib.sha256(text.encode(errors="backslashreplace")).hexdigest()

    def exists(self, address: Traversal) -> bool | None:
        return self.evaluation.at(address).exists

    def evaluated(self, address: Traversal) -> Evaluated:
        if address not in self._evaluated:
            value, settings = self.evaluation.at(address).value, dict[str, Setting]()
            values = _plain(value, (), settings, value.source or OUTSIDE) if value else None
            has_var_files = bool(self.evaluation.inputs.var_files)
            self._evaluated[address] = Evaluated(values or {}, settings if values else {}, has_var_files)
        return self._evaluated[address]

    def proof(self, address: Traversal) -> Proof:
        evaluated = self.evaluated(address)
        if not evaluated.settings:
            return ValueProof(NO_TOKENS)
        lacks = any(not it.file and it.assumed and not it.sensitive for it in evaluated.settings.values())
        return ValueProof(tokens_of(evaluated), _GIVE_VARIABLES if lacks else None)


def _plain(value: Value, path: StatePath, settings: dict[str, Setting], block: CodePlace) -> Json:
    value = value.document or value
    source = value.source or OUTSIDE
    is_outside = source.file != block.file or not block.start <= source.start <= block.end
    settings[place_key(path)] = Setting(
        source.file, source.line, value.assumed, value.sensitive, "", is_outside
    )
    if isinstance(value.data, tuple):
        return [_plain(it.within(value), (*path, at), settings, block) for at, it in enumerate(value.data)]
    if not (isinstance(value.data, dict) or value.partial):
        return value.plain() if value.is_known else None
    members = {}
    for name, member in (value.partial or value.data).items():
        plain = _plain(member.within(value), (*path, name), settings, block)
        # That a sensitive variable is null today does not make its place public.
        if member.data is not None or member.sensitive:
            members[name] = plain
    return members | {OTHER_KEYS: None} if value.partial else members
