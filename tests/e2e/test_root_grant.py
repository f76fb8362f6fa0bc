"""Who is granted root and directories of the host's /etc, and what withdrawing them does."""
import json
import subprocess

import pytest

from harness import idle, wait_until
from harness.api import Client

SHOP, KID, PREVIEW = "stacks/shop.yaml", "stacks/kid.yaml", "pr-x-shop"
ROOT = {"user": "root"}
BROKEN = {"command": ["false"]}
# Every Debian has these two, and no stack sees them unasked.
LIMITS = {"etc": ["apt", "dpkg"]}


@pytest.fixture
def paddock(make_paddock):
    return make_paddock(limits=LIMITS).start()


def shop(db=ROOT, **keys):
    return {"services": {"api": idle(), "db": idle(**db)}, "children": {}, **keys}


def grants(paddock, stack):
    """The root services and the directories of the release that the stack's record holds."""
    spec = paddock.http(f"/v1/stacks/{stack}/record").json()["release"]["spec"]
    return [name for name, service in spec["services"].items()
            if service.get("user") == "root"] + spec.get("etc", [])


def errors(paddock):
    return [problem["message"] for problem in paddock.status()["errors"]]


def was_stopped_for(paddock, stack, loss):
    started, ended = [entry.body for entry in paddock.audit(stack)
                      if entry["Action"] == "restrict"][-2:]
    return loss in started and ended.startswith("Stopped")


def as_root(paddock, stack, *options, status=0):
    return paddock.run("exec", stack, "--root", *options, "--", "true", status=status,
                       stdin=subprocess.DEVNULL).stderr


def push_preview(paddock, files):
    paddock.repo.git("switch", "-q", "-c", "preview/x")
    paddock.repo.merge(files)
    paddock.repo.git("switch", "-q", "main")
    paddock.sync()


def test_a_plan_names_the_new_grants_and_only_what_they_touch_restarts(paddock, repo):
    paddock.apply({SHOP: shop({})})
    before = paddock.pids("shop")
    paddock.apply({SHOP: shop()})
    after = paddock.pids("shop")
    assert after["api"] == before["api"] and after["db"] != before["db"]

    repo.write({SHOP: shop(services={"api": idle(**ROOT), "db": idle(**ROOT)}, etc=["apt"],
                           children={"root": True})})
    repo.commit()
    plan = paddock.run("plan", "--from", "HEAD~").stdout
    assert "restart (user, etc changed)" in plan and "restart (etc changed)" in plan
    assert [line.split("new grant: ")[1] for line in plan.splitlines() if "new grant" in line] == [
        "the host's /etc/apt", "root for service api", "children may have root"]


def test_the_host_refuses_what_its_limits_do_not_allow(make_paddock):
    paddock = make_paddock(limits={"root": False}).start()
    paddock.apply({SHOP: shop(etc=["apt"], children={"root": True}),
                   "stacks/plain.yaml": shop({})}, status=1)

    assert sorted(errors(paddock)) == [
        "'children.root' asks for true, but the host allows false",
        "'etc' asks for apt, but the host allows none",
        "'services.db.user' asks for root, but the host allows only the stack's own user"]
    assert "limits.root: false" in as_root(paddock, "plain", status=1)
    Client(paddock.socket).post("/v1/stacks/plain/exec", 403, argv=["true"], root=True)
    assert paddock.actions("plain") == ["provision started", "provision ok"]


