"""A client of GET /v1/events that keeps the status up to date, as the console does."""
import http.client
import json
import ssl
import time
import urllib.parse

from .api import _check
from .waiting import PATIENCE_S
from .web import UnixConnection

SCHEMAS = {"status": "Status", "stack": "Stack", "host": "Status"}


def connect(where, ca_file=None):
    """`where` is a URL or the path of a socket."""
    url = urllib.parse.urlsplit(str(where))
    if url.scheme == "https":
        context = ssl.create_default_context(cafile=ca_file)
        return http.client.HTTPSConnection(url.netloc, timeout=PATIENCE_S, context=context)
    if url.scheme == "http":
        return http.client.HTTPConnection(url.netloc, timeout=PATIENCE_S)
    return UnixConnection(where)


def _check_event(name, data):
    if name in SCHEMAS:
        schema = {"$ref": f"#/components/schemas/{SCHEMAS[name]}"}
        _check({"stacks": [], **data} if name == "host" else data,
               {"content": {"application/json": {"schema": schema}}})


class Listener:
    """It reads only when asked to, apart from the first event. `seen` has each (name, data)."""

    def __init__(self, where, token=None, ca_file=None, front=None):
        headers = {"Authorization": f"Bearer {token}"} if token else {}
        self.connection = connect(where, ca_file)
        if front:
            self.response = front.open(f"{where}/v1/events", headers)
        else:
            self.connection.request("GET", "/v1/events", headers=headers)
            self.response = self.connection.getresponse()
        assert self.response.status == 200, self.response.read()
        self.seen, self.stacks, self.host = [], {}, {}
        while not self.seen:
            self.read()
        assert self.seen[0][0] == "status"

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.close()

    def close(self):
        self.response.close()
        self.connection.close()

    def read(self):
        """The next event's name: ":" for a comment, and None at the end of the stream."""
        fields = {}
        while (line := self.response.readline().decode()) != "\n":
            if not line:
                return None
            key, _, value = line.rstrip("\n").partition(": ")
            fields[key] = value
        if ":" in fields:
            return ":"
        self._apply(fields["event"], json.loads(fields["data"]))
        return fields["event"]

    def _apply(self, name, data):
        _check_event(name, data)
        self.seen.append((name, data))
        if name == "status":
            self.stacks = {stack["name"]: stack for stack in data["stacks"]}
        if name in ("status", "host"):
            self.host = {key: value for key, value in data.items() if key != "stacks"}
        elif name == "stack":
            assert self.stacks.get(data["name"]) != data, "an event has changed nothing"
            self.stacks[data["name"]] = data
        elif name == "gone":
            del self.stacks[data["name"]]

    def until(self, condition):
        """Reads until the condition holds."""
        deadline = time.monotonic() + PATIENCE_S
        while not condition():
            assert time.monotonic() < deadline and self.read(), f"the last were {self.seen[-3:]}"

    def until_stack(self, name, **members):
        self.until(lambda: name in self.stacks and members.items() <= self.stacks[name].items())
        return self.stacks[name]

    def end(self):
        """Reads to the end, and gives the reason for it."""
        self.until(lambda: self.seen[-1][0] == "end")
        return self.seen[-1][1]["error"]
