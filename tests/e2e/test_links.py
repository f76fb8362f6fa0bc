"""Links between stacks: agreed by both, bounded for children, and withdrawn at once."""
import subprocess

import pytest
import yaml

from harness import PROGRAM, idle, processes, store, wait_until, web
from harness.aftermath import expect_sound_trail, kill_host
from harness.traffic import sample
from harness.waiting import PATIENCE_S

SHOP, BANK, KID = "stacks/shop.yaml", "stacks/bank.yaml", "stacks/kid.yaml"
TYPO = {"servcies": {}}
# It asks once for each line of its input, always on the same connection.
CLIENT = """
import socket, sys
peer = socket.create_connection(("cache", 6379))
for _ in sys.stdin:
    try:
        peer.sendall(b"PING\\r\\n")
        print(peer.recv(99).decode().strip() or "closed", flush=True)
    except OSError:
        print("closed", flush=True)
"""
LOAD = """
import collections, http.client, pathlib
answers, kept = collections.Counter(), http.client.HTTPConnection("pay", 8000)
while answers["two"] < 20:
    for connection in (kept, http.client.HTTPConnection("pay", 8000)):
        connection.request("GET", "/")
        answers[connection.getresponse().read().decode()] += 1
    if answers["one"] == 2:
        print("started", flush=True)
print(*sorted(answers))
"""


@pytest.fixture
def paddock(paddock):
    """Its links do not wait for a target that is not there."""
    (paddock.failpoints.directory / "link.hold-s").write_text("0")
    return paddock


def redis(**keys):
    return {"type": "store", "port": 6379, "command": ["redis-server", "--save", ""], **keys}


def bank(allow=("shop",), **keys):
    return {"services": {"db": redis(**({"allow": list(allow)} if allow else {}))}, **keys}


def shop(links={"cache": "bank/db"}, **keys):
    return {"services": {"app": idle()}, "links": links, **keys}


def pings(paddock, stack, host="cache", port=6379):
    done = paddock.exec(stack, "redis-cli", "-h", host, "-p", str(port), "ping", status=None)
    return done.stdout == "PONG\n"


def get(paddock, stack, address):
    return paddock.exec(stack, "busybox", "wget", "-qO-", address, status=None).stdout


def start_inside(paddock, spawn, script):
    return spawn(paddock.argv("exec", "shop", "--", "python3", "-c", script), env=paddock.env,
                 stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True)


def ask(client):
    print(file=client.stdin, flush=True)
    return client.stdout.readline().strip()


def errors(paddock):
    return [problem["message"] for problem in paddock.status()["errors"]]


def push_preview(paddock, branch, files):
    paddock.repo.git("switch", "-q", "-c", f"preview/{branch}")
    paddock.repo.merge(files)
    paddock.repo.git("switch", "-q", "main")
    paddock.sync(status=None)


def test_two_stacks_reach_one_service_of_each_other(paddock):
    paddock.declare("other", {"app": idle()})
    paddock.repo.merge({
        SHOP: shop(services={"app": web("shop", publish=False, allow=["bank"])}),
        BANK: {"services": {"db": redis(allow=["shop"]), "app": web("bank", publish=False)},
               "links": {"back": {"to": "shop/app", "port": 9000}}}})
    paddock.sync()

    script = "redis-cli -h cache set a b; redis-cli -h cache get a"
    assert paddock.shell("shop", script) == "OK\nb\n"
    assert get(paddock, "bank", "back:9000") == "shop"
    # Any other port under the link's name is the stack's own.
    assert get(paddock, "shop", "cache:8000") == "shop"
    assert not pings(paddock, "other", "127.0.0.1")
    assert not list((paddock.data / "ingress").glob("*"))
    assert paddock.stack("shop")["links"] == [
        {"name": "cache", "to": "bank/db", "port": 6379, "open": True}]
    shown = paddock.run("status", "shop").stdout
    assert "link cache:6379 leads to bank/db, and is open" in shown
    assert "service app allows links from bank" in shown

    for unit in ("link@shop:cache", "allow@bank:db--shop"):
        paddock.host.systemctl("stop", f"paddock-{unit}.socket")
        wait_until(lambda: pings(paddock, "shop"), "the link is repaired")
    kill_host(paddock)
    paddock.sync()
    assert pings(paddock, "shop") and get(paddock, "bank", "back:9000") == "shop"

    # No forwarder runs after this, so each has to start without the reconciler.
    paddock.host.systemctl("stop", "paddock-link@*.service", "paddock-allow@*.service")
    pid, = paddock.services("shop")["app"]["pids"]
    paddock.stop()
    assert processes.run(["nsenter", "-t", str(pid), "-n", "redis-cli", "ping"]).stdout == "PONG\n"

    paddock.start()
    paddock.apply({BANK: bank(), SHOP: None})
    assert len(list(paddock.host.path("/run/paddock-host/links").iterdir())) == 1
    paddock.apply({BANK: None})
    assert not list(paddock.host.path("/run/paddock-host/links").iterdir())
    expect_sound_trail(paddock)


