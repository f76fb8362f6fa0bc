"""What a `build.command` keeps for the next build, and its secrets."""
import base64
import hashlib
import http.server
import json
import threading

from harness import idle, images
from harness.secret_values import encrypt

SHOP = "stacks/shop.yaml"
TOKEN = "tok-3f9a51c07be2"
# The cache gains a line in each build, and the result shows them all.
REMEMBER = "mkdir -p ~/.cache; cat word >>~/.cache/words; cp ~/.cache/words ."


def shop(command=REMEMBER, build=None, **keys):
    return {"source": "app", "build": {"command": command, **(build or {})},
            "services": {"w": idle()}, **keys}


def words(paddock, stack):
    return paddock.shell(stack, "cat /src/words").split()


def serve(body, cleanup):
    """Returns the server's address, and the list of the paths that it is asked for."""
    asked = []

    class Handler(http.server.BaseHTTPRequestHandler):
        def do_GET(self):
            asked.append(self.path)
            self.send_response(200)
            self.send_header("Content-Length", str(len(body)))
            self.end_headers()
            self.wfile.write(body)

    server = cleanup.enter_context(http.server.ThreadingHTTPServer(("127.0.0.1", 0), Handler))
    threading.Thread(target=server.serve_forever, args=(0.05,), daemon=True).start()
    cleanup.callback(server.shutdown)
    return f"127.0.0.1:{server.server_port}", asked


def test_npm_downloads_a_package_once(make_paddock, cleanup):
    package = images.layer({"package/package.json": '{"name": "lib", "version": "1.0.0"}'})
    address, asked = serve(package, cleanup)
    needs = {"dependencies": {"lib": "1.0.0"}}
    lock = {"lockfileVersion": 3, "packages": {"": needs, "node_modules/lib": {
        "version": "1.0.0", "resolved": f"http://{address}/lib.tgz",
        "integrity": "sha512-" + base64.b64encode(hashlib.sha512(package).digest()).decode()}}}
    # Loopback is in NO_PROXY, which is therefore set aside.
    command = (f"NO_PROXY= no_proxy= npm ci --registry http://{address} "
               "--no-audit --no-fund --no-update-notifier")
    paddock = make_paddock(limits={"egress": [address]}).start()
    paddock.apply({SHOP: shop(command, {"egress": [address]}),
                   "app/package.json": json.dumps(needs),
                   "app/package-lock.json": json.dumps(lock)})
    paddock.apply({"app/code": "changed"})
    paddock.shell("shop", "test -e /src/code -a -e /src/node_modules/lib/package.json")
    assert asked == ["/lib.tgz"]


def test_a_cache_serves_only_those_who_trust_its_maker(paddock, repo):
    def preview(name, word):
        repo.git("switch", "-q", "-c", f"preview/{name}", "main")
        repo.merge({"app/word": f"{word}\n"})
        paddock.sync()
        return words(paddock, f"pr-{name}-shop")

    paddock.apply({SHOP: shop(f"test ! -e ~/.npmrc && touch ~/.npmrc && {REMEMBER}", children={}),
                   "app/word": "main\n"})
    assert preview("x", "x1") == ["main", "x1"]
    repo.merge({"app/word": "x2\n"})
    paddock.sync()
    assert words(paddock, "pr-x-shop") == ["main", "x1", "x2"]
    assert preview("y", "y1") == ["main", "y1"]
    paddock.run("up", "--parent", "shop", "--name", "asked", "--ref", "preview/x")
    assert words(paddock, "asked") == ["main", "x2"]

    repo.git("switch", "-q", "main")
    paddock.apply({"app/word": "x2\n"})
    assert words(paddock, "shop") == ["main", "x2"]


def test_the_cache_that_was_used_longest_ago_goes_first(make_paddock):
    paddock = make_paddock(limits={"build_cache": "5M"}).start()

    def build(name, word, size="2M"):
        command = f"{REMEMBER}; head -c {size} /dev/urandom >~/.cache/filler"
        paddock.apply({f"stacks/{name}.yaml": shop(command, source=name), f"{name}/word": word})
        return words(paddock, name)

    for name, word in ("a", "a1 "), ("b", "b1 "), ("a", "a2 "), ("c", "c1 "):
        build(name, word)
    assert build("a", "a3 ", size="6M") == ["a1", "a2", "a3"]
    assert build("c", "c2 ") == ["c1", "c2"]
    assert (build("b", "b2 "), build("a", "a4 ")) == (["b2"], ["a4"])


