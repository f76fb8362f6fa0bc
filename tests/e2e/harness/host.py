"""An embedded host, seen through the kernel rather than through Paddock."""
import os
import pathlib
import re

from . import processes


def _cgroup_paths(pid):
    """The process's cgroup in each hierarchy, by the hierarchy's controllers."""
    return dict(line.split(":", 2)[1:] for line in processes.read(pid, "cgroup").splitlines())


def _hierarchies():
    lines = (line.split() for line in processes.read("self", "mounts").splitlines())
    return [pathlib.Path(words[1]) for words in lines if words[2] in ("cgroup", "cgroup2")]


class Host:
    def __init__(self, pid):
        self.pid = pid
        self.root = pathlib.Path(f"/proc/{pid}/root")
        self.cgroups = self._find_cgroups()

    @classmethod
    def find(cls, data_dir):
        """The systemd that is PID 1 of a namespace with mounts from the directory, or None."""
        # A mount shows a path only from the root of its file system, which may be /tmp or deeper.
        is_in_scratch = data_dir.parents[2].parent == pathlib.Path("/tmp")
        mark = "/".join(data_dir.parts[-4 if is_in_scratch else -3:])
        for pid in processes.pids():
            if (processes.read(pid, "comm") == "systemd\n"
                    and processes.status_field(pid, "NSpid")[1:][-1:] == ["1"]
                    and mark in processes.read(pid, "mountinfo")):
                return cls(pid)
        return None

    def _find_cgroups(self):
        """The topmost directories that the host has below this process's own cgroups."""
        ours = _cgroup_paths("self")
        found = set()
        for controllers, path in _cgroup_paths(self.pid).items():
            # Beside a systemd on cgroup v2, the host has a scope of its own instead.
            scope = re.match(r".*?/run-paddock-\w+\.scope", path)
            own = pathlib.Path(scope[0] if scope else ours[controllers])
            for top in pathlib.Path(path).relative_to(own).parts[:1]:
                found.update(mount / own.relative_to("/") / top for mount in _hierarchies())
        return sorted(path for path in found if path.exists())

    def run(self, *argv, **options):
        return processes.run(["nsenter", "--target", self.pid, "--mount", "--pid", *argv],
                             **options).stdout

    def systemctl(self, *arguments, **options):
        return self.run("systemctl", "--no-pager", *arguments, **options)

    def units(self):
        listing = self.systemctl("list-units", "--all", "--plain", "--no-legend", "--full")
        return {line.split()[0] for line in listing.splitlines()}

    def holder(self, stack):
        """The pid of the process that holds the stack's namespaces."""
        [pid] = [pid for pid in self.pids() if processes.read(pid, "comm") == "paddock-holder\n"
                 and f"@{stack}:stack.service" in processes.read(pid, "cgroup")]
        return pid

    def mounts(self):
        return {line.split()[4] for line in processes.read(self.pid, "mountinfo").splitlines()}

    def all_cgroups(self):
        return {directory for top in self.cgroups for directory, _, _ in os.walk(top)}

    def pids(self):
        lines = set(processes.read(self.pid, "cgroup").replace("/init.scope", "").splitlines())
        own = set(processes.read("self", "cgroup").splitlines())
        prefixes = tuple(line + "/" for line in lines - own)
        return {pid for pid in processes.pids()
                if any((line + "/").startswith(prefixes)
                       for line in processes.read(pid, "cgroup").splitlines())}

    def path(self, path):
        """The way to it through the host's own mounts."""
        return self.root / str(path).lstrip("/")

    def files(self, directory):
        top = self.path(directory)
        return {f"{directory}/{path.relative_to(top)}" for path in top.rglob("*")}

    def footprint(self):
        """Everything that a stack could leave behind in the host."""
        return {
            # systemd makes and drops a unit for each mount in its own time.
            *(f"unit {unit}" for unit in self.units() if not unit.endswith(".mount")),
            *(f"mount {mount}" for mount in self.mounts()),
            *(f"cgroup {cgroup}" for cgroup in self.all_cgroups()
              if not str(cgroup).endswith(".mount")),
            *(f"process {pid} {processes.read(pid, 'comm').strip()}" for pid in self.pids()),
            *(f"file {path}" for path in self.files("/run/userdb")),
            *(f"file {path}" for path in self.files("/run/systemd/system")),
        }
