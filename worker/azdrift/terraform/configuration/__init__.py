"""Reads what only the code says: `ignore_changes`, `moved` blocks, and the expressions to evaluate.

Nothing is evaluated here and no module is downloaded. A file that cannot be read makes the resources that
it may hold unknown, never empty. `loading.py` is the way in, for a folder or for a manifest.
`native_syntax.py` and `json_syntax.py` turn files into the blocks of `expressions.py`.
"""
