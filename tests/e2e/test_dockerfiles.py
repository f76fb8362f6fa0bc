"""Services whose image is built from a Dockerfile, with real buildah."""
import os
import pathlib
import signal
import sys

import pytest

from harness import idle, images, processes, wait_until
from harness.registry import PASSWORD, Registry

SHOP, DOCKERFILE = "stacks/shop.yaml", "app/Dockerfile"
# Each run leaves a mark that no other run does.
STAMP = "cat /proc/sys/kernel/random/uuid >"
SERVE = 'CMD ["httpd", "-f", "-p", "80", "-h", "/www"]'
TOKEN = "tok-3f9a51c07be2"
# Loads a compiled filter as root, and prints the kinds of namespace that it can still make.
TRY_NAMESPACES = """
import ctypes, struct, sys
libc, code = ctypes.CDLL(None), open(sys.argv[1], "rb").read()
kept = ctypes.create_string_buffer(code)
assert libc.prctl(22, 2, struct.pack("HP", len(code) // 8, ctypes.addressof(kept))) == 0
for kind, bit in {"mount": 17, "cgroup": 25, "ipc": 27, "pid": 29, "network": 30}.items():
    if libc.unshare(1 << bit) == 0:
        print(kind)
"""


@pytest.fixture
def base(registry):
    return registry.push("base:1", images.with_account(images.busybox(), "app", "/home/app"))


def shop(dockerfile="Dockerfile", **keys):
    site = {"type": "web", "dockerfile": dockerfile, "port": 80}
    return {"source": "app", "services": {"site": site}, **keys}


def simple(base, *steps):
    return "\n".join([f"FROM {base}", f"RUN mkdir /www && {STAMP}/www/early", *steps, SERVE])


def entries(paddock):
    return {path.name for path in (paddock.data / "builds").glob("*")}


def held_steps(paddock):
    return [pid for pid in paddock.host.pids()
            if processes.read(pid, "cmdline") == "sleep\x0086399\0"]


def test_a_dockerfile_of_several_stages_is_built_once_and_serves(make_paddock, repo, scratch,
                                                                 spawn):
    registry = Registry(scratch / "private", spawn, private=True)
    base = registry.push("base:1", images.with_account(images.busybox(), "app", "/home/app"))
    data = registry.push("data:1", images.Image().plus({"/copied": "c", "/mounted": "m"}),
                         "--format=v2s2")
    paddock = make_paddock(registry_auth_file=registry.log_in(scratch / "logins.json")).start()
    dockerfile = f"""# syntax=docker/dockerfile:1
ARG TAG=absent
ARG BASE={registry.address}/base:${{TAG:-1}}
FROM {registry.address}/absent AS unused
FROM --platform=$BUILDPLATFORM $BASE \\
  # between the lines
  AS compile
ARG WORD
SHELL ["/bin/sh", "-ec"]
COPY . /in
RUN --mount=type=bind,from={data},target=/data --mount=type=cache,target=/cache \\
    --mount=type=bind,source=kept,target=/kept mkdir /out && cp /kept /cache && \\
    echo $WORD $(ls /in) $(cat /data/mounted) >/out/index.html && {STAMP}/out/stamp
FROM scratch AS files
COPY --from=compile /out /
COPY --from={data}@{registry.digest(data)} /copied /
FROM {base} AS final
COPY --from=files --chown=app:app / /src
WORKDIR /src
VOLUME /data
HEALTHCHECK CMD true
USER app
RUN id -u >user
ENV COLOUR=red
STOPSIGNAL SIGKILL
ENTRYPOINT ["httpd"]
CMD ["-f", "-p", "80"]
FROM final
RUN false
"""
    recipe = {"file": "docker/web", "context": "web", "target": "final",
              "args": {"TAG": "1", "WORD": "a  $${b}"}}
    spec = shop(recipe, children={})
    spec["services"]["job"] = {"type": "job", "dockerfile": recipe, "workdir": "/",
                               "entrypoint": ["cp", "/src/stamp", "/state/stamp"]}
    spec["services"]["site"]["mounts"] = {"/etc/note": "src/note"}
    paddock.apply({SHOP: spec, "app/docker/web": dockerfile, "app/web/kept": "", "app/note": "n",
                   "app/web/ignored": "", "app/web/.dockerignore": "ignored\n",
                   "stacks/kid.yaml": {"parent": "shop"}})

    assert paddock.get("shop", "site") == "a ${b} kept m\n"
    assert paddock.shell("shop", "echo $PWD $COLOUR $USER $(cat user copied /etc/note)",
                         service="site") == "/src red app 999 cn\n"
    stamp = paddock.get("shop", "site", "/stamp")
    assert paddock.shell("shop", "cat /state/stamp") == stamp
    assert paddock.get("kid", "site", "/stamp") == stamp
    assert len(entries(paddock)) == 1 and paddock.traces_of(PASSWORD) == []

    registry.stop()
    pids = paddock.pids("shop")
    paddock.apply({SHOP: {**spec, "build": {"timeout": "1m"}}, "README": "unrelated"})
    assert paddock.pids("shop") == pids
    paddock.run("shutdown")
    paddock.daemon.wait()
    paddock.start().sync()
    assert paddock.get("shop", "site", "/stamp") == stamp


