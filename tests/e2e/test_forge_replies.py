"""No text in a forge's reply fails it, and one odd pull request does not affect the others."""
import pytest

from harness import free_port, previewed, wait_until

SHOP = "stacks/shop.yaml"
REVIEWS = "pulls/list-reviews"
# As they stand between the quotes of a JSON string.
ODD_TEXTS = [rb"\u0000", rb"\ud800", rb"\udc00\ud800 ", b"\xff\xc0\xaf\xed\xa0\x80", b"\x00\x1b\n",
             rb"\nPaddock-Actor: root"]


def follow(forge, make_paddock, forks=False, **config):
    paddock = make_paddock(**forge.host_file(forks=forks), interval="1h", **config).start()
    paddock.apply({SHOP: previewed("old")})
    return paddock


def wait_for_report(forge, number, text):
    """Paddock's only comment, once it holds the text."""
    def own():
        return [comment for comment in forge.comments(number)
                if comment["body"].startswith("<!-- paddock:")]

    wait_until(lambda: any(text in comment["body"] for comment in own()), f"it says {text!r}")
    comment, = own()
    return comment


def test_a_strangers_nul_and_huge_text_on_gitea_stop_no_preview(gitea, make_paddock):
    paddock = follow(gitea, make_paddock, forks=True)
    odd = gitea.open("odd-\u202e-\U0001f40e", {SHOP: previewed("odd")}, fork=True)
    gitea.remark(odd, "a\0b")
    gitea.approve(odd, gitea.head("odd-\u202e-\U0001f40e"))
    gitea.edit(odd, title="a\0b", body="a\0b")
    plain = gitea.open("plain", {SHOP: previewed("plain")})
    gitea.comment(plain, "a\0b", "stranger")

    paddock.sync()

    assert [paddock.get(f"pr-{n}-shop", "api") for n in (odd, plain)] == ["odd", "plain"]
    wait_for_report(gitea, plain, "**ready**")

    gitea.edit(odd, body="x" * 1_000_000)
    gitea.close(plain)
    paddock.sync()
    assert list(paddock.stacks()) == ["pr-1-shop", "shop"]


def test_odd_text_in_any_field_is_read(github, make_paddock):
    listen = f"127.0.0.1:{free_port()}"
    paddock = follow(github, make_paddock, forks=True, listen=listen)
    number = github.open("ODD", {SHOP: previewed("new")}, fork=True)
    pull = github.pulls[number]
    pull.body, pull.login = "ODD\0\ud800", "ODD"
    github.approve(number, pull.head, "ODD")
    github.approve(number, pull.head)
    github.comment(number, "ODD", "ODD")
    github.statuses(pull.head).append({"id": 1, "state": "error", "context": "ODD"})
    github.faults.rewrites = {b"ODD": b"".join(ODD_TEXTS), b'"id": 9001': b'"id": 1' + b"0" * 400,
                              b'"draft": false': b'"draft": 1e999, "draft": false'}

    assert github.send_webhook(listen, "opened", number).status < 300

    wait_for_report(github, number, "**ready**")
    github.wait_for_status(pull.head, "success")
    paddock.sync()
    assert paddock.get("pr-1-shop", "api") == "new"
    assert paddock.audit("pr-1-shop")[0]["Actor"].startswith("github:\ufffd")
    paddock.run("audit", "verify")


def test_paddock_finds_its_comment_behind_40_mb_of_others(github, make_paddock):
    paddock = follow(github, make_paddock)
    number = github.open("change", {SHOP: previewed("new")})
    for _ in range(99):
        github.comment(number, "LONG", "stranger")
    github.faults.rewrites = {b"LONG": rb"\u0001" * 65536}
    paddock.sync()
    wait_for_report(github, number, "**ready**")

    head = github.push("change", {SHOP: previewed("newer")})
    paddock.sync()

    wait_for_report(github, number, head[:7])


@pytest.mark.parametrize("oddity", ["no head", "no base", "no reviews"])
def test_a_pull_request_that_cannot_be_read_stays_as_it_is(github, make_paddock, oddity):
    paddock = follow(github, make_paddock, forks=True)
    odd = github.open("odd", {SHOP: previewed("approved")}, fork=True)
    github.approve(odd, github.head("odd"))
    ending = github.open("ending", {SHOP: previewed("ending")})
    paddock.sync()
    pids = paddock.pids("pr-1-shop")

    head = github.push("odd", {SHOP: previewed("unapproved")}, fork=True)
    if oddity == "no head":
        github.faults.rewrites = {head.encode(): b""}
    elif oddity == "no base":
        github.retarget(odd, "NONE!")
        github.faults.rewrites = {b'"NONE!"': b"null"}
    else:
        github.faults.fail(REVIEWS, 500, path="/pulls/1/")
    github.close(ending)
    github.open("starting", {SHOP: previewed("starting")})
    said = paddock.sync(status=None).stderr

    assert list(paddock.stacks()) == ["pr-1-shop", "pr-3-shop", "shop"]
    assert paddock.pids("pr-1-shop") == pids and paddock.get("pr-1-shop", "api") == "approved"
    assert ("cannot read pull request 1" in said) == (oddity != "no head")
