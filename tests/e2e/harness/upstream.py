"""A web server on loopback for a gateway to lead to. It keeps each request that it gets."""
import dataclasses
import hashlib
import http.server
import ssl
import threading

KEPT_BYTES = 4 << 20


@dataclasses.dataclass
class Request:
    method: str
    target: str
    headers: object
    body: bytes = b""  # only its start, if it is large
    digest: str = ""


class Handler(http.server.BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def pieces(self):
        if self.headers["Transfer-Encoding"]:
            while size := int(self.rfile.readline(), 16):
                yield self.rfile.read(size)
                self.rfile.readline()
            self.rfile.readline()
        left = int(self.headers.get("Content-Length", 0))
        while left and (piece := self.rfile.read(min(left, 1 << 16))):
            left -= len(piece)
            yield piece

    def read_body(self):
        digest = hashlib.sha256()
        for piece in self.pieces():
            digest.update(piece)
            if len(self.seen.body) < KEPT_BYTES:
                self.seen.body += piece
        self.seen.digest = digest.hexdigest()

    def serve(self):
        upstream = self.server.upstream
        self.seen = Request(self.command, self.requestline.split()[1], self.headers)
        self.close_connection = True
        upstream.requests.append(self.seen)
        if upstream.reads_bodies:
            self.read_body()
        try:
            upstream.answer(self)
        except ConnectionError:
            upstream.was_cut_off.set()

    do_GET = do_HEAD = do_POST = do_PUT = do_DELETE = do_TRACE = do_CONNECT = serve

    def begin(self, status=200, headers=None):
        self.send_response(status)
        for name, value in (headers or {}).items():
            self.send_header(name, value)
        self.end_headers()

    def reply(self, body=b"ok", status=200, headers=None):
        self.begin(status, {"Content-Length": len(body), **(headers or {})})
        self.wfile.write(body if self.command != "HEAD" else b"")

    def begin_chunks(self, headers=None):
        self.begin(200, {"Transfer-Encoding": "chunked", **(headers or {})})

    def chunk(self, data):
        """An empty one ends the reply."""
        self.wfile.write(b"%x\r\n%s\r\n" % (len(data), data))

    def log_message(self, *arguments):
        pass


class Upstream:
    """A story replaces `answer`, which is given the Handler. `tls` is as certify() gives it."""

    def __init__(self, cleanup, tls=None):
        self.requests, self.answer, self.reads_bodies = [], Handler.reply, True
        self.was_cut_off = threading.Event()
        server = http.server.ThreadingHTTPServer(("127.0.0.1", 0), Handler)
        server.upstream = self
        if tls:
            context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
            context.load_cert_chain(tls["cert_file"], tls["key_file"])
            server.socket = context.wrap_socket(server.socket, server_side=True)
        self.port = server.server_port
        self.address = f"127.0.0.1:{self.port}"
        self.url = f"{'https' if tls else 'http'}://{self.address}"
        threading.Thread(target=server.serve_forever, args=(0.05,), daemon=True).start()
        cleanup.callback(server.server_close)
        cleanup.callback(server.shutdown)

    def last(self, header):
        """Each value that the newest request had for the header."""
        return self.requests[-1].headers.get_all(header, [])
