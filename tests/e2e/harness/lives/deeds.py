"""Doing the deeds that a life yields, undisturbed or with a kill at a failpoint."""
import collections
import itertools
import subprocess

from ..aftermath import executors_ending, kill_executors

SHOP, KID = "stacks/shop.yaml", "stacks/kid.yaml"
AT_REST = ("ready", "waiting", "held", "expired")
EXECUTOR_ENDED = "daemon.executor-ended"

# `ended` tells apart the operations of one deed: it is how many executors have ended before.
Point = collections.namedtuple("Point", "ended name")


class Expiring(dict):
    """Files that declare `shop` with a short `ttl`. The deed lasts until it has expired."""


def runs(paddock, stack="shop"):
    return paddock.shell(stack, "cat /state/runs").split()


def settle(paddock):
    """Afterwards nothing is under way, and nothing is left to do."""
    status = paddock.json("sync", status=None)
    invalid = (paddock.repo.work / SHOP).exists() and paddock.repo.read(SHOP).startswith("invalid")
    assert status["unrecorded"] == [] and (invalid or status["errors"] == [])
    for stack in status["stacks"]:
        assert stack["phase"] in AT_REST or "rolled back" in stack["reason"], stack
    assert not paddock.repo.remote_git("ls-tree", paddock.audit_branch, "operations")
    assert [stack for stack in paddock.json("plan", status=int(invalid))["stacks"]
            if stack["changes"] and not stack["waits"]] == []


def begin(paddock, deed):
    """Does a deed that is no command. Returns the command that does the rest."""
    if isinstance(deed, list):
        return deed
    if callable(deed):
        deed()
    else:
        paddock.repo.merge(deed)
    return ["sync"]


def do(paddock, deed):
    paddock.run(*begin(paddock, deed), status=0 if isinstance(deed, list) else None)
    if isinstance(deed, Expiring):
        paddock.wait_for_phase("shop", "expired")
    paddock.sync(status=None)


def points_of(trace):
    """Each failpoint once for each operation."""
    ended = itertools.accumulate((name == EXECUTOR_ENDED for name in trace), initial=0)
    return list(dict.fromkeys(map(Point, ended, trace)))


def do_with_a_kill(paddock, spawn, deed, point, victim):
    ended, name = point
    stops = [EXECUTOR_ENDED] * ended + [name]
    restores = paddock.actions().count("restore ok") if isinstance(deed, list) else None
    paddock.failpoints.pause_at(stops[0])
    command = spawn(paddock.argv(*begin(paddock, deed)), env=paddock.env,
                    stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    paddock.failpoints.wait_for(stops[0])
    for here, there in itertools.pairwise(stops):
        paddock.failpoints.move_on(here, there)

    if victim == "executor":
        assert kill_executors(paddock) in ((1, 2) if deed == ["reset", "kid"] else (1,))
    else:
        with executors_ending(paddock):
            paddock.kill()
        paddock.start()
    paddock.failpoints.resume(name)
    failed = command.wait() != 0
    if isinstance(deed, Expiring):
        paddock.wait_for_phase("shop", "expired")
    if not (failed and deed == ["recreate", "shop"]):
        settle(paddock)
    # Git remembers what was merged. A command that was cut short is the user's to repeat.
    # A restore that was committed is finished without that, and another would add a checkpoint.
    if failed and isinstance(deed, list) and paddock.actions().count("restore ok") == restores:
        paddock.run(*deed, status=None)
        settle(paddock)
