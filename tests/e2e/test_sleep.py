"""The key `sleep`: an idle stack stops, and whoever needs it next only waits."""
import pytest

from harness import fetch, idle, processes, store, wait_until, web
from harness.aftermath import executors_ending, expect_sound_trail, kill_executors
from harness.stack_files import shut_down
from harness.traffic import ask, connect, sample, state_of

SHOP = "stacks/shop.yaml"
WAITS = "touch /state/begun; until test -e /state/go; do sleep 0.01; done"
CRON = {"type": "cron", "schedule": "0 3 29 2 *"}


def shop(version="one", **services):
    """`api` can start only while `db` runs, and the job must run only once."""
    db = store(command="trap 'rm /tmp/db; exit' TERM; touch /tmp/db; while :; do sleep 0.05; done",
               ready={"command": "test -e /tmp/db"})
    api = web(version, after=["db"], deploy="overlap")
    api["command"] = f"test -e /tmp/db && {api['command']}"
    job = {"type": "job", "command": "echo ran >>/state/runs"}
    return {"sleep": "1s", "services": {"db": db, "api": api, "migrate": job, **services}}


def running(paddock):
    """The programs of the stacks, apart from their holders."""
    return {processes.read(pid, "comm").strip() for pid in paddock.host.pids()
            if "paddock.slice" in processes.read(pid, "cgroup")} - {"paddock-holder"}


def wait_for_sleep(paddock):
    paddock.wait_for_phase("shop", "sleeping")
    wait_until(lambda: not running(paddock), "nothing of the stack runs")


def wait_for_an_attempt_to_sleep(paddock):
    """The first may have been under way already."""
    paddock.failpoints.wait_for_more("executor.finished", 2)


def test_an_idle_stack_sleeps_and_wakes_without_a_trace_on_the_trail(paddock):
    paddock.apply({SHOP: {**shop(), "ttl": "1h"}})
    before, trail = paddock.stack("shop"), paddock.actions()
    url = paddock.url("shop", "api")

    for _ in range(2):
        wait_for_sleep(paddock)
        assert paddock.json("plan")["stacks"] == []
        assert "is asleep" in paddock.sync().stdout
        assert 'paddock_stacks{phase="sleeping"} 1' in paddock.http("/metrics").text
        assert fetch(url).text == "one"

    assert paddock.stack("shop")["expires"] == before["expires"]
    assert (state_of(paddock, "shop") / "runs").read_text() == "ran\n"
    paddock.sync()
    assert paddock.actions() == trail


def test_a_caller_waits_until_every_service_is_ready(paddock, background):
    late = idle(ready={"command": "touch /state/asked; test ! -e /state/slow"})
    paddock.apply({SHOP: shop(late=late)})
    state, url = state_of(paddock, "shop"), paddock.url("shop", "api")
    wait_for_sleep(paddock)
    (state / "slow").touch()

    answer = background(fetch, url)
    wait_until(lambda: paddock.stack("shop")["activity"] == "waiting for late", "only that is left")
    assert not answer.done()
    (state / "slow").unlink()

    assert answer.result().text == "one"


def test_a_slow_stop_and_a_slow_start_are_not_cut_short(paddock):
    """Each takes longer than an update is given before a newer commit overtakes it."""
    slow = idle(command="trap 'rm /tmp/up; sleep 4; exit' TERM; sleep 4; touch /tmp/up; "
                        "while :; do sleep 0.05; done", ready={"command": "test -e /tmp/up"})
    paddock.apply({SHOP: shop(slow=slow)})
    trail = paddock.actions()
    wait_for_sleep(paddock)

    assert fetch(paddock.url("shop", "api")).text == "one"

    paddock.sync()
    assert paddock.actions() == trail


@pytest.mark.parametrize("command", [
    ["exec", "shop", "--", "curl", "-f", "api:8000"],
    ["exec", "shop", "--timeout", "1m", "--", "curl", "-f", "api:8000"],
    ["verify", "shop"],
    ["service", "restart", "shop", "api"],
    ["service", "start", "shop", "report"],
    ["restart", "shop"],
])
def test_a_command_wakes_the_stack(paddock, command):
    report = {**CRON, "command": "curl -f api:8000"}
    paddock.apply({SHOP: {**shop(report=report), "verify": {"up": "curl -f api:8000"}}})
    wait_for_sleep(paddock)
    paddock.run(*command)


