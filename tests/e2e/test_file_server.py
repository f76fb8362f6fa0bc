"""The server behind `type: static`, first on its own and then in a stack."""
import email.utils
import os
import re
import signal
import socket
import time

import pytest

from harness import BUILD, fetch, free_port, wait_until
from harness.processes import run
from harness.waiting import PATIENCE_S
from harness.web import accepts

PROGRAM = BUILD / "libexec" / "paddock-files"
# The Accept header of a browser that opens a page.
PAGE = "text/html,application/xhtml+xml,application/xml;q=0.9,*/*;q=0.8"
LONG_AGO = "Sun, 06 Nov 1994 08:49:37 GMT"
FILES = {
    "index.html": "home",
    "style.CSS": "css",
    "a b%.txt": "spaced",
    "blob": "bytes",
    "digits": "0123456789",
    "empty.txt": "",
    "docs/index.html": "docs",
    "bare/note.txt": "note",
    "odd\r\nname/index.html": "odd",
    ".env": "private",
    ".git/config": "private",
    ".well-known/security.txt": "contact",
    ".well-known/.env": "private",
    "../site-next-door/secret": "private",
    "-next-door/secret": "what a comparison of prefixes alone would find instead",
}


class Site:
    """A file server for a directory that exists."""

    def __init__(self, spawn, root, *arguments):
        self.root = root
        self.port = free_port()
        self.url = f"http://127.0.0.1:{self.port}"
        self.log = root.parent / f"log-{self.port}"
        with self.log.open("w") as log:
            self.process = spawn([PROGRAM, self.port, *arguments], cwd=root, stderr=log)
        wait_until(lambda: accepts(self.port), "the file server listens")

    def fetch(self, path, **options):
        return fetch(self.url, path, **options)

    def validators(self, path):
        """The ETag and Last-Modified. A file has the latter once its second is over."""
        wait_until(lambda: self.fetch(path).headers["Last-Modified"], "the file has a date")
        headers = self.fetch(path).headers
        return headers["ETag"], headers["Last-Modified"]

    def curl(self, path, *options):
        """The status that curl gets."""
        return int(run(["curl", "-q", "-sS", "--noproxy", "*", "-w", "%{http_code}", *options,
                        self.url + path]).stdout)

    def connect(self):
        return socket.create_connection(("127.0.0.1", self.port), timeout=PATIENCE_S)

    def raw(self, request):
        with self.connect() as client:
            client.sendall(request)
            return client.makefile("rb").read()


@pytest.fixture
def root(scratch):
    top = scratch / "site"
    top.mkdir()
    for name, text in FILES.items():
        (top / name).parent.mkdir(exist_ok=True)
        (top / name).write_text(text)
    return top


@pytest.fixture
def site(spawn, root):
    return Site(spawn, root)


@pytest.fixture
def app(spawn, root):
    """A single-page application, with a page for what is not found."""
    (root / "404.html").write_text("lost")
    return Site(spawn, root, "index.html")


@pytest.mark.parametrize("path, text, media_type", [
    ("/", "home", "text/html; charset=utf-8"),
    ("/docs/?page=../2", "docs", "text/html; charset=utf-8"),
    ("/style.CSS?v=1", "css", "text/css; charset=utf-8"),
    ("/a%20b%25.txt", "spaced", "text/plain; charset=utf-8"),
    ("/empty.txt", "", "text/plain; charset=utf-8"),
    ("/blob", "bytes", "application/octet-stream"),
    ("/.well-known/security.txt", "contact", "text/plain; charset=utf-8"),
])
def test_a_file_is_served_with_its_type(site, path, text, media_type):
    reply = site.fetch(path)
    assert (reply.status, reply.text, reply.headers["Content-Type"]) == (200, text, media_type)


@pytest.mark.parametrize("path", [b"/", b"/missing"])
def test_head_is_get_without_the_body(site, path):
    head, whole = (re.sub(rb"(Date|Last-Modified): .*\n", b"",
                          site.raw(b"%s %s HTTP/1.1\r\n\r\n" % (method, path)))
                   for method in (b"HEAD", b"GET"))
    assert head.endswith(b"\r\n\r\n") and whole.startswith(head) and whole != head


