"""`paddock plan` says what the loop would do, also to requests, runs and previews."""
import pytest

from harness import idle, wait_until

SHOP = "stacks/shop.yaml"


def shop(**keys):
    return {"source": "app", "services": {"w": idle()}, "children": {}, **keys}


def push_branch(repo, name, files, start="main"):
    repo.git("switch", "-q", "-c", name, start)
    head = repo.merge(files)
    repo.git("switch", "-q", "main")
    return head


def planned(host, *revision, **options):
    return {stack["name"]: stack["action"]
            for stack in host.json("plan", *revision, **options)["stacks"]}


def make_main(host, branch, status=0):
    """Returns the first action on each stack, past those that only lead up to a removal."""
    seen = len(host.audit())
    host.repo.git("push", "-q", "--force", "origin", f"{branch}:main")
    host.sync(status=status)
    return {entry["Stack"]: entry["Action"] for entry in reversed(host.audit()[seen:])
            if entry["Stack"] and entry["Action"] not in ("withdraw", "restrict")}


@pytest.fixture
def host(paddock):
    paddock.apply({SHOP: shop(), "app/code": "one",
                   "stacks/blog.yaml": {"services": {"w": idle()}}})
    push_branch(paddock.repo, "preview/x", {"app/code": "two"})
    paddock.run("up", "-", input="{parent: shop, name: try, slices: 2}")
    paddock.sync()
    return paddock


def test_what_stands_is_unchanged_with_and_without_a_revision(host):
    host.apply({"workflows/w.yaml": {"stack": {"parent": "shop"}, "max_turns": 1,
                                     "personas": [{"name": "qa", "command": "sleep infinity"}]}})
    run = host.json("workflow", "run", "w", "--task", "Wait", "--no-wait")
    wait_until(lambda: host.sync() and "turn started" in host.actions(), "the turn has begun")
    push_branch(host.repo, "notes", {"README": "words"})
    actions = host.actions()

    for revision in ([], ["main"], ["notes"]):
        plan = host.json("plan", *revision)
        assert plan["stacks"] == []
        assert plan["unchanged"] == ["blog", "pr-x-shop", run["stack"], "shop", "try-1", "try-2"]

    host.sync()
    assert host.actions() == actions


def test_a_commit_that_allows_no_children_ends_requests_and_previews(host):
    push_branch(host.repo, "closed", {SHOP: shop(children=None)})

    plan = planned(host, "closed")

    assert plan == {"shop": "update", **dict.fromkeys(["pr-x-shop", "try-1", "try-2"], "destroy")}
    host.sync()
    assert len(host.stacks()) == 5
    assert make_main(host, "closed") == plan


def test_merging_a_preview_ends_it_and_one_that_was_not_seen_yet_starts(host):
    assert planned(host, "preview/x") == {"shop": "update", "pr-x-shop": "destroy"}

    host.stop()
    host.configure(interval="1h", repo=f"file://{host.repo.remote}")
    host.start().sync()
    push_branch(host.repo, "preview/y", {"app/code": "three"})

    plan = host.json("plan")
    assert "pr-y-shop" in [stack["name"] for stack in plan["stacks"]] + plan["unchanged"]


def test_a_name_that_a_request_holds_is_an_error(host):
    push_branch(host.repo, "rival", {"stacks/try-2.yaml": {"services": {"other": idle()}}})

    plan = host.json("plan", "rival", status=1)

    assert plan["stacks"] == []
    assert "already taken by a request" in plan["errors"][0]["message"]
    assert "all slices" in plan["errors"][0]["hint"]
    assert make_main(host, "rival", status=1) == {}


def test_a_removal_by_rewritten_history_is_held(host):
    host.repo.git("switch", "-q", "-c", "rewritten")
    host.repo.git("rm", "-q", "stacks/blog.yaml")
    host.repo.git("commit", "-q", "--amend", "-m", "Begin otherwise")
    host.repo.git("push", "-q", "origin", "rewritten")

    (blog,) = [each for each in host.json("plan", "rewritten")["stacks"] if each["name"] == "blog"]

    assert make_main(host, "rewritten", status=1)["blog"] == "hold"
    assert blog["waits"].startswith("held until 'paddock confirm blog': history was rewritten")
    assert blog["waits"].split(": ", 1)[1] in host.stack("blog")["reason"]


def test_a_pull_request_keeps_its_preview_unless_the_commit_merges_it(github, make_paddock):
    host = make_paddock(**github.host_file()).start()
    host.apply({SHOP: shop(), "app/code": "one"})
    github.open("change", {"app/code": "two"})
    assert planned(host) == {"pr-1-shop": "provision"}
    host.sync()

    assert host.json("plan")["unchanged"] == ["pr-1-shop", "shop"]
    assert planned(host, "change") == {"shop": "update", "pr-1-shop": "destroy"}
