"""`exec --detach`, `ps`, `attach` and `kill`, for root and for keys, and `forward` to a port."""
import signal
import subprocess
from urllib.parse import urlsplit

import pytest

from harness import fetch, free_port, idle, wait_until, web
from harness.api import Client, User
from harness.detached import Commands
from harness.gateways import llm, set_key
from harness.terminal import Terminal
from harness.tls import certify
from harness.upstream import Upstream

MIB = 1 << 20
TALKER = """
trap 'echo interrupted' INT
echo out; echo err >&2; echo "$GREETING from $PWD"
while :; do read -r line && { test "$line" = bye && exit 7; echo "got $line"; }; done
"""


@pytest.fixture
def shop(paddock):
    paddock.declare("shop", {"w": idle()})
    return Commands(paddock, "shop")


@pytest.mark.parametrize("door", ["root", "socket", "tls"])
def test_a_command_is_started_listed_attached_to_and_killed(make_paddock, scratch, spawn, door):
    tls = {"tls": certify(scratch, "host")} if door == "tls" else {}
    paddock = make_paddock(listen=f"127.0.0.1:{free_port()}", **tls).start()
    paddock.declare("staging", {"w": idle()}, children={})
    env = {"PADDOCK_API_KEY": paddock.key("agent", "--parent", "staging")}
    if tls:
        env.update(PADDOCK_URL=f"https://{paddock.config['listen']}",
                   PADDOCK_CA_FILE=tls["tls"]["cert_file"], PADDOCK_DATA_DIR=f"{scratch}/unused")
    user = User(paddock, **env)
    if door == "root":
        user.options = {"env": paddock.env}
    user.run("up", "--parent", "staging", "--name", "mine")
    mine = Commands(paddock, "mine", user.run)

    def attach():
        return spawn([user.program, "attach", "mine", talker], text=True, stdin=subprocess.PIPE,
                     stdout=subprocess.PIPE, **user.options)

    def say(attached, line):
        print(line, file=attached.stdin, flush=True)

    assert user.out("ps", "mine") == "stack mine has no detached commands\n"
    talker = mine.start(TALKER, "--cwd", "/tmp", "--env", "GREETING=hello")
    sleeper = mine.start("exec sleep 1000")
    assert [line.split()[:2] for line in user.out("ps", "mine").splitlines()] == [
        ["ID", "STATE"], [talker, "running"], [sleeper, "running"]]

    first = attach()
    assert [first.stdout.readline() for _ in range(3)] == ["out\n", "err\n", "hello from /tmp\n"]
    say(first, "one")
    assert first.stdout.readline() == "got one\n"
    first.send_signal(signal.SIGINT)
    assert first.stdout.readline() == "interrupted\n"
    first.stdin.close()
    first.terminate()
    assert first.wait() == 0

    second = attach()
    say(second, "two\nbye")
    whole = "out\nerr\nhello from /tmp\ngot one\ninterrupted\ngot two\n"
    assert (second.stdout.read(), second.wait()) == (whole, 7)
    assert user.out("attach", "mine", talker, status=7) == whole

    assert user.out("kill", "mine", sleeper) == f"command {sleeper} has ended with status 143\n"
    actor = "unix:root" if door == "root" else "key:agent"
    assert mine.get(sleeper)["cause"] == f"it was killed by {actor}"
    assert mine.trail(sleeper) == [
        "running sh, detached", f"sh runs as detached command {sleeper}",
        f"signalling command {sleeper}", f"finished signalling command {sleeper}",
        f"detached command {sleeper} exited with status 143: it was killed by {actor}"]
    assert mine.trail(talker).count(f"finished attaching to command {talker}") == 3


