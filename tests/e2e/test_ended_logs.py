"""The logs of a stack can be read for `keep_logs` after its end, by those who could before."""
from harness import wait_until
from harness.api import User

# Each life of a stack prints a word of its own.
TALKER = {"api": {"command": "echo said-$WORD; exec sleep infinity"}}


def up(paddock, user, word, *options):
    spec = paddock.directory / "spec.yaml"
    spec.write_text(f"env: {{WORD: {word}}}")
    spec.chmod(0o644)
    user.run("up", spec, "--parent", "staging", "--name", "mine", *options)
    paddock.wait_for_log("mine", f"said-{word}")


def test_a_removed_stacks_logs_outlast_a_restart_until_keep_logs_is_over(paddock):
    paddock.declare("shop", TALKER, env={"WORD": "first"})
    paddock.wait_for_log("shop", "said-first")
    before = paddock.logs("shop")
    paddock.apply({"stacks/shop.yaml": None})
    assert paddock.logs("shop") == paddock.logs("shop", "api", "-f") == before
    assert "its services are: api" in paddock.run("logs", "shop", "db", status=1).stderr
    assert "no logs of one are kept" in paddock.run("logs", "blog", status=1).stderr
    paddock.kill()
    assert paddock.logs("shop") == before
    paddock.start().run("erase", "shop")
    assert paddock.logs("shop") == before

    paddock.configure(keep_logs="1s")
    paddock.restart()
    wait_until(lambda: "no logs of it are kept: 'keep_logs' is 1s" in
               paddock.run("logs", "shop", status=None).stderr, "the time is over")
    paddock.stop()
    assert "no logs of it" in paddock.run("logs", "shop", status=1).stderr

    paddock.start().declare("blog", TALKER, env={"WORD": "second"})
    paddock.apply({"stacks/blog.yaml": None})
    assert not (paddock.data / "ended/shop.json").exists()


def test_only_its_own_key_reads_them_and_a_new_owner_of_the_name_does_not(paddock):
    paddock.declare("staging", TALKER, env={"WORD": "parent"}, children={"max": 2})
    first, second = (User(paddock, PADDOCK_API_KEY=paddock.key(name, "--parent", "staging"))
                     for name in ("first", "second"))
    admin = User(paddock, PADDOCK_API_KEY=paddock.key("admin", "--admin"))
    up(paddock, first, "one")
    first.run("down", "mine")
    paddock.restart().sync()
    assert "said-one" in first.out("logs", "mine", "-f", "--grep", "one")
    assert first.out("logs", "mine") == admin.out("logs", "mine") == paddock.logs("mine")
    assert second.run("logs", "mine", status=1).stderr == \
        second.run("logs", "none", status=1).stderr.replace("none", "mine")
    first.run("status", "mine", status=1)

    up(paddock, second, "two")
    assert "said-one" not in second.out("logs", "mine") + paddock.logs("mine")
    assert "no logs" in first.run("logs", "mine", status=1).stderr
    second.run("down", "mine")
    assert second.out("logs", "mine").split("| ")[1:] == ["said-two\n"]
    first.run("logs", "mine", status=1)

    paddock.run("key", "revoke", "second")
    namesake = User(paddock, PADDOCK_API_KEY=paddock.key("second", "--parent", "staging"))
    namesake.run("logs", "mine", status=1)


def test_an_expired_stack_has_logs_unless_the_host_keeps_none(paddock):
    paddock.declare("staging", TALKER, env={"WORD": "parent"}, children={"max": 2})
    user = User(paddock, PADDOCK_API_KEY=paddock.key("agent", "--parent", "staging"))
    up(paddock, user, "brief", "--ttl", "3s")
    paddock.declare("demo", TALKER, env={"WORD": "demo"}, ttl="3s", status=None)
    paddock.wait_for_phase("demo", "expired")
    wait_until(lambda: paddock.phase("mine") in (None, "expired"), "the child has expired")
    assert "said-brief" in user.out("logs", "mine") and "said-demo" in paddock.logs("demo")

    paddock.configure(keep_logs="0s")
    paddock.restart().sync()
    for who, stack in [(user, "mine"), (paddock, "demo")]:
        assert "'keep_logs' is 0s" in who.run("logs", stack, status=1).stderr


def test_the_logs_of_a_preview_outlast_its_pull_request(github, make_paddock):
    paddock = make_paddock(**github.host_file()).start()
    paddock.repo.write({"app/file": "main"})
    paddock.declare("shop", TALKER, source="app", env={"WORD": "preview"}, children={"max": 2})
    number = github.open("change", {"app/file": "changed"})
    paddock.sync()
    (preview,) = set(paddock.stacks()) - {"shop"}
    paddock.wait_for_log(preview, "said-preview")
    github.close(number)
    paddock.sync()
    assert preview not in paddock.stacks() and "said-preview" in paddock.logs(preview)
