"""What a visitor gets from a temporary stack that sleeps, starts, waits, has failed or expired."""
import html
import re

from harness import wait_until, web
from harness.api import Client
from harness.browser import NARROW, WIDE
from harness.people import link_session
from harness.visitors import Browser, name_of

SHOP = "stacks/shop.yaml"


def expect_page(reply, status, title, refreshes=False):
    assert (reply.status, "Refresh" in reply.headers) == (status, refreshes), reply.text
    assert title in re.search("<h1>(.*)</h1>", reply.text)[1]
    assert reply.headers["Cache-Control"] == "no-store" and "<script" not in reply.text
    nonce = re.search('<style nonce="(.+?)"', reply.text)[1]
    assert f"default-src 'none'; style-src 'nonce-{nonce}'" in \
        reply.headers["Content-Security-Policy"]
    return {label: html.unescape(url)
            for url, label in re.findall('<a href="(.*?)">(.*?)</a>', reply.text)}


def expect_line(reply, status, said):
    assert reply.status == status and said in reply.text and reply.text.count("\n") == 1
    assert reply.headers["Content-Type"].startswith("text/plain")


def site_of(paddock, stack):
    """Status gives no URL for a stack that does not run."""
    return paddock.config["url"].format(service="web", stack=stack)


def test_only_a_visitor_who_is_let_in_wakes_a_preview_and_is_told_so(make_paddock, front):
    paddock = make_paddock(**{**front.host_file(), "console": None}).start()
    sleepy = {"sleep": "1s", "services": {"web": web("awake")}}
    paddock.apply({SHOP: {**sleepy, "ttl": "1h"}, "stacks/held.yaml": {**sleepy, "ttl": "1h"},
                   "stacks/lasting.yaml": {**sleepy, "access": "team"}})
    front.root_certificate(paddock)
    guest = Browser(front)
    for stack in ("shop", "held", "lasting"):
        link = paddock.run("share", stack).stdout.strip()
        guest.send(link)
    for stack in ("shop", "held", "lasting"):
        paddock.wait_for_phase(stack, "sleeping")
    shop = site_of(paddock, "shop")

    page = Browser(front).open(shop)
    assert expect_page(page, 401, "is private") == {} and "share link" in page.text
    expect_line(front.fetch(shop), 401, "is private")
    paddock.sync()
    assert paddock.phase("shop") == "sleeping"

    expect_page(guest.open(shop), 503, "is asleep", refreshes=True)
    wait_until(lambda: guest.open(shop).text == "awake", "the page has refreshed")
    assert guest.send(site_of(paddock, "held")).text == "awake"
    assert guest.open(site_of(paddock, "lasting")).text == "awake"


def test_a_preview_says_that_it_starts_waits_has_failed_and_has_expired(make_paddock, front):
    paddock = make_paddock(**front.host_file(), limits={"max": 1}).start()
    session, person, guest = link_session(paddock, "viewer"), Browser(front), Browser(front)
    shop = site_of(paddock, "shop")

    def spec(text, **keys):
        gate = {"type": "job", "command": "until test -e /state/go; do sleep 0.02; done"}
        return {SHOP: {"ttl": "1h", **keys, "services": {
            "gate": gate, "web": web(text, after=["gate"])}}}

    paddock.repo.merge(spec("one"))
    wait_until(lambda: paddock.exec("shop", "true", status=None).returncode == 0, "it has begun")
    front.root_certificate(paddock)
    expect_page(person.sign_in(paddock, session, shop), 503, "is starting", refreshes=True)
    expect_line(person.send(shop), 503, "is starting")
    expect_line(front.fetch(shop), 401, "is private")
    paddock.exec("shop", "touch", "/state/go")
    paddock.sync()
    assert guest.open(paddock.run("share", "shop").stdout.strip()).text == "one"

    paddock.repo.merge(spec("two", verify={
        "greets": "echo checking; until test -e /state/end; do sleep 0.02; done; false"}))
    paddock.wait_for_log("shop", "checking")
    assert paddock.phase("shop") == "provisioning"
    assert guest.open(shop).text == guest.send(shop).text == "two"
    paddock.exec("shop", "touch", "/state/end")
    paddock.sync(status=1)
    page = person.open(shop + "/?a=1&b='")
    links = expect_page(page, 503, "has failed")
    assert paddock.stack("shop")["reason"] in html.unescape(page.text)
    assert "'greets'" not in page.text and "b='" not in page.text, "both are escaped"
    assert links["See it in the console"] == paddock.config["console"]["url"] + "/stacks/shop"
    page = guest.open(shop)
    assert len(expect_page(page, 503, "has failed")) == 2 and "greets" not in page.text
    assert guest.send(shop).text == "one"
    assert person.open(shop + links["Open it anyway"]).text == "one"
    assert person.history[-1] == shop + "/?a=1&b='"
    assert person.send(shop + "/.paddock/anyway//other.test").headers["Location"] in (
        shop + "/", shop + "/other.test")
    paddock.apply(spec("three", verify={"greets": "false"}), status=1)
    expect_page(person.open(shop), 503, "has failed")

    broken = {"ttl": "1h", "access": "public", "services": {
        "web": web(after=["first"]), "first": {"type": "job", "command": "false"}}}
    paddock.apply({"stacks/next.yaml": broken}, status=None)
    expect_page(Browser(front).open(site_of(paddock, "next")), 503, "is waiting", refreshes=True)

    paddock.apply(spec("one", ttl="1s"), status=None)
    paddock.wait_for_phase("shop", "expired")
    assert list(expect_page(person.open(shop), 410, "has expired")) == ["See it in the console"]
    expect_line(person.send(shop), 410, "has expired")
    expect_page(guest.open(shop), 401, "no longer works")

    paddock.wait_for_phase("next", "failed")
    page = Browser(front).open(site_of(paddock, "next"))
    assert list(expect_page(page, 503, "has failed")) == ["See it in the console"]
    assert "first" not in page.text
    expect_line(front.fetch(site_of(paddock, "next")), 503, "has failed")

    paddock.declare("next", {"web": web("unverified")}, status=1, ttl="1h", access="public",
                    verify={"greets": "false"})
    assert "Open it anyway" in Browser(front).open(site_of(paddock, "next")).text
    assert front.fetch(site_of(paddock, "next")).text == "unverified"


def test_chromium_shows_a_failed_preview_lets_a_person_past_and_shows_its_removal(
        make_paddock, front, make_browser):
    paddock = make_paddock(**front.host_file()).start()
    paddock.declare("shop", {"web": web("unverified")}, status=1, ttl="1h",
                    verify={"greets": "false"})
    browser, shop = make_browser(front.root_certificate(paddock)), site_of(paddock, "shop")
    person = Client(paddock.socket, link_session(paddock, "viewer"))

    browser.visit(person.post("/v1/passes", site=name_of(shop))["url"])
    browser.wait_for("greets", "pre")
    for size, scheme in ((NARROW, "dark"), (WIDE, "light")):
        browser.resize(size)
        browser.prefer(scheme)
        assert browser.faults() == []
    browser.click("Open it anyway")
    browser.wait_for("unverified")
    assert browser.run("return document.cookie + document.referrer") == ""

    paddock.failpoints.pause_at("destroy.units-stopped")
    paddock.repo.merge({SHOP: None})
    paddock.failpoints.wait_for("destroy.units-stopped")
    browser.visit(shop)
    browser.wait_for("is being removed", "h1")
    assert browser.run("return performance.getEntries()[0].responseStatus") == 410
    paddock.failpoints.resume("destroy.units-stopped")
