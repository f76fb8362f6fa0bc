"""Forks and resets of children, on both kinds of storage."""
import pytest

from harness import idle, images, wait_until
from harness.api import Client
from harness.bank import bank, sql, start_load, transactions
from harness.stack_files import shut_down

COUNTED = {"state": True, "on_clone": "echo clone >>/state/runs"}


@pytest.fixture
def paddock(make_paddock, storage):
    return make_paddock(storage=storage).start()


def up(paddock, name, parent="shop"):
    paddock.run("up", "--parent", parent, "--name", name)


def copies(paddock):
    data = paddock.host.path(paddock.data)
    return [*data.glob("copies/*"), *data.glob("pool/copies/*")]


def test_three_forks_of_a_database_under_load_are_whole_and_outlive_their_origin(paddock, spawn):
    paddock.apply({"stacks/bank.yaml": bank(children={"state": True, "max": 4})})
    up(paddock, "origin", "bank")
    start_load(paddock, spawn, "origin")
    before = transactions(paddock, "origin")

    forks = paddock.run("fork", "origin", "--name", "try", "--count", "3").stdout.split()

    assert forks == ["try-1", "try-2", "try-3"]
    secrets = [paddock.shell(stack, "echo $PASSWORD $ROOT $SESSION").split()
               for stack in ("origin", *forks)]
    assert [len(set(values)) for values in zip(*secrets)] == [1, 4, 4]
    for fork in forks:
        sql(paddock, fork, f"create table mine as select '{fork}' as name")
    paddock.run("down", "origin")
    paddock.run("snapshot", "bank")
    wait_until(lambda: not copies(paddock), "the origin's copy is gone")
    shut_down(paddock)
    paddock.start().sync()
    assert [sql(paddock, fork, "table mine") for fork in forks] == forks
    counts = {transactions(paddock, fork) for fork in forks}
    assert len(counts) == 1 and counts.pop() >= before
    assert transactions(paddock, "bank") == 0


def test_a_fork_of_a_preview_has_its_spec_and_files_and_repeats_nothing(paddock, registry):
    image = registry.push("site:1", images.busybox())
    spec = {"source": "app", "children": COUNTED, "env": {"GONE": "1"}, "services": {
        "app": idle(init="echo init >>/state/runs"), "extra": idle(), "site": idle(image=image),
        "migrate": {"type": "job", "command": "echo job >>/state/runs"}}}
    paddock.apply({"stacks/shop.yaml": spec, "app/page": "main\n"})
    del spec["services"]["extra"]
    spec["env"] = {"TEXT": "é \U0001f40e $${HOME}"}
    paddock.repo.git("switch", "-qc", "preview/new")
    paddock.repo.commit({"stacks/shop.yaml": spec, "app/page": "new\n"})
    paddock.repo.git("push", "-q", "origin", "HEAD")
    paddock.sync()
    paddock.shell("pr-new-shop", "echo edited >>/src/page; echo home >~/note")
    paddock.shell("pr-new-shop", "echo root >/bin/note", service="site")
    look = 'cat /state/runs /src/page ~/note; echo "$TEXT $GONE"'

    [fork] = paddock.run("fork", "pr-new-shop").stdout.split()
    [second] = paddock.run("fork", fork).stdout.split()

    for stack in (fork, second):
        assert paddock.shell(stack, look) == paddock.shell("pr-new-shop", look)
        assert paddock.shell(stack, "cat /bin/note; touch /bin/note", service="site") == "root\n"
        assert list(paddock.services(stack)) == ["app", "migrate", "site"]
        assert paddock.shell(stack, 'find /state /src ~ ! -uid "$(id -u)"') == ""
    assert "+edited" in paddock.run("diff", second).stdout


def test_a_fork_belongs_to_its_origins_owner_and_needs_room(paddock):
    paddock.declare("shop", {"app": idle()}, children={"max": 3})
    root = Client(paddock.socket)
    owner, other = (root.install(paddock.key(name, "--parent", "shop")) for name in "ab")
    owner.post("/v1/stacks", parent="shop", name="origin")

    other.post("/v1/stacks/origin/fork", 403)
    assert "only 2 of 3" in owner.post("/v1/stacks/origin/fork", 409, count=3)["error"]
    assert "already taken" in owner.post("/v1/stacks/origin/fork", 409, name="shop")["error"]
    assert "reserved" in owner.post("/v1/stacks/origin/fork", 409, name="pr-1")["error"]
    owner.post("/v1/stacks/origin/fork", 400, count=0)
    assert "only a child" in root.post("/v1/stacks/shop/fork", 409)["error"]
    assert "only a child" in root.post("/v1/stacks/shop/reset", 409)["error"]
    owner.post("/v1/stacks/origin/fork", name="own")
    root.post("/v1/stacks/origin/fork", name="given")

    assert "children.max is 3" in owner.post("/v1/stacks/origin/fork", 409)["error"]
    assert [stack["name"] for stack in owner.get("/v1/stacks")["stacks"]] == [
        "given", "origin", "own"]
    assert other.get("/v1/stacks")["stacks"] == []
    wait_until(lambda: not copies(paddock), "no copy is left")


