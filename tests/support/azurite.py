"""The real Azurite on loopback: blobs and queues, in memory."""

import base64
import json
import re
import secrets
import socket
import uuid
from contextlib import suppress
from datetime import UTC, datetime, timedelta

import pytest

from tests.support import programs
from tests.support.requirements import require
from tests.support.servers import Server, free_port

ACCOUNT = "devstoreaccount1"


class Azurite(Server):
    """With `tls` it takes Entra tokens too, such as the sandbox's. A restart loses everything."""

    def __init__(self, program, *, tls=False):
        super().__init__(program)
        self.tls = tls
        self.key = base64.b64encode(secrets.token_bytes(48)).decode()
        self.ca_file = None

    def prepare(self):
        if self.tls:
            import trustme

            authority = trustme.CA()
            certificate = authority.issue_cert("127.0.0.1", "localhost")
            self.ca_file = self.folder / "ca.pem"
            authority.cert_pem.write_to_path(self.ca_file)
            certificate.private_key_and_cert_chain_pem.write_to_path(self.folder / "server.pem")

    def command(self):
        self.queue_port = free_port()
        ports = {"blob": self.port, "queue": self.queue_port, "table": 0}
        return [
            "env",
            f"AZURITE_ACCOUNTS={ACCOUNT}:{self.key}",
            self.program,
            *(f"--{service}Host=127.0.0.1" for service in ports),
            *(f"--{service}Port={port}" for service, port in ports.items()),
            # It would close a connection after five idle seconds, perhaps just as a test sends on it.
            *(f"--{service}KeepAliveTimeout=3600" for service in ports),
            *("--inMemoryPersistence", "--disableTelemetry", "--skipApiVersionCheck"),
            *(("--cert=server.pem", "--key=server.pem", "--oauth=basic") if self.tls else ()),
        ]

    def answers(self):
        if "Table service is successfully listening" in (self.folder / "server.log").read_text():
            with suppress(OSError), socket.create_connection(("127.0.0.1", self.queue_port)):
                return True
        return False

    @property
    def blob_url(self):
        return f"{'https' if self.tls else 'http'}://127.0.0.1:{self.port}/{ACCOUNT}"

    @property
    def queue_url(self):
        return f"{'https' if self.tls else 'http'}://127.0.0.1:{self.queue_port}/{ACCOUNT}"

    def environment(self):
        """What lets azdrift in with the account's key."""
        return {"ARM_ACCESS_KEY": self.key} | ({"REQUESTS_CA_BUNDLE": str(self.ca_file)} if self.tls else {})

    def container(self):
        """A new, empty one."""
        from azure.storage.blob import ContainerClient

        client = ContainerClient(self.blob_url, f"c{uuid.uuid4().hex[:12]}", **self._options())
        client.create_container()
        return Container(self, client)

    def queue(self):
        """The SDK's client for a new, empty queue; `.url` is its address."""
        from azure.storage.queue import QueueClient

        client = QueueClient(self.queue_url, f"q{uuid.uuid4().hex[:12]}", **self._options())
        client.create_queue()
        return client

    def _options(self):
        return {
            "credential": {"account_name": ACCOUNT, "account_key": self.key},
            "connection_verify": str(self.ca_file) if self.tls else True,
            "retry_total": 0,
        }


class Container:
    """Writes and locks as Terraform's backend does."""

    def __init__(self, azurite, client):
        self.azurite, self.client, self.url = azurite, client, client.url
        self._leases, self._metadata = {}, {}
        self._logged = 0

    def put(self, name, content):
        body = content if isinstance(content, bytes) else json.dumps(content).encode()
        held = {"lease": self._leases.get(name), "metadata": self._metadata.get(name)}
        self.client.upload_blob(name, body, overwrite=True, **held)
        return f"{self.url}/{name}"

    def delete(self, name):
        self.client.delete_blob(name)

    def lock(self, name, operation="OperationTypeApply", at=None):
        """With no operation, a bare lease."""
        blob = self.client.get_blob_client(name)
        if not blob.exists():
            self.put(name, b"")
        self._leases[name] = blob.acquire_lease(-1)
        if operation:
            created = datetime.fromtimestamp(at, UTC) if at else datetime.now(UTC)
            details = {"ID": self._leases[name].id, "Operation": operation, "Created": created.isoformat()}
            self._metadata[name] = {
                "terraformlockid": base64.b64encode(json.dumps(details).encode()).decode()
            }
            blob.set_blob_metadata(self._metadata[name], lease=self._leases[name])

    def unlock(self, name):
        if self._metadata.pop(name, None):
            self.client.get_blob_client(name).set_blob_metadata({}, lease=self._leases[name])
        self._leases.pop(name).release()

    def sas(self, permission="rl", blob=None):
        from azure.storage.blob import generate_blob_sas, generate_container_sas

        terms = {
            "account_key": self.azurite.key,
            "permission": permission,
            "expiry": datetime.now(UTC) + timedelta(hours=1),
        }
        name = self.client.container_name
        if blob:
            return generate_blob_sas(ACCOUNT, name, blob, **terms)
        return generate_container_sas(ACCOUNT, name, **terms)

    def reads(self):
        """Since the last call, by anyone: "list", "HEAD name" and "GET name"."""
        # The log is written after each answer, so it is whole once a later request has been answered.
        self.client.get_container_properties()
        log = (self.azurite.folder / "server.log").read_text()
        found = re.findall(
            rf'"(GET|HEAD) /{ACCOUNT}/{self.client.container_name}(?:/([^? ]+)|\S*comp=list)', log
        )
        fresh, self._logged = found[self._logged :], len(found)
        return [f"{method} {name}" if name else "list" for method, name in fresh]


@pytest.fixture(scope="session")
def azurite():
    with Azurite(require(programs.AZURITE)) as server:
        yield server


@pytest.fixture(scope="session")
def tls_azurite():
    with Azurite(require(programs.AZURITE), tls=True) as server:
        yield server
