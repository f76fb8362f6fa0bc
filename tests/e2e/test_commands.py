"""The command line: help, exit statuses, init, plan, status, verify and doctor."""
import re

import pytest

from harness import PROGRAM, idle, web
from harness.processes import run

COMMANDS = ["init", "validate", "plan", "serve", "sync", "status", "logs", "exec", "verify",
            "service", "audit log", "audit key", "doctor", "shutdown"]


@pytest.mark.parametrize("command", COMMANDS)
def test_a_command_is_listed_has_help_with_an_example_and_refuses_unknown_options(command):
    assert f"\n  {command} " in run([PROGRAM, "--help"]).stdout
    text = run([PROGRAM, *command.split(), "--help"]).stdout
    assert text.startswith(f"usage: paddock {command} ")
    assert f"paddock {command}" in text.partition("\nexample:\n")[2]

    refusal = run([PROGRAM, *command.split(), "--frobnicate", "--help"], status=2)
    assert refusal.stdout == "" and "--frobnicate" in refusal.stderr


@pytest.mark.parametrize("arguments, words", [
    ([], "usage:"),
    (["statsu"], "did you mean 'status'?"),
    (["logs"], "usage: paddock logs"),
    (["exec", "shop"], "error:"),
    (["service", "bounce", "shop", "api"], "bounce"),
])
def test_wrong_usage_exits_with_2(make_paddock, arguments, words):
    assert words in make_paddock().run(*arguments, status=2).stderr


def test_without_a_reconciler_the_hint_is_to_start_one(paddock):
    paddock.declare("shop", {"mailer": idle()}, verify={"fine": "true"})
    paddock.kill()
    for command in (["status"], ["sync"], ["verify", "shop"]):
        assert re.search(r"hint: .*paddock serve", paddock.run(*command, status=1).stderr)


def test_serve_without_a_repository_says_how_to_name_one(make_paddock):
    paddock = make_paddock(repo=None)
    assert "--repo" in paddock.run("serve", "--config", paddock.config_file, status=2).stderr


def test_an_unknown_stack_or_service_is_named_in_the_refusal(paddock):
    paddock.declare("shop", {"mailer": idle()})
    for command in ("status nope", "sync nope", "logs nope", "verify nope", "exec nope -- true",
                    "service stop nope mailer", "service stop shop nope", "logs shop nope",
                    "exec shop --service nope -- true"):
        assert "'nope'" in paddock.run(*command.split(), status=1).stderr, command


def test_what_init_writes_runs_as_it_is(paddock, repo):
    repo.merge({"stacks/README": None})
    paddock.run("init")
    schema = re.match(r"# yaml-language-server: \$schema=(.+)", repo.read("stacks/hello.yaml"))[1]
    assert repo.read(f"stacks/{schema}") == paddock.run("schema", "stack").stdout
    paddock.run("validate")
    paddock.apply()
    assert [stack["phase"] for stack in paddock.stacks().values()] == ["ready"]


def test_plan_tells_what_a_merge_would_do_and_does_none_of_it(paddock, repo):
    paddock.declare("shop", {"api": web("old"), "mailer": idle(), "same": idle()})
    pids, actions = paddock.pids("shop"), paddock.actions()
    assert "up to date" in paddock.run("plan").stdout

    repo.git("switch", "-q", "-c", "change")
    repo.merge({"stacks/shop.yaml": {
        "services": {"api": web("new"), "cache": idle(), "same": idle()}}})
    for arguments in (["change"], ["--from", "main", "change"]):
        plan = paddock.run("plan", *arguments).stdout
        assert re.search(r"\+ cache +create", plan)
        assert re.search(r"~ api +restart \(env\.TEXT changed\)", plan)
        assert re.search(r"- mailer +remove", plan)
        assert "same" not in plan
        assert plan.endswith("1 to create, 1 to change, 1 to remove\n")
    paddock.sync()
    assert (paddock.pids("shop"), paddock.actions()) == (pids, actions)


def test_status_is_the_same_as_json_and_over_the_socket(paddock):
    commit = paddock.declare("shop", {"api": web()})
    status = paddock.json("status")
    # The disk's free space changes from one moment to the next.
    assert {**paddock.http("/v1/stacks").json(), "storage": status["storage"]} == status
    assert (status["revision"], status["errors"]) == (commit, [])

    [stack] = status["stacks"]
    assert {"name": "shop", "phase": "ready", "reason": None, "revision": commit, "parent": None,
            "pull_request": None, "branch": None, "expires": None,
            "snapshot_at": None}.items() <= stack.items()
    [service] = stack["services"]
    assert (service["name"], service["type"], service["state"]) == ("api", "web", "running")
    assert re.search(r"shop .*ready", paddock.run("status").stdout)
    assert service["url"] in paddock.run("status", "shop").stdout


def test_verify_runs_the_checks_again_and_names_the_one_that_fails(paddock):
    paddock.declare("shop", {"api": web()}, verify={
        "answers": "curl -fsS http://api:8000/", "intact": "test ! -e /state/broken"})
    assert "answers" in paddock.run("verify", "shop").stdout
    paddock.exec("shop", "touch", "/state/broken")
    failure = paddock.run("verify", "shop", status=1)
    assert "intact" in failure.stdout + failure.stderr
    paddock.sync(status=None)
    assert [action for action in paddock.actions("shop") if "verify" in action] == [
        "verify started", "verify ok", "verify started", "verify failed"]


def test_doctor_passes_on_a_host_that_runs_stacks(paddock):
    assert "systemd" in paddock.run("doctor").stdout
