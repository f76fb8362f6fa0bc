"""A key's `paddock exec` streams as root's does, on the socket and over TLS."""
import contextlib
import fcntl
import hashlib
import http.server
import json
import os
import select
import signal
import socket
import struct
import subprocess
import termios
import threading

import pytest

from harness import free_port, idle, processes, wait_until
from harness.api import Client, User
from harness.terminal import Terminal
from harness.tls import certify
from harness.waiting import PATIENCE_S
from harness.web import fetch

MIB = 1 << 20
INPUT, CLOSE, SIGNAL, RESIZE, OUTPUT, ERRORS, CREDIT, EXIT = range(3, 11)
PIPES = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE}


class Caller:
    def __init__(self, host, spawn, **env):
        self.host, self.spawn = host, spawn
        user = User(host, **env)
        self.program = user.program
        self.options = user.options if env else {"env": host.env}

    def argv(self, script, *options):
        return [self.program, "exec", "shop", *options, "--", "sh", "-c", script]

    def run(self, script, *options, **keywords):
        return processes.run(self.argv(script, *options), **self.options, **keywords)

    def start(self, script, *options, signals="--default-signal"):
        """Returns once the script has printed "up"."""
        child = self.spawn(["env", signals, *self.argv(script, *options)], bufsize=0, **PIPES,
                           **self.options)
        assert child.stdout.readline() == b"up\n"
        return child


@pytest.fixture
def host(make_paddock, scratch):
    host = make_paddock(listen=f"127.0.0.1:{free_port()}", tls=certify(scratch, "host")).start()
    host.declare("shop", {"api": idle()})
    return host


@pytest.fixture
def key(host):
    return host.key("agent", "--admin")


@pytest.fixture
def callers(host, key, spawn):
    return {"root": Caller(host, spawn), "socket": Caller(host, spawn, PADDOCK_API_KEY=key),
            "tls": Caller(host, spawn, PADDOCK_API_KEY=key,
                          PADDOCK_URL=f"https://{host.config['listen']}",
                          PADDOCK_CA_FILE=host.config["tls"]["cert_file"])}


def fill(pipe, least):
    """Writes at least so much, and then until the pipe is full. Returns how much that was."""
    os.set_blocking(pipe.fileno(), False)
    written = 0
    while (count := pipe.write(bytes(4096))) or written < least:
        assert count or select.select([], [pipe], [], PATIENCE_S)[1]
        written += count or 0
        assert written < 16 * MIB, "the input is taken without a bound"
    return written


def wait_until_full(pipe):
    def unread():
        return struct.unpack("i", fcntl.ioctl(pipe, termios.FIONREAD, bytes(4)))[0]

    # A full pipe holds from 32 to 64 KiB, depending on the sizes of the writes.
    wait_until(lambda: unread() >= 32 << 10, "the pipe is full")


def is_running(host):
    return "sleep 86400" in host.shell("shop", "cat /proc/*/cmdline | tr '\\0' ' '", status=None)


def test_options_streams_and_the_end_are_the_same_for_everyone(callers):
    for caller in callers.values():
        done = caller.run("echo $PWD $WHO; echo err >&2; exit 42", "--cwd", "/tmp", "-e", "WHO=me",
                          status=42)
        assert (done.stdout, done.stderr) == ("/tmp me\n", "err\n")
        assert "cannot enter the working directory '/no/such': No such file" in caller.run(
            "true", "--cwd", "/no/such", status=125).stderr

        child = caller.start('echo up; read line; echo "got $line"', signals="--ignore-signal=HUP")
        child.send_signal(signal.SIGHUP)
        child.stdin.write(b"one\n")
        assert child.wait(PATIENCE_S) == 0, "it does not wait for the end of its input"
        assert child.stdout.read() == b"got one\n"

        child = caller.start("echo up; exec yes")
        child.stdout.close()
        assert child.wait(PATIENCE_S) == 128 + signal.SIGPIPE

        full = processes.run(["sh", "-c", '"$@" >/dev/full', "sh", *caller.argv("echo lost")],
                             status=1, **caller.options)
        assert "cannot write the output: No space left" in full.stderr
        assert processes.run(["sh", "-c", '"$@" <&-', "sh", *caller.argv("cat; echo on")],
                             **caller.options).stdout == "on\n"
    assert "out of time" in callers["tls"].run("sleep 86400", "--timeout", "1s", status=124).stderr
    callers["tls"].run("true", "--timeout", "never")
    callers["tls"].run("true", "--timeout", "2d")


