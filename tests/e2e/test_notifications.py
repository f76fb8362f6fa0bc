"""What the targets of the host's `notify` are told, and how it reaches them."""
import datetime
import json

import pytest

from harness import free_port, idle, processes, wait_until
from harness.own_disk import OnOwnDisk, tmpfs
from harness.receiver import SECRET, TOKEN, Receiver
from harness.traffic import sample, state_of

FAILED, RECOVERED = ("failed", "shop"), ("recovered", "shop")
UNHEALTHY, RUN_FAILED = ("unhealthy", "shop"), ("run-failed", "shop")
INVALID, VALID = ("failed", None), ("recovered", None)
TYPO = {"stacks/typo.yaml": "services:\n  api:\n    comand: x\n"}
NO_TYPO = {"stacks/typo.yaml": None}
CRASHES_ON_DEMAND = {"w": {"command": "until [ -e /tmp/crash ]; do sleep 0.1; done"}}
FORGE_USER = 2000007


@pytest.fixture
def make_receiver(scratch, cleanup):
    return lambda: cleanup.enter_context(Receiver(scratch))


@pytest.fixture
def receiver(make_receiver):
    return make_receiver()


@pytest.fixture
def paddock(make_paddock, receiver):
    return make_paddock(notify=[receiver.target]).start()


def break_shop(paddock, exit_status=3):
    job = {"type": "job", "command": f"exit {exit_status}"}
    return paddock.declare("shop", {"w": idle(), "migrate": job}, status=1)


def troubles(paddock):
    return [error["message"] for error in paddock.status()["errors"] if error["kind"] == "notify"]


def wait_until_delivered(paddock):
    stored = paddock.data / "notifications.json"
    wait_until(lambda: not json.loads(stored.read_text())["queue"], "nothing waits to be sent")


def test_each_broken_release_is_told_once_and_then_the_recovery(paddock, receiver):
    paddock.declare("shop", {"w": idle()})
    broken = break_shop(paddock)
    body = receiver.expect(FAILED)
    assert "rollback ok" in paddock.actions("shop")
    assert datetime.datetime.fromisoformat(body.pop("time")).tzinfo
    assert "migrate" in body.pop("message")
    assert body == {"event": "failed", "host": "a", "stack": "shop", "service": "migrate",
                    "commit": broken}

    wait_until_delivered(paddock)
    paddock.apply({"README": "changes no stack"}, status=1)
    paddock.restart().sync("--retry", status=1)
    again = break_shop(paddock, 4)
    assert receiver.expect(FAILED, FAILED)["commit"] == again

    mended = paddock.declare("shop", {"w": idle()})
    assert receiver.expect(FAILED, FAILED, RECOVERED)["commit"] == mended

    # With its spec invalid, the status of shop shows the update that was taken back.
    paddock.apply({"stacks/shop.yaml": "services: 3\n"}, status=1)
    receiver.expect(FAILED, FAILED, RECOVERED, INVALID)
    paddock.declare("shop", {"w": idle(env={"VERSION": "2"})})
    receiver.expect(FAILED, FAILED, RECOVERED, INVALID, VALID)
    assert len({delivery.id for delivery in receiver.tries}) == 5
    assert paddock.traces_of(TOKEN) == [str(paddock.config_file)]
    assert paddock.traces_of(SECRET) == []


def test_a_crash_loop_is_told_once_and_removing_the_stack_is_no_recovery(paddock, receiver):
    paddock.declare("shop", CRASHES_ON_DEMAND)
    paddock.shell("shop", "touch /tmp/crash")
    assert "crash-looping" in receiver.expect(FAILED)["message"]
    restarts = paddock.services("shop")["w"]["restarts"]
    wait_until(lambda: paddock.services("shop")["w"]["restarts"] != restarts, "it crashes again")

    paddock.apply({"stacks/shop.yaml": None})
    paddock.declare("shop", {"w": idle()})
    paddock.apply(TYPO, status=1)
    assert "stacks/typo.yaml:3:5: unknown key" in receiver.expect(FAILED, INVALID)["message"]


