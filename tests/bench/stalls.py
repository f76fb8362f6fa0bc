"""Whether the reconciler keeps answering while it reads something expensive."""
import concurrent.futures
import time

from harness import large_specs, processes
from harness.repository import ENVIRONMENT
from site_under_test import small_stacks
from stopwatch import PATIENCE_S, now_ms

ROUNDS = 5
HISTORY, MERGED_BRANCHES = 20_000, 50
DIRECTORIES, FILES_IN_EACH = 600, 100
# Shorter than a stall that matters, so that none falls between two samples.
PAUSE_S = 0.005
MAIN = "refs/heads/main"


def commit(ref, files, parent=None):
    """One commit for `git fast-import`. Without a parent it follows the last one of that ref."""
    changes = "".join(f"M 100644 inline {path}\ndata {len(text)}\n{text}\n"
                      for path, text in files.items())
    return (f"commit {ref}\ncommitter dev <dev@example.test> {int(time.time())} +0000\ndata 0\n"
            + (f"from {parent}\n" if parent else "") + changes)


def load(site, commits):
    """Writes straight into the remote, which is much quicker than commits in a work tree."""
    processes.run(["git", "-C", site.repo.remote, "fast-import", "--quiet"],
                  input="".join(commits), env=ENVIRONMENT, timeout=PATIENCE_S)


def host(bench, name):
    site = bench.site(name)
    site.push(small_stacks(1))
    site.settle()
    return site


def time_status(site):
    time.sleep(PAUSE_S)
    began = now_ms()
    # Without a timeout, since Python waits for that by polling.
    site.paddock.run("status", "--json", timeout=None)
    return now_ms() - began


def compare(bench, what, site, branch):
    """Moves the branch to each of refs/rounds/N in turn, and asks for `status` meanwhile.

    The reconciler does not fetch those refs, so making the commits is no part of what is timed.
    """
    def publish():
        for n in range(ROUNDS):
            site.repo.remote_git("update-ref", branch, f"refs/rounds/{n}")
            site.paddock.sync(timeout=PATIENCE_S)

    site.settle()
    busy = []
    with concurrent.futures.ThreadPoolExecutor() as pool:
        published = pool.submit(publish)
        while not published.done():
            busy.append(time_status(site))
        published.result()
    site.settle()
    other = host(bench, "idle")
    idle = [time_status(other) for _ in busy]
    bench.within(f"the slowest of {len(busy)} `status` during {what}", max(busy),
                 "on an idle host", max(idle), 5)


def inheritance(bench):
    site = host(bench, "busy")
    family = large_specs.parent() + large_specs.children()
    load(site, (commit(f"refs/rounds/{n}", {"stacks/a.yaml": f"{family}# {n}\n"}, f"{MAIN}^0")
                for n in range(ROUNDS)))
    compare(bench, "a preview of 999 children of a parent with 4,000 variables", site,
            "refs/heads/preview/x")


def history(bench):
    site = host(bench, "busy")
    load(site, (commit(MAIN, {"log": str(n)}, None if n else f"{MAIN}^0") for n in range(HISTORY)))
    oldest = site.repo.remote_git("rev-list", "main").split()[-MERGED_BRANCHES:]
    load(site, (f"reset refs/heads/preview/old{n}\nfrom {tip}\n" for n, tip in enumerate(oldest)))
    for n in range(ROUNDS):
        parent = f"refs/rounds/{n - 1}" if n else MAIN
        load(site, [commit(f"refs/rounds/{n}", {"log": f"round {n}"}, f"{parent}^0")])
    compare(bench, f"polls of {HISTORY:,} commits with {MERGED_BRANCHES} merged preview branches",
            site, MAIN)


def merge(bench):
    """The main branch moves on after the fork, since a fast-forward would need no merge."""
    site = host(bench, "busy")
    files = {f"d{d}/f{f}": f"{d} {f}" for d in range(DIRECTORIES) for f in range(FILES_IN_EACH)}
    load(site, [commit(MAIN, files, f"{MAIN}^0")])
    load(site, (commit(f"refs/rounds/{n}", {"site/index.html": f"round {n}"}, f"{MAIN}^0")
                for n in range(ROUNDS)))
    load(site, [commit(MAIN, {"d0/f0": "later"}, f"{MAIN}^0")])
    compare(bench, f"a one-line pull request on {len(files):,} files", site,
            "refs/heads/preview/x")
