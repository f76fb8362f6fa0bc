"""`up --checkout`: a clone at /repo, of which each /src is a directory."""
import os
import shutil

from harness import idle, images, wait_until
from harness.applications import application
from harness.checkouts import FILES, Agent, staging
from harness.stack_files import home_of, shut_down

SPEC = "stacks/staging.yaml"


def objects(listing):
    return {line.split()[0] for line in listing.splitlines()}


def test_a_checkout_has_its_own_history_alone_and_is_what_is_served(paddock, repo):
    repo.git("switch", "-qc", "preview/unrelated")
    repo.merge({"private": "of another branch"})
    repo.git("switch", "-q", "main")
    head = paddock.apply({SPEC: staging(), **FILES})
    agent = Agent(paddock)
    agent.up()

    assert paddock.stack("try")["checkout"] and not paddock.stack("staging")["checkout"]
    assert agent.shell("git -C /repo log --format=%H") == repo.git("log", "--format=%H")
    assert objects(agent.shell("git cat-file --batch-all-objects --batch-check")) == \
        objects(repo.git("rev-list", "--objects", head))
    assert agent.shell("git fsck; git status --porcelain; git remote; cat /repo/README") == \
        "outside the source"
    assert agent.shell(f"grep -rlF {repo.remote} /repo || true") == ""
    paddock.sync()
    trail = repo.remote_git("for-each-ref", "--format=%(objectname) %(refname:lstrip=2)",
                            "refs/heads/paddock/audit")
    for ref in trail.split():
        assert "shares no history" in agent.up("trail", "--ref", ref, status=1).stderr
    assert paddock.shell("staging", "test ! -e /repo && echo none") == "none\n"

    agent.shell("printf two >/src/index.html; echo more >>/repo/README")
    assert agent.shell("git -C /repo status --porcelain") == "M README\n M app/index.html"
    assert agent.shell("cd /src/sub; git rev-parse --show-prefix; cd /; git -C /src ls-files") == \
        "app/sub/\nindex.html\nsub/page"
    agent.shell("git add index.html; git commit -qm Two")
    assert agent.shell("git log -1 --format='%an <%ae> %D'") == \
        "key:agent <try@paddock.invalid> HEAD -> work"
    agent.run("service", "restart", "try", "web")
    assert paddock.get("try", "web") == "two"

    (repo.work / "patch").write_text(agent.out("diff", "try"))
    assert repo.git("apply", "--numstat", "patch") == "1\t0\tREADME\n1\t1\tapp/index.html"


def test_a_checkout_goes_with_the_stacks_files(make_paddock, storage):
    paddock = make_paddock(storage=storage).start()
    paddock.apply({SPEC: staging(), **FILES})
    agent = Agent(paddock)
    agent.up()
    first = agent.commit("first")
    agent.run("checkpoint", "try", "early")
    second = agent.commit("second")
    agent.run("fork", "try", "--name", "copy")
    agent.run("restore", "try", "early")
    agent.run("reset", "copy")
    shut_down(paddock)
    paddock.start().sync()

    for stack, head, text in [("try", first, "first"), ("copy", second, "second")]:
        assert agent.shell("git status --porcelain; git rev-parse HEAD", stack) == head
        assert paddock.get(stack, "web") == text
    agent.propose("copy")
    assert paddock.repo.remote_git("rev-parse", "paddock/agent/copy") == second


def test_a_checkout_is_whole_after_a_kill_and_is_not_made_anew_once_lost(paddock):
    head = paddock.apply({SPEC: staging(), **FILES})
    agent = Agent(paddock)
    paddock.failpoints.crash_at("checkout.staged")
    agent.up("try", "--no-wait")
    paddock.failpoints.wait_for("checkout.staged")
    paddock.sync("--retry", status=None)
    paddock.wait_for_phase("try", "ready")
    agent.commit("mine")

    shutil.rmtree(f"/proc/{paddock.host.pid}/root{home_of(paddock, 'try')}/disk/src/checkout")
    shut_down(paddock)
    paddock.start()
    wait_until(lambda: "src/checkout" in (paddock.stack("try")["reason"] or ""), "it is missed")
    paddock.run("recreate", "try")
    paddock.sync()
    assert agent.shell("git rev-parse HEAD") == head


