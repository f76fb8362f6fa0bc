"""Measures Paddock against its peers and its targets, and prints a table. See docs/performance.md.

usage: bench.py [MEASURE...]
"""
import contextlib
import os
import pathlib
import shutil
import signal
import sys
import tempfile

sys.path.insert(0, str(pathlib.Path(__file__).resolve().parents[1] / "e2e"))

import pool  # noqa: E402
import repos  # noqa: E402
import scale  # noqa: E402
import serving  # noqa: E402
import speed  # noqa: E402
import stalls  # noqa: E402
from site_under_test import Site  # noqa: E402

MEASURES = {"start": speed.start, "exec": speed.exec_with_key, "clone": speed.clone,
            "crowd": scale.crowd, "previews": scale.previews, "specs": scale.specs,
            "trail": scale.trail, "burst": scale.burst,
            "inheritance": stalls.inheritance, "history": stalls.history,
            "merge": stalls.merge, "first-row": pool.first_row, "checkpoints": pool.checkpoints,
            "clones": pool.clones, "writes": pool.writes, "deploys": serving.deploys,
            "forwarding": serving.forwarding, "sleep": serving.sleep, "repos": repos.repos}


class Bench:
    """What a measure works with. All that it makes is removed when it ends."""

    def __init__(self, cleanup):
        self.cleanup = cleanup
        self.directory = pathlib.Path(tempfile.mkdtemp(prefix="pd-", dir="/tmp"))
        self.directory.chmod(0o755)
        cleanup.callback(shutil.rmtree, self.directory)

    def site(self, name, **config):
        return Site(self.directory / name, self.cleanup, **config)

    def row(self, measure, seen, target="", met=None):
        verdict = {None: "", True: "yes", False: "**no**"}[met]
        print(f"| {measure} | {seen} | {target} | {verdict} |", flush=True)

    def faster(self, measure, ms, peer, peer_ms, times):
        self.row(measure, f"{ms:.0f} ms; {peer} {peer_ms:.0f} ms: {peer_ms / ms:.2f} times faster",
                 f"{times} times faster", peer_ms / ms >= times)

    def within(self, measure, ms, base, base_ms, times):
        """With `times` None, the row has no target."""
        target = (f"at most {times} times", ms / base_ms <= times) if times else ()
        self.row(measure, f"{ms:.0f} ms; {base} {base_ms:.0f} ms: {ms / base_ms:.2f} times",
                 *target)


def main(names):
    if unknown := set(names) - set(MEASURES):
        sys.exit(f"error: no measure {unknown.pop()!r}; there are {', '.join(MEASURES)}")
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    print(f"{os.cpu_count()} cores, Linux {os.uname().release}, load {os.getloadavg()[0]:.1f}\n")
    print("| measure | seen | target | met |\n|---|---|---|---|", flush=True)
    for name in names or MEASURES:
        with contextlib.ExitStack() as cleanup:
            MEASURES[name](Bench(cleanup))


if __name__ == "__main__":
    main(sys.argv[1:])
