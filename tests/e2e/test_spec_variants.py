"""Spec files as people save them: each gives the same stack, or a message that tells the fix."""
import json

import pytest
import yaml

from harness import PROGRAM, processes

CLEAN = """\
ttl: 90m
capacity: {memory: 512M}
env:
  GREETING: grüß 世界 😀
services:
  a:
    command: |
      one
      two
    replicas: 2
  b: {command: "one\\ntwo\\n", replicas: 3}
"""
HEADING = CLEAN.split("services:")[0]
BASE = 'x-base: &base {command: &run "one\\ntwo\\n", replicas: 2}\n'

SAME = {
    "CRLF": CLEAN.replace("\n", "\r\n"),
    "BOM": "\ufeff" + CLEAN,
    "UTF-16 from Windows": ("\ufeff" + CLEAN.replace("\n", "\r\n")).encode("utf-16-le"),
    "UTF-16 big-endian": ("\ufeff" + CLEAN).encode("utf-16-be"),
    "no final newline": CLEAN.rstrip(),
    "empty documents": "---\n---\n# nothing\n---\n" + CLEAN,
    "trailing divider": CLEAN + "---",
    "comments": "# “café”\n" + CLEAN.replace("90m", "90m # long enough"),
    "aliases": BASE + HEADING + "services: {a: *base, b: {command: *run, replicas: 3}}",
    "merges": BASE + HEADING + "services: {a: {<<: *base}, b: {replicas: 3, <<: *base}}",
    "merges as yq writes them":
        BASE + HEADING + "services:\n  a:\n    !!merge <<: *base\n"
                         "  b: {replicas: 3, !!merge <<: *base}",
    "JSON": json.dumps(yaml.safe_load(CLEAN)),
    "JSON with tabs": json.dumps(yaml.safe_load(CLEAN), indent="\t", ensure_ascii=False),
    "env as a list": CLEAN.replace("GREETING: ", "- GREETING="),
    **{size: CLEAN.replace("512M", size) for size in ("512Mi", "512MB", "512m", "0.5G")},
    **{ttl: CLEAN.replace("90m", ttl) for ttl in ("1h30m", "5400s")},
}


def validate(top, content, name="shop.yaml", status=0):
    (top / "stacks").mkdir(parents=True)
    (top / "stacks" / name).write_bytes(content if isinstance(content, bytes) else content.encode())
    return json.loads(processes.run([PROGRAM, "validate", "--json", top], status).stdout)


@pytest.mark.parametrize("form", SAME)
def test_a_form_gives_the_same_stack_as_the_clean_file(tmp_path, form):
    clean = validate(tmp_path / "clean", CLEAN)
    assert clean["stacks"][0]["env"] == {"GREETING": "grüß 世界 😀"}
    assert validate(tmp_path / "saved", SAME[form]) == clean


def test_the_extension_may_be_in_capitals_and_a_ttl_in_days(tmp_path):
    assert (validate(tmp_path / "a", CLEAN.replace("90m", "2d"), "shop.YML")["stacks"]
            == validate(tmp_path / "b", CLEAN.replace("90m", "48h"))["stacks"] != [])


@pytest.mark.parametrize("old, new, line, cause, fix", [
    ("  GREETING", "\tGREETING", 4, "tab", "spaces"),
    ("90m", "“90m”", 1, "typographic quote", '"'),
    ("ttl", "// made by a script\nttl", 2, "invalid YAML", "#, not with //"),
    ("services:", "\t\nservices:", 5, "holds a tab", "remove the tab"),
    ('"one\\ntwo\\n"', "[gunicorn, -b, :8000]", 11, "needs quotes", '":8000"'),
    ("90m", "5", 1, "has no unit", "5s"),
    ("replicas: 2", "depends_on: [b]", 10, "'depends_on'", "'after'"),
    ("replicas: 2", "environment: {A: b}", 10, "'environment'", "'env'"),
])
def test_a_common_mistake_is_named_with_its_fix(tmp_path, old, new, line, cause, fix):
    (error,) = validate(tmp_path, CLEAN.replace(old, new), status=1)["errors"]
    assert error["line"] == line
    assert cause in error["message"] and fix in error["hint"]
