"""After a power cut, a full disk or a restore from backup, the local records are enough."""
import datetime
import shutil
import subprocess
import time

import jwt
import pytest

from harness import Paddock, fetch, idle, processes, store, wait_until, web
from harness.aftermath import expect_sound_trail, kill_host
from harness.git_server import GitServer

MEGABYTE = 1 << 20


def declare_family(paddock):
    """A parent and a child, each with data of its own. Returns what has to last."""
    paddock.declare("shop", {"db": store(init="echo init >>/state/runs"), "api": web("open")},
                    children={"state": True})
    paddock.apply({"stacks/kid.yaml": {"parent": "shop", "capacity": {"disk": "64M"}}})
    for name in ("shop", "kid"):
        paddock.shell(name, f"echo {name} >>/state/runs")
    return keepsakes(paddock)


def keepsakes(paddock):
    """Writing shows that the files still belong to the stack."""
    script = "touch /state/runs && cat /state/runs /run/paddock/jwt.secret && id -u"
    return {name: (paddock.shell(name, script), url, fetch(url).text)
            for name in ("shop", "kid") for url in [paddock.url(name, "api")]}


def local_actions(paddock, stack=None):
    """From the host's own copy of the trail, oldest first."""
    return [f"{entry['action']} {entry['result']}"
            for entry in reversed(paddock.json("audit", "log", *filter(None, [stack])))]


def power_cut(paddock):
    paddock.kill()
    kill_host(paddock)


@pytest.mark.parametrize("cut", [kill_host, power_cut], ids=["reconciler-up", "reconciler-down"])
def test_a_family_comes_back_as_it_was_with_the_remote_unreachable(paddock, repo, cut):
    before = declare_family(paddock)
    token = paddock.json("token", "mint", "kid")["token"]
    repo.remote.rename(repo.remote.with_name("away"))

    cut(paddock)
    if paddock.daemon.poll() is not None:
        paddock.start()
    paddock.sync(status=1)

    assert local_actions(paddock, "kid")[-2:] == ["repair started", "repair ok"]
    assert keepsakes(paddock) == before
    jwt.decode(token, paddock.shell("kid", "cat /run/paddock/jwt.secret"), algorithms=["HS256"])


def test_what_expired_during_an_outage_never_starts(paddock, repo):
    paddock.declare("brief", {"mailer": idle()}, ttl="8s")
    expires = datetime.datetime.fromisoformat(paddock.stack("brief")["expires"]).timestamp()
    power_cut(paddock)
    repo.remote.rename(repo.remote.with_name("away"))
    wait_until(lambda: time.time() >= expires, "its time is up")
    passed = len(paddock.failpoints.trace())

    paddock.start().wait_for_phase("brief", "expired")

    assert not [name for name in paddock.failpoints.trace()[passed:] if "converge" in name]
    assert list((paddock.data / "stacks").iterdir()) == []


@pytest.mark.parametrize("key, service", [("command", {"type": "job"}), ("init", idle())])
def test_a_run_cut_short_by_a_power_cut_is_reported_and_not_repeated(paddock, repo, key, service):
    script = "echo ran >>/state/runs; mkdir /state/first || exit 0; echo hanging; sleep infinity"
    repo.merge({"stacks/shop.yaml": {"services": {"migrate": {**service, key: script}}}})
    paddock.wait_for_phase("shop", "provisioning")
    paddock.wait_for_log("shop", "hanging")

    power_cut(paddock)
    paddock.start().sync(status=1)
    paddock.sync(status=1)

    assert "was interrupted; run 'paddock sync --retry'" in paddock.stack("shop")["reason"]
    assert paddock.shell("shop", "cat /state/runs") == "ran\n"
    paddock.sync("--retry")
    assert paddock.shell("shop", "cat /state/runs") == "ran\nran\n"


