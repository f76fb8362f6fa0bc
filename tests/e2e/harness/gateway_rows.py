"""The rows of test_spec_keys.py for gateways.

They look at the routes that the proxy is given. test_gateway_traffic.py shows that it follows them.
"""
import json

from .secret_values import encrypt
from .spec_rows import Row

GATEWAY = {"url": "http://SERVER-A", "header": "a", "secret": "A"}


def routes(machine, for_children):
    stack = machine.child.stack if for_children else machine.name
    directory = machine.paddock.host.path(f"/run/paddock-host/stacks/{stack}/egress-gateway/routes")
    return {path.name: json.loads(path.read_text()) for path in directory.glob("*")}


def rows_below(top):
    for_children = top.startswith("children.")
    children = [[("child", {})] if for_children else []] * 3

    def stack(gateways):
        return {"children": {"max": 1, **gateways}} if for_children else gateways

    # A rollback keeps the gateway as the main branch has it now.
    def row(key, values, expected, member=None, read=lambda value: value):
        return Row(f"{top}.*.{key}", values, expected,
                   lambda m: read(routes(m, for_children)["one"][member or key]),
                   stack=stack({"gateways": {"one": GATEWAY}}), children=children, rolls_back=False)

    lines = [f"LINE-{value}-{'CHILD' if for_children else 'OWN'}" for value in "XY"]
    return [
        Row(top, [None, {"a": GATEWAY}, {"b": GATEWAY}], [[], ["a"], ["b"]],
            lambda m: list(routes(m, for_children)), stack=stack({}), children=children,
            is_grant=True, rolls_back=not for_children),
        row("url", [f"http://SERVER-A/{end}" for end in "abc"], list("abc"), read=lambda u: u[-1]),
        row("header", list("abc"), list("abc")),
        row("prefix", [None, "a", "b"], ["", "a", "b"]),
        row("secret", list("ABA"), list("aba")),
        row("age", [None, *lines], ["a", "X", "Y"], member="secret"),
        row("max_requests", [None, 1, 2], [0, 1, 2]),
    ]


GATEWAY_ROWS = [*rows_below("gateways"), *rows_below("children.gateways")]


def prepare_gateway_rows(paddock, world, secrets_dir):
    for row in GATEWAY_ROWS:
        for_children = row.key.startswith("children.")
        directory = secrets_dir / row.name / ("children" if for_children else "")
        directory.mkdir(parents=True)
        for name in "AB":
            (directory / name).write_text(name.lower())
        if row.key.endswith(".age"):
            for word, value in zip(row.values[1:], row.expected[1:]):
                options = ["--children"] if for_children else []
                world.words[word] = encrypt(paddock, value, row.name, "A", *options)["age"]
