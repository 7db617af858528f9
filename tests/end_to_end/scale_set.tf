terraform {
  required_providers {
    azurerm = { source = "hashicorp/azurerm" }
  }
}

provider "azurerm" {
  features {}
}

variable "port" {
  default = 8080
}

resource "azurerm_windows_virtual_machine_scale_set" "fabric" {
  name                = "vmss-fab"
  resource_group_name = "rg-shop"
  location            = "West Europe"
  sku                 = "Standard_D2s_v5"
  instances           = 3
  admin_username      = "ops"
  admin_password      = "CANARY-Passw0rd!"
  source_image_reference {
    publisher = "MicrosoftWindowsServer"
    offer     = "WindowsServer"
    sku       = "2022-datacenter"
    version   = "latest"
  }
  os_disk {
    storage_account_type = "Premium_LRS"
    caching              = "ReadWrite"
  }
  network_interface {
    name    = "nic"
    primary = true
    ip_configuration {
      name    = "internal"
      primary = true
    }
  }
  extension {
    name                 = "Health"
    publisher            = "Microsoft.ManagedServices"
    type                 = "ApplicationHealthWindows"
    type_handler_version = "1.0"
    settings             = jsonencode({ protocol = "http", port = var.port, requestPath = "/health" })
    protected_settings   = jsonencode({ token = "CANARY-protected" })
  }
}
