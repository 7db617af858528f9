"""The timeline, the noisiest paths and retention."""

import tomllib

from azdrift.compare.patterns import matches_path
from azdrift.ledger import findings, history, silences
from azdrift.model.paths import Key
from azdrift.notify import acceptance, noisy
from azdrift.settings.schema import Settings
from tests.notify.desk import tag_change

DAY = 24 * 3600


def test_history_says_who_and_why_and_pages_without_gaps(desk):
    desk.open("a", actor={"name": "pipeline"})
    desk.do(acceptance.accept, "f_a")
    desk.resolve("a")
    first = desk.ask(history.history_page, limit=2)
    entries = first + desk.ask(history.history_page, after=first[-1].number)
    assert [(entry.event, entry.author) for entry in entries] == [
        ("opened", "pipeline"),
        ("accepted", "on-call"),
        ("resolved", None),
    ]
    assert (entries[0].to_json()["details"]["changes"], entries[1].reason) == ([tag_change()], "Planned work")
    assert desk.ask(history.history_page, since=desk.now + 1) == []


def test_the_noisiest_paths_come_as_rules_that_load_and_match(desk):
    name = 'co"st\\ *.\x7f\N{ROCKET}'
    odd = {"path": 'tags["co\\"st\\\\ *.\x7f\N{ROCKET}"]', "declared": None, "live": "1"}
    desk.open("a", "b", "c", changes=[odd])
    desk.open("d", changes=[{"path": "sku", "declared": 1, "live": 2}])
    desk.update("d")
    desk.open("once", changes=[tag_change("rare")])
    desk.open("e", "f", severity="critical", changes=[{"path": "public", "declared": 0, "live": 1}])
    offered = desk.ask(noisy.noisiest_paths, desk.now)
    assert [(path.count, path.resources) for path in offered] == [(3, 3), (2, 1)]
    tag, sku = Settings(**tomllib.loads("\n".join(path.rule for path in offered))).ignore
    assert matches_path(tag.path, ("tags", Key(name)))
    assert not matches_path(tag.path, ("tags", Key(name.replace("*", "other"))))
    assert (tag.type, sku.type, sku.path) == ((), ("azurerm_network_security_group",), ("sku",))


def test_pruning_spares_what_is_open_and_lets_sequences_run_on(either_desk):
    either_desk.start(history_days=10)
    either_desk.open("old", "open")
    either_desk.resolve("old")
    silence = either_desk.silence(finding="f_none")
    either_desk.wait(9 * DAY)
    assert either_desk.timeline("f_old") == ["opened", "resolved"]
    either_desk.wait(2 * DAY)
    assert [finding.id for finding in either_desk.ask(findings.where)] == ["f_open"]
    assert [either_desk.timeline(name) for name in ("f_old", "f_open", silence.id)] == [[], ["opened"], []]
    assert either_desk.ask(silences.list_silences, either_desk.now, ended=True) == []
    either_desk.open("old")
    assert either_desk.rows("webhook")[-1].payload["data"]["sequence"] == 3


def test_zero_days_keeps_everything(desk):
    desk.start(history_days=0)
    desk.open("a")
    desk.resolve("a")
    desk.wait(5000 * DAY)
    assert desk.timeline("f_a") == ["opened", "resolved"]
