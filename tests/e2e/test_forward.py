"""`paddock forward` carries connections from the caller's loopback to a port inside a stack."""
import concurrent.futures
import contextlib
import hashlib
import os
import socket
import subprocess

import pytest

from harness import free_port, idle, processes, wait_until
from harness.api import Client, User
from harness.bank import bank
from harness.tls import certify
from harness.waiting import PATIENCE_S

MIB = 1 << 20
# The first byte of a connection says what the server does with it.
SERVER = """
import hashlib, socket, socketserver, struct

class Handler(socketserver.BaseRequestHandler):
    def handle(self):
        peer = self.request
        peer.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        wish, pieces = peer.recv(1), iter(lambda: peer.recv(1 << 16), b"")
        if wish == b"e":
            for piece in pieces:
                peer.sendall(piece)
        elif wish == b"d":
            peer.sendall(hashlib.sha256(b"".join(pieces)).digest())
        elif wish == b"h":
            peer.shutdown(socket.SHUT_WR)
            print("heard", b"".join(pieces).decode(), flush=True)
        elif wish == b"r":
            peer.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0))
            peer.close()

class Server(socketserver.ThreadingTCPServer):
    allow_reuse_address, request_queue_size, daemon_threads = True, 512, True

Server(("127.0.0.1", 7000), Handler).serve_forever()
"""
SERVICES = {"echo": {"type": "store", "port": 7000, "command": ["python3", "-c", SERVER]},
            "mailer": idle()}


class Caller:
    """Root, or a key at one of the ways in. It has requested the stack `mine`."""

    def __init__(self, make_paddock, scratch, spawn, door, parent):
        tls = {"tls": certify(scratch, "host")} if door == "tls" else {}
        self.host = make_paddock(listen=f"127.0.0.1:{free_port()}", **tls).start()
        self.host.apply({"stacks/staging.yaml": {**parent, "children": {"max": 5}}})
        self.env = {} if door == "root" else {
            "PADDOCK_API_KEY": self.host.key("agent", "--parent", "staging")}
        if door in ("tcp", "tls"):
            self.env["PADDOCK_URL"] = f"http{'s' * bool(tls)}://{self.host.config['listen']}"
            self.env["PADDOCK_DATA_DIR"] = f"{scratch}/unused"
        if tls:
            self.env["PADDOCK_CA_FILE"] = tls["tls"]["cert_file"]
        self.user = User(self.host, **self.env)
        if door == "root":
            self.user.options = {"env": self.host.env}
        self.spawn, self.errors = spawn, scratch / "errors"
        self.user.run("up", "--parent", "staging", "--name", "mine")

    def forward(self, *arguments):
        """Returns the local port."""
        with self.errors.open("a") as errors:
            self.process = self.spawn([self.user.program, "forward", "mine", *arguments], text=True,
                                      stdout=subprocess.PIPE, stderr=errors, **self.user.options)
        address, _, port = self.process.stdout.readline().strip().partition(":")
        assert address == "127.0.0.1", self.errors.read_text()
        return int(port)

    def wait_for_error(self, text):
        wait_until(lambda: text in self.errors.read_text(), f"the command has said {text!r}")


@pytest.fixture
def make_caller(make_paddock, scratch, spawn):
    return lambda door, parent=None: Caller(make_paddock, scratch, spawn, door,
                                            parent or {"services": SERVICES})


def connect(port, wish):
    peer = socket.create_connection(("127.0.0.1", port), PATIENCE_S)
    peer.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    peer.sendall(wish)
    return peer


def read(peer, size=-1):
    with peer.makefile("rb") as file:
        return file.read(size)


def echoing(port):
    """A connection that is known to have reached the service."""
    peer = connect(port, b"eping")
    assert read(peer, 4) == b"ping"
    return peer


def expect_reset(port, wish=b"e"):
    with pytest.raises(ConnectionError), connect(port, wish) as peer:
        peer.recv(1)


def forwards_of(host):
    host.sync()
    return [entry for entry in host.audit("mine") if entry["Action"] == "forward"]


