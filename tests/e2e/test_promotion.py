"""A plan shows a promotion as the commits that it brings."""
import pytest

from harness.applications import application, site, tag

PRODUCTION = "stacks/production.yaml"
ENVIRONMENTS = {"stacks/base.yaml": {"template": True, **site("api")},
                "stacks/staging.yaml": {"extends": "base"}}


@pytest.fixture
def api(scratch):
    """Its first commit has the tag v1."""
    repository = application(scratch, "api")
    tag(repository, "v1")
    return repository


def production(ref):
    return {PRODUCTION: {"extends": "base", "source": {"ref": ref}}}


def release(api, name, *subjects):
    """Pushes a commit for each subject, tags the last, and returns their ids."""
    commits = []
    for subject in subjects:
        api.write({"index.html": subject})
        api.git("commit", "-qam", subject, "--author", "Ann Lee <ann@example.test>")
        commits.append(api.git("rev-parse", "HEAD"))
    api.push()
    tag(api, name)
    return commits


def proposed(host, ref):
    """Pushes a branch that moves production to the ref, and returns its name."""
    host.repo.git("switch", "-q", "-c", f"to-{ref}")
    host.repo.merge(production(ref))
    host.repo.git("switch", "-q", "main")
    return f"to-{ref}"


def promotion(host, branch):
    [stack] = host.json("plan", branch)["stacks"]
    [source] = stack["sources"]
    return source


def test_a_plan_lists_the_commits_forward_back_and_sideways(make_paddock, api):
    first = api.git("rev-parse", "HEAD")
    two, three = release(api, "v2", "Say two", "Say \x1b[31mthree")
    last = release(api, "v3", *(f"Step {n} " + "é" * 300 for n in range(21)))[-1]
    api.git("switch", "-q", "-c", "fix", first)
    [fix] = release(api, "v1.1", "Mend one")
    host = make_paddock(repos={"api": str(api.remote)}).start()
    host.apply({**ENVIRONMENTS, **production("v1")})

    to_v2 = proposed(host, "v2")
    assert host.run("plan", to_v2).stdout.splitlines()[1:-1] == [
        "  ~ web      restart (source changed)",
        f"  source api: v1 ({first[:7]}) -> v2 ({three[:7]}), brings 2 commits",
        f"    + {three[:7]} Say \\x1b[31mthree (Ann Lee)",
        f"    + {two[:7]} Say two (Ann Lee)"]
    offline = host.run("plan", "--from", "main", to_v2).stdout
    assert "  source api: v1 -> v2\n" in offline

    far = promotion(host, proposed(host, "v3"))
    assert (far["repo"], far["from"], far["to"]) == (
        "api", {"ref": "v1", "commit": first}, {"ref": "v3", "commit": last})
    adds = far["history"]["adds"]
    assert (far["history"]["direction"], len(adds["commits"]), adds["more"]) == ("forward", 20, 3)
    assert adds["commits"][0] == {"id": last, "author": "Ann Lee",
                                  "subject": "Step 20 " + "é" * 96 + "..."}

    host.apply(production("v2"))
    assert host.get("production", "web") == "Say \x1b[31mthree"
    back = proposed(host, "v1")
    assert promotion(host, back)["history"]["direction"] == "back"
    assert "goes back: drops 2 commits" in host.run("plan", back).stdout
    sideways = host.run("plan", proposed(host, "v1.1")).stdout
    assert "goes sideways: brings 1 commit and drops 2" in sideways
    assert f"+ {fix[:7]} Mend one" in sideways and f"- {two[:7]} Say two" in sideways


def test_the_heading_says_when_only_a_repository_moved_or_a_ref_is_missing(make_paddock, api):
    host = make_paddock(repos={"api": str(api.remote)}).start()
    running = host.apply({**ENVIRONMENTS, **production("v1")})
    missing = host.run("plan", proposed(host, "v9")).stdout
    assert missing.startswith(f"stack production: stays at {running[:7]} (cannot use api@v9: ")
    assert "restart" not in missing

    host.run("pause", "staging")
    host.apply({"README": "Another commit of the specs"})
    [two] = release(api, "v2", "Say two")
    moved = host.run("plan").stdout
    assert moved.startswith(f"stack staging: update (api@main moved to {two[:7]})")
    assert f"+ {two[:7]} Say two (Ann Lee)" in moved


def test_a_comment_lists_the_commits_but_not_for_a_fork(github, make_paddock, api):
    [two] = release(api, "v2", "Close ``` and tell @everyone")
    host = make_paddock(**github.host_file(), repos={"api": str(api.remote)}).start()
    host.apply({"stacks/base.yaml": ENVIRONMENTS["stacks/base.yaml"], **production("v1")})

    own = github.open("promote", production("v2"))
    foreign = github.open("guess", production("v2"), fork=True)
    host.sync()

    comment = github.wait_for_comment(own, "brings 1 commit")["body"]
    assert f"+ {two[:7]} Close \\x60\\x60\\x60 and tell @everyone (Ann Lee)" in comment
    assert "everyone" not in github.wait_for_comment(foreign, "source api: v1")["body"]
