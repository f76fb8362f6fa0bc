"""The command line for a user with an API key: on the socket, and over TLS."""
import base64
import concurrent.futures
import json
import re
import socket
import subprocess

import pytest

from harness import fetch, free_port, idle, wait_until
from harness.api import Client, User
from harness.processes import run
from harness.tls import certify
from harness.waiting import PATIENCE_S

MIB = 1 << 20
STAGING = {
    "app/index.html": "main",
    "stacks/staging.yaml": {
        "source": "app",
        "services": {"site": {"type": "static", "port": 8000},
                     "talker": {"command": "seq 2500; exec sleep infinity", "env": {"WHO": "me"}}},
        "verify": {"page": "grep -q main /src/index.html || { echo it has changed; exit 1; }"},
        "children": {"max": 5},
    },
}


@pytest.fixture
def host(make_paddock):
    paddock = make_paddock(listen=f"127.0.0.1:{free_port()}").start()
    paddock.apply(STAGING)
    return paddock


@pytest.mark.parametrize("door", ["socket", "tls"])
def test_a_user_with_a_key_works_in_a_child_from_up_to_down(make_paddock, scratch, door):
    tls = certify(scratch, "host")
    host = make_paddock(listen=f"127.0.0.1:{free_port()}", tls=tls).start()
    host.apply(STAGING)
    env = {"PADDOCK_API_KEY": host.key("agent", "--parent", "staging")}
    if door == "tls":
        env.update(PADDOCK_URL=f"https://{host.config['listen']}/",
                   PADDOCK_DATA_DIR=f"{scratch}/unused")
        assert "certificate" in User(host, **env).run("status", status=1).stderr
        env["PADDOCK_CA_FILE"] = tls["cert_file"]
        assert "PADDOCK_URL" in host.run("shutdown", env={**host.env, **env}, status=2).stderr
    user = User(host, **env)

    assert user.out("status") == "no stacks\n"
    name = user.out("up", "--parent", "staging").strip()
    assert [line.split()[0] for line in user.out("status").splitlines()] == ["STACK", name]
    assert user.out("verify", name) == "page: ok\n"
    user.run("exec", name, "--", "tee", "index.html", input="edited\n")
    assert host.get(name, "site") == "edited\n"
    assert "it has changed" in user.run("verify", name, status=1).stderr
    assert "+edited" in user.out("diff", name)
    assert user.out("diff", name) == host.run("diff", name).stdout

    host.wait_for_log(name, "2500")
    assert user.out("logs", name, "talker") == host.logs(name, "talker")
    assert user.out("logs", name, "talker", "-n", "3", "--json") == \
        host.logs(name, "talker", "-n", "3", "--json")
    user.run("service", "restart", name, "talker")
    user.run("renew", name)
    user.run("token", "verify", name, input=user.out("token", "mint", name))

    for command in ("logs staging", "exec staging -- true", "diff staging", "sync", "audit log",
                    "key create more", "up --parent " + name):
        assert re.search("no stack 'staging'|administrator|only children",
                         user.run(*command.split(), status=1).stderr), command
    user.run("down", name)
    host.sync()
    assert {entry["Actor"] for entry in host.audit(name) if entry["Action"] in
            ("request", "exec", "verify", "service", "renew", "withdraw")} == {"key:agent"}

    admin = User(host, **{**env, "PADDOCK_API_KEY": host.key("admin", "--admin")})
    for command in ("audit log", "audit log staging -n 1 --json", "audit key"):
        assert admin.out(*command.split()) == host.run(*command.split()).stdout
    assert "is sound" in admin.out("audit", "verify", "--ask-host")
    admin.run("key", "revoke", "agent")
    assert "revoked" in user.run("status", status=1).stderr


