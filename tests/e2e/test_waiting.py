"""A command that has to wait says what for, on standard error, also without a terminal."""
import json
import os
import pty
import select
import signal
import subprocess

import pytest

from harness import free_port, idle, wait_until
from harness.git_server import GitServer
from harness.waiting import PATIENCE_S


def until(name):
    """A command that ends once the test has made /state/NAME."""
    return f"until test -e /state/{name}; do sleep 0.1; done"


def job(name, **keys):
    return {"type": "job", "command": until(name), **keys}


class Command:
    """One that runs in the background, with its output in files."""

    def __init__(self, paddock, spawn, *arguments, **env):
        self.out, self.err = (paddock.directory / f"{arguments[0]}.{end}" for end in ("out", "err"))
        with self.out.open("w") as out, self.err.open("w") as err:
            self.process = spawn(paddock.argv(*arguments), env={**paddock.env, **env},
                                 stdout=out, stderr=err)

    def says(self, text):
        wait_until(lambda: text in self.err.read_text(), f"the command has said {text!r}")

    def result(self):
        assert self.process.wait(PATIENCE_S) == 0, self.err.read_text()
        return self.out.read_text()


@pytest.mark.parametrize("over_tcp", [False, True])
def test_sync_names_each_cause_once_and_leaves_its_json_alone(make_paddock, spawn, over_tcp):
    paddock = make_paddock(listen=f"127.0.0.1:{free_port()}").start()
    env = {"PADDOCK_URL": f"http://{paddock.config['listen']}",
           "PADDOCK_API_KEY": paddock.key("admin", "--admin")} if over_tcp else {}
    paddock.repo.merge({"stacks/shop.yaml": {
        "services": {"migrate": job("migrate"), "seed": job("seed", after=["migrate"])}}})
    sync = Command(paddock, spawn, "sync", "--json", **env)
    sync.says("waiting for stack shop: migrate")
    paddock.exec("shop", "touch", "/state/migrate")
    sync.says("waiting for stack shop: seed")
    paddock.exec("shop", "touch", "/state/seed")

    assert json.loads(sync.result())["stacks"][0]["phase"] == "ready"
    said = sync.err.read_text()
    assert said.count("waiting for stack shop: seed\n") == 1 and "\033" not in said


def test_a_command_for_one_stack_tells_only_of_that_one(paddock, spawn):
    paddock.declare("shop", {"w": idle()},
                    verify={"health": "while test -e /state/hold; do sleep 0.1; done"})
    paddock.exec("shop", "touch", "/state/hold")
    paddock.repo.merge({"stacks/other.yaml": {"services": {"slow": job("slow")}}})
    wait_until(lambda: paddock.stacks().get("other", {}).get("activity"), "the other is busy")
    verify = Command(paddock, spawn, "verify", "shop")
    verify.says("health")
    paddock.exec("shop", "rm", "/state/hold")
    assert verify.result() == "health: ok\n"
    assert "stack other" not in verify.err.read_text()


def test_up_tells_what_its_stack_waits_for_and_prints_only_the_name(paddock, spawn):
    paddock.declare("shop", {"w": idle()},
                    children={"defaults": {"services": {"seed": job("seed")}}})
    up = Command(paddock, spawn, "up", "--parent", "shop", "--name", "try")
    up.says("waiting for stack try: seed")
    paddock.exec("try", "touch", "/state/seed")
    assert up.result() == "try\n"


def test_sync_names_a_remote_that_hangs_and_a_reconciler_that_does(make_paddock, repo, cleanup,
                                                                   spawn):
    server = cleanup.enter_context(GitServer(repo))
    paddock = make_paddock(repo=server.url).start()
    paddock.sync()
    server.mood = "hang"
    sync = Command(paddock, spawn, "sync")
    sync.says("waiting for a fetch from or a push to http://")
    paddock.daemon.send_signal(signal.SIGSTOP)
    try:
        sync.says("waiting for the reconciler, which does not answer")
    finally:
        paddock.daemon.send_signal(signal.SIGCONT)
        server.recover()


def test_exec_through_the_api_leaves_standard_error_to_its_program(paddock, spawn):
    paddock.declare("shop", {"w": idle()})
    key = paddock.key("admin", "--admin")
    command = Command(paddock, spawn, "exec", "shop", "--", "sh", "-c",
                      f"touch /state/begun; {until('go')}; echo own >&2", PADDOCK_API_KEY=key)
    paddock.shell("shop", until("begun"))
    # A command that began later has by now waited long enough to speak.
    paddock.repo.merge({"stacks/other.yaml": {"services": {"slow": job("slow")}}})
    Command(paddock, spawn, "sync").says("waiting for stack other")
    paddock.exec("shop", "touch", "/state/go")
    command.result()
    assert command.err.read_text() == "own\n"


def test_a_terminal_gets_one_line_that_is_rewritten(paddock, spawn, cleanup):
    screen, terminal = pty.openpty()
    for end in (screen, terminal):
        cleanup.callback(os.close, end)
    paddock.repo.merge({"stacks/shop.yaml": {"services": {"migrate": job("migrate")}}})
    spawn(paddock.argv("sync"), env=paddock.env, stdout=subprocess.DEVNULL, stderr=terminal)
    shown = bytearray()

    def has_been_rewritten():
        if select.select([screen], [], [], 0)[0]:
            shown.extend(os.read(screen, 4096))
        return shown.count(b"waiting for stack shop: migrate") > 1

    wait_until(has_been_rewritten, "the line has been shown twice")
    assert b"\n" not in shown