def test_lock_files_that_a_crash_left_in_the_repository_are_cleared(paddock):
    paddock.declare("shop", {"api": web("old")})
    paddock.kill()
    mirror = paddock.data / "repo.git"
    refs = [path for path in (mirror / "refs").rglob("*") if path.is_file()]
    for path in [*refs, mirror / "packed-refs", mirror / "config", mirror / "HEAD"]:
        path.with_name(path.name + ".lock").touch()

    paddock.start().declare("shop", {"api": web("new")})

    assert paddock.get("shop", "api") == "new"
    assert list(mirror.rglob("*.lock")) == []
    expect_sound_trail(paddock)


def test_expiry_goes_on_while_the_remote_hangs(make_paddock, repo, cleanup):
    server = cleanup.enter_context(GitServer(repo))
    paddock = make_paddock(repo=server.url, interval="1s").start()
    repo.write({"stacks/shop.yaml": {"services": {"mailer": idle()}}})
    paddock.declare("brief", {"mailer": idle()}, ttl="8s")
    server.mood = "hang"
    wait_until(server.holding.is_set, "a fetch hangs")
    paddock.wait_for_phase("brief", "expired")
    assert paddock.phase("shop") == "ready"
    server.recover()


def test_a_service_that_ignores_sigterm_delays_a_teardown_but_cannot_prevent_it(paddock):
    deaf = {"command": "trap '' TERM; setsid sleep infinity & exec sleep infinity"}
    paddock.declare("shop", {"deaf": deaf}, children={"defaults": {"services": {"deaf": idle()}}})
    paddock.apply({"stacks/kid.yaml": {"parent": "shop"}})
    user = processes.user_of(paddock.pids("shop")["deaf"][0])
    pids = [pid for pid in paddock.host.pids() if processes.user_of(pid) == user]
    assert [processes.read(pid, "comm") for pid in pids].count("sleep\n") == 2

    paddock.apply({"stacks/shop.yaml": None, "stacks/kid.yaml": None})

    assert not any(map(processes.is_alive, pids))
    assert [entry.subject for entry in paddock.audit()][-4:] == [
        "destroy kid: started", "destroy kid: ok", "destroy shop: started", "destroy shop: ok"]


def test_a_backup_brings_a_host_back_with_its_data_and_its_trail(paddock, scratch):
    before = declare_family(paddock)
    archive = scratch / "backup.tar"
    # As docs/backups.md gives them.
    tar = ["tar", "--numeric-owner", "--xattrs", "--xattrs-include=*", "-C", paddock.data.parent]
    paddock.run("shutdown")
    paddock.daemon.wait()
    processes.run([*tar, "--sparse", "-cf", archive, paddock.data.name])
    shutil.rmtree(paddock.data)

    processes.run([*tar, "-xpf", archive])
    paddock.start().sync()

    assert keepsakes(paddock) == before
    [image] = paddock.data.glob("stacks/*/disk.ext4")
    assert image.stat().st_blocks * 512 < image.stat().st_size / 2
    expect_sound_trail(paddock)


def test_a_lost_key_is_refused_and_a_lost_trail_deletes_no_data(paddock, repo):
    paddock.declare("shop", {"db": store(init="echo precious >/state/note")})
    paddock.run("shutdown")
    paddock.daemon.wait()
    [note] = paddock.data.glob("stacks/*/disk/state/note")
    key, mirror = paddock.data / "keys/audit.pem", paddock.data / "repo.git"

    aside = key.rename(paddock.directory / "key")
    assert "is missing" in paddock.run("serve", "--config", paddock.config_file, status=1).stderr
    aside.rename(key)

    # The remote's copy of the trail takes the place of a lost one, as docs/operations.md tells.
    shutil.rmtree(mirror)
    branch = f"refs/heads/{paddock.audit_branch}"
    repo.git("init", "-q", "--bare", mirror)
    repo.git("-C", mirror, "fetch", "-q", repo.remote, f"{branch}:{branch}")
    paddock.start().sync()
    assert paddock.shell("shop", "cat /state/note") == "precious\n"

    paddock.run("shutdown")
    paddock.daemon.wait()
    shutil.rmtree(mirror)
    paddock.start().sync()
    assert paddock.status()["unrecorded"] == [str(note.parents[2])]
    assert note.read_text() == "precious\n"


