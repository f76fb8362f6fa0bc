"""What Paddock costs where there is much of everything."""
import itertools
import statistics
import subprocess
import threading
import time

import usage
from harness import BUILD, processes
from harness.repository import git
from site_under_test import small_stacks, spec
from stopwatch import PATIENCE_S, PORTS, in_turn, now_ms

ROUNDS = 15
CROWD, SPECS, COMMITS, BURST = 200, 1000, 100_000, 100
PACKED_EVERY = 5000
IDLE_S = 60
ROOM = {"limits": {"max": 2 * SPECS}}


def overhead_kb(site):
    """All that the host is charged, kernel included, but files' cache and the services' pages."""
    paddock = site.paddock
    for top in paddock.host.cgroups:
        for used in ("memory.usage_in_bytes", "memory.current"):
            if (top / used).exists():
                stat = dict(map(str.split, (top / "memory.stat").read_text().splitlines()))
                cache = sum(int(stat.get(f"total_{key}", stat[key]))
                            for key in ("active_file", "inactive_file"))
                charged = (int((top / used).read_text()) - cache) / 1024
    services = sum(usage.kilobytes(pid, "smaps_rollup", "Pss_Anon") for pid in paddock.host.pids()
                   if processes.read(pid, "comm") == "busybox\n")
    return charged - services + usage.anonymous_kb(paddock.daemon.pid)


def fill(site, count, **keys):
    """Returns the seconds until all are ready, and the megabytes that each costs."""
    before = overhead_kb(site)
    began = site.push(small_stacks(count, **keys))
    site.paddock.sync(timeout=6 * PATIENCE_S)
    took = (now_ms() - began) / 1000
    site.settle()
    return took, (overhead_kb(site) - before) / count / 1000


def compare_hosts(bench, full, others, times):
    empty = bench.site("empty")
    seen = in_turn(ROUNDS, empty=empty.up_and_down, full=full.up_and_down)
    bench.within(f"push to ready, with {others}", seen["full"][0], "on an empty host",
                 seen["empty"][0], times)


def previews(bench):
    """Unlike a lasting stack, a temporary one has a disk of its own, and so a mount."""
    full = bench.site("full", **ROOM)
    fill(full, CROWD, ttl="1h")
    compare_hosts(bench, full, f"{CROWD} temporary stacks running", 1.3)


def crowd(bench):
    """Memory comes first, since a second host would take a share of the programs' pages."""
    full = bench.site("full", **ROOM)
    _, each_mb = fill(full, CROWD)
    reconciler = full.paddock.daemon.pid
    own, helpers = usage.family(reconciler), usage.helpers(full.paddock.host)
    own_mb = usage.proportional_mb(own)
    bench.row(f"Paddock's {len(own)} processes with {CROWD} stacks, proportional set size",
              f"{own_mb:.1f} MB", "at most 30 MB", own_mb <= 30)
    bench.row(f"its {len(helpers)} processes inside those stacks, the same for each stack",
              f"{usage.proportional_mb(helpers) / CROWD:.2f} MB")
    bench.row("memory for each stack beyond its services", f"{each_mb:.2f} MB")
    compare_hosts(bench, full, f"{CROWD} others running", 2)

    used = usage.cpu_seconds(reconciler)
    time.sleep(IDLE_S)
    share = 100 * (usage.cpu_seconds(reconciler) - used) / IDLE_S
    bench.row(f"Paddock's processes with {CROWD} stacks, idle", f"{share:.2f}% of a core",
              "under 0.5%", share < 0.5)


def changer(site):
    versions = itertools.count()

    def change():
        changed = spec(PORTS[:1], env={"VERSION": str(next(versions))})
        began = site.push({"stacks/other0.yaml": changed})
        site.await_outcome("update", "other0")
        took = now_ms() - began
        site.settle()
        return took
    return change


def specs(bench):
    few, many = bench.site("few", **ROOM), bench.site("many", **ROOM)
    fill(few, 10)
    took, each_mb = fill(many, SPECS)
    bench.row(f"{SPECS:,} one-service stacks from one commit", f"{took:.1f} s")
    bench.row("memory for each of them beyond its service", f"{each_mb:.2f} MB")
    compare_hosts(bench, many, f"{SPECS:,} others running", None)
    seen = in_turn(ROUNDS, few=changer(few), many=changer(many))
    bench.within(f"one changed spec among {SPECS:,}, all running", seen["many"], "among 10",
                 seen["few"], 2)


def trail(bench):
    young, old = bench.site("young"), bench.site("old")
    for site in (young, old):
        site.paddock.apply(small_stacks(1))

    old.paddock.stop()
    for _ in range(COMMITS // PACKED_EVERY):
        processes.run([BUILD / "fill_trail", old.paddock.data, "host", PACKED_EVERY])
        git(old.paddock.data / "repo.git", "repack", "-dnq", "--geometric=2",
            "--no-write-bitmap-index")
    old.paddock.start()
    old.settle()
    commits = int(old.repo.remote_git("rev-list", "--count", old.paddock.audit_branch))
    assert commits >= COMMITS

    def restarter(site):
        def restart():
            began = now_ms()
            reply = site.paddock.http("/v1/stacks/other0/service", method="POST",
                                      body={"verb": "restart", "service": f"s{PORTS[0]}"})
            assert reply.json()["result"] == "ok"
            assert site.paddock.http("/v1/sync", method="POST", body={}).status == 200
            took = now_ms() - began
            site.settle()
            return took
        return restart

    seen = in_turn(2 * ROUNDS, young=restarter(young), old=restarter(old))
    bench.within(f"a restart, recorded and pushed, after {COMMITS:,} audit commits", seen["old"],
                 "on a new trail", seen["young"], 1.5)
    seen = in_turn(ROUNDS, young=changer(young), old=changer(old))
    bench.within("a changed spec, after as many", seen["old"], "on a new trail", seen["young"], 1.5)


def burst(bench):
    site = bench.site("paddock", **ROOM)
    times, failures, over = [], [], threading.Event()

    def ask():
        while not over.wait(0.02):
            began = now_ms()
            try:
                failures.append(site.paddock.run("status", "--json", status=None).returncode != 0)
            except subprocess.TimeoutExpired:
                failures.append(True)
            times.append(now_ms() - began)

    def provision_all(files):
        began = site.push(files)
        site.paddock.sync()
        return (now_ms() - began) / 1000

    files = small_stacks(BURST)
    took = provision_all(files)
    bench.row(f"{BURST} one-service stacks from one commit", f"{took:.1f} s")

    site = bench.site("watched", **ROOM)
    asker = threading.Thread(target=ask)
    asker.start()
    try:
        provision_all(files)
    finally:
        over.set()
        asker.join()
    p99 = statistics.quantiles(times, n=100, method="inclusive")[-1]
    bench.row("`status` meanwhile",
              f"{failures.count(False)} of {len(times)} answered; median "
              f"{statistics.median(times):.0f} ms, p99 {p99:.0f} ms", "always", not any(failures))
