"""The paddock-api processes: what they can reach, and what follows when one dies."""
import contextlib
import json
import os
import pathlib
import signal
import socket
import subprocess
import sys

import pytest

from harness import fetch, free_port, idle, processes, wait_until
from harness.api import NOBODY, Client, User
from harness.waiting import PATIENCE_S

# Has one request answered, and keeps the connection until its input ends.
CLIENT = """
import socket, sys
host, _, port = sys.argv[1].rpartition(":")
client = socket.socket(socket.AF_INET if host else socket.AF_UNIX)
client.connect((host, int(port)) if host else sys.argv[1])
client.sendall(b"GET /healthz HTTP/1.1\\r\\nHost: a\\r\\n\\r\\n")
print(client.recv(4096).split()[1].decode(), flush=True)
sys.stdin.read()
"""


@pytest.fixture
def host(make_paddock):
    paddock = make_paddock(listen=f"127.0.0.1:{free_port()}")
    paddock.env.update(GIT_PASSWORD="hunter2", https_proxy="http://me:hunter2@127.0.0.1:1")
    return paddock.start()


def entrances(host):
    """For each entrance: its address, a user who comes in by it, and the status of /healthz."""
    return {"root": (host.socket, 0, "200"), "socket": (host.socket, NOBODY, "200"),
            "control": (host.data / "control/api.sock", NOBODY, "403"),
            "tcp": (host.config["listen"], NOBODY, "200")}


def connect(host, spawn, entrance):
    address, user, status = entrances(host)[entrance]
    client = spawn([sys.executable, "-c", CLIENT, address], user=user, cwd="/", text=True,
                   stdin=subprocess.PIPE, stdout=subprocess.PIPE)
    assert client.stdout.readline().strip() == status
    return client


def children(host):
    return processes.children(host.daemon.pid)


def api_process(host, entrance):
    return next((pid for pid, words in children(host).items()
                 if words == ["paddock-api", entrance]), None)


def descriptors(pid):
    targets = []
    with contextlib.suppress(FileNotFoundError):
        for link in pathlib.Path(f"/proc/{pid}/fd").iterdir():
            with contextlib.suppress(FileNotFoundError):
                targets.append(os.readlink(link))
    return targets


def holders_of_connections(host):
    """Which of the reconciler and its children hold a socket that the API has accepted."""
    def table(name):
        return [line.split() for line in processes.read("self", f"net/{name}").splitlines()[1:]]

    port = ":%04X" % int(host.config["listen"].split(":")[1])
    inodes = [row[9] for row in table("tcp") if row[1].endswith(port) and row[3] == "01"]
    # An accepted socket keeps the name that its listener was bound to.
    inodes += [row[6] for row in table("unix")
               if row[-1].endswith(".new-socket") and row[5] == "03"]
    accepted = {f"socket:[{inode}]" for inode in inodes}
    return {pid for pid in [host.daemon.pid, *children(host)] if accepted & set(descriptors(pid))}


def test_connections_are_held_without_root_and_out_of_reach_of_keys_and_secrets(host, spawn):
    host.declare("shop", {"w": idle()}, secrets={"TOKEN": "generate"})
    secret = host.shell("shop", 'printf %s "$TOKEN"')
    guarded = [*host.traces_of(secret), *(host.data / "keys").iterdir()]
    assert any("PRIVATE KEY" in pathlib.Path(path).read_text(errors="replace") for path in guarded)
    assert host.traces_of(secret)

    users = {}
    for entrance in entrances(host):
        wait_until(lambda: not holders_of_connections(host), "earlier connections are closed")
        client = connect(host, spawn, entrance)
        pid = api_process(host, entrance)
        assert holders_of_connections(host) == {pid}, entrance
        client.stdin.close()

        (user,) = {int(each) for field in ("Uid", "Gid")
                   for each in processes.status_field(pid, field)}
        users[entrance] = user
        assert user != 0 and processes.status_field(pid, "Groups") == []
        for field in ("CapPrm", "CapEff", "CapAmb"):
            assert int(processes.status_field(pid, field)[0], 16) == 0
        assert processes.status_field(pid, "NoNewPrivs") == ["1"]
        assert os.listdir(f"/proc/{pid}/root") == os.listdir(f"/proc/{pid}/cwd") == []
        assert {target for target in descriptors(pid) if target.startswith("/")} == {
            "/dev/null", str(host.log_file)}
        environment = processes.read(pid, "environ")
        assert "ASAN_OPTIONS" in environment and "hunter2" not in environment
        (bound,) = [line for line in processes.read(pid, "limits").splitlines() if "data" in line]
        assert "unlimited" not in bound
        # Nor could its user read them from outside the empty root.
        for path in guarded:
            assert "Permission denied" in processes.run(
                ["cat", path], status=1, user=user, group=user, extra_groups=[]).stderr
    assert users.pop("root") not in users.values()


def test_each_process_is_replaced_when_it_is_killed_and_dies_with_the_reconciler(host, spawn):
    for entrance in entrances(host):
        for _ in range(2):
            connect(host, spawn, entrance)
            old = api_process(host, entrance)
            os.kill(old, signal.SIGKILL)
            wait_until(lambda: old not in children(host), "the reconciler has noticed")
        connect(host, spawn, entrance)
        assert host.log().count(f"'paddock-api {entrance}' has failed: it was killed by") == 2

    last = [api_process(host, entrance) for entrance in entrances(host)]
    assert all(last)
    host.kill()
    wait_until(lambda: not any(map(processes.is_alive, last)), "they have ended too")


