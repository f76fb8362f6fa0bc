"""Root inside a stack owns the stack's files and processes, and nothing else."""
import os
import stat

import pytest

from harness import idle, images, processes, wait_until
from harness.aftermath import kill_host
from harness.stack_files import home_of

# Like many stock images, this one always hands over to an account of its own.
ENTRYPOINT = """#!/bin/sh -e
if [ "$(id -u)" = 0 ]; then
    chown -R postgres:postgres "$PGDATA" /run/postgresql
    exec gosu postgres "$0" "$@"
fi
[ "$(id -un)" = postgres ] && [ "$(id -u)" = 999 ]
chmod 700 "$PGDATA"
[ -s "$PGDATA/PG_VERSION" ] || initdb --no-sync --auth=trust >/dev/stdout
exec "$@"
"""


def as_root(paddock, stack, script, *options, **more):
    return paddock.run("exec", stack, "--root", *options, "--", "sh", "-c", script, **more).stdout


@pytest.fixture
def database(registry):
    image = images.postgres().plus({**images.installed("/usr/sbin/gosu"),
                                    "/usr/local/bin/docker-entrypoint.sh": ENTRYPOINT})
    image = image.plus({"/usr/bin/gosu": images.link("../sbin/gosu")})
    return {"type": "store", "image": registry.push("db:1", image), "user": "root", "port": 5432,
            "mounts": {"/var/lib/postgresql/data": "state/pg"},
            "ready": {"command": ["pg_isready", "-U", "postgres"]}}


def sql(paddock, stack, query):
    return paddock.exec(stack, "gosu", "postgres", "psql", "-Atc", query, service="db").stdout


def test_an_image_that_needs_root_runs_and_its_data_is_cloned_and_kept(paddock, database):
    paddock.declare("shop", {"db": database}, children={"state": True, "max": 2})
    sql(paddock, "shop", "create table t as select 'parent'::text as who; checkpoint")
    paddock.apply({"stacks/copy.yaml": {"parent": "shop"}})
    sql(paddock, "copy", "insert into t values ('child')")

    users = {processes.user_of(*paddock.pids(name)["db"]) for name in ("shop", "copy")}
    assert len(users) == 2 and min(users) > 1 << 30
    kill_host(paddock)
    paddock.sync()
    database["mounts"]["/archive"] = "state/pg/more/archive"
    paddock.declare("shop", {"db": database}, children={"state": True, "max": 2},
                    capacity={"disk": "256M"})
    assert sql(paddock, "shop", "select * from t") == "parent\n"
    assert sql(paddock, "copy", "select * from t") == "parent\nchild\n"


def test_dpkg_installs_a_package_into_an_image(paddock, registry, scratch):
    package = scratch / "package"
    (package / "DEBIAN").mkdir(parents=True)
    (package / "opt").mkdir()
    (package / "opt/greeting").write_text("hello\n")
    (package / "DEBIAN/control").write_text(
        "Package: greeting\nVersion: 1\nArchitecture: all\nMaintainer: none\nDescription: test\n")
    (package / "DEBIAN/postinst").write_text("#!/bin/sh\nchown 33:33 /opt/greeting\n")
    (package / "DEBIAN/postinst").chmod(0o755)
    processes.run(["dpkg-deb", "--root-owner-group", "-Znone", "-b", package, scratch / "g.deb"])
    image = images.busybox().plus({
        **images.programs("/usr/bin/dpkg", "/usr/bin/dpkg-deb", "/usr/bin/dpkg-split",
                          "/usr/bin/tar"),
        **images.installed(*images.packaged("dpkg", "/usr/share/dpkg/.*table")),
        "/g.deb": images.File((scratch / "g.deb").read_bytes()),
        "/usr/bin/ldconfig": "#!/bin/sh\n",
        "/var/lib/dpkg/status": "",
        **{f"/var/lib/dpkg/{name}": images.directory() for name in ("info", "updates")},
    })
    tool = idle(image=registry.push("tool:1", image))
    paddock.declare("shop", {"plain": tool, "tool": {**tool, "user": "root"}})

    refusal = paddock.exec("shop", "dpkg", "-i", "/g.deb", service="plain", status=2).stderr
    assert "superuser" in refusal
    paddock.exec("shop", "dpkg", "-i", "/g.deb", service="tool")
    assert paddock.shell("shop", "stat -c %u /opt/greeting", service="tool") == "33\n"
    as_root(paddock, "shop", "dpkg -i /g.deb", "--service", "plain")


def test_root_has_seven_capabilities_and_gains_no_mount_device_or_network(paddock):
    paddock.declare("shop", {"api": idle()})
    sets = as_root(paddock, "shop", "id -u; grep ^Cap /proc/self/status | cut -f2").split()
    assert [int(word, 16) for word in sets] == [0, 0, 0xfb, 0xfb, 0xfb, 0]
    attempts = [
        "mount -t tmpfs none /tmp", "umount /state", "mount -o remount,rw /usr", "chroot / true",
        "mknod /state/null c 1 3", "busybox ip link add d0 type dummy",
        "busybox ip link set lo down",
        "unshare -U true", "unshare -m true", "unshare -n true", "nsenter -t 1 -m true",
        "hostname other", "touch /usr/new", "touch /etc/new", "touch /.paddock/new", "kill -9 1",
        "ls /proc/1/root/", "chown 65536 /tmp", "chmod 600 /dev/null", "head -c0 /proc/kmsg",
        "sh -c 'echo 1 >/proc/sys/net/ipv4/ip_forward'",
    ]
    script = "".join(f"{attempt} 2>/dev/null && echo \"{attempt}\"; " for attempt in attempts)
    assert as_root(paddock, "shop", script + "true") == ""


def test_nothing_that_root_makes_belongs_to_the_hosts_root(paddock, registry):
    box = idle(image=registry.push("box:1", images.busybox()), user="root")
    paddock.declare("shop", {"box": box})
    paddock.shell("shop", """set -e; for place in /state /tmp / /run /bin; do
        cp /bin/busybox $place/mine-0; chown 0:0 $place/mine-0; chmod 6755 $place/mine-0
        mkdir $place/mine-7; chown 7:65535 $place/mine-7; done""", service="box")
    made = [path.lstat() for path in (home_of(paddock) / "disk").rglob("mine-*")]
    assert len(made) == 10 and any(file.st_mode & stat.S_ISUID for file in made)
    assert all(file.st_uid > 65535 and file.st_gid > 65535 for file in made)
    assert stat.S_IMODE(os.stat(home_of(paddock)).st_mode) == 0o700


def test_root_shares_files_with_the_stack_and_commands_its_processes(paddock):
    other = "setpriv --reuid 7 --regid 7 --clear-groups"
    paddock.declare("shop", {"api": {"user": "root", "command": (
        f"chown 7 /state && exec {other} sh -c 'echo >/dev/stdout hello; exec sleep 1d'")}})
    paddock.wait_for_log("shop", "hello")
    as_root(paddock, "shop", "echo shared >/tmp/file")
    paddock.shell("shop", "test -O /tmp/file")

    paddock.declare("shop", {"api": {"user": "root", "command": f"exec {other} sleep 2d"}})
    assert as_root(paddock, "shop", "stat -c %u /state") == "7\n"
    [before] = paddock.pids("shop")["api"]
    as_root(paddock, "shop", f"kill {processes.status_field(before, 'NSpid')[-1]}")
    wait_until(lambda: not processes.is_alive(before), "the service has the signal")
