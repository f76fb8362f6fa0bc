"""One-time links, the sessions that they begin, and what each role of a person may do."""
import datetime
import json
import re
import shutil
import time

import pytest

from harness import PROJECT, free_port, idle, wait_until
from harness.api import Client, routes
from harness.own_disk import OnOwnDisk, tmpfs
from harness.people import link_code, link_session
from harness.stack_files import shut_down

ROLES = ["viewer", "developer", "admin"]


@pytest.fixture
def host(make_paddock):
    return make_paddock(listen=f"127.0.0.1:{free_port()}").start()


def person(host, role):
    return Client("http://" + host.config["listen"], link_session(host, role))


def new_link(host, *options, **run):
    return link_code(host.run("console", *options, **run).stdout.strip())


def why_ended(client):
    return client.get("/v1/session", 401)["error"]


def test_the_description_gives_people_exactly_the_routes_that_the_table_does():
    source = (PROJECT / "reconciler/routes/routes.c").read_text()
    table = re.findall(r'{ "([A-Z]+)",\s+"(\S+)",[^}]*\.people = PERSON_(\w+)', source)
    assert len(table) == source.count("PERSON_")
    assert sorted(table) == sorted(
        (route.method, route.path("*"), route.people.upper()) for route in routes() if route.people)
    secret = re.compile("/(exec|commands|files|forward|tokens|keys|secrets|sign-in|sessions|mcp)")
    assert not [route for route in routes() if route.people and secret.search(route.template)]


def test_a_link_is_on_the_trail_and_used_up_though_the_reconciler_is_killed(host):
    anyone = Client("http://" + host.config["listen"])
    assert anyone.get("/v1/sign-in") == {"forge": None, "authorize_url": None}
    url = host.run("console", "--role", "viewer").stdout
    assert re.fullmatch(f"{anyone.where}/sign-in#link=[0-9a-f]{{64}}\n", url)
    used, unused = link_code(url.strip()), new_link(host)
    session = anyone.post("/v1/sessions", link=used)
    host.kill()
    host.start().sync()

    assert [(entry["Actor"], entry["Role"]) for entry in host.audit()
            if entry["Action"] == "signin"] == [
        ("unix:root", "viewer"), ("unix:root", "admin"), ("link:unix:root", "viewer")]
    assert "has been used" in anyone.post("/v1/sessions", 401, link=used)["error"]
    token = session.pop("token")
    assert Client(anyone.where, token).get("/v1/session") == session
    assert (session["role"], session["login"], session["host"]) == ("viewer", None, "a")
    assert anyone.post("/v1/sessions", link=unused)["role"] == "admin"
    stored = host.data / "keys/sessions.json"
    assert stored.stat().st_mode & 0o777 == 0o600
    for secret in (token[len("paddock_session_"):], used, unused):
        assert host.traces_of(secret) == []
        assert secret not in host.repo.remote_git("log", "-p", host.audit_branch)

    brief = host.json("console", "--ttl", "1s")
    ends = datetime.datetime.fromisoformat(brief["expires"]).timestamp()
    wait_until(lambda: time.time() >= ends, "the link has expired")
    anyone.post("/v1/sessions", 401, link=link_code(brief["url"]))
    anyone.post("/v1/sessions", 400)
    anyone.post("/v1/sessions", 400, link=unused, code="x")
    anyone.post("/v1/sessions", 409, code="x", verifier="x" * 43)
    assert "viewer, developer" in host.run("console", "--role", "agent", status=2).stderr
    assert "1s to 1h" in host.run("console", "--ttl", "2h", status=2).stderr


