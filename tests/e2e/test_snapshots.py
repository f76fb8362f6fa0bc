"""A child starts from its parent's state as it was at one instant, and never writes back."""
import os
import re
import signal
import subprocess

import pytest

from harness import idle, processes, store, wait_until
from harness.aftermath import executors_below

CLOCK = idle(command="while :; do echo >>/state/ticks; sleep 0.01; done")
TRAPS = """
for top in /state /src; do
    cd $top && mkfifo pipe && ln -s "$1" link && ln -s "$1/precious" file-link &&
    python3 -c 'import os
for _ in range(3000): os.mkdir("deep"); os.chdir("deep")' || exit
done
"""


def declare_parent(paddock, services=None, state=True, **keys):
    paddock.declare("shop", services or {"db": store()}, children={"state": state}, **keys)


def add_child(paddock, name):
    paddock.apply({f"stacks/{name}.yaml": {"parent": "shop"}})


def snapshots(paddock):
    return set(paddock.data.glob("stacks/*/snapshots/*"))


def ticks(paddock):
    [path] = paddock.host.path(paddock.data).glob("stacks/*/disk/state/ticks")
    return path.stat().st_size


def wait_until_ticking(paddock):
    before = ticks(paddock)
    wait_until(lambda: ticks(paddock) > before + 1, "the parent runs")


def hold_snapshot(paddock, spawn, failpoint):
    paddock.failpoints.pause_at(failpoint)
    command = spawn(paddock.argv("snapshot", "shop"), env=paddock.env)
    paddock.failpoints.wait_for(failpoint)
    return command


def test_children_share_a_snapshot_and_keep_their_writes(paddock):
    init = "echo ran >>/state/inits"
    declare_parent(paddock, {"db": store(init=init)}, secrets={"PASSWORD": "state"})
    paddock.shell("shop", "cd /state; mkdir d; echo old >d/note; head -c 20M /dev/urandom >big")
    add_child(paddock, "one")
    add_child(paddock, "two")
    assert len(snapshots(paddock)) == 1
    assert any(re.search(r"paused for \d+ ms", entry.body) for entry in paddock.audit("shop"))

    shared = "cat /state/inits /run/paddock/secrets/PASSWORD; cksum /state/big"
    assert paddock.shell("one", shared) == paddock.shell("shop", shared)
    assert paddock.shell("one", "find /state ! -user $(id -u)") == ""
    assert int(paddock.shell("one", "df -m --output=used /state | tail -1")) < 10

    paddock.shell("one", "cd /state; echo one >d/note; mv d moved; rm big")
    paddock.shell("shop", "echo new >/state/d/note")
    paddock.run("shutdown")
    paddock.stop()
    paddock.start().sync()
    assert paddock.shell("one", "ls /state; cat /state/moved/note") == "inits\nmoved\none\n"
    assert paddock.shell("two", "cat /state/d/note /state/inits") == "old\nran\n"
    assert paddock.shell("shop", "cat /state/d/note") == "new\n"


def test_a_refreshed_snapshot_serves_new_children_and_the_old_one_goes(paddock):
    declare_parent(paddock)
    add_child(paddock, "early")
    [first] = snapshots(paddock)
    paddock.shell("shop", "touch /state/news")
    paddock.run("snapshot", "shop")
    add_child(paddock, "late")
    assert paddock.shell("early", "ls /state") == ""
    assert paddock.shell("late", "ls /state") == "news\n"
    assert first.exists()
    paddock.apply({"stacks/early.yaml": None})
    wait_until(lambda: not first.exists(), "the unused snapshot is removed")
    assert len(snapshots(paddock)) == 1


def test_only_chosen_directories_travel_and_other_stores_get_their_init(paddock):
    services = {name: store(init=f"mkdir -p /state/{path}; id -u >>/state/{path}/by")
                for name, path in {"db": "data/pg", "cache": "data/redis"}.items()}
    declare_parent(paddock, services, state=["data/pg"])
    paddock.shell("shop", "touch /state/private /state/data/private")
    add_child(paddock, "kid")
    assert paddock.shell("kid", "find /state -name private") == ""
    assert paddock.shell("kid", "cat /state/data/pg/by") == paddock.shell("shop", "id -u")
    assert paddock.shell("kid", "cat /state/data/redis/by") == paddock.shell("kid", "id -u")


