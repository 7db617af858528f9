"""Reads the files that a module names in `file` and `templatefile`.

They are read with the code, so that a change of one is noticed and evaluation never waits for the disk. Only
a file that is named by a literal path, with or without `${path.module}/`, can be found that early.
"""

import posixpath
import unicodedata
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path

from azdrift.model.documents import DocumentError
from azdrift.terraform.configuration.disk import Disk
from azdrift.terraform.configuration.expressions import Body, Expression, Form
from azdrift.terraform.configuration.lookup import Module

READERS = ("file", "templatefile")
MAX_FILES = 200
MAX_BYTES = 256 * 1024


def read_text_files(root: Path, modules: Iterable[Module], disk: Disk) -> dict[str, str]:
    """Returns the texts by their `file_name`. A file that cannot be read is left out, and so is unknown."""
    names = {
        file_name(call.parts[0], module.folder)
        for module in {it.folder: it for it in modules}.values()
        for call in _calls(filter(None, module.definitions.values()))
    }
    texts = {}
    for name in sorted(filter(None, names))[:MAX_FILES]:
        with suppress(DocumentError, UnicodeDecodeError):
            text = disk.read_regular(root / name, MAX_BYTES).decode()
            # The pipeline's checkout may have other line endings than this one.
            if "\r" not in text and not text.startswith("\ufeff"):
                texts[name] = unicodedata.normalize("NFC", text)
    return texts


def file_name(path: Expression, module_folder: str) -> str | None:
    """Returns a path from the root folder, or None if it is computed or depends on the machine."""
    pieces = []
    for part in path.parts if path.form is Form.TEMPLATE else [path]:
        steps = [step.detail for step in part.parts] if part.form is Form.TRAVERSAL else []
        if steps in (["path", "module"], ["path", "root"]):
            pieces.append(module_folder if steps[1] == "module" else ".")
        elif part.text is not None:
            pieces.append(part.text)
        else:
            return None
    name = posixpath.normpath("".join(pieces))
    return name if name.isprintable() and not name.startswith(("/", "~")) else None


def _calls(bodies: Iterable[Body]) -> Iterator[Expression]:
    for body in bodies:
        yield from _calls(body.blocks)
        pending = list(body.arguments.values())
        while pending:
            expression = pending.pop()
            pending += expression.parts
            if expression.form is Form.CALL and expression.detail[0] in READERS and expression.parts:
                yield expression
