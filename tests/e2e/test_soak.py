"""Random operations with kills, each checked against a model of what should be running.

The seed fixes the operations and the failpoints at which they are hit. The reconciler is among
the victims only for the first part, so that one process lives through the rest and can be weighed.
"""
import contextlib
import dataclasses
import os
import pathlib
import random
import signal
import time

from harness import BUILD, idle, processes, store, wait_until, web
from harness.aftermath import (expect_no_leak, expect_sound_trail, inventory, kill_executors,
                               kill_host)

OPERATIONS = int(os.environ.get("SOAK_OPERATIONS", "40"))
SEED = int(os.environ.get("SOAK_SEED", "1"))
LASTING, CHILDREN = ["ash", "elm", "oak"], ["bud", "twig"]
STRETCHES, STRETCHES_WITH_RESTARTS = 5, 2
# What the allocator and libgit2's bounded caches may take on, whatever the length of the run.
MEMORY_SLACK_KB = 1024

# Places that every such operation passes.
WHILE_STARTING = ["converge.storage-prepared", "converge.foundation-laid",
                  "definition.written", "converge.service-started", "converge.services-ready"]
WHILE_ENDING = ["destroy.units-stopped", "destroy.slice-stopped", "destroy.sandbox-removed"]


@dataclasses.dataclass
class Stack:
    text: str
    notes: list
    parent: str = None


class Soak:
    """An operation returns False if it does not apply just now."""

    def __init__(self, paddock):
        self.paddock = paddock
        self.random = random.Random(SEED)
        self.stacks = {}
        self.kept = {}
        self.restarts_allowed = True
        self.kills = 0

    def word(self):
        return f"w{self.random.getrandbits(32):08x}"

    def pick(self, names, running=True):
        fitting = [name for name in names if (name in self.stacks) == running]
        return self.random.choice(fitting) if fitting else None

    def spec(self, name, text, **keys):
        stack = self.stacks[name]
        if stack.parent:
            return {"parent": stack.parent, "services": {"api": web(text)}, **keys}
        services = {"db": store(init="echo init >>/state/notes"), "api": web(text), "app": idle()}
        return {"services": services, "children": {"state": True}, **keys}

    def merge(self, name, spec, failpoints):
        """One time in three, something is killed while the merge is being applied."""
        paddock = self.paddock
        failpoint = self.random.choice(failpoints) if self.random.randrange(3) == 0 else None
        if failpoint:
            paddock.failpoints.pause_at(failpoint)
        paddock.repo.merge({f"stacks/{name}.yaml": spec})
        if failpoint:
            paddock.failpoints.wait_for(failpoint)
            if self.restarts_allowed and self.random.randrange(2):
                self.restart()
            else:
                self.kills += kill_executors(paddock)
            paddock.failpoints.resume(failpoint)
        paddock.sync(status=None)

    def provision(self):
        if name := self.pick(LASTING, running=False):
            self.stacks[name] = Stack(self.word(), self.kept.pop(name, ["init"]))
            self.merge(name, self.spec(name, self.stacks[name].text), WHILE_STARTING)
        return name

    def clone(self):
        name, parent = self.pick(CHILDREN, running=False), self.pick(LASTING)
        if name and parent:
            self.paddock.run("snapshot", parent)
            self.stacks[name] = Stack(self.word(), [*self.stacks[parent].notes], parent)
            self.merge(name, self.spec(name, self.stacks[name].text), WHILE_STARTING)
        return name and parent

    def update(self):
        if name := self.pick(LASTING + CHILDREN):
            self.stacks[name].text = self.word()
            self.merge(name, self.spec(name, self.stacks[name].text), WHILE_STARTING)
        return name

    def update_badly(self):
        if name := self.pick(CHILDREN + self.childless()):
            self.merge(name, self.spec(name, self.word(), verify={"no": "false"}), WHILE_STARTING)
            assert "rolled back" in self.paddock.stack(name)["reason"]
            self.paddock.apply({f"stacks/{name}.yaml": self.spec(name, self.stacks[name].text)})
        return name

    def childless(self):
        parents = {stack.parent for stack in self.stacks.values()}
        return [name for name in LASTING if name not in parents]

    def destroy(self):
        if name := self.pick(CHILDREN + self.childless()):
            stack = self.stacks.pop(name)
            if not stack.parent:
                self.kept[name] = stack.notes
            self.merge(name, None, WHILE_ENDING)
        return name

    def erase(self):
        if name := self.pick(self.kept, running=False):
            self.paddock.run("erase", name)
            del self.kept[name]
        return name

    def write(self):
        if name := self.pick(LASTING + CHILDREN):
            self.stacks[name].notes.append(self.word())
            self.paddock.shell(name, f"echo {self.stacks[name].notes[-1]} >>/state/notes")
        return name

    def command(self):
        if name := self.pick(LASTING + CHILDREN):
            self.paddock.run(*self.random.choice([
                ["service", "restart", name, "app"], ["token", "rotate", name],
                ["token", "mint", name], ["verify", name], ["plan"], ["sweep"]]))
        return name

    def kill_service(self):
        if name := self.pick(LASTING + CHILDREN):
            [pid] = self.paddock.pids(name)["app"]
            os.kill(pid, signal.SIGKILL)
            wait_until(lambda: self.paddock.pids(name)["app"] not in ([], [pid]), "it is back")
            self.kills += 1
        return name

    def reboot(self):
        kill_host(self.paddock)
        self.kills += 1
        return True

    def restart(self):
        if self.restarts_allowed:
            self.paddock.kill()
            self.paddock.start()
            self.kills += 1
        return self.restarts_allowed

    def step(self):
        weights = {self.provision: 4, self.clone: 4, self.update: 5, self.update_badly: 2,
                   self.destroy: 5, self.erase: 1, self.write: 5, self.command: 4,
                   self.kill_service: 1, self.reboot: 1, self.restart: 1}
        while not self.random.choices(list(weights), list(weights.values()))[0]():
            continue
        self.check()

    def check(self):
        status = self.paddock.json("sync")
        assert {stack["name"] for stack in status["stacks"]} == set(self.stacks)
        assert {kept["name"] for kept in status["removed"]} == set(self.kept)
        if name := self.pick(LASTING + CHILDREN):
            assert self.paddock.get(name, "api") == self.stacks[name].text
            assert self.paddock.shell(name, "cat /state/notes").split() == self.stacks[name].notes

    def clear(self):
        while self.destroy() or self.erase():
            self.check()