def test_a_build_has_the_secrets_that_it_lists_and_shows_none(make_paddock, repo, scratch):
    (scratch / "vault/shop").mkdir(parents=True)
    (scratch / "vault/shop/TOKEN").write_text(TOKEN)
    paddock = make_paddock(secrets_dir=str(scratch / "vault")).start()
    # The second value reaches the pipe in pieces, each from a process of its own.
    command = f"""echo "whole $AUTH."; printf 'in pieces '
        for letter in $(echo $TOKEN | fold -w1); do /bin/echo -n $letter; done; echo .
        echo ${{#TOKEN}} ${{#AUTH}} ${{#OTHER}} >lengths; {REMEMBER}; setsid sleep 86399 &"""
    build = {"secrets": ["TOKEN"], "env": {"AUTH": "Bearer ${TOKEN}"}}
    keys = {"secrets": {"TOKEN": "host", "OTHER": "generate"}, "children": {}}
    paddock.apply({SHOP: shop(command, build, **keys), "app/word": "main\n",
                   "stacks/kid.yaml": {"parent": "shop"},
                   "stacks/liar.yaml": shop(command, build, secrets={"TOKEN": "generate"})})
    log = paddock.logs("shop", "build")
    assert "whole Bearer ***." in log and "in pieces ***." in log
    assert paddock.shell("shop", "cat /src/lengths") == f"{len(TOKEN)} {len(TOKEN) + 7} 0\n"
    # Neither has the parent's secret, so each builds for itself and from nothing.
    assert (paddock.shell("kid", "cat /src/lengths"), words(paddock, "kid")) == (
        "0 0 0\n", ["main"])
    assert len(list((paddock.data / "builds").iterdir())) == 3

    # The value lies across two of the chunks in which the file is searched.
    leak = "head -c 65530 /dev/zero >left; echo $TOKEN >>left; cp left ~/.cache"
    paddock.apply({SHOP: shop(leak, build, **keys)}, status=1)
    assert "left the value of secret 'TOKEN' in its result" in paddock.stack("shop")["reason"]
    assert [path for path in map(str, paddock.traces_of(TOKEN)) if "/secrets/" not in path] == []


def test_a_failed_build_with_a_new_secret_leaves_the_services_running(paddock):
    paddock.apply({SHOP: shop(), "app/word": ""})
    pids = paddock.pids("shop")
    build = {"secrets": ["TOKEN", "UNSET"], "env": {"AUTH": "Bearer ${TOKEN}"}}
    secrets = {"TOKEN": encrypt(paddock, TOKEN, "shop", "TOKEN"), "UNSET": "optional"}
    paddock.apply({SHOP: shop("echo ${#TOKEN} $AUTH ${UNSET-unset}; false", build,
                              secrets=secrets)}, status=1)
    assert f"{len(TOKEN)} Bearer *** unset" in paddock.logs("shop", "build")
    assert paddock.pids("shop") == pids and paddock.traces_of(TOKEN) == []


def test_a_cache_takes_no_room_from_a_build_and_does_not_go_with_a_name(make_paddock):
    paddock = make_paddock(children={}, keep_removed="0s").start()
    command = (f"{REMEMBER}; head -c 40M /dev/zero >/tmp/work && rm /tmp/work && "
               "head -c 24M /dev/zero >~/.cache/filler")
    spec = shop(command, capacity={"disk": "64M"})
    paddock.apply({SHOP: spec, "stacks/other.yaml": {"services": {"w": idle()}},
                   "app/word": "one\n"})
    paddock.apply({"app/word": "two\n"})
    assert words(paddock, "shop") == ["one", "two"]

    paddock.apply({SHOP: None})
    paddock.run("up", "-", "--name", "shop", input=json.dumps(shop()))
    assert words(paddock, "shop") == ["two"]
