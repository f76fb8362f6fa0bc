"""The key `health`: a service that stops working gets no traffic, and is restarted."""
import os
import signal

import pytest

from harness import fetch, idle, processes, wait_until
from harness.traffic import sample, state_of

QUICK = {"interval": "1s", "failures": 1}


def reports(paddock):
    paddock.sync(status=None)
    return [entry for entry in paddock.audit("shop") if entry["Action"] == "health"]


@pytest.mark.parametrize("stop, killed", [
    ({"timeout": "1h"}, False),
    ({"timeout": "1s", "signal": "SIGWINCH"}, True),
])
def test_a_server_that_hangs_is_restarted(paddock, stop, killed):
    paddock.declare("shop", {"api": sample("one", health=QUICK, stop=stop)})
    [pid] = paddock.pids("shop")["api"]

    os.kill(pid, signal.SIGSTOP)
    wait_until(lambda: not processes.is_alive(pid), "it has ended")

    assert paddock.get("shop", "api") == "one"
    paddock.wait_for_phase("shop", "ready")
    [entry] = reports(paddock)
    assert entry["Result"] == "failed" and "GET / gets no answer" in entry.body
    log = paddock.logs("shop")
    assert "is unhealthy" in log and "is healthy again" in log
    assert ("was killed" in log) == killed


def test_an_unhealthy_replica_gets_no_traffic_and_its_restarts_back_off(paddock):
    paddock.declare("shop", {"api": sample("one", deploy="overlap", replicas=2,
                                           health={"http": "/up", **QUICK})})
    state = state_of(paddock, "shop")

    (state / "sick-2").touch()
    paddock.wait_for_phase("shop", "failed")
    stack = paddock.stack("shop")
    assert stack["reason"] == "service 'api' is unhealthy: GET /up answers with status 500"
    assert [one["state"] for one in stack["services"][0]["instances"]] == ["running", "unhealthy"]
    metrics = paddock.http("/metrics").text
    assert 'paddock_service_unhealthy{stack="shop",service="api"} 1' in metrics

    def backs_off():
        assert {paddock.get("shop", "api", "/replica") for _ in range(4)} == {"1"}
        return "unhealthy 2 times in a row, so its restart waits 4 s" in paddock.logs("shop")

    wait_until(backs_off, "it has been restarted, and is unhealthy again")
    (state / "sick-2").unlink()
    paddock.wait_for_phase("shop", "ready")
    assert {paddock.get("shop", "api", "/replica") for _ in range(4)} == {"1", "2"}


def test_an_unhealthy_instance_may_finish_its_requests(paddock, background):
    paddock.declare("shop", {"api": sample("one", health={"http": "/up", **QUICK})})
    url, state = paddock.url("shop", "api"), state_of(paddock, "shop")
    slow = background(fetch, url, "/slow")
    wait_until((state / "slow-begun").exists, "the request is under way")

    (state / "sick-1").touch()
    paddock.wait_for_phase("shop", "failed")
    (state / "slow-may-end").touch()

    assert slow.result().text == "one"


def test_a_command_checks_a_worker_while_the_reconciler_is_down(paddock):
    check = "! rm /state/sick 2>/dev/null || { echo the queue is stuck; exit 4; }"
    paddock.declare("shop", {"mailer": idle(health={"command": check, **QUICK})})
    state, [pid] = state_of(paddock, "shop"), paddock.pids("shop")["mailer"]
    paddock.kill()

    (state / "sick").touch()
    paddock.wait_for_log("shop", "is healthy again")

    assert not processes.is_alive(pid)
    assert "exited with status 4: the queue is stuck" in paddock.logs("shop")
    [entry] = reports(paddock.start())
    assert "exited with status 4" in entry.body and "queue" not in entry.body
    assert len(reports(paddock.restart())) == 1


def test_fewer_failures_than_the_limit_restart_nothing(paddock):
    check = "echo >>/state/checks; test $(( $(wc -l </state/checks) % 2 )) = 0"
    paddock.declare("shop", {"mailer": idle(health={"command": check, **QUICK, "failures": 2})})
    before, checks = paddock.pids("shop"), state_of(paddock, "shop") / "checks"
    wait_until(lambda: checks.exists() and len(checks.read_text()) >= 4, "four checks have run")
    assert paddock.pids("shop") == before and reports(paddock) == []


def test_a_service_is_not_checked_before_it_is_ready(paddock, repo):
    clock = {"command": "sleep 3; touch /state/go; sleep 1d"}
    paddock.declare("shop", {"api": sample("one", {"GATE": "go"}, health=QUICK), "clock": clock})
    assert "health check failed" not in paddock.logs("shop")
