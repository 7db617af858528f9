"""The real azurerm provider, as the oracle for what Terraform would read from an ARM body."""

import itertools
import os
from dataclasses import asdict
from functools import partial

from azdrift.arm.budget import Budget, MemoryBuckets
from azdrift.arm.client import Arm
from azdrift.model.errors import ReadFailed as ProviderError
from azdrift.model.ids import ResourceId
from azdrift.readers.provider.gateway.exchange import Exchange
from azdrift.readers.provider.gateway.tokens import Lending
from azdrift.readers.provider.process.failures import Crashed as ProviderCrashed
from azdrift.readers.provider.process.pool import ProviderPool
from azdrift.readers.provider.process.quarantine import QUARANTINE_SECONDS
from azdrift.readers.sources import Reading
from tests.support import programs
from tests.support.provider_schema import configurable
from tests.support.requirements import require

__all__ = ["Provider", "ProviderCrashed", "ProviderError", "configurable", "pool_for"]


def pool_for(environment, budget=None, **options):
    """Returns a pool, with the ARM client for its reads as `arm`."""
    environment = {**os.environ, **environment}
    pool = ProviderPool(environment, **options)
    pool.arm = Arm(environment, budget or Budget(MemoryBuckets(), 1e6))
    return pool


def exchange_for(arm, id):
    target = ResourceId.parse(id.partition("|")[0] if id.startswith("/subscriptions/") else "/providers/none")
    return Exchange(Reading(arm), target, target.subscription)


def refresh(pool, arm, binary, type_name, attributes, version=None, lending=Lending.NONE):
    version = pool.schema(binary, type_name).version if version is None else version
    return pool.read(binary, exchange_for(arm, attributes["id"]), type_name, attributes, version, lending)


def untrusting_provider(folder, sandbox):
    """Returns a program that runs the provider with its own choice of authorities, as on macOS."""
    program = folder / "untrusting"
    program.write_text(f'#!/bin/sh\nSSL_CERT_FILE="{sandbox.ca_file}" exec "{require(programs.PROVIDER)}"\n')
    program.chmod(0o755)
    return program


class Provider:
    """The product's own pool, with none of its comparison. Safe to share between threads."""

    def __init__(self, environment):
        self._binary = require(programs.PROVIDER)
        # Tests put many bodies at one ID, so each quarantine is over by the next look at the clock.
        clock = itertools.count(step=QUARANTINE_SECONDS).__next__
        # They also send reads by the hundred, on a busy machine.
        self._pool = pool_for(environment, clock=clock, read_seconds=120)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self._pool.close()

    def types(self):
        return list(self._pool._description(self._binary).resource_schemas)

    def schema(self, type_name):
        """A `Block`, as nested dictionaries."""
        return asdict(self._schema(type_name))

    def read(self, type_name, attributes):
        """Refresh attributes of the current schema version. None means that the resource is gone."""
        pool = self._pool
        read = partial(
            refresh, pool, pool.arm, self._binary, type_name, attributes, lending=Lending.DATA_PLANE
        )
        try:
            return read().live
        except ProviderError as failure:
            # The sandbox can close an idle connection just as it is reused. A check would try again too.
            if "could not be reached" not in str(failure):
                raise
            return read().live

    def import_resource(self, type_name, id):
        """The attributes that `terraform import` would record."""

        exchange = exchange_for(self._pool.arm, id)

        def import_and_read(plugin):
            answer = plugin.call("ImportResourceState", type_name=type_name, id=id)
            return self._pool.read_state(
                plugin, type_name, answer.imported_resources[0].state, exchange.subscription
            )

        attributes = self._pool.run(
            self._binary, exchange, ("import", type_name, id), import_and_read, Lending.DATA_PLANE
        )
        if attributes is None:
            raise ProviderError(f"cannot import {id}: it does not exist")
        return attributes

    def _schema(self, type_name):
        if schema := self._pool.schema(self._binary, type_name):
            return schema
        raise KeyError(f"the provider has no resource type {type_name}")