@pytest.mark.parametrize("deploy", ["restart", "overlap"])
def test_an_update_of_the_target_drops_no_request(paddock, spawn, deploy):
    def target(version):
        return {"services": {"api": sample(version, publish=False, allow=["shop"], deploy=deploy)}}

    paddock.apply({SHOP: shop({"pay": "bank/api"}), BANK: target("one")})
    load = start_inside(paddock, spawn, LOAD)
    assert load.stdout.readline() == "started\n"

    paddock.apply({BANK: target("two")})

    assert load.communicate(timeout=PATIENCE_S)[0] == "one two\n"


def test_a_link_waits_for_a_target_that_is_late_or_asleep(paddock, spawn):
    (paddock.failpoints.directory / "link.hold-s").write_text(str(int(PATIENCE_S)))
    paddock.apply({BANK: bank(allow=None)})
    paddock.run("pause", "bank")
    paddock.apply({SHOP: shop(), BANK: bank(sleep="1s")}, status=None)
    assert paddock.phase("shop") == "ready" and not paddock.stack("shop")["links"][0]["open"]
    client = start_inside(paddock, spawn, CLIENT)
    wait_until(lambda: "paddock-link@shop:cache.service" in paddock.host.systemctl(
        "list-units", "--state=active"), "the connection is held")

    paddock.run("resume", "bank")

    assert ask(client) == "+PONG"
    client.communicate(timeout=PATIENCE_S)
    paddock.wait_for_phase("bank", "sleeping")
    assert pings(paddock, "shop")


@pytest.mark.parametrize("paused, files", [
    (None, {SHOP: shop({}, verify={"fails": "false"})}),
    ("shop", {SHOP: shop({})}),
    ("bank", {BANK: bank(allow=None)}),
    (None, {BANK: bank(allow=["other"], **TYPO)}),
    (None, {BANK: bank(allow=None, **TYPO)}),
    (None, {BANK: bank(allow=None, source="missing")}),
    (None, {BANK: None}),
], ids=["rolled-back", "paused", "target-paused", "target-invalid", "target-invalid-no-key",
        "target-unusable", "target-removed"])
def test_either_side_withdraws_in_place(paddock, spawn, paused, files):
    paddock.apply({SHOP: shop(), BANK: bank()})
    pids = paddock.pids("shop"), paddock.pids("bank")
    client = start_inside(paddock, spawn, CLIENT)
    assert ask(client) == "+PONG"
    if paused:
        paddock.run("pause", paused)

    paddock.apply(files, status=None)

    assert ask(client) == "closed" and not pings(paddock, "shop", "127.0.0.1")
    assert "restrict ok" in paddock.actions("shop" if SHOP in files else "bank")
    assert (paddock.pids("shop"), paddock.pids("bank")) == pids
    if paused:
        paddock.run("resume", paused, status=None)
    paddock.apply({SHOP: shop(), BANK: bank()})
    assert pings(paddock, "shop")


