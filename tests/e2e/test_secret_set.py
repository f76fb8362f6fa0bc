"""`paddock secret set` writes a host secret, and restarts only what uses it."""
import hashlib
import subprocess

import pytest

from harness import idle, wait_until
from harness.aftermath import expect_sound_trail
from harness.secret_values import restarted, value_in

SERVICES = {"api": idle(), "other": idle(secrets=[])}


@pytest.fixture
def vault(scratch):
    return scratch / "etc/vault"


@pytest.fixture
def paddock(make_paddock, vault):
    return make_paddock(secrets_dir=str(vault)).start()


def put(paddock, value, *arguments, **options):
    return paddock.run("secret", "set", *(arguments or ("shop", "KEY")), input=value, **options)


def test_a_new_value_restarts_only_its_users_and_stays_off_the_trail(paddock, repo, vault):
    assert "no stack reads it yet" in put(paddock, "first-7f3a\n").stdout
    assert [path.stat().st_mode & 0o777
            for path in (vault.parent, vault, vault / "shop", vault / "shop/KEY")
            ] == [0o755, 0o700, 0o700, 0o600]
    job = {"type": "job", "command": "echo ran >>/state/runs"}
    paddock.declare("shop", {**SERVICES, "job": job}, secrets={"KEY": "host"})
    assert value_in(paddock, "shop") == "first-7f3a"
    pids = paddock.pids("shop")

    put(paddock, "first-7f3a")
    (vault / "shop/KEY").write_text("edited")
    paddock.sync()
    assert restarted(paddock, "shop", pids) == []

    put(paddock, "edited")
    assert value_in(paddock, "shop") == "edited"
    assert "stack shop has the new value" in put(paddock, "second-7f3a\n").stdout
    assert value_in(paddock, "shop") == "second-7f3a"
    assert restarted(paddock, "shop", pids) == ["api"]
    assert paddock.shell("shop", "cat /state/runs") == "ran\n"

    pids = paddock.pids("shop")
    paddock.restart().declare("shop", {**SERVICES, "job": job}, secrets={"KEY": "host"},
                              verify={"fine": "true"})
    assert restarted(paddock, "shop", pids) == []
    assert paddock.actions().count("secret ok") == 4
    trail = repo.remote_git("log", "--all", "--patch") + paddock.log()
    assert "set secret 'KEY' of stack 'shop'" in trail and "-7f3a" not in trail
    assert hashlib.sha256(b"second-7f3a").hexdigest()[:12] not in trail
    assert paddock.traces_of("first-7f3a") == []


def test_a_stack_that_failed_for_lack_of_a_secret_starts_once_it_is_set(paddock):
    paddock.declare("shop", SERVICES, secrets={"KEY": "host", "MAIL": "host"}, status=1)
    put(paddock, "key")
    put(paddock, "mail", "shop", "MAIL")
    paddock.wait_for_phase("shop", "ready")

    paddock.declare("shop", SERVICES, secrets={"KEY": "host", "MAIL": "host", "NEW": "host"},
                    status=1)
    wait_until(lambda: paddock.sync(status=1) and "rollback ok" in paddock.actions("shop"),
               "the update is given up")
    put(paddock, "new", "shop", "NEW")
    paddock.sync()
    assert value_in(paddock, "shop", "NEW") == "new"


def test_a_new_value_repeats_a_job_that_failed_and_not_one_that_was_interrupted(paddock, repo):
    job = {"type": "job", "command": "echo ran with $KEY; test $KEY != bad && sleep infinity"}
    put(paddock, "bad")
    paddock.declare("shop", {"migrate": job}, secrets={"KEY": "host"}, status=1)
    put(paddock, "good")
    paddock.wait_for_log("shop", "ran with good")
    paddock.run("service", "stop", "shop", "migrate")
    paddock.declare("shop", {"migrate": job, "api": idle()}, secrets={"KEY": "host"}, status=1)
    failures = paddock.actions("shop").count("provision failed")

    put(paddock, "better")

    wait_until(lambda: paddock.actions("shop").count("provision failed") > failures, "a retry")
    assert "was interrupted" in paddock.stack("shop")["reason"]
    assert "better" not in paddock.run("logs", "shop").stdout


def test_children_share_a_value_of_their_own_and_an_optional_one_may_be_empty(paddock):
    optional = {"secrets": {"KEY": "optional"}}
    paddock.apply({
        "stacks/shop.yaml": {"services": SERVICES, "children": {"secrets": ["KEY"]}, **optional},
        "stacks/kid.yaml": {"parent": "shop", "slices": 2, **optional}})
    pids = paddock.pids("shop")

    reply = paddock.json("secret", "set", "shop", "KEY", "--children", input="trial")
    assert reply["refreshed"] == ["kid-1", "kid-2"]
    assert [value_in(paddock, name) for name in ("shop", "kid-1", "kid-2")] == [
        None, "trial", "trial"]
    assert restarted(paddock, "shop", pids) == []
    put(paddock, "")
    assert value_in(paddock, "shop") == "" and restarted(paddock, "shop", pids) == ["api"]


