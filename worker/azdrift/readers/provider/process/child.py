"""Starts and ends one provider process, which gets a private folder and a minimal environment."""

import os
import select
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Mapping
from pathlib import Path

import certifi

from azdrift.model.errors import ReadFailed
from azdrift.model.events import OWN_CORRELATION_ID

START_SECONDS = 60.0
VALIDATION_VARIABLE = "ARM_PROVIDER_ENHANCED_VALIDATION"

_INHERITED = ("http_proxy", "https_proxy", "no_proxy", "ssl_cert_dir", VALIDATION_VARIABLE.lower())
_FIXED = {
    # This marks the events that its POSTs cause as ours, where it reads directly.
    "ARM_CORRELATION_REQUEST_ID": OWN_CORRELATION_ID,
    # This is a public constant, by which a provider tells that it was not started by hand.
    "TF_PLUGIN_MAGIC_COOKIE": "d602bf8f470bc67ca7faa0386276bbdd4330efaf76d1a219cb4d6991ca9872b2",
    "PLUGIN_PROTOCOL_VERSIONS": "5",
    # Each collection walks a thousand schemas, so Go may let the heap grow further than usual, up to a limit.
    "GOGC": "250",
    "GOMEMLIMIT": "200MiB",
    # One core is enough for what one Python process can ask. With more, idle Go threads spin on our core.
    "GOMAXPROCS": "1",
    # Its log is discarded, and writing it would cost as much as the reads.
    **{
        f"TF_LOG_{part}": "off"
        for part in ("PROVIDER_AZURERM", "SDK", "SDK_FRAMEWORK", "SDK_HELPER_SCHEMA", "SDK_MUX", "SDK_PROTO")
    },
}
# A socket's path may have about 100 bytes.
_LONGEST_TEMPORARY_FOLDER = 50


class ChildProcess:
    def __init__(self, binary: Path, environment: Mapping[str, str], authority: bytes) -> None:
        """Starts the provider. `authority` is the PEM certificate of one more authority that it trusts."""
        short = len(os.fsencode(tempfile.gettempdir())) <= _LONGEST_TEMPORARY_FOLDER
        # Only its owner can enter this folder, and that is all that guards the socket.
        self._folder = Path(tempfile.mkdtemp(prefix="azdrift-provider-", dir=None if short else "/tmp"))
        keeper = Path(__file__).with_name("keeper.py")
        try:
            self._keeper = subprocess.Popen(
                [sys.executable, "-I", "-S", keeper, binary.absolute(), self._folder],
                env=_environment(environment, self._folder, authority),
                cwd=self._folder,
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                # Its log holds whole bodies, secrets included.
                stderr=subprocess.DEVNULL,
                bufsize=0,
                # A signal to azdrift's process group must leave the keeper time to tidy up.
                start_new_session=True,
            )
        except OSError:
            shutil.rmtree(self._folder, ignore_errors=True)
            raise
        match self._greeting():
            case [pid, _, "5", "unix", path, "grpc", *_]:
                self.pid, self.socket = int(pid), path
            case _:
                self.close()
                raise ReadFailed(f"{binary} did not start as a Terraform provider for this machine")

    def _greeting(self) -> list[str]:
        """Returns the process ID that the keeper prints, then the fields of the provider's handshake."""
        assert self._keeper.stdout
        text, deadline = b"", time.monotonic() + START_SECONDS
        # Unlike select, poll works with any number of open files.
        poll = select.poll()
        poll.register(self._keeper.stdout, select.POLLIN)
        while text.count(b"\n") < 2 and len(text) < 4096:
            ready = poll.poll(max(0.0, deadline - time.monotonic()) * 1000)
            if not ready or not (more := self._keeper.stdout.read(4096)):
                break
            text += more
        return os.fsdecode(text).replace("\n", "|").split("|")

    @property
    def alive(self) -> bool:
        return self._keeper.poll() is None

    def close(self) -> None:
        assert self._keeper.stdin
        assert self._keeper.stdout
        self._keeper.stdin.close()
        self._keeper.wait()
        self._keeper.stdout.close()
        shutil.rmtree(self._folder, ignore_errors=True)


def _environment(ours: Mapping[str, str], folder: Path, authority: bytes) -> dict[str, str]:
    """Builds the provider's environment. It inherits proxies and authorities, and never a credential."""
    variables = {name: value for name, value in ours.items() if name.lower() in _INHERITED} | _FIXED
    if everything := ours.get("all_proxy") or ours.get("ALL_PROXY"):
        # Go does not know this variable, and prefers the upper-case name to the one that is set here.
        variables.setdefault("https_proxy", everything)
    # Older providers put their socket in TMPDIR.
    variables |= dict.fromkeys(("PLUGIN_UNIX_SOCKET_DIR", "TMPDIR", "HOME"), str(folder))
    named = [Path(ours[name]) for name in ("SSL_CERT_FILE", "REQUESTS_CA_BUNDLE") if ours.get(name)]
    if folders := [str(path.absolute()) for path in named if path.is_dir()]:
        variables["SSL_CERT_DIR"] = os.pathsep.join(folders)
    # Go reads one file, where azdrift trusts both and the public authorities.
    files = [Path(certifi.where()), *(path for path in named if path.is_file())]
    bundle = folder / "authorities.pem"
    bundle.write_bytes(b"\n".join([*(path.read_bytes() for path in files), authority]))
    variables["SSL_CERT_FILE"] = str(bundle)
    return variables
