"""Runs `paddock import`. The word "leaked" stands for what it must never write or print."""
import re

import yaml

from .paths import PROGRAM
from .processes import run
from .repository import ENVIRONMENT


class Notes(dict):
    rest = ""  # the lines of the report that name no loss


def do(repo, *arguments, status=0, **options):
    return run([PROGRAM, *arguments], status, cwd=repo.work,
               env={**ENVIRONMENT, "TAG": "leaked", "DB_PASSWORD": "leaked"}, **options)


def convert(repo, text, files=None, path="compose.yaml", options=()):
    """The stack, and the notes as {line: text}. In another file, a line is FILE:LINE."""
    repo.write({path: text, **(files or {})})
    done = do(repo, "import", path, *options)
    do(repo, "validate")
    written, = repo.work.glob("stacks/*.yaml")
    assert done.stdout.startswith(f"wrote stacks/{written.name}: ")
    assert "leaked" not in written.read_text() + done.stderr
    notes = Notes()
    for line in done.stderr.splitlines():
        if found := re.fullmatch(r"(\S+):(\d+):(.*)", line):
            place = int(found[2]) if found[1] == path else f"{found[1]}:{found[2]}"
            notes[place] = notes.get(place, "") + found[3]
        else:
            notes.rest += line + "\n"
    return yaml.safe_load(written.read_text()), notes


def assert_notes(notes, expected):
    assert set(notes) == set(expected), notes
    for line, words in expected.items():
        assert words in notes[line]
