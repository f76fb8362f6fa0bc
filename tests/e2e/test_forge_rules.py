"""A run and the audit trail meet a repository's merge methods and rules."""
import pytest

from harness import idle, wait_until
from harness.repository import git

MERGE = "pulls/merge"
GITEA_METHODS = ["allow_merge_commits", "allow_squash_merge", "allow_rebase",
                 "allow_rebase_explicit", "allow_fast_forward_only_merge"]
# Hooks that answer in GitHub's words.
SIGNATURES_RULE = """#!/bin/sh
read old new ref
echo "error: GH013: Repository rule violations found for $ref."
echo "- Commits must have verified signatures."
exit 1
"""
WORKFLOWS_RULE = """#!/bin/sh
read old new ref
git ls-tree -r --name-only "$new" | grep -q ^.github/workflows/ || exit 0
echo 'refusing to allow a GitHub App to create or update workflow `.github/workflows/ci.yml`' \\
    'without `workflows` permission'
exit 1
"""


def start(forge, make_paddock, path="app/text"):
    """A host whose workflow `w` writes the run's id to the path, and merges that."""
    commit = f"mkdir -p $(dirname {path}); echo $PADDOCK_RUN >{path}; git add -A; git commit -qm x"
    host = make_paddock(**forge.host_file(), interval="1h").start()
    host.apply({
        "stacks/staging.yaml": {"source": "app", "services": {"w": idle()},
                                "children": {"max_ttl": "1h"}},
        "app/text": "old\n",
        "workflows/w.yaml": {
            "stack": {"parent": "staging"}, "merge_strategy": "auto-merge", "signoff": ["qa"],
            "personas": [{"name": "dev", "command": commit},
                         {"name": "qa", "command": "echo approve >$PADDOCK_VERDICT"}]}})
    return host


def begin(host):
    return host.json("workflow", "run", "w", "--task", "Do it", "--no-wait")


def check_that_a_run_merges(host):
    host.run("sync", "staging", status=None)
    run = host.wait_for_run(begin(host))
    assert run["phase"] == "merged", run["reason"]
    assert host.repo.remote_git("show", "main:app/text") == run["id"]
    return run


def install_rule(repo, script):
    hook = repo.remote / "hooks/pre-receive"
    hook.parent.mkdir(exist_ok=True)
    hook.write_text(script)
    hook.chmod(0o755)


@pytest.mark.parametrize("allowed, ruled_out, tried", [
    ({"squash"}, set(), ["squash"]),
    ({"merge", "rebase"}, {"merge"}, ["merge", "rebase"]),
])
def test_a_run_merges_by_a_method_that_github_allows(github, make_paddock, allowed, ruled_out,
                                                     tried):
    github.merge_methods, github.ruled_out_methods = allowed, ruled_out

    run = check_that_a_run_merges(start(github, make_paddock))

    assert [request.body["merge_method"] for request in github.asked(MERGE)] == tried
    assert run["reason"] == f"the changes of {run['head'][:7]} are on main"


def test_a_run_merges_by_each_method_of_gitea(gitea, make_paddock):
    host = start(gitea, make_paddock)
    for allowed in GITEA_METHODS[1:]:
        gitea.configure(has_pull_requests=True, **{key: key == allowed for key in GITEA_METHODS})
        check_that_a_run_merges(host)


def test_a_crash_after_a_squash_does_not_merge_twice(github, make_paddock):
    github.merge_methods = {"squash"}
    host = start(github, make_paddock)
    host.failpoints.pause_at("run.landed")
    run = begin(host)
    host.failpoints.wait_for("run.landed")
    host.kill()
    host.failpoints.disarm()

    assert host.start().wait_for_run(run)["phase"] == "merged"
    assert len(github.pulls) == len(github.asked(MERGE)) == 1


def test_a_405_is_final_unless_the_base_has_just_moved(github, make_paddock):
    host = start(github, make_paddock)
    moved = github.faults.fail(MERGE, 405, message="Base branch was modified. Try the merge again.")
    run = begin(host)
    wait_until(lambda: moved.hits, "the merge is refused")
    # Gitea says this until it has taken note of the last push.
    lagging = github.faults.fail(MERGE, 405, message="The head branch is behind the base branch")
    github.faults.active.remove(moved)
    wait_until(lambda: lagging.hits, "the merge is refused again")
    refused = github.faults.fail(MERGE, 405, message="At least 1 approving review is required.")
    github.faults.active.remove(lagging)

    run = host.wait_for_run(run)

    assert (run["phase"], run["pull_request"], refused.hits) == ("review", 1, 1)
    assert "approving review" in run["reason"] and "merge it by hand" in run["reason"]
    # The App that opened it is a bot, but the pull request of a run has a preview.
    host.sync()
    assert host.phase("pr-1-staging") == "ready"


def test_a_protected_branch_on_gitea_leaves_the_run_for_a_person(gitea, make_paddock):
    host = start(gitea, make_paddock)
    gitea.protect("main", required_approvals=1)

    run = host.wait_for_run(begin(host))

    assert (run["phase"], run["pull_request"]) == ("review", 1)
    assert "approvals" in run["reason"] and "merge it by hand" in run["reason"]


@pytest.mark.parametrize("rule, path, remedy", [
    (SIGNATURES_RULE, "app/text", "exclude the branches paddock/**"),
    (WORKFLOWS_RULE, ".github/workflows/ci.yml", "a person has to push this"),
], ids=["signatures", "workflows"])
def test_a_run_that_may_not_be_pushed_is_left_for_a_person(github, make_paddock, repo, rule, path,
                                                           remedy):
    host = start(github, make_paddock, path)
    install_rule(repo, rule)

    run = host.wait_for_run(begin(host))

    assert (run["phase"], len(run["turns"]), github.pulls) == ("review", 2, {})
    assert remedy in run["reason"] and run["reason"].endswith(str(host.data / "repo.git"))
    bundle = host.directory / "run.bundle"
    git(host.data / "repo.git", "bundle", "create", bundle, run["branch"])
    repo.git("fetch", "-q", bundle, run["branch"])
    assert repo.git("show", f"FETCH_HEAD:{path}") == run["id"]
    assert repo.remote_git("rev-parse", "main") == run["basis"]


def test_a_rule_that_refuses_the_trail_is_named_with_its_remedy(gitea, make_paddock, repo):
    repo.merge({"stacks/shop.yaml": {"services": {"w": idle()}}})
    gitea.protect("paddock/**", enable_push=True, require_signed_commits=True)
    host = make_paddock(**gitea.host_file(), interval="1h").start()

    for said in (host.sync().stderr, host.run("shutdown").stderr):
        assert "unverified commit" in said and "exclude the branches paddock/**" in said
