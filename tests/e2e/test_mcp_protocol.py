"""The MCP server's revisions, progress, deadlines and cancellation, on both transports."""
import json

import pytest

from harness import free_port, idle, wait_until
from harness.mcp import McpClient, Peer, unfinished
from harness.tls import certify

META = {"io.modelcontextprotocol/protocolVersion": "2026-07-28",
        "io.modelcontextprotocol/clientCapabilities": {}}


def await_execs(paddock, result, count):
    wait_until(lambda: paddock.sync() and paddock.actions().count(f"exec {result}") == count,
               f"{count} commands are {result}")


def test_each_client_on_each_transport_gets_progress_and_can_cancel(make_paddock, scratch, spawn):
    paddock = make_paddock(listen=f"127.0.0.1:{free_port()}", tls=certify(scratch, "api")).start()
    paddock.declare("shop", {"w": idle()})
    key = paddock.key("admin", "--admin")
    clients = {(transport, package): McpClient(spawn, paddock, key, transport, package)
               for transport in ("stdio", "http") for package in ("sdk", "client")}

    for (_, package), client in clients.items():
        if package == "client":
            assert client.ask(method="getNegotiatedProtocolVersion")["result"] == "2026-07-28"
        assert "exec" in client.tools() and client.call("nothing", {})["error"] == -32602
        assert client.use("exec", stack="shop", command="echo é").endswith("é\n")
        client.send(method="callTool", untilProgress=True, params={
            "name": "exec", "arguments": {"stack": "shop", "command": "sleep 1d"}})
    await_execs(paddock, "started", 8)
    for cancelled, client in enumerate(clients.values(), 1):
        assert "exec has run for" in client.receive()["progress"]["message"]
        client.send(cancel=True)
        await_execs(paddock, "interrupted", cancelled)
        client.end()


def test_progress_and_cancellation_pass_a_reverse_proxy(make_paddock, nginx, caddy, spawn):
    paddock = make_paddock(listen=f"127.0.0.1:{free_port()}").start()
    paddock.declare("shop", {"w": idle()})
    key = paddock.key("admin", "--admin")
    for count, front in enumerate((nginx, caddy), 1):
        address = f"127.0.0.1:{front.serve_api(paddock).port}"
        client = McpClient(spawn, paddock, key, "http", address=address)
        assert "shop" in client.use("status")
        assert "progress" in client.ask(method="callTool", untilProgress=True, params={
            "name": "exec", "arguments": {"stack": "shop", "command": "sleep 1d"}})
        await_execs(paddock, "started", count)
        client.send(cancel=True)
        await_execs(paddock, "interrupted", count)
        client.end()


@pytest.mark.parametrize("transport, package", [("stdio", "client"), ("http", "sdk")])
def test_a_slow_call_is_answered_in_time_and_goes_on(make_paddock, spawn, transport, package):
    paddock = make_paddock(listen=f"127.0.0.1:{free_port()}").start()
    paddock.declare("shop", {"w": idle()})
    client = McpClient(spawn, paddock, paddock.key("admin", "--admin"), transport, package, 1)
    slow, endless = (
        unfinished(client.call("exec", {"stack": "shop", "command": command})["result"])
        for command in ("until test -e /tmp/go; do sleep 0.1; done; echo late", "sleep 1d"))
    await_execs(paddock, "started", 2)

    assert "cancelled" in client.use("kill", stack="shop", id=endless)
    await_execs(paddock, "interrupted", 1)
    paddock.shell("shop", "touch /tmp/go")
    await_execs(paddock, "ok", 2)
    assert client.use("wait", call=slow) == "exit status 0\n--- stdout ---\nlate\n"
    assert "there is no call" in client.use("wait", True, call=slow)


