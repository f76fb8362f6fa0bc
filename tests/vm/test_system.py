"""Stacks under the machine's own systemd, with version 2 of control groups."""
import json

import pytest

from guest import wait_until
from server import DATA, TIMEOUT, WORK, web

MIB = 1 << 20
SHOP = "/sys/fs/cgroup/paddock.slice/paddock-shop.slice"
# Loaded for the first stack, and shared by all.
SHARED = {"/run/paddock-host/i", "/run/paddock-host/stacks"}


def count_words(server, text):
    posted = json.loads(server.get("matrix", "api", "/texts", f"-d '{text}'"))
    url = f"{server.services('matrix')['api']['url']}/texts/{posted['id']}"
    server.await_success(f"curl -fs {url}")
    return json.loads(server.run(f"curl -fs {url}"))["words"]


def test_the_matrix_runs_and_a_child_starts_from_its_running_database(server):
    assert server.run("cat /proc/1/comm; stat -fc %T /sys/fs/cgroup") == "systemd\ncgroup2fs"
    checks = json.loads(server.run("paddock doctor --json"))["checks"]
    assert [check for check in checks if check["result"] != "ok"] == []
    server.serve()
    assert json.loads(server.run("paddock status --json"))["runtime"] == "system"
    before = server.footprint()

    matrix = server.example("matrix")
    server.declare(matrix={**matrix, "children": {"state": True}})
    types = {service["type"] for service in server.services("matrix").values()}
    assert types == {"store", "job", "web", "worker", "cron", "static"}
    assert count_words(server, "one two three") == 3
    assert "<h1>" in server.get("matrix", "site")
    assert "ready to accept connections" in server.run("paddock logs matrix db")
    assert "worker/" in server.run("paddock exec matrix --service report -- ./report.sh")

    pids = server.pids("matrix")
    server.declare(copy={"parent": "matrix", "verify": dict.fromkeys(matrix["verify"]),
                         "services": dict.fromkeys(set(matrix["services"]) - {"db"})})
    assert server.shell("copy", "stat -fc %T /state") == "overlayfs"
    assert server.shell("copy", "psql -Atc 'DELETE FROM counts WHERE words = 3'") == "DELETE 1"
    assert server.shell("matrix", "psql -Atc 'SELECT words FROM counts ORDER BY 1'") == "3\n4"
    assert server.pids("matrix") == pids

    server.declare(matrix=None, copy=None)
    assert server.footprint() - before <= SHARED


def test_caps_are_in_the_kernel_and_hold(server):
    server.serve()
    caps = {"cpu": 0.5, "memory": "64M", "tasks": 24, "disk": "32M"}
    server.declare(shop={"services": {"api": web()}, "capacity": caps})
    pids = server.pids("shop")
    files = f"cd {SHOP} && cat cpu.max memory.max memory.swap.max pids.max"
    wanted = ["50000 100000", str(64 * MIB), "0", "24"]
    assert server.run(files).splitlines() == wanted
    server.run("systemctl daemon-reload")
    assert server.run(files).splitlines() == wanted

    def count(file, event):
        return int(server.run(f"sed -n 's/^{event} //p' {SHOP}/{file}"))

    def throttles_a_busy_loop():
        server.shell("shop", "timeout 2 sh -c 'while :; do :; done'", status=124)
        return count("cpu.stat", "nr_throttled") > 0

    server.shell("shop", "exec dd if=/dev/zero of=/dev/null bs=128M count=1", status=128 + 9)
    assert count("memory.events", "oom_kill") > 0
    # On a busy machine, the whole guest may get less than the cap for a while.
    wait_until(throttles_a_busy_loop, "the kernel throttles the stack")
    assert "Cannot fork" in server.shell(
        "shop", "! sh -c 'for i in $(seq 40); do sleep 600 >/dev/null 2>&1 & done' 2>&1")
    assert "No space left" in server.shell("shop", "! head -c 40M /dev/zero 2>&1 >/state/big")
    assert server.get("shop", "api") == "hello"
    assert server.pids("shop") == pids

    server.declare(shop={"services": {"api": web()}, "capacity": {**caps, "memory": "96M"}})
    assert server.stacks()["shop"]["capacity"]["memory"]["cap"] == 96 * MIB
    assert server.pids("shop") == pids


