import pytest

from azdrift.model.errors import InputError
from azdrift.settings.loading import load_settings


def service_links(service, protocol, host):
    """Returns every variable that the kubelet gives a pod for a Service with one named port."""
    prefix = service.upper().replace("-", "_")
    address, link = f"{protocol}://{host}:80", f"PORT_80_{protocol.upper()}"
    variables = {
        "SERVICE_HOST": host,
        "SERVICE_PORT": "80",
        "SERVICE_PORT_HTTP": "80",
        "PORT": address,
        link: address,
        f"{link}_PROTO": protocol,
        f"{link}_PORT": "80",
        f"{link}_ADDR": host,
    }
    return {f"{prefix}_{name}": value for name, value in variables.items()}


@pytest.mark.parametrize(
    ("protocol", "host"), [("tcp", "10.0.0.7"), ("udp", "[fd00::7]"), ("sctp", "10.0.0.7")]
)
def test_the_variables_of_services_change_no_setting(tmp_path, monkeypatch, protocol, host):
    file = tmp_path / "azdrift.toml"
    file.write_text("port = 9000")
    expected = load_settings({}, file)
    for service in ("azdrift", "azdrift-server", "azdrift-redis", "azdrift-database", "azdrift-webhook"):
        for name, value in service_links(service, protocol, host).items():
            monkeypatch.setenv(name, value)
    assert load_settings({}, file) == expected
    assert expected.port == 9000


def test_a_port_that_a_person_mistyped_is_still_refused(monkeypatch):
    monkeypatch.setenv("AZDRIFT_PORT", "http://localhost:80")
    with pytest.raises(InputError, match="AZDRIFT_PORT"):
        load_settings({})


def test_a_service_leaves_the_default_port_alone(monkeypatch):
    monkeypatch.setenv("AZDRIFT_PORT", "tcp://10.0.0.7:80")
    assert load_settings({}).port == 8080
