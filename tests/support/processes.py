"""azdrift as its users run it: in processes of its own."""

import json
import os
import subprocess
import sys
import time

import httpx
import psutil

AZDRIFT = (sys.executable, "-m", "azdrift")
# Only a failing test waits this long.
PATIENCE_SECONDS = 90


def eventually(condition, describe=lambda: ""):
    deadline = time.monotonic() + PATIENCE_SECONDS
    while not (outcome := condition()):
        assert time.monotonic() < deadline, f"it never happened\n{describe()}"
        time.sleep(0.05)
    return outcome


def is_running(pid):
    """A zombie has ended; a container may have nobody to collect it."""
    try:
        return psutil.Process(pid).status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


def children(parent=None):
    return {child for child in psutil.Process(parent).children() if is_running(child.pid)}


def run(*arguments, environment=None, program=AZDRIFT, **options):
    return subprocess.run(
        [*program, *map(str, arguments)],
        env=os.environ | (environment or {}),
        capture_output=True,
        text=True,
        timeout=PATIENCE_SECONDS * 2,
        **options,
    )


class Service:
    """`serve` or `worker`, with its log in a file."""

    def __init__(self, folder, *arguments, environment, program=AZDRIFT):
        self.log_file = folder / f"{arguments[0]}-{time.monotonic_ns()}.log"
        with self.log_file.open("w") as log:
            self.process = subprocess.Popen(
                [*program, *map(str, arguments)],
                cwd=folder,
                env=os.environ | environment,
                stdout=log,
                stderr=log,
            )

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.process.kill()
        self.process.wait()

    @property
    def log(self):
        return self.log_file.read_text()

    def records(self, event):
        lines = self.log.split("\n")[:-1]
        return [
            record for line in lines if line[:1] == "{" and (record := json.loads(line))["event"] == event
        ]

    def wait_for(self, event):
        eventually(lambda: self.records(event) or self.process.poll() is not None, lambda: self.log)
        assert self.records(event), self.log
        return self.records(event)[-1]

    @property
    def url(self):
        """The URL, once a `serve` has read its states or found that another one does that."""
        listening = self.wait_for("listening")
        if "ledger" in listening:
            eventually(
                lambda: self.records("states indexed") or self.records("standing by"), lambda: self.log
            )
        return listening["url"]

    def api(self, token):
        return httpx.Client(
            base_url=f"{self.url}/api/v1", headers={"Authorization": f"Bearer {token}"}, timeout=60
        )

    def stop(self):
        self.process.terminate()
        return self.process.wait(PATIENCE_SECONDS)
