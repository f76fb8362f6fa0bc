"""A bad update is undone and remembered; a fault that may pass is tried again, ever more slowly."""
import shutil
import socket

import pytest

from harness import idle, wait_until, web

ROLLED_BACK = ["update started", "update failed", "rollback started", "rollback ok"]


@pytest.mark.parametrize("api, verify", [
    (web("new", ready={"http": "/missing"}, timeout="1s"), {}),
    (web("new"), {"verify": {"never": "false"}}),
], ids=["never-ready", "verify-fails"])
def test_a_bad_update_is_rolled_back_and_not_tried_again_unasked(paddock, api, verify):
    good = paddock.declare("shop", {"api": web("old"), "mailer": idle()})
    url, mailer = paddock.url("shop", "api"), paddock.pids("shop")["mailer"]
    migrate = {"type": "job", "command": "echo ran >>/state/runs"}
    services = {"migrate": migrate, "api": {**api, "after": ["migrate"]}, "mailer": idle()}

    bad = paddock.declare("shop", services, status=1, **verify)

    reason = paddock.stack("shop")["reason"]
    assert f"update to {bad[:7]} failed" in reason and f"rolled back to {good[:7]}" in reason
    assert (paddock.url("shop", "api"), paddock.get("shop", "api")) == (url, "old")
    assert paddock.pids("shop")["mailer"] == mailer
    assert paddock.shell("shop", "cat /state/runs") == "ran\n"

    def attempts():
        return [action for action in paddock.actions("shop") if "exec" not in action][2:]

    paddock.kill()
    paddock.start().apply({"unrelated": "change"}, status=1)
    assert attempts() == ROLLED_BACK
    paddock.sync("--retry", status=1)
    assert attempts() == ROLLED_BACK * 2
    paddock.declare("shop", {"api": web("fixed")})
    assert paddock.get("shop", "api") == "fixed"


def test_a_passing_fault_is_retried_with_back_off_until_it_has_passed(paddock, repo):
    def failures():
        return [entry for entry in paddock.audit("shop") if entry["Result"] == "failed"]

    def time_of(entry):
        return int(repo.remote_git("show", "-s", "--format=%ct", entry.commit))

    with socket.create_server(("127.0.0.1", 0)) as taken:
        repo.merge({"stacks/shop.yaml": {"services": {"api": web(publish=taken.getsockname()[1])}}})
        wait_until(lambda: len(failures()) >= 2, "it has failed twice")
    paddock.wait_for_phase("shop", "ready")
    paddock.sync()

    trail = paddock.audit("shop")
    waits = [time_of(after) - time_of(failed) for failed, after in zip(trail[1::2], trail[2::2])]
    # A record and its commit read the clock apart, so a second can fall between them.
    assert waits[0] >= 2 - 1 and waits[1] >= 4 - 1


def test_a_crash_loop_shows_with_its_count_and_ends_with_its_cause(paddock):
    fragile = {"command": "until test -e /state/poison; do sleep 0.1; done; exit 3"}
    paddock.declare("shop", {"fragile": fragile, "mailer": idle()})
    paddock.shell("shop", "touch /state/poison")

    stack = wait_until(lambda: (stack := paddock.stack("shop"))["phase"] == "failed" and stack,
                       "the stack has failed")

    fragile, mailer = stack["services"]
    assert (fragile["state"], mailer["state"]) == ("crash-looping", "running")
    assert fragile["restarts"] >= 3
    assert stack["reason"] == f"service 'fragile' is crash-looping ({fragile['restarts']} restarts)"
    assert "crash-looping" in paddock.run("status", "shop", status=None).stdout
    paddock.shell("shop", "rm /state/poison")
    paddock.wait_for_phase("shop", "ready")


def test_a_rollback_finds_its_source_though_no_branch_has_it_any_more(paddock, repo):
    def site(**keys):
        return {"source": "app", "services": {"site": {"type": "static", "port": 8080}}, **keys}

    paddock.apply({"stacks/shop.yaml": site(), "app/index.html": "old"})
    repo.git("checkout", "-q", "--orphan", "fresh")
    repo.commit({"stacks/shop.yaml": site(verify={"never": "false"}), "app/index.html": "new"})
    paddock.failpoints.pause_at("converge.service-started")
    repo.git("push", "-q", "--force", "origin", "HEAD:main")
    paddock.failpoints.wait_for("converge.service-started")

    paddock.kill()
    paddock.host.systemctl("stop", "paddock-static@shop:site.service")
    for repository in (repo.remote, paddock.data / "repo.git"):
        repo.git("-C", repository, "gc", "-q", "--prune=now")
    [old] = [page for page in paddock.data.glob("stacks/*/disk/*/*/index.html")
             if page.read_text() == "old"]
    shutil.rmtree(old.parent)
    paddock.start().sync(status=1)

    assert paddock.actions("shop")[-1] == "rollback ok"
    assert paddock.get("shop", "site") == "old"


def test_an_update_that_passes_its_deadline_is_rolled_back(paddock):
    paddock.declare("shop", {"api": web("good")})
    deadline = paddock.failpoints.directory / "executor.deadline"
    deadline.write_text("2")
    paddock.failpoints.pause_at("converge.services-ready")

    paddock.repo.merge({"stacks/shop.yaml": {"services": {"api": web("slow")}}})
    wait_until(lambda: "update" in (paddock.stack("shop")["reason"] or ""), "the update has failed")
    deadline.unlink()
    paddock.sync(status=1)

    assert "did not finish in 2s" in paddock.stack("shop")["reason"]
    assert paddock.get("shop", "api") == "good"
    assert paddock.actions("shop").count("update started") == 1


def test_a_rollback_that_fails_too_shows_as_failed_and_names_the_migration(paddock):
    api = idle(ready={"command": "test ! -e /state/ruined"}, timeout="1s")
    paddock.declare("shop", {"api": api}, status=None)
    # On a busy machine, the short timeout can also end an attempt that would have succeeded.
    wait_until(lambda: paddock.sync("--retry", status=None).returncode == 0, "it is ready")

    migrate = {"type": "job", "command": "touch /state/ruined; exit 3"}
    paddock.declare("shop", {"api": {**api, "after": ["migrate"]}, "migrate": migrate}, status=1)
    paddock.failpoints.pause_at("converge.foundation-laid")
    paddock.failpoints.wait_for("converge.foundation-laid")

    stack = paddock.stack("shop")
    assert (stack["phase"], stack["culprit"]) == ("failed", "migrate")
    assert "job 'migrate' exited with status 3" in stack["reason"]
    assert "failed too: service 'api' was not ready" in stack["reason"]
