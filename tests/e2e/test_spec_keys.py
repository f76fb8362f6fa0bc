"""A change of any key of a spec reaches the machine.

Each row of the table is a stack of its own, in which one key takes three values in turn. All the
stacks of a table share a host and change in the same commits, which keeps the story short.
"""
import http.server
import json
import os
import re
import threading

import pytest
import yaml

from harness import PROJECT, fetch, free_port, idle, images, processes, wait_until, web
from harness.applications import application
from harness.front_rows import FRONT_ROWS
from harness.gateway_rows import GATEWAY_ROWS, prepare_gateway_rows
from harness.spec_rows import TRY_BOTH, Machine, Row

MEGABYTE = 1 << 20


def is_undisturbed(machine):
    return machine.world.first_pids.setdefault(machine.name, machine.one.pid) == machine.one.pid


def kind_of_secret(machine):
    value = machine.one.env.get("KEY")
    assert value == machine.one.read("/run/paddock/secrets/KEY")
    return value and ("jwt" if value == machine.one.read("/run/paddock/jwt.secret") else "random")


def disk_size(process):
    """Rounded up to a power of two, as a file system keeps some for itself. None without a cap."""
    status = os.statvfs(process.root / "state")
    megabytes = status.f_blocks * status.f_frsize // MEGABYTE
    return None if megabytes > 1024 else 1 << (megabytes - 1).bit_length()


def backups_after_another(machine):
    machine.paddock.run("backup", "run", machine.name)
    return len(machine.paddock.json("backup", "list", machine.name)["backups"])


def published_port(machine):
    socket = f"paddock-ingress@{machine.name}:one.socket"
    if machine.show(socket, "ActiveState") != "active":
        return None
    port = re.search(r"127.0.0.1:(\d+)", machine.show(socket, "Listen"))[1]
    assert fetch(f"http://127.0.0.1:{port}").text == "hello"
    return "chosen" if port == machine.world.fill("PORT-OF-HOST") else "any"


def supervision(machine, key):
    """What the launcher was told. test_stopping.py and test_health.py show that it acts on that."""
    process = machine.one
    launches = machine.paddock.host.root / f"run/paddock-host/stacks/{machine.name}/launch"
    words = (launches / f"{process.units()[-1]}.supervision").read_text().split("\0")[1:]
    return " ".join(value for name, value in zip(words[::2], words[1::2]) if name == key)


def supervision_row(key, values, setting, expected, **keys):
    return Row(f"services.*.{key}", [None, *values], expected,
               lambda machine: supervision(machine, setting), **keys)


def falls_asleep(machine):
    """A stack with a long `sleep` cannot be told from one with none."""
    if "sleep: 1s" in machine.paddock.repo.read(f"stacks/{machine.name}.yaml"):
        machine.paddock.wait_for_phase(machine.name, "sleeping")
    return not machine.own()


def last_to_stop(machine):
    """test_stop_order.py shows that stops follow this file."""
    order = machine.paddock.host.root / f"run/paddock-host/stacks/{machine.name}/stop-order-1"
    return re.findall(r":(\w+)\.service", order.read_text().splitlines()[-1])


def mounted_at_data(machine):
    mounts = (line.split() for line in processes.read(machine.one.pid, "mountinfo").splitlines())
    return [os.path.basename(words[3]) for words in mounts if words[4] == "/data"]


def time_given_to_build(machine):
    said = re.search(r"did not finish in (\d+) s",
                     machine.paddock.stack(machine.name)["reason"] or "")
    return said and said[1]


def cap_rows(prefix, slice_of, **keys):
    def row(key, setting, values, shown):
        return Row(f"{prefix}.{key}", [None, *values], ["infinity", *shown],
                   lambda machine: machine.show(slice_of(machine), setting), **keys)
    return [row("cpu", "CPUQuotaPerSecUSec", [1, 0.5], ["1s", "500ms"]),
            row("memory", "MemoryMax", ["128M", "64M"], [str(128 * MEGABYTE), str(64 * MEGABYTE)]),
            row("tasks", "TasksMax", [200, 100], ["200", "100"])]