def test_a_terminal_outlasts_an_attach_and_takes_the_size_of_the_next(paddock, shop, spawn):
    shell = shop.start("PS1='ready> ' exec bash --norc", "--terminal")
    argv = paddock.argv("attach", "shop", shell)

    with Terminal(spawn, argv, env=paddock.env) as first:
        first.expect("ready> ")
        first.type("kept=$((6 * 7)); stty size; sleep 1000\r")
        first.expect("31 101")
        wait_until(lambda: "sleep 1000" in shop.processes(), "the shell's job runs")
        first.type("\x03")
        wait_until(lambda: "sleep 1000" not in shop.processes(), "Ctrl-C has ended the job")
        first.type("\x1c")
        first.expect(f"command {shell} keeps running")
        assert first.process.wait() == 0
    with Terminal(spawn, argv, env=paddock.env) as second:
        second.expect("31 101")
        second.type("echo $kept$kept\r")
        second.expect("4242")
        paddock.run("kill", "shop", shell)
        assert second.process.wait() == 128 + signal.SIGHUP


def test_output_is_bounded_and_nobody_has_to_read_it(paddock, shop, spawn):
    whole = "".join(f"{number}é\n" for number in range(1, 400001)).encode()
    command = shop.start("echo -n 1; until test -e /tmp/go; do sleep 0.01; done; "
                         "seq 400000 | sed 's/$/é/' | tail -c +2")
    stalled = spawn(paddock.argv("attach", "shop", command), env=paddock.env,
                    stdout=subprocess.PIPE, stderr=subprocess.PIPE)
    assert stalled.stdout.read(1) == b"1"
    before = shop.bytes_on_host()

    paddock.exec("shop", "touch", "/tmp/go")
    assert shop.wait_for_end(command)["exit_status"] == 0
    assert shop.bytes_on_host() == before

    page = shop.output(command)
    assert page["size"] == page["next_offset"] == len(whole)
    assert page["output"].encode() == whole[page["dropped"]:]
    assert MIB - 1 <= len(whole) - page["dropped"] <= MIB
    assert shop.output(command, offset=len(whole) - 9, limit=7)["output"] == "400000"
    rest, notices = stalled.communicate()
    dropped = sum(int(line.split()[1]) for line in notices.splitlines())
    assert dropped > 0 and 1 + len(rest) + dropped == len(whole)
    assert rest.endswith(whole[-MIB:])
    kept = shop.transcript(command)[-1]["stdout"]
    assert kept["size"] == len(whole)
    assert kept["head"].startswith("1é\n2é\n") and kept["tail"].endswith("400000é\n")


def test_what_ends_a_command_or_ends_with_it_is_said(paddock):
    paddock.declare("shop", {"w": idle()}, capacity={"memory": "64M"})
    shop = Commands(paddock, "shop")
    assert paddock.stack("shop")["capacity"]["memory"]["cap"] == 64 * MIB

    def end_of(script, *options):
        ended = shop.wait_for_end(shop.start(script, *options))
        return ended["exit_status"], ended["cause"]

    assert end_of("exec python3 -c 'b\"x\" * (200 << 20)'") == (137, "it hit the memory cap of 64M")
    assert end_of("sleep 1000 &") == (0, "it left 1 process running, which ended with it")
    assert end_of("exec sleep 1000", "--timeout", "1s") == (143, "it ran out of time after 1 s")
    assert end_of("exit 127") == (127, None)

    polite = shop.start("(trap 'echo tidied; exit' TERM; echo up; while :; do sleep 0.01; done) &"
                        "wait")
    stubborn = shop.start("trap '' TERM; trap 'echo reloaded' USR1; echo up;"
                          "while :; do sleep 0.01; done")
    for command in (polite, stubborn):
        shop.wait_for_output(command, "up")
    paddock.run("kill", "shop", polite)
    assert shop.output(polite)["output"].endswith("tidied\n")
    paddock.run("kill", "shop", stubborn, "--signal", "usr1")
    shop.wait_for_output(stubborn, "reloaded")
    assert paddock.json("kill", "shop", stubborn, "-s", "SIGKILL")["exit_status"] == 137
    assert shop.processes() == ["sleep infinity"]


def test_one_that_cannot_be_run_is_an_error(paddock, shop):
    for arguments, text, status in [
            (["--", "absent"], "cannot run 'absent': command not found", 127),
            (["--terminal", "--", "/etc/hosts"], "cannot run '/etc/hosts': Permission denied", 126),
            (["--cwd", "/no/such", "--", "true"], "working directory '/no/such'", 125)]:
        refused = paddock.run("exec", "shop", "--detach", *arguments, status=1)
        assert text in refused.stderr and refused.stdout == ""
        assert shop.wait_for_end(list(shop.all())[-1])["exit_status"] == status
    assert "arguments are larger than" in Client(paddock.socket).post(
        "/v1/stacks/shop/commands", 400, argv=["true"] + ["x" * 100000] * 2)["error"]

    command = shop.start("ls /proc/$$/fd")
    shop.wait_for_end(command)
    assert shop.output(command)["output"].split() == ["0", "1", "2"]