def test_psql_reaches_the_database_of_a_child_through_a_key_over_tls(make_caller):
    caller = make_caller("tls", bank())
    port = free_port()
    assert caller.forward("db", port) == port
    env = {**os.environ, "PGHOST": "127.0.0.1", "PGPORT": str(port), "PGUSER": "app",
           "PGDATABASE": "postgres",
           "PGPASSWORD": caller.user.out("exec", "mine", "--", "printenv", "PGPASSWORD").strip()}

    def psql(command, **options):
        return processes.run(["psql", "-XAtq", "-c", command], env=env, **options).stdout

    rows = psql("copy pgbench_accounts to stdout")
    psql("create table twin (like pgbench_accounts)")
    psql("copy twin from stdin", input=rows)
    assert psql("select count(*) from twin") == "100000\n"
    pool = processes.run(["pgbench", "-n", "-c", "10", "-t", "10"], env=env).stdout
    assert "processed: 100/100" in pool
    (entry,) = forwards_of(caller.host)
    assert (entry["Actor"], entry["Service"]) == ("key:agent", "db")
    assert caller.errors.read_text() == ""


@pytest.mark.parametrize("door", ["root", "socket", "tcp", "tls"])
def test_bytes_half_closes_and_resets_pass_in_both_directions(make_caller, door):
    caller = make_caller(door)
    port = caller.forward("echo")

    def digest(size):
        data = os.urandom(size)
        with connect(port, b"d") as peer:
            peer.sendall(data)
            peer.shutdown(socket.SHUT_WR)
            return read(peer) == hashlib.sha256(data).digest()

    with concurrent.futures.ThreadPoolExecutor(20) as pool:
        assert all(pool.map(digest, [0, 1, 32768, 32769, 16 * MIB] + [100_000] * 15))
        with connect(port, b"e") as peer:
            data = os.urandom(16 * MIB)
            echoed = pool.submit(read, peer)
            peer.sendall(data)
            peer.shutdown(socket.SHUT_WR)
            assert echoed.result() == data
    with connect(port, b"e") as peer:
        for _ in range(200):
            for letter in b"abcde":
                peer.sendall(bytes([letter]))
            assert read(peer, 5) == b"abcde"
    with connect(port, b"h") as peer:
        assert read(peer) == b""
        peer.sendall(b"the rest")
    caller.host.wait_for_log("mine", "heard the rest")
    assert caller.errors.read_text() == ""

    expect_reset(port, b"r")
    caller.wait_for_error("inside the stack has failed")
    wait_until(lambda: not processes.children(caller.process.pid), "every connection has ended")


def test_a_reader_that_stands_still_stops_the_sender_and_loses_nothing(make_caller):
    caller = make_caller("tls")
    port = caller.forward("echo")
    with echoing(port) as peer:
        peer.settimeout(0.5)
        sent = 0
        with pytest.raises(TimeoutError):
            while sent < 256 * MIB:
                sent += peer.send(bytes(MIB))
        echoing(port).close()
        peer.settimeout(PATIENCE_S)
        peer.shutdown(socket.SHUT_WR)
        assert len(read(peer)) == sent


def test_one_caller_has_a_bounded_number_of_connections(make_caller):
    caller = make_caller("socket")
    port = caller.forward("echo")
    with contextlib.ExitStack() as stack:
        peers = [stack.enter_context(echoing(port)) for _ in range(128)]
        expect_reset(port)
        caller.wait_for_error("one caller may have 128")
        caller.user.run("status")
        peers[0].close()
        wait_until(lambda: len(processes.children(caller.process.pid)) < 128, "one has ended")
        echoing(port).close()


def test_connections_end_with_the_reconciler_the_stack_and_the_key(make_caller):
    caller = make_caller("tls")
    host, port = caller.host, caller.forward("echo")
    for end, said in [
        (lambda: host.restart().sync(), "reconciler"),
        (lambda: host.run("down", "mine"), "stack 'mine'"),
        (lambda: host.run("key", "revoke", "agent"), "revoked"),
    ]:
        if "mine" not in caller.user.out("status"):
            caller.user.run("up", "--parent", "staging", "--name", "mine")
        with echoing(port) as peer:
            end()
            with contextlib.suppress(ConnectionResetError):
                assert peer.recv(1) == b""
            caller.wait_for_error(said)
    expect_reset(port)
    # One for the command, one after the restart, and one for the second stack of that name.
    assert len(forwards_of(host)) == 3


