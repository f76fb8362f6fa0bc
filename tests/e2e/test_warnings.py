"""What `validate` warns of: specs that are valid, and probably not what their authors meant."""
import json

import pytest

from harness import PROGRAM
from harness.processes import run
from harness.repository import ENVIRONMENT

WORKER = "services: {w: {command: run}}\n"


def paddock(repo, *arguments, status=0):
    return run([PROGRAM, *arguments], status, cwd=repo.work, env=ENVIRONMENT)


def warnings(repo, *arguments):
    report = json.loads(paddock(repo, "validate", "--json", *arguments).stdout)
    return ["{file}:{line}: {message}".format(**warning) for warning in report["warnings"]]


@pytest.mark.parametrize("keys, unbounded", [
    ("children: {}", "cpu, memory, tasks, disk"),
    ("children: {max: 2, defaults: {capacity: {disk: 1G}}}", "cpu, memory, tasks, disk"),
    ("children: {capacity: {cpu: 2, memory: 2G}}", "tasks, disk"),
    ("children: {capacity: {cpu: 2}}\ncapacity: {memory: 1G, tasks: 64}", "disk"),
    ("children: {}\nttl: 1h", "cpu, memory"),
    ("children: {}\ncapacity: {cpu: 1, memory: 1G, tasks: 64, disk: 1G}", None),
    ("children: {capacity: {cpu: 1, memory: 1G, tasks: 64, disk: 1G}}", None),
    ("env: {}", None),
])
def test_children_without_a_ceiling_draw_a_warning(repo, keys, unbounded):
    repo.commit({"stacks/shop.yaml": f"{WORKER}{keys}\n"})
    expected = f"stacks/shop.yaml:2: the children of stack 'shop' have no ceiling on {unbounded}"
    for way in ([], ["stacks/shop.yaml"], ["--staged"], ["--rev", "HEAD"]):
        assert warnings(repo, *way) == ([expected] if unbounded else [])


def test_a_warning_goes_to_standard_error_and_is_only_about_the_files_named(repo):
    repo.write({"stacks/shop.yaml": WORKER + "children: {}\n", "stacks/try.yaml": "parent: shop\n"})
    result = paddock(repo, "validate", "stacks/shop.yaml")
    assert result.stdout == "stack shop is valid: 1 service (stacks/shop.yaml)\n"
    warning, place, hint = result.stderr.splitlines()
    assert warning.startswith("warning: the children of stack 'shop'")
    assert place == "  at stacks/shop.yaml:2:1" and "'children.capacity'" in hint
    assert warnings(repo, "stacks/try.yaml") == []


def test_init_writes_a_ceiling(repo):
    paddock(repo, "init")
    report = json.loads(paddock(repo, "validate", "--json").stdout)
    assert set(report["stacks"][0]["children"]["capacity"]) == {"cpu", "memory", "tasks", "disk"}
    assert report["warnings"] == []


@pytest.mark.parametrize("command, cause", [
    ('echo "issue #7"', "starts a comment"),
    ("sed 's/ #.*//' notes", "starts a comment"),
    ("npm\u00a0start", "no-break space"),
    ('echo "a"  # says "a"', None),
    ("echo a  # it's short", None),
    ("'echo \"issue #7\" \u00a0'", None),
])
def test_text_that_is_not_what_it_looks_like_draws_a_warning(repo, command, cause):
    repo.write({"stacks/shop.yaml": f"services:\n  w:\n    command: {command}\n"})
    assert [warning.startswith("stacks/shop.yaml:3: ") and cause in warning
            for warning in warnings(repo)] == ([True] if cause else [])
