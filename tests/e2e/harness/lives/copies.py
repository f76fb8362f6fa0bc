"""Lives in which a stack's data is copied, saved or replaced."""
from ..paddock import STORAGE
from ..specs import idle, store
from ..stack_files import home_of
from .deeds import KID, SHOP, runs


def cloned(paddock, turn):
    if not turn:
        paddock.declare("shop", {"db": store(init="echo init >>/state/runs")},
                        secrets={"PASSWORD": "state"},
                        children={"state": True, "on_clone": "echo clone >>/state/runs"})
    paddock.shell("shop", f"echo {turn} >/state/turn")
    yield ["snapshot", "shop"]

    yield {KID: {"parent": "shop", "capacity": {"disk": "64M"}}}
    assert paddock.shell("kid", "cat /state/runs /state/turn") == f"init\nclone\n{turn}\n"

    yield {KID: None}
    assert list(paddock.stacks()) == ["shop"]
    assert runs(paddock) == ["init"]


def with_data(paddock, stack, text):
    """It is in three places, which a restore must not take apart."""
    paddock.shell(stack, f"echo {text} | tee /state/note /src/note ~/note")


def data_of(paddock, stack):
    return paddock.shell(stack, "cat /state/note /src/note ~/note /state/runs 2>&1 || true").split()


def parent(paddock):
    paddock.repo.write({"app/page": "page"})
    paddock.declare("shop", {"db": store(init="echo init >>/state/runs")}, source="app",
                    secrets={"PASSWORD": "state"}, capacity={"disk": "64M"},
                    children={"state": True, "on_clone": "echo clone >>/state/runs"})


def restored(paddock, turn):
    if not turn:
        parent(paddock)
    with_data(paddock, "shop", f"kept-{turn}")
    yield ["checkpoint", "shop", "kept"]
    with_data(paddock, "shop", "later")

    yield ["restore", "shop", "kept"]
    assert data_of(paddock, "shop") == [f"kept-{turn}"] * 3 + ["init"]
    kept, replaced = paddock.checkpoints("shop")
    notes = paddock.host.path(home_of(paddock)).glob("disk*/checkpoints/*/*/state/note")
    assert sorted(path.read_text() for path in notes) == [f"kept-{turn}\n", "later\n"]
    paddock.run("checkpoint", "shop", "--delete", replaced)

    yield ["checkpoint", "shop", "--delete", kept]
    assert paddock.checkpoints("shop") == []


def guarded(paddock, turn):
    """The checkpoint before an update has the data from before its job."""
    def release(job):
        return {SHOP: {"checkpoints": {"before_update": True, "keep": 1}, "services": {
            "app": idle(), "migrate": {"type": "job", "command": f"echo {job} >/state/runs"}}}}

    if not turn:
        paddock.apply(release(-1))
    yield release(turn)
    [before] = paddock.host.path(home_of(paddock)).glob("disk*/checkpoints/*/disk/state/runs")
    assert (before.read_text(), runs(paddock)) == (f"{turn - 1}\n", [str(turn)])
    assert len(paddock.checkpoints("shop")) == 1


def forked(paddock, turn):
    if not turn:
        parent(paddock)
        paddock.run("up", "--parent", "shop", "--name", "kid")
    with_data(paddock, "kid", turn)
    yield ["fork", "kid", "--name", "fork"]
    assert data_of(paddock, "fork") == [str(turn)] * 3 + ["init", "clone"]
    paddock.run("down", "fork")

    paddock.shell("shop", f"echo fresh-{turn} >/state/note")
    yield ["reset", "kid"]
    assert paddock.shell("kid", "cat /state/note /src/note /state/runs; ls ~").split() == [
        f"fresh-{turn}", str(turn), "init", "clone"]


def backed_up(paddock, turn):
    if not turn:
        parent(paddock)
    with_data(paddock, "shop", turn)
    yield ["backup", "run", "shop"]
    with_data(paddock, "shop", "later")

    yield ["backup", "restore", "shop"]
    assert paddock.shell("shop", "cat /state/note ~/note /state/runs").split() == [
        str(turn), str(turn), "init"]
    for name in paddock.checkpoints("shop"):
        paddock.run("checkpoint", "shop", "--delete", name)


def migrated(paddock, turn):
    paddock.configure(storage="files")
    paddock.restart()
    parent(paddock)
    with_data(paddock, "shop", "kept")
    paddock.run("checkpoint", "shop", "kept")
    with_data(paddock, "shop", turn)
    paddock.configure(storage=STORAGE["pool"])
    paddock.restart().sync()
    yield ["storage", "migrate"]
    assert paddock.stack("shop")["storage"] == "pool"
    assert data_of(paddock, "shop") == [str(turn)] * 3 + ["init"]
    paddock.run("restore", "shop", "kept")
    assert data_of(paddock, "shop") == ["kept"] * 3 + ["init"]
    paddock.apply({SHOP: None})
    paddock.run("erase", "shop")
