"""Pull requests on the GitHub double, when webhooks, lists and people misbehave."""
import pytest

from harness import free_port, previewed, wait_until

SHOP = "stacks/shop.yaml"
CHANGE = {SHOP: previewed("new")}


@pytest.fixture
def follow(github, make_paddock):
    """Starts a host with stack shop. By default it looks at GitHub only when it is told to."""
    def start(forks=False, interval="1h", **config):
        paddock = make_paddock(**github.host_file(forks=forks), interval=interval, **config).start()
        paddock.apply({SHOP: previewed("old")})
        return paddock
    return start


def test_a_preview_has_one_comment_and_leaves_no_token_lying_about(github, follow):
    paddock = follow()
    number = github.open("change", CHANGE)
    paddock.sync()
    comment = github.wait_for_comment(number, "**ready**")
    status = github.wait_for_status(github.head("change"), "success")
    assert status["target_url"] == paddock.url("pr-1-shop", "api")
    first = paddock.audit("pr-1-shop")[0]
    assert (first["Actor"], first["Pull-Request"]) == ("github:dev", "1")

    # After a restart it finds its own comment: on the second page, and behind an imitation.
    paddock.stop()
    github.comments(number).clear()
    for body in [comment["body"], *["me too"] * 100]:
        github.comment(number, body, "stranger")
    github.comments(number).append(comment)
    head = github.push("change", {SHOP: previewed("newer")})
    paddock.start().sync()
    wait_until(lambda: head[:7] in comment["body"], "the comment is edited")
    assert len(github.asked("issues/create-comment")) == 1
    assert paddock.get("pr-1-shop", "api") == "newer"

    paddock.sync()
    assert github.asked("pulls/list")[-1].status == 304
    assert paddock.traces_of("\n".join(github.app.tokens)) == []


def test_polling_finds_a_closed_pull_request_whose_webhook_was_lost(github, follow):
    paddock = follow(interval="1s")
    number = github.open("change", CHANGE)
    paddock.wait_for_phase("pr-1-shop", "ready")
    github.close(number)
    paddock.wait_for_phase("pr-1-shop", None)


def test_a_pull_request_that_changed_its_base_is_still_removed(github, follow):
    paddock = follow()
    number = github.open("change", CHANGE)
    paddock.sync()
    assert paddock.phase("pr-1-shop") == "ready"
    github.retarget(number, "release")
    github.close(number)
    paddock.sync()
    assert list(paddock.stacks()) == ["shop"]


@pytest.mark.parametrize("end", ["close", "merge"])
def test_nothing_remains_of_a_preview_that_ends_while_it_starts(github, follow, end):
    paddock = follow(interval="1s")
    paddock.failpoints.pause_at("converge.service-started")
    number = github.open("change", CHANGE)
    paddock.failpoints.wait_for("converge.service-started")
    assert any("pr-1-shop" in unit for unit in paddock.host.units())
    getattr(github, end)(number)
    wait_until(lambda: github.asked("pulls/get"), "the end is noticed")
    paddock.failpoints.resume("converge.service-started")
    paddock.sync()
    assert list(paddock.stacks()) == ["shop"]
    assert paddock.actions("pr-1-shop")[-1] == "destroy ok"
    assert [left for left in paddock.host.footprint()
            if "pr-1-shop" in left.replace("\\x2d", "-")] == []
    # That file only leads to the stack's log, for `keep_logs`.
    assert list(paddock.data.rglob("*pr-1-shop*")) == [paddock.data / "ended/pr-1-shop.json"]


def test_webhooks_that_repeat_or_come_out_of_order_only_wake_the_loop(github, follow):
    listen = f"127.0.0.1:{free_port()}"
    paddock = follow(listen=listen)
    number = github.open("change", CHANGE)
    for action in ("closed", "opened", "opened"):
        assert github.send_webhook(listen, action, number).status < 300
    github.wait_for_comment(number, "**ready**")
    github.send_webhook(listen, "closed", number)
    paddock.sync()
    assert paddock.actions("pr-1-shop") == ["provision started", "provision ok"]
    assert len(github.asked("issues/create-comment")) == 1


