"""Internal. The one comparison: diff, noise rules, redaction and severity. No network, disk or clock."""
