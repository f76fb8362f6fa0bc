"""Caps are in the kernel, and a stack that runs into its own leaves the others alone."""
import pathlib
import subprocess

import pytest

from harness import idle, wait_until, web
from harness.processes import is_alive, read

MIB = 1 << 20
SHOP = "paddock-shop.slice"
CHILDREN = "paddock-shop:children.slice"
SMALL = {"cpu": 0.2, "memory": "48M", "tasks": 24}
SMALL_IN_KERNEL = (0.2, 48 * MIB, 24)
UNCAPPED = (None, None, None)

ALLOCATE = "held = []\nfor _ in range(256): held.append(b'x' * (1 << 20))"
FORK = """import os, time
try:
    for _ in range(200):
        if os.fork() == 0:
            time.sleep(3600)
except BlockingIOError:
    print('refused', flush=True)
time.sleep(3600)"""


class Slice:
    """A slice below paddock.slice, read from the kernel."""

    def __init__(self, paddock, *names):
        self.top = paddock.host.root / "sys/fs/cgroup"
        self.group = pathlib.Path("paddock.slice", *names)
        self.legacy = not (self.top / "cgroup.controllers").exists()

    def words(self, controller, old, new=None):
        top = self.top / controller if self.legacy else self.top
        path = top / self.group / (old if self.legacy else new or old)
        return path.read_text().split() if path.exists() else []

    def number(self, *file):
        word = (self.words(*file) or ["max"])[0]
        return int(word) if word.isdigit() and int(word) < 1 << 62 else None

    def caps(self):
        quota = self.number("cpu", "cpu.cfs_quota_us", "cpu.max")
        return (quota and quota / 100000,
                self.number("memory", "memory.limit_in_bytes", "memory.max"),
                self.number("pids", "pids.max"))

    def allows_no_swap(self):
        cap = self.number("memory", "memory.memsw.limit_in_bytes", "memory.swap.max")
        return cap == (self.caps()[1] if self.legacy else 0)

    def weight(self):
        return self.number("cpu", "cpu.shares", "cpu.weight")

    def times_throttled(self):
        words = self.words("cpu", "cpu.stat")
        return int(words[words.index("nr_throttled") + 1])


def child_slice(paddock, name):
    return Slice(paddock, CHILDREN, f"paddock-shop:children-{name}.slice")


def declare_family(paddock, children, **allowed):
    files = {f"stacks/{name}.yaml": {"parent": "shop", **keys} for name, keys in children.items()}
    allowed = {"max": 5, "max_ttl": "1h", **allowed}
    paddock.apply({"stacks/shop.yaml": {"services": {"api": web("open")}, "children": allowed},
                   **files})


def test_hogs_hit_their_own_caps_while_the_parent_serves(paddock, spawn):
    names = ("eats", "forks", "spins")
    declare_family(paddock, {name: {"capacity": SMALL} for name in names})
    before = paddock.pids("shop")
    for name in names:
        assert child_slice(paddock, name).caps() == SMALL_IN_KERNEL
        assert child_slice(paddock, name).allows_no_swap()

    def hog(stack, script):
        return spawn(paddock.argv("exec", stack, "--", "python3", "-c", script), env=paddock.env,
                     stdout=subprocess.PIPE, text=True)

    def serve_until(condition, what):
        def check():
            assert paddock.get("shop", "api") == "open"
            return condition()
        wait_until(check, what)

    throttled = child_slice(paddock, "spins").times_throttled()
    eats, forks = hog("eats", ALLOCATE), hog("forks", FORK)
    hog("spins", "while True: pass")
    serve_until(lambda: eats.poll() is not None, "the allocating command has ended")
    assert eats.returncode == 128 + 9
    serve_until(lambda: child_slice(paddock, "spins").times_throttled() > throttled + 10,
                "the spinning command is throttled")
    assert forks.stdout.readline() == "refused\n"
    assert paddock.stack("forks")["capacity"]["tasks"] == {"used": 24, "cap": 24}

    paddock.apply({f"stacks/{name}.yaml": None for name in names})
    assert paddock.get("shop", "api") == "open"
    assert paddock.pids("shop") == before
    assert [thing for thing in paddock.host.footprint() if ":children" in thing] == []
    assert [file for file in paddock.host.files("/run/systemd") if ":children" in file] == []


