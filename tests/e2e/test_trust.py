"""With `trust.allowed_signers`, only heads that one of those keys has signed are followed."""
import pytest

from harness import web
from harness.applications import application, site, tag
from harness.processes import run


class Signer:
    def __init__(self, directory, name, kind="ed25519"):
        self.key = directory / name
        run(["ssh-keygen", "-q", "-t", kind, "-N", "", "-C", "", "-f", self.key])
        self.line = f"{name}@example.test {self.key.with_suffix('.pub').read_text()}"
        self.fingerprint = run(["ssh-keygen", "-lf", self.key]).stdout.split()[1]

    def use_in(self, repository):
        repository.git("config", "gpg.format", "ssh")
        repository.git("config", "user.signingKey", self.key)

    def merge(self, repository, files=None):
        self.use_in(repository)
        repository.write(files or {})
        repository.git("add", "-A")
        repository.git("commit", "-q", "-S", "--allow-empty", "-m", "A signed change")
        repository.push()
        return repository.git("rev-parse", "HEAD")


@pytest.fixture
def ann(scratch):
    return Signer(scratch, "ann")


@pytest.fixture
def signers(scratch, ann):
    path = scratch / "signers"
    path.write_text(ann.line)
    return path


@pytest.fixture
def api(scratch):
    return application(scratch, "api")


@pytest.fixture
def host(make_paddock, signers, api):
    return make_paddock(trust={"allowed_signers": str(signers)},
                        repos={"api": str(api.remote)}).start()


def shop(text):
    return {"stacks/shop.yaml": {"services": {"web": web(text)}}}


def test_an_unsigned_head_is_not_followed_even_after_a_restart(host, ann):
    assert "has no SSH signature" in host.sync(status=1).stderr
    signed = ann.merge(host.repo, shop("signed"))
    host.sync()

    unsigned = host.apply(shop("unsigned"), status=1)
    host.run("shutdown")
    host.daemon.wait()
    host.start().sync(status=1)

    assert (host.get("shop", "web"), host.status()["revision"]) == ("signed", signed)
    assert f"branch main is not followed: its head, {unsigned[:7]}, has no SSH signature" in \
        host.run("status", status=None).stderr
    ann.merge(host.repo)
    host.sync()
    assert host.get("shop", "web") == "unsigned"


def test_another_key_counts_once_it_is_listed(host, ann, signers, scratch):
    ann.merge(host.repo, shop("ann"))
    host.sync()
    bob = Signer(scratch, "bob", "rsa")
    bob.merge(host.repo, shop("bob"))
    assert f"is signed by the key {bob.fingerprint}, which {signers} does not allow" in \
        host.sync(status=1).stderr
    assert host.get("shop", "web") == "ann"

    signers.write_text(bob.line)
    host.sync()
    assert host.get("shop", "web") == "bob"

    ann.merge(host.repo, shop("ann again"))
    assert ann.fingerprint in host.sync(status=1).stderr
    signers.unlink()
    bob.merge(host.repo, shop("bob again"))
    assert "cannot be checked" in host.sync(status=1).stderr
    assert host.get("shop", "web") == "bob"


def test_a_signature_that_was_moved_to_other_contents_is_refused(host, ann):
    signed = ann.merge(host.repo, shop("signed"))
    host.sync()
    other = host.repo.commit(shop("forged"))
    trees = [host.repo.git("rev-parse", f"{commit}^{{tree}}") for commit in (signed, other)]
    forged = host.repo.work / ".git" / "forged"
    forged.write_text(host.repo.git("cat-file", "commit", signed).replace(*trees) + "\n")
    commit = host.repo.git("hash-object", "-w", "-t", "commit", forged)
    host.repo.git("push", "-qf", "origin", f"{commit}:main")
    assert "has a signature that is not valid" in host.sync(status=1).stderr
    assert host.get("shop", "web") == "signed"


def test_the_other_repositories_need_signatures_too(host, ann, api):
    unsigned = api.git("rev-parse", "HEAD")
    tag(api, "plain")
    ann.use_in(api)
    tag(api, "signed", "-s", "-m", "A release")
    ann.merge(host.repo, {f"stacks/{name}.yaml": site("api", ref=ref) for name, ref in [
        ("branch", "main"), ("plain", "plain"), ("signed", "signed"), ("whole", unsigned),
        ("short", unsigned[:8])]})
    assert f"stack 'branch' cannot use api@main: its head, {unsigned[:7]}, has no SSH signature" \
        in host.sync(status=1).stderr
    assert {name for name in host.stacks() if host.phase(name) == "ready"} == {"signed", "whole"}

    ann.merge(api, {"index.html": "two"})
    host.sync(status=1)
    api.merge({"index.html": "three"})
    host.sync(status=1)
    assert host.get("branch", "web") == "two"


def test_a_child_does_not_inherit_a_head_that_its_parent_refuses(host, ann, api):
    ann.merge(api)
    parent = {**site("api"), "children": {"max": 5}}
    ann.merge(host.repo, {"stacks/staging.yaml": parent})
    host.repo.git("switch", "-q", "-c", "preview/x")
    host.repo.merge({"stacks/staging.yaml": {**parent, "env": {"MODE": "new"}}})
    host.sync()

    unsigned = api.merge({"index.html": "unsigned"})
    host.sync(status=1)
    assert host.get("pr-x-staging", "web") == "one"
    assert f"cannot use api@main: its head, {unsigned[:7]}, is not followed" in \
        host.run("up", "--parent", "staging", status=1).stderr

    ann.merge(api)
    host.sync()
    assert host.get("pr-x-staging", "web") == "unsigned"


def test_a_workflow_leaves_its_unsigned_commits_for_a_person(host, ann):
    signed = ann.merge(host.repo, {
        "stacks/staging.yaml": {"services": {"web": web("one")}, "children": {"max_ttl": "1h"}},
        "workflows/w.yaml": {
            "stack": {"parent": "staging"}, "merge_strategy": "auto-merge", "signoff": ["qa"],
            "personas": [{"name": "qa", "command": "echo new >text; git add -A; "
                          "git commit -qm change; echo approve >$PADDOCK_VERDICT"}]}})
    host.sync()
    ended = host.json("workflow", "run", "w", "--task", "Do it")
    assert (ended["phase"], host.repo.remote_git("rev-parse", "main")) == ("review", signed)
    assert "only signed commits" in ended["reason"]
