"""How images are pulled, pinned, shared and removed."""
import gzip
import json
import shutil
import signal

from harness import idle, images, processes, wait_until
from harness.aftermath import expect_sound_trail, kill_host
from harness.registry import ARCHITECTURE, PASSWORD, USER, Registry

UMOCI_USER, SKOPEO_USER = 2000001, 2000010


def edition(text):
    return images.busybox().plus({"/edition": text})


def running_edition(paddock, stack):
    return paddock.exec(stack, "cat", "/edition", service="box").stdout


def pins(paddock, stack):
    record = paddock.repo.remote_git("show", f"{paddock.audit_branch}:stacks/{stack}.json")
    return json.loads(record)["images"]


def stored(paddock):
    return {f"sha256:{path.name}" for path in paddock.data.glob("images/*")}


def wait_for_store(paddock, *digests):
    wait_until(lambda: stored(paddock) == set(digests), f"the store has only {digests}")


def test_a_tag_is_pinned_before_it_is_used_and_stays_so(paddock, registry):
    tag = registry.push("app:latest", edition("one"))
    one = registry.digest(tag)
    paddock.declare("shop", {"box": idle(image=tag)}, children={})
    assert paddock.actions("shop") == ["provision started", "pin ok", "provision ok"]
    assert pins(paddock, "shop") == {tag: one}
    assert f"{tag} is {one}" in paddock.run("audit", "log", "shop").stdout

    registry.push("app:latest", edition("two"))
    two = registry.digest(tag)
    paddock.declare("shop", {"box": idle(image=tag, env={"A": "b"})}, children={})
    paddock.apply({"stacks/child.yaml": {"parent": "shop"}})
    paddock.declare("fresh", {"box": idle(image=tag)})
    editions = [running_edition(paddock, stack) for stack in ("shop", "child", "fresh")]
    assert editions == ["one", "one", "two"]

    paddock.declare("shop", {"box": idle(image=f"{tag}@{two}")}, children={})
    assert running_edition(paddock, "shop") == "two"
    assert pins(paddock, "shop") == {f"{tag}@{two}": two}
    wait_for_store(paddock, two)

    registry.stop()
    kill_host(paddock)
    paddock.sync()
    assert running_edition(paddock, "child") == "two"
    expect_sound_trail(paddock)


def test_stacks_share_one_copy_until_the_last_has_gone(paddock, registry):
    image = edition("one")
    tag, alias = registry.push("app:1", image), registry.push("other/name:1", image)
    digest = registry.digest(tag)
    specs = {f"stacks/{name}.yaml": {"ttl": "1h", "services": {"box": idle(image=reference)}}
             for name, reference in {"a": tag, "b": tag, "c": alias}.items()}
    paddock.apply(specs)
    assert stored(paddock) == {digest} and registry.downloads(image) == 1
    assert list(paddock.data.glob("stacks/*/disk/roots/**/busybox")) == []

    paddock.apply({"stacks/a.yaml": None, "stacks/b.yaml": None})
    paddock.restart().sync()
    assert stored(paddock) == {digest} and running_edition(paddock, "c") == "one"
    paddock.apply({"stacks/c.yaml": None})
    wait_for_store(paddock)


def test_a_revert_brings_back_the_pinned_image(paddock, registry):
    tag = registry.push("app:latest", edition("one"))
    paddock.declare("shop", {"box": idle(image=tag)})
    paddock.apply({"stacks/shop.yaml": None})
    wait_for_store(paddock)
    registry.push("app:latest", edition("two"))
    paddock.declare("shop", {"box": idle(image=tag)})
    assert running_edition(paddock, "shop") == "one"


