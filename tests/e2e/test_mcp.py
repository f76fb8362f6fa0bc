"""The tools of the MCP server, through the official clients and with a key."""
import base64
import json
import re

import pytest

from harness import fetch, free_port, idle, wait_until
from harness.mcp import McpClient

# It reads its page once, so that only a restart shows an edit.
SERVER = 'site=$(mktemp -d); cp page "$site/index.html"; echo "serving $(cat page)"; ' \
         'exec busybox httpd -f -p "127.0.0.1:$PORT" -h "$site"'


@pytest.fixture
def paddock(make_paddock):
    return make_paddock(listen=f"127.0.0.1:{free_port()}").start()


@pytest.fixture
def client(paddock, spawn):
    """Over HTTP, with the child `try` of a stack whose source is `app`."""
    paddock.apply({"app/page": "old\n", "stacks/shop.yaml": {
        "source": "app", "services": {"w": idle()}, "children": {"max": 2}}})
    client = McpClient(spawn, paddock, paddock.key("agent", "--parent", "shop"), "http")
    client.use("up", name="try")
    return client


def in_pages(client, tool, **arguments):
    """Follows the notes that end each part, and joins the parts."""
    parts, offset = [], 0
    while True:
        text = client.use(tool, offset=offset, **arguments)
        assert len(text.encode()) < 34_000
        note = re.search(r"^\[.*'offset': (\d+)\]\n\Z", text, re.MULTILINE)
        parts.append(text[:note.start()] if note else text)
        if not note:
            return "".join(parts)
        offset = int(note[1])


def test_the_official_client_changes_a_child_of_staging_and_takes_the_diff(paddock, spawn):
    paddock.apply({"app/page": "old\n", "stacks/staging.yaml": {
        "source": "app", "services": {"web": {"type": "web", "port": 8000, "command": SERVER}},
        "verify": {"new": "grep -v bad /src/page || { echo the page is bad; exit 1; }"},
        "children": {"max": 2}}})
    client = McpClient(spawn, paddock, paddock.key("agent", "--parent", "staging"), package="sdk")
    use = client.use

    (child,) = json.loads(use("up", name=None))["stacks"]
    stack, url = child["name"], child["services"][0]["url"]
    assert use("read_file", stack=stack, path="page") == "old\n"
    use("write_file", stack=stack, path="page", content="bad\n")
    assert "verify/new | the page is bad" in use("verify", True, stack=stack)
    use("write_file", stack=stack, path="page", content="new é\n")
    use("write_file", stack=stack, path="-a dir/$(x)", content="")
    assert fetch(url).text == "old\n"
    use("service", stack=stack, service="web", verb="restart")
    assert (fetch(url).text, paddock.get("staging", "web")) == ("new é\n", "old\n")
    assert use("verify", stack=stack) == "ok: verify passed (new).\ncheck new: ok"
    assert use("logs", stack=stack, service="web", last=1) == "web | serving new é\n"
    assert use("exec", True, stack=stack, command=r"cat; printf '\377' >&2; exit 3", stdin="in") \
        == "exit status 3\n--- stdout ---\nin\n--- stderr ---\n\\xff"
    long = use("exec", stack=stack, command="seq 100000")
    assert len(long) < 40_000 and "left out" in long and long.endswith("\n100000\n")
    (paddock.directory / "patch").write_text(use("diff", stack=stack))
    paddock.repo.git("apply", "--index", paddock.directory / "patch")
    assert paddock.repo.git("diff", "--cached", "--name-only").splitlines() == [
        "app/-a dir/$(x)", "app/page"]

    assert "No such file" in use("read_file", True, stack=stack, path="nothing")
    assert "not UTF-8" in use("read_file", True, stack=stack, path="/usr/bin/true")
    assert "regular file" in use("read_file", True, stack=stack, path="/dev/zero")
    assert "Read-only" in use("write_file", True, stack=stack, path="/usr/x", content="")
    assert "no stack 'staging'" in use("exec", True, stack="staging", command="true")
    assert "needs 'command'" in use("exec", True, stack=stack, command=["ls"])
    assert "no argument 'tll'" in use("up", True, parent="staging", tll="1h")

    assert "Checkpoint good taken" in use("checkpoint", stack=stack, name="good")
    use("write_file", stack=stack, path="page", content="worse\n")
    assert "are checkpoint before-restore" in use("restore", stack=stack, name="good")
    use("checkpoint", stack=stack, name="good", delete=True)
    assert len(json.loads(use("checkpoint", stack=stack, list=True))["checkpoints"]) == 1
    assert "no checkpoint 'good'" in use("restore", True, stack=stack, name="good")
    use("write_file", stack=stack, path="/state/own", content="")
    (fork,) = json.loads(use("fork", stack=stack))["stacks"]
    use("reset", stack=stack)
    assert "No such file" in use("read_file", True, stack=stack, path="/state/own")
    assert use("read_file", stack=fork["name"], path="/state/own") == ""
    assert fetch(url).text == fetch(fork["services"][0]["url"]).text == "new é\n"
    use("down", stack=fork["name"])

    use("renew", stack=stack)
    use("down", stack=stack)
    assert json.loads(use("status"))["stacks"] == [] and list(paddock.stacks()) == ["staging"]
    client.end()


