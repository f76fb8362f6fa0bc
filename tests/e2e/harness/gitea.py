"""The real Gitea on a loopback port, and a repository on it."""
import base64
import contextlib
import itertools
import os
import pathlib
import pwd
import shutil
import tempfile

from . import processes
from .forge import WEBHOOK_SECRET, Forge, missing, secret_file
from .paths import TOOLS
from .waiting import wait_until
from .web import accepts, fetch, free_port

# Everything that would contact another machine is off.
SETTINGS = """\
RUN_USER = nobody
WORK_PATH = {home}
[server]
HTTP_ADDR = 127.0.0.1
HTTP_PORT = {port}
ROOT_URL = http://127.0.0.1:{port}/
DISABLE_SSH = true
OFFLINE_MODE = true
LFS_START_SERVER = true
[database]
DB_TYPE = sqlite3
SQLITE_JOURNAL_MODE = WAL
SQLITE_TIMEOUT = 60000
[repository]
ROOT = {home}/repositories
[security]
INSTALL_LOCK = true
PASSWORD_HASH_ALGO = pbkdf2_v1
[webhook]
ALLOWED_HOST_LIST = loopback
[picture]
DISABLE_GRAVATAR = true
ENABLE_FEDERATED_AVATAR = false
[cron]
ENABLED = false
[cron.update_checker]
ENABLED = false
[mirror]
ENABLED = false
[actions]
ENABLED = false
[oauth2]
JWT_SIGNING_ALGORITHM = HS256
DEFAULT_APPLICATIONS =
[indexer]
ISSUE_INDEXER_TYPE = db
[queue]
TYPE = channel
[log]
LEVEL = Warn
"""
OWNER, BOT, AUTHOR, STRANGER = "acme", "paddock", "dev", "stranger"
PASSWORD = "only on loopback"


def basic(user, password):
    return "Basic " + base64.b64encode(f"{user}:{password}".encode()).decode()


@contextlib.contextmanager
def gitea_server():
    program = shutil.which("gitea", path=f"{TOOLS}/gitea/bin:{os.environ['PATH']}")
    if not program:
        missing("Gitea is not here")
    with tempfile.TemporaryDirectory(prefix="pd-gitea-", dir="/tmp") as home:
        server = GiteaServer(pathlib.Path(home), program)
        with server.serving():
            yield server


class GiteaServer:
    def __init__(self, home, program):
        self.home = home
        self.port = free_port()
        self.url = f"http://127.0.0.1:{self.port}"
        self.names = (f"infra{n}" for n in itertools.count(1))
        self.tokens, self.token_numbers = {}, itertools.count(1)
        # Gitea refuses to run as root, and another user may not be able to reach the checkout.
        self.argv = [shutil.copy(program, home), "--config", home / "app.ini"]
        (home / "app.ini").write_text(SETTINGS.format(home=home, port=self.port))
        user = pwd.getpwnam("nobody")
        for path in (home, home / "app.ini"):
            os.chown(path, user.pw_uid, user.pw_gid)
        self.options = {"user": user.pw_uid, "group": user.pw_gid, "extra_groups": [], "cwd": home,
                        "env": {"HOME": str(home), "USER": "nobody", "PATH": "/usr/bin:/bin",
                                "GOGC": "400"}}

    @contextlib.contextmanager
    def serving(self):
        processes.run([*self.argv, "migrate"], **self.options)
        processes.run([*self.argv, "admin", "user", "create", "--admin", "--username", OWNER,
                       "--email", f"{OWNER}@example.test", "--password", PASSWORD], **self.options)
        log = self.home / "web.log"
        with log.open("w") as output, processes.running(
                [*self.argv, "web"], stdout=output, stderr=output, **self.options) as process:
            wait_until(lambda: accepts(self.port) or process.poll() is not None, "Gitea listens")
            assert process.poll() is None, log.read_text()
            self._add_users()
            yield

    def _add_users(self):
        self.tokens[OWNER] = self.new_token(OWNER, ["all"])
        for user in (BOT, AUTHOR, STRANGER):
            self.ask("POST", "/admin/users", {
                "username": user, "email": f"{user}@example.test", "password": PASSWORD,
                "must_change_password": False})
            least = ["write:repository", "write:issue", "read:user"]
            self.tokens[user] = self.new_token(user, least if user == BOT else ["all"])

    def new_token(self, user, scopes):
        reply = fetch(self.url, f"/api/v1/users/{user}/tokens", "POST",
                      {"name": f"stories-{next(self.token_numbers)}", "scopes": scopes},
                      {"Authorization": basic(user, PASSWORD)})
        assert reply.status == 201, reply
        return reply.json()["sha1"]

    def send(self, method, path, body=None, user=OWNER):
        return fetch(self.url, f"/api/v1{path}", method, body,
                     {"Authorization": f"token {self.tokens[user]}"})

    def ask(self, method, path, body=None, user=OWNER):
        reply = self.send(method, path, body, user)
        assert reply.status < 300, (method, path, reply.status, reply.text)
        return reply.json() if reply.body else None


