"""Git's own HTTP backend on a loopback port, which can be told to refuse, lag or hang."""
import http.server
import threading

from .processes import run
from .repository import ENVIRONMENT


class Handler(http.server.BaseHTTPRequestHandler):
    def do_GET(self):
        pushing = "git-receive-pack" in self.path
        if self.server.mood == "serve" or (self.server.mood == "lag" and pushing):
            self.run_backend()
        elif self.server.mood == "refuse":
            self.send_response(401)
            self.send_header("WWW-Authenticate", 'Basic realm="infra"')
            self.end_headers()
        else:
            lagging = self.server.mood == "lag"
            self.server.holding.set()
            self.server.released.wait()
            if lagging:
                self.do_GET()

    do_POST = do_GET

    def run_backend(self):
        path, _, query = self.path.partition("?")
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        output = run(["git", "http-backend"], status=None, text=False, input=body, env={
            **ENVIRONMENT,
            "GIT_PROJECT_ROOT": str(self.server.directory),
            "GIT_HTTP_EXPORT_ALL": "1",
            "REMOTE_USER": "paddock",
            "REQUEST_METHOD": self.command,
            "PATH_INFO": path,
            "QUERY_STRING": query,
            "CONTENT_TYPE": self.headers.get("Content-Type", ""),
            "HTTP_CONTENT_ENCODING": self.headers.get("Content-Encoding", ""),
        }).stdout
        self.wfile.write(b"HTTP/1.0 200 OK\r\n" + output)

    def log_message(self, *_):
        pass


class GitServer(http.server.ThreadingHTTPServer):
    """Its `mood` is "serve", "refuse", "hang" or "lag", which holds fetches until recover()."""

    def __init__(self, repo):
        super().__init__(("127.0.0.1", 0), Handler)
        self.directory = repo.remote.parent
        self.url = f"http://127.0.0.1:{self.server_port}/{repo.remote.name}"
        self.mood = "serve"
        self.holding = threading.Event()
        self.released = threading.Event()
        threading.Thread(target=self.serve_forever, args=(0.05,), daemon=True).start()

    def recover(self, mood="serve"):
        self.mood = mood
        self.released.set()

    def server_close(self):
        self.recover()
        self.shutdown()
        super().server_close()
