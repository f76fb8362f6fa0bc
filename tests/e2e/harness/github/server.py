"""The HTTP side: credentials, headers, rate limits and faults, for the API and for Git."""
import base64
import dataclasses
import json
import re
import time
import traceback
import urllib.parse

from .. import git_server, processes
from .api import NAME, OPERATIONS, OWNER
from .app import Refusal, Token
from .description import Breach

API_PREFIX = "/api/v3"
BY_NAME, BY_ID = f"/repos/{OWNER}/{NAME}", "/repositories/1"


@dataclasses.dataclass
class Request:
    method: str
    path: str
    query: dict
    headers: object
    operation: str = None
    parameters: dict = None
    body: object = None
    token: Token = None
    account: dict = None
    status: int = None
    reply_headers: dict = dataclasses.field(default_factory=dict)
    arrived: float = dataclasses.field(default_factory=time.time)


class Handler(git_server.Handler):
    def do_GET(self):
        github = self.find_repository()
        try:
            if "ghs_" in self.path or "gho_" in self.path:
                raise Breach("a token is in the URL")
            if self.path.startswith(API_PREFIX + "/"):
                self.serve_api(github)
            elif (self.command, self.path) == ("POST", "/login/oauth/access_token"):
                self.serve_oauth(github)
            else:
                self.serve_git(github)
        except Refusal as refusal:
            self.send(refusal.status, {"message": refusal.message}, refusal.headers)
        except ConnectionError:
            pass
        except Exception:
            github.breaches.append(f"{self.command} {self.path}\n{traceback.format_exc(-3)}")
            self.send(500, {"message": "a breach of GitHub's rules"}, {})

    do_POST = do_PATCH = do_PUT = do_DELETE = do_GET

    def find_repository(self):
        """The one that the path names, and otherwise the first."""
        named = re.match(rf"({API_PREFIX}/repos)?/{OWNER}/(\w+)", self.path)
        return self.server.github.repositories.get(named and named[2], self.server.github)

    def send(self, status, body, headers):
        data = b"" if body is None else json.dumps(body).encode()
        for old, new in self.server.github.faults.rewrites.items():
            data = data.replace(old, new)
        self.send_response(status)
        if data:
            headers = {"Content-Type": "application/json; charset=utf-8",
                       "Content-Length": len(data), **headers}
        for name, value in headers.items():
            self.send_header(name, str(value))
        self.end_headers()
        self.wfile.write(data)

    def credentials(self):
        scheme, _, text = self.headers.get("Authorization", "").partition(" ")
        return scheme.lower(), text

    def serve_git(self, github):
        scheme, text = self.credentials()
        user, _, password = base64.b64decode(text if scheme == "basic" else "").partition(b":")
        token = github.app.tokens.get(password.decode())
        if user != b"x-access-token" or not token or not token.works:
            raise Refusal(401, "Bad credentials", {"WWW-Authenticate": 'Basic realm="GitHub"'})
        # The client is waiting for this reply, so its arguments can be read.
        if processes.mentioning(token.text) or processes.mentioning(text):
            raise Breach("a token is in the arguments of a process")
        pushes = "git-receive-pack" in self.path
        prefix = f"/{OWNER}/{github.name}.git"
        # Git is served under a former name too.
        if (not self.path.startswith(prefix + "/")
                or token.is_unknown_to("push" if pushes else "fetch")):
            raise Refusal(404, "Repository not found")
        token.require(github.name, "contents", "write" if pushes else "read")
        self.path = str(github.repo.remote) + self.path.removeprefix(prefix)
        self.run_backend()
        if pushes and self.command == "POST":
            with github.lock:
                github.follow_branches()

    def serve_oauth(self, github):
        form = self.rfile.read(int(self.headers["Content-Length"])).decode()
        self.send(200, github.oauth.exchange(self.headers, dict(urllib.parse.parse_qsl(form))), {})

    def serve_api(self, github):
        url = urllib.parse.urlsplit(self.path.removeprefix(API_PREFIX))
        request = Request(self.command, url.path, dict(urllib.parse.parse_qsl(url.query)),
                          self.headers)
        data = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        request.body = json.loads(data) if data else None
        self.check_headers()
        if github.renamed and request.path.startswith(BY_NAME) and (
                github.redirects_the_app or request.path != f"{BY_NAME}/installation"):
            location = github.origin + self.path.replace(BY_NAME, BY_ID, 1)
            raise Refusal(301 if self.command == "GET" else 307, "Moved", {"Location": location})
        request.path = request.path.replace(BY_ID, BY_NAME, 1)
        operation, request.parameters = github.description.find(request.method, request.path)
        request.operation = operation["operationId"]
        github.description.check_request(
            operation, {**request.parameters, **request.query}, request.body)
        with github.lock:
            try:
                request.status, body = self.answer(github, request)
            except Refusal as refusal:
                request.status, body = refusal.status, {"message": refusal.message}
                request.reply_headers.update(refusal.headers)
            body = github.description.reply(operation, request.status, body)
            github.requests.append(request)
        self.send(request.status, body, request.reply_headers)

    def check_headers(self):
        if not self.headers.get("User-Agent"):
            raise Breach("there is no User-Agent")
        if self.headers.get("Accept") != "application/vnd.github+json":
            raise Breach("Accept is not application/vnd.github+json")
        if self.headers.get("X-GitHub-Api-Version") != "2022-11-28":
            raise Breach("X-GitHub-Api-Version is not 2022-11-28")

    def answer(self, github, request):
        if request.operation not in OPERATIONS:
            raise Breach(f"the double does not have {request.operation}")
        function, needs = OPERATIONS[request.operation]
        self.authorise(github, request, needs)
        github.faults.apply(request)
        return function(github, request)

    def authorise(self, github, request, needs):
        scheme, text = self.credentials()
        if scheme not in (["bearer"] if needs == "app" else ["bearer", "token"]):
            raise Refusal(401, "Requires authentication")
        if needs == "app":
            return github.app.check_jwt(text)
        if needs == "person":
            request.account = github.oauth.tokens.get(text)
            if not request.account:
                raise Refusal(401, "Bad credentials")
            return
        request.token = github.app.find_token(text)
        if needs != "token":
            if (request.parameters["owner"], request.parameters["repo"]) != (OWNER, github.name):
                raise Refusal(404, "Not Found")
            request.token.require(github.name, *needs.split(":"))
