"""What a published port does with connections, and how an update with `deploy: restart` looks."""
import os
import resource
import signal
import socket
import urllib.parse

from harness import fetch, processes, wait_until, web
from harness.traffic import Load, ask, connect, sample, state_of
from harness.waiting import PATIENCE_S

SHOP = "stacks/shop.yaml"
# It answers only when the client has closed its half, with all that it has read, reversed.
REVERSER = {"port": 7000, "publish": True, "command": ["python3", "-c", """
import socket
server = socket.create_server(("127.0.0.1", 7000), backlog=500)
while peer := server.accept()[0]:
    with peer:
        try:
            peer.sendall(peer.makefile("rb").read()[::-1])
        except OSError:
            pass
"""]}


def dial(url):
    return socket.create_connection(("127.0.0.1", urllib.parse.urlsplit(url).port), PATIENCE_S)


def forwarders(paddock):
    return [pid for pid in paddock.host.pids()
            if processes.read(pid, "cmdline").startswith("/.paddock/paddock-forwarder")]


def test_an_update_holds_connections_until_the_new_release_is_ready(paddock, repo):
    paddock.declare("shop", {"api": sample("old")})
    state = state_of(paddock, "shop")
    with Load(paddock.url("shop", "api")) as load:
        load.wait_for("old")
        repo.merge({SHOP: {"services": {"api": sample("new", {"GATE": "go"})}}})
        wait_until((state / "go-reached").exists, "the new release has started")
        (state / "go").touch()
        load.wait_for("new")
    assert load.answers == {"old", "new"}


def test_a_release_that_listens_but_is_not_ready_gets_no_request(paddock):
    paddock.declare("shop", {"api": sample("good")})
    with Load(paddock.url("shop", "api")) as load:
        paddock.declare("shop", {"api": sample("bad", {"BROKEN": "1"}, timeout="1s")}, status=1)
        load.wait_for("good")
    assert load.answers == {"good"}


def test_a_request_under_way_is_answered_before_the_service_gets_its_signal(
        paddock, repo, background):
    paddock.declare("shop", {"api": sample("old", stop={"timeout": "5m"})})
    url, state = paddock.url("shop", "api"), state_of(paddock, "shop")
    slow = background(fetch, url, "/slow")
    wait_until((state / "slow-begun").exists, "the request is under way")

    repo.merge({SHOP: {"services": {"api": sample("new")}}})
    wait_until(lambda: paddock.services("shop")["api"]["state"] == "stopping", "it is to stop")
    later = background(fetch, url)
    (state / "slow-may-end").touch()

    assert (slow.result().text, later.result().text) == ("old", "new")


def test_a_request_that_outlasts_the_drain_is_cut_and_that_is_recorded(paddock, background):
    paddock.declare("shop", {"api": sample("old", stop={"timeout": "1s"})})
    slow = background(fetch, paddock.url("shop", "api"), "/slow")
    wait_until((state_of(paddock, "shop") / "slow-begun").exists, "the request is under way")

    paddock.declare("shop", {"api": sample("new")})

    assert isinstance(slow.exception(), OSError)
    said = "service 'api' was asked to stop with connections still in use, after waiting 1 s"
    assert said in paddock.audit("shop")[-1].body and said in paddock.logs("shop")


def test_a_client_may_close_its_half_and_still_read(paddock):
    paddock.declare("shop", {"api": REVERSER})
    sent = os.urandom(3 << 20)
    by_path = socket.socket(socket.AF_UNIX)
    by_path.connect(str(paddock.data / "ingress/api--shop.sock"))
    for make in (lambda: by_path, lambda: dial(paddock.url("shop", "api"))):
        with make() as link:
            link.sendall(sent)
            link.shutdown(socket.SHUT_WR)
            assert link.makefile("rb").read() == sent[::-1]


def test_neither_side_of_a_forwarded_connection_waits_for_more_bytes(paddock):
    """With Nagle's algorithm, an answer that comes in two writes would take 40 ms longer."""
    paddock.declare("shop", {"api": sample("one")})
    connection = connect(paddock.url("shop", "api"))
    assert ask(connection) == "one"
    [pid] = forwarders(paddock)

    found = []
    for fd in map(int, os.listdir(f"/proc/{pid}/fd")):
        if os.readlink(f"/proc/{pid}/fd/{fd}").startswith("socket:"):
            with socket.socket(fileno=processes.copy_descriptor(pid, fd)) as copy:
                if (copy.family == socket.AF_INET
                        and not copy.getsockopt(socket.SOL_SOCKET, socket.SO_ACCEPTCONN)):
                    found.append(copy.getsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY))
    assert found == [1, 1]


