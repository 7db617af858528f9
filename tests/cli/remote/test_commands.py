"""The commands that call the API, against a real server."""

import json
import threading
from datetime import UTC, datetime
from types import SimpleNamespace

import pytest
from structlog.testing import capture_logs

from azdrift.cli import main
from azdrift.cli.listening import http_server, listen, url_of
from azdrift.web.app import create_app
from tests.support.bench import API_TOKEN
from tests.support.estate import INLINE_GROUP, SPLIT_GROUP


@pytest.fixture
def azdrift(bench, monkeypatch, capsys):
    bench.change(INLINE_GROUP, "/tags/env", "\x1b[2Jtest", by="\x1b]0;mallory\x07")
    bench.change(SPLIT_GROUP, "/tags/env", "test")
    server = http_server(create_app(bench.watcher))

    def run(*arguments):
        capsys.readouterr()
        status = main(arguments)
        out, err = capsys.readouterr()
        assert "\x1b" not in out + err
        return SimpleNamespace(status=status, out=out, err=err, json=lambda: json.loads(out))

    with listen("127.0.0.1", 0) as listener:
        monkeypatch.setenv("AZDRIFT_PUBLIC_URL", url_of(listener))
        monkeypatch.setenv("AZDRIFT_API_TOKEN", API_TOKEN)
        thread = threading.Thread(target=server.run, args=([listener],))
        thread.start()
        yield run
        server.should_exit = True
        thread.join()


def test_a_report_and_an_export_take_dates(azdrift, tmp_path):
    path = tmp_path / "report.html"
    assert azdrift("report", "--since=2020-01-01", f"--output={path}").out == f"Wrote {path}.\n"
    assert path.read_text("utf-8").count("<article>") == azdrift("report").out.count("<article>") == 2
    assert "cannot be written" in azdrift("report", f"--output={tmp_path}").err
    assert azdrift("export", "findings", "--until=2020-01-01").out == ""
    assert len(azdrift("export", "findings", "--since=2020-01-01").out.splitlines()) == 2


def test_an_operators_round(azdrift, bench, monkeypatch):
    monkeypatch.setattr("azdrift.cli.remote.client.PAGE", 1)
    first, second = (
        one["id"] for one in azdrift("findings", "--sort=oldest", "--format=json").json()["findings"]
    )
    assert "and 1 more" in azdrift("findings", "--limit=1").out
    assert "mallory" in azdrift("findings").out
    assert "-target" in azdrift("findings", "show", first).out
    assert "## Drift" in azdrift("findings", "--format=markdown").out

    match = ("--match", "type=azurerm_network*", "--match", "min_severity=low")
    silence = azdrift(
        "silences", "add", first, *match, "--for=1h30m", "--reason=Soon", "--format=json"
    ).json()
    assert silence["matcher"] == {"finding": [first], "type": ["azurerm_network*"]}
    assert azdrift("findings", "accept", second, "--reason=Fine").out == "Accepted: 1\n"
    assert {line.split()[-1] for line in azdrift("findings").out.splitlines()[1:]} == {"silenced", "accepted"}
    assert (
        azdrift("silences", "end", silence["id"]).status
        == azdrift("findings", "unaccept", second).status
        == 0
    )
    assert azdrift("silences").out == "No silences.\n"
    assert azdrift("findings", "accept", "--all", "--reason=Old", "--dry-run").out == "Would accept: 2\n"

    history = [
        json.loads(line) for line in azdrift("export", "history", "--since=2020-01-01").out.splitlines()
    ]
    assert [entry["reason"] for entry in history if entry["event"] in ("created", "accepted")] == [
        "Soon",
        "Fine",
    ]
    assert len(azdrift("export", "findings", "--format=csv").out.splitlines()) == 3
    [notice] = azdrift("notices", "--finding", second, "--format=json").json()["notices"]
    assert azdrift("notices", "show", notice["id"]).json()["payload"]["data"]["id"] == second
    assert "Queued again: 0" in azdrift("notices", "retry", "--all").out
    assert 'path = "tags[\\"env\\"]"' in azdrift("findings", "noisy").out
    assert "Open: 2" in azdrift("findings", "summary").out
    assert "shop.tfstate" in azdrift("states").out
    assert (azdrift("health").status, "webhook" in azdrift("health").out) == (0, True)


@pytest.mark.parametrize(("answer", "accepted"), [("y\n", 1), ("\n", 0)])
def test_at_a_terminal_a_baseline_accepts_only_what_it_showed(azdrift, bench, monkeypatch, answer, accepted):
    def think_it_over():
        with capture_logs():
            bench.change(SPLIT_GROUP, "/tags/env", "other")
        return answer

    monkeypatch.setattr("sys.stdin", SimpleNamespace(isatty=lambda: True, readline=think_it_over))
    monkeypatch.setattr("sys.stderr.isatty", lambda: True)
    done = azdrift("findings", "accept", "--all", "--reason=Old")
    assert (done.status, "Accept these 2 as shown?" in done.err) == (1, True)
    quiet = azdrift("findings", "--format=json").json()["findings"]
    assert [one["resource_id"] for one in quiet if one["standing"]["accepted"]] == [INLINE_GROUP] * accepted


