"""Lives in which a user, a limit or a fault acts on a stack that runs."""
import re

from .. import processes
from ..specs import idle
from .deeds import SHOP, Expiring, do, runs


def paused(paddock, turn):
    if turn:
        paddock.run("service", "start", "shop", "mailer")
    else:
        paddock.declare("shop", {"mailer": idle()})
    yield ["service", "stop", "shop", "mailer"]
    assert paddock.pids("shop") == {"mailer": []}


def resumed(paddock, turn):
    paddock.apply({SHOP: {"services": {"api": idle()}}})
    yield ["pause", "shop"]
    assert paddock.stack("shop")["paused"]
    yield ["resume", "shop"]
    assert not paddock.stack("shop")["paused"]


def temporary(paddock, turn):
    if not turn:
        paddock.declare("shop", {"api": idle()}, ttl="1h", verify={"fine": "true"},
                        secrets={"PASSWORD": "state", "ROOT": "jwt"})
    password, root = paddock.shell("shop", "echo $PASSWORD $ROOT").split()
    yield ["renew", "shop"]
    assert sum(bool(re.match(r"paddock_expiry.*timer", unit)) for unit in paddock.host.units()) == 1
    yield ["token", "rotate", "shop"]
    [pid] = paddock.pids("shop")["api"]
    assert password in processes.read(pid, "environ") and root not in processes.read(pid, "environ")
    yield ["verify", "shop"]
    assert paddock.stack("shop")["checks"] == {"fine": "ok"}


def repaired(paddock, turn):
    if not turn:
        paddock.declare("shop", {"api": idle(init="echo init >>/state/runs")})
    yield lambda: paddock.host.systemctl("stop", *paddock.services("shop")["api"]["units"])
    assert paddock.pids("shop")["api"] and runs(paddock) == ["init"]


def recreated(paddock, turn):
    if not turn:
        paddock.declare("shop", {"api": idle(init="echo init >>/state/runs")},
                        secrets={"PASSWORD": "state"})
    next(paddock.data.glob("stacks/*/secrets/state/PASSWORD")).unlink()
    yield ["recreate", "shop"]
    assert runs(paddock) == ["init"]


def restricted(paddock, turn):
    """The first withdrawal is done in place, and the second by a stop."""
    spec = {"services": {"api": idle()}, "secrets": {"KEY": "host"}}
    paddock.apply({SHOP: {**spec, "control": True}})
    yield {SHOP: spec}
    yield {SHOP: {**spec, "secrets": {}}}
    [pid] = paddock.pids("shop")["api"]
    assert "KEY=" not in processes.read(pid, "environ")
    assert not list(paddock.data.glob("stacks/*/secrets/host/KEY"))


def expired(paddock, turn):
    paddock.apply({SHOP: None} if turn else {})
    yield Expiring({SHOP: {"services": {"api": idle()}, "ttl": "2s"}})
    paddock.wait_for_phase("shop", "expired")
    assert not list(paddock.data.glob("stacks/*"))


def crowded(paddock, turn):
    def allow(most):
        return {SHOP: {"services": {"api": idle()}, "children": {"max": most}}}

    def up(name):
        return ["up", "--parent", "shop", "--no-wait", "--name", name]

    paddock.apply(allow(2))
    for name in ("first", "second"):
        paddock.run(*up(name))
    paddock.sync()
    paddock.shell("second", "echo kept >/state/runs")
    paddock.apply(allow(1))
    yield up("third")
    assert [paddock.phase(name) for name in ("second", "third")] == ["waiting", "waiting"]
    yield ["down", "first"]
    assert runs(paddock, "second") == ["kept"]
    for name in ("third", "second"):
        paddock.run("down", name)


def held(paddock, turn):
    spec = {"services": {"api": idle(init="echo init >>/state/runs")}}

    def rewrite_history():
        paddock.repo.git("rm", "-q", SHOP)
        paddock.repo.git("commit", "-q", "--amend", "--allow-empty", "-m", "Rewrite")
        paddock.repo.push("--force")

    paddock.apply({SHOP: spec})
    yield rewrite_history
    assert paddock.phase("shop") == "held"
    yield {SHOP: spec}
    assert paddock.phase("shop") == "ready"
    do(paddock, rewrite_history)
    yield ["confirm", "shop"]
    paddock.apply({SHOP: spec})
    assert runs(paddock) == ["init"]


def noted(paddock, turn):
    """These change no stack."""
    paddock.apply({SHOP: {"services": {"api": idle()}}})
    yield ["key", "create", f"key-{turn}"]
    assert f"key-{turn}" in paddock.run("key", "list").stdout
    yield ["exec", "shop", "--", "true"]
    yield {SHOP: f"invalid: {turn}"}
    assert paddock.actions().count("reject failed") == turn + 1
