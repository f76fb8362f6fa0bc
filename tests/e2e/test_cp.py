"""`paddock cp` with a real stack. test_cp_archives.py has the archives that a stack could forge."""
import filecmp
import io
import json
import os
import pathlib
import signal
import socket
import stat
import struct
import subprocess
import tarfile

import pytest

from harness import free_port, idle, processes, wait_until
from harness.api import NOBODY, User
from harness.tls import certify
from harness.waiting import PATIENCE_S

MIB = 1 << 20


def tree(top):
    """All that a copy is to keep."""
    def describe(path):
        status = path.lstat()
        content = (os.readlink(path) if path.is_symlink() else
                   path.read_bytes() if path.is_file() else None)
        return stat.filemode(status.st_mode), int(status.st_mtime), content
    return {str(path.relative_to(top)): describe(path) for path in [top, *top.rglob("*")]}


@pytest.fixture
def here(scratch):
    """The caller's directory."""
    path = scratch / "here"
    path.mkdir()
    os.chown(path, NOBODY, NOBODY)
    return path


@pytest.fixture
def cp(paddock, here):
    """Root's command, on a host that has the stack `shop`. It gives standard error."""
    paddock.declare("shop", {"app": idle()}, capacity={"disk": "64M"})
    return lambda *operands, status=0: paddock.run(
        "cp", *operands, cwd=here, status=status, umask=0o022).stderr


def agent_of(paddock, here, **env):
    """Someone who is not root, whose key has requested the stack `mine`."""
    paddock.declare("staging", {"app": idle()}, children={"max": 1})
    agent = User(paddock, PADDOCK_API_KEY=paddock.key("agent", "--parent", "staging"), **env)
    agent.options["cwd"] = here
    agent.run("up", "--parent", "staging", "--name", "mine")
    return agent


def test_a_tree_comes_back_as_it_went_in(paddock, cp, here):
    site = here / "site"
    (site / "sealed" / ("long" * 60)).mkdir(parents=True)
    for name in ["-rf", "a b\nc", "é:1", os.fsdecode(b"\xff"), "sealed/" + "n" * 255]:
        (site / name).write_bytes(os.urandom(70000))
    (site / "run").touch(0o750)
    (site / "out").symlink_to("/etc")
    (site / "broken").symlink_to("é/" * 200 + "x")
    os.link(site / "-rf", site / "twin")
    (site / "sealed").chmod(0o555)
    for number, path in enumerate([site, *site.rglob("*")]):
        os.utime(path, (0, 1e9 + number), follow_symlinks=False)

    assert cp("site", "shop:/state") == ""
    assert paddock.shell("shop", "find /state/site ! -user $(id -u)") == ""
    assert cp("shop:/state/site", "back") == ""
    assert tree(here / "back") == tree(site)
    assert {path.lstat().st_uid for path in (here / "back").rglob("*")} == {0}
    wait_until(lambda: [entry["Program"] for entry in paddock.audit("shop")
                        if entry["Result"] == "ok"][-3:] == ["copy-in", "sh", "copy-out"],
               "the trail has both copies")
    told = paddock.json("transcript", "shop")["entries"]
    assert [(entry["kind"], entry["size"]) for entry in told if entry.get("files") == 7] == [
        ("copy-in", 420000), ("copy-out", 420000)]


