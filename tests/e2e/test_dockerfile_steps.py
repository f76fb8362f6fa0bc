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