def test_an_unhealthy_service_is_told_once_and_not_as_a_failure(paddock, receiver):
    health = {"http": "/up", "interval": "1s", "failures": 1}
    paddock.declare("shop", {"api": sample("one", health=health)})
    sick = state_of(paddock, "shop") / "sick-1"
    sick.touch()
    body = receiver.expect(UNHEALTHY)
    assert body["service"] == "api"
    assert body["message"].endswith("fails its health check: GET /up answers with status 500")
    paddock.wait_for_log("shop", "unhealthy 2 times in a row")

    sick.unlink()
    assert receiver.expect(UNHEALTHY, RECOVERED)["service"] == "api"
    paddock.wait_for_phase("shop", "ready")
    paddock.apply(TYPO, status=1)
    receiver.expect(UNHEALTHY, RECOVERED, INVALID)


def test_two_failed_runs_are_told_once_and_then_the_run_that_succeeds(paddock, receiver):
    def run():
        """As the timer does, but it waits for the end."""
        paddock.host.systemctl("start", "paddock-cron@shop:report.service", status=None)

    report = {"type": "cron", "schedule": "0 3 29 2 *", "command": "test -e /state/go || exit 3"}
    paddock.declare("shop", {"report": report})
    run()
    body = receiver.expect(RUN_FAILED)
    assert body["service"] == "report" and "status 3" in body["message"]
    run()
    wait_until(lambda: paddock.services("shop")["report"]["failed_runs"] == 2, "it failed again")
    paddock.apply(TYPO, status=1)
    receiver.expect(RUN_FAILED, INVALID)

    (state_of(paddock, "shop") / "go").touch()
    run()
    assert receiver.expect(RUN_FAILED, INVALID, RECOVERED)["service"] == "report"


def crash(paddock):
    paddock.shell("shop", "touch /tmp/crash")


def test_a_crash_loop_is_told_after_a_rollback(paddock, receiver):
    good = paddock.declare("shop", CRASHES_ON_DEMAND)
    paddock.declare("shop", {"w": {"command": "exit 3"}}, status=1)
    receiver.expect(FAILED)
    crash(paddock)
    body = receiver.expect(FAILED, FAILED)
    assert (body["service"], body["commit"]) == ("w", good) and "crash-looping" in body["message"]


def test_a_crash_loop_is_told_in_a_held_stack(paddock, receiver):
    paddock.apply({"stacks/blog.yaml": {"services": {"w": idle()}},
                   "stacks/shop.yaml": {"services": CRASHES_ON_DEMAND}})
    paddock.apply({"stacks/blog.yaml": None, "stacks/shop.yaml": None}, status=1)
    crash(paddock)
    receiver.expect(("held", "blog"), ("held", "shop"), FAILED)


def test_a_crash_loop_is_told_beside_an_unhealthy_service(paddock, receiver):
    health = {"http": "/up", "interval": "1s", "failures": 1}
    paddock.declare("shop", {"api": sample("one", health=health), **CRASHES_ON_DEMAND})
    (state_of(paddock, "shop") / "sick-1").touch()
    receiver.expect(UNHEALTHY)
    crash(paddock)
    assert receiver.expect(UNHEALTHY, FAILED)["service"] == "w"


def test_a_rollback_that_fails_is_told_too(paddock, receiver):
    good = paddock.declare("shop", {"w": {"command": "test ! -e /state/bad && sleep infinity"}})
    paddock.declare("shop", {"w": {"command": "touch /state/bad; exit 3"}}, status=1)
    body = receiver.expect(FAILED, FAILED)
    assert body["commit"] == good
    assert body["message"].startswith(f"the rollback to {good[:7]} failed")


