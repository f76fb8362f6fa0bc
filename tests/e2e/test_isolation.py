"""A stack reaches only itself. Every target here is one that the test has set up."""
import re
import socket

from harness import idle, web
from harness.processes import user_of

CURL_CANNOT_CONNECT = 7


def curl(paddock, stack, url, status=0):
    return paddock.exec(stack, "curl", "-sS", "--max-time", "30", url, status=status).stdout


def test_two_stacks_listen_on_one_port_and_cannot_reach_each_other(paddock, repo):
    repo.write({"stacks/a.yaml": {"services": {"api": web("a", 80), "extra": web("a", 81)}}})
    paddock.declare("b", {"api": web("b", 80)})
    for name in "ab":
        assert paddock.get(name, "api") == curl(paddock, name, "http://api/") == name

    assert curl(paddock, "a", "http://127.0.0.1:81/") == "a"
    curl(paddock, "b", "http://127.0.0.1:81/", CURL_CANNOT_CONNECT)
    curl(paddock, "b", paddock.url("a", "api"), CURL_CANNOT_CONNECT)


def test_the_hosts_loopback_is_out_of_reach(paddock):
    paddock.declare("shop", {"mailer": idle()})
    with socket.create_server(("127.0.0.1", 0)) as server:
        curl(paddock, "shop", f"http://127.0.0.1:{server.getsockname()[1]}/", CURL_CANNOT_CONNECT)
    assert re.findall(r"(\w+):", paddock.shell("shop", "cat /proc/net/dev")) == ["lo"]


def test_the_hosts_files_are_out_of_sight(paddock, repo, scratch):
    note = scratch / "note"
    note.write_text("readable by every user of the host")
    paths = [note, repo.remote, paddock.data, paddock.socket]
    look = "; ".join(f"test ! -e {path} || echo {path}" for path in paths)
    paddock.declare("shop", {"look": {"type": "job", "command": f"({look}) >/state/seen"}})
    assert paddock.shell("shop", f"cat /state/seen; {look}") == ""


def test_each_stack_has_its_own_user_files_and_processes(paddock, repo):
    repo.write({"app/code": "", "stacks/a.yaml": {"source": "app", "services": {"x": idle()}}})
    paddock.declare("b", {"x": {"command": ["sleep", "9999999"]}}, source="app")
    users = {user_of(*paddock.pids(name)["x"]) for name in "ab"}
    assert len(users) == 2 and 0 not in users

    places = "/state /src /tmp /dev/shm $HOME"
    find = f"find {places} -name mark"
    marks = paddock.shell("a", f"for place in {places}; do touch $place/mark; done; {find}")
    assert len(marks.split()) == 5
    assert paddock.shell("b", find) == ""

    commands = "cat /proc/[0-9]*/cmdline 2>/dev/null; true"
    assert "9999999" in paddock.shell("b", commands)
    assert "9999999" not in paddock.shell("a", commands)


def test_a_stack_finds_what_it_is_promised(paddock):
    commit = paddock.declare("shop", {"my-api": web(port=80)})
    script = "echo $PADDOCK_STACK $PADDOCK_SERVICE $PORT $PADDOCK_URL_MY_API; id -un"
    stack, service, port, url, _user = paddock.shell("shop", script, service="my-api").split()
    assert (stack, service, port) == ("shop", "my-api", "80")
    assert url == paddock.url("shop", "my-api")
    assert paddock.shell("shop", "cat /run/paddock/revision").strip() == commit
    paddock.shell("shop", "test -s /etc/ssl/certs/ca-certificates.crt && awk 'BEGIN {}'")
    for place in ("/", "/usr", "/etc", "/etc/alternatives", "/etc/ssl/certs", "/run/paddock"):
        options = paddock.shell("shop", f"findmnt -no OPTIONS --target {place}")
        assert options.splitlines()[-1].startswith("ro,"), place


def test_two_hosts_run_side_by_side_from_one_repository(make_paddock, repo):
    repo.merge({"stacks/shop.yaml": {"services": {"api": web("open")}}})
    first, second = make_paddock("a").start(), make_paddock("b").start()
    for paddock in (first, second):
        paddock.sync()
        assert paddock.actions("shop") == ["provision started", "provision ok"]
    assert first.url("shop", "api") != second.url("shop", "api")
    pids = second.pids("shop")

    first.run("shutdown")
    assert second.get("shop", "api") == "open"
    assert second.pids("shop") == pids
