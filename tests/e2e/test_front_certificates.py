"""The front's certificates: from pebble by ACME, and a wildcard from files."""
import pathlib
import shutil
import ssl

import pytest

from harness import wait_until, web
from harness.acme import Pebble
from harness.processes import run

SHOP = {"api": web("shop", domains=["shop.test"])}


def issuer_of(front, name):
    with front.connect(name) as connection:
        return dict(pair for part in connection.getpeercert()["issuer"] for pair in part)[
            "commonName"]


def test_acme_certifies_the_names_that_exist_even_without_the_reconciler(
        scratch, spawn, make_paddock, front):
    pebble = Pebble(scratch / "pebble", spawn, front)
    paddock = make_paddock(**front.host_file(pebble)).start()
    paddock.apply({"stacks/shop.yaml": {"services": SHOP, "children": {}},
                   "stacks/copy.yaml": {"parent": "shop"}})
    preview = "api--copy.preview.test"
    front.wait()

    assert front.get(front.origin("shop.test")) == "shop"
    paddock.stop()
    assert "Pebble" in issuer_of(front, preview)
    for name in ("other.test", "api--other.preview.test"):
        with pytest.raises(ssl.SSLError):
            front.connect(name)
    assert pebble.validated() == {"shop.test", preview} and pebble.orders() == 2


def self_signed(directory, issuer, name="*.preview.test"):
    files = {"cert_file": f"{directory}/{issuer}.crt", "key_file": f"{directory}/{issuer}.key"}
    run(["openssl", "req", "-x509", "-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256",
         "-nodes", "-subj", f"/CN={issuer}", "-addext", f"subjectAltName=DNS:{name}",
         "-out", files["cert_file"], "-keyout", files["key_file"]])
    return files


def test_a_wildcard_serves_the_pattern_and_is_renewed_in_place(scratch, make_paddock, front):
    (roots_only := scratch / "ssl").mkdir(0o700)
    first, second = self_signed(roots_only, "first"), self_signed(roots_only, "second")
    live = self_signed(roots_only, "live", "*.other.test")
    name = "api--shop.preview.test"

    def install(files, *keys):
        for key in keys:
            shutil.copy(files[key], live[key])

    def troubles():
        return " ".join(error["message"] for error in paddock.status()["errors"])

    paddock = make_paddock(**front.host_file(wildcard=live))
    (paddock.failpoints.directory / "front.wildcard-ms").write_text("200")
    paddock.start().declare("shop", SHOP, status=None)
    front.root_certificate(paddock)
    front.roots += [pathlib.Path(files["cert_file"]) for files in (first, second)]

    # Without it the domains are served, and the pattern's names get no certificates of their own.
    wait_until(lambda: "is not for '*.preview.test'" in troubles(), "the name is refused")
    assert "is not for" in paddock.run("doctor", "--config", paddock.config_file, status=1).stdout
    assert front.get(front.origin("shop.test")) == "shop"
    with pytest.raises(ssl.SSLError):
        front.connect(name)
    caddy = front.pid(paddock)

    def is_served(issuer):
        try:
            return issuer_of(front, name) == issuer
        except OSError:
            return False

    install(first, "cert_file", "key_file")
    wait_until(lambda: is_served("first") and not troubles(), "the first is served")
    assert front.get(front.url("shop", "api")) == "shop"

    install(second, "cert_file")
    wait_until(lambda: "is not the key of" in troubles(), "half a renewal is refused")
    assert is_served("first")
    install(second, "key_file")
    wait_until(lambda: is_served("second"), "the second is served")
    assert front.pid(paddock) == caddy
