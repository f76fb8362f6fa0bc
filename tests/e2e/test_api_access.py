"""Who may call which route, and that schema/openapi.yaml tells the truth about it."""
import json
import pathlib
import re

import jsonschema
import jwt
import pytest
import yaml

from harness import PROJECT, fetch, free_port, idle, processes, wait_until, web
from harness.api import Client, description, routes
from harness.events import Listener
from harness.people import link_code

GUARDED = [route for route in routes() if route.access not in ("open", "signed")]
PARENT = {"children": {"max": 5, "propose": True}, "secrets": {"JWT": "jwt"}}


@pytest.fixture
def host(make_paddock):
    paddock = make_paddock(listen=f"127.0.0.1:{free_port()}").start()
    paddock.declare("staging", {"w": idle()}, **PARENT)
    return paddock


@pytest.fixture
def stranger(host):
    return Client("http://" + host.config["listen"])


def names(status):
    return [stack["name"] for stack in status["stacks"]]


def members_of(route):
    body = route.operation.get("requestBody")
    return set(body["content"]["application/json"]["schema"]["properties"] if body else
               (each["name"] for each in route.operation.get("parameters", [])))


def test_the_description_is_valid_and_lists_exactly_the_routes_and_their_access():
    rules = pathlib.Path("/usr/share/openapi-specification/schemas/v3.0/schema.yaml")
    jsonschema.validate(description(), yaml.safe_load(rules.read_text()))
    source = (PROJECT / "reconciler/routes/routes.c").read_text()
    table = re.findall(r'{ "([A-Z]+)",\s+"(\S+)",\s+ACCESS_(\w+),', source)
    assert len(table) == source.count("ACCESS_")
    assert sorted(table) == sorted(
        (route.method, route.path("*"), route.access.upper()) for route in routes())
    assert {route.template for route in routes() if route not in GUARDED} == {
        "/healthz", "/v1/install", "/v1/webhook", "/v1/sign-in", "/v1/sessions",
        "/v1/front/check"}


def test_every_route_refuses_all_but_a_live_token_of_the_right_key(host, stranger):
    admin_key = host.key("admin", "--admin")
    expired = stranger.install(admin_key, ttl="1s")
    revoked = stranger.install(host.key("gone", "--admin"))
    revoked.get("/v1/keys")
    host.run("key", "revoke", "gone")
    host.key("gone", "--admin")
    owner = stranger.install(host.key("owner", "--parent", "staging"))
    other = stranger.install(host.key("other", "--parent", "staging"))
    owner.post("/v1/stacks", parent="staging", name="mine")
    claims = jwt.decode(stranger.install(admin_key).token, options={"verify_signature": False})
    wait_until(lambda: expired.send("GET", "/v1/keys").status != 200, "the token has expired")
    host.sync()
    tokens = {
        "none": None, "expired": expired.token, "revoked": revoked.token, "the key": admin_key,
        "the stack's JWT": owner.post("/v1/stacks/mine/tokens")["token"],
        "signed with its root": jwt.encode(claims, host.shell("mine", 'printf %s "$JWT"')),
        "unsigned": jwt.encode(claims, None, "none"),
    }
    host.sync()
    before = host.actions()

    for route in GUARDED:
        path = route.path("mine")
        for kind, token in tokens.items():
            if (route.template, kind) == ("/mcp", "the key"):
                continue
            for door in [stranger.where] + [host.socket] * bool(token):
                assert Client(door, token).send(route.method, path).status == 401, (route, kind)
        if route.access not in ("key", "known"):
            refusal = other.send(route.method, path, 403).text
            assert other.send(route.method, route.path("none"), 403).text == \
                refusal.replace("mine", "none")
            owner.send(route.method, route.path("staging"), 403)
        if route.access in ("admin", "root"):
            owner.send(route.method, path, 403)
        if route.access == "root":
            stranger.install(admin_key).send(route.method, path, 403)

    # These are open to any key, and look at what is asked.
    assert {(route.method, route.template) for route in GUARDED
            if route.access in ("key", "known")} == {
        ("GET", "/v1/stacks"), ("POST", "/v1/stacks"), ("POST", "/v1/sync"), ("POST", "/mcp"),
        ("GET", "/v1/runs"), ("POST", "/v1/runs"), ("GET", "/v1/runs/{run}"),
        ("GET", "/v1/session"), ("DELETE", "/v1/session"),
        ("POST", "/v1/runs/{run}/stop"), ("GET", "/v1/runs/{run}/diff"), ("GET", "/v1/events")}
    assert other.get("/v1/stacks") == {"revision": None, "errors": [], "stacks": []}
    assert names(owner.get("/v1/stacks")) == ["mine"]
    other.post("/v1/sync", 403)
    other.post("/v1/sync", 403, stack="mine")
    other.post("/v1/stacks", 403, parent="mine")
    other.post("/v1/stacks", 403, spec="services: {w: {command: x}}")
    other.post("/v1/stacks", 403, spec="parent: elsewhere")
    # Neither the trail nor the remote's address can be learnt through `ref`.
    for ref in (":/mine", ":/absent", "main~1"):
        other.post("/v1/stacks", 400, parent="staging", ref=ref)
    assert host.status()["repo"] not in other.post(
        "/v1/stacks", 404, parent="staging", ref="absent")["error"]
    host.sync()
    assert host.actions() == before


