"""A remote in a format that the reconciler cannot follow gets the cause and the remedy."""
import pytest

from harness import idle, wait_until
from harness.repository import git


def sha256(repo, path):
    git(path.parent, "init", "-q", "-b", "main", "--object-format=sha256", path)
    git(path, "commit", "-q", "--allow-empty", "-m", "Begin")


def newer_format(repo, path):
    git(path.parent, "clone", "-q", "--bare", repo.remote, path)
    git(path, "config", "core.repositoryFormatVersion", "1")
    git(path, "config", "extensions.future", "yes")


def partial_clone(repo, path):
    repo.merge({"stacks/shop.yaml": {"services": {"w": idle()}}})
    repo.remote_git("config", "uploadpack.allowFilter", "true")
    git(path.parent, "clone", "-q", "--bare", "--filter=blob:none", f"file://{repo.remote}", path)


@pytest.mark.parametrize("make, remedy", [
    (sha256, "only repositories with SHA-1"),
    (newer_format, "a newer git made this repository"),
    (partial_clone, "is a partial clone"),
])
def test_a_remote_that_cannot_be_followed_is_explained(make_paddock, repo, scratch, make, remedy):
    make(repo, scratch / "unusual")
    paddock = make_paddock(repo=str(scratch / "unusual")).start()
    assert remedy in paddock.sync(status=1).stderr
    wait_until(lambda: remedy in paddock.log(), "the reconciler's log has the remedy")
