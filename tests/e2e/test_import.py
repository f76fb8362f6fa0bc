"""`paddock import`, on Compose files as people write them. Each result must pass `validate`."""
import pytest
import yaml

from harness import PROGRAM, PROJECT, fetch, free_port, images
from harness.processes import run
from harness.repository import ENVIRONMENT

FILES = PROJECT / "tests/fuzz/seeds/compose"


def do(repo, *arguments, status=0, **options):
    return run([PROGRAM, *arguments], status, cwd=repo.work,
               env={**ENVIRONMENT, "TAG": "leaked", "DB_PASSWORD": "leaked"}, **options)


def convert(repo, text, files=None, path="compose.yaml"):
    """The stack, and the notes as {line: text}."""
    repo.write({path: text, ".env": "TAG=leaked\n", **(files or {})})
    done = do(repo, "import", path)
    do(repo, "validate")
    written, = repo.work.glob("stacks/*.yaml")
    assert done.stdout.startswith(f"wrote stacks/{written.name}: ")
    assert "leaked" not in written.read_text()
    notes = {}
    for line in done.stderr.splitlines():
        if line.startswith(f"{path}:"):
            _, number, note = line.split(":", 2)
            notes[int(number)] = notes.get(int(number), "") + note
    return yaml.safe_load(written.read_text()), notes


def assert_notes(notes, expected):
    assert sorted(notes) == sorted(expected), notes
    for line, words in expected.items():
        assert words in notes[line]


def test_an_application_with_its_stores_carries_over(repo):
    stack, notes = convert(repo, (FILES / "shop.yaml").read_text(),
                           {"deploy/nginx/site.conf": "", "deploy/public/index.html": ""})
    image = "registry.example.com/acme/shop:1.4"
    env = {"DATABASE_URL": "postgres://shop:${DB_PASSWORD}@db/shop", "DEBUG": "no"}
    assert stack == {
        "name": "corner-shop",
        "secrets": {"DB_PASSWORD": "host", "PAYMENTS_KEY": "host"},
        "services": {
            "proxy": {"type": "web", "image": "nginx:1.27-alpine", "port": 80, "publish": 8080,
                      "after": ["api"], "source": "deploy",
                      "mounts": {"/etc/nginx/conf.d/default.conf": "src/nginx/site.conf",
                                 "/usr/share/nginx/html": "src/public"}},
            "api": {"image": image, "env": env, "workdir": "/srv/shop", "port": 8000,
                    "command": ["gunicorn", "--bind", "0.0.0.0:8000", "shop.wsgi:make('live')"],
                    "ready": {"command": ["curl", "-f", "http://localhost:8000/health"]},
                    "timeout": "150s", "after": ["migrate", "cache"],
                    "capacity": {"cpu": "0.50", "memory": "512M", "tasks": "200"}},
            "mailer": {"image": image, "entrypoint": ["python", "-m", "shop.mailer"],
                       "replicas": 3, "env": {**env, "BATCH": "010"}},
            "migrate": {"type": "job", "image": image, "command": ["./manage.py", "migrate"],
                        "after": ["db"], "env": env},
            "db": {"type": "store", "image": "postgres:16", "port": 5432, "publish": 15432,
                   "ready": {"command": "pg_isready -U $POSTGRES_USER"},
                   "env": {"POSTGRES_USER": "shop", "POSTGRES_PASSWORD": "${DB_PASSWORD}"},
                   "capacity": {"memory": "1gb"},
                   "mounts": {"/var/lib/postgresql/data": "state/volumes/rows"}},
            "cache": {"image": "redis:7", "mounts": {"/data": "state/anonymous/cache/data"}},
        },
    }
    assert list(stack["services"]) == ["proxy", "api", "mailer", "migrate", "db", "cache"]
    assert_notes(notes, {4: "'TAG' is taken to be unset", 7: "secret 'DB_PASSWORD'",
                         8: "secret 'PAYMENTS_KEY'", 14: "port 443", 16: "not read-only"})


