"""What the API shows of a run's work: its diffs, and the transcripts of its stacks."""
import re

from harness import free_port, idle, wait_until
from harness.api import Client
from harness.people import link_session

APPROVE = 'echo approve >"$PADDOCK_VERDICT"'
COMMIT = "git add -A && git commit -qm change"
STAGING = {"source": "app", "services": {"w": idle()}, "children": {"max_ttl": "1h"},
           "verify": {"sound": "test ! -e one -o ! -e merged -o -e three"}}
# The first turn waits while the main branch moves. Its merge fails the check, and the next mends it.
DEVELOPER = f"""
    if [ ! -e app/one ]; then
        touch /state/paused; until [ -e /state/go ]; do sleep 0.05; done
        printf 'caf\\351\\n' >app/one
    else
        seq 300000 >app/three
    fi
    {COMMIT} && {APPROVE}"""
WORKFLOW = {"stack": {"parent": "staging"}, "merge_strategy": "auto-merge", "signoff": ["dev"],
            "max_turns": 2, "personas": [{"name": "dev", "command": DEVELOPER}]}


def files_in(diff):
    return re.findall(r"^\+\+\+ b/(.*)", diff["patch"], re.M)


def test_a_run_shows_each_turns_diff_and_its_stacks_transcripts_after_its_end(make_paddock):
    paddock = make_paddock(listen=f"127.0.0.1:{free_port()}").start()
    paddock.apply({"stacks/staging.yaml": STAGING, "app/text": "old\n",
                   "workflows/w.yaml": WORKFLOW})
    root = Client(paddock.socket)
    starter, other = (root.install(paddock.key(name, "--workflow", "w"))
                      for name in ("starter", "other"))
    viewer = root.install(paddock.key("viewer", "--role", "viewer"))
    run = starter.post("/v1/runs", workflow="w", task="Do it")
    path, first = f"/v1/runs/{run['id']}", run["stack"]
    wait_until(lambda: paddock.exec(first, "test", "-e", "/state/paused",
                                    status=None).returncode == 0, "the turn has paused")
    assert paddock.stack(first)["run"] == run["id"]
    paddock.repo.merge({"app/merged": "from main\n"})
    paddock.shell(first, "touch /state/go", status=None)
    assert paddock.wait_for_run(run)["phase"] == "merged"
    paddock.sync()
    assert list(paddock.stacks()) == ["staging"]

    one, two, whole = (starter.get(f"{path}/diff", **query)
                       for query in ({"turn": 1}, {"turn": 2}, {}))
    assert one["patch"].endswith("+++ b/app/one\n@@ -0,0 +1 @@\n+caf\ufffd\n")
    assert [(files_in(diff), diff["truncated"]) for diff in (one, two, whole)] == [
        (["app/one"], False), (["app/three"], True), (["app/one", "app/three"], True)]
    assert two["patch"].endswith("\n") and 2**20 - 10 < len(two["patch"]) <= 2**20
    assert "has had 2 turns" in starter.get(f"{path}/diff", 404, turn=3)["error"]
    starter.get(f"{path}/diff", 400, turn=0)
    other.get(f"{path}/diff", 404)
    viewer.get(f"{path}/diff", 403)
    assert viewer.get(path)["transcripts"] == []

    developer = Client(paddock.socket, link_session(paddock, "developer"))
    assert developer.get(f"{path}/diff", turn=1) == one
    ended = developer.get(path)
    assert ended == starter.get(path)
    assert [each["stack"] for each in ended["transcripts"]] == [first, f"{first}-2", f"{first}-3"]
    for each in ended["transcripts"]:
        page = developer.get(f"/v1/stacks/{each['stack']}/transcript", id=each["id"])
        assert each["ended"] and page["entries"][0]["kind"] == "provision"

    # A host that was restored from a backup may lack a run's commits.
    objects, head = paddock.data / "repo.git/objects", ended["turns"][0]["head"]
    holders = [*objects.glob(f"{head[:2]}/{head[2:]}"),
               *(index for index in objects.glob("pack/*.idx")
                 if bytes.fromhex(head) in index.read_bytes())]
    for holder in holders:
        holder.rename(paddock.directory / holder.name)
    assert "no longer has the run's commit" in starter.get(f"{path}/diff", 404, turn=1)["error"]
    for holder in holders:
        (paddock.directory / holder.name).rename(holder)
