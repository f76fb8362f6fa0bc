"""Checkpoints and restores, on both kinds of storage."""
import re
import shutil

import pytest

from harness import idle, images, store, web
from harness.bank import bank, sql, start_load, transactions
from harness.stack_files import home_of, shut_down

MEGABYTE = 1 << 20
SHOP = "stacks/shop.yaml"


@pytest.fixture
def paddock(make_paddock, storage):
    return make_paddock(storage=storage).start()


def note(paddock, stack="shop"):
    return paddock.shell(stack, "cat /state/note").strip()


def migrating(version, command, **keys):
    """Its job changes /state/rows, and each run leaves a line in the log."""
    job = {"type": "job", "command": f"echo migrating {version}; {command}", "after": ["db"]}
    return {"checkpoints": {"before_update": True}, **keys, "services": {
        "db": store(init="echo rows >/state/rows"), "migrate": job,
        "api": web(version, after=["migrate"])}}


def test_the_balances_agree_after_every_table_was_dropped_under_load(paddock, spawn):
    paddock.apply({"stacks/bank.yaml": bank()})
    start_load(paddock, spawn, "bank")
    before = transactions(paddock, "bank")

    assert paddock.run("checkpoint", "bank", "good").stdout == "good\n"

    after = transactions(paddock, "bank")
    sql(paddock, "bank", "drop table pgbench_accounts, pgbench_tellers, pgbench_branches, "
                         "pgbench_history")
    said = paddock.run("restore", "bank", "good").stdout
    assert paddock.phase("bank") == "ready"
    assert before <= transactions(paddock, "bank") <= after

    good, replaced = paddock.checkpoints("bank")
    assert good == "good" and replaced in said
    paddock.run("restore", "bank", replaced)
    assert sql(paddock, "bank", "select count(*) from pg_tables where schemaname = 'public'") == "0"
    assert [action for action in paddock.actions("bank") if action.endswith("ok")
            and not action.startswith("exec")] == [
        "provision ok", "checkpoint ok", "restore ok", "repair ok", "restore ok", "repair ok"]


def test_it_keeps_state_src_home_and_image_changes_but_not_tmp(paddock, registry):
    image = registry.push("site:1", images.busybox())
    paddock.repo.write({"app/page": "from Git"})
    paddock.declare("shop", {"app": idle(), "site": idle(image=image)}, source="app")
    places = "/state/note /src/page $HOME/note /tmp/note"

    def write(text):
        paddock.shell("shop", f"echo {text} | tee {places}")
        paddock.shell("shop", f"echo {text} >/bin/note", service="site")

    write("kept")
    name = paddock.run("checkpoint", "shop").stdout.strip()
    write("later")
    paddock.shell("shop", "touch /state/later /src/later")
    paddock.run("restore", "shop", name)

    assert paddock.shell("shop", "cat /state/* /src/* $HOME/*; ls /tmp") == "kept\n" * 3
    assert paddock.shell("shop", "cat /bin/note", service="site") == "kept\n"
    paddock.run("service", "restart", "shop", "site")
    paddock.exec("shop", "test", "-e", "/bin/note", service="site", status=1)


def test_a_child_goes_back_to_what_it_had_changed_and_deleted(paddock):
    paddock.declare("shop", {"app": idle(init="cd /state; mkdir d; echo 1 | tee a b d/c")},
                    children={"state": True})
    paddock.run("up", "--parent", "shop", "--name", "kid")
    paddock.shell("kid", "cd /state; echo 2 >a; rm b; mv d e")
    paddock.run("checkpoint", "kid", "changed")
    paddock.shell("kid", "cd /state; rm -r *; echo 3 >b")

    paddock.run("restore", "kid", "changed")

    assert paddock.shell("kid", "cd /state; grep -r . | sort") == "a:2\ne/c:1\n"
    assert paddock.shell("shop", "cd /state; grep -r . | sort") == "a:1\nb:1\nd/c:1\n"