def test_an_imported_stack_runs(paddock, repo, registry):
    image, port = registry.push("box:1", images.busybox()), free_port()
    convert(repo, {"name": "shop", "services": {
        "site": {
            "image": image, "command": "httpd -f -p 80 -h /www", "ports": [f"{port}:80"],
            "volumes": ["pages:/www"],
            "depends_on": {"render": {"condition": "service_completed_successfully"}},
            "healthcheck": {"test": ["CMD", "wget", "-qO-", "http://site/"]}, "mem_limit": "64m"},
        "render": {
            "image": image, "working_dir": "/out", "volumes": ["pages:/out", "./site/top:/top"],
            "environment": ["PRICE=$${5} ${UNIT:-each}"],
            "command": "sh -c 'echo $$(cat /top) $$PRICE >index.html'"},
    }}, {"site/top": "Pears"})
    paddock.apply()
    assert fetch(f"http://127.0.0.1:{port}").text == "Pears ${5} each\n"


def test_each_thing_that_does_not_carry_over_is_listed_by_line(repo):
    stack, notes = convert(repo, (FILES / "homelab.yaml").read_text(),
                           {".gitignore": "uploads/\n", "uploads/photo": ""})
    assert_notes(notes, {
        5: "'container_name'", 8: "only TCP", 10: "not among the repository's files",
        11: "'networks'", 12: "now called 'blog-app'", 13: "builds no images", 14: "'env_file'",
        15: "another service listens there", 16: "'user'", 17: "does not wait for 'adminer'",
        19: "absent or ignored", 22: "needs the value of 'CONNECTIONS'", 25: "secret 'sql_root'",
        27: "did you mean 'environment'", 30: "'reservations'", 31: "'profiles'",
        34: "'networks'", 38: "volume 'old'"})
    services = stack["services"]
    assert list(services) == ["router", "blog-app", "sql"]
    assert services["blog-app"] == {"image": "registry.invalid/work-blog-app", "after": ["sql"],
                                    "mounts": {"/var/www/uploads": "state/binds/uploads"}}
    assert services["sql"]["env"] == {"MARIADB_ROOT_PASSWORD_FILE": "/run/paddock/secrets/sql_root"}


def test_a_user_carries_over_only_if_it_is_root(repo):
    users = {"a": "root", "b": 0, "c": "0:0", "d": "0:1000", "e": "www-data"}
    stack, notes = convert(repo, {"services": {
        name: {"image": "box", "user": user} for name, user in users.items()}})
    assert [stack["services"][name].get("user") for name in users] == ["root"] * 3 + [None] * 2
    assert ["'user' is left out" in note for note in notes.values()] == [True, True]


def test_the_long_forms_lose_nothing(repo):
    text = (FILES / "long-forms.yaml").read_text().replace("/checkout", str(repo.work))
    stack, notes = convert(repo, text, {"conf/notes.ini": ""})
    assert notes == {}
    assert stack["services"]["app"] == {
        "type": "web", "image": "registry.example.com/notes:2", "port": 3000, "publish": 13000,
        "entrypoint": ["sh", "-c", './prepare\nexec ./serve --greeting "$GREETING"\n'],
        "capacity": {"memory": "268435456B"}, "source": "conf",
        "mounts": {"/etc/notes": "src", "/var/lib/notes": "state/volumes/pages"}}


def test_values_stay_the_text_that_they_were(repo):
    kept = ["NO", "004", "9022:22", "null", "", " a", "a: b #c", "größe\u2028\x01", "a\n b \n",
            "5$"]
    changed = {"$${A}": "$${A}", "$$A": "$A", "$A/${B-b}": "${A}/b", "${B:+b}": "",
               "${B:-${C:-c}}": "c", "$PORT": "${HOST_PORT}", "${V0}": "${HOST_V0}"}
    values = {f"V{n}": value for n, value in enumerate([*kept, *changed])}
    stack, _ = convert(repo, {"services": {"a": {"image": "a", "environment": values}}})
    assert stack["services"]["a"]["env"] == {name: changed.get(value, value)
                                             for name, value in values.items()}
    assert list(stack["secrets"]) == ["A", "HOST_PORT", "HOST_V0"]


