"""Repositories that hold an application's source and no spec, for the host's `repos`."""
from .repository import Repository

SERVE = 'exec busybox httpd -f -p "127.0.0.1:$PORT" -h /src'


def application(scratch, name, text="one"):
    """Its main branch has a page with the text."""
    repository = Repository(scratch / name)
    repository.merge({"stacks/README": None, "index.html": text})
    return repository


def site(repo, **source):
    """A stack whose service `web` serves a source of one of the host's `repos`."""
    return {"source": {"repo": repo, **source},
            "services": {"web": {"type": "web", "port": 8000, "command": SERVE}}}


def tag(repository, name, *options):
    """Tags the clone's head, and pushes the tag."""
    repository.git("tag", "-f", *options, name)
    repository.git("push", "-q", "-f", "origin", f"refs/tags/{name}")
