"""What is temporary stops on time and stays gone, and the sweeper takes only what is Paddock's."""
import datetime
import time

from harness import idle, wait_until, web
from harness.processes import is_alive
from harness.web import accepts

SANDBOXES = "run/paddock-host/stacks"


def expiry_of(paddock, stack):
    moment = datetime.datetime.strptime(paddock.stack(stack)["expires"], "%Y-%m-%dT%H:%M:%S%z")
    return int(moment.timestamp())


def timers(paddock):
    return {unit for unit in paddock.host.units()
            if unit.startswith("paddock_expiry@") and unit.endswith(".timer")}


def running_units(paddock, stack):
    """With the one that stops the others, which could otherwise still cancel a story's start."""
    return paddock.host.systemctl("list-units", "--plain", "--no-legend", f"paddock-*@{stack}:*",
                                  f"paddock_expiry@{stack}.service",
                                  "--state=active,activating,deactivating")


def test_a_frozen_stack_stops_on_time_with_the_reconciler_dead(paddock):
    report = {"type": "cron", "command": "true", "schedule": "0 3 1 1 *"}
    polite = {"command": "trap ': >/state/told; exit' TERM; while :; do sleep 3600 & wait; done"}
    paddock.declare("shop", {"api": web("open")})
    paddock.declare("try-it", {"api": web(), "report": report, "polite": polite}, ttl="12s",
                    secrets={"KEY": "state"}, egress=["example.test:443"], children={"state": True})
    paddock.run("snapshot", "try-it")
    stack, expires = paddock.stack("try-it"), expiry_of(paddock, "try-it")
    port = int(paddock.url("try-it", "api").rpartition(":")[2])
    pids = sum(paddock.pids("try-it").values(), [])
    [lasting] = paddock.pids("shop")["api"]
    data = paddock.data / "stacks" / stack["incarnation"]
    run = paddock.host.root / SANDBOXES / "try-it/root/run/paddock"
    assert (data / "secrets").exists() and (run / "jwt.secret").exists()
    paddock.kill()
    [freeze] = (paddock.host.root / "sys/fs/cgroup").glob("**/paddock-try_it.slice/cgroup.freeze")
    freeze.write_text("1")

    wait_until(lambda: not running_units(paddock, "try-it"), "every unit has stopped")
    assert time.time() >= expires
    assert not any(is_alive(pid) for pid in pids) and is_alive(lasting)
    assert not accepts(port)
    assert not run.exists()
    assert len(list(data.glob("**/secrets/state/KEY"))) == 2, "the stack's and its snapshot's"
    assert (paddock.host.root / data.relative_to("/") / "disk/state/told").exists()

    # systemd may learn of the launcher's refusal before or after it counts the unit as started.
    unit = "paddock-web@try-it:api.service"
    paddock.host.systemctl("start", "--no-block", unit)
    wait_until(lambda: paddock.host.systemctl("show", "-P", "ExecMainStatus", unit) == "125\n",
               "the launcher has refused")
    paddock.start()
    paddock.wait_for_phase("try-it", "expired")
    assert not data.exists()
    assert [unit for unit in paddock.host.units() if "@try" in unit] == []


def test_a_stack_that_the_timer_stopped_after_a_recorded_renewal_keeps_its_secrets(paddock, spawn):
    secrets = "cat /run/paddock/secrets/* /run/paddock/jwt.secret"
    paddock.declare("brief", {"db": idle(init="echo $PASSWORD >>/state/password")}, ttl="1h",
                    secrets={"PASSWORD": "state", "SESSION": "generate"}, children={"state": True})
    paddock.run("snapshot", "brief")
    before = paddock.shell("brief", secrets)
    paddock.failpoints.pause_at("daemon.start-recorded")
    spawn(paddock.argv("renew", "brief"), env=paddock.env)
    paddock.failpoints.wait_for("daemon.start-recorded")
    paddock.kill()

    # The timer goes by this file, which the renewal has not reached.
    (paddock.host.root / SANDBOXES / "brief/root/run/paddock-expiry-1").write_text("1\n")
    paddock.host.systemctl("start", "paddock_expiry@brief.service")
    assert not running_units(paddock, "brief")

    paddock.start().apply({"stacks/kid.yaml": {"parent": "brief"}})
    assert "renew interrupted" in paddock.actions("brief")
    assert paddock.shell("brief", secrets) == before
    for stack in ("brief", "kid"):
        paddock.shell(stack, 'test "$(cat /state/password)" = "$PASSWORD"')


