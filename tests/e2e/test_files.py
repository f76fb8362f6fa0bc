"""The routes that read, write, edit, list and search a stack's files."""
import base64
import pathlib
import re
import subprocess

import pytest

from harness import idle, images, wait_until
from harness.api import Client


class Files:
    """The routes below /files, for a key that has requested the stack `mine`."""

    def __init__(self, paddock, **keys):
        paddock.repo.merge({"app/api.py": "def hello():\n\treturn 'Helo'\n"})
        paddock.declare("staging", {"app": idle()}, source="app", children={"max": 1}, **keys)
        self.client = Client(paddock.socket).install(paddock.key("agent", "--parent", "staging"))
        self.client.post("/v1/stacks", parent="staging", name="mine")

    def __call__(self, verb, path=None, status=200, **members):
        members.update({"path": path} if path is not None else {"root": False})
        return self.client.post(f"/v1/stacks/mine/files/{verb}", status, **members)

    def paths(self, *arguments, **members):
        return [entry["path"] for entry in self("list", *arguments, **members)["entries"]]

    def found(self, pattern, path=None, **members):
        matches = self("search", path, pattern=pattern, **members)["matches"]
        return [f"{match['path']}:{match['line']}" for match in matches]


@pytest.fixture
def files(paddock):
    return Files(paddock, capacity={"disk": "64M"})


def encoded(data):
    return base64.b64encode(data).decode()


def test_a_file_is_written_and_read_back_in_pieces(paddock, files):
    assert files("write", "new/deep/é.txt", content="aé€z") == {"size": 7}
    assert paddock.shell("mine", "cat /src/new/deep/é.txt") == "aé€z"
    assert files("read", "/src/new/deep/é.txt", limit=5) == {
        "content": "aé", "size": 7, "truncated": True}
    assert files("read", "new/deep/é.txt", offset=3, limit=4) == {
        "content": "€z", "size": 7, "truncated": False}

    odd = {"path_base64": encoded(b"/state/\xff\n")}
    files("write", content_base64=encoded(b"\x89PNG\0"), **odd)
    assert files("read", **odd)["content_base64"] == encoded(b"\x89PNG\0")
    assert files("list", "/state")["entries"] == [{**odd, "type": "file", "size": 5}]

    paddock.shell("mine", "yes | head -c 9000000 >big; chmod 751 api.py; ln -s api.py link")
    assert len(files("read", "big")["content"]) == 1 << 20
    assert len(files("read", "big", limit=8 << 20)["content"]) == 8 << 20
    files("write", "link", content="")
    assert paddock.shell("mine", "stat -c '%a %s' api.py; readlink link") == "751 0\napi.py\n"
    wait_until(lambda: any("writing link" in entry.body and entry["Actor"] == "key:agent"
                           for entry in paddock.audit("mine")), "the trail has the write")
    told = paddock.run("transcript", "mine").stdout
    assert "new/deep/é.txt" in told and "aé€z" in told


def test_what_cannot_be_read_or_written_is_refused_and_nothing_is_lost(paddock, files):
    paddock.shell("mine", f"mkfifo pipe; ln -s {paddock.config_file} host; echo x >fixed; "
                          "chmod 400 fixed; echo good >/state/kept; "
                          "cat /dev/zero >/state/filler; true")
    for verb, path, members, status, said in [
        ("read", "absent", {}, 404, "cannot read 'absent': No such file"),
        ("read", "host", {}, 404, "No such file"),
        ("read", "pipe", {}, 409, "'pipe' is a FIFO"),
        ("write", "pipe", {"content": "x"}, 409, "'pipe' is a FIFO"),
        ("read", "/dev/zero", {}, 409, "is a device"),
        ("read", "/src", {}, 409, "is a directory"),
        ("write", "/usr/x", {"content": "x"}, 409, "Read-only file system"),
        ("write", "fixed", {"content": "y"}, 409, "Permission denied"),
        ("write", "/state/kept", {"content": "x" * 1500000}, 409, "No space left"),
        ("write", "/state/kept", {}, 400, "needs 'content'"),
        ("read", "api.py", {"limit": 9 << 20}, 400, "'limit' takes a number from 1 to 8388608"),
        ("read", "api.py", {"offset": -1}, 400, "'offset' takes a number"),
        ("read", "", {}, 400, "'path' takes from 1"),
        ("read", "api.py", {"service": "db"}, 404, "no service 'db'"),
        ("read", "api.py", {"root": True}, 403, "root"),
    ]:
        assert said in files(verb, path, status, **members)["error"]
    assert files("read", "/state/kept")["content"] == "good\n"
    assert files.paths("/state") == ["/state/filler", "/state/kept"]
    files.client.post("/v1/stacks/staging/files/read", 403, path="api.py")