def test_a_sleeping_stack_gets_the_value_when_it_wakes(paddock):
    put(paddock, "old")
    paddock.declare("shop", {"api": idle(command="echo $KEY >>/state/seen; exec sleep infinity")},
                    secrets={"KEY": "host"}, sleep="1s")
    paddock.wait_for_phase("shop", "sleeping")
    put(paddock, "new")
    assert paddock.phase("shop") == "sleeping"
    assert paddock.shell("shop", "cat /state/seen").split() == ["old", "new"]


def test_a_value_that_breaks_a_service_is_reported_and_can_be_corrected(paddock):
    put(paddock, "good")
    paddock.declare("shop", {"api": idle(command="test $KEY = good && exec sleep infinity")},
                    secrets={"KEY": "host"})
    for _ in range(2):
        assert "stored, but not in use by stack 'shop'" in put(paddock, "bad", status=1).stderr
    put(paddock, "good")
    paddock.sync()
    assert value_in(paddock, "shop") == "good"


def test_bad_input_is_refused_and_writes_nothing(paddock, vault):
    for value, arguments, status, why in [
        ("hidden", ("../etc", "KEY"), 1, "name"),
        ("hidden", ("shop", "../KEY"), 1, "name"),
        ("hidden", ("shop", "PORT"), 1, "reserved"),
        ("", ("shop", "KEY=hidden"), 2, "standard input"),
        ("", ("shop", "KEY", "hidden"), 2, "standard input"),
        ("\n", (), 1, "is empty"),
        ("hidden\0", (), 1, "NUL"),
        ("hidden" * 11000, (), 1, "larger"),
    ]:
        refusal = put(paddock, value, *arguments, status=status).stderr
        assert why in refusal and "hidden" not in refusal
    for stack, name in [("..", "KEY"), ("shop", "a/b")]:
        reply = paddock.http("/v1/secrets", method="POST",
                             body={"stack": stack, "name": name, "value": "hidden"})
        assert reply.status == 409 and "valid" in reply.text
    key = paddock.key("agent", "--parent", "shop")
    put(paddock, "hidden", env={**paddock.env, "PADDOCK_API_KEY": key}, status=1)
    assert not vault.exists()


@pytest.mark.parametrize("point", ["trail.ref-moved", "secrets.root-made"])
def test_a_kill_while_a_secret_is_set_converges(paddock, point):
    """The first kills the reconciler before the file is written, and the second the executor."""
    put(paddock, "old")
    paddock.declare("shop", SERVICES, secrets={"KEY": "host"})
    pids = paddock.pids("shop")
    paddock.failpoints.crash_at(point)

    put(paddock, "new", status=1)

    if point == "trail.ref-moved":
        paddock.daemon.wait()
        paddock.start().sync()
        assert "secret interrupted" in paddock.actions() and value_in(paddock, "shop") == "old"
        put(paddock, "new")
    paddock.sync()
    assert value_in(paddock, "shop") == "new" and restarted(paddock, "shop", pids) == ["api"]
    expect_sound_trail(paddock)


def test_a_command_that_was_cut_short_after_writing_the_file_can_be_repeated(
        paddock, vault, spawn):
    put(paddock, "old")
    paddock.declare("shop", SERVICES, secrets={"KEY": "host"})
    paddock.failpoints.pause_at("secrets.root-made")
    spawn(paddock.argv("service", "restart", "shop", "other"), env=paddock.env)
    paddock.failpoints.wait_for("secrets.root-made")
    command = spawn(paddock.argv("secret", "set", "shop", "KEY"), env=paddock.env,
                    stdin=subprocess.PIPE)
    command.stdin.write(b"new")
    command.stdin.close()
    wait_until(lambda: (vault / "shop/KEY").read_text() == "new", "it waits for the busy stack")
    paddock.kill()
    paddock.failpoints.resume("secrets.root-made")
    # This gives the stack a copy of the new value, while `api` goes on with the old one.
    paddock.start().run("service", "restart", "shop", "other")

    put(paddock, "new")

    assert value_in(paddock, "shop") == "new"
    paddock.sync()
    assert "secret interrupted" in paddock.actions()
    pids = paddock.pids("shop")
    put(paddock.restart(), "new")
    assert restarted(paddock, "shop", pids) == []


def test_a_stack_that_lacks_a_value_names_the_command_that_gives_it(paddock):
    paddock.declare("shop", SERVICES, 1, secrets={"KEY": "host"}, children={"secrets": ["KEY"]})
    assert "'paddock secret set shop KEY'" in paddock.stack("shop")["reason"]
    put(paddock, "own")
    paddock.apply({"stacks/kid.yaml": {"parent": "shop", "secrets": {"KEY": "host"}}}, status=1)
    assert "'paddock secret set shop KEY --children'" in paddock.stack("kid")["reason"]
    put(paddock, "theirs", "shop", "KEY", "--children")
    paddock.sync()
    assert [value_in(paddock, stack) for stack in ("shop", "kid")] == ["own", "theirs"]
