"""What passes a gateway. Every server is one that the story starts on loopback."""
import gzip
import hashlib
import json
import re
import shutil
import subprocess
import threading
import urllib.parse

import pytest

from harness import idle, wait_until
from harness.forge import missing
from harness.gateways import KEY, MASKED, call, curl, llm, places_with, set_key
from harness.tls import certify
from harness.upstream import Upstream
from harness.waiting import PATIENCE_S

UNIT = "paddock-egress@shop:gateway.service"
CURL_PARTIAL_FILE = 18

# Sends each of the heads on its standard input as it is, and prints the status of each reply.
RAW = """
import json, socket, sys
for head in json.load(sys.stdin):
    with socket.create_connection(("127.0.0.1", 64129)) as gateway:
        gateway.sendall(head.encode() + b"\\r\\nHost: x\\r\\n\\r\\n")
        print(gateway.makefile().readline().split()[1])
"""

# Makes each request twice on one connection, and prints what comes back until that is closed.
TWICE = """
import socket, sys
for line in sys.argv[1:]:
    with socket.create_connection(("127.0.0.1", 64129)) as gateway:
        head = line.encode() + b" HTTP/1.1\\r\\nHost: x\\r\\n"
        gateway.sendall(head + b"\\r\\n" + head + b"Connection: close\\r\\n\\r\\n")
        print(gateway.makefile().read())
"""

FETCH = """
for (const [method, path, body] of [["HEAD", "200"], ["GET", "304"], ["DELETE", "204"],
                                    ["POST", "200", new Blob(["abc"]).stream()]]) {
    const reply = await fetch(`${process.env.PADDOCK_GATEWAY_LLM}/${path}`,
                              {method, body, duplex: "half"});
    console.log(reply.status, await reply.text());
}
"""


@pytest.fixture
def upstream(cleanup):
    return Upstream(cleanup)


@pytest.fixture
def other(cleanup):
    return Upstream(cleanup)


@pytest.fixture
def shop(make_paddock, upstream, other):
    paddock = make_paddock(limits={"egress": [upstream.address, other.address]}).start()
    set_key(paddock, "shop")
    paddock.declare("shop", {"api": idle()}, gateways=llm(upstream, prefix="Bearer "),
                    env={"BASE": "${PADDOCK_GATEWAY_LLM}/chat"})
    return paddock


def configure_unit(paddock, *settings):
    """Adds settings to the gateway's unit, which takes them at its next start."""
    path = paddock.host.path(f"/run/systemd/system/{UNIT}.d/90-story.conf")
    path.write_text("\n".join(["[Service]", *settings, ""]))
    paddock.host.systemctl("daemon-reload")
    paddock.host.systemctl("stop", UNIT)


def gateway_status(paddock, field):
    pid = paddock.host.systemctl("show", "--value", "--property=MainPID", UNIT).strip()
    lines = paddock.host.run("cat", f"/proc/{pid}/status").splitlines()
    return int(next(line for line in lines if line.startswith(f"{field}:")).split()[1])


def start_stream(paddock, spawn):
    script = 'exec curl -sSN "$PADDOCK_GATEWAY_LLM/events"'
    return spawn(paddock.argv("exec", "shop", "--", "sh", "-c", script), env=paddock.env,
                 stdout=subprocess.PIPE, text=True)


def test_the_server_gets_the_secret_and_the_stack_has_it_nowhere(shop, upstream, other):
    configure_unit(shop, f"Environment=http_proxy={other.url} ALL_PROXY={other.url}")
    assert shop.shell("shop", 'curl -sS -d hello "$BASE?a=%20b"') == "ok"
    seen, = upstream.requests
    assert (seen.method, seen.target, seen.body) == ("POST", "/v1/chat?a=%20b", b"hello")
    assert upstream.last("x-api-key") == [f"Bearer {KEY}"]
    assert gateway_status(shop, "Uid") not in (0, int(shop.shell("shop", "id -u")))

    own = ["X-API-Key: mine", "x_api_key: mine", "Connection: x-api-key", "Range: bytes=0-3",
           f"Host: {other.address}", "Accept-Encoding: gzip", "X-HTTP-Method-Override: TRACE",
           "X-Kept: yes"]
    assert call(shop, "shop", *[word for line in own for word in ("-H", line)]) == (200, "ok")
    assert sorted(upstream.requests[-1].headers.items()) == [
        ("Accept", "*/*"), ("Accept-Encoding", "identity"), ("Host", upstream.address),
        ("User-Agent", *upstream.last("user-agent")), ("X-Kept", "yes"),
        ("x-api-key", f"Bearer {KEY}")]
    assert "Content-Length: 2" in curl(shop, "shop", "--head").stdout

    upstream.answer = lambda it: it.reply(status=307, headers={"Location": other.url})
    assert call(shop, "shop")[0] == 307
    assert other.requests == []

    assert places_with(shop, "shop", "64129/llm"), "the search finds what is there"
    assert places_with(shop, "shop", KEY) == []
    assert KEY not in shop.logs("shop") + shop.log() + json.dumps(shop.status())


