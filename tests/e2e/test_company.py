"""Templates, another repository, a Dockerfile, secrets in Git and a link, all in one stack."""
from harness import images, web
from harness.applications import application, tag
from harness.gitea import Gitea
from harness.secret_values import encrypt
from harness.stack_files import shut_down

DOCKERFILE = """
FROM {base} AS pages
RUN --mount=type=secret,id=KEY test -s /run/secrets/KEY
COPY index.html /out/
FROM {base}
COPY --from=pages /out /www
VOLUME /data
CMD ["httpd", "-f", "-p", "8000", "-h", "/www"]
"""
TEMPLATE = {
    "template": True,
    "source": {"repo": "api", "ref": "main", "path": "."},
    "build": {"secrets": ["KEY"]},
    "links": {"billing": "billing/api"},
    "services": {"web": {"type": "web", "dockerfile": "Dockerfile", "port": 8000}},
}


def test_a_preview_a_promotion_and_a_reboot_keep_each_environment_apart(
        shared_gitea, gitea, registry, scratch, make_paddock):
    api = Gitea(shared_gitea, application(scratch, "api"), scratch)
    base = registry.push("base:1", images.busybox())
    api.repo.merge({"Dockerfile": DOCKERFILE.format(base=base)})
    tag(api.repo, "v1")
    host = make_paddock(**gitea.host_file(), repos={"api": api.url}).start()
    production = {"extends": "base", "source": {"ref": "v1"},
                  "secrets": {"KEY": encrypt(host, "live-7c1e90ab", "production")}}
    host.apply({
        "stacks/base.yaml": TEMPLATE,
        "stacks/billing.yaml": {
            "services": {"api": web("bills", 7000, allow=["production", "staging"])}},
        "stacks/production.yaml": production,
        "stacks/staging.yaml": {
            "extends": "base",
            "secrets": {"KEY": encrypt(host, "test-52d8f3c4", "staging")},
            "children": {"max": 2, "state": True, "secrets": ["KEY"], "defaults": {"secrets": {
                "KEY": encrypt(host, "kids-0b6a4e17", "staging", "KEY", "--children")}}}}})

    def seen(stack):
        inside = "echo $KEY; cat /data/orders; wget -qO- http://billing:7000; true"
        return [host.get(stack, "web"), *host.shell(stack, inside, service="web").split()]

    host.shell("staging", "echo orders >/data/orders", service="web")
    number = api.open("two", {"index.html": "two"})
    host.sync()
    assert seen("pr-api-1-staging") == ["two", "kids-0b6a4e17", "orders"]

    api.merge(number)
    host.sync()
    assert seen("staging") == ["two", "test-52d8f3c4", "orders", "bills"]
    assert seen("production") == ["one", "live-7c1e90ab", "bills"]

    tag(api.repo, "v2")
    host.apply({"stacks/production.yaml": {**production, "source": {"ref": "v2"}}})
    shut_down(host)
    host.start().sync()
    assert seen("production") == ["two", "live-7c1e90ab", "bills"]
    assert seen("staging") == ["two", "test-52d8f3c4", "orders", "bills"]
    assert "7c1e90ab" not in host.repo.remote_git("log", "--all", "-p") + host.log()