def test_a_failed_migration_is_undone_by_the_command_that_its_message_names(paddock):
    paddock.apply({SHOP: migrating("v1", "true")})
    paddock.apply({SHOP: migrating("v2", "rm /state/rows; exit 3")}, status=1)
    paddock.exec("shop", "test", "-e", "/state/rows", status=1)

    command = re.search(r"'paddock (restore shop \S+)'", paddock.stack("shop")["reason"])[1]
    paddock.run(*command.split(), status=None)

    assert paddock.shell("shop", "cat /state/rows") == "rows\n"
    assert paddock.get("shop", "api") == "v1"
    assert paddock.logs("shop").count("migrating") == 2


def test_a_restore_mends_a_stack_whose_rollback_failed_on_the_damaged_data(paddock):
    def needs_rows(version, command):
        spec = migrating(version, command)
        spec["services"]["api"].update(ready={"command": "test -e /state/rows"}, timeout="2s")
        return {SHOP: spec}

    paddock.apply(needs_rows("v1", "true"))
    paddock.apply(needs_rows("v2", "rm /state/rows"), status=1)
    assert "failed too" in paddock.stack("shop")["reason"]

    paddock.run("restore", "shop", *paddock.checkpoints("shop"), status=None)

    assert paddock.get("shop", "api") == "v1"
    assert "rolled back" in paddock.stack("shop")["reason"]


def test_a_job_runs_again_on_older_data_but_not_on_the_data_from_before_its_own_update(paddock):
    paddock.apply({SHOP: migrating("v1", "true")})
    paddock.run("checkpoint", "shop", "old")
    paddock.apply({SHOP: migrating("v2", "echo changed >>/state/rows")})
    _, before_update = paddock.checkpoints("shop")

    assert "do not run again" in paddock.run("restore", "shop", before_update).stdout
    assert paddock.shell("shop", "cat /state/rows") == "rows\n"

    paddock.run("restore", "shop", "old")
    assert paddock.shell("shop", "cat /state/rows") == "rows\nchanged\n"


def test_keep_removes_only_automatic_checkpoints_and_no_child_inherits_the_policy(paddock):
    def release(version):
        return paddock.apply({
            SHOP: migrating(version, "true", checkpoints={"before_update": True, "keep": 2},
                            children={"state": True}),
            "stacks/kid.yaml": {"parent": "shop"}})

    release("v0")
    paddock.run("checkpoint", "shop", "mine")
    commits = [release(f"v{number}") for number in (1, 2, 3)]

    assert paddock.checkpoints("shop") == ["mine", *(f"before-{id[:7]}" for id in commits[1:])]
    assert paddock.checkpoints("kid") == []
    home = paddock.host.path(home_of(paddock))
    assert len(list(home.glob("disk*/checkpoints/*"))) == 3


def test_checkpoints_count_against_the_cap_until_they_are_deleted(paddock):
    paddock.declare("shop", {"app": idle()}, capacity={"disk": "64M"})

    def write(name, status=0):
        paddock.shell("shop", f"head -c 20M /dev/urandom >/state/{name} && sync /state/{name}",
                      status=status)

    write("first")
    paddock.run("checkpoint", "shop", "holds-it")
    paddock.shell("shop", "rm /state/first")
    write("second")
    assert paddock.disk_used("shop") > 40 * MEGABYTE
    paddock.shell("shop", "head -c 30M /dev/urandom >/state/third", status=1)
    paddock.shell("shop", "rm /state/third")

    paddock.run("checkpoint", "shop", "--delete", "holds-it")

    assert paddock.checkpoints("shop") == []
    paddock.shell("shop", "head -c 30M /dev/urandom >/state/third")


def test_checkpoints_follow_a_rename_a_new_cap_and_a_reboot_and_go_with_the_stack(paddock):
    paddock.declare("shop", {"app": idle(init="echo first >/state/note")})
    paddock.run("checkpoint", "shop", "first")
    paddock.shell("shop", "echo second >/state/note")
    paddock.apply({SHOP: None, "stacks/store.yaml": {
        "renamed_from": "shop", "capacity": {"disk": "32M"}, "services": {"app": idle()}}})
    shut_down(paddock)
    paddock.start().sync()

    paddock.run("restore", "store", "first")

    assert note(paddock, "store") == "first"
    paddock.apply({"stacks/store.yaml": None})
    paddock.run("erase", "store")
    data = paddock.host.path(paddock.data)
    assert [*data.glob("stacks/*"), *data.glob("pool/*/*")] == []


