"""Giving secrets their values, and seeing which value a running service has."""
from . import processes


def value_in(paddock, stack, name="KEY", service="api"):
    """What the service's process has in its environment, or None."""
    environment = processes.read(paddock.pids(stack)[service][0], "environ").split("\0")
    return dict(item.split("=", 1) for item in environment if item).get(name)


def restarted(paddock, stack, before):
    """The services whose processes differ from those of an earlier `pids`."""
    return sorted(name for name, pids in paddock.pids(stack).items() if pids != before[name])


def recipient(paddock):
    return paddock.run("secret", "recipient").stdout.strip()


def encrypt(paddock, value, stack="shop", name="KEY", *options):
    """The declaration of a secret that is encrypted for this host."""
    done = paddock.run("secret", "encrypt", stack, name, "--recipient", recipient(paddock),
                       *options, input=value)
    return {"age": done.stdout.strip()}
