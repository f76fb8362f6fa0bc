"""All stories share one guest, and each begins with no stacks, data or repository."""
import signal

import pytest

pytest.register_assert_rewrite("guest", "server")

from guest import KVM, RELEASE, accelerator, booted  # noqa: E402
from server import Server  # noqa: E402


def pytest_configure():
    # A run that is told to stop must still end QEMU.
    signal.signal(signal.SIGTERM, signal.default_int_handler)


def pytest_report_header():
    return f"guest: Debian {RELEASE}, {'under KVM' if accelerator() == KVM else 'emulated'}"


@pytest.fixture(scope="session")
def shared_server():
    with booted() as guest:
        assert guest.run(". /etc/os-release && echo $VERSION_ID") == RELEASE
        server = Server(guest)
        server.upload_package()
        server.install()
        yield server


@pytest.fixture
def server(shared_server):
    """The package is installed, and the service is not started."""
    if not shared_server.succeeds("test -e /usr/bin/paddock"):
        shared_server.install()
    shared_server.forget()
    since = shared_server.run("date +@%s")
    yield shared_server
    # Pytest shows this after a failure.
    print(shared_server.run(f"journalctl --no-hostname --since {since} -n 300 "
                            "-u 'paddock*' -u init.scope"))