def test_the_parent_is_thawed_when_all_of_paddock_is_killed(paddock, spawn):
    declare_parent(paddock, {"clock": CLOCK})
    hold_snapshot(paddock, spawn, "snapshot.frozen")
    frozen_at = ticks(paddock)
    paddock.status()
    assert ticks(paddock) == frozen_at
    [executor] = executors_below(paddock.daemon.pid)
    paddock.daemon.send_signal(signal.SIGSTOP)
    os.kill(executor, signal.SIGKILL)
    paddock.kill()
    wait_until_ticking(paddock)


def test_the_parent_is_thawed_although_systemd_waits_for_a_frozen_start(paddock, spawn):
    """Newer versions of systemd do nothing else until the new process has begun to run."""
    report = {"type": "cron", "command": "true", "schedule": "0 3 1 1 *"}
    declare_parent(paddock, {"clock": CLOCK, "report": report})
    hold_snapshot(paddock, spawn, "snapshot.frozen")
    unit = "paddock-cron@shop:report.service"
    spawn(["nsenter", "--target", str(paddock.host.pid), "--mount", "--pid", "systemctl", "start",
           unit], stderr=subprocess.DEVNULL)
    wait_until(lambda: any(unit in processes.read(pid, "cgroup") for pid in paddock.host.pids()),
               "the run has a process")

    paddock.kill()

    wait_until_ticking(paddock)


def test_a_snapshot_that_was_thawed_early_fails(paddock, spawn):
    declare_parent(paddock, {"clock": CLOCK})
    command = hold_snapshot(paddock, spawn, "snapshot.frozen")
    paddock.host.systemctl("stop", "paddock_thaw-shop.service")
    wait_until_ticking(paddock)
    paddock.failpoints.resume("snapshot.frozen")
    assert command.wait() == 1
    assert snapshots(paddock) == set()


@pytest.mark.parametrize("failpoint", [
    "snapshot.captured", "snapshot.placed", "disk.placed", "clone.mounted", "clone.handed-down"])
def test_a_crash_while_cloning_converges(paddock, failpoint):
    declare_parent(paddock)
    paddock.shell("shop", "echo kept >/state/note")
    paddock.failpoints.crash_at(failpoint)
    paddock.apply({"stacks/kid.yaml": {"parent": "shop"}}, status=None)
    paddock.failpoints.wait_for(failpoint)
    paddock.wait_for_phase("kid", "ready")
    assert paddock.shell("kid", "cat /state/note") == "kept\n"
    assert len(snapshots(paddock)) == 1


def test_planted_files_reach_nothing_outside_and_hang_nothing(make_paddock, scratch, cleanup,
                                                              storage):
    # Python cannot remove a tree this deep.
    cleanup.callback(processes.run, ["rm", "-rf", scratch / "a"])
    paddock = make_paddock("a", storage=storage).start()
    outside = scratch / "outside"
    outside.mkdir()
    (outside / "precious").write_text("untouched")
    before = (outside / "precious").stat()
    paddock.repo.merge({"app/version": "1"})
    declare_parent(paddock, source="app")
    paddock.exec("shop", "sh", "-c", TRAPS, "traps", outside)
    add_child(paddock, "kid")
    pipe = "pipe\n" if storage else ""
    assert paddock.shell("kid", "ls /state; readlink /state/link") == (
        f"deep\nfile-link\nlink\n{pipe}{outside}\n")
    paddock.shell("kid", "rm -f /state/*link /state/pipe; mv /state/deep /state/inherited")
    paddock.exec("kid", "sh", "-c", TRAPS, "traps", outside)
    paddock.apply({"app/version": "2"})
    paddock.apply({"stacks/kid.yaml": None})
    assert len(list(paddock.data.glob("stacks/*"))) == 1
    assert (outside / "precious").stat() == before
