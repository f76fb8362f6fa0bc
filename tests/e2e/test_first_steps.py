"""docs/install.md on an embedded host. tests/vm/test_manual.py also types what needs a server."""
import pathlib
import re

import yaml

from harness import processes
from harness.paths import PROGRAM

PAGE = (pathlib.Path(__file__).parents[2] / "docs/install.md").read_text()


def between(text, start, end):
    return text[text.index(start):text.index(end)]


def test_the_page_leads_to_a_private_preview(make_paddock, front):
    steps = between(PAGE, "## A first stack", "## From here")
    script = "".join(re.findall(r"^```sh\n(.*?)^```", steps, re.MULTILINE | re.DOTALL))
    host_file = yaml.safe_load(between(script, "repo: ", "\nEND\n"))
    host_file["front"].update(front.host_file()["front"])
    paddock = make_paddock()
    paddock.configure(**{**host_file, "repo": f"{paddock.directory}/infra"})
    (paddock.directory / ".curlrc").write_text(f'connect-to = ":443::{front.https_port}"\n')

    def type_in(commands):
        env = {**paddock.env, "USER": "new", "PATH": f"{PROGRAM.parent}:{paddock.env['PATH']}"}
        commands = commands.replace("sudo ", "").replace("/var/lib/paddock", str(paddock.data))
        return processes.run(["bash", "-eo", "pipefail", "-c", f"exec 2>&1\n{commands}"],
                             env=env, cwd=paddock.directory).stdout

    type_in(between(script, "git init", "sudo apt-get"))
    paddock.start()
    shown = type_in("cd ~/infra\n" + script[script.index("sudo paddock sync"):])

    assert re.findall("<h1>(.*)</h1>", shown) == [
        "Hello from Paddock", "Hello from Paddock", "Howdy from Paddock"]
    assert re.search(r"^HTTP/2 401", shown, re.MULTILINE)
    assert "https://paddock.localhost/sign-in#link=" in shown
