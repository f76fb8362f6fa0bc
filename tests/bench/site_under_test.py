"""A Paddock host with a repository of its own, and the standard stack on it."""
import itertools
import os
import pathlib
import time

import yaml

from harness import Paddock, Repository, processes
from harness.repository import ENVIRONMENT
from stopwatch import PATIENCE_S, PORTS, await_answers, now_ms, spin_until

PAGE = "hello\n"


def httpd(port):
    return ["busybox", "httpd", "-f", "-p", f"127.0.0.1:{port}"]


def spec(ports=PORTS, **keys):
    return {"source": "site", **keys, "services": {
        f"s{port}": {"type": "web", "command": httpd(port), "port": port} for port in ports}}


def small_stacks(count, **keys):
    return {f"stacks/other{n}.yaml": spec(PORTS[:1], **keys) for n in range(count)}


def is_waiting(pid, words):
    """Whether this is one of the processes that stay between jobs, and has nothing to do."""
    stays = (words[:1] in (["paddock-api"], ["paddock-reader"], ["paddock-forge"])
             or words == ["paddock-node", "standby"])
    return stays and processes.status_field(pid, "State")[:1] == ["S"]


class Site:
    def __init__(self, directory, cleanup, **config):
        directory.mkdir()
        self.repo = Repository(directory / "infra")
        self.repo.merge({"site/index.html": PAGE})
        self.paddock = Paddock(directory / "host", self.repo, {"keep_removed": "0s", **config})
        del self.paddock.env["PADDOCK_FAILPOINTS"]
        cleanup.callback(self.close)
        self.paddock.start()
        self.settle()
        self.log = cleanup.enter_context(self.paddock.log_file.open())
        self.names = (f"standard{n}" for n in itertools.count())

    def close(self):
        self.paddock.run("shutdown", timeout=PATIENCE_S)
        self.paddock.daemon.wait()

    def settle(self):
        """Until nothing is under way, so that one measurement does not pay for another."""
        self.paddock.sync(timeout=6 * PATIENCE_S)

        def is_quiet():
            children = processes.children(self.paddock.daemon.pid)
            # The standby is replaced only after a pause, in which nothing else runs either.
            return (["paddock-node", "standby"] in children.values()
                    and all(is_waiting(pid, words) for pid, words in children.items()))

        spin_until(is_quiet, "all is quiet")
        time.sleep(0.1)

    def push(self, files):
        """Returns the moment at which the push did."""
        self.repo.commit(files)
        self.log.seek(0, os.SEEK_END)
        # Without a timeout, since Python waits for that by polling.
        processes.run(["git", "-C", self.repo.work, "push", "-q", "origin", "HEAD"], timeout=None,
                      env=ENVIRONMENT)
        return now_ms()

    def await_outcome(self, action, stack):
        """Until the outcome is durable: the reconciler answers only after it has flushed."""
        said = []

        def has_ended():
            said.append(self.log.read())
            text = "".join(said)
            assert f"{action} {stack}: failed" not in text, text
            return f"{action} {stack}: ok" in text

        spin_until(has_ended, f"{action} {stack} has ended")
        self.paddock.http("/healthz")

    def pid_file(self, stack):
        top = self.paddock.host.root / "sys/fs/cgroup"
        top = top / "systemd" if (top / "systemd").exists() else top
        return pathlib.Path(top, "paddock.slice", f"paddock-{stack}.slice",
                            f"paddock-web@{stack}:s{PORTS[0]}.service", "cgroup.procs")

    def up(self, name):
        began = self.push({f"stacks/{name}.yaml": spec()})
        await_answers(self.pid_file(name), PAGE)
        took = now_ms() - began
        self.settle()
        return took

    def synced(self, name):
        """From the push until a `sync` that follows it returns."""
        began = self.push({f"stacks/{name}.yaml": spec()})
        self.command("sync")
        return self.ready_since(began, name)

    def requested(self, name):
        """From the start of `paddock up` until it returns. The host must allow `children`."""
        file = self.paddock.directory / "request.yaml"
        file.write_text(yaml.safe_dump(spec()))
        began = now_ms()
        self.command("up", "--name", name, file)
        return self.ready_since(began, name)

    def command(self, *arguments):
        # Without a timeout, since Python waits for that by polling.
        self.paddock.run(*arguments, timeout=None)

    def ready_since(self, began, name):
        took = now_ms() - began
        assert self.paddock.phase(name) == "ready"
        self.settle()
        return took

    def down(self, name):
        began = self.push({f"stacks/{name}.yaml": None})
        self.await_outcome("destroy", name)
        took = now_ms() - began
        assert not self.pid_file(name).parent.parent.exists()
        self.settle()
        return took

    def up_and_down(self):
        name = next(self.names)
        return self.up(name), self.down(name)

    def sync_and_down(self):
        name = next(self.names)
        return self.synced(name), self.down(name)

    def request_and_down(self):
        name = next(self.names)
        took = self.requested(name)
        self.command("down", name)
        self.settle()
        return took
