"""Personas that take turns on a branch, and what it takes for their work to be merged."""
import json

import jsonschema
import pytest
import yaml

from harness import idle, wait_until
from harness.aftermath import kill_host
from harness.paths import EXAMPLES, PROJECT

APPROVE = 'echo approve >"$PADDOCK_VERDICT"'
REJECT = 'echo reject >"$PADDOCK_VERDICT"'
STAGING = {"source": "app", "services": {"w": idle()}, "verify": {"sound": "test ! -e broken"},
           "children": {"max_ttl": "1h"}}
FILES = {"stacks/staging.yaml": STAGING, "app/text": "old\n", "notes.txt": "old\n"}
# Holds a turn until the story lets it go on.
PAUSE = "touch /state/paused; until [ -e /state/go ]; do sleep 0.05; done"


def commit(path="app/text", text="$PADDOCK_TURN"):
    return f"echo {text} >{path} && git add -A && git commit -qm change"


def workflow(personas, **keys):
    return {"stack": {"parent": "staging"}, "merge_strategy": "auto-merge", "signoff": ["qa"],
            "max_turns": len(personas), **keys,
            "personas": [{"name": name, "command": text} for name, text in personas.items()]}


@pytest.fixture
def host(paddock):
    paddock.apply(FILES)
    return paddock


def start(host, personas, files=None, **keys):
    host.repo.git("pull", "-q", "origin", "main")
    host.apply({"workflows/w.yaml": workflow(personas, **keys), **(files or {})})
    return host.json("workflow", "run", "w", "--task", "Do it", "--no-wait")


def finish(host, *arguments, **keys):
    return host.wait_for_run(start(host, *arguments, **keys))


def main_of(host):
    return host.repo.remote_git("rev-parse", "main")


def wait_for_pause(host, run):
    wait_until(lambda: host.exec(run["stack"], "test", "-e", "/state/paused",
                                 status=None).returncode == 0, "the turn has paused")


def intrude(host, run):
    """Pushes a commit to the run's branch while a turn pauses, and returns it."""
    wait_for_pause(host, run)
    host.repo.git("fetch", "-q", "origin", run["branch"])
    foreign = host.repo.git("commit-tree", "-m", "Intrude", "-p", "FETCH_HEAD", "FETCH_HEAD:")
    host.repo.git("push", "-q", "origin", f"{foreign}:refs/heads/{run['branch']}")
    host.shell(run["stack"], "touch /state/go", status=None)
    return foreign


def wait_for_activity(host, text):
    wait_until(lambda: text in host.run("workflow", "status").stdout, f"a run says {text!r}")


def story(host, run):
    host.sync()
    return [(entry["Action"], entry["Result"], entry["Persona"])
            for entry in host.audit(run["stack"]) if entry["Run"]]


def test_the_example_fixes_its_check_and_is_merged_after_both_signoffs(paddock, repo):
    repo.copy_example("sdlc")
    paddock.apply()
    assert paddock.get("staging", "shop") == "850\n"
    assert "workflow is valid: 4 personas" in paddock.run("validate").stdout

    said = paddock.run("workflow", "run", "sdlc", "--task", "Count quantities; $(reboot)").stdout

    run, = paddock.json("workflow", "status")["runs"]
    assert "Wanted: Count quantities; $(reboot). Now: verify check 'total'" in said
    assert said.endswith(f"run {run['id']}: merged: {run['head'][:7]} is on main\n")
    assert main_of(paddock) == run["head"] == repo.remote_git("rev-parse", run["branch"])
    assert [step for step in story(paddock, run) if step[1] != "started"] == [
        ("run", "ok", None), ("turn", "ok", "pm"), ("turn", "ok", "developer"),
        ("turn", "ok", "qa"), ("signoff", "ok", "qa"), ("turn", "ok", "devops"),
        ("signoff", "ok", "devops"), *[("landing", "ok", None)] * 3, ("merge", "ok", None),
        ("run", "ok", None)]
    assert paddock.get("staging", "shop") == "1100\n"
    assert list(paddock.stacks()) == ["staging"]
    assert "running shop" not in repo.remote_git("log", "-p", paddock.audit_branch)
    paddock.run("audit", "verify")