def test_250_pull_requests_are_all_seen_and_no_failure_removes_a_preview(github, follow):
    paddock = follow()
    for place in ("first", "middle"):
        github.open(place, {SHOP: previewed(place)})
        github.open_many(124 if place == "first" else 123)
    assert github.open("last", {SHOP: previewed("last")}) == 250
    paddock.sync()
    names = ["pr-1-shop", "pr-126-shop", "pr-250-shop"]
    assert [paddock.get(name, "api") for name in names] == ["first", "middle", "last"]
    before = {name: paddock.pids(name) for name in names}

    for status, page in ((500, 2), (404, None), (401, None)):
        fault = github.faults.fail("pulls/list", status, page)
        refused = paddock.sync(status=1)
        assert fault.hits and str(status) in refused.stdout + refused.stderr
        github.faults.clear()
    github.faults.rate_limit(429, 1)
    wait_until(lambda: paddock.sync(status=None).returncode == 0
               and github.requests[-1].status != 429, "the limit is over")
    assert {name: paddock.pids(name) for name in names} == before
    assert not [action for action in paddock.actions() if action.startswith("destroy")]
    assert {number for number, pull in github.pulls.items() if pull.comments} <= {1, 126, 250}


@pytest.mark.parametrize("status, primary", [(429, False), (403, False), (403, True)])
def test_nothing_is_asked_until_a_rate_limit_is_over(github, follow, status, primary):
    paddock = follow()
    github.faults.rate_limit(status, 2, primary)
    paddock.sync(status=None)
    assert status in [request.status for request in github.requests]
    github.open("change", CHANGE)
    wait_until(lambda: paddock.sync(status=None) and paddock.phase("pr-1-shop"), "it asks again")
    assert github.faults.impatient == []


def test_a_token_that_github_no_longer_takes_is_replaced(github, follow):
    paddock = follow()
    for token in github.app.tokens.values():
        token.revoked = True
    github.open("change", CHANGE)
    paddock.sync()
    assert paddock.get("pr-1-shop", "api") == "new"


def test_a_fork_gets_only_a_plan_where_forks_are_not_allowed(github, follow):
    paddock = follow()
    number = github.open("offer", CHANGE, fork=True)
    github.approve(number, github.head("offer"))
    paddock.sync()
    github.wait_for_comment(number, "stack shop: updated")
    assert list(paddock.stacks()) == ["shop"]


def test_a_fork_needs_a_maintainers_standing_approval_of_its_very_head(github, follow):
    paddock = follow(forks=True)
    number = github.open("offer", {SHOP: previewed("draft")}, fork=True)
    github.approve(number, github.head("offer"))
    head = github.push("offer", CHANGE, fork=True)
    github.approve(number, head, "reader")
    github.approve(number, head, "dev")
    github.approve(number, head, "dev", "CHANGES_REQUESTED")
    paddock.sync()
    github.wait_for_comment(number, "stack shop: updated")
    assert list(paddock.stacks()) == ["shop"]

    github.approve(number, head, "dev")
    github.approve(number, head, "dev", "COMMENTED")
    paddock.sync()
    assert paddock.get("pr-1-shop", "api") == "new"


def test_a_head_that_is_late_or_cannot_be_fetched_holds_up_nothing(github, follow, repo):
    paddock = follow()
    number = github.open("change", CHANGE)
    paddock.sync()
    comment = github.wait_for_comment(number, "**ready**")
    before = comment["body"]

    late = github.pulls[number].head = "1" * 40
    github.open("broken", {"lost": "its blob is not on the server"}, fork=True)
    blob = repo.git("rev-parse", "broken:lost")
    (repo.remote / "objects" / blob[:2] / blob[2:]).unlink()
    other = github.open("other", {SHOP: previewed("other")})
    commit = repo.merge({"README": "news"})
    assert "cannot fetch pull request 2" in paddock.sync(status=1).stderr
    assert paddock.status()["revision"] == commit
    github.wait_for_comment(other, "**ready**")
    assert paddock.get("pr-1-shop", "api") == "new"
    assert comment["body"] == before and github.statuses(late) == []


def test_a_fork_of_the_same_commit_cannot_pass_a_failed_status(github, follow):
    paddock = follow()
    github.open("change", {SHOP: previewed("new", verify={"never": "false"})})
    paddock.sync(status=1)
    head = github.head("change")
    github.wait_for_status(head, "failure")
    copy = github.open_again("change")
    paddock.sync(status=1)
    github.wait_for_comment(copy, "nothing from a fork")

    # Reports go one at a time, so by the next one that of the copy is over.
    github.open("later", {"note": "x"})
    paddock.sync(status=1)
    github.wait_for_status(github.head("later"), "success")
    assert "success" not in [status["state"] for status in github.statuses(head)]
