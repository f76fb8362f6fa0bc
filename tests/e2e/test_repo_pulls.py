"""Pull requests, statuses and webhooks of the host's `repos`, on the real Gitea."""
import pytest

from harness import free_port, idle, wait_until
from harness.applications import application, site, tag
from harness.gitea import Gitea


@pytest.fixture
def api(shared_gitea, scratch):
    return Gitea(shared_gitea, application(scratch, "api"), scratch)


@pytest.fixture
def till(shared_gitea, scratch):
    return Gitea(shared_gitea, application(scratch, "till", "till one"), scratch)


def staging(**source):
    return {**site("api", **source), "children": {"max": 5, "state": True}}


def test_a_change_goes_from_a_pull_request_through_staging_to_production(
        gitea, api, till, make_paddock):
    def environment(spec):
        spec["services"]["till"] = idle(source={"repo": "till"})
        return spec

    tag(api.repo, "v1")
    first, tills = api.head("main"), till.head("main")
    host = make_paddock(**gitea.host_file(), repos={"api": api.url, "till": till.url}).start()
    infra = host.apply({"stacks/staging.yaml": environment(staging()),
                        "stacks/production.yaml": environment(site("api", ref="v1"))})
    host.shell("staging", "echo orders >/state/data", service="web")

    number = api.open("two", {"index.html": "two"})
    till.open("notes", {"index.html": "till two"})
    head = api.head("two")
    assert f"stack pr-api-1-staging is up to date at {head[:7]}" in host.sync().stdout
    assert list(host.stacks()) == ["pr-api-1-staging", "pr-till-1-staging", "production", "staging"]
    assert host.get("pr-api-1-staging", "web") == "two"
    assert host.get("pr-till-1-staging", "web") == "one"
    assert host.shell("pr-api-1-staging", "cat /state/data", service="web") == "orders\n"
    assert host.stack("pr-api-1-staging").items() >= {
        "repo": "api", "pull_request": 1, "head": head, "revision": infra, "parent": "staging",
        "commits": {"api@main": head, "till@main": tills}}.items()
    entry = host.audit("pr-api-1-staging")[-1]
    assert (entry["Repo"], entry["Pull-Request"], entry["Actor"]) == ("api", "1", "gitea:dev")
    comment = api.wait_for_comment(number, "`pr-api-1-staging`: **ready**")["body"]
    assert "stack staging: updated" in comment and "production" not in comment
    assert "pr-till" not in comment and "earlier commit" not in comment
    api.wait_for_status(head, "success")
    assert "destroy" not in host.run("plan").stdout
    assert "pull request 1 of repo 'api'" in host.run("down", "pr-api-1-staging", status=1).stderr

    api.merge(number)
    merged = api.head("main")
    host.sync()
    assert [host.get(name, "web") for name in ("staging", "production")] == ["two", "one"]
    assert (host.phase("pr-api-1-staging"), host.phase("pr-till-1-staging")) == (None, "ready")
    assert api.wait_for_deploy(merged, "success") == "Deployed to staging"
    api.wait_for_comment(number, f"`{merged[:7]}`, has **succeeded**")

    tag(api.repo, "v2")
    promotion = host.apply({"stacks/production.yaml": environment(site("api", ref="v2"))})
    assert "1 insertion(+), 1 deletion(-)" in host.repo.git("show", "--shortstat")
    assert host.get("production", "web") == "two"
    wait_until(lambda: api.wait_for_deploy(merged, "success") == "Deployed to production, staging",
               "the commit tells of its promotion")
    log = host.repo.remote_git(
        "log", "--reverse", "--grep=^[a-z]* \\(production\\|staging\\): ok", host.audit_branch,
        "--format=%s %(trailers:key=Paddock-Source,key=Paddock-Commits,valueonly,separator=%x20)")
    assert [line for line in log.splitlines() if line.startswith("update")] == [
        f"update staging: ok {infra} api@main={merged} till@main={tills}",
        f"update production: ok {promotion} api@v2={merged} till@main={tills}"]
    assert f"provision production: ok {infra} api@v1={first} till@main={tills}" in log


