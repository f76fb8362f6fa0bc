"""The console's views and actions, in Chromium.

With PADDOCK_SCREENSHOTS set to a directory, each view is also saved there: wide and narrow, light
and dark.
"""
import itertools
import os
import pathlib

import pytest
from selenium.webdriver import Keys

from harness import fetch, free_port, idle, processes, store, wait_until, web
from harness.browser import NARROW, RULES_OF_LOOKS, WIDE

SCREENSHOTS = os.environ.get("PADDOCK_SCREENSHOTS")
LOOKS = (list(itertools.product((NARROW, WIDE), ("dark", "light"))) if SCREENSHOTS
         else [(NARROW, "dark"), (WIDE, "light")])


@pytest.fixture
def host(make_paddock):
    host = make_paddock(listen=f"127.0.0.1:{free_port()}")
    host.origin = f"http://{host.config['listen']}"
    return host


@pytest.fixture
def console(host, make_browser):
    """A browser in which an administrator has signed in. Configure `host` before asking for it."""
    host.start()
    browser = make_browser()
    browser.visit(host.run("console").stdout.strip())
    browser.wait_for("No stacks yet")
    assert browser.url == f"{host.origin}/"
    return browser


def look(browser, name, text):
    """Waits until the view has loaded and shows the text, and checks it in each look."""
    browser.wait_for(text)
    browser.wait_for_script("!document.querySelector('[aria-busy]')")
    for size, scheme in LOOKS:
        browser.resize(size)
        browser.prefer(scheme)
        if SCREENSHOTS:
            browser.screenshot(pathlib.Path(SCREENSHOTS, f"{name}-{size[0]}-{scheme}.png"))
        rules = None if (size, scheme) == LOOKS[-1] else RULES_OF_LOOKS
        assert browser.faults(rules) == [], (name, size, scheme)


def wait_for_lines(browser, *lines):
    wait_until(lambda: browser.text(".log .text") == "\n".join(lines), f"the log is {lines}")


def shop(text="hello", **services):
    return {"capacity": {"memory": "512M", "tasks": 200}, "egress": ["api.example.com:443"],
            "secrets": {"KEY": "generate"}, "verify": {"sound": "true"},
            "children": {"state": True, "egress": ["api.example.com:443"]},
            "services": {
                "db": store(), "api": web(text, after=["migrate"]),
                "migrate": idle(type="job", after=["db"],
                                command=r"printf '\033[32mAdded\033[0m <i>carts</i> (1.5)\nok\n'"),
                "report": idle(type="cron", schedule="0 3 1 1 *", command="true"), **services}}


def test_each_view_says_that_it_is_empty_or_what_has_gone_wrong(host, console):
    look(console, "stacks-empty", "No stacks yet")
    for link, text in (("Plan", "Nothing to do"), ("Runs", "No runs yet")):
        console.click(link)
        look(console, f"{link.lower()}-empty", text)
    for name, path, text in (("trail-empty", "/trail?stack=none", "No entry matches"),
                             ("stack-missing", "/stacks/none", "There is no stack none"),
                             ("logs-empty", "/stacks/none/logs", "No logs yet"),
                             ("run-missing", "/runs/none", "Try again")):
        console.visit(host.origin + path)
        look(console, name, text)

    console.click("Stacks")
    host.apply({"stacks/bad.yaml": "servces: {}\n"}, status=1)
    console.wait_for("stacks/bad.yaml:1")
    host.stop()
    look(console, "offline", "What it shows may be out of date")
    host.start()
    console.wait_for("live", ".bar")

    # A second link is used in the same tab. Used again, it is refused, and the session goes on.
    link = host.run("console", "--role", "viewer").stdout.strip()
    console.visit(link)
    console.click("link:unix:root")
    look(console, "account", "Role viewer")
    console.visit(link)
    console.click("Go on with the session that you have")

    token = console.run("return localStorage['paddock.token']")
    console.click("link:unix:root")
    console.click("Sign out")
    look(console, "sign-in", "sudo paddock console")
    assert host.http("/v1/session", headers={"Authorization": f"Bearer {token}"}).status == 401


