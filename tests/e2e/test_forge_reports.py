"""Whose pull requests run, and what the comment and the status then say."""
from harness import previewed, store, web

SHOP = "stacks/shop.yaml"


def follow(github, make_paddock, stack, **settings):
    paddock = make_paddock(**github.host_file(**settings), interval="1h").start()
    paddock.apply({SHOP: stack})
    return paddock


def test_a_bots_pull_request_is_treated_as_a_forks_unless_it_is_listed(github, make_paddock):
    paddock = follow(github, make_paddock, previewed("old"))
    for name in ("dependabot", "renovate", "paddock-stories"):
        github.pulls[github.open(name, {SHOP: previewed(name)})].login = f"{name}[bot]"
    paddock.sync()
    assert list(paddock.stacks()) == ["shop"]
    comment = github.wait_for_comment(1, "`forge.bots`")["body"]
    assert "stack shop: updated" in comment and "runs nothing from a bot" in comment

    paddock.configure(**github.host_file(bots=["Renovate"], forks=True))
    github.pulls[github.open("forked", {SHOP: previewed("x")}, fork=True)].login = "renovate[bot]"
    paddock.restart().sync()
    assert list(paddock.stacks()) == ["pr-2-shop", "shop"]

    github.approve(1, github.head("dependabot"))
    paddock.sync()
    assert paddock.get("pr-1-shop", "api") == "dependabot"

    paddock.configure(**github.host_file(bots=["paddock-stories[bot]"]))
    paddock.restart().sync()
    assert list(paddock.stacks()) == ["pr-3-shop", "shop"]


def test_the_status_links_to_a_web_service_and_never_to_a_store(github, make_paddock):
    def stack(**services):
        return {"services": {"a-db": store(port=5432, publish=True), **services},
                "children": {"max": 5}}

    paddock = follow(github, make_paddock, stack(site=web("old")))
    github.open("both", {SHOP: stack(site=web("new"))})
    github.open("store", {SHOP: stack()})
    paddock.sync()

    both, only_store = [github.wait_for_status(github.head(branch), "success")
                        for branch in ("both", "store")]
    assert both["target_url"] == paddock.url("pr-1-shop", "site")
    assert paddock.url("pr-2-shop", "a-db") and not only_store.get("target_url")


def test_the_comment_shows_no_results_of_an_earlier_commit(github, make_paddock):
    paddock = follow(github, make_paddock, previewed("old"))
    number = github.open("change", {SHOP: previewed("new", verify={"sound": "true"})})
    paddock.sync()
    assert "earlier" not in github.wait_for_comment(number, "sound: ok")["body"]

    head = github.push("change", {SHOP: "services: {api: {comand: x}}\n"})
    paddock.sync()
    body = github.wait_for_comment(number, head[:7])["body"]
    assert "sound: ok" not in body and "an earlier commit is running" in body

    github.push("change", {SHOP: previewed("newer", verify={"sound": "false"})})
    paddock.sync(status=1)
    body = github.wait_for_comment(number, "rolled back")["body"]
    assert "sound: ok" not in body and "an earlier commit is running" in body
    assert "verify check 'sound'" in body
