"""Checks that the azurerm provider is installed and starts, if any resource needs it."""

from collections.abc import Collection, Mapping

from azdrift.doctor.results import Check, Result, attempt, command
from azdrift.model.declared import Declared
from azdrift.model.errors import InputError, ReadFailed
from azdrift.model.wording import first_few
from azdrift.readers.choice import Readers
from azdrift.readers.provider.reader import AzurermReader
from azdrift.settings.arm import lone_arm
from azdrift.settings.readers import readers_from
from azdrift.settings.schema import Settings

_CHECK = Check("provider")
_INSTALL = ("azdrift", "provider", "install")
_BROKEN = "Correct or remove `provider_path`, or install the provider again. If it is slow, raise --timeout."
_DIRECT = (
    "Run azdrift on Linux, or with a provider that honours SSL_CERT_FILE. Until then the provider holds your"
    " token and lists access keys, and a resource whose read is refused is unchecked."
)


def check_provider(
    settings: Settings, environment: Mapping[str, str], samples: Collection[Declared], timeout: float
) -> Result:
    readers = attempt(lambda: readers_from(settings, environment), timeout)
    if isinstance(readers, Exception):
        return _CHECK.failed(readers, "Correct or remove that setting.")
    # Loading its schema takes seconds even when all is well.
    result = attempt(lambda: _check(readers, settings, samples), 2 * timeout)
    attempt(readers.close, timeout)
    return _CHECK.failed(result, _BROKEN, command(*_INSTALL)) if isinstance(result, Exception) else result


def _check(readers: Readers, settings: Settings, samples: Collection[Declared]) -> Result:
    provider = readers.provider
    assert isinstance(provider, AzurermReader)
    binaries = provider.binaries
    if unchecked := {one.type: reason for one in samples if (reason := readers.missing_provider(one))}:
        types = first_few(sorted(unchecked), 3) + (" types" if len(unchecked) > 3 else "")
        message = f"{types} will be unchecked: {unchecked[min(unchecked)]}"
        if settings.allow_partial:
            return _CHECK.warning(message, "Install it to compare them in full.", binaries.install_command)
        fix = "Install it. Until then `scan` exits with 1, unless it has --allow-partial."
        return _CHECK.failed(message, fix, binaries.install_command)
    found = [
        (one, binary) for one in samples if readers.choose(one) is provider and (binary := binaries.find(one))
    ]
    if not found:
        return _CHECK.skipped("no resource of the states that were read needs it")
    for one, binary in found:
        # This raises if the provider is slow to start, which the readers take for a fault that may pass.
        binaries.pool.schema(binary.path, one.type)
    versions = {binary.version or str(binary.path) for _, binary in found}
    name = f"azurerm {', '.join(sorted(versions))}"
    if binaries.wanted and binaries.wanted not in versions and not binaries.is_named:
        return _CHECK.warning(
            f"{name} stands in for {binaries.wanted}", "Install that version.", binaries.install_command
        )
    try:
        arm = lone_arm(settings, binaries.environment)
        direct = any(binaries.pool.reads_directly(path, arm) for path in {it.path for _, it in found})
    except (ReadFailed, InputError):
        # The check of the sign-in reports that.
        direct = False
    if direct:
        return _CHECK.warning(f"{name} does not trust azdrift's gateway, so it reads Azure directly", _DIRECT)
    return _CHECK.ok(f"{name} starts")