def test_a_database_that_relies_on_its_images_volume_is_noted(repo):
    _, notes = convert(repo, """services:
  bare: {image: postgres, expose: [5432]}
  seeded: {image: mysql, expose: [3306], volumes: [./seed.sql:/seed.sql]}
  kept: {image: mongo, expose: [27017], volumes: [/data/db]}
""", {"seed.sql": ""})
    assert_notes(notes, {2: "loses what it stores", 3: "loses what it stores"})


def test_names_that_differ_never_share_a_secret(repo):
    stack, notes = convert(repo, """services:
  a: {image: a, secrets: [a-b, a.b], environment: {FILE: /run/secrets/a.b, P: $PORT}}
  b: {image: b, secrets: [a-b], environment: [a_b, HOST_PORT]}
""")
    assert set(stack["secrets"]) == {"a_b", "HOST_a_b", "HOST_HOST_a_b",
                                     "HOST_PORT", "HOST_HOST_PORT"}
    assert stack["services"]["a"]["env"] == {"FILE": "/run/paddock/secrets/HOST_HOST_a_b",
                                             "P": "${HOST_HOST_PORT}"}
    assert "'a-b' is not imported: the host gives it as secret 'HOST_a_b'" in notes[2]
    assert "'a_b' is not imported: the host gives it as secret 'a_b'" in notes[3]


@pytest.mark.parametrize("keys, words", [
    ("ports: ['9000-9005:9000-9005']", "not a single port"),
    ("ports: ['[::1]:9000:90']", "not on [::1]"),
    ("ports: ['8080:90']", "port 8080 of the host is taken"),
    ("ports: 90", "not a list"),
    ("ports: [90], scale: 2", "only a worker without a port"),
    ("depends_on: [a]", "cycle"),
    ("command: echo 'a", "quote is not closed"),
    ("command: make && make test", "no shell reads"),
    ("environment: [discovery.type=single-node]", "not a valid name"),
    ("environment: {A: '${B'}", "not closed"),
    ("healthcheck: {test: \"echo '$A'\"}", "needs the value of 'A'"),
    ("healthcheck: {test: 'true', interval: soon}", "'interval'"),
    ("mem_limit: 1m", "8M"),
    ("volumes: ['../../elsewhere:/data']", "not among"),
    ("volumes: ['../link:/data']", "not among"),
    ("volumes: ['v:/proc/v']", "nothing can be mounted"),
    ("\"a\\nb\": 1", "'a\\nb' is left out"),
])
def test_what_a_stack_cannot_have_is_noted_and_the_rest_is_valid(repo, keys, words):
    (repo.work / "link").symlink_to(".")
    text = ("services:\n  a: {image: a, ports: ['8080:80'], depends_on: [b]}\n"
            f"  b: {{image: b, {keys}}}\n")
    stack, notes = convert(repo, text, path="app/compose.yaml")
    assert stack["name"] == "app"
    assert_notes(notes, {3: words})


def test_nothing_is_overwritten_and_a_bad_file_writes_nothing(repo):
    good = "services: {a: {image: a}}\n"
    for text, words in (("services:\n\ta: 1\n", "-:2:1"), ("a: {image: a}\n", "no 'services'"),
                        ("services: {a: {image: a, scale: 0}}", "no service that would run"),
                        (f"{good}---\n{good}", "only one document")):
        assert words in do(repo, "import", "-", input=text, status=1).stderr
    assert "absent.yaml" in do(repo, "import", "absent.yaml", status=1).stderr
    assert "not valid" in do(repo, "import", "-", "--name", "../a", input=good, status=1).stderr
    printed = do(repo, "import", "-", "--name", "shop", "--stdout", input=good).stdout
    assert printed == "name: shop\nservices:\n  a:\n    image: a\n"
    assert list(repo.work.glob("stacks/*.yaml")) == []

    repo.write({"stacks/shop.yaml": "mine"})
    assert "exists" in do(repo, "import", "-", "--name", "shop", input=good, status=1).stderr
    assert repo.read("stacks/shop.yaml") == "mine"
