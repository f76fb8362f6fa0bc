"""The key `stop`: who gets which signal, and what happens after the grace period."""
import pytest

from harness import idle, images, store, wait_until
from harness.traffic import state_of

SHOP = "stacks/shop.yaml"
# A parent with one child. Each notes the signals that it gets, and the parent then ends the child.
FAMILY = """
import os, signal, sys, time
def note(text):
    with open("/state/signals", "a") as file:
        file.write(text + "\\n")
asked = {signal.SIGTERM, signal.SIGINT, signal.SIGQUIT, signal.SIGUSR2}
signal.pthread_sigmask(signal.SIG_BLOCK, asked)
if not (child := os.fork()):
    open("/state/up", "w").close()
    got = {signal.sigwait(asked)}
    while signal.SIGUSR2 not in got:
        got.add(signal.sigwait(asked))
    for number in (got | signal.sigpending()) - {signal.SIGUSR2}:
        note("child " + number.name)
    sys.exit()
note("parent " + signal.sigwait(asked).name)
while not os.path.exists("/state/may-end"):
    time.sleep(0.01)
os.kill(child, signal.SIGUSR2)
os.wait()
note("parent done")
"""
READY = {"command": "test -e /state/up"}
STUBBORN = "trap '' TERM; touch /state/up; while :; do sleep 0.05; done"


def signals_of_a_stop(paddock, repo, service):
    repo.write({"app/family.py": FAMILY})
    paddock.declare("shop", {"worker": {"source": "app", "ready": READY, **service}})
    state = state_of(paddock, "shop")
    repo.merge({SHOP: {"services": {"other": idle()}}})
    wait_until((state / "signals").exists, "the parent has its signal")
    (state / "may-end").touch()
    paddock.sync()
    return set((state / "signals").read_text().splitlines()) - {"parent done"}, state


@pytest.mark.parametrize("service, expected", [
    ({"command": ["python3", "family.py"]}, {"parent SIGTERM"}),
    ({"command": "cd /src && python3 family.py; echo over"}, {"parent SIGTERM"}),
    ({"command": "(python3 family.py; true) | cat"}, {"parent SIGTERM"}),
    ({"command": "python3 family.py", "user": "root"}, {"parent SIGTERM"}),
    ({"command": "python3 family.py", "stop": {"signal": "SIGINT"}}, {"parent SIGINT"}),
    ({"command": "python3 family.py", "stop": {"all": True}}, {"parent SIGTERM", "child SIGTERM"}),
    (store(command="python3 family.py", ready=READY), {"parent SIGTERM", "child SIGTERM"}),
    (store(command="python3 family.py", ready=READY, stop={"all": False}), {"parent SIGTERM"}),
])
def test_the_signal_goes_to_the_program_and_not_to_its_children(paddock, repo, service, expected):
    signals, state = signals_of_a_stop(paddock, repo, service)
    assert signals == expected
    assert (state / "signals").read_text().endswith("parent done\n")


def test_what_a_script_leaves_running_gets_the_signal_next(paddock, repo):
    repo.write({"app/run.sh": "python3 family.py\necho over\n"})
    signals, _ = signals_of_a_stop(paddock, repo, {"command": ["sh", "run.sh"]})
    assert signals == {"parent SIGTERM", "child SIGTERM"}


@pytest.mark.parametrize("keys, expected", [({}, "QUIT"), ({"stop": {"signal": "USR1"}}, "USR1")])
def test_an_images_stop_signal_is_the_default(paddock, registry, keys, expected):
    script = ("for name in QUIT USR1 TERM; do trap \"echo got $name; exit\" $name; done; "
              "touch /state/up; while :; do sleep 0.05; done")
    image = registry.push("app:1", images.busybox().plus({}, StopSignal="SIGQUIT"))
    paddock.declare("shop", {"app": {"image": image, "command": script, "ready": READY, **keys}})
    paddock.run("service", "stop", "shop", "app")
    assert f"got {expected}" in paddock.logs("shop")


def test_a_service_may_take_longer_than_systemds_own_limit(paddock):
    script = ("trap 'sleep 12; echo drained; exit' TERM; touch /state/up; "
              "while :; do sleep 0.05; done")
    paddock.declare("shop", {"worker": {"command": script, "ready": READY,
                                        "stop": {"timeout": "2m"}}})
    paddock.run("service", "stop", "shop", "worker")
    assert "drained" in paddock.logs("shop") and "killed" not in paddock.logs("shop")


@pytest.mark.parametrize("change", [{"services": {"worker": idle()}}, None])
def test_a_kill_after_the_grace_period_is_logged_and_recorded(paddock, change):
    paddock.declare("shop", {"worker": {"command": STUBBORN, "ready": READY,
                                        "stop": {"timeout": "1s"}}})
    said = "service 'worker' was killed, since it had not stopped 1 s after SIGTERM"

    paddock.apply({SHOP: change})

    assert said in paddock.audit("shop")[-1].body
    assert said in paddock.logs("shop")


def test_a_long_grace_period_puts_off_neither_an_expiry_nor_the_loss_of_a_grant(
        make_paddock, scratch):
    (scratch / "secrets/granted").mkdir(parents=True)
    (scratch / "secrets/granted/KEY").write_text("of the host")
    paddock = make_paddock(secrets_dir=str(scratch / "secrets")).start()
    services = {"worker": {"command": STUBBORN, "ready": READY, "stop": {"timeout": "1h"}}}
    paddock.apply({"stacks/granted.yaml": {"services": services, "secrets": {"KEY": "host"}},
                   "stacks/brief.yaml": {"services": services, "ttl": "1h"}})

    paddock.apply({"stacks/granted.yaml": {"services": {"worker": idle()}},
                   "stacks/brief.yaml": {"services": services, "ttl": "1s"}}, status=None)

    paddock.wait_for_phase("brief", "expired")
    [restriction] = [entry for entry in paddock.audit("granted")
                     if (entry["Action"], entry["Result"]) == ("restrict", "ok")]
    assert "was killed" in restriction.body
