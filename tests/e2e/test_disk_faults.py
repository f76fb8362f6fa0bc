"""A disk that fails is noticed and repaired, and a change of its cap loses nothing."""
import pytest

from harness import idle, processes, wait_until
from harness.own_disk import OnOwnDisk, tmpfs
from harness.stack_files import home_of, shut_down

MEGABYTE = 1 << 20
CAPPED = {"capacity": {"disk": "64M"}}
# It keeps /state/note as it was when the service started.
READER = {"command": "cp /state/note /tmp/seen; exec sleep infinity",
          "init": "echo first >/state/note", "ready": {"command": "cmp /state/note /tmp/seen"}}


def repairs(paddock, stack="shop"):
    """From the host's own copy of the trail, oldest first."""
    return [entry for entry in reversed(paddock.json("audit", "log", stack))
            if entry["action"] == "repair"]


def wait_for_repair(paddock, count, reason, stack="shop"):
    """Nobody asks for it."""
    wait_until(lambda: [entry["result"] for entry in repairs(paddock, stack)].count("ok") >= count,
               "the stack is repaired")
    assert any(reason in str(entry) for entry in repairs(paddock, stack))
    assert reason in paddock.logs(stack)


class OnSmallDisk(OnOwnDisk):
    """Its stacks' directory is a small file system."""
    SIZE = 96 * MEGABYTE

    def __init__(self, directory, repo, spawn):
        super().__init__(directory, repo, spawn, tmpfs(self.SIZE), "data/stacks")

    def fill(self, leaving=0):
        self.fill_up(self.SIZE, leaving)


@pytest.fixture
def small(scratch, repo, spawn, cleanup):
    paddock = OnSmallDisk(scratch / "a", repo, spawn)
    cleanup.callback(paddock.close)
    return paddock.start()


def test_a_disk_that_a_full_host_made_read_only_is_shown_and_repaired(small):
    small.declare("shop", {"app": READER}, **CAPPED)
    small.shell("shop", "sync /state/note")
    small.failpoints.pause_at("destroy.units-stopped")
    small.fill()
    small.exec("shop", "sh", "-c", "head -c 8M /dev/urandom >/state/big; sync -f /state; "
               "mkdir /state/more; sync -f /state; mkdir /state/most", status=None)

    small.failpoints.wait_for("destroy.units-stopped")
    assert small.phase("shop") != "ready" and "read-only" in small.stack("shop")["reason"]
    small.failpoints.resume("destroy.units-stopped")
    small.sync(status=None)
    small.filler.unlink()

    wait_for_repair(small, 1, "its latest writes may be lost")
    small.sync()
    assert small.shell("shop", "echo second >>/state/note; sync /state/note; cat /state/note") == (
        "first\nsecond\n")


@pytest.mark.parametrize("command, reason", [
    (["mount", "-o", "remount,bind,ro"], "read-only"),
    (["umount", "--lazy"], "no longer mounted"),
], ids=["read-only", "unmounted"])
def test_a_volume_or_an_overlay_that_fails_is_mounted_again(paddock, command, reason):
    paddock.declare("shop", {"app": READER}, children={"state": True}, **CAPPED)
    paddock.apply({"stacks/kid.yaml": {"parent": "shop"}})
    for stack, point in [("kid", "disk/state"), ("shop", "disk")]:
        paddock.shell(stack, f"echo {stack} >>/state/note")
        paddock.host.run(*command, home_of(paddock, stack) / point)
        wait_for_repair(paddock, 1, reason, stack)
        assert paddock.shell(stack, "touch /state/note && cat /tmp/seen") == f"first\n{stack}\n"


def test_a_read_only_mount_of_the_operator_is_reported_and_left_alone(paddock):
    paddock.declare("shop", {"app": READER})
    state, before = home_of(paddock) / "disk/state", paddock.pids("shop")
    paddock.host.run("mount", "--bind", "-o", "ro", state, state)
    paddock.sync(status=1)
    assert f"'{state}' is read-only" in paddock.stack("shop")["reason"]
    paddock.host.run("umount", state)
    paddock.sync()
    assert paddock.pids("shop") == before


@pytest.mark.parametrize("name, keys", [("disk/state", {}), ("disk.ext4", CAPPED)])
def test_a_stack_restarts_on_a_copy_that_is_put_in_place_of_its_data(paddock, name, keys):
    paddock.declare("shop", {"app": READER}, **keys)
    path, copy = home_of(paddock) / name, paddock.directory / "copy"
    paddock.shell("shop", "echo saved >/state/note; sync -f /state")
    processes.run(["cp", "-a", path, copy])
    paddock.shell("shop", "echo later >/state/note")
    path.rename(paddock.directory / "replaced")
    copy.rename(path)
    wait_for_repair(paddock, 1, "was replaced")
    assert paddock.shell("shop", "cat /tmp/seen") == "saved\n"


def test_a_volume_with_errors_is_checked_before_it_is_used(paddock):
    paddock.declare("shop", {"app": READER}, **CAPPED)
    image = home_of(paddock) / "disk.ext4"
    shut_down(paddock)
    for request in ("set_inode_field /state/note links_count 5", "set_super_value state 3"):
        processes.run(["/sbin/debugfs", "-w", "-R", request, image])
    paddock.start().sync()
    assert paddock.shell("shop", "stat -c %h /state/note") == "1\n"


def cap(paddock, disk, **options):
    paddock.declare("shop", {"app": idle()}, capacity={"disk": disk} if disk else {}, **options)


