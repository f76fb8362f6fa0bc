"""What a host with many repositories pays: for a poll that finds nothing, and for one push."""
import itertools
import os

from harness import processes
from harness.applications import application, site
from harness.repository import ENVIRONMENT
from stopwatch import in_turn, now_ms
from usage import cpu_seconds

MANY = 50
ROUNDS = 15
INTERVAL_S = 30


class Company:
    """A host with one stack for each of its `repos`. It polls only when it is told to."""

    def __init__(self, bench, count):
        directory = bench.directory / f"repos{count}"
        directory.mkdir()
        self.repos = {f"app{n}": application(directory, f"app{n}") for n in range(count)}
        self.site = bench.site(f"host{count}", interval="1d", repos={
            name: str(repo.remote) for name, repo in self.repos.items()})
        self.site.repo.merge({f"stacks/{name}.yaml": site(name) for name in self.repos})
        self.site.settle()
        self.texts = map(str, itertools.count())

    def cpu_ms(self):
        return cpu_seconds(self.site.paddock.daemon.pid) * 1000

    def poll(self):
        before, began = self.cpu_ms(), now_ms()
        self.site.command("sync")
        return now_ms() - began, self.cpu_ms() - before

    def push(self):
        repo, text = self.repos["app0"], next(self.texts)
        repo.commit({"index.html": text})
        self.site.log.seek(0, os.SEEK_END)
        # Without a timeout, since Python waits for that by polling.
        processes.run(["git", "-C", repo.work, "push", "-q", "origin", "HEAD"], timeout=None,
                      env=ENVIRONMENT)
        began = now_ms()
        self.site.await_outcome("update", "app0")
        took = now_ms() - began
        assert self.site.paddock.get("app0", "web") == text
        self.site.settle()
        return took


def repos(bench):
    one, many = Company(bench, 1), Company(bench, MANY)
    seen = in_turn(ROUNDS, one=one.poll, many=many.poll)
    took_ms, cpu_ms = seen["many"]
    bench.row(f"an idle poll of {MANY} repositories",
              f"{took_ms:.0f} ms, and {cpu_ms:.0f} ms of processor time: "
              f"{cpu_ms / INTERVAL_S / 10:.1f}% of a core; of one {seen['one'][0]:.0f} ms")
    seen = in_turn(ROUNDS, one=one.push, many=many.push)
    bench.within(f"a push to one of those {MANY}, until its update is durable", seen["many"],
                 "with one", seen["one"], 1.5)
