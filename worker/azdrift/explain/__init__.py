"""Explains a Terraform plan: what it changes, path by path, and which of those changes are only cosmetic.

`walk` finds the differences, `kinds` classifies each, `redaction` hides secrets, and `report` puts them
together.

- It reads only the plan, and never contacts Azure or a backend.
- A difference counts as real unless a rule shows that it is harmless.
- The report holds no secret, so it is safe to print.
"""
