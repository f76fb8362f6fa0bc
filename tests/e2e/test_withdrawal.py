"""What the main branch or the host's file withdraws is gone, whichever release of a stack runs."""
import socket

import pytest

from harness import idle, images, processes, wait_until, web
from harness.aftermath import expect_sound_trail, kill_host

SHOP, KID, PREVIEW = "stacks/shop.yaml", "stacks/kid.yaml", "pr-x-shop"
VALUE = "the-value-of-the-secret"
NEEDS_IT = {"command": 'test -n "$KEY" && exec sleep infinity'}
ASKS = {"parent": "shop", "secrets": {"KEY": "host"}}
BROKEN = {"command": ["false"]}


@pytest.fixture
def outside(cleanup):
    """An address to be granted. The kernel completes a connection without any accept()."""
    listener = cleanup.enter_context(socket.create_server(("127.0.0.1", 0)))
    return f"127.0.0.1:{listener.getsockname()[1]}"


@pytest.fixture
def vault(scratch):
    for directory in ("shop", "shop/children"):
        (scratch / "vault" / directory).mkdir(parents=True)
        (scratch / "vault" / directory / "KEY").write_text(VALUE)
    return scratch / "vault"


@pytest.fixture
def paddock(make_paddock, vault, outside):
    return make_paddock(secrets_dir=str(vault), limits={"egress": [outside]}).start()


def shop(services=None, **children):
    return {"services": services or {"api": idle()}, "children": children}


def push_preview(paddock, spec):
    repo = paddock.repo
    repo.git("switch", "-q", *([] if repo.git("branch", "--list", "preview/x") else ["-c"]),
             "preview/x")
    repo.merge({SHOP: spec})
    repo.git("switch", "-q", "main")


def holders(paddock):
    """The processes of the host's stacks that have the secret in their environment."""
    return [pid for pid in paddock.host.pids() if VALUE in processes.read(pid, "environ")]


def copies(paddock):
    """Where Paddock keeps the secret, on the disk or in a sandbox."""
    places = [paddock.data / "stacks", paddock.host.root / "run/paddock-host/stacks"]
    return processes.run(["grep", "-rlF", "--devices=skip", VALUE, *places], None).stdout.split()


def ask_proxy(address):
    """A script for bash that prints the proxy's answer."""
    request = f"CONNECT {address} HTTP/1.1\\r\\n\\r\\n"
    return f'exec 3<>/dev/tcp/127.0.0.1/64128 && printf "{request}" >&3 && head -n 1 <&3'


def reaches(paddock, stack, address):
    return " 200 " in paddock.exec(stack, "bash", "-c", ask_proxy(address), status=None).stdout


def expect_nothing_left(paddock, stack, outside):
    assert holders(paddock) == copies(paddock) == []
    assert not reaches(paddock, stack, outside)


def test_a_rollback_does_not_bring_back_what_main_took_from_previews(paddock, outside):
    paddock.apply({SHOP: shop(secrets=["KEY"], egress=[outside])})
    push_preview(paddock, {**shop({"api": NEEDS_IT}), "secrets": {"KEY": "host"},
                           "egress": [outside]})
    paddock.sync()
    paddock.shell(PREVIEW, "echo mine >/state/rows")
    assert holders(paddock) and copies(paddock) and reaches(paddock, PREVIEW, outside)
    expires = paddock.stack(PREVIEW)["expires"]

    paddock.apply({SHOP: shop()}, status=None)

    assert [action for action in paddock.actions(PREVIEW) if "exec" not in action][2:8] == [
        "restrict started", "restrict ok", "update started", "update failed", "rollback started",
        "rollback failed"]
    expect_nothing_left(paddock, PREVIEW, outside)
    paddock.sync("--retry", status=None)
    kill_host(paddock)
    paddock.sync(status=None)
    expect_nothing_left(paddock, PREVIEW, outside)
    assert paddock.stack(PREVIEW)["phase"] == "failed"
    assert paddock.stack(PREVIEW)["expires"] == expires

    paddock.apply({SHOP: shop(secrets=["KEY"])})
    assert paddock.shell(PREVIEW, "cat /state/rows; echo $KEY") == f"mine\n{VALUE}\n"
    expect_sound_trail(paddock)


def test_trying_a_failed_head_again_does_not_renew_a_preview(paddock):
    paddock.apply({SHOP: shop()})
    push_preview(paddock, shop({"api": idle(env={"A": "1"})}))
    paddock.sync()
    push_preview(paddock, shop({"api": BROKEN}))
    paddock.sync(status=None)
    expires = paddock.stack(PREVIEW)["expires"]
    now = processes.run(["date", "+%s"]).stdout
    wait_until(lambda: processes.run(["date", "+%s"]).stdout != now, "the clock has moved on")

    paddock.sync("--retry", status=None)

    assert paddock.actions(PREVIEW).count("update failed") == 2
    assert paddock.stack(PREVIEW)["expires"] == expires


