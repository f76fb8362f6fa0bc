"""POST /mcp: who may use it, what its processes can reach, and the rules of its transport."""
import json
import os
import signal
import socket

import pytest

from harness import fetch, free_port, idle, processes, wait_until
from harness.api import Client
from harness.waiting import PATIENCE_S

META = {"io.modelcontextprotocol/protocolVersion": "2026-07-28",
        "io.modelcontextprotocol/clientCapabilities": {}}


@pytest.fixture
def host(make_paddock):
    paddock = make_paddock(listen=f"127.0.0.1:{free_port()}")
    paddock.env["GIT_PASSWORD"] = "hunter2"
    return paddock.start()


def request(method, id=1, **params):
    return {"jsonrpc": "2.0", "id": id, "method": method, "params": params}


def cancellation(id):
    return {"jsonrpc": "2.0", "method": "notifications/cancelled", "params": {"requestId": id}}


class Caller:
    def __init__(self, host, key, where=None):
        self.host, self.key = host, key
        self.where = where or f"http://{host.config['listen']}"

    def send(self, body, method="POST", **headers):
        headers = {name.replace("_", "-"): value for name, value in headers.items()}
        if self.key:
            headers["Authorization"] = f"Bearer {self.key}"
        return fetch(self.where, "/mcp", method, body, headers)

    def use(self, tool, **arguments):
        reply = self.send(request("tools/call", name=tool, arguments=arguments))
        return reply.json()["result"]["content"][0]["text"]

    def begin(self, cleanup, tool, id=1, accept="text/event-stream", **arguments):
        """Returns the response as a file, whose close hangs up."""
        body = json.dumps(request("tools/call", id, name=tool, arguments=arguments))
        address, port = self.host.config["listen"].split(":")
        with socket.create_connection((address, port), PATIENCE_S) as connection:
            connection.sendall(
                f"POST /mcp HTTP/1.0\r\nAuthorization: Bearer {self.key}\r\n"
                f"Accept: {accept}\r\nMcp-Session-Id: one\r\n"
                f"Prefer: wait=3600\r\nContent-Length: {len(body)}\r\n\r\n{body}".encode())
            return cleanup.enter_context(connection.makefile())


def await_events(response):
    assert ": under way\n" in iter(response.readline, "")
    return response


def servers(host):
    return [pid for pid, words in processes.children(host.daemon.pid).items()
            if words[:2] == ["paddock", "mcp-http"]]


def test_it_takes_a_key_or_its_token_and_holds_a_request_to_the_rules(host):
    key = host.key("agent", "--parent", "shop")
    token = Client(host.socket).install(key).token
    ping = request("ping")
    for where in (None, host.socket):
        for credential in (None, "paddock_unknown", "not.a.token"):
            refusal = Caller(host, credential, where).send(ping)
            assert (refusal.status, refusal.headers["WWW-Authenticate"]) == (401, "Bearer")
        assert where or not servers(host)
        for credential in (key, token):
            assert Caller(host, credential, where).send(ping).json()["result"] == {}
    assert len(servers(host)) == 1
    assert Client(host.socket, key).send("GET", "/v1/stacks").status == 401

    send = Caller(host, key).send
    for method in ("GET", "DELETE"):
        refusal = send(None, method)
        assert (refusal.status, refusal.headers["Allow"]) == (405, "POST")
    assert send({"jsonrpc": "2.0", "method": "notifications/initialized"}).status == 202
    assert send(None, Content_Length=str((2 << 20) + 1)).status == 413
    assert [send(ping, **headers).status for headers in [
        {"Origin": "http://elsewhere.test"}, {"Origin": "null"},
        {"Origin": "http://elsewhere.test", "Host": "elsewhere.test"},
        {"Origin": f"http://{host.config['listen']}"}]] == [403, 403, 403, 200]

    def outcome(body, **headers):
        reply = send(body, **headers)
        return reply.status, reply.json().get("error", {}).get("code")

    call = request("tools/call", name="status", _meta=META)
    agreeing = {"MCP_Protocol_Version": "2026-07-28", "Mcp_Method": "tools/call",
                "Mcp_Name": "=?base64?c3RhdHVz?="}
    assert outcome(call, **agreeing) == (200, None)
    for name in agreeing:
        assert outcome(call, **{**agreeing, name: "down"}) == (400, -32020)
    assert outcome(request("ping", _meta=META), **{**agreeing, "Mcp_Method": "ping"}) == (
        404, -32601)
    assert outcome(ping, MCP_Protocol_Version="2099-01-01") == (400, -32022)
    assert outcome(ping, MCP_Protocol_Version="2026-07-28") == (400, -32602)
    assert [outcome(body) for body in (b"", b"{", b"[]")] == [
        (400, -32700), (400, -32700), (400, -32600)]
    assert "parents are a, b" in Caller(host, host.key("two", "--parent", "a,b")).use("up")