def test_connections_use_none_of_the_stacks_tasks(paddock, cleanup):
    paddock.declare("shop", {"api": REVERSER}, capacity={"tasks": 16})
    before = paddock.stack("shop")["capacity"]["tasks"]["used"]
    links = [cleanup.enter_context(dial(paddock.url("shop", "api"))) for _ in range(100)]
    wait_until(lambda: any(len(os.listdir(f"/proc/{pid}/fd")) > 200 for pid in forwarders(paddock)),
               "all of them are connected")

    assert paddock.stack("shop")["capacity"]["tasks"]["used"] == before
    assert paddock.shell("shop", "echo forked | cat") == "forked\n"
    links[0].sendall(b"ab")
    links[0].shutdown(socket.SHUT_WR)
    assert links[0].recv(2) == b"ba"


def test_after_a_crash_connections_wait_for_readiness_even_without_the_reconciler(
        paddock, background):
    paddock.declare("shop", {"api": sample("one", ready={"http": "/up"})})
    url, state = paddock.url("shop", "api"), state_of(paddock, "shop")
    [pid] = paddock.pids("shop")["api"]
    paddock.kill()

    (state / "sick-1").touch()
    os.kill(pid, signal.SIGKILL)
    wait_until(lambda: not processes.is_alive(pid), "it has died")
    held = background(fetch, url, "/up")
    holder = paddock.host.holder("shop")
    wait_until(lambda: ":1F40 00000000:0000 0A" in processes.read(holder, "net/tcp"),
               "it listens again")
    (state / "sick-1").unlink()

    assert held.result().status == 200


def test_a_killed_forwarder_is_replaced_by_the_next_connection(paddock):
    paddock.declare("shop", {"api": web()})
    assert paddock.get("shop", "api") == "hello"
    [pid] = forwarders(paddock)
    os.kill(pid, signal.SIGKILL)
    wait_until(lambda: not processes.is_alive(pid), "it has died")
    assert paddock.get("shop", "api") == "hello"


def test_publishing_another_service_cuts_no_connection(paddock):
    paddock.declare("shop", {"api": sample("one")})
    connection = connect(paddock.url("shop", "api"))
    assert ask(connection) == "one"
    paddock.declare("shop", {"api": sample("one"), "admin": web(port=8001)})
    paddock.restart()
    assert ask(connection) == "one"


def test_nobody_waits_for_a_service_that_is_stopped_or_has_failed_for_good(paddock):
    paddock.declare("shop", {"api": web(timeout="1h")})
    paddock.run("service", "stop", "shop", "api")
    assert fetch(paddock.url("shop", "api")).status == 503
    paddock.wait_for_log("shop", "declined 1 connection, since no instance was ready in time")
    paddock.run("service", "start", "shop", "api")
    assert paddock.get("shop", "api") == "hello"

    paddock.declare("broken", {"api": web(command="exit 3", timeout="1h")}, status=1)
    assert fetch(paddock.url("broken", "api")).status == 503


def test_only_so_many_connections_are_held_and_only_for_so_long(paddock, repo, cleanup):
    limit = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (max(limit[0], 2048), limit[1]))
    cleanup.callback(resource.setrlimit, resource.RLIMIT_NOFILE, limit)
    paddock.declare("shop", {"api": sample("old")})
    url, state = paddock.url("shop", "api"), state_of(paddock, "shop")
    repo.merge({SHOP: {"services": {"api": sample("new", {"GATE": "go"}, timeout="1h")}}})
    wait_until((state / "go-reached").exists, "the new release has started")

    held = [cleanup.enter_context(dial(url)) for _ in range(1024)]
    assert fetch(url).status == 503

    route = paddock.host.path("/run/paddock-host/stacks/shop/traffic/api.route")
    assert "hold 3660\n" in route.read_text()
    route.write_text(route.read_text().replace("hold 3660", "hold 1"))
    for link in held:
        link.sendall(b"GET / HTTP/1.1\r\n\r\n")
    assert {link.recv(12) for link in held} == {b"HTTP/1.1 503"}


def test_a_service_that_is_published_later_is_reached_after_a_crash(paddock):
    paddock.declare("shop", {"api": sample("one", publish=False)})
    [pid] = paddock.pids("shop")["api"]
    paddock.declare("shop", {"api": sample("one")})

    os.kill(pid, signal.SIGKILL)
    wait_until(lambda: not processes.is_alive(pid), "it has ended")

    assert paddock.get("shop", "api") == "one"