def test_every_route_answers_as_described(host, stranger, restic, front, monkeypatch):
    host.configure(storage={"pool": "512M"}, backup=restic.config,
                   secrets_dir=str(host.directory / "secrets"), **front.host_file())
    host.restart().sync()
    answered = set()
    send = Client.send

    def note(client, method, path, /, status=None, **members):
        reply = send(client, method, path, status, **members)
        answered.update(route for route in GUARDED if reply.status == 200 and
                        route.method == method and re.fullmatch(route.path("[^/]+"), path))
        return reply

    monkeypatch.setattr(Client, "send", note)
    root = Client(host.socket)
    admin = stranger.install(root.post("/v1/keys", name="admin", admin=True)["key"])
    owner = stranger.install(admin.post("/v1/keys", name="owner", parents=["staging"])["key"])

    spec = "verify: {talks: echo hello}\nservices: {w: {port: 4000, ready: {command: 'true'}}}"
    assert names(owner.post("/v1/stacks", parent="staging", name="mine", spec=spec)) == ["mine"]
    mine = "/v1/stacks/mine"
    assert "repo" not in owner.get(mine) and "repo" in admin.get("/v1/stacks")
    with Listener(owner.where, owner.token) as events:
        assert list(events.stacks) == ["mine"]
        answered.update(route for route in GUARDED if route.template == "/v1/events")
    assert names(owner.post("/v1/sync", stack="mine", retry=True)) == ["mine"]
    for action in ("verify", "renew", "rotate"):
        assert owner.post(f"{mine}/{action}")["result"] == "ok"
    assert owner.post(f"{mine}/service", verb="restart", service="w")["result"] == "ok"
    assert owner.get(f"{mine}/logs", service="verify", last=1)["lines"][0]["text"] == "hello"
    assert owner.get(f"{mine}/transcript", limit=1)["entries"][0]["kind"] == "provision"
    assert owner.get(f"{mine}/usage")["samples"][-1]["tasks"] > 0
    assert {"kind": "secret", "value": "JWT (jwt)"} in owner.get(f"{mine}/grants")["grants"]
    assert owner.post(f"{mine}/forward", service="w") == {"port": 4000}
    command = owner.post(f"{mine}/commands", argv=["sh", "-c", "echo up; exec sleep 1000"])
    assert owner.get(f"{mine}/commands/output", wait="1m", **command)["output"] == "up\n"
    assert owner.get(f"{mine}/commands")["commands"][0]["state"] == "running"
    assert owner.post(f"{mine}/commands/attach", **command)["terminal"] is False
    assert owner.post(f"{mine}/commands/kill", **command)["exit_status"] == 143
    assert owner.get(f"{mine}/diff") == {"patch": ""}
    assert owner.post("/mcp", jsonrpc="2.0", id=1, method="ping")["result"] == {}
    for verb, members in [("write", {"content": "a"}), ("edit", {"old": "a", "new": "b"}),
                          ("read", {}), ("list", {}), ("search", {"pattern": "b"})]:
        owner.post(f"{mine}/files/{verb}", path="/state/note", **members)
    owner.post("/v1/stacks", parent="staging", name="clone", checkout=True)
    owner.post("/v1/stacks/clone/exec", cwd="/repo", argv="git commit --allow-empty -m x".split())
    assert owner.post("/v1/stacks/clone/propose", title="Nothing", body="At all")["commits"] == 1
    owner.delete("/v1/stacks/clone")
    assert "upgrade" in owner.post(f"{mine}/files/archive", 400, direction="out", path=".")["error"]
    assert owner.post(f"{mine}/tokens")["claims"]["sub"] == "key:owner"
    secret = owner.post(f"{mine}/exec", argv=["printenv", "JWT"])["stdout"].strip()
    claims = {"iss": "mine", "exp": 4102444800, "stacks": ["of plates"]}
    assert owner.post(f"{mine}/tokens/verify", token=jwt.encode(claims, secret)) == claims
    admin.post(f"{mine}/recreate")
    for caller, action in [(owner, "restart"), (admin, "pause"), (admin, "resume")]:
        assert caller.post(f"{mine}/{action}")["action"] == action
    assert owner.post(f"{mine}/checkpoints", name="first")["checkpoint"] == "first"
    for action, members in [("restore", {"name": "first"}), ("reset", {})]:
        assert owner.post(f"{mine}/{action}", **members)["operations"][0]["action"] == action
    owner.send("DELETE", f"{mine}/checkpoints", 200, name="first")
    assert [each["automatic"] for each in owner.get(f"{mine}/checkpoints")["checkpoints"]] == [True]
    assert names(owner.post(f"{mine}/fork", name="fork", count=1)) == ["fork"]
    owner.delete("/v1/stacks/fork")
    assert admin.post("/v1/stacks/staging/migrate")["result"] == "ok"
    assert admin.post("/v1/backups", stack="staging")["stack"] == "staging"
    (backup,) = admin.get("/v1/backups", stack="staging")["backups"]
    assert names(admin.post("/v1/backups/restore", stack="staging", id=backup["id"])) == ["staging"]
    assert root.get(f"{mine}/record")["name"] == "mine"
    begun = root.post(f"{mine}/sessions", program="true", arguments="0" * 64)
    root.post(f"/v1/operations/{begun['operation']}", exit_status=0)
    assert names(owner.delete(mine)) == []

    host.apply({"workflows/w.yaml": {"stack": {"parent": "staging"}, "max_turns": 1,
                                     "personas": [{"name": "qa", "command": "sleep infinity"}]}})
    started = admin.post("/v1/runs", workflow="w", task="Look")
    run, turn = f"/v1/runs/{started['id']}", f"/v1/stacks/{started['stack']}/turn"
    wait_until(lambda: admin.send("POST", f"{turn}/try").status == 200, "the turn has a checkout")
    admin.post(f"{turn}/commits", count=1)
    assert admin.post(f"{run}/stop")["phase"] == admin.get(run)["phase"] == "stopped"
    assert admin.get(f"{run}/diff") == {"patch": "", "truncated": False}
    assert admin.get("/v1/runs")["runs"][0]["actor"] == "key:admin"

    lasting = {f"stacks/{name}.yaml": {"services": {"w": idle()}, "children": {"state": True}}
               for name in ("a", "b")}
    host.apply(lasting)
    assert admin.post("/v1/stacks/a/snapshot")["result"] == "ok"
    host.repo.merge({**dict.fromkeys(lasting), "stacks/bad.yaml": "a: 1"})
    assert admin.post("/v1/plan")["errors"] and admin.post("/v1/sync")["errors"]
    assert owner.get("/v1/stacks")["errors"] == []
    host.apply({"stacks/bad.yaml": None}, status=1)
    assert names(admin.post("/v1/confirm", stacks=["a", "b"])) == ["staging"]
    assert admin.post("/v1/stacks/a/erase")["result"] == "ok"
    assert admin.post("/v1/sweep", dry_run=True) == {"operations": []}
    assert admin.get("/v1/audit", action="erase")["entries"][0]["actor"] == "key:admin"
    assert admin.get("/v1/audit/verify")["trails"][0]["key"] == admin.get("/v1/audit/key")["key"]
    assert "paddock_stacks" in admin.send("GET", "/metrics", 200).text
    assert admin.post("/v1/secrets", stack="staging", name="KEY", value="v")["used_by"] == []
    old = admin.get("/v1/secrets/recipient")["recipient"]
    line = host.run("secret", "encrypt", "a", "KEY", "--recipient", old, input="v").stdout.strip()
    new = admin.post("/v1/secrets/rotate")["recipient"]
    assert new in admin.post("/v1/secrets/reencrypt", line=line)["line"]
    assert admin.get("/v1/secrets")["old_recipients"] == [old]
    assert admin.post("/v1/secrets/retire", force=False) == {"retired": [old]}
    link = link_code(admin.post("/v1/sign-in/links", role="viewer", ttl="5m")["url"])
    person = Client(stranger.where, stranger.post("/v1/sessions", link=link)["token"])
    assert person.get("/v1/session")["role"] == admin.get("/v1/sessions")["sessions"][0]["role"]
    host.declare("site", {"web": web()}, access="team")
    assert person.post("/v1/passes", site="web--site.preview.test", path="/")["stack"] == "site"
    share = admin.post("/v1/stacks/site/shares", ttl="1h", service="web")
    assert admin.get("/v1/stacks/site/shares")["shares"][0]["id"] == share["id"]
    admin.send("DELETE", "/v1/stacks/site/shares", 200, id=share["id"])
    assert admin.get("/v1/stacks/site/transcript")["entries"][-1]["kind"] == "share"
    person.delete("/v1/session")
    admin.post("/v1/sign-in/links")
    assert admin.send("DELETE", "/v1/sessions", 200, actor="link:key:admin").json()["revoked"] == 1
    admin.delete("/v1/keys/owner")
    assert [key["name"] for key in admin.get("/v1/keys")["keys"]] == ["admin"]
    assert answered == {route for route in GUARDED if "200" in route.operation["responses"]}


