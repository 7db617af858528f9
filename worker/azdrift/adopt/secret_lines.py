"""Finds the lines of the user's files that a printed diff must not show as its context."""

from collections.abc import Collection, Iterator

from azdrift.adopt.outline import OutlineNode, outline
from azdrift.compare.secrets import is_secret_name, may_be_secret, scrub
from azdrift.terraform.configuration.expressions import Form
from azdrift.terraform.evaluation.evaluation import Evaluation


def sensitive_variables(evaluation: Evaluation) -> Iterator[str]:
    for module in evaluation.configuration.modules.values():
        for header, block in module.definitions.items():
            if header[0] == "variable" and block and block.is_sensitive:
                yield header[1]


def secret_lines(file: str, text: bytes, sensitive: Collection[str], known: frozenset[str]) -> Iterator[str]:
    """Yields the lines of a file that hold a secret.

    `sensitive` has the names of sensitive variables, and `known` the secrets of the states.
    """
    yield from (line for line in text.decode().split("\n") if scrub(line, known) != line)
    for node in outline(file, text).walk():
        if node.form is Form.LITERAL and _is_secret(node, sensitive):
            start = text.rfind(b"\n", 0, node.start) + 1
            yield from text[start : (text + b"\n").index(b"\n", node.end)].decode().split("\n")


def _is_secret(node: OutlineNode, sensitive: Collection[str]) -> bool:
    assert node.expression
    chain = [node, *node.ancestors()]
    names = [it.key for it in chain if it.key]
    if "default" in names:
        names += [it.header[-1] for it in chain if it.header]
    is_named = any(map(is_secret_name, names)) and may_be_secret(node.expression.detail)
    return is_named or any(name in sensitive for name in names)
