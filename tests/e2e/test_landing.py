"""What lands is a merge that has passed `verify` in a new child on fresh data, one at a time."""
import pytest

from harness import wait_until
from harness.paths import PROGRAM
from test_upgrade import released_program, run_with  # noqa: F401
from test_workflows import (APPROVE, FILES, PAUSE, STAGING, commit, main_of, start,
                            wait_for_activity, wait_for_pause, workflow)

TELL = 'echo "$PADDOCK_VERIFY" >$PADDOCK_NOTE'
# Holds `verify` in a check's stack, whose name has a number, until the story lets it go on.
HELD = {"parent": "staging", "verify": {
    "held": f"case $PADDOCK_STACK in run-*-*) {PAUSE};; esac"}}
CHANGE = {"qa": f"{commit()}; {APPROVE}"}


def staging(**children):
    return {**FILES, "stacks/staging.yaml": {**STAGING, "children": {"max_ttl": "1h", **children}}}


def results(run):
    return [check["result"] for check in run.get("checks", [])]


def held_check(host, run, number=2):
    check = {"stack": f"run-{run['id']}-{number}"}
    wait_for_pause(host, check)
    return check["stack"]


def go_on(host, stack):
    host.shell(stack, "touch /state/go", status=None)


def test_code_that_needs_data_altered_by_hand_goes_back_until_it_has_a_migration(paddock):
    first = "[ -e /state/columns ] || echo price >/state/columns\n"
    migrate = {"type": "job", "command": "sh migrate"}
    paddock.apply({"app/needs": "price\n", "app/migrate": first, "stacks/staging.yaml": {
        **STAGING, "services": {**STAGING["services"], "migrate": migrate},
        "verify": {"columns": "! grep -vxFf /state/columns needs"},
        "children": {"max_ttl": "1h", "state": True}}})
    dev = f"""case $PADDOCK_TURN in
        1) echo quantity >>/state/columns; {commit("app/needs", "quantity")}; {PAUSE};;
        *) {{ echo "$PADDOCK_VERIFY"; cat /state/columns $PADDOCK_NOTES; }} >$PADDOCK_NOTE
           {commit("app/migrate", "'echo quantity >>/state/columns'")};;
        esac"""
    run = start(paddock, {"dev": dev, "qa": APPROVE}, max_turns=4)
    wait_for_pause(paddock, run)
    # The snapshot that the run began from is seconds old, and lacks this.
    paddock.shell("staging", "echo newest >>/state/columns")
    go_on(paddock, run["stack"])

    run = paddock.wait_for_run(run)

    assert (run["phase"], results(run)) == ("merged", ["failed", "passed"])
    failure = "verify check 'columns' exited with status 1"
    told = run["turns"][2]["note"]
    assert told.startswith(f"{failure}\nprice\nnewest\n") and f"failed\n\n> {failure}" in told
    assert run["stack"] == run["checks"][0]["stack"] == run["turns"][2]["stack"]
    paddock.sync()
    assert list(paddock.stacks()) == ["staging"] and main_of(paddock) == run["head"]
    assert "quantity" in paddock.shell("staging", "cat /state/columns")


def test_of_two_runs_that_break_each_other_one_lands_and_the_other_is_told(paddock, repo):
    check = "cat defined use-* | sh -eu"
    paddock.apply({"app/defined": "old=1\n", "app/use-a": ": $old\n", "stacks/staging.yaml": {
        **STAGING, "verify": {"runs": check}, "children": {"max_ttl": "1h"}}})
    mend = f"{TELL}; git diff --name-only basis >>$PADDOCK_NOTE; sed -i s/old/new/ app/*"
    renamer = start(paddock, {"qa": f"{mend}; git commit -qam rename; {APPROVE}"}, stack=HELD)
    user = {"dev": f"if [ $PADDOCK_TURN = 1 ]; then {PAUSE}; echo ': $old' >app/use-b\n"
                   f"else {mend}; fi; git add -A; git commit -qm use",
            "qa": APPROVE}
    held_check(paddock, renamer)
    # This moves the main branch, which outdates the check.
    repo.merge({"workflows/user.yaml": workflow(user, max_turns=4)})
    paddock.sync("staging")
    first_check = held_check(paddock, renamer, 3)
    user = paddock.json("workflow", "run", "user", "--task", "Use it", "--no-wait")
    wait_for_pause(paddock, user)
    go_on(paddock, user["stack"])
    wait_for_activity(paddock, f"waiting for run {renamer['id']} to land")

    go_on(paddock, first_check)

    renamer, user = paddock.wait_for_run(renamer), paddock.wait_for_run(user)
    assert (renamer["phase"], results(renamer)) == ("merged", ["dropped", "passed"])
    assert (user["phase"], results(user)) == ("merged", ["failed", "passed"])
    assert user["checks"][0]["main"] == renamer["checks"][1]["commit"]
    assert user["turns"][2]["note"] == "verify check 'runs' exited with status 2\napp/use-b"
    assert repo.remote_git("show", "main:app/use-b") == ": $new"


