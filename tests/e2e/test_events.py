"""GET /v1/events: a status, and then every change to what the caller may see of it."""
import os
import signal

import yaml

from harness import fetch, free_port, idle, wait_until, web
from harness.api import Client
from harness.events import Listener, connect
from harness.people import link_session
from harness.tls import certify

WAIT_FOR_GO = "until [ -e /state/go ]; do sleep 0.05; done"
SLEEPER = yaml.safe_dump({"parent": "staging", "sleep": "1s", "services": {"site": web()}})


def without_use(status):
    return {stack["name"]: {**stack, "capacity": None, "storage": None}
            for stack in status["stacks"]}


def test_a_listener_follows_a_stack_through_its_life(paddock, repo):
    events = Listener(paddock.socket)
    assert events.response.headers["Content-Type"] == "text/event-stream"
    assert (events.stacks, events.host["host"]) == ({}, "a")

    health = {"command": "test ! -e /state/sick", "interval": "1s", "failures": 1}
    repo.merge({"stacks/shop.yaml": {
        "services": {"migrate": {"type": "job", "command": WAIT_FOR_GO},
                     "w": idle(after=["migrate"], health=health)}}})
    events.until(lambda: "migrate" in (events.stacks.get("shop", {}).get("activity") or ""))
    assert events.stacks["shop"]["phase"] == "provisioning"
    paddock.shell("shop", "touch /state/go")
    events.until_stack("shop", phase="ready")
    paddock.sync()
    status = paddock.status()
    events.until(lambda: events.stacks == without_use(status) and
                 events.host["audit"] == status["audit"])
    events.until(lambda: ("trail", {"tip": status["audit"]["tip"]}) in events.seen)
    assert events.stacks["shop"]["services"][1]["after"] == ["migrate"]

    # Only systemd and the launcher see these two.
    os.kill(paddock.pids("shop")["w"][0], signal.SIGKILL)
    events.until(lambda: events.stacks["shop"]["services"][1]["restarts"] == 1)
    paddock.shell("shop", "touch /state/sick")
    assert "unhealthy" in events.until_stack("shop", phase="failed")["reason"]

    repo.merge({"stacks/bad.yaml": "a: 1"})
    events.until(lambda: events.host["errors"])
    repo.merge({"stacks/bad.yaml": None, "stacks/shop.yaml": None})
    events.until(lambda: not events.stacks)

    (paddock.failpoints.directory / "events.keep-alive-ms").write_text("1")
    wait_until(lambda: events.read() == ":", "a comment keeps the connection open")
    paddock.stop()
    assert events.end() == "the reconciler is stopping"


def test_a_key_hears_only_of_its_own_stacks_and_only_while_it_lasts(make_paddock, nginx):
    host = make_paddock(listen=f"127.0.0.1:{free_port()}").start()
    host.declare("staging", {"w": idle()}, children={"max": 5}, control=True)
    nginx.serve_api(host)
    proxy = Client(f"http://127.0.0.1:{nginx.port}")
    one, other = (proxy.install(host.key(name, "--parent", "staging")) for name in ("one", "other"))
    events, others = Listener(proxy.where, one.token), Listener(proxy.where, other.token)

    one.post("/v1/stacks", name="mine")
    assert events.until_stack("mine", phase="ready")["requested_by"] == "key:one"
    one.delete("/v1/stacks/mine")
    events.until(lambda: not events.stacks)
    del events.seen[:]
    other.post("/v1/stacks", name="mine", spec=SLEEPER)
    others.until_stack("mine", phase="sleeping")
    host.run("key", "revoke", "one")
    events.until(lambda: events.seen)
    assert "revoked" in events.end() and len(events.seen) == 1 and events.read() is None
    assert others.host == {"revision": None, "errors": []}
    assert {(name, data["requested_by"]) for name, data in others.seen[1:]} == {
        ("stack", "key:other")}

    assert fetch(proxy.where, "/v1/events").status == 401
    asked = host.shell("staging", "curl -sw '%{http_code}' --unix-socket "
                                  "/run/paddock/control/api.sock http://paddock/v1/events")
    assert asked.endswith("403")


def test_a_person_listens_through_the_front_until_they_sign_out(make_paddock, front):
    host = make_paddock(**front.host_file()).start()
    viewer = Client(host.socket, link_session(host, "viewer"))
    events = Listener(front.console_url, viewer.token, front=front)
    host.declare("shop", {"site": web(domains=["shop.test"])}, children={"max": 1})
    host.run("up", "--parent", "shop", "--name", "child")

    shop = events.until_stack("shop", phase="ready", access="public")
    assert shop["services"][0]["domains"] == ["shop.test"]
    events.until_stack("child", phase="ready", access="team",
                       console_url=f"{front.console_url}/stacks/child")
    events.until(lambda: "trail" in dict(events.seen))
    assert "\naccess: public\ndomains of site: shop.test\n" in host.run("status", "shop").stdout
    assert [[grant["kind"] for grant in viewer.get(f"/v1/stacks/{name}/grants")["grants"]]
            for name in ("shop", "child")] == [["domain", "public"], []]

    viewer.delete("/v1/session")
    assert "sign" in events.end()


def test_streams_are_bounded_and_a_reader_that_stalls_is_dropped(make_paddock, scratch, cleanup):
    tls = certify(scratch, "host")
    host = make_paddock(listen=f"127.0.0.1:{free_port()}", tls=tls).start()
    host.declare("shop", {"w": idle()})
    # Each error has its file's path, which makes a large first event cheaply.
    directory = "stacks/" + ("d" * 250 + "/") * 12
    host.apply({f"{directory}bad-{number}.yaml": "[" for number in range(300)}, status=1)
    stalling, reading = (Client(host.socket).install(host.key(name, "--admin"))
                         for name in ("stalling", "reading"))

    def open_stream():
        """Its status. The first event is left unread, and is more than the sockets hold."""
        connection = connect(host.socket)
        cleanup.callback(connection.close)
        headers = {"Authorization": f"Bearer {stalling.token}"}
        connection.request("GET", "/v1/events", headers=headers)
        return cleanup.enter_context(connection.getresponse()).status

    assert [open_stream() for _ in range(17)] == [200] * 16 + [503]
    stalling.get("/v1/keys")
    (host.failpoints.directory / "events.stall-ms").write_text("1")
    wait_until(lambda: open_stream() == 200, "the stalled readers are dropped")
    (host.failpoints.directory / "events.stall-ms").unlink()
    with Listener("https://" + host.config["listen"], reading.token, tls["cert_file"]) as events:
        assert len(events.host["errors"]) == 300
        reading.post("/v1/stacks/shop/pause")
        events.until_stack("shop", paused=True)