def test_the_restriction_itself_closes_the_link_of_a_busy_stack(paddock, spawn):
    paddock.apply({SHOP: shop(), BANK: bank()})
    client = start_inside(paddock, spawn, CLIENT)
    services = {"app": idle(), "endless": idle(type="job")}
    paddock.repo.merge({SHOP: shop(services=services)})
    spawn(paddock.argv("sync"), env=paddock.env)
    wait_until(lambda: paddock.pids("shop").get("endless"), "the update waits for its job")
    assert ask(client) == "+PONG"
    paddock.failpoints.pause_at("restrict.tightened")

    paddock.repo.merge({SHOP: shop({}, services=services)})
    spawn(paddock.argv("sync"), env=paddock.env)

    paddock.failpoints.wait_for("restrict.tightened")
    assert ask(client) == "closed"
    paddock.failpoints.resume("restrict.tightened")


def test_a_sleeping_target_withdraws_without_waking(paddock):
    paddock.apply({SHOP: shop(), BANK: bank(sleep="1s")})
    paddock.wait_for_phase("bank", "sleeping")

    paddock.apply({BANK: bank(allow=[], sleep="1s", **TYPO)}, status=None)

    assert not pings(paddock, "shop") and not paddock.stack("shop")["links"][0]["open"]
    assert paddock.phase("bank") == "sleeping"
    paddock.wait_for_log("shop", "the link's target is down, or does not allow it")


def test_a_mistake_in_the_target_cuts_no_link(paddock, spawn):
    paddock.apply({SHOP: shop(), BANK: bank()})
    client = start_inside(paddock, spawn, CLIENT)
    assert ask(client) == "+PONG"

    for mistake in ("services: [", bank(**TYPO), bank(source="missing"), bank(allow=["Shop"]),
                    {"services": {"db": redis(alow=["shop"])}}, {"servcies": bank()["services"]},
                    {"services": {"db": redis()}, "allow": ["shop"]},
                    yaml.safe_dump(bank()).replace("- shop", "- !tag shop")):
        paddock.apply({BANK: mistake}, status=None)
        assert errors(paddock) and ask(client) == "+PONG", mistake

    paddock.apply({BANK: bank(**TYPO), SHOP: shop(env={"A": "b"})}, status=None)
    assert paddock.shell("shop", "echo $A") == "b\n"


def test_children_have_only_the_links_that_their_parent_lists(paddock, scratch):
    def parent(**children):
        return shop({"cache": "bank/db", "live": "bank/live"}, children=children)

    services = {"db": redis(allow=["shop"]), "live": web("live", publish=False, allow=["shop"])}
    paddock.apply({SHOP: parent(links=["cache"]), BANK: {"services": services, "children": {}},
                   KID: {"parent": "shop", "links": {"cache": "bank/db"}}})
    push_preview(paddock, "x", {SHOP: {**parent(links=["cache"]), "env": {"A": "b"}}})
    push_preview(paddock, "y", {SHOP: shop({"cache": "bank/live"}, children={"links": ["cache"]})})
    push_preview(paddock, "z", {BANK: {"services": services, "children": {}, "env": {"A": "b"}}})

    assert pings(paddock, "kid") and pings(paddock, "pr-x-shop")
    assert get(paddock, "shop", "live:8000") == "live"
    for preview in ("pr-x-shop", "pr-y-shop"):
        assert get(paddock, preview, "127.0.0.1:8000") == ""
    assert not paddock.stack("pr-y-shop")["links"]
    assert paddock.services("pr-z-bank")["db"]["allow"] == []
    request = scratch / "mine.yaml"
    request.write_text(yaml.safe_dump({"parent": "shop", "links": {"cache": "bank/live"}}))
    assert "parent 'shop' allows only bank/db" in paddock.run("up", request, status=1).stderr
    request.write_text(yaml.safe_dump({"parent": "shop", "links": {"cache": "bank/db"}}))
    assert pings(paddock, paddock.run("up", request).stdout.strip())

    paddock.apply({SHOP: {**parent(links=["cache"]), **TYPO}}, status=None)
    assert pings(paddock, "kid") and pings(paddock, "pr-x-shop")
    pids = paddock.pids("kid")
    paddock.apply({SHOP: {**parent(), **TYPO}}, status=None)
    assert [pings(paddock, stack, "127.0.0.1") for stack in ("shop", "kid", "pr-x-shop")] == [
        True, False, False]
    assert paddock.pids("kid") == pids


