"""`paddock import`, on Compose files as people write them. Each result must pass `validate`."""
import pytest

from harness import PROJECT, fetch, free_port, images, wait_until
from harness.compose import assert_notes, convert, do

FILES = PROJECT / "tests/fuzz/seeds/compose"


def test_an_application_with_its_stores_carries_over(repo):
    stack, notes = convert(repo, (FILES / "shop.yaml").read_text(),
                           {"deploy/nginx/site.conf": "", "deploy/public/index.html": ""})
    image = "registry.example.com/acme/shop:1.4"
    env = {"DATABASE_URL": "postgres://shop:${DB_PASSWORD}@db/shop", "DEBUG": "no"}
    assert stack == {
        "name": "corner-shop",
        "secrets": {"DB_PASSWORD": "host", "PAYMENTS_KEY": "optional"},
        "services": {
            "proxy": {"type": "web", "image": "nginx:1.27-alpine", "port": 80, "publish": 8080,
                      "ports": {"port-443": {"port": 443, "publish": 8443}},
                      "after": ["api"], "source": "deploy", "secrets": [],
                      "mounts": {"/etc/nginx/conf.d/default.conf": {"from": "src/nginx/site.conf",
                                                                    "read_only": True},
                                 "/usr/share/nginx/html": "src/public"}},
            "api": {"image": image, "env": env, "workdir": "/srv/shop", "port": 8000,
                    "command": ["gunicorn", "--bind", "0.0.0.0:8000", "shop.wsgi:make('live')"],
                    "ready": {"command": ["curl", "-f", "http://localhost:8000/health"]},
                    "health": {"interval": "10s", "failures": 6},
                    "timeout": "150s", "after": ["migrate", "cache"],
                    "capacity": {"cpu": "0.50", "memory": "512M", "tasks": "200"}},
            "mailer": {"image": image, "entrypoint": ["python", "-m", "shop.mailer"],
                       "replicas": 3, "env": {**env, "BATCH": "010"}},
            "migrate": {"type": "job", "image": image, "command": ["./manage.py", "migrate"],
                        "after": ["db"], "env": env},
            "db": {"type": "store", "image": "postgres:16", "port": 5432, "publish": 15432,
                   "health": {"interval": "5s", "failures": 3,
                              "command": "pg_isready -U $POSTGRES_USER"},
                   "env": {"POSTGRES_USER": "shop", "POSTGRES_PASSWORD": "${DB_PASSWORD}"},
                   "capacity": {"memory": "1gb"}, "secrets": ["DB_PASSWORD"],
                   "mounts": {"/var/lib/postgresql/data": "state/volumes/rows"}},
            "cache": {"type": "store", "image": "redis:7", "port": 6379, "secrets": [],
                      "mounts": {"/data": "state/anonymous/cache/data"}},
        },
    }
    assert list(stack["services"]) == ["proxy", "api", "mailer", "migrate", "db", "cache"]
    assert notes == {}
    assert "defaults apply: TAG\n" in notes.rest
    assert ("  paddock secret set corner-shop DB_PASSWORD\nit also runs without these:\n"
            "  paddock secret set corner-shop PAYMENTS_KEY\n") in notes.rest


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
        8: "only TCP", 10: "cannot use Docker", 12: "put an image in place",
        13: "'./blog' is no directory", 14: "there is no '.env'", 15: "'router' listens there",
        17: "does not wait for 'adminer'", 27: "did you mean 'environment'", 38: "volume 'old'"})
    assert "without their present files: ./uploads\n" in notes.rest
    assert "--profile or of replicas: adminer\n" in notes.rest
    assert "paddock secret set work sql_root <sql-root.txt\n" in notes.rest
    services = stack["services"]
    assert list(services) == ["router", "blog-app", "sql"]
    assert services["blog-app"]["image"] == "registry.invalid/work-blog-app"
    assert services["blog-app"]["mounts"] == {"/var/www/uploads": "state/binds/uploads"}
    assert services["sql"]["mounts"]["/run/secrets/sql-root"] == "secrets/sql_root"


def test_a_user_is_root_or_the_stacks_own(repo):
    users = {"a": "root", "b": 0, "c": "0:1000", "d": "${UID}:${GID}", "e": "www-data"}
    stack, notes = convert(repo, {"services": {
        name: {"image": "box", "user": user} for name, user in users.items()}})
    assert [stack["services"][name].get("user") for name in users] == ["root"] * 3 + [None] * 2
    assert notes == {}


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


