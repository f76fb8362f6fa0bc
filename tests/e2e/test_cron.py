"""A cron service's runs: how they end, who is told, and when they take place."""
import datetime
import os
import re

import pytest

from harness import images, processes, wait_until
from harness.stack_files import shut_down
from harness.traffic import state_of

SHOP = "stacks/shop.yaml"
WAITS = "touch /state/begun; until test -e /state/go; do sleep 0.01; done"


def cron(command, **keys):
    return {"type": "cron", "schedule": "0 3 29 2 *", "command": command, **keys}


def fire(paddock):
    """As its timer does."""
    paddock.host.systemctl("start", "--no-block", "paddock-cron@shop:report.service")


def last_run(paddock, result):
    def ended():
        run = paddock.services("shop")["report"]["last_run"]
        return run if run and run["result"] == result else None
    return wait_until(ended, f"the last run's result is {result}")


def reports(paddock):
    paddock.sync()
    return [entry for entry in paddock.audit("shop") if entry["Action"] == "cron"]


def test_a_run_has_no_pid_until_its_command_has_started(paddock):
    paddock.declare("shop", {"report": cron("exec sleep infinity")})
    launches = paddock.host.path("/run/paddock-host/stacks/shop/launch")
    launch = launches / "paddock-cron@shop:report.service"
    contents = launch.read_bytes()
    # The launcher waits at this pipe, before it starts the command.
    launch.unlink()
    os.mkfifo(launch, 0o600)

    fire(paddock)
    wait_until(lambda: paddock.host.systemctl(
        "show", "--value", "-p", "MainPID", "paddock-cron@shop:report.service").strip() != "0",
        "the launcher runs")
    paddock.sync()
    wait_until(lambda: paddock.services("shop")["report"]["state"] == "running", "the run shows")
    assert paddock.pids("shop")["report"] == []

    launch.write_bytes(contents)
    [pid] = wait_until(lambda: paddock.pids("shop")["report"], "the command is known")
    wait_until(lambda: processes.read(pid, "comm") == "sleep\n", "that process is the command")


def test_a_failed_run_shows_in_the_status_the_log_the_metrics_and_the_trail(paddock):
    paddock.declare("shop", {"report": cron("printf working; test -e /state/go || exit 3")})
    assert paddock.services("shop")["report"]["last_run"] is None

    fire(paddock)
    run = last_run(paddock, "failed")

    assert run["exit_status"] == 3 and run["started"] <= run["ended"]
    assert re.search("working\n.*paddock: the run of service 'report' exited with status 3",
                     paddock.logs("shop"))
    assert "exited with status 3" in paddock.run("status", "shop").stdout
    metrics = paddock.http("/metrics").text
    assert 'paddock_cron_last_run_failed{stack="shop",service="report"} 1' in metrics
    [entry] = reports(paddock)
    assert entry["Result"] == "failed" and "exited with status 3" in entry.body

    (state_of(paddock, "shop") / "go").touch()
    fire(paddock)
    assert last_run(paddock, "ok")["exit_status"] == 0
    assert len(reports(paddock.restart())) == 1
    metrics = paddock.http("/metrics").text
    assert 'paddock_cron_last_run_failed{stack="shop",service="report"} 0' in metrics
    assert 'paddock_cron_failures_total{stack="shop",service="report"} 1' in metrics


def test_a_run_that_is_too_slow_or_is_stopped_says_so_even_if_it_exits_with_0(paddock):
    script = f"trap 'exit 0' TERM; {WAITS}"
    paddock.declare("shop", {"report": cron(script, timeout="1s")})
    fire(paddock)
    last_run(paddock, "timeout")

    paddock.declare("shop", {"report": cron(script)})
    begun = state_of(paddock, "shop") / "begun"
    begun.unlink(missing_ok=True)
    fire(paddock)
    wait_until(begun.exists, "the run is under way")
    paddock.run("service", "stop", "shop", "report")
    assert last_run(paddock, "interrupted")["ended"]


