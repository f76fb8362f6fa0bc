import pytest

import include_order


def check(root, includes):
    for file, header in includes.items():
        (root / file).parent.mkdir(parents=True, exist_ok=True)
        (root / file).write_text(f'#include "{header}"\n')
    return include_order.main(root)


@pytest.mark.parametrize("file, header, status", [
    ("plan/a.c", "plan/b.h", 0),
    ("plan/a.c", "spec/b.h", 0),
    ("helpers/files/a.c", "base/b.h", 0),
    ("helpers/files/a.c", "helpers/files/b.h", 0),
    ("spec/a.h", "plan/b.h", 1),
    ("plan/a.c", "source/b.h", 1),
    ("scheduler/a.c", "node/node.h", 0),
    ("scheduler/a.c", "node/systemd/b.h", 1),
    ("programs/a.c", "node/systemd/b.h", 0),
    ("api/a.c", "worker/b.h", 0),
    ("api/a.c", "model/b.h", 1),
    ("plan/a.c", "base/../cli/b.h", 1),
    ("helpers/files/a.c", "spec/b.h", 1),
    ("helpers/files/a.c", "helpers/launcher/b.h", 1),
    ("unlisted/a.c", "base/b.h", 1),
])
def test_includes_go_one_way(tmp_path, file, header, status):
    assert check(tmp_path, {file: header}) == status


@pytest.mark.parametrize("includes, circle", [
    ({"plan/a.c": "plan/a.h", "plan/b.c": "plan/a.h"}, None),
    ({"plan/a.c": "plan/b.h", "plan/b.c": "plan/a.h"}, {"plan/a", "plan/b"}),
    ({"plan/a.c": "plan/b.h", "plan/b.h": "plan/c.h", "plan/c.c": "plan/a.h"},
     {"plan/a", "plan/b", "plan/c"}),
    ({"node/x/a.c": "node/y/b.h", "node/y/c.c": "node/x/d.h"}, {"node/x/", "node/y/"}),
    ({"forge/a.c": "forge/x/b.h", "forge/x/b.c": "forge/c.h"}, None),
])
def test_circles_are_named(tmp_path, capsys, includes, circle):
    assert check(tmp_path, includes) == (1 if circle else 0)
    if circle:
        assert set(capsys.readouterr().err.strip().split(": ")[1].split(" -> ")) == circle
