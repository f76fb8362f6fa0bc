"""Data is not deleted off the record, nor lost to a rename or to a `ttl` that came later."""
import pytest

from harness import idle, wait_until
from harness.aftermath import expect_sound_trail

SERVICES = {"services": {"api": idle()}}


def with_data(paddock, name, **keys):
    paddock.apply({f"stacks/{name}.yaml": {**SERVICES, **keys}})
    paddock.shell(name, "echo precious >/state/rows")
    return paddock.data / "stacks" / paddock.stack(name)["incarnation"]


def lock_the_trail(paddock):
    lock = paddock.data / f"repo.git/refs/heads/{paddock.audit_branch}.lock"
    lock.touch()
    return lock


def rename(old, new, **keys):
    return {f"stacks/{old}.yaml": None, f"stacks/{new}.yaml": {**SERVICES, **keys}}


def test_erase_is_refused_while_it_cannot_be_recorded_and_does_not_happen_later(paddock):
    home = with_data(paddock, "shop")
    paddock.apply({"stacks/shop.yaml": None})
    lock = lock_the_trail(paddock)

    refusal = paddock.run("erase", "shop", status=1).stderr

    assert "nothing is erased off the record" in refusal and home.exists()
    lock.unlink()
    paddock.apply({"stacks/shop.yaml": SERVICES})
    assert paddock.shell("shop", "cat /state/rows") == "precious\n"
    expect_sound_trail(paddock)


@pytest.mark.parametrize("ending, phase", [
    ({"stacks/kid.yaml": None}, None),
    ({"stacks/shop.yaml": {**SERVICES, "children": {"max_ttl": "1s"}}}, "expired"),
], ids=["removed", "expired"])
def test_a_stack_that_ends_unrecorded_stops_but_is_not_erased_until_later(paddock, ending, phase):
    paddock.apply({"stacks/shop.yaml": {**SERVICES, "children": {}}})
    home = with_data(paddock, "kid", parent="shop")
    lock = lock_the_trail(paddock)

    paddock.repo.merge(ending)

    wait_until(lambda: paddock.phase("kid") == "destroying"
               and "audit trail" in (paddock.stack("kid")["activity"] or ""), "its removal waits")
    wait_until(lambda: paddock.pids("kid") == {"api": []}, "it shows as stopped")
    assert home.exists()
    lock.unlink()
    wait_until(lambda: not home.exists(), "its data is erased")
    paddock.wait_for_phase("kid", phase)
    expect_sound_trail(paddock)


def test_a_lasting_stack_that_gains_a_ttl_is_told_so_and_keeps_its_data_at_expiry(paddock, repo):
    with_data(paddock, "shop")
    before = repo.git("rev-parse", "HEAD")
    repo.commit({"stacks/shop.yaml": {**SERVICES, "ttl": "2s"}})
    plan = paddock.run("plan", "--from", before).stdout
    assert "it becomes temporary: after 2s it expires, and its data is erased 7d later" in plan

    repo.push()
    paddock.wait_for_phase("shop", "expired")
    assert [kept["name"] for kept in paddock.status()["removed"]] == ["shop"]

    paddock.restart()
    assert "is back with the data that was kept" in paddock.run("renew", "shop", status=None).stdout
    paddock.wait_for_phase("shop", "expired")
    paddock.apply({"stacks/shop.yaml": {**SERVICES, "ttl": "1h"}})
    assert paddock.shell("shop", "cat /state/rows") == "precious\n"
    paddock.apply({"stacks/shop.yaml": None})
    paddock.apply({"stacks/shop.yaml": SERVICES})
    assert paddock.shell("shop", "cat /state/rows") == "precious\n"
    expect_sound_trail(paddock)


@pytest.mark.parametrize("second", [
    rename("b", "c", renamed_from="b"), {"stacks/b.yaml": SERVICES},
    {"stacks/b.yaml": {**SERVICES, "ttl": "1h"}},
], ids=["renamed-again", "key-dropped", "ttl-added"])
def test_data_follows_a_rename_that_a_later_commit_of_the_same_fetch_hides(paddock, repo, second):
    with_data(paddock, "a")
    repo.commit(rename("a", "b", renamed_from="a"))
    repo.commit({"unrelated": ""})

    paddock.apply(second)

    [name] = paddock.stacks()
    assert paddock.shell(name, "cat /state/rows") == "precious\n"
    assert paddock.status()["removed"] == []