def test_a_fork_loses_what_its_parent_no_longer_grants(make_paddock, storage, scratch):
    (scratch / "secrets/shop/children").mkdir(parents=True)
    (scratch / "secrets/shop/children/KEY").write_text("granted")
    paddock = make_paddock(storage=storage, secrets_dir=str(scratch / "secrets")).start()
    paddock.declare("shop", {"app": idle()}, children={"secrets": ["KEY"]})
    paddock.run("up", "-", input="{name: origin, parent: shop, secrets: {KEY: host}}")
    paddock.run("fork", "origin", "--name", "fork")
    paddock.run("checkpoint", "fork", "with-key")
    assert paddock.shell("fork", "echo $KEY") == "granted\n"

    paddock.declare("shop", {"app": idle()}, children={"max": 5})
    paddock.run("restore", "fork", "with-key")

    assert paddock.shell("fork", "echo $KEY; ls /run/paddock/secrets") == "\n"


def test_forks_and_resets_do_not_add_up_to_more_than_the_cap(paddock):
    paddock.repo.write({"app/page": "main\n"})
    paddock.declare("shop", {"app": idle()}, source="app", children={"capacity": {"disk": "48M"}})
    up(paddock, "first")
    paddock.shell("first", "head -c 30M /dev/urandom >/src/first")
    paddock.run("fork", "first", "--name", "second")
    paddock.run("down", "first")

    paddock.shell("second", "head -c 30M /dev/urandom >/state/second", status=1)
    paddock.run("reset", "second")
    paddock.shell("second", "test -s /src/first")
    paddock.shell("second", "head -c 30M /dev/urandom >/state/second", status=1)


def test_a_reset_has_the_parents_present_data_and_keeps_name_src_and_checkpoints(paddock):
    paddock.repo.write({"app/page": "main\n"})
    paddock.declare("shop", {"app": idle(init="echo old >/state/note")}, source="app",
                    children={**COUNTED, "capacity": {"disk": "32M"}})
    up(paddock, "kid")
    paddock.shell("kid", "echo edited >/src/page; touch /state/own ~/own")
    paddock.run("checkpoint", "kid", "before")
    paddock.shell("kid", "head -c 40M /dev/urandom >/state/filler", status=1)
    paddock.shell("shop", "echo new >/state/note")
    look = "cat /src/page /state/note /state/runs; ls /state ~"

    paddock.run("reset", "kid")

    assert paddock.shell("kid", look).split() == [
        "edited", "new", "clone", "/home/paddock:", "/state:", "note", "runs"]
    paddock.shell("kid", "head -c 10M /dev/urandom >/state/room && rm /state/room")
    paddock.run("snapshot", "shop")
    paddock.run("sweep")
    paddock.run("restore", "kid", "before")
    assert paddock.shell("kid", "cat /state/note /state/own ~/own") == "old\n"
    assert "reset ok" in paddock.actions("kid")


def test_a_key_cannot_make_the_parent_take_one_snapshot_after_another(paddock):
    paddock.declare("shop", {"app": idle()}, children={"state": True})
    owner = Client(paddock.socket).install(paddock.key("agent", "--parent", "shop"))
    owner.post("/v1/stacks", parent="shop", name="kid")

    for _ in range(2):
        owner.post("/v1/stacks/kid/reset")

    assert paddock.actions("kid").count("reset ok") == 2
    assert paddock.actions("shop").count("snapshot ok") == 1


@pytest.mark.parametrize("shared, left", [(["public"], "public\n"), (False, "")])
def test_no_fork_gets_data_that_the_parent_has_stopped_sharing(paddock, shared, left):
    services = {"app": idle()}
    paddock.declare("shop", services, children={"state": True})
    paddock.shell("shop", "mkdir /state/public /state/private")
    up(paddock, "kid")
    paddock.run("checkpoint", "kid", "wide")
    paddock.declare("shop", services, children={"state": shared, "max": 5})

    assert "other data than 'children.state'" in paddock.run("fork", "kid", status=1).stderr

    paddock.run("reset", "kid")
    paddock.run("fork", "kid", "--name", "fork")
    assert paddock.shell("fork", "ls /state") == left
    paddock.run("restore", "kid", "wide")
    assert "other data than 'children.state'" in paddock.run("fork", "kid", status=1).stderr
