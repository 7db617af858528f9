"""Terraform's common functions. Any other function, and any case that we are unsure of, gives unknown.

None of them reads a file, the clock or the network.
"""
