"""The btrfs pool: what it shows, what it shares, and that its limits hold."""
import os
import re

import pytest

from harness import idle, images, processes, wait_until
from harness.own_disk import OnOwnDisk, tmpfs
from harness.stack_files import home_of, shut_down

MEGABYTE = 1 << 20
SIZE = 320 * MEGABYTE
POOL = {"pool": "320M"}
NOTED = {"app": idle(init="echo kept >/state/note")}


@pytest.fixture
def paddock(make_paddock):
    paddock = make_paddock(storage=POOL).start()
    assert pool_of(paddock)["size"] == SIZE
    return paddock


def pool_of(paddock):
    return paddock.status()["storage"]["pool"]


def fill(paddock, stack):
    """Writes until that fails, but never more than twice the pool."""
    done = paddock.exec(stack, "sh", "-c", "head -c 640M /dev/zero >/state/filler", status=1)
    paddock.shell(stack, "sync -f /state")
    return done.stderr


def can_write(paddock, stack, size="8M"):
    script = f"head -c {size} /dev/zero >/state/new && sync /state/new"
    return paddock.exec(stack, "sh", "-c", script, status=None).returncode == 0


def storage_check(paddock, **options):
    checks = paddock.json("doctor", "--config", paddock.config_file, **options)["checks"]
    return next(check for check in checks if check["name"] == "storage")


def test_doctor_and_status_say_which_kind_is_in_use_and_what_each_stack_holds(
        make_paddock, storage):
    paddock = make_paddock(storage=storage).start()
    kind, other = ("pool", "plain files") if storage else ("files", "in a pool")
    paddock.declare("shop", {"app": idle(init="head -c 9M /dev/urandom >/state/big")})

    shown = paddock.status()["storage"]
    assert shown["kind"] == kind and other in shown["advice"]
    assert 0 < shown[kind]["free"] < shown[kind]["size"]
    assert 9 * MEGABYTE <= paddock.disk_used("shop") < 10 * MEGABYTE
    assert re.search(rf"storage: {kind}, with .* free of.*shop +ready +\w+ +1/1 +9\.\dM",
                     paddock.run("status").stdout, re.DOTALL)
    check = storage_check(paddock)
    assert check["message"].startswith(f"{kind}, with") and other in check["hint"]
    paddock.shell("shop", "rm /state/big; sync -f /state")
    wait_until(lambda: paddock.disk_used("shop") < MEGABYTE, "the figure follows")


def test_a_child_shares_its_parents_data_and_sees_only_what_is_shared(paddock):
    paddock.repo.write({"app/page": "from Git"})
    paddock.declare("shop", {"app": idle()}, source="app",
                    children={"state": ["data/pg"], "capacity": {"disk": "16M"}, "root": True})
    paddock.shell("shop", "cd /state; mkdir -p data/pg data/other; echo secret | tee top "
                  "data/other/file /tmp/file ~/file /src/page; head -c 100M /dev/zero >data/pg/big;"
                  "sync -f /state")
    free = pool_of(paddock)["free"]

    paddock.run("up", "--parent", "shop", "--name", "kid")

    assert paddock.shell("kid", "cd /state; find . /tmp ~ -type f; cat /src/page").split() == [
        "./data/pg/big", "from", "Git"]
    paddock.shell("kid", "echo changed | dd of=/state/data/pg/big conv=notrunc,fsync")
    paddock.run("exec", "kid", "--root", "--", "chown", "70:70", "/state/data/pg/big")
    assert paddock.shell("shop", 'cd /state/data/pg; head -c 7 big; find ! -uid "$(id -u)"') == \
        "\0" * 7
    assert free - pool_of(paddock)["free"] < 20 * MEGABYTE


def test_a_stack_cannot_pass_its_cap_by_any_means(paddock):
    paddock.declare("shop", {"app": idle(user="root")}, capacity={"disk": "32M"})
    free = pool_of(paddock)["free"]

    for means in ["btrfs subvolume create /state/nested", "btrfs subvolume snapshot /state /tmp/s",
                  "btrfs quota disable /state", "fallocate -l 64M /state/reserved",
                  "head -c 64M /dev/zero >/tmp/big", "head -c 64M /dev/zero >~/big"]:
        paddock.run("exec", "shop", "--root", "--", "sh", "-c",
                    f"! {{ {means}; }} && rm -f /state/reserved /tmp/big ~/big && sync -f /state")
    paddock.shell("shop", "cd /state; echo a >a; cp --reflink=always a b")
    assert "quota exceeded" in fill(paddock, "shop")

    assert 28 * MEGABYTE < paddock.disk_used("shop") <= 32 * MEGABYTE
    assert free - pool_of(paddock)["free"] < 48 * MEGABYTE