def test_a_database_gets_its_usual_port_unless_it_may_listen_elsewhere(repo):
    stack, notes = convert(repo, """services:
  db: {image: "mysql:8.4"}
  moved: {image: redis, command: --port 7000}
  tuned: {image: postgres, environment: [PGPORT=6000]}
  client: {image: mongo, command: mongodump}
""")
    assert stack["services"]["db"] == {"type": "store", "image": "mysql:8.4", "port": 3306}
    assert [name for name, keys in stack["services"].items() if "port" in keys] == ["db"]
    assert notes == {}


def test_names_that_differ_never_share_a_secret(repo):
    stack, notes = convert(repo, """services:
  a: {image: a, secrets: [a-b, a.b], env_file: a.env}
  b: {image: b, secrets: [a-b], env_file: b.env}
""", {"a.env": "PASSWORD=leaked-a", "b.env": "PASSWORD=leaked-b"})
    a, b = stack["services"].values()
    assert a["mounts"]["/run/secrets/a-b"] == b["mounts"]["/run/secrets/a-b"]
    assert a["mounts"]["/run/secrets/a-b"] != a["mounts"]["/run/secrets/a.b"]
    for service, file in ((a, "a.env"), (b, "b.env")):
        name = service["env"]["PASSWORD"].strip("${}")
        assert f"secret set work {name}  # the value is in {file}, line 1\n" in notes.rest


def test_environment_files_give_their_plain_values_and_never_a_credential(repo):
    credentials = {
        "DB_PASSWORD": "leaked", "ApiKey": "'leaked'", "DB": "mysql://me:leaked@db/shop",
        "FLAGS": "--requirepass leaked", "RANDOM": "leaked4f9a0c27e1b8d35a6f", "WORD": "leaked",
        "PEM": '"-----BEGIN PRIVATE KEY-----\nleaked\n"', "OTHER_TOKEN": "${NONE:-leaked}"}
    stack, notes = convert(repo, """services:
  a:
    image: a:${TAG:-1}
    env_file: [.env, {path: more.env}, old.env, {path: absent.env, required: false}]
    environment: {MODE: last, ROOT_PASSWORD: $WORD, OPTIONAL_PROXY: , EXTRA: "${EXTRA:-}"}
    working_dir: /$DB_PASSWORD
""", {".env": "\ufeffexport TAG=2 # new\r\n"
      + "".join(f"{k}={v}\n" for k, v in credentials.items()),
      "old.env": "A=a\rPIN=leaked\r",
      "more.env": """# a comment
MODE=first
discovery.type = single-node
URL=postgres://shop:${DB_PASSWORD}@db/${TAG}
PRICE='${5} # each'
LINES="a\\nb"
TOKEN_TTL=30
SMTP_PASSWORD=
leaked by accident
"""})
    assert stack["services"]["a"]["image"] == "a:2"
    assert stack["services"]["a"]["env"] == {
        "TAG": "2", "MODE": "last", "discovery.type": "single-node", "PRICE": "$${5} # each",
        "URL": "postgres://shop:${DB_PASSWORD}@db/2", "LINES": "a\nb", "TOKEN_TTL": "30",
        "ROOT_PASSWORD": "${WORD}"}
    assert stack["secrets"] == {
        **dict.fromkeys(credentials, "host"),
        **dict.fromkeys(["SMTP_PASSWORD", "OPTIONAL_PROXY", "EXTRA"], "optional")}
    assert_notes(notes, {6: "looks like a credential", "more.env:9": "not NAME=VALUE",
                         "old.env:1": "carriage return"})
    assert "paddock secret set work DB_PASSWORD  # the value is in .env, line 2\n" in notes.rest