def test_a_server_runs_in_the_background_until_it_is_killed(client):
    def use(tool, fails=False, **arguments):
        return client.use(tool, fails, stack="try", **arguments)

    assert use("exec", command='pwd; echo "$A"', cwd="/tmp", env={"A": "a $b"}).endswith(
        "/tmp\na $b\n")
    assert "of type object" in use("exec", True, command="true", env={"A": 1})
    said = use("exec", command="nohup sleep 1d >/dev/null 2>&1 &")
    assert "left 1 process behind" in said and "'background': true" in said
    assert use("commands") == "[no commands]\n"

    started = use("exec", command="seq 20000; exec busybox httpd -f -p 127.0.0.1:8000",
                  background=True)
    id = re.match(r"command (\S+) is running", started)[1]
    wait_until(lambda: "it listens on port 8000" in use("commands"), "the server listens")
    assert use("exec", command="busybox wget -qO- 127.0.0.1:8000/page").endswith("old\n")
    numbers = "".join(f"{number}\n" for number in range(1, 20001))
    state, note, *lines, later = use("commands", id=id).splitlines()
    assert "earlier bytes are left out; they start at 'offset': 0" in note
    assert numbers.endswith("\n" + "\n".join(lines) + "\n") and f": {len(numbers)}]" in later

    ended = use("kill", id=id)
    assert ended.startswith(f"command {id} has ended")
    assert re.sub(r"command .*\n", "", in_pages(client, "commands", stack="try", id=id)) == numbers
    assert "listens" not in use("commands")
    assert "need an 'id'" in use("commands", True, offset=1)

    command = "echo early; until test -e /tmp/go; do sleep 0.1; done"
    id = use("exec", command=command, background=True).split()[1]
    assert f"Z: {command}\n" in use("commands")
    wait_until(lambda: "early" in use("commands", id=id), "it has printed")
    # Progress comes only after a second, so what it has printed so far did not end the wait.
    assert "progress" in client.ask(method="callTool", untilProgress=True, params={
        "name": "commands", "arguments": {"stack": "try", "id": id, "wait": "5m"}})


