"""An agent with an ordinary key does a whole task through the official MCP client."""
import base64
import json
import re
import struct

from harness import free_port, wait_until
from harness.api import User
from harness.mcp import McpClient

DEV_SERVER = "PORT=5173 exec /usr/bin/python3 customers.py"
SCREENSHOT = ("chromium --headless --no-sandbox --disable-gpu --disable-background-networking "
              "--window-size=640,480 --screenshot=/tmp/page.png http://localhost:5173/")
COUNT = "psql -Atc 'SELECT count(*) FROM customers'"


def test_from_a_dev_server_to_a_pull_request_with_a_preview(gitea, make_paddock, repo, spawn):
    paddock = make_paddock(**gitea.host_file(), listen=f"127.0.0.1:{free_port()}").start()
    repo.copy_example("staging")
    spec = repo.read("stacks/staging.yaml").replace("children:\n", "children:\n  propose: true\n")
    # Chromium needs more than the example gives.
    paddock.apply({"stacks/staging.yaml": spec.replace("tasks: 256", "tasks: 1024").replace(
        "{cpu: 1, memory: 512M}", "{cpu: 2, memory: 1G}")})
    customers = paddock.shell("staging", COUNT)
    key = paddock.key("agent", "--parent", "staging", "--expires", "1h")
    agent = McpClient(spawn, paddock, key, "http")

    def run(stack, command, **options):
        return agent.use("exec", stack=stack, command=command, **options)

    (first,) = [stack["name"] for stack in json.loads(agent.use("up", checkout=True))["stacks"]]
    run(first, DEV_SERVER, background=True)
    wait_until(lambda: "5173" in re.findall(r"ports?\D{0,4}(\d+)",
                                            agent.use("commands", stack=first)), "it listens")
    run(first, SCREENSHOT)
    (image,) = [item for item in agent.content("read_file", stack=first, path="/tmp/page.png")
                if item["type"] == "image"]
    png = base64.b64decode(image["data"])
    assert (image["mimeType"], png[:4]) == ("image/png", b"\x89PNG")
    assert struct.unpack(">II", png[16:24]) == (640, 480)
    (server,) = paddock.json("ps", first)["commands"]
    assert '"GET / HTTP/1.1" 200' in agent.use("commands", stack=first, id=server["id"])

    agent.use("checkpoint", stack=first, name="good")
    run(first, "psql -c 'DROP TABLE customers'")
    assert "check customers" in agent.use("verify", True, stack=first)
    agent.use("restore", stack=first, name="good")
    agent.use("verify", stack=first)
    assert run(first, COUNT).endswith(customers)

    (fork,) = [stack["name"] for stack in json.loads(agent.use("fork", stack=first))["stacks"]]
    assert "customers.py:" in agent.use("search_files", stack=fork, pattern="^VERSION")
    agent.use("edit_file", stack=fork, path="customers.py", old='"1.0"', new='"1.1"')
    agent.use("service", stack=fork, service="web", verb="restart")
    assert '"version": "1.1"' in run(fork, "curl -fsS http://web:8000/")
    password = paddock.shell(fork, 'printf %s "$PGPASSWORD"')
    assert password in run(fork, 'echo "$PGPASSWORD"; git commit -am "Raise the version"')
    assert "/pulls/1" in agent.use("propose", stack=fork, title="Raise the version")

    pull = gitea.server.ask("GET", f"{gitea.path}/pulls/1")
    assert pull["head"]["ref"] == f"paddock/agent/{fork}" and "Raise the version" in pull["title"]
    wait_until(lambda: paddock.sync() and "pr-1-staging" in paddock.stacks(), "it has a preview")
    page = json.loads(paddock.get("pr-1-staging", "web"))
    assert (page["version"], len(page["customers"])) == ("1.1", int(customers))
    gitea.wait_for_comment(1, "pr-1-staging")
    assert json.loads(paddock.get("staging", "web"))["version"] == "1.0"

    for stack in (first, fork):
        agent.use("down", stack=stack)
    assert sorted(paddock.stacks()) == ["pr-1-staging", "staging"]
    owner = User(paddock, PADDOCK_API_KEY=key)
    for stack, events in [
        (first, [DEV_SERVER, "--screenshot", "/tmp/page.png", "checkpoint", "DROP TABLE",
                 "restore", "fork", "destroy", "matches the audit trail"]),
        (fork, [first, "^VERSION", '"1.1"', "restart web", "git commit", "***", "Raise the version",
                f"paddock/agent/{fork}", '+VERSION = "1.1"', "matches the audit trail"]),
    ]:
        told = owner.out("transcript", stack)
        assert re.search(".*".join(map(re.escape, events)), told, re.DOTALL), told
        assert password not in told and key not in told
    assert "DROP TABLE" in agent.use("transcript", stack=first)
    agent.end()