def test_sources_builds_and_images_share_one_checkout(paddock, registry):
    image = registry.push("box:1", images.busybox().plus({}, Cmd=["sleep", "1d"]))
    paddock.apply({**FILES, ".gitignore": "made\n", "worker/job": "job", SPEC: staging(
        source=".", services={
            "built": idle(source="app", build={"command": "echo output >made"}),
            "inner": idle(source="app/sub"),
            "box": {"image": image, "source": "worker", "mounts": {"/job": "src/job"}}})})
    agent = Agent(paddock)
    agent.up()

    assert agent.shell("git status --porcelain --ignored") == "!! app/made"
    assert agent.out("diff", "try") == ""
    agent.shell("echo edited | tee app/sub/page worker/job")
    for service, path, text in [("built", "made", "output"), ("inner", "page", "edited"),
                                ("box", "/src/job", "edited"), ("box", "/job", "edited")]:
        assert paddock.exec("try", "cat", path, service=service).stdout == text + "\n"
    assert agent.out("diff", "try").count("+edited") == 2


def test_a_link_in_place_of_a_source_is_never_followed(paddock, scratch):
    outside = scratch / "outside"
    outside.mkdir()
    (outside / "index.html").write_text("of the host")
    paddock.apply({SPEC: staging(), **FILES})
    agent = Agent(paddock)
    agent.up()
    agent.shell(f"cd /repo; rm -r app; ln -s {outside} app")

    assert "'/repo/app' is no longer a directory" in agent.run(
        "exec", "try", "--", "cat", "/src/index.html", status=None).stderr
    # systemd starts the service again from its launch file, without asking Paddock.
    os.kill(paddock.pids("try")["web"][0], 9)
    paddock.wait_for_log("try", "cannot mount '/src'")

    agent.run("exec", "try", "--cwd", "/repo", "--", "git", "reset", "--hard")
    agent.run("service", "restart", "try", "web")
    assert paddock.get("try", "web") == "one"


def test_submodules_and_large_files_are_served_and_are_no_change(make_paddock, repo, scratch):
    lib = application(scratch, "lib", "of the library")
    paddock = make_paddock(repos={"lib": str(lib.remote)}).start()
    repo.git("-c", "protocol.file.allow=always", "submodule", "add", "-q",
             "../../lib/remote.git", "app/lib")
    repo.git("lfs", "install", "--local")
    repo.git("lfs", "track", "*.bin")
    paddock.apply({SPEC: staging(), **FILES, "app/big.bin": "large", "unused.bin": "not fetched"})
    agent = Agent(paddock)
    agent.up()

    assert agent.shell("git status --porcelain; head -c7 /repo/unused.bin") == "version"
    assert agent.out("diff", "try") == ""
    agent.shell("echo new >new; git add -A; git commit -qm New; git reset -q --hard")
    assert agent.shell("git show --format= --name-only") == "app/new"
    assert paddock.get("try", "web", "/lib/") == "of the library"
    assert paddock.get("try", "web", "/big.bin") == "large"
    assert agent.propose().stderr == ""
    agent.shell("printf LARGE >big.bin; rm lib/index.html; touch lib/new")
    assert "changes to 2 LFS files or submodules were left out" in agent.propose().stderr
    assert "+LARGE" in agent.out("diff", "try")
    agent.shell("git reset -q --hard basis")
    assert "LFS files or in submodules" in agent.refusal()

    def up(spec, status):
        return agent.run("up", "-", "--parent", "staging", "--checkout", "--name", "other",
                         input=spec, status=status).stderr

    assert "are not of one repository" in up(
        "services: {w: {command: sleep 1d, source: {repo: lib, path: .}}}", 1)
    assert "two builds" in up("build: {command: a}\nservices: {web: {build: {command: b}}}", 1)
    up("source: {repo: lib, path: .}", 0)
    assert agent.shell("git log --format=%H", "other") == lib.git("log", "--format=%H")
    assert "repo 'lib', which Paddock only reads" in agent.refusal("other")


def test_a_shallow_repository_gives_a_shallow_checkout(make_paddock, repo, scratch):
    head = repo.merge({SPEC: staging(), **FILES})
    shallow = scratch / "shallow.git"
    repo.git("clone", "-q", "--bare", "--depth=1", f"file://{repo.remote}", shallow)
    paddock = make_paddock(repo=str(shallow)).start()
    paddock.sync()
    agent = Agent(paddock)
    agent.up()
    assert agent.shell("git log --format=%H") == head
    agent.commit("two")
    assert "pushed 1 commit" in agent.propose().stdout


def test_a_history_that_passes_the_disk_cap_is_refused(paddock, repo):
    repo.git("config", "core.compression", "0")
    repo.commit({"once": os.urandom(20 << 20)})
    paddock.apply({SPEC: staging(), **FILES, "once": None})
    failed = paddock.run("up", "-", "--parent", "staging", "--checkout", status=1,
                         input="capacity: {disk: 16M}")
    assert "'capacity.disk' has too little room" in failed.stderr
