"""Visitors of the front, with the headers and cookies of a browser, and a stack that echoes."""
import urllib.parse

from .api import Client

NAVIGATION = {"Sec-Fetch-Mode": "navigate", "Sec-Fetch-Dest": "document", "Sec-Fetch-Site": "none",
              "Accept": "text/html,*/*"}
REDIRECTS_MAX = 16

ECHO = """
import http.server, json, os

class Handler(http.server.BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def do_GET(self):
        with open("/state/requests", "a") as log:
            print(self.requestline, self.headers, file=log)
        body = json.dumps({"path": self.path, "headers": dict(self.headers)}).encode()
        self.send_response(200)
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    do_POST = do_OPTIONS = do_GET

    def log_message(self, *_):
        pass

http.server.ThreadingHTTPServer(("127.0.0.1", int(os.environ["PORT"])), Handler).serve_forever()
"""


def echo(**keys):
    """Answers with the request's path and headers, and adds both to /state/requests."""
    return {"type": "web", "port": 8100, "command": ["python3", "-c", ECHO], **keys}


def name_of(url):
    return urllib.parse.urlsplit(url).hostname


class Browser:
    def __init__(self, front, keeps_cookies=True):
        self.front = front
        self.keeps_cookies = keeps_cookies
        self.cookies = {}  # host name -> cookie's name -> value
        self.history = []

    def cookie_header(self, url):
        return "; ".join(map("=".join, self.cookies.get(name_of(url), {}).items()))

    def send(self, url, headers=None, method="GET"):
        """One request, with the site's cookies and only the headers given."""
        cookies = self.cookie_header(url)
        reply = self.front.fetch(url, method=method,
                                 headers={**({"Cookie": cookies} if cookies else {}),
                                          **(headers or {})})
        for line in reply.headers.get_all("Set-Cookie", []) if self.keeps_cookies else []:
            name, value = line.split(";")[0].split("=", 1)
            self.cookies.setdefault(name_of(url), {})[name] = value
        return reply

    def open(self, url):
        """Navigates, and follows each redirect but one to the console's page /open."""
        for _ in range(REDIRECTS_MAX):
            self.history.append(url)
            reply = self.send(url, NAVIGATION)
            url = reply.headers["Location"]
            if not url or urllib.parse.urlsplit(url).path == "/open":
                return reply
        raise AssertionError(f"too many redirects: {self.history}")

    def sign_in(self, paddock, session, url):
        """Opens a private URL, and does what the console's page /open does on the way."""
        asked = urllib.parse.urlsplit(self.open(url).headers["Location"]).query
        members = dict(urllib.parse.parse_qsl(asked))
        return self.open(Client(paddock.socket, session).post("/v1/passes", **members)["url"])