def test_files_are_edited_searched_and_read_in_parts_or_as_images(client):
    def use(tool, fails=False, **arguments):
        return client.use(tool, fails, stack="try", **arguments)

    text = "".join(f"line {number} é\n" for number in range(1, 6001))
    use("write_file", path="deep/long.txt", content=text)
    assert in_pages(client, "read_file", stack="try", path="deep/long.txt") == text
    assert use("read_file", path="deep/long.txt") == text
    use("write_file", path="/tmp/longer", content=text * 9)
    assert use("read_file", path="/tmp/longer") == text * 9
    use("exec", command="cat /tmp/longer /tmp/longer >/tmp/longest")
    assert "too long" in use("read_file", True, path="/tmp/longest")
    assert use("read_file", path="/tmp/longest", whole=True) == text * 18
    assert "beyond the file" in use("read_file", True, path="page", offset=5)
    assert use("read_file", path="deep/long.txt", line=5000, lines=2).startswith(
        "line 5000 é\nline 5001 é\n[")
    assert "no line 6001" in use("read_file", True, path="deep/long.txt", line=6001)
    assert use("edit_file", path="page", old="old", new="new") == "replaced 1 occurrence"
    use("edit_file", True, path="deep/long.txt", old="line", new="row")
    assert use("search_files", pattern="^ne?w$|^row") == "page:1:new\n"
    assert "stopped after 100 matches" in use("search_files", pattern="line", glob="*.txt")
    assert use("search_files", pattern="absent") == "[no matches]\n"
    assert sorted(use("list_files", depth=2).splitlines()) == [
        "deep/", f"deep/long.txt ({len(text.encode())} bytes)", "page (4 bytes)"]

    starts = {"png": b"\x89PNG\r\n\x1a\n", "jpeg": b"\xff\xd8\xff\xe0", "gif": b"GIF89a",
              "webp": b"RIFF\0\1\2\3WEBP"}
    for kind, start in starts.items():
        size = 3_750_000 if kind == "png" else 100
        use("exec", command=f"base64 -d >/tmp/shot; truncate -s {size} /tmp/shot",
            stdin=base64.b64encode(start).decode())
        _, image = client.content("read_file", stack="try", path="/tmp/shot")
        assert (image["type"], image["mimeType"]) == ("image", f"image/{kind}")
        assert base64.b64decode(image["data"]) == start.ljust(size, b"\0")
    use("exec", command="truncate -s 3750001 /tmp/shot")
    assert "the image has 3750001 bytes" in use("read_file", True, path="/tmp/shot")


def test_a_long_diff_or_log_says_what_is_left_out_and_how_to_get_it(paddock, client):
    def use(tool, fails=False, **arguments):
        return client.use(tool, fails, stack="try", **arguments)

    def applies(patch):
        (paddock.directory / "patch").write_text(patch)
        paddock.repo.git("apply", "--check", paddock.directory / "patch")
        return re.findall(r"^\+(\d+)$", patch, re.MULTILINE)

    use("exec", command="seq 12000 >'lóng *'; echo new >page")
    assert len(applies(use("diff"))) == 12000
    use("exec", command="seq 400000 >huge")
    error, hint, *summary, advice = use("diff", True).splitlines()
    assert "too long" in error and "'whole'" in hint and "'path'" in advice
    assert summary == ["3 files changed, +412001 -1 lines", "app/huge | +400000 -0",
                       "app/lóng * | +12000 -0", "app/page | +1 -1"]
    assert len(applies(use("diff", whole=True))) == 412000
    assert len(applies(in_pages(client, "diff", stack="try", path="app/lóng *"))) == 12000
    for path in ("app/pa", "ap", "page", "app/*"):
        assert "nothing has changed" in use("diff", True, path=path)

    # This is beyond what the API gives, and has too many files to list.
    use("exec", command="seq 900000 >huge; mkdir -p deps/a; cd deps/a; touch $(seq 1000)")
    error, _, *summary, _ = use("diff", True, path="app/").splitlines()
    assert "larger than 4194304 bytes" in error
    assert summary[:3] == ["1003 files changed, +912001 -1 lines",
                           "app/deps/a/ | 1000 files | +0 -0", "app/huge | +900000 -0"]
    assert use("diff", path="app/page").endswith("-old\n+new\n")

    talks = {"command": "seq -f %0500g 300; printf '%5000s\\n' end; exec sleep 1d"}
    client.use("up", parent="shop", name="loud", spec=json.dumps({"services": {"talks": talks}}))
    wait_until(lambda: client.use("logs", stack="loud", last=1).endswith("end\n"), "it has printed")
    *lines, last = client.use("logs", stack="loud").splitlines()
    assert len(lines) == 99 and last == f"talks | {'end':>5000}"
    note, *lines, last = client.use("logs", stack="loud", last=301).splitlines()
    assert note.startswith(f"[{300 - len(lines)} earlier lines are left out; ask logs with 'until'")
    assert lines[-1].endswith("300") and len(lines) < 260
    assert len(client.use("logs", stack="loud", last=301, whole=True).splitlines()) == 301


