"""What the API tells of a stack beyond its phase: where it comes from, its grants and its use."""
import urllib.parse

import pytest

from harness import fetch, free_port, idle, previewed, wait_until
from harness.api import Client
from harness.applications import application, site
from harness.gitea import OWNER, basic

CONSOLE = "https://paddock.example.test"


def members(stack, *keys):
    return tuple(stack[key] for key in keys)


def test_a_preview_links_to_gitea_and_its_comment_to_the_console(gitea, make_paddock):
    host = make_paddock(**gitea.host_file(), console={"url": CONSOLE},
                        listen=f"127.0.0.1:{free_port()}").start()
    file, page = "stacks/50% #1.yaml", gitea.url.removesuffix(".git")
    host.apply({file: previewed("old", name="shop")})
    number = gitea.open("change", {file: previewed("new", name="shop", verify={"v": "false"})})
    host.sync(status=None)

    shop, preview, head = host.stack("shop"), host.stack("pr-1-shop"), gitea.head("change")
    assert host.status()["repo_url"] == page
    assert members(shop, "origin", "temporary", "file", "title", "access", "pull_request_url") == (
        "main", False, file, None, None, None)
    assert shop["file_url"] == f"{page}/src/branch/main/stacks/50%25%20%231.yaml"
    assert members(preview, "origin", "temporary", "title", "file_url") == (
        "pull_request", True, "change", f"{page}/src/commit/{head}/stacks/50%25%20%231.yaml")
    assert preview["pull_request_url"] == gitea.pull(number)["html_url"]
    # Gitea gives a token a file's bytes, at the path of its page with one word changed.
    signed_in = {"Authorization": basic(OWNER, gitea.server.tokens[OWNER])}
    for stack, text in ((shop, "old"), (preview, "new")):
        path = urllib.parse.urlsplit(stack["file_url"]).path.replace("/src/", "/raw/")
        assert text in fetch(gitea.server.url, path, headers=signed_in).text

    details = f"{CONSOLE}/stacks/pr-1-shop"
    assert f"**failed** ([details and logs](<{details}>))" in gitea.wait_for_comment(
        number, "**failed**")["body"]
    assert gitea.wait_for_status(head, "failure")["target_url"] == details
    assert f"\nconsole: {details}\n" in host.run("status", "pr-1-shop").stdout

    before = host.actions()
    gitea.edit(number, title="<b>\x1b[2J" + "é" * 200)
    host.sync("shop")
    assert host.stack("pr-1-shop")["title"] == "<b>\\x1b[2J" + "é" * 143 + "..."

    newest = Client(host.socket).get("/v1/audit", stack="pr-1-shop", limit=1)["entries"][0]
    assert members(newest, "url", "source_url") == (
        f"{page}/commit/{newest['commit']}", f"{page}/commit/{head}")
    assert host.actions() == before

    key = Client(host.socket).install(host.key("reader", "--role", "viewer"))
    assert page not in key.send("GET", "/v1/stacks", 200).text

    gitea.protect("paddock/audit/*")
    host.run("pause", "shop")
    assert Client(host.socket).get("/v1/audit", limit=1)["entries"][0]["url"] is None


def test_github_has_other_urls_and_each_repo_its_own(github, scratch, make_paddock):
    api = github.add_repository("api", application(scratch, "api"))
    host = make_paddock(**github.host_file(), repos={"api": api.url},
                        listen=f"127.0.0.1:{free_port()}").start()
    main = host.apply({"stacks/shop.yaml": {**site("api"), "children": {"max": 5}}})
    number = api.open("change", {"index.html": "two"})
    host.sync()

    page = github.url.removesuffix(".git")
    (preview,) = [stack for stack in host.stacks().values() if stack["pull_request"]]
    assert host.stack("shop")["file_url"] == f"{page}/blob/main/stacks/shop.yaml"
    assert members(preview, "file_url", "pull_request_url") == (
        f"{page}/blob/{main}/stacks/shop.yaml", f"{api.url.removesuffix('.git')}/pull/{number}")
    # Only `console.url` is known to be an address for others.
    assert preview["console_url"] == f"http://{host.config['listen']}/stacks/{preview['name']}"
    assert "/stacks/" not in api.wait_for_comment(number, "**ready**")["body"]


@pytest.fixture
def host(make_paddock):
    paddock = make_paddock(listen=f"127.0.0.1:{free_port()}", children={"max": 1})
    (paddock.failpoints.directory / "usage.interval-ms").write_text("500")
    return paddock.start()


def test_a_child_shows_its_origin_and_only_the_grants_that_it_still_has(host):
    root = Client(host.socket)

    def grants(stack):
        return {(each["kind"], each["value"])
                for each in root.get(f"/v1/stacks/{stack}/grants")["grants"]}

    shared = {"egress": ["api.example.test:443"], "state": True, "propose": True, "root": True}
    keys = {"secrets": {"KEY": "generate"}, "egress": shared["egress"], "source": "app"}
    host.repo.write({"app/text": "old"})
    host.declare("shop", {"w": idle(user="root")}, control=True, children=shared, **keys)
    root.post("/v1/stacks", parent="shop", name="child", checkout=True,
              spec="egress: [api.example.test:443]")
    root.post("/v1/stacks/child/fork", name="fork")
    root.post("/v1/stacks", name="alone", spec="services: {w: {command: sleep infinity}}")

    stacks = host.restart().stacks()
    shown = "origin", "requested_by", "fork_of", "file", "file_url", "run"
    assert [members(stacks[name], *shown) for name in ("child", "fork", "alone")] == [
        ("request", "unix:root", None, "stacks/shop.yaml", None, None),
        ("request", "unix:root", "child", "stacks/shop.yaml", None, None),
        ("request", "unix:root", None, "requests/alone.yaml", None, None)]

    host.sync()
    common = {("egress", "api.example.test:443"), ("secret", "KEY (generate)"),
              ("root", "service w")}
    assert grants("shop") == common | {("control", "its own status, logs, services and checks")}
    withdrawn = {("egress", "api.example.test:443"), ("propose", "the commits of its checkout"),
                 ("root", "any command")}
    assert grants("child") >= common | withdrawn | {("state", "all of /state of shop")}
    before = grants("child")
    host.declare("shop", {"w": idle(user="root")}, control=True, children={"state": True}, **keys)
    assert grants("child") == before - withdrawn
    assert grants("alone") == set()
    root.get("/v1/stacks/absent/grants", 404)
    root.install(host.key("reader", "--role", "viewer")).get("/v1/stacks/shop/grants", 403)


def test_use_is_sampled_unasked_as_a_rate_and_ends_with_its_incarnation(host):
    root = Client(host.socket)

    def samples():
        return root.get("/v1/stacks/busy/usage")["samples"]

    def request(service):
        spec = f"capacity: {{cpu: 0.25}}\nservices: {{w: {service}}}"
        return root.post("/v1/stacks", name="busy", spec=spec)["stacks"][0]["capacity"]

    assert request("{command: 'while :; do :; done'}")["cpu"]["cap"] == 0.25
    wait_until(lambda: host.stack("busy")["capacity"]["cpu"]["used"] > 0.6, "it has run a while")
    first, *later = samples()
    assert first["cpu"] is None and later[-1]["memory"] > 0 < later[-1]["tasks"]
    assert 0 < max(each["cpu"] or 0 for each in later) < 0.5

    root.delete("/v1/stacks/busy")
    root.get("/v1/stacks/busy/usage", 404)
    request("{command: sleep infinity}")
    assert all(each["time"] >= later[-1]["time"] for each in samples())
