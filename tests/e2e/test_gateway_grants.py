"""Who has a gateway, with which secret, and for how many requests."""
import pathlib

import pytest
import yaml

from harness import idle, wait_until
from harness.aftermath import kill_host
from harness.gateways import KEY, call, llm, places_with, set_key
from harness.secret_values import encrypt
from harness.upstream import Upstream

CURL_CANNOT_CONNECT = 7


@pytest.fixture
def upstream(cleanup):
    return Upstream(cleanup)


@pytest.fixture
def paddock(make_paddock, upstream):
    return make_paddock(limits={"egress": [upstream.address]}).start()


def staging(for_children, **keys):
    children = {"gateways": for_children} if for_children else {"max": 5}
    return {"stacks/staging.yaml": {"services": {"api": idle()}, "children": children, **keys}}


def up(paddock, name, *options, **keys):
    return paddock.run("up", "--parent", "staging", "--name", name, *options, **keys)


def used(paddock, stack):
    return paddock.stack(stack)["gateways"][0]["requests"]


def key_sent_for(paddock, stack, upstream):
    assert call(paddock, stack) == (200, "ok")
    key, = upstream.last("x-api-key")
    return key


def is_closed(paddock, stack):
    return paddock.exec(stack, "curl", "-s", "http://127.0.0.1:64129/llm",
                        status=None).returncode == CURL_CANNOT_CONNECT


def test_nothing_refills_a_budget(paddock, upstream):
    set_key(paddock, "staging", "--children")
    paddock.apply(staging(llm(upstream, max_requests=5)))
    up(paddock, "kid")
    paddock.run("checkpoint", "kid", "early")
    assert call(paddock, "kid")[0] == 200
    paddock.run("fork", "kid", "--name", "twin")

    burst = 'for i in $(seq 12); do curl -so /dev/null -w "%{http_code}\\n" ' \
            '"$PADDOCK_GATEWAY_LLM" & done; wait'
    assert sorted(paddock.shell("kid", burst).split()) == ["200"] * 4 + ["429"] * 8
    assert "spent its budget of 5 requests" in call(paddock, "kid")[1]
    assert "5 of 5 requests used" in paddock.run("status", "kid").stdout
    assert used(paddock, "twin") == 1

    for command in [["restart", "kid"], ["restore", "kid", "early"], ["reset", "kid"]]:
        paddock.run(*command)
        assert call(paddock, "kid")[0] == 429
    kill_host(paddock)
    paddock.sync()
    assert call(paddock, "kid")[0] == 429
    assert len(upstream.requests) == 5

    paddock.apply(staging(llm(upstream, max_requests=6)))
    assert [call(paddock, "kid")[0] for _ in range(2)] == [200, 429]

    count = paddock.data / "stacks" / paddock.stack("twin")["incarnation"] / "gateway-counts/llm"
    count.write_text("")
    assert (call(paddock, "twin")[0], used(paddock, "twin")) == (503, None)


def test_the_main_branch_changes_and_withdraws_the_gateway_of_a_running_child(paddock, upstream):
    set_key(paddock, "staging", value="sk-parent")
    paddock.apply(staging(llm(upstream), gateways=llm(upstream)))
    said = up(paddock, "kid", status=1)
    assert "'paddock secret set staging LLM_KEY --children' gives it" in said.stdout + said.stderr
    assert "one line" in set_key(paddock, "staging", "--children", value="a\nb", status=1).stderr
    set_key(paddock, "staging", "--children")
    paddock.wait_for_phase("kid", "ready")
    assert key_sent_for(paddock, "staging", upstream) == "sk-parent"
    assert key_sent_for(paddock, "kid", upstream) == KEY
    before = paddock.pids("kid")

    set_key(paddock, "staging", "--children", value="sk-second")
    assert key_sent_for(paddock, "kid", upstream) == "sk-second"

    # A paused stack takes no update, so only the restriction can have changed it.
    paddock.run("pause", "kid")
    line = encrypt(paddock, "sk-third", "staging", "LLM_KEY", "--children")
    paddock.apply(staging(llm(upstream, **line)), status=None)
    assert key_sent_for(paddock, "kid", upstream) == "sk-third"
    assert "LLM_KEY" in paddock.run("secret", "list").stdout
    assert is_closed(paddock, "staging")

    for_parent = encrypt(paddock, "sk-fourth", "staging", "LLM_KEY")
    paddock.apply(staging(llm(upstream, **for_parent)), status=None)
    assert call(paddock, "kid")[0] == 503
    assert paddock.pids("kid") == before

    paddock.apply(staging(None), status=None)
    assert is_closed(paddock, "kid")
    assert paddock.traces_of("sk-third") == []


