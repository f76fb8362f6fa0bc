"""Secrets in Git, encrypted with the real age and bound to one stack and name."""
import base64
import os
import pty
import re
import subprocess
import termios

import yaml

from harness import idle, processes
from harness.api import User
from harness.applications import application
from harness.secret_values import encrypt, recipient, restarted, value_in
from harness.stack_files import shut_down

SERVICES = {"api": idle(), "other": idle(secrets=[])}
LIVE = "live $HOME %n 'x' 7f3a9c"


def stock_key(path):
    processes.run(["age-keygen", "-o", path])
    return processes.run(["age-keygen", "-y", path]).stdout.strip()


def stock_decrypt(line, key):
    return processes.run(["age", "-d", "-i", key], text=False,
                         input=base64.b64decode(line.rpartition(".")[2])).stdout.decode()


def stock_encrypt(text, public):
    done = processes.run(["age", "-r", public], input=text.encode(), text=False)
    return base64.b64encode(done.stdout).decode()


def test_anyone_can_encrypt_without_a_reconciler_and_stock_age_decrypts(make_paddock, scratch):
    nobody = User(make_paddock())
    first, second = stock_key(scratch / "first"), stock_key(scratch / "second")
    command = ["secret", "encrypt", "shop", "KEY", "--recipient", first]

    [line] = nobody.out(*command, "--recipient", second, input=LIVE + "\n").splitlines()

    label = line.rpartition(".")[0]
    for key in ("first", "second"):
        assert stock_decrypt(line, scratch / key) == \
            f"{label}\nstack shop\nsecret KEY\nchildren no\n{LIVE}"
    line = nobody.out(*command, "--children", input="two\nlines\n").strip()
    assert stock_decrypt(line, scratch / "first").endswith("children yes\ntwo\nlines\n")
    assert "is empty" in nobody.run(*command, input="\n", status=1).stderr
    private = (scratch / "first").read_text().split()[-1]
    assert private not in nobody.run(*command[:-1], private, input="x", status=2).stderr
    mistyped = first[:-1] + ("q" if first[-1] != "q" else "p")
    assert "checksum" in nobody.run(*command[:-1], mistyped, input="x", status=1).stderr


def test_a_terminal_does_not_show_the_value(make_paddock, scratch, cleanup):
    paddock, public = make_paddock(), stock_key(scratch / "key")
    keyboard, terminal = pty.openpty()
    cleanup.callback(os.close, keyboard)
    cleanup.callback(os.close, terminal)
    argv = paddock.argv("secret", "encrypt", "shop", "KEY", "--recipient", public)
    with processes.running(argv, stdin=terminal, stderr=terminal, stdout=subprocess.PIPE) as child:
        assert os.read(keyboard, 100) == b"value of KEY: "
        os.write(keyboard, b"typed\n")
        line = child.communicate()[0].decode().strip()
    assert os.read(keyboard, 100) == b"\r\n"
    assert stock_decrypt(line, scratch / "key").endswith("\ntyped")
    assert termios.tcgetattr(terminal)[3] & termios.ECHO


def test_validate_checks_the_shape_and_never_quotes_the_text(make_paddock, repo, scratch):
    paddock = make_paddock()
    line = paddock.run("secret", "encrypt", "shop", "KEY", "--recipient",
                       stock_key(scratch / "key"), input="x").stdout.strip()
    for secret, why in [({"age": line}, None), ({"age": line[:-3]}, "damaged"),
                        ({"age": "hunter2"}, "not a line from"), ({"hunter2": 1}, "only the key"),
                        ({"age": ["hunter2"]}, "only the key"), ("hunter2", "must be one of")]:
        repo.write({"stacks/shop.yaml": {"services": SERVICES, "secrets": {"KEY": secret}}})
        done = paddock.run("validate", status=int(bool(why)))
        said = done.stdout + done.stderr
        assert not why or (why in said and "stacks/shop.yaml:" in said and "hunter2" not in said)


