"""A ledger of each released format opens whole. A file's name is its revision; never edit one.

The `.sql` files are dumps of the empty tables as that release made them. Each `.json` file holds the
tables' `rows`, and what that release answered from them. In 0003, `world` has the settings, the state, its
lock and the Azure bodies that the rows were made from.
"""

import json
from pathlib import Path

import pytest
from sqlalchemy import MetaData, create_engine, func, inspect, make_url, select
from starlette.testclient import TestClient

from azdrift.ledger import findings
from azdrift.ledger.database import Ledger
from azdrift.ledger.due import partition_of
from azdrift.ledger.tables import metadata
from azdrift.model.findings import finding_id
from azdrift.receivers.wording import message_of
from azdrift.server.watcher import LEDGER_FILE, Watcher
from azdrift.settings.schema import Settings
from azdrift.web.app import create_app
from tests.lifecycle.stories import CLOSED, SOURCE, heard
from tests.notify.desk import Desk
from tests.support import estate
from tests.support.bench import small_state
from tests.support.estate import INLINE_GROUP

RELEASED = Path(__file__).with_name("released")
DEFINITIONS = {
    "sqlite": [
        "SELECT name, sql FROM sqlite_master WHERE type = 'index'",
        "SELECT name FROM sqlite_master WHERE instr(sql, 'AUTOINCREMENT')",
    ],
    "postgresql": [
        "SELECT indexdef FROM pg_indexes WHERE schemaname = 'public'",
        "SELECT sequencename, data_type::text FROM pg_sequences",
    ],
}


def restore(url, revision, rows):
    engine = create_engine(url)
    with engine.begin() as connection:
        dump = (RELEASED / f"{revision}.{connection.dialect.name}.sql").read_text()
        for statement in dump.split(";\n")[:-1]:
            connection.exec_driver_sql(statement)
        then = MetaData()
        then.reflect(connection)
        for name, stored in rows.items():
            for row in stored:
                connection.execute(then.tables[name].insert().values(row))
            if stored and "number" in stored[0] and connection.dialect.name == "postgresql":
                sequence = func.pg_get_serial_sequence(name, "number")
                connection.execute(select(func.setval(sequence, max(row["number"] for row in stored))))
    engine.dispose()


def contents(ledger):
    """Describes each table as the database has it, apart from the order of its columns."""
    with ledger.reading() as connection:
        inspector, tables = inspect(connection), {}
        for name in inspector.get_table_names():
            tables[name] = {
                "columns": {
                    it["name"]: it | {"type": repr(it["type"])} for it in inspector.get_columns(name)
                },
                "key": inspector.get_pk_constraint(name),
                "rows": connection.exec_driver_sql(f"SELECT * FROM {name}").all(),
            }
        # Reflection leaves out an index's collation, and whether SQLite may use a row's number again.
        for query in DEFINITIONS[connection.dialect.name]:
            tables[query] = sorted(connection.exec_driver_sql(query))
    ledger.close()
    return tables


@pytest.mark.parametrize("database", ["sqlite", "postgresql"])
@pytest.mark.parametrize("revision", sorted({file.name[:4] for file in RELEASED.iterdir()}))
def test_a_migrated_ledger_is_like_a_new_one(revision, database, request, tmp_path):
    if database == "postgresql":
        url = request.getfixturevalue("postgres_url")
        restore(make_url(url).set(drivername="postgresql+psycopg"), revision, {})
        migrated = Ledger.on_postgresql(url)
        new = Ledger.on_postgresql(request.getfixturevalue("migrated_postgres_url"))
    else:
        restore(f"sqlite:///{tmp_path / LEDGER_FILE}", revision, {})
        migrated, new = Ledger.in_file(tmp_path / LEDGER_FILE), Ledger.in_file(tmp_path / "new.sqlite")
    assert contents(migrated) == contents(new)


def as_then(now, then):
    """An answer, less the keys that later releases added."""
    if isinstance(now, dict) and isinstance(then, dict):
        return {key: as_then(value, then[key]) for key, value in now.items() if key in then}
    if isinstance(now, list) and isinstance(then, list) and len(now) == len(then):
        return list(map(as_then, now, then))
    return now


