"""Finds and installs the azurerm binary, and runs it as a supervised child process.

All that crosses this package's edge is plain data in the shape of a state, or a `ReadFailed` that is safe to
store. gRPC is imported when the first process starts.
"""
