"""Files of a source that are kept in Git LFS."""
import glob
import hashlib
import os
import shutil

import pytest

from harness import idle, processes, wait_until
from harness.applications import application
from harness.git_server import GitServer
from harness.gitea import BOT, basic
from harness.web import free_port

ONE, TWO = "one " * 1000, "two " * 1000
SPEC = {"source": "app", "services": {"w": idle()}}


def oid(text):
    return hashlib.sha256(text.encode()).hexdigest()


def pointer(text, size=None):
    return ("version https://git-lfs.github.com/spec/v1\n"
            f"oid sha256:{oid(text)}\nsize {size or len(text)}\n")


def track(repository):
    repository.git("lfs", "install", "--local")
    repository.git("lfs", "track", "*.bin")


def on_remote(repository, text):
    return repository.remote / "lfs/objects" / oid(text)[:2] / oid(text)[2:4] / oid(text)


def stored(host):
    return sorted(path.read_text() for path in (host.data / "lfs/v1/objects").glob("*"))


def downloads(host):
    """The processes that work in the host's store."""
    return processes.run(["find", *glob.glob("/proc/[0-9]*/cwd"), "-maxdepth", "0",
                          "-lname", f"{host.data}/lfs/*"], status=None).stdout.split()


def read(host, stack="a", path="big.bin"):
    return host.shell(stack, f"cat /src/{path}")


def test_a_source_gets_its_objects_and_needs_the_remote_no_more(make_paddock, repo):
    paddock = make_paddock(keep_removed="0s").start()
    track(repo)
    spec = {**SPEC, "verify": {"sound": "test ! -e broken"}}
    paddock.apply({"stacks/a.yaml": spec, "app/big.bin": ONE, "app/run.bin": "#!/bin/sh\necho ran",
                   "app/empty.bin": "", "elsewhere.bin": "not needed"})
    assert repo.git("show", "HEAD:app/big.bin") == pointer(ONE).strip()
    assert read(paddock) == ONE and paddock.shell("a", "/src/run.bin") == "ran\n"
    kept = stored(paddock)
    assert len(kept) == 2

    assert paddock.run("diff", "a").stdout == ""
    paddock.shell("a", "echo edited >/src/run.bin")
    patch = paddock.run("diff", "a").stdout
    assert "+edited" in patch and "big.bin" not in patch

    on_remote(repo, ONE).unlink()
    paddock.apply({"app/big.bin": TWO, "app/broken": ""}, status=1)
    assert (read(paddock), stored(paddock)) == (ONE, kept)

    paddock.apply({"app/big.bin": pointer(ONE), "app/broken": None})
    shutil.rmtree(repo.remote / "lfs")
    paddock.run("shutdown")
    paddock.daemon.wait()
    [copy] = paddock.data.glob("stacks/*/disk/src/*-*")
    shutil.rmtree(copy)
    paddock.start().sync()
    assert read(paddock) == ONE

    paddock.apply({"app/big.bin": "three", "app/run.bin": None})
    assert stored(paddock) == ["three"]
    paddock.apply({"stacks/a.yaml": None})
    assert stored(paddock) == []


def test_gitea_is_asked_with_the_token_and_lfsconfig_is_ignored(gitea, make_paddock, cleanup, repo):
    decoy = cleanup.enter_context(GitServer(repo))
    decoy.mood = "hang"
    track(repo)
    repo.git("config", "lfs.url", f"{gitea.url}/info/lfs")
    repo.git("config", "lfs.locksverify", "false")
    host = make_paddock(**gitea.host_file()).start()
    host.apply({"stacks/a.yaml": {**SPEC, "source": ".", "build": {"command": "cp big.bin built"}},
                "big.bin": ONE, ".lfsconfig": f"[lfs]\nurl = {decoy.url}\n"})
    assert read(host, path="built") == ONE
    assert not decoy.holding.is_set() and host.traces_of(gitea.token) == []

    repo.commit({"stacks/b.yaml": SPEC, "app/big.bin": TWO})
    repo.push("--no-verify")
    host.wait_for_phase("b", "failed")
    reason = host.stack("b")["reason"]
    assert "cannot fetch the Git LFS object of 'app/big.bin'" in reason and "404" in reason


