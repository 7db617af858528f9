"""Real processes: an event on a type that only the provider reads becomes an alert with its impact."""

import json
from contextlib import ExitStack

from tests.readers.provider.applied import paths
from tests.support.deployment import Deployment
from tests.support.estate import with_value
from tests.support.processes import eventually

NAME = "monitor_diagnostic_setting"


def test_a_diagnostic_setting_that_is_switched_off_is_announced(applied, receiver, plugin_dir, tmp_path):
    (tmp_path / "data.tfstate").write_text(json.dumps(applied.only(NAME)))
    with ExitStack() as stack:
        stack.callback(applied.sandbox.unsubscribe)
        plugins = {"TF_PLUGIN_CACHE_DIR": str(plugin_dir)}
        watcher = Deployment(stack, tmp_path, applied.sandbox, receiver, plugins).start(
            "--state", "data.tfstate"
        )
        watcher.wait_for_checks(applied.arm_id(NAME))

        applied.sandbox.put(with_value(applied.keep(NAME), "/properties/logs/0/enabled", False))

        opened = watcher.wait_for_notices(1)["data"]
        (path,) = paths(opened)
        assert path.startswith("enabled_log[")
        assert opened["actor"]["name"] == "alex@example.com"
        impact = eventually(lambda: watcher.api.get("/findings").json()["findings"][0]["impact"])
        assert impact == {"action": "update", "attributes": []}
