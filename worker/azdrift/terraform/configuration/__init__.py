"""Internal. What only the `.tf` files say: `ignore_changes`, and each resource's arguments and literals.

No expression is evaluated. What cannot be read makes the resources that it may hold unknown, never empty.
"""
