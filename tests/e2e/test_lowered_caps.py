"""A cap that the main branch or the host's file lowers holds also for what already uses more."""
import pytest

from harness import idle
from test_capacity import CHILDREN, Slice

SHOP, KID = "stacks/shop.yaml", "stacks/kid.yaml"
CAPS = {"memory": 64 << 20, "tasks": 32}
WRITTEN = {"memory": "64M", "tasks": 32}
# Only its first run uses more than CAPS allows.
PROGRAM = """
import os, signal, subprocess, sys, time
signal.signal(signal.SIGTERM, lambda *_: os._exit(time.sleep(int(sys.argv[2])) or 0))
if not os.path.exists("/state/once"):
    os.mkdir("/state/once")
    held = b"x" * (96 << 20) if sys.argv[1] == "memory" else [
        subprocess.Popen(["sleep", "infinity"]) for _ in range(60)]
os.makedirs("/tmp/up", exist_ok=True)
time.sleep(9999)
"""


def hog(resource, seconds_to_stop=0):
    return {"command": ["python3", "-c", PROGRAM, resource, str(seconds_to_stop)],
            "ready": {"command": "test -e /tmp/up"}}


def shop(**capacity):
    return {"services": {"api": idle()}, "children": {"capacity": capacity}}


def used(paddock, stack, resource):
    return paddock.stack(stack)["capacity"][resource]["used"]


@pytest.mark.parametrize("resource", ["memory", "tasks"])
def test_the_hosts_capacity_drops_below_what_is_in_use(make_paddock, resource):
    paddock = make_paddock(limits={"capacity": {"memory": "512M", "tasks": 200}}).start()
    paddock.declare("shop", {"api": hog(resource)})
    assert used(paddock, "shop", resource) > CAPS[resource]

    paddock.configure(limits={"capacity": {resource: WRITTEN[resource]}})
    paddock.restart().sync()

    assert paddock.phase("shop") == "ready" and used(paddock, "shop", resource) <= CAPS[resource]


@pytest.mark.parametrize("own", [{}, {"tasks": 200}], ids=["shared", "its-own"])
def test_a_child_keeps_no_more_tasks_than_its_parent_allows(paddock, own):
    kid = {"parent": "shop", "capacity": own, "services": {"api": hog("tasks")}}
    paddock.apply({SHOP: shop(tasks=200), KID: kid})
    assert used(paddock, "kid", "tasks") > CAPS["tasks"]

    paddock.apply({SHOP: shop(tasks=CAPS["tasks"])}, status=None)

    assert paddock.phase("kid") == "ready" and used(paddock, "kid", "tasks") <= CAPS["tasks"]


def test_a_child_starts_again_although_a_sibling_was_slow_to_give_up_its_memory(paddock):
    if (paddock.host.root / "sys/fs/cgroup/cgroup.controllers").exists():
        pytest.skip("version 2 takes any cap on memory, and kills to meet it")
    paddock.apply({SHOP: shop(memory="512M"), KID: {"parent": "shop"},
                   "stacks/slow.yaml": {"parent": "shop", "services": {"api": hog("memory", 2)}}})

    paddock.apply({SHOP: shop(memory=WRITTEN["memory"])})

    assert paddock.actions("kid")[2:] == ["restrict started", "restrict ok", "update started",
                                          "update ok"]


def test_a_rollback_does_not_lower_a_ceiling_that_has_been_raised(paddock):
    paddock.apply({SHOP: shop(tasks=50), KID: {"parent": "shop"}})

    paddock.apply({SHOP: shop(tasks=99), KID: {"parent": "shop", "verify": {"never": "false"}}},
                  status=1)

    assert paddock.actions("kid")[-1] == "rollback ok"
    assert Slice(paddock, CHILDREN).caps()[2] == 99
