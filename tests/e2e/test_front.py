"""The front's Caddy: which names it serves, what a stack gets from it, and what it outlives."""
import asyncio
import collections
import http.client
import os
import pathlib
import signal
import socket
import ssl

import jwt
import pytest
import websockets

from harness import processes, wait_until, web
from harness.waiting import PATIENCE_S
from harness.web import accepts, free_port

ECHO = {"type": "web", "port": 8002, "command": [
    "python3", "-c", (pathlib.Path(__file__).parent / "harness/echo_server.py").read_text()]}
CHAT = {"type": "web", "port": 8001, "command": ["/usr/bin/python3", "-c", """
import asyncio
from websockets.legacy.server import serve
async def repeat(peer):
    async for message in peer:
        await peer.send(message)
async def main():
    async with serve(repeat, "127.0.0.1", 8001, ping_interval=None):
        await asyncio.Future()
asyncio.run(main())
"""]}
LONGEST_DOMAIN = ".".join(["d" * 63] * 3 + ["d" * 56, "test"])
USER_FRONT = 2000013


def stack(name, services, **keys):
    return {f"stacks/{name}.yaml": {"services": services, **keys}}


def received(front, url, headers):
    """The values of each header that the service of ECHO gets."""
    reply = front.fetch(url, headers)
    assert reply.status == 200, reply
    values = collections.defaultdict(list)
    for name, value in reply.json()["headers"]:
        values[name.lower()].append(value)
    return values


def trouble(paddock):
    return next((error for error in paddock.status()["errors"] if error["kind"] == "front"), None)


def doctor(paddock):
    checks = paddock.json("doctor", "--config", paddock.config_file, status=None)["checks"]
    return {check["name"]: check for check in checks}["front"]


def test_names_lead_to_their_stacks_and_no_others_exist(make_paddock, front):
    longest = "n" * 40
    two_ports = ("printf more >/tmp/index.html && busybox httpd -p 127.0.0.1:8005 -h /tmp && "
                 "exec busybox httpd -f -p 127.0.0.1:8004 -h /state")
    paddock = make_paddock(**front.host_file()).start()
    paddock.apply({
        "site/index.html": "files",
        **stack("shop", {"api": web("shop", domains=["shop.test"]),
                         "two": web(port=8004, ports={"more": 8005}, command=two_ports),
                         "site": {"type": "static", "source": "site", "port": 8003},
                         "inner": web(port=8002, publish=False)}),
        **stack(longest, {longest: web("long", domains=[LONGEST_DOMAIN])}),
        **stack("broken", {"api": web(command="false")})}, status=1)
    shop = front.url("shop", "api")

    assert paddock.url("shop", "api") == shop
    assert front.get(shop) == front.get(front.origin("shop.test")) == "shop"
    assert front.get(front.url("shop", "site")) == "files"
    assert front.get(front.url("shop", "two-more")) == "more"
    assert front.fetch(front.url("broken", "api")).status in (502, 503)
    assert front.fetch(front.console_url + "/v1/stacks").status == 401

    # The Host header decides alone, whichever name the connection was made for.
    assert front.get(shop, {"Host": LONGEST_DOMAIN}) == "long"
    assert front.get(front.console_url, {"Host": "SHOP.Test:8"}) == "shop"
    for host in ("other.test", "inner--shop.preview.test", "127.0.0.1", "[::1]", "*", "*.test",
                 "..", "shop.test:x"):
        reply = front.fetch(shop, {"Host": host})
        assert (reply.status, reply.text) == (404, "There is no site with this name.\n"), host
    with pytest.raises(ssl.SSLError):
        front.connect("other.test")

    moved = front.fetch("http://Shop.test/a%20b?c=d")
    assert (moved.status, moved.headers["Location"]) == (
        308, front.origin("shop.test") + "/a%20b?c=d")
    assert front.fetch("http://console.paddock.test/").status == 308
    assert front.fetch("http://other.test/").status == 404


