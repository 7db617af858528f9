"""Internal. The SQL database: the index of the states, due work, findings and the outbox."""
