"""The reconciler goes on answering while systemd does not, and catches up afterwards."""
import contextlib
import fcntl
import os
import signal

from harness import idle, processes, wait_until
from harness.aftermath import expect_sound_trail
from harness.host import Host


@contextlib.contextmanager
def stopped(pid):
    os.kill(pid, signal.SIGSTOP)
    try:
        yield
    finally:
        os.kill(pid, signal.SIGCONT)


@contextlib.contextmanager
def slow_to_come_back(paddock):
    """Kills the embedded host, and holds the lock that the boot of another waits for."""
    lock = os.open(paddock.data / "host", os.O_RDONLY)
    try:
        fcntl.flock(lock, fcntl.LOCK_EX)
        os.kill(paddock.host.pid, signal.SIGKILL)
        wait_until(lambda: "lost the connection to systemd" in paddock.log(), "it is noticed")
        yield
    finally:
        os.close(lock)


def connecting_workers(paddock):
    return [pid for pid in processes.mentioning("paddock-node connect")
            if f"={paddock.data}\0" in processes.read(pid, "environ")]


def runtime_errors(paddock):
    return [error["message"] for error in paddock.status()["errors"] if error["kind"] == "runtime"]


def expect_answers(paddock):
    assert paddock.http("/healthz").status == 200
    assert "shop" in paddock.stacks()


def test_it_answers_while_systemd_is_slow_to_come_back(paddock, spawn):
    paddock.declare("shop", {"box": idle()})

    with slow_to_come_back(paddock):
        wait_until(lambda: connecting_workers(paddock), "a worker waits for systemd")
        paddock.repo.merge({"stacks/blog.yaml": {"services": {"box": idle()}}})
        sync = spawn(paddock.argv("sync"), env=paddock.env)
        wait_until(lambda: "blog" in paddock.stacks(), "the commit has been read")
        expect_answers(paddock)
        assert sync.poll() is None

    assert sync.wait() == 0
    paddock.host = Host.find(paddock.data)
    assert not connecting_workers(paddock)
    assert paddock.shell("shop", "echo back") == paddock.shell("blog", "echo back") == "back\n"
    expect_sound_trail(paddock)


def test_a_worker_that_is_late_or_killed_is_reported_and_replaced(paddock):
    paddock.declare("shop", {"box": idle()})
    deadline = paddock.failpoints.directory / "connect.timeout-ms"

    with slow_to_come_back(paddock):
        (worker,) = wait_until(lambda: connecting_workers(paddock), "a worker waits for systemd")
        deadline.write_text("1000")
        os.kill(worker, signal.SIGKILL)
        late = "cannot connect to systemd: the worker did not finish in 1 s"
        wait_until(lambda: runtime_errors(paddock) == [late], "the next worker is late")
        assert "cannot connect to systemd: the worker was killed by signal 9" in paddock.log()
        deadline.unlink()

    wait_until(lambda: not runtime_errors(paddock), "systemd is back")
    paddock.host = Host.find(paddock.data)
    paddock.sync()
    assert paddock.shell("shop", "echo back") == "back\n"


def test_it_answers_and_stops_while_systemd_stands_still(paddock, spawn):
    paddock.declare("shop", {"box": idle()})
    before = paddock.pids("shop")

    with stopped(paddock.host.pid):
        paddock.repo.merge({"stacks/blog.yaml": {"services": {"box": idle()}}})
        spawn(paddock.argv("sync"), env=paddock.env)
        wait_until(lambda: "blog" in paddock.stacks(), "the commit has been read")
        expect_answers(paddock)
        assert paddock.stop() == 0

    paddock.start().sync()
    assert paddock.phase("blog") == "ready" and paddock.pids("shop") == before
