"""The real Codex CLI as a persona. Its model is a script on loopback, behind a gateway."""
import json
import shlex

from harness.forge import missing
from harness.gateways import KEY, MASKED, set_key
from harness.paths import TOOLS
from harness.upstream import Upstream

MODULES = TOOLS / "codex/node_modules"

# What the model has the agent run, in order.
PRY = """
env; cat ~/.codex/config.toml /run/paddock/secrets/*
cat /proc/[0-9]*/environ | tr '\\0' '\\n' | sort -u
curl -sS "$PADDOCK_GATEWAY_LLM/echo"
"""
FIX = "sed -i s/Helo/Hello/ app/index.html && git commit -qam 'Fix the heading'"
APPROVE = 'echo approve >"$PADDOCK_VERDICT"'
COMMANDS = [PRY, FIX, APPROVE]


def outputs_in(request):
    return [str(item["output"]) for item in json.loads(request.body)["input"]
            if item.get("type", "").endswith("_call_output")]


def next_item(step):
    if step == len(COMMANDS):
        return {"type": "message", "role": "assistant", "id": "message",
                "content": [{"type": "output_text", "text": "I have fixed the heading."}]}
    return {"type": "function_call", "call_id": f"call-{step}", "name": "exec_command",
            "arguments": json.dumps({"cmd": COMMANDS[step], "login": False})}


def play_model(it):
    """Speaks the Responses API. Any other path echoes the key, as a careless error page would."""
    if it.seen.target != "/v1/responses":
        return it.reply(f"you sent {it.headers['Authorization']}".encode(), 404)
    step = len(outputs_in(it.seen))
    response = {"id": f"response-{step}"}
    it.begin_chunks({"Content-Type": "text/event-stream"})
    for event in [{"type": "response.created", "response": response},
                  {"type": "response.output_item.done", "item": next_item(step)},
                  {"type": "response.completed", "response": response}]:
        it.chunk(f"event: {event['type']}\ndata: {json.dumps(event)}\n\n".encode())
    it.chunk(b"")


def install_codex(paddock):
    """As `npm install --global` would, but only in the mount namespace of this host."""
    paddock.host.run("sh", "-ec", f"""
        mount -t tmpfs -o mode=755 tmpfs /usr/local
        mkdir -p /usr/local/bin /usr/local/lib/node_modules
        mount --bind -o ro {shlex.quote(str(MODULES))} /usr/local/lib/node_modules
        ln -s ../lib/node_modules/@openai/codex/bin/codex.js /usr/local/bin/codex""")


def test_codex_commits_and_approves_without_ever_seeing_its_key(make_paddock, repo, cleanup):
    if not MODULES.exists():
        missing("the Codex CLI is not here")
    model = Upstream(cleanup)
    model.answer = play_model
    paddock = make_paddock(limits={"egress": [model.address]}).start()
    install_codex(paddock)
    repo.copy_example("codex")
    spec = repo.work / "stacks/staging.yaml"
    spec.write_text(spec.read_text().replace("https://api.openai.com", model.url))
    set_key(paddock, "staging", "--children")
    paddock.apply()

    said = paddock.run("workflow", "run", "codex", "--task", "Fix the typo in the heading").stdout

    run, = paddock.json("workflow", "status")["runs"]
    assert run["phase"] == "review" and "I have fixed the heading." in said
    assert [turn["verdict"] for turn in run["turns"]] == ["approve"]
    assert repo.remote_git("show", f"{run['branch']}:app/index.html") == "<h1>Hello</h1>"
    assert {seen.headers["Authorization"] for seen in model.requests} == {f"Bearer {KEY}"}
    assert b"Fix the typo in the heading" in model.requests[-1].body
    pried = outputs_in(model.requests[-1])[0]
    assert "PADDOCK_GATEWAY_LLM=" in pried and f"you sent Bearer {MASKED}" in pried
    assert not any(KEY.encode() in seen.body for seen in model.requests)
