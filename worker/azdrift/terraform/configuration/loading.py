"""Loads a configuration from wherever the user points."""

import os
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from azdrift.compare.secrets import is_secret_name
from azdrift.model.documents import DocumentError, naming
from azdrift.terraform.configuration.disk import Disk
from azdrift.terraform.configuration.folders import is_source
from azdrift.terraform.configuration.lookup import Configuration
from azdrift.terraform.configuration.manifest import (
    MAX_MANIFEST_BYTES,
    looks_like_manifest,
    read_manifest,
)
from azdrift.terraform.evaluation.evaluation import Evaluation
from azdrift.terraform.evaluation.inputs import Inputs
from azdrift.terraform.evaluation.instances import EvaluatedInstances
from azdrift.terraform.terragrunt.layout import is_unit


def load_configuration(path: str | os.PathLike[str], inputs: Inputs | None = None) -> Configuration:
    """Reads a Terraform root folder, a Terragrunt unit, a manifest, or a folder with only a manifest."""
    place, disk = Path(os.path.expanduser(path)), Disk()
    inputs = inputs or Inputs()
    if is_unit(place) and not inputs.assembly:
        from azdrift.terraform.terragrunt.unit import read_unit

        inputs = read_unit(Path(os.path.abspath(place)), os.environ).inputs(inputs)
    with naming(place):
        names = disk.names(place) if os.path.isdir(place) else None
        if inputs.assembly or (names and any(map(is_source, names))):
            evaluation = Evaluation(place, inputs)
            disk = evaluation.disk
            configuration = replace(
                evaluation.configuration,
                warnings=evaluation.warnings,
                instances=EvaluatedInstances(evaluation),
                evaluation=evaluation,
                secrets=frozenset(_secret_texts(evaluation.inputs)),
            )
        else:
            if names is not None:
                place = _manifest_in(place, names, disk)
            elif is_source(place.name) and os.path.exists(place):
                raise DocumentError("is one Terraform file; name its folder")
            configuration = read_manifest(disk.read(place, MAX_MANIFEST_BYTES), inputs.workspace)
            if inputs.var_files:
                unused = "var files do not apply to a manifest; give them to `azdrift config export`"
                configuration = replace(configuration, warnings=(*configuration.warnings, unused))
    return replace(configuration, files=disk.files, stamp=disk.stamp)


def _secret_texts(inputs: Inputs) -> Iterator[str]:
    for name, value in inputs.values.items():
        if value.sensitive or (is_secret_name(name) and isinstance(value.data, str)):
            yield from (part.data for part in value.walk() if isinstance(part.data, str))


def _manifest_in(folder: Path, names: list[str], disk: Disk) -> Path:
    found = [name for name in names if looks_like_manifest(disk.head(folder / name))]
    if not found:
        raise DocumentError("holds no Terraform files, and no manifest from `azdrift config export`")
    if len(found) > 1:
        raise DocumentError(f"holds several manifests ({', '.join(found)}); name one")
    return folder / found[0]