def test_the_old_image_serves_through_every_failure(make_paddock, repo, registry, base):
    paddock = make_paddock(limits={"images": [f"{registry.address}/base"]}).start()
    paddock.apply({SHOP: shop(), DOCKERFILE: simple(base)})
    early = paddock.get("shop", "site", "/early")
    pids, first = paddock.pids("shop"), entries(paddock)

    for text, expected in [
        (simple(base, "RUN echo no such $((6 * 7)); exit 3"), "site/build | no such 42"),
        (simple(f"{registry.address}/other"), "'limits.images' does not allow it"),
        (simple("oci:/etc"), "'oci:/etc' is not the name of an image"),
        ("ARG BASE\nFROM $BASE", "Dockerfile:2: FROM names no image"),
    ]:
        repo.merge({DOCKERFILE: text})
        assert expected in paddock.sync(status=1).stderr
        assert (paddock.pids("shop"), entries(paddock)) == (pids, first)

    paddock.apply({DOCKERFILE: simple(base) + '\nCMD ["/absent"]'}, status=1)
    assert paddock.actions("shop")[-1] == "rollback ok"
    assert paddock.get("shop", "site", "/early") == early

    paddock.apply({DOCKERFILE: simple(base, "RUN echo two >/www/index.html")})
    assert paddock.get("shop", "site") == "two\n"
    assert len(entries(paddock)) == 1 and entries(paddock) != first

    paddock.configure(limits={"images": []})
    paddock.restart().sync(status=1)
    assert f"is built from image '{base}', which the host's" in paddock.stack("shop")["reason"]
    assert not paddock.pids("shop")["site"]
    # The old version would serve during an update's build, and after its failure.
    paddock.apply({DOCKERFILE: "FROM scratch\nCOPY absent /"}, status=1)
    assert not paddock.pids("shop")["site"]
    paddock.configure(limits={"images": [f"{registry.address}/base"]})
    paddock.restart().sync("--retry", status=1)
    assert paddock.get("shop", "site") == "two\n"


