"""Each kind of file, read as the product reads it. A capped child imports this once."""

import json

from azdrift.compare.rules import Rules
from azdrift.events.deliveries import parse_delivery
from azdrift.explain.report import explain
from azdrift.model.documents import DocumentError
from azdrift.model.errors import InputError
from azdrift.receivers.setup import Secret
from azdrift.server.ingest.replay import replay
from azdrift.settings.loading import load_settings
from azdrift.terraform.backends.folder import backend_of
from azdrift.terraform.backends.local import StateFile
from azdrift.terraform.configuration.loading import load_configuration
from azdrift.terraform.plans.document import read_plan
from azdrift.terraform.state import parse_document, parse_state


def outcome(reader, path):
    """The refusal, the warnings, or nothing."""
    try:
        return "; ".join(reader(path) or ())
    except (DocumentError, InputError) as error:
        return str(error)


def state(path):
    StateFile.locate(str(path)).read()


def state_bytes(path):
    parse_state(path.read_bytes(), key="state", name="state")


def plan(path):
    json.dumps(explain(read_plan(parse_document(path.read_bytes())), Rules()))


def events(path):
    return [item.reason for item in parse_delivery(path.read_bytes(), 0).rejected[:1]]


def dead_letters(path):
    return replay(None, [str(path)], {}, float).errors


def settings(path):
    load_settings({}, path)


def secret(path):
    Secret(file=str(path)).read("token", {})


def manifest(path):
    load_configuration(path)


def terraform(path):
    return load_configuration(path.parent).warnings


def backend(path):
    (path.parent / "other.tf").touch()
    backend_of(path.parent, [str(path)], {})