def test_the_launcher_refuses_past_the_expiry(paddock):
    paddock.declare("brief", {"api": idle()}, ttl="1h")
    paddock.exec("brief", "true")
    assert paddock.exec("brief", "rm", "/run/paddock-expiry-1", status=1)
    (paddock.host.root / SANDBOXES / "brief/root/run/paddock-expiry-1").write_text("1\n")
    assert "the stack has expired" in paddock.exec("brief", "true", status=125).stderr


def test_renew_moves_the_timer_and_an_outdated_one_does_nothing(paddock):
    paddock.declare("brief", {"api": idle()}, ttl="1h")
    first, before = expiry_of(paddock, "brief"), paddock.pids("brief")
    assert timers(paddock) == {f"paddock_expiry@brief:{first}.timer"}
    wait_until(lambda: time.time() >= first - 3600 + 1, "a second has passed")
    paddock.run("renew", "brief")
    second = expiry_of(paddock, "brief")
    assert second > first
    assert timers(paddock) == {f"paddock_expiry@brief:{second}.timer"}
    assert paddock.shell("brief", "cat /run/paddock-expiry-1") == f"{second}\n"
    paddock.host.systemctl("start", "paddock_expiry@brief.service")
    assert paddock.pids("brief") == before

    paddock.declare("brief", {"api": idle()})
    before = paddock.pids("brief")
    assert timers(paddock) == set()
    paddock.host.systemctl("start", "paddock_expiry@brief.service")
    assert paddock.pids("brief") == before


def test_a_tombstone_holds_until_renew_or_a_change_to_its_own_spec(paddock):
    def provisions():
        return paddock.actions("brief").count("provision started")

    paddock.declare("brief", {"api": idle()}, ttl="3s", status=None)
    paddock.wait_for_phase("brief", "expired")
    paddock.restart()
    paddock.declare("other", {"api": idle()})
    assert (paddock.phase("brief"), provisions()) == ("expired", 1)
    assert not running_units(paddock, "brief")

    paddock.run("renew", "brief", status=None)
    paddock.wait_for_phase("brief", "expired")
    paddock.sync()
    assert provisions() == 2

    paddock.declare("brief", {"api": idle()}, ttl="1h")
    assert (paddock.phase("brief"), provisions()) == ("ready", 3)


def test_sweep_clears_an_orphan_and_nothing_else(paddock):
    paddock.declare("shop", {"api": idle()})
    before = paddock.pids("shop")
    sandboxes = paddock.host.root / SANDBOXES
    foreign = [sandboxes / "Not_A_Stack", paddock.data / "stacks/0123456789abcdef"]
    for directory in [sandboxes / "lost", *foreign]:
        directory.mkdir()
    for unit, slice_ in [("orphan", "paddock-lost.slice"), ("bystander", "system.slice")]:
        paddock.host.run("systemd-run", "--unit", unit, "--slice", slice_, "sleep", "infinity")

    assert paddock.run("sweep", "--dry-run").stdout == (
        "would sweep lost: found on the machine with no record\n")
    assert "orphan.service" in paddock.host.units() and (sandboxes / "lost").exists()

    paddock.run("sweep")
    assert not {"orphan.service", "paddock-lost.slice"} & paddock.host.units()
    assert not (sandboxes / "lost").exists()
    paddock.host.systemctl("is-active", "bystander.service")
    assert all(directory.exists() for directory in foreign)
    assert paddock.pids("shop") == before
    assert paddock.run("sweep").stdout == "nothing to sweep\n"
    assert paddock.actions("lost") == ["sweep started", "sweep ok"]
