"""Decrypts a state with the keys that its configuration and the environment provide."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING

from azdrift.model.documents import DocumentError, JsonObject
from azdrift.model.errors import InputError
from azdrift.model.storage import StoreFailed

if TYPE_CHECKING:
    from azdrift.arm.key_vault import KeyVault
    from azdrift.terraform.configuration.lookup import Configuration


@dataclass(repr=False)
class Decryption:
    """Opens encrypted states. Its imports wait until there is one, since most states are plain."""

    environment: Mapping[str, str]

    def opened(
        self, name: str, configuration: "Configuration | InputError | None", document: JsonObject
    ) -> bytes:
        """Returns the state inside an encrypted one. Raises InputError."""
        from azdrift.terraform.encryption.decryption import decrypt
        from azdrift.terraform.encryption.key_providers import VARIABLE, encryption_of
        from azdrift.terraform.evaluation.evaluation import evaluate_alone

        if isinstance(configuration, InputError):
            raise configuration.with_traceback(None)
        code = configuration.evaluation if configuration else None
        unit = code.inputs.assembly if code else None
        variable = unit.encryption if unit else self.environment.get(VARIABLE, "")
        try:
            encryption = encryption_of(
                code.root_blocks() if code else (), variable, code.evaluate if code else evaluate_alone
            )
            return decrypt(document, encryption, self._vault.decrypt)
        except DocumentError as error:
            raise InputError(f"{name}: is an encrypted OpenTofu state, and {error}") from None
        except StoreFailed as failure:
            message = f"{name}: is encrypted with {failure}"
            raise StoreFailed(message, transient=failure.transient, hung=failure.hung) from None

    @cached_property
    def _vault(self) -> "KeyVault":
        from azdrift.arm.key_vault import KeyVault

        return KeyVault(self.environment)