def test_a_job_that_is_killed_for_memory_names_the_lowest_cap(paddock):
    job = {"type": "job", "command": ["python3", "-c", ALLOCATE], "capacity": {"memory": "32M"}}
    paddock.declare("shop", {"eats": job}, capacity={"memory": "64M"}, status=1)
    assert "hit the memory cap of 32M)" in paddock.stack("shop")["reason"]


def test_children_share_one_ceiling_that_leaves_the_parent_out(paddock, spawn):
    declare_family(paddock, {"one": {}, "two": {}}, capacity={"tasks": 30})
    assert Slice(paddock, CHILDREN).caps() == (None, None, 30)
    assert Slice(paddock, SHOP).caps() == UNCAPPED
    forks = spawn(paddock.argv("exec", "one", "--", "python3", "-c", FORK), env=paddock.env,
                  stdout=subprocess.PIPE, text=True)
    assert forks.stdout.readline() == "refused\n"
    assert Slice(paddock, CHILDREN).number("pids", "pids.current") == 30
    assert "the cap on tasks is reached" in paddock.exec("two", "true", status=None).stderr
    assert paddock.shell("shop", "echo free & wait") == "free\n"

    sibling = paddock.pids("two")
    paddock.apply({"stacks/one.yaml": None})
    assert paddock.shell("two", "echo free & wait") == "free\n"
    assert paddock.pids("two") == sibling
    assert Slice(paddock, CHILDREN).caps() == (None, None, 30)


def test_caps_change_and_lift_without_a_restart(paddock):
    paddock.declare("shop", {"api": idle()})
    before = paddock.pids("shop")
    larger = {"cpu": 1.5, "memory": "96M", "tasks": 50}
    for keys, expected in [({"capacity": SMALL}, SMALL_IN_KERNEL),
                           ({"capacity": larger}, (1.5, 96 * MIB, 50)),
                           ({"capacity": SMALL}, SMALL_IN_KERNEL), ({}, UNCAPPED)]:
        paddock.declare("shop", {"api": idle()}, **keys)
        assert Slice(paddock, SHOP).caps() == expected
        assert not keys or Slice(paddock, SHOP).allows_no_swap()
        paddock.host.systemctl("daemon-reload")
        assert Slice(paddock, SHOP).caps() == expected
        assert paddock.pids("shop") == before


def test_each_replica_has_its_own_caps_and_a_change_restarts_it(paddock):
    paddock.declare("shop", {"mail-out": idle(replicas=2, capacity=SMALL), "other": idle()})
    before = paddock.pids("shop")
    for replica, pid in enumerate(before["mail-out"], 1):
        name = f"paddock-shop-mail_out:{replica}.slice"
        assert name in read(pid, "cgroup")
        assert Slice(paddock, SHOP, name).caps() == SMALL_IN_KERNEL

    paddock.declare("shop", {"mail-out": idle(capacity={"tasks": 9}), "other": idle()})
    assert Slice(paddock, SHOP, "paddock-shop-mail_out:1.slice").caps() == (None, None, 9)
    assert not any(is_alive(pid) for pid in before["mail-out"])
    assert paddock.pids("shop")["other"] == before["other"]


def test_a_ceiling_can_drop_below_what_a_running_child_has(paddock):
    declare_family(paddock, {"one": {"capacity": {"cpu": 1}}}, capacity={"cpu": 1})
    declare_family(paddock, {"one": {"capacity": {"cpu": 0.5}}}, capacity={"cpu": 0.5})
    assert Slice(paddock, CHILDREN).caps()[0] == child_slice(paddock, "one").caps()[0] == 0.5


