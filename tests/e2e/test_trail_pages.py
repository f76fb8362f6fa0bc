"""GET /v1/audit: pages, filters, and the signature of each entry."""
from harness import idle, processes
from harness.api import Client


def test_pages_add_up_with_any_filter_and_a_forged_entry_is_bad(paddock):
    root = Client(paddock.socket)
    main = paddock.declare("shop", {"w": idle()}, verify={"v": "test ! -e /state/broken"})
    for name in "abcdefg":
        root.post("/v1/keys", name=name, admin=True)
    paddock.shell("shop", "touch /state/broken")
    root.post("/v1/stacks/shop/verify")
    paddock.sync(status=None)

    def pages(**query):
        found = [root.get("/v1/audit", **query)]
        while found[-1]["next"]:
            found.append(root.get("/v1/audit", **query, after=found[-1]["next"]))
        return [[entry["commit"] for entry in page["entries"]] for page in found]

    whole = root.get("/v1/audit")["entries"]
    assert [entry["commit"] for entry in whole] == paddock.repo.remote_git(
        "rev-list", paddock.audit_branch).split()
    assert {(entry["url"], entry["source_url"]) for entry in whole} == {(None, None)}
    (paddock.failpoints.directory / "audit.quick-commits").write_text("3")
    for query in ({}, {"stack": "shop"}, {"result": "failed"}, {"action": "key", "result": "ok"}):
        wanted = [entry["commit"] for entry in whole if query.items() <= entry.items()]
        assert wanted and pages(**query, limit=2) == [
            wanted[at:at + 2] for at in range(0, len(wanted), 2)]
        assert sum(pages(**query, limit=2, order="newest"), []) == wanted
    assert pages(action="provision", order="newest")[0] == []
    for query in ({"order": "oldest"}, {"verify": "yes"}, {"after": main}, {"after": "x"}):
        root.get("/v1/audit", 400, **query)

    def git(*arguments, **options):
        return processes.run(["git", "-C", paddock.data / "repo.git", *arguments],
                             **options).stdout

    # Someone who has the disk, but not the key, rewrites an entry and adds one without a signature.
    tip, ref = whole[0]["commit"], f"refs/heads/{paddock.audit_branch}"
    forged = git("hash-object", "-wt", "commit", "--stdin",
                 input=git("cat-file", "commit", tip).replace("failed", "ok")).strip()
    unsigned = git("-c", "user.name=x", "-c", "user.email=x@example.test", "commit-tree",
                   "-p", forged, "-m", "Nothing", f"{tip}:").strip()
    git("update-ref", ref, unsigned)
    checked = root.get("/v1/audit", verify="true")["entries"]
    assert [(entry["signature"], entry["signature_problem"]) for entry in checked] == [
        ("bad", f"commit {unsigned} is not signed"),
        ("bad", f"commit {forged}: the signature does not match what it signs"),
        *[("good", None)] * (len(whole) - 1)]
    assert root.get("/v1/audit", after=unsigned, limit=1)["next"] == forged
    git("update-ref", ref, tip)