def test_a_child_inherits_both_and_gets_no_more_unless_its_parent_says_so(paddock):
    greedy = {"parent": "shop", "services": {"api": ROOT}}
    paddock.apply({SHOP: shop(etc=["apt"]), KID: {"parent": "shop"}, "stacks/greedy.yaml": greedy,
                   "stacks/nosy.yaml": {"parent": "shop", "etc": ["dpkg"]},
                   "stacks/modest.yaml": {"parent": "shop", "etc": [],
                                          "services": {"db": {"user": None}}}}, status=1)
    assert (grants(paddock, "kid"), grants(paddock, "modest")) == (["db", "apt"], [])
    assert errors(paddock) == [
        "'services.api.user' asks for root, but parent 'shop' allows only the stack's own user",
        "'etc' asks for dpkg, but parent 'shop' allows only apt"]
    assert "parent 'shop' allows only the stack's own user" in paddock.run(
        "up", "-", input=json.dumps({**greedy, "name": "try"}), status=1).stderr

    paddock.apply({SHOP: shop(etc=["apt"], children={"root": True}), "stacks/nosy.yaml": None})
    assert grants(paddock, "greedy") == ["api", "db", "apt"]


def test_a_pull_request_cannot_grant_itself_anything(make_paddock):
    paddock = make_paddock(limits=LIMITS, children={"max": 5}).start()
    paddock.apply({SHOP: shop(etc=["apt"])})
    asks = {"services": {"api": idle(**ROOT), "db": idle(**ROOT)}, "children": {"root": True}}
    push_preview(paddock, {SHOP: {**asks, "etc": ["apt", "dpkg"]},
                           "stacks/new.yaml": {**asks, "etc": ["dpkg", "ssh"]}})
    assert (grants(paddock, PREVIEW), grants(paddock, "pr-x-new")) == (["db", "apt"], ["dpkg"])
    assert "parent 'shop' allows no root" in as_root(paddock, PREVIEW, status=1)
    assert "in the host's file" in as_root(paddock, "pr-x-new", status=1)

    paddock.configure(children={"max": 5, "root": True})
    paddock.restart().sync()
    assert grants(paddock, PREVIEW) == ["db", "apt"]
    assert grants(paddock, "pr-x-new") == ["api", "db", "dpkg"]
    as_root(paddock, "pr-x-new")


@pytest.mark.parametrize("limits, loss, left", [
    ({**LIMITS, "root": False}, "root for service db", ["apt"]),
    ({"etc": ["dpkg"]}, "the host's /etc/apt", ["db"]),
], ids=["root", "etc"])
def test_the_host_withdraws_from_a_stack_whose_spec_still_asks(paddock, limits, loss, left):
    paddock.apply({SHOP: shop(etc=["apt"])})
    before = paddock.pids("shop")

    paddock.configure(limits=limits)
    paddock.restart().sync(status=1)

    assert grants(paddock, "shop") == left and was_stopped_for(paddock, "shop", loss)
    after = paddock.pids("shop")
    assert all(after[name] and after[name] != before[name] for name in before)


def test_a_rollback_does_not_bring_back_what_the_spec_gave_up(paddock):
    paddock.apply({SHOP: shop(etc=["apt"]), KID: {"parent": "shop"}})
    paddock.run("up", "--parent", "shop", "--name", "try")

    paddock.apply({SHOP: shop(BROKEN)}, status=1)

    assert paddock.actions("shop")[-1] == "rollback ok"
    for stack in ("shop", "kid", "try"):
        assert grants(paddock, stack) == []
        assert was_stopped_for(paddock, stack, "/etc/apt, root for service db")


@pytest.mark.parametrize("asks", [shop(), shop({}, etc=["apt"])], ids=["root", "etc"])
def test_a_failed_update_that_had_either_is_stopped_before_its_rollback(paddock, asks):
    paddock.apply({SHOP: shop({})})

    paddock.apply({SHOP: {**asks, "verify": {"doom": "false"}}}, status=1)

    assert paddock.actions("shop")[-1] == "rollback ok" and grants(paddock, "shop") == []
    assert was_stopped_for(paddock, "shop", "the failed update gives up")


def test_a_parent_with_a_typo_still_bounds_its_children(paddock):
    paddock.apply({SHOP: shop(etc=["apt"]), KID: {"parent": "shop"}})
    pids = paddock.pids("kid")

    paddock.apply({SHOP: shop(etc=["apt"], evn={})}, status=1)
    assert paddock.pids("kid") == pids
    paddock.apply({SHOP: shop(etc=["apt"], children={"mxa": 1})}, status=1)
    assert "cannot tell whether" in as_root(paddock, "kid", status=1)
    as_root(paddock, "kid", "--service", "db")
    assert paddock.pids("kid") == pids

    paddock.apply({SHOP: shop({}, evn={})}, status=1)
    assert grants(paddock, "kid") == []


