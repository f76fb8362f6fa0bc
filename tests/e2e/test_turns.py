"""What a persona can do in its turn, what is refused, and what a key can do with its runs."""
from harness import idle
from harness.api import Client, User
from test_workflows import (APPROVE, FILES, PAUSE, STAGING, commit, finish, main_of, start,
                            wait_for_pause, workflow)

# A sanitized build looks for leaks with ptrace, which the sandbox forbids.
CONTROL = {"parent": "staging", "control": True, "env": {"ASAN_OPTIONS": "detect_leaks=0"}}
NOTE_ALL = "exec >$PADDOCK_NOTE 2>&1"
SITE = {**STAGING, "build": {"command": "echo building $(cat text); grep -v bad text >index.html"},
        "services": {"site": {"type": "static", "port": 8080}}}
FETCH = "curl -s http://site:8080/"


def test_a_turns_output_outlives_its_stack(paddock):
    paddock.apply({**FILES, "workflows/w.yaml": workflow({"qa": "echo no such model >&2; exit 1"})})

    done = paddock.run("workflow", "run", "w", "--task", "Do it", status=1)

    assert "turn/qa | no such model" in done.stderr
    paddock.sync()
    run, = paddock.json("workflow", "status")["runs"]
    assert list(paddock.stacks()) == ["staging"]
    assert "no such model" in paddock.logs(run["stack"], "turn")
    begun, ended = [entry for entry in paddock.json("transcript", run["stack"])["entries"]
                    if entry["kind"] == "turn"]
    assert "no such model" in begun["argv"][-1] and begun["task"] == "Do it"
    assert (ended["persona"], ended["verdict"]) == ("qa", "refused")


def test_a_turn_that_leaves_edits_uncommitted_is_refused_and_told_why(paddock):
    paddock.apply({**FILES, ".gitignore": "*.log\n"})

    run = finish(paddock, {
        "qa": f"echo new >app/text; touch app/added; {APPROVE}",
        "reader": "touch ignored.log; cp $PADDOCK_NOTES $PADDOCK_NOTE"})

    refused, reader = run["turns"]
    assert (run["phase"], refused["verdict"], reader["refusal"]) == ("stopped", "refused", None)
    assert "it left edits uncommitted" in reader["note"]
    assert ">  M app/text\n> ?? app/added" in reader["note"]


def test_a_persona_tries_its_edits_during_its_turn(paddock):
    paddock.apply({**FILES, "stacks/staging.yaml": SITE})
    script = f"""{NOTE_ALL}
        echo bad >app/text; paddock workflow try; echo "status $?"
        echo good >app/text; paddock workflow try; echo "serves $({FETCH})"
        git status --short; git checkout -q .; git log --oneline basis.. | wc -l"""

    run = finish(paddock, {"dev": script, "qa": f"{FETCH} >$PADDOCK_NOTE; {APPROVE}"},
                 stack=CONTROL)

    failed, served = run["turns"][0]["note"].split("status 1\n")
    assert "build | building bad" in failed and "build | building good" in served
    assert served.endswith("serves good\n M app/text\n0")
    assert (run["phase"], run["turns"][1]["note"]) == ("unchanged", "old")


def test_a_stack_that_served_a_try_goes_back_to_the_head_after_a_crash(paddock):
    paddock.apply({**FILES, "stacks/staging.yaml": SITE})
    once = f"[ -e /state/paused ] || {{ echo new >app/text; paddock workflow try; {PAUSE}; }}"
    run = start(paddock, {"qa": f"{once}; {FETCH} >$PADDOCK_NOTE"}, stack=CONTROL)
    wait_for_pause(paddock, run)
    assert paddock.shell(run["stack"], FETCH) == "new\n"

    paddock.kill()

    assert paddock.start().wait_for_run(run)["turns"][0]["note"] == "old"


