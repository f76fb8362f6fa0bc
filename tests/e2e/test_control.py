"""`control: true`: the command line inside a stack, for that stack alone."""
from harness import idle, images
from harness.api import Client, User, routes

SOCKET = "/run/paddock/control/api.sock"


def inside(paddock, stack, command, status=0):
    # A sanitized build looks for leaks with ptrace, which the sandbox forbids.
    script = f"ASAN_OPTIONS=detect_leaks=0 paddock {command}"
    done = paddock.exec(stack, "sh", "-c", script, status=status)
    return done.stdout + done.stderr


def test_a_stack_looks_after_itself_also_across_a_restart_of_the_reconciler(paddock):
    services = {"w": {"command": "echo started; exec sleep infinity"}}
    paddock.declare("shop", services, verify={"fine": "true"}, children={"max": 1})
    paddock.shell("shop", f"! command -v paddock && ! test -e {SOCKET}")
    paddock.declare("shop", services, verify={"fine": "true"}, children={"max": 1}, control=True)
    paddock.run("up", "--parent", "shop", "--name", "child")
    before = paddock.pids("shop")
    paddock.restart().sync()

    assert [line.split()[0] for line in inside(paddock, "shop", "status").splitlines()] == [
        "STACK", "shop"]
    assert "started" in inside(paddock, "shop", "logs $PADDOCK_STACK w")
    assert inside(paddock, "shop", "verify shop") == "fine: ok\n"
    inside(paddock, "shop", "service restart shop w")
    assert paddock.pids("shop") != before
    assert "its own" in inside(paddock, "shop", "status child", status=1)
    assert "its own" in inside(paddock, "child", "service stop shop w", status=1)
    assert "ready" in inside(paddock, "child", "status child")
    paddock.sync()
    assert {entry["Actor"] for entry in paddock.audit() if entry["Action"] == "service"} == {
        "stack:shop"}

    paddock.declare("shop", services, children={"max": 1})
    paddock.shell("shop", f"! test -e {SOCKET}")


def test_the_socket_refuses_every_other_route_stack_and_user(paddock):
    paddock.declare("shop", {"w": idle()}, control=True)
    paddock.declare("other", {"w": idle()}, control=True)
    token = Client(paddock.socket).install(paddock.key("admin", "--admin")).token
    asked = [(route.method, route.path(stack)) for route in routes() for stack in ("shop", "other")
             if route.access != "known" and
             (stack != "shop" or route.access not in ("inside", "viewer"))]
    script = (f'while read -r method path; do curl -s -o /dev/null -w "%{{http_code}}\n" -X $method'
              f' -H "Authorization: Bearer {token}" --unix-socket {SOCKET}'
              ' http://localhost$path; done')
    lines = [f"{method} {path}\n" for method, path in [("GET", "/v1/stacks/shop"), *asked]]
    assert paddock.shell("shop", script, input="".join(lines)).split() == \
        ["200"] + ["403"] * len(asked)

    outsider = User(paddock, PADDOCK_DATA_DIR=str(paddock.data / "control"))
    assert "is for stacks" in outsider.run("status", status=1).stderr


def test_a_service_with_an_image_has_the_socket(paddock, registry):
    image = registry.push("plain:1", images.busybox())
    paddock.declare("shop", {"w": idle(image=image)}, control=True)
    paddock.exec("shop", "test", "-S", SOCKET, service="w")
