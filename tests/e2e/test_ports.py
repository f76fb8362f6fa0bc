"""A service's further `ports`, and its `aliases`."""
import subprocess

import pytest

from harness import PROGRAM, fetch, free_port, idle, processes, wait_until, web

# Each port answers with its own number.
SERVE = ('for port in 9001 9002 9003 8000; do mkdir -p /tmp/$port; '
         'printf $port >/tmp/$port/index.html; '
         'busybox httpd $([ $port = 8000 ] && echo -f) -p 127.0.0.1:$port -h /tmp/$port; done')


def api(**keys):
    return {"type": "web", "command": SERVE, "port": 8000, **keys}


def ports(paddock, stack):
    service, = paddock.stack(stack)["services"]
    return {port["name"]: port for port in service["ports"]}


def test_each_port_is_published_by_itself(make_paddock, nginx, spawn):
    paddock = make_paddock(url=nginx.url).start()
    nginx.serve(paddock)
    chosen = free_port()
    declared = {"admin": 9001, "fixed": {"port": 9002, "publish": chosen},
                "inner": {"port": 9003, "publish": False}}
    paddock.apply({
        "stacks/shop.yaml": {"services": {"api": api(ports=declared, aliases=["Old_api.test"])},
                             "children": {}},
        "stacks/kid.yaml": {"parent": "shop", "services": {"api": {"publish": False}}}})

    found, pids = ports(paddock, "shop"), paddock.pids("shop")
    assert found["admin"]["url"] == f"http://api-admin--shop.preview.example.com:{nginx.port}"
    assert [nginx.get(found[name]["url"]) for name in ("admin", "fixed")] == ["9001", "9002"]
    assert (fetch(f"http://127.0.0.1:{chosen}").text, found["inner"]["url"]) == ("9002", None)
    assert nginx.get(paddock.url("shop", "api")) == "8000"
    assert found["admin"]["url"] in paddock.run("status", "shop").stdout
    script = "echo $PADDOCK_URL_API_ADMIN; busybox wget -qO- old_api.test:9003"
    assert paddock.shell("shop", script).split() == [found["admin"]["url"], "9003"]

    inherited = ports(paddock, "kid")
    assert inherited["admin"]["url"] is None
    assert inherited["fixed"]["local_url"] != found["fixed"]["local_url"]
    assert fetch(inherited["fixed"]["local_url"]).text == "9002"

    forward = spawn(paddock.argv("forward", "shop", "api-inner"), env=paddock.env,
                    stdout=subprocess.PIPE, text=True)
    assert fetch(f"http://{forward.stdout.readline().strip()}").text == "9003"

    paddock.host.systemctl("stop", "paddock-ingress@shop:api-admin.socket")
    wait_until(lambda: "repair ok" in paddock.actions("shop"), "the port is open again")
    paddock.declare("shop", {"api": api(ports={"admin": 9003})}, children={})
    assert fetch(found["admin"]["local_url"]).text == "9003"
    assert not (paddock.data / "ingress/api-fixed--shop.sock").exists()
    assert paddock.pids("shop") == pids


def test_a_further_port_wakes_a_stack_that_publishes_nothing_else(paddock):
    service = api(publish=False, ports={"admin": {"port": 9001, "publish": True}})
    paddock.declare("shop", {"api": service}, sleep="1s")
    paddock.wait_for_phase("shop", "sleeping")

    assert fetch(ports(paddock, "shop")["admin"]["local_url"]).text == "9001"


def test_a_preview_is_given_the_ports_that_main_picks(paddock):
    chosen = free_port()
    service = api(ports={"admin": {"port": 9001, "publish": chosen}})
    paddock.declare("shop", {"api": service}, children={})
    paddock.repo.git("switch", "-q", "-c", "preview/x")
    paddock.repo.merge({"stacks/shop.yaml": {"services": {"api": service}, "children": {},
                                             "env": {"A": "b"}}})
    paddock.sync()

    url = ports(paddock, "pr-x-shop")["admin"]["local_url"]
    assert url != f"http://127.0.0.1:{chosen}" and fetch(url).text == "9001"


PICKS = {"a": {"port": 1, "publish": 4000}}


@pytest.mark.parametrize("services, keys, error", [
    ({"w": web(ports={"a": 8000})}, {}, "service 'w' cannot listen on port 8000 twice"),
    ({"v": web(), "w": idle(ports={"a": 8000})}, {}, "'v' and 'w' both listen on port 8000"),
    ({"v": web(publish=4000), "w": idle(ports=PICKS)}, {}, "both publish on port 4000"),
    ({"w": idle(ports={"a": {"port": 1, "publish": 5000}})}, {}, "port 5000 of the host is also"),
    ({"w": idle(ports=PICKS)}, {"slices": 2}, "cannot pick a port of the host"),
    ({"w": idle(ports={"a": {"publish": True}})}, {}, "needs 'port'"),
    ({"w": idle(ports={"a": 1}), "w-a": idle()}, {}, "goes by 'w-a', a name that service"),
    ({"w": idle(ports={"a" * 39: 1})}, {}, "which is not a valid name"),
    ({"w": web(ports={"a": 1}, deploy="overlap")}, {}, "since it has 'deploy: overlap'"),
    ({"w": idle(ports={"a": 1}, type="job")}, {}, "since it runs only for a while"),
    ({"w": idle(ports={"a": 1}, replicas=2)}, {}, "since it has replicas"),
    ({"w": idle(aliases=["a b"])}, {}, "'a b' is not a host name"),
    ({"w": idle(aliases=["10.0.0.1"])}, {}, "is not a host name"),
    ({"v": idle(), "w": idle(aliases=["v"])}, {}, "is already a name of service 'v'"),
    ({"v": idle(aliases=["a"]), "w": idle(aliases=["A"])}, {}, "already a name of service 'v'"),
])
def test_what_cannot_work_is_refused(repo, services, keys, error):
    repo.write({"stacks/shop.yaml": {"services": services, **keys},
                "stacks/other.yaml": {"services": {"w": web(publish=5000)}}})

    assert error in processes.run([PROGRAM, "validate", repo.work], 1).stderr
