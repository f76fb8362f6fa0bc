"""Secrets that come with a request: `paddock up --secret`."""
import os

import pytest

from harness import idle
from harness.aftermath import kill_host
from harness.gateways import KEY, call, llm, set_key
from harness.secret_values import value_in
from harness.upstream import Upstream

VALUE = "tok-5e1d-only-for-this-request"
SHOW = 'echo "$TOKEN $(cat /run/paddock/secrets/TOKEN) $URL"'


@pytest.fixture
def token(scratch):
    (scratch / "token").write_text(VALUE + "\n")
    return scratch / "token"


def up(paddock, name, *options, **keys):
    return paddock.run("up", "--parent", "staging", "--name", name, *options, **keys)


def test_it_lives_as_long_as_its_request_and_reaches_forks(paddock, repo, token):
    paddock.declare("staging", {"api": idle()}, children={"max": 5})
    up(paddock, "kid", "--secret", f"TOKEN={token}", "-", input="env: {URL: 'x:${TOKEN}'}")
    token.unlink()
    paddock.run("fork", "kid", "--name", "twin")
    up(paddock, "sibling")
    assert value_in(paddock, "kid", "TOKEN") == VALUE
    assert value_in(paddock, "sibling", "TOKEN") is None

    paddock.run("down", "kid")
    paddock.restart()
    kill_host(paddock)
    paddock.sync()

    assert paddock.shell("twin", SHOW) == f"{VALUE} {VALUE} x:{VALUE}\n"
    kept, = (paddock.data / "request-secrets").iterdir()
    assert {os.stat(path).st_mode & 0o777 for path in paddock.traces_of(VALUE)} == {0o600}
    trail = repo.remote_git("log", "-p", paddock.audit_branch)
    assert "TOKEN" in trail and VALUE not in trail

    saved = kept.read_bytes()
    kept.unlink()
    assert "came with the request is lost" in paddock.run("fork", "twin", status=1).stderr
    kept.write_bytes(saved)
    paddock.run("down", "twin")
    paddock.sync()
    assert paddock.traces_of(VALUE) == []


def test_it_gets_no_host_secret_and_replaces_no_gateways(make_paddock, cleanup, token):
    upstream = Upstream(cleanup)
    paddock = make_paddock(limits={"egress": [upstream.address]}).start()
    set_key(paddock, "staging", "--children")
    for options in [[], ["--children"]]:
        paddock.run("secret", "set", "staging", "LIVE", *options, input="live")
    paddock.declare("staging", {"api": idle()}, secrets={"LIVE": "host"},
                    children={"gateways": llm(upstream)})

    up(paddock, "kid", "--secret", f"LIVE={token}", "--secret", f"LLM_KEY={token}")

    assert paddock.shell("kid", "echo $LIVE $LLM_KEY") == f"{VALUE} {VALUE}\n"
    assert call(paddock, "kid") == (200, "ok")
    assert upstream.last("x-api-key") == [KEY]


def test_a_bad_one_is_refused_and_neither_quoted_nor_kept(paddock, token, scratch):
    paddock.declare("staging", {"api": idle()}, children={"max": 5}, env={"TAKEN": "1"})
    (scratch / "empty").write_text("\n")
    (scratch / "binary").write_bytes(b"\xff")
    for option, reason in [(VALUE, "takes NAME=FILE"), (f"PORT={token}", "with a valid name"),
                           (f"A={VALUE}", "cannot read the file of secret 'A'"),
                           (f"A={scratch}/empty", "must be text of 1 to"),
                           (f"A={scratch}/binary", "is not UTF-8"),
                           (f"TAKEN={token}", "both a variable and a secret")]:
        said = up(paddock, "kid", "--secret", option, status=None)
        assert said.returncode and reason in said.stderr and VALUE not in said.stderr

    for secrets in [[VALUE], {"A": 1}, {VALUE: "x"}]:
        reply = paddock.http("/v1/stacks", method="POST",
                             body={"parent": "staging", "secrets": secrets})
        assert reply.status == 400 and "secret" in reply.text and VALUE not in reply.text
    assert list(paddock.stacks()) == ["staging"]
    assert paddock.traces_of(VALUE) == []


def test_a_file_from_a_windows_editor_gives_the_same_value(paddock, token):
    paddock.declare("staging", {"api": idle()}, children={"max": 5})
    token.write_bytes(f"\ufeff{VALUE}\r\n".encode())
    up(paddock, "kid", "--secret", f"TOKEN={token}")
    assert value_in(paddock, "kid", "TOKEN") == VALUE
