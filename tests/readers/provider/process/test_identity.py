"""The child acts as azdrift does, and knows no more than it needs."""

import stat
import sys
from pathlib import Path

import pytest
import trustme

from azdrift.model.errors import ReadFailed
from tests.readers.provider.process.resources import add, read

CLIENT = "33333333-3333-3333-3333-333333333333"


@pytest.mark.parametrize("login", ["secret", "certificate", "workload identity"])
def test_azure_variables_serve_a_provider_that_does_not_know_them(
    new_pool, sandbox, old_binary, tmp_path, login
):
    (tmp_path / "token").write_text("federated")
    if login == "certificate":
        authority = trustme.CA(key_type=trustme.KeyType.RSA)
        (tmp_path / "login.pem").write_bytes(authority.private_key_pem.bytes() + authority.cert_pem.bytes())
    variables = {
        "secret": {"AZURE_CLIENT_SECRET": "another"},
        "certificate": {"AZURE_CLIENT_CERTIFICATE_PATH": str(tmp_path / "login.pem")},
        "workload identity": {"AZURE_FEDERATED_TOKEN_FILE": str(tmp_path / "token")},
    }[login]
    unset = dict.fromkeys(("ARM_CLIENT_ID", "ARM_CLIENT_SECRET", "ARM_TENANT_ID", "SSL_CERT_FILE"), "")
    pool = new_pool(unset | variables | {"AZURE_CLIENT_ID": CLIENT, "AZURE_TENANT_ID": sandbox.tenant_id})
    assert read(pool, old_binary, add(sandbox)).live["name"] == "one"
    assert {form["client_id"] for form in sandbox.token_requests} == {CLIENT}


def test_a_refused_credential_is_reported_as_for_any_read(new_pool, sandbox, binary):
    sandbox.faults.refuse_tokens = True
    pool = new_pool()
    with pytest.raises(ReadFailed, match="a client secret failed: Entra answered AADSTS7000215"):
        read(pool, binary, add(sandbox))
    assert pool.process_ids == []


@pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")
def test_the_child_gets_no_secret_and_a_private_socket(new_pool, sandbox, binary):
    pool = new_pool({"TF_LOG": "trace", "TF_LOG_PATH": "CANARY", "AZDRIFT_API_TOKEN": "CANARY"})
    read(pool, binary, add(sandbox))
    text = Path(f"/proc/{pool.process_ids[0]}/environ").read_text()
    assert not [word for word in ("CANARY", "trace", sandbox.client_secret, "ARM_CLIENT") if word in text]
    folder = Path(dict(item.split("=", 1) for item in text.split("\0") if item)["TMPDIR"])
    assert any(path.is_socket() for path in folder.iterdir())
    assert stat.S_IMODE(folder.stat().st_mode) == 0o700
    pool.close()
    assert not folder.exists()
