"""A web server on loopback that takes notifications, and checks their signatures by itself."""
import dataclasses
import hmac
import http.server
import json
import threading

from .forge import secret_file
from .waiting import wait_until

SECRET = "a secret for notifications"
# The part of the URL that only the host's file may hold.
TOKEN = "T0-B0-unguessable"


@dataclasses.dataclass
class Delivery:
    path: str
    headers: object
    data: bytes
    status: int

    @property
    def id(self):
        return self.headers["X-Paddock-Delivery"]

    @property
    def is_signed(self):
        expected = hmac.new(SECRET.encode(), self.data, "sha256").hexdigest()
        return self.headers["X-Hub-Signature-256"] == f"sha256={expected}"


class Handler(http.server.BaseHTTPRequestHandler):
    def do_POST(self):
        receiver = self.server.receiver
        data = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        delivery = Delivery(self.path, self.headers, data, receiver.status)
        receiver.tries.append(delivery)
        receiver.answering.wait()
        self.send_response(delivery.status)
        self.send_header("Location", "/elsewhere")
        self.send_header("Content-Length", "0")
        self.end_headers()

    do_GET = do_POST

    def log_message(self, *arguments):
        pass


class Receiver:
    """A story may change `status`, and may clear `answering` to leave each request waiting."""

    def __init__(self, directory):
        self.status, self.tries = 200, []
        self.answering = threading.Event()
        self.answering.set()
        self.server = http.server.ThreadingHTTPServer(("127.0.0.1", 0), Handler)
        self.server.receiver = self
        self.url = f"http://127.0.0.1:{self.server.server_port}/{TOKEN}"
        self.target = {"url": self.url,
                       "secret_file": secret_file(directory / "notify.secret", SECRET + "\n")}
        threading.Thread(target=self.server.serve_forever, args=(0.05,), daemon=True).start()

    def __enter__(self):
        return self

    def __exit__(self, *error):
        self.answering.set()
        self.server.shutdown()
        self.server.server_close()

    def bodies(self):
        """Those that it has accepted, oldest first."""
        accepted = [delivery for delivery in self.tries if delivery.status == 200]
        assert all(delivery.is_signed for delivery in accepted)
        return [json.loads(delivery.data) for delivery in accepted]

    def wait_for(self, count):
        """The bodies, once there are at least that many."""
        wait_until(lambda: len(self.bodies()) >= count, f"{count} notifications have come")
        return self.bodies()

    def expect(self, *events):
        """Requires that exactly these (event, stack) have come so far. Returns the last body."""
        bodies = self.wait_for(len(events))
        assert [(body["event"], body["stack"]) for body in bodies] == list(events)
        return bodies[-1]
