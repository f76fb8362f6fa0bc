"""Who gets into a private site, through the real Caddy, and what the stack learns of them."""
import contextlib
import http.client
import os
import signal
import urllib.parse

import pytest

from harness import previewed, processes, wait_until, web
from harness.api import Client
from harness.people import GiteaPeople, link_session
from harness.visitors import NAVIGATION, Browser, echo, name_of

PASS = "__Host-paddock-pass"
SHOP = {"ttl": "1h", "services": {"web": echo(), "api": web("the api")}}


@pytest.fixture
def host(make_paddock, front):
    paddock = make_paddock(**front.host_file()).start()
    paddock.apply({"stacks/shop.yaml": SHOP,
                   "stacks/blog.yaml": {"access": "team", "children": {"max": 1},
                                        "services": {"web": web("the blog")}}})
    front.root_certificate(paddock)
    return paddock


def seen_by_shop(host):
    return host.shell("shop", "cat /state/requests 2>/dev/null || true")


def entry_url(host, session, url, **members):
    return Client(host.socket, session).post("/v1/passes", site=name_of(url), **members)["url"]


def test_a_person_gets_a_pass_that_opens_one_stack_and_that_the_stack_never_sees(host, front):
    shop, api, blog = host.url("shop", "web"), host.url("shop", "api"), host.url("blog", "web")
    session, browser = link_session(host, "viewer"), Browser(front)

    sent = browser.open(shop + "/a%20b?x=1&y=%2F")
    console, query = sent.headers["Location"].split("?")
    assert (sent.status, console) == (303, host.config["console"]["url"] + "/open")
    assert dict(urllib.parse.parse_qsl(query)) == {"site": name_of(shop),
                                                   "path": "/a%20b?x=1&y=%2F"}
    refusal = front.fetch(shop)
    assert refusal.status == 401 and refusal.text.count("\n") == 1 and "private" in refusal.text
    assert seen_by_shop(host) == ""

    assert browser.sign_in(host, session, shop + "/a%20b?x=1").json()["path"] == "/a%20b?x=1"
    assert browser.send(api).text == "the api"
    own = {"Cookie": f'a=1 {PASS}=no; broken; {browser.cookie_header(shop)}; big={"x" * 30_000}',
           "Authorization": "Bearer the-applications-own", "Referer": f"{shop}/{'y' * 4000}"}
    echoed = browser.send(f"{shop}/?code=1&site={'z' * 4000}", own).json()["headers"]
    assert echoed["Authorization"] == own["Authorization"] and "a=1" in echoed["Cookie"]
    pass_ = browser.cookies[name_of(shop)][PASS]
    for secret in ("paddock-pass=s", pass_, session, "/.paddock"):
        assert secret not in seen_by_shop(host)

    for elsewhere in (api, blog):
        assert front.fetch(elsewhere, headers={"Cookie": f"{PASS}={pass_}"}).status == 401
    for forged in (pass_[:-1], pass_.replace("session", "share"), "session..", ".", "x" * 600):
        assert front.fetch(shop, headers={"Cookie": f"{PASS}={forged}"}).status == 401
    Client(host.socket, pass_).get("/v1/stacks", 401)
    assert front.fetch(shop, headers={"Authorization": f"Bearer {session}"}).status == 401
    assert browser.send(shop + "/.paddock/other").status == 404

    host.restart().declare("shop", {**SHOP["services"], "api": web("pushed")}, ttl="1h")
    assert browser.send(api).text == "pushed"
    host.apply({"stacks/shop.yaml": None})
    host.apply({"stacks/shop.yaml": SHOP})
    assert browser.send(api).status == 401

    assert browser.sign_in(host, session, blog).text == "the blog"
    Client(host.socket, session).delete("/v1/session")
    assert browser.send(blog).status == 401 and browser.open(blog).status == 303