def test_a_mount_must_name_a_secret_and_goes_with_it(make_paddock, repo):
    paddock = make_paddock()
    services = {"box": {"image": "busybox:1", "mounts": {"/run/secrets/key": "secrets/KEY"}}}
    repo.write({"stacks/shop.yaml": {"services": services, "secrets": {"KYE": "host"}}})
    assert "mounts secret 'KEY', which the stack" in paddock.run("validate", status=1).stderr

    repo.write({"stacks/shop.yaml": {"services": services, "secrets": {"KEY": "host"},
                                     "children": {}}, "stacks/kid.yaml": {"parent": "shop"}})
    assert paddock.run("validate", "--json").stdout.count("secrets/KEY") == 1


def test_a_value_reaches_its_users_and_survives_a_rollback_and_a_reboot(paddock, repo):
    paddock.declare("shop", SERVICES, secrets={"KEY": encrypt(paddock, "before")})
    pids = paddock.pids("shop")
    paddock.declare("shop", SERVICES, secrets={"KEY": encrypt(paddock, LIVE)})
    assert value_in(paddock, "shop") == LIVE and restarted(paddock, "shop", pids) == ["api"]
    [copy] = paddock.traces_of(LIVE)
    assert "/secrets/host/KEY." in copy and os.stat(copy).st_mode & 0o777 == 0o600
    assert LIVE not in repo.remote_git("log", "--all", "--patch")

    # The key is gone by the time of the rollback, and of the reboot.
    paddock.failpoints.pause_at("converge.services-ready")
    repo.merge({"stacks/shop.yaml": {"services": SERVICES, "verify": {"never": "false"},
                                     "secrets": {"KEY": encrypt(paddock, "refused")}}})
    paddock.failpoints.wait_for("converge.services-ready")
    assert value_in(paddock, "shop") == "refused"
    next(paddock.data.glob("keys/age/*.key")).unlink()
    paddock.failpoints.resume("converge.services-ready")
    paddock.sync(status=1)
    assert "rollback ok" in paddock.actions("shop") and value_in(paddock, "shop") == LIVE
    shut_down(paddock)
    paddock.start().sync(status=1)
    assert value_in(paddock, "shop") == LIVE and paddock.traces_of("refused") == []


def test_text_that_is_copied_edited_or_unbound_does_not_decrypt(paddock, scratch):
    public, stranger = recipient(paddock), stock_key(scratch / "stranger")
    own = encrypt(paddock, LIVE, "name")["age"]
    label, _, ciphertext = encrypt(paddock, LIVE, "edited")["age"].rpartition(".")
    damaged = base64.b64encode(base64.b64decode(ciphertext)[:-1]).decode()
    foreign = paddock.run("secret", "encrypt", "foreign", "OTHER", "--recipient", stranger,
                          input=LIVE).stdout.strip()
    cases = {
        "stack": ("KEY", own, "another stack than 'stack'"),
        "name": ("OTHER", own, "another name"),
        "unbound": ("KEY", f"{label}.{stock_encrypt(LIVE, public)}", "not made by"),
        "edited": ("KEY", f"{label}.{stranger}.{ciphertext}", "has been edited"),
        "damaged": ("KEY", f"{label}.{damaged}", "does not decrypt"),
        "foreign": ("OTHER", foreign, "does not have that key"),
    }

    paddock.apply({f"stacks/{stack}.yaml": {"services": SERVICES, "secrets": {name: {"age": line}}}
                   for stack, (name, line, _) in cases.items()}, status=1)

    for stack, (name, _, why) in cases.items():
        reason = paddock.stack(stack)["reason"]
        assert f"secret '{name}'" in reason and why in reason
    assert paddock.traces_of(LIVE) == []