def test_stacks_are_found_read_and_acted_on(host, console, repo):
    host.apply({"stacks/shop.yaml": shop()})
    host.run("up", "--parent", "shop", "--name", "try")
    host.run("fork", "try", "--name", "twin")
    repo.git("switch", "-q", "-c", "preview/carts")
    repo.commit({"stacks/shop.yaml": shop(
        seed=idle(type="job", command="echo 'relation \"carts\" does not exist'; exit 3"))})
    repo.git("push", "-q", "origin", "preview/carts")
    repo.git("switch", "-q", "main")
    host.sync(status=1)
    look(console, "stacks", "pr-carts-shop")
    assert console.text(".stacks tbody th").split() == ["shop", "pr-carts-shop", "try", "twin"]

    # By keyboard alone. The search is in the URL, and lasts through live changes.
    console.press("/", "twi")
    console.wait_for_script("document.querySelectorAll('.stacks tbody tr').length === 2")
    host.run("restart", "twin")
    assert console.focused() == "Search stacks" and console.url.endswith("/?q=twi")
    wait_until(lambda: console.press(Keys.TAB) or console.focused() == "twin", "Tab reaches it")
    console.press(Keys.ENTER)
    console.wait_for("fork of try")
    assert console.focused() == "twin" and console.url == f"{host.origin}/stacks/twin"

    # What loses data asks first, and Escape is a no.
    console.click("Take down")
    look(console, "confirmation", "Take down twin?")
    console.press(Keys.ESCAPE)
    console.click("Renew")
    console.wait_for("Renew twin Done.")
    console.click("Take down")
    console.click("Take down twin")
    console.wait_for("There is no stack twin")

    console.visit(f"{host.origin}/stacks/try")
    host.shell("try", "touch /state/own")
    console.click("Reset")
    console.click("Reset try")
    console.wait_for("Reset try Done.")
    assert "own" not in host.shell("try", "ls /state")

    console.visit(f"{host.origin}/stacks/pr-carts-shop")
    look(console, "stack-failed", 'relation "carts" does not exist')

    console.visit(f"{host.origin}/stacks/shop")
    look(console, "stack", "of 512 MiB")
    assert [row.split()[0] for row in console.text(".services tbody th").splitlines()] == [
        "db", "report", "migrate", "api"]
    assert "api.example.com:443" in console.text("[aria-label=Grants]")
    console.click("Pause")
    console.wait_for("paused", ".title")
    assert console.focused() == "Resume"
    console.press(Keys.ENTER)
    console.wait_for("Resume shop Done.")

    # Logs follow, are searched literally, and stay text.
    console.click("Logs")
    look(console, "logs", "Added <i>carts</i> (1.5)")
    console.fill("Search the logs", "CARTS</I> (1.")
    console.wait_for("carts</i> (1.", "mark")
    prints = idle(type="job", command="echo 'more carts</i> (1.'; echo 'carts</i> (1x'")
    host.apply({"stacks/shop.yaml": shop(note=prints)}, status=None)
    host.wait_for_log("shop", "(1x")
    wait_for_lines(console, "Added <i>carts</i> (1.5)", "more carts</i> (1.")

    # A lasting stack's name must be typed.
    console.click("Checkpoints")
    look(console, "checkpoints-empty", "No checkpoints")
    console.click("Checkpoint")
    console.fill("Name", "good\n")
    console.wait_for("Checkpoint shop as good Done.")
    look(console, "checkpoints", "Restore")
    host.shell("shop", "touch /state/later")
    console.click("Restore good")
    console.fill("Type shop to confirm", "sho\n")
    assert console.text("dialog h2") == "Restore shop?"
    console.fill("Type shop to confirm", "shop\n")
    console.wait_for("Restore shop to good Done.")
    assert "later" not in host.shell("shop", "ls /state")

    console.visit(f"{host.origin}/stacks/shop/history")
    look(console, "history", "restore shop ok by link:unix:root")
    console.click("Transcript")
    look(console, "transcript", "$ sh -c 'touch /state/later'")
    console.click("Trail")
    console.click("Verify the whole trail")
    look(console, "trail", "are signed by this host")


