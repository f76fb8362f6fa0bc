"""An imported stack means what its Compose file does.

Where Compose resolves something itself, the expected value is what `docker compose config` gives.
"""
from harness import images
from harness.compose import assert_notes, convert


def test_a_variable_in_the_place_of_a_password_is_a_secret_whatever_it_is_called(repo):
    stack, notes = convert(repo, """services:
  a:
    image: a:${TAG}
    command: [serve, --requirepass, $A, "--key=${DIR}/key.pem"]
    entrypoint: start --password="$B" $B_PASS $NUMBER --key $KEY_FILE
    environment: {URL: "mysql://me:${C}@db:${NUMBER}/shop", OTHER: $INDIRECT}
    env_file: more.env
""", {".env": "TAG=1\nDIR=/tls\nNUMBER=80\nKEY_FILE=/key\nB_PASS=0\n"
      "INDIRECT=amqp://me:${D}@queue\n"
      + "".join(f"{name}=leaked\n" for name in "ABCD"),
      "more.env": "REPORTS=https://leaked@errors.example.com/1\nPASSWORD=$leaked\n"})
    assert sorted(stack["secrets"]) == ["A", "B", "C", "D", "PASSWORD", "REPORTS"]
    assert stack["services"]["a"]["command"][-1] == "--key=/tls/key.pem"
    assert stack["services"]["a"]["env"]["URL"] == "mysql://me:${C}@db:80/shop"
    assert notes == {}


def test_the_projects_variables_come_before_those_of_an_env_file(repo):
    stack, notes = convert(repo, """services:
  a: {image: a, env_file: more.env, environment: {B: , DEBUG: True, WORD: "True"}}
""", {".env": "A=project\nB=project\nC=project\n",
      "more.env": "A=file\nUSE=$A\nB=file\nC\nABSENT\nDIR='c:\\\\'\nexport\tLAST=1\n"})
    assert stack["services"]["a"]["env"] == {
        "A": "file", "USE": "project", "B": "project", "C": "project", "DIR": "c:\\\\",
        "LAST": "1", "DEBUG": "true", "WORD": "True"}
    assert "secrets" not in stack
    assert notes == {}


def test_names_profiles_and_flags_take_variables(repo):
    stack, notes = convert(repo, """name: ${NAME:-my_shop}
services:
  a:
    image: a
    container_name: ${COMPOSE_PROJECT_NAME}_a
    environment: {PATH: "/app:$PATH"}
    volumes: [{type: volume, source: rows, target: /rows, read_only: "${FROZEN:-true}"}]
    cpus: .5
  chosen: {image: b, profiles: [mysql], healthcheck: {test: x, disable: "${OFF:-true}"}}
  named: {image: c, profiles: ["${STORE:-mysql}"]}
  other: {image: d, profiles: [postgres]}
""", {".env": "COMPOSE_PROFILES=${STORE:-mysql}\n"})
    a = stack["services"]["a"]
    assert (stack["name"], list(stack["services"])) == ("my-shop", ["a", "chosen", "named"])
    assert (a["aliases"], a["capacity"]) == (["my_shop_a"], {"cpu": "0.5"})
    assert a["mounts"]["/rows"]["read_only"]
    assert a["env"]["PATH"].startswith("/app:/usr/local/sbin:")
    assert "ready" not in stack["services"]["chosen"]
    assert notes == {}


def test_an_override_can_remove_and_replace(repo):
    stack, notes = convert(repo, """services:
  a:
    image: a
    restart: always
    entrypoint: [old]
    ports: ["8080:80"]
    environment: [A=a, B=b]
    volumes: ["rows:/rows"]
  b: {extends: a, ports: !reset [], environment: !override {C: c}, command: []}
  c: {image: c}
""", {"compose.override.yaml": """services:
  a:
    entrypoint: null
    ports: !override ["8081:81"]
    environment: {A: !reset null}
    volumes: !reset []
    user: !reset root
  c: !reset
"""})
    assert stack["services"] == {
        "a": {"type": "web", "image": "a", "port": 81, "publish": 8081, "env": {"B": "b"}},
        "b": {"image": "a", "entrypoint": ["old"], "env": {"C": "c"},
              "mounts": {"/rows": "state/volumes/rows"}}}
    assert notes == {}


def test_what_would_run_otherwise_than_in_compose_is_noted(repo):
    stack, notes = convert(repo, """include:
  - lib/compose.yaml
  - {path: more.yaml, env_file: more.env}
services:
  a: {image: a, command: "serve 'a;b' 2>log && more"}
  b: {image: b, depends_on: {a: {condition: service_healthy}}, command: ""}
""", {"lib/compose.yaml": "services: {c: {image: 'c:${TAG:-1}'}}", "lib/.env": "TAG=2",
      "more.yaml": "services: {d: {image: d}}"})
    assert stack["services"]["a"]["command"] == ["serve", "a;b"]
    assert_notes(notes, {2: "'lib/.env' is left out", 3: "'env_file' of 'include' is left out",
                         5: "as in Compose", 6: "until 'a' is healthy"})


def test_a_database_keeps_its_port_beside_variables_that_are_for_others(repo):
    stack, _ = convert(repo, """services:
  db: {image: postgres, env_file: .env}
  cache: {image: bitnami/redis, environment: [REDIS_PORT_NUMBER=7000]}
""", {".env": "PORT=8000\nDB_PORT=5432\nWEBSOCKET_URL=/live\n"})
    assert stack["services"]["db"]["port"] == 5432
    assert "port" not in stack["services"]["cache"]


def test_a_migration_waits_for_the_end_of_a_databases_first_start(paddock, repo, registry):
    """While it runs its scripts, the stock image's server answers `pg_isready` but has no port."""
    image = registry.push("postgres:15", images.postgres())
    convert(repo, f"""name: shop
services:
  db:
    image: {image}
    environment: [POSTGRES_PASSWORD=chosen]
    volumes: ["./sql:/docker-entrypoint-initdb.d:ro"]
    healthcheck: {{test: pg_isready -U postgres, interval: 5s}}
  migrate:
    image: {image}
    entrypoint: [psql, "postgres://postgres:chosen@db", -c, "insert into fruit values (1)"]
    depends_on: {{db: {{condition: service_healthy}}}}
""", {"sql/slow.sql": "select pg_sleep(2); create table fruit (id int);"})
    paddock.apply()
    paddock.wait_for_log("shop", "INSERT 0 1")


def test_mounts_in_tmp_and_src_leave_the_service_its_images_own(paddock, repo, registry):
    image = registry.push("box:1", images.busybox().plus({"/src/built": "built "}))
    _, notes = convert(repo, f"""name: shop
services:
  inner:
    image: {image}
    command: sleep 1d
    volumes: ["./conf/site:/tmp/site:ro", "./conf:/src/conf"]
  whole: {{image: "{image}", command: sleep 1d, volumes: ["cache:/tmp", "./conf:/src"]}}
  plain: {{image: "{image}", command: sleep 1d}}
""", {"conf/site": "site "})
    assert notes == {}
    paddock.apply()
    assert paddock.shell("shop", "touch /tmp/own; cat /tmp/site /src/built /src/conf/site",
                         service="inner") == "site built site "
    assert paddock.shell("shop", "touch /tmp/kept; ls /src /state/volumes/cache",
                         service="whole").split() == [
        "/src:", "site", "/state/volumes/cache:", "kept"]
    assert paddock.shell("shop", "ls -A /tmp", service="plain") == ""
