"""What each role of a key may do, on every route, and that keys expire."""
import json

import pytest

from harness import free_port, idle, wait_until
from harness.api import Client, User, routes

PREVIEW, OTHERS_PREVIEW = "pr-x-shop", "pr-x-billing"
ON_A_STACK = [route for route in routes() if "{stack}" in route.template]
LOOKS = {"viewer"}
OPERATES = LOOKS | {"inside", "developer"}
OWNS = OPERATES | {"owner"}
STACKS = ["shop", PREVIEW, OTHERS_PREVIEW, "agents", "developers"]
# For each key: its options, and the levels of `x-access` that it has on each stack.
KEYS = {
    "agent": (["--parent", "shop"], {"agents": OWNS}),
    "developer": (["--role", "developer", "--parent", "shop"],
                  {"developers": OWNS, PREVIEW: OPERATES}),
    "viewer": (["--role", "viewer", "--parent", "shop"], {PREVIEW: LOOKS}),
    "auditor": (["--role", "viewer"], dict.fromkeys(STACKS, LOOKS)),
    "admin": (["--role", "admin"], dict.fromkeys(STACKS, OWNS | {"admin"})),
}


def specs(**keys):
    return {f"stacks/{name}.yaml": {"services": {"w": idle()}, "children": {}, **keys}
            for name in ("shop", "billing")}


@pytest.fixture
def host(make_paddock):
    paddock = make_paddock(listen=f"127.0.0.1:{free_port()}").start()
    paddock.apply(specs())
    paddock.repo.git("switch", "-q", "-c", "preview/x")
    paddock.apply(specs(env={"CHANGE": "previewed"}))
    paddock.repo.git("switch", "-q", "main")
    return paddock


def sign_in(host, key):
    return Client("http://" + host.config["listen"]).install(key)


def is_admitted(client, route, path):
    """The unknown member stops an admitted call before it does anything."""
    status = client.send(route.method, path, unknown="member").status
    assert status in (400, 403), (route, status)
    return status == 400


def test_each_role_is_admitted_to_exactly_its_routes(host):
    clients = {name: sign_in(host, host.key(name, *options))
               for name, (options, _) in KEYS.items()}
    for name in ("agent", "developer"):
        clients[name].post("/v1/stacks", parent="shop", name=f"{name}s")

    for name, client in clients.items():
        levels = KEYS[name][1]
        assert {stack["name"] for stack in client.get("/v1/stacks")["stacks"]} >= set(levels)
        for stack in STACKS:
            for route in ON_A_STACK:
                assert is_admitted(client, route, route.path(stack)) == \
                    (route.access in levels.get(stack, ())), (name, stack, route)
        for route in routes():
            if route not in ON_A_STACK and route.access in ("admin", "root"):
                assert is_admitted(client, route, route.path("1")) == \
                    (name == route.access), (name, route)

    for name in ("agent", "developer", "viewer"):
        assert {stack["name"] for stack in clients[name].get("/v1/stacks")["stacks"]} == \
            set(KEYS[name][1])
    for name in ("viewer", "auditor"):
        assert "repo" not in clients[name].get("/v1/stacks")
        assert "only read" in clients[name].post("/v1/stacks", 403, parent="shop")["error"]
        clients[name].post("/v1/sync", 403, stack=PREVIEW, retry=True)


def test_a_developer_works_in_a_preview_and_never_in_its_parent(host):
    user = User(host, PADDOCK_API_KEY=host.key("dev", "--role", "developer", "--parent", "shop"))
    assert user.out("exec", PREVIEW, "--", "printenv", "CHANGE", input="") == "previewed\n"
    user.run("service", "restart", PREVIEW, "w")
    user.run("logs", PREVIEW)
    user.run("exec", PREVIEW, "--", "touch", "/state/mess", input="")
    # These are authorised again, or answered, after the action has run.
    for verb, *more in (["checkpoint", "c"], ["restore", "c"], ["restart"], ["sync"], ["reset"]):
        user.run(verb, PREVIEW, *more)
    assert user.out("exec", PREVIEW, "--", "ls", "/state", input="") == ""
    assert "has no stack 'shop'" in user.run("exec", "shop", "--", "true", input="",
                                             status=1).stderr
    assert "is a preview" in user.run("fork", PREVIEW, status=1).stderr
    host.sync()
    assert {entry["Actor"] for entry in host.audit(PREVIEW) if entry["Action"] == "exec"} == \
        {"key:dev"}


