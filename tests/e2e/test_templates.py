"""Stacks that share a template."""
from harness import idle, wait_until, web

BASE, STAGING, PRODUCTION = (f"stacks/{name}.yaml" for name in ("base", "staging", "production"))


def base(text="base", **keys):
    return {"template": True, "services": {"api": web(text)}, **keys}


def says(text):
    return {"extends": "base", "services": {"api": {"env": {"TEXT": text}}}}


def errors(paddock):
    return [(error["file"], error["message"]) for error in paddock.status()["errors"]]


def propose(paddock, files):
    paddock.repo.git("switch", "-q", "-c", "preview/x")
    paddock.repo.merge(files)
    paddock.repo.git("switch", "-q", "main")
    paddock.sync()


def test_moving_to_a_template_restarts_nothing_and_a_typo_there_removes_nothing(paddock):
    paddock.apply({STAGING: {"services": {"api": web("base")}},
                   PRODUCTION: {"services": {"api": web("live")}}})
    trail, pids = len(paddock.audit("staging")), paddock.pids("production")

    paddock.apply({BASE: base(), STAGING: {"extends": "base"}, PRODUCTION: says("live")})
    assert sorted(paddock.stacks()) == ["production", "staging"]
    assert len(paddock.audit("staging")) == trail

    paddock.apply({BASE: base("new", evn={})}, status=1)
    assert errors(paddock) == [(BASE, "unknown key 'evn' in the stack")]
    paddock.apply({BASE: None}, status=1)
    assert [file for file, _ in errors(paddock)] == [PRODUCTION, STAGING]
    assert paddock.get("staging", "api") == "base"

    paddock.apply({BASE: base("new")})
    assert [paddock.get(name, "api") for name in ("staging", "production")] == ["new", "live"]
    assert paddock.pids("production") == pids

    paddock.shell("staging", "echo kept >/state/rows")
    paddock.repo.commit({STAGING: None,
                         "stacks/test.yaml": {"extends": "base", "renamed_from": "staging"}})
    paddock.apply({"stacks/test.yaml": {"extends": "base"}})
    assert paddock.shell("test", "cat /state/rows") == "kept\n"


def test_a_pull_request_on_a_template_previews_the_stacks_that_it_changes(paddock):
    paddock.apply({BASE: base(children={}), STAGING: {"extends": "base"},
                   PRODUCTION: says("live")})
    propose(paddock, {BASE: base("proposed", children={})})
    assert sorted(paddock.stacks()) == ["pr-x-staging", "production", "staging"]
    assert paddock.get("pr-x-staging", "api") == "proposed"


def test_a_pull_request_on_the_source_of_a_template_gets_a_preview(paddock):
    paddock.apply({BASE: base(source="app"), "app/code": "one",
                   STAGING: {"extends": "base", "children": {}}})
    propose(paddock, {"app/code": "two"})
    assert paddock.shell("pr-x-staging", "cat /src/code") == "two"


def test_a_request_keeps_the_template_that_it_began_with_and_cannot_extend(paddock, scratch):
    paddock.apply({BASE: base("old", children={}), STAGING: {"extends": "base"}})
    paddock.run("up", "--parent", "staging", "--name", "mine")
    paddock.apply({BASE: base("new", children={"max": 7})})
    assert [paddock.get(name, "api") for name in ("staging", "mine")] == ["new", "old"]

    (scratch / "asked.yaml").write_text("parent: staging\nextends: base\n")
    refused = paddock.run("up", scratch / "asked.yaml", status=1)
    assert "'extends' in the stack works only in the repository's spec files" in refused.stderr


def test_an_invalid_template_still_withdraws_what_children_had(make_paddock):
    def template(egress, **keys):
        return {"template": True, "services": {"w": idle()}, "children": {"egress": egress}, **keys}

    def has_proxy():
        return paddock.run("exec", "kid", "--", "sh", "-c", 'echo "<$https_proxy>"',
                           status=None).stdout != "<>\n"

    granted = ["127.0.0.1:9"]
    paddock = make_paddock(limits={"egress": granted}).start()
    paddock.apply({BASE: template(granted), STAGING: {"extends": "base", "children": {"max": 2}},
                   "stacks/kid.yaml": {"parent": "staging", "egress": granted}})
    assert has_proxy()
    paddock.apply({BASE: template([], evn={})}, status=1)
    wait_until(lambda: not has_proxy(), "the child has lost its egress")


def test_validate_finds_the_template_of_one_file(paddock, repo):
    def validate(status):
        return paddock.run("validate", repo.work / STAGING, status=status)

    repo.write({BASE: base(children={}), STAGING: {"extends": "base"}, PRODUCTION: {"ttl": "?"}})
    valid = validate(0)
    assert "staging is valid" in valid.stdout and "no ceiling" in valid.stderr

    for mistake in ("evn: {}", "source: gone"):
        repo.write({BASE: f"template: true\nservices: {{w: {{command: run}}}}\n{mistake}\n"})
        said = validate(1).stderr
        assert said.count("error:") == 1 and f"{BASE}:3:1" in said
