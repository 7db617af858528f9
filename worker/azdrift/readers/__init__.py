"""Internal. Readers turn Azure resources into live values, in Terraform's shape."""
