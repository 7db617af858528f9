"""Checks some states once, with no ledger and no queue, and reports what it found.

`scanner` loads the states, `checks` runs the checks, `report` holds the outcome, and `baseline` tells what is
new since an earlier report. `head_start` begins the longest list while the others are imported.

- Every resource gets a verdict. What could not be read is unchecked, and makes the exit status 1.
- A difference in a state that is being applied is unchecked, and not drift.
- Nothing is written, to Azure, to a backend or to disk.
"""
