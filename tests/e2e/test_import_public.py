"""`paddock import`, on the habits of published Compose files."""
from harness import images
from harness.compose import assert_notes, convert


def test_later_documents_are_laid_over_the_first(repo):
    stack, notes = convert(repo, """services: {a: {image: a, env_file: .env, command: old}}
---
services: {a: {command: new, restart: always, privileged: true}}
---
""", {".env": "COLOUR= #fff\nSIZE=1 #px\n"})
    assert stack["services"] == {
        "a": {"image": "a", "command": ["new"], "env": {"COLOUR": "#fff", "SIZE": "1"}}}
    assert_notes(notes, {3: "'privileged'"})


def test_an_image_that_changes_user_itself_is_root(repo):
    stack, notes = convert(repo, """services:
  forge: {image: "gitea/gitea:1"}
  told: {image: a, environment: [PUID=1000]}
  rootless: {image: "gitea/gitea:1-rootless", environment: [USER_UID=1000]}
  chosen: {image: a, user: "1000", environment: [PUID=1000]}
  plain: {image: nginx}
""")
    assert [name for name, keys in stack["services"].items() if "user" in keys] == [
        "forge", "told"]
    assert "change user at the start: forge, told\n" in notes.rest


def test_names_and_routes_that_lead_outside_are_noted_and_the_rest_carries_over(repo):
    stack, notes = convert(repo, """services:
  a:
    image: a
    labels: [traefik.http.services.a.loadbalancer.server.port=3000]
    extra_hosts:
      - shop.test:127.0.0.1
      - far=192.0.2.1
    environment: [API=http://host.docker.internal:8000]
    volumes: ["/etc/shop:/etc/shop"]
    cap_add: [CAP_CHOWN]
    sysctls: [net.ipv4.ip_unprivileged_port_start=0]
  b: {image: b, extra_hosts: {api.test: 127.0.0.1}}
  c: {image: c, network_mode: "service:a", expose: [3000]}
""")
    a, b, _ = stack["services"].values()
    assert (a["type"], a["port"]) == ("web", 3000)
    assert (a["aliases"], b["aliases"]) == (["shop.test"], ["api.test"])
    assert_notes(notes, {4: "no proxy", 7: "'far'", 8: "cannot reach", 9: "'state/NAME'"})
    assert "another service uses: b, c\n" in notes.rest


def test_mongo_is_ready_after_its_first_scripts_and_a_slow_check_has_its_time(repo):
    stack, _ = convert(repo, """services:
  db:
    image: mongo
    environment: [MONGO_INITDB_ROOT_USERNAME=me]
    healthcheck: {test: ping, interval: 2s, timeout: 20s}
""")
    db = stack["services"]["db"]
    assert db["ready"] == {"command": ["bash", "-c", ": </dev/tcp/127.0.0.2/27017"]}
    assert db["health"] == {"command": "ping", "interval": "20s", "failures": 3}


def test_volumes_from_a_service_that_lists_none_is_noted(repo):
    _, notes = convert(repo, """services:
  a: {image: a, build: ., volumes: [".:/app"]}
  b: {image: b}
  c: {image: c, volumes_from: [b]}
  d: {image: d, volumes_from: ["container:other"]}
""", {"Dockerfile": "FROM a\n"})
    assert_notes(notes, {4: "the same 'mounts'", 5: "the same 'mounts'"})
    assert "only Git's files: a:/app\n" in notes.rest


def test_a_volume_below_the_source_keeps_the_images_files_and_is_shared(paddock, repo, registry):
    image = registry.push("box:1", images.busybox().plus({"/app/modules/lib": "lib "}))
    _, notes = convert(repo, f"""name: shop
services:
  reader:
    image: {registry.push("box:2", images.busybox())}
    command: sleep 1d
    volumes_from: ["app:ro"]
  app: {{image: "{image}", command: sleep 1d, volumes: ["./code:/app", /app/modules]}}
""", {"code/main": "main "})
    assert notes == {}
    paddock.apply()
    script = "cat /app/main /app/modules/lib; touch /app/modules/new 2>/dev/null || echo refused"
    assert paddock.shell("shop", script, service="app") == "main lib "
    assert paddock.shell("shop", script, service="reader") == "main lib refused\n"
