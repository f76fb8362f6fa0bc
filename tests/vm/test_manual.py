"""docs/install.md, typed by someone who is not root."""
import re
import shlex

from server import PROJECT


def test_the_page_leads_to_a_private_preview(server):
    page = (PROJECT / "docs/install.md").read_text()
    steps = page[page.index("## A first stack"):page.index("## From here")]
    script = "".join(re.findall(r"^```sh\n(.*?)^```", steps, re.MULTILINE | re.DOTALL))
    promised = re.findall(r"^curl .*# (.*)", script, re.MULTILINE)
    assert len(set(promised)) > 1

    server.run("useradd -m -d /srv/new -s /bin/bash new\n"
               "echo 'new ALL=NOPASSWD: ALL' >/etc/sudoers.d/new")
    try:
        shown = server.run(f"runuser -l new -c {shlex.quote('set -eo pipefail; ' + script)} 2>&1")
        print(shown)
        assert re.findall("<h1>(.*)</h1>", shown) == promised
        assert re.search(r"^HTTP/\S+ 401", shown, re.MULTILINE)
        assert "https://paddock.localhost/sign-in#link=" in shown
        assert "<title>Paddock</title>" in server.run(
            "curl -fsS --retry 1 --retry-all-errors --cacert /srv/new/paddock-root.crt "
            "https://paddock.localhost/sign-in")
        assert list(server.stacks()) == ["hello", "pr-howdy-hello"]
        assert server.run("find /srv/new ! -user new") == ""
    finally:
        server.run("userdel -f new")
