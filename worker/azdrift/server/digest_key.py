"""Makes sure that every process fingerprints values with the key that the ledger's fingerprints have.

Under another key nothing that is stored can be compared, so a changed secret would pass for an accepted one.
"""

from azdrift.ledger import named_values
from azdrift.ledger.database import Ledger
from azdrift.logs import log
from azdrift.model.errors import InputError
from azdrift.model.fingerprints import Fingerprints
from azdrift.settings.schema import Settings
from azdrift.settings.secrets import secret, secret_file


def fingerprints_for(ledger: Ledger, settings: Settings) -> Fingerprints:
    """Returns the fingerprints for the configured key.

    Raises InputError if that is not the ledger's key, unless the settings say that it replaces that one.
    """
    fingerprints = Fingerprints(secret(settings, "digest_key"))
    with ledger.transaction() as connection:
        named_values.write_once(connection, named_values.DIGEST_KEY_ID, fingerprints.key_id)
        stored = named_values.read(connection, named_values.DIGEST_KEY_ID)
    if stored == fingerprints.key_id:
        return fingerprints
    if stored != settings.replaces_digest_key:
        file = secret_file(settings, "digest_key")
        raise InputError(
            f"{'digest_key' if settings.digest_key else file}: is not the digest key of {ledger.name}."
            f" Set AZDRIFT_DIGEST_KEY to the earlier key, which is in the `{file.name}` file of the data"
            " folder that was used before. If that key is lost or must change, stop every process, give all"
            f" of them one new key, and start with AZDRIFT_REPLACES_DIGEST_KEY={stored}"
        )
    with ledger.transaction() as connection:
        named_values.write(connection, named_values.DIGEST_KEY_ID, fingerprints.key_id)
    log.warning("digest key replaced", previous=stored, current=fingerprints.key_id)
    return fingerprints
