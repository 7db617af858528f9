"""Python imports this at start-up in each child of a test, which has this folder on PYTHONPATH."""

import importlib.util
import os

# Loaded by path: with the checkout on sys.path, a test of the installed wheel would prove less.
_path = os.path.join(os.path.dirname(os.path.dirname(__file__)), "loopback.py")
_spec = importlib.util.spec_from_file_location("loopback", _path)
_loopback = importlib.util.module_from_spec(_spec)
_spec.loader.exec_module(_loopback)
_loopback.install()