def test_the_tools_run_without_root_and_with_the_rights_of_their_key_alone(host, cleanup):
    host.declare("shop", {"w": idle()}, children={"max": 1})
    owner = Caller(host, host.key("owner", "--parent", "shop"), host.socket)
    other = Caller(host, host.key("other", "--parent", "shop"))
    owner.use("up", name="try")
    assert "no stack 'shop'" in owner.use("exec", stack="shop", command="true")
    assert "no stack 'try'" in other.use("exec", stack="try", command="true")
    endless = {"name": "exec", "arguments": {"stack": "try", "command": "sleep 1d"}}
    call = owner.send(request("tools/call", **endless), Prefer="wait=1").text.split('\\"')[3]
    assert call.startswith("exec-") and "there is no call" in other.use("wait", call=call)

    wait_until(lambda: host.sync() and "exec started" in host.actions(), "it has started")
    confined = [pid for server in servers(host) for pid in (server, *processes.children(server))]
    assert len(confined) == 3
    assert len({processes.status_field(pid, "Uid")[0] for pid in servers(host)}) == 2
    for pid in confined:
        assert "0" not in processes.status_field(pid, "Uid") + processes.status_field(pid, "Gid")
        assert int(processes.status_field(pid, "CapPrm")[0], 16) == 0
        assert os.listdir(f"/proc/{pid}/root") == ["api.sock"]
        assert os.readlink(f"/proc/{pid}/ns/net") != os.readlink("/proc/self/ns/net")
        assert "hunter2" not in processes.read(pid, "environ")

    # To cancel a wait leaves its call alone.
    waiting = await_events(owner.begin(cleanup, "wait", call=call))
    owner.send(cancellation(1), Mcp_Session_Id="one")
    assert "data:" not in waiting.read() and all(map(processes.is_alive, confined))
    waiting = await_events(owner.begin(cleanup, "wait", call=call))
    host.run("key", "revoke", "owner")
    assert "revoked" in waiting.read() and owner.send(request("ping")).status == 401
    wait_until(lambda: host.sync() and "exec interrupted" in host.actions(), "it has ended")
    assert {entry["Actor"] for entry in host.audit() if entry["Action"] == "exec"} == {"key:owner"}


def test_a_result_that_is_kept_for_a_revoked_key_goes_with_its_server(host):
    host.declare("shop", {"w": idle()})
    first, second = (Caller(host, host.key(name, "--admin")) for name in ("first", "second"))
    slow = {"name": "exec", "arguments": {
        "stack": "shop", "command": "until test -e /tmp/go; do sleep 0.1; done"}}
    call = first.send(request("tools/call", **slow), Prefer="wait=1").text.split('\\"')[3]
    (server,) = servers(host)
    host.shell("shop", "touch /tmp/go")
    wait_until(lambda: not processes.children(server), "the call has finished")

    host.run("key", "revoke", "first")
    assert first.send(request("tools/call", name="wait", arguments={"call": call})).status == 401
    assert "there is no call" in second.use("wait", call=call)
    assert server not in servers(host) and first.key not in host.log()


def test_calls_are_bounded_and_end_with_their_client_or_their_server(host, cleanup):
    host.declare("shop", {"w": idle()}, children={"max": 1})
    caller = Caller(host, host.key("admin", "--admin"))
    # Its start never ends, and each verify waits for that without using the machine.
    stuck = "services: {hang: {type: job, command: sleep 1d}}"
    host.run("up", "-", "--name", "stuck", "--parent", "shop", "--no-wait", input=stuck)

    def calls():
        return len(processes.children(server))

    responses = [caller.begin(cleanup, "verify", id, stack="stuck") for id in range(31)]
    responses = [await_events(each) for each in responses]
    # Nothing is written to this one, so no failed write can show that it has hung up.
    responses.insert(1, caller.begin(cleanup, "verify", 31, "application/json", stack="stuck"))
    (server,) = servers(host)
    wait_until(lambda: calls() == 32, "all have begun")
    assert "32 calls are under way" in caller.use("status")

    assert caller.send(cancellation(0), Mcp_Session_Id="another").status == 202 and calls() == 32
    assert caller.send(cancellation(0), Mcp_Session_Id="one").status == 202 and calls() == 31
    assert "data:" not in responses[0].read()
    for response in responses[:-1]:
        response.close()
    wait_until(lambda: calls() == 1, "the calls of the closed connections have ended")

    (last,) = processes.children(server)
    os.kill(server, signal.SIGKILL)
    assert "data:" not in responses[-1].read()
    wait_until(lambda: not processes.is_alive(last), "its call has ended")
    assert "shop" in caller.use("status")
    wait_until(lambda: "the MCP server of key:admin was killed" in host.log(), "that is logged")
    host.restart().sync("shop")
    assert "shop" in caller.use("status")
