"""Crashes, hangs, the bound on processes, and their end."""

import os
import signal
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import psutil
import pytest

from azdrift.model.errors import ReadFailed
from azdrift.readers.provider.process.plugin import Plugin
from azdrift.readers.provider.process.pool import ProviderPool
from azdrift.readers.provider.process.quarantine import QUARANTINE_SECONDS
from azdrift.readers.provider.process.slots import Slots
from tests.readers.provider.process.resources import DISK, NSG, add, read
from tests.support.processes import eventually, is_running

HOLDER = """
import sys
from pathlib import Path
from azdrift.readers.provider.process.child import ChildProcess

child = ChildProcess(Path(sys.argv[1]), {}, b"")
print(child.pid, child.socket, flush=True)
sys.stdin.read()
"""


def test_a_crash_costs_only_its_culprit_which_is_left_alone_for_a_while(new_pool, sandbox, binary):
    now = [0.0]
    pool = new_pool(processes=1, clock=lambda: now[0])
    disk, groups = add(sandbox, DISK, "odd"), [add(sandbox, name=f"n{number}") for number in range(4)]
    sandbox.faults.latency = 0.1  # so that the reads are in flight together
    with ThreadPoolExecutor(5) as threads:
        culprit, *others = (threads.submit(read, pool, binary, id) for id in (disk, *groups))
    assert str(culprit.exception()) == "the provider crashed on this resource"
    assert [other.result().live["id"] for other in others] == groups

    sandbox.delete(disk)
    sandbox.clear_requests()
    with pytest.raises(ReadFailed, match="crashed on this resource"):
        read(pool, binary, disk)
    assert sandbox.requests == []
    now[0] += QUARANTINE_SECONDS
    assert read(pool, binary, disk).live is None


def test_a_call_that_outlasts_the_providers_patience_is_made_once_and_answered(new_pool, sandbox, binary):
    pool, id = new_pool(read_seconds=2), add(sandbox)
    read(pool, binary, id)
    before = pool.process_ids
    sandbox.clear_requests()
    sandbox.faults.latency = 3
    assert read(pool, binary, id).live["id"] == id
    assert (len(sandbox.requests), pool.process_ids) == (1, before)


@pytest.mark.parametrize("fault", [signal.SIGSTOP, signal.SIGKILL], ids=["frozen", "killed"])
def test_a_process_that_stops_answering_is_replaced(new_pool, sandbox, binary, fault):
    pool, id = new_pool(read_seconds=2), add(sandbox)
    read(pool, binary, id)
    [pid] = pool.process_ids
    os.kill(pid, fault)
    assert read(pool, binary, id).live["id"] == id
    assert not is_running(pid)


@pytest.mark.parametrize("version", ["binary", "old_binary"])
def test_one_process_serves_namesakes_in_many_subscriptions(new_pool, sandbox, request, version):
    # 3.57 takes a security group's subscription from its configuration, and not from the ID.
    pool, binary = new_pool(), request.getfixturevalue(version)
    ids = [
        add(sandbox, subscription=f"0000000{n}-0000-0000-0000-000000000000", tags={"n": n}) for n in "123456"
    ]
    with ThreadPoolExecutor(6) as threads:
        found = list(threads.map(lambda id: read(pool, binary, id).live, ids))
    assert [(live["id"], live["tags"]["n"]) for live in found] == list(zip(ids, "123456", strict=True))
    assert sorted(seen.path for seen in sandbox.requests) == ids
    assert len(pool.process_ids) == 1


def test_the_process_that_gave_the_schemas_goes_on_to_read(new_pool, sandbox, binary):
    pool, id = new_pool(reads_follow=True), add(sandbox)
    pool.schema(binary, "azurerm_resource_group")
    [pid] = pool.process_ids
    assert read(pool, binary, id).live["id"] == id
    assert pool.process_ids == [pid]


def test_one_that_died_after_giving_the_schemas_is_replaced(new_pool, sandbox, binary):
    pool, id = new_pool(reads_follow=True), add(sandbox)
    pool.schema(binary, "azurerm_resource_group")
    [pid] = pool.process_ids
    keeper = psutil.Process(pid).ppid()
    sign_in = pool.arm.cloud

    def die_meanwhile():
        pool.arm.cloud = sign_in
        os.kill(pid, signal.SIGKILL)
        eventually(lambda: not is_running(keeper))
        return sign_in()

    pool.arm.cloud = die_meanwhile
    assert read(pool, binary, id).live["id"] == id


