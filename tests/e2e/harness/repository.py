"""A bare repository for Paddock to serve, and a developer's clone of it."""
import functools
import os
import pathlib
import shutil
import tempfile

import yaml

from .paths import EXAMPLES
from .processes import run

AUTHOR = "dev@example.test"
ENVIRONMENT = {
    "PATH": os.environ["PATH"],
    "GIT_CONFIG_GLOBAL": os.devnull,
    "GIT_CONFIG_SYSTEM": os.devnull,
    "GIT_AUTHOR_NAME": "dev",
    "GIT_AUTHOR_EMAIL": AUTHOR,
    "GIT_COMMITTER_NAME": "dev",
    "GIT_COMMITTER_EMAIL": AUTHOR,
}


def git(directory, *arguments, status=0):
    argv = ["git", "-c", "safe.directory=*", "-c", "maintenance.auto=false", "-C", directory,
            *arguments]
    return run(argv, status, env=ENVIRONMENT).stdout.strip()


@functools.cache
def _prototype():
    """The directory of which every Repository starts as a copy. It lasts as long as the process."""
    kept = tempfile.TemporaryDirectory(prefix="pd-prototype-")
    remote, work = pathlib.Path(kept.name, "remote.git"), pathlib.Path(kept.name, "work")
    git(kept.name, "init", "-q", "--template=", "-b", "main", "--bare", remote)
    git(kept.name, "init", "-q", "--template=", "-b", "main", work)
    for directory in (remote / "hooks", work / ".git/hooks", work / "stacks"):
        directory.mkdir()
    # Each of these spares every push a git process. The only alternate is the repository itself,
    # while it holds a push in quarantine.
    git(remote, "config", "receive.autogc", "false")
    git(remote, "config", "core.alternateRefsCommand", "true")
    (work / "stacks/README").write_text("One stack per YAML document.\n")
    git(work, "add", "-A")
    git(work, "commit", "-q", "-m", "Change the stacks")
    git(work, "remote", "add", "origin", remote)
    git(work, "push", "-q", "origin", "HEAD")
    return kept


class Repository:
    def __init__(self, directory):
        self.remote = directory / "remote.git"
        self.work = directory / "work"
        directory.mkdir()
        for path in (self.remote, self.work):
            shutil.copytree(pathlib.Path(_prototype().name, path.name), path)
        self.git("remote", "set-url", "origin", self.remote)
        self.git("update-index", "--refresh")

    def git(self, *arguments, **options):
        """Runs git in the clone."""
        return git(self.work, *arguments, **options)

    def remote_git(self, *arguments, **options):
        return git(self.remote, *arguments, **options)

    def write(self, files):
        """A value is text, bytes, a dict to write as YAML, or None to delete the file.

        Text that starts with #! is made executable.
        """
        for name, content in files.items():
            path = self.work / name
            if content is None:
                path.unlink()
                continue
            if isinstance(content, dict):
                content = yaml.safe_dump(content, sort_keys=False)
            if isinstance(content, str):
                content = content.encode()
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(content)
            path.chmod(0o755 if content.startswith(b"#!") else 0o644)

    def read(self, name):
        return (self.work / name).read_text()

    def commit(self, files=None, message="Change the stacks"):
        """Commits the files, and whatever else changed in the clone. Returns the commit's id."""
        self.write(files or {})
        self.git("add", "-A")
        self.git("commit", "-q", "--allow-empty", "-m", message)
        return self.git("rev-parse", "HEAD")

    def push(self, *options):
        self.git("push", "-q", *options, "origin", "HEAD")

    def merge(self, files=None, message="Change the stacks"):
        """Commits and pushes."""
        commit = self.commit(files, message)
        self.push()
        return commit

    def copy_example(self, name):
        shutil.copytree(EXAMPLES / name, self.work, dirs_exist_ok=True)
