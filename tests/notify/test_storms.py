"""Many findings at once."""

from concurrent.futures import ThreadPoolExecutor

from sqlalchemy import event

from azdrift.model.notices import DIGEST, OPENED
from azdrift.receivers.wording import message_of

NAMES = [f"n{number}" for number in range(40)]


def test_a_storm_is_a_few_digests_that_count_every_finding(either_desk):
    either_desk.start(storm_limit=2)
    for start in range(0, 40, 4):
        either_desk.open(*NAMES[start : start + 4])
        either_desk.wait(10)
    either_desk.wait(600, step=30)
    assert either_desk.heard("chat") == ["opened n0", "opened n1", "digest", "digest"]
    first, second = either_desk.data("chat", DIGEST)
    assert (first["opened"], second["opened"], second["title"]) == (10, 28, "28 more findings: 28 opened")
    assert second["groups"] == [{"title": 'changed: tags["env"]', "count": 28}]
    assert len(second["findings"]) == 10
    assert either_desk.heard("webhook") == [f"opened {name}" for name in NAMES]
    either_desk.open("later")
    assert either_desk.heard("chat")[-1] == either_desk.heard("tickets")[-1] == "opened later"


def test_tickets_are_capped_and_one_summary_closes_with_its_last_finding(either_desk):
    either_desk.start(storm_limit=2)
    either_desk.open(*NAMES[:5])
    either_desk.wait(180, step=30)
    either_desk.open(*NAMES[5:8])
    either_desk.wait(1200, step=60)
    either_desk.resolve(*NAMES[:7])
    either_desk.wait(60)
    either_desk.resolve(NAMES[7])
    either_desk.wait(60)
    summaries = either_desk.data("tickets", DIGEST)
    assert len({summary["id"] for summary in summaries}) == 1
    assert [(s["status"], s["opened"], s["resolved"]) for s in summaries] == [
        ("open", 3, 0),
        ("open", 6, 0),
        ("open", 6, 5),
        ("resolved", 6, 6),
    ]
    assert [s["sequence"] for s in summaries] == sorted({s["sequence"] for s in summaries})
    singles = [line for line in either_desk.heard("tickets") if line != "digest"]
    assert singles == ["opened n0", "opened n1", "resolved n0", "resolved n1"]


def summaries(desk):
    return [(data["severity"], data["status"], data["count"]) for data in desk.data("pager", DIGEST)]


def test_a_pager_gets_one_alert_for_a_storm_which_resolves_with_its_last_finding(either_desk):
    either_desk.start(storm_limit=2).open(*NAMES)
    either_desk.wait(180, step=30)
    either_desk.resolve(*NAMES[:-1])
    either_desk.wait(60)
    assert summaries(either_desk) == [("low", "open", 38)] * 2
    either_desk.resolve(NAMES[-1])
    either_desk.wait(60)
    assert summaries(either_desk)[2:] == [("low", "resolved", 38)]
    assert len({data["id"] for data in either_desk.data("pager", DIGEST)}) == 1
    singles = [line for line in either_desk.heard("pager") if line != "digest"]
    assert singles == ["opened n0", "opened n1", "resolved n0", "resolved n1"]
    either_desk.wait(1800, step=300)
    either_desk.open("later")
    assert either_desk.heard("pager")[-1] == "opened later"


def test_what_is_more_severe_pages_anew_during_a_storm(desk):
    desk.start(storm_limit=1).open("first", "a", "b")
    desk.wait(30)
    desk.update("a", severity="high")
    desk.update("b", severity="critical")
    desk.wait(60)
    assert desk.heard("pager")[:3] == ["opened first", "digest", "opened b"]
    assert summaries(desk) == [("low", "open", 2), ("low", "resolved", 0), ("high", "open", 1)]
    desk.resolve("a", "b")
    desk.wait(60)
    assert desk.heard("pager")[-2:] == ["resolved b", "digest"]
    last = {data["id"]: data["status"] for data in desk.data("pager", DIGEST)}
    assert list(last.values()) == ["resolved", "resolved"]


def test_a_change_in_the_portal_goes_before_a_storm_and_after_what_is_critical(desk):
    desk.start()
    desk.open("by-script", actor={"name": "a script", "client": "Azure CLI"})
    desk.open("by-hand", actor={"name": "a person", "client": "Azure Portal"})
    desk.open("severe", severity="critical")
    by_script, by_hand, severe = (row.priority for row in desk.rows("chat"))
    assert severe < by_hand < by_script


def test_a_critical_finding_goes_alone_and_first(desk):
    desk.start(storm_limit=1)
    desk.open(*NAMES[:4])
    desk.open("severe", severity="critical")
    desk.update("n3", severity="critical")
    for name in ("chat", "tickets"):
        assert desk.heard(name) == ["opened n0", "opened severe", "opened n3"]
        assert [row.priority for row in desk.rows(name)] == [1, -1, -1]
    desk.wait(30)
    assert desk.data("tickets", DIGEST)[0]["count"] == 2


def test_a_critical_finding_is_the_first_out_of_a_silence(either_desk):
    either_desk.silence(kind="changed")
    either_desk.open(*NAMES[:3])
    either_desk.open("z", severity="critical")
    either_desk.wait(600)
    assert either_desk.heard("webhook")[0] == "opened z"