def build_rows(build):
    def row(key, values, expected, along, observe=lambda m: m.one.read("/src/built"), **keys):
        return Row(f"{build}.{key}", values, expected, observe, stack={"source": "red"},
                   along=[{f"{build}.command": command} for command in along], **keys)
    return [
        Row(f"{build}.command", [None, "echo a >built", "echo b >built"], [None, "a", "b"],
            lambda m: m.one.read("/src/built"), stack={"source": "red"}),
        row("env", [None, {"A": "a"}, {"A": "b"}], ["", "a", "b"], ["echo $A >built"] * 3),
        # These two bear on the next build, so each turn has a new command.
        row("egress", [None, ["SERVER-A"], ["SERVER-B"]], ["", "a", "b"],
            [f"({TRY_BOTH}) >built # {turn}" for turn in range(3)]),
        Row(f"{build}.secrets", [None, ["A"], ["B"]], ["", "A", "B"],
            lambda m: m.one.read("/src/built"),
            stack={"source": "red", "secrets": {"A": "generate", "B": "generate"}},
            along=[{f"{build}.command": f"echo ${{A:+A}}${{B:+B}} >built # {turn}"}
                   for turn in range(3)]),
        row("timeout", [None, "1s", "2s"], [None, "1", "2"],
            ["true", "sleep infinity", "sleep infinity"], time_given_to_build, rolls_back=False),
    ]


def dockerfile_row(key, values, expected, **keys):
    return Row(f"services.*.dockerfile.{key}", values, expected, lambda m: m.one.read("/built"),
               service={"source": "docker", "dockerfile": {"file": "Dockerfile"}}, **keys)


def grant_row(key, values, wishes, expected, observe):
    """Two children ask for one value each. They are new in each turn.

    One of them is an error, and while there is an error the last turn's are not removed.
    """
    return Row(f"children.{key}", [None, *values], [[], *([value] for value in expected)],
               lambda m: [observe(m, child) for child in m.declared_children()],
               children=[[(f"{side}{turn}", {key: wish}) for side, wish in zip("ab", wishes)]
                         for turn in range(3)], **PARENT)


CRON = {"type": "cron", "command": "true", "schedule": "0 3 1 1 *"}
NOTES_REQUESTS = {"port": 8000, "command": ["python3", "-c", """
import socket
open("/state/asked", "w").close()
server = socket.create_server(("", 8000))
while peer := server.accept()[0]:
    with peer:
        if words := peer.recv(4096).split():
            with open("/state/asked", "wb") as asked:
                asked.write(words[1])
            peer.sendall(b"HTTP/1.0 200 OK\\r\\n\\r\\n")
"""]}
NOTES_USER = {"command": "exec env ID=$(id -u) sleep infinity"}
ETC = ["apt", "dpkg"]
PARENT = {"stack": {"children": {"max": 9}}, "rolls_back": False}
SAME_CHILD = [[("child", {})]] * 3
NEW_CHILD = [[(f"child{turn}", {})] for turn in range(3)]
READ, WRITE = {"contents": "read"}, {"pull_requests": "write"}