def test_a_stack_gets_its_own_credentials_and_none_of_paddocks(make_paddock, front):
    paddock = make_paddock(**front.host_file()).start()
    paddock.declare("shop", {"api": ECHO})
    url, key = front.url("shop", "api"), paddock.key("ci")
    token = paddock.http("/v1/install", method="POST", body={"key": key}).json()["token"]
    own = jwt.encode({"iss": "shop", "sub": "paddock.api"}, "k" * 32)

    for secret in (key, token, "paddock_session_0a1b"):
        got = received(front, url, {"Authorization": f"bearer {secret}",
                                    "Paddock-Authorization": f"Bearer {secret}"})
        assert "authorization" not in got and "paddock-authorization" not in got
        both = [("Authorization", "Basic dTpw"), ("Authorization", f"Bearer {secret}")]
        assert list(filter(None, received(front, url, both)["authorization"])) == ["Basic dTpw"]
    for value in (f"Bearer {own}", "Bearer paddock_shop", "Basic dTpw"):
        assert received(front, url, {"Authorization": value})["authorization"] == [value]

    for sent, kept in [
        (["__Host-paddock=s"], []),
        (["__Host-paddock=s; __Host-paddock-x=s;a=1"], ["a=1"]),
        (["a=1;__Host-paddock=s; b=2;  __Host-paddock=s"], ["a=1; b=2"]),
        (["a=1; __Host-paddock=s", "__Host-paddock=s; b=2"], ["a=1", "b=2"]),
        (["a=__Host-paddock;x__Host-paddock=2"], ["a=__Host-paddock;x__Host-paddock=2"]),
    ]:
        assert received(front, url, [("Cookie", value) for value in sent])["cookie"] == kept

    names = ("X-Forwarded-For", "X-Forwarded-Host", "X-Forwarded-Proto", "X-Forwarded-Port",
             "X_Forwarded_For", "Forwarded", "X-Real-IP")
    host = url.removeprefix("https://")
    got = received(front, url, {"User-Agent": "own", **dict.fromkeys(names, "untrue")})
    assert got == {"host": [host], "user-agent": ["own"], "x-forwarded-for": ["127.0.0.1"],
                   "x-forwarded-host": [host], "x-forwarded-proto": ["https"]}

    failed = front.fetch(url + "/drop?code=hidden", {"Referer": "hidden", "X-Token": "hidden"})
    assert (failed.status, failed.text) == (502, "This site's service does not answer.\n")
    wait_until(lambda: "http.log.error" in front.log(paddock), "Caddy has logged the failure")
    assert "hidden" not in front.log(paddock)


def test_connections_outlast_other_stacks_and_the_reconciler(make_paddock, front, repo):
    paddock = make_paddock(**front.host_file()).start()
    paddock.apply({**stack("shop", {"api": web("shop"), "echo": ECHO, "chat": CHAT}),
                   **stack("team", {"api": web("team", domains=["team.test"])}, access="team"),
                   **stack("demo", {"echo": ECHO}, ttl="1h", access="public")})
    demo, team = front.url("demo", "echo"), front.origin("team.test")

    def while_it_is_down():
        assert front.get(front.url("shop", "api")) == "shop"
        assert front.fetch(demo + "/a?b", method="POST", body="kept").json()["body"] == "kept"
        assert front.fetch(demo + "/.paddock/enter").status == 404
        for url, words in ((team, "is private"), (front.console_url, "is not running")):
            reply = front.fetch(url)
            assert reply.status == 503 and words in reply.text

    def change_everything_else():
        paddock.declare("other", {"api": web("other", domains=["other.test"])})
        assert front.get(front.origin("other.test")) == "other"
        paddock.apply({"stacks/other.yaml": None})
        assert front.fetch(front.origin("other.test")).status == 404
        paddock.kill()
        while_it_is_down()

        # Without Git it removes nothing, and opens nothing.
        hidden = repo.remote.rename(repo.remote.with_name("hidden"))
        paddock.start().sync(status=1)
        assert front.fetch(team).status == 401
        hidden.rename(repo.remote)
        paddock.sync()

    async def story():
        address = front.url("shop", "chat").replace("https", "wss")
        async with websockets.connect(address, host="127.0.0.1", ssl=front.tls_context(),
                                      server_hostname="chat--shop.preview.test",
                                      open_timeout=PATIENCE_S, ping_interval=None) as peer:
            change_everything_else()
            await peer.send("still here")
            assert await asyncio.wait_for(peer.recv(), PATIENCE_S) == "still here"

    with front.open(front.url("shop", "echo") + "/stream") as stream, \
            front.asking(front.url("shop", "api")) as answers:
        assert stream.readline() == b"first\n"
        caddy = front.pid(paddock)
        asyncio.run(story())
        paddock.shell("shop", "touch /state/go")
        assert stream.read() == b"second\n"
    assert set(answers) == {"shop"} and front.pid(paddock) == caddy

    # A failure of the stack is not taken for one of the check, which would send the request again.
    assert front.fetch(demo + "/drop", method="POST").status == 502
    paddock.host.run("journalctl", "--sync")
    assert wait_until(lambda: paddock.logs("demo").count("dropped a request"), "it is logged") == 1


