"""The reconciler or an executor can be killed at any failpoint, and it makes no difference.

A life is a generator. It yields each deed of a user: files to merge, a command, or a function. Then
it checks the result. A clean run tells which failpoints each of those passes and what it leaves
on the machine; the life is then lived again and again, with a kill at the next failpoint each time.
"""
import collections
import itertools
import re
import subprocess

import pytest

from harness import PROJECT, idle, images, processes, store, web
from harness.aftermath import (executors_ending, expect_no_leak, expect_sound_trail, inventory,
                               kill_executors)
from harness.paddock import STORAGE
from harness.stack_files import home_of
from harness.traffic import Load

SHOP, KID = "stacks/shop.yaml", "stacks/kid.yaml"
AT_REST = ("ready", "waiting", "held", "expired")
EXECUTOR_ENDED = "daemon.executor-ended"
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

# `ended` tells apart the operations of one deed: it is how many executors have ended before.
Point = collections.namedtuple("Point", "ended name")
Rehearsal = collections.namedtuple("Rehearsal", "points inventories actions")


class Expiring(dict):
    """Files that declare `shop` with a short `ttl`. The deed lasts until it has expired."""


def shop(version, **keys):
    """Its `init` and its job each leave a line in /state/runs."""
    job = {"type": "job", "command": f"echo job-{version} >>/state/runs", "after": ["db"]}
    return {"secrets": {"KEY": "generate"}, **keys, "services": {
        "db": store(init="echo init >>/state/runs"),
        "migrate": job,
        "api": web(version, source="app", after=["migrate"]),
    }}


def runs(paddock, stack="shop"):
    return paddock.shell(stack, "cat /state/runs").split()


def lasting(paddock, turn):
    yield {SHOP: shop("a"), "app/version": "a"}
    assert runs(paddock) == ["init", "job-a"]
    assert paddock.get("shop", "api") == "a"

    yield {SHOP: None}
    assert paddock.stacks() == {}
    data = paddock.host.path(paddock.data)
    [kept] = [*data.glob("stacks/*/disk/state/runs"), *data.glob("pool/*/disk/state/runs")]
    assert kept.read_text().split() == ["init", "job-a"]

    yield ["erase", "shop"]
    assert paddock.status()["removed"] == []


def updated(paddock, turn):
    """Each turn changes a job and a source, and swaps one published service for another."""
    version, spec = f"v{turn}", shop(f"v{turn}")
    spec["services"][f"extra{turn}"] = web(port=81 + turn % 2)
    before = runs(paddock) if turn else ["init"]
    yield {SHOP: spec, "app/version": version}
    assert runs(paddock) == [*before, f"job-{version}"]
    assert paddock.get("shop", "api") == version
    assert paddock.exec("shop", "cat", "/src/version", service="api").stdout == version


def rolled_back(paddock, turn):
    good = {"services": {"api": web("good", init="echo init >>/state/runs")}}
    if not turn:
        paddock.apply({SHOP: good})
    bad = {"services": {"api": {**good["services"]["api"], "env": {"TEXT": f"bad{turn}"}}}}
    yield {SHOP: {**bad, "verify": {"never": "false"}}}
    assert "rolled back" in paddock.stack("shop")["reason"]
    assert paddock.get("shop", "api") == "good"
    assert runs(paddock) == ["init"]


def overlapped(paddock, turn):
    """Whichever step is hit, clients get an answer all along, and never the bad release's."""
    def release(version, check="true"):
        api = web(version, deploy="overlap", replicas=2)
        return {SHOP: {"services": {"api": api}, "verify": {"check": check}}}

    if not turn:
        paddock.apply(release("v-1"))
    with Load(paddock.url("shop", "api"), keep_alive=False) as load:
        yield release(f"v{turn}")
        load.wait_for(f"v{turn}")
        pids = paddock.pids("shop")
        yield release(f"bad{turn}", check="false")
        assert paddock.pids("shop") == pids
        paddock.apply(release(f"v{turn}"))
        yield ["restart", "shop"]
        assert not set(paddock.pids("shop")["api"]) & set(pids["api"])
    assert load.answers <= {f"v{turn - 1}", f"v{turn}"}


