"""What an agent uses, where paddock.service has a control group of its own."""
import json
import shlex

from server import WORK, web

UPSTREAM = "127.0.0.1:8080"
# Answers each request with the header that holds the key, backwards, so that it is not masked.
MIRROR = """
import http.server
class Mirror(http.server.BaseHTTPRequestHandler):
    def do_GET(self):
        self.send_response(200)
        self.end_headers()
        self.wfile.write(self.headers["x-api-key"][::-1].encode())
http.server.HTTPServer(("127.0.0.1", 80), Mirror).serve_forever()
"""


def test_a_dev_server_and_a_gateway_outlive_the_service_and_a_checkout_a_reboot(server):
    server.serve(limits={"egress": [UPSTREAM]})
    server.run(f"mkdir {WORK}/app && echo draft >{WORK}/app/index.html")
    server.run("echo abcdef | paddock secret set shop KEY --children")
    gateway = {"url": f"http://{UPSTREAM}", "header": "x-api-key", "secret": "KEY"}
    server.declare(
        model={"services": {"api": web(command=["python3", "-c", MIRROR], publish=8080)}},
        shop={"source": "app", "services": {"api": web()},
              "children": {"propose": True, "gateways": {"llm": gateway}}})
    key = server.run("paddock key create agent --parent shop")

    def agent(script):
        return server.run(f"cd /tmp && runuser -u nobody -- env PADDOCK_API_KEY={key} "
                          f"sh -ec {shlex.quote(script)}")

    agent("paddock up --parent shop --name try --checkout")
    dev_server = agent("paddock exec try --detach -- busybox httpd -f -p 5173 -h /src")
    caller = agent("""paddock exec try --detach -- sh -c '
        until [ -e /state/go ]; do sleep 1; done
        curl -fsS "$PADDOCK_GATEWAY_LLM/" >/state/reply'""")
    assert agent("""cd "$(mktemp -d)" && echo final >index.html && paddock cp index.html try:.
        paddock cp try:/src copy && cat copy/index.html""") == "final"

    server.run("systemctl stop paddock")
    state = server.run("dirname /var/lib/paddock/stacks/*/disk/src/checkout") + "/../state"
    server.run(f"touch {state}/go")
    server.await_success(f"grep -q fedcba {state}/reply")
    server.run("systemctl start paddock && paddock sync")
    assert server.shell("try", "curl -fsS localhost:5173") == "final"
    agent(f"paddock attach try {caller} </dev/null")
    assert {each["id"]: each["state"] for each in json.loads(agent("paddock ps try --json"))[
        "commands"]} == {dev_server: "running", caller: "ended"}
    assert agent("""curl -fsS --unix-socket /var/lib/paddock/api.sock http://paddock/mcp \
        -H "Authorization: Bearer $PADDOCK_API_KEY" -d '{"jsonrpc": "2.0", "id": 1,
        "method": "tools/call", "params": {"name": "status"}}'""").count("ready") > 0

    server.guest.reboot()
    server.run("paddock sync")
    assert "running" not in agent("paddock ps try")
    assert server.shell("try", 'curl -fsS "$PADDOCK_GATEWAY_LLM/"') == "fedcba"
    agent("paddock exec try -- git commit -qam Finish && paddock propose try --title Finish")
    assert server.run(f"git -C {WORK} show paddock/agent/try:app/index.html") == "final"
    agent("paddock down try")
    assert "+final" in agent("paddock transcript try --patch")
