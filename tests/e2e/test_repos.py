"""Sources in the host's other repositories."""
import contextlib
import os
import re
import shutil
import signal

import pytest

from harness import idle, processes, wait_until
from harness.applications import application, site, tag
from harness.git_server import GitServer
from harness.repository import git
from harness.stack_files import shut_down


@pytest.fixture
def api(scratch):
    return application(scratch, "api")


@pytest.fixture
def shop(scratch):
    return application(scratch, "shop", "shop one")


@pytest.fixture
def host(make_paddock, api, shop):
    return make_paddock(repos={"api": str(api.remote), "shop": str(shop.remote)}).start()


def head(repository):
    return repository.git("rev-parse", "HEAD")


def errors(host):
    return [error["message"] for error in host.status()["errors"]]


def test_a_push_there_deploys_and_the_trail_names_each_commit(host, api, shop):
    first = head(api)
    spec = site("api")
    spec["services"]["till"] = idle(source={"repo": "shop"})
    infra = host.apply({"stacks/staging.yaml": spec})
    till = host.pids("staging")["till"]
    assert host.get("staging", "web") == "one"

    api.write({"index.html": "two"})
    api.git("commit", "-qam", "Say two", "--author", "Ann <ann@example.test>")
    api.push()
    wait_until(lambda: host.stack("staging")["commits"]["api@main"] == head(api),
               "the push is deployed with no sync")
    assert f"  source: api@main at {head(api)[:7]}" in host.sync().stdout

    assert host.get("staging", "web") == "two"
    assert host.pids("staging")["till"] == till
    assert f"source: api@main at {head(api)[:7]}" in host.run("status", "staging").stdout
    trail = host.audit("staging")
    assert [(entry.subject, entry["Source"], entry["Commits"]) for entry in trail] == [
        (f"{action} staging: {result}", infra, f"api@main={commit} shop@main={head(shop)}")
        for action, commit in (("provision", first), ("update", head(api)))
        for result in ("started", "ok")]
    assert trail[2].body.startswith(f"api@main moved to {head(api)[:7]}")
    assert trail[2]["Actor"] == "git:ann@example.test"
    host.run("audit", "verify")


def test_a_tag_and_a_commit_stay_while_the_branch_moves(host, api):
    tag(api, "v1", "-a", "-m", "The first")
    host.apply({"stacks/a.yaml": site("api", ref="v1"),
                "stacks/b.yaml": site("api", ref=head(api)[:10]),
                "stacks/c.yaml": site("api")})
    api.merge({"index.html": "two"})
    host.sync()
    assert [host.get(name, "web") for name in "abc"] == ["one", "one", "two"]


def test_another_ref_with_the_same_files_restarts_nothing(host, api):
    host.apply({"stacks/a.yaml": site("api")})
    before = host.pids("a")
    tag(api, "v1")
    host.apply({"stacks/a.yaml": site("api", ref="v1")})
    assert host.pids("a") == before
    assert host.stack("a")["commits"] == {"api@v1": head(api)}


def test_a_rollback_names_the_commit_that_it_returns_to(host, api):
    spec = site("api")
    spec["verify"] = {"page": "grep -q one /src/index.html"}
    host.apply({"stacks/a.yaml": spec})
    good, bad = head(api), api.merge({"index.html": "two"})
    host.sync(status=1)
    assert host.get("a", "web") == "one"
    assert [(entry["Action"], entry["Commits"]) for entry in host.audit("a")[-4:]] == [
        *[("update", f"api@main={bad}")] * 2, *[("rollback", f"api@main={good}")] * 2]
    assert bad[:7] in host.stack("a")["reason"]