@pytest.mark.parametrize("parent, error", [
    (shop(), "allows none"),
    (shop(defaults={"secrets": {"KEY": "host"}}), "allows none"),
    ({**shop(), "servcies": {}}, "unknown key"),
], ids=["the-child-still-asks", "the-defaults-still-ask", "the-parent-has-a-typo"])
def test_an_invalid_spec_keeps_nothing_that_was_withdrawn(paddock, outside, parent, error):
    paddock.apply({SHOP: shop(secrets=["KEY"], egress=[outside]),
                   KID: {"parent": "shop", "secrets": {"KEY": "host"}, "egress": [outside]}})
    assert holders(paddock) and reaches(paddock, "kid", outside)
    pids = paddock.pids("shop")

    paddock.apply({SHOP: parent}, status=None)

    assert any(error in problem["message"] for problem in paddock.status()["errors"])
    expect_nothing_left(paddock, "kid", outside)
    assert paddock.pids("kid")["api"] and paddock.pids("shop") == pids


def test_a_typo_in_children_withdraws_nothing(paddock):
    paddock.apply({SHOP: shop(secrets=["KEY"]), KID: ASKS})
    pids = paddock.pids("kid")

    paddock.apply({SHOP: shop(secerts=["KEY"])}, status=1)
    paddock.apply({SHOP: {"services": {"api": idle()}, "chidlren": {}}}, status=1)

    assert paddock.pids("kid") == pids and holders(paddock)


def test_a_request_that_is_busy_in_a_job_does_not_keep_anything_meanwhile(paddock, outside, spawn):
    paddock.apply({SHOP: shop(secrets=["KEY"], egress=[outside])})
    paddock.repo.write({"try.yaml": {
        "parent": "shop", "name": "try", "secrets": {"KEY": "host"}, "egress": [outside],
        "services": {"long": {"type": "job", "command": "echo began; exec sleep infinity"}}}})
    spawn(paddock.argv("up", "try.yaml"), env=paddock.env, cwd=paddock.repo.work)
    paddock.wait_for_phase("try", "provisioning")
    wait_until(lambda: "began" in paddock.run("logs", "try", status=None).stdout, "the job runs")
    job = wait_until(lambda: paddock.pids("try")["long"], "its process is known")
    assert reaches(paddock, "try", outside)

    paddock.repo.merge({SHOP: shop(secrets=["KEY"])})
    wait_until(lambda: not reaches(paddock, "try", outside), "the egress is gone")
    assert processes.is_alive(job[0])

    paddock.repo.merge({SHOP: shop()})
    wait_until(lambda: holders(paddock) == copies(paddock) == [], "the secret is gone")


def test_a_command_that_was_given_a_secret_ends_with_the_grant(paddock, spawn):
    paddock.apply({SHOP: shop(secrets=["KEY"]), KID: ASKS})
    command = spawn(paddock.argv("exec", "kid", "--", "sh", "-c", ": >/tmp/in; sleep infinity"),
                    env=paddock.env)
    wait_until(lambda: paddock.shell("kid", "ls /tmp") == "in\n", "the command runs")

    paddock.apply({SHOP: shop(), KID: {"parent": "shop"}})

    assert holders(paddock) == [] and command.wait() != 0


def test_what_a_lasting_stack_gives_up_is_not_restored_by_a_rollback(paddock, outside):
    paddock.declare("shop", {"api": idle()}, secrets={"KEY": "host"}, egress=[outside])

    paddock.declare("shop", {"api": BROKEN}, status=1)

    assert "rolled back" in paddock.stack("shop")["reason"] and paddock.pids("shop")["api"]
    expect_nothing_left(paddock, "shop", outside)


def test_a_failed_update_gives_up_its_secret_but_stops_nothing_that_never_had_it(paddock):
    job = {"type": "job", "command": 'test -z "$KEY" || sleep infinity'}
    good = {"source": "app", "services": {"api": idle(), "job": job}}
    paddock.apply({SHOP: good, "app/code": ""})
    pids = paddock.pids("shop")

    paddock.apply({SHOP: {**good, "secrets": {"KEY": "host"}, "build": {"command": "false"}}},
                  status=1)
    assert paddock.pids("shop") == pids

    # Were the job left to end, as a rollback otherwise does, it would keep the secret.
    services = {"api": BROKEN, "job": job}
    paddock.apply({SHOP: {**good, "secrets": {"KEY": "host"}, "services": services}}, status=1)
    assert holders(paddock) == copies(paddock) == [] and paddock.pids("shop")["api"]


