"""Lives in which a stack is provisioned, updated and removed."""
from .. import images
from ..specs import idle, store, web
from ..traffic import Load
from .deeds import SHOP, runs


def shop(version, **keys):
    """Its `init` and its job each leave a line in /state/runs."""
    job = {"type": "job", "command": f"echo job-{version} >>/state/runs", "after": ["db"]}
    return {"secrets": {"KEY": "generate"}, **keys, "services": {
        "db": store(init="echo init >>/state/runs"),
        "migrate": job,
        "api": web(version, source="app", after=["migrate"]),
    }}


def lasting(paddock, turn):
    yield {SHOP: shop("a"), "app/version": "a"}
    assert runs(paddock) == ["init", "job-a"]
    assert paddock.get("shop", "api") == "a"

    yield {SHOP: None}
    assert paddock.stacks() == {}
    data = paddock.host.path(paddock.data)
    [kept] = [*data.glob("stacks/*/disk/state/runs"), *data.glob("pool/*/disk/state/runs")]
    assert kept.read_text().split() == ["init", "job-a"]

    yield ["erase", "shop"]
    assert paddock.status()["removed"] == []


def updated(paddock, turn):
    """Each turn changes a job and a source, and swaps one published service for another."""
    version, spec = f"v{turn}", shop(f"v{turn}")
    spec["services"][f"extra{turn}"] = web(port=81 + turn % 2)
    before = runs(paddock) if turn else ["init"]
    yield {SHOP: spec, "app/version": version}
    assert runs(paddock) == [*before, f"job-{version}"]
    assert paddock.get("shop", "api") == version
    assert paddock.exec("shop", "cat", "/src/version", service="api").stdout == version


def rolled_back(paddock, turn):
    good = {"services": {"api": web("good", init="echo init >>/state/runs")}}
    if not turn:
        paddock.apply({SHOP: good})
    bad = {"services": {"api": {**good["services"]["api"], "env": {"TEXT": f"bad{turn}"}}}}
    yield {SHOP: {**bad, "verify": {"never": "false"}}}
    assert "rolled back" in paddock.stack("shop")["reason"]
    assert paddock.get("shop", "api") == "good"
    assert runs(paddock) == ["init"]


def overlapped(paddock, turn):
    """Whichever step is hit, clients get an answer all along, and never the bad release's."""
    def release(version, check="true"):
        api = web(version, deploy="overlap", replicas=2)
        return {SHOP: {"services": {"api": api}, "verify": {"check": check}}}

    if not turn:
        paddock.apply(release("v-1"))
    with Load(paddock.url("shop", "api"), keep_alive=False) as load:
        yield release(f"v{turn}")
        load.wait_for(f"v{turn}")
        pids = paddock.pids("shop")
        yield release(f"bad{turn}", check="false")
        assert paddock.pids("shop") == pids
        paddock.apply(release(f"v{turn}"))
        yield ["restart", "shop"]
        assert not set(paddock.pids("shop")["api"]) & set(pids["api"])
    assert load.answers <= {f"v{turn - 1}", f"v{turn}"}


def built(paddock, turn):
    spec = {"source": "app", "build": {"command": "cp page index.html"},
            "services": {"site": {"type": "static", "port": 8080}}}
    yield {SHOP: spec, "app/page": f"page {turn}"}
    assert paddock.get("shop", "site") == f"page {turn}"


def imaged(paddock, turn):
    image = paddock.registry.push(f"site:{turn}", images.busybox().plus({"/turn": str(turn)}))
    yield {SHOP: {"services": {"site": idle(image=image)}}}
    assert paddock.shell("shop", "cat /turn", service="site") == str(turn)