def test_a_step_is_confined_and_an_unfinished_build_leaves_nothing(make_paddock, repo, base):
    paddock = make_paddock(keep_removed="0s").start()
    spec = shop(capacity={"memory": "256M", "disk": "64M"})
    repo.merge({SHOP: spec, DOCKERFILE: simple(base, "RUN sleep 86399")})
    (held,) = wait_until(lambda: held_steps(paddock), "a step is under way")
    assert processes.user_of(held) != 0
    assert processes.status_field(held, "NoNewPrivs") == ["1"]
    assert "/paddock-shop.slice/paddock-shop-build:0.slice/" in processes.read(held, "cgroup")
    # A step that left its chroot would have what buildah has.
    builder = next(pid for pid in paddock.host.pids()
                   if processes.read(pid, "comm") == "paddock-builder\n")
    root = pathlib.Path(f"/proc/{builder}/root")
    assert not (root / str(paddock.data).lstrip("/")).exists()
    assert not (root / "etc/containers").exists() and not (root / "etc/shadow").exists()
    assert processes.status_field(builder, "Seccomp") == ["2"]
    assert processes.run([sys.executable, "-c", TRY_NAMESPACES, root / ".paddock/filter-for-mounts"]
                         ).stdout.split() == ["mount"]
    assert os.readlink(f"/proc/{held}/ns/net") != os.readlink("/proc/self/ns/net")

    paddock.kill()
    paddock.start()
    (again,) = wait_until(lambda: set(held_steps(paddock)) - {held}, "the build starts over")
    assert held_steps(paddock) == [again]
    os.kill(again, signal.SIGKILL)
    paddock.sync(status=1)
    paddock.apply({DOCKERFILE: simple(base, "RUN dd if=/dev/zero of=/big bs=1M count=99")},
                  status=1)
    assert "No space left" in paddock.logs("shop", "site/build")
    paddock.apply({SHOP: {**spec, "build": {"timeout": "1s"}},
                   DOCKERFILE: simple(base, "RUN sleep 86399")}, status=1)
    assert "did not finish in 1 s" in paddock.stack("shop")["reason"]
    assert held_steps(paddock) == [] and entries(paddock) == set()
    assert list(paddock.data.glob("stacks/*/workspace")) == []
    assert [mount for mount in paddock.host.mounts() if "workspace" in mount] == []


def test_layers_pass_from_a_parent_to_its_preview_and_never_back(paddock, repo, registry, base):
    def stamps(stack):
        return [paddock.get(stack, "site", path) for path in ("/early", "/late")]

    steps = ["COPY page /www/index.html", "RUN rm /bin/wget && " + STAMP + "/www/late",
             "COPY other /"]
    paddock.apply({SHOP: shop(children={}), DOCKERFILE: simple(base, *steps), "app/page": "one",
                   "app/other": ""})
    early, late = stamps("shop")
    repo.git("switch", "-q", "-c", "preview/x")
    repo.merge({"app/page": "two"})
    paddock.sync()
    previewed = stamps("pr-x-shop")
    assert previewed[0] == early and previewed[1] != late
    repo.merge({"app/other": "changed"})
    paddock.sync()
    assert stamps("pr-x-shop") == previewed
    paddock.shell("pr-x-shop", "test ! -e /bin/wget && grep changed /other", service="site")

    repo.git("switch", "-q", "main")
    paddock.apply({"app/page": "two"})
    assert stamps("shop")[0] == early and stamps("shop")[1] not in (late, previewed[1])
    assert registry.downloads(images.with_account(images.busybox(), "app", "/home/app")) == 1


def test_a_step_has_its_egress_and_its_secret(make_paddock, repo, scratch, registry, base):
    (scratch / "vault/shop").mkdir(parents=True)
    (scratch / "vault/shop/TOKEN").write_text(TOKEN)
    paddock = make_paddock(secrets_dir=str(scratch / "vault"),
                           limits={"egress": [registry.address]}).start()
    spec = shop(secrets={"TOKEN": "host"},
                build={"secrets": ["TOKEN"], "egress": [registry.address]})
    mount = "RUN --mount=type=secret,id=TOKEN"
    paddock.apply({SHOP: spec, DOCKERFILE: simple(
        base, f"RUN wget -O /www/index.html http://{registry.address}/v2/ && env >/www/env",
        f"{mount} echo is $(cat /run/secrets/TOKEN). && wc -c </run/secrets/TOKEN >/www/length")})
    assert (paddock.get("shop", "site"), paddock.get("shop", "site", "/length")) == (
        "{}", f"{len(TOKEN)}\n")
    assert "is ***." in paddock.logs("shop", "site/build")
    assert "TOKEN" not in paddock.get("shop", "site", "/env")

    paddock.apply({DOCKERFILE: simple(base, f"{mount} cp /run/secrets/TOKEN /left")}, status=1)
    assert "left the value of secret 'TOKEN' in its result" in paddock.stack("shop")["reason"]
    assert "the cache is not kept" in paddock.logs("shop", "site/build")
    assert [path for path in map(str, paddock.traces_of(TOKEN)) if "/secrets/" not in path
            and "/vault/" not in path] == []


