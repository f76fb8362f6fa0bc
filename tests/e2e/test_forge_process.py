"""The process that reads a forge's replies has no privileges, and may be killed at any time."""
import http.server
import os
import signal
import ssl
import threading

import pytest

from harness import free_port, idle, previewed, processes, wait_until
from harness.github.server import Handler

FORGE_USER = 2000007
MINT = "apps/create-installation-access-token"
SHOP = "stacks/shop.yaml"
CA_BUNDLE = "/etc/ssl/certs/ca-certificates.crt"


def connected_worker(paddock, kind):
    """The pid of the paddock-forge with that request, once it has connected to the forge."""
    def find():
        for pid, words in processes.children(paddock.daemon.pid).items():
            if words == ["paddock-forge", kind] and has_tcp_socket(pid):
                return pid
    return wait_until(find, f"paddock-forge has sent its request '{kind}'")


def open_files(pid):
    try:
        return [os.readlink(f"/proc/{pid}/fd/{fd}") for fd in os.listdir(f"/proc/{pid}/fd")]
    except FileNotFoundError:
        return []


def has_tcp_socket(pid):
    inodes = [line.split()[9] for line in processes.read(pid, "net/tcp").splitlines()[1:]]
    return bool({f"socket:[{inode}]" for inode in inodes} & set(open_files(pid)))


def can_read(pid, path):
    """Tries it with the ids of that process."""
    user, group = processes.user_of(pid), int(processes.status_field(pid, "Gid")[0])
    return processes.run(["cat", path], status=None, user=user, group=group, text=False,
                         extra_groups=[]).returncode == 0


def memory_holds(pid, text):
    """Searches all writable memory, except the vast regions that a sanitizer reserves."""
    with open(f"/proc/{pid}/mem", "rb", 0) as memory:
        for line in processes.read(pid, "maps").splitlines():
            start, end = (int(address, 16) for address in line.split()[0].split("-"))
            if line.split()[1] == "rw-p" and end - start < 128 << 20:
                memory.seek(start)
                if text.encode() in memory.read(end - start):
                    return True
    return False


def test_the_process_is_not_root_and_reaches_no_key_or_secret(github, make_paddock):
    paddock = make_paddock(**github.host_file(), interval="1s")
    paddock.env["CLOUD_PASSWORD"] = "only for the reconciler"
    paddock.start().declare("shop", {"w": idle()}, secrets={"KEY": "generate"},
                            github={"contents": "read"})
    secrets = [path for path in paddock.data.glob("stacks/*/secrets/**/*") if path.is_file()]
    leases = list(paddock.data.glob("github/*"))
    audit_key = paddock.data / "keys/audit.pem"
    assert secrets and leases and audit_key.is_file()

    # The forge answers nothing while its lock is held.
    with github.lock:
        pid = connected_worker(paddock, "pulls")

        for ids in ("Uid", "Gid"):
            assert processes.status_field(pid, ids) == [str(FORGE_USER)] * 4
        assert processes.status_field(pid, "Groups") == []
        assert int(processes.status_field(pid, "CapPrm")[0], 16) == 0
        assert processes.status_field(pid, "NoNewPrivs") == ["1"]
        assert "unlimited" not in next(line for line in processes.read(pid, "limits").splitlines()
                                       if line.startswith("Max data size"))
        assert can_read(pid, paddock.config_file)
        for path in (audit_key, github.settings["key_file"], *secrets, *leases):
            assert not can_read(pid, path), path
        assert not [file for file in open_files(pid) if file.startswith(str(paddock.data))]
        assert memory_holds(pid, github.api)
        assert not memory_holds(pid, paddock.env["CLOUD_PASSWORD"])
        assert not memory_holds(pid, github.app.pem.splitlines()[5])
        assert "libcurl" in processes.read(pid, "maps")
        assert "libcurl" not in processes.read(paddock.daemon.pid, "maps")


def test_killing_it_during_a_listing_loses_no_preview_and_no_token(github, make_paddock):
    paddock = make_paddock(**github.host_file(), interval="1s").start()
    paddock.apply({SHOP: previewed("old")})
    number = github.open("change", {SHOP: previewed("new")})
    github.wait_for_comment(number, "**ready**")
    github.wait_for_status(github.head("change"), "success")
    pids = paddock.pids("pr-1-shop")

    with github.lock:
        os.kill(connected_worker(paddock, "pulls"), signal.SIGKILL)
        wait_until(lambda: "asks the forge was killed" in paddock.log(), "the failure is logged")

    paddock.sync()
    assert paddock.status()["errors"] == [] and paddock.pids("pr-1-shop") == pids
    assert len(github.asked(MINT)) == 1


