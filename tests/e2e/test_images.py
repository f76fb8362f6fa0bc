"""What a service finds in its image. test_registries.py tells how the image gets there."""
import json
import tarfile

import pytest

from harness import idle, images, processes, wait_until
from harness.images import File, directory, link


def layered():
    return images.with_account(images.busybox(), "app", "/home/app").plus({
        "/srv/www/index.html": "first layer",
        "/srv/gone": "x",
        "/srv/replaced/old": "x",
        "/srv/sealed": directory(0o555),
        "/srv/private": File(b"", 0o600, owner=999),
        "/srv/suid": File(b"", 0o4755),
        "/srv/device": File(kind=tarfile.CHRTYPE),
    }).plus({
        "/srv/www/index.html": "second layer",
        "/srv/.wh.gone": "",
        "/srv/replaced/.wh..wh..opq": "",
        "/srv/replaced/new": "x",
        "/start": '#!/bin/sh\necho "started in $PWD with $*" >/dev/stdout\nexec "$@"\n',
    }, Entrypoint=["/start"], Cmd=["httpd", "-f", "-p", "80"], WorkingDir="/srv/www", User="app",
        Env=["PATH=/bin", "COLOUR=red", "SHAPE=round"])


def test_a_service_runs_its_image_as_the_stacks_user_in_the_same_sandbox(paddock, registry):
    image = registry.push("site:1", layered())
    paddock.sync()
    before = paddock.host.footprint()
    paddock.declare("shop", {
        "site": {"type": "web", "image": image, "port": 80, "env": {"COLOUR": "blue"}},
        "plain": idle(),
    }, secrets={"KEY": "generate"}, control=True, verify={"page": "curl -fsS http://site/"})

    def inside(script, **options):
        return paddock.shell("shop", script, service="site", **options)

    assert paddock.get("shop", "site") == "second layer"
    paddock.wait_for_log("shop", "started in /srv/www with httpd -f -p 80")
    assert inside("ls /srv /srv/replaced").split() == [
        "/srv:", "device", "private", "replaced", "sealed", "suid", "www", "/srv/replaced:", "new"]
    assert inside("echo $PWD $COLOUR $SHAPE $PORT $HOME $USER $(id -un)") == (
        "/srv/www blue round 80 /home/app app app\n")
    assert inside("cat /run/paddock/secrets/KEY") == paddock.shell("shop", "printf %s $KEY")
    inside("test -S /run/paddock/control/api.sock")
    assert inside("wget -qO- http://site/") == "second layer"
    inside("touch /new /run/new /bin/new /srv/sealed/new $HOME/new /tmp/new /state/new && "
           "echo | tee -a /etc/shadow /srv/private && chown app:app /new && "
           "test ! -u /srv/suid && test ! -c /srv/device && test ! -e /usr/bin/curl")
    paddock.shell("shop", "test -e /tmp/new && test -e /state/new && test ! -e /new")

    pids = paddock.pids("shop")
    (site,), (plain,) = pids["site"], pids["plain"]
    assert processes.user_of(site) == processes.user_of(plain) != 0
    for field in ("CapEff", "CapBnd", "NoNewPrivs", "Seccomp"):
        assert processes.status_field(site, field) == processes.status_field(plain, field)
    filters = [int(*processes.status_field(pid, "Seccomp_filters")) for pid in (site, plain)]
    assert filters[0] == filters[1] > 0
    # Root mounts on these at the next start, so not even another service may move them.
    moved = paddock.shell("shop", f"""
        cd /proc/{processes.status_field(site, "NSpid")[-1]}/root && test -e start || exit 1
        for path in run run/paddock run/.paddock .paddock state tmp dev proc sys; do
            ! mv $path $path.old 2>/dev/null || echo $path
        done""")
    assert moved == ""

    paddock.apply({"stacks/shop.yaml": None})
    left = paddock.host.footprint() - before
    assert [thing for thing in left if "shop" in thing or thing.startswith("mount")] == []


def test_a_root_is_each_replicas_own_and_is_thrown_away(paddock, registry):
    image = registry.push("box:1", images.busybox())
    script = "ls /mark.* >/state/seen.$PADDOCK_REPLICA; touch /mark.$PADDOCK_REPLICA; sleep 1d"
    services = {
        "box": {"image": image, "command": script, "replicas": 2, "init": "touch /mark.init",
                "ready": {"command": "test -e /mark.$PADDOCK_REPLICA"}},
        "once": {"type": "job", "image": image, "command": "cat /etc/shadow >/state/job"},
        "nightly": {"type": "cron", "image": image, "command": "ls /bin/busybox >/state/cron",
                    "schedule": "0 0 29 2 *"},
    }
    paddock.declare("shop", services)
    paddock.declare("other", {"box": idle(image=image)})
    paddock.run("service", "start", "shop", "nightly")
    assert paddock.shell("shop", "cat /state/*") == "/bin/busybox\nroot:*:::::::\n"

    def marks():
        return paddock.shell("shop", "cd /; echo mark.*", service="box").split()

    paddock.shell("shop", "touch /mark.exec; rm /bin/vi", service="box")
    assert marks() == ["mark.1", "mark.exec"]
    paddock.shell("other", "test -e /bin/vi && test ! -e /mark.exec", service="box")

    pids = paddock.pids("shop")["box"]
    paddock.declare("shop", {**services, "later": idle()})
    assert paddock.pids("shop")["box"] == pids and marks() == ["mark.1", "mark.exec"]
    assert "later" in paddock.shell("shop", "cat /etc/hosts", service="box")

    paddock.run("service", "restart", "shop", "box")
    assert marks() == ["mark.1"]
    paddock.shell("shop", "test -e /bin/vi", service="box")
    paddock.run("service", "stop", "shop", "box")
    assert paddock.shell("shop", "echo $PADDOCK_SERVICE", service="box") == "box\n"

    paddock.declare("shop", {"later": idle()})
    assert not [mount for mount in paddock.host.mounts() if "/shop/" in mount]
    assert len(list(paddock.data.glob("stacks/*/disk/roots/*"))) == 1