def test_a_rescan_is_waited_for_and_fails_when_something_stays_unchecked(azdrift, bench, monkeypatch):
    monkeypatch.setattr(
        "azdrift.cli.remote.rescan.time", SimpleNamespace(sleep=bench.work, monotonic=lambda: 0)
    )
    assert "running: 0 of 1" in azdrift("rescan", "--resource-id", INLINE_GROUP).out
    done = azdrift("rescan", "--wait", "--format=json")
    assert (done.status, done.json()["status"]) == (0, "done")
    bench.now += 10
    bench.sandbox.faults.fail("/virtualNetworks", 403)
    failed = azdrift("rescan", "--state", "shop.tfstate", "--wait")
    assert (failed.status, "could not be checked" in failed.out) == (1, True)
    assert "is running: 0 of" in failed.err
    assert "403" in azdrift("states", "show").out
    assert azdrift("rescan", "--list").out.splitlines()[1].endswith("shop.tfstate")


def test_a_rescan_fails_while_a_state_cannot_be_read(azdrift, bench, monkeypatch):
    monkeypatch.setattr(
        "azdrift.cli.remote.rescan.time", SimpleNamespace(sleep=bench.work, monotonic=lambda: 0)
    )
    broken = bench.state_file.with_name("broken.tfstate")
    broken.write_text("{")
    bench.start(state=[str(bench.state_file), str(broken)])
    bench.work(after=10)
    everything = azdrift("rescan", "--wait")
    assert (everything.status, "broken.tfstate cannot be read" in everything.out) == (1, True)
    assert azdrift("rescan", "--state=shop.tfstate", "--wait").status == 0


def test_a_resolved_finding_has_no_advice_to_follow(azdrift, bench):
    tags = bench.sandbox.get(SPLIT_GROUP)["tags"]
    bench.change(SPLIT_GROUP, "/tags", {name: value for name, value in tags.items() if name != "env"})
    [resolved] = bench.findings("resolved")
    for arguments in (("show", resolved["id"]), ("--status=resolved", "--format=markdown")):
        shown = azdrift("findings", *arguments).out
        assert (resolved["address"] in shown, "To revert" in shown) == (True, False)


def test_the_token_for_loopback_goes_through_no_proxy(azdrift, bench, monkeypatch):
    for name in ("NO_PROXY", "no_proxy"):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setenv("http_proxy", bench.receiver.url)
    assert "shop.tfstate" in azdrift("states").out


def test_a_saved_list_or_a_sequence_accepts_only_what_was_shown(azdrift, bench, tmp_path, monkeypatch):
    monkeypatch.setattr("azdrift.cli.remote.findings.ACCEPTED_AT_ONCE", 1)
    listing = azdrift("findings", "--sort=oldest", "--format=json")
    moved, still = (one["id"] for one in listing.json()["findings"])
    # PowerShell redirects output as UTF-16.
    (tmp_path / "seen.json").write_text(listing.out, encoding="utf-16")
    assert f"accept {moved} --sequence 1" in azdrift("findings", "show", moved).out
    bench.change(INLINE_GROUP, "/tags/cost", "theirs")
    result = azdrift("findings", "accept", f"--from={tmp_path / 'seen.json'}", "--reason=Old")
    assert (result.status, result.out) == (1, "Accepted: 1\n")
    assert f"after you saw them: {moved}" in result.err
    assert azdrift("findings", "accept", moved, "--sequence=1", "--reason=Old").status == 1
    accepted = azdrift("findings", "--standing=accepted", "--format=json").json()["findings"]
    assert [one["id"] for one in accepted] == [still]
    assert azdrift("findings", "accept", moved, "--sequence=2", "--reason=Old").out == "Accepted: 1\n"


def test_mistakes_are_named(azdrift, monkeypatch, tmp_path):
    for arguments, cause in {
        ("findings", "accept", "f_typo", "--reason=x"): "no finding has that ID",
        ("findings", "accept", "--reason=x"): "or else --all",
        ("findings", "accept", f"--from={__file__}", "--reason=x"): "is not the output of",
        ("findings", "show", ".."): "is not an ID",
        ("silences", "add", "--match=tag=x", "--for=1h", "--reason=x"): "tag.NAME=GLOB",
        ("silences", "add", "--match=type=x", "--until=2020-01-04", "--reason=x"): "must be in the future",
        ("findings", "--state=shop"): "give a name in full",
        ("rescan", "--scope="): "scope: an ARM ID",
        ("states", "--url=localhost"): "must be a URL",
    }.items():
        result = azdrift(*arguments)
        assert (result.status, cause in result.err) == (1, True), result.err
    monkeypatch.setenv("AZDRIFT_API_TOKEN", "wrong")
    assert "refused the token" in azdrift("states").err
    monkeypatch.delenv("AZDRIFT_API_TOKEN")
    assert "no API token" in azdrift("states", "--data-dir", str(tmp_path / "none")).err
    assert not (tmp_path / "none").exists()


def test_a_window_is_planned_a_mistyped_state_is_questioned_and_a_baseline_is_undone(azdrift, bench):
    start = datetime.fromtimestamp(bench.now + 86400, UTC)
    times = (f"--from={start:%Y-%m-%dT%H:%M}", "--for=2h", "--reason=Work")
    assert "Did you mean state" in azdrift("silences", "add", "--match=state=shop", *times).err
    assert azdrift("silences", "add", "--match=state=shop.tfstate", *times).err == ""
    listed = azdrift("silences").out
    assert all(text in listed for text in ("nothing", "open findings: 2", f"{start:%Y-%m-%d %H:%M}"))

    baseline = azdrift("findings", "accept", "--all", "--for=7d", "--reason=As found").err.split()[-1]
    [listed] = azdrift("findings", "baselines", "--format=json").json()["baselines"]
    assert (listed["id"], listed["findings"], bool(listed["expires_at"])) == (baseline, 2, True)
    assert azdrift("findings", "unaccept", baseline).out.endswith("No longer accepted: 2\n")
    assert "accepted" not in azdrift("findings").out
