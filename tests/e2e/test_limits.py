"""Past a stated limit comes a refusal, in little memory. Odd source trees are safe or refused."""
import json
import os
import resource

import pytest

from harness import BUILD, PROGRAM, idle, processes
from harness.repository import ENVIRONMENT

MIB = 1 << 20
WORKER = "services: {w: {command: run}}\n"


def lines(pattern, count):
    return "".join(pattern.format(n=n, before=n - 1) + "\n" for n in range(1, count + 1))


PAST_A_LIMIT = {
    "1048576 bytes": "# " + "x" * MIB,
    "levels of nesting": "[" * (MIB - 1),
    "keys and values": "- &a0 x\n" + lines("- &a{n} [*a{before}, *a{before}, *a{before}]", 25),
    "100000 keys and values": "[" + "{a}," * (MIB // 4 - 1) + "]",
    "bytes, with aliases": f"- &a {'x' * (MIB // 2)}\n" + "- *a\n" * 50000,
    "keys in one mapping": lines("k{n}: v", 90000),
    "anchors in one document": lines("- &a{n} v", 80000),
    "1000 documents": "--- a\n" * 170000,
    "the limit is 200": "services:\n" + lines(" s{n}: {{command: a}}", 5000),
    "'slices'": "slices: 101\nttl: 1h\n" + WORKER,
    "'replicas'": "services: {w: {command: run, replicas: 101}}",
}


def cap_memory():
    # The sanitizers reserve terabytes before the program starts.
    if BUILD.name != "sanitized":
        resource.setrlimit(resource.RLIMIT_DATA, (64 * MIB, 64 * MIB))


def refusal(top):
    done = processes.run([PROGRAM, "validate", "--json", top], 1, preexec_fn=cap_memory)
    report = json.loads(done.stdout)
    assert report["stacks"] == []
    return report["errors"][0]["message"]


@pytest.mark.parametrize("words", PAST_A_LIMIT)
def test_a_spec_past_a_limit_is_refused_within_64_mib(tmp_path, words):
    (tmp_path / "stacks").mkdir()
    (tmp_path / "stacks/a.yaml").write_text(PAST_A_LIMIT[words])
    assert words in refusal(tmp_path)


def test_a_huge_file_is_not_read(tmp_path):
    (tmp_path / "stacks").mkdir()
    (tmp_path / "stacks/a.yaml").touch()
    os.truncate(tmp_path / "stacks/a.yaml", 1024 * MIB)
    assert "1048576 bytes" in refusal(tmp_path)


def test_a_link_out_of_a_source_stays_a_link_and_leads_nowhere(paddock, repo, scratch):
    outside = scratch / "outside"
    outside.write_text("the host's")
    repo.write({"app/file": "the stack's"})
    targets = {"absolute": str(outside), "relative": "../" * 20 + str(outside), "inner": "file"}
    for name, target in targets.items():
        (repo.work / "app" / name).symlink_to(target)
    paddock.declare("shop", {"w": idle()}, source="app")
    for name, target in targets.items():
        assert paddock.shell("shop", f"readlink /src/{name}") == target + "\n"
    assert paddock.shell("shop", "cd /src; cat absolute relative inner", status=1) == "the stack's"
    paddock.apply({"stacks/shop.yaml": None})
    assert (outside.read_text(), outside.stat().st_uid) == ("the host's", 0)


def test_a_source_that_cannot_be_written_is_refused_by_name(paddock, repo):
    def make(*command, text):
        argv = ["git", "-C", repo.work, *command]
        return processes.run(argv, env=ENVIRONMENT, input=text).stdout.strip()

    def tree(*entries):
        return make("mktree", text="".join(f"{entry}\n" for entry in entries))

    def repeated(size, levels):
        """A few objects that unfold to 10 ** levels files."""
        entry = "100644 blob " + make("hash-object", "-w", "--stdin", text="x" * size)
        for _ in range(levels):
            entry = "040000 tree " + tree(*(f"{entry}\t{n}" for n in range(10)))
        return entry.split()[-1]

    pointer = make("hash-object", "-w", "--stdin", text=(
        f"version https://git-lfs.github.com/spec/v1\noid sha256:{'0' * 63}\nsize 9\n"))
    empty = make("hash-object", "-w", "--stdin", text="")
    sources = {
        "module": (tree(f"160000 commit {'1' * 40}\tlib"), "lib' is a submodule"),
        "lfs": (tree(f"100644 blob {pointer}\tbig"), "big' is a Git LFS pointer that has no valid"),
        "name": (tree(f"100644 blob {empty}\t.GIT"), "GIT' has a name that is not allowed"),
        "twice": (tree(*[f"100644 blob {empty}\tx"] * 2), "x' is in its directory twice"),
        "link": (tree(f"120000 blob {empty}\tx"), "x' has no valid target"),
        "many": (repeated(0, 9), "500000"),
        "large": (repeated(MIB, 4), "4096"),
    }
    repo.commit({f"stacks/{name}.yaml": {"source": name, "services": {"w": idle()}}
                 for name in sources})
    top = tree(repo.git("ls-tree", "HEAD"),
               *(f"040000 tree {source}\t{name}" for name, (source, _) in sources.items()))
    commit = repo.git("commit-tree", "-p", "HEAD", "-m", "Add the sources", top)
    repo.git("push", "-q", "origin", f"{commit}:main")
    paddock.sync(status=1)
    report = paddock.json("validate", "--rev", commit, status=1)
    refusals = {problem["file"]: problem["message"] for problem in report["errors"]}
    for name, (_, words) in sources.items():
        stack = paddock.stack(name)
        assert stack["phase"] == "failed" and words in stack["reason"]
        assert words in refusals[f"stacks/{name}.yaml"]


def test_a_request_past_the_limit_is_refused_before_its_body(paddock):
    assert paddock.http("/v1/sync", method="POST", body=b"{}".ljust(2 * MIB)).status == 200
    reply = paddock.http("/v1/sync", method="POST", headers={"Content-Length": str(2 * MIB + 1)})
    assert reply.status == 413 and "larger than 2097152 bytes" in reply.text

    with pytest.raises(ConnectionError):
        paddock.http("/v1/sync", method="POST", body=(b" " * MIB for _ in range(100)))
    paddock.sync()