def test_the_old_image_serves_until_the_new_one_is_there_and_returns_if_it_fails(paddock, registry):
    old = registry.push("app:1", edition("one"))
    paddock.declare("shop", {"box": idle(image=old)})
    pids = paddock.pids("shop")

    broken = registry.push("app:2", edition("two").plus({"/bin/.wh.sleep": ""}))
    paddock.failpoints.pause_at("image.fetched")
    paddock.repo.merge({"stacks/shop.yaml": {"services": {"box": idle(image=broken)}}})
    paddock.failpoints.wait_for("image.fetched")
    assert paddock.pids("shop") == pids and running_edition(paddock, "shop") == "one"
    paddock.failpoints.resume("image.fetched")
    paddock.sync(status=1)
    assert paddock.actions("shop")[-1] == "rollback ok"
    assert running_edition(paddock, "shop") == "one"
    wait_for_store(paddock, registry.digest(old))

    registry.push("app:2", edition("mended"))
    paddock.sync("--retry")
    assert running_edition(paddock, "shop") == "mended"


def test_a_retry_looks_up_a_tag_that_has_never_worked(paddock, registry):
    tag = registry.push("app:1", images.busybox().plus({"/bin/.wh.sleep": ""}))
    paddock.declare("shop", {"box": idle(image=tag)}, status=1)
    registry.push("app:1", edition("mended"))
    paddock.sync(status=1)
    paddock.sync("--retry")
    assert running_edition(paddock, "shop") == "mended"


def test_every_usual_format_is_taken(paddock, registry):
    references = {
        "docker": registry.push("docker", edition("docker"), "--format=v2s2"),
        "zstd": registry.push("zstd:1", edition("zstd"), "--dest-compress-format=zstd"),
        "index": registry.push("index:1", {"s390x": edition("no"), ARCHITECTURE: edition("index")}),
    }
    paddock.declare("shop", {name: idle(image=image) for name, image in references.items()})
    for name in references:
        assert paddock.exec("shop", "cat", "/edition", service=name).stdout == name


def test_an_image_that_cannot_be_had_is_explained(paddock, registry):
    known = registry.digest(registry.push("app:1", edition("one")))
    garbage = images.Image((gzip.compress(b"not a tar" * 100),), {"Cmd": ["x"]})
    cases = {
        "tag": (f"{registry.address}/app:2", "the registry does not have it"),
        "digest": (f"{registry.address}/elsewhere@{known}", "the registry does not have it"),
        "foreign": (registry.push("foreign:1", {"s390x": edition("x")}), "it is for linux/s390x"),
        "variants": (registry.push("variants:1", {"s390x": edition("x"), "mips": edition("x")}),
                     "it has no variant for this machine"),
        "garbage": (registry.push("garbage:1", garbage), "it cannot be unpacked"),
    }
    paddock.declare("good", {"box": idle(image=f"{registry.address}/app:1")})
    paddock.apply({f"stacks/{name}.yaml": {"services": {"box": idle(image=image)}}
                   for name, (image, _) in cases.items()}, status=1)
    for name, (image, cause) in cases.items():
        # A failed pull is tried again, and has no reason meanwhile.
        reason = wait_until(lambda: paddock.stack(name)["reason"], f"{name} has failed")
        assert f"cannot pull image '{image}': {cause}" in reason

    paddock.declare("mute", {"box": {"image": registry.push("mute:1", edition("x").plus(Cmd=[]))}},
                    status=1)
    assert "service 'box' needs a 'command'" in paddock.stack("mute")["reason"]

    registry.push("app:2", edition("late"))
    paddock.sync("tag", status=None)
    paddock.wait_for_phase("tag", "ready")

    registry.stop()
    paddock.declare("down", {"box": idle(image=f"{registry.address}/app:1")}, status=1)
    assert "the registry cannot be reached" in paddock.run("audit", "log", "down").stdout


