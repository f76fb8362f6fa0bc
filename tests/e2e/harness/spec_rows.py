"""A row of the tables of test_spec_keys.py, and how one looks at its stack on the machine."""
import copy
import dataclasses
import pathlib
import re
import time
import typing

from . import processes
from .specs import idle

TRY_BOTH = "curl -fs --noproxy '' http://SERVER-A/; curl -fs --noproxy '' http://SERVER-B/; true"


@dataclasses.dataclass
class Row:
    key: str  # its path in the schema; the service that * stands for is called "one"
    values: list  # None leaves the key out
    expected: list  # what `observe` finds for each value
    observe: typing.Callable
    service: dict = dataclasses.field(default_factory=idle)
    stack: dict = dataclasses.field(default_factory=dict)
    along: tuple = ({}, {}, {})  # other keys, by path, that must change together with it
    children: tuple = ((), (), ())  # for each value, the children: (end of the name, keys)
    rolls_back: bool = True  # False where a change is no update of one stack, or cannot be undone
    is_grant: bool = False  # what a failed update has given up, no rollback restores
    in_the_end: object = ...  # what is found on the return to the first value, if that differs

    @property
    def name(self):
        return "k-" + re.sub(r"[\W_]+", "-", self.key.replace("services.*", "service"))

    def files(self, turn, doomed):
        spec = copy.deepcopy({**self.stack, "services": {"one": self.service}})
        for path, value in {self.key: self.values[turn], **self.along[turn]}.items():
            *above, last = path.replace("mounts.*", "mounts./data").replace("*", "one").split(".")
            if value is not None:
                place = spec
                for key in above:
                    place = place.setdefault(key, {})
                place[last] = copy.deepcopy(value)
        spec.setdefault("env", {})["ROW"] = self.name
        if doomed:
            spec.setdefault("verify", {})["doom"] = "false"
        return {f"stacks/{self.name}.yaml": spec, **{
            f"stacks/{self.name}-{end}.yaml": {"parent": self.name, **keys}
            for end, keys in self.children[turn]}}


class Process:
    def __init__(self, pid):
        self.pid = pid
        self.env = dict(item.split("=", 1) for item in processes.read(pid, "environ").split("\0")
                        if "=" in item)
        self.stack = self.env.get("PADDOCK_STACK")
        self.root = pathlib.Path(f"/proc/{pid}/root")

    def read(self, path):
        file = self.root / path.lstrip("/")
        return file.read_text().strip() if file.exists() else None

    def arguments(self):
        return processes.read(self.pid, "cmdline").split("\0")[:-1]

    def units(self):
        """Its slices from the outermost, and then its service."""
        lines = processes.read(self.pid, "cgroup").splitlines()
        return max((re.findall(r"/(paddock[-.][^/]+)", line) for line in lines), key=len)


class Machine:
    """What one row has on the host, seen through the kernel and systemd wherever that can be."""

    def __init__(self, paddock, name, world):
        self.paddock, self.name, self.world = paddock, name, world

    def everything(self):
        """The command of each service: one whose parent's parent is the host's manager."""
        found = (Process(pid) for launcher in processes.children(self.paddock.host.pid)
                 for pid in processes.children(launcher))
        return [process for process in found if process.env.get("ROW") == self.name]

    def own(self):
        return [process for process in self.everything() if process.stack == self.name]

    def children(self):
        return [process for process in self.everything() if process.stack != self.name]

    def declared_children(self):
        return [child for child in self.children()
                if (self.paddock.repo.work / f"stacks/{child.stack}.yaml").exists()]

    @property
    def one(self):
        process, = self.own()
        return process

    @property
    def child(self):
        process, = self.children()
        return process

    def show(self, unit, setting):
        return self.paddock.host.systemctl("show", "--value", "-p", setting, unit).strip()

    def cron(self, ending, setting):
        return self.show(f"paddock-cron@{self.name}:one.{ending}", setting)

    def hours_to_expiry(self, stack):
        timers = self.paddock.host.systemctl(
            "list-units", "--state=active", "--plain", "--full", f"paddock_expiry@{stack}:*")
        return [round((int(moment) - time.time()) / 3600)
                for moment in re.findall(r":(\d+)\.timer", timers)]

    def reaches(self, stack):
        return self.paddock.shell(stack, self.world.fill(TRY_BOTH)).split()

    def permissions(self, process):
        token = self.world.github.app.tokens.get(process.read("/run/paddock/github.token"))
        return token and {key: value for key, value in token.permissions.items()
                          if key != "metadata"}
