"""The detached commands of one stack."""
import json

from . import processes
from .api import Client
from .waiting import wait_until


class Commands:
    def __init__(self, paddock, stack, run=None):
        """`run` runs the command line, for a caller other than root."""
        self.paddock, self.stack, self.run = paddock, stack, run or paddock.run
        self.directory = paddock.data / "commands/v1"

    def start(self, script, *options):
        """Returns the id."""
        done = self.run("exec", self.stack, "--detach", *options, "--", "sh", "-c", script)
        return done.stdout.strip()

    def all(self):
        listed = json.loads(self.run("ps", self.stack, "--json").stdout)["commands"]
        return {command["id"]: command for command in listed}

    def get(self, command):
        return self.all()[command]

    def output(self, command, **query):
        return Client(self.paddock.socket).get(f"/v1/stacks/{self.stack}/commands/output",
                                               id=command, **query)

    def wait_for_output(self, command, text):
        wait_until(lambda: text in self.output(command)["output"], f"it has printed {text!r}")

    def wait_for_end(self, command):
        wait_until(lambda: self.get(command)["state"] == "ended", f"command {command} has ended")
        return self.get(command)

    def trail(self, command):
        """The first line of each commit about the command."""
        self.paddock.sync()
        return [entry.body.splitlines()[0] for entry in self.paddock.audit(self.stack)
                if entry["Command"] == command]

    def transcript(self, command):
        """The entries that name the command."""
        entries = self.paddock.json("transcript", self.stack)["entries"]
        return [entry for entry in entries if entry.get("id") == command]

    def _pids(self):
        return [pid for pid in self.paddock.host.pids()
                if f"@{self.stack}:" in processes.read(pid, "cgroup")]

    def supervisors(self):
        return [pid for pid in self._pids() if processes.read(pid, "comm") == "paddock-detach\n"]

    def processes(self):
        """The command lines of the stack's own processes."""
        return [processes.read(pid, "cmdline").replace("\0", " ").strip() for pid in self._pids()
                if not processes.read(pid, "comm").startswith("paddock-")]

    def bytes_on_host(self):
        return sum(path.stat().st_size for path in self.directory.rglob("*"))