def cloned(paddock, turn):
    if not turn:
        paddock.declare("shop", {"db": store(init="echo init >>/state/runs")},
                        secrets={"PASSWORD": "state"},
                        children={"state": True, "on_clone": "echo clone >>/state/runs"})
    paddock.shell("shop", f"echo {turn} >/state/turn")
    yield ["snapshot", "shop"]

    yield {KID: {"parent": "shop", "capacity": {"disk": "64M"}}}
    assert paddock.shell("kid", "cat /state/runs /state/turn") == f"init\nclone\n{turn}\n"

    yield {KID: None}
    assert list(paddock.stacks()) == ["shop"]
    assert runs(paddock) == ["init"]


def with_data(paddock, stack, text):
    """It is in three places, which a restore must not take apart."""
    paddock.shell(stack, f"echo {text} | tee /state/note /src/note ~/note")


def data_of(paddock, stack):
    return paddock.shell(stack, "cat /state/note /src/note ~/note /state/runs 2>&1 || true").split()


def parent(paddock):
    paddock.repo.write({"app/page": "page"})
    paddock.declare("shop", {"db": store(init="echo init >>/state/runs")}, source="app",
                    secrets={"PASSWORD": "state"}, capacity={"disk": "64M"},
                    children={"state": True, "on_clone": "echo clone >>/state/runs"})


def restored(paddock, turn):
    if not turn:
        parent(paddock)
    with_data(paddock, "shop", f"kept-{turn}")
    yield ["checkpoint", "shop", "kept"]
    with_data(paddock, "shop", "later")

    yield ["restore", "shop", "kept"]
    assert data_of(paddock, "shop") == [f"kept-{turn}"] * 3 + ["init"]
    kept, replaced = paddock.checkpoints("shop")
    notes = paddock.host.path(home_of(paddock)).glob("disk*/checkpoints/*/*/state/note")
    assert sorted(path.read_text() for path in notes) == [f"kept-{turn}\n", "later\n"]
    paddock.run("checkpoint", "shop", "--delete", replaced)

    yield ["checkpoint", "shop", "--delete", kept]
    assert paddock.checkpoints("shop") == []


def guarded(paddock, turn):
    """The checkpoint before an update has the data from before its job."""
    def release(job):
        return {SHOP: {"checkpoints": {"before_update": True, "keep": 1}, "services": {
            "app": idle(), "migrate": {"type": "job", "command": f"echo {job} >/state/runs"}}}}

    if not turn:
        paddock.apply(release(-1))
    yield release(turn)
    [before] = paddock.host.path(home_of(paddock)).glob("disk*/checkpoints/*/disk/state/runs")
    assert (before.read_text(), runs(paddock)) == (f"{turn - 1}\n", [str(turn)])
    assert len(paddock.checkpoints("shop")) == 1


def forked(paddock, turn):
    if not turn:
        parent(paddock)
        paddock.run("up", "--parent", "shop", "--name", "kid")
    with_data(paddock, "kid", turn)
    yield ["fork", "kid", "--name", "fork"]
    assert data_of(paddock, "fork") == [str(turn)] * 3 + ["init", "clone"]
    paddock.run("down", "fork")

    paddock.shell("shop", f"echo fresh-{turn} >/state/note")
    yield ["reset", "kid"]
    assert paddock.shell("kid", "cat /state/note /src/note /state/runs; ls ~").split() == [
        f"fresh-{turn}", str(turn), "init", "clone"]


def backed_up(paddock, turn):
    if not turn:
        parent(paddock)
    with_data(paddock, "shop", turn)
    yield ["backup", "run", "shop"]
    with_data(paddock, "shop", "later")

    yield ["backup", "restore", "shop"]
    assert paddock.shell("shop", "cat /state/note ~/note /state/runs").split() == [
        str(turn), str(turn), "init"]
    for name in paddock.checkpoints("shop"):
        paddock.run("checkpoint", "shop", "--delete", name)


