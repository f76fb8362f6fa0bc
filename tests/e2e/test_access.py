"""Who may be public, and who has a domain. test_spec_keys.py sets and changes each of the keys."""
import json
import re

from harness import idle, web
from harness.front_rows import shown
from harness.web import accepts

SHOP = "stacks/shop.yaml"
COUNTS_RUNS = {"type": "job", "command": "echo run >>/state/runs"}


def recorded_spec(paddock, name):
    text = paddock.repo.remote_git("show", f"{paddock.audit_branch}:stacks/{name}.json")
    return json.loads(text)["release"]["spec"]


def all_pids(paddock):
    return {name: [service["pids"] for service in stack["services"]]
            for name, stack in paddock.stacks().items()}


def test_every_child_is_shut_in_place_when_its_parent_withdraws_public_access(
        make_paddock, front, repo):
    def shop(**keys):
        return {"services": {"api": web(domains=["shop.test"])}, "access": "public", **keys}

    paddock = make_paddock(**front.host_file(), children={"max": 1}).start()
    paddock.apply({SHOP: shop(children={"access": "public"}),
                   "stacks/invalid.yaml": {"parent": "shop"},
                   "stacks/asleep.yaml": {"parent": "shop", "sleep": "1s"}})
    repo.git("switch", "-q", "-c", "preview/x")
    repo.merge({SHOP: shop(children={"access": "public"}, env={"A": "a"})})
    repo.git("switch", "-q", "main")
    paddock.sync()
    paddock.run("fork", "pr-x-shop", "--name", "fork")
    paddock.run("pause", "pr-x-shop")
    children = ["invalid", "pr-x-shop", "fork"]
    assert [shown(front, front.url(name, "api")) for name in children] == ["hello"] * 3
    paddock.wait_for_phase("asleep", "sleeping")
    pids = all_pids(paddock)

    paddock.apply({SHOP: shop(children={}, verify={"doom": "false"}),
                   "stacks/invalid.yaml": {"parent": "shop", "mistake": 1}}, status=1)

    assert all("rolled back" in paddock.stack(name)["reason"] for name in ("shop", "asleep"))
    for name in [*children, "asleep"]:
        assert shown(front, front.url(name, "api")) is None
        assert "access" not in recorded_spec(paddock, name)
        assert f"restrict {name}: ok: Restricted in place" in paddock.log()
    assert shown(front, front.origin("shop.test")) == "hello"
    assert {name: all_pids(paddock)[name] for name in children} == {
        name: pids[name] for name in children}

    def refusal(**spec):
        return paddock.run("up", "-", input=json.dumps(spec), status=1).stderr

    assert "parent 'shop' allows only team" in refusal(parent="shop", access="public")
    assert "the host allows only team" in refusal(services={"api": web()}, access="public")
    assert "only a lasting stack" in refusal(services={"api": web(domains="mine.test")})


def test_a_domain_stays_with_its_stack_until_one_commit_moves_it(make_paddock, front, repo):
    def stacks(old, new):
        return {f"stacks/{name}.yaml": {"services": {"api": web(name, domains=domains),
                                                     "job": COUNTS_RUNS}}
                for name, domains in (("old", old), ("new", new))}

    paddock = make_paddock(**front.host_file()).start()
    first = paddock.apply(stacks(["shop.test"], []))
    pids = all_pids(paddock)

    # After a start, only the records tell who has it.
    paddock.stop()
    repo.merge(stacks(["shop.test"], ["Shop.test"]))
    for said in (paddock.start().sync(status=1), paddock.run("plan", "--from", first, status=1)):
        assert "domain 'shop.test' is already taken at stacks/old.yaml:" in said.stderr
        assert "at stacks/new.yaml:" in said.stderr
    assert shown(front, front.origin("shop.test")) == "old"

    paddock.run("pause", "old")
    paddock.apply(stacks([], ["shop.test"]), status=None)
    assert shown(front, front.origin("shop.test")) == "new"
    assert "domains" not in recorded_spec(paddock, "old")["services"]["api"]
    assert all_pids(paddock) == pids
    assert [paddock.shell(name, "cat /state/runs") for name in pids] == ["run\n"] * 2

    repo.commit(stacks(["console.paddock.test"], ["api--old.preview.test"]))
    said = paddock.run("validate", "--rev", "HEAD", "--config", paddock.config_file, status=1)
    assert "the name of the console" in said.stderr and "the host's 'url' could" in said.stderr


def test_a_team_stack_is_unpublished_while_the_host_has_no_front(make_paddock, front):
    admin = {"services": {"api": web(), "worker": idle(env={"API": "${PADDOCK_URL_API}"})}}
    paddock = make_paddock(**front.host_file()).start()
    paddock.apply({"stacks/admin.yaml": admin, "stacks/trial.yaml": {**admin, "ttl": "1h"}})
    socket, pids = paddock.data / "ingress/api--admin.sock", paddock.pids("admin")
    assert shown(front, front.url("admin", "api")) == "hello"

    paddock.apply({"stacks/admin.yaml": {**admin, "access": "team", "mistake": 1}}, status=1)
    assert shown(front, front.url("admin", "api")) is None
    assert paddock.pids("admin") == pids
    paddock.apply({"stacks/admin.yaml": {**admin, "access": "team"}})
    assert accepts(socket)

    paddock.configure(front=None, console=None)
    assert "since the host has no front" in paddock.restart().sync(status=1).stderr
    assert paddock.phase("admin") == "ready" and paddock.url("admin", "api") is None
    assert not accepts(socket)
    assert re.findall(r"stack (\w+) is no longer private", paddock.log()) == ["trial"]

    paddock.apply({"stacks/admin.yaml": admin})
    assert accepts(socket)


def test_a_host_without_a_front_cannot_promise_private_children(make_paddock):
    paddock = make_paddock(children={"access": "team"})
    refusal = paddock.run("validate", "--staged", "--config", paddock.config_file, status=1).stderr
    assert "'children.access: team' cannot be enforced without 'front'" in refusal