def test_an_object_comes_over_ssh(gitea, make_paddock, scratch, repo):
    track(repo)
    repo.git("config", "lfs.locksverify", "false")
    repo.merge({"big.bin": ONE})
    # It stands in for ssh and for a forge's shell, which sends git-lfs on to the HTTP server.
    ssh = scratch / "ssh"
    ssh.write_text(f"""#!/bin/sh
for command; do :; done
case $command in
git-upload-pack*) cd /; exec setpriv --reuid=nobody git upload-pack {repo.remote} ;;
git-lfs-authenticate*) echo '{{"href": "{gitea.url}/info/lfs",
    "header": {{"Authorization": "{basic(BOT, gitea.token)}"}}}}' ;;
*) exit 1 ;;
esac
""")
    ssh.chmod(0o755)
    host = make_paddock(repos={"art": "git@localhost:acme/art.git"}, **gitea.host_file())
    host.env["GIT_SSH_COMMAND"] = str(ssh)
    host.start().apply({"stacks/a.yaml": {**SPEC, "source": {"repo": "art"}}})
    assert read(host) == ONE


def test_a_failed_download_does_not_show_the_token_in_its_link(make_paddock, scratch):
    art = application(scratch, "art")
    art.merge({"big.bin": pointer(ONE)})
    ssh = scratch / "ssh"
    ssh.write_text(f"""#!/bin/sh
case $* in
*git-upload-pack*) exec git upload-pack {art.remote} ;;
*git-lfs-authenticate*) echo '{{"href": "http://127.0.0.1:{free_port()}/lfs?token=hunter2"}}' ;;
*) exit 1 ;;
esac
""")
    ssh.chmod(0o755)
    host = make_paddock(repos={"art": "git@localhost:art.git"})
    host.env["GIT_SSH_COMMAND"] = str(ssh)
    host.start().repo.merge({"stacks/a.yaml": {**SPEC, "source": {"repo": "art"}}})
    host.wait_for_phase("a", "failed")
    assert "connection refused" in host.stack("a")["reason"] and "hunter2" not in host.log()


def test_a_missing_or_damaged_object_fails_one_stack_until_it_is_mended(paddock, repo):
    track(repo)
    paddock.apply({"stacks/a.yaml": SPEC, "app/big.bin": ONE})
    before = paddock.pids("a")
    repo.commit({"app/big.bin": TWO, "stacks/b.yaml": {"services": {"w": idle()}}})
    repo.push("--no-verify")
    wait_until(lambda: "update failed" in paddock.actions("a"), "the update fails")
    assert "cannot fetch the Git LFS object of 'app/big.bin'" in paddock.audit("a")[3].body
    paddock.wait_for_phase("b", "ready")

    on_remote(repo, TWO).parent.mkdir(parents=True)
    on_remote(repo, TWO).write_text(ONE)
    wait_until(lambda: any("does not match its pointer" in entry.body
                           for entry in paddock.audit("a")), "it is tried again")
    assert (paddock.pids("a"), stored(paddock)) == (before, [ONE])

    on_remote(repo, TWO).write_text(TWO)
    paddock.sync("--retry")
    assert read(paddock) == TWO


def test_a_server_that_hangs_delays_one_stack(make_paddock, cleanup, scratch):
    art = application(scratch, "art")
    art.merge({"big.bin": pointer(ONE)})
    server = cleanup.enter_context(GitServer(art))
    host = make_paddock(repos={"art": server.url}, interval="1h", keep_removed="0s").start()
    host.sync()
    server.mood = "hang"
    host.repo.merge({"stacks/a.yaml": {**SPEC, "source": {"repo": "art"}}})
    wait_until(server.holding.is_set, "git-lfs asks")
    host.repo.merge({"stacks/b.yaml": {"services": {"w": idle()}}})
    host.wait_for_phase("b", "ready")
    assert host.phase("a") == "provisioning" and downloads(host)

    host.repo.merge({"stacks/a.yaml": None})
    wait_until(lambda: host.phase("a") is None, "the stack is removed")
    assert list((host.data / "lfs/v1/incoming").iterdir()) == []
    wait_until(lambda: not downloads(host), "git-lfs has ended")


