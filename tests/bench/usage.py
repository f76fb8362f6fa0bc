"""The memory and the processor time of Paddock's own processes, added up."""
import collections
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


def summed_resident_kb(reconciler):
    """As `ps` would show it, with each shared library once for each process."""
    return sum(kilobytes(pid, "status", "VmRSS") for pid in family(reconciler))


def resident_kb(reconciler):
    """Counts a part of a file once, by the process that has the most of it in memory.

    PSS would not do: it divides a library among all its users, the other hosts included.
    """
    files = collections.Counter()
    mapping = re.compile(r"^\S+-\S+ \S+ (\S+ \S+ \S+).*?^Rss:\s+(\d+).*?^Anonymous:\s+(\d+)",
                         re.M | re.S)
    for pid in family(reconciler):
        own = collections.Counter()
        for part, resident, anonymous in mapping.findall(processes.read(pid, "smaps")):
            own[part] += int(resident) - int(anonymous)
        files |= own
    return anonymous_kb(reconciler) + files.total()


def cpu_seconds(reconciler):
    """That of a process which has ended, such as `git fetch`, is counted with its parent."""
    ticks = sum(int(field) for pid in family(reconciler)
                for field in processes.read(pid, "stat").rpartition(")")[2].split()[11:15])
    return ticks / os.sysconf("SC_CLK_TCK")
