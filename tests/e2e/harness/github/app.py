"""A GitHub App with one installation: its key, and the tokens that were made with it."""
import dataclasses
import functools
import secrets
import time

import jwt
from cryptography.hazmat.primitives import serialization
from cryptography.hazmat.primitives.asymmetric import rsa

APP_ID = 4711
INSTALLATION_ID = 815
SLUG = "paddock-stories"
LEVELS = [None, "read", "write"]


class Refusal(Exception):
    def __init__(self, status, message, headers=None):
        self.status, self.message, self.headers = status, message, headers or {}


def covers(permissions, name, level):
    return LEVELS.index(permissions.get(name)) >= LEVELS.index(level)


@dataclasses.dataclass
class Token:
    text: str
    repositories: list
    permissions: dict
    expires: int
    revoked: bool = False
    # The servers that do not know it yet, and for how many more requests: "api", "fetch", "push".
    unknown_to: dict = dataclasses.field(default_factory=dict)

    def is_unknown_to(self, server):
        self.unknown_to[server] = self.unknown_to.get(server, 0) - 1
        return self.unknown_to[server] >= 0

    @property
    def works(self):
        return not self.revoked and time.time() < self.expires

    def require(self, repository, name, level):
        if repository not in self.repositories:
            raise Refusal(404, "Not Found")
        if not covers(self.permissions, name, level):
            raise Refusal(403, "Resource not accessible by integration",
                          {"X-Accepted-GitHub-Permissions": f"{name}={level}"})


@functools.cache
def private_key():
    """One for all stories, since making one takes a third of a second."""
    return rsa.generate_private_key(65537, 2048)


class App:
    def __init__(self, repositories):
        self.key = private_key()
        self.pem = self.key.private_bytes(
            serialization.Encoding.PEM, serialization.PrivateFormat.TraditionalOpenSSL,
            serialization.NoEncryption()).decode()
        self.repositories = repositories
        self.permissions = {"metadata": "read", "contents": "write", "pull_requests": "write",
                            "statuses": "write"}
        self.token_lifetime_s = 3600
        # What the next tokens have as `unknown_to`: they take a moment to reach every server.
        self.replication_lag = {}
        self.tokens = {}

    def check_jwt(self, text):
        try:
            claims = jwt.decode(text, self.key.public_key(), algorithms=["RS256"],
                                options={"require": ["iss", "iat", "exp"], "verify_iss": False})
        except jwt.InvalidTokenError as error:
            raise Refusal(401, f"A JSON web token could not be decoded: {error}")
        if str(claims["iss"]) != str(APP_ID):
            raise Refusal(401, "'Issuer' claim ('iss') is not this App")
        if not isinstance(claims["iat"], int) or claims["iat"] > time.time():
            raise Refusal(401, "'Issued at' claim ('iat') must be an integer in the past")
        if not isinstance(claims["exp"], int) or claims["exp"] > time.time() + 600:
            raise Refusal(401, "'Expiration time' claim ('exp') is too far in the future")

    def mint(self, repositories, permissions):
        """Either, if left out, is all that the installation has."""
        repositories = repositories or self.repositories
        permissions = {**(permissions or self.permissions), "metadata": "read"}
        if not set(repositories) <= set(self.repositories):
            raise Refusal(422, "There is at least one repository that does not exist or is not "
                               "accessible to the parent installation.")
        if not all(covers(self.permissions, *wish) for wish in permissions.items()):
            raise Refusal(422, "The permissions requested are not granted to this installation.")
        text = f"ghs_{APP_ID}_" + ".".join(secrets.token_urlsafe(size) for size in (27, 290, 64))
        self.tokens[text] = Token(text, repositories, permissions,
                                  int(time.time()) + self.token_lifetime_s,
                                  unknown_to=dict(self.replication_lag))
        return self.tokens[text]

    def find_token(self, text):
        token = self.tokens.get(text)
        if not token or not token.works or token.is_unknown_to("api"):
            raise Refusal(401, "Bad credentials")
        return token
