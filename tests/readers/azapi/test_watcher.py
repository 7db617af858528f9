import json

from azdrift.ledger import findings
from azdrift.server.rescan import request_rescan
from azdrift.server.watcher import Watcher
from azdrift.settings.schema import Settings
from tests.readers.azapi.resources import APP, GROUP, IT, resource
from tests.support.estate import state_of

SERVER = f"{GROUP}/providers/Microsoft.Sql/servers/db"


def test_findings_open_and_outlast_a_read_that_compares_nothing(azure, tmp_path):
    state, now = tmp_path / "shop.tfstate", [2e9]
    declared = (IT, resource({"properties": {"size": 1}})), ("azurerm_x.it", {"id": SERVER, "name": "db"})
    state.write_text(json.dumps(state_of(*declared)))
    settings = Settings(state=[str(state)], data_dir=tmp_path / "data")
    watcher = Watcher(settings, azure.environment(), clock=lambda: now[0])

    def open_findings():
        request_rescan(watcher.ledger, {}, "test", now[0])
        # The second round confirms a 404.
        for _ in range(2):
            now[0] += 5
            while watcher.scheduler.work_next():
                pass
        with watcher.ledger.reading() as connection:
            found = [findings.open_on(connection, root.lower()) for root in (APP, SERVER)]
        return [finding.kind for on_root in found for finding in on_root.values()]

    try:
        watcher.prepare_to_serve()
        watcher.keep_up()
        azure.load([{"id": APP, "properties": {"size": 2}}])
        assert open_findings() == ["changed", "deleted"]

        azure.faults.fail("/providers/", 405)
        assert open_findings() == ["changed", "deleted"]

        azure.faults.clear()
        azure.load([{"id": APP, "properties": {"size": 1}}, {"id": SERVER}])
        assert open_findings() == []
    finally:
        watcher.readers.close()
        watcher.ledger.close()