def test_a_stack_sees_neither_the_host_nor_more_than_its_egress(server):
    listed = "127.0.0.1:8080"
    server.serve(limits={"egress": [listed]})
    server.declare(other={"services": {"api": web("outside", publish=8080)}})
    server.declare(shop={"services": {"api": web("inside")}, "egress": [listed]})

    assert int(server.shell("shop", "id -u")) > 700000
    seen = server.shell("shop", "ls /run /sys /sys/fs && cat /proc/1/comm")
    assert seen.split() == "/run: paddock /sys: fs /sys/fs: cgroup paddock-holder".split()
    assert server.shell("shop", "curl -fsS http://api/") == "inside"
    server.shell("shop", f"curl -sS --noproxy '*' http://{listed}/", status=7)
    assert server.shell("shop", f"curl -fsS --noproxy '' http://{listed}/") == "outside"


def test_commands_see_their_caps_and_root_runs_until_and_after_the_holders_death(server):
    server.serve()
    caps = "cd /sys/fs/cgroup && cat memory.max cpu.max pids.max /proc/self/cgroup"
    other = "setpriv --reuid 7 --regid 7 --clear-groups"
    api = web(user="root", capacity={"memory": "48M"})
    api["command"] = f"({caps}) >/state/seen; mkdir -p /state/own; chown 7 /state/own; " + (
        api["command"].replace("exec ", f"exec {other} "))
    server.declare(shop={"services": {"api": api}, "children": {"state": True},
                         "capacity": {"cpu": 1.5, "memory": "96M", "tasks": 40}})
    others = ["150000 100000", "40", "0::/"]
    assert server.shell("shop", caps).splitlines() == [str(96 * MIB), *others]
    assert server.shell("shop", "cat /state/seen").splitlines() == [str(48 * MIB), *others]
    assert "memory cap of 96M" in server.run(
        "! paddock exec shop -- dd if=/dev/zero of=/dev/null bs=200M count=1 2>&1")
    [pid] = server.pids("shop")["api"]
    assert server.run(f"cat /proc/{pid}/comm") == "busybox"
    assert int(server.run(f"stat -c %u /proc/{pid}")) % 65536 == 7

    child = server.run("paddock up --parent shop")
    assert server.run(f"paddock exec {child} --service api -- stat -c %u /state/own") == "7"

    server.run("systemctl kill --signal=KILL paddock-sandbox@shop:stack.service")
    wait_until(lambda: "repair shop: ok" in server.actions(), "the stack is repaired")
    assert server.get("shop", "api") == "hello"
    assert server.run("paddock exec shop --root -- id -u") == "0"


def test_a_build_has_its_own_user_and_a_child_shares_its_result(server):
    server.serve()
    server.run(f"mkdir {WORK}/app && echo source >{WORK}/app/index.html")
    build = "echo $(cat index.html) $(id -u) $(cat /proc/sys/kernel/random/uuid) >index.html"
    server.declare(shop={
        "source": "app", "build": {"command": build}, "capacity": {"disk": "32M"}, "children": {},
        "services": {"site": {"type": "static", "port": 80, "timeout": TIMEOUT}}})
    source, builder, _ = (page := server.get("shop", "site")).split()
    assert source == "source" and builder not in ("0", server.shell("shop", "id -u"))
    assert server.get(server.run("paddock up --parent shop"), "site") == page


def serve_an_image(server):
    server.run("""
        cd /srv && mkdir -p files/www && echo image >files/www/index.html
        echo '{version: 0.1, http: {addr: "127.0.0.1:5000"},
               storage: {filesystem: {rootdirectory: /srv/registry}}}' >registry.yaml
        systemd-run --collect -u registry docker-registry serve /srv/registry.yaml
        cp --parents /bin/busybox $(ldd /bin/busybox | grep -o '/[^ ]*') files
        umoci init --layout oci && umoci new --image oci:1 && umoci insert --image oci:1 files /""")
    server.await_success("curl -fs http://127.0.0.1:5000/v2/")
    server.run("skopeo copy --dest-tls-verify=false oci:/srv/oci:1 docker://127.0.0.1:5000/site:1")


def test_an_image_is_pulled_and_runs(server):
    serve_an_image(server)
    server.serve()
    before = server.footprint()
    command = ["/bin/busybox", "httpd", "-f", "-p", "80", "-h", "/www"]
    server.declare(shop={"services": {
        "site": web(image="127.0.0.1:5000/site:1", command=command, mounts={"/www": "state/www"})}})
    server.run("systemctl stop registry")
    assert server.get("shop", "site") == "image"
    assert server.shell("shop", "cat /state/www/index.html") == "image"
    server.run("paddock exec shop --service site -- /bin/busybox touch /bin/written")

    server.declare(shop=None)
    assert server.footprint() - before <= SHARED


