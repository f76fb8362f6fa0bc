"""The fixtures that every story shares. docs/development.md shows how to use them."""
import concurrent.futures
import contextlib
import signal
import threading

import pytest

pytest.register_assert_rewrite("harness")

from harness import Paddock, Repository, processes  # noqa: E402
from harness.browser import running_browser  # noqa: E402
from harness.front import Front  # noqa: E402
from harness.gitea import Gitea, gitea_server  # noqa: E402
from harness.github import GitHub  # noqa: E402
from harness.paddock import STORAGE  # noqa: E402
from harness.registry import Registry  # noqa: E402
from harness.restic import Restic  # noqa: E402
from harness.scratch import directory, spread_subdirectories  # noqa: E402
from harness.web_servers import Caddy, Nginx  # noqa: E402

LONG_STORIES = ("test_console.py", "test_console_story.py", "test_crashes.py", "test_django.py",
                "test_soak.py", "test_spec_keys.py", "test_workflows.py")


def pytest_configure():
    # Hosts outlive whoever starts them, so a run that is told to stop must still tear down.
    # On a busy machine, xdist may start a worker outside the main thread, which can set no handler.
    if threading.current_thread() is threading.main_thread():
        signal.signal(signal.SIGTERM, signal.default_int_handler)


def pytest_collection_modifyitems(items):
    """Workers are dealt runs of neighbours, so the longest stories go early and far apart."""
    long = [item for item in items if item.path.name in LONG_STORIES]
    items[:] = [item for item in items if item not in long]
    for index, item in enumerate(long):
        items.insert(index * 14, item)


@pytest.fixture(scope="session")
def all_scratch():
    with directory("/tmp/pd-", 4) as path:
        spread_subdirectories(path)
        yield path


@pytest.fixture
def scratch(all_scratch):
    with directory(f"{all_scratch}/", 3) as path:
        yield path


@pytest.fixture
def cleanup(scratch):
    """Undoes things in reverse order, all of them even if one fails, before `scratch` goes."""
    with contextlib.ExitStack() as stack:
        yield stack


@pytest.fixture
def spawn(cleanup):
    """Like subprocess.Popen, but the process and its children end with the test."""
    return lambda argv, **options: cleanup.enter_context(processes.running(argv, **options))


@pytest.fixture
def background(cleanup):
    """Calls a function in another thread, and returns its future."""
    pool = concurrent.futures.ThreadPoolExecutor()
    cleanup.callback(pool.shutdown, wait=False)
    return pool.submit


@pytest.fixture
def repo(scratch):
    return Repository(scratch / "infra")


@pytest.fixture
def make_paddock(scratch, repo, cleanup):
    """Makes a host that is not serving yet. Keywords go into its host file."""
    def make(name="a", **config):
        paddock = Paddock(scratch / name, repo, config)
        cleanup.callback(paddock.close)
        return paddock
    return make


@pytest.fixture
def paddock(make_paddock):
    """A reconciler that serves `repo`, which declares no stack yet."""
    return make_paddock().start()


@pytest.fixture(params=STORAGE)
def storage(request):
    """The story runs once for each kind. This is the key `storage` of the host's file."""
    return STORAGE[request.param]


@pytest.fixture
def restic(scratch):
    """A place for a repository. A host backs up to it with make_paddock(backup=restic.config)."""
    return Restic(scratch / "restic")


@pytest.fixture
def nginx(scratch, spawn):
    """Not running yet: `paddock = make_paddock(url=nginx.url).start()`, `nginx.serve(paddock)`."""
    return Nginx(scratch / "nginx", spawn)


@pytest.fixture
def caddy(scratch, spawn):
    return Caddy(scratch / "caddy", spawn)


@pytest.fixture
def make_browser(scratch, cleanup):
    """Starts Chromium. It accepts the certificates of the authorities whose files it is given."""
    return lambda *trusts: cleanup.enter_context(running_browser(scratch / "browser", trusts))


@pytest.fixture
def front(scratch):
    """Paddock's own Caddy. A host runs it with make_paddock(**front.host_file())."""
    return Front(scratch)


@pytest.fixture
def github(scratch, repo, cleanup):
    """The GitHub double, serving `repo`. A host follows it with make_paddock(**host_file())."""
    double = GitHub(repo, scratch)
    cleanup.callback(double.stop)
    return double


@pytest.fixture
def registry(scratch, spawn):
    """An empty registry of images, open to everyone."""
    return Registry(scratch / "registry", spawn)


@pytest.fixture(scope="session")
def shared_gitea():
    with gitea_server() as server:
        yield server


@pytest.fixture
def gitea(shared_gitea, scratch, repo):
    """The same for the real Gitea, to which it moves `repo`."""
    return Gitea(shared_gitea, repo, scratch)