def test_a_page_stays_true_while_its_stack_fails_or_is_replaced(host, console):
    host.declare("shop", {"w": idle()}, children={"max": 1})

    def request(script):
        spec = {"parent": "shop", "services": {"w": idle(command=f"{script}; exec sleep 1d")}}
        host.repo.write({"try.yaml": spec})
        host.run("up", "try.yaml", "--name", "try")

    # Logs skip ahead in a flood, and start anew with another stack of the name.
    request("echo first; until [ -e /state/go ]; do sleep 0.05; done; seq 2500")
    console.visit(f"{host.origin}/stacks/try/logs")
    console.wait_for("first", ".log")
    console.click("Stop following")
    host.shell("try", "touch /state/go")
    host.wait_for_log("try", "2500")
    console.click("Follow")
    console.wait_for("2500", ".log .line:last-child")
    assert "The last" in console.text(".toolbar")

    # A question is about the stack that was on the page.
    console.click("Take down")
    host.run("down", "try")
    request("echo 'Été'; echo other")
    console.click("Take down try")
    console.wait_for("The stack try that you saw has ended, so nothing was done")
    assert host.phase("try") == "ready"
    wait_for_lines(console, "Été", "other")
    console.fill("Search the logs", "éTÉ")
    console.wait_for("Été", "mark")

    # The job that has failed is not in the release to which the stack has gone back.
    adds = idle(type="job", command="echo 'no such table'; exit 4")
    host.declare("shop", {"w": idle(), "migrate": adds}, children={"max": 1}, status=1)
    console.click("Stacks")
    console.click("shop")
    console.wait_for("rolled back", ".cause")
    console.wait_for("no such table", ".cause")

    def git(*arguments):
        return processes.run(["git", "-C", host.data / "repo.git", "-c", "user.name=stranger",
                              "-c", "user.email=stranger@example.test", *arguments]).stdout.strip()

    ref = f"refs/heads/{host.audit_branch}"
    tip = git("rev-parse", ref)
    git("update-ref", ref, git("commit-tree", "-p", tip, "-m", "Unsigned", f"{tip}:"))
    console.click("Trail")
    look(console, "trail-unsigned", "bad signature")
    git("update-ref", ref, tip)


def test_a_held_removal_is_confirmed_and_a_run_is_read(host, console, repo):
    repo.copy_example("sdlc")
    others = {f"stacks/{name}.yaml": {"services": {"w": idle()}} for name in ("blog", "wiki")}
    host.apply(others)
    run = host.json("workflow", "run", "sdlc", "--task", "Make the total count <b>quantities</b>")
    console.click("Runs")
    look(console, "runs", "merged")
    console.click("Make the total count <b>quantities</b>")
    look(console, "run", "developer")
    assert console.url.endswith(f"/runs/{run['id']}")
    assert all(turn["note"].split()[0] in console.text(".planned") for turn in run["turns"])
    console.click("1 commit")
    look(console, "run-changes", "app/shop.py")
    assert "quantity" in console.text(".added")
    console.click("Transcript")
    look(console, "run-transcript", "persona: qa")

    repo.git("pull", "-q", "origin", "main")
    host.apply(dict.fromkeys(others), status=1)
    console.click("Plan 2 held")
    look(console, "plan", "Held until someone confirms")
    console.click("Confirm the removal of blog")
    console.fill("Type blog to confirm", "blog\n")
    console.wait_for("Remove blog Done.")
    assert {stack["name"]: stack["phase"] for stack in host.json("status", status=None)["stacks"]
            } == {"staging": "ready", "wiki": "held"}


def test_of_a_thousand_stacks_only_a_page_is_drawn_and_all_are_searched(host, make_browser, repo):
    host.configure(limits={"max": 1})
    repo.merge({f"stacks/s{number}.yaml": {"services": {"w": idle()}} for number in range(1000)})
    host.start()
    browser = make_browser()
    browser.visit(host.run("console").stdout.strip())
    browser.wait_for("100 of 1,000 rows")
    browser.fill("Search stacks", "s987")
    browser.wait_for_script("document.querySelectorAll('.stacks tbody tr').length === 1")
    assert browser.text(".stacks tbody th") == "s987"

    browser.click("Trail")
    browser.click("Show older entries")
    commits = browser.wait_for_script("""(found => found.length >= 100 && found)(
        [...document.querySelectorAll(".proof > :last-child code")].map((each) => each.title))""")
    assert " ".join(commits) in " ".join(
        entry["commit"] for entry in host.json("audit", "log"))


def test_other_origins_and_injected_markup_get_nowhere(host, console):
    host.declare("shop", {"api": web("<title>Shop</title>")})
    page = fetch(host.origin, "/stacks/shop")
    assert "default-src 'none'" in page.headers["Content-Security-Policy"]
    assert fetch(host.origin, "/console/base/types.d.ts").status == 401
    assert console.run("try { document.body.innerHTML = '<b>' } catch (e) { return e.name }"
                       ) == "TypeError"
    assert console.run("return performance.getEntriesByType('resource')"
                       ".filter((each) => !each.name.startsWith(location.origin))") == []

    # A stack on another port of the same host is the same site. It has the link, and still fails.
    code = host.run("console").stdout.strip().partition("#link=")[2]
    console.visit(host.url("shop", "api"))
    assert console.run("return [document.cookie, localStorage.length]") == ["", 0]
    console.run("return fetch(arguments[0], {method: 'POST', mode: 'no-cors', body: arguments[1]})",
                f"{host.origin}/v1/sessions", f'{{"link": "{code}"}}')
    assert fetch(host.origin, "/v1/sessions", "POST", {"link": code}).status == 200
