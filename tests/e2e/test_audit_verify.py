"""`audit verify` in a clone and on the host, on sound trails and on ones that were changed."""
import json
import shutil

import pytest
from cryptography.hazmat.primitives import serialization
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey

from harness import PROGRAM, idle, processes, wait_until
from harness.repository import ENVIRONMENT, git

BRANCH = "paddock/audit/a"
NOBODY = 65534


class Clone:
    """A bare copy of a real trail, and the means to rewrite it."""

    def __init__(self, paddock, scratch):
        self.path, self.signers = scratch / "clone.git", scratch / "signers"
        git(scratch, "clone", "-q", "--bare", "--no-hardlinks", paddock.repo.remote, self.path)
        self.signers.write_text(paddock.run("audit", "key").stdout)
        self.commits = git(self.path, "rev-list", "--reverse", BRANCH).split()
        pem = (paddock.data / "keys/audit.pem").read_bytes()
        self.own_key = save_key(scratch / "own", serialization.load_pem_private_key(pem, None))
        self.other_key = save_key(scratch / "other", Ed25519PrivateKey.generate())

    def git(self, *arguments, text=""):
        argv = ["git", "-C", self.path, *arguments]
        return processes.run(argv, env=ENVIRONMENT, input=text).stdout

    def copy(self, commit, parent, key=None, edit=("", "")):
        """Puts a commit on another parent. Without a key it keeps its old signature."""
        head, message = self.git("cat-file", "commit", commit).split("\n\n", 1)
        lines = [line for line in head.split("\n") if not line.startswith("parent ")]
        lines[1:1] = [f"parent {one}" for one in parent.split()]
        message = message.replace(*edit)
        if key:
            lines = [line for line in lines if not line.startswith(("gpgsig ", " "))]
            armour = processes.run(["ssh-keygen", "-Y", "sign", "-n", "git", "-f", key],
                                   input="\n".join([*lines, "", message])).stdout
            lines.append("gpgsig " + armour.strip().replace("\n", "\n "))
        text = "\n".join([*lines, "", message])
        return self.git("hash-object", "-t", "commit", "-w", "--stdin", text=text).strip()

    def rebuild(self, order, key=None, edits={}):
        """Makes the branch of the commits at these positions, and returns their new ids."""
        made = [""]
        for at in order:
            made.append(self.copy(self.commits[at], made[-1], key, edits.get(at, ("", ""))))
        self.move(made[-1])
        return made[1:]

    def move(self, commit, branch=BRANCH):
        self.git("update-ref", f"refs/heads/{branch}", commit)

    def verdict(self, *options, status=1):
        report = verify(self.path, "--json", "--key", self.signers, *options, status=status)
        (trail,) = json.loads(report)["trails"]
        return trail["bad_commit"], trail["reason"]


def save_key(path, key):
    path.touch(0o600)
    path.write_bytes(key.private_bytes(serialization.Encoding.PEM,
                                       serialization.PrivateFormat.OpenSSH,
                                       serialization.NoEncryption()))
    return path


def verify(directory, *options, status=0, program=PROGRAM, **more):
    done = processes.run([program, "audit", "verify", *options], status, cwd=directory, env={},
                         **more)
    return done.stdout + done.stderr


@pytest.fixture
def clone(paddock, scratch):
    """Six commits: the start and the end of a provision, and of two execs."""
    paddock.declare("shop", {"mailer": idle()})
    for _ in range(2):
        paddock.exec("shop", "true")
    paddock.sync()
    paddock.stop()
    clone = Clone(paddock, scratch)
    assert len(clone.commits) == 6
    return clone


def test_anyone_can_check_the_trails_of_several_hosts_in_a_clone(make_paddock, repo, scratch):
    hosts = [make_paddock(name).start() for name in "ab"]
    hosts[0].declare("shop", {"mailer": idle()})
    hosts[1].sync()
    keys = [host.run("audit", "key").stdout for host in hosts]
    for host in hosts:
        host.stop()
    assert "has no branch paddock/audit/HOST" in verify(repo.work, status=1)
    repo.git("fetch", "-q")

    program = shutil.copy(PROGRAM, scratch)
    said = verify(repo.work / "stacks", program=program, user=NOBODY)
    for name in "ab":
        assert f"origin/paddock/audit/{name} is sound: 2 commits" in said
    assert "not whose key it is" in said

    signers = scratch / "signers"
    signers.write_text("# the hosts\n" + "".join(keys))
    assert "not whose key" not in verify(repo.work, "--key", signers)
    assert "needs --host" in verify(repo.work, "--contains", "0" * 40, status=2)
    assert "no audit trail of host 'c'" in verify(repo.work, "--host", "c", status=1)
    signers.write_text(keys[0] + keys[1].replace("paddock@b", "paddock@c"))
    assert "not signed with a key given for paddock@b" in verify(repo.work, "--key", signers,
                                                                 status=1)
    signers.write_text(keys[1].split(" ", 2)[2])
    verify(repo.work, "--key", signers, "--host", "b")
    signers.write_text("#" + keys[0])
    assert "has no ssh-ed25519 public key" in verify(repo.work, "--key", signers, status=1)