def test_a_pointer_reaches_only_the_objects_of_its_own_repository(make_paddock, scratch, repo):
    art = application(scratch, "art")
    track(art)
    art.merge({"app/big.bin": ONE})
    built = {**SPEC, "build": {"command": "true"}}
    host = make_paddock(repos={"art": str(art.remote)}).start()
    host.apply({"stacks/a.yaml": {**built, "source": {"repo": "art", "path": "app"}}})
    assert read(host) == ONE

    repo.merge({"stacks/b.yaml": built, "app/big.bin": pointer(ONE)})
    host.wait_for_phase("b", "failed")
    assert "cannot fetch the Git LFS object" in host.stack("b")["reason"]


def test_a_local_repository_cannot_send_root_elsewhere(paddock, repo, scratch):
    elsewhere = scratch / "elsewhere"
    track(repo)
    repo.merge({"app/big.bin": ONE})
    (repo.remote / "lfs").rename(elsewhere)
    (repo.remote / "lfs").symlink_to(elsewhere)
    repo.remote_git("config", "lfs.storage", elsewhere)
    repo.merge({"stacks/a.yaml": SPEC})
    paddock.wait_for_phase("a", "failed")
    assert "symbolic links" in paddock.stack("a")["reason"]


def test_a_kill_leaves_no_half_object(paddock, repo):
    track(repo)
    paddock.failpoints.crash_at("lfs.object-verified")
    repo.merge({"stacks/a.yaml": SPEC, "app/big.bin": ONE})
    paddock.wait_for_phase("a", "ready")
    paddock.sync()
    assert "provision interrupted" in paddock.actions("a")
    assert (read(paddock), stored(paddock)) == (ONE, [ONE])
    assert os.listdir(paddock.data / "lfs/v1/incoming") == []


def test_a_turn_works_on_a_source_with_a_submodule_and_lfs(make_paddock, scratch, repo):
    lib = application(scratch, "lib", "lib one")
    track(repo)
    repo.git("-c", "protocol.file.allow=always", "submodule", "add", "-q", lib.remote, "app/lib")
    host = make_paddock(repos={"lib": str(lib.remote)}).start()
    host.apply({
        "app/big.bin": ONE,
        "stacks/staging.yaml": {
            "source": "app", "services": {"w": idle(), "inner": idle(source="app/lib")},
            "children": {"max_ttl": "1h"},
            "verify": {"whole": "grep -q one big.bin && grep -q one lib/index.html"}},
        "workflows/w.yaml": {
            "stack": {"parent": "staging"}, "merge_strategy": "auto-merge", "signoff": ["qa"],
            "personas": [{"name": "qa", "command": "echo new >app/text; git add -A; "
                          "git commit -qm change; echo approve >$PADDOCK_VERDICT"}]}})
    assert host.json("workflow", "run", "w", "--task", "Do it")["phase"] == "merged"
    before = repo.git("rev-parse", "HEAD")
    assert repo.remote_git("diff", "--name-only", before, "main") == "app/text"


@pytest.mark.parametrize("text, said", [
    (pointer(ONE).replace("sha256", "sha1"), "is a Git LFS pointer that has no valid 'oid'"),
    (pointer(ONE, size=-1), "is a Git LFS pointer that has no valid 'size'"),
    (pointer(ONE, size=513 << 20), "is larger than 512 MiB"),
], ids=["oid", "size", "large"])
def test_validate_refuses_a_pointer_that_the_reconciler_would(make_paddock, repo, text, said):
    paddock = make_paddock()
    repo.commit({"stacks/a.yaml": SPEC, "app/big.bin": text})
    for options in (["--rev", "HEAD"], ["--staged"]):
        printed = paddock.run("validate", *options, status=1).stderr
        assert f"'app/big.bin' {said}" in printed and "stacks/a.yaml:1:1" in printed
