"""Wherever a stack's code runs, the sandbox allows no more than sandbox/recorded.txt says.

`pytest -s` prints every difference. With PADDOCK_PROBE_RECORD=FILE the answers are also written
there, in the form of the record.
"""
import os
import pathlib
import platform

import pytest

from harness import idle, images, processes, wait_until
from sandbox import answers, compare

pytestmark = pytest.mark.skipif(platform.machine() != "x86_64", reason="the record is of x86-64")

# In both tables a key is "PLACE KIND NAME ANSWER", as a failure prints it, and its value is the
# reason. Each word is a glob, or several joined by |: "service|job mount /dev/pts rw,*".

# What may be looser than the record.
INTENDED = {
    "temporary|turn call ptrace passes": "debuggers",
    "* call seccomp|landlock_* passes": "they only confine further",
    "image personality 0x8|0x20000|0x40000|0xffffffff passes": "one filter for all",
    "image scheduler filter passes": "the kernel refuses real-time priority",
    "image mount /proc/kmsg absent": "the kernel refuses to open it",
    "image mount /run/credentials|/run/systemd/incoming absent": "they were systemd's own",
}
# What the filter may refuse that it passed, or refuse in another way. Programs can break on this.
REFUSED = {
    "* call io_uring_* EPERM": "it gets round the filter",
    "* personality 0x400000 ENOSYS": "it would make all memory executable",
    "* call epoll_*_old ENOSYS": "no kernel has them",
    "* call [0-9]*|cachestat|file_?etattr|futex_*|*xattrat|listmount|lsm_*|map_shadow_stack|mseal|"
    "open_tree_attr|statmount ENOSYS": "unknown calls were refused with EPERM",
}


@pytest.fixture(scope="module")
def probe(tmp_path_factory):
    program = tmp_path_factory.mktemp("probe") / "probe"
    processes.run(["cc", "-static", "-Os", "-s", "-o", program,
                   answers.RECORD.with_name("probe.c")])
    return program


def probing(place, program="/src/probe", directory="/state"):
    """A script that leaves the answers, or the probe's complaint, in a file of that name, once."""
    file = f"{directory}/{place}"
    return f"test -e {file} || {{ {program} {file}.new 2>>{file}.new; mv {file}.new {file}; }}"


def staying(script):
    return f"{script}; exec sleep 1d"


def answers_in(paddock, stack, path):
    def read():
        result = paddock.exec(stack, "cat", path, status=None)
        return result if result.returncode == 0 else None
    return answers.parse(wait_until(read, f"{stack} has {path}").stdout)


def assert_as_recorded(seen, like=None, intended=INTENDED, refused=REFUSED):
    """`seen` has the answers of each place. Places that the record lacks need `like`."""
    found = [one for place in seen for one in compare.differences(place, seen[place], like)]
    print("", *found, sep="\n")
    if wrong := compare.unexpected(found, intended, refused):
        pytest.fail("\n".join(["the sandbox differs from the record:", *map(str, wrong)]), False)


def test_every_place_answers_as_recorded_or_stricter(paddock, repo, registry, probe):
    program = probe.read_bytes()
    image = registry.push("probe:1", images.busybox().plus({"/probe": images.File(program, 0o755)}))
    repo.write({"app/probe": program})
    (repo.work / "app/probe").chmod(0o755)
    turn = staying(probing("turn", "app/probe"))
    paddock.apply({
        "stacks/shop.yaml": {
            "source": "app", "build": {"command": probing("build", directory="/src")},
            "services": {
                "service": {"command": staying(probing("service"))},
                "job": {"type": "job", "command": probing("job")},
                "ready": idle(ready={"command": probing("ready")}),
                "image": {"image": image, "command": staying(probing("image", "/probe"))}}},
        "stacks/brief.yaml": {"source": "app", "ttl": "1h",
                              "services": {"service": {"command": staying(probing("temporary"))}}},
        "stacks/staging.yaml": {"source": "app", "services": {"w": idle()},
                                "children": {"max_ttl": "1h"}},
        "workflows/w.yaml": {"stack": {"parent": "staging"}, "max_turns": 1,
                             "personas": [{"name": "prober", "command": turn}]},
    })
    run = paddock.json("workflow", "run", "w", "--task", "Probe", "--no-wait")
    paddock.shell("shop", probing("exec"))

    seen = {place: answers_in(paddock, "shop", f"/state/{place}")
            for place in ("service", "job", "ready", "exec", "image")}
    seen["build"] = answers_in(paddock, "shop", "/src/build")
    seen["turn"] = answers_in(paddock, run["stack"], "/state/turn")
    seen["temporary"] = answers_in(paddock, "brief", "/state/temporary")
    if path := os.environ.get("PADDOCK_PROBE_RECORD"):
        pathlib.Path(path).write_text(answers.format_record(seen))
    assert_as_recorded(seen)


def test_root_inside_differs_only_in_its_ids_and_capabilities(paddock, repo, probe):
    repo.write({"app/probe": probe.read_bytes()})
    (repo.work / "app/probe").chmod(0o755)
    paddock.declare("shop", {"root": {"user": "root", "command": staying(probing("root"))}},
                    source="app")
    assert_as_recorded({"root": answers_in(paddock, "shop", "/state/root")}, like="service",
                       intended={**INTENDED, "root id * root": "", "root umask bits 0o22": "",
                                 "root capabilities CapPrm|CapEff|CapBnd 0xfb": ""})


def test_the_probe_refuses_to_run_as_the_hosts_root(probe, scratch):
    assert "host's root" in processes.run([probe, scratch / "answers"], 1).stderr


@pytest.mark.parametrize("place, kind, name, answer, looser", [
    ("service", "call", "mount", "passes", True),
    ("service", "call", "read", "EPERM", False),
    ("service", "call", "clone3", "EPERM", False),
    ("service", "socket", "AF_INET6", "EAFNOSUPPORT", False),
    ("service", "abi", "i386", "ENOSYS", True),
    ("service", "capabilities", "CapBnd", "0x400", True),
    ("service", "status", "NoNewPrivs", "0", True),
    ("service", "id", "gid", "root", True),
    ("service", "umask", "bits", "0o22", True),
    ("service", "descriptor", "3", "open", True),
    ("service", "dev", "/dev/kvm", "char-10-232", True),
    ("service", "mount", "/tmp/new", "rw,nosuid,nodev", True),
    ("service", "mount", "/dev/shm", "rw,nodev", True),
    ("image", "mount", "/run/.paddock", None, True),
])
def test_a_changed_answer_is_noticed_unless_its_table_has_it(place, kind, name, answer, looser):
    now = {**answers.recorded(place), (kind, name): answer}
    found = compare.differences(place, {key: value for key, value in now.items() if value})
    assert [one.looser for one in compare.unexpected(found, {}, {})] == [looser]
    tables = ([f"{place}|job {kind} {name} *"], [])
    assert bool(compare.unexpected(found, *tables)) != looser
    assert bool(compare.unexpected(found, *reversed(tables))) == looser