@pytest.mark.parametrize("reboot", [False, True], ids=["live", "after-a-reboot"])
def test_the_hosts_limits_hold_for_a_lasting_stack_without_the_remote(paddock, outside, reboot):
    paddock.declare("shop", {"api": idle()}, egress=[outside], capacity={"memory": "512M"})
    paddock.run("shutdown") if reboot else paddock.stop()
    paddock.daemon.wait()
    paddock.repo.remote.rename(paddock.directory / "away")

    paddock.configure(limits={"egress": [], "capacity": {"memory": "128M", "disk": "64M"}})
    paddock.start().sync(status=None)

    capacity = paddock.stack("shop")["capacity"]
    assert paddock.phase("shop") == "ready" and not reaches(paddock, "shop", outside)
    assert (capacity["memory"]["cap"], capacity["disk"]["cap"]) == (128 << 20, 64 << 20)


def test_data_that_does_not_fit_a_lowered_limit_stops_its_stack_and_is_kept(paddock):
    paddock.declare("shop", {"api": idle()}, capacity={"disk": "128M"})
    paddock.shell("shop", "head -c 70M /dev/urandom >/state/rows")

    paddock.configure(limits={"capacity": {"disk": "32M"}})
    paddock.restart().sync(status=1)
    assert paddock.phase("shop") == "failed" and paddock.pids("shop") == {"api": []}

    paddock.configure(limits=None)
    paddock.restart().sync()
    assert paddock.shell("shop", "wc -c </state/rows") == f"{70 << 20}\n"


def test_an_image_that_the_host_no_longer_allows_stops_running(paddock, registry):
    paddock.declare("shop", {"api": idle(image=registry.push("site:1", images.busybox()))})

    paddock.configure(limits={"images": []})
    paddock.restart().sync(status=1)

    assert paddock.pids("shop") == {"api": []}
    assert "'limits.images' does not allow it" in paddock.stack("shop")["reason"]


def test_a_shorter_max_ttl_holds_for_a_child_whose_spec_still_asks_for_more(paddock):
    paddock.apply({SHOP: shop(max_ttl="5h"), KID: {"parent": "shop", "ttl": "5h"}})

    paddock.apply({SHOP: shop(max_ttl="1s")}, status=None)

    paddock.wait_for_phase("kid", "expired")


def test_what_was_withdrawn_while_the_host_was_down_is_never_started(paddock):
    starts = {"command": 'echo "[$KEY]" >>/state/starts; exec sleep infinity'}
    kid = {"parent": "shop", "secrets": {"KEY": "host"}, "services": {"api": starts}}
    paddock.apply({SHOP: shop(secrets=["KEY"]), KID: kid})
    paddock.run("shutdown")
    paddock.daemon.wait()
    paddock.repo.merge({SHOP: shop()})

    paddock.start().sync(status=None)

    assert paddock.shell("kid", "cat /state/starts") == f"[{VALUE}]\n[]\n"
    assert paddock.actions("kid")[2] == "restrict started"


def test_a_withdrawal_needs_neither_the_trail_nor_after_a_kill_the_remote(paddock):
    paddock.apply({SHOP: shop(secrets=["KEY"]), KID: ASKS})
    lock = paddock.data / f"repo.git/refs/heads/{paddock.audit_branch}.lock"
    lock.touch()

    paddock.repo.merge({SHOP: shop()})
    wait_until(lambda: holders(paddock) == copies(paddock) == [], "the secret is gone")

    paddock.kill()
    paddock.repo.remote.rename(paddock.directory / "away")
    paddock.start().sync(status=None)
    assert paddock.pids("kid")["api"] and holders(paddock) == []


def test_a_github_permission_goes_from_a_child_whose_spec_still_asks_for_it(github, make_paddock):
    paddock = make_paddock(**github.host_file()).start()
    paddock.apply({SHOP: shop(github={"contents": "write"}),
                   KID: {"parent": "shop", "github": {"contents": "write"}}})
    token = github.app.tokens[paddock.shell("kid", "cat /run/paddock/github.token")]

    paddock.apply({SHOP: shop()}, status=1)

    wait_until(lambda: not token.works, "the token is revoked")
    paddock.exec("kid", "test", "!", "-e", "/run/paddock/github.token")


def test_a_parent_that_loses_its_port_to_a_rival_still_withdraws(paddock):
    with socket.create_server(("127.0.0.1", 0)) as probe:
        site = {"api": web(publish=probe.getsockname()[1])}
    paddock.apply({SHOP: shop(site, secrets=["KEY"]), KID: ASKS, "stacks/blog.yaml": shop()})
    assert holders(paddock)

    paddock.apply({"stacks/blog.yaml": {"services": site}, SHOP: shop(site)}, status=1)

    assert holders(paddock) == []