def test_commits_are_proposed_and_the_transcript_outlasts_the_stack(paddock, spawn):
    paddock.apply({"app/page": "old\n", "stacks/shop.yaml": {
        "source": "app", "services": {"w": idle()}, "children": {"max": 1, "propose": True}}})
    use = McpClient(spawn, paddock, paddock.key("agent", "--parent", "shop")).use
    use("up", name="try", checkout=True)
    use("exec", stack="try", command="echo new >page; git commit -qam Fix; touch stray; seq 9999")
    assert re.findall(r"^diff --git a/(\S+)", use("diff", stack="try", path="app/page"),
                      re.MULTILINE) == ["app/page"]
    said = use("propose", stack="try", title="Fix the page")
    assert "paddock/agent/try has 1 commit," in said and "not committed: 1 changed path" in said
    assert paddock.repo.remote_git("show", "paddock/agent/try:app/page").strip() == "new"
    use("exec", stack="try", command="seq 99999")
    use("down", stack="try")

    heading, *entries, note = use("transcript", stack="try").splitlines()
    assert heading.endswith("matches the audit trail") and "git commit" in "".join(entries)
    after = json.loads(entries[-1])["index"]
    assert note.endswith(f"'after': {after}]")
    assert json.loads(use("transcript", stack="try", after=after).splitlines()[1])["index"] == \
        after + 1

    use("up", name="try")
    earlier = int(re.search(r"'id': (\d+)", use("transcript", stack="try"))[1])
    assert "git commit" in use("transcript", stack="try", id=earlier)


def test_the_status_of_many_stacks_is_a_short_list_in_parts(paddock, spawn):
    paddock.declare("shop", {"w": idle()}, children={"max": 1})
    names = [f"waits-for-its-turn-{number:03}" for number in range(300)]
    paddock.apply({f"stacks/{name}.yaml": {"parent": "shop"} for name in names}, status=None)
    client = McpClient(spawn, paddock, paddock.key("viewer", "--role", "viewer"))

    text = client.use("status", True)
    first = json.loads(text)
    assert len(text) < 34_000 and f"'offset': {len(first['stacks'])}" in first["left_out"]
    rest = json.loads(client.use("status", offset=len(first["stacks"])))
    assert [stack["name"] for stack in first["stacks"] + rest["stacks"]] == ["shop", *names]
    assert len(json.loads(client.use("status", whole=True))["stacks"]) == 301


def test_each_tool_says_whether_it_only_reads_or_can_destroy(make_paddock, spawn):
    tools = McpClient(spawn, make_paddock(), "no key is needed for the list").tools()

    def marked(hint):
        return {name for name, tool in tools.items() if tool["annotations"][hint]}

    assert marked("readOnlyHint") == {"status", "commands", "read_file", "list_files", "logs",
                                      "search_files", "diff", "transcript", "wait"}
    assert set(tools) - marked("readOnlyHint") - marked("destructiveHint") == {
        "up", "fork", "renew", "verify"}
    assert marked("openWorldHint") == {"exec", "propose"}