def test_no_request_leaves_the_url(shop, upstream, other):
    refused = {
        "GET /llm/../admin": 400, "GET /llm/a/%2e%2E/%2e./admin": 400, "GET /llm/..%2fadmin": 400,
        "GET /llm/%252e%252e/admin": 400, "GET /llm/..;/admin": 400, "GET /llm/a\\..\\..": 400,
        "GET /llm/a%5c..": 400, "GET /llm/%c0%ae%c0%ae/admin": 400, "GET /llm/%u002e%u002e": 400,
        "GET /llm/a%00": 400, "GET /llm/a#b": 400, f"GET /llm//{other.address}/": 400,
        f"GET //{other.address}/llm": 400, f"GET /llm@{other.address}/": 400, "GET /llm.x": 400,
        f"GET {other.url}/llm": 400, "OPTIONS *": 400, "GET /llm2/x": 404, "TRACE /llm/x": 405,
        f"CONNECT {other.address}": 405}
    heads = {f"{line} HTTP/1.1": status for line, status in refused.items()}
    heads["GET /llm/x HTTP/1.1\r\nX-A: a\rx-api-key: mine"] = 400
    heads["GET /llm/x HTTP/1.1\r\nx-api-key : mine"] = 400
    heads["GET /llm/x HTTP/1.1\r\nContent-Length: 0\r\nContent-Length: 5"] = 400

    said = shop.exec("shop", "python3", "-c", RAW, input=json.dumps(list(heads))).stdout

    assert dict(zip(heads, map(int, said.split()))) == heads
    assert upstream.requests == other.requests == []
    assert shop.stack("shop")["gateways"][0]["requests"] == 0
    shop.wait_for_log("shop", "gateway 'llm': the path could lead out of the gateway's URL")
    for path in ["", "?q=../x", "/group%2Fproject/a..b/100%25"]:
        assert call(shop, "shop", path=path) == (200, "ok")
        assert upstream.requests[-1].target == f"/v1{path}"


def test_an_echo_of_the_secret_is_masked(shop, upstream):
    key = KEY.encode()
    upstream.answer = lambda it: it.reply(b"bad key " + key, 401, {"X-Echo": f"a {KEY} b"})
    said = curl(shop, "shop", "-i").stdout
    assert f"X-Echo: a {MASKED} b" in said and said.endswith(f"bad key {MASKED}")

    def in_pieces(it):
        it.begin_chunks()
        for cut in range(1, len(key)):
            it.chunk(key[:cut])
            it.chunk(key[cut:] + b"\n")
        it.chunk(key[:-1])
        it.wfile.write(b"0\r\nX-Trailer: %s\r\n\r\n" % key)
    upstream.answer = in_pieces
    said = curl(shop, "shop", "-i").stdout
    assert said.endswith(f"{MASKED}\n" * (len(key) - 1) + KEY[:-1]) and KEY not in said

    for spelling in [urllib.parse.quote(KEY, safe=""), KEY.replace("/", "\\/")]:
        upstream.answer = lambda it: it.reply(spelling.encode())
        assert call(shop, "shop") == (200, "*" * len(spelling))

    packed = gzip.compress(key)
    upstream.answer = lambda it: it.reply(packed, headers={"Content-Encoding": "gzip"})
    status, body = call(shop, "shop", "--compressed")
    assert status == 502 and "the server compressed its reply" in body

    def cut_short(it):
        it.begin_chunks()
        it.chunk(b"start\n" + key[:-1])
    upstream.answer = cut_short
    assert curl(shop, "shop", status=CURL_PARTIAL_FILE).stdout == "start\n"


def test_a_reply_without_a_body_leaves_nothing_on_the_connection(shop, upstream):
    def without_length(it):
        it.begin(int(it.seen.target[-3:]))
        it.wfile.write(it.seen.body)
    upstream.answer = without_length

    said = shop.exec("shop", "python3", "-c", TWICE,
                     "HEAD /llm/200", "GET /llm/304", "GET /llm/204").stdout

    assert set(re.findall(r"^HTTP/1.1 (...)", said, re.MULTILINE)) == {"200", "304", "204"}
    assert [line for line in said.splitlines() if line and " " not in line] == []
    if not shutil.which("node", path="/usr/local/bin:/usr/bin"):
        missing("Node.js is not here")
    said = shop.exec("shop", "node", "--input-type=module", "-e", FETCH).stdout
    assert said.split() == ["200", "304", "204", "200", "abc"]


