"""Whatever happens to the remote's copy of the audit trail, the host's own stays the authority."""
import pytest

from harness import idle, wait_until
from harness.aftermath import expect_sound_trail


@pytest.fixture
def shop(paddock):
    paddock.declare("shop", {"mailer": idle()})
    return paddock


def remote_tip(paddock):
    return paddock.repo.remote_git("rev-parse", paddock.audit_branch)


def push_errors(paddock):
    return [error["message"] for error in paddock.status()["errors"] if error["kind"] == "push"]


def tamper(paddock, base):
    """Pushes a commit on top of `base` that drops the record of the stack."""
    repo = paddock.repo
    repo.git("fetch", "-q", "origin", paddock.audit_branch)
    repo.git("checkout", "-q", "--detach", f"FETCH_HEAD{base}")
    commit = repo.commit({"stacks/shop.json": None}, "destroy shop: ok")
    repo.git("push", "-q", "--force", "origin", f"HEAD:refs/heads/{paddock.audit_branch}")
    repo.git("checkout", "-q", "main")
    return commit


@pytest.mark.parametrize("base", ["", "~1"], ids=["pushed-to", "rewritten"])
def test_foreign_commits_are_reported_and_neither_obeyed_nor_overwritten(shop, repo, base):
    pids = shop.pids("shop")
    foreign = tamper(shop, base)

    shop.restart().declare("blog", {"mailer": idle()})

    assert shop.pids("shop") == pids
    assert remote_tip(shop) == foreign
    [error] = push_errors(shop)
    assert "commits that this host did not write" in error

    repo.remote_git("branch", "-m", shop.audit_branch, "evidence")
    expect_sound_trail(shop)
    assert push_errors(shop) == []
    assert shop.actions() == ["provision started", "provision ok"] * 2


@pytest.mark.parametrize("cut", [False, True], ids=["deleted", "cut-short"])
def test_a_branch_that_has_lost_commits_is_restored_with_nobody_asking(make_paddock, repo, cut):
    paddock = make_paddock(interval="1s").start()
    paddock.declare("shop", {"mailer": idle()})
    trail, ref = paddock.audit(), f"refs/heads/{paddock.audit_branch}"

    repo.remote_git("update-ref", *([ref, trail[0].commit] if cut else ["-d", ref]))

    wait_until(lambda: paddock.audit()[:len(trail)] == trail, "the branch is restored")
    assert "has lost commits" in paddock.log()


def test_while_pushes_are_refused_work_goes_on_and_each_record_lands_once_afterwards(shop, repo):
    hook = repo.remote / "hooks/update"
    hook.write_text('#!/bin/sh\ncase $1 in */audit/*) echo "closed for today"; exit 1;; esac\n')
    hook.chmod(0o755)
    tip = remote_tip(shop)

    shop.declare("blog", {"mailer": idle()})
    shop.kill()
    shop.start().apply({"stacks/blog.yaml": None})

    assert remote_tip(shop) == tip
    assert shop.status()["audit"]["backlog"] == 4
    [error] = push_errors(shop)
    assert "closed for today" in error or "hook declined" in error

    hook.unlink()
    wait_until(lambda: shop.status()["audit"]["backlog"] == 0, "the backlog is pushed")
    assert shop.actions("blog") == [
        "provision started", "provision ok", "destroy started", "destroy ok"]
    assert push_errors(shop) == []
    expect_sound_trail(shop)


def test_stopping_the_reconciler_in_a_push_leaves_no_lock_in_a_local_repository(shop, repo):
    hook = repo.remote / "hooks/reference-transaction"
    hook.write_text('#!/bin/sh\ngrep -q /audit/ && [ "$1" = prepared ] || exit 0\n'
                    'touch locked; exec sleep infinity\n')
    hook.chmod(0o755)
    repo.merge({"stacks/blog.yaml": {"services": {"mailer": idle()}}})
    wait_until((repo.remote / "locked").exists, "the push holds its lock")

    shop.stop()

    hook.unlink()
    wait_until(lambda: not list(repo.remote.rglob("*.lock")), "the lock is gone")
    expect_sound_trail(shop.start())
