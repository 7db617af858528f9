"""Internal. Reaching Azure Resource Manager: clouds, credentials, the client and the read budget."""
