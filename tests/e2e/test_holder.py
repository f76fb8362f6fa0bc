"""A stack's commands join one holder through the launcher, and systemd still runs the services."""
import json
import os
import signal
import socket
import subprocess

import pytest

from harness import idle, processes, wait_until, web
from harness.stack_files import home_of
from harness.waiting import PATIENCE_S

HOLDER = "paddock-sandbox@shop:stack.service"


def namespace(pid, kind):
    return os.readlink(f"/proc/{pid}/ns/{kind}")


def test_status_shows_the_commands_own_pid_in_the_holders_namespaces(paddock):
    paddock.declare("shop", {"one": idle(), "two": idle(replicas=2)})
    holder = paddock.host.holder("shop")
    pids = [pid for listed in paddock.pids("shop").values() for pid in listed]
    assert [processes.read(pid, "comm") for pid in pids] == ["sleep\n"] * 3
    for kind in ("pid", "net", "ipc", "uts"):
        inside = paddock.shell("shop", f"readlink /proc/self/ns/{kind}").strip()
        assert {namespace(pid, kind) for pid in pids} == {inside} == {namespace(holder, kind)}
        assert inside != namespace(paddock.host.pid, kind)
    assert not [mount for mount in paddock.host.mounts() if "/stacks/shop" in mount]


def test_the_holder_and_the_launcher_have_no_privilege_and_are_out_of_reach(paddock):
    paddock.declare("shop", {"api": idle()})
    [service] = paddock.pids("shop")["api"]
    holder, launcher = paddock.host.holder("shop"), int(*processes.status_field(service, "PPid"))
    for pid in (holder, launcher):
        assert "0" not in processes.status_field(pid, "Uid") + processes.status_field(pid, "Gid")
        assert {int(*processes.status_field(pid, name), 16)
                for name in ("CapPrm", "CapBnd")} == {0}
    assert "paddock-launcher" not in paddock.shell("shop", "cat /proc/[0-9]*/cmdline")
    paddock.shell("shop", "! kill -9 1 && ! ls /proc/1/fd && ! ls /proc/1/root/")
    assert paddock.host.holder("shop") == holder


def test_a_command_that_fails_at_once_is_seen_to_fail_every_time(paddock):
    jobs = {f"job{n}": {"type": "job", "command": ["false"]} for n in range(10)}
    paddock.declare("shop", jobs, status=1)
    paddock.stop()
    units = [f"paddock-job@shop:{name}.service" for name in jobs]
    for _ in range(10):
        paddock.host.systemctl("restart", *units, status=1)
        shown = paddock.host.systemctl("show", "--value", "-p", "ExecMainStatus,Result", *units)
        assert sorted(shown.split()) == ["1"] * 10 + ["exit-code"] * 10


def test_a_service_that_fails_at_once_fails_its_stack_every_time(paddock):
    paddock.apply({f"stacks/s{n}.yaml": {"services": {"api": {"command": ["false"]}}}
                   for n in range(10)}, status=1)
    assert {stack["phase"] for stack in paddock.stacks().values()} == {"failed"}
    assert all("exited with status 1" in stack["reason"] for stack in paddock.stacks().values())


@pytest.mark.parametrize("services", [
    {"api": web("up")},
    {"nightly": {"type": "cron", "command": "true", "schedule": "0 0 1 1 *"}},
    {},
], ids=["web", "cron", "job alone"])
def test_the_holders_death_is_repaired(paddock, services):
    once = {"once": {"type": "job", "command": "echo ran >>/state/runs"}}
    paddock.declare("shop", {**services, **once}, egress=["example.org:443"])
    holder = paddock.host.holder("shop")

    os.kill(holder, signal.SIGKILL)
    wait_until(lambda: "repair ok" in paddock.actions("shop"), "the stack is repaired")

    assert paddock.host.holder("shop") != holder
    assert paddock.shell("shop", "cat /state/runs") == "ran\n"
    # The proxy's own refusal shows that it listens in the new network.
    assert paddock.shell("shop", "curl -so /dev/null -w '%{http_code}' http://unlisted.test/") == (
        "403")
    if "api" in services:
        assert paddock.get("shop", "api") == "up"
    assert paddock.actions("shop")[:4] == [
        "provision started", "provision ok", "repair started", "repair ok"]


