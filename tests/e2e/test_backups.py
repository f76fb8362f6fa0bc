"""Backups with the real restic, and restores from them."""
import os
import re
import shutil
import signal
import subprocess

import pytest

from harness import idle, processes, wait_until
from harness.aftermath import expect_sound_trail
from harness.bank import bank, sql, start_load, transactions
from harness.own_disk import OnOwnDisk, tmpfs
from harness.stack_files import shut_down

MEGABYTE = 1 << 20
NOTED = {"app": idle(init="echo first >/state/note")}


@pytest.fixture
def paddock(make_paddock, restic):
    paddock = make_paddock(backup=restic.config).start()
    paddock.declare("shop", NOTED)
    return paddock


def metric(paddock, name, stack="shop"):
    text = paddock.http("/metrics").text
    return float(re.search(rf'^paddock_{name}{{stack="{stack}"}} (.+)', text, re.MULTILINE)[1])


def ids(paddock, *stack):
    return [backup["id"] for backup in paddock.json("backup", "list", *stack)["backups"]]


def lose_everything(paddock):
    shut_down(paddock)
    shutil.rmtree(paddock.data)


def test_a_backup_under_load_serves_the_same_rows_on_a_new_host(
        make_paddock, storage, restic, spawn):
    old = make_paddock("old", backup=restic.config, storage=storage).start()
    old.apply({"stacks/bank.yaml": bank()})
    sql(old, "bank", "create table mine as select md5(random()::text) from generate_series(1, 9)")
    rows, password = sql(old, "bank", "table mine"), old.shell("bank", "echo $PASSWORD")
    start_load(old, spawn, "bank")
    before, pids = transactions(old, "bank"), old.pids("bank")

    old.run("backup", "run", "bank")

    after = transactions(old, "bank")
    assert old.pids("bank") == pids
    lose_everything(old)
    new = make_paddock("new", backup=restic.config, storage=storage).start()
    new.sync()
    new.run("backup", "restore", "bank")
    assert sql(new, "bank", "table mine") == rows
    assert before <= transactions(new, "bank") <= after
    assert new.shell("bank", "echo $PASSWORD") == password
    assert restic.run("dump", "latest", "/secrets/state/PASSWORD") == password.strip()
    assert "no errors" in restic.run("check")
    data = new.host.path(new.data)
    wait_until(lambda: not [*data.glob("copies/*"), *data.glob("pool/copies/*")], "no copy is left")


def test_a_host_comes_back_with_its_keys_and_records_and_then_its_stacks(
        make_paddock, storage, restic):
    paddock = make_paddock(backup=restic.config, storage=storage).start()
    paddock.declare("shop", {"app": idle(user="root")}, capacity={"disk": "32M"})
    paddock.run("exec", "shop", "--root", "--", "install", "-o", "70", "/bin/true", "/state/file")
    key, signer = paddock.key("ci", "--admin"), paddock.run("audit", "key").stdout
    paddock.run("backup", "run", "shop")
    paddock.run("backup", "run", "--host")
    paddock.declare("later", NOTED)
    restore = ["backup", "restore", "--host", "--config", paddock.config_file]
    assert "keys and records of its own" in paddock.run(*restore, status=1).stderr
    lose_everything(paddock)

    paddock.run(*restore)

    paddock.start().sync(status=1)
    assert all("is missing" in stack["reason"] for stack in paddock.stacks().values())
    refusal = paddock.run("backup", "restore", "later", status=1).stderr
    assert "no backup of stack 'later'" in refusal
    paddock.run("recreate", "later")
    paddock.run("backup", "restore", "shop", env={**paddock.env, "PADDOCK_API_KEY": key})
    assert paddock.run("exec", "shop", "--root", "--", "stat", "-c", "%u", "/state/file").stdout \
        == "70\n"
    assert paddock.run("audit", "key").stdout == signer
    assert paddock.status()["errors"] == []
    expect_sound_trail(paddock)
    # The entries that were lost with the host are no tampering, but a later loss is.
    transcript = paddock.restart().json("transcript", "shop")
    assert transcript["entries"][0]["index"] == transcript["dropped"] + 1 > 1
    assert any("stat" in entry.get("argv", []) for entry in transcript["entries"])
    shutil.rmtree(paddock.data / "transcripts")
    assert "missing" in paddock.restart().run("transcript", "shop", status=1).stderr