def test_a_dockerfile_is_built_and_runs(server):
    serve_an_image(server)
    server.serve()
    before = server.footprint()
    server.run(f"""mkdir -p {WORK}/app && printf '%s\\n' >{WORK}/app/Dockerfile \\
        'FROM 127.0.0.1:5000/site:1 AS first' \\
        'RUN --mount=type=secret,id=KEY ["/bin/busybox", "test", "-s", "/run/secrets/KEY"]' \\
        'RUN ["/bin/busybox", "cp", "/www/index.html", "/page"]' \\
        'FROM 127.0.0.1:5000/site:1' 'COPY --from=first /page /built/index.html'""")
    command = ["/bin/busybox", "httpd", "-f", "-p", "80", "-h", "/built"]
    server.declare(shop={
        "source": "app", "capacity": {"memory": "512M"}, "secrets": {"KEY": "generate"},
        "build": {"secrets": ["KEY"]},
        "services": {"site": web(dockerfile="Dockerfile", command=command)}})
    server.run("systemctl stop registry")
    assert server.get("shop", "site") == "image"

    server.declare(shop=None)
    assert server.footprint() - before <= SHARED


@pytest.mark.parametrize("make", ["mkfs.xfs -q", "mkfs.btrfs -q"], ids=["xfs", "btrfs"])
def test_a_snapshot_shares_its_blocks_where_there_are_reflinks(server, make):
    server.run(f"truncate -s 1G /srv/data.img && {make} /srv/data.img\n"
               f"mkdir {DATA} && mount -o loop /srv/data.img {DATA}")
    server.serve(storage="files")
    server.declare(shop={"services": {"api": web()}, "children": {"state": True}})
    server.shell("shop", "yes | head -c 64M >/state/big; echo parent >/state/note")

    def used():
        return int(server.run(f"sync -f {DATA} && df -B1 --output=used {DATA} | tail -n 1"))

    before = used()
    server.declare(copy={"parent": "shop"})
    assert server.shell("copy", "stat -fc %T /state") == "overlayfs"
    assert used() - before < 16 * MIB
    server.shell("copy", "echo child >>/state/big")
    server.shell("shop", "echo later >/state/note")
    assert server.shell("copy", "cat /state/note; tail -n 2 /state/big") == "parent\ny\nchild"
    assert server.shell("shop", "tail -n 1 /state/big") == "y"


def test_a_stack_expires_while_the_reconciler_is_stopped(server):
    server.serve()
    server.declare(brief={"services": {"api": web()}, "secrets": {"KEY": "generate"}, "ttl": "1h"})
    stack = server.stacks()["brief"]
    secrets = f"{DATA}/stacks/{stack['incarnation']}/secrets"
    server.run(f"systemctl stop paddock && curl -fsS {stack['services'][0]['url']} && ls {secrets}")

    # The guest's clock is its own, so the hour can pass at once.
    server.run("date -s '+1 hour'")
    server.await_success("test -z \"$(systemctl list-units --no-legend 'paddock-*@brief:*')\"")
    server.run(f"curl -sS {stack['services'][0]['url']}", status=7)
    assert not server.succeeds("ls /run/paddock-host/stacks/brief/root/run/paddock")
    server.run(f"ls {secrets}")

    server.run("systemctl start paddock && paddock sync")
    assert server.stacks()["brief"]["phase"] == "expired"
    assert not server.succeeds(f"ls {DATA}/stacks/{stack['incarnation']}")


def test_a_release_overlaps_and_its_stack_sleeps_through_a_reboot(server):
    def shop(text, **keys):
        command = (f"mkdir -p /tmp/{text} && echo {text} >/tmp/{text}/index.html && "
                   f"exec busybox httpd -f -p 127.0.0.1:$PORT -h /tmp/{text}")
        asks = "while sleep 0.2; do curl -s api:80 >>/state/seen; done"
        return {"services": {"api": web(command=command, deploy="overlap", health=True),
                             "client": {"command": asks, "after": ["api"]}}, **keys}

    server.serve()
    server.declare(shop=shop("old"))
    pids = server.pids("shop")

    check = "curl -s api:80 >/state/checked; sleep 3; false"
    server.declare(status=1, shop=shop("bad", verify={"check": check}))
    assert server.pids("shop") == pids
    assert server.shell("shop", "cat /state/checked; sort -u /state/seen") == "bad\nold"

    server.declare(shop=shop("new", sleep="1s"))
    wait_until(lambda: server.stacks()["shop"]["phase"] == "sleeping", "it sleeps")
    server.guest.reboot()
    server.run("paddock sync")
    assert server.stacks()["shop"]["phase"] == "sleeping"
    assert server.get("shop", "api") == "new"