def test_a_renamed_target_leaves_no_link_under_its_former_name(paddock):
    paddock.apply({SHOP: shop(), BANK: bank()})
    paddock.run("pause", "shop")

    paddock.apply({BANK: None, "stacks/vault.yaml": bank(renamed_from="bank"),
                   SHOP: shop({"cache": "vault/db"})}, status=None)
    assert not pings(paddock, "shop")
    paddock.run("resume", "shop")

    paddock.sync()
    assert pings(paddock, "shop")


def test_a_request_gets_nothing_by_taking_a_name(make_paddock, scratch):
    paddock = make_paddock(children={"max": 5}).start()
    paddock.apply({BANK: bank()})

    for name, spec, error in [("shop", shop(), "the host allows none"),
                              ("vault", bank(), "only for stacks of the main branch")]:
        request = scratch / f"{name}.yaml"
        request.write_text(yaml.safe_dump({"name": name, **spec}))
        assert error in paddock.run("up", request, status=1).stderr


def test_slices_link_under_their_declared_name_and_a_plan_shows_the_grants(paddock):
    paddock.repo.merge({BANK: bank(allow=None)})
    paddock.apply({SHOP: shop(slices=2), BANK: bank()})

    plan = paddock.json("plan", "--from", "HEAD~", status=None)
    grants = {stack["name"]: stack["grants"] for stack in plan["stacks"]}
    assert grants == {"bank": ["links from shop to service db"],
                      "shop-1": ["link cache to bank/db"], "shop-2": ["link cache to bank/db"]}
    assert pings(paddock, "shop-1") and pings(paddock, "shop-2")


@pytest.mark.parametrize("spec, error", [
    (shop({"a": "bank"}), "'bank' is not STACK/SERVICE"),
    (shop({"a": {"port": 1}}), "needs 'to'"),
    (shop({"a": "bnak/db"}), "but stack 'bnak' is not declared\n  at stacks/shop.yaml:2:3"),
    (shop({"a": "bank/api"}), "but stack 'bank' has no service 'api'"),
    (shop({"a": "kid/db"}), "but stack 'kid' is a child"),
    (shop(name="other"), "link 'cache' leads to 'bank/db', which does not allow stack 'other'"),
    (shop({"app": "bank/db"}), "link 'app' has a name that service 'app' has too"),
    (shop(services={"own": store(port=6379)}), "port 6379 of this stack, which service 'own' has"),
    (shop({"a": "bank/db", "b": "bank/db"}), "link 'b' needs port 6379 of this stack, which link"),
    (shop({"a": {"to": "bank/db", "port": 8000}}, services={"w": web()}), "which service 'w' has"),
    (shop(children={"links": ["pay"]}), "lists 'pay', which is no link of this stack"),
    (shop(children={"links": ["bank/api"]}), "lists 'bank/api', but stack 'bank' has no service"),
    (shop({}, services={"own": store(port=6379)},
          children={"links": ["bank/db"], "defaults": {"links": {"a": "bank/db"}}}),
     "in a child, link 'a' needs port 6379"),
    ({"services": {"w": idle(allow=["bank"])}}, "has 'allow', but no 'port'"),
    ({"parent": "bank", "services": {"db": {"allow": ["bank"]}}}, "only for stacks of the main"),
    ({"parent": "bank", "links": {"a": "bank/db"}}, "but parent 'bank' allows none"),
])
def test_a_link_that_cannot_work_is_an_error(repo, spec, error):
    repo.write({SHOP: yaml.safe_dump(spec), BANK: bank(children={}), KID: {"parent": "bank"}})

    assert error in processes.run([PROGRAM, "validate", SHOP], 1, cwd=repo.work).stderr