def test_a_command_ends_with_the_process_that_held_its_connection(host, spawn):
    host.declare("shop", {"w": idle()})
    user = User(host, PADDOCK_API_KEY=host.key("admin", "--admin"))
    caller = spawn([user.program, "exec", "shop", "--", "sleep", "86400"], **user.options)

    def results():
        host.sync()
        return [entry["Result"] for entry in host.audit("shop") if entry["Actor"] == "key:admin"]

    wait_until(lambda: results() == ["started"], "the command has started")
    os.kill(api_process(host, "socket"), signal.SIGKILL)

    assert caller.wait(PATIENCE_S) != 0
    wait_until(lambda: results() == ["started", "interrupted"], "its end is recorded")
    assert user.out("exec", "shop", "--", "echo", "again") == "again\n"


def test_a_process_that_stands_still_keeps_root_and_the_reconciler_going(host, spawn):
    connect(host, spawn, "socket")
    stopped = api_process(host, "socket")
    os.kill(stopped, signal.SIGSTOP)
    waiting = spawn([sys.executable, "-c", CLIENT, host.socket], user=NOBODY, cwd="/", text=True,
                    stdout=subprocess.PIPE)

    host.declare("shop", {"w": idle()})

    os.kill(stopped, signal.SIGCONT)
    assert waiting.stdout.readline() == "200\n"


def test_callers_are_not_closed_for_the_time_that_the_reconciler_takes(host):
    address, _, port = host.config["listen"].rpartition(":")
    server = api_process(host, "tcp")
    requests = [(b"GET /healthz HTTP/1.0\r\n\r\n", b"200"),
                (b'POST /v1/install HTTP/1.0\r\nContent-Length: 2\r\n\r\n{}', b"400")] * 70
    with contextlib.ExitStack() as cleanup:
        before = len(descriptors(server))
        os.kill(host.daemon.pid, signal.SIGSTOP)
        cleanup.callback(os.kill, host.daemon.pid, signal.SIGCONT)
        clients = []
        for request, _ in requests:
            clients.append(cleanup.enter_context(
                socket.create_connection((address, int(port)), PATIENCE_S)))
            clients[-1].sendall(request)
        wait_until(lambda: len(descriptors(server)) >= before + len(clients), "all are accepted")
        os.kill(host.daemon.pid, signal.SIGCONT)

        assert [client.recv(12)[9:] for client in clients] == [status for _, status in requests]


def test_a_body_of_very_many_values_is_refused_and_makes_no_process_grow(host):
    admin = Client("http://" + host.config["listen"]).install(host.key("admin", "--admin"))
    headers = {"Authorization": f"Bearer {admin.token}"}
    host.sync()

    def post(body):
        reply = fetch(admin.where, "/v1/confirm", "POST", body, headers)
        return reply.status, reply.json()["error"]

    def peaks_kib():
        return [int(processes.status_field(pid, "VmHWM")[0])
                for pid in (host.daemon.pid, api_process(host, "tcp"))]

    before = peaks_kib()
    many = "[" + ",".join(["{}"] * 690_000) + "]"
    for body in (many, f'{{"stacks": {many}}}'):
        assert post(body) == (400, "the request holds more than 20000 JSON values")
    # Built, these values would take 170 MB. A sanitized program keeps freed bodies for a while.
    assert all(after - earlier < 32 << 10 for earlier, after in zip(before, peaks_kib()))

    # The object and its list are two values. What looks like values inside a string is none.
    assert "list of strings" in post(json.dumps({"stacks": [{}] * 19_998}))[1]
    assert "JSON values" in post(json.dumps({"stacks": [{}] * 19_999}))[1]
    assert "list of strings" in post(json.dumps({"stacks": '\\",[{' * 30_000}))[1]


def test_no_odd_request_makes_the_reconciler_replace_a_process(host):
    nested = b'{"a":' * 2047 + b"1" + b"}" * 2047
    longer_when_written = b'{"a":[' + b"1e15," * 19_000 + b'"' + b"x" * 2_000_000 + b'"]}'
    for head, body, status in [
        (b"GET /" + b"\xff\x01" * 7000, b"", 404),
        (b"GET /v1/stacks?%ff=%ff&&a", b"", 400),
        (b"G\xffT /healthz", b"", 404),
        (b"GET /healthz", b"ignored", 200),
        (b"POST /v1/sync", nested, 400),
        (b"POST /v1/sync", b'{"a": 1.7976931348623157e308}', 400),
        (b"POST /v1/sync", longer_when_written, 400),
    ]:
        with socket.socket(socket.AF_UNIX) as client:
            client.settimeout(PATIENCE_S)
            client.connect(str(host.socket))
            client.sendall(b"%s HTTP/1.0\r\nContent-Length: %d\r\n\r\n%s" % (head, len(body), body))
            assert client.recv(12)[9:] == b"%d" % status, head[:30]
    assert "has failed" not in host.log()
