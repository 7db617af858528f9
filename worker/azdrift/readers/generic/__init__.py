"""Reads the existence, location and tags of a resource that no other reader takes.

It knows nothing else of a type, so its verdicts are partial, and in doubt it reports nothing.
"""