def test_the_destination_is_chosen_as_by_cp(paddock, cp, here):
    (here / "d").mkdir()
    (here / "d/f").write_text("f")
    (here / "a:b").write_text("colon")
    paddock.shell("shop", "mkdir -m 711 there; ln -s there link; echo old >old")
    for source, destination in [("d", "new"), ("d/", "there"), ("d/.", "there"), ("d/.", "made/"),
                                ("d/f", "old"), ("./a:b", "link"), ("d/f", "")]:
        cp(source, f"shop:{destination}")
    assert paddock.shell("shop", "find * -type f | sort; cat old; stat -c %a there").split() == [
        "f", "made/f", "new/f", "old", "there/a:b", "there/d/f", "there/f", "f711"]

    for source, destination in [("link", "l"), ("link/", "followed"), ("new/.", "."), ("old", "d")]:
        cp(f"shop:{source}", destination)
    assert os.readlink(here / "l") == "there"
    assert [(here / name).read_text() for name in ("followed/a:b", "f", "d/old")] == [
        "colon", "f", "f"]

    paddock.shell("shop", "mkfifo new/pipe; chmod 0 made/f")
    assert cp("shop:new", "partly") == "warning: 'new/pipe' is a FIFO, and was not copied\n"
    assert "only its first 0 bytes were copied" in cp("shop:/proc/self/status", ".")
    os.mkfifo(here / "pipe")
    for source, destination, status, said in [
        ("absent", "shop:", 1, "cannot read 'absent': No such file"),
        ("shop:absent", "x", 1, "cannot read 'absent': No such file"),
        ("shop:made", "y", 1, "cannot read 'made/f': Permission denied"),
        ("shop:/dev/zero", "x", 1, "is a device, which cannot be copied"),
        ("d/f", "shop:absent/", 1, "there is no directory 'absent/'"),
        ("d/f", "shop:absent/f", 1, "cannot copy into '/home/paddock/absent'"),
        ("d", "shop:old", 1, "is a file, and cannot be replaced by a directory"),
        ("d", "shop:/usr", 1, "Read-only file system"),
        ("shop:old", "pipe", 1, "is a FIFO, and cannot be replaced by a file"),
        ("shop:old", "l", 1, "'l' is a symbolic link"),
        ("d", "other:", 1, "there is no stack 'other'"),
        ("a:b", "shop:", 2, "start a local path that has a colon with './'"),
        ("d", "e", 2, "exactly one of SRC and DST"),
    ]:
        assert said in cp(source, destination, status=status)
    assert not (here / "x").exists()


def test_a_full_disk_on_either_side_leaves_the_old_file(paddock, cp, here):
    with (here / "large").open("wb") as large:
        large.truncate(100 * MIB)
    paddock.shell("shop", "echo good >/state/kept; head -c 3000000 /dev/zero >/tmp/large")
    assert "cannot write '/state/kept': No space left" in cp("large", "shop:/state/kept", status=1)
    assert paddock.shell("shop", "ls -A /state; cat /state/kept") == "kept\ngood\n"

    script = ('mount -t tmpfs -o size=1M none "$0" && cd "$0" && echo good >kept && '
              '{ "$@"; echo $?; ls -A; cat kept; }')
    done = processes.run(["unshare", "--mount", "sh", "-c", script, here,
                          *paddock.argv("cp", "shop:/tmp/large", "kept")], env=paddock.env)
    assert done.stdout == "1\nkept\ngood\n" and "No space left" in done.stderr


def test_root_inside_reads_what_the_user_cannot_and_a_replaced_file_keeps_its_owner(paddock, here):
    paddock.declare("shop", {"app": idle(user="root")})
    paddock.shell("shop", "cd /state; echo db >conf; chmod 600 conf; chown 999 conf", service="app")
    refused = paddock.run("cp", "shop:/state/conf", here, status=1)
    assert "Permission denied" in refused.stderr
    paddock.run("cp", "--root", "shop:/state/conf", here)
    (here / "conf").write_text((here / "conf").read_text().upper())
    paddock.run("cp", "--root", here / "conf", "shop:/state")
    assert paddock.shell("shop", "stat -c '%u %a' /state/conf; cat /state/conf",
                         service="app") == "999 600\nDB\n"


def send_archive(paddock, archive, **members):
    """As a client of the API would. Gives the JSON of the last frame."""
    frames = {"input": 3, "close": 4, "exit": 10}
    body = json.dumps({"direction": "in", **members}).encode()
    with socket.socket(socket.AF_UNIX) as peer, peer.makefile("rb") as answer:
        peer.settimeout(PATIENCE_S)
        peer.connect(str(paddock.socket))
        peer.sendall(b"POST /v1/stacks/shop/files/archive HTTP/1.1\r\nHost: paddock\r\n"
                     b"Connection: Upgrade\r\nUpgrade: paddock-stream\r\n"
                     b"Content-Length: %d\r\n\r\n%s" % (len(body), body))
        assert b" 101 " in list(iter(answer.readline, b"\r\n"))[0]
        for kind, payload in [("input", archive), ("close", bytes(4))]:
            peer.sendall(struct.pack(">I", frames[kind] << 24 | len(payload)) + payload)
        while True:
            kind, size = divmod(*struct.unpack(">I", answer.read(4)), 1 << 24)
            payload = answer.read(size)
            if kind == frames["exit"]:
                return json.loads(payload)


