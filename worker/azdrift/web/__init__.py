"""Internal. The HTTP routes."""