def test_runs_in_the_line_give_up_their_stacks_for_a_check(paddock):
    paddock.apply(staging(max=2))
    own_file = {"qa": f"{PAUSE}; {commit('app/$PADDOCK_RUN')}; {APPROVE}"}
    runs = [start(paddock, own_file)]
    runs += [paddock.json("workflow", "run", "w", "--task", "Do it", "--no-wait") for _ in "ab"]

    for run in runs:
        wait_for_pause(paddock, run)
        go_on(paddock, run["stack"])

    runs = [paddock.wait_for_run(run) for run in runs]
    assert [(run["phase"], results(run)) for run in runs] == [("merged", ["passed"])] * 3
    assert runs[0]["gave_up_stack"]


def test_a_failed_check_without_a_turn_left_ends_in_review(paddock, repo):
    paddock.apply(FILES)
    by_hand = {"parent": "staging", "verify": {"data": "grep -q old text || test -e /state/hand"}}
    paddock.apply({"workflows/w.yaml": workflow({"qa": f"touch /state/hand; {CHANGE['qa']}"},
                                                stack=by_hand)})
    before = main_of(paddock)

    said = paddock.run("workflow", "run", "w", "--task", "Do it").stdout

    assert "-2: failed\n    verify check 'data' exited" in said
    assert "review: after 1 turn, " in said and "has failed its check on fresh data" in said
    assert main_of(paddock) == before


@pytest.mark.parametrize("kind", [None, "gitea", "github"])
def test_a_push_to_main_just_before_the_landing_has_the_check_made_again(request, make_paddock,
                                                                         repo, kind):
    forge = kind and request.getfixturevalue(kind)
    host = make_paddock(**(forge.host_file() if forge else {}), interval="1h").start()
    host.apply(FILES)
    if kind == "gitea":
        forge.protect("main", enable_push=True, block_on_outdated_branch=True)
    if kind == "github":
        # A pull request can lag behind its branch.
        follow_branches, forge.follow_branches = forge.follow_branches, lambda: None
    host.failpoints.pause_at("run.landing")
    run = start(host, CHANGE)
    host.failpoints.wait_for("run.landing")

    moved = repo.merge({"notes.txt": "new\n"})
    host.failpoints.disarm()
    if kind == "github":
        wait_for_activity(host, "does not show the last push yet")
        repo.git("fetch", "-q", "origin", run["branch"])
        follow_branches()

    run = host.wait_for_run(run)
    assert (run["phase"], results(run)) == ("merged", ["passed", "passed"])
    assert run["checks"][1]["main"] == moved
    trees = repo.remote_git("rev-parse", "main:", run["checks"][1]["commit"] + ":").split()
    assert trees[0] == trees[1]


def test_a_kill_at_each_step_of_a_landing_converges(paddock):
    paddock.apply(staging(max=1, state=True))
    paddock.failpoints.pause_at("run.check-prepared")
    run = start(paddock, CHANGE)

    steps = ["run.check-prepared", "run.checked", "run.landing", "run.landed"]
    for step, following in zip(steps, [*steps[1:], None]):
        paddock.failpoints.wait_for(step)
        assert (main_of(paddock) == run["basis"]) == (step != "run.landed")
        paddock.kill()
        paddock.failpoints.disarm()
        if following:
            paddock.failpoints.pause_at(following)
        paddock.start()

    run = paddock.wait_for_run(run)
    assert (run["phase"], results(run)) == ("merged", ["dropped", "passed"])
    paddock.sync()
    assert list(paddock.stacks()) == ["staging"] and main_of(paddock) == run["head"]
    paddock.run("audit", "verify")


@pytest.mark.parametrize("step, phase", [("run.landing", "stopped"), ("run.landed", "merged")])
def test_a_key_that_ends_around_a_crash_lands_nothing_more(paddock, step, phase):
    paddock.apply({**FILES, "workflows/w.yaml": workflow(CHANGE)})
    env = {**paddock.env, "PADDOCK_API_KEY": paddock.key("ci", "--workflow", "w")}
    paddock.failpoints.pause_at(step)
    run = paddock.json("workflow", "run", "w", "--task", "Do it", "--no-wait", env=env)
    paddock.failpoints.wait_for(step)
    paddock.kill()
    paddock.failpoints.disarm()
    # The run cannot go on until the main branch has been fetched.
    away = paddock.repo.remote.rename(paddock.directory / "away.git")
    paddock.start().run("key", "revoke", "ci")

    away.rename(paddock.repo.remote)
    paddock.sync()

    assert paddock.wait_for_run(run)["phase"] == phase
    assert (main_of(paddock) == run["basis"]) == (phase == "stopped")