def test_credentials_are_the_hosts_and_are_never_shown(make_paddock, scratch, spawn):
    registry = Registry(scratch / "private", spawn, private=True)
    auth_file = scratch / "registries.json"
    paddock = make_paddock(registry_auth_file=str(auth_file)).start()

    def last_failure():
        return [line for line in paddock.log().splitlines() if "failed: cannot pull" in line][-1]

    paddock.declare("shop", {"box": idle(image=registry.push("app:1", edition("one")))}, status=1)
    assert "'registry_auth_file' is missing" in last_failure()
    auth_file.write_text("{}")
    paddock.sync(status=1)
    wait_until(lambda: "the registry denies access" in last_failure(), "the pull is denied")
    registry.log_in(auth_file)
    paddock.sync(status=None)
    paddock.wait_for_phase("shop", "ready")

    paddock.configure(registry_auth_file=None)
    registry.log_in(paddock.env["REGISTRY_AUTH_FILE"])
    paddock.restart().declare("shop", {"box": idle(image=registry.push("app:2", edition("two")))})
    assert running_edition(paddock, "shop") == "two"

    encoded = json.loads(auth_file.read_text())["auths"][registry.address]["auth"]
    shown = (paddock.log() + paddock.repo.remote_git("log", "-p", paddock.audit_branch)
             + paddock.shell("shop", "env", service="box"))
    assert PASSWORD not in shown and encoded not in shown


def skopeo_user(paddock, spawn, registry, command):
    """Syncs, and returns the user of the skopeo that then waits for the stopped registry."""
    def waiting():
        return [pid for pid, line in processes.mentioning(f"docker://{registry.address}/").items()
                if line.startswith(f"skopeo {command} ")]

    registry.server.send_signal(signal.SIGSTOP)
    try:
        spawn(paddock.argv("sync", "--retry"), env=paddock.env)
        return processes.user_of(wait_until(waiting, f"skopeo {command} runs")[0])
    finally:
        registry.server.send_signal(signal.SIGCONT)


def write_for_root(path, text):
    path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    path.write_text(text)
    path.chmod(0o700)


def test_skopeo_is_not_root_but_has_roots_logins_and_settings(paddock, scratch, spawn, repo):
    registry = Registry(scratch / "private", spawn, private=True)
    settings = paddock.directory / ".config/containers"
    registry.log_in(paddock.directory / ".docker/config.json")
    tag = registry.push("app:1", edition("one"))

    repo.merge({"stacks/shop.yaml": {"services": {"box": idle(image=tag)}}})
    assert skopeo_user(paddock, spawn, registry, "inspect") == SKOPEO_USER
    paddock.wait_for_phase("shop", "ready")
    shutil.rmtree(paddock.data / "images")
    paddock.stop()
    kill_host(paddock)
    registry.server.send_signal(signal.SIGSTOP)
    assert skopeo_user(paddock.start(), spawn, registry, "copy") == SKOPEO_USER
    paddock.sync()
    assert running_edition(paddock, "shop") == "one"

    write_for_root(settings / "registries.conf",
                   f'[[registry]]\nprefix = "127.0.0.1:1"\nlocation = "{registry.address}"\n')
    registry.push("app:2", edition("two"))
    paddock.declare("shop", {"box": idle(image="127.0.0.1:1/app:2")})
    assert running_edition(paddock, "shop") == "two"

    write_for_root(settings / "policy.json", '{"default": [{"type": "reject"}]}')
    paddock.declare("other", {"box": idle(image=registry.push("app:3", edition("3")))}, status=1)
    assert "the host's signature policy rejects it" in paddock.log()
    assert "skopeo runs as root" not in paddock.log()


