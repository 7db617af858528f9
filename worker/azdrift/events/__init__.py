"""Internal. Event Grid payloads to "look here, changed by"."""