def test_a_name_is_private_before_its_stack_changes(make_paddock, front, repo, background):
    paddock = make_paddock(**front.host_file()).start()
    paddock.apply({**stack("old", {"api": web("old", domains=["shop.test"])}),
                   **stack("new", {"api": web("new")})})
    domain, new = front.origin("shop.test"), front.url("new", "api")
    assert (front.get(domain), front.get(new)) == ("old", "new")

    # One site that cannot be written holds no other back.
    (obstacle := paddock.data / "front/sites/v1/api--late.preview.test").touch()
    paddock.failpoints.pause_at("definition.written")
    repo.merge({**stack("old", {"api": web("old")}), **stack("late", {"api": web("late")}),
                **stack("new", {"api": web("secret", domains=["shop.test"])}, access="team")})
    paddock.failpoints.wait_for("definition.written")
    assert [front.fetch(url).status for url in (domain, new)] == [401, 401]
    assert "api--late.preview.test" in trouble(paddock)["message"]

    paddock.failpoints.disarm()
    obstacle.unlink()
    wait_until(lambda: not trouble(paddock), "the missing site is written")
    paddock.sync()
    assert front.get(front.url("late", "api")) == "late"

    # In the API's place, this lets a request in only after its name has passed to a public stack.
    paddock.stop()
    with socket.create_server(str(paddock.socket), family=socket.AF_UNIX) as api:
        paddock.socket.chmod(0o666)
        api.settimeout(PATIENCE_S)
        visit = background(front.fetch, domain + "/a?b", {"X-Forwarded-Uri": "/c"}, "POST", "body")
        with api.accept()[0] as connection, connection.makefile("rb") as request:
            assert request.readline() == b"GET /v1/front/check HTTP/1.1\r\n"
            headers = http.client.parse_headers(request)
            site = paddock.data / "front/sites/v1/shop.test"
            (site / "private.api--new.domain").rename(site / "open.api--old.domain")
            connection.sendall(b"HTTP/1.1 204 No Content\r\n\r\n")
            assert visit.result().text == "This site has just changed. Try again.\n"
    assert [headers.get_all(f"X-Forwarded-{name}") for name in ("Method", "Uri")] == [
        ["POST"], ["/a?b"]]


def listeners(pid):
    listing = processes.run(["ss", "-Hlnptux"]).stdout.splitlines()
    return {line.split()[4] for line in listing if f"pid={pid}," in line}


def test_caddy_is_confined_and_runs_for_as_long_as_the_host_has_a_front(make_paddock, front):
    with socket.create_server(("127.0.0.1", front.http_port)):
        paddock = make_paddock(**front.host_file()).start()
        assert "the front cannot listen" in paddock.sync(status=1).stderr
        paddock.declare("shop", {"api": web(domains=["shop.test"])}, status=1)
        error = trouble(paddock)
        assert f"'127.0.0.1:{front.http_port}': Address already in use" in error["message"]
        assert "systemctl disable --now caddy" in error["hint"]
        assert doctor(paddock)["message"] == error["message"]
    paddock.sync()
    assert accepts(front.https_port)
    assert doctor(paddock)["result"] == "ok"

    def certificate():
        with front.connect("shop.test") as connection:
            return connection.getpeercert()["serialNumber"]

    caddy, first = front.pid(paddock), certificate()
    for field in ("Uid", "Gid"):
        assert set(processes.status_field(caddy, field)) == {str(USER_FRONT)}
    for field in ("CapEff", "CapPrm", "CapBnd"):
        assert int(*processes.status_field(caddy, field), 16) == 1 << 10  # CAP_NET_BIND_SERVICE
    assert [processes.status_field(caddy, field) for field in ("Groups", "NoNewPrivs", "Seccomp")
            ] == [[], ["1"], ["2"]]
    assert listeners(caddy) == {f"127.0.0.1:{front.http_port}", f"127.0.0.1:{front.https_port}"}
    assert [name for name in ("tmp", "etc", "run/paddock-host/front/work",
                              "run/paddock-host/front/home")
            if os.access(f"/proc/{caddy}/root/{name}", os.W_OK)] == ["run/paddock-host/front/home"]

    # It is started again after a crash, and one that cannot start says why.
    key = paddock.data / "front/caddy/pki/authorities/local/root.key"
    os.chown(key, 0, 0)
    os.kill(caddy, signal.SIGKILL)
    error = wait_until(lambda: trouble(paddock), "the failure is noticed")
    assert "root.key: permission denied" in error["message"]
    assert "-t paddock-front" in error["hint"]
    paddock.stop()
    os.chown(key, USER_FRONT, USER_FRONT)
    front.wait()
    assert front.get(front.origin("shop.test")) == "hello"

    paddock.run("shutdown")
    assert not accepts(front.https_port)
    front.https_port = free_port()
    paddock.configure(url=None, console=None, front=front.host_file()["front"])
    paddock.start().sync()
    assert front.get(front.origin("shop.test")) == "hello" and certificate() == first
    moved = front.fetch("http://shop.test/")
    assert moved.headers["Location"] == f"https://shop.test:{front.https_port}/"
    assert front.fetch("http://api--shop.preview.test/").status == 404

    paddock.configure(front=None)
    paddock.restart().sync(status=1)
    assert not paddock.host.path("/run/paddock-host/front").exists()
    assert not front.pid(paddock) and not any((paddock.data / "front/sites/v1").iterdir())