def test_a_cap_changes_without_a_stop_unless_the_data_does_not_fit(paddock):
    paddock.declare("shop", NOTED)
    assert can_write(paddock, "shop", "20M")
    before = paddock.pids("shop")

    paddock.declare("shop", NOTED, capacity={"disk": "16M"}, status=1)
    assert "more than a disk cap of 16M" in paddock.stack("shop")["reason"]
    paddock.declare("shop", NOTED, capacity={"disk": "32M"})
    assert not can_write(paddock, "shop", "40M")
    paddock.declare("shop", NOTED)
    assert can_write(paddock, "shop", "40M")

    assert paddock.pids("shop") == before


def test_a_stack_at_its_cap_can_still_be_updated_and_come_back_after_a_reboot(paddock, registry):
    services = {"app": idle(), "site": idle(image=registry.push("site:1", images.busybox()))}
    paddock.declare("shop", services, capacity={"disk": "16M"})
    fill(paddock, "shop")
    paddock.shell("shop", "cd /state; for n in $(seq 5000); do echo >$n || break; done")

    paddock.declare("shop", services, capacity={"disk": "16M"}, env={"NEW": "1"})
    shut_down(paddock)
    paddock.start().sync()

    assert paddock.shell("shop", "echo $NEW", service="site") == "1\n"


def test_a_stack_at_its_cap_can_be_restored(paddock):
    paddock.declare("shop", NOTED, capacity={"disk": "16M"})
    paddock.run("checkpoint", "shop", "small")
    fill(paddock, "shop")
    paddock.shell("shop", "cd /state; for n in $(seq 5000); do echo >$n || break; done")

    paddock.run("restore", "shop", "small")

    assert paddock.shell("shop", "cat /state/*") == "kept\n"
    paddock.run("checkpoint", "shop", "--delete", paddock.checkpoints("shop")[1])
    assert can_write(paddock, "shop")


def test_children_leave_headroom_and_a_full_pool_heals_without_a_restart(paddock):
    paddock.declare("shop", NOTED, children={"max": 2})
    paddock.run("up", "--parent", "shop", "--name", "kid")
    pids = paddock.pids("shop")

    assert storage_check(paddock)["result"] == "ok"
    assert "quota exceeded" in fill(paddock, "kid")
    assert storage_check(paddock)["result"] == "warning"
    assert can_write(paddock, "shop", "40M")

    assert "No space left" in fill(paddock, "shop")
    paddock.run("down", "kid")
    wait_until(lambda: can_write(paddock, "shop", "60M"), "the child's room is back")
    paddock.shell("shop", "rm /state/filler /state/new; sync -f /state")
    paddock.run("up", "--parent", "shop", "--name", "next", status=None)
    paddock.wait_for_phase("next", "ready")
    wait_until(lambda: can_write(paddock, "next", "100M"), "children have room again")
    assert paddock.pids("shop") == pids


def test_it_grows_while_stacks_run_and_never_shrinks(paddock):
    paddock.declare("shop", NOTED)
    pids = paddock.pids("shop")
    assert not can_write(paddock, "shop", "400M")

    paddock.stop()
    paddock.configure(storage={"pool": "640M"})
    paddock.failpoints.crash_at("pool.file-grown")
    paddock.run("serve", "--config", paddock.config_file, status=1)
    paddock.start()

    assert pool_of(paddock)["size"] == 2 * SIZE
    assert can_write(paddock, "shop", "400M")
    paddock.configure(storage=POOL)
    assert pool_of(paddock.restart())["size"] == 2 * SIZE and "cannot shrink" in paddock.log()
    assert paddock.pids("shop") == pids


def test_a_kill_while_the_pool_is_made_leaves_no_half_of_one(make_paddock):
    paddock = make_paddock(storage=POOL)
    paddock.failpoints.crash_at("pool.formatted")
    paddock.run("serve", "--config", paddock.config_file, status=1)

    paddock.start().declare("shop", NOTED)

    assert sorted(path.name for path in paddock.data.glob("pool*")) == ["pool", "pool.btrfs"]