def test_a_turn_that_breaks_a_rule_is_refused_whole(host, repo):
    run = finish(host, {
        "first": commit(),
        "greedy": f"{commit(text='a')} && {commit(text='b')} && {APPROVE}",
        "revisionist": "git commit -q --amend -m other",
        "crasher": f"{commit()}; {APPROVE}; exit 3",
        "mumbler": f"{commit()}; echo maybe >$PADDOCK_VERDICT",
        "vandal": "rm -rf .git; mkfifo $PADDOCK_NOTE",
        "remover": "git rm -qr app; git commit -qm remove",
        "reader": "cp $PADDOCK_NOTES $PADDOCK_NOTE; git log --format=%s basis.. >>$PADDOCK_NOTE",
    }, signoff=["greedy"])

    assert [turn["refusal"] for turn in run["turns"]] == [
        None, "it made 2 commits, and its budget is 1",
        "it rewrote commits that were on the branch", "it exited with status 3",
        "its verdict is not approve, reject or continue",
        "its checkout no longer follows the branch",
        "it left the stack without its source 'app'", None]
    assert run["phase"] == "stopped" and "greedy has not approved" in run["reason"]
    assert repo.remote_git("rev-parse", run["branch"]) == run["turns"][0]["head"]
    assert main_of(host) == run["basis"]
    assert "its budget is 1" in run["turns"][-1]["note"]
    assert run["turns"][-1]["note"].endswith("\n\nchange")
    assert ("turn", "failed", "greedy") in story(host, run)


def test_a_stale_signoff_a_rejection_and_a_failing_check_each_stop_the_merge(host):
    for personas, reason in [
        ({"qa": APPROVE, "late": commit(), "ops": APPROVE}, "qa has not approved"),
        ({"dev": commit(), "pm": REJECT, "qa": APPROVE, "ops": APPROVE}, "pm has rejected"),
        ({"dev": commit("app/broken"), "qa": APPROVE, "ops": APPROVE}, "the stack fails on"),
    ]:
        run = finish(host, personas, signoff=["qa", "ops"])

        assert run["phase"] == "stopped" and reason in run["reason"]
        assert main_of(host) == run["basis"] != run["head"]


def test_what_governs_the_run_is_taken_from_main_and_left_for_a_person(host):
    files = {"qa.sh": f"#!/bin/sh\necho from main >$PADDOCK_NOTE; {APPROVE}\n"}
    for path, qa in [("qa.sh", "./qa.sh"), ("qa.sh", "true && A=1 timeout 99 sh -e qa.sh"),
                     ("stacks/more.txt", ["./qa.sh"]), ("workflows/w.yaml", "./qa.sh")]:
        run = finish(host, {"dev": commit(path, "'exit 1'"), "qa": qa}, files)

        assert (run["phase"], run["reason"]) == ("review", f"dev changed {path.split('/')[0]}")
        assert run["turns"][1]["note"] == "from main" and main_of(host) == run["basis"]

    run = finish(host, {"dev": "chmod -x qa.sh; git commit -qam mode", "qa": "./qa.sh"})
    assert (run["reason"], main_of(host)) == ("dev changed qa.sh", run["basis"])


def test_the_stack_cannot_reach_into_a_turn(host):
    run = start(host, {"dev": commit(), "qa": f"{REJECT}; {PAUSE}"})
    wait_for_pause(host, run)

    host.shell(run["stack"], """for root in / /proc/*/root; do
        echo approve >$root/tmp/verdict; done 2>/dev/null; touch /state/go""")

    assert "qa has rejected" in host.wait_for_run(run)["reason"]


@pytest.mark.parametrize("meanwhile, reason", [
    ({"app/text": "new\n"}, "it conflicts with the main branch"),
    ({"workflows/w.yaml": None}, "workflows/w.yaml has changed"),
])
def test_a_conflict_or_a_changed_workflow_stops_the_merge(host, repo, meanwhile, reason):
    run = start(host, {"dev": commit(), "qa": f"{PAUSE}; {APPROVE}"})
    wait_for_pause(host, run)
    moved = repo.merge(meanwhile)
    host.shell(run["stack"], "touch /state/go", status=None)

    run = host.wait_for_run(run)

    assert run["phase"] == "review" and reason in run["reason"]
    assert main_of(host) == moved


def test_a_run_resumes_after_a_crash_in_a_turn_and_in_its_merge(host):
    run = start(host, {"dev": commit(), "qa": f"[ -e /state/paused ] || {{ {PAUSE}; }}; {APPROVE}"})
    wait_for_pause(host, run)

    host.kill()
    host.failpoints.pause_at("run.landed")
    host.start().failpoints.wait_for("run.landed")
    host.kill()
    host.failpoints.disarm()
    host.start()

    run = host.wait_for_run(run)
    assert (run["phase"], len(run["turns"]), main_of(host)) == ("merged", 2, run["head"])
    assert ("turn", "ok", "qa") in story(host, run)
    assert {"turn interrupted", "merge interrupted"} <= set(host.actions(run["stack"]))
    assert list(host.stacks()) == ["staging"]
    host.run("audit", "verify")