@pytest.mark.parametrize("keys, rows", [({"renamed_from": "a"}, "rows\n"), ({}, "")],
                         ids=["with-the-data", "empty"])
def test_two_renames_in_one_commit_are_held_until_the_spec_says_what_is_meant(paddock, keys, rows):
    with_data(paddock, "a")

    paddock.apply(rename("a", "c", renamed_from="b"), status=1)

    assert paddock.phase("a") == "held" and paddock.pids("a")["api"]
    assert "write 'renamed_from: a'" in paddock.stack("c")["reason"]
    paddock.apply({"stacks/c.yaml": {**SERVICES, **keys}})
    assert list(paddock.stacks()) == ["c"] and paddock.shell("c", "ls /state") == rows


def with_own_rows(paddock, names):
    paddock.apply({f"stacks/{name}.yaml": SERVICES for name in names})
    for name in names:
        paddock.shell(name, f"echo {name} >/state/rows")


@pytest.mark.parametrize("fetched", [True, False], ids=["kept", "still-running"])
def test_renames_by_way_of_a_removed_stacks_name_pass_its_data_over(paddock, repo, fetched):
    with_own_rows(paddock, "ab")
    (paddock.apply if fetched else repo.commit)({"stacks/b.yaml": None})
    repo.commit(rename("a", "b", renamed_from="a"))

    paddock.apply(rename("b", "c", renamed_from="b"))

    assert paddock.shell("c", "cat /state/rows") == "a\n"
    assert [kept["name"] for kept in paddock.status()["removed"]] == ["b"]


def test_a_rename_that_the_host_has_seen_is_not_followed_again(paddock):
    with_data(paddock, "a")
    paddock.apply(rename("a", "b", renamed_from="a"))
    paddock.apply({"stacks/a.yaml": SERVICES, "stacks/b.yaml": SERVICES})
    paddock.apply({"stacks/a.yaml": None})

    paddock.apply(rename("b", "c", renamed_from="b"))

    assert paddock.shell("c", "cat /state/rows") == "precious\n"


@pytest.mark.parametrize("a_is_gone", [False, True], ids=["replaces", "key-comes-late"])
def test_a_stack_with_data_of_its_own_is_told_that_it_cannot_take_more(paddock, a_is_gone):
    with_own_rows(paddock, "abxy")
    if a_is_gone:
        paddock.apply({"stacks/a.yaml": None})

    renamed = {"stacks/b.yaml": {**SERVICES, "renamed_from": "a"}}
    paddock.apply(renamed if a_is_gone else {**renamed, "stacks/a.yaml": None}, status=1)

    assert "take 'b' out until it is removed" in paddock.status()["errors"][0]["hint"]
    assert ("a" in paddock.stacks()) != a_is_gone
    paddock.apply({"stacks/b.yaml": None})
    paddock.apply(renamed)
    assert paddock.shell("b", "cat /state/rows") == "a\n"


def test_two_stacks_that_swap_names_in_one_fetch_are_not_touched(paddock, repo):
    with_own_rows(paddock, "ab")
    repo.commit(rename("a", "t", renamed_from="a"))
    repo.commit({**rename("b", "a", renamed_from="b"), "stacks/t.yaml": SERVICES})

    paddock.apply({**rename("t", "b", renamed_from="t"), "stacks/a.yaml": SERVICES}, status=1)

    assert "'b' was renamed from 'a'" in paddock.status()["errors"][0]["message"]
    assert "update started" not in paddock.actions()


def test_a_former_name_that_is_used_again_in_the_same_fetch_touches_neither_stack(paddock, repo):
    with_own_rows(paddock, "ab")
    repo.commit(rename("b", "c", renamed_from="b"))
    repo.commit({"stacks/c.yaml": SERVICES})

    paddock.apply(rename("a", "b", renamed_from="a"), status=1)

    assert paddock.status()["errors"][0]["hint"] == "take 'b' out until 'c' is ready"
    assert list(paddock.stacks()) == ["a", "b"]
    paddock.apply(rename("b", "a"))
    paddock.apply(rename("a", "b", renamed_from="a"))
    assert [paddock.shell(name, "cat /state/rows") for name in "bc"] == ["a\n", "b\n"]
