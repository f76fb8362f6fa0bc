"""However services come to be stopped, each stops while those that it is `after` still answer."""
import http.server
import subprocess
import threading

import pytest

from harness import idle, wait_until
from test_upgrade import RELEASED, run_with, start_this_build

# A server that on SIGTERM takes a moment, asks each URL that it was given, and notes what it got.
# The moment is what a wrong order needs in order to show.
PROGRAM = """
import http.server, os, signal, sys, time, urllib.request
def leave(*_):
    time.sleep(0.3)
    note = os.environ["PADDOCK_SERVICE"]
    for url in sys.argv[1:]:
        try:
            urllib.request.urlopen(url, timeout=30)
        except OSError as failure:
            note += f" could not reach {url}: {failure}"
    with open("/state/stops", "a") as stops:
        print(note, file=stops)
    os._exit(0)
signal.signal(signal.SIGTERM, leave)
http.server.test(http.server.SimpleHTTPRequestHandler, port=int(os.environ["PORT"]), bind="0.0.0.0")
"""
PORTS = {"base": 7001, "db": 7002, "cache": 7003, "api": 7004}
IN_ORDER = ["api", "cache", "db", "base"]


def server(name, *urls, **keys):
    return {"command": ["/usr/bin/python3", "-c", PROGRAM, *urls], "port": PORTS[name], **keys}


def url(name):
    return f"http://{name}:{PORTS[name]}/"


def chain(*more_urls):
    """One link is a job, and a store comes after a worker, so types do not tell the order."""
    return {
        "base": server("base", *more_urls),
        "db": server("db", url("base"), type="store", after=["base"]),
        "migrate": {"type": "job", "command": "true", "after": ["db"]},
        "cache": server("cache", url("db"), after=["migrate"]),
        "api": server("api", url("cache"), url("db"), type="web", after=["cache"]),
    }


def take_stops(paddock):
    """The notes made since the last call."""
    return paddock.shell("shop", "cat /state/stops; : >/state/stops").splitlines()


def stops_on_disk(paddock):
    return paddock.host.run("find", paddock.data / "stacks", "-name", "stops",
                            "-exec", "cat", "{}", "+").splitlines()


@pytest.fixture
def outside(cleanup):
    """The address of a server that a stack reaches only through its egress proxy."""
    class Handler(http.server.BaseHTTPRequestHandler):
        def do_GET(self):
            self.send_response(204)
            self.end_headers()

    site = cleanup.enter_context(http.server.HTTPServer(("127.0.0.2", 0), Handler))
    threading.Thread(target=site.serve_forever, daemon=True).start()
    cleanup.callback(site.shutdown)
    return f"127.0.0.2:{site.server_port}"


@pytest.fixture
def paddock(make_paddock, outside):
    return make_paddock(limits={"egress": [outside]}).start()


def declare_chain(paddock, outside, **keys):
    """The last service to stop is the first to use the egress proxy."""
    paddock.declare("shop", chain(f"http://{outside}/"), egress=[outside], **keys)


def test_shutdown_a_new_disk_cap_and_removal_stop_in_order(paddock, outside):
    declare_chain(paddock, outside)
    paddock.run("shutdown")
    paddock.start().sync()
    assert take_stops(paddock) == IN_ORDER

    declare_chain(paddock, outside, capacity={"disk": "64M"})
    assert take_stops(paddock) == IN_ORDER

    paddock.apply({"stacks/shop.yaml": None})
    declare_chain(paddock, outside, capacity={"disk": "64M"})
    assert take_stops(paddock) == IN_ORDER


@pytest.mark.parametrize("reconciler_runs", [True, False], ids=["reconciler", "timer alone"])
def test_an_expired_stack_stops_in_order(paddock, repo, outside, reconciler_runs):
    declare_chain(paddock, outside, ttl="1h")
    if reconciler_runs:
        paddock.failpoints.pause_at("destroy.units-stopped")
        repo.merge({"stacks/shop.yaml": {
            "services": chain(f"http://{outside}/"), "egress": [outside], "ttl": "1s"}})
        paddock.failpoints.wait_for("destroy.units-stopped")
    else:
        paddock.stop()
        expiry = paddock.host.root / "run/paddock-host/stacks/shop/root/run/paddock-expiry-1"
        expiry.write_text("1\n")
        paddock.host.systemctl("start", "paddock_expiry@shop.service")
    assert stops_on_disk(paddock) == IN_ORDER


