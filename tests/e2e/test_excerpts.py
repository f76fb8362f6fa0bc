"""The lines under a failure are those of the attempt that failed, whenever they are shown."""
from harness import idle


def excerpt(done):
    return [line.split(" | ", 1)[1] for line in done.stderr.splitlines() if " | " in line]


def failing(text, **keys):
    return {"command": f"echo {text}; exit 3", "ready": {"command": ["false"]}, **keys}


def sync_failing(paddock, services):
    paddock.repo.merge({"stacks/shop.yaml": {"services": services}})
    return set(excerpt(paddock.sync(status=1)))


def test_an_excerpt_leaves_out_the_failure_before(paddock):
    for text in ("first", "second"):
        assert sync_failing(paddock, {"job": {"type": "job", "command": f"echo {text}; exit 3"}}
                            ) == {text}
    paddock.restart()
    assert excerpt(paddock.run("status", "shop")) == ["second"]
    assert excerpt(paddock.run("service", "start", "shop", "job", status=1)) == ["second"]


def test_an_excerpt_leaves_out_the_release_that_was_replaced_and_brought_back(paddock):
    chatty = "trap 'echo old-ends; exit' TERM; seq 30; while sleep 0.05; do echo old-runs; done"
    paddock.declare("shop", {"api": {"command": chatty}})
    assert sync_failing(paddock, {"api": failing("new")}) == {"new"}
    assert "rollback ok" in paddock.log().replace(" shop:", "")
    paddock.restart()
    assert set(excerpt(paddock.run("status", "shop"))) == {"new"}


def test_a_silent_failure_has_no_excerpt(paddock):
    paddock.declare("shop", {"api": idle(command="echo old; exec sleep infinity")})
    assert sync_failing(paddock, {"api": failing("", command="exit 3")}) == set()
