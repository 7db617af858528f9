"""A script that runs a provider for as long as its own standard input is open: `keeper.py BINARY FOLDER`.

However azdrift ends, the system closes that pipe, so this works after SIGKILL too. Linux's parent-death
signal alone would not do: it fires when the *thread* that started the child ends, and macOS lacks it.
It uses only the standard library, since it runs without site-packages.
"""

import ctypes
import os
import resource
import shutil
import signal
import subprocess
import sys
import threading

_PR_SET_PDEATHSIG = 1


def _prepare_child() -> None:
    # A core dump would put secrets on disk.
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    if sys.platform == "linux":
        # This ends the provider if the keeper is killed. The main thread starts it, and ends last.
        ctypes.CDLL(None).prctl(_PR_SET_PDEATHSIG, signal.SIGKILL)
    os.write(1, f"{os.getpid()}\n".encode())


def _keep(binary: str) -> None:
    child = subprocess.Popen([binary], stdin=subprocess.DEVNULL, preexec_fn=_prepare_child)

    def end_with_input() -> None:
        os.read(0, 1)
        child.kill()

    signal.signal(signal.SIGTERM, lambda *_: child.kill())
    threading.Thread(target=end_with_input, daemon=True).start()
    child.wait()


if __name__ == "__main__":
    try:
        _keep(sys.argv[1])
    finally:
        shutil.rmtree(sys.argv[2], ignore_errors=True)