@pytest.mark.parametrize("damage, said", [
    (lambda api: api.remote_git("update-ref", "-d", "refs/heads/live"),
     "there is no such branch, tag or commit"),
    (lambda api: tag(api, "live"), "both a branch and a tag have that name"),
    (lambda api: (api.git("checkout", "-q", "--orphan", "other"),
                  api.commit({"site/index.html": None}),
                  api.git("push", "-qf", "origin", "HEAD:live")), "'site'"),
], ids=["deleted", "shadowed", "rewritten"])
def test_a_source_that_is_lost_stops_nothing_and_holds_up_no_other(host, api, shop, damage, said):
    api.commit({"site/index.html": "live"})
    api.git("push", "-q", "origin", "HEAD:refs/heads/live")
    host.apply({"stacks/a.yaml": {**site("api", ref="live", path="site"), "control": True},
                "stacks/b.yaml": site("shop"), "stacks/c.yaml": site("shop")})
    before = host.pids("a")

    damage(api)
    shop.merge({"index.html": "shop two"})
    host.apply({"stacks/c.yaml": None}, status=1)

    [error] = errors(host)
    assert error.startswith("stack 'a' cannot use api@live: ") and said in error
    assert (host.phase("a"), host.pids("a")) == ("ready", before)
    assert (host.get("b", "web"), host.phase("c")) == ("shop two", None)

    # A grant is withdrawn all the same, and the stack comes back after a stop.
    host.apply({"stacks/a.yaml": site("api", ref="live", path="site")}, status=1)
    assert "restrict ok" in host.actions("a")
    host.run("shutdown")
    host.daemon.wait()
    host.start().sync(status=1)
    assert host.get("a", "web") == "live"


def test_a_new_stack_and_a_rename_wait_for_their_source(host, api):
    host.apply({"stacks/old.yaml": site("api")})
    host.shell("old", "echo kept >/state/file")
    host.apply({"stacks/old.yaml": None,
                "stacks/new.yaml": {**site("api", ref="v2"), "renamed_from": "old"}}, status=1)
    assert (host.phase("old"), host.phase("new")) == ("ready", "waiting")
    assert "cannot use api@v2" in host.stack("new")["reason"]

    tag(api, "v2")
    host.sync()
    assert host.phase("old") is None
    assert host.shell("new", "cat /state/file") == "kept\n"


def test_a_repository_that_is_gone_or_hangs_delays_no_other(make_paddock, cleanup, api, shop):
    server = cleanup.enter_context(GitServer(api))
    host = make_paddock(repos={"api": server.url, "shop": str(shop.remote)}, interval="1s").start()
    host.apply({"stacks/a.yaml": site("api"), "stacks/b.yaml": site("shop")})

    server.mood = "hang"
    server.holding.wait()
    shop.merge({"index.html": "shop two"})
    host.repo.merge({"stacks/c.yaml": site("api")})
    wait_until(lambda: host.phase("c") == "ready", "the main repository is followed")
    assert "git is still at work" in host.sync(status=1).stderr
    assert host.get("b", "web") == "shop two"

    shutil.rmtree(shop.remote)
    server.recover()
    wait_until(lambda: len(errors(host)) == 1 and "'shop'" in errors(host)[0], "it is missed")
    assert [host.get(name, "web") for name in "abc"] == ["one", "shop two", "one"]
    assert [bool(repo["error"]) for repo in host.status()["repos"]] == [False, True]


def test_a_missing_source_is_not_fetched_without_end(make_paddock, scratch, api):
    # Its banner looks like a ref that has moved.
    ssh, fetches = scratch / "ssh", scratch / "fetches"
    ssh.write_text(f"""#!/bin/sh
case $* in *git-upload-pack*) ;; *) exit 1 ;; esac
echo fetch >>{fetches}
echo 'Questions -> ops@example.test' >&2
exec git upload-pack {api.remote}
""")
    ssh.chmod(0o755)
    host = make_paddock(repos={"api": "git@localhost:api.git"}, interval="1h")
    host.env["GIT_SSH_COMMAND"] = str(ssh)
    host.start().apply({"stacks/a.yaml": site("api", ref="v9")}, status=1)
    host.sync(status=1)
    before = len(fetches.read_text().split())
    for _ in range(3):
        host.sync(status=1)
    assert len(fetches.read_text().split()) == before + 3


def test_a_stack_whose_commit_is_lost_starts_from_one_with_the_same_files(host, api):
    host.apply({"stacks/a.yaml": site("api")})
    api.git("commit", "-q", "--amend", "-m", "Other words")
    api.git("push", "-qf", "origin", "HEAD:main")

    # A host that is restored from its backup has neither of these.
    shut_down(host)
    shutil.rmtree(host.data / "repo.git/repos")
    [copy] = host.data.glob("stacks/*/disk/src/*-*")
    shutil.rmtree(copy)
    host.start().sync(status=None)
    host.sync()
    assert host.get("a", "web") == "one"
    assert host.audit("a")[-1]["Commits"] == f"api@main={head(api)}"


