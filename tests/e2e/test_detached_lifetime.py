"""What a detached command outlives, and what ends it. Each end is recorded once."""
import os
import signal

from harness import idle, images, processes, wait_until
from harness.aftermath import expect_sound_trail, kill_host
from harness.api import User
from harness.detached import Commands
from harness.own_disk import OnOwnDisk, tmpfs
from harness.stack_files import home_of

FOREVER = "echo up; exec sleep 1000"
AWAITS = "echo up; until test -e /state/go; do sleep 0.01; done; echo done; exit 3"
STOPPED = "it was stopped with its stack"


def test_it_outlives_the_reconciler_and_its_end_is_recorded_later(paddock):
    paddock.declare("shop", {"w": idle()})
    shop = Commands(paddock, "shop")
    state = paddock.host.path(paddock.data / "stacks" / paddock.stack("shop")["incarnation"]
                              / "disk/state")
    ending, lasting = shop.start(AWAITS), shop.start(FOREVER)
    shop.wait_for_output(ending, "up")
    # What `systemctl stop paddock` kills is the reconciler's control group.
    supervisors = shop.supervisors()
    assert len(supervisors) == 2
    own = set(processes.read(paddock.daemon.pid, "cgroup").splitlines())
    for pid in supervisors:
        assert not [line for line in own & set(processes.read(pid, "cgroup").splitlines())
                    if line.startswith("0::") or "name=systemd" in line]

    paddock.kill()
    (state / "go").touch()
    wait_until(lambda: len(shop.supervisors()) == 1, "the first has ended")
    paddock.start()
    assert shop.wait_for_end(ending)["exit_status"] == 3
    paddock.restart()
    assert shop.get(lasting)["state"] == "running"
    assert shop.trail(ending)[2:] == [f"detached command {ending} exited with status 3"]
    assert shop.transcript(ending)[-1]["stdout"]["head"] == "up\ndone\n"

    paddock.stop()
    kill_host(paddock)
    paddock.start().sync()
    lost = "it was lost with its supervisor, as in a reboot or when its stack is killed"
    assert shop.trail(lasting)[2:] == [f"detached command {lasting} ended: {lost}"]
    attached = paddock.run("attach", "shop", lasting, status=1)
    assert attached.stdout == "up\n" and lost in attached.stderr
    expect_sound_trail(paddock)


def test_nothing_of_it_outlasts_its_supervisor(paddock):
    paddock.declare("shop", {"w": idle()})
    shop = Commands(paddock, "shop")
    command = shop.start("setsid sleep 2000 & wait")
    wait_until(lambda: "sleep 2000" in shop.processes(), "it has started another process")
    [supervisor] = shop.supervisors()
    other = shop.start(FOREVER)

    os.kill(supervisor, signal.SIGKILL)
    wait_until(lambda: "sleep 2000" not in shop.processes(), "that process has ended")
    assert "lost with its supervisor" in shop.get(command)["cause"]
    assert shop.get(other)["state"] == "running"


def test_it_runs_on_through_changes_and_ends_with_its_stack(make_paddock):
    paddock = make_paddock(storage={"pool": "512M"}).start()
    paddock.declare("staging", {"w": idle()}, children={})
    paddock.run("up", "--parent", "staging", "--name", "mine")
    mine = Commands(paddock, "mine")

    def start():
        command = mine.start(FOREVER)
        mine.wait_for_output(command, "up")
        return command

    command, before = start(), paddock.pids("mine")
    paddock.run("restart", "mine")
    assert paddock.pids("mine") != before
    paddock.run("checkpoint", "mine", "first")
    paddock.run("fork", "mine", "--name", "copy")
    assert mine.get(command)["state"] == "running"
    assert Commands(paddock, "copy").all() == {}

    paddock.run("restore", "mine", "first")
    assert mine.get(command)["cause"] == STOPPED
    command = start()
    paddock.run("reset", "mine")
    assert mine.get(command)["cause"] == STOPPED

    command = start()
    shell = mine.start("trap '' TERM; " + FOREVER, "--terminal")
    mine.wait_for_output(shell, "up")
    paddock.run("down", "mine")
    assert mine.trail(command)[-1].endswith(f"status 143: {STOPPED}")
    assert mine.trail(shell)[-1].endswith(f"status {128 + signal.SIGHUP}: {STOPPED}")
    assert mine.transcript(command)[-1]["stdout"]["head"] == "up\n"
    wait_until(lambda: not list(mine.directory.iterdir()), "their files are gone")


def test_it_keeps_its_stack_awake_and_its_source_through_an_update(paddock):
    stack = {"sleep": "1s", "services": {"w": idle(source="app")}}
    paddock.apply({"stacks/shop.yaml": stack, "app/version": "one"})
    shop = Commands(paddock, "shop")
    paddock.wait_for_phase("shop", "sleeping")
    command = shop.start(AWAITS.replace("echo done", "cat /src/version"), "--service", "w")

    paddock.apply({"app/version": "two", "stacks/clock.yaml": {**stack, "sleep": "2s"}})
    paddock.wait_for_phase("clock", "sleeping")
    assert paddock.phase("shop") == "ready"
    assert paddock.shell("shop", "touch /state/go; cat /src/version", service="w") == "two"
    shop.wait_for_end(command)
    assert shop.output(command)["output"] == "up\none"
    paddock.wait_for_phase("shop", "sleeping")