STACK_ROWS = [
    Row("version", [None, 1, 1], [True] * 3, is_undisturbed),
    Row("extends", [None, "red", "blue"], [None, "red", "blue"], lambda m: m.one.env.get("A")),
    *build_rows("build"),
    Row("env", [None, {"A": "a"}, {"A": "b"}], [None, "a", "b"], lambda m: m.one.env.get("A")),
    Row("services", [None, {"one": idle(), "two": idle()}, {"three": idle()}],
        [{"one"}, {"one", "two"}, {"three"}],
        lambda m: {process.env["PADDOCK_SERVICE"] for process in m.own()}),
    Row("verify", [None, {"a": "true"}, {"b": "true"}], [{}, {"a": "ok"}, {"b": "ok"}],
        lambda m: m.paddock.stack(m.name)["checks"]),
    Row("secrets", [None, {"KEY": "generate"}, {"KEY": "jwt"}], [None, "random", "jwt"],
        kind_of_secret),
    *cap_rows("capacity", lambda m: m.one.units()[-2]),
    Row("capacity.disk", [None, "64M", "128M"], [None, 64, 128], lambda m: disk_size(m.one)),
    Row("egress", [None, ["SERVER-A"], ["SERVER-B"]], [(False, []), (True, ["a"]), (True, ["b"])],
        lambda m: ("HTTP_PROXY" in m.one.env, m.reaches(m.name)), is_grant=True),
    Row("ttl", [None, "1h", "2h"], [[], [1], [2]], lambda m: m.hours_to_expiry(m.name)),
    Row("sleep", [None, "1s", "1h"], [False, True, False], falls_asleep, rolls_back=False),
    Row("control", [None, True, False], [False, True, False],
        lambda m: (m.one.root / "run/paddock/control/api.sock").exists()),
    Row("etc", [None, ["apt"], ["dpkg"]], [[], ["apt"], ["dpkg"]],
        lambda m: [name for name in ETC if (m.one.root / "etc" / name).is_dir()], is_grant=True),
    Row("checkpoints.before_update", [None, True, False], [0, 1, 1],
        lambda m: len(m.paddock.checkpoints(m.name)), rolls_back=False, in_the_end=1),
    Row("checkpoints.keep", [None, 3, 1], [0, 1, 1], lambda m: len(m.paddock.checkpoints(m.name)),
        stack={"checkpoints": {"before_update": True}}, rolls_back=False, in_the_end=2),
    Row("backup.schedule", [None, "0 3 1 1 *", "0 4 1 1 *"], ["", "T03", "T04"],
        lambda m: (m.paddock.stack(m.name)["backup"] or {"next_at": ""})["next_at"][10:13]),
    Row("backup.keep", [None, 2, 1], [1, 2, 1], backups_after_another, rolls_back=False,
        in_the_end=2),
]

# A change of one of these makes another stack.
IDENTITY_ROWS = [
    Row("name", [None, "first", "second"], [["k-name"], ["first"], ["second"]],
        lambda m: [process.stack for process in m.everything()], rolls_back=False),
    Row("slices", [None, 2, 3], [["1/1"], ["1/2", "2/2"], ["1/3", "2/3", "3/3"]],
        lambda m: sorted("{PADDOCK_SLICE}/{PADDOCK_SLICES}".format(**process.env)
                         for process in m.everything()), stack={"ttl": "1h"}, rolls_back=False),
    Row("parent", [None, "mother", "father"],
        ["paddock.slice", "paddock-mother:children.slice", "paddock-father:children.slice"],
        lambda m: m.one.units()[-3], stack={"ttl": "1h"}, rolls_back=False),
    Row("template", [None, True, False], [1, 0, 1], lambda m: len(m.everything()),
        stack={"ttl": "1h"}, rolls_back=False),
    Row("renamed_from", [None, "old", "newer"],
        [[("old", "old")], [("newer", "old")], [("newest", "old")]],
        lambda m: [(process.stack, process.read("/state/born")) for process in m.everything()],
        service=idle(init="echo $PADDOCK_STACK >/state/born"),
        along=[{"name": name} for name in ("old", "newer", "newest")], rolls_back=False),
]