def test_a_password_in_a_url_is_not_shown(make_paddock, cleanup, api):
    server = cleanup.enter_context(GitServer(api))
    server.mood = "refuse"
    host = make_paddock(repos={"api": server.url.replace("//", "//me:hunter2@")}).start()
    said = host.sync(status=1).stderr + host.run("status", "--json", status=None).stdout
    assert "cannot fetch repo 'api'" in said and "hunter2" not in said + host.log()


def test_a_repo_that_the_host_does_not_list_is_a_mistake_of_the_spec(host):
    host.repo.merge({"stacks/a.yaml": site("apy")})
    said = host.sync(status=1).stderr
    assert "the host's 'repos' has no 'apy'" in said and "stacks/a.yaml:1:1" in said
    assert "did you mean 'api'?" in said


def test_a_commit_that_no_branch_has_is_not_run(host, api):
    loose = api.commit({"index.html": "loose"})
    api.git("push", "-q", "origin", "HEAD:refs/heads/brief")
    host.sync()
    api.git("push", "-q", "origin", ":brief")
    host.apply({"stacks/a.yaml": site("api", ref=loose)}, status=1)
    assert f"no branch or tag has commit {loose[:7]}" in host.stack("a")["reason"]


def test_a_request_keeps_its_commit_and_so_does_its_fork(host, api):
    first = head(api)
    host.apply({"stacks/staging.yaml": {**site("api"), "children": {"max": 5}}})
    host.run("up", "--parent", "staging", "--name", "try")
    api.merge({"index.html": "two"})
    host.restart().sync()
    host.run("fork", "try", "--name", "again")
    assert [host.stack(name)["commits"]["api@main"] for name in ("staging", "try", "again")] == [
        head(api), first, first]
    host.shell("try", "echo edited >/src/index.html")
    patch = host.run("diff", "try").stdout
    assert patch.startswith("diff --git") and "+edited" in patch


def test_a_request_takes_a_branch_there_and_its_patch_names_each_repository(host, api, repo):
    spec = {**site("api"), "children": {"max": 1}}
    spec["services"].update(own=idle(source="."), till=idle(source={"repo": "shop"}))
    host.apply({"index.html": "infra", "stacks/staging.yaml": spec})
    api.git("switch", "-qc", "faster")
    api.merge({"index.html": "faster"})

    refusal = host.run("up", "--parent", "staging", "--ref", "faster", status=1).stderr
    assert "'source: {ref: REV}'" in refusal and "plan --from" not in refusal
    assert "plan --from" in host.run("plan", "faster", status=1).stderr
    host.run("up", "-", "--parent", "staging", "--name", "try", input="source: {ref: faster}")
    for service in ("web", "own"):
        host.shell("try", f"echo {service} >/src/index.html", service=service)

    _, *parts = re.split(r"^(# .*)\n", host.run("diff", "try").stdout, flags=re.M)
    assert parts[::2] == ["# repo api, at faster", "# the main repository"]
    for heading, patch, clone, text in zip(parts[::2], parts[1::2], (api, repo), ("web", "own")):
        processes.run(["git", "apply"], input=f"{heading}\n{patch}", cwd=clone.work)
        assert clone.read("index.html") == f"{text}\n"


def test_a_child_reads_only_the_repos_that_its_parent_has_or_allows(host, scratch):
    parent = {**site("api"), "children": {"max": 5}}
    host.apply({"stacks/staging.yaml": parent})
    asked = scratch / "asked.yaml"
    asked.write_text("parent: staging\nname: try\nsource: {repo: shop}\n")
    refusal = "parent 'staging' neither uses repo 'shop' nor lists it in 'children.repos'"
    assert refusal in host.run("up", asked, status=1).stderr

    host.repo.git("checkout", "-q", "-b", "preview/other")
    host.repo.merge({"stacks/staging.yaml": {**parent, "source": {"repo": "shop"}}})
    host.repo.git("checkout", "-q", "main")
    host.sync()
    assert list(host.stacks()) == ["staging"]

    host.apply({"stacks/staging.yaml": {**parent, "children": {"max": 5, "repos": ["shop"]}}})
    host.run("up", asked)
    assert host.get("try", "web") == host.get("pr-other-staging", "web") == "shop one"

    host.apply({"stacks/staging.yaml": parent})
    assert list(host.stacks()) == ["staging"]


