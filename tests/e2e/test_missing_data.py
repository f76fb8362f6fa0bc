"""What a stack had and no longer has makes it fail. Nothing is made in its place unasked."""
import os
import shutil

import pytest

from harness import fetch, idle, processes, store, wait_until, web
from harness.stack_files import home_of, shut_down
from harness.waiting import PATIENCE_S

SHOP, KID = "stacks/shop.yaml", "stacks/kid.yaml"
CAPPED = {"capacity": {"disk": "64M"}}
OWN_FILES = ["", "disk/state", "disk/home", "secrets", "secrets/state/PASSWORD", "markers",
             "markers/init.db", "markers/job.migrate"]


def shop(**keys):
    """Its `init`, its job and its children's `on_clone` each leave a line in /state/runs."""
    job = {"type": "job", "command": "echo job >>/state/runs", "after": ["db"]}
    return {"secrets": {"PASSWORD": "state"},
            "children": {"state": True, "on_clone": "echo clone >>/state/runs"},
            "services": {"db": store(init="echo init >>/state/runs"), "migrate": job}, **keys}


def runs(paddock, stack="shop"):
    return paddock.shell(stack, "cat /state/runs").split()


def password(paddock, stack="shop"):
    return paddock.shell(stack, "echo $PASSWORD")


def move_away(paddock, path):
    """Returns a function that puts it back."""
    aside = path.rename(paddock.directory / f"aside-{path.name}")
    return lambda: aside.rename(path)


def expect_missing(paddock, path, stack="shop"):
    paddock.sync(status=1)
    status = paddock.stack(stack)
    assert status["phase"] == "failed"
    assert (f"'{path}' is missing; put it back, or run 'paddock recreate {stack}'"
            in status["reason"])
    assert not path.exists()


def lose_each_while_down(paddock, paths, stack="shop", forget=None):
    """The stack stays down until the last of them is back. Each start is without `forget`."""
    before = runs(paddock, stack), password(paddock, stack)
    shut_down(paddock)
    if forget:
        forget.unlink()
    put_back = move_away(paddock, paths[0])
    paddock.start()
    expect_missing(paddock, paths[0], stack)
    for path in paths[1:]:
        paddock.stop()
        put_back()
        if forget:
            forget.unlink(missing_ok=True)
        put_back = move_away(paddock, path)
        paddock.start()
        expect_missing(paddock, path, stack)
    assert not any(paddock.pids(stack).values())
    put_back()
    paddock.sync()
    assert (runs(paddock, stack), password(paddock, stack)) == before


@pytest.mark.parametrize("listed", [True, False], ids=["listed", "without-inventory"])
def test_a_stack_does_not_start_without_its_files_and_returns_with_them(paddock, listed):
    paddock.apply({SHOP: shop()})
    home = home_of(paddock)
    lose_each_while_down(paddock, [home / name for name in ["disk", *OWN_FILES]],
                         forget=None if listed else home / "inventory")
    assert (home / "inventory").exists()


@pytest.mark.parametrize("listed", [True, False], ids=["listed", "without-inventory"])
def test_a_child_needs_its_disk_image_its_snapshot_and_its_markers(paddock, listed):
    paddock.apply({SHOP: shop(), KID: {"parent": "shop", **CAPPED}})
    home = home_of(paddock, "kid")
    [snapshot] = home_of(paddock).glob("snapshots/*")
    paths = [home / "disk.ext4", home / "cloned", home / "markers/job.on_clone", snapshot,
             snapshot / "state"]
    lose_each_while_down(paddock, paths, "kid", None if listed else home / "inventory")


def test_a_loss_is_noticed_while_the_stack_runs_and_nothing_is_stopped(paddock):
    paddock.apply({SHOP: shop(**CAPPED)})
    home, before = home_of(paddock), paddock.pids("shop")
    put_back = move_away(paddock, home / "secrets/state/PASSWORD")
    paddock.wait_for_phase("shop", "failed")
    put_back()

    for name in ["disk.ext4", "markers/init.db", ""]:
        put_back = move_away(paddock, home / name)
        expect_missing(paddock, home / name)
        put_back()
        paddock.sync()

    state = home / "disk/state"
    paddock.host.run("mv", state, f"{state}.aside")
    paddock.sync(status=1)
    assert f"'{state}' (inside disk.ext4) is missing" in paddock.stack("shop")["reason"]
    paddock.host.run("mv", f"{state}.aside", state)
    paddock.sync()
    assert (paddock.pids("shop"), runs(paddock)) == (before, ["init", "job"])