def test_exec_keeps_bytes_as_they_are(host):
    user = User(host, PADDOCK_API_KEY=host.key("admin", "--admin"))

    def shell(script, *options, **keywords):
        return user.run("exec", "staging", *options, "--", "sh", "-c", script, **keywords)

    everything = bytes(range(256)) * (MIB // 256)
    assert shell("cat /dev/stdin", input=everything, text=False).stdout == everything
    done = shell("echo $WHO; echo err >&2; exit 7", "-s", "talker", status=7)
    assert (done.stdout, done.stderr) == ("me\n", "err\n")
    assert "no service 'x'" in shell("true", "-s", "x", status=1).stderr
    ended = Client(host.socket).post("/v1/stacks/staging/exec", argv=["printf", r"\377"])
    assert base64.b64decode(ended["stdout_base64"]) == b"\xff" and "stdout" not in ended
    assert not [unit for unit in host.host.units() if "exec" in unit]


def test_a_url_is_reached_from_a_program_that_ignores_the_end_of_its_children(make_paddock):
    host = make_paddock(listen=f"127.0.0.1:{free_port()}").start()
    user = User(host, PADDOCK_API_KEY=host.key("agent"),
                PADDOCK_URL=f"http://{host.config['listen']}")
    assert run(["env", "--ignore-signal=CHLD", user.program, "status"],
               **user.options).stdout == "no stacks\n"


@pytest.mark.parametrize("end", ["hang up", "revoke", "stop", "kill"])
def test_a_command_ends_with_its_caller_its_key_or_the_reconciler(host, spawn, end):
    user = User(host, PADDOCK_API_KEY=host.key("admin", "--admin"),
                PADDOCK_URL=f"http://{host.config['listen']}")
    caller = spawn([user.program, "exec", "staging", "--", "sleep", "86400"], **user.options)
    wait_until(lambda: "sleep 86400" in host.shell("staging", "cat /proc/*/cmdline | tr '\\0' ' '",
                                                   status=None), "the command runs")
    {"hang up": caller.kill, "revoke": lambda: host.run("key", "revoke", "admin"),
     "stop": host.stop, "kill": host.kill}[end]()
    assert caller.wait(PATIENCE_S) != 0
    wait_until(lambda: not [unit for unit in host.host.units() if "exec" in unit], "it is gone")
    if end in ("stop", "kill"):
        host.start()

    def results():
        host.sync()
        return [entry["Result"] for entry in host.audit("staging") if entry["Actor"] == "key:admin"]

    wait_until(lambda: results() == ["started", "interrupted"], "its end is recorded")


def test_pages_of_logs_and_of_the_trail_join_up_and_logs_can_be_followed(host, spawn):
    root = Client(host.socket)
    host.wait_for_log("staging", "2500")
    texts, query = [], {"service": "talker", "limit": 700}
    while (page := root.get("/v1/stacks/staging/logs", **query))["lines"]:
        texts += [line["text"] for line in page["lines"]]
        assert page["more"] == (len(texts) < 2500)
        query["after"] = page["next"]
    assert texts == [str(number + 1) for number in range(2500)] and page["next"] == query["after"]
    root.get("/v1/stacks/staging/logs", 400, after="nonsense")

    user = User(host, PADDOCK_API_KEY=host.key("admin", "--admin"))
    follower = spawn([user.program, "logs", "staging", "talker", "-f", "-n", "1", "--json"],
                     stdout=subprocess.PIPE, **user.options)
    assert json.loads(follower.stdout.readline())["text"] == "2500"
    user.run("service", "restart", "staging", "talker")
    assert json.loads(follower.stdout.readline())["text"] == "1"

    host.sync()
    pages = [root.get("/v1/audit", limit=3)]
    while pages[-1]["next"]:
        pages.append(root.get("/v1/audit", limit=3, after=pages[-1]["next"]))
    assert len(pages) > 1 and [entry["commit"] for page in pages for entry in page["entries"]] == \
        [entry.commit for entry in reversed(host.audit())]


def test_one_key_with_too_much_under_way_keeps_nobody_else_out(host, cleanup):
    stranger = Client("http://" + host.config["listen"])
    busy, calm = (stranger.install(host.key(name, "--admin")) for name in ("busy", "calm"))
    head = (f"POST /v1/sync HTTP/1.1\r\nHost: a\r\nAuthorization: Bearer {busy.token}\r\n"
            "Expect: 100-continue\r\nContent-Length: 9\r\n\r\n")
    for _ in range(64):
        slow = cleanup.enter_context(socket.create_connection(host.config["listen"].split(":")))
        slow.sendall(head.encode())
        assert slow.recv(12) == b"HTTP/1.1 100"
    assert "64 requests" in busy.get("/v1/stacks", 503)["error"]
    calm.get("/v1/stacks")

    wait = ["sh", "-c", "until test -e /tmp/go; do sleep 1; done"]
    with concurrent.futures.ThreadPoolExecutor(25) as pool:
        calls = [pool.submit(calm.send, "POST", "/v1/stacks/staging/exec", argv=wait)
                 for _ in range(25)]
        assert next(concurrent.futures.as_completed(calls)).result().status == 503
        Client(host.socket).post("/v1/stacks/staging/exec", argv=["touch", "/tmp/go"])
    assert sorted(call.result().status for call in calls) == [200] * 24 + [503]


def test_metrics_satisfy_promtool_and_follow_the_stacks(host):
    host.declare("broken", {"job": {"type": "job", "command": "false"}}, status=1)
    host.declare("capped", {"w": idle()}, capacity={"memory": "64M"}, status=1)
    reply = fetch(host.socket, "/metrics")
    assert reply.headers["Content-Type"].startswith("text/plain; version=0.0.4")
    run(["promtool", "check", "metrics"], input=reply.text)
    values = dict(line.split() for line in reply.text.splitlines() if not line.startswith("#"))
    assert values['paddock_stacks{phase="ready"}'] == "2"
    assert values['paddock_stack_ready{stack="broken"}'] == "0"
    assert values['paddock_operations_total{action="provision",result="ok"}'] == "2"
    assert 0 < int(values['paddock_stack_memory_bytes{stack="capped"}']) < 64 * MIB


def test_an_address_beyond_loopback_needs_tls_or_the_opt_out(make_paddock, scratch):
    # With no repository, `serve` gets past its checks at most, and never listens.
    paddock = make_paddock(repo=None, listen="0.0.0.0:7420")
    tls, other = certify(scratch, "host"), certify(scratch, "other")
    for config, said in [
        ({}, "without TLS"),
        ({"tls": {"cert_file": tls["cert_file"]}}, "'key_file'"),
        ({"tls": {**tls, "key_file": other["key_file"]}}, "is not the unencrypted key"),
        ({"tls": {**tls, "cert_file": tls["key_file"]}}, "is not a certificate"),
        ({"tls": tls}, "no repository"),
        ({"tls": None, "plain_http": True}, "no repository"),
    ]:
        paddock.configure(**config)
        assert said in paddock.run("serve", "--config", paddock.config_file, status=None).stderr