def test_skopeo_is_root_for_what_cannot_be_copied(make_paddock, scratch, spawn):
    registry = Registry(scratch / "private", spawn, private=True)
    paddock = make_paddock()
    login = json.dumps({"Username": USER, "Secret": PASSWORD})
    write_for_root(scratch / "bin/docker-credential-test", f"#!/bin/sh\necho '{login}'\n")
    write_for_root(paddock.directory / "auth.json",
                   json.dumps({"credHelpers": {registry.address: "test"}}))
    paddock.env["PATH"] += f":{scratch}/bin"
    paddock.start().declare("shop", {"box": idle(image=registry.push("app:1", edition("one")))})
    assert "because root has a credential helper for its registry" in paddock.log()

    (paddock.directory / "auth.json").unlink()
    registry.log_in(paddock.directory / "auth.json")
    key = scratch / "keys/team.gpg"
    write_for_root(key, "")
    signed = [{"type": "signedBy", "keyType": "GPGKeys", "keyPath": str(key)}]
    write_for_root(paddock.directory / ".config/containers/policy.json", json.dumps({
        "default": [{"type": "insecureAcceptAnything"}],
        "transports": {"docker": {"registry.example.com": signed}}}))
    paddock.declare("shop", {"box": idle(image=registry.push("app:2", edition("two")))})
    assert f"because only root can read '{key}'" in paddock.log()
    assert running_edition(paddock, "shop") == "two"


def test_skopeo_and_umoci_share_no_user_and_inherit_no_secret(make_paddock, scratch, registry):
    paddock = make_paddock()
    wrappers = scratch / "wrappers"
    wrappers.mkdir()
    wrappers.chmod(0o1777)
    for name in ("skopeo", "umoci"):
        real = shutil.which(name, path=paddock.env["PATH"])
        (wrappers / name).write_text(f'#!/bin/sh\nenv >"$0.env"\nexec {real} "$@"\n')
        (wrappers / name).chmod(0o755)
    paddock.env.update(PATH=f"{wrappers}:{paddock.env['PATH']}", GIT_PASSWORD="hunter2",
                       HTTP_PROXY="http://me:for-the-proxy@127.0.0.1:1")

    paddock.start().declare("shop", {"box": idle(image=registry.push("app:1", edition("one")))})

    skopeo, umoci = ((wrappers / f"{name}.env").read_text() for name in ("skopeo", "umoci"))
    assert [(wrappers / f"{name}.env").stat().st_uid for name in ("skopeo", "umoci")] == [
        SKOPEO_USER, UMOCI_USER]
    assert ["hunter2" in skopeo, "hunter2" in umoci] == [False, False]
    assert ["for-the-proxy" in skopeo, "for-the-proxy" in umoci] == [True, False]


def test_the_host_limits_where_images_come_from(make_paddock, registry, repo):
    paddock = make_paddock(limits={"images": [f"{registry.address}/team"]}).start()
    allowed = registry.push("team/app:1", edition("one"))
    other = edition("two")
    refused = registry.push("teammate/app:1", other)
    paddock.declare("shop", {"box": idle(image=allowed)}, children={})

    repo.git("switch", "-q", "-c", "preview/x")
    paddock.declare("shop", {"box": idle(image=refused)}, children={}, status=None)
    assert "'limits.images' does not allow it" in paddock.stack("pr-x-shop")["reason"]

    repo.git("switch", "-q", "main")
    paddock.declare("shop", {"box": idle(image=refused)}, children={}, status=1)
    (error,) = paddock.status()["errors"]
    assert (error["file"], error["line"]) == ("stacks/shop.yaml", 7)
    assert error["message"] == (f"'services.box.image' asks for {registry.address}/teammate/app, "
                                f"but the host allows only {registry.address}/team")
    assert running_edition(paddock, "shop") == "one" and registry.downloads(other) == 0


def test_a_crash_anywhere_in_a_pull_converges(paddock, registry):
    for point in ("fetched", "unpacked", "placed", "root-assembled"):
        tag = registry.push(f"app:{point}", edition(point))
        paddock.failpoints.crash_at(f"image.{point}")
        paddock.declare("shop", {"box": idle(image=tag)})
        paddock.failpoints.wait_for(f"image.{point}")
        assert running_edition(paddock, "shop") == point
        wait_for_store(paddock, registry.digest(tag))
        assert {path.name for path in paddock.data.glob("images/*/*")} == {"root", "image.json"}
        assert len([mount for mount in paddock.host.mounts() if "/roots/" in mount]) == 1