def test_an_empty_mount_point_is_not_taken_for_the_state(paddock):
    paddock.apply({SHOP: shop()})
    state = home_of(paddock) / "disk/state"
    shut_down(paddock)
    put_back = move_away(paddock, state)
    state.mkdir()
    paddock.start().sync(status=1)
    assert f"'{state}' is missing" in paddock.stack("shop")["reason"]
    put_back()
    paddock.sync()
    assert runs(paddock) == ["init", "job"]


@pytest.mark.parametrize("stack, name", [
    ("shop", "disk/state"), ("shop", "disk/home"), ("kid", "disk/upper")])
def test_a_directory_of_another_user_is_not_used_until_it_is_given_to_the_stack(paddock, stack,
                                                                                name):
    paddock.apply({SHOP: shop(), KID: {"parent": "shop"}})
    path, before = home_of(paddock, stack) / name, runs(paddock, stack)
    mounted = paddock.host.root / path.relative_to("/")
    owner = mounted.stat().st_uid
    (mounted / "lost+found").mkdir()
    os.chown(mounted, 0, 0)
    shut_down(paddock)
    paddock.start().sync(status=1)
    reason = paddock.stack(stack)["reason"]
    assert f"'{path}' is not the stack's" in reason and f"'chown -R {owner}:{owner}'" in reason
    refusal = paddock.run("recreate", stack, status=1)
    assert "is not the stack's" in refusal.stdout + refusal.stderr

    paddock.host.run("chown", "-R", f"{owner}:{owner}", path)
    paddock.sync()
    assert runs(paddock, stack) == before


def test_nothing_is_missed_after_a_restore_from_tar(paddock):
    paddock.apply({SHOP: shop(), KID: {"parent": "shop", **CAPPED},
                   "stacks/bare.yaml": {"parent": "shop"}})
    before = {stack: runs(paddock, stack) for stack in ("shop", "kid", "bare")}
    shut_down(paddock)
    tar = ["tar", "--numeric-owner", "--xattrs", "--xattrs-include=*", "-C", paddock.data.parent]
    backup = paddock.directory / "backup.tar"
    processes.run([*tar, "--sparse", "-cf", backup, paddock.data.name])
    move_away(paddock, paddock.data)
    processes.run([*tar, "-xpf", backup])
    paddock.start().sync()
    assert {stack: runs(paddock, stack) for stack in before} == before


def test_state_that_is_put_below_the_mount_point_is_set_aside_and_can_be_moved_in(paddock):
    paddock.apply({SHOP: shop()})
    paddock.apply({SHOP: shop(**CAPPED)})
    home, before = home_of(paddock), runs(paddock)
    assert not list(home.glob("disk.aside.*"))
    paddock.host.run("mv", home / "disk/state", home / "backup")
    shut_down(paddock)
    (home / "backup").rename(home / "disk/state")
    paddock.start().sync(status=1)
    [aside] = home.glob("disk.aside.*")
    reason = paddock.stack("shop")["reason"]
    assert f"is now in '{aside}'" in reason and "run 'paddock shutdown' and mount it" in reason

    shut_down(paddock)
    processes.run(["unshare", "--mount", "sh", "-ec",
                   'cd "$1"; mount disk.ext4 disk; mv "$2/state" disk; umount disk',
                   "sh", home, aside])
    paddock.start().sync()
    assert runs(paddock) == before


def test_an_update_stops_and_unpublishes_nothing_while_data_is_missing(paddock):
    paddock.declare("shop", {"db": store(), "api": web("up", after=["db"])})
    pids, url = sum(paddock.pids("shop").values(), []), paddock.url("shop", "api")
    put_back = move_away(paddock, home_of(paddock) / "disk/state")
    paddock.declare("shop", {"pg": store(), "app": idle(after=["pg"])}, status=1)
    paddock.sync(status=1)
    assert all(map(processes.is_alive, pids)) and fetch(url, "/").text == "up"
    put_back()
    paddock.sync()
    assert set(paddock.pids("shop")) == {"pg", "app"}


def expect_update_to_wait(paddock, put_back):
    """It fails more often than a failing update may, and applies once the data is back."""
    for _ in range(3):
        paddock.sync(status=1)
    put_back()
    paddock.sync()
    assert "rollback started" not in paddock.actions("shop")
    assert runs(paddock)[:2] == ["init", "job"] and runs(paddock).count("init") == 1


