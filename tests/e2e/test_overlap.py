"""`deploy: overlap`: the old instances serve until the new are ready and verified."""
import pytest

from harness import fetch, images, processes, wait_until, web
from harness.traffic import Load, ask, connect, sample, state_of

SHOP = "stacks/shop.yaml"
# Answers with what the service `api` answers it, as a proxy inside the stack would.
FRONT = {"type": "web", "port": 8080, "command": ["python3", "-c", """
import http.server, urllib.request
class Handler(http.server.BaseHTTPRequestHandler):
    def do_GET(self):
        body = urllib.request.urlopen("http://api:8000/").read()
        self.wfile.write(b"HTTP/1.0 200 OK\\r\\n\\r\\n" + body)
http.server.HTTPServer(("127.0.0.1", 8080), Handler).serve_forever()
"""]}


def api(version, env=None, **keys):
    return sample(version, env, deploy="overlap", **keys)


def servers(paddock):
    return {pid for pid in paddock.host.pids() if "VERSION=" in processes.read(pid, "environ")}


def test_the_old_instance_serves_until_the_new_is_ready(paddock, repo):
    paddock.declare("shop", {"api": api("old")})
    state, [old] = state_of(paddock, "shop"), paddock.pids("shop")["api"]
    with Load(paddock.url("shop", "api")) as load:
        repo.merge({SHOP: {"services": {"api": api("new", {"GATE": "go"})}}})
        wait_until((state / "go-reached").exists, "the new release has started")
        load.wait_for("old")
        assert paddock.shell("shop", "curl -s http://api:8000/") == "old"
        (state / "go").touch()
        paddock.sync()
        load.wait_for("new")
    assert load.answers == {"old", "new"}
    assert servers(paddock) == set(paddock.pids("shop")["api"]) != {old}
    assert paddock.shell("shop", "curl -s http://api:$PORT/", service="api") == "new"


@pytest.mark.parametrize("bad, keys, reason", [
    (api("bad", {"BROKEN": "1"}, timeout="1s"), {}, "answers with status 500"),
    (api("bad", command="exit 3"), {}, "exited with status 3 before it was ready; rolled"),
    (api("bad"), {"verify": {"good": "test $(curl -s api:8000) = good"}}, "verify check 'good'"),
    (api("bad", command="exec python3 -m http.server 8000"), {}, "it must listen on $PORT"),
    (api("bad", command="exec python3 -m http.server 3000", timeout="2s"), {},
     "it must listen on $PORT"),
    (api("bad", command="sleep 1d", ready={"command": "curl -f api:8000"}, timeout="1s"), {},
     "accepts no connection"),
])
def test_a_bad_release_is_never_seen_and_the_old_one_never_stops(paddock, bad, keys, reason):
    paddock.declare("shop", {"api": api("good")})
    before = servers(paddock)
    with Load(paddock.url("shop", "api")) as load:
        paddock.declare("shop", {"api": bad}, status=1, **keys)
        load.wait_for("good")
    assert load.answers == {"good"}
    assert servers(paddock) == before
    assert reason in paddock.stack("shop")["reason"]
    assert paddock.shell("shop", "curl -s http://api:8000/") == "good"


def test_verify_reaches_the_new_release_while_a_proxy_in_the_stack_stays_with_the_old(
        paddock, repo):
    paddock.declare("shop", {"api": api("old", publish=False), "front": FRONT})
    state = state_of(paddock, "shop")
    check = ("curl -s api:8000 >/state/seen; touch /state/asked; "
             "until test -e /state/go; do sleep 0.01; done")
    repo.merge({SHOP: {"services": {"api": api("new", publish=False), "front": FRONT},
                       "verify": {"check": check}}})
    wait_until((state / "asked").exists, "the check has asked")

    assert (state / "seen").read_text() == "new"
    assert paddock.get("shop", "front") == "old"
    (state / "go").touch()
    paddock.sync()
    assert paddock.get("shop", "front") == "new"


@pytest.mark.parametrize("others, keys", [
    ({}, {"verify": {"never": "false"}}),
    ({"check": {"type": "job", "command": "false", "after": ["api"]}}, {}),
])
def test_a_first_release_that_fails_is_reached_only_from_inside(paddock, others, keys):
    paddock.declare("shop", {"api": api("one"), **others}, status=1, **keys)
    for _ in range(2):
        assert fetch(paddock.url("shop", "api")).status == 503
        assert paddock.shell("shop", "curl -s http://api:8000/") == "one"
        paddock.run("service", "restart", "shop", "api")


def test_clients_that_wait_while_nothing_serves_get_the_rollback(paddock, repo, background):
    paddock.declare("shop", {"api": api("good")})
    url, state = paddock.url("shop", "api"), state_of(paddock, "shop")
    check = "touch /state/asked; until test -e /state/go; do sleep 0.01; done; false"
    paddock.kill()
    paddock.host.systemctl("stop", "paddock-web@shop:api.service")
    repo.merge({SHOP: {"services": {"api": api("bad")}, "verify": {"check": check}}})
    paddock.start()
    wait_until((state / "asked").exists, "the check runs")

    answers = [background(ask, connect(url)) for _ in range(3)]
    (state / "go").touch()

    assert [answer.result() for answer in answers] == ["good"] * 3


