"""Internal. The workflows: ingest, check, sweep and deliver, and the one-off scan."""