def test_the_host_caps_all_stacks_together(make_paddock):
    paddock = make_paddock(limits={"capacity": {"memory": "256M", "tasks": 99}}).start()
    paddock.declare("shop", {"api": idle()})
    assert Slice(paddock).caps() == (None, 256 * MIB, 99)


def test_a_cap_that_the_kernel_does_not_take_is_refused(paddock):
    if not Slice(paddock).legacy:
        pytest.skip("version 2 takes any cap on memory, and kills to meet it")
    holder = {"command": ["python3", "-c", "import time\nheld = b'x' * (64 << 20)\n"
                          "print('holding', flush=True)\ntime.sleep(3600)"]}
    paddock.declare("shop", {"holder": holder}, capacity={"memory": "128M"})
    paddock.wait_for_log("shop", "holding")
    paddock.declare("shop", {"holder": holder}, capacity={"memory": "32M"}, status=1)
    assert f"keeps the cap on memory at {128 * MIB} bytes" in paddock.stack("shop")["reason"]
    assert Slice(paddock, SHOP).allows_no_swap()


def test_temporary_stacks_rank_below_lasting_ones(paddock):
    paddock.repo.write({"stacks/brief.yaml": {"ttl": "1h", "services": {"api": idle()}}})
    declare_family(paddock, {"one": {}})
    lasting = Slice(paddock, SHOP).weight()
    assert Slice(paddock, CHILDREN).weight() < lasting
    assert Slice(paddock, "paddock-brief.slice").weight() < lasting

    def score(stack):
        return int(read(paddock.pids(stack)["api"][0], "oom_score_adj"))

    assert score("one") == score("brief") == 800 > score("shop")
    assert paddock.shell("one", "cat /proc/self/oom_score_adj") == "800\n"


def test_only_a_temporary_stack_has_its_log_capped(paddock):
    services = {"talk": {"type": "job", "command": ["seq", "15000"]}}
    paddock.repo.write({"stacks/brief.yaml": {"ttl": "1h", "services": services}})
    paddock.declare("shop", services)
    assert len(paddock.logs("shop").splitlines()) == 15000
    capped = paddock.logs("brief").splitlines()
    assert 9000 < len(capped) < 11000
    assert "over the log cap" in capped[-1]


def test_a_service_can_open_its_standard_streams_by_name(paddock):
    script = ("trap 'echo last >/dev/stdout; exit' TERM; echo first >/dev/stderr; "
              "while :; do sleep 3600 & wait; done")
    paddock.declare("shop", {"talk": {"command": script}})
    paddock.wait_for_log("shop", "first")
    assert read(paddock.pids("shop")["talk"][0], "comm") == "sh\n"
    paddock.run("service", "stop", "shop", "talk")
    assert paddock.logs("shop").splitlines()[-1].endswith("last")


def test_status_shows_use_against_cap_with_parent_and_expiry(paddock):
    declare_family(paddock, {"one": {"capacity": SMALL}})
    stack = paddock.stack("one")
    assert 0 < stack["capacity"]["memory"]["used"] <= stack["capacity"]["memory"]["cap"] == 48 * MIB
    assert stack["capacity"]["cpu"]["used"] > 0
    assert paddock.stack("shop")["capacity"]["memory"]["cap"] is None

    lines = paddock.run("status", "one").stdout.splitlines()
    assert lines[1:3] == ["parent: shop", f"expires: {stack['expires']}"]
    caps = {words[0]: words[-1] for words in map(str.split, lines) if words}
    assert (caps["memory"], caps["tasks"]) == ("48.0M", "24")
    rows = [line.split() for line in paddock.run("status").stdout.splitlines()]
    assert [row[5:7] for row in rows if row[:1] == ["one"]] == [["shop", stack["expires"]]]
