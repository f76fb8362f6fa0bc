"""The reconciler or an executor can be killed at any failpoint, and it makes no difference.

harness/lives has the scenarios. A clean run of a life tells which failpoints each of its deeds
passes and what it leaves on the machine; the life is then lived again and again, with a kill at the
next failpoint each time.
"""
import collections
import itertools
import re

import pytest

from harness import PROJECT, idle
from harness.aftermath import expect_no_leak, expect_sound_trail, inventory
from harness.lives.copies import backed_up, cloned, forked, guarded, migrated, restored
from harness.lives.deeds import EXECUTOR_ENDED, SHOP, do, do_with_a_kill, points_of, runs, settle
from harness.lives.deploys import built, imaged, lasting, overlapped, rolled_back, updated
from harness.lives.operations import (crowded, expired, held, noted, paused, recreated, repaired,
                                      restricted, resumed, temporary)
from harness.paddock import STORAGE

# No executor runs while the reconciler passes these.
IN_THE_RECONCILER = ("daemon.", "trail.")
# The first two have stories of their own below. The rest are in test_workflows.py, test_pool.py,
# test_sleep.py, test_lfs.py, test_checkouts.py and test_propose.py.
OUTSIDE_ANY_LIFE = ("repo.laid-out", "lender.token-recorded", "run.", "turn.", "pool.", "sleep.",
                    "lfs.", "checkout.", "propose.")
OF_COPIES = ("checkpoint.", "copy.", "replacement.", "migration.", "snapshot.frozen",
             "snapshot.removed")

# Actions that no life has, each with the story that kills the process which carries it out.
STORIES_OF_ACTIONS = {
    "mint": "test_a_kill_between_recording_a_token_and_handing_it_over_converges",
    "revoke": "test_revoking_is_tried_until_it_works_even_across_a_crash",
    "propose": "test_proposing_again_finishes_what_a_crash_cut_short",
    "shutdown": "test_a_kill_during_a_shutdown_converges",
    "forward": "test_a_forward_is_on_the_trail_though_the_reconciler_is_killed",
    "signin": "test_a_link_is_on_the_trail_and_used_up_though_the_reconciler_is_killed",
    "share": "test_a_share_opens_one_stack_until_it_is_revoked_though_the_reconciler_is_killed",
    "cron": "test_a_run_that_the_machine_cut_short_is_reported_after_the_boot",
    "health": "test_a_command_checks_a_worker_while_the_reconciler_is_down",
    **dict.fromkeys(["secret", "refresh"], "test_a_kill_while_a_secret_is_set_converges"),
    **dict.fromkeys(["sleep", "wake"],
                    "test_a_kill_at_each_step_of_falling_asleep_and_waking_converges"),
    "landing": "test_a_kill_at_each_step_of_a_landing_converges",
    "try": "test_a_stack_that_served_a_try_goes_back_to_the_head_after_a_crash",
    **dict.fromkeys(["run", "turn", "signoff", "merge"],
                    "test_a_run_resumes_after_a_crash_in_a_turn_and_in_its_merge"),
}

Rehearsal = collections.namedtuple("Rehearsal", "points inventories actions")


def anywhere(point):
    return True


def while_recording(point):
    return point.ended == 0 and point.name.startswith("trail.")


def outside_converging(point):
    return point.ended == 0 and not point.name.startswith(("converge.", "storage.", "definition."))


def on_copies(point):
    """Also between the action's end and its commit, and between that and the next action."""
    return point.name.startswith(OF_COPIES) or (point.ended, point.name) in [
        (0, EXECUTOR_ENDED), (1, "daemon.start-recorded")]


# Where each life is hit. Most pass a whole update again, which would tell no more.
LIVES = {
    lasting: anywhere,
    updated: anywhere,
    cloned: anywhere,
    paused: anywhere,
    overlapped: lambda point: point.ended == 0 and point.name.startswith(
        ("switch.", "converge.service", "executor.")),
    resumed: while_recording,
    rolled_back: lambda point: point.ended > 0,
    built: lambda point: point.name.startswith("build."),
    imaged: lambda point: point.name.startswith("image."),
    temporary: outside_converging,
    repaired: outside_converging,
    recreated: lambda point: point.name in ("destroy.units-stopped", "executor.finished"),
    restricted: outside_converging,
    expired: lambda point: point.ended == 1 and point.name.startswith(("destroy.", "daemon.start")),
    crowded: lambda point: point.ended <= 1 and point.name.startswith("trail."),
    held: while_recording,
    noted: while_recording,
    restored: on_copies,
    guarded: lambda point: point.name in ("checkpoint.written", "converge.job-recorded"),
    forked: lambda point: point.name.startswith(("copy.", "replacement.")),
    backed_up: lambda point: point.name.startswith(("copy.", "backup.", "replacement.staged")),
    migrated: on_copies,
}
# These are lived in the pool too.
IN_THE_POOL = {
    lasting: lambda point: point.name.startswith(("disk.", "storage.erased", "destroy.units")),
    cloned: lambda point: point.name.startswith(("snapshot.", "replacement.", "storage.erased")),
    **{life: LIVES[life] for life in (restored, guarded, forked, backed_up)},
}
WITHOUT_EXECUTOR = (crowded, held, noted, resumed)
# Their executors cannot be counted. A stack that lacks data is repaired again and again, and a
# parent's old snapshot is swept while its child is reset.
UNCOUNTED = (recreated, forked)


