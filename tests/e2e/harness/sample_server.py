"""A web server that runs inside a stack, for the stories about deploys. SIGTERM ends it at once.

Its variables: VERSION is what it answers with; with BROKEN every answer has status 500; and with
GATE it listens only once the file of that name is in /state.
"""
import http.server
import os
import pathlib
import time

STATE = pathlib.Path("/state")
VERSION, REPLICA = os.environ["VERSION"], os.environ["PADDOCK_REPLICA"]


def wait_for(name):
    while not (STATE / name).exists():
        time.sleep(0.01)


class Handler(http.server.BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def do_GET(self):
        body, status = VERSION.encode(), 500 if "BROKEN" in os.environ else 200
        if self.path == "/replica":
            body = REPLICA.encode()
        elif self.path == "/slow":
            (STATE / "slow-begun").touch()
            wait_for("slow-may-end")
        elif self.path == "/up" and (STATE / f"sick-{REPLICA}").exists():
            status = 500
        self.send_response(status)
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *_):
        pass


class Server(http.server.ThreadingHTTPServer):
    request_queue_size = 128


if gate := os.environ.get("GATE"):
    (STATE / f"{gate}-reached").touch()
    wait_for(gate)
Server(("127.0.0.1", int(os.environ["PORT"])), Handler).serve_forever()
