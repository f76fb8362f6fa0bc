"""Secrets reach their stack, and nothing else."""
import pytest

from harness import idle, processes, store, web

KINDS = {"SESSION": "generate", "PASSWORD": "state", "SIGNING": "jwt", "PAYMENTS": "host"}
PAYMENTS = "pay $HOME %n 'live' 7f3a9c"


@pytest.fixture
def vault(scratch):
    return scratch / "vault"


@pytest.fixture
def paddock(make_paddock, vault):
    return make_paddock(secrets_dir=str(vault)).start()


def put(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)


def files_of(paddock, stack):
    script = 'cd /run/paddock/secrets; for f in $(ls); do printf "%s=" $f; cat $f; ' \
             'printf "\\0"; done'
    return pairs(paddock.shell(stack, script))


def pairs(text):
    return dict(item.split("=", 1) for item in text.split("\0") if item)


def environment_of(paddock, stack, service):
    return pairs(processes.read(paddock.pids(stack)[service][0], "environ"))


def test_every_kind_reaches_every_command_and_nothing_else(paddock, repo, vault):
    put(vault / "shop/PAYMENTS", PAYMENTS + "\n")
    paddock.declare("shop", {
        "db": store(init="env -0 >/state/init", ready={"command": "env -0 >/state/ready"}),
        "migrate": {"type": "job", "command": "env -0 >/state/job"},
        "api": idle(),
    }, secrets=KINDS, env={"URL": "pg://app:${PASSWORD}@db/$${PASSWORD}"},
        verify={"seen": "env -0 >/state/check"})

    secrets = files_of(paddock, "shop")
    assert secrets.keys() == KINDS.keys() and len(set(secrets.values())) == 4
    assert secrets["PAYMENTS"] == PAYMENTS
    assert secrets["SIGNING"] == paddock.shell("shop", "cat /run/paddock/jwt.secret")
    assert secrets["SESSION"].isalnum() and secrets["PASSWORD"].isalnum()
    assert paddock.shell("shop", "stat -c '%a %U' /run/paddock/jwt.secret /run/paddock/secrets/*"
                         ).splitlines() == ["400 paddock"] * 5

    expected = {**secrets, "URL": f"pg://app:{secrets['PASSWORD']}@db/${{PASSWORD}}"}
    seen = [pairs(paddock.shell("shop", f"cat /state/{name}"))
            for name in ("init", "ready", "job", "check")]
    seen += [environment_of(paddock, "shop", "api"), pairs(paddock.shell("shop", "env -0"))]
    for environment in seen:
        assert expected.items() <= environment.items()

    paddock.run("token", "mint", "shop")
    paddock.sync()
    places = {
        "git": repo.remote_git("log", "--all", "--patch"),
        "units": paddock.host.systemctl("show", "--", *paddock.host.units()),
        "command lines": "".join(processes.read(pid, "cmdline") for pid in processes.pids()),
        "log": paddock.log(),
    }
    for command in (["status"], ["status", "shop"], ["plan"], ["validate"], ["audit", "log"]):
        for form in ([], ["--json"]):
            done = paddock.run(*command, *form)
            places[" ".join(command + form)] = done.stdout + done.stderr
    assert "PAYMENTS" in places["git"] and "shop:api" in places["units"]
    assert [(name, place) for name, value in secrets.items()
            for place, text in places.items() if value in text] == []


def test_secrets_outlast_updates_until_they_are_removed(paddock):
    paddock.declare("shop", {"api": idle()}, secrets={"OLD": "generate", "KEPT": "generate"})
    before = files_of(paddock, "shop")

    paddock.declare("shop", {"api": idle()}, secrets={"KEPT": "generate"},
                    verify={"never": "false"}, status=1)
    assert files_of(paddock, "shop") == before
    assert before.items() <= environment_of(paddock, "shop", "api").items()

    paddock.declare("shop", {"api": idle()}, secrets={"KEPT": "generate", "NEW": "generate"})
    after = files_of(paddock, "shop")
    assert after.keys() == {"KEPT", "NEW"} and after["KEPT"] == before["KEPT"]
    environment = environment_of(paddock, "shop", "api")
    assert after.items() <= environment.items() and "OLD" not in environment


def test_a_host_secret_is_awaited_reread_and_held(paddock, vault):
    path = vault / "shop/KEY"
    paddock.declare("shop", {"api": idle()}, secrets={"KEY": "host"}, status=1)
    assert str(path) in paddock.stack("shop")["reason"]
    put(path, "first\r\n")
    paddock.wait_for_phase("shop", "ready")
    assert environment_of(paddock, "shop", "api")["KEY"] == "first"

    put(path, "two\nlines\n")
    paddock.run("service", "restart", "shop", "api")
    assert environment_of(paddock, "shop", "api")["KEY"] == "two\nlines\n"

    path.unlink()
    paddock.run("shutdown")
    paddock.daemon.wait()
    paddock.start().sync()
    assert environment_of(paddock, "shop", "api")["KEY"] == "two\nlines\n"


