"""Submodules in a source, which come from the host's `repos`."""
import shutil

import pytest

from harness import idle, wait_until
from harness.applications import SERVE, application, site
from harness.git_server import GitServer


@pytest.fixture
def lib(scratch):
    return application(scratch, "lib", "lib one")


@pytest.fixture
def api(scratch):
    return application(scratch, "api")


@pytest.fixture
def host(make_paddock, lib, api):
    return make_paddock(repos={"lib": str(lib.remote), "api": str(api.remote)}).start()


def head(repository):
    return repository.git("rev-parse", "HEAD")


def link(repository, path, url, commit):
    """Stages a submodule that is not checked out, as a clone has it at first."""
    for key, value in (("path", path), ("url", str(url))):
        repository.git("config", "-f", ".gitmodules", f"submodule.{path}.{key}", value)
    (repository.work / path).mkdir(parents=True, exist_ok=True)
    repository.git("update-index", "--add", "--cacheinfo", f"160000,{commit},{path}")


def serving(path, **keys):
    return {"source": path, **keys,
            "services": {"web": {"type": "web", "port": 8000, "command": SERVE}}}


def test_a_submodule_is_deployed_at_its_commit_and_named_in_the_trail(host, repo, lib):
    first = head(lib)
    repo.git("-c", "protocol.file.allow=always", "submodule", "add", "-q",
             "../../lib/remote.git", "app/lib")
    spec = serving("app")
    spec["services"]["other"] = idle(source="other")
    host.apply({"stacks/a.yaml": spec, "app/own": "own\n", "other/x": ""})
    before = host.pids("a")
    assert host.shell("a", "ls -A /src/lib") == "index.html\n"

    second = lib.merge({"index.html": "lib two"})
    host.sync()
    assert (host.get("a", "web", "/lib/"), host.pids("a")) == ("lib one", before)

    repo.git("-C", "app/lib", "-c", "protocol.file.allow=always", "pull", "-q")
    host.apply()
    after = host.pids("a")
    assert host.get("a", "web", "/lib/") == "lib two"
    assert after["web"] != before["web"] and after["other"] == before["other"]
    assert [entry["Commits"] for entry in host.audit("a") if entry["Action"] != "exec"] == [
        f"lib@{commit}={commit}" for commit in (first, first, second, second)]

    assert host.run("diff", "a").stdout == ""
    host.shell("a", "echo edited >/src/own")
    assert host.run("diff", "a").stdout.count("diff --git") == 1
    shutil.rmtree(lib.remote)
    host.apply({"app/own": "changed"}, status=1)
    assert host.get("a", "web", "/lib/") == "lib two"


def test_submodules_nest_and_a_source_may_lie_in_one(host, repo, api, lib):
    lib.merge({"docs/index.html": "docs"})
    link(api, "vendor/lib", f"file://{lib.remote}/", head(lib))
    link(api, "earlier", "../remote", head(api))
    api.merge()
    link(repo, "api", api.remote, head(api))
    host.apply({"stacks/at.yaml": serving("api"), "stacks/top.yaml": serving("."),
                "stacks/in.yaml": serving("api/vendor/lib/docs"), "stacks/far.yaml": site("api")})

    assert host.get("at", "web", "/vendor/lib/") == "lib one"
    assert host.get("far", "web", "/vendor/lib/") == "lib one"
    assert host.get("top", "web", "/api/earlier/") == "one"
    assert host.get("in", "web") == "docs"
    assert host.stack("far")["commits"][f"lib@{head(lib)}"] == head(lib)
    host.shell("in", "echo edited >/src/index.html")
    assert host.run("diff", "in").stdout.startswith("diff --git a/api/vendor/lib/docs/index.html")
    host.run("validate")
    host.run("validate", "--rev", "HEAD", "--config", host.config_file)


def test_a_url_only_selects_a_listed_repository(make_paddock, cleanup, repo, lib, api):
    listed, unlisted = (cleanup.enter_context(GitServer(each)) for each in (lib, api))
    unlisted.mood = "hang"
    host = make_paddock(repos={"lib": listed.url}).start()
    link(repo, "a", "git@127.0.0.1:remote", head(lib))
    link(repo, "b", unlisted.url.replace("//", "//me:hunter2@") + "/other", head(api))
    repo.merge({"stacks/a.yaml": serving("a"), "stacks/b.yaml": serving("b")})

    for said in (host.sync(status=1).stderr,
                 host.run("validate", "--rev", "HEAD", "--config", host.config_file,
                          status=1).stderr):
        assert "submodule 'b': the host's 'repos' does not list 127.0.0.1:" in said
        assert "stacks/b.yaml:1:1" in said and "hunter2" not in said
    assert host.get("a", "web") == "lib one"
    assert not unlisted.holding.is_set()
    host.run("validate", "--rev", "HEAD")


