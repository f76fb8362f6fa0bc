"""The audit trail as stock Git shows it."""
import dataclasses

from .repository import git


@dataclasses.dataclass
class Entry:
    commit: str
    subject: str
    body: str
    trailers: dict

    def __getitem__(self, name):
        """entry["Action"] is its Paddock-Action trailer, or None."""
        return self.trailers.get(f"Paddock-{name}")


def read_trail(directory, branch):
    """Oldest first; empty if there is no such branch."""
    log = git(directory, "log", "--reverse", "-z", "--ignore-missing",
              "--format=%H%x01%s%x01%b%x01%(trailers:only,unfold)", f"refs/heads/{branch}", "--")
    entries = []
    for record in filter(None, log.split("\0")):
        commit, subject, body, trailers = record.split("\x01")
        pairs = (line.split(": ", 1) for line in trailers.splitlines())
        entries.append(Entry(commit, subject, body, dict(pairs)))
    return entries
