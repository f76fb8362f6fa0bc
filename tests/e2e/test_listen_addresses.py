"""A service is reached at 127.0.0.1. If it listens elsewhere, its failure says so."""
from harness import wait_until

PROGRAM = """
import http.server, socket, sys
class Server(http.server.HTTPServer):
    address_family = socket.AF_INET6 if ":" in sys.argv[1] else socket.AF_INET
    def server_bind(self):
        if sys.argv[3:]:
            self.socket.setsockopt(socket.IPPROTO_IPV6, socket.IPV6_V6ONLY, 1)
        super().server_bind()
Server((sys.argv[1], int(sys.argv[2])), http.server.SimpleHTTPRequestHandler).serve_forever()
"""
LOOKED = "port 8000 accepts no connection on 127.0.0.1"
OVER_IPV6 = {"command": "curl -fsS 'http://[::1]:8000/'"}


def server(*arguments, **keys):
    return {"type": "web", "port": 8000, "command": ["python3", "-c", PROGRAM, *arguments], **keys}


def test_a_server_that_takes_ipv4_connections_is_reached_in_every_way(paddock):
    servers = {"any": server("0.0.0.0", "8000"), "both": server("::", "8000"),
               "named": server("localhost", "8000"),
               "checked": server("::", "8000", ready=OVER_IPV6)}
    paddock.apply({f"stacks/{name}.yaml": {"services": {"api": api}}
                   for name, api in servers.items()})
    for name in servers:
        assert paddock.get(name, "api") == paddock.shell(name, "curl -fsS http://api:8000/")


def test_an_unpublished_service_is_ready_wherever_its_own_command_finds_it(paddock):
    paddock.declare("shop", {"db": server("::1", "8000", ready=OVER_IPV6, type="store")})
    assert paddock.phase("shop") == "ready"


def test_a_failure_says_where_paddock_looked_and_where_the_server_listens(paddock):
    cases = {
        "loopback": (server("::1", "8000"), "listens only on [::1]:8000, so have it bind"),
        "http": (server("::1", "8000", ready={"http": "/"}), "listens only on [::1]:8000"),
        "command": (server("::1", "8000", ready=OVER_IPV6), "listens only on [::1]:8000"),
        "six-only": (server("::", "8000", "only"), "listens only on [::]:8000"),
        "other": (server("127.0.0.2", "8000"), "listens only on 127.0.0.2:8000"),
        "port": (server("0.0.0.0", "3000"), "listens on 0.0.0.0:3000, which is no service's"),
    }
    paddock.apply({f"stacks/{name}.yaml": {"services": {"api": {**api, "timeout": "3s"}}}
                   for name, (api, _) in cases.items()}, status=1)

    # A server may have been too slow to listen within its timeout. It runs on, and is tried again.
    def all_have_said_it():
        for name, stack in paddock.stacks().items():
            assert stack["phase"] == "failed"
            if name in cases and LOOKED in stack["reason"] and cases[name][1] in stack["reason"]:
                del cases[name]
        if cases:
            paddock.sync("--retry", status=1)
        return not cases

    wait_until(all_have_said_it, "each failure names both addresses")