def test_a_code_works_once_at_one_site_and_leads_nowhere_else(host, front):
    shop, blog = host.url("shop", "web"), host.url("blog", "web")
    session = link_session(host)
    person = Client(host.socket, session)

    url = entry_url(host, session, shop)
    assert front.fetch(url.replace(shop, blog)).status == 401
    attributes = front.fetch(url).headers["Set-Cookie"].split("; ")
    assert {"Secure", "HttpOnly", "SameSite=Lax", "Path=/"} < set(attributes)
    again = Browser(front).open(url)
    assert again.status == 401 and "no longer works" in again.text
    assert "Set-Cookie" not in again.headers

    blocked = Browser(front, keeps_cookies=False).open(entry_url(host, session, shop))
    assert blocked.status == 403 and "needs a cookie" in blocked.text

    for path in ("", "@other.test", ".other.test", "//other.test", "/\\other.test", "/\tx",
                 "https://other.test/", "/a\r\nSet-Cookie: a=1", "/" + "x" * 4096):
        person.post("/v1/passes", 400, site=name_of(shop), path=path)
    assert Browser(front).open(shop + "//other.test").headers["Location"].endswith("path=%2F")
    person.post("/v1/passes", 404, site="other.test")
    Client(host.socket).post("/v1/passes", 403, site=name_of(shop))

    url = entry_url(host, session, shop)
    person.delete("/v1/session")
    assert "Set-Cookie" not in front.fetch(url).headers


def test_another_previews_page_cannot_use_a_pass_but_a_key_can_use_its_token(host, front):
    shop, api, blog = host.url("shop", "web"), host.url("shop", "api"), host.url("blog", "web")
    browser = Browser(front)
    browser.sign_in(host, link_session(host), shop)
    nearby = {"Sec-Fetch-Site": "same-site"}
    socket_headers = {"Connection": "Upgrade", "Upgrade": "websocket"}

    def requests_from(page):
        return [("POST", {**nearby, "Sec-Fetch-Mode": "cors", "Origin": page}),
                ("POST", {**NAVIGATION, **nearby, "Origin": page}),
                ("GET", {**nearby, "Sec-Fetch-Mode": "no-cors", "Referer": page + "/"}),
                ("GET", {**NAVIGATION, **nearby, "Sec-Fetch-Dest": "iframe", "Referer": page}),
                ("GET", {"Accept": "text/html", "Origin": page}),
                ("GET", {**socket_headers, "Origin": page})]

    for page in (blog, "null", api.replace("https", "http"), api + "0", api + "x" * 600):
        for method, headers in requests_from(page):
            assert browser.send(shop + "/foreign", headers, method).status == 403, headers
    assert browser.send(shop + "/foreign", nearby).status == 403
    for method, headers in requests_from(api) + [
            ("GET", {**NAVIGATION, **nearby, "Referer": blog}),
            ("POST", {"Sec-Fetch-Site": "same-origin", "Origin": "null"})]:
        assert browser.send(shop, headers, method).status == 200, headers

    asks = {"Access-Control-Request-Method": "PUT", "Access-Control-Request-Headers": "x-own"}
    allowed = front.fetch(shop + "/foreign", method="OPTIONS", headers={**asks, "Origin": api})
    assert allowed.status == 200
    assert [allowed.headers[f"Access-Control-Allow-{name}"] for name in (
        "Origin", "Methods", "Headers", "Credentials")] == [api, "PUT", "x-own", "true"]
    refused = front.fetch(shop + "/foreign", method="OPTIONS", headers={**asks, "Origin": blog})
    assert refused.status == 401 and "Access-Control-Allow-Origin" not in refused.headers
    assert "/foreign" not in seen_by_shop(host)

    key = host.key("reader", "--role", "viewer")
    token = Client(host.socket).install(key).token
    for secret in (key, token):
        assert front.fetch(shop, headers={"Authorization": f"Bearer {secret}"}).status == 200
        both = {"Authorization": "Basic b3du", "Paddock-Authorization": f"Bearer {secret}"}
        assert front.fetch(shop, headers=both).json()["headers"]["Authorization"] == "Basic b3du"
        assert secret not in seen_by_shop(host)

    agent = host.key("agent", "--parent", "blog")
    Client(host.socket).install(agent).post("/v1/stacks", parent="blog", name="mine")
    assert [front.fetch(url, headers={"Authorization": f"Bearer {agent}"}).status
            for url in (host.url("mine", "web"), blog, shop)] == [200, 403, 403]
    host.run("key", "revoke", "reader")
    revoked = front.fetch(shop, headers={"Authorization": f"Bearer {token}"})
    assert revoked.status == 401 and "revoked" in revoked.text


