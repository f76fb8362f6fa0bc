#!/usr/bin/python3
"""Runs one command in a throwaway copy of a stack, and knows the API only from its description.

usage: throwaway.py OPENAPI_FILE PARENT COMMAND...

PADDOCK_URL is the reconciler's address, and PADDOCK_API_KEY a key for children of PARENT.
"""
import json
import os
import sys
import urllib.error
import urllib.parse
import urllib.request
from typing import Any

import yaml


class Api:
    """Calls an operation by its `operationId`. The description gives its method and its path."""

    def __init__(self, url: str, description: dict[str, Any]) -> None:
        self.url = url.rstrip("/")
        self.headers = {"Content-Type": "application/json"}
        self.operations = {operation["operationId"]: (method.upper(), path)
                           for path, item in description["paths"].items()
                           for method, operation in item.items() if method != "parameters"}

    def call(self, operation: str, **arguments: Any) -> Any:
        """An argument that the path does not name goes into the query of a GET, or the body."""
        method, template = self.operations[operation]
        url = self.url + template.format(**{
            name: urllib.parse.quote(arguments.pop(name), safe="")
            for name in list(arguments) if "{" + name + "}" in template})
        body = None if method == "GET" else json.dumps(arguments).encode()
        if method == "GET" and arguments:
            url += "?" + urllib.parse.urlencode(arguments)
        request = urllib.request.Request(url, body, self.headers, method=method)
        try:
            with urllib.request.urlopen(request) as response:
                return json.load(response)
        except urllib.error.HTTPError as refusal:
            sys.exit(f"{operation}: {json.load(refusal)['error']}")

    def sign_in(self, key: str) -> None:
        self.headers["Authorization"] = "Bearer " + self.call("install", key=key)["token"]


def main(description_file: str, parent: str, *argv: str) -> int:
    with open(description_file, encoding="utf-8") as file:
        api = Api(os.environ["PADDOCK_URL"], yaml.safe_load(file))
    api.sign_in(os.environ["PADDOCK_API_KEY"])

    stack = api.call("requestStack", parent=parent, ttl="15m")["stacks"][0]["name"]
    try:
        ended = api.call("exec", stack=stack, argv=argv)
        print(ended.get("stdout", ""), end="")
        print(ended.get("stderr", ""), end="", file=sys.stderr)
        print(api.call("getDiff", stack=stack).get("patch", ""), end="")
        return int(ended["exit_status"])
    finally:
        api.call("withdrawStack", stack=stack)


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]) if len(sys.argv) > 3 else __doc__)