def test_a_full_disk_beneath_the_pool_does_not_touch_its_stacks(scratch, repo, spawn, cleanup):
    size = 400 * MEGABYTE
    paddock = OnOwnDisk(scratch / "a", repo, spawn, tmpfs(size, "711"), storage={"pool": "1G"})
    cleanup.callback(paddock.close)
    refusal = paddock.run("serve", "--config", paddock.config_file, status=1).stderr
    assert "needs 1024M more of the host's disk" in refusal
    paddock.configure(storage=POOL)
    paddock.start().declare("shop", {"app": idle(
        command="until [ -e /tmp/go ]; do sleep 0.1; done; head -c 200M /dev/urandom >/state/big "
                "&& sync /state/big && touch /tmp/done; exec sleep infinity")})
    pids, tmp = paddock.pids("shop"), paddock.host.path(home_of(paddock)) / "disk/tmp"

    paddock.fill_up(size)
    (tmp / "go").touch()
    wait_until((tmp / "done").exists, "the stack has written")
    paddock.filler.unlink()

    paddock.run("checkpoint", "shop")
    assert (paddock.phase("shop"), paddock.pids("shop")) == ("ready", pids)


def test_a_pool_that_has_turned_read_only_is_mounted_again(paddock):
    paddock.apply({f"stacks/{name}.yaml": {"services": NOTED} for name in ("shop", "blog")})
    paddock.shell("shop", "sync -f /state")

    paddock.host.run("mount", "-o", "remount,ro", paddock.data / "pool")

    for stack in ("shop", "blog"):
        wait_until(lambda: can_write(paddock, stack), f"{stack} is repaired")
        assert paddock.shell(stack, "cat /state/note") == "kept\n"
    assert "mounting the pool again" in paddock.log()


def test_a_missing_pool_is_not_an_empty_one(paddock):
    paddock.declare("shop", NOTED)
    shut_down(paddock)
    file, aside = paddock.data / "pool.btrfs", paddock.directory / "aside"
    file.rename(aside)

    paddock.start().sync(status=1)
    assert re.search("disk.pool/disk' is missing.*pool.btrfs", paddock.stack("shop")["reason"])
    assert not file.exists()

    aside.rename(file)
    paddock.sync()
    assert paddock.shell("shop", "cat /state/note") == "kept\n"

    paddock.shell("shop", "echo lost >/state/note")
    shut_down(paddock)
    file.unlink()
    paddock.start().run("recreate", "shop")
    assert paddock.shell("shop", "cat /state/note") == "kept\n"


def test_state_that_is_missing_from_the_pool_can_be_put_back_or_given_up(paddock):
    def in_pool(script):
        shut_down(paddock)
        processes.run(["unshare", "--mount", "sh", "-ec",
                       f'mount ../../pool.btrfs ../../pool; {script}; umount ../../pool'], cwd=home)

    paddock.declare("shop", NOTED)
    paddock.shell("shop", "echo later >/state/note")
    home = home_of(paddock)
    in_pool("mv disk.pool/disk/state disk/")
    paddock.start().sync(status=1)
    [aside] = home.glob("disk.aside.*")
    reason = paddock.stack("shop")["reason"]
    assert "disk/state' (inside disk.pool/disk) is missing" in reason
    assert "pool.btrfs" in reason and f"is now in '{aside}'" in reason

    in_pool(f"mv {aside}/state disk.pool/disk/")
    paddock.start().sync()
    assert paddock.shell("shop", "cat /state/note") == "later\n"

    in_pool("rm -r disk.pool/disk/state")
    paddock.start().sync(status=1)
    paddock.run("recreate", "shop")
    assert paddock.shell("shop", "cat /state/note") == "kept\n"


def test_an_erased_stack_leaves_no_quota_group(paddock):
    paddock.declare("shop", NOTED, children={"max": 2})
    paddock.run("up", "--parent", "shop", "--name", "kid")
    paddock.run("checkpoint", "kid")
    paddock.run("down", "kid")
    pool = paddock.data / "pool"

    def is_tidy():
        paddock.host.run("btrfs", "filesystem", "sync", pool)
        groups = paddock.restart().host.run("btrfs", "qgroup", "show", pool)
        return re.findall(r"^(\d)/", groups, re.MULTILINE) == ["0", "0", "1", "2"]

    wait_until(is_tidy, "only the pool, the parent and the temporary stacks have groups")
    wait_until(lambda: len(os.listdir(paddock.host.path(pool))) == 1, "its directory is gone")


