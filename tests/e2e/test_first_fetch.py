"""Requests that arrive between the reconciler's start and the end of its first fetch."""
import json
import subprocess

import pytest

from harness import idle, wait_until
from harness.git_server import GitServer
from harness.web import UnixConnection

UP = ("POST", "/v1/stacks", {"parent": "shop", "name": "new"})


@pytest.fixture
def server(repo, cleanup):
    return cleanup.enter_context(GitServer(repo))


@pytest.fixture
def host(make_paddock, server):
    """It has a requested stack `old`, and has just started. Its first fetch is under way."""
    host = make_paddock(repo=server.url).start()
    host.declare("shop", {"w": idle()}, children={"max_ttl": "1h"})
    host.run("up", "--parent", "shop", "--name", "old")
    host.sync()
    host.stop()
    server.mood = "lag"
    host.start()
    yield host
    server.recover()


def send(host, method, path, body):
    """Returns the connection, once the reconciler has had its turn at the request."""
    connection = UnixConnection(host.socket)
    connection.request(method, path, json.dumps(body))
    host.http("/healthz")
    host.http("/healthz")
    return connection


def answer(connection):
    response = connection.getresponse()
    return response.status, json.load(response).get("error")


def test_they_are_carried_out_after_it_unless_the_caller_has_left(host, server):
    send(host, "POST", "/v1/stacks", {"parent": "shop", "name": "unwanted"}).close()
    connections = [send(host, *request) for request in (
        UP, ("DELETE", "/v1/stacks/old", {}), ("POST", "/v1/confirm", {"stacks": ["shop"]}),
        ("POST", "/v1/runs", {"workflow": "absent", "task": "Do it"}))]

    server.recover()

    up, down, confirm, run = map(answer, connections)
    assert up == down == (200, None)
    assert confirm == (409, "stack 'shop' is not held")
    assert "absent" in run[1]
    assert sorted(host.stacks()) == ["new", "shop"]


def test_they_are_refused_if_it_fails(host, server):
    connection = send(host, *UP)

    server.recover("refuse")

    assert answer(connection) == (503, "the repository has not been read yet")


def test_they_are_refused_if_the_reconciler_stops(host, server):
    connection = send(host, *UP)

    assert host.stop() == 0

    assert answer(connection) == (503, "the reconciler is stopping")


@pytest.mark.parametrize("mood, status, words", [
    ("serve", 0, "this is a new, empty stack"),
    ("refuse", 1, "is renewed, but cannot start until the repository is read")])
def test_an_expired_stack_that_is_renewed_meanwhile_is_not_reported_gone(
        make_paddock, repo, server, spawn, mood, status, words):
    host = make_paddock(repo=server.url).start()
    host.declare("brief", {"w": idle()}, ttl="1s", status=None)
    host.wait_for_phase("brief", "expired")
    host.sync()
    host.stop()
    repo.merge({"stacks/brief.yaml": {"services": {"w": idle()}, "ttl": "1h"}})
    server.mood = "lag"
    host.start()
    renewal = spawn(host.argv("renew", "brief"), env=host.env, text=True,
                    stdout=subprocess.PIPE, stderr=subprocess.STDOUT)
    wait_until(lambda: "renew ok" in host.actions("brief"), "the renewal is pushed")

    server.recover(mood)

    assert words in renewal.communicate()[0]
    assert renewal.returncode == status