@pytest.mark.parametrize("path, location", [
    ("/docs", "/docs/"),
    ("/docs?a=%0d%0a", "/docs/?a=%0d%0a"),
    ("//docs", "/docs/"),
    ("/%2fdocs", "/docs/"),
    ("/%2f", "/"),
    ("/odd%0d%0aname", "/odd%0D%0Aname/"),
])
def test_a_directory_without_its_slash_is_redirected_within_the_site(site, path, location):
    reply = site.fetch(path)
    assert (reply.status, reply.headers["Location"]) == (301, location)


@pytest.mark.parametrize("path", [
    "/missing", "/bare/", "/blob/", "/.env", "/%2eenv", "/.git/config", "/.well-known/.env",
    "/../site-next-door/secret", "/docs/%2e%2e%2f%2e%2e%2fsite-next-door/secret",
])
def test_listings_dotfiles_and_the_outside_are_not_found(site, path):
    assert site.fetch(path).status == 404


@pytest.mark.parametrize("target, status", [
    ("docs/index.html", 200), ("../site-next-door/secret", 404), (".env", 404), ("link", 404),
])
def test_a_link_is_judged_by_where_it_leads(site, target, status):
    (site.root / "link").symlink_to(target)
    assert site.fetch("/link").status == status


@pytest.mark.parametrize("request_bytes, status", [
    (b"GET / HTTP/1.0\n\n", 200),
    (b"GET /digits HTTP/1.1\r\nrange:\tBYTES=1-2 \r\n\r\n", 206),
    (b"GET /digits HTTP/1.0\n\nRange: bytes=1-2\r\n\r\n", 200),
    (b"GET /digits HTTP/1.1\r\nRange: bytes=1-2\r\nRange: bytes=4-5\r\n\r\n", 200),
    (b"HEAD /digits HTTP/1.1\r\nRange: bytes=1-2\r\n\r\n", 200),
    (b"GET /empty.txt HTTP/1.1\r\nRange: bytes=-5\r\n\r\n", 200),
    (b"GET / HTTP/1.1\r\nX: \0\r\n\r\n", 400),
    (b"POST / HTTP/1.1\r\n\r\n", 405),
    (b"GET /%zz HTTP/1.1\r\n\r\n", 400),
    (b"GET /%4 HTTP/1.1\r\n\r\n", 400),
    (b"GET /blob%00 HTTP/1.1\r\n\r\n", 400),
    (b"GET /docs?\rX:y HTTP/1.1\r\n\r\n", 400),
    (b"GET blob HTTP/1.1\r\n\r\n", 400),
    (b"\r\n\r\n", 400),
    (b"GET / HTTP/1.1\r\nCookie: " + b"x" * 20000, 431),
], ids=lambda value: str(value)[:30])
def test_a_request_gets_the_status_that_it_deserves(site, request_bytes, status):
    assert site.raw(request_bytes).startswith(b"HTTP/1.1 %d " % status)


@pytest.mark.parametrize("path, accept, status, text", [
    ("/dashboard/7", PAGE, 200, "home"),
    ("/dashboard/7?from=a.b", "*/*", 200, "home"),
    ("/dashboard/7", None, 200, "home"),
    ("/v1.2/notes", "text/*", 200, "home"),
    ("/v1.2/", "*/*", 200, "home"),
    ("/bare/", PAGE, 200, "home"),
    ("/blob/7", PAGE, 200, "home"),
    ("/users/jane.doe", PAGE, 200, "home"),
    ("/users/jane.doe", "image/png, TEXT/HTML; q=0.5", 200, "home"),
    ("/users/jane.doe", "*/*", 404, "lost"),
    ("/app.3f2a.js", "*/*", 404, "lost"),
    ("/app.3f2a.css", "text/css,*/*;q=0.1", 404, "lost"),
    ("/api/users", "application/json", 404, "lost"),
    ("/dashboard/7", "*/*, text/html;q=0.0", 404, "lost"),
    ("/dashboard/7", "*/*;q=0", 404, "lost"),
    ("/.well-known/openid-configuration", PAGE, 404, "lost"),
])
def test_a_route_gets_the_fallback_and_a_missing_asset_does_not(app, path, accept, status, text):
    reply = app.fetch(path, headers={"Accept": accept} if accept else {})
    assert (reply.status, reply.text) == (status, text)
    assert reply.headers["Content-Type"] == "text/html; charset=utf-8"
    assert reply.headers["Vary"] == "Accept"


