"""What children inherit and slices repeat counts towards the limits, wherever a spec comes from."""
import json
import resource

import pytest

from harness import BUILD, PROGRAM, idle, large_specs, processes

CAP = 512 << 20
TOO_LARGE = "the stacks together pass the limit of"
FAMILY = large_specs.parent() + large_specs.children()


def cap_memory(pid=0):
    """Without the limits, these specs take gigabytes. The sanitizers cannot run under a cap."""
    if BUILD.name != "sanitized":
        _, hard = resource.prlimit(pid, resource.RLIMIT_DATA)
        resource.prlimit(pid, resource.RLIMIT_DATA, (CAP, hard))
        assert resource.prlimit(pid, resource.RLIMIT_DATA)[0] == CAP


@pytest.fixture
def host(paddock):
    """This caps the reconciler. Its readers set a cap of their own."""
    cap_memory(paddock.daemon.pid)
    return paddock


def propose(host, files):
    """Pushes a preview branch, and waits until the reconciler has read it."""
    host.repo.git("switch", "-qc", "preview/x")
    host.repo.merge(files)
    host.repo.git("switch", "-q", "main")
    host.sync()


def test_a_huge_family_on_a_preview_branch_is_refused(host):
    host.declare("shop", {"w": idle()})

    propose(host, {"stacks/a.yaml": FAMILY})

    [error] = host.json("plan", "preview/x", status=1)["errors"]
    assert TOO_LARGE in error["message"] and error["file"] == "stacks/a.yaml"
    assert list(host.stacks()) == ["shop"]


def test_previews_and_requests_count_the_parent_on_the_main_branch(host):
    # The branch starts before the parent exists, so its own files are small.
    start = host.apply()
    host.apply({"stacks/a.yaml": large_specs.parent(width=1)})
    host.repo.git("switch", "-q", "--detach", start)

    propose(host, {"stacks/children.yaml": large_specs.children()})
    assert list(host.stacks()) == ["a"]

    host.repo.write({"slices.yaml": "parent: a\nslices: 100\n"})
    refusal = host.run("up", "slices.yaml", status=1).stderr
    assert TOO_LARGE in refusal and "slices.yaml:2:1" in refusal
    assert list(host.stacks()) == ["a"]


def test_a_huge_family_on_the_main_branch_leaves_other_files_alone(host):
    host.apply({"stacks/a.yaml": FAMILY, "stacks/shop.yaml": {"services": {"w": idle()}}},
               status=1)

    [error] = host.status()["errors"]
    assert TOO_LARGE in error["message"] and error["file"] == "stacks/a.yaml"
    assert list(host.stacks()) == ["shop"] and host.phase("shop") == "ready"


def test_validate_names_the_child_that_passes_the_limit(tmp_path):
    (tmp_path / "stacks").mkdir()
    (tmp_path / "stacks/a.yaml").write_text(FAMILY)

    done = processes.run([PROGRAM, "validate", "--json", tmp_path], 1, preexec_fn=cap_memory)

    [error] = json.loads(done.stdout)["errors"]
    name, parent = FAMILY.splitlines()[error["line"] - 2:error["line"]]
    assert parent == "parent: a"
    assert error["message"] == f"with '{name.split()[1]}', {TOO_LARGE} 16777216 bytes of text"
