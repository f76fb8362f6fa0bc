"""The commands and hooks that read a user's repository, in the formats that git can give it."""
import json
import os
import shutil

import pytest

from harness import PROGRAM, PROJECT, idle
from harness.processes import run
from harness.repository import ENVIRONMENT, git

GOOD = {"source": "app", "services": {"w": idle()}}
BAD = "services:\n  w: {comand: run}\n"
NOBODY = 65534


@pytest.fixture(autouse=True)
def paddock_on_path(monkeypatch):
    monkeypatch.setitem(ENVIRONMENT, "PATH", f"{PROGRAM.parent}:{os.environ['PATH']}")


def do(repo, *argv, status=0, **options):
    return run(argv, status, cwd=repo.work, env=ENVIRONMENT, **options)


def make_again(repo, *options):
    """Replaces the remote and the clone with empty ones, made with those options."""
    for directory, bare in ((repo.remote, ["--bare"]), (repo.work, [])):
        shutil.rmtree(directory)
        git(directory.parent, "init", "-q", "-b", "main", *bare, *options, directory)
    repo.git("remote", "add", "origin", repo.remote)


def clone_again(repo, *options):
    repo.remote_git("config", "uploadpack.allowFilter", "true")
    shutil.rmtree(repo.work)
    git(repo.work.parent, "clone", "-q", *options, f"file://{repo.remote}", repo.work)


def sparse(repo, *directories):
    repo.git("sparse-checkout", "set", "--sparse-index", *directories)


# The options of `git init`, and those of `git clone`.
FORMATS = {
    "SHA-256": (["--object-format=sha256"], []),
    "without blobs": ([], ["--filter=blob:none"]),
    "without trees": ([], ["--filter=tree:0"]),
    "SHA-256 without trees": (["--object-format=sha256"], ["--filter=tree:0"]),
    "shallow": ([], ["--depth=2"]),
}
if "--ref-format" in run(["git", "init", "-h"], status=None).stdout:
    FORMATS["reftable"] = (["--ref-format=reftable"], ["--ref-format=reftable"])


@pytest.fixture(params=FORMATS)
def unusual(request, repo):
    """A sparse clone with two commits, of which the second changes a spec and another's source."""
    init_options, clone_options = FORMATS[request.param]
    make_again(repo, *init_options)
    repo.merge({"stacks/a.yaml": GOOD, "stacks/b.yaml": {**GOOD, "source": "lib/b"},
                "stacks/c.yaml": GOOD, "app/code": "", "lib/b/code": "old"})
    repo.merge({"stacks/a.yaml": {**GOOD, "env": {"NEW": "yes"}}, "lib/b/code": "new"})
    clone_again(repo, "--sparse", *clone_options)
    sparse(repo, "stacks")
    return repo


def test_the_hooks_take_a_good_commit_and_refuse_a_bad_one(unusual):
    repo = unusual
    shutil.copy(PROJECT / "hooks/pre-receive", repo.remote / "hooks")
    do(repo, PROGRAM, "init", "--hook")
    repo.merge({"stacks/d.yaml": GOOD})

    repo.write({"stacks/d.yaml": BAD})
    assert "at stacks/d.yaml:2:7" in do(repo, "git", "commit", "-am", "x", status=1).stderr
    repo.git("commit", "-am", "x", "--no-verify")
    assert "at stacks/d.yaml:2:7" in do(repo, "git", "push", status=1).stderr


def test_plan_compares_two_commits(unusual):
    repo = unusual
    repo.git("tag", "-a", "-m", "The first", "first", "HEAD~")
    plan = json.loads(do(repo, PROGRAM, "plan", "--from", "first", "--json").stdout)
    old, new = repo.git("rev-parse", "HEAD~", "HEAD").split()
    assert plan["revision"] == new
    assert [(stack["name"], stack["from"], stack["to"]) for stack in plan["stacks"]] == [
        ("a", old, new), ("b", old, new)]
    assert "no revision 'last'" in do(repo, PROGRAM, "plan", "--from", "last", status=1).stderr
    assert "not a commit" in do(repo, PROGRAM, "plan", "--from", "HEAD:app", status=1).stderr


def test_what_a_sparse_checkout_leaves_out_still_exists(repo):
    repo.commit({"stacks/a.yaml": GOOD, "app/code": "", "hello/mine": ""})
    sparse(repo, "stacks")
    assert "stack a is valid" in do(repo, PROGRAM, "validate").stdout
    assert "hello' already exists" in do(repo, PROGRAM, "init", status=1).stderr
    repo.write({"stacks/b.yaml": {**GOOD, "source": "app/code"}})
    assert "source 'app/code'" in do(repo, PROGRAM, "validate", status=1).stderr

    repo.write({"stacks/b.yaml": None})
    compose = "services: {w: {image: busybox, volumes: ['./app:/app']}}"
    imported = do(repo, PROGRAM, "import", "-", "--name", "b", "--stdout", input=compose).stdout
    assert "source: app" in imported
    sparse(repo, "docs")
    assert "sparse-checkout add stacks" in do(repo, PROGRAM, "validate", status=1).stderr
    assert "already exists" in do(repo, PROGRAM, "import", "-", "--name", "a", input=compose,
                                  status=1).stderr


def test_the_steps_that_init_prints_commit_the_stack_in_a_sparse_sha256_checkout(repo):
    make_again(repo, "--object-format=sha256")
    sparse(repo, "docs")
    result = do(repo, PROGRAM, "init")
    assert "uses SHA-256" in result.stderr
    (commit,) = [line for line in result.stdout.splitlines() if "git commit" in line]
    do(repo, "sh", "-ec", commit)
    assert "stack hello is valid" in do(repo, PROGRAM, "validate", "--rev", "HEAD").stdout


def test_a_repository_that_git_cannot_read_gets_the_reason_and_no_hook(repo):
    repo.git("config", "core.repositoryFormatVersion", "1")
    repo.git("config", "extensions.future", "yes")
    for command, status in ((["init"], 0), (["init", "--hook"], 1), (["validate", "--staged"], 1),
                            (["plan", "--from", "HEAD"], 1), (["audit", "verify"], 1)):
        said = do(repo, PROGRAM, *command, status=status).stderr
        assert "unknown repository extension found: future" in said and "newer git" in said
    assert not (repo.work / ".git/hooks/pre-commit").exists()


def test_a_partial_clone_that_has_lost_its_remote_is_not_taken_for_empty(repo):
    repo.merge({"stacks/a.yaml": BAD})
    clone_again(repo, "--filter=tree:0", "--no-checkout")
    shutil.rmtree(repo.remote)
    assert "cannot read" in do(repo, PROGRAM, "validate", "--rev", "HEAD", status=1).stderr


def test_another_users_repository_is_read_although_git_refuses_it(repo):
    repo.commit({"stacks/a.yaml": GOOD, "app/code": ""})
    os.chown(repo.work, NOBODY, NOBODY)
    do(repo, "git", "status", status=128)
    assert "stack a" in do(repo, PROGRAM, "plan", "--from", "HEAD~").stdout


def test_the_audit_trail_is_verified_in_a_partial_clone(paddock, repo):
    paddock.declare("shop", {"w": idle()})
    clone_again(repo, "--filter=tree:0")
    assert "is sound" in do(repo, PROGRAM, "audit", "verify").stdout