def test_ports_names_and_stops_carry_over_and_idle_keys_are_passed_over(repo):
    stack, notes = convert(repo, """services:
  My_API:
    image: a
    container_name: shop_api
    hostname: api.internal
    networks: {back: {aliases: [api, web]}}
    ports: ["${HTTP}:80", "0.0.0.0:9000-9001:7000-7001"]
    expose: [80, 81, 53/udp]
    stop_signal: SIGINT
    stop_grace_period: 1m30s
    configs: [{source: site, target: /etc/site}]
    volumes: ["/etc/localtime:/etc/localtime:ro", "/srv/a:/a", "./rows:/rows"]
    tmpfs: /run
    init: true
    labels: [team=shop]
    logging: {driver: local}
    security_opt: ["no-new-privileges:true"]
  web: {image: b, links: ["My_API:backend"], restart: "on-failure:3"}
networks: {back: {driver: bridge}}
configs: {site: {file: conf/site}}
""", {"conf/site": "", "rows/.gitkeep": ""})
    assert notes == {}
    assert stack["services"] == {
        "my-api": {
            "type": "web", "image": "a", "port": 80, "source": "conf",
            "aliases": ["my_api", "shop_api", "api.internal", "api", "backend"],
            "ports": {"port-7000": {"port": 7000, "publish": 9000},
                      "port-7001": {"port": 7001, "publish": 9001},
                      "port-81": {"port": 81, "publish": False}},
            "stop": {"signal": "SIGINT", "timeout": "90s"},
            "mounts": {"/a": "state/host/srv/a", "/rows": "state/binds/rows",
                       "/etc/site": {"from": "src/site", "read_only": True}}},
        "web": {"image": "b", "after": ["my-api"], "restart": "on-failure"}}


def test_overrides_includes_extends_and_profiles_are_resolved(repo):
    stack, notes = convert(repo, """include: [lib/cache.yaml]
services:
  api:
    extends: {file: lib/base.yaml, service: base}
    environment: [B=own]
  debug: {extends: api, profiles: [debug]}
  tools: {image: tools, profiles: [tools]}
""", {"lib/cache.yaml": "services: {cache: {image: cache, restart: always}}",
      "lib/base.yaml": """services:
  base:
    image: base
    command: [old, words]
    environment: {A: base, B: base}
    volumes: ["./conf:/conf", "old:/data"]
    privileged: true
""", "lib/conf/file": "", "compose.override.yml": """services:
  api: {command: [new], environment: [C=over], volumes: ["new:/data"], restart: always}
"""}, options=["--profile", "debug"])
    assert sorted(stack["services"]) == ["api", "cache", "debug"]
    assert stack["services"]["api"] == {
        "image": "base", "command": ["new"], "env": {"A": "base", "B": "own", "C": "over"},
        "source": "lib/conf", "mounts": {"/conf": "src", "/data": "state/volumes/new"}}
    assert_notes(notes, {"lib/base.yaml:7": "'privileged'"})
    assert "merged with compose.override.yml" in notes.rest
    assert "over" not in do(repo, "import", "compose.yaml", "--stdout", "--no-override").stdout


def test_a_build_carries_over_in_each_of_its_forms(repo):
    stack, notes = convert(repo, """services:
  short: {build: ./site, image: made}
  same: {image: made}
  long:
    build:
      context: api/code
      dockerfile: ../Containerfile
      target: live
      args: [MODE=fast, TAG, UNSET]
      secrets: [npmrc]
    volumes: ["./api/conf:/conf"]
secrets: {npmrc: {file: npmrc}}
""", {".env": "TAG=2", "site/Dockerfile": "FROM a\nCOPY . /www\n", "api/code/main": "",
      "api/conf/file": "", "api/Containerfile": "FROM a AS live\nRUN make\n"})
    rest = {"restart": "on-failure", "secrets": []}
    assert notes == {}
    assert stack["services"] == {
        "short": {"dockerfile": "Dockerfile", "source": "site", **rest},
        "same": {"dockerfile": "Dockerfile", "source": "site", **rest},
        "long": {"dockerfile": {"file": "Containerfile", "context": "code", "target": "live",
                                "args": {"MODE": "fast", "TAG": "2"}},
                 "build": {"egress": ["*"], "secrets": ["npmrc"]},
                 "source": "api", "mounts": {"/conf": "src/conf"}, **rest}}


def set_secret(paddock, stack, name, value):
    paddock.run("secret", "set", stack, name, input=value)


def test_a_secret_reaches_the_arguments_of_an_image_without_a_shell(paddock, repo, registry):
    password = "a 'b' $c"
    _, notes = convert(repo, {"name": "shop", "services": {
        "cache": {"image": registry.push("bare:1", images.bare_redis()), "expose": [6379],
                  "command": "--requirepass ${PASSWORD}", "container_name": "shop_cache"},
        "client": {"image": registry.push("cli:1", images.redis()), "command": "sleep 1d",
                   "depends_on": ["cache"], "environment": {"OPTIONAL_PROXY": None},
                   "healthcheck": {"test": [
                       "CMD", "redis-cli", "-e", "-h", "shop_cache", "-a", "$PASSWORD", "ping"]}},
    }})
    assert notes == {}
    set_secret(paddock, "shop", "PASSWORD", password)
    paddock.apply()
    assert "NOAUTH" in paddock.shell("shop", "redis-cli ping", service="client")