@pytest.mark.parametrize("phase", ["stopped", "merged"])
def test_a_stop_after_a_push_with_no_answer_waits_to_know_if_it_has_landed(paddock, repo, phase):
    paddock.apply(FILES)
    paddock.failpoints.pause_at("run.landing")
    run = start(paddock, CHANGE)
    paddock.failpoints.wait_for("run.landing")
    if phase == "merged":
        repo.remote_git("update-ref", "refs/heads/main", run["branch"])
    away = repo.remote.rename(paddock.directory / "away.git")
    paddock.failpoints.resume("run.landing")
    wait_for_activity(paddock, "retrying")

    assert "may have landed" in paddock.run("workflow", "stop", run["id"], status=1).stderr
    away.rename(repo.remote)

    assert paddock.wait_for_run(run)["phase"] == phase
    assert (main_of(paddock) == run["basis"]) == (phase == "stopped")


def test_a_run_whose_stack_ends_during_its_check_stops_and_frees_the_line(paddock):
    paddock.apply(FILES)
    first = start(paddock, CHANGE, stack=HELD)
    check = held_check(paddock, first)
    second = paddock.json("workflow", "run", "w", "--task", "Do it", "--no-wait")
    wait_for_activity(paddock, f"waiting for run {first['id']}")

    paddock.run("down", check)
    assert f"'{check}' of its check" in paddock.wait_for_run(first)["reason"]
    held_check(paddock, second)
    paddock.run("down", second["stack"])
    assert "taken down" in paddock.wait_for_run(second)["reason"]

    expired = paddock.wait_for_run(start(paddock, CHANGE, stack={**HELD, "ttl": "3s"}))
    assert expired["phase"] == "stopped" and "has expired" in expired["reason"]
    wait_until(lambda: list(paddock.stacks()) == ["staging"], "the runs' stacks are gone")
    assert paddock.repo.remote_git("show", "main:app/text") == "old"


def test_of_attempts_side_by_side_the_first_that_is_signed_off_lands(paddock, repo):
    paddock.apply(staging(max=3))
    attempt = {"qa": f"{commit('app/$PADDOCK_RUN')}; {PAUSE}; {APPROVE}"}
    run = start(paddock, attempt, stack={**HELD, "slices": 3})
    slow, second, first = [paddock.json("workflow", "status", each) for each in run["attempts"]]
    for each in slow, second, first:
        wait_for_pause(paddock, each)

    go_on(paddock, first["stack"])
    check = held_check(paddock, first)
    go_on(paddock, second["stack"])
    wait_for_activity(paddock, f"waiting for run {first['id']}")
    go_on(paddock, check)

    assert paddock.wait_for_run(first)["phase"] == "merged"
    for each in slow, second:
        assert paddock.wait_for_run(each)["reason"] == f"attempt {first['id']} was signed off first"
    assert set(repo.remote_git("ls-tree", "--name-only", "main:app").split()) == {
        first["id"], "text"}
    assert repo.remote_git("show", f"{second['branch']}:app/{second['id']}") == "1"
    paddock.sync()
    assert list(paddock.stacks()) == ["staging"]
    assert "turn interrupted" in paddock.actions(slow["stack"])

    repo.git("pull", "-q", "origin", "main")
    paddock.apply({f"workflows/w{count}.yaml": workflow(
        CHANGE, stack={"parent": "staging", "slices": count}) for count in (2, 4)})
    assert "'children.max' allows 3" in paddock.run("workflow", "run", "w4", "--task", "x",
                                                    status=1).stderr
    said = paddock.run("workflow", "run", "w2", "--task", "x").stdout
    assert [said.count(words) for words in (": on branch", ": merged:", ": stopped:")] == [2, 1, 1]


def test_a_run_that_the_released_version_began_is_checked_and_lands(
        make_paddock, released_program):  # noqa: F811
    host = make_paddock()
    run_with(host, released_program)
    host.start().apply(FILES)
    run = start(host, {"dev": commit(), "qa": f"{PAUSE}; {APPROVE}"})
    wait_for_pause(host, run)
    host.stop()
    run_with(host, PROGRAM)
    host.start().sync()
    go_on(host, run["stack"])

    ended = host.wait_for_run(run)

    assert (ended["phase"], results(ended)) == ("merged", ["passed"])
    assert set(run) <= set(ended) and ended["stack"] == run["stack"]
    wait_until(lambda: list(host.stacks()) == ["staging"], "the run's stacks are gone")
