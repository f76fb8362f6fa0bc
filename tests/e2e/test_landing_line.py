"""The line of runs that are to land, when it meets other stacks, the parent and the forge."""
from harness import wait_until
from test_landing import CHANGE, HELD, go_on, held_check, results, staging
from test_workflows import (APPROVE, FILES, PAUSE, STAGING, commit, finish, main_of, start,
                            wait_for_activity, wait_for_pause)


def test_a_check_gets_its_runs_room_before_a_stack_that_has_waited(paddock, repo):
    paddock.apply(staging(max=1))
    run = start(paddock, {"qa": f"{PAUSE}; {CHANGE['qa']}"}, stack=HELD)
    wait_for_pause(paddock, run)
    paddock.run("up", "--parent", "staging", "--name", "patient", "--no-wait")
    wait_until(lambda: paddock.phase("patient") == "waiting", "the other stack waits")

    go_on(paddock, run["stack"])
    held_check(paddock, run)
    # The check that replaces an outdated one gets the room too.
    repo.merge({"notes.txt": "new\n"})
    paddock.sync("staging")
    go_on(paddock, held_check(paddock, run, 3))

    assert paddock.wait_for_run(run)["phase"] == "merged"
    wait_until(lambda: paddock.phase("patient") == "ready", "the other stack has the room")


def test_a_check_builds_without_what_the_turns_left_in_the_cache(paddock):
    build = {"command": "mkdir -p ~/.cache; sh build"}
    paddock.apply({**FILES, "app/build": "", "stacks/staging.yaml": {**STAGING, "build": build}})

    run = finish(paddock, {"dev": commit("app/build", "'touch ~/.cache/tool'"),
                           "qa": commit("app/build", "'ls ~/.cache/tool'") + f"; {APPROVE}"})

    assert (run["phase"], results(run)) == ("review", ["failed"])
    assert "build" in run["checks"][0]["reason"] and main_of(paddock) == run["basis"]


def test_a_check_waits_for_a_deploy_of_its_parent(paddock, repo):
    paddock.apply(staging(state=True))
    run = start(paddock, {"qa": f"{PAUSE}; {CHANGE['qa']}"})
    wait_for_pause(paddock, run)
    slow = {"slow": f"case $PADDOCK_STACK in staging) {PAUSE};; esac"}
    repo.merge({"stacks/staging.yaml": {**staging(state=True)["stacks/staging.yaml"],
                                        "verify": slow}})
    paddock.sync(run["stack"])
    wait_for_pause(paddock, {"stack": "staging"})

    go_on(paddock, run["stack"])
    wait_for_activity(paddock, "waiting for the deploy of stack staging")
    go_on(paddock, "staging")

    assert paddock.wait_for_run(run)["phase"] == "merged"


def test_a_run_that_gets_no_check_is_left_as_a_pull_request(make_paddock, repo, gitea):
    host = make_paddock(**gitea.host_file()).start()
    host.apply(FILES)
    run = start(host, {"qa": f"{PAUSE}; {CHANGE['qa']}"}, stack={"parent": "staging", "ttl": "1h"})
    wait_for_pause(host, run)
    host.apply(staging(max_ttl="30m"))

    go_on(host, run["stack"])

    run = host.wait_for_run(run)
    assert (run["phase"], results(run), run["pull_request"]) == ("review", [], 1)
    assert "cannot request a stack for its check" in gitea.pull(1)["body"]


def test_a_pull_request_no_longer_claims_a_check_once_a_later_one_has_failed(make_paddock, repo,
                                                                             gitea):
    host = make_paddock(**gitea.host_file(), interval="1h").start()
    host.apply(FILES)
    host.failpoints.pause_at("run.landing")
    run = start(host, CHANGE)
    host.failpoints.wait_for("run.landing")

    repo.merge({"app/broken": ""})
    host.failpoints.disarm()

    run = host.wait_for_run(run)
    assert (run["phase"], results(run)) == ("review", ["passed", "failed"])
    body = gitea.pull(run["pull_request"])["body"]
    assert "has failed its check" in body and "has passed" not in body


def test_a_rebase_on_the_forge_lands_nothing_that_a_merge_commit_hid(make_paddock, repo, gitea):
    gitea.configure(has_pull_requests=True, allow_merge_commits=False, allow_squash_merge=False,
                    allow_rebase=True)
    host = make_paddock(**gitea.host_file()).start()
    host.apply(FILES)
    hide = f"""git switch -qc side; {commit("app/broken")}; git switch -q -
        git merge -q --no-ff --no-commit side; git rm -qf app/broken; {commit()}; {APPROVE}"""

    run = finish(host, {"qa": hide}, autonomy_budget=2)

    assert "broken" not in repo.remote_git("ls-tree", "--name-only", "main:app")
    assert (run["phase"], run["reason"]) == ("review", "qa made a merge commit")