def test_a_storm_that_is_over_before_its_digest_is_still_told(desk):
    desk.start(storm_limit=1)
    desk.open(*NAMES[:3])
    desk.resolve(*NAMES[:3])
    desk.start(storm_limit=1).wait(30)
    [digest] = desk.data("chat", DIGEST)
    assert (digest["count"], digest["opened"], digest["resolved"], digest["status"]) == (3, 2, 3, "resolved")
    assert [summary["status"] for summary in desk.data("tickets", DIGEST)] == ["open", "resolved"]
    assert desk.heard("pager") == ["opened n0", "resolved n0"]


def test_a_steady_trickle_is_no_storm(desk):
    desk.start(storm_limit=2)
    for name in NAMES[:6]:
        desk.open(name)
        desk.wait(151)
    assert desk.heard("chat") == [f"opened {name}" for name in NAMES[:6]]


def test_what_was_sent_before_the_clock_stepped_back_is_no_storm(desk):
    desk.start(storm_limit=2).open("a", "b")
    desk.now -= 3600
    desk.open("c")
    assert desk.heard("chat") == ["opened a", "opened b", "opened c"]


def test_workers_and_servers_at_once_tell_each_finding_once(on_postgresql):
    desk = on_postgresql.start(storm_limit=5)
    servers = [desk.another_process(storm_limit=5) for _ in range(2)]
    with ThreadPoolExecutor(6) as pool:
        jobs = []
        for start in range(0, 40, 2):
            jobs += [pool.submit(desk.open, *NAMES[start : start + 2]), pool.submit(servers[0].keep_up)]
        for job in jobs:
            job.result()
        for _ in range(4):
            desk.now += 30
            list(pool.map(lambda server: server.keep_up(), servers))
    desk.wait(600, step=120)
    assert len(desk.data("chat", OPENED)) == len(desk.data("tickets", OPENED)) == 5
    assert sum(digest["opened"] for digest in desk.data("chat", DIGEST)) == 35
    assert desk.data("tickets", DIGEST)[-1]["opened"] == 35
    assert sorted(desk.heard("webhook")) == sorted(f"opened {name}" for name in NAMES)


def test_an_idle_second_only_reads_a_little(desk):
    desk.open(*NAMES[:3])
    statements = []
    event.listen(desk.ledger.engine, "before_cursor_execute", lambda *call: statements.append(call[2]))
    desk.wait(1)
    assert [statement.split()[0] for statement in statements] == ["SELECT"] * 5


def test_critical_findings_that_are_the_storm_are_capped_and_hold_up_no_other(either_desk):
    port = {"severity": "critical", "why": "A port is open."}
    either_desk.open(*NAMES, **port)
    either_desk.open("blobs", severity="critical", why="Blobs are public.")
    either_desk.open("fresh", **port, actor={"name": "a person"})
    either_desk.wait(30)
    alone = [f"opened {name}" for name in (*NAMES[:20], "blobs", "fresh")]
    for name in ("chat", "tickets"):
        assert either_desk.heard(name) == [*alone, "digest"]
        assert either_desk.data(name, DIGEST)[0]["groups"] == [
            {"title": "critical: A port is open", "count": 20}
        ]
    assert [row.priority for row in either_desk.rows("pager")] == [-1] * 20 + [0] * 20 + [-1] * 2
    either_desk.wait(300, step=30)
    either_desk.open("later", **port)
    assert either_desk.heard("chat")[-1] == either_desk.heard("tickets")[-1] == "opened later"


def test_a_critical_finding_does_not_wait_out_the_long_pause_of_a_storm(desk):
    for start in range(0, 40, 8):
        desk.open(*NAMES[start : start + 8], *(f"more{start}-{n}" for n in range(4)))
        desk.wait(100, step=10)
    desk.open(*(f"port{n}" for n in range(21)), severity="critical")
    desk.wait(60, step=10)
    for name in ("chat", "tickets"):
        assert desk.data(name, DIGEST)[-1]["findings"][0]["id"] == "f_port20"
    assert len({summary["id"] for summary in desk.data("tickets", DIGEST)}) == 1


def test_a_digest_says_who_made_the_storm(desk):
    desk.open(*NAMES[:12], actor={"name": "tag-policy"})
    desk.wait(30)
    [group] = desk.data("chat", DIGEST)[0]["groups"]
    assert group == {"title": 'changed: tags["env"], by tag-policy', "count": 2}


def test_a_digest_lists_its_most_severe_findings(desk):
    desk.open(*NAMES[:12])
    desk.wait(30)
    [digest] = desk.data("chat", DIGEST)
    assert "Most severe" in [it.heading for it in message_of({"type": DIGEST, "data": digest}).sections]


def test_the_most_severe_of_many_changes_comes_first(desk):
    changes = [{"path": path, "declared": 1, "live": 2} for path in "abcdefg"]
    traces = [{"path": path, "severity": "high" if path == "g" else "low"} for path in "abcdefg"]
    desk.open("a", changes=changes, traces=traces)
    assert "".join(change["path"] for change in desk.data("chat", OPENED)[0]["changes"]) == "gabcdef"
