"""Describes a root module that Terragrunt puts together from a source, a unit's files and generated ones.

The parts are joined in memory, so the user's own files are read, and not the copies in Terragrunt's cache.
"""

import os
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from azdrift.terraform.configuration.disk import Disk
from azdrift.terraform.configuration.folders import MAX_FILE_BYTES, is_source

NOT_DOWNLOADED = "its Terragrunt source is not downloaded, or not at this version; run `terragrunt init`"


@dataclass(frozen=True, repr=False)
class Assembly:
    # The folder of the source. None if Terragrunt has not downloaded it.
    module: Path | None
    is_downloaded: bool
    # Where Terraform runs, and so where `init` puts what it downloads.
    working_dir: Path
    # The generated files by name. Those named in `keeps` give way to a file that exists.
    generated: Mapping[str, bytes]
    keeps: Collection[str]
    # The `TF_ENCRYPTION` that Terraform gets.
    encryption: str
    # The paths whose change would change any of this.
    watched: tuple[Path, ...]
    # A fingerprint of the files that Terragrunt read.
    fingerprint: str

    def lay_out(self, unit: Path, var_files: Sequence[str], disk: Disk) -> tuple[Path, dict[str, str]]:
        """Makes all parts appear in one folder of `disk`. Raises DocumentError.

        Returns that folder, and for each file that is not really there its name from the unit's folder,
        which is empty for a generated one.
        """
        folder = self.module or unit
        origins = {_name(file, folder): _name(file, unit) for file in var_files}
        for path in self.watched:
            disk.watch(path)
        for name in disk.names(unit) if folder != unit else ():
            if is_source(name) or name.endswith((".tfvars", ".tfvars.json")):
                disk.replace(folder / name, disk.read_regular(unit / name, MAX_FILE_BYTES))
                origins[name] = name
        for name, content in self.generated.items():
            if not (name in self.keeps and (name in origins or os.path.exists(folder / name))):
                disk.replace(folder / name, content)
                origins[name] = ""
        return folder, origins


def _name(file: str, start: Path) -> str:
    return Path(os.path.relpath(file, start)).as_posix()
