"""Internal. Reads `azapi_resource` and `azapi_update_resource` straight from ARM, with no provider."""
