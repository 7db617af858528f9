"""Reads what `.terraform.lock.hcl` says about azurerm. Terraform always writes it in one plain form."""

import re
from pathlib import Path
from typing import NamedTuple

LOCK_FILE = ".terraform.lock.hcl"
VERSION = r"\d+\.\d+\.\d+(?:-[0-9A-Za-z.]+)?"

# Strings are matched too, since a hash can hold two slashes.
_STRING_OR_COMMENT = re.compile(r'("[^"\n]*")|/\*.*?(?:\*/|\Z)|(?:#|//)[^\n]*', re.DOTALL)
_BLOCK = re.compile(r'provider\s+"([^"/]+)/hashicorp/azurerm"\s*\{([^{}]*+)\}', re.IGNORECASE)


class ProviderPin(NamedTuple):
    registry: str
    version: str
    # The SHA-256 of the release's archive for each platform.
    checksums: frozenset[str]


def read_lock(config_dir: Path) -> ProviderPin | None:
    """Reads the lock file in a Terraform folder, or the one beside a manifest."""
    folder = config_dir.parent if config_dir.is_file() else config_dir
    try:
        text = (folder / LOCK_FILE).read_text(encoding="utf-8-sig", errors="replace")
    except OSError:
        return None
    block = _BLOCK.search(_STRING_OR_COMMENT.sub(lambda match: match[1] or "", text))
    version = re.search(rf'\bversion\s*=\s*"({VERSION})"', block[2]) if block else None
    if not (block and version):
        return None
    return ProviderPin(block[1].lower(), version[1], frozenset(re.findall(r'"zh:([0-9a-f]{64})"', block[2])))