def test_a_key_sees_a_preview_that_has_not_started(paddock):
    spec = {"services": {"w": {"type": "job", "command": "exit 1"}}, "children": {"state": True}}
    paddock.repo.merge({"stacks/shop.yaml": spec})
    paddock.repo.git("switch", "-q", "-c", "preview/x")
    paddock.repo.merge({"stacks/shop.yaml": {**spec, "env": {"CHANGE": "previewed"}}})
    paddock.run("sync", status=1)
    assert paddock.stack(PREVIEW)["incarnation"] is None
    for role, seen in [("developer", [PREVIEW]), ("viewer", [PREVIEW]), ("agent", [])]:
        client = Client(paddock.socket).install(
            paddock.key(role, "--role", role, "--parent", "shop"))
        assert [stack["name"] for stack in client.get("/v1/stacks")["stacks"]] == seen


def test_the_logs_of_an_expired_preview_are_refused_with_the_reason(paddock):
    spec = {"services": {"w": idle()}, "children": {"max_ttl": "1s"}}
    paddock.apply({"stacks/shop.yaml": spec})
    paddock.repo.git("switch", "-q", "-c", "preview/x")
    paddock.apply({"stacks/shop.yaml": {**spec, "env": {"CHANGE": "previewed"}}}, status=None)
    wait_until(lambda: paddock.phase(PREVIEW) == "expired", "the preview has expired")
    user = User(paddock, PADDOCK_API_KEY=paddock.key("k", "--role", "viewer", "--parent", "shop"))
    assert "this key may not read the logs" in user.run("logs", PREVIEW, status=1).stderr


def test_a_key_expires_with_its_tokens_and_the_keys_that_it_made(paddock):
    root = Client(paddock.socket)
    lasting = root.post("/v1/keys", name="lasting", role="admin", expires="1h")
    admin = root.install(lasting["key"])
    assert admin.post("/v1/keys", name="made", admin=True)["expires"] == lasting["expires"]
    assert "none that lasts longer" in admin.post("/v1/keys", 403, name="x", expires="2h")["error"]
    brief = admin.post("/v1/keys", name="brief", expires="10m")
    assert root.post("/v1/install", key=brief["key"], ttl="1h")["expires"] == brief["expires"]

    # The token is for 15 minutes more, so only the key's own expiry can refuse it.
    stored = paddock.data / "keys/api.json"
    keyring = json.loads(stored.read_text())
    assert keyring["version"] == 2
    for key in keyring["keys"]:
        key["expires"] = "2001-01-01T00:00:00Z"
    stored.write_text(json.dumps(keyring))
    paddock.restart()
    assert "expired at 2001" in admin.get("/v1/stacks", 401)["error"]

    key = paddock.key("second", "--parent", "shop", "--expires", "1s")
    wait_until(lambda: root.send("POST", "/v1/install", key=key).status == 401, "it has expired")
    assert "key 'second' expired at" in User(paddock, PADDOCK_API_KEY=key).run(
        "status", status=1).stderr
    assert paddock.run("key", "list").stdout.count("expired") == 4


@pytest.mark.parametrize("options, said", [
    (["--role", "owner"], "the roles are viewer, agent, developer and admin"),
    (["--role", "viewer", "--admin"], "cannot be an administrator's and"),
    (["--role", "viewer", "--workflow", "w"], "cannot start workflows"),
    (["--role", "admin", "--parent", "shop"], "cannot be limited to parents"),
    (["--role", "viewer", "--parent", ","], "--parent needs a name"),
    (["--expires", "30"], "'expires' takes a duration"),
])
def test_a_key_that_makes_no_sense_is_refused(paddock, options, said):
    assert said in paddock.run("key", "create", "k", *options, status=2).stderr
    assert paddock.json("key", "list") == {"keys": []}
