"""`paddock mcp`, with the official client and with bare messages."""
import json
import shutil
import subprocess

import pytest

from harness import PROJECT, fetch, idle, wait_until
from harness.forge import missing
from harness.paths import TOOLS

# It reads its page once, so that only a restart shows an edit.
SERVER = 'site=$(mktemp -d); cp page "$site/index.html"; echo "serving $(cat page)"; ' \
         'exec busybox httpd -f -p "127.0.0.1:$PORT" -h "$site"'


class Peer:
    """A process that speaks JSON, a value a line."""

    def __init__(self, spawn, argv, env):
        self.process = spawn(argv, env=env, stdin=subprocess.PIPE, stdout=subprocess.PIPE,
                             text=True, bufsize=1)

    def send(self, **message):
        print(json.dumps(message), file=self.process.stdin)

    def ask(self, **message):
        self.send(**message)
        return json.loads(self.process.stdout.readline())

    def end(self):
        self.process.stdin.close()
        assert (self.process.stdout.read(), self.process.wait()) == ("", 0)


def test_the_official_client_changes_a_child_of_staging_and_takes_the_diff(paddock, spawn):
    modules, node = TOOLS / "mcp/node_modules", shutil.which("node")
    if not modules.exists() or not node:
        missing("the MCP client is not here")
    paddock.apply({"app/page": "old\n", "stacks/staging.yaml": {
        "source": "app", "services": {"web": {"type": "web", "port": 8000, "command": SERVER}},
        "verify": {"new": "grep -v bad /src/page || { echo the page is bad; exit 1; }"},
        "children": {"max": 2}}})
    env = {**paddock.env, "NODE_PATH": str(modules),
           "PADDOCK_API_KEY": paddock.key("agent", "--parent", "staging")}
    client = Peer(spawn, [node, PROJECT / "tests/e2e/harness/mcp_client.js", *paddock.argv("mcp")],
                  env)
    used = set()

    def use(tool, fails=False, **arguments):
        used.add(tool)
        result = client.ask(method="callTool", params={"name": tool, "arguments": arguments})
        (content,) = result["result"]["content"]
        assert result["result"]["isError"] == fails, content
        return content["text"]

    (child,) = json.loads(use("up", parent="staging", ttl="1h", name=None))["stacks"]
    stack, url = child["name"], child["services"][0]["url"]
    assert use("read_file", stack=stack, path="page") == "old\n"
    use("write_file", stack=stack, path="page", content="bad\n")
    assert "verify/new | the page is bad" in use("verify", True, stack=stack)
    use("write_file", stack=stack, path="page", content="new é\n")
    use("write_file", stack=stack, path="-a dir/$(x)", content="")
    assert fetch(url).text == "old\n"
    use("service", stack=stack, service="web", verb="restart")
    assert (fetch(url).text, paddock.get("staging", "web")) == ("new é\n", "old\n")
    use("verify", stack=stack)
    assert use("logs", stack=stack, service="web", last=1) == "web | serving new é\n"
    assert use("exec", True, stack=stack, command=r"cat; printf '\377' >&2; exit 3", stdin="in") \
        == "exit status 3\n--- stdout ---\nin\n--- stderr ---\n\\xff"
    long = use("exec", stack=stack, command="seq 100000")
    assert len(long) < 40_000 and "left out" in long and long.endswith("\n100000\n")
    (paddock.directory / "patch").write_text(use("diff", stack=stack))
    paddock.repo.git("apply", "--index", paddock.directory / "patch")
    assert paddock.repo.git("diff", "--cached", "--name-only").splitlines() == [
        "app/-a dir/$(x)", "app/page"]

    assert "No such file" in use("read_file", True, stack=stack, path="nothing")
    assert "not UTF-8" in use("read_file", True, stack=stack, path="/usr/bin/true")
    assert "larger than" in use("read_file", True, stack=stack, path="/dev/zero")
    assert "Read-only" in use("write_file", True, stack=stack, path="/usr/x", content="")
    assert "no stack 'staging'" in use("exec", True, stack="staging", command="true")
    assert "needs 'command'" in use("exec", True, stack=stack, command=["ls"])
    assert "no argument 'tll'" in use("up", True, parent="staging", tll="1h")
    assert client.ask(method="callTool", params={"name": "nothing"}) == {"error": -32602}

    assert "Checkpoint good taken" in use("checkpoint", stack=stack, name="good")
    use("write_file", stack=stack, path="page", content="worse\n")
    assert "are checkpoint before-restore" in use("restore", stack=stack, name="good")
    use("checkpoint", stack=stack, name="good", delete=True)
    assert len(json.loads(use("checkpoint", stack=stack, list=True))["checkpoints"]) == 1
    assert "no checkpoint 'good'" in use("restore", True, stack=stack, name="good")
    use("write_file", stack=stack, path="/state/own", content="")
    (fork,) = json.loads(use("fork", stack=stack))["stacks"]
    use("reset", stack=stack)
    assert "No such file" in use("read_file", True, stack=stack, path="/state/own")
    assert use("read_file", stack=fork["name"], path="/state/own") == ""
    assert fetch(url).text == fetch(fork["services"][0]["url"]).text == "new é\n"
    use("down", stack=fork["name"])

    use("renew", stack=stack)
    use("down", stack=stack)
    assert json.loads(use("status"))["stacks"] == [] and list(paddock.stacks()) == ["staging"]
    assert {tool["name"] for tool in client.ask(method="listTools")["result"]["tools"]} == used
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
        request(6, "tools/call", name="status")])
    (scratch / "input").write_text(text)
    with (scratch / "input").open() as file:
        done = make_paddock().run("mcp", **({"stdin": file} if from_file else {"input": text}))
    *errors, old, new, status = map(json.loads, done.stdout.splitlines())
    assert [(each["id"], each["error"]["code"]) for each in errors] == [
        (None, -32700), (None, -32600), (None, -32600), (1, -32601), (2, -32602), (3, -32700)]
    assert [each["result"]["protocolVersion"] for each in (old, new)] == [
        "2024-11-05", "2025-11-25"]
    assert status["result"]["isError"] and "not running" in status["result"]["content"][0]["text"]