SERVICE_ROWS = [
    Row("services.*.type", [None, "web", "store"], ["worker", "web", "store"],
        lambda m: re.match(r"paddock-(\w+)@", m.one.units()[-1])[1],
        service={key: value for key, value in web().items() if key != "type"}),
    Row("services.*.command", [["sleep", "1d"], ["sleep", "2d"], ["sleep", "3d"]],
        ["1d", "2d", "3d"], lambda m: m.one.arguments()[1]),
    # It runs once in the life of the state.
    Row("services.*.init", [None, "echo a >>/state/runs", "echo b >>/state/runs"], [None, "a", "a"],
        lambda m: m.one.read("/state/runs"), rolls_back=False, in_the_end="a"),
    Row("services.*.port", [8000, 8001, 8002], [(str(port), "any") for port in (8000, 8001, 8002)],
        lambda m: (m.one.env["PORT"], published_port(m)), service=web()),
    Row("services.*.publish", [None, False, "PORT-OF-HOST"], ["any", None, "chosen"],
        published_port, service=web()),
    Row("services.*.ready.http", [None, "/a", "/b"], ["", "/a", "/b"],
        lambda m: m.one.read("/state/asked"), service=NOTES_REQUESTS),
    Row("services.*.ready.command",
        [None, *(f"curl -f http://one:8000/{path}" for path in "ab")], ["", "/a", "/b"],
        lambda m: m.one.read("/state/asked"), service=NOTES_REQUESTS),
    supervision_row("health.http", ["/a", "/b"], "health.http", ["", "/a", "/b"],
                    service=NOTES_REQUESTS),
    supervision_row("health.command", [["true"], ["echo"]], "health.argv", ["", "true", "echo"]),
    supervision_row("health.interval", ["1m", "2m"], "health_interval_s", ["0", "60", "120"],
                    service=web()),
    supervision_row("health.failures", [5, 6], "health_failures", ["0", "5", "6"], service=web()),
    supervision_row("stop.signal", ["SIGINT", "hup"], "stop_signal", ["15", "2", "1"]),
    supervision_row("stop.timeout", ["1m", "2s"], "stop_timeout_s", ["10", "60", "2"]),
    supervision_row("stop.all", [True, False], "stops_all", ["0", "1", "0"]),
    Row("services.*.deploy", [None, "overlap", "restart"],
        [(True, "any"), (False, "any"), (True, "any")],
        lambda m: (m.one.env["PORT"] == "8000", published_port(m)), service=web()),
    Row("services.*.secrets", [None, ["A"], []], [["A", "B"], ["A"], []],
        lambda m: [name for name in "AB" if name in m.one.env],
        stack={"secrets": {"A": "generate", "B": "generate"}}),
    Row("services.*.fallback", [None, "red/name", "blue/name"], ["Not Found", "red", "blue"],
        lambda m: fetch(m.paddock.url(m.name, "one"), "/nowhere").text.strip(),
        service={"type": "static", "port": 8000, "source": "."}),
    Row("services.*.timezone", [None, "Asia/Tokyo", "Europe/Berlin"],
        [["UTC"], ["Asia/Tokyo"], ["Europe/Berlin"]],
        lambda m: re.findall(r"OnCalendar=\S+ \S+ (\S+)", m.cron("timer", "TimersCalendar")),
        service=CRON),
    Row("services.*.after", [None, ["a"], ["b"]], [["a", "b", "one"], ["a"], ["b"]], last_to_stop,
        along=[{"services.a": idle(), "services.b": idle()}] * 3),
    Row("services.*.env", [None, {"A": "a"}, {"A": "b"}], ["stack's", "a", "b"],
        lambda m: m.one.env["A"], stack={"env": {"A": "stack's"}}),
    *build_rows("services.*.build"),
    Row("services.*.workdir", [None, "red", "/usr"], ["/src", "/src/red", "/usr"],
        lambda m: os.readlink(f"/proc/{m.one.pid}/cwd"), stack={"source": "."}),
    Row("services.*.replicas", [None, 3, 2], [["1"], ["1", "2", "3"], ["1", "2"]],
        lambda m: sorted(process.env["PADDOCK_REPLICA"] for process in m.own())),
    Row("services.*.schedule", [f"0 {hour} 1 1 *" for hour in (3, 4, 5)], [["03"], ["04"], ["05"]],
        lambda m: re.findall(r"OnCalendar=\S+ (\d+)", m.cron("timer", "TimersCalendar")),
        service=CRON),
    Row("services.*.timeout", [None, "1h", "2s"], ["15min", "1h", "2s"],
        lambda m: m.cron("service", "TimeoutStartUSec"), service=CRON),
    *cap_rows("services.*.capacity", lambda m: m.one.units()[-2]),
    Row("services.*.user", [None, "root", None], [False, True, False],
        lambda m: m.one.env["ID"] == "0", service=NOTES_USER, is_grant=True),
    Row("services.*.image", [None, "IMAGE-A", "IMAGE-B"], [None, "a", "b"],
        lambda m: m.one.read("/name")),
    dockerfile_row("file", [None, "a/Dockerfile", "b/Dockerfile"], ["top", "a", "b"]),
    dockerfile_row("context", [None, "a", "b"], ["top", "a", "b"]),
    dockerfile_row("target", [None, "a", "b"], ["top", "a", "b"]),
    dockerfile_row("args", [None, {"DIR": "a"}, {"DIR": "b"}], ["top", "a", "b"]),
    Row("services.*.entrypoint", [None, ["sleep", "2d"], ["sleep", "3d"]], ["1d", "2d", "3d"],
        lambda m: m.one.arguments()[1], service={"image": "IMAGE-A"}),
    Row("services.*.mounts", [None, {"/data": "state/a"}, {"/data": "state/b"}], [[], ["a"], ["b"]],
        mounted_at_data, service={"image": "IMAGE-A"}),
    Row("services.*.mounts.*.from", [None, "state/a", "state/b"], [[], ["a"], ["b"]],
        mounted_at_data, service={"image": "IMAGE-A"}),
    Row("services.*.mounts.*.read_only", [None, True, False], [False, True, False],
        lambda m: bool(os.statvfs(m.one.root / "data").f_flag & os.ST_RDONLY),
        service={"image": "IMAGE-A", "mounts": {"/data": {"from": "state/a"}}}),
    Row("services.*.restart", [None, "on-failure", "always"], ["always", "on-failure", "always"],
        lambda m: m.show(m.one.units()[-1], "Restart")),
    Row("services.*.expand", [None, True, False], ["${A}", "a", "${A}"],
        lambda m: m.one.arguments()[-1],
        service={"command": ["sh", "-c", "sleep 1d; true", "${A}"], "env": {"A": "a"}}),
]

