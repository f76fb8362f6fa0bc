"""A transcript tells what was done in a stack, outlasts it, and is checked against the trail."""
import hashlib
import json

from harness import idle, processes, wait_until
from harness.api import Client, User
from harness.transcripts import STAGING, agent, file_of, read, shell, staging, story, up


def test_it_tells_everything_after_the_stack_is_gone_and_only_to_its_owner(paddock, repo):
    staging(paddock)
    owner, other = agent(paddock), agent(paddock, "other")
    up(owner)
    shell(owner, r"sed -i s/Helo/Hello/ api.py; printf 'a\0b' >new; cat; printf '\033[2J' >&2; "
          "exit 3", input="typed\n", status=3)
    owner.run("service", "restart", "mine", "api")
    owner.run("checkpoint", "mine", "good")
    owner.run("restore", "mine", "good")
    owner.run("fork", "mine", "--name", "twin")
    owner.run("down", "mine")
    paddock.restart().sync()

    first = read(owner)
    assert [step for step in story(first) if not step.endswith("started")] == [
        "provision ok", "exec failed", "service ok", "checkpoint ok", "restore ok", "repair ok",
        "fork ok", "withdraw ok", "patch ok", "destroy ok"]
    start, end = (entry for entry in first["entries"] if entry["kind"] == "exec")
    assert (start["actor"], start["argv"][:2]) == ("key:agent", ["sh", "-c"])
    assert (end["exit_status"], end["stdout"]["head"]) == (3, "typed\n")
    assert read(owner, stack="twin")["entries"][0]["fork_of"] == "mine"
    text = owner.out("transcript", "mine")
    assert "$ sh -c 'sed -i" in text and "    | typed\n" in text and "| +print('Hello')" in text
    assert "\033" not in text and "| \\x1b[2J" in text and "matches the audit trail" in text

    # Anyone who has the entries can work the trail's digest out.
    digest = "0" * 64
    for entry in first["entries"]:
        line = json.dumps(entry, sort_keys=True, separators=(",", ":"), ensure_ascii=False)
        digest = hashlib.sha256((digest + line.replace("\\u001b", "\\u001B")).encode()).hexdigest()
    assert paddock.audit("mine")[-1]["Transcript"] == first["digest"] == f"sha256:{digest}"
    assert len({entry["nonce"] for entry in first["entries"]}) == len(first["entries"])
    assert (paddock.data / "transcripts").stat().st_mode & 0o777 == 0o700

    processes.run(["git", "apply"], cwd=repo.work, input=owner.out("transcript", "mine", "--patch"))
    assert (repo.work / "app/api.py").read_text() == "print('Hello')\n"
    assert (repo.work / "app/new").read_bytes() == b"a\0b"

    assert other.run("transcript", "mine", status=1).stderr == \
        other.run("transcript", "none", status=1).stderr.replace("none", "mine")
    up(other)
    later = read(other)
    assert story(later) == ["provision started", "provision ok"] and later["others"] == []
    other.run("transcript", "mine", "--id", str(first["id"]), status=1)
    assert read(owner) == first
    assert [each["id"] for each in read(paddock)["others"]] == [first["id"]]
    assert read(paddock, "--id", str(first["id"]))["entries"] == first["entries"]
    paddock.run("key", "revoke", "agent")
    agent(paddock).run("transcript", "mine", status=1)

    paddock.configure(keep_logs="0s")
    paddock.restart().run("transcript", "mine", "--id", str(first["id"]), status=1)
    wait_until(lambda: not file_of(paddock, first).exists(), "the transcript has been deleted")
    assert read(other)["intact"]