def test_a_program_with_a_handshake_or_that_asks_for_progress_gets_no_early_answer(paddock, spawn):
    paddock.declare("shop", {"w": idle()})
    limits = paddock.directory / "limits"
    limits.mkdir()
    (limits / "mcp.answer-within").write_text("1")
    server = Peer(spawn, paddock.argv("mcp"), {**paddock.env, "PADDOCK_FAILPOINTS": str(limits)})
    command = "until test -e /tmp/go; do sleep 0.1; done; echo late"
    for id, meta in [("old", {}), ("progress", {**META, "progressToken": 1}), ("plain", META)]:
        server.send(jsonrpc="2.0", id=id, method="tools/call", params={
            "name": "exec", "arguments": {"stack": "shop", "command": command}, "_meta": meta})
    answers = (message for message in iter(server.receive, None) if "id" in message)

    first = next(answers)
    assert first["id"] == "plain" and unfinished(first["result"])
    paddock.shell("shop", "touch /tmp/go")
    for _ in range(2):
        assert next(answers)["result"]["content"][0]["text"].endswith("late\n")


def test_a_long_call_holds_up_no_other_and_can_be_cancelled(paddock, spawn):
    paddock.declare("shop", {"w": idle()})
    server = Peer(spawn, paddock.argv("mcp"), paddock.env)

    def call(id, command):
        return {"jsonrpc": "2.0", "id": id, "method": "tools/call",
                "params": {"name": "exec", "arguments": {"stack": "shop", "command": command}}}

    server.send(**call("long", "touch /tmp/begun; sleep infinity"))
    assert server.ask(**call(2, "until test -e /tmp/begun; do sleep 0.1; done"))["id"] == 2
    assert server.ask(**call("long", "true"))["error"]["code"] == -32600
    server.send(jsonrpc="2.0", method="notifications/cancelled", params={"requestId": "long"})
    wait_until(lambda: paddock.sync() and "exec interrupted" in paddock.actions(), "it has ended")
    server.end()


@pytest.mark.parametrize("from_file", [False, True])
def test_each_bad_message_gets_its_error_and_the_server_goes_on(make_paddock, scratch, from_file):
    def request(id, method, **params):
        return json.dumps({"jsonrpc": "2.0", "id": id, "method": method, "params": params})

    text = "\n".join([
        "{", "[]", "", "x" * (9 << 20), request(1, "resources/list"),
        request(2, "tools/call", name="up", arguments=[]),
        request(3, "tools/call", name="up", arguments={"spec": "\0"}),
        '{"jsonrpc": "2.0", "method": "notifications/unknown"}',
        request(4, "initialize", protocolVersion="2024-11-05"),
        request(5, "initialize", protocolVersion="1999-01-01"),
        request(6, "server/discover", _meta=META),
        request(7, "tools/list", _meta={**META, "io.modelcontextprotocol/protocolVersion": "2099"}),
        request(8, "tools/list", _meta={**META, "io.modelcontextprotocol/clientCapabilities": 1}),
        request(9, "ping", _meta=META),
        request(10, "tools/call", name="status")])
    (scratch / "input").write_text(text)
    with (scratch / "input").open() as file:
        done = make_paddock().run("mcp", **({"stdin": file} if from_file else {"input": text}))
    answers = [json.loads(line) for line in done.stdout.splitlines()]
    errors = [each for each in answers if "error" in each]
    old, new, discovered, status = (each for each in answers if "result" in each)
    assert [(each["id"], each["error"]["code"]) for each in errors] == [
        (None, -32700), (None, -32600), (None, -32600), (1, -32601), (2, -32602), (3, -32700),
        (7, -32022), (8, -32602), (9, -32601)]
    assert errors[-3]["error"]["data"] == {"supported": ["2026-07-28"], "requested": "2099"}
    assert discovered["result"]["supportedVersions"] == ["2026-07-28"]
    assert [each["result"]["protocolVersion"] for each in (old, new)] == [
        "2024-11-05", "2025-11-25"]
    assert status["result"]["isError"] and "not running" in status["result"]["content"][0]["text"]


def test_once_its_input_has_ended_the_server_waits_for_a_call_past_the_deadline(paddock):
    paddock.declare("shop", {"w": idle()})
    call = {"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": {
        "name": "exec", "arguments": {"stack": "shop", "command": "sleep 1.2; echo late"}}}
    assert "late" in paddock.run("mcp", "--answer-within", "1s", input=json.dumps(call)).stdout
    assert "from 1s to 2h" in paddock.run("mcp", "--answer-within", "3h", status=2).stderr