@pytest.mark.parametrize("path, status, text", [
    ("/blob", 200, "bytes"), ("/docs/", 200, "docs"), ("/docs", 301, "Moved Permanently\n"),
    ("/.env", 404, "lost"), ("/.git/config", 404, "lost"), ("/.absent", 404, "lost"),
    ("/../site-next-door/secret", 404, "lost"),
])
def test_the_fallback_changes_nothing_for_what_exists_or_is_hidden(app, path, status, text):
    reply = app.fetch(path, headers={"Accept": PAGE})
    assert (reply.status, reply.text, reply.headers["Vary"]) == (status, text, None)


def test_the_fallback_is_revalidated_like_any_file(app):
    tag = app.fetch("/dashboard/7", method="HEAD").headers["ETag"]
    reply = app.fetch("/dashboard/7", headers={"If-None-Match": tag})
    assert (reply.status, reply.headers["Vary"]) == (304, "Accept")


@pytest.mark.parametrize("fallback", ["absent.html", "docs", "link"])
def test_a_fallback_that_cannot_be_served_is_a_plain_404_and_is_logged(spawn, root, fallback):
    (root / "404.html").write_text("lost")
    (root / "link").symlink_to(".env")
    site = Site(spawn, root, fallback)
    reply = site.fetch("/dashboard/7")
    assert (reply.status, reply.text) == (404, "Not Found\n")
    assert f"warning: the fallback '{fallback}' is not a readable file" in site.log.read_text()


@pytest.mark.parametrize("fallback", ["", "/index.html", "../index.html", "docs/.env"])
def test_a_fallback_that_is_hidden_or_outside_is_refused(root, fallback):
    refusal = run([PROGRAM, free_port(), fallback], cwd=root, status=1).stderr
    assert f"cannot use '{fallback}' as the fallback" in refusal


def test_the_sites_own_page_is_the_whole_body_of_a_404(site):
    assert site.fetch("/missing").text == "Not Found\n"
    (site.root / "404.html").write_text("lost")
    reply = site.fetch("/a/b.png", headers={"Range": "bytes=0-1", "If-None-Match": "*"})
    assert (reply.status, reply.text, reply.headers["ETag"]) == (404, "lost", None)
    assert reply.headers["Content-Type"] == "text/html; charset=utf-8"
    assert site.raw(b"HEAD /missing HTTP/1.1\r\n\r\n").endswith(b"Content-Length: 4\r\n\r\n")


@pytest.mark.parametrize("wanted, status, text, content_range", [
    ("bytes=2-4", 206, "234", "bytes 2-4/10"),
    ("bytes=0-0", 206, "0", "bytes 0-0/10"),
    ("bytes=7-", 206, "789", "bytes 7-9/10"),
    ("bytes=9-" + "9" * 30, 206, "9", "bytes 9-9/10"),
    ("bytes=-2", 206, "89", "bytes 8-9/10"),
    ("bytes=-11", 206, "0123456789", "bytes 0-9/10"),
    *((wanted, 416, "Range Not Satisfiable\n", "bytes */10")
      for wanted in ("bytes=10-", "bytes=-0", "bytes=" + "9" * 30 + "-")),
    *((wanted, 200, "0123456789", None)
      for wanted in ("bytes=0-1,4-5", "bytes=4-2", "bytes=-", "bytes=", "bytes=--1", "lines=1-2")),
])
def test_a_range_gets_its_bytes(site, wanted, status, text, content_range):
    reply = site.fetch("/digits", headers={"Range": wanted})
    assert (reply.status, reply.headers["Content-Range"]) == (status, content_range)
    assert reply.text == text
    sent = site.raw(b"GET /digits HTTP/1.1\r\nRange: %s\r\n\r\n" % wanted.encode())
    assert sent.endswith(b"\r\n\r\n" + reply.body)


def test_a_range_can_lie_beyond_four_gibibytes(site):
    with (site.root / "sparse").open("wb") as file:
        file.seek(5 << 30)
        file.write(b"end")
    assert site.fetch("/sparse", headers={"Range": f"bytes={5 << 30}-"}).text == "end"


