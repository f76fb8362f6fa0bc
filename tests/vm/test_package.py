"""Installing, upgrading and removing, and paddock.service."""
from guest import DIRECTORY, wait_until
from server import DATA, web


def test_make_install_gives_a_service_too(server):
    server.run("dpkg --purge paddock")
    server.unpack({"local": DIRECTORY / "build/installed/usr/local"}, "/usr")
    try:
        server.serve()
        assert "/usr/local/bin/paddock" in server.property("paddock", "ExecStart")
        server.declare(shop={"services": {"api": web()}})
        assert server.get("shop", "api") == "hello"
    finally:
        server.forget()
        server.run("find /usr/local -depth -path '*paddock*' -delete")


def test_stacks_outlive_the_service_and_an_upgrade_and_their_data_a_purge(server):
    assert "no repository to follow" in server.run(
        "! systemctl start paddock && journalctl --sync && journalctl -n 20 -u paddock")
    assert server.property("paddock", "ActiveState") == "failed"

    server.serve()
    stack = {"services": {"api": web("old")}, "capacity": {"disk": "64M"}}
    server.declare(shop=stack)
    server.shell("shop", "echo kept >/state/note")
    server.run("paddock sync")
    pids, url = server.pids("shop"), server.services("shop")["api"]["url"]
    actions = server.actions()

    server.run("systemctl stop paddock")
    assert server.property("paddock", "Result") == "success"
    assert server.run(f"curl -fsS {url}") == "old"
    server.run("systemctl start paddock && systemctl daemon-reexec && paddock sync")

    reconciler = server.property("paddock", "MainPID")
    server.install()
    assert server.property("paddock", "MainPID") not in ("0", reconciler)
    server.run("paddock sync")
    assert server.pids("shop") == pids
    assert server.actions() == actions
    server.declare(shop={**stack, "services": {"api": web("new")}})
    assert server.get("shop", "api") == "new"

    server.run("dpkg --purge paddock")
    assert server.footprint() == set()
    assert server.succeeds(f"test -e {DATA}/keys/audit.pem")
    server.install()
    server.run("systemctl start paddock && paddock sync")
    assert server.shell("shop", "cat /state/note") == "kept"


def test_the_watchdog_replaces_a_reconciler_that_hangs(server):
    server.serve()
    assert server.property("paddock", "WatchdogUSec") == "2min"
    server.run("mkdir /etc/systemd/system/paddock.service.d && cd $_\n"
               "printf '[Service]\\nWatchdogSec=20\\nWatchdogSignal=KILL\\n' >sooner.conf\n"
               "systemctl daemon-reload && systemctl restart paddock")
    first, pings = server.property("paddock", "MainPID"), set()

    def count_pings():
        pings.add(server.property("paddock", "WatchdogTimestampMonotonic"))
        return len(pings)

    wait_until(lambda: count_pings() > 2, "the reconciler has answered the watchdog twice")
    assert server.property("paddock", "MainPID") == first

    server.run(f"kill -STOP {first}")
    wait_until(lambda: server.property("paddock", "MainPID") not in ("0", first), "it is replaced")
    server.await_success("paddock sync")
