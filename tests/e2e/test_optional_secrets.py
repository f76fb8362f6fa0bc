"""An optional secret is a host secret whose file may be absent or empty."""
from harness import idle

SHOW = 'echo "${PROXY-unset}|$URL|$(ls /run/paddock/secrets)"'


def test_an_optional_secret_may_be_absent_empty_or_set(make_paddock, scratch):
    path = scratch / "vault/shop/PROXY"
    paddock = make_paddock(secrets_dir=str(scratch / "vault")).start()
    paddock.declare("shop", {"api": idle()}, secrets={"PROXY": "optional"},
                    env={"URL": "<${PROXY}>"})

    def after_restart():
        paddock.run("service", "restart", "shop", "api")
        return paddock.shell("shop", SHOW).strip()

    assert paddock.shell("shop", SHOW).strip() == "unset|<>|"
    path.parent.mkdir(parents=True)
    path.write_text("")
    assert after_restart() == "|<>|PROXY"
    path.write_text("squid\n")
    assert after_restart() == "squid|<squid>|PROXY"

    path.unlink()
    paddock.run("shutdown")
    paddock.daemon.wait()
    paddock.start().sync()
    assert paddock.shell("shop", SHOW).strip() == "squid|<squid>|PROXY"
    assert after_restart() == "unset|<>|"
    assert paddock.traces_of("squid") == []


def test_a_rollback_finds_the_value_of_a_secret_that_was_to_become_optional(make_paddock, scratch):
    paddock = make_paddock(secrets_dir=str(scratch / "vault")).start()
    paddock.run("secret", "set", "shop", "PROXY", input="squid")
    paddock.declare("shop", {"api": idle()}, secrets={"PROXY": "host"})
    (scratch / "vault/shop/PROXY").unlink()

    paddock.declare("shop", {"api": idle()}, secrets={"PROXY": "optional"},
                    verify={"set": "printenv PROXY"}, status=1)

    assert "rollback ok" in paddock.actions("shop")
    assert paddock.shell("shop", "echo $PROXY") == "squid\n"
