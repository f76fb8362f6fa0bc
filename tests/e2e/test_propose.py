"""`propose`: the commits of a checkout become a branch and a pull request."""
import json
import subprocess

import pytest

from harness import wait_until
from harness.checkouts import FILES, Agent, staging
from harness.stack_files import home_of

SPEC, BRANCH = "stacks/staging.yaml", "paddock/agent/try"


def with_checkout(paddock, files=None):
    paddock.apply({SPEC: staging(), **FILES, **(files or {})})
    agent = Agent(paddock)
    agent.up()
    return agent


def branches(repo):
    """The remote's branches and tags, but for the trail."""
    lines = repo.remote_git("for-each-ref", "--format=%(refname:lstrip=2) %(objectname)",
                            "refs/heads", "refs/tags").splitlines()
    return dict(line.split() for line in lines if "paddock/audit/" not in line)


@pytest.mark.parametrize("kind", ["gitea", "github"])
def test_a_proposal_is_one_pull_request_with_a_bounded_preview(request, kind, make_paddock):
    forge = request.getfixturevalue(kind)
    paddock = make_paddock(**forge.host_file()).start()
    agent = with_checkout(paddock, {"stacks/prod.yaml": staging(propose=False)})
    agent.shell("echo 'egress: [example.test:443]' >>/repo/stacks/staging.yaml")
    head = agent.commit("two")
    body = "@acme <!-- hidden\n```\ncloses #1"
    answer = json.loads(agent.propose("try", "--body", body, "--json").stdout)

    pull = forge.pull(1)
    assert answer == {"branch": BRANCH, "head": head, "commits": 1, "uncommitted": 0,
                      "uncommittable": 0, "number": 1, "url": pull["html_url"], "updated": False}
    assert pull["title"] == "Fix it (proposed by key:agent)"
    assert pull["body"].startswith("Proposed by `key:agent`, from the stack `try`")
    assert pull["body"].endswith(f"\n````text\n{body}\n````")
    forge.wait_for_status(head, "success")
    assert paddock.get("pr-1-staging", "web") == "two"
    assert "example.test" in forge.wait_for_comment(1, "Cut from the preview")["body"]
    forge.wait_for_comment(1, "prod has no 'children.propose'")
    assert paddock.phase("pr-1-prod") is None

    amended = agent.commit("three", options="--amend")
    assert "updated pull request 1" in agent.out("propose", "try", "--title", "Better")
    assert forge.pull(1)["title"].startswith("Better")
    wait_until(lambda: forge.pull(1)["head"]["sha"] == amended, "the pull request has moved")

    forge.close(1)
    assert "pull request 1 had these commits, and was closed or merged" in agent.refusal()
    agent.commit("four")
    assert "opened pull request 2" in agent.propose().stdout
    forge.repo.git("fetch", "-q", "origin")
    forge.merge(2)
    paddock.sync()
    assert "the main branch has all of its commits already" in agent.refusal()


def test_without_a_forge_it_pushes_its_own_branch_and_nothing_else(paddock, repo):
    agent = with_checkout(paddock)
    main = repo.git("rev-parse", "main")
    assert "has no new commit\n" in agent.refusal()
    agent.shell("touch new")
    assert "only uncommitted changes in 1 path" in agent.refusal()
    head = agent.commit("two")
    agent.shell("git branch main; git tag v1")
    done = agent.propose()
    assert "no forge, so no pull request" in done.stdout
    assert "uncommitted changes in 1 path were left out" in done.stderr
    assert branches(repo) == {"main": main, BRANCH: head}
    paddock.sync()
    assert [(entry["Result"], entry["Actor"], entry["Head"]) for entry in paddock.audit("try")
            if entry["Action"] == "propose"] == [
        ("started", "key:agent", head), ("ok", "key:agent", head)]

    for title in (" ", "two\nlines", "x" * 161):
        assert "'title'" in agent.run("propose", "try", "--title", title, status=2).stderr
    for script, cause in [
        ("git reset -q --soft basis~; git commit -qm Squashed", "does not descend from"),
        ("mkdir -p /repo/.gitea/workflows; touch /repo/.gitea/workflows/ci.yml; git add /repo;"
         "git commit -qm CI", "change .gitea,"),
        ("mkdir -p /repo/.github/actions; touch /repo/.github/actions/a.yml; git add /repo;"
         "git commit -qm CI", "change .github,"),
        ("git merge -q --allow-unrelated-histories -m Merge "
         "$(git commit-tree -m Root $(git mktree </dev/null))", "merged an unrelated history"),
        ("rm -rf /repo/.git", "no longer a Git repository"),
    ]:
        agent.shell(f"git reset -q --hard {head}; {script}")
        assert cause in agent.refusal()
    assert branches(repo) == {"main": main, BRANCH: head}
    assert "has no checkout" in paddock.run("propose", "staging", "--title", "x", status=1).stderr