def test_a_parent_that_is_renamed_withdraws_from_a_child_that_names_the_old_one(paddock):
    paddock.apply({SHOP: shop(secrets=["KEY"]), KID: ASKS})
    renamed = {**shop(secrets=["KEY"]), "renamed_from": "shop"}

    paddock.apply({SHOP: None, "stacks/store.yaml": renamed}, status=1)
    assert holders(paddock)
    paddock.apply({"stacks/store.yaml": {**renamed, "children": {}}}, status=1)
    assert holders(paddock) == []


def test_the_preview_of_a_held_parent_runs_on_without_its_secret(paddock):
    paddock.apply({SHOP: shop(secrets=["KEY"]), "stacks/blog.yaml": shop()})
    push_preview(paddock, {**shop(), "secrets": {"KEY": "host"}})
    paddock.sync()
    assert holders(paddock)

    paddock.apply({SHOP: None, "stacks/blog.yaml": None}, status=1)

    assert holders(paddock) == [] and paddock.pids(PREVIEW)["api"]


def test_a_failed_builds_caps_never_reach_the_release_that_runs(paddock, outside):
    big = {"command": ["python3", "-c", "import time; held = b'x' * (48 << 20); time.sleep(9999)"]}
    good = {"source": "app", "services": {"api": big}, "capacity": {"memory": "256M"}}
    paddock.apply({SHOP: good, "app/code": ""})
    wait_until(lambda: paddock.stack("shop")["capacity"]["memory"]["used"] > 48 << 20, "it is big")
    pids = paddock.pids("shop")

    paddock.apply({SHOP: {**good, "capacity": {"memory": "24M"}, "egress": [outside],
                          "build": {"command": "false"}}}, status=1)

    assert paddock.pids("shop") == pids


def test_reverting_a_new_secret_during_the_build_stops_nothing(paddock):
    good = {"source": "app", "services": {"api": idle()}}
    paddock.apply({SHOP: good, "app/code": ""})
    pids = paddock.pids("shop")
    paddock.repo.merge({SHOP: {**good, "secrets": {"KEY": "host"},
                               "build": {"command": "sleep infinity"}}})
    wait_until(lambda: "build" in (paddock.stack("shop")["activity"] or ""), "it builds")

    paddock.apply({SHOP: good})

    assert paddock.pids("shop") == pids


def test_egress_is_closed_before_a_stack_is_asked_to_stop(paddock, outside):
    # systemd also signals a process that the handler starts, so that must ignore it.
    script = f"late() {{ trap '' TERM; ({ask_proxy(outside)}) >/state/late; exit; }}; " \
             "trap late TERM; : >/tmp/armed; sleep infinity & wait"
    api = {"command": ["bash", "-c", script], "ready": {"command": "test -e /tmp/armed"}}
    paddock.apply({SHOP: shop(secrets=["KEY"], egress=[outside]),
                   KID: {**ASKS, "egress": [outside], "services": {"api": api}}})

    paddock.apply({SHOP: shop()}, status=1)

    assert " 200 " not in paddock.shell("kid", "cat /state/late")


def test_a_command_loses_a_failed_updates_secret_even_if_its_name_stays(paddock, spawn):
    paddock.declare("shop", {"api": idle()}, secrets={"KEY": "generate"})
    paddock.failpoints.pause_at("converge.services-ready")
    paddock.repo.merge({SHOP: {"services": {"api": idle()}, "secrets": {"KEY": "host"},
                               "verify": {"never": "false"}}})
    paddock.failpoints.wait_for("converge.services-ready")
    spawn(paddock.argv("exec", "shop", "--", "sh", "-c", ": >/tmp/in; sleep infinity"),
          env=paddock.env)
    wait_until(lambda: paddock.shell("shop", "ls /tmp") == "in\n", "the command runs")

    paddock.failpoints.resume("converge.services-ready")
    paddock.sync(status=1)

    assert holders(paddock) == []


def test_a_rename_that_has_to_wait_keeps_nothing_that_the_new_spec_drops(paddock, outside):
    paddock.declare("shop", {"api": idle()}, secrets={"KEY": "host"}, egress=[outside])

    paddock.apply({SHOP: None, "stacks/typo.yaml": {"servcies": {}},
                   "stacks/store.yaml": {"renamed_from": "shop", "services": {"api": idle()}}},
                  status=1)

    assert paddock.pids("shop")["api"]
    expect_nothing_left(paddock, "shop", outside)


def test_no_command_begins_in_a_stack_that_is_still_stopping_with_a_secret(paddock):
    paddock.apply({SHOP: shop(secrets=["KEY"]), KID: ASKS})
    paddock.failpoints.pause_at("destroy.units-stopped")
    paddock.repo.merge({SHOP: shop()})
    paddock.failpoints.wait_for("destroy.units-stopped")

    refused = paddock.exec("kid", "cat", "/run/paddock/secrets/KEY", status=None)

    assert VALUE not in refused.stdout and "is being stopped" in refused.stderr