def test_a_cron_run_wakes_the_stack_and_keeps_it_awake(paddock):
    paddock.apply({SHOP: shop(report={**CRON, "command": f"test -e /tmp/db || exit; {WAITS}"})})
    state = state_of(paddock, "shop")
    wait_for_sleep(paddock)

    paddock.host.systemctl("start", "--no-block", "paddock-cron@shop:report.service")
    wait_until((state / "begun").exists, "the run is under way")
    wait_for_an_attempt_to_sleep(paddock)
    assert paddock.phase("shop") == "ready"

    (state / "go").touch()
    wait_for_sleep(paddock)
    assert paddock.services("shop")["report"]["last_run"]["result"] == "ok"


def test_an_open_connection_and_a_running_command_each_keep_it_awake(paddock, spawn):
    paddock.declare("shop", {"api": sample("one")}, sleep="1s")
    state = state_of(paddock, "shop")
    connection = connect(paddock.url("shop", "api"))
    assert ask(connection) == "one"
    pids = paddock.pids("shop")
    wait_for_an_attempt_to_sleep(paddock)

    command = spawn(paddock.argv("exec", "shop", "--", "sh", "-c", WAITS), env=paddock.env)
    wait_until((state / "begun").exists, "the command runs")
    connection.close()
    wait_for_an_attempt_to_sleep(paddock)
    assert paddock.pids("shop") == pids

    (state / "go").touch()
    assert command.wait() == 0
    wait_for_sleep(paddock)


def test_a_connection_that_comes_as_the_stack_is_found_idle_keeps_it_awake(paddock):
    paddock.failpoints.pause_at("sleep.found-idle")
    paddock.declare("shop", {"api": sample("one")})
    url, pids = paddock.url("shop", "api"), paddock.pids("shop")
    paddock.repo.merge({SHOP: {"services": {"api": sample("one")}, "sleep": "1s"}})
    paddock.failpoints.wait_for("sleep.found-idle")
    connection = connect(url)
    assert ask(connection) == "one"

    paddock.failpoints.resume("sleep.found-idle")
    wait_for_an_attempt_to_sleep(paddock)

    assert paddock.pids("shop") == pids


def test_a_caller_waits_while_the_reconciler_is_down(paddock, background):
    paddock.apply({SHOP: shop()})
    url = paddock.url("shop", "api")
    wait_for_sleep(paddock)
    paddock.kill()

    answer = background(fetch, url)
    wait_until(lambda: running(paddock), "the forwarder holds the connection")
    assert not answer.done()
    paddock.start()

    assert answer.result().text == "one"


def test_a_sleeping_stack_stays_asleep_through_a_reboot(paddock):
    paddock.apply({SHOP: shop()})
    wait_for_sleep(paddock)
    shut_down(paddock)
    starts = paddock.failpoints.trace().count("converge.service-started")

    paddock.start().sync()

    assert paddock.phase("shop") == "sleeping"
    assert paddock.failpoints.trace().count("converge.service-started") == starts
    assert paddock.get("shop", "api") == "one"


def test_a_sleeping_stack_is_updated_cloned_checkpointed_and_removed(paddock):
    def spec(version):
        return {SHOP: {**shop(version), "sleep": None,
                       "children": {"state": True, "defaults": {"sleep": "1s"}}}}

    paddock.apply({SHOP: {**spec("one")[SHOP], "sleep": "1s"}})
    wait_for_sleep(paddock)
    paddock.run("checkpoint", "shop", "night")
    paddock.run("up", "--parent", "shop", "--name", "kid")
    assert paddock.phase("shop") == "sleeping"

    paddock.apply(spec("two"))
    assert paddock.phase("shop") == "ready" and paddock.get("shop", "api") == "two"
    paddock.wait_for_phase("kid", "sleeping")
    paddock.run("down", "kid")
    assert not [unit for unit in paddock.host.units() if "kid" in unit]


