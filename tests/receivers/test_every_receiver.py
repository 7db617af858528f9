"""The suite that every type of receiver passes."""

import json
import re
import subprocess
import sys
from pathlib import Path

import pytest
from markdown_it import MarkdownIt

from azdrift.cli import main
from azdrift.ledger import deliveries, outbox
from azdrift.receivers.registry import TYPES
from tests.support.services import Apprise, Fault, PagerDuty, Slack, Teams, Webhook
from tests.support.trackers import AzureBoards, GitHub, Jira

MOCKS = [Webhook, Slack, Teams, PagerDuty, Apprise, GitHub, AzureBoards, Jira]
every = pytest.mark.parametrize("kind", MOCKS)
HOSTILE = "<!channel> @everyone [x](http://evil.test) <img src=x> ``` {{DATE(1)}} \x1b[2J\u202e\ud800\n# #1"
RELEASED = json.loads((Path(__file__).parents[1] / "ledger/released/0001.json").read_text())


def test_every_type_has_a_mock():
    assert {kind.__name__.lower() for kind in MOCKS} == {name.replace("_", "") for name in TYPES}


@every
def test_every_type_of_notice_is_delivered_within_the_limits(desk, kind):
    mock = desk.serve(kind)
    desk.tell(owner="team-shop", links={"finding": "https://drift.test/findings/f_sample"})
    first = json.dumps(mock.messages[0])
    for words in ("team-shop", "sample.tfstate", "the command line", "prod", "apply -target", "drift.test"):
        assert words in first
    changes = [{"path": f"p{n}", "declared": "&😀" * 700 + "a", "live": "&😀" * 700 + "b"} for n in range(60)]
    desk.tell("finding.updated", changes=changes, advice={"adopt": {"hcl": "half = 1\n" * 3000}})
    if kind is not Webhook:
        assert "The rest is in finding f_sample" in json.dumps(mock.messages[-1])
        assert "half" not in json.dumps(mock.messages[-1])
    desk.tell("finding.reminder")
    desk.tell("finding.resolved")
    desk.tell("findings.digest", id="d_1", title="Storm", count=2000, groups=[{"title": "g", "count": 2000}])
    assert "2000" in json.dumps(mock.messages[-1])
    for news in ("watcher.trouble", "watcher.recovered"):
        desk.tell(news, id="t_1", title="Unreadable", detail="403", remedy="Grant it")
    for row in RELEASED["rows"]["notices"][:1]:
        with desk.watcher.ledger.transaction() as connection:
            outbox.add(connection, "it", json.loads(row["payload"]), desk.now)
    desk.work(1)
    assert desk.statuses == ["delivered"] * 8
    if kind is PagerDuty:
        assert len(mock.alerts) == 2


@every
def test_a_change_names_its_line_in_the_code(desk, kind):
    mock = desk.serve(kind)
    desk.tell(changes=[{"path": "p", "declared": 1, "live": 2, "source": {"file": "prod.tfvars", "line": 7}}])
    wanted = '"file": "prod.tfvars", "line": 7' if kind is Webhook else "prod.tfvars:7"
    assert wanted in json.dumps(mock.messages[0])


def live_text(kind, message):
    """What the service would read markup in."""
    if kind is Slack:
        texts = [block["text"] for block in message["blocks"]]
        return message["text"] + "".join(text["text"] for text in texts if text["type"] == "mrkdwn")
    if kind is GitHub:
        return message["title"] + re.sub(r"(?s)<code.*?</code>", "", MarkdownIt().render(message["body"]))
    return message["body"] if kind is AzureBoards else json.dumps(message, ensure_ascii=False)


@pytest.mark.parametrize(
    ("kind", "active"),
    [
        (Slack, "<!|<img"),
        (Teams, r'\{\{DATE|"TextBlock'),
        (PagerDuty, "\x1b"),
        (Apprise, r"<!|@every|\]\(|http://evil|<img"),
        (GitHub, '@every|href="http://evil|#1'),
        (AzureBoards, "<!|<img"),
        (Jira, '"mention"|"href"'),
    ],
)
def test_foreign_text_stays_text(desk, kind, active):
    mock = desk.serve(kind)
    change = dict.fromkeys(("path", "declared", "live"), HOSTILE)
    commands = [{"command": HOSTILE, "purpose": HOSTILE, "severity": "low"}]
    advice = {"revert": {"commands": commands, "steps": [HOSTILE]}, "adopt": {"hcl": "<!here>"}}
    desk.tell(address=HOSTILE, why=HOSTILE, changes=[change], advice=advice, links={"portal": "javascript:1"})
    [message] = mock.messages
    assert not re.search(active, live_text(kind, message))
    assert not re.search(r"(?<!\\)\\u(001b|202e)|javascript", json.dumps(message))


