"""Share links: who may make one, what it opens, and every way in which it ends."""
import json
import shutil

import pytest

from harness import idle, previewed, wait_until, web
from harness.api import Client
from harness.own_disk import OnOwnDisk, tmpfs
from harness.people import GitHubPeople, link_session
from harness.stack_files import shut_down
from harness.visitors import Browser, echo, name_of

SHOP = {"access": "team", "children": {"max": 1},
        "services": {"web": web("the shop"), "api": web("the api", 8001)}}


@pytest.fixture
def host(make_paddock, front):
    paddock = make_paddock(**front.host_file()).start()
    paddock.apply({"stacks/shop.yaml": SHOP,
                   "stacks/blog.yaml": {"ttl": "1h", "services": {"web": web("the blog")}}})
    front.root_certificate(paddock)
    return paddock


def guest_of(front, link):
    guest = Browser(front)
    assert guest.open(link).status == 200
    return guest


def test_a_share_opens_one_stack_until_it_is_revoked_though_the_reconciler_is_killed(host, front):
    shop, api, blog = host.url("shop", "web"), host.url("shop", "api"), host.url("blog", "web")
    link = host.run("share", "shop", "--ttl", "1h").stdout.strip()
    secret = link.removeprefix(f"{shop}/.paddock/enter?share=")
    host.kill()
    host.start().sync()

    assert front.fetch(link).status == 303, "a chat program looks at the link"
    guest = Browser(front)
    assert guest.open(link + "&utm_source=chat").text == "the shop"
    assert guest.send(api).text == "the api"
    assert guest.open(link.replace(shop, blog)).status == 401
    assert guest.send(blog).status == 401
    Client(host.socket, secret).get("/v1/stacks", 401)

    (share,) = host.json("share", "shop", "--list")["shares"]
    assert share["id"] in host.run("share", "shop", "--list").stdout
    assert host.json("share", "blog", "--list") == {"shares": []}
    stored = host.data / "keys/shares.json"
    assert stored.stat().st_mode & 0o777 == 0o600 and json.loads(stored.read_text())["version"] == 1
    assert secret not in host.repo.remote_git("log", "-p", host.audit_branch)
    assert host.traces_of(secret) == []

    host.run("share", "blog", "--revoke", share["id"], status=1)
    assert secret not in host.run("share", "shop", "--revoke", link, status=1).stderr
    host.run("share", "shop", "--revoke", share["id"])
    assert guest.send(api).status == 401
    host.kill()
    host.start().sync()
    for page in (guest.open(shop), Browser(front).open(link)):
        assert page.status == 401 and "share link no longer works" in page.text
    assert [(entry["Share"], entry["Actor"], entry["Result"]) for entry in host.audit("shop")
            if entry["Action"] == "share"] == [(share["id"], "unix:root", "ok")] * 2


def test_a_share_ends_with_its_time_its_key_and_its_stack(host, front):
    shop = host.url("shop", "web")
    brief = host.run("share", "shop", "--ttl", "3s").stdout.strip()
    hurried = Browser(front)
    hurried.open(brief)

    admin = Client(host.socket).install(host.key("admin", "--admin", "--expires", "1h"))
    share = admin.post("/v1/stacks/shop/shares", ttl="2d", service="api")
    assert name_of(share["url"]) == name_of(host.url("shop", "api"))
    assert share["expires"] == admin.get("/v1/keys")["keys"][0]["expires"]
    code = admin.post("/v1/sign-in/links", role="admin")["url"].split("#link=")[1]
    person = Client(host.socket, Client(host.socket).post("/v1/sessions", link=code)["token"])
    guests = [guest_of(front, each["url"])
              for each in (share, person.post("/v1/stacks/shop/shares"))]
    person.delete("/v1/session")
    assert [guest.send(shop).status for guest in guests] == [200, 200]
    host.run("key", "revoke", "admin")
    assert [guest.send(shop).status for guest in guests] == [401, 401]

    wait_until(lambda: hurried.send(shop).status == 401, "the share's time is up")
    assert Browser(front).open(brief).status == 401
    assert host.json("share", "shop", "--list") == {"shares": []}

    # A lasting stack's data is kept, and the next one of that name has the same incarnation.
    link = host.run("share", "shop").stdout.strip()
    guest, incarnation = guest_of(front, link), host.stack("shop")["incarnation"]
    host.apply({"stacks/shop.yaml": None})
    host.apply({"stacks/shop.yaml": SHOP})
    assert host.stack("shop")["incarnation"] == incarnation
    assert guest.send(shop).status == Browser(front).open(link).status == 401