def test_keep_removes_only_the_stacks_own_oldest_and_an_id_chooses_one(paddock, restic):
    paddock.declare("shop", NOTED, backup={"keep": 2})
    paddock.declare("blog", NOTED)
    paddock.run("backup", "run", "blog")
    for text in ("one", "two", "three"):
        paddock.shell("shop", f"echo {text} >/state/note")
        paddock.run("backup", "run", "shop")

    older, _ = ids(paddock, "shop")
    assert len(restic.snapshots()) == 3
    paddock.run("backup", "restore", "shop", older)
    assert paddock.shell("shop", "cat /state/note") == "two\n"
    paddock.run("restore", "shop", *paddock.checkpoints("shop"))
    assert paddock.shell("shop", "cat /state/note") == "three\n"
    assert "no backup 'cafe'" in paddock.run("backup", "restore", "shop", "cafe", status=1).stderr

    # The backups of a stack that has started empty must not push out those with its data.
    paddock.apply({"stacks/shop.yaml": None})
    paddock.run("erase", "shop")
    paddock.declare("shop", NOTED, backup={"keep": 1})
    paddock.run("backup", "run", "shop")
    _, with_data, empty = ids(paddock, "shop")
    assert re.search(f"give an id: {empty} .* {with_data} ",
                     paddock.run("backup", "restore", "shop", status=1).stderr)


def test_a_wrong_password_and_a_missing_repository_are_told_and_lose_nothing(paddock, restic):
    restic.remove()
    assert "is missing" in paddock.run("backup", "list", status=1).stderr
    paddock.run("backup", "run", "shop")
    assert metric(paddock, "backup_last_success_timestamp_seconds") > 0
    pids = paddock.pids("shop")

    def expect(said):
        for command in ("run", "restore", "list"):
            assert said in paddock.run("backup", command, "shop", status=1).stderr
        assert said in paddock.stack("shop")["backup"]["failure"]
        assert re.search(f"backup of stack shop has failed: .*{said}", paddock.run("status").stdout)
        assert metric(paddock, "backup_failed") == 1

    restic.password_file.write_text("a wrong one")
    expect("does not open the backup repository")
    restic.password_file.unlink()
    expect("password file")
    restic.password_file.write_text(restic.PASSWORD)
    restic.repository.rename(restic.repository.with_name("away"))
    expect("repository is missing")
    assert not restic.repository.exists()
    restic.repository.with_name("away").rename(restic.repository)

    paddock.run("backup", "run", "shop")
    assert (len(ids(paddock)), metric(paddock, "backup_failed")) == (2, 0)
    assert (paddock.phase("shop"), paddock.pids("shop")) == ("ready", pids)
    assert not paddock.traces_of(restic.PASSWORD)


def test_a_full_repository_is_told_and_keeps_the_earlier_backup(
        scratch, repo, spawn, cleanup, restic):
    size = 8 * MEGABYTE
    paddock = OnOwnDisk(scratch / "a", repo, spawn, tmpfs(size), "backups", backup={
        **restic.config, "repository": str(scratch / "a/backups/repository")})
    cleanup.callback(paddock.close)
    paddock.start().declare("shop", NOTED, backup={"keep": 1})
    paddock.run("backup", "run", "shop")
    assert shutil.disk_usage(paddock.disk).total == size
    paddock.shell("shop", "head -c 16M /dev/urandom >/state/big; echo second >/state/note")

    assert "disk full" in paddock.run("backup", "run", "shop", status=1).stderr

    paddock.run("backup", "restore", "shop")
    assert paddock.shell("shop", "cat /state/*") == "first\n"