def test_any_change_to_the_file_shows_and_a_crash_does_not(paddock):
    paddock.declare("mine", {"api": idle()})
    shell(paddock, "echo first")
    shell(paddock, "echo second")
    path = file_of(paddock, read(paddock))
    whole = path.read_text()
    lines = whole.splitlines(keepends=True)
    entry = json.dumps({**json.loads(lines[-1])["entry"], "summary": "forged"})
    digest = hashlib.sha256((json.loads(lines[-2])["digest"] + entry).encode()).hexdigest()
    for problem, text in {
        "entry 3 was changed": whole.replace("echo first", "echo other"),
        "entry 3 was removed": "".join(lines[:2] + lines[4:]),
        "added after entry 6": whole + lines[2],
        "entries 5 to 6 are missing": "".join(lines[:4]),
        "entry 6 is cut off": whole[:-9],
        "another digest": "".join(lines[:5]) + f'{{"digest":"{digest}","entry":{entry}}}\n',
    }.items():
        path.write_text(text)
        assert problem in paddock.run("transcript", "mine", status=1).stderr
    path.write_text(whole)

    paddock.failpoints.crash_at("trail.objects-written")
    shell(paddock, "touch /tmp/unrecorded", status=1)
    paddock.daemon.wait()
    assert "unrecorded" in path.read_text()
    assert read(paddock.start())["intact"] and path.read_text() == whole

    # Neither a restart nor a new entry makes a change look right.
    for text in ("".join(lines[:4]), path.read_text() + lines[2]):
        paddock.stop()
        path.write_text(text)
        shell(paddock.start(), "true")
        assert not read(paddock, status=1)["intact"]


def test_no_value_of_a_secret_is_stored(paddock):
    pem, newer, passed = "first-line-of-key\nsecond-line-of-key\n", "newer-value", "passed-by-env"
    paddock.run("secret", "set", "staging", "KEY", "--children", input=pem)
    paddock.apply({"app/api.py": "", "stacks/staging.yaml": {
        **STAGING, "children": {"max": 1, "secrets": ["KEY"]}}})
    key = paddock.key("agent", "--parent", "staging")
    user = User(paddock, PADDOCK_API_KEY=key)
    own = paddock.directory / "own"
    own.write_text("given-with-up")
    own.chmod(0o644)
    up(user, "-", "--secret", f"OWN={own}",
       input="{secrets: {KEY: host}, env: {ASKED: in-the-request}}")
    token, root = shell(user, "echo $TOKEN; cat /run/paddock/jwt.secret").stdout.split()
    shell(user, f"echo {token} {key} $ASKED$OWN $PASSED \"$KEY\" {root} | tee kept; cat", "--env",
          f"PASSED={passed}", input=token)
    shell(user, r"sed 's/$/\r/' /run/paddock/secrets/KEY")
    shell(user, "printf %8160s$TOKEN%9000s$TOKEN%8160s")
    user.run("exec", "mine", "--", f"/{token}", status=127)
    api = Client(paddock.socket).install(key)
    api.post("/v1/stacks/mine/files/write", path=f"/tmp/{token}", content=f"{token} {api.token}")
    api.post("/v1/stacks/mine/files/edit", path=f"/tmp/{token}", old=token, new=root)
    api.post("/v1/stacks/mine/files/read", path=f"/tmp/{token}")
    user.run("token", "rotate", "mine")
    paddock.run("secret", "set", "staging", "KEY", "--children", input=newer)
    paddock.restart()
    shell(user, r"cat kept; echo $KEY; printf '\0%s' $TOKEN >binary")
    user.run("down", "mine")

    text = user.out("transcript", "mine")
    assert "| *** *** *** *** ***\n    | ***\n    |  ***\n" in text and "| +***" in text
    assert "| ***\n    | ***\n" in text and "| +\\x00***" in text and 'env: ["PASSED"]' in text
    paddock.sync()
    assert [entry.body.split("\n")[0] for entry in paddock.audit("mine") if "/tmp" in entry.body
            and entry["Result"] == "started"] == [
        "writing /tmp/***", "editing /tmp/***", "reading /tmp/***"]
    stored = file_of(paddock, read(user)).read_text()
    everything = text + stored + paddock.repo.remote_git("log", "-p", paddock.audit_branch)
    for value in (token[:16], token[-16:], root, key, passed, newer, "in-the-request",
                  "given-with-up", api.token, *pem.split()):
        assert value not in everything + paddock.log()
    assert not list(paddock.data.glob("transcripts/*.patch"))