def test_an_edit_needs_a_text_that_is_there_exactly_once(paddock, files, spawn, background):
    assert files("edit", "api.py", old="Helo", new="Hello") == {"replaced": 1}
    assert "is not in 'api.py'" in files("edit", "api.py", 409, old="Helo", new="")["error"]
    assert "other white space" in files("edit", "api.py", 409, old="    return", new="")["hint"]
    assert "2 times, at lines 1, 2" in files("edit", "api.py", 409, old="ello", new="i")["error"]
    assert "'old' is empty" in files("edit", "api.py", 400, old="", new="i")["error"]
    assert files("edit", "api.py", old="ello", new="i", all=True) == {"replaced": 2}
    assert files("read", "api.py")["content"] == "def hi():\n\treturn 'Hi'\n"

    # While another writer has its turn, an edit waits, and then loses none of that one's work.
    other = spawn(paddock.argv("exec", "mine", "--", "flock", ".", "sh", "-c",
                               "echo; read go; sed -i s/hi/greet/ api.py"),
                  env=paddock.env, stdin=subprocess.PIPE, stdout=subprocess.PIPE)
    other.stdout.readline()
    edit = background(files, "edit", "api.py", old="Hi", new="Hey")
    waiter = f"-> FLOCK .*:{paddock.shell('mine', 'stat -c %i .').strip()} "
    wait_until(lambda: re.search(waiter, pathlib.Path("/proc/locks").read_text()), "it waits")
    other.communicate(b"\n")
    assert edit.result() == {"replaced": 1}
    assert files("read", "api.py")["content"] == "def greet():\n\treturn 'Hey'\n"


def test_listings_and_searches_are_bounded_and_leave_out_what_is_not_text(paddock, files):
    paddock.shell("mine", r"""
        mkdir -p .git a/b closed; echo needle | tee .git/config a/b/c.py a/d.ts z.py
        printf 'needle\0' >binary; mkfifo pipe; ln -s . loop; chmod 0 closed
        printf 'x\r\nneedle %0600d\r\n' 1 >long.txt""")
    top = [".git", "a", "api.py", "binary", "closed", "long.txt", "loop", "pipe", "z.py"]
    assert files.paths() == top
    assert files.paths(depth=9) == [*top, "a/b", "a/d.ts", "a/b/c.py"]
    assert files.paths("/src/a") == ["/src/a/b", "/src/a/d.ts"]
    assert [files("list", limit=limit)["truncated"] for limit in (8, 9)] == [True, False]

    everything = files("search", pattern="ne+dle")
    assert (everything["truncated"], everything["skipped"]) == (False, 1)
    assert everything["matches"][:2] == [
        {"path": "long.txt", "line": 2, "text": "needle " + "0" * 493, "truncated": True},
        {"path": "z.py", "line": 1, "text": "needle", "truncated": False}]
    assert [match["path"] for match in everything["matches"][2:]] == ["a/d.ts", "a/b/c.py"]
    assert files("search", pattern="needle", limit=3)["truncated"]
    assert files.found("^x$", "long.txt") == ["long.txt:1"]
    for glob, expected in [("*.py", ["z.py:1", "a/b/c.py:1"]), ("a/*", ["a/d.ts:1"]),
                           ("a/**/[!z].{py,ts}", ["a/d.ts:1", "a/b/c.py:1"])]:
        assert files.found("needle", glob=glob) == expected
    refusal = files("search", status=400, pattern="hunter2(")["error"]
    assert "invalid regular expression" in refusal and "hunter2" not in refusal


def test_text_from_other_editors_is_found_or_said_to_be_skipped(files):
    text = "one\ntwo é"
    for name, data in {"bom": text.encode("utf-8-sig"), "crlf": text.replace("\n", "\r\n").encode(),
                       "latin": text.encode("latin-1"), "utf16": text.encode("utf-16")}.items():
        files("write", f"t/{name}", content_base64=encoded(data))
    found = files("search", "t", pattern="^one$")
    assert [(match["path"], match["text"]) for match in found["matches"]] == [
        ("t/bom", "one"), ("t/crlf", "one"), ("t/latin", "one")]
    assert found["skipped"] == 1
    files("write", "late", content_base64=encoded(b"\n" * 9000 + b"\0one"))
    assert files("search", "late", pattern="one")["skipped"] == 1
    assert "starts with '/'" in files("search", status=400, pattern="o", glob="/src/t/*")["error"]

    for name, said in [("crlf", "CR LF"), ("latin", "not UTF-8"), ("utf16", "not UTF-8")]:
        assert said in files("edit", f"t/{name}", 409, old=text, new="")["hint"]
    for name, kept in [("bom", "\ufeff1\ntwo é"), ("crlf", "1\r\ntwo é")]:
        files("edit", f"t/{name}", old="one", new="1")
        assert files("read", f"t/{name}")["content"] == kept


def test_a_service_whose_image_has_no_shell_has_its_files_read_and_copied(paddock, registry):
    image = registry.push("bare:1", images.Image().plus(
        {**images.programs("/usr/bin/sleep"), "/srv/note": "from the image"}))
    paddock.declare("shop", {"app": {"image": image, "command": ["/usr/bin/sleep", "1d"]}})
    read = Client(paddock.socket).post("/v1/stacks/shop/files/read", path="srv/note", service="app")
    assert read["content"] == "from the image"
    paddock.run("cp", "--service", "app", "shop:/srv/note", "note")
    paddock.run("cp", "--service", "app", "note", "shop:/srv/again")
    paddock.run("cp", "--service", "app", "shop:/srv", "srv")
    assert {path.name: path.read_text() for path in (paddock.repo.work / "srv").iterdir()} == {
        "note": "from the image", "again": "from the image"}
