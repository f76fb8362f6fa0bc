"""`paddock exec` behaves as if the command ran here, but runs it in the sandbox."""
import os
import signal
import subprocess
import termios

import pytest

from harness import idle, wait_until
from harness.processes import user_of
from harness.terminal import Terminal
from harness.waiting import PATIENCE_S


@pytest.fixture
def shop(paddock, repo):
    repo.write({"app/sub/name": "app", "tools/bin/name": "tools"})
    paddock.declare("shop", {
        "api": idle(), "tool": idle(source="tools", workdir="bin", env={"WHO": "tool"}),
    }, source="app", env={"WHO": "stack"})
    return paddock


@pytest.fixture
def start(shop, spawn):
    """Starts a script with pipes, and returns once it has printed its first line."""
    def start_script(script):
        child = spawn(["env", "--default-signal",
                       *shop.argv("exec", "shop", "--", "sh", "-c", script)], env=shop.env,
                      stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True)
        assert child.stdout.readline() == "up\n"
        return child
    return start_script


def test_streams_and_the_exit_status_pass_through(shop):
    done = shop.exec("shop", "sh", "-c", "echo out; echo err >&2; exit 42", status=42)
    assert (done.stdout, done.stderr) == ("out\n", "err\n")
    data = os.urandom(1 << 20)
    assert shop.exec("shop", "cat", input=data, text=False).stdout == data
    assert "no-such-program" in shop.exec("shop", "no-such-program", status=127).stderr


def test_it_runs_as_the_stack_or_as_one_of_its_services(shop):
    assert int(shop.shell("shop", "id -u")) == user_of(*shop.pids("shop")["api"])
    assert shop.shell("shop", "echo $WHO $PWD $(cat sub/name)") == "stack /src app\n"
    assert shop.shell("shop", "echo $WHO $PWD $(cat name)", service="tool") == (
        "tool /src/bin tools\n")
    assert "PADDOCK_DATA_DIR" not in shop.shell("shop", "env")


def test_input_is_streamed_and_not_collected_first(start):
    child = start("echo up; cat")
    for line in ("one\n", "two\n"):
        child.stdin.write(line)
        child.stdin.flush()
        assert child.stdout.readline() == line
    child.stdin.close()
    assert child.wait(PATIENCE_S) == 0


def test_signals_reach_the_command(start):
    for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        child = start(f"trap 'exit {number:d}' {number:d}; echo up; while :; do sleep 0.1; done")
        child.send_signal(number)
        assert child.wait(PATIENCE_S) == number

    child = start("echo up; exec sleep infinity")
    child.terminate()
    assert child.wait(PATIENCE_S) in (-signal.SIGTERM, 128 + signal.SIGTERM)


def test_the_command_does_not_outlive_a_killed_client(shop, start):
    child = start("echo up; exec busybox sleep 9999999")

    def running():
        return any(" busybox" in thing for thing in shop.host.footprint())

    wait_until(running, "the command runs")
    child.kill()
    wait_until(lambda: not running(), "the command has ended")


def test_on_a_terminal_the_command_has_one_with_its_size_and_its_keys(shop, spawn):
    script = ("test -t 0 -a -t 1 && echo tty >/dev/tty; read name; echo \"hi $name $(stty size)\"; "
              "trap 'exit 9' INT; echo armed; while :; do sleep 0.1; done")
    argv = shop.argv("exec", "shop", "--", "sh", "-c", script)
    with Terminal(spawn, argv, env=shop.env) as terminal:
        terminal.expect("tty")
        terminal.type("ada\r")
        terminal.expect("hi ada 31 101")
        terminal.expect("armed")
        terminal.type("\x03")
        assert terminal.process.wait(PATIENCE_S) == 9
        assert termios.tcgetattr(terminal.fd)[3] & termios.ECHO


def test_its_terminal_starts_with_the_modes_of_the_callers(shop, spawn):
    argv = ["sh", "-c", 'stty erase ^H -ixon && exec "$@"', "sh",
            *shop.argv("exec", "shop", "--", "stty", "-a")]
    with Terminal(spawn, argv, env=shop.env) as terminal:
        assert terminal.process.wait(PATIENCE_S) == 0
        terminal.expect("erase = ^H")
        terminal.expect("-ixon")