def test_a_failed_release_that_is_declared_again_is_told_as_not_tried(paddock, receiver):
    paddock.declare("shop", {"w": idle()})
    break_shop(paddock)
    paddock.declare("shop", {"w": idle()})
    receiver.expect(FAILED, RECOVERED)
    again = break_shop(paddock)
    body = receiver.expect(FAILED, RECOVERED, FAILED)
    assert body["commit"] == again
    assert "not tried" in body["message"] and "paddock sync --retry" in body["message"]


def test_a_failed_run_is_told_once_even_if_a_good_one_has_followed_unseen(paddock, receiver):
    report = {"type": "cron", "schedule": "0 3 29 2 *",
              "command": "test -e /state/go || { touch /state/go; exit 3; }"}
    paddock.declare("shop", {"report": report})
    paddock.kill()
    for _ in range(2):
        paddock.host.systemctl("start", "paddock-cron@shop:report.service", status=None)
    paddock.start()
    receiver.expect(RUN_FAILED, RECOVERED)

    wait_until_delivered(paddock)
    paddock.restart().declare("shop", {"report": report, "w": idle()})
    paddock.apply(TYPO, status=1)
    receiver.expect(RUN_FAILED, RECOVERED, INVALID)


def test_falling_asleep_is_no_recovery(paddock, receiver):
    health = {"http": "/up", "interval": "1s", "failures": 1}
    paddock.declare("shop", {"api": sample("one", health=health)}, sleep="5s")
    (state_of(paddock, "shop") / "sick-1").touch()
    receiver.expect(UNHEALTHY)
    paddock.wait_for_phase("shop", "sleeping")
    paddock.sync()
    paddock.apply(TYPO, status=1)
    paddock.apply(NO_TYPO, status=None)
    receiver.expect(UNHEALTHY, INVALID, VALID)


def test_sleeping_and_waking_are_not_told(paddock, receiver):
    paddock.declare("shop", {"api": sample("one", health={"interval": "1s", "failures": 1})},
                    sleep="1s")
    for _ in range(2):
        paddock.wait_for_phase("shop", "sleeping")
        assert paddock.get("shop", "api") == "one"

    # Notifications come in order, so any about the stack would come before this one.
    paddock.apply(TYPO, status=1)
    receiver.expect(INVALID)


def test_a_held_removal_is_told_and_recovers_only_if_the_stack_stays(paddock, receiver):
    stack = {"services": {"w": idle()}}
    paddock.apply({"stacks/blog.yaml": stack, "stacks/shop.yaml": stack})
    removal = paddock.apply({"stacks/blog.yaml": None, "stacks/shop.yaml": None}, status=1)
    held = [("held", "blog"), ("held", "shop")]
    body = receiver.expect(*held)
    assert body["commit"] == removal and "paddock confirm shop" in body["message"]

    paddock.run("confirm", "blog")
    paddock.wait_for_phase("blog", None)
    paddock.apply({"stacks/shop.yaml": stack})
    receiver.expect(*held, RECOVERED)


def test_a_target_that_fails_gets_everything_in_order_even_after_a_kill(paddock, receiver):
    receiver.status = 307
    paddock.apply(TYPO, status=1)
    wait_until(lambda: len(receiver.tries) >= 2, "it is tried again")
    assert troubles(paddock) == ["cannot notify target 1: it answers 307, and no redirect is "
                                 "followed"]
    paddock.apply(NO_TYPO, status=None)
    wait_until(lambda: "recovered" in (paddock.data / "notifications.json").read_text(),
               "the second notification waits too")
    paddock.kill()

    receiver.status = 200
    paddock.start()
    receiver.expect(INVALID, VALID)
    assert len({delivery.id for delivery in receiver.tries[:-1]}) == 1
    assert {delivery.path for delivery in receiver.tries} == {f"/{TOKEN}"}
    assert troubles(paddock) == []


