"""The pool, checkpoints and backups under the machine's own systemd and Debian's kernels."""
import json

import pytest

from server import DATA, web

SHOP = {"services": {"api": web()}, "capacity": {"disk": "32M"}, "children": {"state": True}}
BACKUP = {"repository": "/srv/backups", "password_file": "/etc/paddock/restic"}


def has_simple_quotas(server):
    return server.succeeds("modprobe btrfs && test -e /sys/fs/btrfs/features/simple_quota")


def test_a_pool_is_refused_unless_the_kernel_can_enforce_its_caps(server):
    server.run("echo 'storage: {pool: 320M}' >/srv/pool.yaml")
    checks = json.loads(server.run("paddock doctor --json --config /srv/pool.yaml || true"))

    [check] = [check for check in checks["checks"] if check["name"] == "storage"]
    assert (check["result"] == "ok") == has_simple_quotas(server), check


@pytest.mark.parametrize("storage", ["files", {"pool": "320M"}], ids=["files", "pool"])
def test_checkpoints_forks_caps_and_backups_outlast_a_reboot(server, storage):
    if storage != "files" and not has_simple_quotas(server):
        pytest.skip("this kernel gets no pool")
    server.run(f"umask 077 && echo password >{BACKUP['password_file']}")
    server.serve(storage=storage, backup=BACKUP)
    server.declare(shop=SHOP)
    server.shell("shop", "echo backed up >/state/note")
    server.run("paddock backup run shop")
    server.shell("shop", "echo saved >/state/note")
    server.run("paddock checkpoint shop saved && paddock up --parent shop --name kid")
    server.shell("kid", "echo forked >>/state/note")
    server.run("paddock fork kid --name fork && paddock down kid")
    server.shell("shop", "echo latest >/state/note")

    server.guest.reboot()
    server.run("paddock sync")

    assert server.shell("fork", "cat /state/note") == "saved\nforked"
    assert server.shell("shop", "cat /state/note") == "latest"
    server.run("paddock restore shop saved")
    assert server.shell("shop", "cat /state/note") == "saved"
    server.run("paddock backup restore shop")
    assert server.shell("shop", "cat /state/note") == "backed up"
    server.shell("shop", "head -c 40M /dev/zero >/state/big", status=1)
    server.run("paddock shutdown")
    server.await_success(f"! losetup --list | grep {DATA}")