def test_each_way_in_which_a_session_ends_tells_why_and_outlasts_a_restart(host):
    stored = host.data / "keys/sessions.json"
    anyone = Client(host.socket)

    def from_key(name):
        env = {**host.env, "PADDOCK_API_KEY": host.key(name, "--admin")}
        session = anyone.post("/v1/sessions", link=new_link(host, env=env))
        assert session["actor"] == f"link:key:{name}"
        return Client(host.socket, session["token"]), new_link(host, env=env)

    aged, leaving = person(host, "viewer"), person(host, "viewer")
    (keyless, keyless_link), (revoked, revoked_link) = from_key("gone"), from_key("kept")
    leaving.delete("/v1/session")
    host.run("key", "revoke", "gone")
    host.key("gone", "--admin")
    assert "link:key:kept" in host.run("console", "--list").stdout
    host.run("console", "--revoke", "link:key:kept")
    assert "nobody of that name" in host.run("console", "--revoke", "absent", status=1).stderr
    host.stop()
    document = json.loads(stored.read_text())
    document["sessions"][0]["expires"] = document["sessions"][0]["created"]
    stored.write_text(json.dumps(document))
    host.start()

    for client, reason in [(aged, "has expired"), (leaving, "signed out"), (keyless, "API key"),
                           (revoked, "an administrator has revoked")]:
        assert reason in why_ended(client)
        client.get("/v1/stacks", 401)
    for link in (keyless_link, revoked_link):
        anyone.post("/v1/sessions", 401, link=link)
    assert host.run("console", "--list").stdout == "nobody is signed in\n"
    anyone.get("/v1/session", 403)

    tokens = [anyone.post("/v1/sessions", link=link_code(anyone.post("/v1/sign-in/links")["url"]))
              ["token"] for _ in range(21)]
    assert "20 newer ones" in why_ended(Client(host.socket, tokens[0]))
    second = Client(host.socket, tokens[1])
    second.get("/v1/session")
    host.stop()
    stored.write_text("{")
    host.start()
    assert "everyone must sign in again" in host.log() and why_ended(second)


def test_on_a_full_disk_nobody_signs_in_and_signing_out_lasts(scratch, repo, spawn, cleanup):
    size = 96 << 20
    host = OnOwnDisk(scratch / "a", repo, spawn, tmpfs(size, "711"),
                     listen=f"127.0.0.1:{free_port()}")
    cleanup.callback(host.close)
    host.start().sync()
    anyone = Client("http://" + host.config["listen"])
    leaving, link = person(host, "admin"), new_link(host)
    host.sync()
    host.fill_up(size)

    for _ in range(3):
        assert "cannot be recorded" in anyone.post("/v1/sessions", 503, link=link)["error"]
    assert "cannot be recorded" in host.run("console", status=1).stderr
    leaving.delete("/v1/session")
    host.filler.unlink()
    host.restart().sync()
    why_ended(leaving)
    # Two links, a session, and the first try. The others were refused before their commit.
    assert host.actions().count("signin ok") == 4


def test_a_backup_of_the_host_brings_no_session_and_no_link_back(make_paddock, restic):
    host = make_paddock(listen=f"127.0.0.1:{free_port()}", backup=restic.config).start()
    session, link = person(host, "admin"), new_link(host)
    key = host.key("kept", "--admin")
    host.run("backup", "run", "--host")
    shut_down(host)
    shutil.rmtree(host.data)
    host.run("backup", "restore", "--host", "--config", host.config_file)
    anyone = Client(host.start().socket)
    anyone.install(key)
    why_ended(session)
    anyone.post("/v1/sessions", 401, link=link)


