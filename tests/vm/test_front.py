"""The front under the machine's own systemd, on ports 80 and 443."""
from server import DATA, web

ROOT = f"{DATA}/front/caddy/pki/authorities/local/root.crt"
CURL = f"curl -sS --cacert {ROOT} --connect-to ::127.0.0.1:"
SERVES = f"{CURL} -f https://shop.test/ | grep -x hello"
UNIT = "paddock_front.service"


def status_of(server, url):
    return server.run(f"{CURL} -o /dev/null -w '%{{http_code}} %{{redirect_url}}' {url}").strip()


def test_the_front_takes_over_from_debians_caddy_and_returns_after_a_reboot(server):
    server.run("systemctl start caddy")
    try:
        server.serve(url="https://{service}--{stack}.preview.test", front={"tls": "internal"})
        server.await_success("{ paddock status 2>&1 || true; } | grep 'disable --now caddy'")
    finally:
        server.run("systemctl stop caddy")
    server.run(f"paddock sync && systemctl is-active {UNIT}")
    server.declare(shop={"services": {"api": web(domains=["shop.test"])}},
                   team={"services": {"api": web()}, "access": "team"})
    # To curl's clock, a certificate that was made this instant may be not yet valid.
    server.await_success(f"{SERVES} && {CURL} https://api--team.preview.test/")
    assert status_of(server, "http://shop.test/a") == "308 https://shop.test/a"
    assert status_of(server, "https://api--team.preview.test/") == "401"

    pid = server.property(UNIT, "MainPID")
    assert server.run(f"awk '/^(Uid|CapEff|CapBnd):/ {{print $2}}' /proc/{pid}/status").split() == [
        "2000013", "0000000000000400", "0000000000000400"]
    server.run("systemctl stop paddock")
    server.run(SERVES)
    assert status_of(server, "https://api--team.preview.test/") == "503"
    server.run("systemctl start paddock && paddock sync")
    assert server.property(UNIT, "MainPID") == pid

    root = server.run(f"cat {ROOT}")
    server.guest.reboot()
    server.await_success(SERVES)
    assert server.run(f"cat {ROOT}") == root
    assert status_of(server, "https://api--team.preview.test/") == "401"

    server.run("systemctl stop paddock && paddock shutdown")
    assert server.property(UNIT, "LoadState") == "not-found"
    assert not server.succeeds(f"{CURL} http://shop.test/")
