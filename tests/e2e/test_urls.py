"""The host's `url`, and the two configurations that serve it."""
import asyncio
import json

import pytest
import websockets

from harness import fetch, idle, web
from harness.processes import read
from harness.waiting import PATIENCE_S

# Tells what it was asked, and echoes over a WebSocket. The legacy server is the one that the
# versions of `websockets` in Debian 12 and 13 both have.
MIRROR = """
import asyncio, http, json, os
from websockets.legacy.server import serve
async def describe(path, headers):
    if "Upgrade" not in headers:
        seen = {"path": path, **{key.lower(): value for key, value in headers.raw_items()}}
        return http.HTTPStatus.OK, {}, json.dumps(seen).encode()
async def echo(peer):
    async for message in peer:
        await peer.send(os.environ["PADDOCK_STACK"] + ":" + message)
async def main():
    async with serve(echo, "127.0.0.1", 8001, process_request=describe):
        await asyncio.Future()
asyncio.run(main())
"""
ECHO = {"type": "web", "command": ["/usr/bin/python3", "-c", MIRROR], "port": 8001}


async def converse(front, url, messages, between):
    async with websockets.connect("ws" + url.removeprefix("http"), sock=front.connect(),
                                  open_timeout=PATIENCE_S) as peer:
        answers = []
        for message in messages:
            await peer.send(message)
            answers.append(await asyncio.wait_for(peer.recv(), PATIENCE_S))
            between()
        return answers


@pytest.mark.parametrize("server", ["nginx", "caddy"])
def test_one_configuration_serves_every_stack(make_paddock, request, server):
    front = request.getfixturevalue(server)
    paddock = make_paddock(url=front.url).start()
    front.serve(paddock)
    paddock.apply({"stacks/a.yaml": {"services": {"api": web("a"), "echo": ECHO,
                                                  "inner": web(port=8002, publish=False)}},
                   "stacks/b-2.yaml": {"services": {"api": web("b")}}})
    a, b, echo = paddock.url("a", "api"), paddock.url("b-2", "api"), paddock.url("a", "echo")
    assert b == f"http://api--b-2.preview.example.com:{front.port}"
    assert [front.get(url) for url in (a, b, a, b)] == ["a", "b", "a", "b"]
    assert front.fetch(a.upper()).status == {"nginx": 200, "caddy": 404}[server]

    path = "/a%2Fb/%20c?d=%26&e"
    seen = json.loads(front.fetch(echo, path, {"X-Forwarded-For": "made-up"}).text)
    assert (seen["path"], "http://" + seen["host"]) == (path, echo)
    assert (seen["x-forwarded-for"], seen["x-forwarded-proto"]) == ("127.0.0.1", "http")

    # One WebSocket stays open while other stacks come and go.
    changes = [{"stacks/c.yaml": {"services": {"api": web("c")}}}, {"stacks/b-2.yaml": None}, {}]
    messages = ["one", "x" * 200_000, "three"]
    answers = asyncio.run(converse(front, echo, messages, lambda: paddock.apply(changes.pop(0))))
    assert answers == [f"a:{message}" for message in messages]
    assert front.get(paddock.url("c", "api")) == "c"

    assert [front.fetch(url).status for url in (b, a.replace("api", "inner"))] == [502, 502]
    assert front.fetch("http://api.preview.example.com").status == 404


def test_a_new_pattern_reaches_running_stacks_and_restarts_nothing(paddock):
    long = "a-service-with-a-very-long-name"
    stack = "a-stack-with-quite-a-long-name-too"
    paddock.apply({f"stacks/{stack}.yaml": {"services": {"api": web(), long: web(port=8001)}},
                   "stacks/quiet.yaml": {"services": {"w": idle()}}})
    pids, port = paddock.pids(stack), paddock.url(stack, "api")
    quiet = paddock.actions("quiet")

    paddock.configure(url="https://{service}--{stack}.test/")
    paddock.restart().sync()
    assert paddock.url(stack, "api") == f"https://api--{stack}.test"
    assert paddock.shell(stack, "echo $PADDOCK_URL_API") == f"https://api--{stack}.test\n"
    assert (paddock.pids(stack), paddock.actions("quiet")) == (pids, quiet)
    assert fetch(port).text == "hello"
    # DNS has no room for these two names in one label.
    assert paddock.get(stack, long) == "hello"

    paddock.run("service", "restart", stack, "api")
    (pid,) = paddock.pids(stack)["api"]
    assert f"PADDOCK_URL_API=https://api--{stack}.test\0" in read(pid, "environ")

    paddock.configure(url=None)
    paddock.restart().sync()
    assert paddock.url(stack, "api") == port