# A child follows what its parent declares, whether or not the parent's own update succeeds.
CHILDREN_ROWS = [
    Row("children.state", [None, True, ["b"]], [[], ["a", "b"], ["b"]],
        lambda m: sorted(os.listdir(m.child.root / "state")), children=NEW_CHILD,
        service=idle(init="test $PADDOCK_STACK != $ROW || mkdir /state/a /state/b"), **PARENT),
    Row("children.on_clone", [None, "echo a >/state/ran", "echo b >/state/ran"], [None, "a", "b"],
        lambda m: m.child.read("/state/ran"), children=NEW_CHILD, **PARENT),
    Row("children.defaults", [None, {"env": {"A": "a"}}, {"env": {"A": "b"}}], [None, "a", "b"],
        lambda m: m.child.env.get("A"), children=SAME_CHILD, **PARENT),
    Row("children.max", [None, 1, 2], [3, 1, 2], lambda m: len(m.children()), rolls_back=False,
        stack={"children": {"max_ttl": "1h"}},
        children=[[(f"child{turn}", {"slices": 3})] for turn in range(3)]),
    Row("children.max_ttl", [None, "1h", "2h"], [[24], [1], [2]],
        lambda m: m.hours_to_expiry(m.child.stack), children=SAME_CHILD, **PARENT),
    *cap_rows("children.capacity", lambda m: m.child.units()[-3], children=SAME_CHILD, **PARENT),
    Row("children.capacity.disk", [None, "512M", "1G"], [None, 512, 1024],
        lambda m: disk_size(m.child), children=SAME_CHILD, **PARENT),
]

GRANT_ROWS = [
    Row("github", [None, READ, WRITE], [None, READ, WRITE], lambda m: m.permissions(m.one),
        is_grant=True),
    grant_row("github", [READ, WRITE], [READ, WRITE], [READ, WRITE], Machine.permissions),
    grant_row("secrets", [["A"], ["B"]], [{"A": "host"}, {"B": "host"}], ["a", "b"],
              lambda m, child: child.env.get("A", "") + child.env.get("B", "")),
    grant_row("egress", [["SERVER-A"], ["SERVER-B"]],
              [["SERVER-A"], ["SERVER-B"]], [["a"], ["b"]],
              lambda m, child: m.reaches(child.stack)),
    Row("children.root", [None, True, False], [[], ["0"], []],
        lambda m: [child.env["ID"] for child in m.declared_children()], service=NOTES_USER,
        children=[[(f"child{turn}", {"services": {"one": {"user": "root"}}})] for turn in range(3)],
        **PARENT),
]