class Gitea(Forge):
    """Moves `repo` to a new private repository on the server."""

    def __init__(self, server, repo, directory):
        self.server, self.repo = server, repo
        self.name = next(server.names)
        self.path = f"/repos/{OWNER}/{self.name}"
        self.url = f"{server.url}/{OWNER}/{self.name}.git"
        self.token = server.tokens[BOT]
        self.forked = False
        self.settings = {
            "kind": "gitea", "api": f"{server.url}/api/v1", "repository": f"{OWNER}/{self.name}",
            "token_file": secret_file(directory / "gitea.token", self.token + "\n"),
            "webhook_secret_file": secret_file(directory / "webhook.secret", WEBHOOK_SECRET),
        }
        server.ask("POST", "/user/repos",
                   {"name": self.name, "private": True, "default_branch": "main"})
        for user, permission in ((BOT, "write"), (AUTHOR, "write"), (STRANGER, "read")):
            self._ask("PUT", f"/collaborators/{user}", {"permission": permission})
        self._add_remote("origin", self.url, AUTHOR)
        repo.remote = server.home / "repositories" / OWNER / f"{self.name}.git"
        # This hook starts Gitea once more for each push, only to guard refs/pull.
        (repo.remote / "hooks/update").unlink()
        repo.push()
        wait_until(lambda: not self._ask("GET", "")["empty"], "Gitea has seen the first push")

    def _ask(self, method, path, body=None, user=OWNER):
        return self.server.ask(method, self.path + path, body, user)

    def _add_remote(self, name, url, user):
        self.repo.git("config", f"remote.{name}.url", url)
        self.repo.git("config", f"http.{url}.extraHeader",
                      f"Authorization: {basic(user, self.server.tokens[user])}")

    def _publish(self, branch, head, fork):
        if fork and not self.forked:
            self._add_remote("fork", self._ask("POST", "/forks", {}, STRANGER)["clone_url"],
                             STRANGER)
            self.forked = True
        self.repo.git("push", "-q", "fork" if fork else "origin", f"{head}:refs/heads/{branch}")

    def _open(self, branch, fork):
        body = {"title": branch, "base": "main", "head": f"{STRANGER}:{branch}" if fork else branch}
        return self._ask("POST", "/pulls", body, STRANGER if fork else AUTHOR)["number"]

    def push(self, branch, files, fork=False):
        """Gitea moves the pull request's head some time after the push."""
        head = super().push(branch, files, fork)
        wait_until(lambda: self.repo.remote_git("for-each-ref", "--points-at", head, "refs/pull"),
                   "Gitea has seen the push")
        return head

    def merge(self, number):
        # Gitea refuses for as long as it is still looking for conflicts.
        path = f"{self.path}/pulls/{number}/merge"
        wait_until(lambda: self.server.send("POST", path, {"Do": "merge"}).status == 200,
                   "Gitea merges")
        self.repo.git("pull", "-q", "--ff-only", "origin", "main")

    def close(self, number):
        self._ask("PATCH", f"/pulls/{number}", {"state": "closed"})

    def retarget(self, number, base):
        self._ask("PATCH", f"/pulls/{number}", {"base": base})

    def configure(self, **settings):
        """Changes the repository's settings, which include its name."""
        self.path = "/repos/" + self._ask("PATCH", "", settings)["full_name"]
        self.repo.remote = self.repo.remote.with_name(self.path.rpartition("/")[2] + ".git")

    def protect(self, pattern, **rules):
        self._ask("POST", "/branch_protections", {"rule_name": pattern, **rules})

    def edit(self, number, **fields):
        self._ask("PATCH", f"/pulls/{number}", fields)

    def comment(self, number, body, user):
        return self._ask("POST", f"/issues/{number}/comments", {"body": body}, user)

    def approve(self, number, head, user=OWNER):
        review = {"event": "APPROVED", "commit_id": head}
        self._ask("POST", f"/pulls/{number}/reviews", review, user)

    def remark(self, number, body="hm"):
        """A review that neither approves nor objects."""
        self._ask("POST", f"/pulls/{number}/reviews", {"event": "COMMENT", "body": body}, STRANGER)

    def pull(self, number):
        return self._ask("GET", f"/pulls/{number}")

    def comments(self, number):
        return self._ask("GET", f"/issues/{number}/comments")

    def statuses(self, head):
        found = self._ask("GET", f"/statuses/{head}?limit=50") or []
        return [{**status, "state": status["status"]}
                for status in sorted(found, key=lambda status: status["id"])]

    def add_webhook(self, url, content_type="json"):
        self._ask("POST", "/hooks", {
            "type": "gitea", "active": True, "events": ["push", "pull_request"],
            "config": {"url": url, "content_type": content_type, "secret": WEBHOOK_SECRET}})
