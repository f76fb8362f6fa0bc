"""The `build` key: its sandbox, its cache, and what serves while it runs."""
import functools
import http.server
import os
import pathlib
import re
import signal
import threading

from harness import fetch, idle, processes, wait_until, web

SHOP = "stacks/shop.yaml"
# Each run leaves a mark that no other run does.
STAMP = "cat /proc/sys/kernel/random/uuid | tee stamp"
# Waits, where the source has the file `hold`, until the test has ended that `sleep`.
HOLD = "if test -e hold; then sleep 86399 || true; fi"


def shop(command=f"echo compiling; {HOLD}; test ! -e broken && cp page index.html && {STAMP}",
         **keys):
    site = {"type": "static", "port": 8080}
    return {"source": "app", "build": {"command": command}, "services": {"site": site}, **keys}


def stamp(paddock, stack, **options):
    return paddock.shell(stack, "cat /src/stamp", **options)


def entries(paddock):
    return {path.name for path in (paddock.data / "builds").glob("*")}


def held_builds(paddock):
    return [pid for pid in paddock.host.pids()
            if processes.read(pid, "cmdline") == "sleep\x0086399\0"]


def wait_for_held_build(paddock):
    (pid,) = wait_until(lambda: held_builds(paddock), "a build is under way")
    return pid


def test_the_old_version_serves_until_a_build_has_passed(paddock, repo):
    paddock.apply({SHOP: shop(), "app/page": "one"})
    assert paddock.get("shop", "site") == "one"
    assert "compiling" in paddock.logs("shop", "build")
    pids, first = paddock.pids("shop"), entries(paddock)

    broken = repo.merge({"app/page": "two", "app/broken": ""})
    failure = paddock.sync(status=1)
    assert "the build exited with status 1" in failure.stderr
    assert f"build | --- building {broken[:7]}\n  build | compiling" in failure.stderr
    assert (paddock.get("shop", "site"), paddock.pids("shop")) == ("one", pids)
    assert entries(paddock) == first

    repo.merge({"app/broken": None, "app/hold": ""})
    held = wait_for_held_build(paddock)
    assert (paddock.get("shop", "site"), paddock.pids("shop")) == ("one", pids)
    assert paddock.shell("shop", "cat /src/page") == "one"
    assert "already under way" in paddock.run("plan").stdout
    os.kill(held, signal.SIGTERM)
    paddock.sync()
    assert paddock.get("shop", "site") == "two"
    assert len(entries(paddock)) == 1 and entries(paddock) != first

    # What does not go into the build does not repeat it, or take back an edit.
    before = stamp(paddock, "shop")
    paddock.shell("shop", "printf edited >/src/index.html")
    spec = shop(env={"MODE": "new"})
    spec["build"]["timeout"] = "5m"
    paddock.apply({SHOP: spec, "README": "elsewhere"})
    assert (stamp(paddock, "shop"), paddock.get("shop", "site")) == (before, "edited")
    spec["build"]["command"] = STAMP
    paddock.apply({SHOP: spec})
    assert stamp(paddock, "shop") != before

    paddock.apply({SHOP: {"source": "app", "services": {"w": idle()}}})
    assert paddock.shell("shop", "ls /src") == "hold\npage\n"
    assert entries(paddock) == set()


def test_a_build_has_its_source_and_nothing_of_the_stack(paddock):
    services = {"api": web(), "w": idle()}
    keys = {"source": "app", "secrets": {"KEY": "generate"}, "env": {"MODE": "live"}}
    paddock.apply({SHOP: {**keys, "services": services}, "app/code": ""})
    paddock.shell("shop", "touch /state/rows /tmp/left ~/left /src/edit")
    report = """
        ls -A /src >/tmp/src; mv /tmp/src src
        env >env; id -u >user
        find /state /tmp ~ /run/paddock/secrets /run/paddock/jwt.secret -type f >files
        cat /proc/[0-9]*/comm >processes
        curl -s http://127.0.0.1:8000/; echo $? >service
        touch /usr/x /etc/x /x /state/x 2>&1 | grep -c 'Read-only\\|denied' >refusals
        setsid sleep 86399 &
    """
    build = {"command": report, "env": {"TARGET": "$${x} y"}}
    paddock.apply({SHOP: {**keys, "build": build, "services": services}})

    def seen(name):
        return paddock.shell("shop", f"cat /src/{name}").splitlines()

    assert (seen("src"), seen("files")) == (["code"], [])
    assert "TARGET=${x} y" in seen("env")
    assert not [line for line in seen("env") if re.match("KEY=|MODE=|PADDOCK_|.*_PROXY=", line)]
    assert seen("user") not in (["0"], paddock.shell("shop", "id -u").split())
    assert set(seen("processes")) <= {"sh", "cat", "paddock-holder"}
    assert (seen("service"), seen("refusals")) == (["7"], ["4"])
    assert held_builds(paddock) == []