@pytest.mark.parametrize("contents, why", [
    ("\n", "is empty"), ("hidden\0", "NUL"), ("hidden" * 11000, "large")],
    ids=["empty", "nul", "large"])
def test_an_unfit_host_secret_is_refused_without_being_quoted(paddock, vault, contents, why):
    put(vault / "shop/KEY", contents)
    paddock.declare("shop", {"api": idle()}, secrets={"KEY": "host"}, status=1)
    reason = paddock.stack("shop")["reason"]
    assert why in reason and str(vault / "shop/KEY") in reason and "hidden" not in reason


def test_a_child_shares_only_the_secrets_that_belong_to_cloned_state(paddock, vault):
    put(vault / "shop/PAYMENTS", "live")
    put(vault / "shop/children/PAYMENTS", "trial")
    paddock.declare("shop", {"api": idle()}, secrets=KINDS,
                    children={"state": True, "secrets": ["PAYMENTS"]})
    paddock.apply({
        "stacks/asks.yaml": {"parent": "shop", "slices": 2, "secrets": {"PAYMENTS": "host"}},
        "stacks/plain.yaml": {"parent": "shop"},
    })
    parent, asks, plain = (files_of(paddock, name) for name in ("shop", "asks-2", "plain"))
    assert asks["PAYMENTS"] == "trial" and "PAYMENTS" not in plain
    for child in (asks, plain):
        assert [name for name in child if child[name] == parent[name]] == ["PASSWORD"]


def test_a_service_has_only_the_secrets_that_it_lists(paddock):
    def declare(**secrets):
        paddock.declare("shop", {"api": idle(secrets=["SESSION"]), "all": idle(),
                                 "none": idle(secrets=[])},
                        secrets={"SESSION": "generate", **secrets})
        return paddock.pids("shop")

    def names(service):
        return paddock.shell("shop", "echo ${SESSION:+session} ${MAIL:+mail}", service=service)

    before, after = declare(), declare(MAIL="generate")
    assert [names(name).split() for name in ("api", "all", "none")] == [
        ["session"], ["session", "mail"], []]
    assert [name for name in after if after[name] != before[name]] == ["all"]


def test_paddocks_own_variables_can_be_used_in_env(paddock):
    env = {"ROOT": "${PADDOCK_URL_MY_API}/app", "WHO": "${PADDOCK_STACK}/${PADDOCK_SERVICE}"}
    paddock.declare("shop", {"my-api": web(env={"TEXT": "${PORT} $${PORT}"}, deploy="overlap")},
                    env=env)
    [pid] = paddock.pids("shop")["my-api"]
    found = dict(item.split("=", 1) for item in processes.read(pid, "environ").split("\0")[:-1])

    assert found["ROOT"] == paddock.url("shop", "my-api") + "/app"
    assert found["WHO"] == "shop/my-api"
    assert paddock.get("shop", "my-api") == found["PORT"] + " ${PORT}"


def test_a_reference_to_port_agrees_with_the_variable(paddock):
    paddock.declare("shop", {"own": idle(env={"PORT": "3000"}), "plain": idle(),
                             "api": web(env={"PORT": "${PORT}"})}, env={"BIND": ":${PORT}"})
    for service in ("own", "plain", "api"):
        port, bind = paddock.shell("shop", "echo :$PORT $BIND", service=service).split()
        assert port == bind


@pytest.mark.parametrize("name, why", [
    ("PADDOCK_URL_API", "Paddock's variables cannot be used in a build's env"),
    ("PORT", "Paddock's variables cannot be used in a build's env"),
    ("TOKEN", "the build's 'secrets' does not list it")])
def test_a_builds_env_can_refer_to_nothing(paddock, name, why):
    paddock.declare("shop", {"api": web()}, status=1, source="app",
                    build={"command": "true", "env": {"U": "${%s}" % name}})
    assert any(why in error["message"] for error in paddock.status()["errors"])


@pytest.mark.parametrize("of_stack", [False, True])
def test_a_variable_cannot_use_a_secret_that_its_service_does_not_list(paddock, of_stack):
    env = {"env": {"DSN": "db:${PASSWORD}"}}
    paddock.declare("shop", {"api": idle(secrets=[], **({} if of_stack else env))}, status=1,
                    secrets={"PASSWORD": "generate"}, **(env if of_stack else {}))
    assert [error["message"] for error in paddock.status()["errors"]] == [
        "service 'api' does not list secret 'PASSWORD', which its variable 'DSN' uses"]