@pytest.mark.parametrize("database", ["sqlite", "postgresql"])
@pytest.mark.parametrize("file", sorted(RELEASED.glob("*.json")), ids=lambda f: f.stem)
def test_all_that_it_holds_is_served_and_its_notices_delivered(file, database, request, tmp_path, receiver):
    released = json.loads(file.read_text())
    postgres = request.getfixturevalue("postgres_url") if database == "postgresql" else None
    url = (
        make_url(postgres).set(drivername="postgresql+psycopg")
        if postgres
        else f"sqlite:///{tmp_path / LEDGER_FILE}"
    )
    restore(url, file.stem, released["rows"])
    settings = Settings(data_dir=tmp_path, database_url=postgres, webhook=receiver.url, api_token="x" * 16)
    made_at = released.get("at") or released["rows"]["roots"][0]["due_at"]
    watcher = Watcher(settings, released.get("environment", {}), clock=lambda: made_at + 60)

    http = TestClient(create_app(watcher), headers={"Authorization": "Bearer " + "x" * 16})
    served = http.get("/api/v1/findings?status=all&details=true").json()["findings"]
    assert as_then(served, released["findings"]) == released["findings"]
    # The silences, and each finding with its acceptance, tickets, notices and history.
    for route, then in released.get("answers", {}).items():
        assert as_then(http.get(f"/api/v1{route}").json(), then) == then
    with watcher.ledger.reading() as connection:
        for name, rows in released["rows"].items():
            assert connection.scalar(select(func.count()).select_from(metadata.tables[name])) == len(rows)
        roots = connection.execute(select(metadata.tables["roots"])).all()
        assert [row._mapping["partition"] for row in roots] == [partition_of(row.root) for row in roots]

    [waiting] = [row for row in released["rows"]["notices"] if row["due_at"] and row["receiver"] == "webhook"]
    assert watcher.deliverer.deliver_next()
    assert receiver.notices == [json.loads(waiting["payload"])]
    watcher.ledger.close()


@pytest.fixture(params=["sqlite", "postgresql"])
def upgrade(request, idle):
    """Puts a released ledger under the bench, as if it had watched the bench's state file."""

    def restored(revision):
        text = RELEASED.joinpath(f"{revision}.json").read_text()
        key = idle.state_file.as_uri()
        for row in json.loads(text)["rows"]["findings"]:
            text = text.replace(row["id"], finding_id(key, row["type"], row["resource_id"]))
        for resource in estate.load("state.json")["resources"]:
            for instance in resource["instances"]:
                names = resource["type"], instance["attributes"]["id"]
                text = text.replace(
                    finding_id("file:///states/shop.tfstate", *names), finding_id(key, *names)
                )
        released = json.loads(text.replace("/states/shop.tfstate", str(idle.state_file)))
        (idle.folder / "data" / LEDGER_FILE).unlink()
        url = f"sqlite:///{idle.folder / 'data' / LEDGER_FILE}"
        if request.param == "postgresql":
            idle.settings["database_url"] = request.getfixturevalue("postgres_url")
            url = make_url(idle.settings["database_url"]).set(drivername="postgresql+psycopg")
        # What was still to be delivered is the other test's concern.
        rows = {name: rows for name, rows in released["rows"].items() if name not in ("notices", "tickets")}
        restore(url, revision, rows)
        idle.now = (released.get("at") or rows["roots"][0]["due_at"]) + 10
        return released

    return restored


def of_findings(receiver):
    receiver.posts[:] = [post for post in receiver.posts if post.json["type"].startswith("finding.")]
    return heard(receiver)


def accepted(bench):
    listed = bench.http.get("/api/v1/findings?standing=accepted").json()["findings"]
    return [finding["address"] for finding in listed]


def test_checks_go_on_from_where_each_change_was(upgrade, idle, receiver):
    released = upgrade("0003")
    world = released["world"]
    idle.sandbox.load(world["azure"])
    idle.save(world["state"])
    lock = idle.lock()
    lock.write_text(json.dumps(world["lock"]))
    idle.start(**world["settings"]).work(after=60)
    keys = ("id", "sequence", "absorbed", "expected_until")
    then = [{key: it[key] for key in keys} for it in released["findings"] if it["status"] == "open"]
    assert as_then(idle.findings(), then) == then
    assert (of_findings(receiver), accepted(idle)) == ([], ["azurerm_resource_group.main"])
    [absorbed] = [finding for finding in idle.findings() if finding["absorbed"]]
    assert absorbed["actor"] == absorbed["changes"][0]["actor"] != absorbed["changes"][1]["actor"]

    lock.unlink()
    idle.work(after=1)
    waited = receiver.notices[-1]["data"]
    assert (waited["changes"][0]["path"], waited["actor"]["name"]) == ('tags["tier"]', "alex@example.com")
    idle.change(INLINE_GROUP, SOURCE, CLOSED)
    assert not any(finding["absorbed"] for finding in idle.findings())


