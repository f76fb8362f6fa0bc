"""What makes a start quick changes nothing else, also where it does not apply."""
import os
import re

import pytest

from harness import web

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