@pytest.mark.parametrize("victim", ["paddock-forge", "the reconciler"])
def test_a_kill_before_a_minted_token_is_stored_converges(github, make_paddock, victim):
    paddock = make_paddock(**github.host_file(), interval="1s").start()
    paddock.declare("agent", {"w": idle()})
    # The process keeps trying its new token out for as long as GitHub refuses it.
    trial = github.faults.fail("repos/get", 404)
    paddock.repo.merge({"stacks/agent.yaml": {"services": {"w": idle()},
                                              "github": {"contents": "read"}}})
    wait_until(lambda: trial.hits, "the token has been minted")

    with github.lock:
        pid = connected_worker(paddock, "mint")
        lost = github.asked("repos/get")[-1].token
        if victim == "paddock-forge":
            os.kill(pid, signal.SIGKILL)
        else:
            paddock.kill()
        wait_until(lambda: not processes.is_alive(pid), "the process has ended")
        github.faults.clear()
    if victim == "the reconciler":
        paddock.start()

    wait_until(lambda: paddock.sync(status=None).returncode == 0, "the stack converges")
    token = github.app.tokens[paddock.shell("agent", "cat /run/paddock/github.token")]
    assert token.works and token is not lost
    assert paddock.actions("agent").count("mint ok") == 1
    assert paddock.traces_of(lost.text) == []


def test_a_token_that_cannot_be_stored_is_revoked(github, make_paddock):
    paddock = make_paddock(**github.host_file(), interval="1h").start()
    paddock.sync()
    (paddock.data / "github").touch()

    paddock.declare("agent", {"w": idle()}, status=1, github={"contents": "read"})

    assert "cannot get a GitHub token" in paddock.stack("agent")["reason"]
    token = github.asked("repos/get")[0].token
    wait_until(lambda: token.revoked, "the token is revoked")
    assert "mint ok" not in paddock.actions("agent")


class Tunnel(Handler):
    """A proxy that is also the far end of its tunnels: GitHub's API behind TLS."""

    def do_CONNECT(self):
        self.send(200, None, {})
        with self.server.tls.wrap_socket(self.connection, server_side=True) as tunnel:
            Handler(tunnel, self.client_address, self.server)


def test_it_uses_the_hosts_proxy_names_and_authorities(github, make_paddock, tmp_path):
    certificate, key, hosts = tmp_path / "ca.crt", tmp_path / "ca.key", tmp_path / "hosts"
    processes.run(["openssl", "req", "-x509", "-newkey", "ec", "-pkeyopt",
                   "ec_paramgen_curve:P-256", "-nodes", "-subj", "/CN=forge", "-addext",
                   "subjectAltName=IP:127.0.0.1", "-out", certificate, "-keyout", key])
    certificate.chmod(0o600)
    hosts.write_text("127.0.0.1 localhost proxy.test\n")
    hosts.chmod(0o644)
    proxy = http.server.ThreadingHTTPServer(("127.0.0.1", 0), Tunnel)
    proxy.github, proxy.tls = github, ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    proxy.tls.load_cert_chain(certificate, key)
    threading.Thread(target=proxy.serve_forever, args=(0.05,), daemon=True).start()
    # Nothing listens at the API's own address.
    paddock = make_paddock(**github.host_file(api=f"https://127.0.0.1:{free_port()}/api/v3"))
    paddock.env["https_proxy"] = f"http://proxy.test:{proxy.server_port}"
    script = (f"mount --bind {certificate} {CA_BUNDLE} && mount --bind {hosts} /etc/hosts"
              ' && exec "$@"')
    plain_argv = paddock.argv
    paddock.argv = lambda *words: ["unshare", "--mount", "sh", "-c", script, "sh",
                                   *plain_argv(*words)]
    try:
        paddock.start()
        paddock.argv = plain_argv
        paddock.declare("shop", {"w": idle()})
        assert github.asked("pulls/list") and paddock.status()["errors"] == []
    finally:
        proxy.shutdown()
        proxy.server_close()