def test_a_stream_without_lines_is_not_held_up(shop, upstream, spawn):
    frames = ['{"progress":1}', "a word ", "frame\0"]
    turns = threading.Semaphore(1)

    def each_once_the_last_is_read(it):
        it.begin_chunks()
        for frame in frames:
            if turns.acquire(timeout=PATIENCE_S):
                it.chunk(frame.encode())
        turns.acquire(timeout=PATIENCE_S)
    upstream.answer = each_once_the_last_is_read
    client = start_stream(shop, spawn)

    for frame in frames:
        assert client.stdout.read(len(frame)) == frame
        turns.release()

    awkward = 'two "words", {and} more'
    set_key(shop, "shop", value=awkward)

    def byte_by_byte(it):
        it.begin_chunks()
        for piece in [*awkward, ""]:
            it.chunk(piece.encode())
    upstream.answer = byte_by_byte
    assert call(shop, "shop") == (200, "*" * len(awkward))


def test_events_arrive_one_by_one_until_the_gateway_is_withdrawn(shop, upstream, spawn):
    turns = threading.Semaphore(1)

    def events(it):
        it.begin_chunks({"Content-Type": "text/event-stream"})
        while turns.acquire(timeout=PATIENCE_S):
            it.chunk(b"data: sk\n\n")
    upstream.answer = events
    # With a second gateway, the proxy itself stays.
    second = {"second": llm(upstream)["llm"]}
    shop.declare("shop", {"api": idle()}, gateways={**llm(upstream), **second})
    client = start_stream(shop, spawn)
    assert [client.stdout.readline() for _ in range(2)] == ["data: sk\n", "\n"]

    before = shop.pids("shop")
    set_key(shop, "shop", value="sk-next")
    turns.release()
    assert [client.stdout.readline() for _ in range(2)] == ["data: sk\n", "\n"]
    assert shop.pids("shop") == before

    shop.declare("shop", {"api": idle()}, gateways=second)
    assert client.wait(PATIENCE_S) == CURL_PARTIAL_FILE
    shop.wait_for_log("shop", "gateway 'llm': it was withdrawn during a request")


def test_large_bodies_pass_in_bounded_memory(shop, upstream):
    block, blocks = b"0123456789abcdef" * 4096, 1024
    make = f"head -c {len(block) * blocks} /dev/zero"
    zeros = hashlib.sha256(bytes(len(block) * blocks)).hexdigest()
    call(shop, "shop")
    before_kb = gateway_status(shop, "VmHWM")

    assert shop.shell("shop", f'{make} | curl -sS -T - "$BASE"') == "ok"
    assert shop.shell("shop", f'{make} >/tmp/f; curl -sS -T /tmp/f "$BASE"') == "ok"
    assert [seen.digest for seen in upstream.requests[1:]] == [zeros, zeros]

    def flood(it):
        it.begin(headers={"Content-Length": len(block) * blocks})
        for _ in range(blocks):
            it.wfile.write(block)
    upstream.answer = flood
    assert shop.shell("shop", 'curl -sS "$BASE" | sha256sum').split()[0] == \
        hashlib.sha256(block * blocks).hexdigest()
    assert gateway_status(shop, "VmHWM") - before_kb < 16 << 10

    shop.shell("shop", 'curl -s "$BASE" | head -c 1')
    wait_until(upstream.was_cut_off.is_set, "the server sees that the client has left")

    def refuse_unread(it):
        it.reply(b"too large", 413)
        it.rfile.read()
    upstream.reads_bodies, upstream.answer = False, refuse_unread
    assert call(shop, "shop", "-T", "/tmp/f") == (413, "too large")


def test_a_certificate_and_an_address_must_pass(make_paddock, cleanup, scratch, upstream):
    certificate = certify(scratch, "server")
    secure = Upstream(cleanup, certificate)
    paddock = make_paddock(limits={"egress": ["*", secure.address]}).start()
    set_key(paddock, "shop")
    paddock.declare("shop", {"api": idle()}, gateways=llm(secure))
    status, body = call(paddock, "shop")
    assert status == 502 and "certificate" in body and secure.requests == []

    configure_unit(paddock, f"BindReadOnlyPaths={certificate['cert_file']}"
                            ":/etc/ssl/certs/ca-certificates.crt")
    assert call(paddock, "shop") == (200, "ok")
    assert secure.last("x-api-key") == [KEY]

    paddock.declare("shop", {"api": idle()},
                    gateways=llm(secure, url=f"https://localhost:{secure.port}"))
    status, body = call(paddock, "shop")
    assert status == 502 and "localhost" in body and len(secure.requests) == 1

    paddock.declare("shop", {"api": idle()}, gateways=llm(upstream))
    status, body = call(paddock, "shop")
    assert status == 403 and "127.0.0.1 is loopback" in body and upstream.requests == []