def test_a_process_that_is_left_behind_is_ended_and_that_is_said(host, callers):
    script = "nohup sleep 86400 >/dev/null 2>&1 &"
    for caller in callers.values():
        said = caller.run(script).stderr
        assert "left 1 process running, which was ended" in said and "--detach" in said
    api = Client(host.socket)
    assert api.post("/v1/stacks/shop/exec", argv=["sh", "-c", script * 2])["left_running"] == 2
    assert api.post("/v1/stacks/shop/exec", argv=["sh", "-c", "ls | cat"])["left_running"] == 0
    assert not is_running(host)


def peaks_kib(*tops):
    """The peak memory of these processes, and of their descendants that are Paddock's own."""
    peaks = {}
    for top in tops:
        peaks[top] = int(processes.status_field(top, "VmHWM")[0])
        peaks |= peaks_kib(*[pid for pid, words in processes.children(top).items()
                             if words[:1] == ["paddock-api"] or "exec" in "".join(words[1:2])])
    return peaks


@pytest.mark.parametrize("door", ["root", "tls"])
def test_a_fast_sender_and_a_slow_reader_cost_no_memory(host, callers, door):
    piece, count = os.urandom(MIB), 48
    child = callers[door].start("echo up; exec cat")
    before = peaks_kib(host.daemon.pid, child.pid)

    def send():
        for _ in range(count):
            child.stdin.write(piece)

    sender = threading.Thread(target=send, daemon=True)
    sender.start()
    wait_until_full(child.stdout)
    wait_until_full(child.stdin)
    received, size = hashlib.sha256(), 0
    while size < count * MIB:
        assert (chunk := child.stdout.read(MIB))
        received.update(chunk)
        size += len(chunk)

    assert received.digest() == hashlib.sha256(piece * count).digest()
    after = peaks_kib(host.daemon.pid, child.pid)
    assert len(before) >= 4 and all(after[pid] - before[pid] < 6 << 10 for pid in before)
    child.stdin.close()
    assert child.wait(PATIENCE_S) == 0


def test_a_signal_waits_behind_neither_input_nor_output(host, callers):
    for caller in callers.values():
        child = caller.start("trap 'exit 9' TERM; echo up; while :; do sleep 0.05; done")
        fill(child.stdin, least=320 << 10)
        child.terminate()
        assert child.wait(PATIENCE_S) == 9

        child = caller.start("trap 'touch /tmp/heard' INT; echo up; yes & wait; wait")
        wait_until_full(child.stdout)
        child.send_signal(signal.SIGINT)
        wait_until(lambda: host.exec("shop", "rm", "/tmp/heard", status=None).returncode == 0,
                   "the command has got the signal")
        wait_until(lambda: child.terminate() or child.poll(), "more signals end the client")
        assert b"output is not being read" in child.stderr.read()


def test_a_key_gets_a_terminal_with_its_type_its_size_and_its_keys(callers, spawn):
    script = ('read name; echo "hi $name $TERM $(stty size)"; trap "stty size" WINCH; '
              "trap 'exit 9' INT; echo armed; while :; do sleep 0.05; done")
    caller = callers["tls"]
    env = {**caller.options["env"], "TERM": "vt220"}
    with Terminal(spawn, caller.argv(script), env=env) as terminal:
        terminal.type("ada\n")
        terminal.expect("hi ada vt220 31 101")
        terminal.expect("armed")
        termios.tcsetwinsize(terminal.fd, (40, 132))
        terminal.process.send_signal(signal.SIGWINCH)
        terminal.expect("40 132")
        terminal.type("\x03")
        assert terminal.process.wait(PATIENCE_S) == 9
        assert termios.tcgetattr(terminal.fd)[3] & termios.ECHO

    captured = ["sh", "-c", 'echo "[$("$@")]"', "sh", *caller.argv("cat; test -t 0 || echo none")]
    with Terminal(spawn, captured, env=env) as terminal:
        terminal.expect("[none]")


def test_a_command_ends_with_its_caller_its_key_and_its_stack(host, callers, spawn):
    script = "echo up; exec sleep 86400"
    callers["tls"].start(script).kill()
    wait_until(lambda: not is_running(host), "the command has ended")

    brief = Caller(host, spawn, PADDOCK_API_KEY=host.key("brief", "--admin", "--expires", "6s"))
    expired, revoked = brief.start(script), callers["tls"].start(script)
    host.run("key", "revoke", "agent")
    for child, why in ((revoked, b"has been revoked"), (expired, b"key 'brief' expired")):
        assert child.wait(PATIENCE_S) == 1 and why in child.stderr.read()
    assert not is_running(host)
    host.sync()
    assert [entry["Result"] for entry in host.audit("shop")
            if entry["Actor"].startswith("key:")].count("interrupted") == 3

    child = callers["root"].start(script, "--timeout", "1h")
    host.apply({"stacks/shop.yaml": None})
    assert child.wait(PATIENCE_S) != 0 and b"stopped with its stack" in child.stderr.read()


