"""Clones, checkpoints and writes in the pool, with PostgreSQL's stock settings."""
import itertools
import os
import re
import shutil
import statistics

from harness import idle, processes
from harness.bank import bank
from stopwatch import PATIENCE_S, in_turn, now_ms

# A pool below 32G has another layout, which PADDOCK_BENCH_POOL=16G measures.
POOL = {"pool": os.environ.get("PADDOCK_BENCH_POOL", "32G")}
SMALL_SCALE, LARGE_SCALE = 1, 140
FIRST_ROW = ["psql", "-c", "select abalance from pgbench_accounts where aid = 1"]
PARENT = {"children": {"state": True, "max": 200}}


def database(**keys):
    """Without the job that fills it, which would run again in each child."""
    spec = bank(**keys)
    del spec["services"]["fill"]
    # The default pause between two looks would hide what is measured.
    spec["services"]["db"]["ready"] = {"command": "until pg_isready -q; do sleep 0.01; done"}
    return spec


def provide(site, name, scale, **keys):
    site.paddock.apply({f"stacks/{name}.yaml": database(**keys)})
    site.command("exec", name, "--", "pgbench", "-iq", "-s", str(scale))
    site.paddock.exec(name, "psql", "-c", "checkpoint")
    site.settle()


def state_of(site, stack):
    paddock = site.paddock
    return paddock.host.path(paddock.data) / "stacks" / paddock.stack(stack)["incarnation"] / \
        "disk/state"


def size_of(site, stack):
    return int(processes.run(["du", "-sb", state_of(site, stack)]).stdout.split()[0])


def first_row(bench):
    site = bench.site("pool", storage=POOL)
    plain = bench.site("plain", storage="files")
    provide(site, "small", SMALL_SCALE, **PARENT)
    provide(site, "large", LARGE_SCALE, **PARENT)
    provide(plain, "large", LARGE_SCALE)
    small, large = size_of(site, "small"), size_of(site, "large")
    assert large >= 3e9
    names = (f"child{n}" for n in itertools.count())

    def child_of(parent):
        """Each takes a new snapshot, as the first child after a quarter of an hour does."""
        name, began = next(names), now_ms()
        site.command("snapshot", parent)
        site.command("up", "--parent", parent, "--name", name)
        site.command("exec", name, "--", *FIRST_ROW)
        took = now_ms() - began
        site.command("down", name)
        site.settle()
        return took

    def by_hand():
        """On plain files, in the stack's own sandbox, where a second server gets another port."""
        began = now_ms()
        plain.command("exec", "large", "--", "sh", "-c", f"""
            PATH=$(ls -d /usr/lib/postgresql/*/bin | sort -V | tail -n 1):$PATH; export PGPORT=5433
            cp -a /state/pg /state/copy && rm /state/copy/postmaster.pid || exit
            postgres -D /state/copy -k /tmp 2>/dev/null &
            until pg_isready -q; do sleep 0.01; done; psql -c '{FIRST_ROW[-1]}'""")
        took = now_ms() - began
        shutil.rmtree(state_of(plain, "large") / "copy")
        os.sync()
        return took

    seen = in_turn(5, small=lambda: child_of("small"), large=lambda: child_of("large"),
                   by_hand=by_hand)
    measure = f"in the pool, a child of {large / 1e9:.1f} GB, request to the first row"
    bench.within(measure, seen["large"], f"one of {small / 1e6:.0f} MB", seen["small"], 1.5)
    bench.faster("the same", seen["large"], "`cp -a`, start and query", seen["by_hand"], 8)


def checkpoints(bench):
    site = bench.site("pool", storage=POOL)
    for name, count in (("few", 100), ("many", 200_000)):
        fill = f"cd /state; seq {count} | split -l 1 -a 6"
        site.paddock.apply({f"stacks/{name}.yaml": {"services": {"app": idle(init=fill)}}},
                           timeout=PATIENCE_S)
        assert site.paddock.shell(name, "ls /state | wc -l").strip() == str(count)

    def checkpoint_of(stack):
        site.paddock.shell(stack, "date >/state/changed")
        began = now_ms()
        said = site.paddock.run("checkpoint", stack, timeout=None).stderr
        took = now_ms() - began
        site.settle()
        return took, int(re.search(r"paused for (\d+) ms", said)[1])

    seen = in_turn(15, few=lambda: checkpoint_of("few"), many=lambda: checkpoint_of("many"))
    bench.within("a checkpoint of 200,000 files", seen["many"][0], "of 100", seen["few"][0], 3)
    bench.within("the stack's pause for it", seen["many"][1], "for 100", seen["few"][1], 3)


def clones(bench):
    """The first clones and the last are each the median of five."""
    site = bench.site("pool", storage=POOL)
    fill = "cd /state; head -c 200M /dev/urandom | split -b 100K -a 4"
    site.paddock.apply({"stacks/shop.yaml": {"services": {"app": idle(init=fill)}, **PARENT}})
    site.command("snapshot", "shop")
    times = []
    for number in range(102):
        began = now_ms()
        site.command("up", "--parent", "shop", "--name", f"child{number}")
        times.append(now_ms() - began)
        site.settle()
    bench.within("the hundredth clone, `up` to its return", statistics.median(times[-5:]),
                 "the first", statistics.median(times[:5]), 1.5)


def writes(bench):
    sites = {kind: bench.site(kind, storage=storage)
             for kind, storage in (("pool", POOL), ("files", "files"))}
    for site in sites.values():
        provide(site, "bank", 20)

    def rate_on(kind):
        said = sites[kind].paddock.exec("bank", "pgbench", "-n", "-c", "4", "-T", "10").stdout
        return float(re.search(r"tps = ([\d.]+)", said)[1])

    seen = in_turn(5, pool=lambda: rate_on("pool"), files=lambda: rate_on("files"))
    ratio = seen["pool"] / seen["files"]
    bench.row("durable pgbench in the pool",
              f"{seen['pool']:.0f} a second; on plain files {seen['files']:.0f}: {ratio:.2f}",
              "at least 0.7", ratio >= 0.7)