def test_a_dockerfile_is_bounded_as_root_is(paddock, repo, base):
    def errors():
        return [error["message"] for error in paddock.status()["errors"]]

    own = {"services": {"extra": idle(dockerfile="Dockerfile")}}
    paddock.apply({SHOP: shop(children={}), DOCKERFILE: simple(base),
                   "stacks/greedy.yaml": {"parent": "shop", **own}}, status=1)
    assert errors() == ["'services.extra.dockerfile' asks for a build as root, "
                        "but parent 'shop' allows only the stack's own user"]

    paddock.apply({"stacks/greedy.yaml": None})
    repo.git("switch", "-q", "-c", "preview/x")
    spec = shop(children={"root": True})
    spec["services"].update(own["services"])
    repo.merge({SHOP: spec})
    paddock.sync(status=None)
    paddock.wait_for_phase("pr-x-shop", "failed")
    assert "service 'extra' may not have a Dockerfile" in paddock.stack("pr-x-shop")["reason"]

    paddock.configure(limits={"root": False})
    paddock.restart().sync(status=1)
    assert any("but the host allows only the stack's own user" in error for error in errors())
    wait_until(lambda: "may not have a Dockerfile" in (paddock.stack("shop")["reason"] or ""),
               "the stack cannot start again")
    assert not paddock.pids("shop")["site"]


@pytest.mark.parametrize("stack, service, message", [
    ({"source": None}, {}, "service 'site' has a 'dockerfile', but no 'source'"),
    ({}, {"dockerfile": {"forbidden": False}}, "unknown key 'forbidden'"),
    ({}, {"build": {"command": "make"}}, "has both a 'dockerfile' and a 'build.command'"),
    ({}, {"build": {"env": {"A": "b"}}}, "'build' has an 'env', but no 'command'"),
    ({"build": {"secrets": ["KEY"]}}, {}, "secret 'KEY', which the stack does not declare"),
    ({"secrets": {"KEY": "host"}}, {"dockerfile": {"args": {"A": "${KEY}"}}},
     "argument 'A' uses '${KEY}'"),
    ({"build": {"timeout": "1m"}}, {"dockerfile": None, "command": "run"}, "needs 'command'"),
])
def test_validate_names_the_mistake(make_paddock, repo, stack, service, message):
    def present(keys):
        return {key: value for key, value in keys.items() if value is not None}

    spec = present(shop(**stack))
    spec["services"]["site"] = present({**spec["services"]["site"], **service})
    repo.merge({SHOP: spec, DOCKERFILE: "FROM scratch"})
    assert message in make_paddock().run("validate", status=1).stderr


def test_validate_refuses_a_missing_dockerfile(make_paddock, repo):
    paddock = make_paddock()
    repo.merge({SHOP: shop({"context": "web"}), DOCKERFILE: "FROM scratch"})
    for options in [], ["--rev", "HEAD"]:
        refusal = paddock.run("validate", *options, status=1)
        assert "source 'app' has no file 'web/Dockerfile'" in refusal.stderr and not refusal.stdout
    repo.merge({"app/web/Dockerfile": "FROM scratch"})
    paddock.run("validate")
    paddock.run("validate", "--rev", "HEAD")


def test_a_built_image_overlaps_and_is_checkpointed_and_forked(paddock, repo, base):
    site = {"type": "web", "dockerfile": "Dockerfile", "port": 80, "deploy": "overlap",
            "command": "exec httpd -f -p $PORT -h /www"}
    spec = shop(services={"site": site}, children={})
    paddock.apply({SHOP: spec, DOCKERFILE: simple(base, "COPY page /www/index.html"),
                   "app/page": "one"})
    paddock.apply({"app/page": "two"})
    paddock.run("up", "--parent", "shop", "--name", "try")
    paddock.shell("try", "printf changed >/www/index.html", service="site")
    paddock.run("fork", "try", "--name", "copy")
    assert [paddock.get(name, "site") for name in ("shop", "copy")] == ["two", "changed"]

    paddock.run("checkpoint", "try")
    paddock.shell("try", "printf later >/www/index.html", service="site")
    paddock.run("restore", "try", paddock.checkpoints("try")[0])
    assert paddock.get("try", "site") == "changed" and len(entries(paddock)) == 1
