"""One process of a Terraform provider, spoken to in version 5 of the plugin protocol."""

import os
import subprocess
import tempfile
from contextlib import ExitStack

import grpc
from google.protobuf.descriptor_pool import DescriptorPool
from google.protobuf.message_factory import GetMessageClass
from grpc_reflection.v1alpha.proto_reflection_descriptor_database import ProtoReflectionDescriptorDatabase

SERVICE = "tfplugin5.Provider"
# A public constant, by which a provider tells that it was not started by hand.
MAGIC_COOKIE = "d602bf8f470bc67ca7faa0386276bbdd4330efaf76d1a219cb4d6991ca9872b2"
CHANNEL_OPTIONS = [
    ("grpc.default_authority", "localhost"),  # the default, the socket's path, is refused by the server
    ("grpc.enable_http_proxy", 0),
    ("grpc.max_receive_message_length", -1),
]
PATIENCE_SECONDS = 120


class ProviderError(Exception):
    """The provider answered with error diagnostics."""


class ProviderCrashed(Exception):
    """The process died before it answered."""


class Plugin:
    def __init__(self, program, environment):
        with ExitStack() as stack:
            socket_folder = stack.enter_context(tempfile.TemporaryDirectory(prefix="azdrift-plugin-"))
            handshake = {
                "TF_PLUGIN_MAGIC_COOKIE": MAGIC_COOKIE,
                "PLUGIN_PROTOCOL_VERSIONS": "5",
                "PLUGIN_UNIX_SOCKET_DIR": socket_folder,
            }
            self.process = subprocess.Popen(
                [program],
                env={**os.environ, **environment, **handshake},
                stdin=subprocess.DEVNULL,
                stdout=subprocess.PIPE,
                stderr=subprocess.DEVNULL,  # it logs whole bodies, secrets included
                text=True,
            )
            stack.enter_context(self.process)
            stack.callback(self.process.kill)
            self._channel = grpc.insecure_channel(f"unix:{self._socket_path()}", CHANNEL_OPTIONS)
            stack.enter_context(self._channel)
            self._pool = DescriptorPool(ProtoReflectionDescriptorDatabase(self._channel))
            service = self._pool.FindServiceByName(SERVICE)
            self._messages = {
                method.name: (GetMessageClass(method.input_type), GetMessageClass(method.output_type))
                for method in service.methods
            }
            self._cleanup = stack.pop_all()

    def _socket_path(self):
        greeting = self.process.stdout.readline()
        match greeting.split("|"):
            case [_, "5", "unix", path, "grpc", *_]:
                return path
        raise ProviderCrashed(f"the provider did not start; it printed {greeting!r}")

    def call(self, method, **fields):
        request, response = self._messages[method]
        send = self._channel.unary_unary(
            f"/{SERVICE}/{method}", request.SerializeToString, response.FromString
        )
        try:
            answer = send(request(**fields), timeout=PATIENCE_SECONDS)
        except grpc.RpcError as error:
            if error.code() != grpc.StatusCode.UNAVAILABLE:
                raise
            # The socket closes a moment before the process is gone; `alive` must not say yes meanwhile.
            self.process.kill()
            self.process.wait()
            raise ProviderCrashed(f"the provider died during {method}") from None
        if errors := [item for item in answer.diagnostics if item.severity == item.ERROR]:
            raise ProviderError("\n".join(f"{item.summary} {item.detail}".strip() for item in errors))
        return answer

    @property
    def alive(self):
        return self.process.poll() is None

    def close(self):
        self._cleanup.close()
