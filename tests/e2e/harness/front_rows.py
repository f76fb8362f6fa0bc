"""The rows of test_spec_keys.py for the keys that the front enforces, as a stranger finds them."""
import ssl

from .spec_rows import Row
from .specs import web


def shown(front, url):
    """What a stranger is shown there, or None if the name is not served or the site is private."""
    try:
        reply = front.fetch(url)
    except ssl.SSLError:
        return None
    return reply.text if reply.status == 200 else None


def is_open(machine, stack):
    return shown(machine.world.front, machine.world.front.url(stack, "one")) == "hello"


def served_domains(machine):
    front = machine.world.front
    return [name for name in ("a.test", "b.test") if shown(front, front.origin(name)) == "hello"]


FRONT_ROWS = [
    Row("services.*.domains", [None, ["a.test"], ["b.test"]], [[], ["a.test"], ["b.test"]],
        served_domains, service=web(), rolls_back=False),
    Row("access", [None, "public", "team"], [False, True, False], lambda m: is_open(m, m.name),
        service=web(), stack={"ttl": "1h"}, is_grant=True),
    Row("children.access", [None, "public", "team"], [False, True, False],
        lambda m: is_open(m, f"{m.name}-child"), service=web(), stack={"children": {"max": 1}},
        children=[[("child", {})]] * 3, rolls_back=False),
]