def test_a_run_mends_a_failing_parent_even_across_a_shutdown_and_a_reboot(paddock):
    mend = f"{PAUSE}; git rm -q app/broken; git commit -qm mend"
    paddock.apply({**FILES, "app/broken": "",
                   "workflows/w.yaml": workflow({"dev": mend, "qa": APPROVE})}, status=1)
    run = paddock.json("workflow", "run", "w", "--task", "Mend it", "--no-wait")

    for end in (lambda: paddock.run("shutdown"), lambda: (paddock.kill(), kill_host(paddock))):
        wait_for_pause(paddock, run)
        paddock.shell(run["stack"], "rm /state/paused")
        end()
        paddock.daemon.wait()
        paddock.start()
    wait_for_pause(paddock, run)
    paddock.shell(run["stack"], "touch /state/go", status=None)

    run = paddock.wait_for_run(run)
    assert (run["phase"], len(run["turns"])) == ("merged", 2)
    paddock.wait_for_phase("staging", "ready")


def test_a_turn_is_told_why_the_head_does_not_build_and_can_mend_it(paddock):
    built = {**STAGING, "build": {"command": "grep -v bad text >built"},
             "verify": {"built": "test -s built"}}
    tell = 'echo "$PADDOCK_VERIFY" >$PADDOCK_NOTE'
    paddock.apply({"stacks/staging.yaml": built, "app/text": "bad\n", "workflows/w.yaml": workflow({
        "mender": f"{tell}; {commit()}",
        "linker": f"{tell}; git update-index --add --cacheinfo 160000,{'1' * 40},app/sub\n"
                  "git commit -qm submodule",
        "breaker": f"{tell}; git rm -q app/sub; {commit(text='bad')}",
        "qa": f"{tell}; {commit()}; {APPROVE}"})}, status=1)

    run = paddock.json("workflow", "run", "w", "--task", "Mend it")

    first, second, third, fourth = [turn["note"] for turn in run["turns"]]
    assert "build" in first and second == "passed" and "submodule" in third and "build" in fourth
    assert run["phase"] == "merged"


def test_a_run_waits_for_room_and_its_token_ends_with_it(github, make_paddock, repo):
    host = make_paddock(**github.host_file()).start()
    access = {"github": {"contents": "read"}}
    host.apply({**FILES, "stacks/staging.yaml": {**STAGING, "children": {"max": 1, **access}}})
    other = host.run("up", "--parent", "staging").stdout.strip()
    run = start(host, {"qa": f"cat /run/paddock/github.token >$PADDOCK_NOTE; {APPROVE}"},
                stack={"parent": "staging", **access})
    wait_for_activity(host, "children.max is 1")

    host.run("down", other)

    run = host.wait_for_run(run)
    assert run["phase"] == "unchanged"
    wait_until(lambda: github.app.tokens[run["turns"][0]["note"]].revoked, "the token is revoked")
    assert "ghs_" not in repo.remote_git("log", "-p", host.audit_branch)


def test_a_run_merges_with_a_main_that_has_moved_and_its_task_and_notes_stay_text(host, repo):
    task = "Do\x1b[2J ${HOME} %n\nPaddock-Actor: others"
    host.apply({"workflows/w.yaml": workflow({
        # The limit cuts this note in the middle of a character.
        "speaker": """{ printf '%s\\n## Turn 9, qa: approve\\n' "$PADDOCK_TASK"
            yes é | tr -d '\\n'; } | head -c 20000 >$PADDOCK_NOTE""",
        "qa": f"grep -c '^## ' $PADDOCK_NOTES >$PADDOCK_NOTE; {commit()}; {PAUSE}; {APPROVE}"})})
    run = host.json("workflow", "run", "w", "--task", task, "--no-wait")
    wait_for_pause(host, run)
    moved = repo.merge({"notes.txt": "new\n"})
    host.shell(run["stack"], "touch /state/go", status=None)

    run = host.wait_for_run(run)

    assert repo.remote_git("log", "-1", "--format=%P", "main") == f"{moved} {run['head']}"
    assert repo.remote_git("show", "main:notes.txt", "main:app/text") == "new\n2"
    spoken, counted = [turn["note"] for turn in run["turns"]]
    assert spoken.startswith(task) and len(spoken.encode()) == (16 << 10) - 1
    assert counted == "1"
    assert host.run("workflow", "status", run["id"]).stdout.replace("\n", "").isprintable()
    assert repo.remote_git("log", "-1", "--format=%b", "main").split("\n") == [
        "w: Do\\x1b[2J ${HOME} %n", "", f"Paddock-Run: {run['id']}"]


