"""A team's day, in Chromium, with the real Gitea, Caddy and pebble."""
import datetime
import json

from harness import idle, wait_until, web
from harness.acme import Pebble
from harness.people import GiteaPeople

# Answers with the cookies and the Authorization header that it was sent.
ECHO = """mkdir -p "$HOME/cgi-bin" && cd "$HOME" &&
printf '#!/bin/sh\\nprintf "Content-Type: text/plain\\\\n\\\\n"
echo "cookies=[$HTTP_COOKIE] authorization=[$HTTP_AUTHORIZATION]"' >cgi-bin/echo &&
chmod +x cgi-bin/echo && printf '<title>Shop</title>%s' "$TEXT" >index.html &&
exec busybox httpd -f -p "127.0.0.1:$PORT"
"""
RESTART = """return fetch("/v1/stacks/pr-1-shop/restart", {
    method: "POST", headers: {Authorization: `Bearer ${localStorage["paddock.token"]}`},
}).then(async (response) => [response.status, (await response.json()).error])"""


def shop(text, **services):
    return {"stacks/shop.yaml": {"services": {"api": web(text, command=ECHO), **services},
                                 "children": {"max": 5}}}


def has_passed(moment):
    return datetime.datetime.now(datetime.UTC) > datetime.datetime.fromisoformat(moment)


def sign_in(browser, people, login):
    """From the console's sign-in page, through Gitea's own, and back."""
    browser.click("Sign in with Gitea")
    browser.fill("Username or Email Address", login)
    browser.fill("Password", people.password + "\n")
    browser.click("Authorize Application")


def test_a_team_works_with_private_previews_in_a_browser(
        gitea, front, make_paddock, make_browser, scratch, spawn):
    people = GiteaPeople(gitea, scratch)
    writer, reader = people.add("writer", "write"), people.add("reader", "read")
    stranger = people.add("stranger")
    pebble = Pebble(scratch / "pebble", spawn, front)
    console, preview = front.console_url, front.url("pr-1-shop", "api")
    paddock = make_paddock(**{**gitea.host_file(), **front.host_file(pebble),
                              "console": people.console(console)}).start()
    paddock.apply(shop("the old shop"))
    gitea.open("change", shop("the new shop"))
    paddock.sync()
    short_link = paddock.json("console", "--ttl", "1s")
    browser = make_browser(pebble.root_certificate)

    # One sign-in leads to the very page that was asked for, and the preview sees no credential.
    browser.visit(f"{preview}/cgi-bin/echo?x=1")
    browser.wait_for("The site that you asked for is private")
    sign_in(browser, people, writer)
    browser.wait_for("cookies=[] authorization=[]")
    assert browser.url == f"{preview}/cgi-bin/echo?x=1"
    assert browser.run("return [document.cookie, localStorage.length]") == ["", 0]
    assert {"console.paddock.test", "api--pr-1-shop.preview.test"} <= pebble.validated()

    # The comment leads to the preview's page, which follows a push without a reload.
    page = f"{console}/stacks/pr-1-shop"
    gitea.wait_for_comment(1, page)
    browser.visit(page)
    browser.wait_for("ready", ".title")
    browser.run("window.notReloaded = true")
    waits = idle(type="job", command="until [ -e /state/go ]; do sleep 0.05; done")
    gitea.push("change", shop("the newer shop", migrate=waits))
    syncing = spawn(paddock.argv("sync"), env=paddock.env)
    browser.wait_for("provisioning", ".title")
    browser.wait_for("migrate job running", ".services tr")
    paddock.shell("pr-1-shop", "touch /state/go")
    browser.wait_for("ready", ".title")
    assert syncing.wait() == 0 and browser.run("return window.notReloaded")

    # A restart is on the trail, under the person's login.
    before = paddock.pids("pr-1-shop")["api"]
    browser.click("Restart api")
    browser.wait_for("Restart api in pr-1-shop Done.")
    assert paddock.pids("pr-1-shop")["api"] != before
    browser.click("Trail")
    browser.fill("Actor", f"user:{writer}")
    browser.wait_for_script("!document.body.innerText.includes('provision shop')")
    browser.wait_for(f"service pr-1-shop ok by user:{writer}", ".timeline li")
    assert "signed" in browser.text(".timeline li:first-child")
    commit = browser.wait_for_script(
        "document.querySelector('.timeline li:first-child .proof > :last-child').href")
    assert gitea.server.send("GET", commit.replace(gitea.server.url, "/repos").replace(
        "/commit/", "/git/commits/")).json()["commit"]["message"].startswith("service pr-1-shop")

    # A broken preview says so, and its page gives the cause. The pull request's text stays text.
    broken = idle(type="job", command="echo '<b>no such table</b>: carts'; exit 3")
    gitea.open("broken", shop("never", migrate=broken))
    gitea.edit(2, title="<img src=x> Add carts")
    paddock.sync(status=1)
    browser.visit(front.url("pr-2-shop", "api"))
    browser.wait_for("failed")
    browser.run("[...document.links].find((link) => link.href.includes('/stacks/')).click()")
    browser.wait_for("<b>no such table</b>: carts", ".cause")
    assert "status 3" in browser.text(".cause h2")
    browser.wait_for("#2 <img src=x> Add carts", ".heading")

    # A link from Share lets an outsider in, to that stack alone.
    browser.visit(page)
    browser.click("Share")
    browser.click("Create the link")
    shared = browser.wait_for_script("document.querySelector('dialog input')?.value")
    browser.forget(console)
    browser.visit(shared)
    browser.wait_for("the newer shop")
    browser.visit(front.url("pr-2-shop", "api"))
    browser.wait_for("The site that you asked for is private")

    # A stranger is refused, and so are a callback that this tab did not begin and an old link.
    sign_in(browser, people, stranger)
    browser.wait_for(stranger, "[role=alert]")
    assert browser.url.startswith(f"{console}/open?site=api--pr-2-shop")
    planted = people.grant(paddock, writer)
    browser.run("sessionStorage['paddock.sign-in'] = arguments[0]",
                json.dumps({"state": "its own", "verifier": planted["verifier"], "next": "/"}))
    browser.visit(f"{console}/sign-in?code={planted['code']}&state=another")
    browser.wait_for("This sign-in did not begin in this tab", "[role=alert]")
    wait_until(lambda: has_passed(short_link["expires"]), "the link has expired")
    browser.visit(short_link["url"])
    browser.wait_for("expired", "[role=alert]")
    assert browser.run("return localStorage.length") == 0

    # A viewer looks, and cannot act, even by asking the API directly.
    browser.forget(console)
    browser.visit(page)
    sign_in(browser, people, reader)
    browser.wait_for("As a viewer, you can only look.")
    assert browser.control("Logs of api") and not browser.control("Restart api")
    status, refusal = browser.run(RESTART)
    assert status == 403 and "developer" in refusal
    browser.visit(preview)
    browser.wait_for("the newer shop")

    # Losing the repository closes the console that is open, and the preview.
    browser.visit(page)
    browser.wait_for("live", ".bar")
    people.remove(reader)
    paddock.sync(status=1)
    browser.wait_for(reader, "[role=alert]")
    assert browser.control("Sign in with Gitea")
    browser.visit(preview)
    browser.wait_for("The site that you asked for is private")
