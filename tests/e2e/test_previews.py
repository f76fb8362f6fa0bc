"""Previews, with branches below preview/ standing for pull requests."""
import re
import signal

from harness import idle, store, web

SHOP = "stacks/shop.yaml"
PREVIEW = "pr-x-shop"


def shop(text="main", **keys):
    return {"source": "app", "services": {"api": web(text)}, "children": {}, **keys}


def propose(paddock, files, branch="x", status=0):
    """Adds a commit to the branch, which starts from main, and syncs."""
    repo, name = paddock.repo, f"preview/{branch}"
    repo.git("switch", "-q", *([] if repo.git("branch", "--list", name) else ["-c"]), name)
    head = repo.merge(files)
    repo.git("switch", "-q", "main")
    paddock.sync(status=status)
    return head


def recorded_memory(paddock):
    record = paddock.repo.remote_git("show", f"{paddock.audit_branch}:stacks/{PREVIEW}.json")
    return re.search(r'"memory": "(\w+)"', record)[1]


def test_a_preview_runs_on_a_copy_of_the_data_until_it_is_merged(paddock):
    def spec(text):
        return shop(services={"api": web(text), "db": store()},
                    children={"state": True, "defaults": {"env": {"MODE": "preview"}}})

    paddock.apply({SHOP: spec("main"), "app/code": "one"})
    paddock.shell("shop", "echo real >/state/rows")

    head = propose(paddock, {SHOP: spec("first")})
    preview = paddock.stack(PREVIEW)
    assert (preview["parent"], preview["branch"]) == ("shop", "preview/x")
    assert preview["revision"] == head and preview["expires"]
    assert f"{PREVIEW} is up to date at {head[:7]}" in paddock.sync().stdout
    assert [paddock.get(name, "api") for name in ("shop", PREVIEW)] == ["main", "first"]
    script = "echo $MODE; cat /state/rows; echo trial >>/state/rows"
    assert paddock.shell(PREVIEW, script) == "preview\nreal\n"
    url, pids = paddock.url(PREVIEW, "api"), paddock.pids(PREVIEW)

    propose(paddock, {SHOP: spec("second"), "app/code": "two"})
    assert paddock.get(PREVIEW, "api") == "second"
    assert paddock.shell(PREVIEW, "cat /state/rows /src/code") == "real\ntrial\ntwo"
    assert (paddock.url(PREVIEW, "api"), paddock.pids(PREVIEW)["db"]) == (url, pids["db"])

    paddock.repo.git("merge", "-q", "--no-ff", "--no-edit", "preview/x")
    paddock.apply()
    assert list(paddock.stacks()) == ["shop"]
    assert paddock.get("shop", "api") == "second"
    assert paddock.shell("shop", "cat /state/rows") == "real\n"
    assert {entry["Branch"] for entry in paddock.audit(PREVIEW)} == {"preview/x"}


def test_a_preview_keeps_its_data_if_one_fetch_merges_its_head_and_brings_another(paddock, repo):
    paddock.apply({SHOP: shop(), "app/code": "main"})
    merged = propose(paddock, {"app/code": "one"})
    paddock.shell(PREVIEW, "echo trial >/state/rows")
    repo.git("switch", "-q", "preview/x")
    repo.commit({"app/code": "two"})

    paddock.daemon.send_signal(signal.SIGSTOP)
    try:
        repo.git("push", "-q", "origin", "preview/x", f"{merged}:refs/heads/main")
    finally:
        paddock.daemon.send_signal(signal.SIGCONT)
    paddock.sync()

    assert paddock.shell(PREVIEW, "cat /state/rows /src/code") == "trial\ntwo"


def test_any_branch_name_gets_its_own_preview_until_it_is_deleted(paddock):
    paddock.apply({SHOP: shop(), "app/code": "main"})
    branches = ["Fix/cart", "fix-cart", "größe_$(id)'" + "x" * 80]
    for branch in branches:
        propose(paddock, {"app/code": branch}, branch)
    paddock.restart().sync()
    previews = {stack["branch"]: name for name, stack in paddock.stacks().items()}
    assert [paddock.shell(previews[f"preview/{branch}"], "cat /src/code")
            for branch in branches] == branches

    paddock.repo.git("push", "-q", "origin", *(f":preview/{branch}" for branch in branches))
    paddock.sync()
    assert list(paddock.stacks()) == ["shop"]


