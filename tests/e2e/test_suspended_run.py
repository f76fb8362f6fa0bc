"""A workflow's run outlasts a time in which there is no room for its stack."""
from test_workflows import (APPROVE, FILES, PAUSE, STAGING, commit, start, wait_for_activity,
                            wait_for_pause)


def test_a_run_whose_stack_loses_its_room_waits_and_takes_the_turn_again(paddock):
    paddock.apply({**FILES, "stacks/older.yaml": {"parent": "staging"}})
    pause_once = f"[ -e /state/paused ] || {{ {PAUSE}; }}"
    run = start(paddock, {"dev": f"{pause_once}; {commit()}", "qa": APPROVE})
    wait_for_pause(paddock, run)

    paddock.apply({"stacks/staging.yaml": {**STAGING, "children": {"max_ttl": "1h", "max": 1}}})

    wait_for_activity(paddock, f"waiting for stack {run['stack']}: ")
    assert "children.max" in paddock.run("workflow", "status").stdout
    paddock.repo.merge({"stacks/staging.yaml": STAGING})
    run = paddock.wait_for_run(run)
    assert (run["phase"], len(run["turns"])) == ("merged", 2)
    paddock.sync()
    assert "turn interrupted" in paddock.actions(run["stack"])