class Frames:
    """A client that knows only what docs/api.md says."""

    def __init__(self, host, cleanup, **body):
        self.socket = cleanup.enter_context(socket.socket(socket.AF_UNIX))
        self.socket.settimeout(PATIENCE_S)
        self.socket.connect(str(host.socket))
        self.file = cleanup.enter_context(self.socket.makefile("rb"))
        text = json.dumps(body)
        self.socket.sendall("POST /v1/stacks/shop/exec HTTP/1.1\r\nHost: paddock\r\n"
                            "Connection: Upgrade\r\nUpgrade: paddock-stream\r\n"
                            f"Content-Length: {len(text)}\r\n\r\n{text}".encode())
        self.status = int(self.file.readline().split()[1])
        while self.file.readline().strip():
            pass

    def send(self, kind, payload):
        payload = struct.pack(">I", payload) if isinstance(payload, int) else payload
        self.socket.sendall(struct.pack(">I", kind << 24 | len(payload)) + payload)

    def receive(self):
        (header,) = struct.unpack(">I", self.file.read(4))
        return header >> 24, self.file.read(header & 0xffffff)

    def rest(self):
        """The payloads of each kind, up to the exit or an abort."""
        seen = {}
        while not {EXIT, 2} & set(seen):
            kind, payload = self.receive()
            seen[kind] = seen.get(kind, b"") + payload
        return seen


def test_the_frames_are_as_described_and_wrong_ones_end_the_command(host, cleanup):
    frames = Frames(host, cleanup, argv=["sh", "-c", "cat; echo err >&2; exit 3"])
    assert (frames.status, frames.receive()) == (101, (CREDIT, struct.pack(">I", 256 << 10)))
    frames.send(INPUT, b"\xff\0")
    frames.send(CLOSE, 0)
    seen = frames.rest()
    assert (seen[OUTPUT], seen[ERRORS]) == (b"\xff\0", b"err\n")
    assert json.loads(seen[EXIT]) == {"exit_status": 3, "timed_out": False, "cause": None,
                                      "left_running": 0}

    for sent, why in [([(INPUT, bytes(32 << 10))] * 11, "more input than it had credit for"),
                      ([(CLOSE, 0), (INPUT, b"late")], "input after its end"),
                      ([(SIGNAL, int(signal.SIGSTOP))], "kind 5 that is not valid"),
                      ([(RESIZE, b"\0")], "kind 6 that is not valid"),
                      ([(CLOSE, 3)], "kind 4 that is not valid"),
                      ([(200, b"")], "kind 200 that is not valid"),
                      ([(0, b"data")], "malformed frame")]:
        frames = Frames(host, cleanup, argv=["sleep", "86400"])
        for frame in sent:
            frames.send(*frame)
        seen = frames.rest()
        assert why in json.loads(seen.get(EXIT) or seen[2])["error"]
    wait_until(lambda: not is_running(host), "the commands have ended")

    for body in ({"stdin": "text"}, {"terminal": True}, {"terminal": {"rows": -1, "columns": 1}}):
        assert Frames(host, cleanup, argv=["true"], **body).status == 400
    assert "needs an upgrade" in Client(host.socket).post(
        "/v1/stacks/shop/exec", 400, argv=["true"], terminal={"rows": 1, "columns": 1})["error"]


@contextlib.contextmanager
def proxy_without_upgrades(host):
    class Handler(http.server.BaseHTTPRequestHandler):
        def do_POST(self):
            body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
            token = {name: self.headers[name] for name in ["Authorization"] if self.headers[name]}
            reply = fetch(host.socket, self.path, "POST", body, token)
            self.send_response(reply.status)
            self.send_header("Content-Length", str(len(reply.text.encode())))
            self.end_headers()
            self.wfile.write(reply.text.encode())

    with http.server.HTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.05], daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}"
        finally:
            server.shutdown()


def test_without_an_upgrade_the_command_runs_once_and_is_bounded(host, key, spawn):
    with proxy_without_upgrades(host) as url:
        caller = Caller(host, spawn, PADDOCK_API_KEY=key, PADDOCK_URL=url)
        assert caller.run("echo ran >>/tmp/runs; cat /tmp/runs -; exit 7", input="in",
                          status=7).stdout == "ran\nin"
        assert "at most" in caller.run("cat", input="x" * (MIB + 1), status=1).stderr
        caller.run("echo more >>/dev/stdin", input="sealed", status=1)
        done = caller.run(f"yes | head -c {3 * MIB}", status=1)
        assert len(done.stdout) == MIB and "output was cut" in done.stderr
        assert "out of time" in caller.run("yes", "--timeout", "1s", status=124).stderr