def linked(machine, stack=None):
    """What answers inside the stack on the ports that links may have, by port."""
    script = "for port in 7001 7002 7003; do echo $port $(curl -s 127.0.0.1:$port); done"
    lines = machine.paddock.shell(stack or machine.name, script).splitlines()
    return {int(line.split()[0]): line.split()[1] for line in lines if " " in line}


def further_port(machine):
    """Where it is published, if it leads to the server."""
    ports = machine.paddock.services(machine.name)["one"]["ports"]
    url = ports and ports[0]["local_url"]
    if not url or fetch(url).text != "hello":
        return None
    chosen = url.endswith(":" + machine.world.fill("PORT-OF-HOST"))
    return ports[0]["name"], ports[0]["port"], "chosen" if chosen else "any"


def further(name, port):
    return {name: {"port": port, "publish": True}}


def listening_on(port):
    return web(type="worker", port=None, env={"TEXT": "hello", "PORT": str(port)})


# A link and a service cannot both be called "one".
OTHER_SERVICE = [{"services": {"two": idle()}}] * 3
LINK_ROWS = [
    Row("links", [None, {"x": "target/a"}, {"x": "target/b"}], [{}, {7001: "a"}, {7002: "b"}],
        linked, is_grant=True),
    Row("links.*.to", ["target/a", "target/b", "target/a"], [{7001: "a"}, {7002: "b"}, {7001: "a"}],
        linked, along=OTHER_SERVICE, rolls_back=False),
    Row("links.*.port", [None, 7002, 7003], [{7001: "a"}, {7002: "a"}, {7003: "a"}], linked,
        stack={"links": {"one": {"to": "target/a"}}}, along=OTHER_SERVICE),
    Row("children.links", [None, ["target/a"], ["target/b"]], [{}, {7001: "a"}, {7002: "b"}],
        lambda m: linked(m, m.child.stack), **PARENT,
        children=[[("child", {"links": links})] for links in ({}, {"x": "target/a"},
                                                              {"x": "target/b"})]),
    Row("services.*.allow", [None, ["a"], ["b"]], [[], ["a"], ["b"]],
        lambda m: [name for name in "ab" if m.show(f"paddock-allow@{m.name}:one--{name}.socket",
                                                   "ActiveState") == "active"],
        service=web(), is_grant=True),
    Row("services.*.aliases", [None, ["a.test"], ["b.test"]], [[], ["a.test"], ["b.test"]],
        lambda m: re.findall(r"\w\.test", m.one.read("/etc/hosts"))),
    Row("services.*.ports", [None, further("a", 7001), further("b", 7001)],
        [None, ("a", 7001, "any"), ("b", 7001, "any")], further_port, service=listening_on(7001)),
    Row("services.*.ports.*.port", [7001, 7002, 7003],
        [("one", port, "any") for port in (7001, 7002, 7003)], further_port,
        service={**listening_on(0), "ports": further("one", 0)},
        along=[{"services.*.env.PORT": str(port)} for port in (7001, 7002, 7003)]),
    Row("services.*.ports.*.publish", [None, True, "PORT-OF-HOST"],
        [None, ("one", 7001, "any"), ("one", 7001, "chosen")], further_port,
        service={**listening_on(7001), "ports": {"one": {"port": 7001}}}),
]


def repos_for_children(machine):
    """Those that a request may take its source from."""
    asked, allowed = machine.paddock.directory / "asked.yaml", []
    for name in ("red", "blue"):
        asked.write_text(f"parent: {machine.name}\nname: asked\nsource: {{repo: {name}}}\n")
        if machine.paddock.run("up", asked, status=None).returncode == 0:
            allowed.append(name)
            machine.paddock.run("down", "asked")
    return allowed


