"""Paddock's access to a forge through renames, rate limits and tokens that are not yet known."""
import pathlib

import pytest

from harness import idle, previewed, wait_until

SHOP = "stacks/shop.yaml"
MINT = "apps/create-installation-access-token"
FILE = "/run/paddock/github.token"
READ, WRITE = {"contents": "read"}, {"contents": "write"}


def start(forge, make_paddock, interval="1h"):
    return make_paddock(**forge.host_file(), interval=interval).start()


def token_of(paddock, github):
    return github.app.tokens[paddock.shell("agent", f"cat {FILE}")]


def check_that_a_preview_works(forge, paddock):
    number = forge.open("change", {SHOP: previewed("new")})
    paddock.sync()
    forge.wait_for_comment(number, "**ready**")
    forge.wait_for_status(forge.head("change"), "success")
    forge.close(number)
    paddock.sync()
    forge.wait_for_comment(number, "closed")
    assert paddock.actions("pr-1-shop")[-1] == "destroy ok"


@pytest.mark.parametrize("redirects_the_app", [True, False])
def test_a_renamed_github_repository_is_still_followed(github, make_paddock, redirects_the_app):
    paddock = start(github, make_paddock)
    paddock.apply({SHOP: previewed("old")})
    github.renamed, github.redirects_the_app = True, redirects_the_app

    paddock.restart().declare("agent", {"w": idle()}, github=READ)

    token = token_of(paddock, github)
    assert token.works and token.repositories == ["infra"]
    assert github.asked(MINT)[-1].body["repository_ids"] == [1]
    assert not any(token.works and "payroll" in token.repositories
                   for token in github.app.tokens.values())
    if redirects_the_app:
        check_that_a_preview_works(github, paddock)


def test_a_renamed_gitea_repository_is_still_followed(gitea, make_paddock):
    paddock = start(gitea, make_paddock)
    paddock.apply({SHOP: previewed("old")})
    gitea.configure(name=f"{gitea.name}-renamed")

    check_that_a_preview_works(gitea, paddock.restart())


@pytest.mark.parametrize("end", ["expires", "is revoked"])
def test_main_is_fetched_when_gits_token_ends_during_a_rate_limit(github, make_paddock, end):
    github.app.token_lifetime_s = 4 if end == "expires" else 3600
    paddock = start(github, make_paddock)
    wait_until(lambda: paddock.sync(status=None).returncode == 0, "the main branch is read")
    github.faults.rate_limit(403, 3000, primary=True)
    assert "rate limit" in paddock.sync(status=1).stderr
    tokens = list(github.app.tokens.values())
    github.app.token_lifetime_s = 3600
    if end == "is revoked":
        for token in tokens:
            token.revoked = True
        paddock.sync(status=1)
    wait_until(lambda: not any(token.works for token in tokens), "git's token has ended")

    paddock.apply({SHOP: previewed("old")}, status=1)

    assert paddock.get("shop", "api") == "old"
    assert paddock.actions("shop")[-1] == "provision ok"
    assert github.faults.impatient == []


@pytest.mark.parametrize("server", ["api", "fetch", "push"])
def test_a_new_token_that_is_refused_at_first_is_tried_again(github, make_paddock, server):
    github.app.replication_lag = {server: 1}
    github.repo.merge({SHOP: previewed("old")})

    paddock = start(github, make_paddock)
    paddock.sync()

    assert paddock.actions("shop")[-1] == "provision ok"
    assert "error" not in paddock.log() and len(github.app.tokens) == 1


def test_a_stack_gets_its_token_once_github_knows_it(github, make_paddock):
    paddock = start(github, make_paddock)
    paddock.sync()
    github.app.replication_lag = {"api": 2}

    paddock.declare("agent", {"w": idle()}, github=READ)

    assert not token_of(paddock, github).is_unknown_to("api")


@pytest.mark.parametrize("obstacle", ["outage", "rate limit"])
def test_a_wider_token_is_withdrawn_when_no_narrower_can_be_minted(github, make_paddock, obstacle):
    paddock = start(github, make_paddock)
    paddock.declare("agent", {"w": idle()}, github=WRITE)
    token = token_of(paddock, github)
    github.faults.fail(MINT, 503)
    if obstacle == "rate limit":
        # Paddock lists nothing for an hour after this, but GitHub would take a revocation.
        github.faults.rate_limit(403, 3000, primary=True)
        assert "rate limit" in paddock.sync(status=1).stderr
        github.faults.limit = None

    paddock.repo.merge({"stacks/agent.yaml": {"services": {"w": idle()}, "github": READ}})
    paddock.sync(status=None)

    wait_until(lambda: token.revoked, "the wider token is revoked")
    paddock.exec("agent", "test", "-e", FILE, status=1)


def test_a_token_that_is_withdrawn_whole_waits_for_no_executor(github, make_paddock):
    paddock = start(github, make_paddock, interval="1s")
    paddock.declare("agent", {"w": idle()}, github=WRITE)
    token = token_of(paddock, github)
    inside = pathlib.Path(f"/proc/{paddock.pids('agent')['w'][0]}/root{FILE}")
    assert inside.read_text() == token.text
    paddock.failpoints.pause_at("converge.storage-prepared")

    paddock.repo.merge({"stacks/agent.yaml": {"services": {"w": idle()}}})

    paddock.failpoints.wait_for("converge.storage-prepared")
    wait_until(lambda: token.revoked, "the token is revoked")
    assert not inside.exists()
