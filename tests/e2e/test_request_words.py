"""What `up`, `down` and `renew` say and how they exit, on the command line and through MCP."""
import json
import subprocess

import pytest

from harness import idle, wait_until
from harness.api import Client
from harness.mcp import Peer

SHOP = "stacks/shop.yaml"
NEVER_READY = "services: {hang: {type: job, command: sleep infinity}}"


def shop(**children):
    return {"source": "app", "services": {"w": idle()}, "children": {"max": 3, **children}}


@pytest.fixture
def host(paddock):
    paddock.apply({SHOP: shop(), "app/code": "one"})
    return paddock


class Agent:
    """Uses `paddock mcp`, with a key if it is given one."""

    def __init__(self, spawn, host, key=None):
        self.peer = Peer(spawn, host.argv("mcp"),
                         {**host.env, **({"PADDOCK_API_KEY": key} if key else {})})

    def begin(self, tool, **arguments):
        self.peer.send(jsonrpc="2.0", id=1, method="tools/call",
                       params={"name": tool, "arguments": arguments})

    def result(self, fails=False):
        result = json.loads(self.peer.process.stdout.readline())["result"]
        assert result["isError"] == fails, result
        return result["content"][0]["text"]

    def use(self, tool, fails=False, **arguments):
        self.begin(tool, **arguments)
        return self.result(fails)


def up(host, spec="{}", *options, **keys):
    return host.run("up", "-", "--parent", "shop", *options, input=spec, **keys)


class Command:
    """Runs in the background, with all its output in a file."""

    def __init__(self, spawn, host, *arguments, **env):
        self.file = host.directory / f"output-of-{arguments[0]}-{arguments[-1]}"
        with self.file.open("w") as output:
            self.process = spawn(host.argv(*arguments), env={**host.env, **env},
                                 stdout=output, stderr=subprocess.STDOUT)

    def expect(self, text):
        wait_until(lambda: text in self.file.read_text(), f"the command has said {text!r}")

    def status(self):
        wait_until(lambda: self.process.poll() is not None, "the command has ended")
        return self.process.returncode


def test_down_says_how_each_kind_of_declared_stack_is_removed(host, repo, spawn):
    repo.git("switch", "-q", "-c", "preview/x")
    repo.merge({"app/code": "two"})
    repo.git("switch", "-q", "main")
    host.apply({SHOP: repo.read(SHOP) + "---\n{name: copy, parent: shop}\n",
                "stacks/part.yaml": {"parent": "shop", "slices": 2}})
    agent = Agent(spawn, host)

    for stack, hint in {
        "pr-x-shop": "delete the branch preview/x, or merge it",
        "copy": "remove the child 'copy' from stacks/shop.yaml, and keep its parent 'shop'",
        "part-2": "it is a slice of 'part' in stacks/part.yaml; lower 'slices' there",
        "shop": "remove it from stacks/shop.yaml",
    }.items():
        assert f"hint: {hint}" in host.run("down", stack, status=1).stderr
        assert f"hint: {hint}" in agent.use("down", True, stack=stack)


def test_down_says_to_close_the_pull_request(github, make_paddock):
    host = make_paddock(**github.host_file()).start()
    host.apply({SHOP: shop(), "app/code": "one"})
    github.open("change", {"app/code": "two"})
    host.sync()

    said = host.run("down", "pr-1-shop", status=1).stderr

    assert "pull request 1" in said and "hint: close the pull request" in said
    assert SHOP not in said


def test_down_names_all_that_it_erased(host, spawn):
    names = ["try-1", "try-2", "try-3"]
    said = "".join(f"stack {name} is gone\n" for name in names)
    key = host.key("agent", "--parent", "shop")
    owner = Client(host.socket).install(key)

    def request():
        owner.post("/v1/stacks", parent="shop", name="try", spec="slices: 3", wait=False)

    request()
    assert host.run("down", "try-1").stdout == said
    request()
    assert host.json("down", "try-2") == {"stacks": [], "erased": names}
    request()
    assert owner.delete("/v1/stacks/try-3") == {
        "revision": None, "errors": [], "stacks": [], "erased": names}
    request()
    assert Agent(spawn, host, key).use("down", stack="try") == said.strip()
    assert list(host.stacks()) == ["shop"]


def test_mcp_erases_slices_only_when_asked_for_all(host, spawn):
    agent = Agent(spawn, host, host.key("agent", "--parent", "shop"))
    agent.use("up", parent="shop", name="try", spec="slices: 2")
    agent.use("up", parent="shop", name="try-3")

    for arguments in ({}, {"all": False}):
        refusal = agent.use("down", True, stack="try-1", **arguments)
        assert "try-1, try-2\n" in refusal and "'all'" in refusal
    assert "of type boolean" in agent.use("down", True, stack="try-1", all="no")
    assert len(host.stacks()) == 4

    assert agent.use("down", stack="try-3") == "stack try-3 is gone"
    assert agent.use("down", stack="try-1", all=True) == "stack try-1 is gone\nstack try-2 is gone"