def test_the_route_unpacks_an_archive_of_another_program(paddock):
    paddock.declare("shop", {"app": idle()})
    data = io.BytesIO()
    with tarfile.open(fileobj=data, mode="w", format=tarfile.PAX_FORMAT) as archive:
        for name in ("one", "deep/é"):
            archive.addfile(tarfile.TarInfo(name))
    cut = send_archive(paddock, data.getvalue()[:512], path="/state/new")
    assert cut["error"] == "the archive was cut short"
    assert send_archive(paddock, data.getvalue(), path="/state/new")["exit_status"] == 0
    assert paddock.shell("shop", "cd /state/new; ls one deep/*").split() == ["deep/é", "one"]


def family(pid):
    return [pid, *(each for child in processes.children(pid) for each in family(child))]


def has_begun_a_file(pid):
    """Whether the process has written to a file that has no name yet."""
    try:
        return any("/#" in os.readlink(path) and path.stat().st_size > 0
                   for path in pathlib.Path(f"/proc/{pid}/fd").iterdir())
    except OSError:
        return False


@pytest.mark.parametrize("direction, cut, said", [
    ("in", ["key", "revoke", "agent"], "revoked"),
    ("out", ["key", "revoke", "agent"], "revoked"),
    ("out", ["down", "mine"], "stopped with its stack"),
], ids=["in-revoked", "out-revoked", "out-ended"])
def test_a_copy_that_is_cut_short_says_so_and_leaves_the_old_file(
        paddock, here, spawn, direction, cut, said):
    agent = agent_of(paddock, here)
    with (here / "large").open("wb") as large:
        large.truncate(2 << 30)
    (here / "kept").write_text("good\n")
    paddock.shell("mine", "echo good >/state/kept; truncate -s 2G /tmp/large")
    operands = {"in": ["large", "mine:/state/kept"], "out": ["mine:/tmp/large", "kept"]}[direction]
    copy = spawn([agent.program, "cp", *operands], stderr=subprocess.PIPE, text=True,
                 **agent.options)

    wait_until(lambda: any(map(has_begun_a_file, family(copy.pid) + family(paddock.daemon.pid))),
               "the file is being written")
    copy.send_signal(signal.SIGSTOP)
    paddock.run(*cut)
    copy.send_signal(signal.SIGCONT)
    assert said in copy.stderr.read() and copy.wait(PATIENCE_S) == 1
    assert sorted(os.listdir(here)) == ["kept", "large"] and (here / "kept").read_text() == "good\n"
    if direction == "in":
        wait_until(lambda: "exec interrupted" in paddock.actions("mine"), "the trail has the end")
        assert paddock.shell("mine", "ls -A /state; cat /state/kept") == "kept\ngood\n"


def test_200_mb_go_in_and_out_with_a_key_over_tls_and_memory_stays_flat(
        make_paddock, scratch, here, spawn):
    tls = certify(scratch, "host")
    paddock = make_paddock(listen=f"127.0.0.1:{free_port()}", tls=tls).start()
    agent = agent_of(paddock, here, PADDOCK_URL=f"https://{paddock.config['listen']}",
                     PADDOCK_CA_FILE=tls["cert_file"], PADDOCK_DATA_DIR=f"{scratch}/unused")
    block = os.urandom(MIB - 1)
    with (here / "large").open("wb") as large:
        large.writelines(bytes([number]) + block for number in range(200))
    lasting, peaks = family(paddock.daemon.pid), {}

    def peak_kib(pid):
        return int((processes.status_field(pid, "VmHWM") or [0])[0])

    def has_ended(copy):
        for pid in family(copy.pid) + family(paddock.daemon.pid):
            name = processes.read(pid, "comm").strip()
            peaks[name] = max(peaks.get(name, 0), peak_kib(pid) - before.get(pid, 0))
        return copy.poll() is not None

    before = {pid: peak_kib(pid) for pid in lasting}
    for operands in (["large", "mine:/state"], ["mine:/state/large", "back"]):
        copy = spawn([agent.program, "cp", *operands], **agent.options)
        wait_until(lambda: has_ended(copy), "the copy has ended")
        assert copy.returncode == 0
    assert filecmp.cmp(here / "large", here / "back", shallow=False)
    print("KiB that each program grew by, or used in all if it is new:", peaks)
    assert {"paddock", "paddock-api", "paddock-node", "paddock-fileops"} <= set(peaks)
    # The sanitizers keep freed memory aside.
    assert max(peaks.values()) < 32 << 10 or "sanitized" in str(paddock.argv())
