"""A service that tells its version, and clients that keep asking for it."""
import collections
import http.client
import pathlib
import threading
import urllib.parse

from .waiting import PATIENCE_S, wait_until

SERVER = (pathlib.Path(__file__).parent / "sample_server.py").read_text()


def sample(version, env=None, **keys):
    """The service of sample_server.py."""
    return {"type": "web", "port": 8000, "command": ["python3", "-c", SERVER],
            "ready": {"http": "/"}, "env": {"VERSION": version, **(env or {})}, **keys}


def connect(url):
    """A connection that is kept alive, and is never silently made again."""
    connection = http.client.HTTPConnection(urllib.parse.urlsplit(url).netloc, timeout=PATIENCE_S)
    connection.connect()
    connection.auto_open = False
    return connection


def ask(connection, path="/", **options):
    connection.request("GET", path, **options)
    reply = connection.getresponse()
    text = reply.read().decode()
    return text if reply.status == 200 else f"status {reply.status}"


def state_of(paddock, stack):
    """The stack's /state, which can be read and written here without waking it."""
    incarnation = paddock.stack(stack)["incarnation"]
    return paddock.host.path(paddock.data / "stacks" / incarnation / "disk/state")


class Load:
    """Two clients that ask without a pause to speak of: one reconnects each time, one never does.

    `answers` counts what they get, and their errors by name.
    """

    def __init__(self, url, path="/", host=None, keep_alive=True):
        self.url, self.path = url, path
        self.headers = {"Host": host} if host else {}
        self.counters = [collections.Counter(), collections.Counter()]
        self.ending = threading.Event()
        self.threads = [threading.Thread(target=self._run, args=client)
                        for client in zip(self.counters, (False, keep_alive))]

    def _run(self, answers, keeps):
        connection = None
        while not self.ending.wait(0.01):
            try:
                connection = connection or connect(self.url)
                answers[ask(connection, self.path, headers=self.headers)] += 1
                failed = False
            except (OSError, http.client.HTTPException) as error:
                answers[type(error).__name__] += 1
                failed = True
            if connection and (failed or not keeps):
                connection.close()
                connection = None
        if connection:
            connection.close()

    @property
    def answers(self):
        return {answer for counter in self.counters for answer in list(counter)}

    def wait_for(self, answer):
        """Until each client has had it once more."""
        before = [counter[answer] for counter in self.counters]
        wait_until(lambda: all(now[answer] > then for now, then in zip(self.counters, before)),
                   f"the clients get {answer!r}")

    def __enter__(self):
        for thread in self.threads:
            thread.start()
        return self

    def __exit__(self, *_):
        self.ending.set()
        for thread in self.threads:
            thread.join()
