"""The host's keys for encrypted secrets: their rotation, their loss and their backup."""
import shutil
import subprocess

from harness import idle, processes, wait_until
from harness.secret_values import encrypt, recipient, restarted, value_in
from harness.stack_files import shut_down

SHOP = "stacks/shop.yaml"


def needs(paddock):
    return [(each["children"], each["key"]) for each in paddock.json("secret", "list")["secrets"]]


def test_a_rotation_restarts_nothing_and_retires_a_key_only_when_it_is_unused(paddock, repo):
    old = recipient(paddock)
    identity = processes.run(["age-keygen"]).stdout
    other_host = processes.run(["age-keygen", "-y"], input=identity).stdout.strip()
    live = encrypt(paddock, "live-7f3a", "shop", "KEY", "--recipient", other_host)["age"]
    trial = encrypt(paddock, "trial", "shop", "KEY", "--children")["age"]
    paddock.apply({SHOP: f"""# A comment.
services: {{api: {{command: sleep infinity}}}}
secrets: {{KEY: {{age: {live}}}}}
children: {{secrets: [KEY], defaults: {{secrets: {{KEY: {{age: "{trial}"}}}}}}}}
"""})
    pids = paddock.pids("shop")

    new = paddock.run("secret", "rotate").stdout.strip()

    assert old != new == recipient(paddock.restart())
    assert needs(paddock) == [(False, "old"), (True, "old")]
    paddock.run("up", "--parent", "shop", "--name", "kid")
    assert value_in(paddock, "kid") == "trial"
    assert "still needs an old key" in paddock.run("secret", "retire", status=1).stderr

    assert "re-encrypted 2 secrets" in paddock.run("secret", "reencrypt", SHOP).stdout
    text = repo.read(SHOP)
    assert text.startswith("# A comment.") and old not in text and other_host in text
    assert "no secret" in paddock.run("secret", "reencrypt", SHOP).stdout
    paddock.apply()
    assert restarted(paddock, "shop", pids) == []
    assert "stack 'kid' still needs" in paddock.run("secret", "retire", status=1).stderr
    paddock.run("down", "kid")
    assert needs(paddock) == [(False, "current"), (True, "current")]
    assert paddock.json("secret", "retire") == {"retired": [old]}

    [key] = paddock.data.glob("keys/age/*")
    assert new in key.name and key.stat().st_mode & 0o777 == 0o600
    assert paddock.traces_of(key.read_text().split()[-1]) == [str(key)]
    paddock.apply({SHOP: text + "env: {CHANGED: yes}\n"})
    assert value_in(paddock, "shop") == "live-7f3a"
    trail = repo.remote_git("log", paddock.audit_branch)
    assert all(text in trail for text in (f"is now {new}", "re-encrypt", f"retire the key {old}"))


def test_nobody_gets_a_value_by_adding_their_key_to_a_line_that_is_re_encrypted(paddock, repo):
    label, _, ciphertext = encrypt(paddock, "live")["age"].rpartition(".")
    added = processes.run(["age-keygen", "-y"], input=processes.run(["age-keygen"]).stdout).stdout
    text = f"\nsecrets: {{KEY: {{age: {label}.{added.strip()}.{ciphertext}}}}}\n"
    repo.write({SHOP: text})
    paddock.run("secret", "rotate")

    refusal = paddock.run("secret", "reencrypt", SHOP, status=1).stderr

    assert f"{SHOP}:2" in refusal and "has been edited" in refusal and repo.read(SHOP) == text


def test_a_lost_key_is_not_replaced_unasked(paddock):
    old = recipient(paddock)
    shutil.rmtree(paddock.data / "keys/age")

    for command in ("recipient", "retire"):
        assert "is missing" in paddock.run("secret", command, status=1).stderr

    assert not (paddock.data / "keys/age").exists()
    assert old != paddock.run("secret", "rotate").stdout.strip() == recipient(paddock)


def test_the_keys_come_back_with_the_hosts_backup(make_paddock, restic):
    paddock = make_paddock(backup=restic.config).start()
    secret = encrypt(paddock, "kept")
    current = paddock.run("secret", "rotate").stdout.strip()
    paddock.run("backup", "run", "--host")
    shut_down(paddock)
    shutil.rmtree(paddock.data)

    paddock.run("backup", "restore", "--host", "--config", paddock.config_file)

    paddock.start().declare("shop", {"api": idle()}, secrets={"KEY": secret})
    assert value_in(paddock, "shop") == "kept" and recipient(paddock) == current


def test_the_reconciler_goes_on_while_a_key_is_made(make_paddock, scratch, spawn):
    gate, program = scratch / "gate", scratch / "bin/age-keygen"
    gate.mkdir()
    gate.chmod(0o777)
    program.parent.mkdir()
    program.write_text(f"#!/bin/sh\ntouch {gate}/$$\n"
                       f"until test -e {gate}/open; do sleep 0.05; done\n"
                       'exec /usr/bin/age-keygen "$@"\n')
    program.chmod(0o755)
    paddock = make_paddock()
    paddock.env["PATH"] = f"{program.parent}:{paddock.env['PATH']}"
    paddock.start()
    calls = [spawn(paddock.argv("secret", "recipient"), env=paddock.env, stdout=subprocess.PIPE,
                   text=True) for _ in range(2)]
    wait_until(lambda: len(list(gate.iterdir())) == 2, "both calls are under way")

    (gate / "open").touch()

    assert {call.communicate()[0].strip() for call in calls} == {recipient(paddock)}
    assert len(list(paddock.data.glob("keys/age/*"))) == 1
