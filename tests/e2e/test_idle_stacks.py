"""A stack in which no service should be running is still usable, also after a reboot."""
from harness import idle, wait_until
from harness.aftermath import kill_host

JOB = {"type": "job", "command": "echo ran >>/state/runs"}
CRON = {"type": "cron", "command": "true", "schedule": "0 3 1 1 *"}
SERVICES = {"only-jobs": JOB, "only-cron": CRON, "held": idle(), "held-cron": CRON}


def expect_usable(paddock, name):
    assert paddock.phase(name) == "ready"
    paddock.shell(name, "echo edited >/src/page")
    assert "+edited" in paddock.run("diff", name).stdout
    paddock.run("verify", name)


def test_such_stacks_get_their_sandboxes_back_and_nothing_runs_again(paddock):
    paddock.apply({"app/page": "merged\n", **{f"stacks/{name}.yaml": {
        "source": "app", "services": {"one": service}, "verify": {"data": "test -d /state"},
        "children": {"state": True},
    } for name, service in SERVICES.items()}})
    paddock.apply({"stacks/early-child.yaml": {"parent": "only-jobs"}})
    runs = paddock.shell("early-child", "cat /state/runs")
    for name in ("held", "held-cron"):
        paddock.run("service", "stop", name, "one")

    paddock.run("shutdown")
    paddock.start().sync()
    for name in (*SERVICES, "early-child"):
        expect_usable(paddock, name)

    paddock.stop()
    kill_host(paddock)
    paddock.start().sync()
    for name in SERVICES:
        paddock.shell(name, f"echo {name} >/state/name")
        paddock.run("snapshot", name)
    paddock.apply({f"stacks/of-{name}.yaml": {"parent": name} for name in SERVICES})
    for name in SERVICES:
        assert paddock.shell(f"of-{name}", "cat /state/name") == f"{name}\n"

    assert paddock.shell("only-jobs", "cat /state/runs") == "ran\n"
    assert paddock.shell("early-child", "cat /state/runs") == runs
    assert paddock.actions("only-jobs").count("repair ok") == 2
    for name in ("held", "held-cron"):
        assert paddock.services(name)["one"]["state"] == "stopped"


def test_a_slice_that_is_stopped_by_hand_is_repaired_although_no_service_is_missed(paddock):
    paddock.declare("my-shop", {"api": idle()}, children={"state": True})
    paddock.run("service", "stop", "my-shop", "api")
    paddock.sync()
    paddock.host.systemctl("stop", "paddock-my_shop.slice")
    wait_until(lambda: "repair ok" in paddock.actions("my-shop"), "the stack is repaired")
    paddock.run("snapshot", "my-shop")
