"""Reads the `encryption` block of a root module, and merges `TF_ENCRYPTION` over it as OpenTofu does."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field

from azdrift.model.documents import DocumentError, Json
from azdrift.terraform.configuration.expressions import Body, Expression, Form
from azdrift.terraform.configuration.json_syntax import json_blocks
from azdrift.terraform.configuration.native_syntax import native_blocks
from azdrift.terraform.evaluation.values import Value

VARIABLE = "TF_ENCRYPTION"


@dataclass(frozen=True, repr=False)
class Encryption:
    """The `key_provider` and `method` blocks, by their kind, type and name."""

    blocks: Mapping[tuple[str, ...], Mapping[str, Expression]]
    # Evaluates an expression in the root module, since these blocks may use variables and locals.
    evaluate: Callable[[Expression], Value]

    @property
    def key_providers(self) -> list["KeyProvider"]:
        return [KeyProvider(self, *header[1:]) for header in self.blocks if header[0] == "key_provider"]

    @property
    def associated_data(self) -> list[bytes]:
        """The associated data to try: first none, as with most methods, and then each method's `aad`."""
        given = (self.evaluate(it["aad"]).plain() for it in self.blocks.values() if "aad" in it)
        return [b"", *(bytes(data) for data in given if _is_bytes(data))]


@dataclass(frozen=True)
class KeyProvider:
    encryption: Encryption = field(repr=False)
    type: str
    name: str

    def __str__(self) -> str:
        return f"key_provider.{self.type}.{self.name}"

    @property
    def label(self) -> str:
        """The name under which a state stores what this provider needs to make its key again."""
        alias = self._arguments.get("encrypted_metadata_alias")
        return str((alias and self.encryption.evaluate(alias).data) or self)

    @property
    def chained(self) -> "KeyProvider | None":
        """The provider whose key serves as this one's passphrase."""
        if "chain" not in self._arguments:
            return None
        steps = self._arguments["chain"].parts
        names = tuple(step.parts[0].detail if step.form is Form.INDEX else step.detail for step in steps)
        if names not in self.encryption.blocks:
            raise DocumentError(f"the chain of {self} names no key provider")
        return KeyProvider(self.encryption, *names[1:])

    def text(self, name: str) -> str:
        """Returns an argument. Raises DocumentError if it is missing or unknown."""
        value = self.encryption.evaluate(self._arguments[name]).data if name in self._arguments else ""
        if value and isinstance(value, str):
            return value
        raise DocumentError(
            f"the {name} of {self} is not known; set it in {VARIABLE},"
            " or give its variable with TF_VAR_ or --var-file"
        )

    @property
    def _arguments(self) -> Mapping[str, Expression]:
        return self.encryption.blocks["key_provider", self.type, self.name]


def encryption_of(root: Iterable[Body], variable: str, evaluate: Callable[[Expression], Value]) -> Encryption:
    """Merges the variable's text over the root module's top-level blocks. Raises DocumentError."""
    settings = [inner for block in root if block.header == ("terraform",) for inner in block.blocks]
    found = [inner for block in settings if block.header == ("encryption",) for inner in block.blocks]
    content, is_json = variable.encode(errors="replace"), variable.lstrip().startswith("{")
    try:
        found += json_blocks(content, "", "encryption") if is_json else native_blocks(content, "")
    except DocumentError as error:
        raise DocumentError(f"{VARIABLE} {error}") from None
    blocks: dict[tuple[str, ...], dict[str, Expression]] = {}
    for body in found:
        if body.header[0] in ("key_provider", "method") and len(body.header) == 3:
            blocks.setdefault(body.header, {}).update(body.arguments)
    return Encryption(blocks, evaluate)


def _is_bytes(data: Json) -> bool:
    return isinstance(data, list) and all(isinstance(byte, int) and 0 <= byte < 256 for byte in data)