def test_a_launcher_joins_no_other_process_than_its_holder(paddock):
    paddock.declare("shop", {"api": idle(command="touch /tmp/mark; exec sleep infinity")})
    paddock.declare("blog", {"api": idle()})
    paddock.stop()
    stacks = paddock.host.root / "run/paddock-host/stacks"
    unit = "paddock-worker@shop:api.service"
    for wrong in ("1\n", (stacks / "blog/stack.pid").read_text()):
        (stacks / "shop/stack.pid").write_text(wrong)
        refusal = paddock.host.run("sh", "-c", "cd /run/paddock-host/stacks/shop && ../../libexec/"
                                   f"paddock-launcher launch/{unit} 2>&1", status=125)
        assert refusal == "paddock: refusing to run outside the stack's sandbox\n"


def test_a_holder_that_cannot_start_fails_the_stack_and_says_why(paddock):
    drop_in = paddock.host.root / "run/systemd/system/paddock-sandbox@.service.d"
    drop_in.mkdir()
    (drop_in / "90-none.conf").write_text("[Service]\nPrivateNetwork=no\n")
    paddock.host.systemctl("daemon-reload")
    paddock.declare("shop", {"api": idle()}, status=1)
    assert "refusing to run without a network of its own" in paddock.stack("shop")["reason"]
    assert paddock.pids("shop") == {"api": []}


def test_systemctl_and_journalctl_work_on_a_service(paddock):
    script = ("trap 'echo reloaded' HUP; trap 'echo stopping' TERM; echo up; "
              "while test ! -e /tmp/done; do sleep 0.05; done; echo over")
    paddock.declare("shop", {"api": {"command": script}})
    paddock.stop()
    unit = "paddock-worker@shop:api.service"

    def said():
        paddock.host.run("journalctl", "--sync")
        return paddock.host.run("journalctl", "--output=cat", f"_SYSTEMD_UNIT={unit}").split()

    wait_until(lambda: "up" in said(), "it has started")
    paddock.host.systemctl("kill", "--kill-who=main", "--signal=HUP", unit)
    wait_until(lambda: "reloaded" in said(), "it has the signal")
    paddock.host.systemctl("stop", "--no-block", unit)
    wait_until(lambda: "stopping" in said(), "it is told to stop")
    paddock.host.run("sh", "-c", f"cd {paddock.data}/stacks/*/disk/tmp && touch done")
    wait_until(lambda: "over" in said(), "it has stopped")
    assert said().count("stopping") == 1


def test_what_a_service_leaves_behind_still_logs_while_it_is_stopped(paddock):
    script = ("(trap 'echo last words; exit' TERM; touch /tmp/armed; while :; do sleep 0.05; done) "
              "& until test -e /tmp/go; do sleep 0.05; done")
    paddock.declare("shop", {"api": {"command": script}})
    paddock.shell("shop", "until test -e /tmp/armed; do sleep 0.05; done; touch /tmp/go")
    paddock.wait_for_log("shop", "last words")


def test_a_client_that_hangs_up_ends_no_other_connection(paddock):
    serve = "truncate -s 1G /tmp/big; exec busybox httpd -f -p 127.0.0.1:$PORT -h /tmp"
    paddock.declare("shop", {"api": web(command=serve)})
    [path] = (paddock.data / "ingress").iterdir()

    def connect():
        link = socket.socket(socket.AF_UNIX)
        link.connect(str(path))
        return link

    with connect() as patient:
        for _ in range(20):
            with connect() as hasty:
                hasty.sendall(b"GET /big HTTP/1.0\r\n\r\n")
                assert hasty.recv(1)
        patient.sendall(b"HEAD /big HTTP/1.0\r\n\r\n")
        assert b" 200 " in patient.recv(100)


def test_what_a_command_has_started_gets_time_to_end_after_a_timeout(paddock):
    paddock.declare("shop", {"api": idle()})
    child = "trap 'sleep 0.5; echo tidy >/state/end; exit' TERM; while :; do sleep 0.05; done"
    paddock.run("exec", "shop", "--timeout", "2s", "--", "sh", "-c", 'sh -c "$0"; true', child,
                status=124)
    assert paddock.shell("shop", "cat /state/end") == "tidy\n"


