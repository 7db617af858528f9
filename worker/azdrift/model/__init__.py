"""The values that all other packages share: IDs, paths, declared resources, changes, findings and errors.

Nothing here imports another part of azdrift, or does any I/O but to read the packaged table of resource
types. Fields that can hold a secret are left out of `repr`, and a finding holds only redacted values.
`documents.py` parses JSON from outside within limits of size and depth, with errors that never quote the
content.
"""
