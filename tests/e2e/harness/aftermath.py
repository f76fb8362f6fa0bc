"""Killing parts of Paddock, and what must be true once it has recovered."""
import collections
import contextlib
import os
import re
import signal

from . import processes
from .host import Host
from .waiting import wait_until

# Incarnations, digests, pids and user ids differ from one run to the next.
VARYING = re.compile(r"[0-9a-f]{8,}|[0-9]+")


def executors_below(parent):
    """The processes of paddock-node that carry out an order."""
    def has_read_its_input(pid):
        return processes.status_field(pid, "State")[:1] not in (["R"], ["D"])

    # A standby that was given an order shows it only once it has read it.
    for pid, words in processes.children(parent).items():
        if words == ["paddock-node", "standby"]:
            wait_until(lambda: has_read_its_input(pid), "the standby has read its input")
    others = ("standby", "exec", "diff", "logs", "audit", "verdict", "turn", "disk-use", "upkeep",
              "list-backups", "transcript")
    return [pid for pid, words in processes.children(parent).items()
            if words[:1] == ["paddock-node"] and set(words[1:2]).isdisjoint(others)]


@contextlib.contextmanager
def executors_ending(paddock):
    """An executor works in a fork, which dies a moment later. This waits for that."""
    executors = executors_below(paddock.daemon.pid)
    forks = [fork for pid in executors for fork in executors_below(pid)]
    yield executors
    wait_until(lambda: not any(map(processes.is_alive, executors + forks)), "executors have ended")


def kill_executors(paddock):
    """Returns how many there were."""
    with executors_ending(paddock) as executors:
        for pid in executors:
            with contextlib.suppress(ProcessLookupError):
                os.kill(pid, signal.SIGKILL)
    return len(executors)


def kill_host(paddock):
    """To the stacks this is a power cut. A reconciler that is running boots another host."""
    old = paddock.host
    os.kill(old.pid, signal.SIGKILL)
    wait_until(lambda: not processes.is_alive(old.pid), "the embedded host has died")
    if paddock.daemon.poll() is None:
        paddock.host = wait_until(lambda: Host.find(paddock.data), "another host has booted")
        # A host that is killed again before this fails the next `sync`, as it should.
        wait_until(lambda: paddock.status()["runtime"], "the reconciler is connected to it")


def inventory(paddock):
    """What stacks have on the host and on the disk, in a form that two runs can compare."""
    footprint = paddock.host.footprint()
    # A finished job's unit stays, and systemd may or may not keep its empty cgroup as long.
    things = [thing for thing in footprint if not thing.startswith("cgroup ")
              or f"unit {os.path.basename(thing)}" not in footprint]
    # The pool is mounted only in the host, and an erased stack's empty directory may stay in it.
    tops = [paddock.data / top for top in ("stacks", "ingress", "builds", "copies")]
    for top in [*tops, *paddock.host.path(paddock.data).glob("pool/*")]:
        for directory, folders, files in os.walk(top):
            # What is in a stack's /tmp is its own affair, and an overlay's scratch the kernel's.
            if "/disk/tmp" not in directory and not directory.endswith("/work/work"):
                things += [f"data {directory}/{name}" for name in folders + files]
    # An instance that overlaps may be in either of its two slots.
    things = [thing.replace(":b.service", ".service") for thing in things]
    return collections.Counter(VARYING.sub("#", thing) for thing in things)


def expect_no_leak(paddock, allowed):
    """Waits, since systemd collects what has ended in its own time."""
    try:
        wait_until(lambda: not inventory(paddock) - allowed, "nothing is left over")
    except AssertionError:
        raise AssertionError(f"left over: {sorted(inventory(paddock) - allowed)}") from None


def expect_sound_trail(paddock):
    """The remote's copy is complete and verifies, with no operation left open."""
    paddock.sync(status=None)
    tip = paddock.status()["audit"]["tip"]
    key = paddock.directory / "allowed_signers"
    key.write_text(paddock.run("audit", "key").stdout)
    paddock.run("audit", "verify", "--key", key, "--contains", tip, cwd=paddock.repo.remote)
    assert not paddock.repo.remote_git("ls-tree", paddock.audit_branch, "operations")
