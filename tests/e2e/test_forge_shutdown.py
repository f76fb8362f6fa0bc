"""`shutdown` pushes the trail with the reconciler's credentials, or says why it cannot."""
import pathlib

import pytest

from harness import idle


def start(forge, make_paddock):
    paddock = make_paddock(**forge.host_file(), interval="1h").start()
    paddock.declare("shop", {"w": idle()})
    return paddock


@pytest.mark.parametrize("kind", ["gitea", "github"])
def test_shutdown_pushes_the_trail_to_a_private_repository(request, make_paddock, kind):
    forge = request.getfixturevalue(kind)
    paddock = start(forge, make_paddock)
    if kind == "github":
        forge.app.replication_lag = {"push": 1}

    said = paddock.run("shutdown").stderr

    assert paddock.actions()[-2:] == ["shutdown started", "shutdown ok"] and "cannot" not in said
    secrets = [forge.token] if kind == "gitea" else forge.app.tokens
    assert paddock.traces_of("\n".join(secrets)) == []


def test_shutdown_says_why_it_cannot_push_and_a_second_one_can(gitea, make_paddock):
    paddock = start(gitea, make_paddock)
    token_file = pathlib.Path(gitea.settings["token_file"])
    paddock.stop()
    token_file.write_text("withdrawn")

    said = paddock.run("shutdown").stderr

    assert f"cannot push {paddock.audit_branch}" in said and "Authentication failed" in said
    assert "shutdown ok" not in paddock.actions()
    token_file.write_text(gitea.token)
    paddock.run("shutdown")
    assert paddock.actions()[-1] == "shutdown ok"