@pytest.mark.parametrize("revision", ["0001", "0002"])
def test_an_older_ledgers_findings_are_not_announced_again(upgrade, idle, receiver, revision):
    rows = upgrade(revision)["rows"]
    if revision == "0001":
        idle.edit(INLINE_GROUP, SOURCE, "*")
    else:
        idle.edit(INLINE_GROUP.partition("/providers")[0], "/tags/env", "test")
    idle.save(small_state() | {key: rows["states"][0][key] for key in ("lineage", "serial")})
    idle.start(replaces_digest_key=rows["findings"][0]["digest"].partition(":")[0]).work(after=3600)
    kept = next(row for row in rows["findings"] if row["resolved_at"] is None)
    [finding] = [finding for finding in idle.findings() if finding["id"] == kept["id"]]
    assert finding["sequence"] == kept["sequence"]
    assert accepted(idle) == ([] if revision == "0001" else [kept["address"]])
    with idle.watcher.ledger.reading() as connection:
        [change] = findings.latest(connection, kept["id"]).tracked
    assert idle.watcher.fingerprints.made_with_this_key(change.live)


@pytest.mark.parametrize("database", ["sqlite", "postgresql"])
def test_the_webhook_is_not_told_again_of_the_first_ledgers_findings(database, request, tmp_path):
    rows = json.loads((RELEASED / "0001.json").read_text())["rows"]
    if database == "postgresql":
        url = request.getfixturevalue("postgres_url")
        restore(make_url(url).set(drivername="postgresql+psycopg"), "0001", rows | {"notices": []})
        ledger = Ledger.on_postgresql(url)
    else:
        restore(f"sqlite:///{tmp_path / LEDGER_FILE}", "0001", rows | {"notices": []})
        ledger = Ledger.in_file(tmp_path / LEDGER_FILE)
    desk, name = Desk(ledger).start(), rows["findings"][-1]["id"].removeprefix("f_")
    desk.resolve(name)
    assert desk.heard("webhook") == [f"resolved {name}"]
    assert desk.heard("chat") == [f"opened {name}", f"resolved {name}"]
    ledger.close()


@pytest.mark.parametrize("database", ["sqlite", "postgresql"])
@pytest.mark.parametrize("revision", ["0002", "0003"])
def test_older_advice_gets_its_list_of_commands(revision, database, request, tmp_path):
    rows = json.loads((RELEASED / f"{revision}.json").read_text())["rows"]
    unsent = rows["notices"][0] | {"receiver": "chat", "delivered_at": None}
    rows["notices"] = [unsent]
    if database == "postgresql":
        url = request.getfixturevalue("postgres_url")
        restore(make_url(url).set(drivername="postgresql+psycopg"), revision, rows)
        ledger = Ledger.on_postgresql(url)
    else:
        restore(f"sqlite:///{tmp_path / LEDGER_FILE}", revision, rows)
        ledger = Ledger.in_file(tmp_path / LEDGER_FILE)
    with ledger.reading() as connection:
        stored = connection.scalars(select(metadata.tables["findings"].c.advice)).all()
        payload = connection.scalar(select(metadata.tables["notices"].c.payload))
    ledger.close()

    stored = list(filter(None, stored))
    assert len(stored) == sum(bool(row["advice"]) for row in rows["findings"]) > 0
    for advice in stored:
        assert [it["command"] for it in advice["revert"]["commands"]] == [advice["revert"]["command"]]
        assert (advice["adopt"]["command"], advice["adopt"]["commands"]) == (None, [])
    queued = json.loads(unsent["payload"])["data"]["advice"]["revert"]["command"]
    assert f"Revert it:\n{queued}" in message_of(payload).as_text()
