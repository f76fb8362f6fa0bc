"""When something other than a command itself ends it, `exec` and a failure's reason say what."""
import subprocess

import pytest

from harness import idle, images, wait_until
from harness.api import Client
from harness.waiting import PATIENCE_S

# Each of these ends by itself if no cap stops it.
ALLOCATE = "python3 -c \"held = [b'x' * (1 << 20) for _ in range(256)]\""
FORK = "for _ in $(seq 64); do sleep 60 & done"
SMALL = {"memory": "48M", "tasks": 24}


def through_api(paddock, script, stack="shop", **members):
    answer = Client(paddock.socket).post(f"/v1/stacks/{stack}/exec", argv=["sh", "-c", script],
                                         **members)
    return answer["exit_status"], answer["cause"]


def complaint(paddock, script, status, stack="shop", **options):
    return paddock.exec(stack, "sh", "-c", script, status=status, **options).stderr


def test_exec_names_the_cap_that_it_hit_and_no_other_cause(paddock):
    paddock.declare("shop", {"api": idle()}, capacity=SMALL)
    units = paddock.host.units()
    for _ in range(2):
        assert "it hit the memory cap of 48M\n" in complaint(paddock, f"exec {ALLOCATE}", 137)
        assert "it hit the cap of 24 tasks\n" in complaint(paddock, FORK, 2)
    assert through_api(paddock, f"{ALLOCATE} || exit 9") == (9, "it hit the memory cap of 48M")
    assert "memory cap" in paddock.run(
        "exec", "shop", "--timeout", "5m", "--", "sh", "-c", ALLOCATE, status=137).stderr

    for script, status in (("exit 137", 137), ("kill -9 $$", 137), ("kill $$", 143),
                           ("exit 226", 226), ("true", 0)):
        assert complaint(paddock, script, status) == ""
        assert through_api(paddock, script) == (status, None)
    assert through_api(paddock, "sleep 600", timeout="1s") == (143, "it ran out of time after 1 s")
    assert not [unit for unit in paddock.host.units() - units if "exec" in unit]


def start_waiting(paddock, spawn, script):
    """An `exec` that has begun to run the script."""
    command = spawn(paddock.argv("exec", "shop", "--", "sh", "-c", f"echo begun; {script}"),
                    env=paddock.env, stdin=subprocess.PIPE, stdout=subprocess.PIPE,
                    stderr=subprocess.PIPE, text=True)
    assert command.stdout.readline() == "begun\n"
    return command


def test_the_death_of_a_neighbour_is_no_cause(paddock, spawn):
    paddock.declare("shop", {"api": idle()}, capacity=SMALL)
    bystander = start_waiting(paddock, spawn, "read -r _; exit 137")
    assert "memory cap" in complaint(paddock, ALLOCATE, 137)
    assert bystander.communicate("\n", PATIENCE_S) == ("", "")
    assert bystander.returncode == 137


def test_a_shared_cap_is_named_as_shared(make_paddock):
    paddock = make_paddock(limits={"capacity": {"memory": "128M"}}).start()
    paddock.apply({
        "stacks/shop.yaml": {"services": {"api": idle()},
                             "children": {"max": 1, "capacity": SMALL}},
        "stacks/one.yaml": {"parent": "shop", "ttl": "1h"}})
    assert "128M that all stacks of the host share" in complaint(paddock, ALLOCATE, 137)
    assert "48M that the children of its parent" in complaint(paddock, ALLOCATE, 137, "one")
    assert "24 tasks that the children of its parent" in complaint(paddock, FORK, 2, "one")


@pytest.mark.parametrize("ending", ["removal", "shutdown", "expiry"])
def test_exec_says_that_its_stack_ended(paddock, spawn, ending):
    paddock.declare("shop", {"api": idle()}, ttl="1h")
    command = start_waiting(paddock, spawn, "exec sleep 600")
    if ending == "removal":
        paddock.apply({"stacks/shop.yaml": None, "stacks/blog.yaml": {"services": {"a": idle()}}})
    elif ending == "shutdown":
        paddock.run("shutdown")
    else:
        # The timer's service and the launcher go by this file, so the stack is now past its time.
        paddock.host.run("sh", "-c",
                         "echo 1 >/run/paddock-host/stacks/shop/root/run/paddock-expiry-1")
        paddock.host.systemctl("start", "--no-block", "paddock_expiry@shop.service")
    said = command.communicate(timeout=PATIENCE_S)[1]
    assert ("because its stack expired" if ending == "expiry" else "stopped with its stack") in said
    assert command.returncode == 143


def test_exec_starts_on_a_full_disk(paddock, registry):
    image = registry.push("tool:1", images.busybox())
    paddock.declare("shop", {"api": idle(),
                             "tool": idle(image=image, type="cron", schedule="0 0 1 1 *")},
                    capacity={"disk": "32M"})
    assert paddock.stack("shop")["capacity"]["disk"]["used"] is not None
    use_up_inodes = "for n in $(seq 20000); do true >/state/$n || exit 0; done; exit 1"
    paddock.shell("shop", use_up_inodes)
    paddock.shell("shop", "true", service="tool")


def test_a_check_is_given_a_cause_only_if_the_kernel_knows_one(paddock):
    paddock.declare("shop", {"api": idle()}, status=1, capacity=SMALL,
                    verify={"greedy": ALLOCATE, "many": FORK, "own": "exit 137"})
    checks = wait_until(lambda: paddock.stack("shop")["checks"], "the checks have run")
    assert checks["greedy"].endswith("hit the memory cap of 48M)")
    assert checks["many"].endswith("(it hit the cap of 24 tasks)")
    assert checks["own"] == "exited with status 137"


@pytest.mark.parametrize("script, ending", [
    (ALLOCATE, "hit the memory cap of 48M)"),
    (FORK, "(it hit the cap of 24 tasks)"),
    ("exit 137", "exited with status 137"),
    ("exit 226", "exited with status 226"),
], ids=["memory", "tasks", "own-137", "own-226"])
def test_a_job_is_given_a_cause_only_if_there_is_one(paddock, script, ending):
    paddock.declare("shop", {"job": {"type": "job", "command": script}}, status=1, capacity=SMALL)
    assert paddock.stack("shop")["reason"].endswith(ending)
