"""What `paddock cp`, run by root, does with archives that a stack could forge.

A test double on loopback stands for the host, and sends whatever archive it is given.
"""
import http.server
import io
import json
import os
import stat
import struct
import tarfile
import threading

import pytest

from harness import processes, wait_until
from harness.paths import PROGRAM
from harness.waiting import PATIENCE_S

OUTPUT, ERRORS, EXIT = 7, 8, 10


class Handler(http.server.BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"

    def do_POST(self):
        self.rfile.read(int(self.headers["Content-Length"]))
        self.close_connection = True
        if self.path == "/v1/install":
            self.wfile.write(b'HTTP/1.1 200 OK\r\nConnection: close\r\n\r\n{"token": "t"}')
            return
        archive = self.server.archive
        self.wfile.write(b"HTTP/1.1 101 Switching Protocols\r\n\r\n")
        try:
            for at in range(0, len(archive), 1 << 15):
                self.send(OUTPUT, archive[at:at + (1 << 15)])
            self.server.may_end.wait(PATIENCE_S)
            self.send(ERRORS, self.server.errors)
            self.send(EXIT, json.dumps({"exit_status": 0}).encode())
            self.rfile.read()
        except ConnectionError:
            pass  # The caller has refused the archive.

    def send(self, kind, payload):
        self.wfile.write(struct.pack(">I", kind << 24 | len(payload)) + payload)

    def log_message(self, *arguments):
        pass


class Double(http.server.ThreadingHTTPServer):
    def __init__(self, scratch):
        super().__init__(("127.0.0.1", 0), Handler)
        self.archive, self.errors, self.may_end = b"", b"1 file, 6 bytes\n", threading.Event()
        self.may_end.set()
        self.into, self.outside = scratch / "into", scratch / "outside"
        self.into.mkdir()
        self.outside.mkdir()
        (self.outside / "kept").write_text("good")
        self.options = {"cwd": self.into, "umask": 0o022, "env": {
            "PATH": "/usr/bin:/bin", "PADDOCK_API_KEY": "key", "PADDOCK_DATA_DIR": f"{scratch}/no",
            "PADDOCK_URL": f"http://127.0.0.1:{self.server_port}"}}

    def cp(self, archive, source="shop:/src/d", status=1):
        """Gives standard error."""
        self.archive = archive
        done = processes.run([PROGRAM, "cp", source, "."], status=status, **self.options)
        assert {path.name: path.read_text() for path in self.outside.iterdir()} == {"kept": "good"}
        return done.stderr


@pytest.fixture
def double(scratch, cleanup):
    server = cleanup.enter_context(Double(scratch))
    threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
    cleanup.callback(server.shutdown)
    return server


def tar(*entries):
    """Each entry is a name, or a dictionary of the attributes of a TarInfo."""
    data = io.BytesIO()
    with tarfile.open(fileobj=data, mode="w") as archive:
        for entry in entries:
            info = tarfile.TarInfo()
            for key, value in ({"name": entry} if isinstance(entry, str) else entry).items():
                setattr(info, key, value)
            info.size = 6 if info.isreg() else 0
            archive.addfile(info, io.BytesIO(b"forged"))
    return data.getvalue()


def link(name, target, kind=tarfile.SYMTYPE):
    return {"name": name, "type": kind, "linkname": str(target)}


def test_no_entry_is_written_outside_the_destination(double):
    outside = double.outside
    for entries, said in [
        (["d/../../outside/kept"], "absolute or has '..'"),
        ([f"{outside}/kept"], "absolute or has '..'"),
        (["d/fine", ".profile"], "'.profile' is refused: it was not asked for"),
        (["dd"], "was not asked for"),
        ([link("d/l", outside), "d/l/kept"], "is a symbolic link, and cannot be replaced"),
        (["d/l/new"], "is a symbolic link, and cannot be replaced"),
        ([link("d/h", outside / "kept", tarfile.LNKTYPE)], "a hard link, a FIFO or a device"),
        ([{"name": "d/null", "type": tarfile.CHRTYPE, "devmajor": 1, "devminor": 3}], "a device"),
        ([link("d", outside)], "is a directory, and cannot be replaced"),
        (["d/" * 300 + "f"], "too deep"),
        (["d/" + "n" * 70000], "too long"),
    ]:
        assert said in double.cp(tar(*entries))
    assert os.listdir(double.into) == ["d"]
    assert sorted(os.listdir(double.into / "d")) == ["fine", "l"]
    assert "there is no directory" in double.cp(tar(link(".", outside)), "shop:/src/.")

    # A file takes the place of a link, and is not written through it.
    double.cp(tar(link("d/k", outside / "kept"), "d/k"), status=0)
    assert (double.into / "d/k").read_text() == "forged"


def test_owners_set_id_bits_and_control_characters_are_not_taken_over(double):
    double.errors += b"\x1b[2Jwiped\n"
    before = double.into.stat().st_mode
    archive = tar({"name": ".", "type": tarfile.DIRTYPE, "mode": 0o700},
                  {"name": "é", "type": tarfile.DIRTYPE, "mode": 0o3777, "uid": 7},
                  {"name": "é/sh", "mode": 0o6777, "uid": 7, "gid": 7})
    assert double.cp(archive, "shop:/src/.", status=0) == "warning: \\x1b[2Jwiped\n"
    assert double.into.stat().st_mode == before
    for name in ("é", "é/sh"):
        status = (double.into / name).stat()
        assert (stat.S_IMODE(status.st_mode), status.st_uid, status.st_gid) == (0o755, 0, 0)


def test_an_archive_that_is_not_whole_is_an_error_even_if_the_stack_says_otherwise(double):
    (double.into / "d").write_text("good")
    for size in (0, 100, 515):
        assert "cut short" in double.cp(tar("d")[:size])
        assert (double.into / "d").read_text() == "good"
    assert "cut short" in double.cp(tar("d")[:1024])
    assert "malformed" in double.cp(b"no archive" * 20000)
    assert os.listdir(double.into) == ["d"]


def test_the_parser_is_not_root_and_has_only_its_two_pipes(double, spawn):
    double.may_end.clear()
    copy = spawn([PROGRAM, "cp", "shop:/src/d", "."], **double.options)

    def filters(pid):
        return processes.status_field(pid, "Seccomp_filters")

    (parser,) = wait_until(lambda: [pid for pid in processes.children(copy.pid)
                                    if filters(pid) != filters(copy.pid)], "the parser is confined")
    assert processes.user_of(parser) != 0
    assert sorted(os.listdir(f"/proc/{parser}/fd")) == ["0", "1"]
    double.may_end.set()
    assert copy.wait(PATIENCE_S) == 1