def test_what_waits_is_bounded_in_number_and_in_age(paddock, receiver):
    def queue():
        return json.loads(stored.read_text())["queue"]

    stored = paddock.data / "notifications.json"
    receiver.status = 500
    paddock.apply(TYPO, status=1)
    wait_until(lambda: receiver.tries, "it is tried")
    paddock.stop()
    old = {**queue()[0], "id": "0", "time": "2001-01-01T00:00:00Z"}
    recent = [{**queue()[0], "id": f"{number:x}"} for number in range(1, 1001)]
    stored.write_text(json.dumps({**json.loads(stored.read_text()), "queue": [old, *recent]}))

    paddock.start()
    wait_until(lambda: len(queue()) == 1000, "the old one is dropped")
    paddock.apply(NO_TYPO, status=None)
    wait_until(lambda: queue()[-1]["event"] == "recovered", "another one waits")
    assert len(queue()) == 1000 and queue()[0]["id"] == "2"
    assert "for a day" in paddock.log() and "too many are waiting" in paddock.log()
    assert "some notifications were dropped" in troubles(paddock)[0]


def test_dead_targets_delay_no_other_and_their_urls_stay_secret(make_paddock, make_receiver):
    silent, slack = make_receiver(), make_receiver()
    silent.answering.clear()
    port = free_port()
    paddock = make_paddock(notify=[silent.target, {"url": f"http://127.0.0.1:{port}/{TOKEN}"},
                                   {**slack.target, "format": "slack"}]).start()
    paddock.apply({"stacks/typo.yaml": {"<!channel>": 1, "services": {"w": idle()}}}, status=1)
    slack.wait_for(1)
    paddock.apply(NO_TYPO, status=None)

    failed, recovered = slack.wait_for(2)
    assert list(failed) == ["text"] and recovered["text"].startswith("*recovered*")
    assert "&lt;!channel&gt;" in failed["text"] and "<" not in failed["text"]
    trouble, = wait_until(lambda: troubles(paddock), "the refused connection shows")
    assert "cannot notify target 2: " in trouble
    for shown in (trouble, paddock.log()):
        assert TOKEN not in shown and str(port) not in shown

    def users_of_senders():
        return {user for pid, words in processes.children(paddock.daemon.pid).items()
                if words == ["paddock-forge", "notify"]
                for user in processes.status_field(pid, "Uid")}
    wait_until(lambda: users_of_senders() == {str(FORGE_USER)}, "the waiting sender is not root")
    assert len({delivery.id for delivery in silent.tries}) == 1


def test_nothing_is_sent_unsigned_while_the_secret_is_missing(paddock, receiver, scratch):
    (scratch / "notify.secret").rename(scratch / "aside")
    paddock.apply(TYPO, status=1)
    trouble, = wait_until(lambda: troubles(paddock), "the missing file shows")
    assert "notify.secret" in trouble and receiver.tries == []

    (scratch / "aside").rename(scratch / "notify.secret")
    receiver.expect(INVALID)
    wait_until(lambda: not troubles(paddock), "the trouble is over")


def test_a_stored_file_that_cannot_be_read_stops_nothing(make_paddock, receiver):
    paddock = make_paddock(notify=[receiver.target]).start()
    paddock.stop()
    (paddock.data / "notifications.json").write_text('{"version": 99}')
    paddock.start().apply(TYPO, status=1)
    receiver.expect(INVALID)
    assert "ignoring" in paddock.log() and "version" in paddock.log()


def test_people_are_told_even_on_a_full_disk(scratch, repo, spawn, cleanup, receiver):
    size = 256 << 20
    paddock = OnOwnDisk(scratch / "a", repo, spawn, tmpfs(size), notify=[receiver.target])
    cleanup.callback(paddock.close)
    paddock.start().declare("shop", CRASHES_ON_DEMAND)
    paddock.fill_up(size)
    next(paddock.disk.glob("stacks/*/disk/tmp")).joinpath("crash").touch()
    receiver.expect(FAILED)
    assert "notifications.json" in paddock.log()

    paddock.filler.unlink()
    wait_until((paddock.disk / "notifications.json").exists, "it is stored after all")
