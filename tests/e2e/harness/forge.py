"""What Gitea and the GitHub double have in common, so that one story can run against either.

Each also has `repo`, `url`, `settings`, `merge`, `close`, `retarget`, `approve`, `comments` and
`statuses`, the last two as lists of dicts, oldest first.
"""
import os

import pytest

from .waiting import wait_until

WEBHOOK_SECRET = "a secret for webhooks"


def missing(what):
    """Skips the story, except in CI, where nothing may go untested."""
    reason = f"{what}; 'make test' installs it"
    if os.environ.get("CI") == "true":
        pytest.fail(reason, pytrace=False)
    pytest.skip(reason)


def secret_file(path, text):
    path.touch(0o600)
    path.write_text(text)
    return str(path)


class Forge:
    def host_file(self, **settings):
        """Keywords for make_paddock. Those given here go under `forge`."""
        return {"repo": self.url, "forge": {**self.settings, **settings}}

    def open(self, branch, files, fork=False):
        """Opens a pull request that adds one commit to main, and returns its number."""
        self.repo.git("branch", branch, "main")
        self._publish(branch, self._commit(branch, files), fork)
        return self._open(branch, fork)

    def push(self, branch, files, fork=False):
        """Adds a commit to a pull request, and returns its id."""
        head = self._commit(branch, files)
        self._publish(branch, head, fork)
        return head

    def head(self, branch):
        return self.repo.git("rev-parse", branch)

    def _commit(self, branch, files):
        self.repo.git("switch", "-q", branch)
        head = self.repo.commit(files)
        self.repo.git("switch", "-q", "main")
        return head

    def wait_for_comment(self, number, text):
        """The pull request's only comment, once it holds the text."""
        wait_until(lambda: any(text in comment["body"] for comment in self.comments(number)),
                   f"a comment on pull request {number} says {text!r}")
        comment, = self.comments(number)
        return comment

    def deploy_statuses(self, commit, host="a"):
        return [status for status in self.statuses(commit)
                if status["context"] == f"paddock/{host}/deploy"]

    def wait_for_deploy(self, commit, state, host="a"):
        """The description of the host's status of that deploy, once it has the state."""
        def latest():
            return [status["description"] for status in self.deploy_statuses(commit, host)[-1:]
                    if status["state"] == state]
        return wait_until(latest, f"the deploy of {commit} is {state}")[0]

    def wait_for_status(self, head, state):
        def latest():
            return [status for status in self.statuses(head)[-1:] if status["state"] == state]
        return wait_until(latest, f"the status of {head} is {state}")[0]
