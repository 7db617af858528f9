"""Compares a resource's declared values with its live ones, whichever reader supplied them.

`diff` lists the differences, `verdict` sets aside those that a rule excuses, `secrets` hides secrets, and
`severity` rates what remains. What was set aside or could not be read can always be listed.

Nothing here touches the network, a disk or a clock: the rules and their evidence are passed in.
"""