def test_a_fork_runs_only_while_its_head_is_approved_and_no_spec_can_name_it(api, make_paddock):
    # The main repository has no forge.
    host = make_paddock(repos={"api": {"url": api.url, "forge": {**api.settings, "forks": True}}})
    host.start().apply({"stacks/staging.yaml": staging()})
    number = api.open("two", {"index.html": "two"}, fork=True)
    host.sync()
    api.wait_for_comment(number, "nothing runs until a maintainer approves")
    assert list(host.stacks()) == ["staging"]

    host.apply({"stacks/other.yaml": site("api", ref=api.head("two"))}, status=1)
    assert "no branch or tag has commit" in host.stack("other")["reason"]

    api.approve(number, api.head("two"))
    host.apply({"stacks/other.yaml": None})
    assert host.get("pr-api-1-staging", "web") == "two"

    api.push("two", {"index.html": "three"}, fork=True)
    host.sync()
    assert list(host.stacks()) == ["staging"]


def test_a_preview_is_of_the_stacks_that_follow_the_base_and_use_the_change(
        gitea, api, make_paddock):
    api.repo.merge({"site/index.html": "one"})
    api.repo.git("push", "-q", "origin", "main:next")
    host = make_paddock(**gitea.host_file(), repos={"api": api.url}).start()
    host.apply({"stacks/a.yaml": staging(path="site"),
                "stacks/b.yaml": staging(path="site", ref="next")})
    number = api.open("two", {"README": "words"})
    host.sync()
    assert api.wait_for_status(api.head("two"), "success")["description"] == "No stack changes"
    assert (list(host.stacks()), api.comments(number)) == (["a", "b"], [])

    api.push("two", {"site/index.html": "two"})
    host.sync()
    assert list(host.stacks()) == ["a", "b", "pr-api-1-a"]

    api.repo.merge({"site/index.html": "rival"})
    host.sync()
    api.wait_for_comment(number, "merge conflict")
    assert host.get("pr-api-1-a", "web") == "two"

    api.retarget(number, "next")
    host.sync()
    assert list(host.stacks()) == ["a", "b", "pr-api-1-b"]
    api.wait_for_comment(number, "`pr-api-1-b`: **ready**")

    host.stop()
    api.close(number)
    host.start().sync()
    assert list(host.stacks()) == ["a", "b"]
    api.wait_for_comment(number, "is closed")


def test_a_webhook_fetches_only_its_repository_and_may_have_its_own_secret(
        gitea, api, till, scratch, make_paddock):
    (scratch / "other.secret").write_text("not the secret of the repos")
    listen = f"127.0.0.1:{free_port()}"
    host = make_paddock(**gitea.host_file(webhook_secret_file=str(scratch / "other.secret")),
                        repos={"api": {"url": api.url, "forge": api.settings}, "till": till.url},
                        listen=listen, interval="1h").start()
    infra = host.apply({"stacks/staging.yaml": staging(), "stacks/till.yaml": site("till")})
    host.repo.merge({"stacks/till.yaml": None})
    till.repo.merge({"index.html": "till two"})

    api.add_webhook(f"http://{listen}/v1/webhook", "form")
    api.open("two", {"index.html": "two"})
    host.wait_for_phase("pr-api-1-staging", "ready")
    assert (host.status()["revision"], host.get("till", "web")) == (infra, "till one")


def test_an_entry_for_the_main_repository_gets_no_second_preview(gitea, make_paddock):
    host = make_paddock(**gitea.host_file(), repos={"api": gitea.url.removesuffix(".git")}).start()
    commit = host.apply({"stacks/staging.yaml": staging(path="site"), "site/index.html": "one"})
    number = gitea.open("two", {"site/index.html": "two"})
    host.sync()
    gitea.wait_for_status(gitea.head("two"), "success")
    assert (list(host.stacks()), gitea.comments(number)) == (["staging"], [])
    assert gitea.wait_for_deploy(commit, "success") == "Deployed"
