"""The official MCP clients, on either transport, and a peer for bare messages."""
import json
import re
import shutil
import subprocess

from .forge import missing
from .paths import PROJECT, TOOLS


class Peer:
    """A process that speaks JSON, a value a line."""

    def __init__(self, spawn, argv, env):
        self.process = spawn(argv, env=env, stdin=subprocess.PIPE, stdout=subprocess.PIPE,
                             text=True, bufsize=1)

    def send(self, **message):
        print(json.dumps(message), file=self.process.stdin)

    def receive(self):
        return json.loads(self.process.stdout.readline())

    def ask(self, **message):
        self.send(**message)
        return self.receive()

    def end(self):
        self.process.stdin.close()
        assert (self.process.stdout.read(), self.process.wait()) == ("", 0)


def unfinished(result):
    """The name of the call to wait for, or None if this is a call's own result."""
    found = re.match(r'\w+ has not finished .*{"call": "(.*)"}', result["content"][0]["text"])
    assert not found or result["isError"], "a program would take this for the result"
    return found and found[1]


class McpClient(Peer):
    """The transport is "stdio", or "http" on the host's `listen` or through a proxy at `address`.
    The package is "client", which speaks the newest revision of the protocol, or "sdk", which
    makes a handshake."""

    def __init__(self, spawn, paddock, key, transport="stdio", package="client",
                 answer_within=None, address=None):
        modules, node = TOOLS / "mcp-clients/node_modules", shutil.which("node")
        if not modules.exists() or not node:
            missing("the MCP clients are not here")
        env = {**paddock.env, "NODE_PATH": str(modules)}
        if transport == "stdio":
            options = ["--answer-within", f"{answer_within}s"] if answer_within else []
            command, *args = paddock.argv("mcp", *options)
            setup = {"command": command, "args": args}
            env["PADDOCK_API_KEY"] = key
        else:
            tls = paddock.config.get("tls")
            address = address or paddock.config["listen"]
            setup = {"url": f"{'https' if tls else 'http'}://{address}/mcp",
                     "headers": {"Authorization": f"Bearer {key}",
                                 **({"Prefer": f"wait={answer_within}"} if answer_within else {})}}
            env.update({"NODE_EXTRA_CA_CERTS": tls["cert_file"]} if tls else {})
        super().__init__(spawn, [node, PROJECT / "tests/e2e/harness/mcp_client.js",
                                 json.dumps({"package": package, **setup})], env)

    def tools(self):
        return {tool["name"]: tool for tool in self.ask(method="listTools")["result"]["tools"]}

    def call(self, tool, arguments):
        """One request. The answer is {result} or {error}."""
        return self.ask(method="callTool", params={"name": tool, "arguments": arguments})

    def content(self, tool, fails=False, **arguments):
        """The items of the result, such as a text and an image, however long the call takes."""
        answer = self.call(tool, arguments)
        while "result" in answer and (call := unfinished(answer["result"])):
            answer = self.call("wait", {"call": call})
        assert "result" in answer and answer["result"]["isError"] == fails, answer
        return answer["result"]["content"]

    def use(self, tool, fails=False, **arguments):
        """The result's text."""
        (item,) = self.content(tool, fails, **arguments)
        return item["text"]
