"""`paddock logs --since --until --grep`, for root and for a key."""
import datetime
import json
import subprocess
import time

import pytest

from harness import processes, wait_until
from harness.api import Client, User
from harness.paths import BUILD
from harness.waiting import PATIENCE_S

SAYING = "touch /state/say; exec tail -n +1 -s 0.05 -f /state/say"


@pytest.fixture
def user(paddock):
    """Has the stack `mine`."""
    paddock.declare("staging", {"api": {"command": SAYING},
                                "counter": {"command": "seq 1500; exec sleep infinity",
                                            "replicas": 2}}, children={"max": 2})
    user = User(paddock, PADDOCK_API_KEY=paddock.key("agent", "--parent", "staging"))
    user.run("up", "--parent", "staging", "--name", "mine")
    wait_until(lambda: paddock.logs("mine").count("| 1500\n") == 2, "both have counted")
    return user


def lines(who, *arguments):
    return [json.loads(line)
            for line in who.run("logs", "mine", "--json", *arguments).stdout.splitlines()]


def texts(who, *arguments):
    return [line["text"] for line in lines(who, *arguments)]


def say(paddock, *words):
    """Returns the time of the last word, once that second is over."""
    paddock.shell("mine", f"printf '%s\\n' {' '.join(words)} >>/state/say")
    wait_until(lambda: words[-1] in texts(paddock, "api"), "it has been said")
    last = lines(paddock, "api")[-1]
    wait_until(lambda: int(time.time()) > last["time_us"] // 10**6, "the next second has begun")
    return last["time"]


def test_the_filters_combine_and_give_a_key_what_they_give_root(paddock, user):
    first = say(paddock, "error-1")
    second = say(paddock, "error-2")
    say(paddock, "error-3", "fine", "error-x")
    for who in (paddock, user):
        assert texts(who, "api", "--until", first) == ["error-1"]
        assert texts(who, "--since", second) == ["error-2", "error-3", "fine", "error-x"]
        assert texts(who, "--since", second, "--until", second) == ["error-2"]
        assert texts(who, "--until", second, "-n", "1") == ["error-2"]
        assert len(texts(who, "api", "--since", "1h", "--until", second[:10])) >= 2
        assert texts(who, "--until", "1h") == texts(who, "--since", "2999-01-01") == []
        assert texts(who, "--grep", r"^error-\d$", "-n", "2") == ["error-2", "error-3"]
        assert texts(who, "--grep", "err|fine", "--since", second, "-n", "9") == \
            ["error-2", "error-3", "fine", "error-x"]
        assert texts(who, "--grep", "err", "--until", second, "-n", "1") == ["error-2"]
        assert texts(who, "api", "--grep", "^1") == texts(who, "--grep", "no", "-n", "1") == []
        # That is several pages, and of both replicas.
        assert len(texts(who, "counter", "--grep", "^[[:digit:]]{3,}$", "--until", second)) == 2802

        for arguments, said in [
            ("--grep a(", "invalid regular expression 'a(': Unmatched ("),
            (r"--grep (a)\1", "back-references"),
            ("--grep " + "a" * 1001, "at most 1000 bytes"),
            ("--since yesterday", "'since' takes a time, not 'yesterday'"),
            ("--since 1h --until 2h", "is later than"),
        ]:
            assert said in who.run("logs", "mine", *arguments.split(), status=2).stderr
    root = Client(paddock.socket)
    assert len(root.get("/v1/stacks/mine/logs", since="1h", grep="fine")["lines"]) == 1
    assert "not both" in root.get("/v1/stacks/mine/logs", 400, since="1h", until_us=1)["error"]


def test_following_is_filtered_and_ends_at_until(paddock, user, spawn):
    say(paddock, "error-1", "error-2", "fine-1")
    followers = [spawn([user.program, "logs", "mine", "-f", "-n", "1", "--grep", "error"],
                       stdout=subprocess.PIPE, text=True, **options)
                 for options in (user.options, {"env": paddock.env})]
    for follower in followers:
        assert "error-2" in follower.stdout.readline()
    say(paddock, "fine-2", "error-3")
    for follower in followers:
        assert "error-3" in follower.stdout.readline()
    for who in (paddock, user):
        now = datetime.datetime.now(datetime.timezone.utc).strftime("%Y-%m-%dT%H:%M:%SZ")
        assert texts(who, "-f", "--until", now, "--grep", "fine") == ["fine-1", "fine-2"]


def test_a_keys_expensive_expression_runs_without_root_and_is_stopped(paddock, user, spawn):
    # The sanitizers end a process whose allocation fails.
    if BUILD.name != "sanitized":
        done = user.run("logs", "mine", "--grep", "((a{200}){200}){200}", status=2)
        assert "too much memory" in done.stderr
    paddock.shell("mine", "for _ in $(seq 20); do printf '%040000d\\n' 0; done >>/state/say")
    say(paddock, "done")
    search = spawn([user.program, "logs", "mine", "--grep", "(0|00)*0.{12}(0|00)*x"],
                   stderr=subprocess.PIPE, text=True, **user.options)
    wait_until(lambda: any(processes.status_field(pid, "Uid")[:1] == ["2000011"]
                           for pid in processes.children(paddock.daemon.pid)),
               "the search has given up root")
    assert "more than 5 s of processor time" in search.communicate(timeout=PATIENCE_S)[1]
    assert texts(user, "--grep", "done") == ["done"]