def count_descriptors(pid):
    """Without those of Git's packs, whose number goes up and down. A deleted pack counts."""
    count = 0
    for link in pathlib.Path(f"/proc/{pid}/fd").iterdir():
        with contextlib.suppress(FileNotFoundError):
            count += link.readlink().suffix != ".pack"
    return count


def weigh(paddock):
    """The reconciler's own memory in KiB, and the fewest descriptors that it is seen to hold."""
    pid = paddock.daemon.pid
    descriptors = []
    for _ in range(3):
        paddock.sync()
        # The standby starts a moment after the last action, and takes four descriptors.
        wait_until(lambda: ["paddock-node", "standby"] in processes.children(pid).values(),
                   "the next executor is loaded")
        descriptors.append(count_descriptors(pid))
    return int(processes.status_field(pid, "RssAnon")[0]), min(descriptors)


def test_random_operations_with_kills_leave_nothing_behind(paddock, capsys):
    def report(line):
        with capsys.disabled():
            print(line)

    report(f"\nseed {SEED}, {OPERATIONS} operations")
    soak, began, weights = Soak(paddock), time.monotonic(), []
    # The first stack makes systemd load the units that all of them share.
    soak.provision()
    soak.clear()
    empty = inventory(paddock)

    for stretch in range(1, STRETCHES + 1):
        soak.restarts_allowed = stretch <= STRETCHES_WITH_RESTARTS
        for _ in range(OPERATIONS // STRETCHES):
            soak.step()
        soak.clear()
        expect_no_leak(paddock, empty)
        memory, descriptors = weigh(paddock)
        report(f"{stretch * OPERATIONS // STRETCHES:4} operations, {soak.kills:3} kills, "
               f"{time.monotonic() - began:4.0f} s: pid {paddock.daemon.pid} has {memory} KiB "
               f"and {descriptors} descriptors")
        if not soak.restarts_allowed:
            weights.append((memory, descriptors))

    (first_memory, first_descriptors), (memory, descriptors) = weights[0], weights[-1]
    # The sanitizers hold freed memory back, and look for leaks themselves.
    if BUILD.name != "sanitized":
        assert memory <= first_memory + MEMORY_SLACK_KB
    assert descriptors <= first_descriptors
    assert list((paddock.data / "stacks").iterdir()) == []
    expect_sound_trail(paddock)
    report(f"{len(paddock.audit())} commits on the trail")