def test_a_data_directory_on_btrfs_is_a_pool_by_itself(scratch, repo, spawn, cleanup):
    image = scratch / "btrfs"
    with image.open("w") as file:
        file.truncate(SIZE)
    processes.run(["mkfs.btrfs", "--quiet", image])
    paddock = OnOwnDisk(scratch / "a", repo, spawn, f'mount -o loop {image} "$1" && chmod 711 "$1"',
                        storage="auto")
    cleanup.callback(paddock.close)

    paddock.start().declare("shop", NOTED, capacity={"disk": "16M"}, children={"state": True})
    paddock.run("up", "--parent", "shop", "--name", "kid")

    assert {stack["storage"] for stack in paddock.stacks().values()} == {"pool"}
    assert "quota exceeded" in fill(paddock, "kid")
    assert not (paddock.disk / "pool.btrfs").exists()
    paddock.configure(storage="files")
    paddock.restart().declare("blog", NOTED)
    assert [paddock.stack(name)["storage"] for name in ("blog", "shop")] == ["files", "pool"]


def test_a_kernel_without_simple_quotas_gets_no_pool(scratch, repo, spawn, cleanup):
    paddock = OnOwnDisk(scratch / "a", repo, spawn, "mount -t tmpfs none /sys/fs/btrfs/features",
                        storage=POOL)
    cleanup.callback(paddock.close)

    refusal = paddock.run("serve", "--config", paddock.config_file, status=1).stderr

    assert "cannot enforce disk caps" in refusal and "Linux 6.7" in refusal
    assert storage_check(paddock, status=1)["result"] == "failed"
    assert not list(paddock.data.glob("pool*"))


def test_migration_moves_stacks_children_checkpoints_and_kept_data(make_paddock):
    paddock = make_paddock(storage="files").start()
    big = {"app": idle(init="head -c 40M /dev/urandom >/state/big; echo kept >/state/note")}
    paddock.apply({"stacks/shop.yaml": {"services": big, "children": {"state": True}},
                   "stacks/blog.yaml": {"services": NOTED, "capacity": {"disk": "32M"}},
                   "stacks/gone.yaml": {"services": NOTED, "capacity": {"disk": "32M"}}})
    paddock.run("up", "--parent", "shop", "--name", "kid")
    for stack in ("kid", "blog", "gone"):
        paddock.run("checkpoint", stack, "first")
        paddock.shell(stack, f"echo {stack} >/state/note")
    paddock.apply({"stacks/gone.yaml": None})
    assert "has no pool" in paddock.run("storage", "migrate", status=1).stderr
    paddock.configure(storage=POOL)
    assert "moves 4 stacks" in paddock.restart().run("status").stdout

    paddock.run("storage", "migrate")

    status = paddock.status()
    assert {each["storage"] for each in status["stacks"] + status["removed"]} == {"pool"}
    assert not [*paddock.data.glob("stacks/*/disk.ext4"), *paddock.data.glob("stacks/*/disk/*")]
    assert "nothing is left" in paddock.run("storage", "migrate").stdout
    paddock.declare("gone", NOTED, capacity={"disk": "32M"})
    paddock.run("fork", "kid", "--name", "fork")
    paddock.run("up", "--parent", "shop", "--name", "new")
    assert [paddock.shell(stack, "cat /state/note") for stack in ("fork", "new")] == [
        "kid\n", "kept\n"]
    for stack in ("kid", "blog", "gone"):
        assert paddock.shell(stack, "cat /state/note") == f"{stack}\n"
        paddock.run("restore", stack, "first")
        assert paddock.shell(stack, "cat /state/note") == "kept\n"
    assert max(map(paddock.disk_used, ("kid", "fork", "new"))) < 10 * MEGABYTE
    assert "quota exceeded" in fill(paddock, "blog")
    paddock.run("reset", "kid")
    assert paddock.shell("kid", "stat -fc %T /state") == "btrfs\n"


def test_a_stack_that_does_not_fit_stays_where_it_is_and_keeps_running(make_paddock):
    paddock = make_paddock(storage="files").start()
    big = {"app": idle(init="fallocate -l 400M /state/f")}
    paddock.apply({"stacks/big.yaml": {"services": big}, "stacks/small.yaml": {"services": NOTED}})
    pids = paddock.pids("big")
    paddock.configure(storage=POOL)

    assert "the pool has room for" in paddock.restart().run("storage", "migrate", status=1).stderr

    assert [paddock.stack(name)["storage"] for name in ("big", "small")] == ["files", "pool"]
    assert paddock.pids("big") == pids


def test_a_migration_that_was_killed_does_not_take_the_room_of_the_next(make_paddock):
    paddock = make_paddock(storage="files").start()
    paddock.declare("shop", {"app": idle(init="head -c 180M /dev/urandom >/state/big")})
    paddock.configure(storage=POOL)
    paddock.restart().failpoints.crash_at("migration.copied")
    paddock.run("storage", "migrate", status=1)

    paddock.restart().run("storage", "migrate")

    assert paddock.stack("shop")["storage"] == "pool"
