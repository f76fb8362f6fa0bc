"""A host that the released version has filled is taken over whole by this build."""
import os
import signal

import pytest
import yaml

from harness import PROGRAM, PROJECT, idle, processes, store, wait_until, web
from harness.aftermath import expect_sound_trail, kill_host
from harness.stack_files import home_of
from harness.terminal import Terminal

RELEASED = PROJECT / os.environ.get("PADDOCK_RELEASED", "build/released") / "paddock"
MEGABYTE = 1 << 20
RUNNING = ("shop", "capped", "copy", "trial")
ROWS = {"shop": "shop\nlater\n", "capped": "capped\n", "copy": "shop\ncopy\n",
        "trial": "shop\ntrial\n"}
SECRETS = "printenv PASSWORD && cd /run/paddock && grep '' jwt.secret secrets/*"


def shop(text="shop"):
    return {
        "source": "app",
        "secrets": {"PASSWORD": "state", "SESSION": "generate"},
        "services": {
            "db": store(init="echo init >>/state/runs"),
            "migrate": {"type": "job", "command": "echo job >>/state/runs", "after": ["db"]},
            "api": web(text, after=["migrate"]),
            "mailer": idle(replicas=2),
            "report": {"type": "cron", "command": "true", "schedule": "0 3 1 1 *"},
            "site": {"type": "static", "port": 8080},
        },
        "children": {"state": True, "max_ttl": "3h"},
    }


CAPPED = {
    "capacity": {"disk": "64M", "memory": "128M", "tasks": 64},
    "secrets": {"PASSWORD": "state", "LICENCE": "host"},
    "services": {"api": web("capped"), "db": store(init="echo init >>/state/runs")},
}
ARCHIVE = {"secrets": {"PASSWORD": "state"},
           "services": {"db": store(init="echo init >>/state/runs")}}
REQUEST = {"parent": "shop", "ttl": "2h", "env": {"MODE": "asked for"}}


def run_with(paddock, program):
    """From now on the host's commands, and its next reconciler, are this program."""
    paddock.argv = lambda *arguments: [str(word) for word in (program, *arguments)]


def kept_until(paddock):
    return {kept["name"]: kept["kept_until"] for kept in paddock.status()["removed"]}


def lasting_facts(paddock):
    """What neither an upgrade nor a reboot may change."""
    stacks = paddock.stacks()
    assert {name: stack["phase"] for name, stack in stacks.items()} == dict.fromkeys(
        RUNNING, "ready")
    return {name: {
        **{key: stack[key] for key in ("incarnation", "parent", "expires")},
        "secrets": paddock.shell(name, SECRETS),
        "runs": paddock.shell(name, "cat /state/runs"),
        "urls": {service["name"]: service.get("url") for service in stack["services"]},
    } for name, stack in stacks.items()}


