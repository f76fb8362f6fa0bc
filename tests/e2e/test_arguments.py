"""Variables with dots in their names, and variables in a command's arguments."""
from harness import images, processes


def test_a_name_with_dots_and_dashes_reaches_the_process(paddock):
    env = {"discovery.type": "single-node", "log-level": "low"}
    paddock.declare("shop", {
        "listed": {"command": ["sleep", "1d"]},
        "text": {"command": "env >/state/seen; exec sleep 1d",
                 "ready": {"command": "grep -q PATH /state/seen"}}}, env=env)
    wanted = {f"{name}={value}" for name, value in env.items()}
    assert wanted <= set(paddock.shell("shop", "cat /state/seen").splitlines())
    listed, = paddock.pids("shop")["listed"]
    assert wanted <= set(processes.read(listed, "environ").split("\0"))


def test_only_a_service_with_expand_has_variables_put_into_its_list(paddock, registry):
    image = registry.push("box:1", images.busybox().plus({
        "/note": '#!/bin/sh\nprintf "%s\\n" "$@" >/state/new$$; '
                 'mv /state/new$$ /state/$PADDOCK_SERVICE; exec sleep 1d\n',
    }, Entrypoint=["/note", "${WORD}"]))
    service = {"image": image, "command": ["-${WORD}-", "$${WORD}", "${KEY}"], "secrets": [],
               "ready": {"command": "test -e /state/$PADDOCK_SERVICE"}}
    paddock.declare("shop", {"plain": service, "expanded": {**service, "expand": True}},
                    env={"WORD": "a b; $(c)"}, secrets={"KEY": "generate"})
    assert paddock.shell("shop", "cat /state/plain /state/expanded").splitlines() == [
        "${WORD}", "-${WORD}-", "$${WORD}", "${KEY}", "${WORD}", "-a b; $(c)-", "${WORD}", "${KEY}"]
