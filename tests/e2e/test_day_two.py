"""`paddock restart`, `pause` and `resume`."""
from harness import idle, store, web
from harness.traffic import Load, sample, state_of

SHOP = "stacks/shop.yaml"


def noting(name):
    return (f"trap 'echo stop-{name} >>/state/order; exit' TERM; echo start-{name} >>/state/order; "
            f"touch /tmp/$$.up; while :; do sleep 0.05; done")


def test_restart_replaces_every_instance_in_order_and_drops_no_request(paddock):
    def service(name, **keys):
        started = f"tail -1 /state/order | grep -q start-{name}"
        return {"command": noting(name), "ready": {"command": started}, **keys}

    paddock.declare("shop", {
        "db": store(**service("db")), "mailer": service("mailer", after=["db"]),
        "api": sample("one"), "site": sample("one", port=8001, deploy="overlap"),
        "migrate": {"type": "job", "command": "echo ran >>/state/runs"}, "spare": idle()})
    paddock.run("service", "stop", "shop", "spare")
    before, state = paddock.pids("shop"), state_of(paddock, "shop")

    with Load(paddock.url("shop", "api")) as api, Load(paddock.url("shop", "site")) as site:
        paddock.run("restart", "shop")
        api.wait_for("one")
        site.wait_for("one")

    assert api.answers == site.answers == {"one"}
    after = paddock.pids("shop")
    assert {name for name in after if after[name] != before[name]} == {
        "db", "mailer", "api", "site"}
    assert (state / "order").read_text().split()[2:] == [
        "stop-mailer", "stop-db", "start-db", "start-mailer"]
    assert (state / "runs").read_text() == "ran\n"


def test_a_restart_that_fails_leaves_the_old_instance_of_an_overlap_serving(paddock):
    api = web(deploy="overlap")
    api["command"] = f"test ! -e /state/broken && {api['command']}"
    paddock.declare("shop", {"api": api})
    before = paddock.pids("shop")
    paddock.shell("shop", "touch /state/broken")

    assert "exited with status 1" in paddock.run("restart", "shop", status=1).stderr

    paddock.sync()
    assert paddock.pids("shop") == before and paddock.get("shop", "api") == "hello"


def test_a_stack_that_has_never_been_ready_is_not_restarted(paddock):
    paddock.declare("shop", {"api": idle()}, verify={"never": "false"}, status=1)
    assert "sync --retry" in paddock.run("restart", "shop", status=1).stderr


def test_a_paused_stack_is_repaired_but_neither_updated_nor_removed(paddock):
    paddock.declare("shop", {"api": web("old")})
    paddock.run("pause", "shop")
    assert "paused already" in paddock.run("pause", "shop", status=1).stderr

    paddock.repo.merge({SHOP: {"services": {"api": web("new")}}})
    assert "paddock resume shop" in paddock.restart().sync().stdout
    assert paddock.stack("shop")["paused"] and "paused" in paddock.run("status").stdout
    assert "paddock resume shop" in paddock.json("plan")["stacks"][0]["waits"]
    paddock.host.systemctl("stop", *paddock.services("shop")["api"]["units"])
    paddock.sync()
    assert paddock.get("shop", "api") == "old"

    paddock.run("resume", "shop")
    assert not paddock.stack("shop")["paused"] and paddock.get("shop", "api") == "new"

    paddock.run("pause", "shop")
    paddock.apply({SHOP: None})
    assert paddock.get("shop", "api") == "new"
    paddock.run("resume", "shop")
    assert paddock.stacks() == {}
    assert [action for action in paddock.actions("shop") if action[:5] in ("pause", "resum")] == [
        "pause ok", "resume ok"] * 2


def test_resume_waits_for_the_new_name_of_a_renamed_stack(paddock):
    paddock.declare("shop", {"api": idle()})
    paddock.run("pause", "shop")
    paddock.apply({SHOP: None, "stacks/mall.yaml": {
        "renamed_from": "shop", "services": {"api": idle()}, "verify": {"never": "false"}}})

    assert "mall" in paddock.run("resume", "shop", status=1).stderr
    assert paddock.stack("mall")["phase"] == "failed"


def test_a_key_can_restart_its_stack_but_not_pause_it_or_take_a_paused_one_down(paddock):
    paddock.declare("shop", {"api": idle()}, children={"max": 2})
    env = {**paddock.env, "PADDOCK_API_KEY": paddock.key("agent", "--parent", "shop")}
    paddock.run("up", "--parent", "shop", "--name", "kid", env=env)

    paddock.run("restart", "kid", env=env)
    paddock.run("restart", "shop", env=env, status=1)
    paddock.run("pause", "kid", env=env, status=1)

    paddock.run("pause", "kid")
    assert "paddock resume kid" in paddock.run("down", "kid", env=env, status=1).stderr
    paddock.apply({SHOP: None})
    assert paddock.stacks() == {}