class ReleasedHost:
    """Fills a host with the released version, and remembers what it then held."""

    def __init__(self, paddock):
        self.paddock = paddock
        self._fill()
        self.facts = lasting_facts(paddock)
        self.pids = {name: paddock.pids(name) for name in RUNNING}
        self.archive_kept_until = kept_until(paddock)["archive"]
        self.token = paddock.run("token", "mint", "shop").stdout.strip()
        self.signer = paddock.run("audit", "key").stdout
        paddock.sync()
        self.trail = paddock.audit()

    def _fill(self):
        paddock = self.paddock
        paddock.apply({"app/index.html": "merged\n", "stacks/shop.yaml": shop("first"),
                       "stacks/capped.yaml": CAPPED, "stacks/archive.yaml": ARCHIVE})
        for name in ("shop", "capped", "archive"):
            paddock.shell(name, f"echo {name} >/state/rows")
        self.archive_password = paddock.shell("archive", "printenv PASSWORD")
        paddock.apply({"stacks/shop.yaml": shop(), "stacks/archive.yaml": None})
        paddock.apply({"stacks/copy.yaml": {"parent": "shop", "ttl": "2h"}})

        self.key = paddock.key("agent", "--parent", "shop")
        self.as_agent("up", "-", "--name", "trial", input=yaml.safe_dump(REQUEST))
        for name, row in (("copy", "copy"), ("trial", "trial"), ("shop", "later")):
            paddock.shell(name, f"echo {row} >>/state/rows")
        paddock.shell("trial", "echo edited >/src/index.html")

    def as_agent(self, *arguments, **options):
        env = {**self.paddock.env, "PADDOCK_API_KEY": self.key}
        return self.paddock.run(*arguments, env=env, **options).stdout

    def news(self):
        """The records that the trail has gained. The older ones must be as they were."""
        trail = self.paddock.audit()
        assert trail[:len(self.trail)] == self.trail
        return trail[len(self.trail):]

    def expect_everything_whole(self):
        paddock = self.paddock
        assert lasting_facts(paddock) == self.facts
        assert {name: paddock.shell(name, "cat /state/rows") for name in RUNNING} == ROWS
        assert {name: paddock.get(name, "api") for name in RUNNING} == {
            **dict.fromkeys(RUNNING, "shop"), "capped": "capped"}
        assert int(paddock.shell("capped", "df -B1 --output=size /state | tail -1")) < 64 * MEGABYTE
        assert kept_until(paddock) == {"archive": self.archive_kept_until}
        paddock.run("token", "verify", "shop", input=self.token)

        assert self.as_agent("exec", "trial", "--", "printenv", "MODE") == "asked for\n"
        assert "+edited" in self.as_agent("diff", "trial")
        self.as_agent("exec", "shop", "--", "true", status=1)

        assert paddock.run("audit", "key").stdout == self.signer
        assert {entry["Result"] for entry in self.news()} <= {"started", "ok"}
        expect_sound_trail(paddock)

    def expect_further_changes_to_work(self):
        paddock = self.paddock
        paddock.apply({"stacks/shop.yaml": shop("next"), "stacks/archive.yaml": ARCHIVE,
                       "stacks/copy.yaml": None})
        assert paddock.get("shop", "api") == "next"
        assert paddock.shell("shop", "cat /state/rows") == ROWS["shop"]
        assert paddock.shell("archive", "cat /state/rows /state/runs") == "archive\ninit\n"
        assert paddock.shell("archive", "printenv PASSWORD") == self.archive_password

        self.as_agent("renew", "trial")
        assert self.as_agent("exec", "trial", "--", "printenv", "MODE") == "asked for\n"
        self.as_agent("down", "trial")
        assert set(paddock.stacks()) == {"shop", "capped", "archive"}
        expect_sound_trail(paddock)


@pytest.fixture
def released_program():
    if not RELEASED.exists():
        reason = f"there is no {RELEASED}; 'make released' builds it from the Git history"
        if os.environ.get("CI") == "true":
            pytest.fail(reason, pytrace=False)
        pytest.skip(reason)
    return RELEASED


@pytest.fixture
def released(make_paddock, scratch, released_program):
    licence = scratch / "secrets/capped/LICENCE"
    licence.parent.mkdir(parents=True)
    licence.write_text("from the operator\n")
    paddock = make_paddock(secrets_dir=str(scratch / "secrets"))
    run_with(paddock, released_program)
    return ReleasedHost(paddock.start())


def start_this_build(paddock):
    run_with(paddock, PROGRAM)
    paddock.start().sync()
    assert os.path.samefile(f"/proc/{paddock.daemon.pid}/exe",
                            PROGRAM.parent / "libexec/paddock-reconciler")


def test_running_stacks_are_restarted_one_at_a_time_and_outlive_a_power_cut(released):
    paddock = released.paddock
    paddock.stop()

    start_this_build(paddock)

    moves = [entry for entry in released.news() if entry["Stack"]]
    assert [f"{entry['Action']} {entry['Result']}" for entry in moves] == (
        ["repair started", "repair ok"] * len(RUNNING))
    assert sorted(entry["Stack"] for entry in moves[::2]) == sorted(RUNNING)
    assert all("in the sandbox of this version" in entry.body for entry in moves[::2])
    released.expect_everything_whole()
    assert not any(processes.is_alive(pid) for services in released.pids.values()
                   for pids in services.values() for pid in pids)
    assert not [thing for thing in paddock.host.footprint()
                if "network@" in thing.partition("unit ")[2] or thing.endswith("-template.conf")]

    paddock.stop()
    kill_host(paddock)
    start_this_build(paddock)

    released.expect_everything_whole()
    released.expect_further_changes_to_work()