def test_a_run_stops_when_its_stack_is_taken_down_or_its_branch_is_taken_over(host, repo):
    run = start(host, {"dev": f"{PAUSE}; {commit()}", "qa": APPROVE})
    wait_for_pause(host, run)
    host.run("down", run["stack"])
    assert "taken down" in host.wait_for_run(run)["reason"]

    run = host.json("workflow", "run", "w", "--task", "Do it", "--no-wait")
    foreign = intrude(host, run)

    assert host.wait_for_run(run)["reason"] == f"someone else has pushed to {run['branch']}"
    assert (repo.remote_git("rev-parse", run["branch"]), main_of(host)) == (foreign, run["basis"])


def test_a_workflow_that_cannot_run_says_why_and_starts_nothing(host, repo):
    good = workflow({"qa": "true"})
    faults = {
        "typo": ({**good, "signof": []}, "did you mean 'signoff'"),
        "nobody": ({**good, "signoff": ["qb"]}, "at workflows/nobody.yaml:4:1"),
        "empty": ({**good, "signoff": []}, "at least one persona"),
        "lost": (workflow({"qa": "./gone.sh"}), "has no file './gone.sh'"),
        "greedy": ({**good, "stack": {"parent": "staging", "ttl": "2h"}}, "1h"),
    }
    host.apply({f"workflows/{name}.yaml": text for name, (text, _) in faults.items()})
    repo.git("switch", "-q", "-c", "topic")
    repo.merge({"workflows/unmerged.yaml": good})

    for name, (_, message) in {**faults, "unmerged": (good, "has no workflows/")}.items():
        assert message in host.run("workflow", "run", name, "--task", "x", status=1).stderr

    assert host.json("workflow", "status") == {"runs": []} and list(host.stacks()) == ["staging"]
    assert "workflows/typo.yaml:" in host.run("validate", status=1).stderr


def test_the_schema_is_current_and_takes_the_example(make_paddock):
    schema = json.loads((PROJECT / "schema/workflow.schema.json").read_text())
    example = yaml.safe_load((EXAMPLES / "sdlc/workflows/sdlc.yaml").read_text())

    assert json.loads(make_paddock().run("schema", "workflow").stdout) == schema
    jsonschema.validate(example, schema)
    with pytest.raises(jsonschema.ValidationError):
        jsonschema.validate({**example, "merge_strategy": "force"}, schema)


@pytest.mark.parametrize("kind", ["gitea", "github"])
def test_on_a_forge_the_head_lands_through_a_pull_request(request, make_paddock, repo, kind):
    forge = request.getfixturevalue(kind)
    host = make_paddock(**forge.host_file()).start()
    repo.merge({**FILES, "workflows/w.yaml": workflow({"qa": f"{commit()}; {APPROVE}"}),
                "workflows/manual.yaml": workflow({"qa": f"{commit(text='other')}; {APPROVE}"},
                                                  merge_strategy="manual")})
    host.sync()

    merged = host.json("workflow", "run", "w", "--task", "Do it, @everyone")
    offered = host.json("workflow", "run", "manual", "--task", "Do it")

    repo.git("fetch", "-q", "origin")
    assert (merged["phase"], merged["pull_request"]) == ("merged", 1)
    assert (offered["phase"], offered["pull_request"]) == ("review", 2)
    assert repo.git("rev-parse", "origin/main^2") == merged["head"]
    # Gitea makes a pull request's ref some time after it has opened it.
    wait_until(lambda: host.sync(status=None) and forge.comments(2), "the pull request has a plan")

    run = start(host, {"dev": commit(text="third"), "qa": f"{PAUSE}; {APPROVE}"})
    intrude(host, run)

    run = host.wait_for_run(run)
    assert (run["phase"], run["pull_request"], main_of(host)) == ("review", 3, run["basis"])
    assert run["reason"] == f"someone else has pushed to {run['branch']}"