def test_the_old_release_serves_during_the_update_of_a_sleeping_stack(paddock, repo):
    paddock.apply({SHOP: shop()})
    state, url = state_of(paddock, "shop"), paddock.url("shop", "api")
    wait_for_sleep(paddock)

    repo.merge({SHOP: shop("two", slow={"type": "job", "command": WAITS})})
    wait_until((state / "begun").exists, "the update is under way")

    assert fetch(url).text == "one"


def test_a_stack_wakes_while_its_update_waits_for_a_build_in_another(paddock, repo):
    spec = {"sleep": "1s", "source": "app", "services": {"api": web("one")}}
    files = ["stacks/a.yaml", "stacks/b.yaml"]
    paddock.apply({**dict.fromkeys(files, spec), "app/file": ""})
    wait_until(lambda: {paddock.phase("a"), paddock.phase("b")} == {"sleeping"}, "both sleep")

    repo.merge(dict.fromkeys(files, {**spec, "build": {"command": "sleep 1d"}}))
    wait_until(lambda: "waiting for the build in" in paddock.run("status", status=None).stdout,
               "one builds for both")

    assert [paddock.get(name, "api") for name in "ab"] == ["one", "one"]


def test_a_sleeping_stack_expires(paddock):
    def parent(max_ttl):
        return {SHOP: {"services": {"api": web()},
                       "children": {"max_ttl": max_ttl, "defaults": {"sleep": "1s"}}}}

    paddock.apply(parent("1h"))
    paddock.run("up", "--parent", "shop", "--name", "kid")
    paddock.wait_for_phase("kid", "sleeping")

    paddock.apply(parent("1s"), status=None)

    paddock.wait_for_phase("kid", "expired")
    assert not [unit for unit in paddock.host.units() if "kid" in unit]


def test_a_sleeping_stack_loses_a_grant(paddock):
    paddock.apply({SHOP: {**shop(), "egress": ["example.com:443"], "ttl": "1h"}})
    wait_for_sleep(paddock)

    paddock.run("pause", "shop")
    paddock.apply({SHOP: {**shop(), "ttl": "1h"}})
    assert not [unit for unit in paddock.host.units() if "egress" in unit]
    assert paddock.phase("shop") == "sleeping"


def test_a_waking_that_fails_is_recorded_and_repaired(paddock):
    api = web()
    api["command"] = f"test ! -e /state/broken && {api['command']}"
    paddock.declare("shop", {"api": api}, sleep="1s")
    state, url = state_of(paddock, "shop"), paddock.url("shop", "api")
    wait_for_sleep(paddock)
    (state / "broken").touch()

    assert fetch(url).status == 503

    paddock.sync(status=1)
    assert "wake failed" in paddock.actions("shop")
    (state / "broken").unlink()
    paddock.sync()
    assert fetch(url).text == "hello"


FALLING_ASLEEP = ["sleep.found-idle", "sleep.marked", "sleep.services-stopped"]
WAKING = ["daemon.start-recorded", "converge.foundation-laid", "converge.service-started",
          "converge.services-ready", "executor.finished"]


@pytest.mark.parametrize("victim", ["reconciler", "executor"])
def test_a_kill_at_each_step_of_falling_asleep_and_waking_converges(paddock, background, victim):
    def kill_at(name):
        paddock.failpoints.wait_for(name)
        if victim == "executor":
            kill_executors(paddock)
        else:
            with executors_ending(paddock):
                paddock.kill()
            paddock.start()
        paddock.failpoints.resume(name)

    paddock.apply({SHOP: shop()})
    url = paddock.url("shop", "api")
    for name in FALLING_ASLEEP:
        wait_for_sleep(paddock)
        paddock.sync()
        paddock.failpoints.pause_at(name)
        assert fetch(url).text == "one"
        kill_at(name)
    for name in WAKING[victim == "executor":]:
        wait_for_sleep(paddock)
        paddock.sync()
        paddock.failpoints.pause_at(name)
        answer = background(fetch, url)
        kill_at(name)
        assert answer.result().text == "one"

    wait_for_sleep(paddock)
    paddock.sync()
    assert (state_of(paddock, "shop") / "runs").read_text() == "ran\n"
    expect_sound_trail(paddock)