def test_entrypoint_and_command_combine_as_in_docker(paddock, registry):
    image = registry.push("echo:1", images.busybox().plus(
        Entrypoint=["echo", "its-entry"], Cmd=["its-cmd"]))
    cases = {
        "neither": ({}, "its-entry its-cmd"),
        "list": ({"command": ["a", "b"]}, "its-entry a b"),
        "text": ({"command": "a b"}, "its-entry /bin/sh -c a b"),
        "entry": ({"entrypoint": ["echo", "own"]}, "own"),
        "both": ({"entrypoint": ["echo", "own"], "command": ["a"]}, "own a"),
        "top": ({"entrypoint": ["pwd"]}, "/"),
        "source": ({"entrypoint": ["pwd"], "source": "app"}, "/src"),
        "workdir": ({"entrypoint": ["pwd"], "workdir": "/etc"}, "/etc"),
    }
    paddock.repo.write({"app/file": ""})
    paddock.declare("shop", {name: {"type": "job", "image": image, **keys}
                             for name, (keys, _) in cases.items()})
    for name, (_, expected) in cases.items():
        printed = wait_until(lambda: paddock.logs("shop", name, "--json"), f"{name} has printed")
        assert json.loads(printed)["text"] == expected


def test_an_image_without_a_shell_runs(paddock, registry):
    image = registry.push("bare:1", images.bare_redis())
    paddock.declare("shop", {"cache": {"type": "store", "image": image, "port": 6379}})
    assert paddock.shell("shop", "redis-cli -h cache ping") == "PONG\n"
    assert "Redis server" in paddock.exec("shop", "redis-server", "-v", service="cache").stdout
    refused = paddock.exec("shop", "sh", service="cache", status=127)
    assert "cannot run 'sh': command not found" in refused.stderr


def test_postgresql_keeps_its_data_and_hands_it_to_a_child(paddock, registry):
    db = {
        "type": "store", "port": 5432, "source": "db",
        "image": registry.push("postgres:15", images.postgres()),
        "ready": {"command": ["pg_isready", "-h", "localhost"]},
        "init": "echo once >>/var/lib/postgresql/inits",
        "mounts": {"/var/lib/postgresql": "state/db", "/docker-entrypoint-initdb.d": "src"},
    }
    paddock.repo.write({"db/schema.sql": "create table t as select 'seeded' as v;"})
    paddock.declare("shop", {"pg": db}, secrets={"POSTGRES_PASSWORD": "state"},
                    children={"state": ["db"]})

    def query(stack, sql):
        """Through the socket that the server has put into its root."""
        return paddock.exec(stack, "psql", "-U", "postgres", "-Atc", sql, service="pg").stdout

    query("shop", "insert into t values ('kept')")
    paddock.run("shutdown")
    paddock.daemon.wait()
    paddock.start().sync()
    paddock.shell("shop", "echo x >/state/left-behind")
    paddock.apply({"stacks/copy.yaml": {"parent": "shop"}})
    query("copy", "insert into t values ('mine')")
    assert query("shop", "table t") == "seeded\nkept\n"
    over_tcp = "PGPASSWORD=$POSTGRES_PASSWORD psql -h pg -U postgres -Atc 'table t'"
    assert paddock.shell("copy", over_tcp, service="pg") == "seeded\nkept\nmine\n"
    assert paddock.shell("copy", "ls /state; cat /state/db/inits") == "db\nonce\n"