def test_a_key_is_stored_as_a_hash_and_its_name_passes_nothing_on(host, stranger):
    key = host.key("agent", "--parent", "staging", "--parent", "other")
    first = stranger.install(key)
    first.post("/v1/stacks", parent="staging", name="mine")
    assert "already a key" in host.run("key", "create", "agent", status=1).stderr
    keyless = processes.run(host.argv("status"), env={**host.env, "PADDOCK_API_KEY": ""}, status=1)
    assert "set, but empty" in keyless.stderr
    assert "staging,other" in host.run("key", "list").stdout

    host.restart().sync()
    assert names(first.get("/v1/stacks")) == ["mine"]
    stored = host.data / "keys/api.json"
    trail = host.repo.remote_git("log", "-p", host.audit_branch)
    assert stored.stat().st_mode & 0o777 == 0o600
    assert key[len("paddock_"):] not in stored.read_text() + trail + host.log()
    assert json.loads(stored.read_text())["signing_secret"] not in trail + host.log()

    host.run("key", "revoke", "agent")
    second = stranger.install(host.key("agent", "--parent", "staging"))
    host.restart().sync()
    stranger.post("/v1/install", 401, key=key)
    first.get("/v1/stacks", 401)
    assert names(second.get("/v1/stacks")) == []
    second.delete("/v1/stacks/mine", 403)
    assert host.phase("mine") == "ready"
    assert [entry["Key"] for entry in host.audit() if entry["Action"] == "key"] == ["agent"] * 6


