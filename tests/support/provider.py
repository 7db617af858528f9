"""The real azurerm provider, as the oracle for what Terraform would read from an ARM body."""

import json
import threading

import msgpack

from tests.support import programs
from tests.support.plugin import Plugin, ProviderCrashed, ProviderError
from tests.support.provider_schema import configurable, filled, plain_block
from tests.support.requirements import require

__all__ = ["Provider", "ProviderCrashed", "ProviderError", "configurable"]

SETTINGS = {
    "resource_provider_registrations": "none",
    "use_cli": False,
    "use_msi": False,
    "features": [{"storage": [{"data_plane_available": False}]}],
}


class Provider:
    """Safe to share between threads; their reads overlap.

    A crash takes down every read in flight. Each is tried again with a process to itself, so that
    only the one whose body is to blame raises `ProviderCrashed`.
    """

    def __init__(self, environment):
        self._program = require(programs.PROVIDER)
        self._environment = {"ARM_PROVIDER_ENHANCED_VALIDATION": "false", **environment}
        self._plugins = []
        self._running = {}
        self._starting = threading.Lock()
        self._retrying = threading.Lock()

    def __enter__(self):
        try:
            self._plugin("shared")
        except BaseException:
            self.__exit__()
            raise
        return self

    def __exit__(self, *_):
        # Crashed ones too are closed only now: until then another thread may still hold their channel.
        for plugin in self._plugins:
            plugin.close()

    def schema(self, type_name):
        """See `provider_schema.plain_block`; the top level also has `version`."""
        schema = self._schema_message(type_name)
        return {**plain_block(schema.block), "version": schema.version}

    def read(self, type_name, attributes):
        """Refresh attributes of the current schema version. None means that the resource is gone."""
        version = self._schema_message(type_name).version

        def refresh(plugin):
            # This turns state's JSON into the protocol's encoding, and fills in what is left out.
            raw_state = {"json": json.dumps(attributes).encode()}
            answer = plugin.call(
                "UpgradeResourceState", type_name=type_name, version=version, raw_state=raw_state
            )
            return _read(plugin, type_name, current_state=answer.upgraded_state)

        return self._run(refresh)

    def import_resource(self, type_name, id):
        """The attributes that `terraform import` would record."""

        def import_and_read(plugin):
            answer = plugin.call("ImportResourceState", type_name=type_name, id=id)
            stub = answer.imported_resources[0]
            return _read(plugin, type_name, current_state=stub.state, private=stub.private)

        attributes = self._run(import_and_read)
        if attributes is None:
            raise ProviderError(f"cannot import {id}: it does not exist")
        return attributes

    def _schema_message(self, type_name):
        # Indexing a protobuf map would add an empty schema for a misspelt type.
        if type_name not in self._schemas.resource_schemas:
            raise KeyError(f"the provider has no resource type {type_name}")
        return self._schemas.resource_schemas[type_name]

    def _run(self, action):
        try:
            return action(self._plugin("shared"))
        except ProviderCrashed:
            with self._retrying:
                return action(self._plugin("alone"))

    def _plugin(self, role):
        with self._starting:
            if role not in self._running or not self._running[role].alive:
                self._running[role] = self._start()
            return self._running[role]

    def _start(self):
        plugin = Plugin(self._program, self._environment)
        self._plugins.append(plugin)
        self._schemas = plugin.call("GetSchema")
        settings = filled(plain_block(self._schemas.provider.block), SETTINGS)
        plugin.call("Configure", terraform_version="1.15.5", config={"msgpack": msgpack.packb(settings)})
        return plugin


def _read(plugin, type_name, **state):
    return msgpack.unpackb(plugin.call("ReadResource", type_name=type_name, **state).new_state.msgpack)
