"""`restart: on-failure`: a service that exits with 0 is done, and any other end restarts it."""
import os
import signal

from harness import PROGRAM, idle, processes, wait_until


def once(script, **keys):
    return {"restart": "on-failure", "command": f"echo $PADDOCK_SERVICE >>/state/runs; {script}",
            **keys}


def runs(paddock, service):
    return paddock.shell("shop", "cat /state/runs").split().count(service)


def state(paddock, service):
    return paddock.services("shop")[service]["state"]


def test_a_clean_exit_is_final_until_the_service_changes(paddock):
    services = {"quick": once("sleep 1d &"),
                "slow": once("until test -e /state/go; do sleep .1; done"),
                "api": idle(after=["quick"])}
    paddock.declare("shop", services)
    paddock.shell("shop", "touch /state/go")
    wait_until(lambda: state(paddock, "slow") == "done", "the exit")
    assert (state(paddock, "quick"), state(paddock, "api")) == ("done", "running")
    assert paddock.json("plan")["stacks"] == []

    paddock.declare("shop", {**services, "other": idle()})
    paddock.run("shutdown")
    paddock.daemon.wait()
    paddock.start().sync()
    wait_until(lambda: state(paddock, "slow") == state(paddock, "quick") == "done", "both")
    assert (paddock.phase("shop"), runs(paddock, "quick"), runs(paddock, "slow")) == ("ready", 1, 1)

    paddock.declare("shop", {**services, "quick": once(": changed")})
    paddock.run("service", "restart", "shop", "slow")
    wait_until(lambda: (runs(paddock, "quick"), runs(paddock, "slow")) == (2, 2), "new runs")


def test_a_failure_a_signal_and_a_failed_health_check_restart_it(paddock):
    paddock.declare("shop", {
        "fails": once("until rm /state/fail 2>/dev/null; do sleep .1; done; exit 3"),
        "killed": once("exec sleep 1d"),
        "sick": once("rm -f /state/sick; trap 'exit 0' TERM; sleep 1d & wait",
                     health={"command": "test ! -e /state/sick", "interval": "1s", "failures": 1})})
    paddock.shell("shop", "touch /state/fail /state/sick")
    os.kill(paddock.pids("shop")["killed"][0], signal.SIGTERM)
    wait_until(lambda: [runs(paddock, name) for name in ("fails", "killed", "sick")] == [2, 2, 2],
               "the restarts")


def test_waking_does_not_run_it_again(paddock):
    site = {"type": "web", "port": 8000, "command": "busybox httpd -f -p 8000 -h /state",
            "after": ["once"]}
    paddock.declare("shop", {"once": once("true"), "site": site}, sleep="1s")
    paddock.wait_for_phase("shop", "sleeping")
    assert paddock.get("shop", "site", "/runs") == "once\n"


def test_a_service_that_is_never_restarted_cannot_ask_for_it(repo):
    repo.write({"stacks/shop.yaml": {"services": {"a": once("true", type="job")}}})
    done = processes.run([PROGRAM, "validate"], 1, cwd=repo.work)
    assert "cannot have 'restart: on-failure'" in done.stderr


def test_like_a_job_it_runs_again_in_a_child_but_not_in_a_rollback(paddock):
    services = {"once": once("true"), "api": idle(after=["once"])}
    paddock.declare("shop", services, children={"state": True})
    wait_until(lambda: state(paddock, "once") == "done", "the exit")
    paddock.run("up", "--parent", "shop", "--name", "kid")
    wait_until(lambda: paddock.services("kid")["once"]["state"] == "done", "the child")
    assert paddock.shell("kid", "cat /state/runs") == "once\nonce\n"

    paddock.declare("shop", {**services, "once": once("", command="exit 3")}, status=1,
                    children={"state": True})
    wait_until(lambda: state(paddock, "once") == "done", "the rollback")
    assert (state(paddock, "api"), runs(paddock, "once")) == ("running", 1)