def migrated(paddock, turn):
    paddock.configure(storage="files")
    paddock.restart()
    parent(paddock)
    with_data(paddock, "shop", "kept")
    paddock.run("checkpoint", "shop", "kept")
    with_data(paddock, "shop", turn)
    paddock.configure(storage=STORAGE["pool"])
    paddock.restart().sync()
    yield ["storage", "migrate"]
    assert paddock.stack("shop")["storage"] == "pool"
    assert data_of(paddock, "shop") == [str(turn)] * 3 + ["init"]
    paddock.run("restore", "shop", "kept")
    assert data_of(paddock, "shop") == ["kept"] * 3 + ["init"]
    paddock.apply({SHOP: None})
    paddock.run("erase", "shop")


def paused(paddock, turn):
    if turn:
        paddock.run("service", "start", "shop", "mailer")
    else:
        paddock.declare("shop", {"mailer": idle()})
    yield ["service", "stop", "shop", "mailer"]
    assert paddock.pids("shop") == {"mailer": []}


def resumed(paddock, turn):
    paddock.apply({SHOP: {"services": {"api": idle()}}})
    yield ["pause", "shop"]
    assert paddock.stack("shop")["paused"]
    yield ["resume", "shop"]
    assert not paddock.stack("shop")["paused"]


def built(paddock, turn):
    spec = {"source": "app", "build": {"command": "cp page index.html"},
            "services": {"site": {"type": "static", "port": 8080}}}
    yield {SHOP: spec, "app/page": f"page {turn}"}
    assert paddock.get("shop", "site") == f"page {turn}"


def imaged(paddock, turn):
    image = paddock.registry.push(f"site:{turn}", images.busybox().plus({"/turn": str(turn)}))
    yield {SHOP: {"services": {"site": idle(image=image)}}}
    assert paddock.shell("shop", "cat /turn", service="site") == str(turn)


def temporary(paddock, turn):
    if not turn:
        paddock.declare("shop", {"api": idle()}, ttl="1h", verify={"fine": "true"},
                        secrets={"PASSWORD": "state", "ROOT": "jwt"})
    password, root = paddock.shell("shop", "echo $PASSWORD $ROOT").split()
    yield ["renew", "shop"]
    assert sum(bool(re.match(r"paddock_expiry.*timer", unit)) for unit in paddock.host.units()) == 1
    yield ["token", "rotate", "shop"]
    [pid] = paddock.pids("shop")["api"]
    assert password in processes.read(pid, "environ") and root not in processes.read(pid, "environ")
    yield ["verify", "shop"]
    assert paddock.stack("shop")["checks"] == {"fine": "ok"}


def repaired(paddock, turn):
    if not turn:
        paddock.declare("shop", {"api": idle(init="echo init >>/state/runs")})
    yield lambda: paddock.host.systemctl("stop", *paddock.services("shop")["api"]["units"])
    assert paddock.pids("shop")["api"] and runs(paddock) == ["init"]


def recreated(paddock, turn):
    if not turn:
        paddock.declare("shop", {"api": idle(init="echo init >>/state/runs")},
                        secrets={"PASSWORD": "state"})
    next(paddock.data.glob("stacks/*/secrets/state/PASSWORD")).unlink()
    yield ["recreate", "shop"]
    assert runs(paddock) == ["init"]


def restricted(paddock, turn):
    """The first withdrawal is done in place, and the second by a stop."""
    spec = {"services": {"api": idle()}, "secrets": {"KEY": "host"}}
    paddock.apply({SHOP: {**spec, "control": True}})
    yield {SHOP: spec}
    yield {SHOP: {**spec, "secrets": {}}}
    [pid] = paddock.pids("shop")["api"]
    assert "KEY=" not in processes.read(pid, "environ")
    assert not list(paddock.data.glob("stacks/*/secrets/host/KEY"))


def expired(paddock, turn):
    paddock.apply({SHOP: None} if turn else {})
    yield Expiring({SHOP: {"services": {"api": idle()}, "ttl": "2s"}})
    paddock.wait_for_phase("shop", "expired")
    assert not list(paddock.data.glob("stacks/*"))


