"""Runs the real Terraform, offline."""

import os
import signal
import subprocess
from contextlib import suppress
from pathlib import Path

from tests.support.programs import PROVIDER_NAME, PROVIDER_VERSION, provider_folder

PATIENCE_SECONDS = 600


class TerraformFailed(AssertionError):
    pass


def make_plugin_dir(directory, provider):
    """A folder for `init -plugin-dir` that holds this provider alone, wherever it was found."""
    folder = provider_folder(directory)
    folder.mkdir(parents=True)
    (folder / f"{PROVIDER_NAME}_v{PROVIDER_VERSION}").symlink_to(provider)
    return directory


class Terraform:
    def __init__(self, program, directory, environment):
        self.program = program
        self.directory = Path(directory)
        # The developer's own workspace, arguments, tokens and mirrors have no place in a test.
        self.environment = {
            **{name: value for name, value in os.environ.items() if not name.startswith("TF_")},
            "TF_CLI_CONFIG_FILE": os.devnull,
            "TF_CLI_ARGS": "-no-color",
            "TF_IN_AUTOMATION": "1",
            "TF_INPUT": "0",
            "CHECKPOINT_DISABLE": "1",
            **environment,
        }
        self._processes = []

    def start(self, *arguments):
        """A Popen with text pipes. Finish it with `communicate()`, or a full pipe can stall it."""
        process = subprocess.Popen(
            [self.program, *arguments],
            cwd=self.directory,
            env=self.environment,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            encoding="utf-8",
            start_new_session=True,  # so that `close` reaches the provider too
        )
        self._processes.append(process)
        return process

    def run(self, *arguments):
        process = self.start(*arguments)
        stdout, stderr = process.communicate(timeout=PATIENCE_SECONDS)
        if process.returncode:
            command = " ".join(map(str, arguments))
            raise TerraformFailed(f"terraform {command} exited with {process.returncode}:\n{stdout}{stderr}")
        return stdout

    def close(self):
        for process in self._processes:
            if process.poll() is None:
                with suppress(ProcessLookupError):
                    os.killpg(process.pid, signal.SIGKILL)
            process.wait()
            process.stdout.close()
            process.stderr.close()
