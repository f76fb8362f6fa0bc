"""A web server that runs inside a stack, and answers with what it was sent, as JSON.

/stream sends one line, and a second once /state/go exists. /drop prints a line and hangs up.
"""
import http.server
import json
import os
import time


class Handler(http.server.BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"

    def do_GET(self):
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        if self.path.startswith("/drop"):
            print("dropped a request", flush=True)
            self.close_connection = True
        elif self.path == "/stream":
            self.stream()
        else:
            self.echo(body.decode())

    do_POST = do_GET

    def echo(self, body):
        text = json.dumps({"path": self.path, "headers": self.headers.items(), "body": body})
        self.send_response(200)
        self.send_header("Content-Length", str(len(text)))
        self.end_headers()
        self.wfile.write(text.encode())

    def stream(self):
        self.send_response(200)
        self.send_header("Connection", "close")
        self.end_headers()
        self.wfile.write(b"first\n")
        while not os.path.exists("/state/go"):
            time.sleep(0.01)
        self.wfile.write(b"second\n")

    def log_message(self, *_):
        pass


http.server.ThreadingHTTPServer(("127.0.0.1", int(os.environ["PORT"])), Handler).serve_forever()
