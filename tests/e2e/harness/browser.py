"""Debian's Chromium, without a window, driven through its ChromeDriver.

Every name below `.test` is loopback, and no other name resolves, so it can reach no other machine.
"""
import contextlib
import os
import shutil
import subprocess

from selenium import webdriver
from selenium.common.exceptions import (ElementClickInterceptedException, JavascriptException,
                                        StaleElementReferenceException, TimeoutException)

from . import processes
from .forge import missing
from .paths import TOOLS
from .waiting import PATIENCE_S, wait_until
from .web import accepts, free_port

ARGUMENTS = [
    "--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--no-proxy-server",
    "--disable-background-networking", "--disable-component-update", "--disable-sync",
    "--disable-crash-reporter", "--disable-dev-shm-usage", "--hide-scrollbars",
    "--force-prefers-reduced-motion", "--disable-extensions",
    # It would load these pages of its own in advance, which doubles the cost of its start.
    "--disable-features=WebUIOmniboxPopup,WebUIOmniboxAimPopup,PreloadTopChromeWebUI,"
    "SpareRendererForSitePerProcess",
    "--host-resolver-rules=MAP *.test 127.0.0.1, MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
    # Chromium does not start as root with its sandbox.
    *(["--no-sandbox"] if os.geteuid() == 0 else []),
]
WIDE, NARROW = (1280, 800), (390, 844)
AXE = TOOLS / "web/node_modules/axe-core/axe.min.js"

# What a person can use, by the name that a screen reader gives it. An open dialog hides the rest.
FIND_CONTROL = """
const scope = document.querySelector("dialog[open]") ?? document;
const name = (each) => (each.ariaLabel ?? each.labels?.[0]?.innerText ?? each.innerText).trim();
return [...scope.querySelectorAll("a, button, input, select")]
    .find((each) => each.checkVisibility() && name(each).replace(/\\s+/g, " ") === arguments[0]);
"""
RUN_AXE = """
const { violations } = await axe.run({ resultTypes: ["violations"], preload: false,
                                       ...(arguments[0] && { runOnly: arguments[0] }) });
return violations.flatMap(
    ({ id, impact, nodes }) => nodes.map((node) => `${impact} ${id}: ${node.html}`));
"""
# The rules of axe-core whose verdict depends on the size of the window or on the colours.
RULES_OF_LOOKS = ["color-contrast", "link-in-text-block", "scrollable-region-focusable"]
# While one page gives way to the next, it can be asked nothing.
LEAVING = (JavascriptException, StaleElementReferenceException, TimeoutException)


def _trust(home, certificates):
    store = f"sql:{home}/.pki/nssdb"
    (home / ".pki/nssdb").mkdir(parents=True)
    processes.run(["certutil", "-d", store, "-N", "--empty-password"])
    for certificate in certificates:
        processes.run(["certutil", "-d", store, "-A", "-t", "C,,", "-n", certificate,
                       "-i", certificate])


@contextlib.contextmanager
def running_browser(home, trusts=()):
    """`trusts` are the files of the authorities whose certificates it accepts."""
    _trust(home, trusts)
    port = free_port()
    options = webdriver.ChromeOptions()
    options.binary_location = shutil.which("chromium")
    options.set_capability("goog:loggingPrefs", {"browser": "SEVERE"})
    for argument in (*ARGUMENTS, f"--user-data-dir={home}/profile"):
        options.add_argument(argument)
    env = {"HOME": str(home), "TMPDIR": str(home), "PATH": "/usr/bin:/bin", "TZ": "UTC"}
    with processes.running(["chromedriver", f"--port={port}"], env=env, stdout=subprocess.DEVNULL):
        wait_until(lambda: accepts(port), "ChromeDriver listens")
        options.ignore_local_proxy_environment_variables()
        with webdriver.Remote(f"http://127.0.0.1:{port}", options=options) as driver:
            driver.set_script_timeout(PATIENCE_S)
            yield Browser(driver)
    wait_until(lambda: not processes.mentioning(str(home)), "Chromium has ended")


class Browser:
    def __init__(self, driver):
        self.driver = driver
        driver.command_executor._commands["cdp"] = ("POST", "/session/$sessionId/goog/cdp/execute")
        self.resize(WIDE)

    def _cdp(self, command, **params):
        return self.driver.execute("cdp", {"cmd": command, "params": params})["value"]

    def _until(self, condition, what):
        def tried():
            with contextlib.suppress(*LEAVING, ElementClickInterceptedException):
                return condition()

        try:
            return wait_until(tried, what)
        except AssertionError as failure:
            raise AssertionError(f"{failure}; {self.url} shows:\n{self.text()}\n"
                                 f"{self.driver.get_log('browser')}") from None

    @property
    def url(self):
        return self.driver.current_url

    def visit(self, url):
        self.driver.get(url)

    def run(self, script, *arguments):
        """Gives what the script returns, after waiting for it if that is a promise."""
        return self.driver.execute_script(script, *arguments)

    def text(self, selector="body"):
        """What the matching elements show, each on one line."""
        return "\n".join(" ".join(text.split()) for text in self.run(
            "return [...document.querySelectorAll(arguments[0])].map((each) => each.innerText)",
            selector))

    def wait_for(self, text, selector="body"):
        self._until(lambda: text in self.text(selector), f"{selector} shows {text!r}")

    def wait_for_script(self, script):
        return self._until(lambda: self.run(f"return {script}"), script)

    def control(self, name):
        """The link, button or field of that name, or None."""
        return self.run(FIND_CONTROL, name)

    def click(self, name):
        self._until(lambda: (found := self.control(name)) and not found.click(),
                    f"{name!r} can be clicked")

    def fill(self, name, text):
        """Types into a field, or picks from a list."""
        field = self._until(lambda: self.control(name), f"there is a field {name!r}")
        if field.tag_name == "input":
            self.run("arguments[0].select()", field)
        field.send_keys(text)

    def press(self, *keys):
        webdriver.ActionChains(self.driver).send_keys(*keys).perform()

    def focused(self):
        return self.driver.switch_to.active_element.accessible_name

    def forget(self, *origins):
        """Drops every cookie, and what the origins have stored, as if another person came."""
        self.visit("about:blank")
        self._cdp("Network.clearBrowserCookies")
        for origin in origins:
            self._cdp("Storage.clearDataForOrigin", origin=origin, storageTypes="all")

    def resize(self, size):
        self._cdp("Emulation.setDeviceMetricsOverride", width=size[0], height=size[1],
                  deviceScaleFactor=1, mobile=False)

    def prefer(self, scheme):
        """The system's setting: "light" or "dark"."""
        self._cdp("Emulation.setEmulatedMedia",
                  features=[{"name": "prefers-color-scheme", "value": scheme}])

    def faults(self, rules=None):
        """What axe-core finds, a page that is too wide, and the errors of scripts and policies."""
        if not AXE.exists():
            missing("axe-core is not here")
        if not self.run("return 'axe' in window"):
            self.run(AXE.read_text())
        too_wide = self.run("return document.documentElement.scrollWidth > innerWidth")
        return [*self.run(RUN_AXE, rules),
                *(["the page scrolls sideways"] if too_wide else []),
                *(entry["message"] for entry in self.driver.get_log("browser")
                  if entry["source"] != "network")]

    def screenshot(self, path):
        self.driver.save_screenshot(str(path))