def test_a_gateway_needs_neither_the_reconciler_nor_the_hosts_file(paddock, upstream):
    set_key(paddock, "shop")
    caller = 'until [ -e /state/go ]; do sleep 0.05; done; curl -s "$PADDOCK_GATEWAY_LLM"; sleep 1d'
    paddock.declare("shop", {"api": {"command": caller}}, gateways=llm(upstream))
    pathlib.Path(paddock.config["secrets_dir"], "shop/LLM_KEY").unlink()
    kill_host(paddock)
    paddock.sync()
    state = paddock.data / "stacks" / paddock.stack("shop")["incarnation"] / "disk/state"

    paddock.stop()
    paddock.host.run("touch", state / "go")

    wait_until(lambda: upstream.requests, "the service has called")
    assert upstream.last("x-api-key") == [KEY]
    assert len(paddock.traces_of(KEY)) == 1


def test_a_request_or_a_branch_cannot_define_a_gateway(paddock, upstream, repo):
    set_key(paddock, "staging", "--children")
    paddock.apply(staging(llm(upstream)))
    wider = llm(upstream, url=upstream.url)
    for keys, reason in [({"gateways": wider}, "'gateways.llm' does not apply"),
                         ({"secrets": {"LLM_KEY": "host"}}, "allows none"),
                         ({"build": {"command": "env", "secrets": ["LLM_KEY"]}}, "not declare"),
                         ({"services": {"api": idle(port=64129)}}, "which the gateways have")]:
        assert reason in up(paddock, "kid", "-", input=yaml.dump(keys), status=1).stderr

    repo.git("checkout", "-qb", "preview/change")
    repo.commit(staging(wider, gateways=wider))
    repo.git("push", "-q", "origin", "preview/change")
    paddock.sync()

    preview, = set(paddock.stacks()) - {"staging"}
    assert key_sent_for(paddock, preview, upstream) == KEY
    assert upstream.requests[-1].target == "/v1/x"
    assert places_with(paddock, preview, KEY) == []

    paddock.configure(limits={"egress": []})
    paddock.restart()
    assert "the host allows none" in paddock.sync(status=1).stderr
    wait_until(lambda: is_closed(paddock, preview), "the host's limits have closed it")


def test_a_pull_request_is_told_of_a_gateway_only_if_its_preview_lacks_it(
        make_paddock, github, upstream):
    paddock = make_paddock(**github.host_file(), limits={"egress": [upstream.address]}).start()
    for options in [[], ["--children"]]:
        set_key(paddock, "staging", *options)
    paddock.apply(staging(llm(upstream), gateways=llm(upstream)))
    site = {"command": "python3 -m http.server 64129", "port": 64129, "publish": True}
    number = github.open("change", {
        **staging(llm(upstream), gateways=llm(upstream), env={"A": "changed"}),
        "stacks/kid.yaml": {"parent": "staging", "services": {"site": site}}})

    paddock.sync()

    assert key_sent_for(paddock, f"pr-{number}-staging", upstream) == KEY
    assert "Directory listing" in paddock.get(f"pr-{number}-kid", "site")
    assert paddock.stack(f"pr-{number}-kid")["gateways"] == []
    comment = github.wait_for_comment(number, "which the gateways have")
    assert "does not apply" not in comment["body"]


GATEWAY = {"url": "https://api.example.com", "header": "x-api-key", "secret": "LLM_KEY"}
MISTAKES = [
    ({"url": "api.example.com"}, {}, "must start with https://"),
    ({"url": "https://me:hunter2@example.com"}, {}, "cannot have a login"),
    ({"url": "https://example.com/?key=hunter2"}, {}, "a query"),
    ({"url": "https://*.example.com"}, {}, "no valid host"),
    ({"url": "https://example.com/a/../b"}, {}, "its path has '..'"),
    ({"header": "Authorization: hunter2"}, {}, "not the name of a header"),
    ({"header": "Host"}, {}, "'host' cannot carry a secret"),
    ({"prefix": "a\r\nb: "}, {}, "printable ASCII"),
    ({"secret": "sk-hunter2"}, {}, "not the name of a secret"),
    ({"age": "hunter2"}, {}, "'age' in gateway 'llm'"),
    ({"max_requests": 0}, {}, "a number from 1"),
    ({}, {"gateways": {"llm": {"url": "https://example.com"}}}, "needs 'header'"),
    ({}, {"secrets": {"LLM_KEY": "host"}}, "but 'secrets' lets it in"),
    ({}, {"children": {"gateways": {"a": GATEWAY}, "secrets": ["LLM_KEY"]}},
     "but 'children.secrets' lets it in"),
    ({}, {"env": {"A": "${PADDOCK_GATEWAY_LMM}"}}, "there is no such gateway"),
    ({}, {"services": {"api": idle(port=64129)}}, "which the gateways have"),
    ({}, {"secrets": {"A": "request"}}, "must be one of"),
]


def test_a_mistake_in_a_gateway_is_named_without_quoting_a_key(make_paddock, repo):
    repo.write({f"stacks/s{number}.yaml": {"services": {"api": idle()},
                                           "gateways": {"llm": {**GATEWAY, **own}}, **keys}
                for number, (own, keys, _) in enumerate(MISTAKES)})

    said = make_paddock().run("validate", status=1).stderr

    errors = said.split("error: ")
    for number, (_, _, reason) in enumerate(MISTAKES):
        assert any(reason in error and f"/s{number}.yaml:" in error for error in errors), reason
    assert "hunter2" not in said
