"""A stack logs only through its relay: the journal's sockets would bypass its label and its cap."""
from harness import idle, images

LOOK = ("for path in /dev/log /run/systemd/journal/socket /run/systemd/journal/stdout "
        "/run/systemd/journal/dev-log; do ! test -S $path || echo found $path; done; echo looked")


def test_no_part_of_a_stack_sees_the_journals_sockets(paddock, registry):
    image = registry.push("tool:1", images.busybox())
    paddock.repo.write({"app/file": "x"})
    paddock.declare("shop", {
        "plain": idle(command=f"{LOOK}; exec sleep infinity"),
        "boxed": idle(image=image, command=["sh", "-c", f"{LOOK}; exec sleep infinity"]),
    }, verify={"look": LOOK})
    paddock.declare("blog", {"api": idle()}, source="app", build={"command": LOOK})
    for service in (None, "boxed"):
        assert paddock.shell("shop", LOOK, service=service) == "looked\n"
    for place in ("shop plain", "shop boxed", "shop verify", "blog build"):
        log = paddock.logs(*place.split())
        assert "looked" in log and "found" not in log
    assert "paddock-.service.d" not in paddock.host.run("journalctl", "--priority=warning")