def test_the_children_of_a_parent_that_is_gone_lose_both(paddock):
    paddock.apply({SHOP: shop(etc=["apt"]), KID: {"parent": "shop"}})

    paddock.apply({SHOP: None}, status=1)

    assert was_stopped_for(paddock, "kid", "/etc/apt, root for service db")


def test_what_was_built_with_a_directory_does_not_outlast_it(paddock):
    def built(stack):
        return paddock.shell(stack, "cat /src/built")

    keys = {"source": "app", "build": {"command": "cat /proc/sys/kernel/random/uuid >built"}}
    paddock.apply({"app/code": "", SHOP: shop({}, etc=["apt"], **keys)})
    paddock.apply({KID: {"parent": "shop"}, "stacks/blind.yaml": {"parent": "shop", "etc": []}})
    first = built("shop")
    assert built("kid") == first != built("blind")

    paddock.apply({SHOP: shop(BROKEN, **keys)}, status=1)
    assert paddock.actions("shop")[-1] == "rollback ok" and built("shop") != first


def test_who_may_run_a_command_as_root_and_what_the_trail_says(paddock):
    def run(status, **body):
        return agent.post("/v1/stacks/try/exec", status, argv=["true"], **body)

    def users(stack):
        paddock.sync()
        return [entry["User"] for entry in paddock.audit(stack) if entry["Action"] == "exec"]

    paddock.apply({SHOP: shop()})
    agent = Client(paddock.socket).install(paddock.key("agent", "--parent", "shop"))
    agent.post("/v1/stacks", parent="shop", name="try")

    as_root(paddock, "shop")
    as_root(paddock, "shop", "--timeout", "1m")
    paddock.exec("shop", "true")
    assert users("shop") == ["root"] * 4 + [None] * 2

    agent.post("/v1/stacks/shop/exec", 403, argv=["true"], root=True)
    run(400, root="yes")
    run(403, root=True)
    run(403, root=True, service="api")
    assert "children.root: true" in as_root(paddock, "try", status=1)
    run(200, root=False)
    run(200, root=True, service="db")
    run(200, service="db")
    paddock.apply({SHOP: shop(children={"root": True})})
    run(200, root=True)
    assert users("try") == [None] * 2 + ["root"] * 6


def test_the_mcp_tool_asks_for_root(paddock):
    paddock.apply({SHOP: shop({}), KID: {"parent": "shop"}})
    call = {"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": {
        "name": "exec", "arguments": {"stack": "kid", "command": "true", "root": True}}}

    assert "allows no root" in paddock.run("mcp", input=json.dumps(call)).stdout


def test_a_command_of_the_api_ends_when_its_root_is_withdrawn(paddock, spawn):
    def start(mark, *options):
        return spawn(paddock.argv("exec", "kid", *options, "--timeout", "1h", "--", "sh", "-c",
                                  f"touch /tmp/{mark}; exec sleep infinity"), env=paddock.env,
                     stdin=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True)

    paddock.apply({SHOP: shop({}, children={"root": True}), KID: {"parent": "shop"}})
    pids = paddock.pids("kid")
    root, plain = start("root", "--root"), start("plain")
    wait_until(lambda: paddock.shell("kid", "ls /tmp").split() == ["plain", "root"], "both run")

    paddock.apply({SHOP: shop({})})

    wait_until(lambda: root.poll() is not None, "the command has ended")
    assert root.returncode == 1 and "no longer allowed" in root.stderr.read()
    assert plain.poll() is None and paddock.pids("kid") == pids
    paddock.sync()
    assert [entry["User"] for entry in paddock.audit("kid")
            if entry["Result"] == "interrupted"] == ["root"]