def test_a_branch_that_helps_itself_gains_nothing(make_paddock, scratch):
    secrets = scratch / "secrets"
    for name in ("shop/KEY", "shop/children/KEY", "bank/children/KEY", "pr-x-new/KEY"):
        (secrets / name).parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        (secrets / name).touch(0o600)
        (secrets / name).write_text("withheld")
    paddock = make_paddock(secrets_dir=str(secrets), children={"max_ttl": "1h"}).start()
    bank = {"services": {"w": idle()}, "children": {"state": True, "secrets": ["KEY"]}}
    paddock.apply({SHOP: shop(), "app/code": "", "stacks/bank.yaml": bank,
                   "stacks/kid.yaml": {"parent": "shop"}})
    for name in ("shop", "bank"):
        paddock.shell(name, "touch /state/rows")

    greedy = {"secrets": {"KEY": "host"}, "egress": ["service.test:443"]}
    raised = {"state": True, "secrets": ["KEY"], "egress": ["service.test:443"]}
    propose(paddock, {
        SHOP: shop(**greedy, children=raised),
        "stacks/kid.yaml": {"parent": "bank", "secrets": {"KEY": "host"}},
        "stacks/new.yaml": {"services": {"w": idle()}, **greedy},
    })
    for name, parent in ((PREVIEW, "shop"), ("pr-x-kid", "shop"), ("pr-x-new", None)):
        assert paddock.stack(name)["parent"] == parent and paddock.stack(name)["expires"]
        assert paddock.shell(name, "echo ${KEY-no} ${HTTPS_PROXY-no}; ls /state") == "no no\n"


def test_renaming_a_stack_or_relabelling_a_secret_gains_nothing(make_paddock):
    def plain(**keys):
        return {"services": {"w": idle()}, **keys}

    paddock = make_paddock(children={"max_ttl": "1h"}).start()
    paddock.apply({
        SHOP: plain(secrets={"KEY": "generate"}, children={"state": True}),
        "stacks/bank.yaml": plain(children={}),
        "stacks/vault.yaml": plain(),
        "stacks/attic.yaml": plain(),
        "stacks/cellar.yaml": plain(),
    })
    for name in paddock.stacks():
        paddock.shell(name, f"touch /state/{name}")
    paddock.apply({"stacks/attic.yaml": None})
    before = {name: paddock.pids(name) for name in paddock.stacks()}

    propose(paddock, {
        SHOP: plain(secrets={"KEY": "state"}, renamed_from="cellar"), "stacks/cellar.yaml": None,
        "stacks/a.yaml": plain(renamed_from="bank", children={"state": True}),
        "stacks/bank.yaml": None,
        "stacks/b.yaml": plain(renamed_from="vault"), "stacks/vault.yaml": None,
        "stacks/c.yaml": plain(renamed_from="attic"),
    })
    found = {name: (stack["parent"], paddock.shell(name, "ls /state"))
             for name, stack in paddock.stacks().items() if stack["branch"]}
    assert found == {PREVIEW: ("shop", "shop\n"), "pr-x-a": ("bank", ""), "pr-x-c": (None, "")}
    assert paddock.shell(PREVIEW, "echo $KEY") != paddock.shell("shop", "echo $KEY")
    assert {name: paddock.pids(name) for name in before} == before

    paddock.repo.git("push", "-q", "origin", ":preview/x")
    paddock.apply({"stacks/attic.yaml": plain()})
    for name in (*before, "attic"):
        assert paddock.shell(name, "ls /state") == f"{name}\n"


def test_a_merge_leaves_a_preview_alone_but_a_tighter_limit_applies(paddock):
    def spec(mode, **children):
        return shop(capacity={"memory": "256M"},
                    children={"defaults": {"env": {"MODE": mode}}, **children})

    paddock.apply({SHOP: spec("old"), "app/code": "main"})
    propose(paddock, {"app/code": "branch"})
    paddock.shell(PREVIEW, "echo edited >/src/code")
    pids = paddock.pids(PREVIEW)
    assert recorded_memory(paddock) == "256M"

    paddock.apply({SHOP: spec("new", capacity={"memory": "128M"}), "app/code": "conflicting"})
    assert recorded_memory(paddock) == "128M"
    assert paddock.shell(PREVIEW, "echo $MODE; cat /src/code") == "old\nedited\n"
    assert paddock.pids(PREVIEW) == pids

    paddock.apply({SHOP: shop(children=None)})
    assert list(paddock.stacks()) == ["shop"]


def test_an_invalid_head_leaves_the_preview_running(paddock):
    paddock.apply({SHOP: shop(), "app/code": ""})
    head = propose(paddock, {SHOP: shop("valid")})
    pids = paddock.pids(PREVIEW)

    propose(paddock, {SHOP: "services: ["}, status=None)
    assert (paddock.stack(PREVIEW)["revision"], paddock.pids(PREVIEW)) == (head, pids)
    assert paddock.status()["errors"] == []

    propose(paddock, {SHOP: shop("mended")})
    assert paddock.get(PREVIEW, "api") == "mended"


def test_an_expired_preview_returns_with_a_new_head(paddock):
    paddock.apply({SHOP: shop(children={"max_ttl": "2s"}), "app/code": ""})
    propose(paddock, {SHOP: shop("branch")}, status=None)
    paddock.wait_for_phase(PREVIEW, "expired")

    paddock.apply({SHOP: shop()})
    assert paddock.phase(PREVIEW) == "expired"

    propose(paddock, {"README": "no stack uses this"})
    assert paddock.get(PREVIEW, "api") == "branch"