def test_a_new_instance_that_has_died_again_is_not_switched_to(paddock):
    paddock.declare("shop", {"api": api("good")})
    before = servers(paddock)
    brief = api("bad", command="test ! -e /state/crash || { touch /state/again; exit 3; }; "
                "python3 -m http.server $PORT & until test -e /state/crash; do sleep 0.01; done",
                ready=None)
    job = {"type": "job", "after": ["api"],
           "command": "touch /state/crash; until test -e /state/again; do sleep 0.01; done"}

    paddock.declare("shop", {"api": brief, "crash": job}, status=1)

    assert "stopped working before the switch-over" in paddock.stack("shop")["reason"]
    assert paddock.get("shop", "api") == "good" and servers(paddock) == before


def test_the_old_instance_finishes_its_requests_while_the_new_one_serves(paddock, repo, background):
    paddock.declare("shop", {"api": api("old", stop={"timeout": "5m"})})
    url, state = paddock.url("shop", "api"), state_of(paddock, "shop")
    idle = connect(url)
    assert ask(idle) == "old"
    slow = background(fetch, url, "/slow")
    wait_until((state / "slow-begun").exists, "the request is under way")

    repo.merge({SHOP: {"services": {"api": api("new")}}})
    wait_until(lambda: fetch(url).text == "new", "the new release serves")
    (state / "slow-may-end").touch()
    paddock.sync()

    assert (slow.result().text, ask(idle)) == ("old", "new")


def test_replicas_share_one_port_and_come_and_go_without_a_failure(paddock):
    def replicas():
        return {paddock.get("shop", "api", "/replica") for _ in range(12)}

    paddock.declare("shop", {"api": api("one", replicas=3)})
    assert replicas() == {"1", "2", "3"}
    with Load(paddock.url("shop", "api")) as load:
        paddock.declare("shop", {"api": api("two", replicas=2)})
        paddock.run("service", "stop", "shop", "api/1")
        assert replicas() == {"2"}
        paddock.run("service", "start", "shop", "api/1")
        before = servers(paddock)
        paddock.run("service", "restart", "shop", "api/2")
        assert len(servers(paddock)) == 2 and len(servers(paddock) & before) == 1
        load.wait_for("two")
    assert load.answers <= {"one", "two"}
    assert replicas() == {"1", "2"}


def test_turning_overlap_on_and_off_or_moving_the_port_drops_no_request(paddock):
    paddock.declare("shop", {"api": sample("0")})
    with Load(paddock.url("shop", "api")) as load:
        for service in (api("1"), api("2", port=8001), sample("3", port=8001), sample("4")):
            paddock.declare("shop", {"api": service})
            load.wait_for(service["env"]["VERSION"])
    assert load.answers <= set("01234")
    assert not [unit for unit in paddock.host.units() if "internal" in unit]


def test_each_slot_has_the_services_caps_to_itself(paddock):
    for version in "abc":
        paddock.declare("shop", {"api": web(version, deploy="overlap", capacity={"tasks": 5})})
        assert paddock.get("shop", "api") == version
    assert {"paddock-shop-api:1.slice", "paddock-shop-api:1:b.slice"} <= paddock.host.units()


def test_an_image_overlaps_and_restarts(paddock, registry):
    image = registry.push("site:1", images.busybox().plus({"/site/index.html": "page"}))
    paddock.declare("shop", {"api": web(
        deploy="overlap", image=image, command="exec httpd -f -p 127.0.0.1:$PORT -h /site")})
    with Load(paddock.url("shop", "api"), keep_alive=False) as load:
        for _ in range(2):
            paddock.run("service", "restart", "shop", "api")
            load.wait_for("page")
    assert load.answers == {"page"}


def test_a_static_site_always_overlaps(paddock):
    site = {"source": "app", "services": {"site": {"type": "static", "port": 8080,
                                                   "fallback": "index.html"}}}
    paddock.apply({SHOP: site, "app/index.html": "old"})
    with Load(paddock.url("shop", "site"), "/dashboard/7", keep_alive=False) as load:
        paddock.apply({SHOP: {**site, "verify": {"never": "false"}}, "app/index.html": "bad"},
                      status=1)
        paddock.apply({SHOP: site, "app/index.html": "new"})
        load.wait_for("new")
    assert load.answers == {"old", "new"}


def test_a_stopped_port_inside_the_stack_is_repaired(paddock):
    paddock.declare("shop", {"api": api("one")})
    paddock.host.systemctl("stop", "paddock-internal@shop:api.socket")
    paddock.sync()
    assert paddock.actions("shop")[-1] == "repair ok"
    assert paddock.shell("shop", "curl -s http://api:8000/") == "one"
