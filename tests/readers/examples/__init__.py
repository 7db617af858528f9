"""Full ARM bodies for each built-in type, a module for each service. Each module has `EXAMPLES`."""

import importlib
import pkgutil


def all_examples():
    modules = (
        importlib.import_module(f"{__name__}.{found.name}") for found in pkgutil.iter_modules(__path__)
    )
    return [example for module in modules for example in getattr(module, "EXAMPLES", ())]