def test_malformed_and_oversized_requests_are_refused_in_words(host, stranger):
    admin = stranger.install(host.key("admin", "--admin"))
    headers = {"Authorization": f"Bearer {admin.token}"}
    for body in (b"{", b"[]", b"\xff", b'{"a": 1, "a": 2}', b"[" * 100_000):
        assert fetch(admin.where, "/v1/sync", "POST", body, headers).status == 400, body[:9]
    for path, size in [("/v1/sync", 2 << 20), ("/v1/install", 4096)]:
        announced = {**headers, "Content-Length": str(size + 1)}
        assert fetch(admin.where, path, "POST", None, announced).status == 413
    for members, said in [
        ({}, "'argv'"), ({"argv": "ls"}, "list of strings"), ({"argv": ["ls", 1]}, "list of"),
        ({"argv": ["ls"], "timeout": "2h"}, "1s to 1h"),
        ({"argv": ["ls"], "stdin_base64": "a"}, "not base64"),
        ({"argv": ["ls"], "stdin": "x" * ((1 << 20) + 1)}, "larger than"),
    ]:
        assert said in admin.post("/v1/stacks/staging/exec", 400, **members)["error"]
    for query in ({"limit": 0}, {"last": "x"}, {"after": "x", "last": 1}):
        admin.get("/v1/stacks/staging/logs", 400, **query)
    for query in ({"since": "soon"}, {"after": "abc"}, {"limit": 1001}):
        admin.get("/v1/audit", 400, **query)
    admin.post("/v1/sweep", 400, dry_run="true")
    assert fetch(admin.where, "/v1/sweep?dry_run=true", "POST", None, headers).status == 400
    for route in routes():
        if route.access != "signed" and route.template not in ("/mcp", "/v1/front/check"):
            refusal = Client(host.socket).send(route.method, route.path("staging"), 400, tll="1h")
            assert "'tll'" in refusal.json()["error"]
            assert set(refusal.json()["hint"].split(": ")[1].split(", ")) == \
                (members_of(route) or {"nothing"}), route
    admin.post("/v1/plan", 400, revision=1)
    admin.post("/v1/stacks/staging/service", 400, verb="stop", service="w", replica="2")
    admin.post("/v1/keys", 409, name="Not a name")
    admin.post("/v1/keys", 400, name="both", admin=True, parents=["staging"])
    host.sync()
    assert "exec started" not in host.actions()
