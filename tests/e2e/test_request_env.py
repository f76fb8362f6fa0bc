"""A request's `env` values stay on the host, and the audit trail has only their digests."""
import hashlib
import json
import re
import subprocess

import pytest
import yaml

from harness import idle, wait_until
from harness.aftermath import expect_sound_trail, kill_host
from harness.forge import missing
from test_upgrade import RELEASED, run_with

SPEC = """
parent: staging
name: try
x-shared: &shared {MERGED: hush-merged}
env: {<<: *shared, API_KEY: hush-stack, MODE: null, URL: "hush-${TOKEN}"}
build: {command: echo "$NPM" >built, env: [NPM=hush-build]}
services:
  w: {x-note: &text hush-anchored, env: [LISTED=hush-a=b, EMPTY=]}
  site: {type: static, port: 8000}
  extra:
    command: [sleep, infinity]
    source: app
    env: {ANCHORED: *text}
    build: {command: echo "$OWN" >built, env: {OWN: hush-own}}
verify: {sound: test ! -e /state/broken}
"""


def staging(**children):
    return {"source": "app", "services": {"w": idle()}, "secrets": {"TOKEN": "generate"},
            "env": {"INHERITED": "in-git", "MODE": "staging"}, "children": children}


@pytest.fixture
def host(paddock):
    paddock.apply({"app/file": "", "stacks/staging.yaml": staging()})
    return paddock


def up(host, name, **env):
    host.run("up", "-", "--parent", "staging", "--name", name, input=yaml.safe_dump({"env": env}))


def pushed(host):
    """Every object that the remote has."""
    host.sync(status=None)
    return subprocess.run(["git", "-C", host.repo.remote, "cat-file", "--batch-all-objects",
                           "--batch"], capture_output=True, check=True).stdout.decode("latin-1")


def in_trail(host, path):
    host.sync(status=None)
    return json.loads(host.repo.remote_git("show", f"{host.audit_branch}:{path}"))


def stored(host):
    return sorted((host.data / "request-env").glob("*"))


def expect_values(host):
    def seen(service, script):
        return host.exec("try", "sh", "-c", script, service=service).stdout.split()

    assert seen("w", 'echo $API_KEY $MERGED $LISTED ${EMPTY-unset} ${MODE-unset} $INHERITED; '
                     'cat built; test "$URL" = "hush-$TOKEN"') == [
        "hush-stack", "hush-merged", "hush-a=b", "unset", "in-git", "hush-build"]
    assert seen("extra", "echo $ANCHORED; cat built") == ["hush-anchored", "hush-own"]


def test_no_value_is_pushed_and_all_outlast_a_kill_and_a_reboot(host):
    host.run("up", "-", input=SPEC)
    expect_values(host)
    (file,) = stored(host)
    assert (file.stat().st_mode & 0o777, file.parent.stat().st_mode & 0o777) == (0o600, 0o700)
    env = in_trail(host, "stacks/try.json")["release"]["spec"]["env"]
    assert env["INHERITED"] == "in-git" and re.fullmatch("sha256:[0-9a-f]{64}", env["API_KEY"])
    assert in_trail(host, "requests/try.yaml")["env"]["API_KEY"] == env["API_KEY"]

    pids, actions = host.pids("try"), host.actions("try")
    host.kill()
    host.start().sync()
    assert (host.pids("try"), host.actions("try")) == (pids, actions)

    host.stop()
    kill_host(host)
    host.start().sync()
    expect_values(host)

    host.run("down", "try")
    assert "hush" not in pushed(host) + host.log()
    assert stored(host) == []
    expect_sound_trail(host)


def test_a_digest_confirms_no_guess(host):
    up(host, "one", PIN="1234", SAME="1234")
    up(host, "two", PIN="1234", SAME="1234")

    digests = {digest for name in ("one", "two")
               for digest in in_trail(host, f"requests/{name}.yaml")["env"].values()}

    assert len(digests) == 4
    assert hashlib.sha256(b"1234").hexdigest() not in pushed(host)


