"""Node pools, data disks and other children that add compute."""

from azdrift.compare.matching import NOTHING
from azdrift.rules.children.child import Child, Effect, ParentSetting

_APPS = "linux_web_app windows_web_app linux_function_app windows_function_app app_service function_app"

CHILDREN = (
    Child(
        "ContainerService/managedClusters/agentPools",
        "node_pool",
        "2025-10-01",
        Effect.COMPUTE,
        "vmSize mode enableNodePublicIP",
        at="properties.agentPoolProfiles",
        inline="default_node_pool",
    ),
    Child(
        "Compute/virtualMachines/dataDisks",
        "data_disk",
        "2024-11-01",
        Effect.DATA,
        "managedDisk.id",
        parents="linux_virtual_machine windows_virtual_machine virtual_machine",
        at="properties.storageProfile.dataDisks",
        embedded=True,
        inline="storage_data_disk",
        # A machine gets the data disks of its image when it is made.
        left_out=("createOption", ("FromImage",)),
        disk="managedDisk.id",
    ),
    Child(
        "Web/sites/slots",
        "slot",
        "2023-12-01",
        Effect.COMPUTE,
        "defaultHostName",
        parents=f"{_APPS} logic_app_standard",
        chosen_type="*_slot",
        # Where Terraform holds only the app, its pipeline usually makes the slots that it swaps with.
        beside_owned=True,
    ),
    Child("Batch/batchAccounts/pools", "pool", "2024-07-01", Effect.COMPUTE, "vmSize"),
    Child(
        "MachineLearningServices/workspaces/computes",
        "compute",
        "2025-06-01",
        Effect.COMPUTE,
        "computeType properties.vmSize",
        parents="machine_learning_workspace",
        # A hub and its projects all list each other's.
        unless=(ParentSetting("kind", "kind", ("Hub", "Project")),),
    ),
    Child(
        "CognitiveServices/accounts/deployments",
        "deployment",
        "2026-03-01",
        Effect.COMPUTE,
        "model.name",
        parents="cognitive_account ai_services",
        # An `azurerm_ai_services` has no attribute for its kind.
        only_if=ParentSetting("kind", "kind", ("OpenAI", "AIServices", *NOTHING)),
    ),
)
