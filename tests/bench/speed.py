"""How long one stack takes, beside the peers."""
import itertools
import os
import re
import shutil
import statistics
import subprocess

from floor import Floor
from harness import processes
from harness.images import POSTGRES_BIN
from pod import Pod
from stopwatch import PATIENCE_S, in_turn, now_ms

ROUNDS = 15
# About 15 MB each.
PGBENCH_SCALES = (70, 200)


def timed(argv, **options):
    began = now_ms()
    subprocess.run([str(word) for word in argv], check=True, stdin=subprocess.DEVNULL,
                   stdout=subprocess.DEVNULL, **options)
    return now_ms() - began


def start(bench):
    site = bench.site("paddock", children={"max": 1, "max_ttl": "1h"})
    floor = Floor(bench.site("floor"))
    pod = Pod(bench.site("pod"), bench.cleanup)
    seen = in_turn(ROUNDS, paddock=site.up_and_down, floor=floor.start,
                   sync=site.sync_and_down, request=site.request_and_down,
                   run=lambda: pod.up_and_down("run -d"), create=lambda: pod.up_and_down("create"))
    up, down = seen["paddock"]
    pod_up, pod_down = map(min, seen["run"], seen["create"])
    bench.faster("push to ready", up, "the pod", pod_up, 7)
    bench.within("push to ready", up, "the floor", seen["floor"], 2)
    bench.faster("push to the return of `sync`", seen["sync"][0], "the pod", pod_up, 5)
    bench.faster("`up` until it returns", seen["request"], "the pod", pod_up, 7)
    bench.faster("push to destroyed", down, "the pod", pod_down, 12)

    paddock = site.paddock
    site.up("target")
    pod.up()

    def exec_true():
        took = timed(paddock.argv("exec", "target", "--", "true"), env=paddock.env)
        site.settle()
        return took

    seen = in_turn(2 * ROUNDS, paddock=exec_true, pod=pod.exec_true)
    pod.down()
    bench.faster("`exec STACK -- true`", seen["paddock"], "`podman exec`", seen["pod"], 5)


def exec_with_key(bench):
    site = bench.site("paddock")
    paddock = site.paddock
    site.up("target")
    key = paddock.key("bench", "--admin")

    def exec_true(times, **env):
        """The median of so many in a row."""
        took = [timed(paddock.argv("exec", "target", "--", "true"), env={**paddock.env, **env})
                for _ in range(times)]
        site.settle()
        return statistics.median(took)

    for times, how in ((1, "after a pause"), (5, "one after another")):
        seen = in_turn(ROUNDS, root=lambda: exec_true(times),
                       key=lambda: exec_true(times, PADDOCK_API_KEY=key))
        bench.within(f"`exec STACK -- true` with a key, {how}", seen["key"], "root's",
                     seen["root"], 1.5)


DATABASE = {
    "env": {"PATH": f"{POSTGRES_BIN}:/usr/bin", "PGHOST": "db", "PGDATABASE": "postgres"},
    "services": {"db": {
        "type": "store", "port": 5432, "init": "initdb -D /state/pg --auth trust --no-locale",
        "command": ["postgres", "-D", "/state/pg", "-k", "/tmp",
                    "-c", "recovery_init_sync_method=syncfs", "-c", "wal_recycle=off"],
        "ready": {"command": "until pg_isready --quiet; do sleep 0.01; done"}}},
    "children": {"state": True},
}


def clone(bench):
    for scale in PGBENCH_SCALES:
        clone_at(bench, scale)


def clone_at(bench, scale):
    site = bench.site(f"scale{scale}")
    paddock = site.paddock
    paddock.apply({"stacks/shop.yaml": DATABASE})
    paddock.shell("shop", f"pgbench -q -i -s {scale} && psql -c checkpoint",
                  timeout=PATIENCE_S)
    pauses = [int(re.search(r"paused\D*(\d+) ms", paddock.run(
        "snapshot", "shop", timeout=PATIENCE_S).stdout)[1]) for _ in range(3)]
    site.settle()
    data = paddock.data / "stacks" / paddock.stack("shop")["incarnation"] / "disk/state"
    size = int(processes.run(["du", "-sb", data]).stdout.split()[0])
    assert size >= 1e9
    names = (f"child{n}" for n in itertools.count())
    query = ["psql", "-c", "select abalance from pgbench_accounts where aid = 1"]

    def child():
        name = next(names)
        began = site.push({f"stacks/{name}.yaml": {"parent": "shop"}})
        site.await_outcome("provision", name)
        ready = now_ms() - began
        paddock.exec(name, *query)
        queried = now_ms() - began
        paddock.apply({f"stacks/{name}.yaml": None})
        os.sync()
        return ready, queried

    def copy():
        took = timed(["cp", "-a", data, bench.directory / "copy"])
        shutil.rmtree(bench.directory / "copy")
        os.sync()
        return took

    seen = in_turn(5, child=child, copy=copy)
    bench.faster(f"on files, a child of {size / 1e9:.1f} GB of PostgreSQL, push to ready",
                 seen["child"][0], "`cp -a`", seen["copy"], 10)
    bench.row("that child, push to a row of its largest table", f"{seen['child'][1]:.0f} ms")
    bench.row("its parent's pause for a snapshot", f"{statistics.median(pauses)} ms")
    paddock.apply({"stacks/shop.yaml": None}, timeout=PATIENCE_S)
