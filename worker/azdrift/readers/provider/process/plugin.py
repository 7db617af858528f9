"""Calls one provider process, in version 5 of Terraform's plugin protocol."""

import threading
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import grpc
import trustme
from google.protobuf.descriptor_pool import DescriptorPool
from google.protobuf.message_factory import GetMessageClass
from grpc_reflection.v1alpha.proto_reflection_descriptor_database import ProtoReflectionDescriptorDatabase

from azdrift.model.errors import ReadFailed
from azdrift.readers.provider.gateway.server import Gateway
from azdrift.readers.provider.process.child import START_SECONDS, ChildProcess
from azdrift.readers.provider.process.failures import Broken, Crashed, failure_from

_SERVICE = "tfplugin5.Provider"
# No call that changes anything is listed, so none can be sent.
_METHODS = (
    "GetSchema",
    "Configure",
    "UpgradeResourceState",
    "ReadResource",
    "ImportResourceState",
    "PlanResourceChange",
)
_CHANNEL_OPTIONS = [
    # The provider refuses the default, which is the socket's path.
    ("grpc.default_authority", "localhost"),
    ("grpc.enable_http_proxy", 0),
    ("grpc.max_receive_message_length", 64 * 2**20),
]


class Plugin:
    """Sends calls to one provider process. Threads may share it, and their calls overlap."""

    def __init__(self, binary: Path, environment: Mapping[str, str]) -> None:
        """Starts the process. It trusts `authority`, so that it can be given a gateway later."""
        self.authority = trustme.CA()
        # The gateway is closed together with the process.
        self.gateway: Gateway | None = None
        try:
            self.child = ChildProcess(binary, environment, self.authority.cert_pem.bytes())
        except OSError as error:
            raise ReadFailed(f"the provider could not be started: {error.strerror}", transient=True) from None
        self._channel = grpc.insecure_channel(f"unix:{self.child.socket}", _CHANNEL_OPTIONS)
        # Reflection has no deadline of its own; it fails when the process ends.
        watchdog = threading.Timer(START_SECONDS, self.child.close)
        watchdog.daemon = True
        watchdog.start()
        try:
            descriptors = DescriptorPool(ProtoReflectionDescriptorDatabase(self._channel))
            methods = descriptors.FindServiceByName(_SERVICE).methods_by_name
            self._methods = {name: self._method(methods[name]) for name in _METHODS}
        except (grpc.RpcError, KeyError):
            self.close()
            raise ReadFailed(f"{binary} does not answer as a Terraform provider", transient=True) from None
        finally:
            watchdog.cancel()

    def _method(self, descriptor: Any) -> tuple[Any, Any]:
        """Returns the class of a method's requests, and the function that sends one."""
        request, response = map(GetMessageClass, (descriptor.input_type, descriptor.output_type))
        path = f"/{_SERVICE}/{descriptor.name}"
        return request, self._channel.unary_unary(path, request.SerializeToString, response.FromString)

    def call(self, method: str, seconds: float = START_SECONDS, **fields: Any) -> Any:
        request, send = self._methods[method]
        try:
            answer = send(request(**fields), timeout=seconds)
        except grpc.RpcError as error:
            status = error.code()
        else:
            if errors := [item for item in answer.diagnostics if item.severity == item.ERROR]:
                raise failure_from(method, "\n".join(f"{item.summary} {item.detail}" for item in errors))
            return answer
        # These are raised outside the handler, so that they carry no gRPC error, which can quote values.
        if status == grpc.StatusCode.DEADLINE_EXCEEDED:
            raise Broken("the provider hung", transient=True)
        if status in (grpc.StatusCode.UNAVAILABLE, grpc.StatusCode.CANCELLED) or not self.child.alive:
            raise Crashed("the provider crashed", transient=True)
        raise ReadFailed(f"the provider's {method} failed with {status.name}")

    def close(self) -> None:
        self.child.close()
        self._channel.close()
        if self.gateway:
            self.gateway.close()