def test_each_role_may_do_what_it_is_for_and_nothing_else(host):
    shop = {"children": {"state": True}, "services": {"w": idle()}}
    workflow = {"stack": {"parent": "shop"}, "max_turns": 1,
                "personas": [{"name": "qa", "command": "sleep infinity"}]}
    host.repo.merge({"stacks/shop.yaml": shop, "workflows/w.yaml": workflow})
    host.repo.git("switch", "-q", "-c", "preview/try")
    host.repo.commit({"stacks/shop.yaml": {**shop, "services": {"w": idle(env={"NEW": "1"})}}})
    host.repo.git("push", "-q", "origin", "preview/try")
    host.repo.git("switch", "-q", "main")
    host.sync()
    (name,) = set(host.stacks()) - {"shop"}
    preview = f"/v1/stacks/{name}"
    people = {role: person(host, role) for role in ROLES}
    viewer, developer, admin = people.values()
    host.sync()
    before = host.actions()

    for route in routes():
        for role, client in people.items():
            if route.access in ("open", "signed"):
                continue
            if not route.people:
                refusal = client.send(route.method, route.path(name), 403).text
                assert "no role of a person" in refusal, route
            elif ROLES.index(role) < ROLES.index(route.people):
                refusal = client.send(route.method, route.path(name), 403).text
                assert f"needs the role {route.people}" in refusal, route
        if route.people == "developer" and "{stack}" in route.template:
            refusal = developer.send(route.method, route.path("shop"), 403).text
            assert "not a preview: this needs the role admin" in refusal, route
    host.sync()
    assert host.actions() == before

    status = viewer.get("/v1/stacks")
    assert status["repo"] and len(status["stacks"]) == 2
    viewer.get("/v1/stacks/shop/logs")
    viewer.get("/v1/stacks/shop/checkpoints")
    assert viewer.get("/v1/audit", action="signin")["entries"] and viewer.get("/v1/audit/verify")

    assert developer.post(f"{preview}/service", verb="restart", service="w")["result"] == "ok"
    assert developer.post(f"{preview}/checkpoints", name="first")["result"] == "ok"
    assert developer.post(f"{preview}/reset")["operations"][0]["result"] == "ok"
    assert admin.post("/v1/stacks/shop/pause")["result"] == "ok"
    assert admin.get("/v1/stacks/shop/transcript")["entries"]
    assert viewer.get("/v1/audit", action="pause")["entries"][0]["actor"] == "link:unix:root"
    admin.post("/v1/stacks/shop/resume")

    root = Client(host.socket)
    root.post("/v1/stacks", parent="shop", name="requested")
    developer.post("/v1/stacks/requested/restart", 403)
    developer.get("/v1/stacks/requested/transcript", 403)
    assert admin.delete("/v1/stacks/requested")["erased"] == ["requested"]
    run = root.post("/v1/runs", workflow="w", task="Look")
    assert viewer.get(f"/v1/runs/{run['id']}")["task"] == "Look"
    wait_until(lambda: developer.send("GET", f"/v1/stacks/{run['stack']}/transcript").status == 200,
               "the run's stack has a transcript")
    developer.post(f"/v1/stacks/{run['stack']}/restart", 403)
    assert admin.post(f"/v1/runs/{run['id']}/stop")["phase"] == "stopped"
    host.wait_for_phase(run["stack"], None)

    # A person's plan is for what has been fetched.
    host.repo.git("push", "-q", "origin", ":preview/try")
    admin.post("/v1/sync")
    assert viewer.post("/v1/plan") == root.post("/v1/plan")
    admin.post("/v1/plan", 403, revision="main")
    assert host.phase(name) is None
    assert developer.get(f"{preview}/transcript")["ended"]
    viewer.get(f"{preview}/transcript", 403)
    viewer.get(f"{preview}/logs")
    host.repo.remote.rename(host.repo.remote.with_name("away"))
    assert viewer.post("/v1/plan")["revision"] == status["revision"]
    host.repo.remote.with_name("away").rename(host.repo.remote)


def test_a_console_that_cannot_work_is_refused_with_what_to_set(make_paddock, scratch):
    paddock = make_paddock().start()
    assert "set 'listen: 127.0.0.1:7420'" in paddock.run("console", status=1).stderr
    paddock.stop()
    forge = {"kind": "gitea", "token_file": "/absent"}
    oauth = {"client_id": "id", "secret_file": str(scratch / "absent")}
    listen = {"listen": "127.0.0.1:1"}
    for keys, said in [
        ({"console": {"url": "http://paddock.test"}}, "only for loopback"),
        ({"console": {"url": "https://paddock.test/below"}}, "with at most a port"),
        ({"console": {"url": "https://paddock.test"}}, "needs 'listen' or 'front'"),
        ({"console": {"admins": ["@reader"]}}, "'@reader' is not a login"),
        ({"console": {"oauth": {"client_id": "id"}}}, "needs 'client_id' and 'secret_file'"),
        ({"console": {"oauth": oauth}, **listen}, "needs 'forge'"),
        ({"console": {"oauth": oauth}, "forge": forge, **listen}, f"{scratch}/absent"),
        ({"console": {"oauth": oauth}, "forge": forge, "listen": "0.0.0.0:1"}, "set 'console.url'"),
    ]:
        paddock.configure(**{"listen": None, "forge": None, **keys})
        done = paddock.run("doctor", "--config", paddock.config_file, status=1)
        assert said in done.stdout + done.stderr
    paddock.configure(**listen)
    assert "secret_file" in paddock.run("serve", "--config", paddock.config_file, status=1).stderr