def test_a_commit_that_no_branch_has_is_waited_for(host, repo, lib):
    link(repo, "app", lib.remote, head(lib))
    host.apply({"stacks/a.yaml": serving("app")})
    before = host.pids("a")
    loose = lib.commit({"index.html": "loose"})
    lib.git("push", "-q", "origin", "HEAD:refs/heads/brief")
    host.sync()
    lib.git("push", "-q", "origin", ":brief")
    host.sync()

    link(repo, "app", lib.remote, loose)
    host.apply({"stacks/b.yaml": site("lib", ref=loose)}, status=1)
    assert [error["message"] for error in host.status()["errors"]] == [
        "stack 'a' cannot use source 'app': submodule 'app': repo 'lib': "
        f"no branch or tag has commit {loose[:7]}",
        f"stack 'b' cannot use lib@{loose}: no branch or tag has commit {loose[:7]}"]
    assert (host.get("a", "web"), host.pids("a")) == ("lib one", before)

    lib.push()
    host.sync()
    assert host.get("a", "web") == "loose"


def test_a_missing_commit_is_fetched_without_waiting_for_the_poll(make_paddock, cleanup, api, lib):
    server = cleanup.enter_context(GitServer(lib))
    host = make_paddock(repos={"api": str(api.remote), "lib": server.url}, interval="1h").start()
    host.apply({"stacks/a.yaml": site("api")})
    link(api, "lib", server.url, lib.merge({"index.html": "lib two"}))
    api.merge()
    wait_until(lambda: f"lib@{head(lib)}" in host.stack("a")["commits"], "the update has begun")
    host.wait_for_phase("a", "ready")
    assert host.get("a", "web", "/lib/") == "lib two"


def test_a_child_gets_no_submodule_that_its_parent_may_not_read(host, repo, lib, scratch):
    parent = serving("app", children={"max": 5})
    link(repo, "private", lib.remote, head(lib))
    host.apply({"stacks/staging.yaml": parent, "app/index.html": "app"})
    repo.git("checkout", "-q", "-b", "preview/more")
    link(repo, "app/lib", lib.remote, head(lib))
    repo.merge()
    repo.git("checkout", "-q", "main")
    host.sync()
    assert list(host.stacks()) == ["staging"]

    asked = scratch / "asked.yaml"
    for path in ("private", "private/absent"):
        asked.write_text(f"parent: staging\nname: try\nsource: {path}\n")
        assert "neither uses repo 'lib'" in host.run("up", asked, status=1).stderr

    host.apply({"stacks/staging.yaml": {**parent, "children": {"max": 5, "repos": ["lib"]}}})
    assert host.get("pr-more-staging", "web", "/lib/") == "lib one"


def test_children_stay_while_their_parent_cannot_have_a_submodule(host, repo, api, lib):
    link(repo, "app/api", api.remote, head(api))
    link(repo, "app/lib", lib.remote, head(lib))
    host.apply({"stacks/a.yaml": serving("app", children={"max": 5})})
    host.run("up", "--parent", "a", "--name", "try")
    repo.git("checkout", "-q", "-b", "preview/x")
    repo.merge({"app/x": ""})
    repo.git("checkout", "-q", "main")
    host.sync()

    for url in (api.remote, "../unlisted.git"):
        link(repo, "app/api", url, "1" * 40)
        host.apply(status=1)
        assert [host.phase(name) for name in ("a", "pr-x-a", "try")] == ["ready"] * 3


def test_a_branch_that_moves_the_submodule_around_a_source_gets_a_preview(host, repo, lib):
    link(repo, "lib", lib.remote, lib.merge({"docs/index.html": "old"}))
    host.apply({"stacks/a.yaml": serving("lib/docs", children={"max": 5})})
    repo.git("checkout", "-q", "-b", "preview/bump")
    link(repo, "lib", lib.remote, lib.merge({"docs/index.html": "new"}))
    repo.merge()
    host.sync()
    assert [host.get(name, "web") for name in ("a", "pr-bump-a")] == ["old", "new"]


def test_the_limits_count_every_submodule(host, repo, lib):
    def pointer(n):
        return f"version https://git-lfs.github.com/spec/v1\noid sha256:{n:064}\nsize {500 << 20}\n"

    small = head(lib)
    large = lib.merge({f"file{n}": pointer(n) for n in range(5)})
    for name in ("large/one", "large/two"):
        link(repo, name, lib.remote, large)
    chain = small
    for _ in range(10):
        link(lib, "self", "../remote.git", chain)
        chain = lib.merge()
    link(repo, "deep", lib.remote, chain)
    host.apply({"stacks/large.yaml": serving("large"), "stacks/deep.yaml": serving("deep")},
               status=1)
    assert "larger than 4096 MiB" in host.stack("large")["reason"]
    assert "more than 10 submodules deep" in host.stack("deep")["reason"]


def test_a_request_loses_a_repo_that_its_parent_no_longer_has_as_a_submodule(host, repo, lib):
    link(repo, "app/lib", lib.remote, head(lib))
    host.apply({"stacks/a.yaml": serving("app", children={"max": 5}), "app/index.html": "app"})
    host.run("up", "--parent", "a", "--name", "try")
    link(repo, "app/lib", lib.remote, lib.merge({"index.html": "lib two"}))
    host.apply()
    assert host.get("try", "web", "/lib/") == "lib one"

    repo.git("rm", "-qf", "app/lib")
    host.apply()
    assert list(host.stacks()) == ["a"]
