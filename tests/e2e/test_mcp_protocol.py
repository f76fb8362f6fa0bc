"""The MCP server's revisions, progress, deadlines and cancellation, on both transports."""
import json

import pytest

from harness import free_port, idle, wait_until
from harness.mcp import McpClient, Peer, unfinished
from harness.tls import certify

META = {"io.modelcontextprotocol/protocolVersion": "2026-07-28",
        "io.modelcontextprotocol/clientCapabilities": {}}


def interruptions(paddock):
    paddock.sync()
    return paddock.actions().count("exec interrupted")


def test_each_client_on_each_transport_gets_progress_can_cancel_and_is_answered_in_time(
        make_paddock, scratch, spawn, background):
    paddock = make_paddock(listen=f"127.0.0.1:{free_port()}", tls=certify(scratch, "api")).start()
    paddock.declare("shop", {"w": idle()}, children={"max": 1})
    key = paddock.key("agent", "--parent", "shop")
    paddock.run("up", "--parent", "shop", "--name", "try", env={**paddock.env,
                                                                "PADDOCK_API_KEY": key})

    def story(transport, package):
        client = McpClient(spawn, paddock, key, transport, package, answer_within=2)
        flag = f"/tmp/{transport}-{package}"
        if package == "client":
            assert client.ask(method="getNegotiatedProtocolVersion")["result"] == "2026-07-28"
        assert client.tools()["wait"]["annotations"]["readOnlyHint"]
        assert client.call("nothing", {})["error"] == -32602

        slow = {"stack": "try", "command": f"until test -e {flag}; do sleep 0.1; done; echo late"}
        answer = client.call("exec", slow, progress=True)
        call = unfinished(answer["result"])
        assert call and "exec has run for" in answer["progress"][0]["message"]
        # Cancelling a wait leaves the call alone.
        assert "error" in client.call("wait", {"call": call}, cancelAtProgress=True)
        client.use("write_file", stack="try", path=flag, content="")
        assert client.use("wait", call=call) == "exit status 0\n--- stdout ---\nlate\n"
        assert "there is no call" in client.use("wait", True, call=call)
        return client

    clients = [background(story, transport, package)
               for transport in ("stdio", "http") for package in ("sdk", "client")]
    clients = [each.result() for each in clients]
    assert interruptions(paddock) == 0

    def start_endless(client):
        return unfinished(client.call("exec", {"stack": "try", "command": "sleep 1d"})["result"])

    def cancel_endless(client):
        return client.call("exec", {"stack": "try", "command": "sleep 2d"}, cancelAtProgress=True)

    assert all("error" in each.result() for each in [
        background(cancel_endless, client) for client in clients])
    wait_until(lambda: interruptions(paddock) == 4, "each cancelled command has ended")
    assert "cancelled" in clients[0].use("kill", stack="try", id=start_endless(clients[0]))
    wait_until(lambda: interruptions(paddock) == 5, "the killed command has ended")
    for client in clients:
        client.end()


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