def test_an_invalid_branch_does_not_keep_a_repo_that_is_withdrawn(host):
    parent = {**site("api"), "children": {"max": 5, "repos": ["shop"]}}
    host.apply({"stacks/staging.yaml": parent})
    host.repo.git("switch", "-q", "-c", "preview/other")
    host.apply({"stacks/staging.yaml": {**parent, "source": {"repo": "shop"}}})
    host.apply({"stacks/staging.yaml": {**parent, "memroy": 1}})
    assert host.get("pr-other-staging", "web") == "shop one"

    host.repo.git("switch", "-q", "main")
    host.apply({"stacks/staging.yaml": {**parent, "children": {"max": 5}}})
    assert list(host.stacks()) == ["staging"]


def test_validate_and_plan_from_need_no_other_repository(make_paddock, repo):
    paddock = make_paddock()
    before = repo.commit({"stacks/a.yaml": site("api", ref="v1")})
    repo.commit({"stacks/a.yaml": site("api", ref="v2")})
    paddock.run("validate")
    paddock.run("validate", "--rev", "HEAD")
    assert "restart (source changed)" in paddock.run("plan", "--from", before).stdout


@pytest.mark.parametrize("source, said", [
    ({"ref": "v1"}, "has a 'ref', but no 'repo'"),
    ({"repo": "https://me:hunter2@example.test/x.git"}, "by its name, not by its URL"),
    ({"repo": "api", "ref": "--upload-pack=x"}, "cannot name a branch, a tag or a commit"),
    ({"repo": "api", "ref": "refs/heads/main"}, "leave out 'refs/heads/'"),
    ({"repo": "api", "path": "../x"}, ".."),
    ({"repo": "api", "branch": "main"}, "Paddock calls it 'ref'"),
])
def test_a_mistake_in_a_source_is_one_error(make_paddock, repo, source, said):
    repo.write({"stacks/a.yaml": {"source": source, "services": {"a": idle()}}})
    printed = make_paddock().run("validate", status=1).stderr
    assert said in printed and printed.count("error:") == 1 and "hunter2" not in printed


def test_a_push_is_deployed_while_the_main_branch_cannot_be_read(host, api):
    host.apply({"stacks/a.yaml": site("api")})
    [reader] = [pid for pid, words in processes.children(host.daemon.pid).items()
                if words == ["paddock-reader", "main"]]

    def await_fetch(mirror, ref, commit):
        wait_until(lambda: git(host.data / mirror, "rev-parse", ref) == commit, "it is fetched")
        wait_until(lambda: not any(words[:1] == ["git"] for words in
                                   processes.children(host.daemon.pid).values()), "git has ended")

    # The reading for the push is still under way when the one for the main branch replaces it.
    os.kill(reader, signal.SIGSTOP)
    await_fetch("repo.git/repos/api.git", "main", api.merge({"index.html": "two"}))
    await_fetch("repo.git", "origin/main",
                host.repo.merge({f"stacks/large{n}.yaml": "#" * 1000000 for n in range(34)}))
    with contextlib.suppress(ProcessLookupError):
        os.kill(reader, signal.SIGCONT)

    assert "cannot read commit" in host.sync(status=1).stderr
    assert host.get("a", "web") == "two"


def test_a_plan_shows_a_repo_for_children_and_a_dockerfile_as_grants(make_paddock, repo):
    before = repo.commit({"stacks/a.yaml": {**site("api"), "children": {"max": 1}}})
    repo.commit({"stacks/a.yaml": {**site("api"), "children": {"max": 1, "repos": ["shop"]},
                                   "services": {"web": {"dockerfile": "Dockerfile"}}}})
    [stack] = make_paddock().json("plan", "--from", before)["stacks"]
    assert sorted(stack["grants"]) == ["a build as root for service web",
                                       "children may have sources in repo shop"]