def test_it_keeps_only_its_own_source_and_no_other_commands_leftovers(paddock, spawn):
    paddock.apply({"stacks/shop.yaml": {"services": {"w": idle(source="app")}}, "app/version": "1"})
    shop = Commands(paddock, "shop")
    command = shop.start(FOREVER, "--service", "w")
    caller = spawn(paddock.argv("exec", "shop", "--", "sh", "-c", "setsid sleep 2000 & wait"),
                   env=paddock.env)
    wait_until(lambda: "sleep 2000" in shop.processes(), "another command has started a process")
    [keeper] = processes.children(caller.pid)
    os.kill(keeper, signal.SIGKILL)
    assert caller.wait() == 1 and "sleep 2000" in shop.processes()

    for version in "23":
        paddock.apply({"app/version": version})
    copies = paddock.host.path(home_of(paddock) / "disk/src").glob("*/version")
    assert sorted(path.read_text() for path in copies) == ["1", "3"]
    assert "sleep 2000" not in shop.processes()
    assert shop.get(command)["state"] == "running"


def test_it_ends_when_the_files_of_its_image_are_replaced(paddock, registry):
    old, new = [registry.push(f"app:{tag}", images.busybox().plus({"/tag": tag})) for tag in "12"]
    paddock.declare("shop", {"w": idle(image=old)})
    shop = Commands(paddock, "shop")
    plain, first = shop.start(FOREVER), shop.start(FOREVER, "--service", "w")
    paddock.declare("shop", {"w": idle(image=old), "more": idle()})
    assert shop.get(first)["state"] == "running"

    paddock.declare("shop", {"w": idle(image=new)})
    assert shop.wait_for_end(first)["cause"] == "the files of its image were replaced"
    assert shop.get(plain)["state"] == "running"


def test_it_runs_on_and_keeps_its_output_on_a_full_disk(scratch, repo, spawn, cleanup):
    size = 32 << 20
    paddock = OnOwnDisk(scratch / "a", repo, spawn, tmpfs(size), "data/commands")
    cleanup.callback(paddock.close)
    paddock.start().declare("shop", {"w": idle()})
    shop = Commands(paddock, "shop")
    command = shop.start(AWAITS.replace("echo done", "seq 300000"))

    paddock.fill_up(size)
    assert "No space left" in paddock.run("exec", "shop", "-d", "--", "true", status=1).stderr
    paddock.exec("shop", "touch", "/state/go")
    assert shop.wait_for_end(command)["exit_status"] == 3
    assert shop.output(command)["output"].endswith("299999\n300000\n")
    assert [path.name for path in (paddock.disk / "v1").iterdir()] == [command]


def test_it_ends_on_time_with_the_reconciler_dead(paddock):
    paddock.declare("shop", {"w": idle()}, ttl="8s")
    shop = Commands(paddock, "shop")
    command = shop.start(FOREVER)
    paddock.kill()
    wait_until(lambda: not shop.supervisors() and not shop.processes(), "nothing of it runs")
    paddock.start()
    assert shop.trail(command)[-1].endswith("it was stopped because its stack expired")


def test_it_is_killed_when_it_loses_root_a_secret_or_its_key(make_paddock, scratch):
    paddock = make_paddock(secrets_dir=str(scratch / "vault")).start()
    paddock.declare("staging", {"w": idle()}, children={"root": True})
    paddock.run("up", "--parent", "staging", "--name", "mine")
    mine = Commands(paddock, "mine")
    plain, root = mine.start(FOREVER), mine.start(FOREVER, "--root")
    keys = {name: User(paddock, PADDOCK_API_KEY=paddock.key(name, "--admin", *options))
            for name, options in [("revoked", []), ("brief", ["--expires", "4s"])]}
    brief, revoked = [Commands(paddock, "mine", keys[name].run).start(FOREVER)
                      for name in ("brief", "revoked")]

    paddock.run("key", "revoke", "revoked")
    for command in (revoked, brief):
        assert "the key that started it" in mine.wait_for_end(command)["cause"]
    assert mine.get(root)["state"] == "running"
    paddock.declare("staging", {"w": idle()}, children={})
    assert mine.wait_for_end(root)["cause"] == "it ran as root, which is no longer allowed"
    assert mine.get(plain)["state"] == "running"
    assert "allows no root" in paddock.run("exec", "mine", "-d", "--root", "--", "true",
                                           status=1).stderr

    for name in ("KEY", "PROXY"):
        paddock.run("secret", "set", "shop", name, input=f"value of {name}")
    paddock.declare("shop", {"w": idle()}, secrets={"KEY": "host", "PROXY": "optional"})
    shop = Commands(paddock, "shop")
    command = shop.start(FOREVER)
    (scratch / "vault/shop/PROXY").unlink()
    paddock.run("restart", "shop")
    assert shop.wait_for_end(command)["cause"] == "it had secret 'PROXY', which was withdrawn"
    command = shop.start(FOREVER)
    paddock.declare("shop", {"w": idle()})
    assert shop.get(command)["cause"] == STOPPED