def test_down_does_not_mistake_a_declared_stack_for_a_request_of_its_name(host):
    up(host, "slices: 2", "--name", "try")
    host.apply({f"stacks/{name}.yaml": {"services": {"w": idle()}} for name in ("try", "try-1")},
               status=1)

    assert "remove it from stacks/try.yaml" in host.run("down", "try", status=1).stderr
    assert host.run("down", "try-1").stdout == "stack try-1 is gone\nstack try-2 is gone\n"

    host.sync()
    assert host.stack("try-1")["parent"] is None


def test_up_and_renew_fail_for_a_stack_that_expires_first(host, spawn):
    assert "stack 'brief' expired at" in up(
        host, NEVER_READY, "--ttl", "1s", "--name", "brief", status=1).stderr
    answer = up(host, NEVER_READY, "--ttl", "1s", "--json", status=1)
    assert json.loads(answer.stdout)["stacks"][0]["phase"] == "expired"
    assert "stack 'brief' expired at" in host.run("renew", "brief", status=1).stderr

    agent = Agent(spawn, host)
    assert "expired before" in agent.use("up", True, parent="shop", ttl="1s", spec=NEVER_READY)
    assert "expired before" in agent.use("renew", True, stack="brief")


def test_slices_that_could_never_all_run_are_refused(host, spawn):
    refused = up(host, "\nslices: 4", "--no-wait", status=1).stderr
    assert "'slices' asks for 4, but 'children.max' allows 3" in refused and ":2:1" in refused
    assert "'children.max' allows 3" in Agent(spawn, host).use(
        "up", True, parent="shop", spec="slices: 4")

    host.stop()
    host.configure(limits={"max": 3})
    host.start().sync()
    assert "'limits.max' allows 3" in up(host, "slices: 3", "--no-wait", status=1).stderr
    host.sync()
    assert "request ok" not in host.actions()
    assert len(up(host, "slices: 2").stdout.split()) == 2


def test_a_spec_has_at_most_a_mebibyte_in_a_body_of_two(host):
    def padded(size):
        return "ttl: 1h\n#".ljust(size, "x")

    up(host, padded(1 << 20), "--no-wait")

    assert "larger than 1048576 bytes" in up(host, padded((1 << 20) + 1), status=1).stderr
    assert "limit of 1048576 bytes" in Client(host.socket).post(
        "/v1/stacks", 409, parent="shop", spec=padded((2 << 20) - 100))["error"]


def test_up_fails_when_its_request_is_withdrawn_meanwhile(host, spawn, scratch):
    host.apply({SHOP: shop(max=2)})
    key = host.key("agent", "--parent", "shop")
    (scratch / "spec.yaml").write_text(NEVER_READY)
    agent = Agent(spawn, host, key)
    agent.begin("up", parent="shop", name="tool", spec=NEVER_READY)
    starting = Command(spawn, host, "up", scratch / "spec.yaml", "--parent", "shop",
                       "--name", "one")
    wait_until(lambda: all(host.stacks().get(name, {}).get("incarnation")
                           for name in ("tool", "one")), "two are being provisioned")
    waiting = Command(spawn, host, "up", "--parent", "shop", "--name", "two", PADDOCK_API_KEY=key)
    waiting.expect("stack two is waiting")

    for name, command in (("two", waiting), ("one", starting)):
        host.run("down", name)
        assert command.status() == 1
        command.expect(f"'{name}' was withdrawn before it was ready")
    host.run("down", "tool")
    assert "'tool' was withdrawn" in agent.result(fails=True)


def test_renew_says_that_an_expired_stack_is_new_once_it_is_ready(paddock, spawn):
    def allow(max_ttl):
        paddock.apply({SHOP: shop(max=1, max_ttl=max_ttl), "app/code": "one"}, status=None)

    def expire():
        allow("1s")
        paddock.wait_for_phase("try", "expired")
        allow("1h")

    allow("1h")
    up(paddock, "{}", "--name", "try")
    agent = Agent(spawn, paddock)
    assert "new" not in paddock.run("renew", "try").stdout + agent.use("renew", stack="try")

    expire()
    said = agent.use("renew", stack="try")
    assert "this is a new, empty stack" in said and '"phase":"ready"' in said

    expire()
    up(paddock, "{}", "--name", "other")
    renewing = Command(spawn, paddock, "renew", "try")
    renewing.expect("stack try is waiting")
    paddock.run("down", "other")
    assert renewing.status() == 0 and paddock.phase("try") == "ready"
    renewing.expect("this is a new, empty stack\nstack try is ready")

    expire()
    assert paddock.json("renew", "try")["afresh"] is True
