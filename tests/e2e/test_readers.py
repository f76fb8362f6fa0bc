"""The paddock-reader processes: what they can reach, and what follows when one dies or hangs."""
import contextlib
import ctypes
import json
import os
import pathlib
import re
import resource
import select
import signal
import subprocess

import pytest

from harness import idle, processes, wait_until
from harness.processes import run
from harness.waiting import PATIENCE_S

SHOP = "stacks/shop.yaml"
PIDFD_GETFD = 438  # the same on every architecture
TITLES = ("main", "pulls", "unapproved", "requests")


def shop(word="one", **keys):
    return {"services": {"w": idle()}, "env": {"WORD": word}, "children": {}, **keys}


def readers(host):
    """The pid of each reader, by its title."""
    return {words[1]: pid for pid, words in processes.children(host.daemon.pid).items()
            if words[:1] == ["paddock-reader"]}


def is_asked(pid):
    """A request waits in the input of a stopped reader."""
    with contextlib.ExitStack() as descriptors:
        process = os.pidfd_open(pid)
        descriptors.callback(os.close, process)
        stdin = ctypes.CDLL(None).syscall(PIDFD_GETFD, process, 0, 0)
        descriptors.callback(os.close, stdin)
        return bool(select.select([stdin], [], [], 0)[0])


@contextlib.contextmanager
def stopped(pid):
    """The reader is killed afterwards, unless the reconciler has done that."""
    process = os.pidfd_open(pid)
    signal.pidfd_send_signal(process, signal.SIGSTOP)
    try:
        wait_until(lambda: processes.status_field(pid, "State")[0] == "T", "the reader stops")
        yield
    finally:
        with contextlib.suppress(ProcessLookupError):
            signal.pidfd_send_signal(process, signal.SIGKILL)
        os.close(process)


def word_in(host, stack):
    return host.shell(stack, "echo $WORD").strip()


@pytest.fixture
def host(github, make_paddock):
    """It has a stack, a preview, a fork's pull request and a request, and so every reader."""
    host = make_paddock(**github.host_file(), interval="1h").start()
    host.apply({SHOP: shop(secrets={"TOKEN": "generate"})})
    github.open("ours", {"stacks/kid.yaml": {"parent": "shop", "env": {"WORD": "ours"}}})
    fork = github.open("theirs", {"stacks/gift.yaml": {"parent": "shop"}}, fork=True)
    host.run("up", "--parent", "shop", "--name", "asked")
    host.sync()
    github.wait_for_comment(fork, "stack gift: created")
    return host


def test_no_reader_is_root_or_can_reach_the_key_a_secret_or_the_network(host):
    secrets = host.traces_of(host.shell("shop", 'printf %s "$TOKEN"'))
    private = [host.data / "keys/audit.pem", host.data / "repo.git/config", *secrets]
    pids = readers(host)
    users = {processes.user_of(pid) for pid in pids.values()}

    assert secrets and all(os.path.exists(path) for path in private)
    assert sorted(pids) == sorted(TITLES) and len(users) == len(TITLES) and 0 not in users
    for pid in pids.values():
        def field(name):
            return [int(word, 16 if name.startswith("Cap") else 10)
                    for word in processes.status_field(pid, name)]

        assert 0 not in field("Uid") + field("Gid") + field("Groups")
        assert (field("CapEff"), field("CapPrm"), field("NoNewPrivs")) == ([0], [0], [1])
        assert os.path.samefile(f"/proc/{pid}/root", host.data / "repo.git")
        assert os.readlink(f"/proc/{pid}/ns/net") != os.readlink("/proc/self/ns/net")
        assert re.search(r"Max data size +[0-9]+ +[0-9]+ ", processes.read(pid, "limits"))
        for link in pathlib.Path(f"/proc/{pid}/fd").iterdir():
            assert int(link.name) <= 2 or os.readlink(link) == "/dev/urandom"

        # Even outside its root directory, its user could read the objects and nothing private.
        def may(test, path):
            return run(["test", test, path], status=None, user=field("Uid")[0], cwd="/",
                       group=field("Gid")[0], extra_groups=field("Groups")).returncode == 0

        assert may("-r", host.data / "repo.git/objects")
        assert not may("-w", host.data / "repo.git/objects")
        assert [path for path in private if may("-r", path)] == []
    assert run(["test", "-r", host.data / "repo.git/objects"], status=None, user=65534,
               group=65534, extra_groups=[], cwd="/").returncode == 1