def api_of_front(host):
    return next(pid for pid, words in processes.children(host.daemon.pid).items()
                if words == ["paddock-api", "socket"])


def test_hundreds_of_checks_at_once_are_all_answered_and_store_nothing(host, front):
    shop, browser = host.url("shop", "web"), Browser(front)
    browser.sign_in(host, link_session(host), shop)
    host.sync()
    trail = host.actions()
    stored = {path: path.stat().st_mtime_ns for path in (host.data / "keys").iterdir()}

    with contextlib.ExitStack() as cleanup:
        cleanup.callback(host.daemon.send_signal, signal.SIGCONT)
        connections = [http.client.HTTPConnection(name_of(shop)) for _ in range(200)]
        for connection in connections:
            connection.sock = cleanup.enter_context(front.connect(name_of(shop)))
        # In the second round, Caddy uses its connections to the API again.
        for _ in range(2):
            host.daemon.send_signal(signal.SIGSTOP)
            for connection in connections:
                connection.request("GET", "/.paddock/anyway/",
                                   headers={"Cookie": browser.cookie_header(shop)})
            host.daemon.send_signal(signal.SIGCONT)
            for connection in connections:
                with connection.getresponse() as response:
                    assert (response.status, response.read()) == (303, b"")

        # Requests for the console come from Caddy too. Those that stall must not keep its
        # connections to the API, of which the checks need some.
        for connection in connections:
            connection.sock.sendall(b"GET /console/main.js HTTP/1.1\r\nContent-Length: 1\r\n"
                                    b"Expect: 100-continue\r\nHost: console.paddock.test\r\n\r\n")
        for connection in connections:
            assert connection.sock.recv(100).startswith(b"HTTP/1.1 100")
        assert front.fetch(front.console_url + "/console/main.js").status == 200
        descriptors = f"/proc/{api_of_front(host)}/fd"
        wait_until(lambda: len(os.listdir(descriptors)) < 100, "the API has closed most of them")
        assert browser.send(shop).status == 200

    host.sync()
    assert host.actions() == trail
    assert {path: path.stat().st_mtime_ns for path in stored} == stored


def test_access_to_the_repository_decides_who_opens_and_who_shares_a_preview(
        make_paddock, front, gitea, scratch):
    people = GiteaPeople(gitea, scratch)
    paddock = make_paddock(**gitea.host_file(), **{
        **front.host_file(), "console": people.console(front.console_url)}, interval="1s").start()
    paddock.apply({"stacks/shop.yaml": previewed("old", access="team")})
    gitea.open("change", {"stacks/shop.yaml": previewed("new", access="team")})
    paddock.sync()
    login = people.add("writer", "write")
    writer, browser, guest = people.sign_in(paddock, login), Browser(front), Browser(front)
    preview = paddock.url("pr-1-shop", "api")

    assert browser.sign_in(paddock, writer.token, preview).text == "new"
    writer.post("/v1/stacks/shop/shares", 403)
    assert guest.open(writer.post("/v1/stacks/pr-1-shop/shares")["url"]).text == "new"
    assert writer.get("/v1/stacks/pr-1-shop/shares")["shares"][0]["actor"] == f"user:{login}"

    # A new reconciler has not asked the forge yet, so the request waits for that.
    paddock.restart()
    assert browser.send(preview).text == "new"

    people.remove(login)
    wait_until(lambda: browser.send(preview).status == 401, "the pass has ended")
    assert guest.send(preview).status == 401
