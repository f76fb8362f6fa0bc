"""The memory and the processor time of Paddock's own processes, added up."""
import os
import re

from harness import processes


def family(pid):
    """The reconciler and all that it has started. The embedded host is not its child."""
    return [pid, *(member for child in processes.children(pid) for member in family(child))]


def kilobytes(pid, file, field):
    found = re.search(rf"^{field}:\s+(\d+)", processes.read(pid, file), re.M)
    return int(found[1]) if found else 0


def anonymous_kb(reconciler):
    return sum(kilobytes(pid, "status", "RssAnon") for pid in family(reconciler))


def proportional_mb(pids):
    """A shared page is divided among all its users, so no other host should be running."""
    return sum(kilobytes(pid, "smaps_rollup", "Pss") for pid in pids) * 1024 / 1e6


def helpers(host):
    """Paddock's processes in the stacks' cgroups."""
    return [pid for pid in host.pids() if processes.read(pid, "comm").startswith("paddock-")
            and "/paddock.slice/" in processes.read(pid, "cgroup")]


def cpu_seconds(reconciler):
    """That of a process which has ended, such as `git fetch`, is counted with its parent."""
    ticks = sum(int(field) for pid in family(reconciler)
                for field in processes.read(pid, "stat").rpartition(")")[2].split()[11:15])
    return ticks / os.sysconf("SC_CLK_TCK")
