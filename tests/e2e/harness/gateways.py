"""Declaring a gateway called `llm`, and calling it from inside a stack."""
KEY = "sk-live/4f9a+7c1e0b2d"
MASKED = "*" * len(KEY)

# Prints each file, environment and command line that holds the text on its standard input.
SEARCH = """
grep -rlsF --devices=skip -f - /run /etc /state /src /tmp "$HOME" /dev/shm \
    /proc/[0-9]*/environ /proc/[0-9]*/cmdline
true
"""


def llm(upstream, **keys):
    """The value of `gateways`."""
    return {"llm": {"url": f"{upstream.url}/v1", "header": "x-api-key", "secret": "LLM_KEY",
                    **keys}}


def set_key(paddock, stack, *options, value=KEY, status=0):
    return paddock.run("secret", "set", stack, "LLM_KEY", *options, input=value, status=status)


def curl(paddock, stack, *options, path="/x", **keys):
    script = 'path=$1; shift; exec curl -sS "$@" "$PADDOCK_GATEWAY_LLM$path"'
    return paddock.exec(stack, "sh", "-c", script, "sh", path, *options, **keys)


def call(paddock, stack, *options, path="/x"):
    """The status and the body."""
    body, status = curl(paddock, stack, "-w", "\n%{http_code}", *options,
                        path=path).stdout.rsplit("\n", 1)
    return int(status), body


def places_with(paddock, stack, text):
    return paddock.shell(stack, SEARCH, input=text).split()
