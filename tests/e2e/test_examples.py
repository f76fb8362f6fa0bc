"""Every repository in examples/ runs as it is, and so does the demo."""
import os
import re
import subprocess

import pytest

from harness import BUILD, EXAMPLES, PROJECT, fetch, free_port, idle, images, wait_until
from harness.processes import mentioning, run

NAMES = sorted(path.parent.name for path in EXAMPLES.glob("*/stacks"))


@pytest.mark.parametrize("name", NAMES)
def test_an_example_is_valid(make_paddock, repo, name):
    repo.copy_example(name)
    repo.commit()
    report = make_paddock().json("validate")
    assert report["stacks"] and report["errors"] == []


def test_hello_greets(paddock, repo):
    repo.copy_example("hello")
    paddock.apply()
    assert paddock.get("hello", "web") == "Hello from stack hello\n"


def test_the_python_program_drives_the_api_from_its_description(make_paddock):
    paddock = make_paddock(listen=f"127.0.0.1:{free_port()}").start()
    paddock.apply({"stacks/shop.yaml": {"source": "app", "services": {"w": idle()}, "children": {}},
                   "app/greeting": "Helo\n"})
    env = {"PADDOCK_URL": "http://" + paddock.config["listen"],
           "PADDOCK_API_KEY": paddock.key("agent", "--parent", "shop")}
    program = [EXAMPLES / "api/throwaway.py", PROJECT / "schema/openapi.yaml"]

    script = "cat greeting; echo Hello >greeting; exit 3"
    printed = run([*program, "shop", "sh", "-c", script], env=env, status=3).stdout
    assert printed.startswith("Helo\ndiff --git a/app/greeting") and printed.endswith("+Hello\n")
    assert list(paddock.stacks()) == ["shop"]
    assert "requestStack: " in run([*program, "other", "true"], env=env, status=1).stderr


def test_the_node_example_is_built_and_previewed_through_nginx(make_paddock, repo, nginx):
    paddock = make_paddock(url=nginx.url).start()
    nginx.serve(paddock)
    repo.copy_example("node")
    paddock.apply()
    assert "built dist/index.html" in paddock.logs("notes", "build")

    repo.git("switch", "-q", "-c", "preview/title")
    paddock.apply({"app/pages/index.txt": "A new title\n"})
    url = paddock.url("pr-title-notes", "web")
    assert url.startswith("http://web--pr-title-notes.preview.example.com:")
    assert "<h1>A new title</h1>" in nginx.get(url) and f'href="{url}"' in nginx.get(url)
    assert "<h1>Notes</h1>" in nginx.get(paddock.url("notes", "web"))


def test_the_images_example_is_previewed_through_nginx(make_paddock, repo, nginx, registry):
    paddock = make_paddock(url=nginx.url, limits={"images": [registry.address]}).start()
    nginx.serve(paddock)
    registry.push("redis:7", images.redis())
    registry.push("busybox:1.36", images.busybox())
    repo.copy_example("images")
    spec, page = "stacks/visits.yaml", "site/cgi-bin/index.cgi"
    paddock.apply({spec: repo.read(spec).replace("image: ", f"image: {registry.address}/")})
    main = paddock.url("visits", "web")
    assert nginx.get(main) == "Hello from visits. This is visit 1.\n"

    repo.git("switch", "-q", "-c", "preview/hi")
    paddock.apply({page: repo.read(page).replace("Hello", "Hi")})
    url = paddock.url("pr-hi-visits", "web")
    assert url.startswith("http://web--pr-hi-visits.preview.example.com:")
    assert nginx.get(url) == "Hi from pr-hi-visits. This is visit 2.\n"
    assert nginx.get(main) == "Hello from visits. This is visit 2.\n"


def count_words(api, text):
    path = "/texts/" + fetch(api, "/texts", "POST", text).json()["id"]
    return wait_until(lambda: fetch(api, path).json().get("words"), "a worker has counted")


def test_the_matrix_comes_and_goes_twice_and_leaves_nothing(paddock, repo):
    paddock.sync()
    before = paddock.host.footprint()
    for _ in range(2):
        repo.copy_example("matrix")
        paddock.apply()
        types = {service["type"] for service in paddock.services("matrix").values()}
        assert types == {"store", "job", "web", "worker", "cron", "static"}
        paddock.run("verify", "matrix")
        assert count_words(paddock.url("matrix", "api"), "one two three") == 3
        assert "<h1>" in paddock.get("matrix", "site")
        assert "worker/" in paddock.shell("matrix", "./report.sh", service="report")
        during = paddock.host.footprint() - before
        assert {"unit", "cgroup", "process", "file"} <= {thing.split()[0] for thing in during}

        paddock.apply({"stacks/matrix.yaml": None})
        assert paddock.stacks() == {}
        left = paddock.host.footprint() - before
        assert {thing for thing in left if not is_shared(thing)} == set()


def is_shared(thing):
    """The host's own units, which systemd loads when the first stack refers to them."""
    return thing.endswith(("paddock.slice", "sysinit.target", "shutdown.target"))


def test_the_demo_tells_the_whole_story_and_leaves_nothing(scratch):
    env = {**os.environ, "PADDOCK_BUILD": str(BUILD), "TMPDIR": str(scratch)}
    done = run([EXAMPLES / "demo.sh"], env=env, timeout=300)
    output = done.stdout
    preview, merged = output.split("== A branch below preview/")[1].split("== Merging it")
    for part in (preview, merged):
        assert '"title": "Word counter, second edition"' in part
        assert '"words": 6' in part
    assert "stopping 0 stacks" in done.stderr
    assert "destroy pr-title-matrix: ok (signature: G)" in output
    assert '"words": 6' in output.split("DROP TABLE")[1]
    for action in ("provision", "verify", "update", "checkpoint", "restore", "destroy"):
        assert f"{action} matrix: ok (signature: G)" in output
    assert "paddock serve --repo" in output.splitlines()[-1]
    assert mentioning(scratch) == {}
    assert list(scratch.iterdir()) == []


def test_the_demo_stays_up_with_a_link_to_the_console_until_it_is_interrupted(scratch, cleanup):
    (scratch / "tmp").mkdir()
    log = scratch / "demo.log"
    env = {**os.environ, "PADDOCK_BUILD": str(BUILD), "TMPDIR": str(scratch / "tmp"), "KEEP": "1"}
    with log.open("w") as output:
        demo = subprocess.Popen([EXAMPLES / "demo.sh"], env=env, stdin=subprocess.DEVNULL,
                                stdout=output, stderr=output)
    # It stops its own host, which killing it would leave behind.
    cleanup.callback(demo.wait)
    cleanup.callback(demo.terminate)
    wait_until(lambda: "Ctrl-C" in log.read_text() or demo.poll() is not None, "it is up", 400)
    assert demo.poll() is None, log.read_text()

    origin, code = re.search(r"(http://\S+)/sign-in#link=(\w+)", log.read_text()).groups()
    token = fetch(origin, "/v1/sessions", "POST", {"link": code}).json()["token"]
    status = fetch(origin, "/v1/stacks", headers={"Authorization": f"Bearer {token}"}).json()
    assert {stack["name"]: stack["phase"] for stack in status["stacks"]} == {
        "matrix": "ready", "pr-edition-matrix": "ready", "pr-languages-matrix": "failed",
        "staging": "ready", "try": "ready"}

    demo.terminate()
    assert demo.wait() == 0
    assert mentioning(scratch) == {} and list((scratch / "tmp").iterdir()) == []