def test_autonomy_actions_bounds_a_turn_and_its_forks_end_with_the_run(paddock):
    paddock.apply({**FILES, "stacks/other.yaml": {"parent": "staging"}})
    spender = f"""{NOTE_ALL}; try() {{ "$@" >/dev/null; echo "$2 $?"; }}
        {commit()}; git commit -q --amend -m again
        try paddock checkpoint $PADDOCK_STACK
        try paddock fork $PADDOCK_STACK --count 3
        paddock fork $PADDOCK_STACK --name twin
        paddock exec twin -- sh -c 'echo in $PADDOCK_STACK'
        try paddock exec other -- true
        try paddock down $PADDOCK_STACK
        try paddock restart $PADDOCK_STACK
        try paddock service restart $PADDOCK_STACK w
        try paddock workflow try
        try git commit -q --allow-empty -m more; {PAUSE}"""
    cheater = f"""rm .git/hooks/reference-transaction; {commit()}; {commit(text="more")}
        for each in 1 2 3; do paddock service restart $PADDOCK_STACK w; done"""
    run = start(paddock, {"spender": spender, "qa": cheater}, stack=CONTROL, autonomy_actions=4,
                autonomy_budget=5)
    wait_for_pause(paddock, run)
    assert paddock.phase("twin") == "ready"
    assert "its own" in paddock.shell("twin", "! paddock checkpoint twin 2>&1")
    paddock.shell(run["stack"], "touch /state/go")

    spent, cheated = paddock.wait_for_run(run)["turns"]

    lines = spent["note"].splitlines()
    assert [line for line in lines if line.split()[-1].isdigit() and ":" not in line] == [
        "checkpoint 0", "fork 1", "exec 1", "down 1", "restart 0", "service 1", "workflow 1",
        "commit 128"]
    assert "in twin" in lines and spent["note"].count("'autonomy_actions' is 4") == 4
    assert (spent["refusal"], spent["commits"], spent["actions"]) == (None, 1, 3)
    assert cheated["refusal"].startswith("it made 2 commits and 3 other actions, and")
    assert cheated["head"] == spent["head"]
    paddock.sync()
    assert list(paddock.stacks()) == ["other", "staging"]


def test_a_key_starts_sees_and_stops_only_its_own_runs(paddock):
    paddock.apply({**FILES, "stacks/other.yaml": {"services": {"w": idle()}},
                   "workflows/w.yaml": workflow({"qa": f"echo spoken; {commit()}; {APPROVE}"}),
                   "workflows/slow.yaml": workflow({"qa": f"echo slow; {PAUSE}"})})
    keys = {"ann": ["--workflow", "w,slow"], "bob": ["--workflow", "slow", "--parent", "staging"],
            "eve": ["--role", "viewer"]}
    ann, bob, eve = [User(paddock, PADDOCK_API_KEY=paddock.key(name, *options))
                     for name, options in keys.items()]
    for user in bob, eve:
        assert "may not start" in user.run("workflow", "run", "w", "--task", "x", status=1).stderr

    merged = ann.out("workflow", "run", "w", "--task", "x").split()[1].rstrip(":")
    anns, bobs = [user.out("workflow", "run", "slow", "--task", "x", "--no-wait").split()[1][:-1]
                  for user in (ann, bob)]
    wait_for_pause(paddock, {"stack": f"run-{anns}"})

    assert main_of(paddock) == paddock.json("workflow", "status", merged)["head"]
    assert [[each in user.out("workflow", "status") for each in (merged, anns, bobs)]
            for user in (ann, bob, eve)] == [[True, True, False], [False, False, True], [True] * 3]
    assert "spoken" in ann.out("logs", f"run-{merged}", "turn")
    assert "slow" in ann.out("logs", f"run-{anns}", "turn")
    assert "only look" in ann.run("exec", f"run-{anns}", "--", "true", status=None).stderr
    for refused in (["logs", f"run-{merged}"], ["logs", f"run-{anns}"], ["down", f"run-{anns}"],
                    ["workflow", "status", anns], ["workflow", "stop", anns]):
        bob.run(*refused, status=1)
    assert "viewer" in eve.run("workflow", "stop", anns, status=1).stderr

    assert "stopped: key:ann has stopped it" in ann.out("workflow", "stop", anns)
    assert "ended already" in ann.run("workflow", "stop", anns, status=1).stderr
    assert Client(paddock.socket).get(f"/v1/runs/{bobs}")["phase"] == "running"
    paddock.run("key", "revoke", "bob")
    assert "revoked" in paddock.wait_for_run({"id": bobs})["reason"]
    paddock.sync()
    assert list(paddock.stacks()) == ["other", "staging"]


def test_what_a_fork_asks_for_itself_counts_against_the_turn(paddock):
    paddock.apply(FILES)
    script = """paddock fork $PADDOCK_STACK --name twin; exec >$PADDOCK_NOTE 2>&1
        for each in 1 2; do paddock exec twin -- paddock service restart twin w; done; true"""

    turn, = finish(paddock, {"qa": script}, stack=CONTROL, autonomy_actions=2)["turns"]

    assert turn["actions"] == 2 and turn["note"].count("'autonomy_actions' is 2") == 1


def test_a_key_can_have_only_so_many_runs_under_way(paddock):
    paddock.apply({**FILES, "workflows/w.yaml": workflow({"qa": PAUSE}),
                   "stacks/staging.yaml": {**STAGING, "children": {"max_ttl": "1h", "max": 1}}})
    ann = User(paddock, PADDOCK_API_KEY=paddock.key("ann", "--workflow", "w"))
    command = ["workflow", "run", "w", "--task", "x", "--no-wait"]
    runs = [ann.out(*command).split()[1].rstrip(":") for _ in range(16)]

    assert "key:ann has 16 runs under way" in ann.run(*command, status=1).stderr

    ann.run("workflow", "stop", runs[-1])
    ann.run(*command)
    paddock.run(*command)
