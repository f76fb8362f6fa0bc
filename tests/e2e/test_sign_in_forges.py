"""Signing in through a forge, whose word on a person's access decides their role."""
import concurrent.futures
import pathlib

import pytest

from harness import free_port, wait_until
from harness.api import Client
from harness.events import Listener
from harness.gitea import BOT
from harness.people import GiteaPeople, GitHubPeople, link_session


@pytest.fixture(params=["gitea", "github"])
def forge(request):
    return request.getfixturevalue(request.param)


@pytest.fixture
def people(forge, scratch):
    return (GiteaPeople if forge.settings["kind"] == "gitea" else GitHubPeople)(forge, scratch)


def make_host(make_paddock, forge, people, admins=(), **config):
    listen = f"127.0.0.1:{free_port()}"
    return make_paddock(**forge.host_file(), **config, listen=listen,
                        console=people.console(f"http://{listen}", admins))


def role_of(client):
    """Or the status of the refusal."""
    reply = client.send("GET", "/v1/session")
    return reply.json()["role"] if reply.status == 200 else reply.status


def wait_for_role(host, client, role):
    host.sync()
    wait_until(lambda: role_of(client) == role, f"the session's role is {role}")


def refusal(host, status=401, **members):
    return Client(host.socket).post("/v1/sessions", status, **members)["error"]


def test_access_to_the_repository_decides_the_role_for_as_long_as_a_session_lasts(
        forge, people, make_paddock):
    reader, writer = people.add("reader", "read"), people.add("writer", "write")
    lead, stranger = people.add("lead", "read"), people.add("outsider")
    host = make_host(make_paddock, forge, people, [lead.upper(), stranger], interval="1h").start()
    assert Client(host.socket).get("/v1/sign-in")["forge"] == forge.settings["kind"]

    viewer, developer, admin = (people.sign_in(host, login) for login in (reader, writer, lead))
    assert [*map(role_of, (viewer, developer, admin))] == ["viewer", "developer", "admin"]
    assert viewer.get("/v1/session")["login"] == reader
    assert "needs the role admin" in viewer.post("/v1/sync", 403)["error"]
    admin.post("/v1/sync")
    assert f"'{stranger}' has no access" in refusal(host, **people.grant(host, stranger))
    assert "forge refuses" in refusal(host, **{**people.grant(host, reader), "verifier": "x" * 43})
    used = people.grant(host, reader)
    spare = Client(host.socket, Client(host.socket).post("/v1/sessions", **used)["token"])
    assert "forge refuses" in refusal(host, **used)
    secret_file = pathlib.Path(host.config["console"]["oauth"]["secret_file"])
    secret_file.write_text("another")
    assert "secret" in refusal(host, **people.grant(host, reader))
    secret_file.write_text(people.secret)

    # Every account may read a public repository.
    people.make_public()
    assert f"'{stranger}' has no access" in refusal(host, **people.grant(host, stranger))
    with Listener(host.socket, developer.token) as demoted:
        people.permit(writer, "read")
        host.sync()
        assert "has just changed to viewer" in demoted.end()
    assert role_of(developer) == role_of(viewer) == "viewer"
    with Listener(host.socket, viewer.token) as removed:
        people.remove(reader)
        host.sync()
        assert "has lost access" in removed.end()
    assert "has lost access" in spare.get("/v1/stacks", 401)["error"]
    people.pass_login_on(lead, "write")
    wait_for_role(host, admin, 401)

    # What changes while the reconciler is down counts from the first call.
    host.stop()
    people.permit(reader, "read")
    people.permit(writer, "write")
    host.start()
    assert (role_of(developer), role_of(viewer)) == ("developer", 401)
    # Whoever has taken an administrator's login is not one, until the login is listed anew.
    successor = people.sign_in(host, lead)
    assert role_of(successor) == "developer" and f"'{lead}' is not made an admin" in host.log()
    host.configure(console={**host.config["console"], "admins": [writer]})
    host.restart()
    assert role_of(developer) == "admin"
    host.run("console", "--revoke", writer.upper())
    assert role_of(developer) == 401
    host.configure(console={**host.config["console"], "admins": [lead]})
    host.restart()
    assert role_of(successor) == "admin"
    (host.data / "keys/admins.json").write_text("{")
    host.restart()
    assert role_of(successor) == "developer" and "no login is an admin" in host.log()

    host.sync()
    assert [entry["Actor"] for entry in host.audit() if entry["Action"] == "signin"] == [
        f"user:{reader}", f"user:{writer}", f"user:{lead}", f"user:{reader}", f"user:{lead}",
        "unix:root"]
    assert f"'{stranger}' is not signed in" in host.log()
    trail = host.repo.remote_git("log", "-p", host.audit_branch)
    # The last two start the people's own tokens at GitHub and at Gitea.
    for secret in (people.secret, viewer.token, *used.values(), "gho_", "eyJhbGciOi"):
        assert host.traces_of(secret) == [] and secret not in trail