def test_a_forward_is_on_the_trail_though_the_reconciler_is_killed(make_caller):
    caller = make_caller("tls")
    port = caller.forward("echo")
    with echoing(port) as peer:
        caller.host.kill()
        with contextlib.suppress(ConnectionResetError):
            assert peer.recv(1) == b""
    caller.host.start().sync()
    assert len(forwards_of(caller.host)) == 1
    with echoing(port):
        pass


def test_a_connection_wakes_a_sleeping_stack_and_keeps_it_awake(make_caller):
    caller = make_caller("tls", {"services": SERVICES, "sleep": "1s"})
    host, port = caller.host, caller.forward("echo")
    host.wait_for_phase("mine", "sleeping")
    with echoing(port):
        pids = host.pids("mine")
        host.failpoints.wait_for_more("executor.finished", 2)
        assert host.phase("mine") == "ready" and host.pids("mine") == pids
    host.wait_for_phase("mine", "sleeping")


def test_what_cannot_be_reached_is_refused_with_its_cause(make_caller):
    caller = make_caller("tcp")
    host, user = caller.host, caller.user
    key = host.key("other", "--parent", "staging")
    other = User(host, **{**caller.env, "PADDOCK_API_KEY": key})
    with socket.create_server(("127.0.0.1", 0)) as taken:
        for who, arguments, status, said in [
            (host, "absent echo", 1, "there is no stack 'absent'"),
            (user, "staging echo", 1, "this key has no stack 'staging'"),
            (other, "mine echo", 1, "this key has no stack 'mine'"),
            (user, "mine absent", 1, "has no service 'absent'"),
            (user, "mine mailer", 1, "service 'mailer' of stack 'mine' has no port"),
            (user, "mine echo 65536", 2, "PORT takes a number"),
            (user, f"mine echo {taken.getsockname()[1]}", 1, "Address already in use"),
        ]:
            done = who.run("forward", *arguments.split(), status=status)
            assert said in done.stderr and done.stdout == ""
    assert forwards_of(host) == []

    port = caller.forward("echo")
    user.run("service", "stop", "mine", "echo")
    expect_reset(port)
    caller.wait_for_error("nothing listens on port 7000 of service 'echo' in stack 'mine'")
    user.run("service", "start", "mine", "echo")
    echoing(port).close()


def test_a_child_whose_on_clone_has_failed_is_reached_as_with_exec(make_caller):
    caller = make_caller("socket")
    caller.user.run("down", "mine")
    caller.host.declare("staging", SERVICES, children={"max": 5, "on_clone": "false"})
    caller.user.run("up", "--parent", "staging", "--name", "mine", status=1)
    caller.user.run("exec", "mine", "--", "true")
    echoing(caller.forward("echo")).close()


def test_the_frames_are_as_described_and_a_malformed_one_ends_the_stream(make_caller):
    caller = make_caller("tcp")
    token = Client(caller.env["PADDOCK_URL"]).install(caller.env["PADDOCK_API_KEY"]).token
    body = '{"service": "echo"}'
    request = (f"POST /v1/stacks/mine/forward HTTP/1.1\r\nHost: paddock\r\n"
               f"Authorization: Bearer {token}\r\nConnection: Upgrade\r\n"
               f"Upgrade: paddock-stream\r\nContent-Length: {len(body)}\r\n\r\n{body}").encode()

    @contextlib.contextmanager
    def stream(frames):
        port = int(caller.host.config["listen"].split(":")[1])
        with connect(port, request) as peer, peer.makefile("rb") as file:
            assert b" 101 " in file.readline()
            while file.readline().strip():
                pass
            peer.sendall(frames)
            yield file

    with stream(b"\0\0\0\3ehi" b"\1\0\0\0") as file:
        assert file.read() == b"\0\0\0\2hi" b"\1\0\0\0"
    for frames in (b"\7\0\0\0", b"\0\0\x80\1"):
        with stream(frames) as file:
            header = file.read(4)
            assert header[0] == 2 and b"malformed frame" in file.read(header[3])
