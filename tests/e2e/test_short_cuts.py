"""What makes a start quick changes nothing else, also where it does not apply."""
import ctypes
import os
import re

import pytest

from harness import PROJECT, web

UNITS = "/run/systemd/system"


@pytest.mark.parametrize("keys", [{}, {"ttl": "1h"}], ids=["service", "expiry timer"])
def test_a_unit_starts_although_systemd_overlooks_its_drop_in(paddock, repo, keys):
    # systemd lists the directory again only when its time has changed.
    units = paddock.host.root / UNITS.lstrip("/")
    os.utime(units, ns=(0, 0))
    paddock.failpoints.pause_at("definition.written")
    repo.merge({"stacks/shop.yaml": {"services": {"api": web("hello")}, **keys}})
    paddock.failpoints.wait_for("definition.written")
    os.utime(units, ns=(0, 0))
    paddock.failpoints.resume("definition.written")

    paddock.sync()
    assert paddock.get("shop", "api") == "hello"
    assert paddock.actions("shop") == ["provision started", "provision ok"]
    assert not [unit for unit in paddock.host.units() if unit.startswith("system-paddock\\x2d")]


def test_a_unit_that_something_keeps_loaded_never_starts_as_it_was(paddock):
    paddock.declare("shop", {"api": web("one")})
    unit = paddock.services("shop")["api"]["units"][0]
    paddock.host.run("systemd-run", "--unit=watcher", f"--property=After={unit}", "sleep", "inf")
    paddock.declare("shop", {"api": web("two")})
    paddock.host.systemctl("stop", "watcher")
    assert paddock.get("shop", "api") == "two"

    # A description holds the fingerprint of the settings.
    paddock.host.run("journalctl", "--sync")
    said = paddock.host.run("journalctl", "--output=cat", f"UNIT={unit}")
    starts = re.findall(r"^Starting (.*)", said, re.MULTILINE)
    assert len(starts) == len(set(starts)) == 2


def test_etc_is_read_only_even_if_its_view_is_not(paddock):
    def sources():
        unit = paddock.services("shop")["api"]["units"][0]
        options = paddock.shell("shop", "findmnt -no OPTIONS /etc/ssl/certs")
        assert options.startswith("ro,")
        return re.findall(r"=-(\S+):/etc/ssl/certs:", paddock.host.systemctl("cat", unit))

    paddock.declare("shop", {"api": web("one")})
    assert sources() == ["/run/paddock-host/view/etc/ssl/certs"]
    paddock.host.run("mount", "-o", "remount,bind,rw", "/run/paddock-host/view/etc/ssl/certs")
    paddock.declare("shop", {"api": web("two")})
    assert sources() == ["/etc/ssl/certs"]


def test_the_calls_left_out_of_the_filter_do_not_exist():
    seccomp = ctypes.CDLL("libseccomp.so.2")
    listed = next(PROJECT.glob("reconciler/**/11-absent-calls.conf")).read_text()
    names = " ".join(re.findall(r"^SystemCallFilter=~(.*)", listed, re.MULTILINE)).split()
    assert names
    for architecture in (b"x86_64", b"aarch64"):
        token = seccomp.seccomp_arch_resolve_name(architecture)
        assert [name for name in names + ["read"]
                if seccomp.seccomp_syscall_resolve_name_arch(token, name.encode()) >= 0] == ["read"]