def size(paddock, stack="shop"):
    return int(paddock.shell(stack, "df -B1 --output=size /state | tail -1"))


@pytest.mark.parametrize("before, megabytes, after", [("256M", 56, 100), ("20G", 10, 20)])
def test_a_disk_shrinks_whenever_its_data_fits(paddock, before, megabytes, after):
    cap(paddock, before)
    digest = paddock.shell("shop", f"head -c {megabytes}M /dev/urandom | tee /state/data | cksum")
    cap(paddock, f"{after}M")
    assert size(paddock) <= after * MEGABYTE
    assert paddock.shell("shop", "touch /state/more && cksum </state/data") == digest


def test_a_child_shrinks_with_what_it_deleted_renamed_and_labelled(paddock):
    paddock.declare("shop", {"app": idle(init="cd /state; mkdir old; touch gone old/file")},
                    children={"state": True})
    paddock.apply({"stacks/kid.yaml": {"parent": "shop"}})
    paddock.shell("kid", "cd /state; rm gone; mv old new; mkfifo pipe; touch tag; ln tag link; "
                  "python3 -c \"import os; os.setxattr('tag', 'user.colour', b'red')\"")
    look = ("cd /state; find . -mindepth 1 ! -type d -printf '%p %y %m %n\\n' | sort; "
            "python3 -c \"import os; print(os.getxattr('tag', 'user.colour'))\"")
    before = paddock.shell("kid", look)
    paddock.apply({"stacks/kid.yaml": {"parent": "shop", "capacity": {"disk": "16M"}}})
    assert size(paddock, "kid") <= 16 * MEGABYTE
    assert paddock.shell("kid", look) == before and "./new/file" in before and "gone" not in before


@pytest.mark.parametrize("before", [None, "128M"])
@pytest.mark.parametrize("fill, holds", [
    ("head -c 15M /dev/urandom >data", "holds 15."),
    ("seq 3000 | xargs touch", "in 300"),
], ids=["bytes", "files"])
def test_a_cap_that_is_too_small_is_refused_with_the_sizes_and_stops_nothing(paddock, before, fill,
                                                                             holds):
    cap(paddock, before)
    paddock.shell("shop", f"cd /state; {fill}")
    pids = paddock.pids("shop")
    cap(paddock, "16M", status=1)
    reason = paddock.stack("shop")["reason"]
    assert holds in reason and "more than a disk cap of 16M has room for (" in reason
    assert paddock.pids("shop") == pids


def test_a_cap_that_is_too_small_does_not_stop_a_service_that_the_update_drops(paddock):
    cap(paddock, "128M")
    paddock.shell("shop", "head -c 15M /dev/urandom >/state/data")
    pids = paddock.pids("shop")
    paddock.declare("shop", {"other": idle()}, status=1, capacity={"disk": "16M"})
    assert "more than a disk cap of 16M" in paddock.stack("shop")["reason"]
    assert paddock.pids("shop") == pids


def test_data_that_outgrows_the_new_cap_at_the_last_moment_is_kept(paddock):
    # systemd also signals a process that the handler starts, so that must ignore it.
    app = {"command": "trap 'trap \"\" TERM; head -c 20M /dev/urandom >/state/data; exit' TERM; "
                      ": >/tmp/armed; sleep infinity & wait",
           "ready": {"command": "test -e /tmp/armed"}}
    for disk, status in [("128M", 0), ("16M", 1)]:
        paddock.declare("shop", {"app": app}, status, capacity={"disk": disk})
    assert "holds 20." in paddock.stack("shop")["reason"]
    assert int(paddock.shell("shop", "stat -c %s /state/data")) == 20 * MEGABYTE


@pytest.mark.parametrize("failpoint", ["destroy.sandbox-removed", "disk.made-aside", "disk.placed"])
def test_a_kill_while_a_disk_shrinks_loses_nothing(paddock, failpoint):
    cap(paddock, "128M")
    paddock.shell("shop", "echo kept >/state/note")
    paddock.failpoints.crash_at(failpoint)
    cap(paddock, "32M", status=None)
    paddock.failpoints.wait_for(failpoint)
    paddock.sync()
    assert paddock.shell("shop", "cat /state/note") == "kept\n" and size(paddock) <= 32 * MEGABYTE


def test_a_full_host_fails_a_change_of_the_cap_and_loses_nothing(small):
    cap(small, "128M")
    digest = small.shell("shop", "head -c 20M /dev/urandom | tee /state/data | cksum")
    small.shell("shop", "sync -f /state")
    pids = small.pids("shop")
    small.fill(leaving=10 * MEGABYTE)
    cap(small, "64M", status=1)
    assert "and the host's disk has" in small.stack("shop")["reason"]
    assert small.pids("shop") == pids

    # This time it fills up once the room has been checked.
    small.failpoints.pause_at("destroy.sandbox-removed")
    small.filler.unlink()
    smaller = {"services": {"app": idle()}, "capacity": {"disk": "60M"}}
    small.repo.merge({"stacks/shop.yaml": smaller})
    small.failpoints.wait_for("destroy.sandbox-removed")
    small.fill(leaving=10 * MEGABYTE)
    small.failpoints.resume("destroy.sandbox-removed")
    small.sync(status=1)
    assert "the host's disk" in small.stack("shop")["reason"]
    assert small.shell("shop", "cksum </state/data") == digest and size(small) > 64 * MEGABYTE

    small.filler.unlink()
    small.sync("--retry")
    assert small.shell("shop", "cksum </state/data") == digest and size(small) <= 60 * MEGABYTE
