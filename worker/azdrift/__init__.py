"""An event-driven Terraform drift watcher for Azure.

The public interfaces are the command line, the settings, the JSON and the HTTP routes.
Every module below this package is internal, and may change in any release.
"""