def test_a_restore_brings_back_state_that_is_missing(paddock):
    paddock.declare("shop", {"app": idle(init="echo first >/state/note")})
    paddock.run("checkpoint", "shop", "first")
    shutil.rmtree(paddock.host.path(home_of(paddock)) / "disk/state")
    paddock.sync(status=1)
    assert "missing" in paddock.run("checkpoint", "shop", status=1).stderr

    paddock.run("restore", "shop", "first")

    assert note(paddock) == "first"
    refusal = paddock.run("restore", "shop", paddock.checkpoints("shop")[1], status=1).stderr
    assert "disk/state' is missing" in refusal
    assert note(paddock) == "first"


def test_what_cannot_be_done_is_refused_in_words_and_stops_nothing(make_paddock):
    paddock = make_paddock(storage="files").start()
    spec = {"services": {"app": idle()}, "capacity": {"disk": "32M"}}
    paddock.apply({SHOP: spec})
    paddock.shell("shop", "head -c 10M /dev/urandom >/state/big")
    paddock.run("checkpoint", "shop", "one")
    before = paddock.pids("shop")

    for arguments, status, said in [
        (["checkpoint", "shop", "one"], 1, "has a checkpoint 'one' already"),
        (["checkpoint", "shop", "../up"], 2, "cannot name a checkpoint"),
        (["checkpoint", "shop", "two", "--list"], 2, "only one of"),
        (["checkpoint", "shop", "--delete", "two"], 1, "has no checkpoint 'two'"),
        (["checkpoint", "shpo"], 1, "did you mean 'shop'"),
        (["restore", "shop", "two"], 1, "paddock checkpoint shop --list"),
        (["checkpoint", "shop", "two"], 1, "disk cap leaves room for"),
        (["restore", "shop", "one"], 1, "disk cap leaves room for"),
    ]:
        assert said in paddock.run(*arguments, status=status).stderr
    spec.update(checkpoints={"before_update": True}, env={"NEW": "1"})
    paddock.apply({SHOP: spec}, status=1)

    assert "checkpoints.before_update" in paddock.stack("shop")["reason"]
    assert (paddock.pids("shop"), paddock.checkpoints("shop")) == (before, ["one"])


def test_the_update_that_raises_the_cap_has_room_for_its_checkpoint(make_paddock):
    paddock = make_paddock(storage="files").start()
    paddock.apply({SHOP: migrating("v1", "true", capacity={"disk": "32M"})})
    paddock.shell("shop", "head -c 20M /dev/urandom >/state/big")
    paddock.apply({SHOP: migrating("v2", "true", capacity={"disk": "32M"})}, status=1)
    assert "raise 'capacity.disk'" in paddock.stack("shop")["reason"]

    paddock.apply({SHOP: migrating("v2", "true", capacity={"disk": "96M"})})

    assert (paddock.get("shop", "api"), len(paddock.checkpoints("shop"))) == ("v2", 1)


def test_a_rename_that_comes_with_a_bad_migration_can_be_undone_too(paddock):
    paddock.apply({SHOP: migrating("v1", "true")})
    renamed = migrating("v2", "rm /state/rows; exit 3", renamed_from="shop")
    paddock.apply({SHOP: None, "stacks/store.yaml": renamed}, status=1)

    command = re.search(r"'paddock (restore store \S+)'", paddock.stack("store")["reason"])[1]
    paddock.run(*command.split(), status=None)
    paddock.apply({"stacks/store.yaml": migrating("v3", "true")})

    assert paddock.shell("store", "cat /state/rows") == "rows\n"


def test_a_restore_that_cannot_succeed_leaves_a_deleted_volume_mounted(make_paddock):
    paddock = make_paddock(storage="files").start()
    paddock.declare("shop", {"app": idle(init="echo only >/state/note")}, capacity={"disk": "32M"})
    paddock.run("checkpoint", "shop", "first")
    pids, home = paddock.pids("shop"), home_of(paddock)
    (home / "disk.ext4").unlink()

    assert "disk.ext4' is missing" in paddock.run("restore", "shop", "first", status=1).stderr

    assert paddock.pids("shop") == pids
    assert (paddock.host.path(home) / "disk/state/note").read_text() == "only\n"
