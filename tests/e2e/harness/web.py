"""An HTTP client for loopback ports and Unix sockets. It uses no proxy and follows no redirect."""
import dataclasses
import errno
import http.client
import json
import random
import socket
import urllib.parse

from .waiting import PATIENCE_S

# Below those that Paddock allots and the kernel hands out, and above those that browsers refuse.
PORTS = range(11000, 20000)
_claims = []


@dataclasses.dataclass
class Reply:
    status: int
    headers: http.client.HTTPMessage
    body: bytes

    @property
    def text(self):
        return self.body.decode()

    def json(self):
        return json.loads(self.body)


class UnixConnection(http.client.HTTPConnection):
    def __init__(self, path):
        super().__init__("localhost")
        self.path = str(path)

    def connect(self):
        self.sock = socket.socket(socket.AF_UNIX)
        self.sock.settimeout(PATIENCE_S)
        self.sock.connect(self.path)


def fetch(where, path="/", method="GET", body=None, headers=None):
    """`where` is a URL or the path of a socket. A dict as the body is sent as JSON."""
    headers = dict(headers or {})
    if isinstance(body, dict):
        body = json.dumps(body)
        headers["Content-Type"] = "application/json"
    if str(where).startswith("http://"):
        address = urllib.parse.urlsplit(where).netloc
        connection = http.client.HTTPConnection(address, timeout=PATIENCE_S)
    else:
        connection = UnixConnection(where)
    try:
        connection.request(method, path, body, headers)
        response = connection.getresponse()
        return Reply(response.status, response.headers, response.read())
    finally:
        connection.close()


def free_port():
    """A port that stays this process's, however late or often it is bound.

    The claim is an abstract socket, which the other test processes of the machine see.
    """
    while True:
        port = random.SystemRandom().choice(PORTS)
        claim = socket.socket(socket.AF_UNIX)
        try:
            claim.bind(f"\0paddock-test-port-{port}")
            socket.create_server(("127.0.0.1", port)).close()
        except OSError as error:
            claim.close()
            if error.errno != errno.EADDRINUSE:
                raise
        else:
            _claims.append(claim)
            return port


def accepts(where):
    """Whether something listens on a loopback port, or on the socket at a path."""
    is_port = isinstance(where, int)
    with socket.socket(socket.AF_INET if is_port else socket.AF_UNIX) as probe:
        return probe.connect_ex(("127.0.0.1", where) if is_port else str(where)) == 0
