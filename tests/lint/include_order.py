"""Checks that the includes of reconciler/ go one way.

- A top folder includes only itself and the rows above its own.
- The reconciler's parts see node/ only through node/node.h.
- No modules include each other in a circle. A module is x.c together with x.h.
- Neither do subfolders, such as those of node/ and spec/.
"""
import collections
import graphlib
import pathlib
import re
import sys
from collections.abc import Callable, Iterator
from typing import NamedTuple

ROWS = [
    ["base"],
    ["archive", "loop", "net", "supervision"],
    ["spec", "git", "identity"],
    ["worker", "model"],
    ["plan", "source", "audit", "forge", "compose", "api", "secrets"],
    ["transcript"],
    ["node"],
    ["ledger", "reader"],
    ["desired"],
    ["scheduler"],
    ["backups", "front"],
    ["status", "workflow"],
    ["notify"],
    ["routes"],
    ["cli"],
    ["programs"],
]
# The HTTP server knows nothing of stacks, records or Git.
ONLY = {"api": ["base", "loop", "net", "identity", "worker"]}
NODE_HEADER = "node/node.h"
SEES_ALL_OF_NODE = ["node", "cli", "programs"]
INCLUDE = re.compile(r'\s*#\s*include\s*"([^"]*)"')


class Include(NamedTuple):
    file: pathlib.PurePath
    line: int
    header: pathlib.PurePath


def read_includes(root: pathlib.Path) -> Iterator[Include]:
    for path in sorted(root.rglob("*.[ch]")):
        for number, line in enumerate(path.read_text().splitlines(), 1):
            if match := INCLUDE.match(line):
                yield Include(path.relative_to(root), number, pathlib.PurePath(match[1]))


def top_folder(path: pathlib.PurePath) -> str:
    """Each program below helpers/ counts as a top folder."""
    return "/".join(path.parts[:2 if path.parts[0] == "helpers" else 1])


def allowed_in(folder: str) -> list[str] | None:
    if folder.startswith("helpers/"):
        return ["base", "archive", "net", "supervision", folder]
    above: list[str] = []
    for row in ROWS:
        if folder in row:
            return [*ONLY.get(folder, above), folder]
        above += row
    return None


def check_rows(includes: list[Include]) -> Iterator[str]:
    for file, line, header in includes:
        folder = top_folder(file)
        allowed = allowed_in(folder)
        if allowed is None:
            yield f"{file}: folder '{folder}' has no row in {pathlib.Path(__file__).name}"
        elif ".." in header.parts or top_folder(header) not in allowed:
            yield f"{file}:{line}: '{folder}' may not include \"{header}\""
        elif (top_folder(header) == "node" and str(header) != NODE_HEADER
              and folder not in SEES_ALL_OF_NODE):
            yield f"{file}:{line}: of node/, '{folder}' may include only \"{NODE_HEADER}\""


def module(path: pathlib.PurePath) -> str:
    return str(path.with_suffix(""))


def subfolder(path: pathlib.PurePath) -> str | None:
    return f"{path.parent}/" if len(path.parts) > 2 else None


def check_circles(includes: list[Include],
                  group: Callable[[pathlib.PurePath], str | None]) -> Iterator[str]:
    """Reports each circle among the groups that the files belong to."""
    users = collections.defaultdict(set)
    for file, _, header in includes:
        user, used = group(file), group(header)
        if user and used and user != used:
            users[used].add(user)
    while True:
        try:
            graphlib.TopologicalSorter({used: sorted(users[used]) for used in users}).prepare()
            return
        except graphlib.CycleError as error:
            circle = error.args[1]
        yield "these include each other in a circle: " + " -> ".join(circle)
        users[circle[1]].remove(circle[0])


def main(root: pathlib.Path) -> int:
    includes = list(read_includes(root))
    faults = [*check_rows(includes), *check_circles(includes, module),
              *check_circles(includes, subfolder)]
    for fault in faults:
        print(fault, file=sys.stderr)
    return 1 if faults else 0


if __name__ == "__main__":
    sys.exit(main(pathlib.Path(sys.argv[1])))