def test_output_cannot_push_a_command_out(paddock):
    staging(paddock)
    user = agent(paddock)
    up(user)
    (paddock.failpoints.directory / "transcript.limit").write_text("50000")
    for _ in range(3):
        shell(user, "seq 100000")
    padding = "x" * 30000
    shell(user, f": {padding}; echo hidden; : {padding}")
    assert "transcript of stack 'mine' is full" in shell(user, "touch late", status=1).stderr
    entries = read(user)["entries"]
    outputs = [entry["stdout"] for entry in entries if "stdout" in entry]
    assert outputs[0]["head"].startswith("1\n2\n") and outputs[0]["tail"].endswith("\n100000\n")
    assert [len(each["head"] + each["tail"]) + each["omitted"] for each in outputs] == \
        [588895] * 3 + [7]
    assert outputs[2]["head"] == "" and "echo hidden" in entries[-2]["argv"][2]
    assert "588895 bytes left out" in user.out("transcript", "mine")

    # A lasting stack drops its oldest entries instead, and says so.
    for turn in range(4):
        shell(paddock, f": {padding} {turn}", "--timeout", "1m", stack="staging")
    kept = read(paddock, stack="staging")
    assert kept["intact"] and kept["entries"][0]["index"] == kept["dropped"] + 1 > 1
    assert not file_of(paddock, kept).exists()
    page = Client(paddock.socket).get("/v1/stacks/staging/transcript", limit=1)
    rest = Client(paddock.socket).get("/v1/stacks/staging/transcript", after=page["next"])
    assert page["entries"] + rest["entries"] == kept["entries"] and rest["next"] is None


def test_the_transcripts_of_one_key_are_bounded_together(paddock):
    staging(paddock)
    user, other = agent(paddock), agent(paddock, "other")
    up(user)
    shell(user, ": " + "x" * 120000)
    user.run("exec", "mine", "--", "true", *["x" * 100000] * 3)
    user.run("down", "mine")
    up(user)
    other.run("up", "--parent", "staging", "--name", "theirs")
    (paddock.failpoints.directory / "transcript.limit").write_text("10000")

    assert "of the key that has stack 'mine' are full" in shell(user, "true", status=1).stderr
    shell(other, "true", stack="theirs")
    paddock.configure(keep_logs="0s")
    paddock.restart()
    wait_until(lambda: shell(user, "true", status=None).returncode == 0, "there is room again")


def test_a_lasting_stack_drops_its_entries_by_age(make_paddock):
    paddock = make_paddock(keep_logs="0s").start()
    paddock.declare("mine", {"api": idle()})
    shell(paddock, "echo oldest")

    def has_dropped_it():
        shell(paddock, "true")
        return "oldest" not in paddock.run("transcript", "mine").stdout

    wait_until(has_dropped_it, "the oldest command has been dropped")
    assert "dropped" in paddock.run("transcript", "mine").stdout
    assert len(list(paddock.data.glob("transcripts/*.jsonl"))) == 2
    assert read(paddock.restart())["intact"]


def test_the_most_values_that_a_key_can_bring_are_masked_however_alike(paddock):
    staging(paddock)
    api = Client(paddock.socket).install(paddock.key("agent", "--parent", "staging"))

    def request(lines, **expected):
        values = [f"aaaa{number:x}" for number in range(lines)]
        secrets = {f"S{at}": "\n".join(values[at:at + 4096]) for at in range(0, lines, 4096)}
        return api.post("/v1/stacks", parent="staging", name="mine", secrets=secrets, **expected)

    assert "2048 lines" in str(request(2049, status=400))
    request(2048)
    paddock.sync()
    env = {f"V{length}": "a" * length + "b" for length in range(6, 518)}
    api.post("/v1/stacks/mine/exec", argv=["true", "aaaa7ff", "a" * 100000], env=env)
    assert read(paddock)["entries"][-2]["argv"][:2] == ["true", "***"]


def test_the_trails_tree_spreads_the_ended_transcripts_out(paddock):
    staging(paddock)
    up(paddock)
    paddock.run("down", "mine")
    paddock.sync()
    live, ended = read(paddock, stack="staging")["id"], read(paddock)["id"]
    assert paddock.repo.remote_git("ls-tree", "-r", "--name-only", paddock.audit_branch,
                                   "transcripts").split() == [
        f"transcripts/{live}.json", f"transcripts/ended/{ended:02}/{ended}.json"]