def test_a_debugger_cannot_keep_a_command_past_its_timeout(paddock):
    # The tracer never collects the command's end, so neither can the launcher.
    tracer = ("import ctypes, os, time\nwhile not os.path.exists('/tmp/pid'): time.sleep(0.02)\n"
              "ctypes.CDLL(None).ptrace(0x4206, int(open('/tmp/pid').read()), 0, 0)\n"
              "time.sleep(9999)")
    paddock.declare("shop", {"api": {"command": ["python3", "-c", tracer]}}, ttl="1h")
    paddock.run("exec", "shop", "--timeout", "2s", "--", "sh", "-c",
                "echo $$ >/tmp/new; mv /tmp/new /tmp/pid; exec sleep 1d", status=124)


def test_exec_has_no_unit_but_is_under_the_stacks_caps(paddock, spawn):
    paddock.declare("shop", {"api": idle()}, capacity={"memory": "64M"})
    units = paddock.host.units()
    command = spawn(paddock.argv("exec", "shop", "--", "sh", "-c", "echo up; exec busybox cat"),
                    env=paddock.env, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True)
    assert command.stdout.readline() == "up\n"
    [pid] = wait_until(lambda: [pid for pid in paddock.host.pids()
                                if processes.read(pid, "comm") == "busybox\n"], "it runs")
    assert f"/paddock-shop.slice/{HOLDER}/command-" in processes.read(pid, "cgroup")
    assert paddock.host.units() == units
    command.stdin.close()
    assert command.wait(PATIENCE_S) == 0
    assert not [group for group in paddock.host.all_cgroups() if "/command-" in group]


def test_a_command_that_starts_during_a_pause_joins_the_freezer_of_version_1(paddock):
    freezers = paddock.host.root / "sys/fs/cgroup/freezer"
    if not freezers.exists():
        pytest.skip("this machine has no freezer of version 1")
    paddock.declare("shop", {"api": idle()})
    boot = json.loads((paddock.data / "host/state.json").read_text())["boot_id"]
    group = freezers / f"paddock-{boot}-shop"
    group.mkdir()
    (group / "freezer.state").write_text("FROZEN")
    with processes.running(paddock.argv("exec", "shop", "--", "touch", "/tmp/ran"),
                           env=paddock.env) as command:
        wait_until((group / "tasks").read_text, "the command is held")
        assert not (home_of(paddock) / "disk/tmp/ran").exists()
        (group / "freezer.state").write_text("THAWED")
        assert command.wait(PATIENCE_S) == 0


def test_exec_owes_nothing_to_the_shell_that_runs_it(paddock):
    look = ("cat /proc/self/limits /proc/self/oom_score_adj; nice; umask; ls /proc/self/fd; "
            "grep -E '^(Sig(Ign|Blk)|Groups|Cpus_allowed):' /proc/self/status")
    paddock.declare("shop", {"look": {"type": "job", "command": f"({look}) >/state/seen"}})
    spoiled = ("trap '' USR1; ulimit -Sn 77; umask 0; echo 300 >/proc/self/oom_score_adj; "
               "exec nice taskset 1 setpriv --groups 4 \"$@\" 7</etc/passwd")
    seen = processes.run(["sh", "-c", spoiled, "sh", *paddock.argv(
        "exec", "shop", "--", "sh", "-c", look)], env=paddock.env).stdout
    assert seen == paddock.shell("shop", "cat /state/seen")


def test_an_update_ends_what_is_left_of_a_command_whose_caller_was_killed(paddock, spawn):
    paddock.declare("shop", {"api": idle()})
    command = spawn(paddock.argv("exec", "shop", "--", "sh", "-c", "busybox sleep 1d & echo up; "
                                 "wait"), env=paddock.env, stdout=subprocess.PIPE, text=True)
    assert command.stdout.readline() == "up\n"
    [supervisor] = processes.children(command.pid)
    os.kill(supervisor, signal.SIGKILL)
    command.wait(PATIENCE_S)

    def left():
        return [thing for thing in paddock.host.footprint() if thing.endswith(" busybox")]

    wait_until(left, "its child runs on")
    paddock.declare("shop", {"api": idle(), "more": idle()})
    assert left() == []
