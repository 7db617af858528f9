"""A stand-in for Azure Resource Manager on loopback, for the demo and the tests.

It speaks enough of ARM, Entra ID and Event Grid that the Azure SDK and Terraform's azurerm provider use it
unmodified. It listens and delivers events on this machine only. It imports nothing else from azdrift, so it
cannot share code with what it is used to test. Start at `sandbox.py`.
"""

from azdrift.sandbox.callers import Caller
from azdrift.sandbox.delivery import HandshakeError
from azdrift.sandbox.messages import ArmError
from azdrift.sandbox.sandbox import Sandbox

__all__ = ["ArmError", "Caller", "HandshakeError", "Sandbox"]
