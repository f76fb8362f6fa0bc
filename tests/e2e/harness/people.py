"""People who sign in: with a one-time link, or through a forge as a browser would."""
import base64
import hashlib
import html
import itertools
import re
import secrets
import urllib.parse

from .api import Client
from .forge import secret_file
from .gitea import PASSWORD
from .web import fetch

_numbers = itertools.count(1)


def link_code(url):
    return url.partition("#link=")[2]


def link_session(paddock, role="admin"):
    """The token of a new session. The host's file needs `listen` or `console.url`."""
    url = paddock.run("console", "--role", role).stdout.strip()
    return Client(paddock.socket).post("/v1/sessions", link=link_code(url))["token"]


def query_of(url):
    return dict(urllib.parse.parse_qsl(urllib.parse.urlsplit(url).query, keep_blank_values=True))


class People:
    """What GiteaPeople and GitHubPeople have in common. Both have `add`, `permit` and `remove`."""

    def console(self, url, admins=()):
        """Registers an OAuth application for the console at `url`, and gives the key `console`."""
        client_id, self.secret = self._register(f"{url}/sign-in")
        path = secret_file(self.directory / f"{client_id}.secret", self.secret + "\n")
        return {"url": url, "oauth": {"client_id": client_id, "secret_file": path},
                "admins": list(admins)}

    def grant(self, paddock, login):
        """Goes to the forge and back, and gives the members for POST /v1/sessions."""
        verifier, state = secrets.token_urlsafe(32), secrets.token_urlsafe(16)
        challenge = base64.urlsafe_b64encode(hashlib.sha256(verifier.encode()).digest())
        url = Client(paddock.socket).get("/v1/sign-in")["authorize_url"]
        back = self._authorize(login, url + "&" + urllib.parse.urlencode({
            "state": state, "code_challenge": challenge.rstrip(b"="),
            "code_challenge_method": "S256"}))
        assert back.startswith(query_of(url)["redirect_uri"] + "?"), back
        assert query_of(back)["state"] == state
        return {"code": query_of(back)["code"], "verifier": verifier}

    def sign_in(self, paddock, login):
        """A client with a new session of that person."""
        session = Client(paddock.socket).post("/v1/sessions", **self.grant(paddock, login))
        return Client(paddock.socket, session["token"])


class GiteaPeople(People):
    """Users of the Gitea that has a story's repository. Each has the password `password`."""
    password = PASSWORD

    def __init__(self, gitea, directory):
        self.gitea, self.server, self.directory = gitea, gitea.server, directory
        self.visits = {}

    def add(self, name, permission=None):
        """Makes a user, and gives the login: `name` and a number, since stories share a Gitea."""
        login = f"{name}{next(_numbers)}"
        self.create(login)
        if permission:
            self.permit(login, permission)
        return login

    def create(self, login):
        self.visits.pop(login, None)
        self.server.ask("POST", "/admin/users", {
            "username": login, "email": f"user{next(_numbers)}@example.test",
            "password": PASSWORD, "must_change_password": False})

    def permit(self, login, permission):
        """Makes the user a collaborator who may "read", "write" or "admin"."""
        self.server.ask("PUT", f"{self.gitea.path}/collaborators/{login}",
                        {"permission": permission})

    def remove(self, login):
        self.server.ask("DELETE", f"{self.gitea.path}/collaborators/{login}")

    def make_public(self):
        self.gitea.configure(private=False)

    def pass_login_on(self, login, permission):
        """Renames the user, and gives the login to a new one."""
        self.server.ask("POST", f"/admin/users/{login}/rename", {"new_username": f"{login}-old"})
        self.create(login)
        self.permit(login, permission)

    def _register(self, redirect_uri):
        made = self.server.ask("POST", "/user/applications/oauth2", {
            "name": f"Paddock {next(_numbers)}", "redirect_uris": [redirect_uri],
            "confidential_client": True})
        return made["client_id"], made["client_secret"]

    def _authorize(self, login, url):
        assert url.startswith(self.server.url + "/"), url
        if login not in self.visits:
            self.visits[login] = GiteaVisit(self.server.url, login)
        visit = self.visits[login]
        reply = visit.open(url.removeprefix(self.server.url))
        # Gitea asks only the first time.
        if reply.status == 200:
            reply = visit.submit(reply, "/login/oauth/grant", granted="true")
        assert reply.status == 303, reply.text
        return reply.headers["Location"]


class GiteaVisit:
    """A user who has logged in to Gitea's pages, and fills in their forms."""

    def __init__(self, url, login):
        self.url, self.cookies = url, {}
        reply = self.submit(self.open("/user/login"), "/user/login", user_name=login,
                            password=PASSWORD)
        assert reply.status == 303, reply.text

    def open(self, path, form=None):
        headers = {"Cookie": "; ".join(self.cookies.values()),
                   "Content-Type": "application/x-www-form-urlencoded"}
        body = urllib.parse.urlencode(form, doseq=True) if form else None
        reply = fetch(self.url, path, "POST" if form else "GET", body, headers)
        for line in reply.headers.get_all("Set-Cookie", []):
            self.cookies[line.partition("=")[0]] = line.partition(";")[0]
        return reply

    def submit(self, page, action, **fields):
        """Sends the page's hidden fields too."""
        hidden = re.findall(r'<input type="hidden" name="(\w+)" value="([^"]*)"', page.text)
        return self.open(action, {**{name: html.unescape(value) for name, value in hidden},
                                  **fields})


class GitHubPeople(People):
    """The same for the GitHub double."""

    def __init__(self, github, directory):
        self.github, self.directory = github, directory

    def add(self, name, permission=None):
        if permission:
            self.permit(name, permission)
        return name

    def permit(self, login, permission):
        self.github.collaborators[login] = permission

    def remove(self, login):
        del self.github.collaborators[login]

    def make_public(self):
        self.github.visibility = "public"

    def pass_login_on(self, login, permission):
        self.github.user_ids[login] = next(self.github.ids)
        self.permit(login, permission)

    def _register(self, redirect_uri):
        return self.github.oauth.register(redirect_uri)

    def _authorize(self, login, url):
        assert url.startswith(f"{self.github.origin}/login/oauth/authorize?"), url
        return self.github.oauth.authorize(self.github.account(login), query_of(url))
