"""Any one of Paddock's processes can be killed, and the host still converges.

paddock-forge runs only while it talks to a forge; test_forge_process.py kills it there.
"""
import os
import signal

from harness import idle, processes, wait_until
from harness.aftermath import expect_sound_trail

STANDBY = ["paddock-node", "standby"]


def find(paddock, *words):
    """The pids of the reconciler's children whose command lines start with the words."""
    def search():
        return [pid for pid, found in processes.children(paddock.daemon.pid).items()
                if found[:len(words)] == list(words)]
    return wait_until(search, f"'{' '.join(words)}' runs")


def kill(pids):
    for pid in pids:
        os.kill(pid, signal.SIGKILL)
    wait_until(lambda: not any(map(processes.is_alive, pids)), "they have died")


def push_release(paddock, name):
    service = idle(env={"RELEASE": name})
    paddock.repo.merge({"stacks/shop.yaml": {"services": {"mailer": service}}})


def expect_release(paddock, name):
    wait_until(lambda: paddock.sync(status=None).returncode == 0, "the host has converged")
    assert paddock.shell("shop", "echo $RELEASE", service="mailer") == f"{name}\n"


def test_each_kind_of_process_is_killed_in_turn(paddock, spawn):
    push_release(paddock, "first")
    expect_release(paddock, "first")

    for words in (["paddock-api"], ["paddock-reader"], STANDBY):
        kill(find(paddock, *words))
        push_release(paddock, words[0])
        expect_release(paddock, words[0])

    paddock.failpoints.pause_at("converge.services-ready")
    push_release(paddock, "interrupted")
    spawn(paddock.argv("sync"), env=paddock.env)
    paddock.failpoints.wait_for("converge.services-ready")
    kill(find(paddock, "paddock-node", "update", "shop"))
    expect_release(paddock, "interrupted")
    assert paddock.actions("shop").count("update interrupted") == 1

    find(paddock, *STANDBY)
    workers = [pid for pid, words in processes.children(paddock.daemon.pid).items()
               if "".join(words).startswith("paddock-")]
    assert any(processes.user_of(pid) != 0 for pid in workers)
    # Stopped, they cannot end merely because their input does.
    for pid in workers:
        os.kill(pid, signal.SIGSTOP)
    paddock.kill()
    wait_until(lambda: not any(map(processes.is_alive, workers)), "the workers have died with it")
    push_release(paddock, "restarted")
    paddock.start()
    expect_release(paddock, "restarted")
    expect_sound_trail(paddock)
