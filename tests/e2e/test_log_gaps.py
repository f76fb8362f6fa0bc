"""A flood is bounded, its last lines are kept, and each gap in a log is marked where it is."""
import re

import pytest

from harness import idle, wait_until
from harness.api import Client

FLOOD = "seq 200000; echo the real error >&2"
GAP = re.compile(r"paddock: over the log cap; dropped here: (\d+) lines")
ROTATED = "the journal has deleted its oldest lines"


def texts(paddock, *arguments):
    return [line.split(" | ", 1)[1] for line in paddock.logs(*arguments).splitlines()]


def count_numbers(lines):
    """How far a log of `seq` counts. Each number that it lacks must be in the mark before it."""
    last = 0
    for line in lines:
        if line.isdigit():
            assert int(line) == last + 1
            last += 1
        elif gap := GAP.match(line):
            last += int(gap[1])
    return last


FAILURES = {
    "migrate": {"services": {"migrate": {"type": "job", "command": f"{FLOOD}; exit 3"}}},
    "api/init": {"services": {"api": idle(init=f"{FLOOD}; exit 3")}},
    "verify": {"services": {"api": idle()}, "verify": {"smoke": f"{FLOOD}; exit 3"}},
    "build": {"services": {"api": idle()}, "source": "app",
              "build": {"command": f"{FLOOD}; exit 3"}},
}


@pytest.mark.parametrize("label, keys", [
    ("migrate", {}), *((label, {"ttl": "1h"}) for label in FAILURES)])
def test_the_error_after_a_flood_is_shown(paddock, label, keys):
    paddock.repo.merge({"app/file": "x", "stacks/shop.yaml": {**FAILURES[label], **keys}})
    excerpt = paddock.sync(status=1).stderr
    assert "| the real error" in excerpt and "earlier lines are left out" in excerpt

    lines = texts(paddock, "shop", label)
    assert lines[-3:-1] == ["200000", "the real error"] and "marked gap" in lines[-1]
    assert count_numbers(lines) == 200000
    assert len(lines) < 200000


def test_the_last_lines_of_a_flood_are_logged_while_the_service_runs_on(paddock):
    paddock.declare("shop", {"api": {"command": f"{FLOOD}; while sleep 0.05; do echo on; done"}},
                    ttl="1h")
    paddock.wait_for_log("shop", "the real error")
    assert count_numbers(texts(paddock, "shop")) == 200000


def test_a_flood_without_a_line_break_keeps_its_end(paddock):
    script = "head -c 20M /dev/zero | tr '\\0' x; printf ' the real error'; exit 3"
    paddock.repo.merge({"stacks/shop.yaml": {
        "ttl": "1h", "services": {"job": {"type": "job", "command": script}}}})
    assert "x the real error" in paddock.sync(status=1).stderr
    log = paddock.logs("shop")
    dropped = sum(int(size) for size in re.findall(r"dropped here: 0 lines, (\d+) bytes", log))
    assert dropped > 0 and sum(map(len, re.findall(r"\| (x+)", log))) + dropped == 20 << 20


def test_a_line_that_the_journal_splits_is_marked(paddock):
    script = "head -c 60000 /dev/zero | tr '\\0' x; echo; echo short"
    paddock.declare("shop", {"job": {"type": "job", "command": script}})
    first, second, short = texts(paddock, "shop")
    assert first.endswith("x [paddock: this line is too long, and continues in the next]")
    assert (set(second), short) == ({"x"}, "short")


def test_a_restart_does_not_renew_the_allowance_for_a_flood(paddock):
    script = ("test -e /state/ran || { touch /state/ran; exec sleep infinity; }; "
              f"{FLOOD}; exec sleep infinity")
    paddock.declare("shop", {"api": {"command": script}})
    # The launcher tells a restart from a first start by the age of its file.
    paddock.host.run("sh", "-c", "touch -d '1 minute ago' "
                     "/run/paddock-host/stacks/shop/launch/*")
    paddock.host.systemctl("kill", paddock.services("shop")["api"]["units"][0])
    paddock.wait_for_log("shop", "the real error")
    lines = texts(paddock, "shop")
    assert count_numbers(lines) == 200000 and len(lines) < 20000


def test_a_flood_of_refused_connections_is_capped_and_marked(paddock):
    paddock.declare("shop", {"api": idle()}, egress=["allowed.invalid:443"])
    paddock.shell("shop", "curl -s 'http://refused.invalid/[1-3000]' >/dev/null")
    assert "paddock: over the log cap; refusals are not logged" in paddock.logs("shop", "egress")


def test_lines_that_the_journal_has_deleted_are_marked_once(paddock):
    paddock.declare("shop", {"api": {"command": "echo early >>/state/say; tail -f /state/say"}})
    paddock.wait_for_log("shop", "early")
    api = Client(paddock.socket)
    before = api.get("/v1/stacks/shop/logs")
    paddock.shell("shop", "echo unread >>/state/say")
    paddock.wait_for_log("shop", "unread")
    assert ROTATED not in paddock.logs("shop")

    paddock.host.run("journalctl", "--rotate")
    paddock.host.run("journalctl", "--vacuum-size=1")
    paddock.shell("shop", "echo late >>/state/say")
    wait_until(lambda: "late" in texts(paddock, "shop"), "the later line is logged")
    mark, late = texts(paddock, "shop")
    assert ROTATED in mark
    assert texts(paddock, "shop", "-n", "1") == ["late"]

    first = api.get("/v1/stacks/shop/logs", after=before["next"], limit=1)
    second = api.get("/v1/stacks/shop/logs", after=first["next"])
    assert [line["text"] for line in first["lines"] + second["lines"]] == [mark, "late"]

    paddock.declare("blog", {"job": {"type": "job", "command": "echo whole"}})
    assert texts(paddock, "blog") == ["whole"]


def test_a_lasting_service_that_was_restarted_keeps_a_long_start_up_log(paddock):
    paddock.declare("shop", {"api": {"command": "test -e /state/again && seq 5000 && echo end; "
                                                "exec sleep infinity"}})
    paddock.shell("shop", "touch /state/again")
    paddock.host.run("sh", "-c", "touch -c -d '1 minute ago' "
                     "/run/paddock-host/stacks/shop/launch/*")

    paddock.host.systemctl("restart", *paddock.services("shop")["api"]["units"])

    paddock.wait_for_log("shop", "end")
    assert "over the log cap" not in paddock.logs("shop", "--lines", "6000")
