"""A client that holds each exchange to schema/openapi.yaml, and users who are not root."""
import dataclasses
import functools
import json
import re
import shutil
import urllib.parse

import jsonschema
import yaml

from . import processes
from .paths import PROGRAM, PROJECT
from .web import fetch

NOBODY = 65534


def _strict(schema):
    """As JSON Schema, which has no `nullable`, and with no member left undescribed."""
    if schema.get("type") == "object" and "properties" in schema:
        schema = {**schema, "additionalProperties": False}
    return {"if": {"type": "null"}, "else": schema} if schema.get("nullable") else schema


@functools.cache
def description():
    return yaml.safe_load((PROJECT / "schema/openapi.yaml").read_text())


@functools.cache
def _strict_description():
    return json.loads(json.dumps(description()), object_hook=_strict)


def _check(value, message):
    whole = _strict_description()
    if "$ref" in message:
        message = functools.reduce(dict.get, message["$ref"].split("/")[1:], whole)
    schema = message["content"]["application/json"]["schema"]
    jsonschema.Draft7Validator({**schema, "components": whole["components"]}).validate(value)


@dataclasses.dataclass(frozen=True)
class Route:
    method: str
    template: str
    access: str
    people: str = None

    def path(self, parameter):
        return re.sub(r"{\w+}", parameter, self.template)

    @property
    def operation(self):
        return _strict_description()["paths"][self.template][self.method.lower()]


def routes():
    return [Route(method.upper(), template, operation["x-access"], operation.get("x-people"))
            for template, item in description()["paths"].items()
            for method, operation in item.items() if method != "parameters"]


class Client:
    def __init__(self, where, token=None):
        self.where = where
        self.token = token

    def send(self, method, path, /, status=None, **members):
        """The members are the query of a GET, and otherwise the body."""
        (route,) = [each for each in routes()
                    if each.method == method and re.fullmatch(each.path("[^/]+"), path)]
        operation = route.operation
        query = "?" + urllib.parse.urlencode(members) if method == "GET" and members else ""
        headers = {"Authorization": f"Bearer {self.token}"} if self.token else {}
        reply = fetch(self.where, path + query, method, None if query else members or None, headers)
        assert status in (None, reply.status), f"{method} {path}: {reply.status} {reply.text}"
        if reply.status != 200:
            _check(reply.json(), operation["responses"]["default"])
            return reply
        if query:
            assert set(members) <= {each["name"] for each in operation["parameters"]}
        elif members:
            _check(members, operation["requestBody"])
        if reply.headers["Content-Type"] == "application/json":
            _check(reply.json(), operation["responses"]["200"])
        return reply

    def get(self, path, status=200, **query):
        return self.send("GET", path, status, **query).json()

    def post(self, path, /, status=200, **body):
        return self.send("POST", path, status, **body).json()

    def delete(self, path, status=200):
        return self.send("DELETE", path, status).json()

    def install(self, key, **body):
        """A client with a token of that key."""
        return Client(self.where, self.post("/v1/install", key=key, **body)["token"])


class User:
    """Runs a copy of the program as `nobody`, who may be unable to reach the build."""

    def __init__(self, paddock, **env):
        self.program = paddock.directory / "paddock"
        if not self.program.exists():
            shutil.copy(PROGRAM, self.program)
        self.options = {"env": {**paddock.env, **env}, "cwd": "/",
                        "user": NOBODY, "group": NOBODY, "extra_groups": []}

    def run(self, *arguments, **options):
        return processes.run([self.program, *arguments], **self.options, **options)

    def out(self, *arguments, **options):
        return self.run(*arguments, **options).stdout
