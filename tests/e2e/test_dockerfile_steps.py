"""What buildah gets wrong by itself, and what a build leaves for Paddock to read."""
from harness import images

SHOP, DOCKERFILE = "stacks/shop.yaml", "app/Dockerfile"
STAMP = "cat /proc/sys/kernel/random/uuid >"


def shop(**keys):
    site = {"type": "web", "dockerfile": "Dockerfile", "port": 80,
            "command": ["httpd", "-f", "-p", "80", "-h", "/www"]}
    return {"source": "app", "services": {"site": site}, **keys}


def test_a_step_runs_again_when_what_it_mounts_changes(paddock, registry):
    base = registry.push("base:1", images.busybox())
    paddock.apply({SHOP: shop(), "app/lock": "", "app/code/page": "one", "app/note": "one",
                   "app/ignored": "", DOCKERFILE + ".dockerignore": "ignored", DOCKERFILE: f"""
FROM scratch AS files
COPY . /
FROM {base} AS other
RUN --mount=from=files,target=/in cp -r /in /out
FROM {base}
RUN --mount=type=bind,source=lock,target=/lock mkdir /www && {STAMP}/www/stamp
# A comment, and a continued line.
run --mount=type=cache,target=/cache \\
    --mount=type=bind,src=code,target=/code cp /code/page /www
COPY --from=other /out /www/other
"""})
    stamp = paddock.get("shop", "site", "/stamp")
    paddock.apply({"app/code/page": "two", "app/note": "two"})
    assert [paddock.get("shop", "site", path) for path in ("/stamp", "/page", "/other/note")] == [
        stamp, "two", "two"]
    paddock.shell("shop", "test ! -e /www/other/ignored", service="site")


def test_a_stage_may_have_the_name_of_its_image(make_paddock, registry):
    paddock = make_paddock()
    registry.push("library/box:latest", images.busybox())
    # Names without a registry lead to the tests' own, and so would anything else.
    settings = paddock.directory / ".config/containers/registries.conf"
    settings.parent.mkdir(parents=True)
    settings.write_text(
        f'[[registry]]\nprefix = "docker.io"\nlocation = "{registry.address}"\ninsecure = true\n')
    paddock.env["HTTPS_PROXY"] = f"http://{registry.address}"
    paddock.start().apply({SHOP: shop(), "app/page": "one", DOCKERFILE: """
FROM box AS box
COPY page /www/
FROM box
COPY --from=box /www/page /www/copy
"""})
    assert paddock.shell("shop", "cat /www/page /www/copy", service="site") == "oneone"


def test_an_image_is_unpacked_in_the_builds_sandbox(make_paddock, repo):
    paddock = make_paddock()
    paddock.failpoints.pause_at("build.cache-staged")
    paddock.start()
    repo.merge({SHOP: shop(), DOCKERFILE: "FROM scratch\nCOPY Dockerfile /"})
    paddock.failpoints.wait_for("build.cache-staged")
    # A step that left its chroot could put a link to a file of the host in place of a layer.
    layer, = (blob for blob in paddock.data.glob("stacks/*/workspace/disk/image/layout/blobs/*/*")
              if not blob.read_bytes().startswith(b"{"))
    layer.unlink()
    layer.symlink_to("/etc/login.defs")
    paddock.failpoints.resume("build.cache-staged")
    paddock.wait_for_phase("shop", "failed")
    assert "no such file or directory" in paddock.logs("shop", "site/build")