def test_a_restic_that_is_killed_midway_loses_nothing_and_blocks_nothing(paddock, restic, spawn):
    paddock.declare("shop", NOTED, backup={"keep": 2})
    paddock.run("backup", "run", "shop")
    # restic reads the holes too, which keeps it busy.
    paddock.shell("shop", "truncate -s 200G /state/slow")
    backup = spawn(paddock.argv("backup", "run", "shop"), env=paddock.env, stderr=subprocess.PIPE,
                   text=True)

    def restic_at_work():
        return [pid for worker in processes.children(paddock.daemon.pid)
                for pid, words in processes.children(worker).items()
                if words[:2] == ["restic", "backup"] and os.listdir(restic.repository / "locks")]

    [pid] = wait_until(restic_at_work, "restic has locked the repository")
    os.kill(pid, signal.SIGSTOP)
    # A restore waits behind it, and whoever asked for that gives up.
    with pytest.raises(subprocess.TimeoutExpired):
        subprocess.run(paddock.argv("backup", "restore", "shop"), env=paddock.env, timeout=2)
    paddock.declare("shop", NOTED, backup={"keep": 2}, env={"UPDATED": "meanwhile"})
    os.kill(pid, signal.SIGKILL)

    assert backup.wait() == 1 and "restic was killed" in backup.stderr.read()
    paddock.shell("shop", "rm /state/slow")
    for _ in range(2):
        paddock.run("backup", "run", "shop")
    assert len(ids(paddock)) == 2 and "no errors" in restic.run("check")
    assert "restore ok" not in paddock.actions("shop")


def test_a_backup_that_does_not_fit_is_not_fetched(make_paddock, restic):
    paddock = make_paddock(backup=restic.config, storage={"pool": "256M"}).start()
    paddock.declare("shop", {"app": idle(init="truncate -s 200M /state/zeros")})
    paddock.run("backup", "run", "shop")

    assert "a restore needs twice that" in paddock.run("backup", "restore", "shop", status=1).stderr


def test_a_schedule_runs_by_itself_and_shows_when_it_is_overdue(make_paddock, restic):
    restic.remove()
    every_minute = {"schedule": "* * * * *"}
    paddock = make_paddock(backup={**restic.config, **every_minute}).start()
    without = make_paddock("without").start()
    paddock.declare("shop", NOTED, backup=every_minute, children={"max": 1})
    paddock.run("up", "--parent", "shop", "--name", "kid")
    without.sync()
    assert "no repository" in without.stack("shop")["backup"]["failure"]

    def succeeded():
        status = paddock.status()
        return all(owner["backup"]["succeeded_at"] for owner in (status, status["stacks"][1]))

    wait_until(succeeded, "the stack and the host are backed up", 200, 2)
    assert {backup["stack"] for backup in paddock.json("backup", "list")["backups"]} == {
        None, "shop"}
    assert paddock.stack("kid")["backup"] is None
    wait_until(lambda: metric(without, "backup_overdue"), "the other host's is overdue", 200, 2)
    assert "backup of stack shop is overdue" in without.run("status").stdout
    assert metric(paddock, "backup_failed", "") == 0


def test_only_stacks_of_the_main_branch_that_are_no_children_have_backups(make_paddock, restic):
    restic.remove()
    paddock = make_paddock(backup=restic.config, children={"max": 1}).start()
    paddock.declare("shop", NOTED, children={"max": 1})
    paddock.run("up", "--parent", "shop", "--name", "kid")
    wish = "backup: {schedule: '* * * * *'}"

    for command in ("run", "restore"):
        assert "has no backups" in paddock.run("backup", command, "kid", status=1).stderr
    assert "a child cannot have 'backup'" in paddock.run(
        "up", "-", input=f"{{parent: shop, {wish}}}", status=1).stderr
    assert "only for stacks of the main branch" in paddock.run(
        "up", "-", input=f"{{services: {{a: {{command: x}}}}, {wish}}}", status=1).stderr
    assert not restic.repository.exists()


def test_the_env_file_reaches_restic_and_none_of_its_values_an_error(make_paddock, restic, scratch):
    env_file = scratch / "env"
    paddock = make_paddock(backup={**restic.config, "env_file": str(env_file)}).start()
    paddock.declare("shop", NOTED)

    def run_with(text, status):
        env_file.write_bytes(text.encode())
        return paddock.run("backup", "run", "shop", status=status).stderr

    assert f"line 2 of '{env_file}'" in (said := run_with("# keys\nhunter22\n", 1))
    assert "***" in (also := run_with("RESTIC_PASSWORD_COMMAND=hunter22\nWORD=mutually\n", 1))
    run_with(f'\ufeffexport RESTIC_CACHE_DIR="{scratch}/a cache"\r\n\r\n', 0)

    assert (scratch / "a cache").exists()
    assert "hunter22" not in said + also and not paddock.traces_of("hunter22")