def test_a_stack_serves_and_is_restarted_by_systemd_until_its_turn(make_paddock, released_program):
    paddock = make_paddock()
    run_with(paddock, released_program)
    paddock.start().apply({f"stacks/{name}.yaml": {"services": {"api": web(name)}}
                           for name in ("first", "second")})
    [before] = paddock.pids("second")["api"]
    paddock.stop()
    run_with(paddock, PROGRAM)
    paddock.failpoints.pause_at("destroy.sandbox-removed")
    paddock.start().failpoints.wait_for("destroy.sandbox-removed")

    assert paddock.pids("second")["api"] == [before]
    assert "has not been restarted since" in paddock.exec("second", "true", status=1).stderr
    os.kill(before, signal.SIGKILL)
    [again] = wait_until(lambda: set(paddock.pids("second")["api"]) - {before}, "it is back")
    wait_until(lambda: "busybox" in processes.read(again, "comm"), "it is the server")
    assert processes.user_of(again) != 0 and processes.status_field(again, "Seccomp") == ["2"]
    assert paddock.get("second", "api") == "second"
    assert "=none" in paddock.host.systemctl("show", "-pNotifyAccess", "paddock-web@second:api")

    paddock.failpoints.disarm()
    paddock.sync()
    assert [paddock.shell(name, "curl -s api:8000") for name in ("first", "second")] == [
        "first", "second"]


def test_the_move_waits_for_a_job_that_is_running(make_paddock, released_program, repo):
    paddock = make_paddock()
    run_with(paddock, released_program)
    repo.merge({"stacks/shop.yaml": {"services": {"migrate": {"type": "job", "command": (
        "echo begun; until test -e /tmp/go; do sleep 0.05; done; echo ran >>/state/runs")}}}})
    paddock.start().wait_for_phase("shop", "provisioning")
    paddock.wait_for_log("shop", "begun")
    paddock.kill()
    run_with(paddock, PROGRAM)
    paddock.start()
    wait_until(lambda: "waiting for jobs" in str(paddock.stack("shop")), "it waits")
    (home_of(paddock) / "disk/tmp/go").touch()
    paddock.sync()
    assert paddock.shell("shop", "cat /state/runs") == "ran\n"


def test_a_host_that_the_released_version_shut_down_starts_cold(released):
    paddock = released.paddock
    paddock.run("shutdown")
    paddock.daemon.wait()

    start_this_build(paddock)

    released.expect_everything_whole()
    released.expect_further_changes_to_work()


@pytest.mark.parametrize("lost, before_upgrade", [
    ("markers/init.db", False), ("secrets/state/ONE", False), ("secrets/state/ONE", True)])
def test_kept_data_is_not_taken_over_in_part(make_paddock, released_program, lost, before_upgrade):
    paddock = make_paddock()
    run_with(paddock, released_program)
    spec = {**ARCHIVE, "secrets": {"ONE": "state", "TWO": "state"}}
    paddock.start().apply({"stacks/shop.yaml": spec})
    path, aside = home_of(paddock) / lost, paddock.directory / "aside"
    paddock.apply({"stacks/shop.yaml": None})
    paddock.stop()
    if before_upgrade:
        path.rename(aside)
    start_this_build(paddock)
    if not before_upgrade:
        path.rename(aside)

    paddock.apply({"stacks/shop.yaml": spec}, status=1)

    assert f"'{path}' is missing" in paddock.stack("shop")["reason"]
    aside.rename(path)
    paddock.sync()
    assert paddock.shell("shop", "cat /state/runs") == "init\n"


def test_nothing_is_missed_of_stacks_that_never_were_ready(make_paddock, released_program, scratch):
    paddock = make_paddock(secrets_dir=str(scratch / "secrets"))
    run_with(paddock, released_program)
    broken = {**ARCHIVE, "services": {"db": store(init="false")}}
    early = {**ARCHIVE, "secrets": {"PASSWORD": "state", "ABSENT": "host"}}
    specs = {"stacks/failed.yaml": broken, "stacks/kept.yaml": broken, "stacks/early.yaml": early}
    paddock.start().apply(specs, status=1)
    paddock.apply({"stacks/kept.yaml": None}, status=1)
    paddock.stop()
    run_with(paddock, PROGRAM)

    paddock.start().apply(dict.fromkeys(specs, ARCHIVE))

    assert [paddock.shell(name, "cat /state/runs") for name in paddock.stacks()] == ["init\n"] * 3


def test_a_key_runs_commands_through_a_released_reconciler(make_paddock, released_program, spawn):
    paddock = make_paddock()
    run_with(paddock, released_program)
    paddock.start().declare("shop", {"w": idle()})
    env = {**paddock.env, "PADDOCK_API_KEY": paddock.key("agent", "--admin"), "TERM": "xterm"}
    argv = [str(PROGRAM), "exec", "shop", "--", "sh", "-c", "echo ran$(cat); exit 7"]

    assert processes.run(argv, env=env, input=" once", status=7).stdout == "ran once\n"
    with Terminal(spawn, argv, env=env) as terminal:
        assert terminal.process.wait() == 7
        terminal.expect("has no terminal")
        terminal.expect("ran")
