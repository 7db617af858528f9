"""The environment that tests and their children run in: no credentials, and no way off the machine."""

import os
from pathlib import Path

CLEARED = ("ARM_", "AZURE_", "AZDRIFT_", "IDENTITY_", "MSI_")
SITE = str(Path(__file__).with_name("site"))


def without_provider():
    """Variables that hide whatever provider is installed, so that a test behaves alike on every machine."""
    return dict.fromkeys(("HOME", "TF_PLUGIN_CACHE_DIR", "XDG_DATA_HOME", "XDG_DATA_DIRS"), os.devnull)


def isolated(environment, closed_port):
    result = {name: value for name, value in environment.items() if not name.upper().startswith(CLEARED)}
    # Terraform and the provider are out of an audit hook's reach, but they do obey a proxy.
    for name in ("http_proxy", "https_proxy", "all_proxy"):
        result[name] = result[name.upper()] = f"http://127.0.0.1:{closed_port}"
    result["no_proxy"] = result["NO_PROXY"] = "localhost,127.0.0.1,::1"
    inherited = [path for path in result.get("PYTHONPATH", "").split(os.pathsep) if path not in ("", SITE)]
    result["PYTHONPATH"] = os.pathsep.join([SITE, *inherited])
    result["CHECKPOINT_DISABLE"] = "1"
    # Otherwise pip spends a long time on retries before it turns to local files.
    result["PIP_NO_INDEX"] = result["PIP_DISABLE_PIP_VERSION_CHECK"] = "1"
    return result
