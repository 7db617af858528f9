"""Internal. Scale sets, virtual machines, their extensions, and managed disks."""

from azdrift.readers.builtin.compute import extensions, scale_sets
from azdrift.readers.builtin.compute.severities import SEVERITIES

__all__ = ["SEVERITIES", "TYPES"]

TYPES = (*extensions.TYPES, *scale_sets.TYPES)