def test_a_built_application_with_a_database_and_a_migration_serves_a_page(paddock, repo, registry):
    client = images.programs(f"{images.POSTGRES_BIN}/psql")
    base = registry.push("base:1", images.busybox().plus(
        client, Env=[f"PATH=/bin:{images.POSTGRES_BIN}"]))
    database = registry.push("postgres:15", images.postgres().plus(
        {"/docker-entrypoint-initdb.d/none.sql": ""}))
    port = free_port()
    _, notes = convert(repo, f"""name: shop
x-app: &app
  build: .
  env_file: .env
  environment: [PGHOST=db, PGUSER=postgres, "PGPASSWORD=${{DB_PASSWORD}}"]
services:
  web:
    <<: *app
    ports: ["{port}:8000"]
    depends_on: [migrate]
    volumes: ["./static:/www/static:ro"]
  migrate:
    <<: *app
    command: [psql, -c, "create table fruit as select 'pears'"]
    depends_on: [db]
  db:
    image: {database}
    environment:
      POSTGRES_PASSWORD: ${{DB_PASSWORD}}
""", {".gitignore": ".env\n", ".env": "DB_PASSWORD=leaked\nTITLE=Fruit\n",
      "static/robots.txt": "none",
      "page": '#!/bin/sh\necho; echo "$TITLE: $(psql -Atc "table fruit")"\n',
      "Dockerfile": f"""FROM {base} AS build
COPY page /page
RUN mkdir -p /out/cgi-bin && cp /page /out/cgi-bin/ && chmod +x /out/cgi-bin/page
FROM {base}
COPY --from=build /out /www
CMD ["httpd", "-f", "-p", "8000", "-h", "/www"]
"""})
    assert notes == {}
    set_secret(paddock, "shop", "DB_PASSWORD", "chosen")
    paddock.apply()
    wait_until(lambda: paddock.services("shop")["migrate"]["state"] == "done", "the migration")
    paddock.run("service", "restart", "shop", "db")
    assert fetch(f"http://127.0.0.1:{port}", "/cgi-bin/page").text == "Fruit: pears\n"
    assert fetch(f"http://127.0.0.1:{port}", "/static/robots.txt").text == "none"


@pytest.mark.parametrize("keys, words", [
    ("ports: ['9000-9100:9000-9100']", "range is too long"),
    ("ports: ['[::1]:9000:90']", "not on [::1]"),
    ("ports: ['8080:90']", "port 8080 of the host is taken"),
    ("ports: 90", "not a list"),
    ("ports: [90], scale: 2", "only a worker without a port"),
    ("depends_on: [a]", "cycle"),
    ("command: echo 'a", "quote is not closed"),
    ("command: make && make test", "no shell reads"),
    ("environment: [a/b=c]", "not a valid name"),
    ("environment: {A: '${B'}", "not closed"),
    ("working_dir: /$A", "needs the value of 'A'"),
    ("build: 'https://example.com/a.git'", "no directory of the repository"),
    ("build: .", "'app/Dockerfile' is no file"),
    ("stop_grace_period: soon", "duration"),
    ("labels: [traefik.http.routers.b.rule=x]", "no proxy reads them"),
    ("volumes: ['./absent.conf:/etc/a.conf']", "not among"),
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
                        ("services: {a: {extends: a}}", "goes round in a cycle"),
                        ("include: [absent.yaml]", "there is no file 'absent.yaml'")):
        assert words in do(repo, "import", "-", input=text, status=1).stderr
    assert "absent.yaml" in do(repo, "import", "absent.yaml", status=1).stderr
    assert "not valid" in do(repo, "import", "-", "--name", "../a", input=good, status=1).stderr
    printed = do(repo, "import", "-", "--name", "shop", "--stdout", input=good).stdout
    assert printed == "name: shop\nservices:\n  a:\n    image: a\n    restart: on-failure\n"
    assert list(repo.work.glob("stacks/*.yaml")) == []

    repo.write({"stacks/shop.yaml": "mine"})
    assert "exists" in do(repo, "import", "-", "--name", "shop", input=good, status=1).stderr
    assert repo.read("stacks/shop.yaml") == "mine"