def children_propose(machine):
    paddock = machine.paddock
    paddock.run("up", "--parent", machine.name, "--name", "proposing", "--checkout")
    refusal = paddock.run("propose", "proposing", "--title", "Nothing", status=1).stderr
    paddock.run("down", "proposing")
    return "has no new commit" in refusal


def source_rows(source):
    """Each of the repos red and blue has the branches a and b."""
    def row(key, values, expected, **given):
        return Row(f"{source}.{key}", values, expected, lambda m: m.one.read("/src/name"),
                   along=[{f"{source}.{other}": value for other, value in given.items()}] * 3)
    return [row("repo", [None, "red", "blue"], [None, "red main", "blue main"]),
            row("ref", [None, "a", "b"], ["red main", "red a", "red b"], repo="red"),
            row("path", [None, "red", "blue"], [None, "red", "blue"])]


SOURCE_ROWS = [
    *source_rows("source"),
    *source_rows("services.*.source"),
    Row("children.repos", [None, ["red"], ["blue"]], [[], ["red"], ["blue"]], repos_for_children,
        **PARENT),
    Row("children.propose", [None, True, False], [False, True, False], children_propose, **PARENT),
]

TABLES = {"stack": STACK_ROWS, "identity": IDENTITY_ROWS, "service": SERVICE_ROWS,
          "children": CHILDREN_ROWS, "grants": GRANT_ROWS, "links": LINK_ROWS,
          "gateways": GATEWAY_ROWS, "sources": SOURCE_ROWS, "front": FRONT_ROWS}


def keys_of(schema, path=()):
    """The path of each key that has no keys of its own, and of each mapping of names."""
    named = schema.get("additionalProperties")
    if "properties" in schema:
        for key, inner in schema["properties"].items():
            yield from keys_of(inner, (*path, key))
        return
    yield ".".join(path)
    if isinstance(named, dict) and "properties" in named:
        yield from keys_of(named, (*path, "*"))


def test_every_key_of_the_schema_has_a_row():
    schema = json.loads((PROJECT / "schema/stack.schema.json").read_text())
    assert sorted(row.key for rows in TABLES.values() for row in rows) == sorted(keys_of(schema))


class World:
    """What lies outside the host, and the words that stand for it in the table."""

    def __init__(self, cleanup):
        self.words = {"PORT-OF-HOST": str(free_port())}
        self.first_pids = {}
        self.github = self.front = None
        for name in "ab":
            self.words[f"SERVER-{name.upper()}"] = self._serve(name, cleanup)

    @staticmethod
    def _serve(text, cleanup):
        class Handler(http.server.BaseHTTPRequestHandler):
            def do_GET(self):
                self.wfile.write(f"HTTP/1.0 200 OK\r\n\r\n{text}\n".encode())

        server = cleanup.enter_context(http.server.HTTPServer(("127.0.0.1", 0), Handler))
        threading.Thread(target=server.serve_forever, daemon=True).start()
        cleanup.callback(server.shutdown)
        return f"127.0.0.1:{server.server_port}"

    def fill(self, text):
        return re.sub("|".join(self.words), lambda word: self.words[word[0]], text)


@pytest.fixture(params=TABLES)
def table(request):
    return request.param


@pytest.fixture
def world(table, request, cleanup):
    world = World(cleanup)
    if table == "grants":
        world.github = request.getfixturevalue("github")
    if table == "front":
        world.front = request.getfixturevalue("front")
    if table == "service":
        registry = request.getfixturevalue("registry")
        for name in "ab":
            image = images.busybox().plus({"/name": name}, Cmd=["sleep", "1d"])
            world.words[f"IMAGE-{name.upper()}"] = registry.push(f"{name}:1", image)
    return world