class Cramped(Paddock):
    """Its data directory is a small file system, which only its own mount namespace has."""
    SIZE = 96 * MEGABYTE

    def __init__(self, directory, repo, spawn):
        super().__init__(directory, repo, {})
        self.data.mkdir()
        script = f'mount -t tmpfs -o size={self.SIZE},mode=711 none "$1" && echo && exec sleep 1d'
        self.holder = spawn(["unshare", "--mount", "sh", "-c", script, "sh", self.data],
                            stdout=subprocess.PIPE)
        assert self.holder.stdout.readline()
        self.inside = type(directory)(f"/proc/{self.holder.pid}/root{self.data}")
        self.socket = self.inside / self.socket.name

    def argv(self, *arguments):
        return ["nsenter", f"--mount=/proc/{self.holder.pid}/ns/mnt", *super().argv(*arguments)]

    def fill(self):
        assert shutil.disk_usage(self.inside).total == self.SIZE
        with pytest.raises(OSError, match="No space left"):
            (self.inside / "filler").write_bytes(bytes(self.SIZE))

    def make_room(self):
        (self.inside / "filler").unlink()

    def troubles(self):
        return {error["kind"]: error["message"] for error in self.status()["errors"]}


@pytest.fixture
def cramped(scratch, repo, spawn, cleanup):
    paddock = Cramped(scratch / "a", repo, spawn)
    cleanup.callback(paddock.close)
    paddock.start().declare("shop", {"one": idle(), "two": idle()})
    return paddock


def test_on_a_full_disk_a_stop_happens_and_a_start_waits_for_its_record(cramped, repo, spawn):
    cramped.run("service", "stop", "shop", "two")
    cramped.sync()
    recorded = local_actions(cramped)
    cramped.fill()

    cramped.run("service", "stop", "shop", "one")
    start = spawn(cramped.argv("service", "start", "shop", "two"), env=cramped.env)
    wait_until(lambda: cramped.stack("shop")["activity"], "the start is queued")
    repo.merge({"stacks/new.yaml": {"services": {"mailer": idle()}}})
    cramped.sync(status=1)
    cramped.exec("shop", "true", status=1)

    assert "No space left" in cramped.troubles()["record"]
    assert cramped.pids("shop") == {"one": [], "two": []}
    assert not [unit for unit in cramped.host.units() if "new" in unit]
    assert local_actions(cramped) == recorded

    cramped.make_room()
    assert start.wait() == 0
    cramped.sync()
    assert cramped.actions("shop").count("service ok") == 3
    assert cramped.phase("new") == "ready"
    expect_sound_trail(cramped)


@pytest.mark.parametrize("reboot", [False, True], ids=["running", "after-a-reboot"])
def test_on_a_full_disk_a_stack_expires_and_that_is_recorded_later(cramped, reboot):
    cramped.declare("brief", {"mailer": idle()}, ttl="8s")
    [pid] = cramped.pids("brief")["mailer"]
    if reboot:
        power_cut(cramped)
    cramped.fill()
    if reboot:
        cramped.start()
    cramped.wait_for_phase("brief", "expired")
    assert not processes.is_alive(pid)

    cramped.make_room()
    cramped.sync()
    assert cramped.actions("brief")[-2:] == ["expire started", "expire ok"]
    assert cramped.phase("shop") == "ready"
    expect_sound_trail(cramped)


def test_on_a_full_disk_a_shutdown_happens_and_loses_no_record(cramped):
    cramped.fill()
    cramped.run("service", "stop", "shop", "one")
    cramped.run("shutdown")
    assert not processes.is_alive(cramped.host.pid)
    cramped.daemon.wait()

    cramped.make_room()
    cramped.start().sync()
    assert cramped.actions()[2:6] == [
        "service started", "service ok", "shutdown started", "shutdown ok"]
    assert cramped.pids("shop")["one"] == []
    expect_sound_trail(cramped)