def test_a_version_that_only_gave_its_schemas_leaves_no_process(new_pool, sandbox, binary, old_binary):
    pool = new_pool(reads_follow=True)
    for version in (binary, old_binary):
        pool.schema(version, "azurerm_resource_group")
        assert len(pool.process_ids) == 1
    before = pool.process_ids
    assert read(pool, binary, add(sandbox)).live
    assert not any(map(is_running, before))


def test_no_process_is_started_while_the_cloud_cannot_be_described(new_pool, sandbox, binary, monkeypatch):
    def fail():
        raise ReadFailed("no description", transient=True)

    pool = new_pool()
    pool.schema(binary, "azurerm_resource_group")
    pool.arm.cloud_description = fail
    monkeypatch.setattr(
        "azdrift.readers.provider.process.pool.start", lambda *_, **__: pytest.fail("started")
    )
    with pytest.raises(ReadFailed, match="no description"):
        read(pool, binary, add(sandbox))


def test_version_5_reads_in_a_process_without_the_variable_that_it_refuses(
    new_pool, sandbox, binary, tmp_path, monkeypatch
):
    # Version 4's preview of 5 refuses the variable as 5 does, but still has the schema of 4.
    monkeypatch.setattr("azdrift.readers.provider.process.pool.is_before_5", lambda schema: False)
    as_version_5 = tmp_path / "provider"
    as_version_5.write_text(f"#!/bin/sh\nARM_FIVEPOINTZERO_BETA=true exec '{binary}'\n")
    as_version_5.chmod(0o755)
    pool, id = new_pool(reads_follow=True), add(sandbox)
    pool.schema(as_version_5, "azurerm_resource_group")
    assert pool.process_ids == []
    assert read(pool, as_version_5, id).live["id"] == id


def test_a_process_is_replaced_after_its_share_of_calls(binary):
    slots, pids = Slots(1, uses_per_process=2), []
    for _ in range(3):
        with slots.use("key", lambda: Plugin(binary, {})) as plugin:
            pids.append(plugin.child.pid)
    slots.close()
    assert pids[0] == pids[1] != pids[2]
    assert not any(map(is_running, pids))


def test_a_process_outlives_the_thread_that_started_it(new_pool, sandbox, binary):
    pool, id = new_pool(), add(sandbox)
    with ThreadPoolExecutor(1) as thread:
        thread.submit(read, pool, binary, id).result()
    before = pool.process_ids
    assert read(pool, binary, id).live
    assert pool.process_ids == before


def test_no_child_and_no_socket_outlives_a_killed_azdrift(binary):
    command = [sys.executable, "-c", HOLDER, binary]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as holder:
        pid, socket = holder.stdout.readline().split()
        assert is_running(int(pid))
        holder.kill()
    eventually(lambda: not is_running(int(pid)) and not os.path.exists(os.path.dirname(socket)))


@pytest.mark.skipif(sys.platform != "linux", reason="needs the parent-death signal")
def test_no_child_outlives_its_killed_keeper(binary):
    plugin = Plugin(binary, {})
    with open(f"/proc/{plugin.child.pid}/stat") as status:
        keeper = int(status.read().rpartition(") ")[2].split()[1])
    os.kill(keeper, signal.SIGKILL)
    eventually(lambda: not is_running(plugin.child.pid))
    plugin.close()


@pytest.mark.parametrize("content", ["#!/bin/sh\necho CANARY; echo CANARY >&2\n", "not a program"])
def test_another_program_is_named_and_not_quoted(tmp_path, capfd, content):
    program = tmp_path / "program"
    program.write_text(content)
    program.chmod(0o755)
    with closing(ProviderPool()) as pool, pytest.raises(ReadFailed) as raised:
        pool.schema(program, NSG)
    assert str(raised.value) == f"{program} did not start as a Terraform provider for this machine"
    assert capfd.readouterr() == ("", "")