@every
def test_failures_are_retried_and_told_without_secrets(desk, kind, capsys):
    mock = desk.serve(kind)
    desk.add()
    for fault in (Fault(503, body="CANARY"), Fault(), Fault(401, body="CANARY"), Fault(429)):
        mock.faults = [fault] * 3
        desk.work(600)
        [health] = desk.read(deliveries.health)
        assert (health.waiting, bool(health.failing_since)) == (1, True)
        assert "CANARY" not in health.error + "".join(capsys.readouterr())
    mock.faults = []
    desk.work(600)
    assert (desk.statuses, len(mock.messages), desk.read(deliveries.broken)) == (["delivered"], 1, {})


@pytest.mark.parametrize("kind", [kind for kind in MOCKS if kind is not Apprise])
def test_retry_after_holds_the_whole_receiver_in_every_process(desk, kind):
    mock = desk.serve(kind)
    mock.faults = [Fault(403 if kind is GitHub else 429, {"Retry-After": "120"})]
    desk.tell()
    desk.watcher = desk.another_process()
    desk.tell(id="f_other")
    desk.work(118)
    assert len(mock.requests) == 1
    desk.work(2)
    assert desk.statuses == ["delivered"] * 2


@pytest.mark.parametrize("kind", [Slack, Teams, PagerDuty, GitHub, AzureBoards, Jira])
def test_a_bad_credential_parks_the_receiver_and_loses_nothing(desk, kind):
    mock = desk.serve(kind)
    desk.environment[mock.variable] = mock.secret().replace("token", "wrong")
    desk.add()
    desk.tell(id="f_other")
    assert sorted(notice.attempts for notice in desk.read(deliveries.page)) == [0, 1]
    desk.environment |= mock.environment
    desk.watcher = desk.another_process()
    desk.work(60)
    assert desk.statuses == ["delivered"] * 2


@every
def test_the_command_sends_a_sample_and_leaves_nothing_open(kind, tmp_path, monkeypatch, capsys):
    with kind() as mock:
        (tmp_path / "secret").write_text(mock.secret() + "\r\n", encoding="utf-16")
        table = mock.table | {"per_minute": 1e6}
        values = {
            key: '{file = "secret"}' if isinstance(it, dict) else json.dumps(it) for key, it in table.items()
        }
        (tmp_path / "azdrift.toml").write_text(
            "[receivers.ops]\n" + "".join(f"{k} = {v}\n" for k, v in values.items())
        )
        monkeypatch.chdir(tmp_path)
        assert (main(["receivers", "test", "ops"]), main(["receivers", "list"])) == (0, 0)
    assert "This is a test" in json.dumps(mock.messages)
    assert not getattr(mock, "alerts", None)
    assert not any(item.open for item in getattr(mock, "items", ()))
    assert "CANARY" not in "".join(capsys.readouterr())


@pytest.mark.parametrize(
    ("table", "error"),
    [
        ('type = "slak"', "receivers.ops.type: is not a type of receiver; did you mean slack?"),
        ('type = "slack"', "receivers.ops.url: is missing"),
        ('type = "slack"\nurll = "x"', "receivers.ops.urll: is not a setting of a slack receiver; did you"),
        ('type = "slack"\nurl = "https://CANARY"', "receivers.ops.url: is a secret; write { env"),
        ('type = "slack"\nurl = {env = "UNSET"}', "receivers.ops.url: the variable UNSET is not set"),
    ],
)
def test_a_wrong_table_is_refused_with_the_place_and_the_remedy(table, error, tmp_path, capsys):
    (tmp_path / "azdrift.toml").write_text(f"[receivers.ops]\n{table}")
    assert main(["receivers", "test", "ops", "--settings", str(tmp_path / "azdrift.toml")]) == 1
    said = capsys.readouterr().err
    assert error in said
    assert "CANARY" not in said


def test_loading_the_settings_needs_no_secret_and_no_http_library(tmp_path):
    (tmp_path / "azdrift.toml").write_text('[receivers.ops]\ntype = "slack"\nurl = {env = "UNSET"}')
    program = (
        "import sys; from azdrift.settings.loading import load_settings;"
        "print(load_settings({}).receiver_names(), {'httpx', 'requests', 'apprise'} & {*sys.modules})"
    )
    assert subprocess.check_output([sys.executable, "-c", program], cwd=tmp_path) == b"['ops'] set()\n"