def test_on_gitea_a_team_gives_its_members_the_role_that_it_has_for_the_code(
        gitea, scratch, make_paddock):
    people, server = GiteaPeople(gitea, scratch), gitea.server
    organization = f"org-{gitea.name}"
    server.ask("POST", "/orgs", {"username": organization})
    server.ask("POST", f"{gitea.path}/transfer", {"new_owner": organization})
    name = gitea.settings["repository"] = f"{organization}/{gitea.name}"
    gitea.path, gitea.url = f"/repos/{name}", f"{server.url}/{name}.git"
    gitea.configure(private=False)

    def team(access):
        """It has a permission for each unit, and none of its own, as Gitea's pages make it."""
        made = server.ask("POST", f"/orgs/{organization}/teams", {
            "name": access, "includes_all_repositories": True,
            "units_map": {"repo.code": access, "repo.pulls": "read", "repo.issues": "write"}})
        return f"/teams/{made['id']}/members"

    reader, writer, stranger = map(people.add, ("reader", "writer", "outsider"))
    writers = team("write")
    server.ask("PUT", f"{writers}/{writer}")
    host = make_host(make_paddock, gitea, people).start()
    developer = people.sign_in(host, writer)
    assert role_of(developer) == "developer"
    assert "has no access" in refusal(host, **people.grant(host, stranger))

    # Beside a team that only reads, Paddock's user must be able to see who is in which.
    readers = team("read")
    server.ask("PUT", f"{readers}/{reader}")
    assert role_of(people.sign_in(host, reader)) == "viewer"
    wait_for_role(host, developer, "viewer")
    server.ask("PUT", f"{writers}/{BOT}")
    (scratch / "gitea.token").write_text(server.new_token(
        BOT, ["write:repository", "write:issue", "read:user", "read:organization"]))
    wait_for_role(host, developer, "developer")
    assert role_of(people.sign_in(host, reader)) == "viewer"

    people.permit(stranger, "write")
    collaborator = people.sign_in(host, stranger)
    assert role_of(collaborator) == "viewer"
    people.permit(BOT, "admin")
    wait_for_role(host, collaborator, "developer")

    # A team that has the issues and not the code gives no role.
    helpers = team("none")
    server.ask("PUT", f"{helpers}/{writer}")
    server.ask("DELETE", f"{writers}/{writer}")
    wait_for_role(host, developer, 401)


def test_a_forge_that_fails_ends_no_session_and_is_trusted_only_for_a_while(
        github, scratch, make_paddock):
    people = GitHubPeople(github, scratch)
    host = make_host(make_paddock, github, people, interval="1s")
    (host.failpoints.directory / "signin.trusted-rounds").write_text("3")
    host.start()
    # One of GitHub's servers has yet to learn of Paddock's new token.
    github.faults.fail("repos/get-collaborator-permission-level", 404, times=1)
    developer, leaving = (people.sign_in(host, "dev") for _ in range(2))
    linked = Client(host.socket, link_session(host))

    # Rounds go on by themselves.
    people.permit("dev", "read")
    wait_until(lambda: role_of(developer) == "viewer", "the demotion is seen")
    github.faults.fail("repos/get", 500)
    wait_until(lambda: role_of(developer) == 503, "the forge's last word is too old")
    assert "forge has not confirmed" in developer.get("/v1/stacks", 503)["error"]
    assert "cannot be asked" in refusal(host, 503, **people.grant(host, "dev"))
    assert "cannot ask the forge who has access" in host.log()
    assert role_of(linked) == "admin"
    leaving.delete("/v1/session")
    github.faults.clear()
    wait_until(lambda: role_of(developer) == "viewer", "the session works again")
    assert role_of(leaving) == 401

    original = host.config["console"]
    other = people.console(original["url"])
    host.configure(console={**other, "oauth": {**other["oauth"], "url": "https://forge.test/"}})
    url = Client(host.restart().socket).get("/v1/sign-in")["authorize_url"]
    assert url.startswith("https://forge.test/login/oauth/authorize?")
    assert host.status()["repo_url"].startswith("https://forge.test/")
    host.configure(console=original)
    host.restart()
    assert "'console.oauth' has changed" in developer.get("/v1/session", 401)["error"]


def test_strangers_cannot_hold_up_the_host_or_use_up_its_rate_limit(
        github, scratch, make_paddock):
    people = GitHubPeople(github, scratch)
    host = make_host(make_paddock, github, people, interval="1h")
    (host.failpoints.directory / "signin.refusals").write_text("31")
    viewer = people.sign_in(host.start(), "reader")
    made_up = {"code": "made-up", "verifier": "x" * 43}

    github.oauth.answers.clear()
    with concurrent.futures.ThreadPoolExecutor(17) as pool:
        try:
            tries = [pool.submit(Client(host.socket).send, "POST", "/v1/sessions", **made_up)
                     for _ in range(17)]
            first = next(concurrent.futures.as_completed(tries)).result()
            assert first.status == 503 and "too many sign-ins" in first.text
            people.remove("reader")
            wait_for_role(host, viewer, 401)
            link_session(host)
        finally:
            github.oauth.answers.set()
    assert sorted(each.result().status for each in tries) == [401] * 16 + [503]

    refusal(host, 400, code="a b", verifier="x" * 43)
    refusal(host, 400, code="a", verifier="short")
    assert "no login that Paddock can use" in refusal(
        host, **people.grant(host, "dev\nPaddock-Actor: unix:root"))
    for _ in range(30):
        refusal(host, **people.grant(host, "stranger"))
    asked = len(github.asked("repos/get"))
    assert "too many sign-ins" in refusal(host, 503, **people.grant(host, "stranger"))
    assert len(github.asked("repos/get")) == asked
    assert role_of(people.sign_in(host, "dev")) == "developer"

    # Strangers together reach another limit, which spares those who have signed in before.
    refusal(host, **people.grant(host, "second-stranger"))
    assert "too many sign-ins" in refusal(host, 503, **people.grant(host, "third-stranger"))
    assert role_of(people.sign_in(host, "dev")) == "developer"