def test_status_answers_while_each_reader_hangs_and_killing_it_converges(host, github, spawn):
    pids, running = readers(host), host.pids("asked")

    with contextlib.ExitStack() as others:
        for title in TITLES[1:]:
            others.enter_context(stopped(pids[title]))
        with stopped(pids["main"]):
            old = host.status()["revision"]
            new = host.repo.merge({SHOP: shop(secrets={"TOKEN": "generate"}, children={"max": 9})})
            sync = spawn(host.argv("sync"), env=host.env, stdout=subprocess.DEVNULL)
            wait_until(lambda: is_asked(pids["main"]), "the main reader is asked")
            assert host.status()["revision"] == old
        # The main branch waits for no other reader, and what those have to read is left alone.
        wait_until(lambda: host.status()["revision"] == new, "the commit is read")
        for title in TITLES[1:]:
            wait_until(lambda: is_asked(pids[title]), f"the reader of {title} is asked")
        assert [host.phase(name) for name in ("asked", "pr-1-kid")] == ["ready", "ready"]
        assert sync.poll() is None

    assert sync.wait(PATIENCE_S) == 0
    assert (host.pids("asked"), word_in(host, "pr-1-kid")) == (running, "ours")
    github.push("theirs", {"stacks/more.yaml": {"parent": "shop"}}, fork=True)
    host.sync()
    github.wait_for_comment(2, "stack more: created")
    assert set(readers(host).values()).isdisjoint(pids.values())


def test_a_pull_request_that_is_read_too_slowly_fails_alone_and_keeps_its_preview(host, github):
    running = host.pids("pr-1-kid")
    with stopped(readers(host)["pulls"]):
        github.push("ours", {"stacks/kid.yaml": {"parent": "shop", "env": {"WORD": "slow"}}})
        github.open("next", {"stacks/other.yaml": {"parent": "shop"}})
        host.sync(timeout=30 + PATIENCE_S)

    github.wait_for_comment(1, "reading it took more than 30 seconds")
    assert host.phase("pr-3-other") == "ready"
    host.sync()
    assert (host.pids("pr-1-kid"), word_in(host, "pr-1-kid")) == (running, "ours")

    github.push("ours", {"stacks/kid.yaml": {"parent": "shop", "env": {"WORD": "quick"}}})
    host.sync()
    assert word_in(host, "pr-1-kid") == "quick"


def test_a_run_has_the_sources_of_its_own_head_although_main_moves_as_it_starts(paddock, spawn):
    workflow = {"stack": {"parent": "shop"}, "signoff": ["qa"],
                "personas": [{"name": "qa", "command": "sleep 600"}]}
    paddock.apply({SHOP: shop(source="app"), "app/code": "one", "workflows/w.yaml": workflow})
    paddock.run("up", "--parent", "shop")
    reader = readers(paddock)["requests"]

    with stopped(reader):
        start = spawn(paddock.argv("workflow", "run", "w", "--task", "x", "--no-wait", "--json"),
                      env=paddock.env, stdout=subprocess.PIPE)
        wait_until(lambda: is_asked(reader), "the run's stack is requested")
        paddock.apply({"app/code": "two"})
    started = json.loads(start.communicate(timeout=PATIENCE_S)[0])
    paddock.sync()

    assert paddock.stack(started["stack"])["revision"] == started["head"]


def test_a_request_that_comes_to_too_much_fails_alone(paddock):
    paddock.apply({SHOP: shop(children={"max": 100})})
    paddock.repo.write({"big.yaml": {"parent": "shop", "slices": 100, "env": {"A": "a" * 90000}}})

    refusal = paddock.run("up", "big.yaml", status=1).stderr

    assert "cannot read the request: the reader wrote more than 8 MiB" in refusal
    paddock.run("up", "--parent", "shop", "--name", "small")
    assert sorted(paddock.stacks()) == ["shop", "small"]


def test_the_repository_is_read_whatever_its_modes_and_after_it_is_repacked(paddock):
    mirror = paddock.data / "repo.git"
    paddock.apply({SHOP: shop()})
    assert list(readers(paddock)) == ["main"]
    paddock.stop()
    run(["chmod", "-R", "go=", mirror])
    run(["git", "-C", mirror, "config", "core.sharedRepository", "0600"])

    paddock.start().apply({SHOP: shop("two")})
    paddock.apply({SHOP: shop("three")})
    assert word_in(paddock, "shop") == "three"

    run(["git", "-C", mirror, "-c", "core.sharedRepository=umask", "repack", "-adq"], umask=0o022)
    paddock.apply({SHOP: shop("four")})
    assert word_in(paddock, "shop") == "four"


def test_a_reader_keeps_a_lower_memory_bound_that_the_reconciler_was_given(paddock):
    paddock.apply({SHOP: shop()})
    bound = int(processes.status_field(paddock.daemon.pid, "VmData")[0]) * 1024 + (512 << 20)
    resource.prlimit(paddock.daemon.pid, resource.RLIMIT_DATA, (bound, bound))

    paddock.run("up", "--parent", "shop")

    limits = processes.read(readers(paddock)["requests"], "limits")
    assert re.search(r"Max data size +([0-9]+)", limits)[1] == str(bound)
