"""Internal. IDs, declared resources, changes and findings; no I/O."""
