"""The tokens of the host's `repos`, and forges that fail, on the GitHub double."""
import pytest

from harness import previewed, wait_until
from harness.applications import application, site
from harness.git_server import GitServer, Handler

STAGING = {**site("api"), "children": {"max": 5}}


@pytest.fixture
def api(github, scratch):
    return github.add_repository("api", application(scratch, "api"))


@pytest.fixture
def till(github, scratch):
    return github.add_repository("till", application(scratch, "till"))


def tokens_for(github, name):
    return [token for token in github.app.tokens.values() if name in token.repositories]


def test_each_repo_has_its_own_token_and_only_a_parents_is_listed(github, api, till, make_paddock):
    host = make_paddock(**github.host_file(), repos={"api": api.url, "till": till.url}).start()
    host.apply({"stacks/staging.yaml": STAGING, "stacks/till.yaml": site("till")})
    host.sync()
    for name in ("api", "till"):
        [token] = tokens_for(github, name)
        assert (token.repositories, token.permissions["contents"]) == ([name], "read")
        assert not host.traces_of(token.text)
    assert api.asked("pulls/list") and not till.asked("pulls/list")
    assert till.wait_for_deploy(till.head("main"), "success") == "Deployed to till"

    tokens_for(github, "till")[0].revoked = True
    skipped = till.repo.commit({"index.html": "two"})
    latest = till.repo.merge({"index.html": "three"})
    host.sync()
    assert host.get("till", "web") == "three"
    assert till.wait_for_deploy(skipped, "success").startswith(f"Together with {latest[:7]}")


def test_no_token_goes_to_another_server(github, till, scratch, cleanup, make_paddock):
    sent = []

    class Spy(Handler):
        def do_GET(self):
            sent.append(self.headers.get("Authorization"))
            super().do_GET()

    server = cleanup.enter_context(GitServer(application(scratch, "api")))
    server.mood, server.RequestHandlerClass = "refuse", Spy
    # The App could make a token for a repository of this name.
    url = f"http://127.0.0.1:{server.server_port}/acme/till.git"
    host = make_paddock(**github.host_file(),
                        repos={"api": url, "till": {"url": till.url, "ignore_forge": True}})
    said = host.start().sync(status=1).stderr
    assert "cannot fetch repo 'api'" in said and "cannot fetch repo 'till'" in said
    assert sent and not any(sent)
    assert [token.repositories for token in github.app.tokens.values()] == [["infra"]]


def test_a_list_that_fails_removes_nothing_and_holds_up_no_other(github, api, till, make_paddock):
    host = make_paddock(**github.host_file(), repos={"api": api.url, "till": till.url}).start()
    host.apply({"stacks/staging.yaml": STAGING, "stacks/shop.yaml": previewed("old"),
                "stacks/till.yaml": {**STAGING, **site("till")}})
    api.open("two", {"index.html": "two"})
    host.sync()
    incarnation = host.stack("pr-api-1-staging")["incarnation"]
    api.wait_for_comment(1, "**ready**")

    host.stop()
    api.faults.fail("pulls/list", 500)
    api.repo.merge({"other.html": "deployed all the same"})
    till.open("two", {"index.html": "two"})
    github.open("new", {"stacks/shop.yaml": previewed("new")})
    assert "repo 'api': cannot list the pull requests" in host.start().sync(status=1).stderr
    assert host.stack("pr-api-1-staging")["incarnation"] == incarnation
    assert host.stack("staging")["commits"] == {"api@main": api.head("main")}
    assert (host.get("pr-1-shop", "api"), host.get("pr-till-1-till", "web")) == ("new", "two")

    # Nor does the main repository's failure, or one repo's rate limit, keep another's preview.
    api.faults.clear()
    api.close(1)
    github.faults.fail("pulls/list", 500)
    till.faults.rate_limit(403, 3600, primary=True)
    host.restart().sync(status=1)
    assert [name for name in host.stacks() if name.startswith("pr-")] == [
        "pr-1-shop", "pr-till-1-till"]
    api.wait_for_comment(1, "is closed")


def test_a_forge_that_hangs_holds_up_no_other(github, api, till, cleanup, make_paddock):
    server = cleanup.enter_context(GitServer(till.repo))
    server.mood = "hang"
    forge = {**github.settings, "api": f"http://127.0.0.1:{server.server_port}",
             "repository": "acme/till"}
    github.repo.merge({"stacks/staging.yaml": STAGING})
    api.open("two", {"index.html": "two"})
    host = make_paddock(**github.host_file(),
                        repos={"api": api.url, "till": {"url": till.url, "forge": forge}}).start()
    api.wait_for_comment(1, "`pr-api-1-staging`: **ready**")
    assert server.holding.is_set() and host.get("staging", "web") == "one"


def test_a_deploy_that_fails_says_so_on_the_commit(github, api, make_paddock):
    host = make_paddock(**github.host_file(), repos={"api": api.url}).start()
    host.apply({"stacks/a.yaml": {**site("api"), "verify": {"page": "grep one /src/index.html"}}})
    good = api.head("main")
    api.wait_for_deploy(good, "success")
    api.faults.fail("repos/create-commit-status", 403)
    bad = api.repo.merge({"index.html": "two"})
    host.sync(status=1)
    wait_until(lambda: any(error["kind"] == "report" and "repo 'api'" in error["message"]
                           for error in host.status()["errors"]), "the refusal shows")
    api.faults.clear()
    assert api.wait_for_deploy(bad, "failure").startswith("a: ")
    assert api.deploy_statuses(good)[-1]["state"] == "success"


def test_a_deploy_says_which_source_it_waits_for(github, api, make_paddock):
    api.repo.merge({"site/index.html": "one"})
    host = make_paddock(**github.host_file(), repos={"api": api.url}).start()
    host.apply({"stacks/a.yaml": site("api", path="site")})

    def says(forge, commit, text):
        wait_until(lambda: any(status["description"].startswith(text)
                               for status in forge.deploy_statuses(commit)), "the status says why")

    emptied = api.repo.merge({"site/index.html": None})
    host.sync(status=1)
    says(api, emptied, f"a: it cannot use api@main: commit {emptied[:7]} has no directory")
    says(github, host.apply({"stacks/a.yaml": site("api", ref="v9")}, status=1),
         "a: it cannot use api@v9: ")