def test_curl_resumes_a_download(site, scratch):
    large = os.urandom(3 << 20)
    (site.root / "large").write_bytes(large)
    (scratch / "copy").write_bytes(large[:12345])
    assert site.fetch("/large", method="HEAD").headers["Accept-Ranges"] == "bytes"
    assert site.curl("/large", "-C", "-", "-o", scratch / "copy") == 206
    assert (scratch / "copy").read_bytes() == large


def test_conditions_are_compared_with_the_validators(site):
    tag, date = site.validators("/digits")
    parts = email.utils.parsedate_to_datetime(date).timetuple()
    part = {"Range": "bytes=1-2"}
    for headers, status in [
        ({"If-None-Match": tag}, 304),
        ({"If-None-Match": f'"a,b", W/{tag} , "c"'}, 304),
        ({"If-None-Match": "*"}, 304),
        ({"If-None-Match": '"a,*,b"'}, 200),
        ({"If-None-Match": tag[:-1]}, 200),
        ({"If-None-Match": '"other"', "If-Modified-Since": date}, 200),
        ({"If-None-Match": tag, "Range": "bytes=99-"}, 304),
        ({"If-Modified-Since": date}, 304),
        ({"If-Modified-Since": time.strftime("%A, %d-%b-%y %H:%M:%S GMT", parts)}, 304),
        ({"If-Modified-Since": time.asctime(parts)}, 304),
        ({"If-Modified-Since": LONG_AGO}, 200),
        ({"If-Modified-Since": "yesterday"}, 200),
        ({"If-Match": f'"other", {tag}', "If-Unmodified-Since": LONG_AGO}, 200),
        ({"If-Match": "*"}, 200),
        ({"If-Match": f"W/{tag}"}, 412),
        ({"If-Match": '"other"', "If-None-Match": tag}, 412),
        ({"If-Unmodified-Since": date}, 200),
        ({"If-Unmodified-Since": "yesterday"}, 200),
        ({"If-Unmodified-Since": LONG_AGO}, 412),
        ({**part, "If-Range": tag}, 206),
        ({**part, "If-Range": date}, 206),
        *(({**part, "If-Range": other}, 200) for other in (f"W/{tag}", '"a"', "*", LONG_AGO, "")),
    ]:
        assert site.fetch("/digits", headers=headers).status == status, headers


def test_a_304_has_the_tag_and_no_body(site):
    tag = site.fetch("/").headers["ETag"].encode()
    sent = site.raw(b'GET / HTTP/1.1\r\nIf-None-Match: "a"\r\nIf-None-Match: %s\r\n\r\n' % tag)
    assert sent.startswith(b"HTTP/1.1 304 ") and sent.endswith(b"\r\n\r\n")
    assert b"ETag: %s\r\n" % tag in sent and b"Cache-Control: no-cache\r\n" in sent
    assert b"Content-Length" not in sent


@pytest.mark.parametrize("by", ["tag", "date"])
def test_curl_downloads_again_only_after_a_change_even_of_equal_size_and_mtime(site, scratch, by):
    file, copy, tag = site.root / "blob", scratch / "copy", scratch / "tag"
    condition = ["--etag-compare", tag] if by == "tag" else ["-z", copy]
    os.utime(file, (1, 1))
    site.validators("/blob")
    assert site.curl("/blob", "--remote-time", "--etag-save", tag, "-o", copy) == 200
    assert site.curl("/blob", *condition, "-o", scratch / "unused") == 304

    file.write_text("BYTES")
    os.utime(file, (1, 1))
    assert site.curl("/blob", *condition, "-o", copy) == 200
    assert copy.read_text() == "BYTES"


def test_a_file_has_no_date_while_another_change_could_get_the_same(site):
    def fetch_in_the_second_of_a_change():
        (site.root / "blob").write_text("fresh")
        date = email.utils.formatdate(int((site.root / "blob").stat().st_ctime), usegmt=True)
        reply = site.fetch("/blob", headers={"If-Modified-Since": date})
        return reply.headers["Date"] == date and reply

    reply = wait_until(fetch_in_the_second_of_a_change, "a request falls in that second")
    assert (reply.status, reply.headers["Last-Modified"]) == (200, None)