@pytest.mark.parametrize("name", ["", "markers/init.db"])
def test_an_update_with_a_build_waits_for_what_is_missing_and_makes_nothing(paddock, name):
    paddock.apply({SHOP: shop(), "app/file": ""})
    path = home_of(paddock) / name
    put_back = move_away(paddock, path)
    paddock.repo.merge({SHOP: shop(source="app", build={"command": "true"})})
    expect_missing(paddock, path)
    expect_update_to_wait(paddock, put_back)


def test_an_update_waits_for_a_disk_image_that_cannot_be_mounted(paddock):
    paddock.apply({SHOP: shop(**CAPPED)})
    image = home_of(paddock) / "disk.ext4"
    shut_down(paddock)
    put_back = move_away(paddock, image)
    image.write_bytes(bytes(1 << 20))
    paddock.start().apply({SHOP: shop(env={"NEW": "1"}, **CAPPED)}, status=1)
    expect_update_to_wait(paddock, put_back)


@pytest.mark.parametrize("name", ["disk.ext4", "secrets/state/PASSWORD", "markers/init.db"])
def test_a_file_that_has_become_empty_is_missing(paddock, name):
    paddock.apply({SHOP: shop(**CAPPED)})
    path = home_of(paddock) / name
    shut_down(paddock)
    path.write_text("")
    paddock.start().apply({SHOP: shop(env={"NEW": "1"}, **CAPPED)}, status=1)
    assert f"'{path}' (now an empty file) is missing" in paddock.stack("shop")["reason"]
    paddock.run("recreate", "shop")
    assert paddock.shell("shop", "echo $NEW") == "1\n" and runs(paddock).count("init") == 1


def test_an_update_that_has_waited_long_for_data_survives_an_interruption(paddock, spawn):
    paddock.declare("shop", {"db": store(init="true")})
    home = home_of(paddock)
    put_back = move_away(paddock, home / "markers/init.db")
    slow = idle(ready={"command": "test -e /state/go"})
    paddock.declare("shop", {"db": store(init="true"), "slow": slow}, status=1)
    for _ in range(5):
        paddock.sync(status=1)
    paddock.stop()
    put_back()
    paddock.start()
    sync = spawn(paddock.argv("sync"), env=paddock.env)
    wait_until(lambda: paddock.pids("shop").get("slow"), "the update is under way")

    paddock.stop()
    sync.wait(PATIENCE_S)
    (home / "disk/state/go").touch()
    paddock.start().sync()

    assert "rollback started" not in paddock.actions("shop")


@pytest.mark.parametrize("heir, keys", [("shop", {}), ("store", {"renamed_from": "shop"})])
def test_kept_data_is_not_taken_over_in_part(paddock, heir, keys):
    paddock.apply({SHOP: shop()})
    home, before = home_of(paddock), password(paddock)
    (home / "inventory").unlink()
    paddock.apply({SHOP: None})
    put_back = move_away(paddock, home / "markers/init.db")
    paddock.repo.merge({f"stacks/{heir}.yaml": shop(**keys)})
    expect_missing(paddock, home / "markers/init.db", heir)
    put_back()
    paddock.sync()
    assert (runs(paddock, heir).count("init"), password(paddock, heir)) == (1, before)


def test_no_child_starts_from_part_of_its_parent(paddock):
    paddock.apply({SHOP: shop()})
    home = home_of(paddock)
    put_back = move_away(paddock, home / "markers/init.db")
    paddock.run("snapshot", "shop", status=1)
    assert not list(home.glob("snapshots/*"))
    put_back()
    paddock.sync()

    paddock.run("snapshot", "shop")
    [secret] = home.glob("snapshots/*/secrets/state/PASSWORD")
    put_back = move_away(paddock, secret)
    paddock.repo.merge({KID: {"parent": "shop"}})
    expect_missing(paddock, secret, "kid")
    put_back()
    paddock.sync()
    assert password(paddock, "kid") == password(paddock)


def test_an_init_that_is_still_owed_is_not_missed_without_an_inventory(paddock):
    paddock.declare("shop", {"db": idle()})
    paddock.run("service", "stop", "shop", "db")
    paddock.declare("shop", {"db": idle(init="echo init >>/state/runs")})
    (home_of(paddock) / "inventory").unlink()
    paddock.sync()
    paddock.run("service", "start", "shop", "db")
    assert runs(paddock) == ["init"]