def test_a_link_another_repository_and_an_encrypted_secret_outlast_a_reboot(server):
    server.run("""
        git init -q -b main /srv/api && cd /srv/api && echo api >index.html && git add -A
        git -c user.name=dev -c user.email=dev@example.test commit -qm Begin""")
    server.serve(repos={"api": "/srv/api"})
    line = server.run('echo hidden | paddock secret encrypt shop KEY '
                      '--recipient "$(paddock secret recipient)"')
    api = web(command="exec busybox httpd -f -p 127.0.0.1:80 -h /src", publish=False)
    server.declare(
        billing={"source": {"repo": "api"}, "services": {"api": {**api, "allow": ["shop"]}}},
        shop={"links": {"billing": {"to": "billing/api", "port": 9000}},
              "secrets": {"KEY": {"age": line}}, "services": {"site": web()}})
    ask = "curl -fs billing:9000 && echo $KEY"
    assert server.shell("shop", ask) == "api\nhidden"

    server.guest.reboot()
    server.run("paddock sync")
    assert server.shell("shop", ask) == "api\nhidden"

    server.declare(status=1, billing={"source": {"repo": "api"}, "services": {"api": api}})
    server.shell("shop", "! curl -fs billing:9000")


def test_stacks_come_back_after_a_reboot(server):
    server.serve()
    farewell = "trap 'echo clean >/state/stopped; exit' TERM; echo up; sleep infinity & wait"
    saves = "trap 'trap \"\" TERM; sleep 3; test -e /state/stopped || echo first >/state/saved; " \
            "exit' TERM; sleep infinity & wait"
    server.declare(
        shop={"capacity": {"memory": "256M", "disk": "64M"}, "children": {"state": True},
              "services": {
                  "api": web(),
                  "db": {"command": farewell, "init": "echo init >>/state/runs"},
                  "client": {"command": saves, "after": ["db"]},
                  "migrate": {"type": "job", "command": "echo job >>/state/runs"}}},
        copy={"parent": "shop", "ttl": "2h"},
        brief={"services": {"api": web()}, "ttl": "30m"})
    server.shell("copy", "echo mine >/state/own")
    before = server.stacks()
    server.run("paddock sync")
    recorded = len(server.actions())

    # The hardware clock is what the next boot goes by, so `brief` ends while the machine is down.
    server.run("hwclock --set --noadjfile --utc --date '+1 hour'")
    server.guest.reboot()
    server.run("paddock sync")
    assert server.property("paddock", "NRestarts") == "0"

    after = server.stacks()
    assert {name: stack["phase"] for name, stack in after.items()} == {
        "shop": "ready", "copy": "ready", "brief": "expired"}
    assert after["copy"]["expires"] == before["copy"]["expires"]
    for name in ("shop", "copy"):
        assert server.run(f"curl -fsS {before[name]['services'][0]['url']}") == "hello"
    assert [line for line in server.actions()[recorded:]
            if not line.endswith((": started", ": ok"))] == []
    assert server.shell("shop", "sort /state/runs; cat /state/stopped") == "init\njob\nclean"
    assert server.shell("shop", "cat /state/saved") == "first"
    assert server.shell("copy", "cat /state/own") == "mine"
    assert server.run(f"cat {SHOP}/memory.max") == str(256 * MIB)
    assert server.run("paddock logs shop db").count("| up") == 2


def test_the_embedded_host_runs_beside_the_machines_systemd(server):
    server.serve(runtime="embedded")
    server.declare(shop={"services": {"api": web()}, "capacity": {"memory": "64M"}, "ttl": "1h"})
    url = server.services("shop")["api"]["url"]
    assert server.run("systemctl list-units --no-legend 'paddock[-_]*'") == ""
    scope = "/sys/fs/cgroup/system.slice/run-paddock-*.scope"
    cap = f"cat {scope}/*/paddock.slice/paddock-shop.slice/memory.max"
    assert server.run(f"systemctl daemon-reload && {cap}") == str(64 * MIB)

    assert server.run(f"systemctl stop paddock && curl -fsS {url}") == "hello"
    server.run("paddock shutdown")
    server.await_success(f"! ls -d {scope}")