def test_a_stack_has_few_commands_and_none_of_another(paddock, shop):
    paddock.declare("other", {"w": idle()})
    root, path = Client(paddock.socket), "/v1/stacks/shop/commands"
    oldest = root.post(path, argv=["cat"], stdin="all of it")["id"]
    assert shop.wait_for_end(oldest)["exit_status"] == 0
    assert shop.output(oldest)["output"] == "all of it"
    running = [root.post(path, argv=["sleep", "1000"])["id"] for _ in range(16)]

    assert "already runs 16" in root.post(path, 409, argv=["true"])["error"]
    for arguments, status, text in [
            (["kill", "other", running[0]], 1, "has no command"),
            (["attach", "other", running[0]], 1, "has no command"),
            (["kill", "shop", "../" + running[0]], 1, "has no command"),
            (["kill", "shop", running[0], "--signal", "STOP"], 2, "'signal' takes"),
            (["exec", "other", "-d", "--service", "absent", "--", "true"], 1, "has no service"),
            (["exec", "other", "--terminal", "--", "true"], 2, "goes with --detach")]:
        assert text in paddock.run(*arguments, status=status).stderr
    assert "past the output" in root.get(f"{path}/output", 400, id=oldest, offset=10)["error"]
    assert Commands(paddock, "other").all() == {}

    for command in running:
        root.post(f"{path}/kill", id=command, signal="KILL")
    wait_until(lambda: list(shop.all()) == running, "only the last 16 are listed")
    assert sorted(path.name for path in shop.directory.iterdir()) == sorted(running)


def test_forward_reaches_the_stacks_own_ports_and_none_that_lead_out(make_paddock, spawn, scratch,
                                                                     cleanup):
    upstream = Upstream(cleanup)
    paddock = make_paddock(limits={"egress": [upstream.address]}).start()
    set_key(paddock, "shop")
    paddock.declare("bank", {"api": web("money", port=8100, allow=["shop"])})
    paddock.declare("shop", {"w": idle()}, egress=[upstream.address], gateways=llm(upstream),
                    links={"bank": "bank/api"})
    assert paddock.shell("shop", "curl -fsS http://bank:8100/") == "money"
    gateway = urlsplit(paddock.shell("shop", "printf %s $PADDOCK_GATEWAY_LLM")).port
    shop, errors = Commands(paddock, "shop"), scratch / "errors"
    proxy = paddock.shell("shop", "echo ${HTTPS_PROXY##*:}").strip()
    command = shop.start("echo hello >index.html; busybox httpd -f -p 127.0.0.1:8001 & "
                         "busybox httpd -f -p [::1]:8002 & busybox httpd -f -p 8003 & wait")
    other = shop.start("exec sleep 1000")
    wait_until(lambda: shop.get(command)["ports"] == [8001, 8002, 8003], "ps shows the ports")
    assert shop.get(other)["ports"] == []
    assert " 8001,8002,8003 " in paddock.run("ps", "shop").stdout

    def forward(port):
        with errors.open("a") as log:
            process = spawn(paddock.argv("forward", "shop", port), env=paddock.env, text=True,
                            stdout=subprocess.PIPE, stderr=log)
        return "http://" + process.stdout.readline().strip()

    for port in (8001, 8002, 8003):
        assert fetch(forward(port)).text == "hello\n"
    refusals = {port: f"port {port} leads out of stack 'shop'" for port in (proxy, gateway, 8100)}
    for port, text in {**refusals, 8004: "nothing listens on port 8004"}.items():
        with pytest.raises(ConnectionError):
            fetch(forward(port))
        assert text in errors.read_text()
    assert "from 1 to 65535" in paddock.run("forward", "shop", "65536", status=2).stderr