def test_a_preview_goes_with_the_grant_even_if_its_head_is_invalid(github, make_paddock):
    paddock = make_paddock(**github.host_file()).start()
    agent = with_checkout(paddock)
    agent.commit("two")
    agent.propose()
    paddock.sync()
    agent.shell(f"echo 'no: such key' >>/repo/{SPEC}")
    agent.commit("three")
    agent.propose()
    paddock.sync()
    assert paddock.get("pr-1-staging", "web") == "two"
    paddock.apply({SPEC: staging(propose=False)})
    assert paddock.phase("pr-1-staging") is None


def test_a_proposal_leaves_no_commit_on_the_host(paddock, repo):
    agent = with_checkout(paddock)
    pushed = agent.commit("two")
    agent.propose()
    agent.shell("mkdir /repo/.github; touch /repo/.github/workflows; git add /repo")
    refused = agent.commit("three")
    agent.refusal()
    for commit in (pushed, refused):
        assert subprocess.run(["git", "--git-dir", paddock.data / "repo.git", "cat-file", "-e",
                               commit]).returncode == 1
    assert not (home_of(paddock, "try") / "quarantine").exists()


def test_a_revert_to_an_early_file_is_proposed_however_the_checkout_is_packed(paddock, repo):
    repo.merge({"app/index.html": "early"})
    agent = with_checkout(paddock)
    head = agent.commit("early")
    agent.shell("git repack -qadb")
    agent.propose()
    assert branches(repo)[BRANCH] == head


def test_commits_move_to_a_new_checkout_of_a_main_branch_that_has_moved(paddock, repo):
    agent = with_checkout(paddock)
    agent.shell("echo more >>/repo/README")
    agent.commit("two")
    main = paddock.apply({"app/sub/page": "newer"})
    assert agent.out("up", "--checkout", "--name", "again").strip() == "again"
    agent.run("exec", "again", "--", "git", "am", "-3",
              input=agent.out("exec", "try", "--", "git", "format-patch", "--stdout", "basis"))
    agent.propose("again")
    assert repo.remote_git("rev-parse", "paddock/agent/again~") == main
    assert repo.remote_git("diff", "--name-only", "main", "paddock/agent/again").split() == [
        "README", "app/index.html"]


def test_it_never_overwrites_what_another_has_pushed(paddock, repo, spawn):
    agent = with_checkout(paddock)
    first = agent.commit("first")
    agent.propose()

    # A reviewer pushes between the look at the branch and the push.
    agent.commit("second", options="--amend")
    paddock.failpoints.pause_at("propose.listed")
    proposing = spawn(paddock.argv("propose", "try", "--title", "x"), env=paddock.env)
    paddock.failpoints.wait_for("propose.listed")
    repo.git("fetch", "-q", "origin")
    repo.git("switch", "-q", BRANCH)
    reviewed = repo.merge({"app/note": "a reviewer's"})
    paddock.failpoints.resume("propose.listed")
    assert proposing.wait() == 1
    assert "has commits that this stack did not push" in agent.refusal()
    assert branches(repo)[BRANCH] == reviewed

    repo.remote_git("update-ref", f"refs/heads/{BRANCH}", first)
    agent.run("down", "try")
    other = Agent(paddock, "other")
    other.up("try", "--ref", BRANCH)
    other.commit("third")
    assert "has commits that this stack did not push" in other.refusal()
    assert branches(repo)[BRANCH] == first


