import argparse
import shlex
import signal
import subprocess
import sys

import pytest
import requests

from azdrift.cli import sandbox as command
from azdrift.model.errors import InputError
from tests.sandbox.estate import BODIES_FILE, GROUP, NSG, VNET

PROGRAM = """
import argparse
from azdrift.cli import sandbox
parser = argparse.ArgumentParser()
sandbox.configure(parser)
raise SystemExit(sandbox.run(parser.parse_args()))
"""


def parse(*arguments):
    parser = argparse.ArgumentParser()
    command.configure(parser)
    return parser.parse_args([str(argument) for argument in arguments])


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGTERM])
def test_it_serves_until_stopped_and_waits_for_the_watcher(tmp_path, inbox, stop):
    inbox.refusals.append(503)
    arguments = ["--bodies", BODIES_FILE, "--directory", tmp_path / "it's here", "--event-url", inbox.url]
    arguments += ["--page-size", "2", "--fail", "vnet-shop=503:1", "--throttle", "50:1", "--latency", "0.001"]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    with subprocess.Popen([sys.executable, "-c", PROGRAM, *arguments], **pipes) as process:
        try:
            said = [process.stderr.readline() for _ in range(3)]
            assert "status 503; still trying" in said[1]
            assert "succeeded" in said[2]
            exported = {}
            while "REQUESTS_CA_BUNDLE" not in exported:
                word, assignment = shlex.split(process.stdout.readline())
                assert word == "export"
                exported.update([assignment.split("=", 1)])

            with requests.Session() as arm:
                arm.trust_env, arm.verify = False, exported["REQUESTS_CA_BUNDLE"]
                arm.headers["Authorization"] = "Bearer any"
                url = f"https://{exported['ARM_METADATA_HOSTNAME']}"
                assert [arm.get(url + VNET).status_code for _ in range(2)] == [503, 200]
                assert len(arm.get(f"{url}{GROUP}/resources").json()["value"]) == 2
                assert "x-ms-ratelimit-remaining-subscription-deletes" in arm.delete(url + NSG).headers
            assert inbox.delivered.wait(30)

            process.send_signal(stop)
            assert process.wait(30) == 0
            assert process.stderr.read() == ""
        finally:
            process.kill()


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (None, "No such file"),
        (b"", "is empty"),
        (b'[{"id": "/subscriptions/', "is truncated"),
        (b"3", "is not an ARM body"),
        (b'{"value": [3]}', "body 1 is not a JSON object"),
        (b'{"version": 4}', "body 1 has no ARM ID"),
        ('[{"id": "/subscriptions/s"}, {"id": "x"}]'.encode("utf-16"), "body 2 has no ARM ID"),
    ],
)
def test_a_bad_file_is_named_with_the_cause(tmp_path, content, cause):
    file = tmp_path / "bodies.json"
    if content is not None:
        file.write_bytes(content)
    with pytest.raises(InputError, match=rf"bodies\.json: {cause}"):
        command.run(parse("--bodies", file, "--directory", tmp_path))


def test_a_taken_port_is_named(sandbox, tmp_path):
    with pytest.raises(InputError, match=f"port {sandbox.port}: "):
        command.run(parse("--port", sandbox.port, "--directory", tmp_path))


def test_a_directory_that_cannot_be_made_is_named(tmp_path):
    (tmp_path / "taken").touch()
    with pytest.raises(InputError, match="taken: "):
        command.run(parse("--directory", tmp_path / "taken"))


def test_a_bad_event_url_is_refused_before_anything_is_printed(tmp_path, inbox, capsys):
    with pytest.raises(InputError, match="--event-url: "):
        command.run(parse("--event-url", inbox.url.replace("http", "ftp"), "--directory", tmp_path))
    assert capsys.readouterr().out == ""


@pytest.mark.parametrize(
    "option",
    [
        "--port=70000",
        "--latency=-1",
        "--latency=nan",
        "--page-size=0",
        "--throttle=5",
        "--throttle=5:0",
        "--fail=503",
        "--fail=a=200",
        "--fail=a=503:x",
    ],
)
def test_a_bad_option_says_what_is_expected(option, capsys):
    with pytest.raises(SystemExit):
        parse(option)
    assert "expected" in capsys.readouterr().err