def test_a_key_is_set_changed_and_removed_and_each_is_rolled_back(
        table, world, make_paddock, repo, scratch, restic):
    for name in "ab":
        secret = scratch / "secrets/k-children-secrets/children" / name.upper()
        secret.parent.mkdir(parents=True, exist_ok=True)
        secret.write_text(name)
    repos = {}
    for name in ("red", "blue") if table == "sources" else ():
        repos[name] = application(scratch, name)
        for branch in ("main", "a", "b"):
            repos[name].commit({"name": f"{name} {branch}"})
            repos[name].git("push", "-q", "origin", f"HEAD:refs/heads/{branch}")
    paddock = make_paddock(
        secrets_dir=str(scratch / "secrets"), backup=restic.config,
        repos={name: str(other.remote) for name, other in repos.items()},
        limits={"egress": [world.fill("SERVER-A"), world.fill("SERVER-B")], "etc": ETC},
        **(world.github.host_file() if world.github else {}),
        **(world.front.host_file() if world.front else {})).start()
    repo.write({"red/name": "red", "blue/name": "blue"})
    repo.write({f"stacks/{name}.yaml": {"template": True, "env": {"A": name}}
                for name in ("red", "blue")})
    if table == "service":
        base = world.fill("FROM IMAGE-A")
        stages = "".join(f"{base} AS {name}\nCOPY {name}/name /built\n" for name in "ab")
        repo.write({"docker/Dockerfile": f"{stages}{base}\nARG DIR=.\nCOPY $DIR/name /built\n",
                    "docker/name": "top"})
        for name in "ab":
            repo.write({f"docker/{name}/name": name,
                        f"docker/{name}/Dockerfile": f"{base}\nCOPY {name}/name /built\n"})
    if table == "identity":
        repo.write({f"stacks/{name}.yaml": {"services": {"one": idle()}, "children": {"max": 1}}
                    for name in ("mother", "father")})
    if table == "gateways":
        prepare_gateway_rows(paddock, world, scratch / "secrets")
    if table == "links":
        allow = [row.name for row in LINK_ROWS]
        repo.write({"stacks/target.yaml": {"services": {"a": web("a", 7001, allow=allow),
                                                        "b": web("b", 7002, allow=allow)}}})
    declared = {row.name: {} for row in TABLES[table]}

    def change(rows, turn, doomed=False):
        files = {}
        for row in rows:
            gone, declared[row.name] = declared[row.name], row.files(turn, doomed)
            files.update(dict.fromkeys(gone))
            files.update({name: world.fill(yaml.safe_dump(spec))
                          for name, spec in declared[row.name].items()})
        paddock.apply(files, status=None)

    def expect(rows, wanted):
        found = {row.key: row.observe(Machine(paddock, row.name, world)) for row in rows}
        assert found == {row.key: wanted(row) for row in rows}

    def roll_back(tried, kept):
        if rows := [row for row in TABLES[table] if row.rolls_back]:
            change(rows, tried, doomed=True)
            stacks = paddock.stacks()
            for row in rows:
                assert re.search("check 'doom'.*rolled back", stacks[row.name]["reason"] or "")
            expect(rows, lambda row: row.expected[0 if row.is_grant else kept])

    for turn in range(3):
        change(TABLES[table], turn)
        expect(TABLES[table], lambda row: row.expected[turn])
    roll_back(tried=0, kept=2)
    change(TABLES[table], 0)
    expect(TABLES[table], lambda row: row.expected[0] if row.in_the_end is ... else row.in_the_end)
    roll_back(tried=1, kept=0)


def test_a_cron_services_next_run_has_the_new_timeout_and_urls(paddock):
    def declare(timeout, publish):
        report = {**CRON, "timeout": timeout,
                  "command": "echo ${PADDOCK_URL_API:-none} >>/state/runs; exec sleep infinity"}
        paddock.declare("shop", {"api": web(publish=publish), "report": report})

    def start_run():
        """As its timer does."""
        paddock.host.systemctl("start", "--no-block", "paddock-cron@shop:report.service")

    declare("1h", False)
    start_run()
    running = wait_until(lambda: paddock.pids("shop")["report"], "the run is under way")
    declare("2h", True)
    assert paddock.pids("shop")["report"] == running

    declare("2s", True)
    wait_until(lambda: not processes.is_alive(running[0]), "the run has been ended")
    start_run()
    wait_until(lambda: paddock.url("shop", "api") in paddock.shell("shop", "cat /state/runs"),
               "a run has seen the URL")
