"""The preview/ branches of one of the host's `repos` that has no forge."""
import pytest

from harness import previewed, wait_until
from harness.applications import application, site, tag
from harness.receiver import Receiver

PREVIEW = "pr-api-faster-staging"


@pytest.fixture
def api(scratch):
    return application(scratch, "api")


@pytest.fixture
def host(make_paddock, api):
    return make_paddock(repos={"api": str(api.remote)}).start()


def parent(**keys):
    return {**site("api"), "children": {"max": 5}, **keys}


def push(repository, branch, files):
    """Adds a commit to a branch, which starts at main."""
    exists = repository.git("branch", "--list", branch)
    repository.git("switch", "-q", *([] if exists else ["-c"]), branch)
    head = repository.merge(files)
    repository.git("switch", "-q", "main")
    return head


def test_a_branch_counts_for_the_branches_that_have_not_merged_it(host, api):
    tag(api, "v1")
    api.git("push", "-q", "origin", "main:stable")
    host.apply({"stacks/staging.yaml": parent(), "stacks/old.yaml": parent(**site("api", ref="v1")),
                "stacks/stable.yaml": parent(**site("api", ref="stable"))})
    push(api, "preview/faster", {"index.html": "fast", "stacks/staging.yaml": previewed("mine")})
    host.sync()
    assert list(host.stacks()) == ["old", "pr-api-faster-stable", PREVIEW, "stable", "staging"]
    assert (list(host.services(PREVIEW)), host.get(PREVIEW, "web")) == (["web"], "fast")
    entry = host.audit(PREVIEW)[-1]
    assert (entry["Repo"], entry["Branch"], entry["Actor"]) == (
        "api", "preview/faster", "git:dev@example.test")
    assert "destroy" not in host.run("plan").stdout

    api.git("push", "-q", "origin", "preview/faster:main")
    host.sync()
    assert list(host.stacks()) == ["old", "pr-api-faster-stable", "stable", "staging"]
    api.git("push", "-q", "origin", ":preview/faster")
    host.sync()
    assert list(host.stacks()) == ["old", "stable", "staging"]


def test_a_preview_keeps_its_basis_and_its_limits_are_todays(host, api):
    spec = parent(env={"MODE": "old", "ROLE": "parent"}, control=True)
    spec["children"]["defaults"] = {"env": {"ROLE": "preview"}}
    host.apply({"stacks/staging.yaml": spec})
    push(api, "preview/faster", {"index.html": "fast"})
    host.sync()
    pids = host.pids(PREVIEW)

    spec["env"]["MODE"] = "new"
    api.merge({"other.html": "more"})
    host.apply({"stacks/staging.yaml": spec})
    assert host.pids(PREVIEW) == pids
    assert host.shell(PREVIEW, "echo $MODE $ROLE") == "old preview\n"

    host.apply({"stacks/staging.yaml": {**spec, "memroy": 1}}, status=1)
    host.restart().sync(status=1)
    assert host.pids(PREVIEW) == pids

    host.apply({"stacks/staging.yaml": site("api")})
    assert list(host.stacks()) == ["staging"]


def test_a_push_renews_a_preview_and_brings_back_an_expired_one(host, api):
    host.apply({"stacks/staging.yaml": parent(children={"max": 5, "max_ttl": "1h"})})
    push(api, "preview/faster", {"index.html": "fast"})
    host.sync()
    first = host.stack(PREVIEW)["expires"]

    def renewed():
        push(api, "preview/faster", {})
        host.sync()
        return host.stack(PREVIEW)["expires"] > first
    wait_until(renewed, "a push has moved the expiry")

    host.apply({"stacks/staging.yaml": parent(children={"max": 5, "max_ttl": "1s"})}, status=None)
    host.wait_for_phase(PREVIEW, "expired")
    host.apply({"stacks/staging.yaml": parent(env={"MODE": "new"})})
    assert host.phase(PREVIEW) == "expired"
    push(api, "preview/faster", {"index.html": "faster"})
    host.sync()
    assert host.shell(PREVIEW, "echo $MODE; cat /src/index.html") == "new\nfaster"


def test_a_build_serves_only_the_previews_of_its_own_head(host, api):
    host.apply({"stacks/staging.yaml": parent(
        build={"command": "cat /proc/sys/kernel/random/uuid >built"})})
    push(api, "preview/faster", {"index.html": "fast"})
    host.sync()
    api.git("branch", "preview/same", "preview/faster")
    push(api, "preview/same", {})
    host.sync()
    assert host.get(PREVIEW, "web", "/built") != host.get("pr-api-same-staging", "web", "/built")


def test_the_preview_that_has_a_name_keeps_it(host, api):
    host.apply({"stacks/staging.yaml": parent(), "stacks/faster-staging.yaml": previewed("old")})
    push(api, "preview/faster", {"index.html": "fast"})
    host.sync()
    push(host.repo, "preview/api", {"stacks/faster-staging.yaml": previewed("rival")})
    host.sync()
    assert host.get(PREVIEW, "web") == "fast"

    host.stop()
    api.remote.rename(api.remote.with_name("away"))
    host.start().sync(status=1)
    assert host.get(PREVIEW, "web") == "fast"

    # A repo that the host no longer has keeps no preview.
    host.stop()
    host.configure(repos={})
    host.repo.merge({"stacks/staging.yaml": previewed("plain")})
    host.start().sync()
    assert host.get(PREVIEW, "api") == "rival"


def test_a_notification_names_the_commit_that_moved(make_paddock, api, scratch, cleanup):
    receiver = cleanup.enter_context(Receiver(scratch))
    host = make_paddock(repos={"api": str(api.remote)}, notify=[receiver.target]).start()
    host.apply({"stacks/a.yaml": {**site("api"), "verify": {"page": "grep one /src/index.html"}}})
    bad = api.merge({"index.html": "two"})
    assert receiver.expect(("failed", "a"))["commit"] == bad
    good = api.merge({"index.html": "one again"})
    assert receiver.expect(("failed", "a"), ("recovered", "a"))["commit"] == good
