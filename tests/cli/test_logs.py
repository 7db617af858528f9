import errno
import io
import json
import sys
import threading

import structlog

from azdrift.logs import configure_logs
from azdrift.server.background import PeriodicThread
from tests.support.processes import PATIENCE_SECONDS


class Log(io.StringIO):
    is_full = True

    def write(self, text):
        if self.is_full:
            self.is_full = False
            raise OSError(errno.ENOSPC, "No space left on device")
        return super().write(text)


def test_a_duty_outlives_a_full_disk_that_the_log_is_on_too(monkeypatch):
    log, recovered = Log(), threading.Event()
    monkeypatch.setattr(sys, "stderr", log)
    configure_logs()

    def step():
        if log.is_full:
            raise OSError(errno.ENOSPC, "the ledger cannot be written")
        structlog.get_logger().info("at work")
        recovered.set()
        return 60.0

    repeater = PeriodicThread("watching states", step)
    repeater.start()
    try:
        assert recovered.wait(PATIENCE_SECONDS)
    finally:
        repeater.stop()
    assert json.loads(log.getvalue().splitlines()[0])["event"] == "at work"


def test_an_error_that_ends_a_thread_is_logged_without_its_message(monkeypatch, capsys):
    monkeypatch.setattr(threading, "excepthook", threading.__excepthook__)
    configure_logs()
    thread = threading.Thread(target=int, args=["CANARY"])
    thread.start()
    thread.join()
    written = capsys.readouterr().err
    assert "CANARY" not in written
    assert json.loads(written)["error"] == "ValueError"