def test_a_run_that_the_machine_cut_short_is_reported_after_the_boot(paddock):
    paddock.declare("shop", {"report": cron(WAITS)})
    fire(paddock)
    wait_until((state_of(paddock, "shop") / "begun").exists, "the run is under way")
    paddock.kill()
    paddock.host.systemctl("kill", "--signal=KILL", "paddock-cron@shop:report.service")
    shut_down(paddock)

    [entry] = reports(paddock.start())

    assert "was interrupted" in entry.body
    assert last_run(paddock, "interrupted")["ended"] is None


def test_a_temporary_stack_cannot_fill_the_trail_with_failures(paddock):
    paddock.declare("shop", {"report": cron("sleep 1; false")}, ttl="1h")
    for count in (1, 2):
        fire(paddock)
        wait_until(lambda: paddock.services("shop")["report"]["failed_runs"] == count, "it failed")
    assert len(reports(paddock)) == 1


def test_a_run_under_way_finishes_on_its_own_source_while_the_update_goes_on(paddock):
    def deploy(version, note=""):
        report = cron(f"{WAITS}; cat version >>/state/runs{note}")
        paddock.apply({SHOP: {"source": "app", "services": {"report": report}},
                       "app/version": version})

    deploy("old ")
    state = state_of(paddock, "shop")
    fire(paddock)
    wait_until((state / "begun").exists, "the run is under way")

    deploy("new ")
    deploy("newer ", " # and another command")
    (state / "go").touch()
    last_run(paddock, "ok")
    paddock.run("service", "start", "shop", "report")

    assert (state / "runs").read_text() == "old newer "


def test_an_update_that_drops_a_runs_image_waits_for_the_run(paddock, repo, registry):
    def spec(version):
        image = registry.push(f"app:{version}", images.busybox().plus({"/version": version}))
        return {SHOP: {"services": {"report": cron(f"{WAITS}; cat /version", image=image)}}}

    paddock.apply(spec("old"))
    state = state_of(paddock, "shop")
    fire(paddock)
    wait_until((state / "begun").exists, "the run is under way")
    repo.merge(spec("new"))
    wait_until(lambda: "an earlier run of report" in (paddock.stack("shop")["activity"] or ""),
               "the update waits")
    (state / "go").touch()
    paddock.sync()
    assert last_run(paddock, "ok") and "old" in paddock.logs("shop")


def runs_from(paddock, moment, count):
    """When systemd itself says that the timer fires, in UTC."""
    shown = paddock.host.systemctl("show", "-p", "TimersCalendar", "paddock-cron@shop:report.timer")
    said = processes.run(["systemd-analyze", "calendar", f"--base-time={moment} UTC",
                          f"--iterations={count}", *re.findall(r"OnCalendar=(.*?) ;", shown)],
                         env={"TZ": "UTC", "PATH": "/usr/bin"}).stdout
    times = set(re.findall(r"(?:elapse|#\d+): \w+ (\d+-\d\d-\d\d \d\d:\d\d)", said))
    return sorted(times)[:count]


def last_sunday(month):
    """Of next year. Berlin's clocks change on those of March and October, at 01:00 UTC."""
    last = datetime.datetime(datetime.date.today().year + 1, month, 31)
    return last - datetime.timedelta(days=last.isoweekday() % 7)


@pytest.mark.parametrize("schedule, month, start, expected", [
    ("30 2 * * *", 3, -24, [-22.5, 1, 24.5]),
    ("30 2 * * *", 10, -24, [-23.5, 0.5, 25.5]),
    ("@hourly", 3, -0.5, [0, 1, 2]),
    ("@hourly", 10, -0.5, [0, 1, 2]),
    ("@daily", 3, -24, [-1, 22, 46]),
])
def test_no_run_is_lost_or_repeated_when_the_clocks_change(
        paddock, schedule, month, start, expected):
    """The numbers are hours from midnight UTC on the day of the change."""
    def at(hours):
        return f"{last_sunday(month) + datetime.timedelta(hours=hours):%Y-%m-%d %H:%M}"

    paddock.declare("shop", {"report": cron("true", schedule=schedule, timezone="Europe/Berlin")})
    assert runs_from(paddock, at(start), 3) == [at(hours) for hours in expected]