def test_a_failed_update_and_a_tombstone_push_neither_values_nor_unsalted_digests(host):
    host.run("up", "-", input=SPEC)
    host.shell("try", "touch /state/broken")

    host.stop()
    host.configure(url="https://{service}--{stack}.example.test")
    host.start().sync(status=1)
    host.run("up", "-", "--name", "brief", "--ttl", "1s", "--no-wait", input=SPEC)
    host.wait_for_phase("brief", "expired")
    refused = host.http("/v1/stacks/try/record").json()["refusal"]["digest"]

    everything = pushed(host)
    assert re.search(r'"fallback": \{', everything)
    assert "hush" not in everything and refused not in everything
    assert in_trail(host, "stacks/brief.json")["phase"] == "expired"

    actions = host.actions("try")
    host.restart().sync(status=1)
    assert host.actions("try") == actions
    assert host.http("/v1/stacks/try/record").json()["refusal"]["digest"] == refused


def test_an_error_does_not_push_a_path_that_is_named_after_the_values(host):
    host.run("up", "-", input=SPEC)
    copies = host.data / "stacks" / host.stack("try")["incarnation"] / "built"
    names = [digest for path in [*copies.iterdir(), *(host.data / "builds").iterdir()]
             for digest in re.findall("[0-9a-f]{64}", path.name)]
    host.http("/v1/operations/%d" % host.http(
        "/v1/stacks/try/sessions", method="POST", body={"program": "true", "arguments": "0"}
    ).json()["operation"], method="POST", body={"error": f"cannot open 'src/{names[0]}'"})

    everything = pushed(host)
    assert "cannot open 'src/" in everything
    assert not [name for name in names if name in everything]


def test_the_values_are_on_the_disk_before_the_request_is_committed(host):
    (host.data / "request-env").write_text("in the way")

    refused = host.run("up", "-", "--no-wait", input=SPEC, status=1)

    assert "cannot keep the 'env' values" in refused.stderr
    assert host.actions("try") == []
    host.failpoints.crash_at("daemon.start-recorded")
    (host.data / "request-env").unlink()
    wait_until(lambda: host.daemon.poll() is not None, "the reconciler has died")
    host.start().sync()
    expect_values(host)


@pytest.mark.parametrize("damage", ["missing", "altered"])
def test_a_stack_whose_values_are_lost_fails_until_they_are_back(host, damage):
    host.run("up", "-", input=SPEC)
    (file,) = stored(host)
    contents, pids = file.read_text(), host.pids("try")
    host.stop()
    if damage == "missing":
        file.unlink()
    else:
        file.write_text(contents.replace("hush-stack", "other"))

    host.start().sync(status=1)

    assert (host.phase("staging"), host.phase("try")) == ("ready", "failed")
    assert f"values of its request are lost: '{file}'" in host.stack("try")["reason"]
    assert host.pids("try") == pids
    for command in (["exec", "try", "--", "true"], ["service", "restart", "try", "w"]):
        assert "are lost" in host.run(*command, status=None).stderr

    host.stop()
    kill_host(host)
    host.start().sync("--retry", status=1)
    assert "repair failed" in host.actions("try")
    assert not any(host.pids("try").values()) and "are lost" in host.stack("try")["reason"]

    host.stop()
    file.write_text(contents)
    host.start().sync()
    expect_values(host)
    assert "hush" not in pushed(host)


def test_a_stack_whose_values_are_lost_can_be_taken_down(host):
    up(host, "try", KEY="hush")
    host.stop()
    stored(host)[0].write_text("{")
    host.start().sync(status=1)

    host.run("down", "try")

    assert list(host.stacks()) == ["staging"] and stored(host) == []


def test_plain_values_of_the_released_version_move_into_the_store(make_paddock):
    if not RELEASED.exists():
        missing(f"there is no {RELEASED}")
    host = make_paddock()
    current = host.argv
    run_with(host, RELEASED)
    host.start().apply({"app/file": "", "stacks/staging.yaml": staging()})
    host.run("up", "-", input=SPEC)
    assert "hush-stack" in json.dumps(in_trail(host, "stacks/try.json"))

    host.stop()
    host.argv = current
    host.start().run("renew", "try")

    assert "hush" not in json.dumps(
        [in_trail(host, "stacks/try.json"), in_trail(host, "requests/try.yaml")])
    host.sync()
    pids = host.pids("try")
    host.restart().sync()
    assert host.pids("try") == pids
    expect_values(host)


def test_an_anchor_under_the_name_of_the_particulars_is_not_pushed_either(paddock):
    paddock.declare("base", {"w": idle()}, children={})

    paddock.run("up", "-", input="parent: base\nservices: {w: {x-request: &a hush, env: {K: *a}}}")

    paddock.sync()
    assert "hush" not in paddock.repo.remote_git("log", "-p", paddock.audit_branch)
