"""Read-only mounts, mounted secrets, and what becomes of an image's VOLUME."""
import json

from harness import idle, images
from harness.images import link
from harness.secret_values import encrypt


def with_volumes(edition, *paths):
    return images.busybox().plus(
        {"/data/seed": edition, "/app/modules/lib": edition, "/kept/sub/seed": edition,
         "/nowhere": link("/state/absent")},
        Volumes={path: {} for path in paths}, Cmd=["sleep", "1d"])


def test_a_read_only_mount_cannot_be_written_even_by_root(paddock, registry):
    image = registry.push("box:1", with_volumes("one"))
    paddock.apply({"app/conf": "text", "stacks/shop.yaml": {
        "secrets": {"KEY": "generate"},
        "services": {"box": {"image": image, "user": "root", "source": "app", "mounts": {
            "/app": {"from": "src", "read_only": True},
            "/app/modules": "state/modules",
            "/etc/conf": {"from": "src/conf", "read_only": True},
            "/data": {"from": "state/data", "read_only": True},
            "/run/secrets/key": "secrets/KEY"}}}}})

    def inside(script):
        return paddock.shell("shop", script, service="box")

    said = inside("""exec 2>&1; for path in /app/new /etc/conf /data/seed; do
        mount -o remount,rw ${path%/new} 2>/dev/null; umount ${path%/*} 2>/dev/null
        (echo x >$path); done; true""")
    assert said.count("Read-only file system") == 3
    assert inside("cat /etc/conf /data/seed /app/modules/lib") == "textoneone"
    inside("touch /app/modules/new")
    assert inside('test -n "$KEY" && test "$(cat /run/secrets/key)" = "$KEY" && echo same')


def test_an_images_volume_lasts_over_restarts_and_tags_and_is_cloned(paddock, registry):
    paths = ("/data", "kept/sub/", "/tmp", "/var/run", "/nowhere", "/bin/busybox", "/../x")

    def deploy(edition):
        image = registry.push(f"db:{edition}", with_volumes(edition, *paths))
        paddock.declare("shop", {
            "db": {"image": image, "replicas": 2, "mounts": {"/kept": "state/kept"},
                   "command": "echo $PADDOCK_REPLICA >>/data/starts; exec sleep 1d",
                   "ready": {"command": "test -e /data/starts"}},
            "plain": idle()}, children={"state": True})

    deploy("one")
    paddock.shell("shop", "echo row >/data/rows; echo mine >/kept/sub/rows", service="db")
    paddock.run("service", "restart", "shop", "db")
    deploy("two")

    assert paddock.shell("shop", "cat /data/rows /data/seed", service="db") == "row\none"
    assert paddock.shell("shop", """cd /state; find anonymous -maxdepth 2 -mindepth 2 | sort
        sort -u anonymous/db.2/data/starts; cat kept/sub/rows""").split() == [
        "anonymous/db.2/data", "anonymous/db/data", "2", "mine"]
    paddock.run("up", "--parent", "shop", "--name", "kid")
    paddock.shell("kid", "echo more >>/data/rows", service="db")
    assert paddock.shell("kid", "cat /data/rows", service="db") == "row\nmore\n"
    assert paddock.shell("shop", "cat /data/rows", service="db") == "row\n"


def test_a_new_stack_has_the_volumes_of_an_image_unpacked_by_an_earlier_version(paddock, registry):
    services = {"db": {"image": registry.push("db:1", with_volumes("one", "/data"))}}
    paddock.declare("first", services)
    path, = paddock.data.glob("images/*/*.json")
    settings = json.loads(path.read_text())
    del settings["volumes"], settings["knows_volumes"]
    path.write_text(json.dumps(settings))
    before = paddock.pids("first")

    paddock.declare("second", services)

    assert paddock.shell("second", "cat /state/anonymous/db/data/seed") == "one"
    assert paddock.pids("first") == before


def test_a_mounted_secret_is_declared_may_change_and_goes_with_the_grant(paddock, registry, repo):
    image = registry.push("box:1", with_volumes("one", "/data"))
    secrets = {"OLD": "generate", "NEW": encrypt(paddock, "granted", "shop", "NEW")}

    def mounting(name):
        return {"stacks/shop.yaml": {"secrets": secrets, "children": {}, "services": {
            "box": {"image": image, "mounts": {"/data/key": f"secrets/{name}"}}}}}

    repo.merge(mounting("ABSENT"))
    assert "mounts secret 'ABSENT', which the stack" in paddock.run("validate", status=1).stderr
    paddock.apply(mounting("OLD"))
    paddock.apply({**mounting("NEW"), "stacks/kid.yaml": {"parent": "shop"}})
    assert paddock.shell("shop", "cat /data/key", service="box") == "granted"
    assert paddock.shell("kid", "ls /data", service="box") == "seed\n"
