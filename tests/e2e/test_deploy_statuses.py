"""The status of each commit of the main branch, and the comment of a merged pull request."""
import pytest

from harness import idle, previewed, store, wait_until

SHOP = "stacks/shop.yaml"
STARTED = "converge.service-started"


def version(number, **keys):
    return {SHOP: {"services": {"w": idle(env={"VERSION": str(number)})}, **keys}}


def broken(number):
    return version(number, verify={"sound": "false"})


@pytest.fixture(params=["github", "gitea"])
def forge(request):
    return request.getfixturevalue(request.param)


def follow(forge, make_paddock, name="a"):
    return make_paddock(name, **forge.host_file(), interval="1s").start()


def states(forge, commit, host="a"):
    return [status["state"] for status in forge.deploy_statuses(commit, host)]


def test_a_deploy_is_pending_and_then_succeeds_or_fails_with_its_cause(forge, make_paddock, repo):
    paddock = follow(forge, make_paddock)
    paddock.failpoints.pause_at(STARTED)
    good = repo.merge(version(1))
    forge.wait_for_deploy(good, "pending")
    paddock.failpoints.wait_for(STARTED)
    paddock.failpoints.resume(STARTED)
    assert forge.wait_for_deploy(good, "success") == "Deployed"

    paddock.restart()
    assert forge.wait_for_deploy(repo.merge({"README": "news"}), "success").startswith("Nothing")
    bad = repo.merge(broken(2))
    assert forge.wait_for_deploy(bad, "failure").startswith("shop: verify check 'sound'")

    paddock.restart()
    invalid = repo.merge({SHOP: "services:\n  api:\n    comand: x\n"})
    assert forge.wait_for_deploy(invalid, "failure").startswith(f"{SHOP}:3:5: unknown key")
    assert states(forge, good) == ["pending", "success"]
    assert states(forge, bad) in (["pending", "failure"], ["failure"])


def test_commits_that_are_overtaken_or_skipped_get_an_outcome_too(gitea, make_paddock, repo):
    paddock = follow(gitea, make_paddock)
    paddock.apply(version(1))
    overtaken = repo.merge({SHOP: {"services": {"w": store(ready={"command": ["false"]})}}})
    gitea.wait_for_deploy(overtaken, "pending")
    skipped, last = repo.commit(version(2)), repo.merge(version(3))

    assert [gitea.wait_for_deploy(commit, "success") for commit in (overtaken, skipped, last)] == [
        f"Overtaken by {last[:7]}, which is deployed", f"Together with {last[:7]}: Deployed",
        "Deployed"]
    assert states(gitea, skipped) == ["success"]


def test_a_held_removal_is_pending_on_each_host_until_it_is_confirmed(gitea, make_paddock, repo):
    repo.merge({**version(1), "stacks/blog.yaml": version(1)[SHOP]})
    first, second = follow(gitea, make_paddock), follow(gitea, make_paddock, "b")
    first.sync()
    second.sync()
    removal = repo.merge({SHOP: None, "stacks/blog.yaml": None})
    for host in "ab":
        assert "paddock confirm" in gitea.wait_for_deploy(removal, "pending", host)

    first.restart().sync(status=1)
    first.run("confirm", "blog", "shop")
    assert gitea.wait_for_deploy(removal, "success") == "Deployed"
    assert states(gitea, removal, "b") == ["pending"]


def test_a_status_that_the_forge_refuses_shows_and_is_sent_later(github, make_paddock, repo):
    github.faults.fail("repos/create-commit-status", 500)
    commit = repo.merge(version(1))
    paddock = follow(github, make_paddock)
    paddock.sync()
    error, = wait_until(lambda: paddock.status()["errors"], "the refusal shows")
    assert error["kind"] == "report" and f"the deploy of {commit[:7]}" in error["message"]

    github.faults.clear()
    github.wait_for_deploy(commit, "success")
    wait_until(lambda: not paddock.status()["errors"], "the trouble is over")


def test_a_merged_pull_requests_comment_tells_how_its_deploy_went(forge, make_paddock):
    paddock = follow(forge, make_paddock)
    paddock.apply({SHOP: previewed("old")})
    good = forge.open("good", {SHOP: previewed("new")})
    forge.wait_for_comment(good, "**ready**")
    forge.merge(good)
    body = forge.wait_for_comment(good, "**succeeded**")["body"]
    assert forge.head("main")[:7] in body and paddock.get("shop", "api") == "new"

    # This one has no preview, and is merged while the reconciler is down.
    bad = forge.open("bad", {"stacks/blog.yaml": broken(1)[SHOP]})
    forge.wait_for_comment(bad, "stack blog: created")
    paddock.stop()
    forge.merge(bad)
    paddock.start()
    assert "blog: verify check 'sound'" in forge.wait_for_comment(bad, "**failed**")["body"]
    assert "**succeeded**" in forge.comments(good)[0]["body"]