@pytest.fixture
def paddock(make_paddock, registry, scratch, restic):
    (scratch / "secrets/shop").mkdir(parents=True)
    (scratch / "secrets/shop/KEY").write_text("of the host")
    paddock = make_paddock(secrets_dir=str(scratch / "secrets"), backup=restic.config).start()
    paddock.registry = registry
    return paddock


def rehearse(paddock, life, is_hit):
    """Each deed's points and the inventory after it, and the actions of all the deeds.

    The first turn only sets the stage.
    """
    for deed in life(paddock, 0):
        do(paddock, deed)
    points, inventories, actions = [], [], set()
    for deed in life(paddock, 1):
        paddock.sync(status=None)
        passed, recorded = len(paddock.failpoints.trace()), len(paddock.audit())
        do(paddock, deed)
        trace = paddock.failpoints.trace()[passed:]
        if life in UNCOUNTED:
            trace = [name for name in trace if name != EXECUTOR_ENDED]
        points.append([*filter(is_hit, points_of(trace))])
        inventories.append(inventory(paddock))
        actions |= {entry["Action"] for entry in paddock.audit()[recorded:]}
    return Rehearsal(points, inventories, actions)


@pytest.mark.parametrize("life, victim, kind", [
    *((life, "reconciler", "files") for life in LIVES),
    *((life, "executor", "files") for life in LIVES if life not in WITHOUT_EXECUTOR),
    *((life, "reconciler", "pool") for life in IN_THE_POOL)])
def test_a_kill_at_any_failpoint_converges(paddock, spawn, life, victim, kind):
    if kind == "pool":
        paddock.configure(storage=STORAGE["pool"])
        paddock.restart()
    hits = IN_THE_POOL if kind == "pool" else LIVES
    points, inventories, _ = rehearse(paddock, life, hits[life])
    if victim == "executor":
        points = [[point for point in some if not point.name.startswith(IN_THE_RECONCILER)]
                  for some in points]
    assert all(points)

    for turn, chosen in enumerate(itertools.zip_longest(*points), start=2):
        for index, deed in enumerate(life(paddock, turn)):
            print(f"turn {turn}, deed {index}: kill at {chosen[index]}")
            if chosen[index]:
                do_with_a_kill(paddock, spawn, deed, chosen[index], victim)
                expect_no_leak(paddock, inventories[index])
            else:
                do(paddock, deed)
    interrupted = any(action.endswith("interrupted") for action in paddock.actions())
    assert interrupted or life in WITHOUT_EXECUTOR
    expect_sound_trail(paddock)


def test_the_lives_pass_every_failpoint_and_every_action_in_the_sources(paddock, repo):
    calls = [call for source in PROJECT.glob("reconciler/**/*.c")
             for call in re.findall(r"\sfailpoint\((.*?)\);", source.read_text(), re.DOTALL)]
    written = set(re.findall(r'"([a-z]+\.[a-z-]+)"', " ".join(calls)))
    kinds = (PROJECT / "reconciler/model/action_kind.h").read_text()
    actions = set(re.findall(r'\tX\(ACTION_\w+, "(\w+)"', kinds))
    stories = "".join(path.read_text() for path in PROJECT.glob("tests/e2e/test_*.py"))
    reached, done = set(), set()

    for life in LIVES:
        rehearsal = rehearse(paddock, life, LIVES[life])
        reached |= {point.name for some in rehearsal.points for point in some}
        done |= rehearsal.actions
        if (repo.work / SHOP).exists():
            paddock.apply({SHOP: None})
        for kept in paddock.status()["removed"]:
            paddock.run("erase", kept["name"])

    assert reached == {name for name in written if not name.startswith(OUTSIDE_ANY_LIFE)}
    assert actions - set(STORIES_OF_ACTIONS) == done
    assert all(f"\ndef {story}(" in stories for story in STORIES_OF_ACTIONS.values())


@pytest.mark.parametrize("name", ["trail.objects-written", "trail.ref-moved"])
def test_a_kill_during_a_shutdown_converges(paddock, name):
    paddock.declare("shop", {"api": idle(init="echo init >>/state/runs")})
    paddock.stop()
    paddock.failpoints.crash_at(name)

    paddock.run("shutdown", status=-9)

    settle(paddock.start())
    assert runs(paddock) == ["init"]
    expect_sound_trail(paddock)


def test_a_kill_during_the_first_start_converges(make_paddock):
    paddock = make_paddock()
    paddock.failpoints.crash_at("repo.laid-out")
    paddock.run("serve", "--config", paddock.config_file, status=-9)
    paddock.start().declare("shop", {"mailer": idle()})
    assert [path.name for path in paddock.data.glob("repo.git*")] == ["repo.git"]
    expect_sound_trail(paddock)


def test_a_kill_between_recording_a_token_and_handing_it_over_converges(github, make_paddock):
    paddock = make_paddock(**github.host_file(), interval="1s").start()
    paddock.failpoints.crash_at("lender.token-recorded")
    paddock.repo.merge({SHOP: {"services": {"mailer": idle()}, "github": {"contents": "read"}}})
    paddock.failpoints.wait_for("lender.token-recorded")
    paddock.daemon.wait()

    paddock.start().sync()

    assert github.app.tokens[paddock.shell("shop", "cat /run/paddock/github.token")].works
    assert paddock.actions("shop").count("mint ok") == 1
    expect_sound_trail(paddock)
