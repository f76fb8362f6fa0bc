"""What an update does with a WebSocket that is open."""
import asyncio

import pytest
import websockets

from harness import wait_until
from harness.waiting import PATIENCE_S

SHOP = "stacks/shop.yaml"
# The legacy server is the one that the versions of `websockets` in Debian 12 and 13 both have.
SERVER = """
import asyncio, os
from websockets.legacy.server import serve
async def tell_version(peer):
    async for _ in peer:
        await peer.send(os.environ["VERSION"])
async def main():
    async with serve(tell_version, "127.0.0.1", int(os.environ["PORT"])):
        await asyncio.Future()
asyncio.run(main())
"""


def shop(version, deploy):
    return {SHOP: {"services": {"api": {
        "type": "web", "command": ["/usr/bin/python3", "-c", SERVER], "port": 8000,
        "env": {"VERSION": version}, "deploy": deploy, "stop": {"timeout": "1h"}}}}}


def connect(paddock):
    return websockets.connect("ws" + paddock.url("shop", "api").removeprefix("http"),
                              open_timeout=PATIENCE_S)


async def version_of(peer):
    await peer.send("?")
    return await asyncio.wait_for(peer.recv(), PATIENCE_S)


def test_with_overlap_it_stays_with_the_old_instance_until_it_is_closed(paddock, repo):
    async def story():
        async with connect(paddock) as old:
            repo.merge(shop("new", "overlap"))
            wait_until(lambda: paddock.stack("shop")["activity"] == "draining the old instances",
                       "the switch-over is done")
            async with connect(paddock) as new:
                assert (await version_of(new), await version_of(old)) == ("new", "old")

    paddock.apply(shop("old", "overlap"))
    asyncio.run(story())
    paddock.sync()
    assert paddock.actions("shop")[-1] == "update ok"


def test_with_restart_it_is_closed_since_new_clients_would_wait_for_it(paddock):
    async def story():
        async with connect(paddock) as old:
            paddock.apply(shop("new", "restart"))
            with pytest.raises(websockets.ConnectionClosed):
                await version_of(old)
        async with connect(paddock) as new:
            assert await version_of(new) == "new"

    paddock.apply(shop("old", "restart"))
    asyncio.run(story())