def recreate_without(paddock, path, stack="shop"):
    """Returns what the command says."""
    if path.is_dir():
        shutil.rmtree(path)
    else:
        path.unlink()
    paddock.sync(status=1)
    done = paddock.run("recreate", stack)
    assert paddock.phase(stack) == "ready"
    return done.stdout + done.stderr


def test_recreate_makes_anew_only_what_is_lost(paddock):
    paddock.apply({SHOP: shop()})
    home, first = home_of(paddock), password(paddock)
    refusal = paddock.run("recreate", "shop", status=1)
    assert "nothing of stack 'shop' is missing" in refusal.stdout + refusal.stderr
    paddock.shell("shop", "echo data >>/state/runs")

    assert "/state stays as it is" in recreate_without(paddock, home / "markers")
    assert (runs(paddock), password(paddock)) == (["init", "job", "data"], first)

    assert "'PASSWORD' gets a new value" in recreate_without(paddock, home / "secrets/state")
    second = password(paddock)
    assert runs(paddock) == ["init", "job", "data"] and second != first

    assert "/state starts empty" in recreate_without(paddock, home / "disk/state")
    assert (runs(paddock), password(paddock)) == (["init", "job"], second)

    paddock.apply({SHOP: shop(**CAPPED)})
    for path in (home / "disk.ext4", home):
        paddock.shell("shop", "echo data >>/state/runs")
        assert "/state starts empty" in recreate_without(paddock, path)
        assert runs(paddock) == ["init", "job"]
        assert (home / "disk.ext4").exists()


def test_recreate_starts_a_child_from_its_snapshot_if_that_is_left(paddock):
    paddock.apply({SHOP: shop(), KID: {"parent": "shop"}})
    home, fresh = home_of(paddock, "kid"), runs(paddock, "kid")
    paddock.shell("kid", "echo data >>/state/runs")

    recreate_without(paddock, home / "cloned", "kid")
    assert runs(paddock, "kid") == [*fresh, "data"]

    disk = paddock.host.root / home.relative_to("/") / "disk"
    assert "parent's snapshot" in recreate_without(paddock, disk / "upper", "kid")
    assert runs(paddock, "kid") == fresh

    [snapshot] = home_of(paddock).glob("snapshots/*")
    said = recreate_without(paddock, snapshot, "kid")
    [changes] = disk.glob("upper.*")
    assert changes.name in said and (changes / "runs").read_text().split() == fresh
    assert runs(paddock, "kid") == ["init", "clone", "job"]


def test_after_a_parent_is_recreated_a_new_child_gets_a_new_snapshot(paddock):
    paddock.declare("shop", {"db": store()}, children={"state": True})
    paddock.run("snapshot", "shop")
    home = paddock.data / "stacks" / paddock.stack("shop")["incarnation"]
    paddock.run("shutdown")
    paddock.daemon.wait()
    home.rename(paddock.directory / "lost")
    paddock.start().sync(status=1)

    paddock.run("recreate", "shop")
    paddock.shell("shop", "echo new >/state/rows")
    paddock.apply({"stacks/kid.yaml": {"parent": "shop"}})

    assert paddock.shell("kid", "cat /state/rows") == "new\n"


def test_a_rollback_runs_the_jobs_on_state_that_was_recreated(paddock):
    paddock.apply({SHOP: shop()})
    shutil.rmtree(home_of(paddock) / "disk/state")
    paddock.apply({SHOP: shop(env={"MODE": "next"})}, status=1)
    paddock.apply({SHOP: shop()}, status=1)
    paddock.run("recreate", "shop")
    assert "rollback ok" in paddock.actions("shop") and runs(paddock) == ["init", "job"]


def test_a_commit_that_came_while_data_was_missing_applies_once_it_is_back(paddock):
    paddock.declare("shop", {"db": store()})
    state = home_of(paddock) / "disk/state"
    shut_down(paddock)
    aside = state.rename(paddock.directory / "aside")
    paddock.start().declare("shop", {"db": store(env={"NEW": "1"})}, status=1)
    for _ in range(4):
        paddock.sync(status=1)

    aside.rename(state)
    paddock.sync()

    assert paddock.shell("shop", "echo $NEW", service="db") == "1\n"
