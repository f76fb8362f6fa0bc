"""Which answers of the probe are looser than the recorded ones, and which are stricter."""
import dataclasses
import fnmatch
import pathlib

from .answers import ABSENT, recorded

FILTERED = {"call", "socket", "clone", "unshare", "setns", "personality", "scheduler", "abi"}


@dataclasses.dataclass
class Difference:
    place: str
    kind: str
    name: str
    before: str
    now: str
    looser: bool

    def __str__(self):
        return (f"{'looser' if self.looser else 'stricter'}: {self.place} {self.kind} {self.name} "
                f"{self.now} (was {self.before})")

    def is_in(self, table):
        """A row is "PLACE KIND NAME ANSWER". Each word is a glob, or several joined by |."""
        words = (self.place, self.kind, self.name, self.now)
        return any(all(any(fnmatch.fnmatchcase(word, glob) for glob in globs.split("|"))
                       for word, globs in zip(words, row.split(), strict=True)) for row in table)


def _options_at(path, answers):
    """Those of the mount that the path is on."""
    path = pathlib.PurePosixPath(path)
    mounts = (answers.get(("mount", str(above))) for above in (path, *path.parents))
    return set(next(filter(None, mounts), "rw").split(","))


def _is_looser(kind, name, before, now):
    old, new = before.get((kind, name), ABSENT), now.get((kind, name), ABSENT)
    if kind in FILTERED:
        return new == "passes" or old == "killed"
    if kind == "mount" and old == ABSENT:
        return new.startswith("rw")
    if kind == "mount":
        return bool(set(old.split(",")) - {"rw"} - _options_at(name, now))
    if kind == "capabilities":
        return bool(int(new, 0) & ~int(old, 0))
    if kind == "umask":
        return bool(int(old, 0) & ~int(new, 0))
    if kind == "status":
        return int(new) < int(old)
    if kind == "id":
        return new == "root"
    return new != ABSENT


def differences(place, now, like=None):
    """Against the record of that place, or of the one that it is `like`.

    All that is not looser counts as stricter, such as ENOSYS that has become EPERM.
    """
    before = recorded(like or place)
    return [Difference(place, *question, before.get(question, ABSENT), now.get(question, ABSENT),
                       _is_looser(*question, before, now))
            for question in sorted({*before, *now}) if before.get(question) != now.get(question)]


def unexpected(found, intended, refused):
    """What is looser and not `intended`, and what the filter newly stops and is not `refused`."""
    return [one for one in found if (not one.is_in(intended) if one.looser
                                     else one.kind in FILTERED and not one.is_in(refused))]
