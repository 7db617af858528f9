"""The types of notice. A payload is `{"type": ..., "timestamp": ..., "data": ...}`."""

from enum import IntEnum

# `data` is the finding, with `flapping` and `links`: {"portal": URL or None, "finding": URL or None}.
OPENED, UPDATED, RESOLVED = "finding.opened", "finding.updated", "finding.resolved"
# A reminder has the same `data`, and repeats the finding's sequence number.
REMINDER = "finding.reminder"

# A digest stands for many findings. `data` is {"id", "title", "severity", "status", "sequence", "count",
# "opened", "updated", "resolved", "reminded", "groups": [{"title", "count"}], "findings": [the first few],
# "links": {"findings": URL or None}}. A receiver of tickets gets one ID for a whole storm, again and again
# with the totals, and at last with the status "resolved".
DIGEST = "findings.digest"

# These are about the watcher. `data` is {"id", "kind", "subject", "severity", "title", "detail", "remedy",
# "since", "status", "sequence", "links": {"health": URL or None}}.
TROUBLE, RECOVERED = "watcher.trouble", "watcher.recovered"

# A key of `data`, present only if the subject ended while the notice waited. Its value is when it ended.
SINCE_RESOLVED = "since_resolved_at"

# Why a notice is recorded and not sent.
OBSERVE_ONLY = "observe_only"


class Urgency(IntEnum):
    """A notice's priority in the outbox."""

    FIRST = -1
    # This is for a change made in the portal, where someone is waiting, and for one of many critical ones.
    SOON = 0
    USUAL = 1
    LAST = 2
