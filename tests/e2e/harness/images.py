"""OCI images, put together layer by layer from the Debian packages of this machine."""
import dataclasses
import functools
import glob
import gzip
import io
import os
import re
import stat
import tarfile

from .processes import run

# The newest PostgreSQL that this machine has.
POSTGRES_VERSION = max(
    (path.split("/")[4] for path in glob.glob("/usr/lib/postgresql/*/bin/initdb")),
    key=float, default=None)
POSTGRES_BIN = f"/usr/lib/postgresql/{POSTGRES_VERSION}/bin"


@dataclasses.dataclass
class File:
    """An entry of a layer. As a shorthand, text is a file of root's, a script if it has a #!."""
    content: bytes = b""
    mode: int = 0o644
    owner: int = 0
    kind: bytes = tarfile.REGTYPE
    target: str = ""


def directory(mode=0o755, owner=0):
    return File(mode=mode, owner=owner, kind=tarfile.DIRTYPE)


def link(target):
    return File(mode=0o777, kind=tarfile.SYMTYPE, target=target)


def layer(entries):
    """A compressed tar of paths and Files."""
    data = io.BytesIO()
    with tarfile.open(fileobj=data, mode="w") as tar:
        for path, file in entries.items():
            if isinstance(file, str):
                file = File(file.encode(), 0o755 if file.startswith("#!") else 0o644)
            info = tarfile.TarInfo(path.lstrip("/"))
            info.size, info.mode, info.type = len(file.content), file.mode, file.kind
            info.uid, info.gid, info.linkname = file.owner, file.owner, file.target
            tar.addfile(info, io.BytesIO(file.content))
    return gzip.compress(data.getvalue(), 1, mtime=0)


def installed(*paths):
    """Those files of this machine."""
    def copy(path):
        with open(path, "rb") as file:
            return File(file.read(), stat.S_IMODE(os.stat(path).st_mode))
    return {path: copy(path) for path in paths}


def programs(*paths):
    """The same, with every library that they load."""
    libraries = re.findall(r"(/\S+) \(0x", run(["ldd", *paths]).stdout)
    return installed(*paths, *sorted(set(libraries)))


def packaged(package, pattern):
    listed = run(["dpkg", "--listfiles", package]).stdout.splitlines()
    return [path for path in listed if re.match(pattern, path) and os.path.isfile(path)]


@dataclasses.dataclass
class Image:
    layers: tuple = ()
    config: dict = dataclasses.field(default_factory=dict)

    def plus(self, entries=None, **config):
        """An image with one more layer, or other settings. The keywords are OCI's."""
        added = (layer(entries),) if entries else ()
        return Image(self.layers + added, {**self.config, **config})


@functools.cache
def busybox():
    applets = set(run(["busybox", "--list"]).stdout.split()) - {"busybox"}
    return Image().plus({
        **programs("/bin/busybox"),
        **{f"/bin/{name}": link("busybox") for name in sorted(applets)},
    }).plus({
        "/etc/passwd": "root:x:0:0:root:/root:/bin/sh\n",
        "/etc/group": "root:x:0:\n",
        "/etc/shadow": File(b"root:*:::::::\n", 0o000),
        "/root": directory(0o700),
        "/run": directory(),
        "/tmp": directory(0o1777),
        "/var/run": link("/run"),
    }, Cmd=["sh"], Env=["PATH=/usr/local/bin:/usr/bin:/bin"])


def with_account(image, name, home):
    return image.plus({
        "/etc/passwd": f"root:x:0:0:root:/root:/bin/sh\n{name}:x:999:999::{home}:/bin/sh\n",
        "/etc/group": f"root:x:0:\n{name}:x:999:\n",
        home: directory(0o755, 999),
    })


@functools.cache
def bare_redis():
    """One program and its libraries: no shell, no /etc, no /tmp."""
    return Image().plus(programs("/usr/bin/redis-server"), Entrypoint=["/usr/bin/redis-server"])


# Like the stock images, these two start as root and expect to hand over to an account of their own.
REDIS_ENTRYPOINT = """#!/bin/sh -e
case $1 in -*) set -- redis-server "$@" ;; esac
[ "$(id -u)" != 0 ] || { chown -R redis .; echo "would switch to redis"; exit 1; }
exec "$@"
"""
POSTGRES_ENTRYPOINT = """#!/bin/sh -e
[ "$(id -u)" != 0 ] || { chown -R postgres "$PGDATA"; echo "would switch to postgres"; exit 1; }
chmod 700 "$PGDATA"
chmod 3775 /var/run/postgresql
if [ ! -s "$PGDATA/PG_VERSION" ]; then
    echo "$POSTGRES_PASSWORD" | initdb --no-sync --username=postgres --pwfile=/dev/stdin
    echo "host all all all scram-sha-256" >>"$PGDATA/pg_hba.conf"
    sed -i '/^host.*trust/d' "$PGDATA/pg_hba.conf"
    pg_ctl -o "-c listen_addresses=" --wait start
    for file in /docker-entrypoint-initdb.d/*.sql; do
        psql -v ON_ERROR_STOP=1 -U postgres -f "$file"
    done
    pg_ctl --wait stop
fi
exec "$@"
"""


@functools.cache
def redis():
    return with_account(busybox(), "redis", "/data").plus(
        programs("/usr/bin/redis-server", "/usr/bin/redis-cli")
    ).plus(
        {"/usr/local/bin/docker-entrypoint.sh": REDIS_ENTRYPOINT},
        Entrypoint=["docker-entrypoint.sh"], Cmd=["redis-server"], WorkingDir="/data",
        Volumes={"/data": {}})


@functools.cache
def postgres():
    server = f"postgresql-{POSTGRES_VERSION}"
    tools = packaged(server, ".*/bin/(postgres|initdb|pg_ctl)$")
    tools += packaged(f"postgresql-client-{POSTGRES_VERSION}", ".*/bin/(psql|pg_isready)$")
    modules = packaged(server, r".*/(plpgsql|dict_snowball)\.so$")
    data = "/var/lib/postgresql/data"
    return with_account(busybox(), "postgres", "/var/lib/postgresql").plus({
        **programs(*tools, *modules),
        **installed(*packaged(server, f"/usr/share/postgresql/{POSTGRES_VERSION}/(?!man)")),
        **installed("/usr/share/zoneinfo/UTC"),
    }).plus({
        "/run/postgresql": directory(0o3777, 999),
        data: directory(0o1777, 999),
        "/docker-entrypoint-initdb.d": directory(),
        "/usr/local/bin/docker-entrypoint.sh": POSTGRES_ENTRYPOINT,
    }, Entrypoint=["docker-entrypoint.sh"], Cmd=["postgres"], Volumes={data: {}},
        Env=[f"PATH=/usr/local/bin:/usr/bin:/bin:{POSTGRES_BIN}", f"PGDATA={data}"])
