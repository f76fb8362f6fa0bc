"""What GitHub holds, and what people do to it while a story runs."""
import copy
import dataclasses
import hmac
import http.server
import itertools
import json
import threading
import uuid

from ..forge import WEBHOOK_SECRET, Forge, secret_file
from ..processes import run
from ..repository import ENVIRONMENT
from ..web import fetch
from . import description
from .api import BOT, MERGE_METHODS, NAME, OWNER, REPOSITORY_IDS, pull_json, user
from .app import APP_ID, App
from .faults import Faults
from .oauth import OAuth
from .server import API_PREFIX, Handler


@dataclasses.dataclass
class Pull:
    number: int
    branch: str
    head: str
    base_head: str
    fork: bool = False
    base: str = "main"
    state: str = "open"
    merged: bool = False
    merge_commit: str = None
    comments: list = dataclasses.field(default_factory=list)
    reviews: list = dataclasses.field(default_factory=list)
    title: str = None
    body: str = None
    login: str = None

    @property
    def author(self):
        return self.login or ("stranger" if self.fork else "dev")


class GitHub(Forge):
    """Serves `repo`. Whatever breaks GitHub's rules is kept in `breaches`, and fails the story."""

    def __init__(self, repo, directory):
        self.description = description.load()
        self.name, self.repo = NAME, repo
        self.repositories = {NAME: self}
        self.app = App(list(REPOSITORY_IDS.values()))
        self.faults = Faults()
        self.collaborators = {OWNER: "admin", "dev": "write", "reader": "read"}
        self.visibility, self.oauth = "private", OAuth()
        # For a login that has passed to another account.
        self.user_ids = {}
        # After a rename the API redirects the former name, with or without the App's own call.
        self.renamed, self.redirects_the_app = False, True
        # What the repository's settings allow, and what a ruleset forbids all the same.
        self.merge_methods, self.ruled_out_methods = set(MERGE_METHODS), set()
        self.pulls, self._statuses = {}, {}
        self.requests, self.breaches = [], []
        self.ids = itertools.count(2 ** 32)
        self.lock = threading.RLock()
        self.server = http.server.ThreadingHTTPServer(("127.0.0.1", 0), Handler)
        self.server.github, self.server.directory = self, "/"
        self.origin = f"http://127.0.0.1:{self.server.server_port}"
        self.api, self.url = self.origin + API_PREFIX, f"{self.origin}/{OWNER}/{NAME}.git"
        self.settings = {
            "kind": "github", "api": self.api, "repository": f"{OWNER}/{NAME}", "app_id": APP_ID,
            "key_file": secret_file(directory / "app.pem", self.app.pem),
            "webhook_secret_file": secret_file(directory / "webhook.secret", WEBHOOK_SECRET),
        }
        threading.Thread(target=self.server.serve_forever, args=(0.05,), daemon=True).start()

    def add_repository(self, name, repo):
        """Serves another repository, on which the App is installed too, with its own faults."""
        other = self.repositories[name] = copy.copy(self)
        other.name, other.repo, other.url = name, repo, f"{self.origin}/{OWNER}/{name}.git"
        other.pulls, other._statuses, other.requests, other.faults = {}, {}, [], Faults()
        self.app.repositories.append(name)
        return other

    def stop(self):
        self.server.shutdown()
        self.server.server_close()
        assert not self.breaches, "\n".join(self.breaches[:5])

    def account(self, login):
        return {**user(login), "id": self.user_ids.get(login, user(login)["id"])}

    def asked(self, operation):
        """The requests so far with that operationId."""
        return [request for request in self.requests if request.operation == operation]

    def _publish(self, branch, head, fork):
        """A fork's commits reach this repository only below refs/pull."""
        pulls = [pull for pull in self.pulls.values() if pull.branch == branch]
        refs = [f"refs/pull/{pull.number}/head" for pull in pulls]
        refs += [] if fork else [f"refs/heads/{branch}"]
        if refs:
            self.repo.git("push", "-q", "origin", *(f"+{head}:{ref}" for ref in refs))
        for pull in pulls:
            pull.head = head

    def _open(self, branch, fork):
        number, head = len(self.pulls) + 1, self.head(branch)
        self.repo.git("push", "-q", "origin", f"{head}:refs/pull/{number}/head")
        with self.lock:
            self.pulls[number] = Pull(number, branch, head, self.head("main"), fork)
        return number

    def open_again(self, branch):
        """A stranger's pull request with the very commits of the branch."""
        return self._open(branch, fork=True)

    def open_from_remote(self, branch, base):
        self.repo.git("fetch", "-q", "origin", f"+{branch}:{branch}")
        pull = self.pulls[self._open(branch, fork=False)]
        pull.base, pull.login = base, BOT
        return pull

    def follow_branches(self):
        """Moves the App's open pull requests to what has been pushed to their branches."""
        for pull in self.pulls.values():
            if pull.author != BOT or pull.state != "open":
                continue
            head = self.repo.remote_git("for-each-ref", "--format=%(objectname)",
                                        f"refs/heads/{pull.branch}")
            if head not in ("", pull.head):
                self.repo.remote_git("update-ref", f"refs/pull/{pull.number}/head", head)
                pull.head = head

    def pull(self, number):
        return pull_json(self.pulls[number])

    def open_many(self, count):
        """Pull requests that each add a note, and so change no stack."""
        numbers = range(len(self.pulls) + 1, len(self.pulls) + 1 + count)
        main = self.head("main")
        stream = "".join(
            f"commit refs/pull/{n}/head\nmark :{n}\ncommitter dev <dev@example.test> 1 +0000\n"
            f"data 0\nfrom {main}\nM 644 inline notes/{n}\ndata 0\n\nget-mark :{n}\n"
            for n in numbers)
        heads = run(["git", "-C", self.repo.remote, "fast-import", "--quiet"], input=stream,
                    env=ENVIRONMENT).stdout.split()
        with self.lock:
            self.pulls.update({n: Pull(n, f"note-{n}", head, main)
                               for n, head in zip(numbers, heads, strict=True)})

    def merge(self, number, method="merge"):
        head, message = self.pulls[number].head, f"Merge pull request #{number}"
        if method == "merge":
            self.repo.git("merge", "-q", "--no-ff", "-m", message, head)
        elif method == "squash":
            self.repo.git("merge", "-q", "--squash", head)
            self.repo.commit(message=message)
        else:
            self.repo.git("cherry-pick", f"main..{head}")
        self.repo.push()
        self.pulls[number].merge_commit = self.head("main")
        self.pulls[number].merged = True
        self.close(number)

    def close(self, number):
        self.pulls[number].state = "closed"

    def retarget(self, number, base):
        self.pulls[number].base = base

    def approve(self, number, head, login=OWNER, state="APPROVED"):
        self.pulls[number].reviews.append(
            {"id": next(self.ids), "user": user(login), "state": state, "commit_id": head})

    def comment(self, number, body, login):
        self.comments(number).append({"id": next(self.ids), "body": body, "user": user(login)})
        return self.comments(number)[-1]

    def comments(self, number):
        return self.pulls[number].comments

    def statuses(self, head):
        return self._statuses.setdefault(head, [])

    def send_webhook(self, listen, action, number):
        """The same arguments give the same delivery."""
        body = json.dumps({"action": action, "number": number,
                           "pull_request": pull_json(self.pulls[number])}).encode()
        signature = hmac.new(WEBHOOK_SECRET.encode(), body, "sha256").hexdigest()
        return fetch(f"http://{listen}", "/v1/webhook", "POST", body, {
            "Content-Type": "application/json", "X-GitHub-Event": "pull_request",
            "X-GitHub-Delivery": str(uuid.UUID(signature[:32])),
            "X-Hub-Signature-256": f"sha256={signature}"})