@pytest.mark.skipif(not RELEASED.exists(), reason="'make released' builds the released version")
def test_stacks_that_the_released_version_started_stop_in_order(make_paddock, outside):
    paddock = make_paddock(limits={"egress": [outside]})
    run_with(paddock, RELEASED)
    declare_chain(paddock.start(), outside)
    paddock.stop()
    start_this_build(paddock)
    assert take_stops(paddock) == IN_ORDER


@pytest.mark.parametrize("reconciler_runs", [True, False], ids=["reconciler", "systemd alone"])
def test_a_command_stops_first_and_has_time_for_it(paddock, spawn, reconciler_runs):
    paddock.declare("shop", {"db": server("db")})
    command = spawn(paddock.argv("exec", "shop", "--", "env", "PADDOCK_SERVICE=exec", "PORT=7000",
                                 "/usr/bin/python3", "-uc", PROGRAM, url("db")),
                    env=paddock.env, stdout=subprocess.PIPE)
    assert b"Serving" in command.stdout.readline()
    if reconciler_runs:
        paddock.apply({"stacks/shop.yaml": None})
    else:
        paddock.stop()
        paddock.host.systemctl("stop", "paddock.slice")
    assert stops_on_disk(paddock) == ["exec", "db"]


# The first is what a reboot does to every unit, without ending the manager.
@pytest.mark.parametrize("order", ["start shutdown.target --job-mode=replace-irreversibly",
                                   "stop paddock.slice"], ids=["shutdown", "root slice"])
def test_systemd_stops_the_stacks_in_order(paddock, outside, order):
    declare_chain(paddock, outside)
    paddock.stop()
    paddock.host.systemctl(*order.split())
    wait_until(lambda: not paddock.host.systemctl(
        "list-units", "--no-legend", "--state=active,deactivating", "paddock*"), "all has stopped")
    assert stops_on_disk(paddock) == IN_ORDER


def test_updates_and_rollbacks_stop_in_order(paddock):
    paddock.declare("shop", chain())
    paddock.declare("shop", chain(), env={"VERSION": "2"})
    assert take_stops(paddock) == IN_ORDER

    # What has not changed keeps running, and still links what lies on either side of it.
    services, cache = chain(), paddock.pids("shop")["cache"]
    services["db"]["init"] = services["api"]["init"] = "true"
    paddock.declare("shop", services, env={"VERSION": "2"})
    assert take_stops(paddock) == ["api", "db"]
    assert paddock.pids("shop")["cache"] == cache

    # The new api needs none of the others, but the one that is running does.
    paddock.declare("shop", {"api": idle()})
    assert take_stops(paddock) == IN_ORDER

    paddock.declare("shop", chain(), verify={"never": "false"}, status=1)
    assert take_stops(paddock) == IN_ORDER


def test_a_change_of_after_alone_changes_the_order_and_restarts_nothing(paddock):
    paddock.declare("shop", {"api": server("api", after=["db"]), "db": server("db", url("api"))})
    pids = paddock.pids("shop")
    paddock.declare("shop", {"api": server("api"), "db": server("db", url("api"), after=["api"])})
    assert paddock.pids("shop") == pids

    # This update reverses the order once more, but what it stops was started with the last.
    paddock.declare("shop", {"api": idle(after=["db"]), "db": idle()})
    assert take_stops(paddock) == ["db", "api"]


def test_a_service_serves_on_while_the_job_before_it_runs_again(paddock):
    services = {
        "db": server("db", type="store"),
        "migrate": {"type": "job", "command": "true", "after": ["db"]},
        "api": server("api", after=["migrate"]),
        "extra": idle(),
    }
    paddock.declare("shop", services)
    del services["extra"]
    services["api"]["env"] = {"VERSION": "2"}
    services["migrate"]["command"] = f"curl -fsS {url('api')}"
    paddock.declare("shop", services)
    assert take_stops(paddock) == ["api"]


def test_what_is_left_stops_together_once_stopping_in_order_has_taken_too_long(paddock):
    def leaving(last_words, **keys):
        return idle(command=f"trap '{last_words}; exit' TERM; touch /tmp/$PADDOCK_SERVICE; "
                            "while :; do sleep 1 & wait; done",
                    ready={"command": "test -e /tmp/$PADDOCK_SERVICE"}, **keys)

    after_db = "until test -e /state/stops; do sleep 0.05; done; echo api >>/state/stops"
    paddock.declare("shop", {"db": leaving("echo db >>/state/stops"),
                             "api": leaving(after_db, after=["db"])})
    (paddock.failpoints.directory / "stop.ordered-ms").write_text("0")

    paddock.apply({"stacks/shop.yaml": None})

    assert stops_on_disk(paddock) == ["db", "api"]
    assert "units stop together" in paddock.log()