def held_in_the_stack(paddock, spawn):
    """A `propose` whose git waits in the stack until /tmp/held is removed."""
    paddock.shell("try", "git config core.fsmonitor "
                         "'touch /tmp/held; while [ -e /tmp/held ]; do sleep .05; done; false'")
    proposing = spawn(paddock.argv("propose", "try", "--title", "x"), env=paddock.env,
                      stderr=subprocess.PIPE, text=True)
    wait_until(lambda: paddock.shell("try", "ls /tmp") == "held\n", "git has started")
    paddock.shell("try", "git config --unset core.fsmonitor")
    return proposing


def test_the_grant_is_that_of_todays_main_branch_until_the_push(paddock, repo, spawn):
    agent = with_checkout(paddock)
    agent.commit("two")
    proposing = held_in_the_stack(paddock, spawn)
    assert "is proposing already" in agent.refusal()
    paddock.apply({SPEC: staging(propose=False)})
    wait_until(lambda: paddock.exec("try", "rm", "-f", "/tmp/held") and proposing.poll(),
               "it has ended")
    assert "may not propose" in proposing.stderr.read()
    assert "'children.propose: true' in 'staging'" in agent.refusal()
    assert BRANCH not in branches(repo)

    repo.commit({SPEC: staging()})
    assert "children may propose" in paddock.run("plan", "--from", "HEAD~").stdout
    paddock.apply()
    paddock.shell("try", "rm -f /tmp/held")
    proposing = held_in_the_stack(paddock, spawn)
    assert paddock.stop() == 0
    assert proposing.wait() == 1 and BRANCH not in branches(repo)
    paddock.start().sync()
    agent.propose()


def test_a_forge_that_fails_or_refuses_is_reported_and_tried_again(github, make_paddock):
    paddock = make_paddock(**github.host_file()).start()
    agent = with_checkout(paddock)
    head = agent.commit("two")
    hook = github.repo.remote / "hooks/update"
    hook.write_text(f'#!/bin/sh\n[ "$1" != refs/heads/{BRANCH} ] || ! echo "not at {github.url}"\n')
    hook.chmod(0o755)
    refusal = agent.refusal()
    assert f"the remote refuses the branch {BRANCH}" in refusal and github.origin not in refusal
    assert "not at" in paddock.run("propose", "try", "--title", "x", status=1).stderr
    hook.unlink()

    github.faults.fail("pulls/create", 503)
    assert f"{BRANCH} is pushed, but the forge did not open" in agent.refusal()
    github.faults.clear()
    assert "opened pull request 1" in agent.propose().stdout
    assert github.pulls[1].head == head


def test_proposing_again_finishes_what_a_crash_cut_short(gitea, make_paddock):
    paddock = make_paddock(**gitea.host_file()).start()
    agent = with_checkout(paddock)
    for turn, point in enumerate(["listed", "pushed", "answered"]):
        head = agent.commit(point, options="--amend" if turn else "")
        paddock.failpoints.crash_at(f"propose.{point}")
        agent.propose(status=None)
        paddock.daemon.wait()
        paddock.kill()
        paddock.start().sync()
        assert (branches(gitea.repo).get(BRANCH) == head) == (point != "listed")
    assert "pull request 1" in agent.propose().stdout
    paddock.sync()
    assert [action for action in paddock.actions("try") if "propose" in action] == [
        "propose started", "propose interrupted"] * 3 + ["propose started", "propose ok"]