def serve_directory(directory, cleanup):
    handler = functools.partial(http.server.SimpleHTTPRequestHandler, directory=directory)
    server = cleanup.enter_context(http.server.ThreadingHTTPServer(("127.0.0.1", 0), handler))
    threading.Thread(target=server.serve_forever, args=(0.05,), daemon=True).start()
    cleanup.callback(server.shutdown)
    return f"127.0.0.1:{server.server_port}"


def test_a_build_reaches_its_own_egress_and_the_services_do_not(make_paddock, scratch, cleanup):
    (scratch / "site").mkdir()
    (scratch / "site/library").write_text("fetched")
    registry, payments = (serve_directory(scratch / "site", cleanup) for _ in range(2))
    paddock = make_paddock(limits={"egress": [registry, payments]}).start()
    # Loopback is in NO_PROXY, which is therefore set aside.
    both = "; ".join(f"curl -s --noproxy '' -o /dev/null -w '%{{http_code}} ' {address}/library"
                     for address in (registry, payments))
    build = {"command": f"({both}) >index.html", "egress": [registry]}
    paddock.apply({SHOP: shop(build=build, egress=[payments], children={}), "app/page": "",
                   "stacks/kid.yaml": {"parent": "shop", "build": {"env": {"OWN": "build"}}}})
    assert [paddock.get(name, "site") for name in ("shop", "kid")] == ["200 403 "] * 2
    assert paddock.shell("shop", both) == "403 200 "
    assert f"refused {payments}" in paddock.logs("kid", "egress")

    paddock.apply({"stacks/greedy.yaml": {"parent": "shop", "build": {"egress": [payments]}},
                   "stacks/far.yaml": shop(build={**build, "egress": ["packages.test:443"]})},
                  status=1)
    errors = {error["file"]: error["message"] for error in paddock.status()["errors"]}
    assert payments in errors["stacks/greedy.yaml"]
    assert "packages.test:443" in errors["stacks/far.yaml"]
    assert sorted(paddock.stacks()) == ["kid", "shop"]


def test_twenty_children_build_once(paddock, repo):
    paddock.apply({SHOP: shop(children={"max": 21}), "app/page": "main"})
    build = {"command": f"sleep 86399; cp page index.html; {STAMP}"}
    repo.merge({"stacks/try.yaml": {"parent": "shop", "slices": 20, "build": build},
                "stacks/same.yaml": {"parent": "shop"}})
    held = wait_for_held_build(paddock)
    activities = [stack["activity"] for stack in paddock.stacks().values()]
    assert activities.count("waiting for the build in 'try-1'") == 19
    os.kill(held, signal.SIGTERM)
    paddock.sync()
    stamps = [fetch(stack["services"][0]["url"], "/stamp").text
              for name, stack in paddock.stacks().items() if name.startswith("try-")]
    assert stamps == [stamp(paddock, "try-1")] * 20 and stamp(paddock, "shop") not in stamps
    assert paddock.failpoints.trace().count("build.started") == 2
    assert stamp(paddock, "same") == stamp(paddock, "shop")

    paddock.shell("try-1", "printf mine >/src/index.html")
    assert [paddock.get(name, "site") for name in ("try-1", "try-2")] == ["mine", "main"]

    assert len(entries(paddock)) == 2
    paddock.apply({"stacks/try.yaml": None, "stacks/same.yaml": None})
    assert len(entries(paddock)) == 1


def test_a_lasting_stack_never_runs_what_a_preview_or_a_request_built(paddock, repo):
    paddock.apply({SHOP: shop(children={}), "app/page": "main",
                   "stacks/kid.yaml": {"parent": "shop"}})
    assert paddock.failpoints.trace().count("build.started") == 1
    repo.git("switch", "-q", "-c", "preview/x")
    repo.merge({"app/page": "proposed"})
    paddock.sync()
    assert paddock.get("pr-x-shop", "site") == "proposed"
    previewed = stamp(paddock, "pr-x-shop")
    paddock.run("up", "--parent", "shop", "--name", "asked", "--ref", "preview/x")
    assert paddock.get("asked", "site") == "proposed"
    requested = stamp(paddock, "asked")

    # The same tree reaches the main branch while both of them and their entries are still there.
    repo.git("switch", "-q", "main")
    paddock.apply({"app/page": "proposed"})
    assert paddock.get("shop", "site") == "proposed"
    assert stamp(paddock, "pr-x-shop") == previewed
    assert stamp(paddock, "kid") == stamp(paddock, "shop") not in (previewed, requested)


