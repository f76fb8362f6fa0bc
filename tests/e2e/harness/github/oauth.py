"""OAuth applications, and GitHub's flow for web applications. Its API's description lacks this."""
import base64
import hashlib
import secrets
import threading
import urllib.parse

from .description import Breach


def refusal(error, words):
    return {"error": error, "error_description": words}


class OAuth:
    def __init__(self):
        self.applications = {}
        self.codes = {}
        # The account that each token is for.
        self.tokens = {}
        # While this is cleared, requests for tokens wait.
        self.answers = threading.Event()
        self.answers.set()

    def register(self, redirect_uri):
        """The client's id and secret."""
        client_id, secret = f"Ov23{secrets.token_hex(8)}", secrets.token_hex(20)
        self.applications[client_id] = {"secret": secret, "redirect_uri": redirect_uri}
        return client_id, secret

    def authorize(self, account, query):
        """Where the browser is sent once that user has agreed."""
        assert query["redirect_uri"] == self.applications[query["client_id"]]["redirect_uri"]
        assert (query["scope"], query["code_challenge_method"]) == ("", "S256")
        code = secrets.token_hex(10)
        self.codes[code] = (account, query)
        back = urllib.parse.urlencode({"code": code, "state": query["state"]})
        return f"{query['redirect_uri']}?{back}"

    def exchange(self, headers, form):
        """The body of the answer, whose status is 200 even for a refusal."""
        self.answers.wait()
        if headers.get("Accept") != "application/json" or headers.get("Authorization"):
            raise Breach("the request for a person's token has the wrong headers")
        if self.applications.get(form["client_id"], {}).get("secret") != form["client_secret"]:
            return refusal("incorrect_client_credentials", "The client's secret is incorrect.")
        account, query = self.codes.pop(form["code"], (None, {}))
        if query.get("client_id") != form["client_id"]:
            return refusal("bad_verification_code", "The code is incorrect or expired.")
        if form["redirect_uri"] != query["redirect_uri"]:
            return refusal("redirect_uri_mismatch", "The redirect_uri does not match.")
        digest = hashlib.sha256(form["code_verifier"].encode()).digest()
        if base64.urlsafe_b64encode(digest).rstrip(b"=").decode() != query["code_challenge"]:
            return refusal("invalid_grant", "The code_verifier does not match the challenge.")
        token = f"gho_{secrets.token_hex(18)}"
        self.tokens[token] = account
        return {"access_token": token, "scope": "", "token_type": "bearer"}
