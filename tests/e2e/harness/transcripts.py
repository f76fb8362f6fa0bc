"""A parent, a requested child called `mine`, and reading a transcript."""
import json

from . import idle
from .api import User

STAGING = {"source": "app", "secrets": {"TOKEN": "generate"}, "env": {"URL": "db://${TOKEN}"},
           "children": {"max": 4}, "services": {"api": idle()}}


def staging(paddock):
    paddock.apply({"stacks/staging.yaml": STAGING, "app/api.py": "print('Helo')\n"})


def agent(paddock, name="agent"):
    return User(paddock, PADDOCK_API_KEY=paddock.key(name, "--parent", "staging"))


def up(user, *options, **more):
    user.run("up", "--parent", "staging", "--name", "mine", *options, **more)


def shell(user, script, *options, stack="mine", **more):
    return user.run("exec", stack, *options, "--", "sh", "-c", script, **more)


def read(user, *options, stack="mine", **more):
    return json.loads(user.run("transcript", stack, "--json", *options, **more).stdout)


def story(transcript):
    return [f"{entry['kind']} {entry['result']}" for entry in transcript["entries"]]


def file_of(paddock, transcript):
    return paddock.data / f"transcripts/{transcript['id']}.1.jsonl"
