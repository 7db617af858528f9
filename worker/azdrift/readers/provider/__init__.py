"""Internal. Reading any azurerm type through the real provider."""