def test_mounts_show_state_and_source(paddock, registry):
    image = registry.push("box:1", images.busybox().plus({
        "/etc/app/app.conf": "default", "/var/lib/app/seed": "from the image",
        "/data": link("/var/lib/linked"), "/var/lib/linked": directory(0o750, 999),
    }))
    box = idle(image=image, after=["make"], mounts={
        "/etc/made": "state/made",
        "/etc/app/app.conf": "src/conf/app.conf", "/new/file": "src/conf/app.conf",
        "/var/lib/app": "state/app", "/var/lib/app/inner": "src/conf",
        "/data": "state/deep/er", "/var/run/app": "state/run", "/odd: %n $x": "state/odd"})
    services = {"box": box, "make": {"type": "job", "command": "printf made >/state/made"}}
    paddock.repo.write({"app/conf/app.conf": "mine"})
    paddock.declare("shop", services, source="app")
    assert paddock.shell("shop", "cat /etc/made", service="box") == "made"

    read = "cat /etc/app/app.conf /new/file /var/lib/app/inner/app.conf /var/lib/app/seed"
    assert paddock.shell("shop", read, service="box") == "minemineminefrom the image"
    paddock.shell("shop", "rm /var/lib/app/seed; touch /data/a /run/app/b '/odd: %n $x/c'",
                  service="box")

    # A new disk cap moves the data, from under the mounts.
    paddock.declare("shop", services, source="app", capacity={"disk": "32M"})
    found = paddock.shell("shop", "cd /state; find . -type f | sort; stat -c %a deep/er")
    assert found.split() == ["./deep/er/a", "./made", "./odd/c", "./run/b", "750"]
    paddock.shell("shop", "test -e /data/a && test ! -e /var/lib/app/seed", service="box")
    full = paddock.exec("shop", "dd", "if=/dev/zero", "of=/big", "bs=1M", "count=64",
                        service="box", status=1)
    assert "No space left" in full.stderr
    paddock.run("service", "restart", "shop", "box")


def test_a_mount_that_is_wrong_or_leads_elsewhere_is_refused(paddock, registry, scratch):
    outside = scratch / "outside"
    outside.mkdir()
    image = registry.push("box:1", images.busybox().plus({
        "/to-run": link("/run"), "/to-proc": link("/proc"), "/broken": link(str(outside)),
        "/state": link(str(outside)), "/run/systemd": link(str(outside)),
        "/etc/hosts": link(f"{outside}/hosts"), "/etc/group": link(f"{outside}/group"),
    }))
    paddock.repo.write({"app/file": ""})
    paddock.declare("shop", {"box": idle(image=image)}, source="app")
    paddock.shell("shop", f"ln -s {outside} /state/link", service="box")
    pids = paddock.pids("shop")

    for target, origin, cause in [
        ("/data", "state/link", "'state/link' is a symbolic link"),
        ("/data", "state/link/below", "'state/link/below' leads through a symbolic link"),
        ("/data", "src/absent", "'src/absent' does not exist"),
        ("/etc", "src/file", "one is a directory and the other a file"),
        ("/etc/shadow", "state/new", "the image has a file there"),
        ("/to-run", "state/a", "'/to-run' leads to a part of the sandbox"),
        ("/to-proc/new", "state/a", "'/to-proc/new' leads to a part of the sandbox"),
        ("/broken", "state/a", "'/broken' leads through a broken link"),
    ]:
        paddock.declare("shop", {"box": idle(image=image, mounts={target: origin})},
                        source="app", status=1)
        assert f"cannot mount '{origin}' on '{target}': {cause}" in paddock.stack("shop")["reason"]
    assert paddock.pids("shop") == pids
    assert list(outside.iterdir()) == []


def test_an_expired_stack_starts_nothing_in_an_image(paddock, registry):
    paddock.declare("trial", {"box": idle(image=registry.push("box:1", images.busybox()))},
                    ttl="1h")
    (expiry,) = paddock.host.root.glob("run/paddock-host/stacks/trial/root/run/*expiry*")
    expiry.write_text("1\n")
    assert "has expired" in paddock.exec("trial", "true", service="box", status=125).stderr


@pytest.fixture
def stacked_disk(scratch, cleanup):
    """An overlay, as a container's own disk is. No other overlay can write to it."""
    lower, upper, work, top = (scratch / name for name in ("lower", "upper", "work", "top"))
    for path in (lower, upper, work, top):
        path.mkdir()
    processes.run(["mount", "-t", "overlay", "-o",
                   f"lowerdir={lower},upperdir={upper},workdir={work}", "overlay", top])
    cleanup.callback(processes.run, ["umount", top])
    (top / "hosts").mkdir()
    return top / "hosts"


def test_without_an_overlay_a_service_gets_a_copy(stacked_disk, make_paddock, registry):
    paddock = make_paddock(stacked_disk / "stacked").start()
    paddock.declare("shop", {"box": idle(image=registry.push("box:1", images.busybox()),
                                         mounts={"/data": "state/data"})})
    assert "gets a full copy of an image" in paddock.log()
    paddock.shell("shop", "rm /bin/vi && touch /data/kept", service="box")
    paddock.run("service", "restart", "shop", "box")
    paddock.shell("shop", "test -e /bin/vi && test -e /data/kept", service="box")


def test_an_image_sees_what_the_stacks_first_build_made(paddock, registry):
    image = registry.push("site:1", images.busybox())
    site = idle(image=image, mounts={"/srv/page": "src/index.html"})

    paddock.apply({"app/page": "built", "stacks/shop.yaml": {
        "source": "app", "build": {"command": "cp page index.html"}, "services": {"site": site}}})

    assert paddock.shell("shop", "cat /srv/page", service="site") == "built"