def test_an_edited_dropped_or_reordered_record_is_named(clone):
    assert clone.rebuild(range(6)) == clone.commits
    assert clone.verdict(status=0) == (None, None)
    for order, edits, first_bad in [
        (range(6), {2: ("unix:root", "unix:other")}, 2),
        ([0, 1, 4, 5], {}, 2),
        ([2, 3, 4, 5], {}, 0),
        ([0, 1, 2, 4, 3, 5], {}, 3),
    ]:
        bad = clone.rebuild(order, edits=edits)[first_bad]
        assert clone.verdict() == (bad, "the signature does not match what it signs")
    assert f"{BRANCH} is bad at commit {bad}: the signature" in verify(clone.path, status=1)


def test_a_foreign_record_is_named(clone):
    tip = clone.commits[-1]
    unsigned = clone.git("commit-tree", "-p", tip, f"{tip}^{{tree}}", text="hello\n").strip()
    for commit, reason in [
        (unsigned, "it is not signed"),
        (clone.copy(tip, tip, clone.other_key), "the signature was not made with this key"),
        (clone.copy(tip, f"{clone.commits[-2]} {unsigned}", clone.own_key), "it is a merge"),
    ]:
        clone.move(clone.copy(tip, commit, clone.own_key))
        assert clone.verdict() == (commit, reason)
    clone.move(tip, "paddock/audit/b")
    assert "written by paddock@a, not by paddock@b" in verify(clone.path, "--host", "b", status=1)


def test_even_the_hosts_key_cannot_cover_a_broken_sequence(clone):
    for order, edits, first_bad, reason in [
        ([0, 1, 4, 5], {}, 2, "operation 2 is missing before it"),
        ([0, 1, 3, 2, 4, 5], {}, 3, "operation 2 has already started"),
        ([0, 1, 1], {}, 2, "operation 1 has already ended"),
        ([0, 1, 2, 4, 5], {}, 4, "operation 2 never ended, yet its tree lacks operations/2.json"),
        ([0], {0: ("started", "ok")}, 0,
         "its tree has operations/1.json, but no such operation is open"),
        ([0, 1], {1: ("shop", "blog")}, 1, "operation 1 started with another action or stack"),
        ([0, 1], {1: ("provision", "exec")}, 1, "operation 1 started with another action or stack"),
        ([0, 1], {1: (": ok", ": fine")}, 1, "its Paddock-Result is unknown"),
        ([0, 1], {1: ("shop: ok", "shop: failed")}, 1, "its message is not as Paddock writes one"),
        ([0, 1], {1: ("Paddock-Actor", "Actor")}, 1, "its message has no Paddock-Actor"),
    ]:
        bad = clone.rebuild(order, clone.own_key, edits)[first_bad]
        assert clone.verdict() == (bad, reason)


def test_a_trail_signed_anew_shows_only_against_the_key(clone):
    root = clone.rebuild(range(6), clone.other_key)[0]
    assert json.loads(verify(clone.path, "--json"))["key_known"] is False
    assert clone.verdict() == (root, "it is not signed with a key given for paddock@a")


def test_a_cut_tail_shows_only_against_a_commit_known_earlier(clone):
    clone.move(clone.commits[2])
    clone.git("gc", "-q", "--prune=now")
    said = verify(clone.path, "--contains", clone.commits[1])
    assert "operation 2 is still open: exec shop" in said
    bad, reason = clone.verdict("--contains", clone.commits[3])
    assert bad is None and f"does not contain {clone.commits[3]}" in reason
    assert "takes the id of a commit" in verify(clone.path, "--contains", "HEAD", status=2)


def test_a_shallow_clone_proves_nothing(clone, scratch):
    git(scratch, "clone", "-q", "--depth=2", "-b", BRANCH, f"file://{clone.path}", "shallow")
    assert (f"bad at commit {clone.commits[4]}: its parent {clone.commits[3]} is missing: "
            "the clone is shallow") in verify(scratch / "shallow", status=1)


def test_the_host_checks_its_own_trail_against_its_own_key(paddock, clone):
    report = json.loads(verify(clone.path, "--json", "--data-dir", paddock.data))
    assert (report["ok"], report["key_known"]) == (True, True)
    assert (report["data_dir"], report["trails"][0]["commits"]) == (str(paddock.data), 6)

    clone.rebuild(range(6), clone.other_key)
    clone.git("push", "-q", "--force", paddock.data / "repo.git", BRANCH)
    assert "not signed with a key given" in paddock.run("audit", "verify", status=1).stdout
    clone.git("push", "-q", "--force", paddock.data / "repo.git", f"{clone.commits[-1]}:{BRANCH}")


def test_the_local_repository_is_packed_as_it_grows(paddock):
    paddock.declare("shop", {"mailer": idle()}, secrets={"KEY": "jwt"})

    def is_packed():
        report = git(paddock.data / "repo.git", "count-objects", "-v")
        counts = dict(line.split(": ") for line in report.splitlines())
        return int(counts["packs"]) > 0 and int(counts["count"]) < 100

    def holds_a_deleted_pack():
        return ".idx (deleted)" in processes.read(paddock.daemon.pid, "maps")

    git(paddock.data / "repo.git", "repack", "-q", "-a", "-d")
    # The reconciler maps that pack as it reads the trail at its start.
    paddock.restart().apply({"unrelated": "change"})
    git(paddock.data / "repo.git", "repack", "-q", "-a", "-d")
    assert holds_a_deleted_pack()

    for _ in range(130):
        paddock.run("token", "mint", "shop")
    paddock.sync()
    wait_until(is_packed, "the loose objects are packed")
    wait_until(lambda: not holds_a_deleted_pack(), "the reconciler lets go of the old pack")
    paddock.restart().exec("shop", "true")
    assert paddock.json("audit", "verify")["trails"][0]["commits"] >= 134
