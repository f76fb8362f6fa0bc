"""Room that is taken away, and executors that children must not use up."""
from harness import idle, wait_until

SHOP = "stacks/shop.yaml"


def shop(most):
    return {"services": {"api": idle()}, "children": {"max": most}}


def phases(paddock):
    return {name: stack["phase"] for name, stack in paddock.stacks().items()}


def test_when_children_max_is_lowered_the_newest_stop_and_wait_with_their_data(paddock):
    paddock.apply({SHOP: shop(3)})
    for name in ("zoe", "bob", "ann"):
        paddock.run("up", "--parent", "shop", "--name", name)
        paddock.shell(name, f"echo {name} >/state/name")
    pids = paddock.pids("zoe")

    paddock.apply({SHOP: shop(1)})

    assert phases(paddock) == {"shop": "ready", "zoe": "ready", "bob": "waiting", "ann": "waiting"}
    assert paddock.pids("zoe") == pids
    assert not [unit for unit in paddock.host.units() if "bob" in unit or "ann" in unit]
    assert "children.max is 1" in paddock.exec("ann", "true", status=None).stderr
    paddock.run("renew", "ann", status=None)
    assert paddock.actions("ann")[-1] == "renew ok"

    paddock.run("shutdown")
    paddock.daemon.wait()
    paddock.start().run("down", "zoe")
    paddock.sync()
    assert phases(paddock) == {"shop": "ready", "bob": "ready", "ann": "waiting"}
    paddock.apply({SHOP: shop(2)})
    assert [paddock.shell(name, "cat /state/name") for name in ("bob", "ann")] == ["bob\n", "ann\n"]


def test_when_the_hosts_max_is_lowered_children_stop_before_lasting_stacks(paddock):
    paddock.apply({SHOP: shop(3), "stacks/kid.yaml": {"parent": "shop"}})
    paddock.declare("blog", {"api": idle()})

    paddock.configure(limits={"max": 2})
    paddock.restart().sync()
    assert phases(paddock) == {"shop": "ready", "blog": "ready", "kid": "waiting"}

    paddock.configure(limits={"max": 1})
    paddock.restart().sync()
    assert phases(paddock) == {"shop": "ready", "blog": "waiting", "kid": "waiting"}


def test_a_declared_child_stops_when_its_parent_allows_no_children_any_more(paddock):
    paddock.apply({SHOP: shop(3), "stacks/kid.yaml": {"parent": "shop"}})

    paddock.declare("shop", {"api": idle()}, status=1)

    assert paddock.phase("kid") == "waiting" and paddock.pids("kid") == {"api": []}


def test_a_lasting_stack_is_repaired_while_children_hold_all_of_their_executors(paddock):
    job = {"type": "job", "command": ["sleep", "infinity"]}
    paddock.apply({SHOP: shop(20)})
    paddock.repo.merge({"stacks/kid.yaml": {"parent": "shop", "slices": 17,
                                            "services": {"api": None, "long": job}}})
    wait_until(lambda: sum(stack["activity"] == "waiting for long"
                           for stack in paddock.stacks().values()) == 16, "16 children are busy")
    api = paddock.services("shop")["api"]

    paddock.host.systemctl("stop", *api["units"])

    wait_until(lambda: paddock.pids("shop")["api"] not in ([], api["pids"]), "it runs again")
    paddock.wait_for_phase("shop", "ready")
    assert paddock.stack("kid-9")["reason"] == "queued"

    # The failed release has a `ttl`, but the one that the rollback returns to is lasting.
    paddock.repo.merge({SHOP: {**shop(20), "ttl": "1000h", "verify": {"never": "false"}}})
    wait_until(lambda: "rollback shop: ok" in paddock.log(), "it is rolled back")


def test_room_that_a_rename_frees_goes_to_the_new_name_and_not_to_a_child(paddock):
    blog = {"services": {"api": idle()}}
    paddock.apply({SHOP: shop(3), "stacks/kid.yaml": {"parent": "shop"}, "stacks/blog.yaml": blog})
    paddock.configure(limits={"max": 2})
    paddock.restart().sync()

    paddock.apply({"stacks/blog.yaml": None, "stacks/news.yaml": {**blog, "renamed_from": "blog"}})

    assert phases(paddock) == {"shop": "ready", "news": "ready", "kid": "waiting"}


def test_a_plan_between_commits_tells_only_of_the_stops_that_the_change_causes(paddock, repo):
    before = repo.commit({SHOP: shop(2), "stacks/kid.yaml": {"parent": "shop", "slices": 3}})
    repo.commit({SHOP: shop(1)})

    plan = paddock.json("plan", "--from", before)

    assert [stack["name"] for stack in plan["stacks"] if stack["action"] == "restrict"] == ["kid-2"]


def test_the_slices_of_a_preview_wait_with_their_data_too(paddock, repo):
    paddock.apply({SHOP: shop(2)})
    repo.git("switch", "-q", "-c", "preview/x")
    repo.merge({"stacks/kid.yaml": {"parent": "shop", "slices": 3}})
    repo.git("switch", "-q", "main")
    paddock.sync()
    paddock.shell("pr-x-kid-2", "echo mine >/state/rows")
    repo.git("switch", "-q", "-c", "fewer")
    repo.merge({SHOP: shop(1)})
    repo.git("switch", "-q", "main")
    assert "stack pr-x-kid-2: restrict (shop has all" in paddock.run("plan", "fewer").stdout

    paddock.apply({SHOP: shop(1)})
    assert phases(paddock) == {"shop": "ready", "pr-x-kid-1": "ready", "pr-x-kid-2": "waiting"}
    assert paddock.json("plan")["unchanged"] == ["pr-x-kid-1", "shop"]

    paddock.apply({SHOP: shop(2)})
    assert paddock.shell("pr-x-kid-2", "cat /state/rows") == "mine\n"
