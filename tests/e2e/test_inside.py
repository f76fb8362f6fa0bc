"""Stock programs find in a sandbox what they look for."""
import pathlib

import pytest

from harness import idle, images, processes, web

MEGABYTE = 1 << 20
CAPS = ("cd /sys/fs/cgroup; if test -e cgroup.controllers; then cat memory.max pids.max; "
        "cut -d' ' -f1 cpu.max; else cat memory/memory.limit_in_bytes pids/pids.max "
        "cpu/cpu.cfs_quota_us; fi")


def test_node_sizes_its_heap_by_the_stacks_cap(paddock):
    heap = ["node", "-p", "v8.getHeapStatistics().heap_size_limit"]
    paddock.declare("shop", {"api": idle()}, capacity={"memory": "256M"})
    paddock.declare("free", {"api": idle()})
    capped, free = (int(paddock.exec(name, *heap).stdout) for name in ("shop", "free"))
    assert capped < 320 * MEGABYTE < free


def test_a_command_sees_the_tightest_cap_of_each_kind_and_nothing_of_others(make_paddock, registry):
    paddock = make_paddock(limits={"capacity": {"tasks": 500}}).start()
    look = {"type": "job", "command": f"({CAPS}) >/state/$PADDOCK_SERVICE"}
    paddock.declare("blog", {"api": idle()})
    paddock.declare("shop", {
        "plain": look,
        "small": {**look, "capacity": {"memory": "64M"}},
        "boxed": {**look, "image": registry.push("box:1", images.busybox())},
    }, capacity={"memory": "128M", "cpu": 0.5})

    def caps(script):
        return [int(word) for word in paddock.shell("shop", script).split()]

    for script in (CAPS, "cat /state/plain", "cat /state/boxed"):
        assert caps(script) == [128 * MEGABYTE, 500, 50000]
    assert caps("cat /state/small") == [64 * MEGABYTE, 500, 50000]
    assert paddock.shell("shop", "find /sys -type f -writable -o -name '*paddock*'") == ""
    assert set(paddock.shell("shop", "cut -d: -f3 /proc/self/cgroup").split()) == {"/"}


def test_nginx_runs_with_its_directory_of_etc_and_others_do_not_see_that(make_paddock):
    paddock = make_paddock(limits={"etc": ["nginx", "no-such"]}).start()
    paths = "; ".join(f"{kind}_temp_path /tmp" for kind in (
        "client_body", "proxy", "fastcgi", "uwsgi", "scgi"))
    paddock.repo.write({"site/page.css": "a{}", "site/nginx.conf": (
        "daemon off; pid /tmp/pid; events {} http { include /etc/nginx/mime.types; "
        f"access_log off; {paths}; server {{ listen 80; root /src; }} }}")})
    paddock.declare("shop", {"site": {"type": "web", "port": 80, "command": [
        "nginx", "-e", "stderr", "-c", "/src/nginx.conf"]}},
        source="site", etc=["nginx"], build={"command": "test -s /etc/nginx/mime.types"})
    assert paddock.shell("shop", "curl -so /dev/null -w '%{content_type}' site/page.css") == (
        "text/css")
    assert paddock.shell("shop", "findmnt -no OPTIONS /etc/nginx").startswith("ro,")

    paddock.declare("blog", {"api": idle()})
    paddock.shell("blog", "test ! -e /etc/nginx")
    paddock.declare("blog", {"api": idle()}, etc=["no-such"], status=1)
    assert "the host has no directory '/etc/no-such'" in paddock.stack("blog")["reason"]


def test_chromium_renders_a_page_without_a_key(paddock):
    paddock.declare("shop", {"api": web("<p>a<script>document.write(6 * 7)</script>")})
    assert "42</p>" in paddock.exec("shop", "chromium", "--headless", "--no-sandbox", "--dump-dom",
                                    "http://api:8000/").stdout


def test_debuggers_work_in_a_temporary_stack_only(paddock):
    paddock.declare("trial", {"api": idle()}, ttl="1h")
    paddock.declare("shop", {"api": idle()})
    assert "exit_group(0)" in paddock.exec("trial", "strace", "true").stderr
    said = paddock.exec("trial", "gdb", "-batch", "-ex", "starti", "-ex", "continue", "true")
    assert "exited normally" in said.stdout and "randomization" not in said.stderr
    assert "not permitted" in paddock.exec("trial", "strace", "-p", "1", status=1).stderr
    assert "not permitted" in paddock.exec("shop", "strace", "true", status=1).stderr


@pytest.mark.parametrize("database, name, address", [
    ("ahostsv4", "db", "127.0.0.1"), ("ahosts", "localhost", "127.0.0.1"),
    ("ahosts", "::1", "::1")])
def test_names_resolve_for_those_who_ask_only_for_configured_families(
        paddock, database, name, address):
    if ":" in address and not pathlib.Path("/proc/net/if_inet6").exists():
        pytest.skip("this machine has no IPv6")
    paddock.declare("shop", {"db": idle()})
    assert paddock.exec("shop", "getent", database, name).stdout.split()[0] == address


def test_pids_do_not_start_again_from_the_same_number(paddock):
    paddock.apply({f"stacks/s{n}.yaml": {"services": {"api": idle()}} for n in range(4)})
    pids = [paddock.pids(f"s{n}")["api"][0] for n in range(4)]
    assert len({processes.status_field(pid, "NSpid")[-1] for pid in pids}) > 1