def test_a_persons_share_outlasts_their_session_but_not_their_right_to_make_it(
        make_paddock, front, github, scratch):
    people = GitHubPeople(github, scratch)
    logins = [people.add(name, "write") for name in ("kept", "removed", "demoted", "revoked")]
    console = people.console(front.console_url, [people.add("lead", "write")])
    host = make_paddock(**github.host_file(), **{**front.host_file(), "console": console},
                        interval="1h").start()
    host.apply({"stacks/shop.yaml": previewed("old", access="team")})
    github.open("change", {"stacks/shop.yaml": previewed("new", access="team")})
    host.sync()
    preview, shop = host.url("pr-1-shop", "api"), host.url("shop", "api")

    def share(person, *stacks):
        links = [person.post(f"/v1/stacks/{stack}/shares")["url"] for stack in stacks]
        person.delete("/v1/session")
        return links

    links = {login: share(people.sign_in(host, login), "pr-1-shop")[0] for login in logins}
    guests = {login: guest_of(front, link) for login, link in links.items()}
    leads = share(people.sign_in(host, "lead"), "pr-1-shop", "shop")
    linked = guest_of(front, *share(Client(host.socket, link_session(host)), "shop"))
    assert host.json("console", "--list") == {"sessions": []}

    host.run("console", "--revoke", "revoked")
    host.run("console", "--revoke", "link:unix:root")
    assert guests["revoked"].send(preview).status == linked.send(shop).status == 401
    people.permit("demoted", "read")
    host.sync()
    wait_until(lambda: guests["demoted"].send(preview).status == 401, "the demotion is seen")

    # A reconciler that cannot ask the forge neither trusts a share nor ends it.
    host.stop()
    people.remove("removed")
    people.permit("demoted", "write")
    host.configure(console={**console, "admins": []})
    github.faults.fail("repos/get", 500)
    host.start()
    for page in (guests["kept"].open(preview), Browser(front).open(links["kept"])):
        assert page.status == 503 and "cannot be checked" in page.text
        assert "Refresh" in page.headers and "Set-Cookie" not in page.headers
    github.faults.clear()

    host.restart()
    assert [Browser(front).open(link).status for link in (*links.values(), *leads)] == [
        200, 401, 401, 401, 200, 401]
    assert [guest.send(preview).status for guest in guests.values()] == [200, 401, 401, 401]
    assert {each["actor"] for each in host.json("share", "pr-1-shop", "--list")["shares"]} == {
        "user:kept", "user:lead"}


def test_a_link_at_a_domain_reaches_no_later_owner_and_ends_with_a_restore_of_the_host(
        make_paddock, front, restic):
    def shop(**keys):
        return {"access": "team", "services": {"web": web("the shop", **keys),
                                               "api": web("the api", 8001)}}

    host = make_paddock(**front.host_file(), backup=restic.config).start()
    host.apply({"stacks/shop.yaml": shop(domains=["shop.test", "www.shop.test"])})
    domain, usual = front.origin("shop.test"), front.url("shop", "web")
    link = host.run("share", "shop").stdout.strip()
    assert link.startswith(domain + "/")
    guest, other = guest_of(front, link), guest_of(front, link.replace(domain, usual))
    assert set(other.cookies) == {name_of(usual), name_of(front.url("shop", "api"))}
    assert set(guest.cookies) == {*other.cookies, "shop.test", "www.shop.test"}
    assert [guest.send(front.origin(name)).status for name in guest.cookies] == [200] * 4

    host.apply({"stacks/shop.yaml": shop(),
                "stacks/open.yaml": {"services": {"web": echo(domains=["shop.test"])}}})
    assert "paddock" not in guest.open(domain).text
    assert guest.open(link).status == 404

    host.run("backup", "run", "--host")
    assert guest.send(usual).status == 200
    shut_down(host)
    shutil.rmtree(host.data)
    host.run("backup", "restore", "--host", "--config", host.config_file)
    host.start().sync(status=1)
    front.root_certificate(host)
    assert host.json("share", "shop", "--list") == {"shares": []}
    assert guest.send(usual).status == guest.open(link.replace(domain, usual)).status == 401


def test_a_share_that_is_revoked_on_a_full_disk_does_not_come_back(
        scratch, repo, spawn, cleanup, front):
    size = 1 << 20
    host = OnOwnDisk(scratch / "a", repo, spawn, tmpfs(size), "data/keys", **front.host_file())
    cleanup.callback(host.close)
    host.start().apply({"stacks/shop.yaml": SHOP})
    share = host.json("share", "shop")
    host.fill_up(size)
    host.run("share", "shop", "--revoke", share["id"])
    host.kill()
    host.filler.unlink()

    host.start().sync()
    assert front.fetch(share["url"]).status == 401


def test_who_may_share_and_what_cannot_be_shared(host):
    host.apply({"stacks/open.yaml": {"services": {"web": web()}},
                "stacks/quiet.yaml": {"ttl": "1h", "services": {"worker": idle()}}})
    for role in ("agent", "developer"):
        owner = Client(host.socket).install(host.key(role, "--role", role, "--parent", "shop"))
        if role == "agent":
            owner.post("/v1/stacks", parent="shop", name="mine")
        for method in ("POST", "GET", "DELETE"):
            owner.send(method, "/v1/stacks/mine/shares", 403)
    for role in ("viewer", "developer"):
        Client(host.socket, link_session(host, role)).post("/v1/stacks/shop/shares", 403)
    admin = Client(host.socket, link_session(host, "admin"))
    for _ in range(20):
        admin.post("/v1/stacks/mine/shares")

    for arguments, status, said in [
        (["mine"], 1, "already has 20 shares"), (["open"], 1, "is public"),
        (["quiet"], 1, "publishes nothing"), (["absent"], 1, "absent"),
        (["shop", "--service", "db"], 1, "publishes no service 'db'"),
        (["shop", "--ttl", "8d"], 2, "from 1s to 7d"),
        (["shop", "--list", "--ttl", "1h"], 2, "no other"),
    ]:
        assert said in host.run("share", *arguments, status=status).stderr

    # A share that cannot be stored is not handed out, and the trail says so.
    stored = host.data / "keys/shares.json"
    stored.unlink()
    stored.mkdir()
    assert host.run("share", "shop", status=1).stdout == ""
    stored.rmdir()
    host.sync()
    assert host.actions("shop")[-2:] == ["share ok", "share failed"]
    assert host.json("share", "shop", "--list") == {"shares": []}

    host.configure(front=None, console=None)
    assert "add 'front'" in host.restart().run("share", "shop", status=1).stderr