def crowded(paddock, turn):
    def allow(most):
        return {SHOP: {"services": {"api": idle()}, "children": {"max": most}}}

    def up(name):
        return ["up", "--parent", "shop", "--no-wait", "--name", name]

    paddock.apply(allow(2))
    for name in ("first", "second"):
        paddock.run(*up(name))
    paddock.sync()
    paddock.shell("second", "echo kept >/state/runs")
    paddock.apply(allow(1))
    yield up("third")
    assert [paddock.phase(name) for name in ("second", "third")] == ["waiting", "waiting"]
    yield ["down", "first"]
    assert runs(paddock, "second") == ["kept"]
    for name in ("third", "second"):
        paddock.run("down", name)


def held(paddock, turn):
    spec = {"services": {"api": idle(init="echo init >>/state/runs")}}

    def rewrite_history():
        paddock.repo.git("rm", "-q", SHOP)
        paddock.repo.git("commit", "-q", "--amend", "--allow-empty", "-m", "Rewrite")
        paddock.repo.push("--force")

    paddock.apply({SHOP: spec})
    yield rewrite_history
    assert paddock.phase("shop") == "held"
    yield {SHOP: spec}
    assert paddock.phase("shop") == "ready"
    do(paddock, rewrite_history)
    yield ["confirm", "shop"]
    paddock.apply({SHOP: spec})
    assert runs(paddock) == ["init"]


def noted(paddock, turn):
    """These change no stack."""
    paddock.apply({SHOP: {"services": {"api": idle()}}})
    yield ["key", "create", f"key-{turn}"]
    assert f"key-{turn}" in paddock.run("key", "list").stdout
    yield ["exec", "shop", "--", "true"]
    yield {SHOP: f"invalid: {turn}"}
    assert paddock.actions().count("reject failed") == turn + 1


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


def settle(paddock):
    """Afterwards nothing is under way, and nothing is left to do."""
    status = paddock.json("sync", status=None)
    invalid = (paddock.repo.work / SHOP).exists() and paddock.repo.read(SHOP).startswith("invalid")
    assert status["unrecorded"] == [] and (invalid or status["errors"] == [])
    for stack in status["stacks"]:
        assert stack["phase"] in AT_REST or "rolled back" in stack["reason"], stack
    assert not paddock.repo.remote_git("ls-tree", paddock.audit_branch, "operations")
    assert [stack for stack in paddock.json("plan", status=int(invalid))["stacks"]
            if stack["changes"] and not stack["waits"]] == []


def begin(paddock, deed):
    """Does a deed that is no command. Returns the command that does the rest."""
    if isinstance(deed, list):
        return deed
    if callable(deed):
        deed()
    else:
        paddock.repo.merge(deed)
    return ["sync"]


def do(paddock, deed):
    paddock.run(*begin(paddock, deed), status=0 if isinstance(deed, list) else None)
    if isinstance(deed, Expiring):
        paddock.wait_for_phase("shop", "expired")
    paddock.sync(status=None)


def points_of(trace):
    """Each failpoint once for each operation."""
    ended = itertools.accumulate((name == EXECUTOR_ENDED for name in trace), initial=0)
    return list(dict.fromkeys(map(Point, ended, trace)))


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


def do_with_a_kill(paddock, spawn, deed, point, victim):
    ended, name = point
    stops = [EXECUTOR_ENDED] * ended + [name]
    restores = paddock.actions().count("restore ok")
    paddock.failpoints.pause_at(stops[0])
    command = spawn(paddock.argv(*begin(paddock, deed)), env=paddock.env,
                    stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    paddock.failpoints.wait_for(stops[0])
    for here, there in itertools.pairwise(stops):
        paddock.failpoints.move_on(here, there)

    if victim == "executor":
        assert kill_executors(paddock) in ((1, 2) if deed == ["reset", "kid"] else (1,))
    else:
        with executors_ending(paddock):
            paddock.kill()
        paddock.start()
    paddock.failpoints.resume(name)
    failed = command.wait() != 0
    if isinstance(deed, Expiring):
        paddock.wait_for_phase("shop", "expired")
    if not (failed and deed == ["recreate", "shop"]):
        settle(paddock)
    # Git remembers what was merged. A command that was cut short is the user's to repeat.
    # A restore that was committed is finished without that, and another would add a checkpoint.
    if failed and isinstance(deed, list) and paddock.actions().count("restore ok") == restores:
        paddock.run(*deed, status=None)
        settle(paddock)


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