def test_a_service_can_have_a_build_of_its_own(paddock, repo):
    services = {"a": idle(), "b": idle(), "own": idle(build={"command": f"echo mine; {STAMP}"}),
                "plain": idle(source="other")}
    paddock.apply({SHOP: shop(services=services), "app/page": "", "other/file": ""})
    shared = stamp(paddock, "shop")
    assert [stamp(paddock, "shop", service=name) == shared
            for name in ("a", "b", "own")] == [True, True, False]
    assert paddock.shell("shop", "ls /src", service="plain") == "file\n"
    assert "mine" in paddock.logs("shop", "own/build")

    before = paddock.pids("shop")
    services["own"]["build"]["command"] = "exit 3"
    paddock.apply({SHOP: shop(services=services)}, status=1)
    assert "the build of service 'own' exited with status 3" in paddock.stack("shop")["reason"]
    services["own"]["build"]["command"] = "true"
    paddock.apply({SHOP: shop(services=services)})
    assert [name for name, pids in paddock.pids("shop").items() if pids != before[name]] == ["own"]


def test_a_build_is_held_to_its_time_and_to_the_stacks_caps(paddock, repo):
    slow = shop("sleep 86399")
    slow["build"]["timeout"] = "1s"
    paddock.apply({"stacks/slow.yaml": slow, "app/page": "",
                   "stacks/full.yaml": shop("head -c 40M /dev/zero >big", capacity={"disk": "16M"}),
                   "stacks/lost.yaml": shop(["/no/such/compiler"])}, status=1)
    assert "the build did not finish in 1 s" in paddock.stack("slow")["reason"]
    assert "No space left" in paddock.logs("full", "build")
    assert "/no/such/compiler" in paddock.logs("lost", "build")
    assert "until the build has passed" in paddock.exec("lost", "true", status=None).stderr
    assert held_builds(paddock) == [] and entries(paddock) == set()

    repo.merge({SHOP: shop(capacity={"memory": "64M"}), "app/hold": "", "stacks/slow.yaml": None})
    groups = processes.read(wait_for_held_build(paddock), "cgroup")
    assert "/paddock-shop.slice/paddock-shop-build:0.slice/" in groups
    caps = {path.read_text() for group in paddock.host.all_cgroups()
            if group.endswith("paddock-shop-build:0.slice")
            for name in ("memory.max", "memory.limit_in_bytes")
            if (path := pathlib.Path(group, name)).exists()}
    assert caps == {f"{64 << 20}\n"}
    repo.merge({SHOP: shop("head -c 200M /dev/zero | tail", capacity={"memory": "64M"})})
    assert "the memory cap of 64M" in paddock.sync("shop", status=1).stderr


def test_a_build_that_is_overtaken_or_removed_leaves_nothing(make_paddock, repo):
    paddock = make_paddock(keep_removed="0s").start()
    spec = shop(capacity={"disk": "32M"})
    spec["build"]["egress"] = ["packages.test:443"]
    paddock.apply({SHOP: spec, "app/page": "one"})
    paddock.apply({SHOP: None})
    empty = paddock.host.footprint()

    repo.merge({SHOP: spec, "app/hold": ""})
    wait_for_held_build(paddock)
    paddock.apply({"app/hold": None, "app/page": "two"})
    assert paddock.get("shop", "site") == "two" and held_builds(paddock) == []

    repo.merge({"app/hold": ""})
    wait_for_held_build(paddock)
    paddock.apply({SHOP: None})
    assert paddock.host.footprint() - empty == set()
    assert entries(paddock) == set() and list((paddock.data / "stacks").iterdir()) == []


def test_the_old_version_is_back_before_the_build_when_the_host_restarts(paddock, repo):
    paddock.apply({SHOP: shop(capacity={"disk": "32M"}), "app/page": "one"})
    repo.merge({"app/page": "two", "app/hold": ""})
    wait_for_held_build(paddock)
    paddock.run("shutdown")
    paddock.daemon.wait()
    held = wait_for_held_build(paddock.start())
    assert paddock.get("shop", "site") == "one"
    os.kill(held, signal.SIGTERM)
    paddock.sync()
    assert paddock.get("shop", "site") == "two"