def test_a_child_gets_only_what_is_encrypted_for_children_and_allowed(paddock, repo):
    live = encrypt(paddock, LIVE)
    trial = encrypt(paddock, "trial-7f3a", "shop", "KEY", "--children")

    def shop(**children):
        return {"services": SERVICES, "secrets": {"KEY": live}, "children": children}

    paddock.apply({"stacks/shop.yaml": shop(secrets=["KEY"], defaults={"secrets": {"KEY": trial}})})
    repo.git("switch", "-q", "-c", "preview/x")
    repo.merge({"stacks/shop.yaml": {**shop(), "env": {"CHANGED": "1"}}})
    repo.git("switch", "-q", "main")
    paddock.sync()
    paddock.run("fork", "pr-x-shop", "--name", "fork")
    assert [value_in(paddock, name) for name in ("shop", "pr-x-shop", "fork")] == [
        LIVE, "trial-7f3a", "trial-7f3a"]

    paddock.run("up", "-", "--name", "asks", status=1,
                input=yaml.safe_dump({"parent": "shop", "secrets": {"KEY": live}}))
    assert "without --children" in paddock.stack("asks")["reason"]
    paddock.run("service", "start", "asks", "api", status=1)
    assert len(paddock.traces_of(LIVE)) == 1

    paddock.apply({"stacks/shop.yaml": shop()}, status=None)
    assert value_in(paddock, "pr-x-shop") is None and paddock.traces_of("trial-7f3a") == []


def test_a_preview_of_source_alone_gets_the_line_for_children(make_paddock, scratch):
    api = application(scratch, "api")
    paddock = make_paddock(repos={"api": str(api.remote)}).start()
    live = {"KEY": encrypt(paddock, LIVE)}
    trial = {"KEY": encrypt(paddock, "trial", "shop", "KEY", "--children")}
    paddock.apply({
        "stacks/base.yaml": {"template": True, "source": {"repo": "api"}, "services": SERVICES,
                             "children": {"secrets": ["KEY"]}},
        "stacks/shop.yaml": {"extends": "base", "secrets": live,
                             "children": {"defaults": {"secrets": trial}}},
        "stacks/bare.yaml": {"extends": "base",
                             "secrets": {"KEY": encrypt(paddock, "bare-7f3a", "bare")}}})
    api.git("switch", "-q", "-c", "preview/x")
    api.merge({"index.html": "two"})

    paddock.sync(status=None)

    assert value_in(paddock, "pr-api-x-shop") == "trial"
    assert "'children.defaults'" in paddock.stack("pr-api-x-bare")["reason"]
    assert len(paddock.traces_of(LIVE)) == len(paddock.traces_of("bare-7f3a")) == 1


def test_a_name_opens_a_secret_only_on_the_main_branch(make_paddock):
    paddock = make_paddock(children={"max": 2}).start()
    spec = {"services": SERVICES, "secrets": {"KEY": encrypt(paddock, LIVE)}}
    paddock.apply({"stacks/shop.yaml": spec})
    paddock.apply({"stacks/shop.yaml": None, "stacks/store.yaml": {**spec, "renamed_from": "shop"},
                   "stacks/farm.yaml": {"services": SERVICES, "slices": 2, "secrets": {
                       "KEY": encrypt(paddock, "sliced", "farm", "KEY", "--children")}}})
    assert [value_in(paddock, name) for name in ("store", "farm-2")] == [LIVE, "sliced"]

    refusal = paddock.run("up", "-", "--name", "shop", input=yaml.safe_dump(spec), status=1).stderr
    paddock.repo.git("switch", "-q", "-c", "preview/x")
    paddock.apply({"stacks/new.yaml": {**spec, "secrets": {"KEY": encrypt(paddock, LIVE, "new")}}})

    assert "a secret of the host" in refusal and value_in(paddock, "pr-x-new") is None
    assert len(paddock.traces_of(LIVE)) == 1


def test_age_runs_without_root_and_with_no_secret_in_sight(make_paddock, scratch):
    seen, program = scratch / "seen", scratch / "bin/age"
    seen.touch()
    seen.chmod(0o666)
    program.parent.mkdir()
    program.write_text(f'#!/bin/sh\necho "$(id -u) $* $(env)" >>{seen}\nexec /usr/bin/age "$@"\n')
    program.chmod(0o755)
    paddock = make_paddock()
    paddock.env.update(PATH=f"{program.parent}:{paddock.env['PATH']}", TOKEN="of-root")

    paddock.start().declare("shop", SERVICES, secrets={"KEY": encrypt(paddock, LIVE)})

    calls = re.findall(r"^(\d+) --(\w+)", seen.read_text(), re.MULTILINE)
    assert [mode for user, mode in calls if user != "0"] == ["encrypt", "decrypt"]
    assert not any(text in seen.read_text() for text in (LIVE, "AGE-SECRET-KEY", "of-root"))
