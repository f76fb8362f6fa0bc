"""A host's `front`, as a visitor meets it. It is on loopback, and no name is looked up."""
import collections
import contextlib
import http.client
import json
import socket
import ssl
import threading
import urllib.parse

from . import processes
from .waiting import PATIENCE_S, wait_until
from .web import Reply, accepts, free_port

# A new certificate is valid from the present second on. OpenSSL's clock is some milliseconds behind
# the issuer's, so it may still be in the second before.
X509_V_FLAG_NO_CHECK_TIME = 0x200000


class Front:
    """`paddock = make_paddock(**front.host_file()).start()`, then `front.fetch(front.url(...))`."""

    def __init__(self, directory):
        self.directory = directory
        self.http_port = free_port()
        self.https_port = free_port()
        self.pattern = self.origin("{service}--{stack}.preview.test")
        self.console_url = self.origin("console.paddock.test")
        self.roots = []
        # Of two handshakes at one instant that each need a new certificate, Caddy may refuse one.
        self._one_handshake = threading.Lock()

    def origin(self, name):
        return f"https://{name}:{self.https_port}"

    def url(self, stack, service):
        return self.pattern.format(stack=stack, service=service)

    def host_file(self, pebble=None, **keys):
        """The keys url, front and console. Further keys go into `front`."""
        if pebble:
            self.roots.append(pebble.root_certificate)
        return {"url": self.pattern, "console": {"url": self.console_url},
                "front": {"http": f"127.0.0.1:{self.http_port}",
                          "https": f"127.0.0.1:{self.https_port}",
                          **(pebble.keys if pebble else {"tls": "internal"}), **keys}}

    def pid(self, paddock):
        """Caddy's, as this process sees it, or None."""
        return next((pid for pid in paddock.host.pids()
                     if processes.read(pid, "comm") == "caddy\n"), None)

    def log(self, paddock):
        paddock.host.run("journalctl", "--sync")
        return processes.run(["journalctl", "-D", paddock.data / "host/journal",
                              "-t", "paddock-front"]).stdout

    def wait(self):
        wait_until(lambda: accepts(self.https_port) and accepts(self.http_port), "Caddy listens")

    def root_certificate(self, paddock):
        """The file with the root of `tls: internal`, once Caddy listens. `fetch` then trusts it."""
        path = paddock.data / "front/caddy/pki/authorities/local/root.crt"
        self.wait()
        wait_until(lambda: path.exists() and path.read_text(), "Caddy has made its authority")
        if path not in self.roots:
            self.roots.append(path)
        return path

    def tls_context(self):
        if not self.roots:
            self._trust_hosts()
        context = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
        context.verify_flags |= X509_V_FLAG_NO_CHECK_TIME
        for root in self.roots:
            context.load_verify_locations(root)
        return context

    def connect(self, name):
        """A TLS connection whose certificate has been verified for the name."""
        context = self.tls_context()
        with self._one_handshake:
            plain = socket.create_connection(("127.0.0.1", self.https_port), PATIENCE_S)
            return context.wrap_socket(plain, server_hostname=name)

    def _trust_hosts(self):
        self.wait()
        self.roots += wait_until(
            lambda: [path for path in
                     self.directory.glob("*/data/front/caddy/pki/authorities/local/root.crt")
                     if path.read_text()], "Caddy has made its authority")

    def open(self, url, headers=None, method="GET", body=None):
        """The response, with its body unread. `headers` is a dict, or a list of pairs."""
        parts = urllib.parse.urlsplit(url)
        pairs = list(headers.items() if isinstance(headers, dict) else headers or [])
        if isinstance(body, dict):
            body = json.dumps(body)
            pairs.append(("Content-Type", "application/json"))
        if body is not None:
            body = body.encode() if isinstance(body, str) else body
            pairs.append(("Content-Length", len(body)))
        if "Host" not in dict(pairs):
            pairs.append(("Host", parts.netloc))
        connection = http.client.HTTPConnection("127.0.0.1", self.http_port, timeout=PATIENCE_S)
        if parts.scheme == "https":
            connection.sock = self.connect(parts.hostname)
        connection.putrequest(method, (parts.path or "/") + (parts.query and f"?{parts.query}"),
                              skip_host=True, skip_accept_encoding=True)
        for name, value in pairs:
            connection.putheader(name, value)
        connection.endheaders(body)
        response = connection.getresponse()
        # The response keeps the socket open for as long as it needs it.
        if connection.sock:
            connection.sock.close()
        return response

    def fetch(self, url, headers=None, method="GET", body=None):
        """Verifies the certificate, and follows no redirect."""
        with self.open(url, headers, method, body) as response:
            return Reply(response.status, response.headers, response.read())

    def get(self, url, headers=None):
        reply = self.fetch(url, headers)
        assert reply.status == 200, reply
        return reply.text

    @contextlib.contextmanager
    def asking(self, url):
        """Counts the answers to one request after another, each on a new connection."""
        answers, ending = collections.Counter([self.fetch(url).text]), threading.Event()

        def ask():
            while not ending.wait(0.02):
                try:
                    answers[self.fetch(url).text] += 1
                except (OSError, http.client.HTTPException) as error:
                    answers[repr(error)] += 1

        thread = threading.Thread(target=ask)
        thread.start()
        try:
            yield answers
        finally:
            ending.set()
            thread.join()
