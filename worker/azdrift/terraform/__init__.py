"""Internal. What Terraform leaves on disk: states and configuration."""