def test_replicas_agree_and_a_return_to_an_older_copy_is_a_change(site, spawn, scratch):
    validators = site.validators("/blob")
    assert Site(spawn, site.root).validators("/blob") == validators

    (scratch / "newer").mkdir()
    (scratch / "newer/blob").write_text("BYTES")
    tag, date = Site(spawn, scratch / "newer").validators("/blob")
    for headers in ({"If-None-Match": tag}, {"If-Modified-Since": date}):
        assert site.fetch("/blob", headers=headers).text == "bytes"


def test_sigterm_ends_the_server_once_its_responses_are_complete(site, cleanup):
    large = os.urandom(1 << 20) * 24
    (site.root / "large").write_bytes(large)
    silent, download = (cleanup.enter_context(site.connect()) for _ in range(2))
    download.sendall(b"GET /large HTTP/1.1\r\n\r\n")
    assert download.recv(12) == b"HTTP/1.1 200"

    site.process.terminate()
    wait_until(lambda: not accepts(site.port), "the server takes no more clients")
    assert silent.recv(1) == b""
    site.process.terminate()
    assert download.makefile("rb").read().endswith(large)
    assert site.process.wait(PATIENCE_S) == 0


def test_a_client_that_connected_before_sigterm_is_answered(site):
    site.process.send_signal(signal.SIGSTOP)
    os.waitpid(site.process.pid, os.WUNTRACED)
    with site.connect() as client:
        client.sendall(b"GET / HTTP/1.1\r\n\r\n")
        site.process.terminate()
        site.process.send_signal(signal.SIGCONT)
        assert client.makefile("rb").read().endswith(b"home")
    assert site.process.wait(PATIENCE_S) == 0


def test_slow_clients_and_a_fifo_stall_nobody(site, cleanup):
    large = os.urandom(1 << 20) * 24
    (site.root / "large").write_bytes(large)
    os.mkfifo(site.root / "pipe")
    silent = [cleanup.enter_context(site.connect()) for _ in range(500)]
    cleanup.enter_context(site.connect()).sendall(b"GET /large HTTP/1.1\r\n\r\n")
    silent[-1].sendall(b"GET / HT")

    assert site.fetch("/pipe").status == 404
    assert site.fetch("/large").body == large
    silent[-1].sendall(b"TP/1.1\r\n\r\n")
    assert silent[-1].makefile("rb").read().endswith(b"home")


def test_each_request_is_one_line_of_the_log(site):
    site.fetch("/")
    site.fetch("/a%0ab")
    site.raw(b"GET /\x1b[2J HTTP/1.1\r\n\r\n")
    assert site.log.read_text().splitlines()[1:] == [
        "200 GET / HTTP/1.1", "404 GET /a%0ab HTTP/1.1", "400 -"]


def test_a_bad_or_taken_port_is_reported(site):
    assert "usage:" in run([PROGRAM, "http"], status=2).stderr
    assert f"cannot listen on port {site.port}" in run([PROGRAM, site.port], status=1).stderr


def test_a_static_service_serves_its_workdir_and_nothing_above(paddock, repo):
    repo.write({"app/dist/index.html": "built", "app/notes.txt": "private"})
    (repo.work / "app/dist/notes.txt").symlink_to("../notes.txt")
    paddock.declare("shop", {"site": {"type": "static", "workdir": "dist", "port": 80}},
                    source="app")
    assert paddock.get("shop", "site") == "built"
    assert fetch(paddock.url("shop", "site"), "/notes.txt").status == 404
    wait_until(lambda: "404 GET /notes.txt" in paddock.logs("shop", "site"), "it is logged")


@pytest.mark.parametrize("keys", [{}, {"build": {"command": "touch -d @1 index.html"}}],
                         ids=["checked out", "built with a fixed mtime"])
def test_each_deploy_and_a_revert_change_the_tag(paddock, repo, keys):
    headers = {}
    for text in ("one", "two", "one"):
        repo.write({"app/index.html": text})
        paddock.declare("shop", {"site": {"type": "static", "port": 80, **keys}}, source="app")
        url = paddock.url("shop", "site")
        reply = fetch(url, headers=headers)
        assert (reply.status, reply.text) == (200, text)
        headers = {"If-None-Match": reply.headers["ETag"]}
        assert fetch(url, headers=headers).status == 304
